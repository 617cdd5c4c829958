"""
Pools small groups before anything is measured, so that no output can hold one.

Pooling them is not enough. A total less the groups that are shown gives the pool, and a region
less the cities that are shown gives the rest of that region. So further groups join a pool until
no sum or difference of the shown groups isolates a few rows. Statistical offices call this
complementary suppression.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, sparse

from reportgen.analysis.diagnostics.over_time.periods import calendar_of
from reportgen.analysis.inference.design import sum_by
from reportgen.analysis.rows.truth import truth_rows
from reportgen.errors import InputError, option, quoted
from reportgen.predictions import Bools, Floats, Ints, Partition, Predictions, Sensitive
from reportgen.results.data import remark, warning
from reportgen.results.parts import MISSING, OTHER, TimeUnit, pool_name

_ROUNDING = 1e-6
_CELLS_AT_ONCE = 10_000


@dataclass(frozen=True, eq=False)
class _Division:
    """One way to divide the rows. A cell is the rows that every division keeps together."""

    groups: Ints  # each cell's
    order: Ints  # in which groups are given up to the pool
    is_pooled: Bools  # for each group

    @property
    def shown(self) -> Ints:
        """Each cell's group, with the pool as one more."""
        return np.where(self.is_pooled[self.groups], len(self.is_pooled), self.groups)

    def pool_one(self, *among: Bools) -> None:
        """Pools a further group, from the first of these sets of cells that has one."""
        left = self.order[~self.is_pooled[self.order]]
        near = (left[np.isin(left, self.groups[cells])] for cells in among)
        self.is_pooled[next((found for found in near if len(found)), left)[0]] = True


def without_small_groups(
    predictions: Predictions, least: int, period: TimeUnit | None
) -> Predictions:
    """Returns them with the slices, sensitive groups and periods of under `least` rows pooled."""
    _refuse_small_sets(predictions, least)
    every = (*predictions.partitions, *(item.partition for item in predictions.sensitive))
    partitions = {(own.columns, own.values): own for own in every}
    codes, timeline = [own.codes for own in partitions.values()], predictions.timeline
    if timeline:
        codes.append(calendar_of(timeline, truth_rows(predictions), period).codes + 1)
    is_other = [[OTHER in values for values in own.values] for own in partitions.values()]
    pools = _pools(codes, is_other, predictions.counts, least)
    pool_of, lost = dict(zip(partitions, pools, strict=False)), list[str]()

    def pooled(item: Sensitive) -> Iterator[Sensitive]:
        own = item.partition
        is_pooled = pool_of[own.columns, own.values]
        is_large = sum_by(own.codes, predictions.counts) >= least
        partition, renumbered = _merged(own, is_pooled, is_large)
        if is_pooled.any() and sum(MISSING not in values for values in partition.values) < 2:
            lost.append("+".join(own.columns))
        else:
            reference = None if item.reference is None else int(renumbered[item.reference])
            yield Sensitive(partition, reference)

    slices = [new for own in predictions.partitions for new in pooled(Sensitive(own, None))]
    sensitive = [new for item in predictions.sensitive for new in pooled(item)]
    if timeline and np.count_nonzero(~pools[-1]) < 2:
        lost, timeline = [*lost, timeline.column], None
    elif timeline:
        timeline = replace(timeline, withheld=pools[-1][codes[-1]])
    notes = [remark("min-group", rows=least)]
    notes += [warning("min-group-lost", rows=least, columns=list(dict.fromkeys(lost)))] * bool(lost)
    return replace(
        predictions,
        partitions=tuple(item.partition for item in slices),
        sensitive=tuple(sensitive),
        timeline=timeline,
        notes=(*predictions.notes, *notes),
    )


def _refuse_small_sets(predictions: Predictions, least: int) -> None:
    """Raises for a small data set or fold: each is reported alone, and cannot be pooled."""
    if predictions.rows < least:
        name = f"The data set {quoted(predictions.name)}" if predictions.name else "The file"
        raise InputError(
            f"{name} has fewer rows than {option('min_group', least)}. Leave it out or lower that."
        )
    for folds in (run.folds for model in predictions.models for run in model.runs or [model]):
        sizes = sum_by(folds.codes, predictions.counts) if folds else np.zeros(1)
        if sizes.max() > 1 and sizes[sizes > 0].min() < least:  # folds of one row are never listed
            raise InputError(
                f"A fold has fewer rows than {option('min_group', least)}. Lower that, or pool the "
                f"folds with {option('flat')}."
            )


