"""The one threshold that is advised for a model, and whether the model is fit to ship there."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from reportgen.analysis.decisions.thresholds import breaks_a_limit
from reportgen.analysis.decisions.tuning import MISSES_TARGET
from reportgen.analysis.findings import CHECKS, checked
from reportgen.analysis.findings.evidence import NOT_APPLICABLE, PASSED, Evidence
from reportgen.analysis.findings.focus import label_in_focus
from reportgen.analysis.findings.tradeoffs import is_found_as_before
from reportgen.analysis.rows.model_rows import NATURAL_CUT
from reportgen.predictions import Threshold
from reportgen.results.data import Data, Task
from reportgen.results.decisions import Load
from reportgen.results.judgement import NOBODY, ShippedPoint
from reportgen.results.model import ClassResult, ModelResult, Recommendation

NO_SAVING = "no-saving"
_OF_A_RELEASE = ("regression", "slow-slide")  # no threshold is taken to cure these


@dataclass(frozen=True, eq=False)
class ModelCase:
    """A model on one data set."""

    evidence: Evidence  # at today's threshold
    is_judged: bool  # as the gate judges all but the training rows
    at: Callable[[Threshold], Evidence]  # measured again at another threshold
    load: Callable[[Threshold | None], Load | None]  # None is today's


def recommend(
    cases: Sequence[ModelCase], tuned_on: str | None, is_fixed: bool
) -> list[ModelResult]:
    """
    Returns the model on each of the data sets that share its threshold, with its findings and its
    recommendation. `is_fixed` says that the threshold cannot move.
    """
    lead = next(
        (case.evidence for case in cases if _advised_threshold(case.evidence) is not None), None
    )
    if not lead or is_fixed or _still_serves(cases):
        return _keeping_threshold(cases, tuned_on)
    threshold, cases = _advised_threshold(lead), _with_one_spelling(cases)
    assert threshold is not None
    today = [checked(case.evidence) for case in cases]
    is_unasked = lead.task == "binary" and not lead.registry.goal
    if is_unasked and "scores-inverted" in _critical_codes(cases, today):
        return _keeping_threshold(cases, tuned_on)  # no threshold mends a misread score
    # To flag everybody is to do without the model, so it is no place at which to judge it.
    is_no_use = lead.task == "binary" and lead.advice and lead.advice.flags_everybody
    if threshold == _threshold_in_force(lead.model) or (is_no_use and lead.registry.goal):
        return _advising_threshold(cases, today, today, threshold, tuned_on)
    is_needed = lead.model.decision == "none" or _is_asked(cases)
    # One class of many has no threshold unless it is named, and each label is offered its own.
    is_offered = lead.task != "binary" and lead.model.threshold_from != "report"
    is_offered |= any(
        item.figures.get("threshold") is not None
        for own in _judged(cases, today)
        for item in own.findings
    )
    faults = _critical_codes(cases, today)
    if not (is_needed or is_offered or any(CHECKS[code].of_the_threshold for code in faults)):
        return _keeping_threshold(cases, tuned_on)
    there = _checked_at(threshold, cases, today)
    remaining = _critical_codes(cases, there)
    if is_needed or remaining < faults or (is_offered and remaining == faults):
        return _advising_threshold(cases, today, there, threshold, tuned_on)
    return _keeping_threshold(cases, tuned_on)


def _advised_threshold(evidence: Evidence) -> Threshold | None:
    if evidence.task != "multilabel":
        return evidence.advice.cut if evidence.advice else None
    model = evidence.model
    return (
        _label_thresholds(model, advised=True)
        if any(c.recommended for c in model.classes)
        else None
    )


def _label_thresholds(model: ModelResult, advised: bool) -> tuple[float, ...]:
    """Returns each label's threshold. One with no advice, as when no row has it, keeps its own."""
    usual = (
        NATURAL_CUT.get(model.score_type, math.inf) if model.threshold is None else model.threshold
    )

    def of_label(item: ClassResult) -> float:
        if advised and item.recommended:
            return item.recommended.cut
        own = usual if item.threshold is None else item.threshold
        return math.inf if own == NOBODY else own

    return tuple(map(of_label, model.classes))


