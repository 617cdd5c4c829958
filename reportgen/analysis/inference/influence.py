"""
How far a metric would move on another sample, given the rows' weights and groups.

Every metric states its influence: how much its value changes when a row gains one unit of weight.
Weights, groups and counts are handled here, once, for all of them.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from reportgen.chunks import Values, computed, count_codes, dot, mapped, summed, whole
from reportgen.predictions import Bools, Floats, Ints

Z = float(special.ndtri(0.975))
# Two units would inflate a variance 84 times and three 7 times. At 20 an interval already spans
# nearly the whole range.
_MOST_INFLATION = 20.0
# These two have no closed form. They were fitted so that benchmarks/coverage.py meets its goals.
_MOST_ABOVE_FULLY_ALIKE = 1.5
_CARRIERS_FOR_HALF_TRUST = 2.5


def sum_by(codes: Ints, weights: Floats | None, size: int = 0) -> Floats:
    sums = (
        count_codes(codes, size) if size and weights is None else np.bincount(codes, weights, size)
    )
    return sums.astype(np.float64, copy=False)


def _ones(length: int) -> Floats:
    return np.broadcast_to(1.0, length)


def _few_units(units: float, share: float) -> float:
    """
    Student's t for a variance that rests on few units (Korn and Graubard 1998). `share` fades it
    out as the design nears equal, independent rows, whose score intervals need no such help.
    """
    full = (float(special.stdtrit(units - 1, 0.975)) / Z) ** 2 * units / (units - 1)
    return 1 + (min(full, _MOST_INFLATION) - 1) * max(0.0, share)


def _picked(values: Floats | None, rows: Ints | Bools) -> Floats | None:
    return None if values is None else values[rows]


@dataclass(frozen=True, eq=False)
class Design:
    """An entry of an array is one row, or with `counts` that many rows alike in everything."""

    weights: Floats | None = None  # of one row
    groups: Ints | None = None
    counts: Floats | None = None
    group_counts: Floats | None = None  # where each group stands for so many that are independent
    alarm_costs: Floats | None = None  # of one row, if it is a false alarm
    miss_costs: Floats | None = None

    @property
    def plain(self) -> bool:
        """Whether the rows are equal and independent."""
        return self.weights is None and self.groups is None

    def subset(self, rows: Ints | Bools) -> "Design":
        return replace(
            self,
            weights=_picked(self.weights, rows),
            groups=None if self.groups is None else self.groups[rows],
            counts=_picked(self.counts, rows),
            alarm_costs=_picked(self.alarm_costs, rows),
            miss_costs=_picked(self.miss_costs, rows),
        )

    def by_entry(self, entries: int) -> "Design":
        """For when a row has several parts, which belong together as a group's rows do."""
        if self.groups is not None:
            return self
        return replace(self, groups=np.arange(entries, dtype=np.int32), group_counts=self.counts)

    def flattened(self, entries: int, columns: int) -> "Design":
        """For a matrix read row by row as one column."""
        without_costs = replace(self.by_entry(entries), alarm_costs=None, miss_costs=None)
        return without_costs.subset(np.arange(entries, dtype=np.int32).repeat(columns))

    def weights_to_the(self, power: int) -> Floats | None:
        """Summed over each entry's rows."""
        if self.weights is None:
            return self.counts
        each = self.weights if power == 1 else self.weights**power
        return each if self.counts is None else each * self.counts

    @cached_property
    def mass(self) -> Floats | None:
        """Each entry's weight, with all its rows."""
        return self.weights_to_the(1)

    def weigh(self, values: Floats) -> Floats:
        return values if self.mass is None else values * self.mass

    def row_weights(self, entries: int) -> Floats:
        return _ones(entries) if self.mass is None else self.mass

    def mean(self, values: Values) -> float:
        total = summed(np.sum, values) if self.mass is None else dot(values, self.mass)
        return float(total) / self.total(len(values))

    def total(self, entries: int) -> float:
        return float(entries if self.mass is None else self.mass.sum())

    def rows(self, entries: int) -> int:
        return entries if self.counts is None else int(self.counts.sum())

    def rows_in(self, chosen: Bools) -> int:
        return int(np.count_nonzero(chosen) if self.counts is None else dot(self.counts, chosen))

    def by_group(self, values: Floats) -> Floats:
        assert self.groups is not None
        size = 0 if self.group_counts is None else len(self.group_counts)
        return sum_by(self.groups, self.weigh(values), size)

    def by_unit(self, values: Floats) -> Floats:
        """For each row or group, so that their squares and products sum as all the units' would."""
        sums, copies = self.weigh(values), self.counts
        if self.groups is not None:
            sums, copies = self.by_group(values), self.group_counts
        return sums if copies is None else sums / np.sqrt(copies)

    def effective_units(self, amounts: Floats) -> float:
        """
        Kish's count of the equal rows, or groups, that would be as informative.

        >>> Design(counts=np.array([2.0, 1.0])).effective_units(np.array([1.0, 2.0]))
        2.6666666666666665
        """
        units = self.by_unit(amounts)
        squares = dot(units, units)
        return float(self.weigh(amounts).sum()) ** 2 / squares if squares else 0.0


