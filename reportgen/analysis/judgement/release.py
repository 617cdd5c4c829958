"""Advice on a release: ship, ship with a stated trade, hold, or cannot tell."""

from collections.abc import Iterator, Sequence
from functools import partial

from reportgen.analysis.compare.primary import loss_that_matters
from reportgen.analysis.judgement.rules import is_allowed
from reportgen.analysis.metrics.registry import Registry
from reportgen.results.evaluation import Evaluation
from reportgen.results.judgement import Release, RuleResult


def advise(evaluation: Evaluation, gate: Sequence[RuleResult]) -> Release | None:
    """Returns the advice on releasing the only model. Several models get a choice instead."""
    if len(evaluation.judged_models) != 1:
        return None
    (model,), rules = evaluation.judged_models, evaluation.gate_rules
    found = {item.code: item for item in model.findings}
    failed = tuple(item for item in gate if not item.passed)
    accepted = tuple(code for code, item in found.items() if is_allowed(item, rules))
    advice = partial(Release, failed=failed, accepted=accepted)
    primary = [item for item in evaluation.comparisons if item.primary]
    regression = found.get("regression")
    lost = tuple(regression.figures["metrics"]) if regression else ()
    critical = [
        (item.code, dataset.data.name if index else None)
        for index, dataset in enumerate(evaluation.held_out)
        for own in dataset.judged_models
        for item in own.findings
        if own.name == model.name and item.severity == "critical" and not is_allowed(item, rules)
    ]
    if ("regression", None) in critical:
        return advice(advice="hold", reason="worse", metrics=lost)
    if critical:
        return advice(
            advice="hold", reason="finding", finding=critical[0][0], dataset=critical[0][1]
        )
    if failed:
        return advice(advice="hold", reason="requirement")
    if model.paradox.risk == "unknown":
        return advice(advice="unclear", reason=model.paradox.reason)
    lacking = (note.details for note in evaluation.data.notes if note.code == "dataset-absent")
    if evaluation.baseline and (names := [own["name"] for own in lacking if "training" not in own]):
        return advice(advice="unclear", reason="absent", dataset=names[0])
    if any(dataset.lost_classes for dataset in evaluation.held_out):
        return advice(advice="unclear", reason="lost-class")
    gains = tuple(item.metric for item in primary if item.verdict == "better")
    if regression:
        return advice(advice="trade", reason="gain" if gains else "no-gain", metrics=gains)
    if not evaluation.baseline:
        return advice(advice="ship", reason="first")
    if all(item.is_unchanged for item in evaluation.held_out):
        return advice(advice="ship", reason="unchanged")
    if not primary:
        return advice(advice="unclear", reason="nothing-shared")
    doubts = {own.data.name: [*_may_hide_a_loss(own)] for own in evaluation.held_out}
    worst = max(doubts, key=lambda name: max((loss for _, loss in doubts[name]), default=0))
    if metrics := tuple(metric for metric, _ in doubts[worst]):
        return advice(
            advice="unclear",
            reason="noise",
            metrics=metrics,
            dataset=worst if len(doubts) > 1 else None,
        )
    return advice(advice="ship", reason="better" if gains else "no-worse", metrics=gains)


def _may_hide_a_loss(dataset: Evaluation) -> Iterator[tuple[str, float]]:
    """
    Yields each deciding metric that may hide a loss, with that in times the least that matters.
    """
    baseline, registry = dataset.baseline_model, Registry.behind(dataset)
    for item in dataset.comparisons:
        if baseline and item.primary and item.unsettled:
            before = baseline.metrics[item.metric].value or 0
            matters = loss_that_matters(registry.by_key[item.metric], before)
            if item.unsettled.possible_loss > matters:
                yield item.metric, item.unsettled.possible_loss / (matters or 1)
