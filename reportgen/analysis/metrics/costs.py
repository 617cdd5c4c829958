"""The cost of a model's errors, where all rows cost alike and where each has its own amount."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.inference.influence import Influence
from reportgen.analysis.inference.intervals import Measured, gamma_interval, undefined
from reportgen.analysis.metrics.declaration import UNBOUNDED, Binary, Metric, Use
from reportgen.analysis.metrics.formulas import NO_DECISIONS, OfCounts, with_no_skill
from reportgen.analysis.rows.one_vs_rest import Counts, OneVsRest, lacks_a_class
from reportgen.predictions import Floats
from reportgen.ranked import SortedValues
from reportgen.results.decisions import Costs

_LONGEST_TAIL = 1_000  # amounts
_STEEPEST = 1.5  # beyond 1 a tail has no mean; a few amounts can seem steeper still


def cost_per_row(costs: Costs) -> Callable[[Counts], float]:
    return lambda c: (c.fp * costs.false_alarm + c.fn * costs.miss) / sum(c)


def _next_record(amounts: Floats, counts: Floats | None) -> float:
    """
    Returns how large the next amount to exceed all these is likely to be: the largest, raised by
    the mean step between the logarithms at the top (Hill 1975). Bounded amounts have no such steps.
    """
    if not np.ptp(amounts):
        return float(amounts[0])
    ranked = SortedValues.of(np.where(amounts > 0, amounts, np.nan), counts)
    tail = min(math.isqrt(ranked.rows - 1), _LONGEST_TAIL)
    logs = np.log(ranked.at(ranked.rows - 1 - np.arange(tail + 1)))
    return math.exp(logs[0] + (min(_STEEPEST, logs[:-1].mean() - logs[-1]) if tail else 0))


@dataclass(frozen=True)
class CostByRow:
    """The cost per row where each has its own, at the rows' base rate or an exact `prevalence`."""

    costs: Costs
    prevalence: float | None = None

    def if_wrong(self, binary: OneVsRest) -> Floats:
        """Returns what each row would add to the cost per row, for each unit of its weight."""
        stakes, base_rate = binary.stakes, binary.base_rate
        assert stakes is not None
        rate, total = self.prevalence or base_rate, binary.design.total(len(stakes))
        miss = self.costs.miss * rate / base_rate
        alarm = self.costs.false_alarm * (1 - rate) / (1 - base_rate)
        return stakes * np.where(binary.is_positive, miss / total, alarm / total)

    def __call__(self, binary: OneVsRest) -> Measured:
        if binary.flagged is None:
            return undefined(NO_DECISIONS)
        if not binary.has_both_classes:
            return undefined(lacks_a_class(binary.positive_rows).reason)
        design, at_stake = binary.design, self.if_wrong(binary)
        sides = (binary.is_positive, ~binary.is_positive)
        losses = at_stake * (binary.counting("wrong").flagged != binary.is_positive)
        value, effect = float(design.weigh(losses).sum()), losses.copy()
        for rows in sides if self.prevalence else [np.ones(len(losses), dtype=bool)]:
            effect[rows] -= design.subset(rows).mean(losses[rows])
        influence = Influence(design, effect)
        # The rows that were decided rightly show how dear the next error could be.
        dearest = at_stake if design.weights is None else at_stake * design.weights
        one_more = max(_next_record(dearest[rows], design.subset(rows).counts) for rows in sides)
        one_more *= math.sqrt(influence.design_effect)
        measured = Measured(gamma_interval(value, influence.variance, one_more), influence)
        return with_no_skill(measured, min(design.weigh(at_stake)[rows].sum() for rows in sides))


def expected_cost(costs: Costs) -> Metric:
    def cheaper_constant(base: float, _: float) -> float:
        return min(base * costs.miss, (1 - base) * costs.false_alarm)

    formula = CostByRow(costs) if costs.by_row else OfCounts(cost_per_row(costs), UNBOUNDED)
    return Metric(
        key="expected_cost",
        source="Elkan 2001",
        binary=Binary(formula, cheaper_constant, Use.REGRESSION, "wrong"),
        better="lower",
        limits=UNBOUNDED,
    )