def _threshold_in_force(model: ModelResult) -> Threshold | None:
    if any(item.threshold is not None for item in model.classes):
        return _label_thresholds(model, advised=False)
    return (
        math.inf if model.decision == "threshold" and model.threshold is None else model.threshold
    )


def _still_serves(cases: Sequence[ModelCase]) -> bool:
    """True if a threshold from an earlier report does about what it did there, for every class."""
    return all(
        is_found_as_before(case.evidence, item)
        for case in cases
        if case.is_judged or case is cases[0]
        for item in case.evidence.true_classes or case.evidence.model.classes
    )


def _is_asked(cases: Sequence[ModelCase]) -> bool:
    """
    True if a goal asks for a new threshold. An earlier report's stays until it breaks a limit.
    """
    evidence = cases[0].evidence
    model, goal = evidence.model, evidence.registry.goal
    if not goal or model.threshold_from != "report":
        return bool(goal)
    aimed_at = (
        item.metrics for item in model.classes if item.recommended and item.recommended.goal == goal
    )
    return any(
        breaks_a_limit(goal, own, model.at_prevalence) for own in [*aimed_at] or [model.metrics]
    )


def _with_one_spelling(cases: Sequence[ModelCase]) -> list[ModelCase]:
    """Returns the cases with the threshold's longest spelling: the nearest, so it suits all."""
    texts = (case.evidence.advice.threshold_text for case in cases if case.evidence.advice)
    text = max(filter(None, texts), key=len, default=None)

    def respelt(evidence: Evidence) -> Evidence:
        if not evidence.advice:
            return evidence
        advice, model = evidence.advice.model_copy(update={"threshold_text": text}), evidence.model
        model = model.model_copy(update={"recommended": advice}) if model.recommended else model
        return replace(evidence, advice=advice, model=model)

    return [replace(case, evidence=respelt(case.evidence)) for case in cases]


def _judged(cases: Sequence[ModelCase], results: Sequence[ModelResult]) -> Iterator[ModelResult]:
    return (result for case, result in zip(cases, results, strict=True) if case.is_judged)


def _critical_codes(cases: Sequence[ModelCase], results: Sequence[ModelResult]) -> set[str]:
    findings = (item for result in _judged(cases, results) for item in result.findings)
    return {item.code for item in findings if item.severity == "critical"}


def _checked_at(
    threshold: Threshold, cases: Sequence[ModelCase], today: Sequence[ModelResult]
) -> list[ModelResult]:
    """Returns every check, run again on each data set's decisions at this threshold."""
    moved = [case.at(threshold) for case in cases]
    metrics = {evidence.data.name: evidence.over_runs for evidence in moved}

    def check(evidence: Evidence, before: ModelResult) -> ModelResult:
        if (earlier := evidence.earlier) and earlier.data.name in metrics:
            evidence = replace(
                evidence, earlier=replace(earlier, metrics=metrics[earlier.data.name])
            )
        result = checked(replace(evidence, advice=None, release=None, history=(), recall_before={}))
        findings = [*(f for f in before.findings if f.code in _OF_A_RELEASE), *result.findings]
        findings.sort(key=lambda finding: finding.severity != "critical")
        return _in_brief(result, evidence).model_copy(update={"findings": tuple(findings)})

    return list(map(check, moved, today))


def _in_brief(result: ModelResult, evidence: Evidence) -> ModelResult:
    """Returns what is stored of a model at a threshold that is not today's."""
    kept = ("name", "decision", "threshold", "score_type", "outcomes", "paradox", "at_prevalence")
    classes = (
        ClassResult(label=c.label, outcomes=c.outcomes, metrics={"recall": c.metrics["recall"]})
        for c in result.classes
    )
    return ModelResult(
        **{name: getattr(result, name) for name in (*kept, "trend", "weak_groups")},
        confusion=None,
        metrics=evidence.over_runs,
        classes=tuple(classes),
    )


