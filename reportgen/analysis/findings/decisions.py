"""Are the decisions as good as the scores allow, at the costs and base rate given?"""

from typing import Any

from reportgen.analysis.diagnostics import paradox
from reportgen.analysis.findings.evidence import (
    NOT_APPLICABLE,
    PASSED,
    Evidence,
    Found,
    Outcome,
    check,
)
from reportgen.analysis.findings.focus import Focus, focus_of
from reportgen.analysis.findings.skill import has_real_skill, shows_skill
from reportgen.analysis.findings.tradeoffs import is_found_as_before
from reportgen.analysis.inference.intervals import unpack

_GOOD_AREA, _EXCELLENT_AREA = 0.7, 0.9  # Hosmer and Lemeshow's "acceptable" and "outstanding"
_WORTHWHILE_GAIN, _WORTHWHILE_SAVING = 0.1, 0.2  # in F or recall; as a share of the cost
_HIGH_RECALL, _LOW_ALARM_RATE, _MODEST_ALARM_RATE = 0.7, 0.05, 0.25
_SEVERAL_FALSE_ALARMS = 10
_MANY_ALARMED, _MOST_ALARMED, _NEARLY_ALL = 0.4, 0.5, 2 / 3  # false positive rates
_NEARLY_NONE = 0.1  # recall


def _is_worthwhile(evidence: Evidence, focus: Focus) -> bool:
    """True if a good ranking does clearly better at the advice, on rows that did not choose it."""
    advice, area = evidence.advice, evidence.area
    if not (advice and advice.outcomes and area) or unpack(area)[1] < _GOOD_AREA:
        return False
    current, goal = evidence.model.metrics, advice.goal
    if goal.aim == "cost" and evidence.cost:
        cost = unpack(evidence.cost)[0]
        then, _, high = unpack((advice.at_prevalence or advice).metrics["expected_cost"])
        return high < cost and then <= (1 - _WORTHWHILE_SAVING) * cost
    key = "f_beta" if "f_beta" in current else "f1"
    if (advice.more_caught or 0) > 0:
        key = "recall" if goal.limits.keys() - {"min_precision"} else key
    elif goal.limits:
        key = "precision" if focus.is_positive else "specificity"
    before, after = current[key], advice.metrics[key]
    if advice.negatives_f1:
        before, after = focus.metrics["f1"], advice.negatives_f1
    if before.value is None or after.value is None:
        return False
    return unpack(after)[1] > before.value and after.value >= before.value + _WORTHWHILE_GAIN


def _threshold_figures(evidence: Evidence, focus: Focus, with_advice: bool) -> dict[str, Any]:
    """Returns a threshold finding's figures. The counts are those on the evaluated rows."""
    now, area = focus.now, evidence.area
    figures = {
        "label": focus.label,
        "roc_auc": area.value if area else None,
        "caught": now.caught,
        "rows": now.caught + now.missed,
        "threshold": None,
    }
    if with_advice and evidence.advice and focus.advised:
        figures |= {
            "threshold": evidence.advice.threshold,
            "threshold_text": evidence.advice.threshold_text,
            "more_caught": focus.advised.caught - now.caught,
            "more_false_alarms": focus.advised.false_alarms - now.false_alarms,
        }
    return figures


def _advises_one_answer(evidence: Evidence, focus: Focus) -> bool:
    """True if the advice flags nearly every row or nearly none, for which no ranking is needed."""
    assert evidence.advice and focus.advised
    here, held_out = focus.advised, evidence.advice.metrics
    rates = [
        (
            here.caught / (here.caught + here.missed),
            here.cleared / (here.cleared + here.false_alarms),
        )
    ]
    if evidence.advice.outcomes:  # the counts know no weights, and these do
        recall, cleared = (unpack(held_out[key])[0] for key in ("recall", "specificity"))
        rates.append((recall, cleared) if focus.is_positive else (cleared, recall))
    return any(found < _NEARLY_NONE or 1 - cleared > _NEARLY_ALL for found, cleared in rates)


@check(priority=60, of_the_threshold=True, is_a_caveat=True)
def threshold_too_strict(evidence: Evidence) -> Outcome:
    focus = focus_of(evidence)
    if not (focus and evidence.advice and evidence.advice.outcomes and focus.advised):
        return NOT_APPLICABLE
    catches_more = focus.advised.caught > focus.now.caught and evidence.advice.threshold is not None
    if (
        catches_more
        and not _advises_one_answer(evidence, focus)
        and _is_worthwhile(evidence, focus)
    ):
        return Found("warning", _threshold_figures(evidence, focus, with_advice=True))
    return PASSED


