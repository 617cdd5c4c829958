"""Is the model better than guessing, and can that be believed?"""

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
)
from reportgen.analysis.inference.influence import Z
from reportgen.analysis.inference.intervals import ONE_SIDED, unpack
from reportgen.results.estimates import Estimate

_ROWS_TO_SUSPECT = 200  # fewer are often separated by luck
# Shares of the way from guessing to perfect: a ROC-AUC of 0.6 and 0.65.
_SLIGHT, _MODEST = 0.2, 0.3
_USEFUL_ODDS = 3  # of an alarm being real, in times those of a row taken at random
_USEFUL_SAVING = 0.1  # of the cost of the cheaper constant answer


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
                figures = {"label": label, "roc_auc": value, "reversed": 1 - value}
                is_pooled = any(note.code == "leave-one-out" for note in evidence.model.notes)
                return Found("critical", figures | {"leave_one_out": is_pooled})
    return PASSED


def _beats_chance(estimate: Estimate) -> bool:
    return estimate.low is not None and estimate.low > (estimate.no_skill or 0) + 1e-12


def _balanced_accuracy(evidence: Evidence) -> Estimate | None:
    """Returns it unless some rows are given no class, which makes care look like guessing."""
    return None if evidence.model.undecided else evidence.defined("balanced_accuracy")


def _skills(evidence: Evidence) -> list[Estimate]:
    if evidence.task == "multilabel":
        decisions = [evidence.defined("precision_macro")]
    else:
        mcc = evidence.defined("mcc")
        decisions = [_balanced_accuracy(evidence), mcc] if mcc else []
    return [item for item in (evidence.area, *decisions) if item]


def shows_skill(evidence: Evidence) -> bool:
    return any(map(_beats_chance, _skills(evidence)))


def _share_of_the_way(estimate: Estimate) -> tuple[float, float]:
    """Returns how far its value and its upper bound are along the way from guessing to perfect."""
    (value, _, high), chance = unpack(estimate), estimate.no_skill or 0
    return (value - chance) / (1 - chance), (high - chance) / (1 - chance)


def _only_answer(evidence: Evidence) -> str | None:
    """Returns the class that every row is given, if there is one."""
    counts = ((item.label, item.outcomes) for item in evidence.model.classes)
    labels = (label for label, own in counts if own and not own.missed + own.cleared)
    return None if evidence.task == "multilabel" else next(labels, None)


def _may_be_good(evidence: Evidence) -> bool:
    """True if more rows could show real skill. A few of one class do not excuse the rest."""
    accuracy = evidence.defined("accuracy") if evidence.task != "multilabel" else None
    if accuracy and unpack(accuracy)[2] < 1 / max(1, len(evidence.true_classes)):
        return False
    skills = [item for item in _skills(evidence) if (item.no_skill or 0) < 1]
    overall = [item for item in skills if item is not _balanced_accuracy(evidence)]
    return any(_share_of_the_way(item)[1] >= _SLIGHT for item in overall)


def _beside_guessing(evidence: Evidence) -> dict[str, Any]:
    """Returns the figures that set the model beside a guess."""
    area, balanced = evidence.area, _balanced_accuracy(evidence)
    return {
        "balanced_accuracy": balanced.value if balanced else None,
        "chance": balanced.no_skill if balanced else None,
        "roc_auc": area.value if area else None,
    }


@check(priority=40)
def no_skill(evidence: Evidence) -> Outcome:
    area, balanced = evidence.area, _balanced_accuracy(evidence)
    if not _skills(evidence):
        return NOT_APPLICABLE
    if area and unpack(area)[2] < 0.5:
        return PASSED  # inverted scores do hold a signal, and have their own finding
    if not shows_skill(evidence):
        answer = _only_answer(evidence)
        figures: dict[str, Any] = {
            "below_chance": bool(balanced and unpack(balanced)[2] < (balanced.no_skill or 0)),
            "only_answer": answer,
            "few_rows": bool(evidence.scarce_classes) and not answer and _may_be_good(evidence),
            "labels": [],
        }
        return Found("critical", _beside_guessing(evidence) | figures)
    labels = [
        item.label
        for item, size in zip(evidence.model.classes, evidence.data.classes, strict=True)
        if evidence.task == "multilabel" and size.effective_count >= FEW_ROWS and size.share < 1
        if not any(_beats_chance(item.metrics[key]) for key in ("precision", "roc_auc"))
    ]
    return Found("warning", {"labels": labels}) if labels else PASSED


def has_real_skill(area: Estimate | None) -> bool:
    """True if a ROC-AUC is clearly above guessing, and more than slightly."""
    return bool(area and _beats_chance(area) and 2 * unpack(area)[0] - 1 >= _MODEST)


def saves_money(evidence: Evidence) -> bool:
    """True if its decisions clearly save a tenth of what the cheaper constant answer costs."""
    cost = evidence.cost
    return bool(
        cost and cost.high is not None and cost.high < (1 - _USEFUL_SAVING) * (cost.no_skill or 0)
    )


def _has_a_use(evidence: Evidence) -> bool:
    """True if a model, though weak on the whole, picks out a few rows well or saves money."""
    model = evidence.model
    if saves_money(evidence):
        return True
    precisions = [model.metrics.get("precision_macro")]
    if evidence.task == "binary":
        precisions = [item.metrics["precision"] for item in model.classes]
        precisions += [level.metrics["precision"] for level in model.capacity]

    def is_useful(precision: Estimate) -> bool:
        low, base = precision.low or 0, precision.no_skill or 1
        # Being sure of a class that nearly every row has is of little use.
        is_common = paradox.negatives_are_rare(base)
        return not is_common and low * (1 - base) >= _USEFUL_ODDS * base * (1 - low)

    return any(is_useful(precision) for precision in precisions if precision)


@check(priority=45)
def slight_skill(evidence: Evidence) -> Outcome:
    """Finds skill that is real but too small to use. With enough rows, any is significant."""
    by_area = evidence.task == "multilabel" or "abstained" in evidence.model.undecided
    skills = [evidence.area] if by_area else _skills(evidence)
    if not (any(skills) and shows_skill(evidence)):
        return NOT_APPLICABLE
    values, highs = zip(*(_share_of_the_way(item) for item in skills if item), strict=True)
    if max(values) >= _SLIGHT or max(highs) >= _MODEST or _has_a_use(evidence):
        return PASSED
    figures = _beside_guessing(evidence) | {"at_most": max(highs)}
    return Found("critical" if max(highs) < _SLIGHT else "warning", figures)


@check(priority=90)
def too_good(evidence: Evidence) -> Outcome:
    counts = sorted(item.count for item in evidence.data.classes)
    if evidence.data.rows < _ROWS_TO_SUSPECT or sum(counts[:-1]) < FEW_ROWS:
        return NOT_APPLICABLE
    perfect = [item for item in (evidence.area, evidence.defined("accuracy")) if item]
    if all(unpack(item)[0] < 1 - 1e-12 for item in perfect):
        return PASSED
    return Found("warning", {"rows": evidence.data.rows})
