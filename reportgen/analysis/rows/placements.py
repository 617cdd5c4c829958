"""Where each row stands among the positives' scores: all that ROC-AUC and AP depend on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.analysis.inference.design import Design
from reportgen.analysis.inference.influence import Cells
from reportgen.analysis.rows.sweep import Sweep
from reportgen.chunks import Values, computed, mapped, whole
from reportgen.predictions import Bools, Floats, Ints

_BUCKETS_PER_LEVEL = 64  # so that about 1 row in 64 shares its bucket with a level
_MOST_BUCKETS = 2**22  # 16 MB


@dataclass(frozen=True, eq=False)
class Placements:
    """
    The cells hold the positives at each level of a sweep, then the negatives level with each of
    the `tied` ones, then the negatives in each gap. `caught` and `false_alarms` are the sweep's.
    """

    cells: Cells
    tied: Ints
    caught: Floats
    false_alarms: Floats
    negatives: float

    @property
    def positives(self) -> float:
        return float(self.caught[0])

    @property
    def caught_at_level(self) -> Floats:
        return self.cells.weight[: len(self.caught)]

    @property
    def caught_above(self) -> Values:
        return mapped(np.subtract, self.caught, self.caught_at_level)

    @property
    def false_alarms_at_level(self) -> Floats:
        if not len(self.tied):
            return np.broadcast_to(0.0, len(self.caught))
        weights = np.zeros(len(self.caught))
        weights[self.tied] = self.cells.weight[len(self.caught) :][: len(self.tied)]
        return weights

    @cached_property
    def on_positives(self) -> Ints:
        marks = np.zeros(len(self.cells.rows), dtype=np.int8)
        marks[: len(self.caught)] = 1
        return marks

    @property
    def on_negatives(self) -> Values:
        return mapped(lambda marks: 1 - marks, self.on_positives)

    def per_cell(self, positives: Values, ties: Values, gaps: Values, bottom: float) -> Floats:
        """Returns a value for each cell. `gaps` lie above each level, and `bottom` below all."""
        values = np.empty(len(self.cells.rows))
        levels, before_gaps = len(self.caught), len(self.caught) + len(self.tied)
        whole(positives, values[:levels])
        whole(ties, values[levels:before_gaps])
        whole(gaps, values[before_gaps + 1 :])
        values[before_gaps] = bottom
        return values


def placements_of(sweep: Sweep, is_positive: Bools, scores: Floats, design: Design) -> Placements:
    levels, positives, negatives = sweep.levels, sweep.positives, sweep.negatives
    caught, alarms = sweep.caught, sweep.false_alarms
    if design.weights is not None:
        caught, alarms = (computed(s.rows_at_least, levels) * 1.0 for s in (positives, negatives))

    def is_tied(level: Floats, at_least: Floats) -> Bools:
        is_counted = design.counts is not None
        lowest = negatives.position(level) if is_counted else negatives.rows - at_least.astype(int)
        return np.equal(negatives.scores.take(lowest, mode="clip"), level)

    tied = np.flatnonzero(computed(is_tied, levels, alarms))
    rows = np.empty(2 * len(levels) + len(tied) + 1)
    at_level, ties, gaps = np.split(rows, [len(levels), len(levels) + len(tied)])
    at_level[:], gaps[0], gaps[1:] = caught, negatives.rows, alarms
    ties[:] = alarms[tied] - negatives.rows_from(negatives.position(levels[tied], "right"))
    at_level[:-1] -= caught[1:]
    gaps[:-1] -= alarms
    gaps[tied + 1] -= ties
    cells = Cells(
        design, rows, lambda: computed(locator(levels, tied, len(scores)), scores, is_positive)
    )
    return Placements(cells, tied, sweep.caught, sweep.false_alarms, negatives.total)


def locator(levels: Floats, tied: Ints, rows: int) -> Callable[[Floats, Bools], Ints]:
    """
    Returns a function that finds rows' cells. A binary search for each row is the slowest step of a
    large report. So the range is cut into buckets, and only the rows that share theirs with a level
    are searched for.
    """
    # A positive float's leading bits rise with it, and spread out the crowd of tiny probabilities.
    origin = levels[0] - (levels[1] - levels[0] if len(levels) > 1 else abs(levels[0]) + 1)
    bits = (levels - origin).view(np.int64)
    wanted = min(_BUCKETS_PER_LEVEL * len(levels), rows, _MOST_BUCKETS)
    shift = (int(bits[-1] - bits[0]) // wanted).bit_length()
    first = (bits[0] >> shift) - 1
    taken, lowest_gap = (bits >> shift) - first, len(levels) + len(tied)
    gap_of_bucket = np.zeros(taken[-1] + 2, dtype=np.int32)
    gap_of_bucket[0] = lowest_gap
    np.add.at(gap_of_bucket, taken, np.int32(1))
    np.cumsum(gap_of_bucket, out=gap_of_bucket)
    gap_of_bucket[taken] = -1

    def locate(scores: Floats, is_positive: Bools) -> Ints:
        buckets = np.maximum((scores - origin).view(np.int64), 0)
        buckets >>= shift
        buckets -= first
        cells: Ints = gap_of_bucket.take(buckets, mode="clip")
        unsure = np.flatnonzero(cells < 0)
        unsure = unsure[scores[unsure].argsort()]  # a search in order stays in the cache
        searched = scores[unsure]
        level = np.searchsorted(levels, searched)
        is_level = levels.take(level, mode="clip") == searched
        found = np.where(is_level, level, lowest_gap + level)
        is_tie = is_level & ~is_positive[unsure]
        found[is_tie] = len(levels) + np.searchsorted(tied, level[is_tie])
        cells[unsure] = found
        return cells

    return locate
