"""The same recall and specificity, restated at another base rate."""

import math
from collections.abc import Callable

from reportgen.analysis.inference.intervals import Measured, undefined
from reportgen.analysis.inference.unseen import widen_for_unseen_rows
from reportgen.analysis.metrics.costs import CostByRow, cost_per_row, expected_cost
from reportgen.analysis.metrics.formulas import NO_DECISIONS, Share, from_rates
from reportgen.analysis.metrics.rates import ACCURACY, NPV, PRECISION
from reportgen.analysis.rows.one_vs_rest import Counting, Counts, OneVsRest
from reportgen.results.decisions import AtPrevalence, Costs
from reportgen.results.estimates import Estimate, MetricInfo

_PER = 10_000
_ROWS_PER: dict[str, Callable[[Counts], float]] = {
    "alarms_per_10000": lambda c: (c.tp + c.fp) * _PER,
    "caught_per_10000": lambda c: c.tp * _PER,
    "false_alarms_per_10000": lambda c: c.fp * _PER,
    "missed_per_10000": lambda c: c.fn * _PER,
}
INFO = {
    key: MetricInfo(
        better="higher" if key.startswith("caught") else "lower",
        lowest=0,
        highest=_PER,
        percent=False,
    )
    for key in _ROWS_PER
}


def restate_at_prevalence(
    binary: OneVsRest, prevalence: float | None, costs: Costs | None
) -> AtPrevalence | None:
    if prevalence is None:
        return None

    def estimate(
        formula: Callable[[Counts], float | None],
        top: float,
        why: str = "",
        how: Counting = "unflagged",
    ) -> Estimate:
        if binary.flagged is None:
            return Estimate(value=None, reason=NO_DECISIONS)
        if not binary.has_both_classes:
            return Estimate(value=None, reason="one-class")

        def restated(rows: OneVsRest) -> Measured:
            found = from_rates(formula, rows, (0, top), prevalence)
            return Measured(found, rows.rates[1].influence) if found else undefined(why)

        rows = binary.counting(how)
        if rows.supposed:
            return widen_for_unseen_rows(restated(rows), restated(rows.supposed), (0, top)).estimate
        return restated(rows).estimate

    def beside(restated: Estimate, no_skill: float) -> Estimate:
        return restated.model_copy(update={} if restated.value is None else {"no_skill": no_skill})

    metrics = {}
    for metric in (ACCURACY, PRECISION, NPV):
        share = metric.formula
        assert metric.binary and isinstance(share, Share)
        restated = estimate(share.of, 1, share.if_empty, metric.binary.undecided)
        metrics[metric.key] = beside(restated, metric.no_skill(prevalence, 0))
    if costs and costs.by_row:
        metrics["expected_cost"] = CostByRow(costs, prevalence)(binary).estimate
    elif costs:
        constant = expected_cost(costs).no_skill(prevalence, 0)
        metrics["expected_cost"] = beside(
            estimate(cost_per_row(costs), math.inf, how="wrong"), constant
        )
    metrics |= {key: estimate(formula, _PER) for key, formula in _ROWS_PER.items()}
    return AtPrevalence(prevalence=prevalence, metrics=metrics)
