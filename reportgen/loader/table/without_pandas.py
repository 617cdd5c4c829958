"""Arrow imports pandas just to see that a list is no Series, which takes a tenth of a report."""

import sys
from functools import cache

import pyarrow as pa

from reportgen import interpreter


class _Hider:
    def find_spec(self, fullname: str, path: object = None, target: object = None) -> None:
        if fullname == "pandas":
            raise ModuleNotFoundError(fullname)


@cache
def spare_the_import() -> None:
    """Arrow looks once, and remembers. A program that imports reportgen is left as it is."""
    if interpreter.is_ours() and "pandas" not in sys.modules:
        sys.meta_path.insert(0, hider := _Hider())
        try:
            pa.array([])
        finally:
            sys.meta_path.remove(hider)


def import_if_needed(kind: pa.DataType) -> None:
    """Python's own times have no nanoseconds."""
    if "[ns" in str(kind):
        look_again()


def look_again() -> None:
    """Arrow does when it is asked for a frame."""
    pa.table({}).to_pandas()
