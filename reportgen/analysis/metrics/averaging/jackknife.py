"""
What leaving out one row, or one group, does to a class's metric. An influence function is a
straight line, which a class of a few rows does not follow. Over many such classes the error adds
up, while the interval of their average narrows.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.analysis.inference.design import sum_by
from reportgen.analysis.inference.influence import Influence
from reportgen.analysis.inference.intervals import ClassEstimates
from reportgen.analysis.metrics.formulas import OfOutcomes
from reportgen.analysis.rows.one_vs_rest import Counts, OneVsRest
from reportgen.chunks import whole
from reportgen.predictions import Floats

_MANY_UNITS = 10_000  # the straight line is then exact to more digits than are shown
_INVOLVED, _POSITIVE = np.array(Counts(fp=1, fn=1, tp=1)), np.array(Counts(fn=1, tp=1))


@dataclass(frozen=True, eq=False)
class Jackknife:
    """Leaves out each unit: a row, or a group if there are any. True negatives move nothing."""

    binary: OneVsRest

    @cached_property
    def _units(self) -> tuple[Floats, Floats]:
        """Each kind of unit's four counts, and how many there are of that kind."""
        binary, design = self.binary, self.binary.design
        if design.plain:
            seen = np.flatnonzero(binary.cells.rows * _INVOLVED)
            return np.eye(4)[seen], binary.cells.rows[seen]
        assert binary.flagged is not None
        rows = np.flatnonzero(binary.is_positive | binary.flagged)
        involved, unit = design.subset(rows), np.arange(len(rows))
        weights, alike = involved.weights, involved.counts
        if involved.groups is not None:
            groups, unit = np.unique(involved.groups, return_inverse=True)
            weights, alike = involved.mass, np.ones(len(groups))
        alike = np.ones(len(rows)) if alike is None else alike
        if not 0 < alike.sum() <= _MANY_UNITS:
            return np.empty((0, 4)), np.empty(0)
        counts = sum_by(4 * unit + binary.cells.of_row[rows], weights, 4 * len(alike))
        return counts.reshape(-1, 4), alike

    @cached_property
    def _remaining(self) -> Floats:
        counts = np.array(self.binary.counts)
        remaining = counts - self._units[0]
        return np.where(remaining > 1e-9 * counts, remaining, 0.0)

    @cached_property
    def has_one_positive(self) -> bool:
        """Whether one unit holds all the class's rows."""
        groups = self.binary.design.groups
        if groups is None or not self.binary.positive_rows:
            return self.binary.positive_rows == 1
        return not np.ptp(groups[self.binary.positives])

    @property
    def has_one_unit(self) -> bool:
        """Whether one unit holds all its rows and all its false alarms too."""
        return bool(self._units[1].sum() == 1)

    def of_value(
        self, formula: OfOutcomes, value: float, influence: Influence | None
    ) -> tuple[float, float]:
        """Returns the value's bias, and the variance that its influence leaves out."""
        counts, units = self._units
        changes = formula.of_each(self._remaining) - value
        straight = counts @ whole(influence.effect) if influence else 0.0
        return float(units @ changes), max(0.0, float(units @ (changes**2 - straight**2)))

    def bias_of_weighted(self, formula: OfOutcomes, value: float) -> float:
        """Returns the bias of the value times the class's share of rows, which a unit moves too."""
        units, counts = self._units[1], np.array(self.binary.counts)
        if not len(units):
            return 0.0
        product = value * counts @ _POSITIVE
        changes = formula.of_each(self._remaining) * (self._remaining @ _POSITIVE) - product
        return float((units @ changes + product) / counts.sum())


def of_each_class(
    formula: OfOutcomes, counts: Floats, found: ClassEstimates
) -> tuple[Floats, Floats, Floats]:
    """Returns `of_value` and `bias_of_weighted` for lines of four counts of plain rows."""
    units, remaining = counts * _INVOLVED, np.maximum(counts[:, None] - np.eye(4), 0)
    without = formula.of_each(remaining.reshape(-1, 4)).reshape(-1, 4)
    changes, product = without - found.value[:, None], found.value * (counts @ _POSITIVE)
    unseen = np.maximum(0.0, (units * (changes**2 - found.effects**2)).sum(axis=1))
    weighted = (units * (without * (remaining @ _POSITIVE) - product[:, None])).sum(axis=1)
    return (units * changes).sum(axis=1), unseen, (weighted + product) / counts.sum(axis=1)
