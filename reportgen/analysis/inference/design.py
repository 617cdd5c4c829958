"""The rows' weights, groups, counts and costs, and the sums that respect them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.chunks import Values, by_rows_of, count_codes, dot, summed, whole
from reportgen.predictions import Bools, Floats, Ints

_FEW_CELLS = 8


def sum_by(codes: Ints, weights: Floats | None, size: int = 0) -> Floats:
    """Returns the sum of the weights for each code, or its count if there are none."""
    if size and weights is None:
        return count_codes(codes, size).astype(np.float64)
    return np.bincount(codes, weights, size).astype(np.float64, copy=False)


def ones(length: int) -> Floats:
    return np.broadcast_to(1.0, length)


def picked(values: NDArray[Any] | None, rows: Ints | Bools) -> NDArray[Any] | None:
    return None if values is None else values[rows]


@dataclass(frozen=True, eq=False)
class Strata:
    """The parts of a larger set of rows from which these were drawn at random."""

    codes: Ints  # each entry's
    drawn: Floats  # rows from each
    rows: Floats  # that each has in all
    narrows: bool = False  # whether variances are to gain from its known size


@dataclass(frozen=True, eq=False)
class Design:
    """How the rows were sampled. An entry of an array is one row, or `counts` identical rows."""

    weights: Floats | None = None  # of one row
    groups: Ints | None = None
    counts: Floats | None = None
    group_counts: Floats | None = None  # where each group stands for so many that are independent
    alarm_costs: Floats | None = None  # of one row, if it is a false alarm
    miss_costs: Floats | None = None
    origin: Ints | None = None  # each entry's row, ascending, where they are the measured cells
    strata: Strata | None = None
    chances: Floats | None = None  # that each row is there, where some are only supposed

    @property
    def plain(self) -> bool:
        """Whether the rows are equal and independent."""
        return self.weights is None and self.groups is None

    def subset(self, rows: Ints | Bools) -> "Design":
        return replace(
            self,
            weights=picked(self.weights, rows),
            groups=picked(self.groups, rows),
            counts=picked(self.counts, rows),
            alarm_costs=picked(self.alarm_costs, rows),
            miss_costs=picked(self.miss_costs, rows),
            origin=None,
            strata=self.strata and replace(self.strata, codes=self.strata.codes[rows]),
            chances=picked(self.chances, rows),
        )

    @property
    def narrowing(self) -> "Design":
        """
        This design, with variances that gain from the strata's known sizes. The caller must allow
        in some other way for strata with few rows.
        """
        return replace(self, strata=replace(self.strata, narrows=True)) if self.strata else self

    def saved_by_strata(self, first: Values, second: Values) -> float:
        """
        Returns how far the covariance of two effects on each row falls, since each stratum's size
        is known from all its rows (Cochran 1977, section 12.3).
        """
        if not (strata := self.strata) or not strata.narrows or self.groups is not None:
            return 0.0
        one, other = (
            sum_by(strata.codes, self.weigh(whole(own)), len(strata.rows))
            for own in (first, second)
        )
        return float(one * other @ (1 / np.maximum(strata.drawn, 1) - 1 / strata.rows))

    @cached_property
    def heaviest(self) -> float:
        return 1.0 if self.weights is None else float(self.weights.max(initial=0))

    def renumbered(self) -> "Design":
        """Returns it with groups numbered afresh, so that a part's sums skip those it lacks."""
        if self.groups is None or self.group_counts is not None:
            return self
        is_used = np.zeros(self.groups.max(initial=0) + 1, dtype=bool)
        is_used[self.groups] = True
        return replace(self, groups=(np.cumsum(is_used, dtype=np.int32) - 1).take(self.groups))

    def by_entry(self, entries: int) -> "Design":
        """Returns it with each row as a group, for rows of several parts that belong together."""
        if self.groups is not None:
            return self
        return replace(self, groups=np.arange(entries, dtype=np.int32), group_counts=self.counts)

    def flattened(self, entries: int, columns: int) -> "Design":
        """Returns the design of a matrix that is read row by row as one column."""
        rows = self.by_entry(entries)
        weights, counts = (
            None if own is None else own.repeat(columns) for own in (self.weights, self.counts)
        )
        return _FlattenedDesign(weights, rows.groups, counts, rows.group_counts, width=columns)

    def weights_to_the(self, power: int) -> Floats | None:
        """Returns each entry's weight to this power, summed over its rows."""
        if self.weights is None:
            return self.counts
        if power not in self._powers:
            each = self.weights
            for _ in range(power // 2):  # 1, 2 or 4; a general power is ten times slower
                each = each * each
            self._powers[power] = each if self._copies is None else each * self._copies
        return self._powers[power]

    @cached_property
    def _copies(self) -> Floats | None:
        if self.chances is None:
            return self.counts
        return self.chances if self.counts is None else self.chances * self.counts

    @cached_property
    def _powers(self) -> dict[int, Floats]:
        return {}

    @cached_property
    def mass(self) -> Floats | None:
        """Each entry's weight, with all its rows."""
        return self.weights_to_the(1)

    def weigh(self, values: Floats) -> Floats:
        return values if self.mass is None else values * self.mass

    def row_weights(self, entries: int) -> Floats:
        return ones(entries) if self.mass is None else self.mass

    def mean(self, values: Values) -> float:
        total = summed(np.sum, values) if self.mass is None else dot(values, self.mass)
        return float(total) / self.total(len(values))

    def total(self, entries: int) -> float:
        return float(entries if self.mass is None else self.mass.sum())

    def rows(self, entries: int) -> int:
        return entries if self.counts is None else int(self.counts.sum())

    def rows_in(self, chosen: Bools) -> int:
        return int(np.count_nonzero(chosen) if self.counts is None else dot(self.counts, chosen))

    def by_group(self, values: Values) -> Floats:
        assert self.groups is not None
        size = 0 if self.group_counts is None else len(self.group_counts)
        return sum_by(self.groups, self.weigh(whole(values)), size)

    def by_unit(self, values: Values) -> Floats:
        """Returns weighted sums by row or group, scaled so that their squares sum as all units'."""
        if self.groups is None:
            sums, copies = self.weigh(whole(values)), self._copies
        else:
            sums, copies = self.by_group(values), self.group_counts
        return sums if copies is None else sums / np.sqrt(copies)

    @cached_property
    def _mass_in_unit(self) -> Floats | None:
        if self.group_counts is None:
            return self.mass
        return self.weigh(1 / np.sqrt(self.group_counts[self.groups]))

    @cached_property
    def unit_weights(self) -> Floats:
        """Each group's weight, scaled as in `by_unit`."""
        assert self.groups is not None
        return sum_by(self.groups, self._mass_in_unit)

    def products(self, cells: Ints, size: int, rest: tuple[int, Ints] | None = None) -> Floats:
        """
        Returns, for each two cells, the product of their weights in a group, summed over the
        groups. `rest` is a cell that holds most rows, and the rows outside it. It then gets what
        they leave of each group's weight.
        """
        assert self.groups is not None
        mass, groups = self._mass_in_unit, len(self.unit_weights)
        if size <= _FEW_CELLS or groups * size <= _FEW_CELLS * len(cells):
            rows: Ints | slice = rest[1] if rest else slice(None)
            places = cells[rows].astype(np.intp) * groups + self.groups[rows]
            table = np.bincount(places, None if mass is None else mass[rows], size * groups)
            table = table.reshape(size, groups).astype(float, copy=False)
            if rest:
                table[rest[0]] = self.unit_weights - table.sum(axis=0)
            return np.asarray(table @ table.T)
        from scipy import sparse

        table = sparse.csr_array(
            (ones(len(cells)) if mass is None else mass, (self.groups, cells)), (groups, size)
        )
        return np.asarray((table.T @ table).toarray())

    def effective_units(self, amounts: Floats) -> float:
        """
        Returns Kish's count of equally informative rows or groups: (Σ w)² / Σ w².

        >>> Design(counts=np.array([2.0, 1.0])).effective_units(np.array([1.0, 2.0]))
        2.6666666666666665
        """
        units = self.by_unit(amounts)
        squares = dot(units, units)
        return float(self.weigh(amounts).sum()) ** 2 / squares if squares else 0.0


@dataclass(frozen=True, eq=False)
class _FlattenedDesign(Design):
    """A matrix as one column, `width` entries to a row. `groups` is by row, to save memory."""

    width: int = 1

    def subset(self, rows: Ints | Bools) -> Design:
        assert self.groups is not None
        groups = self.groups[(np.flatnonzero(rows) if rows.dtype == bool else rows) // self.width]
        weights, counts = picked(self.weights, rows), picked(self.counts, rows)
        return Design(weights, groups, counts, self.group_counts)

    @cached_property
    def _of_rows(self) -> Design:
        mass = None if self.mass is None else self.mass[:: self.width]
        return Design(mass, self.groups, None, self.group_counts)

    def by_group(self, values: Values) -> Floats:
        sums = [own.sum(axis=1) for own in by_rows_of(self.width, values)]
        return self._of_rows.by_group(np.concatenate(sums))

    @cached_property
    def unit_weights(self) -> Floats:
        return self._of_rows.unit_weights * self.width

    def products(self, cells: Ints, size: int, rest: tuple[int, Ints] | None = None) -> Floats:
        def counts_in_each_row(own: Ints) -> Ints:
            places = own + size * np.arange(len(own))[:, None]
            counts = np.bincount(places.ravel(), minlength=size * len(own))
            return counts.reshape(-1, size).astype(np.min_scalar_type(self.width))

        counts = np.concatenate([*map(counts_in_each_row, by_rows_of(self.width, cells))])
        table = np.array([self._of_rows.by_unit(of_a_cell) for of_a_cell in counts.T])
        return np.asarray(table @ table.T)
