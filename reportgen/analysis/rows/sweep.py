"""One class against the rest, sorted once. Curves, areas and thresholds all read these counts."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from reportgen.analysis.inference.design import Design
from reportgen.chunks import computed
from reportgen.predictions import Bools, Floats, Ints

_MANY = 1_000  # thresholds; fewer do not repay narrowing the search


@dataclass(frozen=True, eq=False)
class SortedScores:
    """The positives' or the negatives' scores, ascending."""

    scores: Floats
    tail_weight: Floats | None  # the weight from each position to the end, then a zero
    tail_rows: Floats | None  # likewise, where a score stands for many rows
    tail_stake: Floats | None  # likewise of weight times cost, where each row has its own
    origin: Ints | None = None  # each score's row, where sorting had to find that out

    @classmethod
    def of(
        cls, scores: Floats, rows: Bools, design: Design, costs: Floats | None
    ) -> "SortedScores":
        chosen = scores[rows]
        if design.mass is None and costs is None:
            chosen.sort()
            return cls(chosen, None, None, None)
        order = np.argsort(chosen)
        origin = np.flatnonzero(rows)[order]
        side = cls.of_sorted(chosen[order], origin, design, costs)
        return side if design.plain and costs is None else replace(side, origin=origin)

    @classmethod
    def of_sorted(
        cls, scores: Floats, rows: Ints | Bools, design: Design, costs: Floats | None
    ) -> "SortedScores":
        """Returns the side of scores that are sorted already. `rows` places them in the design."""

        def tail(amounts: Floats | None) -> Floats | None:
            if amounts is None:
                return None
            sums = np.zeros(len(scores) + 1)
            np.cumsum(amounts[rows][::-1], out=sums[-2::-1])
            return sums

        counts = tail(design.counts)
        weights = counts if design.weights is None else tail(design.mass)
        return cls(scores, weights, counts, None if costs is None else tail(design.weigh(costs)))

    def rows_from(self, positions: Ints) -> Ints:
        if self.tail_rows is None:
            return len(self.scores) - positions
        return self.tail_rows[positions].astype(np.int64)

    @property
    def rows(self) -> int:
        return len(self.scores) if self.tail_rows is None else int(self.tail_rows[0])

    def highest(self, place: int) -> float:
        """Returns the score of the row that is so far from the top, counting from 1."""
        top = np.arange(max(0, len(self.scores) - place), len(self.scores))
        return float(self.scores[top[self.rows_from(top) >= place][-1]])

    def weight_from(self, positions: Ints) -> Floats:
        if self.tail_weight is None:
            return np.subtract(len(self.scores), positions, dtype=np.float64)
        return self.tail_weight[positions]

    def position(self, thresholds: Floats, side: Literal["left", "right"] = "left") -> Ints:
        if len(thresholds) < _MANY:
            return np.searchsorted(self.scores, thresholds, side)
        # A chunk of levels lies in a narrow range, which is far quicker to search than the whole.
        start, end = np.searchsorted(self.scores, [thresholds.min(), thresholds.max()], side)
        return int(start) + np.searchsorted(self.scores[start:end], thresholds, side)

    def weight_at_least(self, thresholds: Floats) -> Floats:
        return self.weight_from(self.position(thresholds))

    def stake_at_least(self, thresholds: Floats) -> Floats:
        if self.tail_stake is None:
            return self.weight_at_least(thresholds)
        return self.tail_stake[self.position(thresholds)]

    @property
    def stake(self) -> float:
        return self.total if self.tail_stake is None else float(self.tail_stake[0])

    def rows_at_least(self, thresholds: Floats) -> Ints:
        return self.rows_from(self.position(thresholds))

    @property
    def total(self) -> float:
        return float(len(self.scores) if self.tail_weight is None else self.tail_weight[0])

    def top(self, shares: Floats) -> Floats:
        """Returns the highest scores that flag at least these shares of this side."""
        wanted = shares * self.total * (1 - 1e-12)
        if self.tail_weight is None:
            positions = len(self.scores) - np.ceil(wanted).astype(np.int64)
        else:
            positions = np.searchsorted(-self.tail_weight, -wanted, "right") - 1
        return self.scores[np.clip(positions, 0, len(self.scores) - 1)]


class Sweep:
    """
    Counts at each `level`: a distinct score of a positive row, ascending. Nothing that matters
    changes between levels, so with rare positives these arrays are far shorter than the data.
    """

    def __init__(self, positives: SortedScores, negatives: SortedScores) -> None:
        self.positives, self.negatives = positives, negatives
        ranked = positives.scores
        first = np.ones(len(ranked), dtype=bool)
        first[1:] = ranked[1:] != ranked[:-1]
        self.levels: Floats = ranked if first.all() else ranked[first]
        self.caught = positives.weight_from(np.flatnonzero(first))
        self.false_alarms: Floats = computed(negatives.weight_at_least, self.levels)

    def corners(self) -> tuple[Floats, Floats, Floats]:
        """Returns the levels and counts where a lower level would raise more false alarms."""
        kept = np.append(True, self.false_alarms[1:] < self.false_alarms[:-1])
        return self.levels[kept], self.caught[kept], self.false_alarms[kept]

    @property
    def sides(self) -> list[SortedScores]:
        return [side for side in (self.positives, self.negatives) if len(side.scores)]

    @property
    def span(self) -> tuple[float, float]:
        return (
            min(float(side.scores[0]) for side in self.sides),
            max(float(side.scores[-1]) for side in self.sides),
        )

    def scores_from(self, thresholds: Floats) -> Floats:
        """Returns the lowest score at or above each threshold; infinity where there is none."""
        found = np.full(len(thresholds), np.inf)
        for side in self.sides:
            scores = side.scores.take(side.position(thresholds), mode="clip")
            found = np.where(scores >= thresholds, np.minimum(found, scores), found)
        return found

    def score_below(self, threshold: float) -> float:
        """Returns the highest score under the threshold, or minus infinity."""
        lower = [
            float(side.scores[position - 1])
            for side in self.sides
            if (position := int(np.searchsorted(side.scores, threshold)))
        ]
        return max(lower, default=-np.inf)
