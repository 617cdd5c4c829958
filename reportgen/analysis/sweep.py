"""One class against the rest, sorted once. Curves, areas and thresholds all read these counts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from reportgen.analysis.sampling import Cells, Sampling
from reportgen.predictions import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Side:
    """The positives' or the negatives' scores, ascending."""

    scores: Floats
    tail_weight: Floats | None  # the weight from each position to the end, then a zero

    @classmethod
    def of(cls, scores: Floats, rows: Bools, weights: Floats | None) -> "Side":
        own = scores[rows]
        if weights is None:
            own.sort()
            return cls(own, None)
        order = np.argsort(own)
        return cls(own[order], np.append(np.cumsum(weights[rows][order][::-1])[::-1], 0.0))

    def weight_from(self, positions: Ints) -> Floats:
        if self.tail_weight is None:
            return np.subtract(len(self.scores), positions, dtype=np.float64)
        return self.tail_weight[positions]

    def position(self, thresholds: Floats, side: Literal["left", "right"] = "left") -> Ints:
        return np.searchsorted(self.scores, thresholds, side)

    def weight_at_least(self, thresholds: Floats) -> Floats:
        return self.weight_from(self.position(thresholds))

    def rows_at_least(self, thresholds: Floats) -> Ints:
        return len(self.scores) - self.position(thresholds)

    @property
    def total(self) -> float:
        return float(len(self.scores) if self.tail_weight is None else self.tail_weight[0])

    def top(self, shares: Floats) -> Floats:
        """The highest scores that flag at least these shares of this side."""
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

    def __init__(self, is_positive: Bools, scores: Floats, sampling: Sampling) -> None:
        self._is_positive, self._scores, self._sampling = is_positive, scores, sampling
        self.positives = Side.of(scores, is_positive, sampling.weights)
        self.negatives = Side.of(scores, ~is_positive, sampling.weights)
        ranked = self.positives.scores
        first = np.ones(len(ranked), dtype=bool)
        first[1:] = ranked[1:] != ranked[:-1]
        self._starts = np.flatnonzero(first)
        self.levels: Floats = ranked[self._starts]
        self._negatives_below = self.negatives.position(self.levels)
        self.caught = self.positives.weight_from(self._starts)
        self.false_alarms = self.negatives.weight_from(self._negatives_below)

    @cached_property
    def _negatives_up_to(self) -> Ints:
        return self.negatives.position(self.levels, "right")

    @cached_property
    def caught_at_level(self) -> Floats:
        return -np.diff(self.caught, append=0.0)

    @cached_property
    def cells(self) -> Cells:
        """Positives at each level, negatives tied with each, then negatives in each gap."""
        levels, is_positive, scores = self.levels, self._is_positive, self._scores
        below, up_to = self._negatives_below, self._negatives_up_to
        rows = self.per_cell(
            np.diff(self._starts, append=len(self.positives.scores)),
            up_to - below,
            np.append(below, len(self.negatives.scores)) - np.append(0, up_to),
        )

        def locate() -> Ints:
            cell = np.searchsorted(levels, scores)
            tied = levels.take(cell, mode="clip") == scores
            np.add(cell, len(levels), out=cell, where=~is_positive)
            np.add(cell, len(levels), out=cell, where=~tied)
            return cell

        return Cells(self._sampling, rows, locate)

    def per_cell(
        self,
        positives: Floats | Ints | float,
        ties: Floats | Ints | float,
        gaps: Floats | Ints | float,
    ) -> Floats:
        count = len(self.levels)
        values = np.empty(3 * count + 1)
        values[:count], values[count : 2 * count], values[2 * count :] = positives, ties, gaps
        return values

    @property
    def false_alarms_above(self) -> Floats:
        """The weight of negatives strictly above each level."""
        return self.negatives.weight_from(self._negatives_up_to)

    @property
    def sides(self) -> list[Side]:
        return [side for side in (self.positives, self.negatives) if len(side.scores)]

    @property
    def span(self) -> tuple[float, float]:
        return (
            min(float(side.scores[0]) for side in self.sides),
            max(float(side.scores[-1]) for side in self.sides),
        )

    def scores_from(self, thresholds: Floats) -> Floats:
        """The lowest score at or above each threshold; infinity where there is none."""
        found = np.full(len(thresholds), np.inf)
        for side in self.sides:
            scores = side.scores.take(side.position(thresholds), mode="clip")
            found = np.where(scores >= thresholds, np.minimum(found, scores), found)
        return found

    def score_below(self, threshold: float) -> float:
        lower = [
            float(side.scores[position - 1])
            for side in self.sides
            if (position := int(np.searchsorted(side.scores, threshold)))
        ]
        return max(lower, default=-np.inf)