def _pools(
    codes: Sequence[Ints], is_other: Sequence[Sequence[bool]], counts: Floats | None, least: int
) -> list[Bools]:
    """
    Returns which groups of each division are pooled. `is_other` marks those that bear the pool's
    own name. A division beyond those is of periods, and its first group is the rows with no time.
    """
    if not codes:
        return []
    cell_of_line = np.zeros(len(codes[0]), dtype=np.int64)
    for own in codes:
        crossed = cell_of_line * (int(own.max()) + 1) + own
        _, first, cell_of_line = np.unique(crossed, return_index=True, return_inverse=True)
    rows, divisions = sum_by(cell_of_line, counts), []
    for at, own in enumerate(codes):
        sizes = np.bincount(own[first], rows)
        if at < len(is_other):
            order, is_taken = np.argsort(sizes, kind="stable"), np.array(is_other[at])
        else:  # the earliest periods go first, since the latest say most
            order = np.arange(len(sizes))
            is_taken = order == 0
        divisions.append(_Division(own[first].astype(np.int64), order, (sizes < least) | is_taken))
    for cell in _at_risk(divisions, rows, least):  # pooling never exposes a cell that was safe
        while _is_exposed(cell, divisions, rows, least):
            _cover(cell, divisions, rows, least)
    return [division.is_pooled for division in divisions]


def _shown(divisions: Sequence[_Division], cells: int) -> sparse.csr_array:
    """Returns a row for each cell, and a column of 0 and 1 for the total and each shown group."""
    every = (np.zeros(cells, dtype=np.int64), *(division.shown for division in divisions))
    return sparse.hstack(
        [sparse.csr_array((np.ones(cells), (np.arange(cells), groups))) for groups in every], "csr"
    )


def _at_risk(divisions: Sequence[_Division], rows: Floats, least: int) -> list[int]:
    """
    Returns the only cells that need a test. If the shown groups combine to a vector on k cells,
    the cell of its largest entry has a leverage of at least 1/k, and k is at most the rows.
    """
    shown, small = _shown(divisions, len(rows)), np.flatnonzero(rows < least)
    inverse = np.linalg.pinv((shown.T @ shown).toarray(), 1e-12, hermitian=True)
    pieces = (shown[some] for some in np.array_split(small, 1 + len(small) // _CELLS_AT_ONCE))
    leverage = np.concatenate([(piece * (piece @ inverse)).sum(axis=1) for piece in pieces])
    return list(small[leverage * (least - rows[small]) > 1 - _ROUNDING])


def _is_exposed(cell: int, divisions: Sequence[_Division], rows: Floats, least: int) -> bool:
    """
    True if the shown groups combine to a set of under `least` rows that holds this cell. By the
    duality of flows and cuts, the rest of the smallest such set is the most that the cell can gain
    while no shown figure moves, and no other cell moves by more than its own rows.
    """
    wanted, bounds = least - rows[cell], np.column_stack([-rows, rows])
    bounds[cell] = 0, wanted
    figures = _shown(divisions, len(rows)).T
    gain = -1.0 * (np.arange(len(rows)) == cell)
    found = optimize.linprog(gain, A_eq=figures, b_eq=np.zeros(figures.shape[0]), bounds=bounds)
    return not found.success or -found.fun < wanted - _ROUNDING


def _cover(cell: int, divisions: Sequence[_Division], rows: Floats, least: int) -> None:
    """Pools a group near the cell, in the finest division that helps to give the cell away."""
    left = [own for own in divisions if not own.is_pooled.all()]
    left.sort(key=lambda own: -len(own.is_pooled))
    finest, *others = [
        own for own in left if not _is_exposed(cell, [d for d in left if d is not own], rows, least)
    ] or left
    itself = np.arange(len(rows)) == cell
    finest.pool_one(itself, *(own.shown == own.shown[cell] for own in others))


def _merged(partition: Partition, is_pooled: Bools, is_large: Bools) -> tuple[Partition, Ints]:
    """Returns the partition with its pool last, and each old group's number in it."""
    if np.count_nonzero(is_pooled) < 2:
        return partition, np.arange(len(is_pooled))
    kept = [partition.values[at] for at in np.flatnonzero(~is_pooled)]
    large = [partition.values[at] for at in np.flatnonzero(is_pooled & is_large)]
    # Where one large group takes in the small ones, a reader can still tell whose figures they are.
    is_named = len(large) == len(partition.columns) == 1
    name = (pool_name(large[0][0] if is_named else OTHER),) * len(partition.columns)
    renumbered = np.where(is_pooled, len(kept), np.cumsum(~is_pooled) - 1)
    codes = renumbered.astype(np.int16)[partition.codes]
    return replace(partition, values=(*kept, name), codes=codes), renumbered
