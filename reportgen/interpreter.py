"""Settings for a process that is reportgen's own. A program that imports it keeps its own."""

import atexit
import gc
import os
import sys

_is_tuned = False


def restart_if_ascii() -> None:
    """In an ASCII locale Python can name no Korean file or column, unless it starts as UTF-8."""
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def is_ours() -> bool:
    return _is_tuned


def tune(long_lived: bool = False) -> None:
    global _is_tuned
    _is_tuned = True
    # Imports and page layout make millions of objects, and little garbage. At Python's usual pace
    # the collector searches them over and over, and once more on the way out.
    gc.set_threshold(100_000 if long_lived else 1_000_000, 5, 5)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # no sum is long enough to gain from more
    # Arrow's own allocator takes nearly twice the memory for a wide table.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
