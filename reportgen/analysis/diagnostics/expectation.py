"""
What a model's own scores expect of some rows. Errors that they expect show where the task is
hard. Errors beyond those show where the model is wrong.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import special

from reportgen.analysis.inference.design import Design
from reportgen.analysis.inference.influence import Influence
from reportgen.analysis.inference.recalibration import isotonic_blocks
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.predictions import Bools, Floats

_MOST_UNEXPLAINED = 0.5  # of a gap that still counts as expected


def chances(binary: OneVsRest) -> Floats:
    """Each row's chance of being positive, by isotonic recalibration. Any scale of score serves."""
    sweep = binary.sweep
    assert binary.scores is not None
    levels, positives, weights = isotonic_blocks(
        sweep.caught, sweep.false_alarms, sweep.negatives.total
    )
    blocks = np.searchsorted(sweep.levels[levels[1:]], binary.scores, "right")
    return np.asarray((positives / weights).clip(0, 1)[blocks])


def surprise(excess: Floats, variance: Floats) -> Floats:
    """
    Minus the log of Bennett's (1962) bound on so large a sum of terms that are each at most 1.
    Unlike a z-score, it is not carried away by one or two rare events.

    >>> round(float(surprise(np.array(10.0), np.array(10.0))), 3)  # 20 ln 2 - 10
    3.863
    """
    excess, variance = np.maximum(excess, 0), np.maximum(variance, 1e-9)
    return np.asarray((variance + excess) * np.log1p(excess / variance) - excess)


def p_value_of_excess(leverage: Floats, outcome: Bools, chance: Floats, design: Design) -> float:
    """One-sided, for the sum of leverage * (outcome - chance) over the rows."""
    sizes = np.abs(leverage) if design.weights is None else np.abs(leverage) * design.weights
    spread = sizes**2 * chance * (1 - chance) * (1 if design.counts is None else design.counts)
    if (variance := float(spread.sum())) < 1e-200:
        return 1.0
    terms, typical = leverage * (outcome - chance), float(spread @ sizes) / variance
    excess = design.weigh(terms).sum() / typical
    inflation = Influence(design, terms, None, (leverage != 0) * 1.0).design_effect
    strength = float(surprise(excess, np.array(variance / typical**2))) / inflation
    return float(special.ndtr(-math.sqrt(2 * max(0.0, strength))))


class Expected(NamedTuple):
    """Of one class's errors in some rows."""

    rate: float  # the rate elsewhere, plus as much of the gap as the scores expect
    explains_most: bool
    p_value: float  # of the rest of the gap

    def accounts_for_it(self, level: float) -> bool:
        return self.explains_most or self.p_value > level


@dataclass(frozen=True, eq=False)
class Expectation:
    model_rows: ModelRows
    _last: dict[int, Floats] = field(default_factory=dict)  # every class's would fill the memory

    @classmethod
    def of(cls, model_rows: ModelRows) -> "Expectation | None":
        """None unless the scores make the decisions: otherwise they cannot answer for an error."""
        decided, scores, matrix = model_rows.decided, model_rows.scores, model_rows.matrix
        if decided is None or model_rows.scale is None or model_rows.undecided is not None:
            return None
        if model_rows.decision != "labels":
            follows = True
        elif scores is not None:
            flagged = decided == model_rows.positive
            highest = scores.max(where=~flagged, initial=-np.inf)
            follows = highest <= scores.min(where=flagged, initial=np.inf)
        elif matrix and model_rows.task == "multiclass":
            follows = np.array_equal(matrix.of_class(decided), matrix.of_class(matrix.top_class))
        else:
            follows = model_rows.threshold is not None
        return cls(model_rows) if follows else None

    def chances_of(self, index: int) -> Floats:
        """Each row's chance of being of this class."""
        rows = self.model_rows
        ranked = index if rows.positive is None else rows.positive
        if ranked not in self._last:
            self._last.clear()
            self._last[ranked] = chances(rows.one_vs_rest(index) if rows.matrix else rows.binary)
        return self._last[ranked] if index == ranked else 1 - self._last[ranked]

    def errors(self, index: int, inside: Bools) -> tuple[float, float]:
        """The weight of the class's rows that are got wrong there: as seen, and as expected."""
        rows = self.model_rows
        wrong = rows.design.row_weights(len(inside)) * (inside & ~rows.members(index, rows.decided))
        return float(wrong @ rows.members(index)), float(wrong @ self.chances_of(index))

    def gap(self, index: int, inside: Bools) -> Expected:
        """How much of the gap in a class's error rate, between these rows and the rest, is due."""
        rows, chance = self.model_rows, self.chances_of(index)
        is_member, wrong = rows.members(index), ~rows.members(index, rows.decided)
        weights = rows.design.row_weights(len(inside))
        leverage, seen, due = np.zeros(len(inside)), [], []
        for side, sign in ((inside, 1), (~inside, -1)):
            members, likely = (weights * side * own for own in (is_member, chance))
            seen.append(members @ wrong / members.sum())
            due.append(likely @ wrong / likely.sum())
            leverage += side * (wrong - due[-1]) * (sign / likely.sum())
        gap, due_gap = seen[0] - seen[1], due[0] - due[1]
        return Expected(
            float(np.clip(seen[1] + due_gap, 0, 1)),
            bool(gap - due_gap < _MOST_UNEXPLAINED * gap),
            p_value_of_excess(leverage, is_member, chance, rows.design),
        )
