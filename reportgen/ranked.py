"""Numbers in ascending order, where one may stand for many rows."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, eq=False)
class SortedValues:
    """
    Sorted values that can be read by place or by quantile, as if each were repeated by its count.

    >>> ranked = SortedValues.of(np.array([7.0, 5.0]), np.array([1.0, 3.0]))
    >>> ranked.rows, ranked.at([0, 2, 3]).tolist(), ranked.place_of(7.0)
    (4, [5.0, 5.0, 7.0], 3)
    """

    values: NDArray[Any]
    ends: NDArray[np.float64] | None  # the rows up to and including each value

    @classmethod
    def of(cls, values: NDArray[Any], counts: NDArray[np.float64] | None) -> "SortedValues":
        """Returns the values sorted, without NaN."""
        known = ~np.isnan(values)
        if counts is None:
            return cls(np.sort(values[known]), None)
        order = np.argsort(values[known])
        return cls(values[known][order], counts[known][order].cumsum())

    @property
    def rows(self) -> int:
        return len(self.values) if self.ends is None else int(self.ends.max(initial=0))

    def at(self, places: ArrayLike) -> NDArray[Any]:
        """Returns the values at these places, which are counted in rows from 0."""
        wanted = np.asarray(places, dtype=np.int64)
        found = wanted if self.ends is None else np.searchsorted(self.ends, wanted, "right")
        return np.asarray(self.values[found])

    def place_of(self, value: float, side: Literal["left", "right"] = "left") -> int:
        """Returns the number of rows below the value, or with "right" at or below it."""
        before = int(np.searchsorted(self.values, value, side))
        return before if self.ends is None or not before else int(self.ends[before - 1])

    def quantiles(self, shares: ArrayLike) -> NDArray[Any]:
        """Returns the least values that have these shares of the rows at or below them."""
        return self.at(np.maximum(np.ceil(np.multiply(shares, self.rows) - 1e-9) - 1, 0))
