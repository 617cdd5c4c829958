"""The metric that a goal aims at, as measured at each model's own recommended threshold."""

from dataclasses import replace
from typing import Any

from reportgen.analysis.metrics import rates
from reportgen.analysis.metrics.costs import expected_cost
from reportgen.analysis.metrics.declaration import Metric, Use
from reportgen.inputs.settings import Settings
from reportgen.results.decisions import TUNED, Costs, Goal


def goal_of(settings: Settings, costs: Costs | None, flagged: float | None) -> Goal | None:
    """Returns the settings' goal, if any. `flagged` is a capacity in rows, as a share of them."""
    names = {"min_recall", "min_precision", "min_specificity", "assure"}
    limits: dict[str, Any] = settings.model_dump(include=names) | {"capacity": settings.capacity}
    limits["max_flagged"] = flagged if settings.capacity else settings.max_flagged
    if costs:
        return Goal(aim="cost", **limits)
    if settings.beta:
        return Goal(aim="f-score", beta=settings.beta, **limits)
    if settings.min_recall:
        return Goal(aim="fewest-false-alarms", **limits)
    return Goal(aim="most-caught", **limits) if any(limits.values()) else None


def aim_of(goal: Goal, costs: Costs | None) -> Metric:
    if goal.aim == "cost":
        assert costs
        return expected_cost(costs)
    if goal.beta:
        return rates.f_score("f_beta", goal.beta)
    return rates.RECALL if goal.aim == "most-caught" else rates.PRECISION


def tuned_key(key: str) -> str:
    return TUNED + key.removeprefix("expected_")


def tuned(aim: Metric) -> Metric:
    """Returns the aim's tuned counterpart. `decisions/tuning.py` chooses the threshold for it."""
    assert aim.binary
    return replace(
        aim,
        key=tuned_key(aim.key),
        binary=replace(aim.binary, uses=Use.NONE),
        multiclass=None,
        multilabel=None,
        in_table=False,
        right_among=None,
    )
