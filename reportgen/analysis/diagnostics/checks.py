"""The findings. A check is one function with a stable code; its sentences are in the catalogue."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from scipy import special

from reportgen.analysis.diagnostics import paradox
from reportgen.analysis.diagnostics.slices import Gap
from reportgen.analysis.inference.influence import Z
from reportgen.analysis.inference.intervals import holm, unpack
from reportgen.results.evaluation import (
    ClassResult,
    Data,
    Estimate,
    Finding,
    ModelResult,
    OperatingPoint,
    Severity,
    Task,
)

FEW_ROWS, ENOUGH_ROWS = 30, 100  # of a class; 100 rows pin its recall to about ±10 points
_NAMED = 5  # classes or slices listed in one finding


@dataclass(frozen=True)
class Evidence:
    task: Task
    data: Data
    model: ModelResult
    advice: OperatingPoint | None  # the recommended threshold, or else the best for F1
    gaps: Sequence[Gap]

    def defined(self, *keys: str) -> Estimate | None:
        found = (self.model.metrics.get(key) for key in keys)
        return next((item for item in found if item and item.value is not None), None)

    @property
    def area(self) -> Estimate | None:
        return self.defined("roc_auc", "roc_auc_macro")

    @property
    def true_classes(self) -> list[ClassResult]:
        classes = self.model.classes
        return [item for item in classes if item.outcomes and _rows(item)]


Found = tuple[Severity, dict[str, Any]]
Outcome = Found | Literal["passed", "not-applicable"]
CHECKS: dict[str, Callable[[Evidence], Outcome]] = {}


def _check(function: Callable[[Evidence], Outcome]) -> Callable[[Evidence], Outcome]:
    CHECKS[function.__name__.replace("_", "-")] = function
    return function


def run_checks(evidence: Evidence) -> dict[str, Any]:
    """Findings come worst first; at equal severity, in the order of this file."""
    outcomes = {code: check(evidence) for code, check in CHECKS.items()}
    findings = [
        Finding(code=code, severity=outcome[0], figures=outcome[1])
        for code, outcome in outcomes.items()
        if isinstance(outcome, tuple)
    ]
    return {
        "findings": tuple(sorted(findings, key=lambda finding: finding.severity != "critical")),
        "checks": {code: "found" if isinstance(o, tuple) else o for code, o in outcomes.items()},
    }


def _rows(result: ClassResult) -> int:
    assert result.outcomes
    return result.outcomes.caught + result.outcomes.missed


def _listing(items: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return {"listed": list(items[:_NAMED]), "more": max(0, len(items) - _NAMED)}


@_check
def scores_inverted(evidence: Evidence) -> Outcome:
    if not (area := evidence.area):
        return "not-applicable"
    classes = evidence.model.classes
    # Looking at many classes calls for a wider margin than looking at one.
    stretch = float(special.ndtri(1 - 0.025 / len(classes))) / Z
    candidates = [
        (None, area, 1.0),
        *((c.label, c.metrics.get("roc_auc"), stretch) for c in classes),
    ]
    for label, estimate, margin in candidates:
        if estimate and estimate.value is not None:
            value, _, high = unpack(estimate)
            if value + (high - value) * margin < 0.5:
                return "critical", {"label": label, "roc_auc": value, "reversed": 1 - value}
    return "passed"


@_check
def accuracy_paradox(evidence: Evidence) -> Outcome:
    verdict = evidence.model.paradox
    if verdict.risk in ("unknown", "low"):
        return "passed" if verdict.risk == "low" else "not-applicable"
    assert verdict.minority
    return "critical" if verdict.risk == "high" else "warning", {
        "accuracy": verdict.accuracy,
        "majority_rate": verdict.majority_rate,
        "labels": list(verdict.minority.labels),
        "rows": verdict.minority.rows,
        "found": verdict.minority.found,
    }


def _beats_chance(estimate: Estimate) -> bool:
    return estimate.low is not None and estimate.low > (estimate.no_skill or 0) + 1e-12


@_check
def no_skill(evidence: Evidence) -> Outcome:
    area, balanced = evidence.area, evidence.defined("balanced_accuracy")
    if evidence.task == "multilabel":
        decisions = [evidence.defined("precision_macro")]
    else:
        decisions = [balanced, evidence.defined("mcc")] if evidence.defined("mcc") else []
    if not (skills := [item for item in (area, *decisions) if item]):
        return "not-applicable"
    if area and unpack(area)[2] < 0.5:
        return "passed"  # inverted scores do hold a signal, and have their own finding
    if not any(map(_beats_chance, skills)):
        return "critical", {
            "balanced_accuracy": balanced.value if balanced else None,
            "chance": balanced.no_skill if balanced else None,
            "roc_auc": area.value if area else None,
            "below_chance": bool(balanced and unpack(balanced)[2] < (balanced.no_skill or 0)),
            "few_rows": isinstance(few_examples(evidence), tuple),
            "labels": [],
        }
    labels = [
        item.label
        for item, size in zip(evidence.model.classes, evidence.data.classes, strict=True)
        if evidence.task == "multilabel" and size.effective_count >= FEW_ROWS and size.share < 1
        if not any(_beats_chance(item.metrics[key]) for key in ("precision", "roc_auc"))
    ]
    return ("warning", {"labels": labels}) if labels else "passed"


@_check
def never_predicted(evidence: Evidence) -> Outcome:
    if not evidence.true_classes:
        return "not-applicable"
    ignored = [item for item in evidence.true_classes if item.metrics["precision"].value is None]
    if not ignored:
        return "passed"
    ignored.sort(key=_rows, reverse=True)
    severity: Severity = "critical" if _rows(ignored[0]) >= paradox.POOL_BELOW_ROWS else "warning"
    return severity, _listing([{"label": item.label, "rows": _rows(item)} for item in ignored])


@_check
def threshold_too_strict(evidence: Evidence) -> Outcome:
    advice, area, now = evidence.advice, evidence.area, evidence.model.outcomes
    if not (advice and advice.outcomes and area and now):
        return "not-applicable"
    if (advice.more_caught or 0) <= 0 or unpack(area)[1] < 0.7:
        return "passed"
    current = evidence.model.metrics
    if advice.goal.aim == "cost":
        before = unpack((evidence.model.at_prevalence or evidence.model).metrics["expected_cost"])[
            0
        ]
        after, _, high = unpack((advice.at_prevalence or advice).metrics["expected_cost"])
        wasted = high < before and after <= 0.8 * before
    else:
        key = "recall" if advice.goal.min_recall else "f_beta" if "f_beta" in current else "f1"
        before, (after, low, _) = unpack(current[key])[0], unpack(advice.metrics[key])
        wasted = low > before and after >= before + 0.1
    if not wasted:
        return "passed"
    return "warning", {
        "roc_auc": area.value,
        "threshold": advice.threshold,
        "threshold_text": advice.threshold_text,
        "caught": now.caught,
        "rows": now.caught + now.missed,
        "more_caught": advice.more_caught,
        "more_false_alarms": advice.more_false_alarms,
    }


@_check
def costlier_than_constant(evidence: Evidence) -> Outcome:
    cost = (evidence.model.at_prevalence or evidence.model).metrics.get("expected_cost")
    if not cost or cost.low is None or cost.no_skill is None:
        return "not-applicable"
    return (
        ("warning", {"cost": cost.value, "constant": cost.no_skill})
        if cost.low > cost.no_skill
        else "passed"
    )


@_check
def prevalence_shift(evidence: Evidence) -> Outcome:
    """The paradox that a rebalanced test set hides."""
    restated = evidence.model.at_prevalence
    if not restated or restated.metrics["accuracy"].value is None:
        return "not-applicable"
    accuracy, _, high = unpack(restated.metrics["accuracy"])
    baseline = max(restated.prevalence, 1 - restated.prevalence)
    found = unpack(
        evidence.model.metrics["recall" if restated.prevalence < 0.5 else "specificity"]
    )[0]
    is_skewed = 1 - baseline <= paradox.MINORITY_SIZE * baseline
    misleads = high <= baseline or accuracy - found >= paradox.RECALL_GAP
    if evidence.model.paradox.risk != "low" or not (is_skewed and misleads):
        return "passed" if evidence.model.paradox.risk == "low" else "not-applicable"
    return "warning", {
        "prevalence": restated.prevalence,
        "accuracy": accuracy,
        "majority_rate": baseline,
        "precision": restated.metrics["precision"].value,
        "recall": evidence.model.metrics["recall"].value,
    }


@_check
def too_good(evidence: Evidence) -> Outcome:
    counts = sorted(item.count for item in evidence.data.classes)
    if evidence.data.rows < 200 or sum(counts[:-1]) < FEW_ROWS:
        return "not-applicable"
    perfect = [item for item in (evidence.area, evidence.defined("accuracy")) if item]
    if all(unpack(item)[0] < 1 - 1e-12 for item in perfect):
        return "passed"
    return "warning", {"rows": evidence.data.rows}


@_check
def weak_class(evidence: Evidence) -> Outcome:
    weak: list[dict[str, Any]] = []
    predicted = [c for c in evidence.true_classes if c.metrics["precision"].value is not None]
    for item in predicted:
        recall, _, high = unpack(item.metrics["recall"])
        if item.outcomes and high < paradox.MOSTLY_MISSED:
            counts = {"rows": _rows(item), "found": item.outcomes.caught}
            weak.append({"label": item.label, "recall": recall} | counts)
    if weak:
        return "warning", _listing(sorted(weak, key=lambda item: item["recall"]))
    # A class that is never predicted has its own finding, but must not let this check pass.
    return "passed" if predicted and predicted == evidence.true_classes else "not-applicable"


@_check
def roc_optimistic(evidence: Evidence) -> Outcome:
    precision, alarm_rate = evidence.defined("precision"), evidence.defined("false_positive_rate")
    recall, outcomes, area = evidence.defined("recall"), evidence.model.outcomes, evidence.area
    if not (precision and alarm_rate and recall and outcomes):
        return "not-applicable"
    good_point = unpack(alarm_rate)[0] <= 0.05 and unpack(recall)[0] >= 0.7
    looks_excellent = good_point or (
        area and unpack(area)[0] >= 0.9 and unpack(alarm_rate)[0] <= 0.25
    )
    if not looks_excellent or unpack(precision)[0] >= 0.5 or outcomes.false_alarms < 10:
        return "passed"
    return "warning", {
        "false_positive_rate": alarm_rate.value,
        "precision": precision.value,
        "roc_auc": area.value if area else None,
        "false_alarms": outcomes.false_alarms,
        "alarms": outcomes.false_alarms + outcomes.caught,
    }


@_check
def slice_gap(evidence: Evidence) -> Outcome:
    if not evidence.gaps:
        return "not-applicable"

    def matters(gap: Gap) -> bool:
        excess = gap.inside - gap.outside
        return excess >= 0.1 or (excess >= 0.01 and gap.inside >= 2 * gap.outside)

    # Each test is one-sided, so 0.025 holds false findings to the usual two-sided 5% with room.
    clear = [gap for gap in evidence.gaps if gap.p_adjusted <= 0.025 and matters(gap)]
    clear.sort(key=lambda gap: gap.outside - gap.inside)
    return ("warning", _listing([vars(gap) for gap in clear])) if clear else "passed"


@_check
def miscalibrated(evidence: Evidence) -> Outcome:
    calibration = evidence.model.calibration
    if (
        not calibration
        or min(calibration.observed, 1 - calibration.observed)
        * (
            evidence.data.rows
            * (len(evidence.data.classes) if evidence.task == "multilabel" else 1)
        )
        < paradox.POOL_BELOW_ROWS
    ):
        return "not-applicable"
    intercept, slope = calibration.metrics["intercept"], calibration.metrics["slope"]

    if slope.value is not None and slope.value <= 0:
        return "not-applicable"  # the scores do not rise with the outcome at all

    def p_value(estimate: Estimate, ideal: float) -> float:
        if estimate.value is None or not estimate.standard_error:
            return 1.0
        return 2 * float(special.ndtr(-abs(estimate.value - ideal) / estimate.standard_error))

    level_p, slope_p = holm([p_value(intercept, 0), p_value(slope, 1)])
    level_is_off = level_p <= 0.025 and abs(intercept.value or 0) >= 0.3
    slope_is_off = slope_p <= 0.025 and not 0.75 <= (slope.value or 0) <= 1.33
    # A wrong slope moves the intercept too, so it is named first unless the level is plainly off.
    plainly = not 2 / 3 < calibration.expected / calibration.observed < 1.5
    if level_is_off and (plainly or not slope_is_off):
        fault = "too-low" if (intercept.value or 0) > 0 else "too-high"
    elif slope_is_off:
        fault = "too-extreme" if (slope.value or 0) < 1 else "too-timid"
    else:
        return "passed"
    return "warning", {
        "fault": fault,
        "of": calibration.of,
        "observed": calibration.observed,
        "expected": calibration.expected,
        "slope": slope.value,
    }


@_check
def few_examples(evidence: Evidence) -> Outcome:
    few = [item for item in evidence.data.classes if 0 < item.effective_count < FEW_ROWS - 1e-9]
    if not few:
        return "passed"
    few.sort(key=lambda item: item.effective_count)
    needed = evidence.data.rows * ENOUGH_ROWS / few[0].effective_count
    step = 10 ** (math.floor(math.log10(needed) + 1e-9) - 1)
    counts = [
        {"label": c.label, "rows": c.count, "effective": round(c.effective_count)} for c in few
    ]
    return "warning", _listing(counts) | {
        "enough": ENOUGH_ROWS,
        "needed": math.ceil(needed / step - 1e-9) * step,
    }
