"""Settings for a process that is reportgen's own. A program that imports it keeps its own."""

import atexit
import gc
import os


def tune() -> None:
    # Imports and page layout make millions of objects, and little garbage. At Python's usual pace
    # the collector searches them over and over, and once more on the way out.
    gc.set_threshold(100_000, 5, 5)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # no sum is long enough to gain from more
    # Arrow's own allocator takes nearly twice the memory for a wide table.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
