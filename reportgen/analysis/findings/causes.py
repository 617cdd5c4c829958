"""Which findings have one cause, and whether a model is good in spite of them."""

from collections.abc import Callable, Iterator
from typing import Any

from reportgen.analysis.findings import (
    CHECKS,
    answers,
    classes,
    decisions,
    parts,
    skill,
)
from reportgen.analysis.findings.calibration import miscalibrated
from reportgen.analysis.findings.evidence import Check
from reportgen.analysis.findings.topics import OF_A_CLASS, OF_THE_DECISIONS, faults
from reportgen.results.model import Cause, Finding, ModelResult

_GOOD = 0.5  # of the way from guessing to perfect, at the interval's lower end


def _subjects(finding: Finding) -> list[object]:
    """Returns the slices, or else the classes, that a finding speaks of."""
    figures = finding.figures
    if "listed" in figures:
        return [item.get("where") or item["label"] for item in figures["listed"]]
    return list(figures["labels"] if "labels" in figures else [figures["label"]])


def _explanations(model: ModelResult) -> Iterator[tuple[Finding, list[Finding]]]:
    """Yields each finding that explains others, with those. The deepest cause comes first."""

    def found(*checks: Check) -> list[Finding]:
        return [item for check in checks for item in faults(model) if item.code == check.code]

    def of_the_same(root: Finding, *checks: Check) -> list[Finding]:
        subjects = _subjects(root)
        return [item for item in found(*checks) if all(s in subjects for s in _subjects(item))]

    for root in found(skill.scores_inverted):
        if root.figures["label"] is None:
            yield root, found(*OF_THE_DECISIONS, miscalibrated)
    for root in found(skill.no_skill):
        if root.figures.get("few_rows"):
            yield root, found(classes.few_examples)
        elif root.severity == "critical":
            yield root, found(*OF_THE_DECISIONS, miscalibrated)
    for root in found(answers.rare_class_handed_over):
        yield root, of_the_same(root, classes.accuracy_paradox, *OF_A_CLASS)
    for root in found(decisions.threshold_too_strict):
        yield root, found(*OF_THE_DECISIONS)
    for root in found(decisions.threshold_too_lax):
        yield root, found(*OF_THE_DECISIONS, decisions.roc_optimistic)
    for root in found(*OF_A_CLASS):
        for hidden in found(classes.accuracy_paradox):
            yield root, [hidden] * (_subjects(root)[0] in _subjects(hidden))
    within_parts = [item for item in found(miscalibrated) if "listed" in item.figures]

    def within(holds: Callable[[Any], bool]) -> list[Finding]:
        return [item for item in within_parts if all(map(holds, _subjects(item)))]

    for root in found(parts.decay):
        yield root, within({root.figures["column"]}.issuperset)
    for root in found(parts.slice_ranking):
        of_scores = within(_subjects(root).__contains__)
        yield root, of_the_same(root, parts.slice_gap, parts.weak_subgroup) + of_scores
    for root in found(parts.slice_gap):
        yield root, of_the_same(root, parts.weak_subgroup) + within(_subjects(root).__contains__)


def causes(model: ModelResult) -> tuple[Cause, ...]:
    """Returns the model's faults, grouped by the finding whose remedy would cure them."""
    remedies: dict[str, Finding] = {}
    for root, explained in _explanations(model) if model.findings[1:] else ():
        free = [item.code for item in explained if item.code not in remedies]
        if free and root.code not in remedies:
            remedies |= dict.fromkeys([root.code, *free], root)
    groups: dict[str, list[Finding]] = {}
    for finding in faults(model):
        groups.setdefault(remedies.get(finding.code, finding).code, []).append(finding)
    return tuple(
        Cause(findings=tuple(own), remedy=remedies.get(code, own[0]))
        for code, own in groups.items()
    )


def is_good(model: ModelResult) -> bool:
    """True if its decisions are surely well above chance, and no finding puts that in doubt."""
    skill_shown = model.metrics.get("mcc") or model.metrics.get("f1_macro")
    if model.paradox.risk != "low" or model.undecided or not skill_shown:
        return False
    chance = skill_shown.no_skill or 0
    return (skill_shown.low or 0) >= chance + _GOOD * (1 - chance) and all(
        item.severity == "warning" and item.code in CHECKS and CHECKS[item.code].is_a_caveat
        for item in model.findings
    )
