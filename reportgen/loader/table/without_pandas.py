"""Arrow imports pandas just to see that a list is no Series, which takes a tenth of a report."""

import sys
from functools import cache

import pyarrow as pa

from reportgen import interpreter


@cache
def spare_the_import() -> None:
    """Arrow looks once, and remembers. A program that imports reportgen is left as it is."""
    if interpreter.is_ours() and "pandas" not in sys.modules:
        sys.modules["pandas"] = None  # type: ignore[assignment]
        try:
            pa.array([])
        finally:
            del sys.modules["pandas"]


def import_if_needed(kind: pa.DataType) -> None:
    """Python's own times have no nanoseconds. Asking for a frame makes Arrow look again."""
    if "[ns" in str(kind):
        pa.table({}).to_pandas()
