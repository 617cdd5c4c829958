"""
How far a metric would move on another sample, given the rows' weights and groups.

Every metric states its influence: how much its value changes when a row gains one unit of weight.
Its variance follows from that and the `Design`, here, once for all of them.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy import special

from reportgen.analysis.inference.design import Design, ones, sum_by
from reportgen.chunks import CHUNK, Values, by_rows_of, computed, dot, mapped, summed, whole
from reportgen.predictions import Bools, Floats, Ints

Numbers = TypeVar("Numbers", float, Floats)  # for one class, or for each of many
Z = float(special.ndtri(0.975))
# Two units would inflate a variance 84 times and three 7 times. At 20 an interval already spans
# nearly the whole range.
_MOST_INFLATION = 20.0
# These two have no closed form. They were fitted so that benchmarks/coverage.py meets its goals.
_MOST_ABOVE_FULLY_ALIKE = 1.5
_CARRIERS_FOR_HALF_TRUST = 2.5
_MOST_PAIRED_CELLS = 400  # two for each of the most slices
_MOST_ROWS = 0.8
_LEAST_KEPT = 1e-6  # of a variance, against rounding


def _factor_for_few_units(units: float, share: float) -> float:
    """
    Returns the factor (t / z)² n / (n - 1) on a variance that rests on n units (Korn and Graubard
    1998). `share` fades it out as the design nears equal, independent rows, whose score intervals
    need no such help.
    """
    full = (float(special.stdtrit(units - 1, 0.975)) / Z) ** 2 * units / (units - 1)
    return 1 + (min(full, _MOST_INFLATION) - 1) * max(0.0, share)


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
        """Returns each row's value, from a value for each cell."""
        return mapped(values.take, self.of_row)

    @cached_property
    def _lopsided(self) -> tuple[int, Ints] | None:
        """A cell that holds most of many rows, and the rows outside it: sums need only those."""
        commonest, total = int(self.rows.argmax()), self.rows.sum()
        is_long = self.design.counts is None and total > CHUNK
        if is_long and self.rows[commonest] > _MOST_ROWS * total:
            return commonest, np.flatnonzero(self.of_row != commonest)
        return None

    def merged(self, into: Ints, size: int) -> "Cells":
        """Returns `size` larger cells, of which `into` names one for each of these."""
        places = np.eye(size)[into]
        rows = self.rows @ places
        return _MergedCells(self.design, rows, lambda: into[self.of_row], self, places)

    def add_by_row(self, values: Floats, target: Floats) -> None:
        """Adds each row's value to `target`, skipping the many true negatives if theirs is 0."""
        if self.design.origin is not None:
            target[self.design.origin] += values.take(self.of_row)
        elif len(self.rows) == 4 and self._lopsided and not values[self._lopsided[0]]:
            rows = self._lopsided[1]
            target[rows] += values[self.of_row[rows]]
        else:
            target += values.take(self.of_row)

    def _weight_to_the(self, power: int) -> Floats:
        if self.design.weights is None:
            return self.rows
        weights = self.design.weights_to_the(power)
        assert weights is not None
        if not self._lopsided:
            return sum_by(self.of_row, weights, len(self.rows))
        commonest, rows = self._lopsided
        sums = sum_by(self.of_row[rows], weights[rows], len(self.rows))
        sums[commonest] = np.einsum("i,i", weights, self.of_row == commonest)
        return sums

    @cached_property
    def weight(self) -> Floats:
        return self._weight_to_the(1)

    @cached_property
    def weight_squared(self) -> Floats:
        return self._weight_to_the(2)

    def typical_weight(self, chosen: Values) -> float:
        """Returns the weight to expect of a row in these cells, if one were seen."""
        total = dot(self.weight, chosen)
        return dot(self.weight_squared, chosen) / total if total else 0.0

    @cached_property
    def weight_fourth(self) -> Floats:
        return self._weight_to_the(4)

    @cached_property
    def products(self) -> Floats | None:
        """
        For each pair of cells, the product of their weights in a group, summed over the groups.
        With it, no further metric of these cells needs a pass over the rows.
        """
        if self.design.groups is None or len(self.rows) > _MOST_PAIRED_CELLS:
            return None
        return self.design.products(self.of_row, len(self.rows), self._lopsided)


@dataclass(frozen=True, eq=False)
class _MergedCells(Cells):
    """Cells whose sums follow from those of their parts, with no pass over the rows."""

    parts: Cells
    places: Floats  # a line for each part, which marks its cell

    def _weight_to_the(self, power: int) -> Floats:
        parts = self.parts
        sums = {1: parts.weight, 2: parts.weight_squared, 4: parts.weight_fourth}
        return sums[power] @ self.places

    @cached_property
    def products(self) -> Floats | None:
        own = self.parts.products
        return None if own is None else self.places.T @ own @ self.places