def _are_alarms_intended(evidence: Evidence, focus: Focus) -> bool:
    """True if the goal, an earlier report or the best threshold calls for so many false alarms."""
    model, cost, about = evidence.model, evidence.cost, 1 - _WORTHWHILE_SAVING
    if any(is_found_as_before(evidence, c) for c in model.classes if c.label != focus.label):
        return True
    if (peak := evidence.peaks.get(evidence.data.positive or "")) and has_real_skill(evidence.area):
        alarm_rate = 1 - (peak.specificity if focus.is_positive else peak.recall)
        if alarm_rate >= about * unpack(focus.alarm_rate)[0]:
            return True
    if point := model.recommended:
        there = point.outcomes_here if focus.is_positive else point.outcomes_here.swapped
        return there.false_alarms >= about * focus.now.false_alarms
    return bool(cost and cost.value is not None and cost.value <= (cost.no_skill or 0))


@check(priority=62, of_the_threshold=True, is_a_caveat=True)
def threshold_too_lax(evidence: Evidence) -> Outcome:
    focus = focus_of(evidence)
    if not focus or not (shows_skill(evidence) and focus.now.false_alarms):
        return PASSED if focus else NOT_APPLICABLE
    alarm_rate, surely, _ = unpack(focus.alarm_rate)
    floods = (
        surely > _MANY_ALARMED
        and focus.size <= paradox.SMALLER_SIZE
        and unpack(focus.metrics["recall"])[0] > 1 - alarm_rate
        and not _are_alarms_intended(evidence, focus)
    )
    advised = focus.advised
    has_remedy = bool(
        advised
        and advised.false_alarms < focus.now.false_alarms
        and not _advises_one_answer(evidence, focus)
    )
    if not (floods or (has_remedy and _is_worthwhile(evidence, focus))):
        return PASSED
    is_critical = floods and surely > _MOST_ALARMED and focus.size <= paradox.MINORITY_SIZE
    figures = {
        "floods": floods,
        "false_positive_rate": alarm_rate,
        "precision": focus.metrics["precision"].value,
        "base_rate": focus.metrics["precision"].no_skill,
        "false_alarms": focus.now.false_alarms,
        "others": focus.now.false_alarms + focus.now.cleared,
    }
    return Found(
        "critical" if is_critical else "warning",
        _threshold_figures(evidence, focus, has_remedy) | figures,
    )


@check(priority=70, of_the_threshold=True)
def costlier_than_constant(evidence: Evidence) -> Outcome:
    cost = evidence.cost
    if not cost or cost.low is None or cost.no_skill is None:
        return NOT_APPLICABLE
    return (
        Found("warning", {"cost": cost.value, "constant": cost.no_skill})
        if cost.low > cost.no_skill
        else PASSED
    )


@check(priority=80, of_the_threshold=True)
def prevalence_shift(evidence: Evidence) -> Outcome:
    """Finds the accuracy paradox at the base rate in use, which a rebalanced test set hides."""
    restated = evidence.model.at_prevalence
    if not restated or restated.metrics["accuracy"].value is None:
        return NOT_APPLICABLE
    accuracy, _, high = unpack(restated.metrics["accuracy"])
    baseline = max(restated.prevalence, 1 - restated.prevalence)
    is_rare = restated.prevalence < 0.5
    found = unpack(evidence.model.metrics["recall" if is_rare else "specificity"])[0]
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
            "label": next(
                item.label
                for item in evidence.data.classes
                if (item.label == evidence.data.positive) == is_rare
            ),
            "precision": restated.metrics["precision" if is_rare else "npv"].value,
            "recall": found,
        },
    )


@check(priority=110, of_the_threshold=True)
def roc_optimistic(evidence: Evidence) -> Outcome:
    focus = focus_of(evidence)
    if not focus or focus.metrics["precision"].value is None:
        return NOT_APPLICABLE
    precision, recall = focus.metrics["precision"], focus.metrics["recall"]
    alarm_rate, outcomes, area = focus.alarm_rate, focus.now, evidence.area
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
            "label": focus.label,
            "false_positive_rate": alarm_rate.value,
            "precision": precision.value,
            "roc_auc": area.value if area else None,
            "false_alarms": outcomes.false_alarms,
            "alarms": outcomes.false_alarms + outcomes.caught,
        },
    )
