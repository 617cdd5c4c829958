"""Are the decisions as good as the scores allow, at the costs and base rate given?"""

from reportgen.analysis.diagnostics import paradox
from reportgen.analysis.findings.evidence import (
    NOT_APPLICABLE,
    PASSED,
    Evidence,
    Found,
    Outcome,
    check,
)
from reportgen.analysis.inference.intervals import unpack

_GOOD_AREA, _EXCELLENT_AREA = 0.7, 0.9  # Hosmer and Lemeshow's "acceptable" and "outstanding"
_WORTHWHILE_GAIN, _WORTHWHILE_SAVING = 0.1, 0.2  # in F or recall; as a share of the cost
_HIGH_RECALL, _LOW_ALARM_RATE, _MODEST_ALARM_RATE = 0.7, 0.05, 0.25
_SEVERAL_FALSE_ALARMS = 10


@check(priority=60, of_the_threshold=True)
def threshold_too_strict(evidence: Evidence) -> Outcome:
    advice, area, now = evidence.advice, evidence.area, evidence.model.outcomes
    if not (advice and advice.outcomes and area and now):
        return NOT_APPLICABLE
    if (advice.more_caught or 0) <= 0 or unpack(area)[1] < _GOOD_AREA:
        return PASSED
    current = evidence.model.metrics
    if advice.goal.aim == "cost":
        restated = evidence.model.at_prevalence or evidence.model
        before = unpack(restated.metrics["expected_cost"])[0]
        after, _, high = unpack((advice.at_prevalence or advice).metrics["expected_cost"])
        wasted = high < before and after <= (1 - _WORTHWHILE_SAVING) * before
    else:
        key = "recall" if advice.goal.min_recall else "f_beta" if "f_beta" in current else "f1"
        before, (after, low, _) = unpack(current[key])[0], unpack(advice.metrics[key])
        wasted = low > before and after >= before + _WORTHWHILE_GAIN
    if not wasted:
        return PASSED
    return Found(
        "warning",
        {
            "roc_auc": area.value,
            "threshold": advice.threshold,
            "threshold_text": advice.threshold_text,
            "caught": now.caught,
            "rows": now.caught + now.missed,
            "more_caught": advice.more_caught,
            "more_false_alarms": advice.more_false_alarms,
        },
    )


@check(priority=70, of_the_threshold=True)
def costlier_than_constant(evidence: Evidence) -> Outcome:
    cost = (evidence.model.at_prevalence or evidence.model).metrics.get("expected_cost")
    if not cost or cost.low is None or cost.no_skill is None:
        return NOT_APPLICABLE
    return (
        Found("warning", {"cost": cost.value, "constant": cost.no_skill})
        if cost.low > cost.no_skill
        else PASSED
    )


@check(priority=80, of_the_threshold=True)
def prevalence_shift(evidence: Evidence) -> Outcome:
    """The paradox that a rebalanced test set hides."""
    restated = evidence.model.at_prevalence
    if not restated or restated.metrics["accuracy"].value is None:
        return NOT_APPLICABLE
    accuracy, _, high = unpack(restated.metrics["accuracy"])
    baseline = max(restated.prevalence, 1 - restated.prevalence)
    found = unpack(
        evidence.model.metrics["recall" if restated.prevalence < 0.5 else "specificity"]
    )[0]
    is_skewed = 1 - baseline <= paradox.MINORITY_SIZE * baseline
    misleads = high <= baseline or accuracy - found >= paradox.RECALL_GAP
    if evidence.model.paradox.risk != "low" or not (is_skewed and misleads):
        return PASSED if evidence.model.paradox.risk == "low" else NOT_APPLICABLE
    return Found(
        "warning",
        {
            "prevalence": restated.prevalence,
            "accuracy": accuracy,
            "majority_rate": baseline,
            "precision": restated.metrics["precision"].value,
            "recall": evidence.model.metrics["recall"].value,
        },
    )


@check(priority=110, of_the_threshold=True)
def roc_optimistic(evidence: Evidence) -> Outcome:
    precision, alarm_rate = evidence.defined("precision"), evidence.defined("false_positive_rate")
    recall, outcomes, area = evidence.defined("recall"), evidence.model.outcomes, evidence.area
    if not (precision and alarm_rate and recall and outcomes):
        return NOT_APPLICABLE
    good_point = unpack(alarm_rate)[0] <= _LOW_ALARM_RATE and unpack(recall)[0] >= _HIGH_RECALL
    looks_excellent = good_point or (
        area and unpack(area)[0] >= _EXCELLENT_AREA and unpack(alarm_rate)[0] <= _MODEST_ALARM_RATE
    )
    if (
        not looks_excellent
        or unpack(precision)[0] >= 0.5
        or outcomes.false_alarms < _SEVERAL_FALSE_ALARMS
    ):
        return PASSED
    return Found(
        "warning",
        {
            "false_positive_rate": alarm_rate.value,
            "precision": precision.value,
            "roc_auc": area.value if area else None,
            "false_alarms": outcomes.false_alarms,
            "alarms": outcomes.false_alarms + outcomes.caught,
        },
    )
