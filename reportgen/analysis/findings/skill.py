"""Is the model better than guessing, and can that be believed?"""

from scipy import special

from reportgen.analysis.findings.evidence import (
    FEW_ROWS,
    NOT_APPLICABLE,
    PASSED,
    Evidence,
    Found,
    Outcome,
    check,
)
from reportgen.analysis.inference.influence import Z
from reportgen.analysis.inference.intervals import ONE_SIDED, unpack
from reportgen.results.evaluation import Estimate

_ROWS_TO_SUSPECT = 200  # fewer are often separated by luck


@check(priority=20)
def scores_inverted(evidence: Evidence) -> Outcome:
    if not (area := evidence.area):
        return NOT_APPLICABLE
    classes = evidence.model.classes
    # Looking at many classes calls for a wider margin than looking at one.
    stretch = float(special.ndtri(1 - ONE_SIDED / len(classes))) / Z
    candidates = [
        (None, area, 1.0),
        *((c.label, c.metrics.get("roc_auc"), stretch) for c in classes),
    ]
    for label, estimate, margin in candidates:
        if estimate and estimate.value is not None:
            value, _, high = unpack(estimate)
            if value + (high - value) * margin < 0.5:
                return Found("critical", {"label": label, "roc_auc": value, "reversed": 1 - value})
    return PASSED


def _beats_chance(estimate: Estimate) -> bool:
    return estimate.low is not None and estimate.low > (estimate.no_skill or 0) + 1e-12


@check(priority=40)
def no_skill(evidence: Evidence) -> Outcome:
    area, balanced = evidence.area, evidence.defined("balanced_accuracy")
    if evidence.task == "multilabel":
        decisions = [evidence.defined("precision_macro")]
    else:
        decisions = [balanced, evidence.defined("mcc")] if evidence.defined("mcc") else []
    if not (skills := [item for item in (area, *decisions) if item]):
        return NOT_APPLICABLE
    if area and unpack(area)[2] < 0.5:
        return PASSED  # inverted scores do hold a signal, and have their own finding
    if not any(map(_beats_chance, skills)):
        return Found(
            "critical",
            {
                "balanced_accuracy": balanced.value if balanced else None,
                "chance": balanced.no_skill if balanced else None,
                "roc_auc": area.value if area else None,
                "below_chance": bool(balanced and unpack(balanced)[2] < (balanced.no_skill or 0)),
                "few_rows": bool(evidence.scarce_classes),
                "labels": [],
            },
        )
    labels = [
        item.label
        for item, size in zip(evidence.model.classes, evidence.data.classes, strict=True)
        if evidence.task == "multilabel" and size.effective_count >= FEW_ROWS and size.share < 1
        if not any(_beats_chance(item.metrics[key]) for key in ("precision", "roc_auc"))
    ]
    return Found("warning", {"labels": labels}) if labels else PASSED


@check(priority=90)
def too_good(evidence: Evidence) -> Outcome:
    counts = sorted(item.count for item in evidence.data.classes)
    if evidence.data.rows < _ROWS_TO_SUSPECT or sum(counts[:-1]) < FEW_ROWS:
        return NOT_APPLICABLE
    perfect = [item for item in (evidence.area, evidence.defined("accuracy")) if item]
    if all(unpack(item)[0] < 1 - 1e-12 for item in perfect):
        return PASSED
    return Found("warning", {"rows": evidence.data.rows})