def _keeping_threshold(cases: Sequence[ModelCase], tuned_on: str | None) -> list[ModelResult]:
    """Returns the models at today's threshold, with findings that name no other."""

    def without_advice(evidence: Evidence) -> ModelResult:
        result, tried = checked(replace(evidence, advice=None)), checked(evidence).checks
        unmade = (code for code, outcome in result.checks.items() if outcome == NOT_APPLICABLE)
        passed = {code: PASSED for code in unmade if tried.get(code) == PASSED}
        return result.model_copy(update={"checks": result.checks | passed})

    today = [without_advice(case.evidence) for case in cases]
    return _concluded(cases, today, today, [Recommendation(tuned_on=tuned_on)] * len(cases), None)


def _advising_threshold(
    cases: Sequence[ModelCase],
    today: Sequence[ModelResult],
    there: Sequence[ModelResult],
    threshold: Threshold,
    tuned_on: str | None,
) -> list[ModelResult]:
    """Returns the models with this threshold recommended. `there` are their results at it."""
    advice = [
        Recommendation(
            point=case.evidence.advice,
            by_label=isinstance(threshold, tuple),
            tuned_on=tuned_on,
            there=None if moved is now else moved,
        )
        for case, now, moved in zip(cases, today, there, strict=True)
    ]
    return _concluded(cases, today, there, advice, threshold)


def _concluded(
    cases: Sequence[ModelCase],
    today: Sequence[ModelResult],
    there: Sequence[ModelResult],
    advice: Sequence[Recommendation],
    threshold: Threshold | None,
) -> list[ModelResult]:
    """Returns today's results, each with its advice and whether it is fit when that is followed."""
    unfit, dataset = next(_reasons_to_hold(cases, there, advice[0]), (None, None))
    shared = {"unfit": unfit, "unfit_on": dataset}
    clears = not unfit and bool(_critical_codes(cases, today))

    def with_advice(case: ModelCase, result: ModelResult, own: Recommendation) -> ModelResult:
        found = {"label": label_in_focus(case.evidence), "load": case.load(threshold)}
        own = own.model_copy(update=shared | found | {"clears": clears})
        return result.model_copy(update={"recommendation": own})

    return list(map(with_advice, cases, today, advice))


def _reasons_to_hold(
    cases: Sequence[ModelCase], there: Sequence[ModelResult], advice: Recommendation
) -> Iterator[tuple[str, str | None]]:
    """Yields each reason not to ship, and its data set. A fault of the threshold comes last."""
    critical = [
        (finding.code, case.evidence.data.name)
        for case, result in zip(cases, there, strict=True)
        for finding in result.findings
        if case.is_judged and finding.severity == "critical"
    ]
    yield from (item for item in critical if not CHECKS[item[0]].of_the_threshold)
    if (point := advice.point) and not (point.reachable or point.positives_needed):
        yield MISSES_TARGET, None
    elif point and (point.threshold is None or (point.goal.aim == "cost" and point.is_one_answer)):
        yield NO_SAVING, None
    yield from critical


def threshold_to_ship(model: ModelResult, task: Task) -> Threshold | None:
    """Returns the recommended threshold, even if it misses the goal, or else today's."""
    advice, today = model.recommendation, _threshold_in_force(model)
    if task == "multilabel":
        return (
            _label_thresholds(model, advice.by_label)
            if advice.by_label or today is not None
            else None
        )
    return advice.point.cut if advice.point else _threshold_in_force(model.as_advised)


def shipped_point(model: ModelResult, task: Task, data: Data) -> ShippedPoint:
    """The recommendation in its plainest form. It has no threshold for a goal out of reach."""
    threshold, by_label, point = threshold_to_ship(model, task), None, model.recommendation.point
    if isinstance(threshold, tuple):
        pairs = zip(model.classes, threshold, strict=True)
        by_label = {item.label: min(cut, NOBODY) for item, cut in pairs}
        threshold = by_label.get(data.focus) if data.focus else None
    is_given = threshold is not None and (not point or point.reachable)
    return ShippedPoint(
        model=model.name,
        positive=data.positive or data.focus,
        threshold=min(threshold or 0.0, NOBODY) if is_given else None,
        by_label=by_label,
    )
