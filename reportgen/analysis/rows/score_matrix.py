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

    @property
    def before_softmax(self) -> "ScoreMatrix":
        """The stored scores, which have the same order within a row and are quicker to read."""
        return ScoreMatrix(self.stored)

    @cached_property
    def _peak_and_sum(self) -> tuple[Floats, Floats]:
        peak = self.stored.max(axis=1).astype(np.float64)
        shifted = self.before_softmax.chunks()
        sums = [np.exp(chunk - peak[rows, None]).sum(axis=1) for rows, chunk in shifted]
        return peak, np.concatenate(sums)

    def _scaled(self, stored: NDArray[np.floating[Any]], rows: slice = slice(None)) -> Floats:
        values = np.ascontiguousarray(stored, dtype=np.float64)
        if not self.softmax:
            return values
        peak, total = (part[rows, None] for part in self._peak_and_sum)
        return np.asarray(np.exp(values - peak) / total)

    def column(self, index: int) -> Floats:
        return self._scaled(self.stored[:, index : index + 1]).ravel()

    def lines(self, classes: Ints) -> Floats:
        """Returns these classes' scores, transposed: a line for each class."""
        return np.ascontiguousarray(self._scaled(self.stored[:, classes]).T)

    def chunks(self) -> Iterator[tuple[slice, Floats]]:
        return ((rows, self._scaled(self.stored[rows], rows)) for rows in spans(*self.stored.shape))

    def by_rows(self, function: Callable[..., NDArray[Any]], *columns: NDArray[Any]) -> Any:
        """Returns `function` of each chunk of rows and the same rows of `columns`, joined."""
        results = [function(own, *(c[rows] for c in columns)) for rows, own in self.chunks()]
        return np.concatenate(results)

    @cached_property
    def top_class(self) -> Ints:
        top: Ints = self.before_softmax.by_rows(lambda chunk: chunk.argmax(axis=1))
        return top

    def of_class(self, classes: Ints) -> Floats:
        """Returns each row's score for the class that is named for it."""
        chosen = self.stored[np.arange(len(classes)), classes]
        return self._scaled(chosen[:, None]).ravel()
