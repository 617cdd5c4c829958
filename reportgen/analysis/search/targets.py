"""What a scan looks for: rows in which events gather, or in which loss exceeds what is expected."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from reportgen.analysis.diagnostics.expectation import chances, p_value_of_excess, surprise
from reportgen.analysis.diagnostics.slices import is_far_worse, shares_inside_and_outside
from reportgen.analysis.inference.design import Design, ones
from reportgen.analysis.inference.differences import fisher_greater
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.predictions import Bools, Floats, Ints

# An excess matters if it is this share of the Brier score that is expected there, or on all rows if
# that is more, even after so many standard errors are taken off for the luck of the search.
_FAR_MORE_LOSS, _LUCK = 0.25, 3


def _as_plain_rows(design: Design, entries: int) -> Floats:
    """The weights, scaled to their effective number, so that strengths read as plain rows' do."""
    weights, squares = map(design.weights_to_the, (1, 2))
    if weights is None or squares is None:
        return ones(entries)
    return np.asarray(weights * (weights.sum() / squares.sum()))


@dataclass(frozen=True, eq=False)
class Events:
    """
    A search for rows in which events gather. Its amounts are a row's count, its weight if it has
    the event, and its weight.
    """

    events: Bools
    design: Design

    def subset(self, rows: Bools) -> "Events":
        return Events(self.events[rows], self.design.subset(rows))

    @cached_property
    def amounts(self) -> tuple[Floats, Floats, Floats]:
        size, counts = len(self.events), self.design.counts
        weights = _as_plain_rows(self.design, size)
        return ones(size) if counts is None else counts, weights * self.events, weights

    def sums(self, codes: Ints, size: int) -> Floats:
        """Returns the amounts in each cell."""
        cells = 2 * codes + self.events
        plain = np.bincount(cells, self.design.counts, 2 * size).reshape(size, 2)
        weighed = plain
        if self.design.weights is not None:
            weighed = np.bincount(cells, self.amounts[2], 2 * size).reshape(size, 2)
        return np.column_stack([plain.sum(axis=1), weighed[:, 1], weighed.sum(axis=1)])

    @cached_property
    def _totals(self) -> tuple[float, float]:
        return float(self.amounts[1].sum()), float(self.amounts[2].sum())

    def strength(self, events: Floats, rows: Floats) -> Floats:
        """The log-likelihood ratio of two rates against one, or 0 unless it is higher inside."""

        def fit(some: Floats | float, among: Floats | float) -> Floats:
            rest = np.maximum(among - some, 0)
            some = np.maximum(some, 0)
            return np.asarray(special.entr(some + rest) - special.entr(some) - special.entr(rest))

        all_events, all_rows = self._totals
        ratio = fit(events, rows) + fit(all_events - events, all_rows - rows) - fit(*self._totals)
        return np.where(events * all_rows > all_events * rows, ratio, 0.0)

    def p_value(self, inside: Bools) -> float:
        """
        Returns Fisher's mid-p, or 1 for a gap that does not matter. The plain rows must bear out
        what weights suggest.
        """
        sides = shares_inside_and_outside(self.events, inside, self.design)
        if not is_far_worse(sides[0].value, sides[1].value):
            return 1.0
        p_value = fisher_greater(*sides, mid_p=True)
        if self.design.weights is None:
            return p_value
        plain = shares_inside_and_outside(self.events, inside, Design(counts=self.design.counts))
        return max(p_value, fisher_greater(*plain, mid_p=True))


@dataclass(frozen=True, eq=False)
class ExcessLoss:
    """
    A search for rows with more loss than their scores expect. A row's Brier loss, less what its
    recalibrated score q expects, is (1 - 2q)(y - q). Its amounts are a row's count, that excess,
    and its variance.
    """

    outcome: Bools
    chance: Floats
    leverage: Floats  # 1 - 2q
    design: Design

    @classmethod
    def of(cls, model_rows: ModelRows) -> "ExcessLoss | None":
        """
        Returns it if the scores rank the rows. Among many classes it is of the top answer, whose
        being right is never a loss.
        """
        if model_rows.task == "multilabel":
            return None
        binary = model_rows.top_answer if model_rows.matrix else model_rows.binary
        if binary.unranked:
            return None
        chance = chances(binary)
        leverage = -chance if model_rows.matrix else 1 - 2 * chance
        return cls(binary.is_positive, chance, leverage, binary.design)

    def subset(self, rows: Bools) -> "ExcessLoss":
        design = self.design.subset(rows)
        return ExcessLoss(self.outcome[rows], self.chance[rows], self.leverage[rows], design)

    @cached_property
    def amounts(self) -> tuple[Floats, Floats, Floats]:
        size, counts, chance = len(self.outcome), self.design.counts, self.chance
        terms = _as_plain_rows(self.design, size) * self.leverage
        variance = terms**2 * chance * (1 - chance) / (1 if counts is None else counts)
        return ones(size) if counts is None else counts, terms * (self.outcome - chance), variance

    def sums(self, codes: Ints, size: int) -> Floats:
        """Returns the amounts in each cell."""
        cells, amounts = codes.astype(np.intp), (self.design.counts, *self.amounts[1:])
        return np.column_stack([np.bincount(cells, own, size) for own in amounts])

    def strength(self, excess: Floats, variance: Floats) -> Floats:
        return surprise(excess, variance)

    def p_value(self, inside: Bools) -> float:
        """
        Returns the excess's p-value, or 1 if it is too small. Plain rows must bear it out too.
        """
        own = self.subset(inside)
        weight, excess, variance = (
            float(amounts[inside].sum())
            for amounts in (_as_plain_rows(self.design, len(inside)), *self.amounts[1:])
        )
        expected = max(rows.design.mean(rows.chance * (1 - rows.chance)) for rows in (own, self))
        if excess - _LUCK * variance**0.5 < _FAR_MORE_LOSS * expected * weight:
            return 1.0
        designs = [own.design, replace(own.design, weights=None)]
        return max(
            p_value_of_excess(own.leverage, own.outcome, own.chance, design)
            for design in designs[: 1 + (own.design.weights is not None)]
        )


Target = Events | ExcessLoss
