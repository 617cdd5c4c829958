"""Errors that are the price of a sound threshold, and so no reason to hold a model back."""

from reportgen.analysis.decisions.thresholds import breaks_a_limit
from reportgen.analysis.findings.evidence import Evidence
from reportgen.analysis.findings.skill import has_real_skill, saves_money
from reportgen.analysis.inference.intervals import unpack
from reportgen.results.model import ClassResult

_AS_BEFORE = 0.8  # of the recall that a threshold gave in the report that it came from


def is_found_as_before(evidence: Evidence, item: ClassResult) -> bool:
    """True if a threshold from an earlier report still finds about as much of this class."""
    before, recall = evidence.recall_before.get(item.label), item.metrics["recall"]
    return bool(before and recall.high is not None and recall.high >= _AS_BEFORE * before)


def is_missed_by_choice(evidence: Evidence, item: ClassResult) -> bool:
    """
    True if a model with real skill finds about as much of this class as the user's goal calls for,
    or without a goal, as its best threshold for F1 would. The same rows say what the best is, so a
    threshold that was tuned on others does not excuse itself.
    """
    model, positive = evidence.model, evidence.data.positive
    if model.score_type is None:  # there is no other threshold to have chosen
        return saves_money(evidence)
    area = evidence.area if positive else item.metrics.get("roc_auc")
    if not (has_real_skill(area) or saves_money(evidence)):
        return False
    if is_found_as_before(evidence, item):
        return True
    if not (peak := evidence.peaks.get(positive or item.label)):
        return False
    own = model.metrics if positive else item.metrics
    if not peak.is_met and breaks_a_limit(peak.goal, own, model.at_prevalence):
        return False
    if peak.finds_about_as_many(item.metrics["recall"], positive not in (None, item.label)):
        return True
    recall, specificity = (unpack(own[key])[0] for key in ("recall", "specificity"))
    cost = evidence.cost if positive else own.get("expected_cost")
    return peak.is_about_as_good(recall, specificity, cost)
