"""Every pair of a row and a class in one ranking, which is what the micro areas measure."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.analysis.inference.design import sum_by
from reportgen.analysis.inference.influence import Cells
from reportgen.analysis.inference.intervals import Undefined
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import lacks_a_class
from reportgen.analysis.rows.placements import Placements, locator
from reportgen.predictions import Bools, Floats, Ints

Located = Callable[[], Iterator[tuple[slice, Ints]]]  # chunks of rows, with each pair's cell
_MOST_KEPT = 4_000_000  # pairs, whose cells then take 16 MB


def _tally(located: Located, size: int, weights: Floats | None) -> Floats:
    """Returns the weight in each cell."""
    sums = np.zeros(size)
    for rows, cells in located():
        each = 1.0 if weights is None else np.repeat(weights[rows], cells.shape[1])
        np.add.at(sums, cells.ravel(), each)
    return sums


@dataclass(frozen=True, eq=False)
class _PooledCells(Cells):
    """A row has a cell for each class. If they are too many to keep, each use finds them anew."""

    located: Located
    of_positives: Ints  # their cells, which come first among the cells, row after row
    positives_in_row: Ints

    def by_row(self, values: Floats) -> Floats:
        if not values[self.of_positives.max() + 1 :].any():
            rows = np.arange(len(self.positives_in_row)).repeat(self.positives_in_row)
            return sum_by(rows, values[self.of_positives], len(self.positives_in_row))
        return np.concatenate([values.take(cells).sum(axis=1) for _, cells in self.located()])

    @cached_property
    def products(self) -> None:
        return None

    def _weight_to_the(self, power: int) -> Floats:
        if self.design.weights is None:
            return self.rows
        return _tally(self.located, len(self.rows), self.design.weights_to_the(power))


def micro_placements(model_rows: ModelRows) -> Placements | Undefined:
    """Returns the placements of every pair of a row and a class, or why there are none."""
    matrix, rows, classes = model_rows.matrix, len(model_rows.truth), len(model_rows.classes)
    if matrix is None:
        return Undefined("no-scores")
    if model_rows.measured is not None:
        return model_rows.flattened().placements
    if (positives := model_rows.class_counts.sum()) in (0, model_rows.rows * classes):
        return lacks_a_class(positives)

    def members(truth: Ints) -> Bools:
        return np.asarray(truth if truth.ndim == 2 else truth[:, None] == np.arange(classes))

    levels, of_positives = np.unique(
        matrix.by_rows(lambda chunk, truth: chunk[members(truth)], model_rows.truth),
        return_inverse=True,
    )
    count, tied = len(levels), np.arange(len(levels))
    locate = locator(levels, tied, rows * classes)

    def find() -> Iterator[tuple[slice, Ints]]:
        for span, chunk in matrix.chunks():
            cells = locate(chunk.ravel(), members(model_rows.truth[span]).ravel())
            yield span, cells.reshape(chunk.shape)

    located: Located = list(find()).__iter__ if rows * classes <= _MOST_KEPT else find
    cells = _PooledCells(
        model_rows.design.by_entry(rows),
        _tally(located, 3 * count + 1, model_rows.design.counts),
        lambda: np.concatenate([cells for _, cells in located()]),
        located,
        of_positives,
        model_rows.truth.sum(axis=1) if model_rows.truth.ndim == 2 else np.ones(rows, int),
    )
    at_level, ties, gaps = np.split(cells.weight, [count, 2 * count])
    caught, false_alarms = (np.cumsum(side[::-1])[::-1] for side in (at_level, ties + gaps[1:]))
    return Placements(cells, tied, caught, false_alarms, float(false_alarms[0] + gaps[0]))
