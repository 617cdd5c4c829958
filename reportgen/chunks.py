"""
Long columns, worked on a chunk at a time.

A formula over 50 million rows would make a 400 MB array at every step. In chunks its steps stay in
the processor's cache, and only the result takes memory, if it is kept at all.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Short enough that BLAS sums on one thread, so that results do not depend on the number of cores.
CHUNK = 8_192


@dataclass(frozen=True, eq=False)
class LazyColumn:
    """A column whose values are computed whenever a part of it is read."""

    function: Callable[..., NDArray[Any]]
    columns: tuple["Values", ...]

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        return self.function(*(column[rows] for column in self.columns))


@dataclass(frozen=True, eq=False)
class Raveled:
    """A matrix read row by row as one column, with no copy however it is stored."""

    matrix: NDArray[Any]

    def __len__(self) -> int:
        return self.matrix.size

    def __getitem__(self, cells: slice) -> NDArray[Any]:
        start, stop, _ = cells.indices(len(self))
        first, skipped = divmod(start, width := self.matrix.shape[1])
        return self.matrix[first : -(-stop // width)].ravel()[skipped : skipped + stop - start]


Values = NDArray[Any] | LazyColumn | Raveled


def spans(length: int, width: int = 1) -> Iterator[slice]:
    """Returns a column's chunks. A matrix's rows come in longer ones, to repay their overhead."""
    step = CHUNK if width <= 1 else max(1, 32 * CHUNK // width)
    return (slice(start, start + step) for start in range(0, max(1, length), step))


def mapped(function: Callable[..., NDArray[Any]], *columns: Values) -> Values:
    """Returns `function` of the columns, lazily if they are long. It must treat rows one by one."""
    lazy = LazyColumn(function, columns)
    return lazy if len(lazy) > CHUNK else lazy[:]


def summed(function: Callable[..., Any], *columns: Values) -> Any:
    """
    Returns the total of what `function` gives for each chunk.

    >>> float(summed(np.dot, np.ones(20_000), mapped(np.sqrt, np.full(20_000, 4.0))))
    40000.0
    """
    if len(columns[0]) <= CHUNK:
        return function(*(column[:] for column in columns))
    return sum(function(*(column[rows] for column in columns)) for rows in spans(len(columns[0])))


def dot(first: Values, second: Values) -> float:
    return float(summed(np.dot, first, second))


def largest(values: Values) -> float:
    return max(float(values[rows].max()) for rows in spans(len(values)))


def whole(values: Values, out: NDArray[Any] | None = None) -> NDArray[Any]:
    """Returns the column as one array, which is `out` if that is given."""
    if out is None and isinstance(values, np.ndarray):
        return values
    if out is None:
        out = np.empty(len(values), values[:1].dtype)
    for rows in spans(len(values)):
        out[rows] = values[rows]
    return out


def computed(function: Callable[..., NDArray[Any]], *columns: Values) -> NDArray[Any]:
    """Returns `mapped` as one array."""
    return whole(mapped(function, *columns))


def by_rows_of(width: int, values: Values) -> Iterator[NDArray[Any]]:
    """Returns a raveled matrix as a matrix again, some whole rows at a time."""
    step = max(1, CHUNK // width) * width
    return (values[at : at + step].reshape(-1, width) for at in range(0, len(values), step))


def count_codes(codes: NDArray[Any], size: int) -> NDArray[np.int64]:
    """Returns how often each of 0 to `size` - 1 occurs."""
    if size <= 4:
        parts = (codes[rows] for rows in spans(len(codes), size))
        counts = [[np.count_nonzero(own == code) for code in range(size)] for own in parts]
        return np.asarray(np.sum(counts, axis=0))
    if size > CHUNK:
        return np.bincount(codes, minlength=size)
    return np.asarray(summed(lambda chunk: np.bincount(chunk, minlength=size), codes))
