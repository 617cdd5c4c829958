"""Answers that are no class: are there invalid ones, and is a rare class left to people?"""

from reportgen.analysis.diagnostics import paradox
from reportgen.analysis.findings.evidence import (
    PASSED,
    Evidence,
    Found,
    Outcome,
    check,
    listing,
    warning_if,
)
from reportgen.analysis.inference.intervals import unpack

_FEW_INVALID, _MANY_INVALID = 0.005, 0.25  # of all answers


@check(priority=35)
def invalid_answers(evidence: Evidence) -> Outcome:
    if not (rows := evidence.model.undecided.get("invalid")):
        return None
    rate, least, _ = unpack(evidence.model.metrics["invalid_rate"])
    figures = {"invalid": rows, "rows": evidence.data.rows, "rate": rate}
    if least > _MANY_INVALID:
        return Found("critical", figures)
    return warning_if(rate >= _FEW_INVALID, figures)


@check(priority=28)
def rare_class_handed_over(evidence: Evidence) -> Outcome:
    """Finds a rare class that the model declines. It is then right on most rows, skill or none."""
    if "abstained" not in evidence.model.undecided:
        return None
    overall, sizes = unpack(evidence.model.metrics["decided_rate"])[0], evidence.data.classes
    largest = max(size.share for size in sizes)
    rates = [
        (unpack(item.metrics["decided_rate"]), item.label)
        for item, size in zip(evidence.model.classes, sizes, strict=True)
        if size.count >= paradox.HANDFUL and size.share <= paradox.MINORITY_SIZE * largest
    ]
    handed_over = [
        {"label": label, "rate": rate}
        for (rate, _, most), label in sorted(rates)
        if overall - most >= paradox.RECALL_GAP
    ]
    figures = {"decided_rate": overall}
    return Found("warning", listing(handed_over) | figures) if handed_over else PASSED
