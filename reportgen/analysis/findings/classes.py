"""Does a good overall figure hide a class that the model fails, or that has too few rows?"""

from typing import Any

from scipy import special

from reportgen.analysis.diagnostics import paradox
from reportgen.analysis.findings.evidence import (
    FEW_ROWS,
    NOT_APPLICABLE,
    PASSED,
    Evidence,
    Found,
    Outcome,
    check,
    listing,
    rows_of,
)
from reportgen.analysis.findings.tradeoffs import is_missed_by_choice
from reportgen.analysis.inference.influence import Z
from reportgen.analysis.inference.intervals import ONE_SIDED, rounded_up, unpack, wilson
from reportgen.results.estimates import Estimate
from reportgen.results.model import Severity

_ENOUGH_ROWS = 100  # of a class; they pin its recall to about ±10 points


def _is_a_tradeoff(evidence: Evidence) -> bool:
    """True if the rare classes are missed by choice, but for too few to make the risk high."""
    largest = max(size.share for size in evidence.data.classes)
    lost: list[tuple[float, bool]] = []
    for item, size in zip(evidence.model.classes, evidence.data.classes, strict=True):
        verdict, recall = item.paradox or evidence.model.paradox, item.metrics["recall"].value
        is_rare = bool(item.paradox) or size.share <= paradox.MINORITY_SIZE * largest + 1e-9
        if verdict.risk != "high" or not is_rare or recall is None:
            continue
        if (
            verdict.minority and verdict.majority_label == verdict.label
        ):  # it is the label's absence
            lost.append(((verdict.accuracy or 0) - unpack(verdict.minority.recall)[0], False))
        elif recall < paradox.MOSTLY_MISSED:
            lost.append(((verdict.accuracy or 0) - recall, is_missed_by_choice(evidence, item)))
    unchosen = sum(gap for gap, by_choice in lost if not by_choice)
    is_any_chosen = any(by_choice for _, by_choice in lost)
    return is_any_chosen and not paradox.weighs(unchosen, len(evidence.true_classes))


@check(priority=30, of_the_threshold=True)
def accuracy_paradox(evidence: Evidence) -> Outcome:
    """
    Finds accuracy that hides a missed rare class. The risk is a statement about accuracy, and the
    severity one about the model.
    """
    verdict = evidence.model.paradox
    if verdict.risk in ("unknown", "low"):
        return PASSED if verdict.risk == "low" else NOT_APPLICABLE
    assert verdict.minority
    return Found(
        "critical" if verdict.risk == "high" and not _is_a_tradeoff(evidence) else "warning",
        {
            "accuracy": verdict.accuracy,
            "majority_rate": verdict.majority_rate,
            "labels": list(verdict.minority.labels),
            "rows": verdict.minority.rows,
            "found": verdict.minority.found,
        },
    )


@check(priority=50, of_the_threshold=True)
def never_predicted(evidence: Evidence) -> Outcome:
    if not evidence.true_classes:
        return NOT_APPLICABLE
    ignored = [item for item in evidence.true_classes if item.metrics["precision"].value is None]
    if not ignored:
        return PASSED
    ignored.sort(key=rows_of, reverse=True)
    # Among hundreds of classes, a good model may well pass over one small one.
    sizeable = sum(rows_of(item) >= paradox.HANDFUL for item in ignored)
    matters = rows_of(ignored[0]) >= FEW_ROWS or paradox.weighs(
        sizeable, len(evidence.true_classes)
    )
    severity: Severity = "critical" if matters else "warning"
    return Found(
        severity, listing([{"label": item.label, "rows": rows_of(item)} for item in ignored])
    )


def _is_mostly_missed(recall: Estimate, looks: int) -> bool:
    """True if recall is surely low, by Wilson's upper bound widened for the number of `looks`."""
    value, _, high = unpack(recall)
    if high >= paradox.MOSTLY_MISSED:
        return False
    rows = Z**2 * high * (1 - high) / (high - value) ** 2  # the effective rows behind that bound
    widened = wilson(value, rows, float(special.ndtri(1 - ONE_SIDED / looks)))
    return unpack(widened)[2] < paradox.MOSTLY_MISSED


@check(priority=100, of_the_threshold=True, is_a_caveat=True)
def weak_class(evidence: Evidence) -> Outcome:
    weak: list[dict[str, Any]] = []
    predicted = [c for c in evidence.true_classes if c.metrics["precision"].value is not None]
    looks = 1 if evidence.task == "binary" else max(1, len(predicted))
    for item in predicted:
        recall = unpack(item.metrics["recall"])[0]
        if item.outcomes and _is_mostly_missed(item.metrics["recall"], looks):
            counts = {"rows": rows_of(item), "found": item.outcomes.caught}
            weak.append({"label": item.label, "recall": recall} | counts)
    if weak:
        return Found("warning", listing(sorted(weak, key=lambda item: item["recall"])))
    # A class that is never predicted has its own finding, but must not let this check pass.
    return PASSED if predicted and predicted == evidence.true_classes else NOT_APPLICABLE


@check(priority=140)
def few_examples(evidence: Evidence) -> Outcome:
    if evidence.data.has_gaps:  # the classes' sizes are unknown
        return NOT_APPLICABLE
    few = evidence.scarce_classes
    if not few:
        return PASSED
    few.sort(key=lambda item: item.effective_count)
    needed = rounded_up(evidence.data.rows * _ENOUGH_ROWS / few[0].effective_count)
    counts = [
        {"label": c.label, "rows": c.count, "effective": round(c.effective_count)} for c in few
    ]
    return Found("warning", listing(counts) | {"enough": _ENOUGH_ROWS, "needed": needed})