@dataclass(frozen=True, eq=False)
class Influence:
    """
    How much a metric changes when a row gains one unit of weight. `effect` and `base` hold a value
    for each cell, or for each row where there are no cells. `base` marks the rows that the metric
    rests on, such as the positives for recall.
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
        """Returns one effect for each row, where a micro average has one for each label."""
        if len(effects := self.row_effects) == entries:
            return self
        if (origin := self.design.origin) is not None:
            firsts = np.searchsorted(origin, np.arange(entries))
            return Influence(self.design.subset(firsts), sum_by(origin, whole(effects)))
        width = len(effects) // entries
        sums = np.concatenate([own.sum(axis=1) for own in by_rows_of(width, effects)])
        return Influence(self.design.subset(np.arange(entries) * width), sums)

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
        """The variance if rows are independent: Σ (weight * effect)²."""
        return self._moments[0]

    @property
    def carriers(self) -> float:
        """The rows that the variance in effect rests on: (Σ e²)² / Σ e⁴. Few make it unsure."""
        second, fourth = self._moments
        return second**2 / fourth if fourth > 1e-200 and second > 1e-28 else 0.0

    @cached_property
    def _base(self) -> Values:
        return ones(len(self.effect)) if self.base is None else self.base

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
        """The weighted effect of each group, or of each row where there are none."""
        return self.design.by_unit(self.row_effects)

    def _squares_by_group(self, values: Values) -> float:
        """Returns the sum of the squares of each group's weighted sum."""
        if self.cells and (products := self.cells.products) is not None:
            return float(whole(values) @ products @ whole(values))
        is_all = values is self._base and self.base is None and self.cells is None
        sums = self.design.unit_weights if is_all else self.design.by_unit(self.by_row(values))
        return dot(sums, sums)

    @cached_property
    def design_effect(self) -> float:
        """How many times the variance is that of many independent rows. Only strata lower it."""
        if self.design.plain or not self.base_rows:
            return 1.0
        if (strata := self.design.strata) and strata.narrows and self.design.groups is None:
            saved = self.design.saved_by_strata(self.row_effects, self.row_effects)
            return max(_LEAST_KEPT, 1 - saved / self.row_variance) if self.carriers else 1.0
        if self.design.groups is None:
            in_base = computed(lambda base: base > 0, self._base)
            rows = dot(self.cells.rows, in_base) if self.cells else self.design.rows_in(in_base)
            return _factor_for_few_units(max(2.0, self.base_rows), 1 - self.base_rows / rows)
        groups = dot(self._weights[0], self._base) ** 2 / self._squares_by_group(self._base)
        group_size = max(1.0, self.base_rows / groups)
        if groups < 2 or not self.carriers:
            return group_size  # nothing shows how alike a group's rows are, so assume fully
        seen = max(1.0, self._squares_by_group(self.effect) / self.row_variance)
        trust, fully_alike = self.carriers / (self.carriers + 1), max(seen, group_size)
        blended: float = seen**trust * fully_alike ** (1 - trust)
        return min(
            blended * _factor_for_few_units(groups, 1 - 1 / group_size),
            _MOST_ABOVE_FULLY_ALIKE * fully_alike,
        )

    @property
    def variance(self) -> float:
        return self.row_variance * self.design_effect

    @property
    def variance_in_strata(self) -> float:
        """The variance, less what the known sizes of any strata save."""
        own = replace(self, design=self.design.narrowing) if self.design.strata else self
        return own.variance

    def inflated_row_variance(self, cautious: float) -> float:
        """Returns the row variance, raised towards `cautious` if few rows carry it."""
        return float(inflate_small_sample_variance(self.row_variance, self.carriers, cautious))


def inflate_small_sample_variance(
    variance: Numbers, carriers: Numbers, cautious: Numbers
) -> Numbers:
    """
    Returns variance + max(0, cautious - variance) / (1 + (carriers / 2.5)²). A small sample that
    happens to hold no hard case would otherwise claim a precision that it lacks.
    """
    shortfall = (cautious > variance) * (cautious - variance)
    return variance + shortfall / (1 + (carriers / _CARRIERS_FOR_HALF_TRUST) ** 2)


def inflated_variances(
    effects: Floats, rows: Floats | Bools, cautious: Floats
) -> tuple[Floats, Floats]:
    """Returns each line's variance on equal, independent rows: as it is, and inflated."""
    squares = effects * effects
    second, fourth = (rows * squares).sum(axis=1), (rows * squares * squares).sum(axis=1)
    carriers = second**2 / np.where((fourth > 1e-200) & (second > 1e-28), fourth, np.inf)
    return second, inflate_small_sample_variance(second, carriers, cautious)
