"""A score for each row and class. It may be most of the memory, so it is never copied whole."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.chunks import spans
from reportgen.predictions import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class ScoreMatrix:
    """`stored` may be float32. Whatever is read from it is float64, after the softmax if any."""

    stored: NDArray[np.floating[Any]]
    softmax: bool = False

    def subset(self, rows: Ints | Bools) -> "ScoreMatrix":
        return replace(self, stored=self.stored[rows])

    @cached_property
    def _peak_and_sum(self) -> tuple[Floats, Floats]:
        peak = self.stored.max(axis=1).astype(np.float64)
        shifted = ScoreMatrix(self.stored).blocks()
        sums = [np.exp(block - peak[rows, None]).sum(axis=1) for rows, block in shifted]
        return peak, np.concatenate(sums)

    def _read(self, rows: slice, classes: slice) -> Floats:
        return self._scaled(self.stored[rows, classes], rows)

    def _scaled(self, stored: NDArray[np.floating[Any]], rows: slice) -> Floats:
        values = np.ascontiguousarray(stored, dtype=np.float64)
        if not self.softmax:
            return values
        peak, total = (own[rows, None] for own in self._peak_and_sum)
        return np.asarray(np.exp(values - peak) / total)

    def column(self, index: int) -> Floats:
        return self._read(slice(None), slice(index, index + 1)).ravel()

    def flattened(self) -> Floats:
        return self._read(slice(None), slice(None)).ravel()

    def blocks(self) -> Iterator[tuple[slice, Floats]]:
        return ((rows, self._read(rows, slice(None))) for rows in spans(*self.stored.shape))

    def by_rows(self, function: Callable[..., NDArray[Any]], *columns: NDArray[Any]) -> Any:
        """What `function` gives for each block of rows, with the same rows of `columns`."""
        return np.concatenate(
            [function(block, *(own[rows] for own in columns)) for rows, block in self.blocks()]
        )

    @cached_property
    def top_class(self) -> Ints:
        top: Ints = ScoreMatrix(self.stored).by_rows(lambda block: block.argmax(axis=1))
        return top

    def of_class(self, classes: Ints) -> Floats:
        """Each row's score for the class that is named for it."""
        own = self.stored[np.arange(len(classes)), classes]
        return self._scaled(own[:, None], slice(None)).ravel()
