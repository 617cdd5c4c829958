"""Which checks speak of one topic, and which findings are faults of the model."""

from reportgen.analysis.findings import answers, classes, decisions, parts, regression, skill, study
from reportgen.results.model import Finding, ModelResult

OF_A_CLASS = (classes.never_predicted, classes.weak_class)
OF_THE_DECISIONS = (classes.accuracy_paradox, *OF_A_CLASS, decisions.costlier_than_constant)
_OF_MISSES = (classes.accuracy_paradox, *OF_A_CLASS, decisions.threshold_too_strict)
# Checks that a reader would take for one. Another may pass while one of them finds the fault.
_TOPICS = (
    (*_OF_MISSES, decisions.prevalence_shift, answers.rare_class_handed_over),
    (decisions.threshold_too_lax, decisions.roc_optimistic),
    (skill.no_skill, skill.slight_skill, skill.scores_inverted),
    (parts.slice_gap, parts.slice_ranking, parts.weak_subgroup),
    (regression.regression, regression.slow_slide),
    (study.train_test_overlap, skill.too_good),
)


def covered(model: ModelResult) -> frozenset[str]:
    """The codes of the checks that its remarks speak of, and of those on its findings' topics."""
    found = {finding.code for finding in model.findings}
    topics = ({check.code for check in topic} for topic in _TOPICS)
    of_findings = (code for topic in topics if topic & found for code in topic)
    return frozenset((*of_findings, *(remark.code for remark in model.remarks)))


def faults(model: ModelResult) -> list[Finding]:
    """Returns the model's findings, but for the warning on accuracy, which is about the data."""
    of_the_data = (classes.accuracy_paradox.code, "warning")
    return [item for item in model.findings if (item.code, item.severity) != of_the_data]
