"""
What a model's own scores expect of some rows. Errors that they expect show where the task is
hard. Errors beyond those show where the model is wrong.
"""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy import special

from reportgen.analysis.inference.design import Design
from reportgen.analysis.inference.influence import Influence
from reportgen.analysis.inference.recalibration import isotonic_blocks
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.predictions import Bools, Floats

_MOST_UNEXPLAINED = 1 / 3  # of a gap that still counts as expected
_MORE_ERRORS = 1.25  # in times the expected number


def chances(binary: OneVsRest) -> Floats:
    """Returns each row's chance of being positive, by isotonic regression on any scores."""
    sweep = binary.sweep
    assert binary.scores is not None
    levels, positives, weights = isotonic_blocks(
        sweep.caught, sweep.false_alarms, sweep.negatives.total
    )
    blocks = np.searchsorted(sweep.levels[levels[1:]], binary.scores, "right")
    return np.asarray((positives / weights).clip(0, 1)[blocks])


def surprise(excess: Floats, variance: Floats) -> Floats:
    """
    Returns minus the log of Bennett's (1962) bound on so large a sum of terms that are each at most
    1: (v + x) ln(1 + x / v) - x. Unlike a z-score, it is not carried away by one or two rare
    events.

    >>> round(float(surprise(np.array(10.0), np.array(10.0))), 3)  # 20 ln 2 - 10
    3.863
    """
    excess, variance = np.maximum(excess, 0), np.maximum(variance, 1e-9)
    return np.asarray((variance + excess) * np.log1p(excess / variance) - excess)


def p_value_of_excess(leverage: Floats, outcome: Bools, chance: Floats, design: Design) -> float:
    """Returns the one-sided p-value of Σ leverage * (outcome - chance) over the rows."""
    sizes = np.abs(leverage) if design.weights is None else np.abs(leverage) * design.weights
    spread = sizes**2 * chance * (1 - chance) * (1 if design.counts is None else design.counts)
    if (variance := float(spread.sum())) < 1e-200:
        return 1.0
    terms, typical = leverage * (outcome - chance), float(spread @ sizes) / variance
    excess = design.weigh(terms).sum() / typical
    inflation = Influence(design, terms, None, (leverage != 0) * 1.0).design_effect
    strength = float(surprise(excess, np.array(variance / typical**2))) / inflation
    return float(special.ndtr(-math.sqrt(2 * max(0.0, strength))))


class ExpectedErrors(NamedTuple):
    """What the scores expect of one class's errors in some rows."""

    rate: float  # that the scores expect there
    p_value: float  # of an excess over it that matters; 1 if there is none


@dataclass(frozen=True, eq=False)
class Expectation:
    model_rows: ModelRows
    _last: dict[int, Floats] = field(default_factory=dict)  # every class's would fill the memory

    @classmethod
    def of(cls, model_rows: ModelRows) -> "Expectation | None":
        """Returns None unless the scores make the decisions, and so can answer for an error."""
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
        """Returns each row's chance of being of this class."""
        rows = self.model_rows
        ranked = index if rows.positive is None else rows.positive
        if ranked not in self._last:
            self._last.clear()
            self._last[ranked] = chances(rows.one_vs_rest(index) if rows.matrix else rows.binary)
        return self._last[ranked] if index == ranked else 1 - self._last[ranked]

    def errors(self, index: int, inside: Bools) -> tuple[float, float]:
        """Returns the weight of the class's wrong rows there: as seen, and as expected."""
        rows = self.model_rows
        wrong = rows.design.row_weights(len(inside)) * (inside & ~rows.members(index, rows.decided))
        return float(wrong @ rows.members(index)), float(wrong @ self.chances_of(index))

    def gap(self, index: int, inside: Bools) -> ExpectedErrors:
        """
        Returns the error rate that the scores expect of a class in these rows, and tests both its
        gap to the rest and the number of its errors. Where every score is 0, they expect the first
        alone.
        """
        rows = self.model_rows
        if rows.measured is not None:
            own = rows.measured[:, index]
            return Expectation(replace(rows.subset(own), measured=None)).gap(index, inside[own])
        chance = self.chances_of(index)
        is_member, wrong = rows.members(index), ~rows.members(index, rows.decided)
        weights = rows.design.row_weights(len(inside))
        leverage, seen, due = np.zeros(len(inside)), [], []
        for side, sign in ((inside, 1), (~inside, -1)):
            members, likely = (weights * side * own for own in (is_member, chance))
            seen.append(members @ wrong / members.sum())
            due.append(likely @ wrong / likely.sum())
            leverage += side * (wrong - due[-1]) * (sign / likely.sum())
        gap, due_gap = seen[0] - seen[1], due[0] - due[1]
        errors, due_errors = self.errors(index, inside)
        beyond: list[tuple[float, Floats]] = []
        if seen[0] > due[0] and gap - due_gap >= _MOST_UNEXPLAINED * gap:
            beyond.append((float(due[0]), leverage))
        if errors >= _MORE_ERRORS * due_errors:
            beyond.append((float(seen[0] * due_errors / errors), (inside & wrong).astype(float)))
        p_values = [2 * p_value_of_excess(own, is_member, chance, rows.design) for _, own in beyond]
        rate = min([float(due[0]), *(own for own, _ in beyond)])
        return ExpectedErrors(rate, min([1.0, *p_values]))