@dataclass(frozen=True, eq=False)
class Cells:
    """Rows that a metric cannot tell apart, counted together so that many cost no more than one."""

    design: Design
    rows: Floats
    locate: Callable[[], Ints]  # finds each row's cell, which plain samples never need

    @classmethod
    def from_codes(cls, codes: Ints, size: int, design: Design) -> "Cells":
        return cls(design, sum_by(codes, design.counts, size), lambda: codes)

    @cached_property
    def of_row(self) -> Ints:
        return self.locate()

    def by_row(self, values: Floats) -> Values:
        """From a value for each cell to one for each row."""
        return mapped(values.take, self.of_row)

    @cached_property
    def _uncommon(self) -> tuple[int, Ints]:
        """The commonest cell, and the rows outside it."""
        commonest = int(self.rows.argmax())
        return commonest, np.flatnonzero(self.of_row != commonest)

    def add_by_row(self, values: Floats, target: Floats) -> None:
        """Among many classes, nearly all rows are true negatives, which most metrics ignore."""
        if len(self.rows) == 4 and not values[self._uncommon[0]]:
            rows = self._uncommon[1]
            target[rows] += values[self.of_row[rows]]
        else:
            target += values.take(self.of_row)

    def _weight_to_the(self, power: int) -> Floats:
        if self.design.weights is None:
            return self.rows
        return sum_by(self.of_row, self.design.weights_to_the(power), len(self.rows))

    @cached_property
    def weight(self) -> Floats:
        return self._weight_to_the(1)

    @cached_property
    def weight_squared(self) -> Floats:
        return self._weight_to_the(2)

    def typical_weight(self, chosen: Values) -> float:
        """The weight to expect of a row in these cells, if one were seen."""
        total = dot(self.weight, chosen)
        return dot(self.weight_squared, chosen) / total if total else 0.0

    @cached_property
    def weight_fourth(self) -> Floats:
        return self._weight_to_the(4)


@dataclass(frozen=True, eq=False)
class Influence:
    """
    `effect` and `base` hold a value for each cell, or for each row where there are no cells.
    `base` marks the rows that the metric rests on, such as the positives for recall.
    """

    design: Design
    effect: Values
    cells: Cells | None = None
    base: Values | None = None

    def by_row(self, values: Values) -> Values:
        return values if self.cells is None else self.cells.by_row(whole(values))

    @property
    def row_effects(self) -> Values:
        return self.by_row(self.effect)

    def of_whole_rows(self, entries: int) -> "Influence":
        """A micro average has an effect for each label of a row. This adds them up."""
        if len(effects := self.row_effects) == entries:
            return self
        design = self.design.subset(np.arange(entries) * (len(effects) // entries))
        return Influence(design, whole(effects).reshape(entries, -1).sum(axis=1))

    @cached_property
    def _weights(self) -> tuple[Values, Values, Values]:
        """For each cell or row, its weights, their squares and their fourth powers."""
        if self.cells is not None:
            return self.cells.weight, self.cells.weight_squared, self.cells.weight_fourth
        mass = self.design.row_weights(len(self.effect))
        if (weights := self.design.weights) is None:
            return mass, mass, mass
        squares = mapped(np.multiply, mass, weights)
        return mass, squares, mapped(lambda sums, each: sums * each * each, squares, weights)

    @cached_property
    def _moments(self) -> tuple[float, float]:
        def of_chunk(effect: Floats, squared: Floats, fourth: Floats) -> Floats:
            squares = effect * effect
            return np.array([squares.dot(squared), (squares * squares).dot(fourth)])

        second, fourth = summed(of_chunk, self.effect, *self._weights[1:])
        return float(second), float(fourth)

    @property
    def row_variance(self) -> float:
        """The variance if rows are independent."""
        return self._moments[0]

    @property
    def carriers(self) -> float:
        """About how many rows the variance comes from. With few, it is itself unreliable."""
        second, fourth = self._moments
        return second**2 / fourth if fourth > 1e-200 and second > 1e-28 else 0.0

    @cached_property
    def _base(self) -> Values:
        return _ones(len(self.effect)) if self.base is None else self.base

    @cached_property
    def base_rows(self) -> float:
        """The effective number of rows in the base."""
        if self.base is None and self.cells is None and self.design.weights is None:
            return float(self.design.rows(len(self.effect)))
        weight, squared, _ = self._weights
        squares = dot(squared, mapped(np.square, self._base))
        return dot(weight, self._base) ** 2 / squares if squares else 0.0

    @cached_property
    def unit_effects(self) -> Floats:
        """Of each group, or of each row where there are none."""
        return self.design.by_unit(whole(self.row_effects))

    @cached_property
    def design_effect(self) -> float:
        """How many times larger the variance is than that of many independent rows. At least 1."""
        if self.design.plain or not self.base_rows:
            return 1.0
        if self.design.groups is None:
            in_base = computed(lambda base: base > 0, self._base)
            rows = dot(self.cells.rows, in_base) if self.cells else self.design.rows_in(in_base)
            return _few_units(max(2.0, self.base_rows), 1 - self.base_rows / rows)
        groups = self.design.effective_units(whole(self.by_row(self._base)))
        group_size = max(1.0, self.base_rows / groups)
        if groups < 2 or not self.carriers:
            return group_size  # nothing shows how alike a group's rows are, so assume fully
        seen = max(1.0, dot(self.unit_effects, self.unit_effects) / self.row_variance)
        trust, fully_alike = self.carriers / (self.carriers + 1), max(seen, group_size)
        blended: float = seen**trust * fully_alike ** (1 - trust)
        return min(
            blended * _few_units(groups, 1 - 1 / group_size), _MOST_ABOVE_FULLY_ALIKE * fully_alike
        )

    @property
    def variance(self) -> float:
        return self.row_variance * self.design_effect

    def guarded_variance(self, cautious: float) -> float:
        """
        The row variance, raised towards a cautious one as far as few rows carry it. A small sample
        that happens to hold no hard case would otherwise claim a precision that it lacks.
        """
        shortfall = max(0.0, cautious - self.row_variance)
        return self.row_variance + shortfall / (1 + (self.carriers / _CARRIERS_FOR_HALF_TRUST) ** 2)
