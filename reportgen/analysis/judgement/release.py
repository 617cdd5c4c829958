"""Advice on a release: ship, ship with a stated trade, hold, or cannot tell."""

from collections.abc import Sequence
from functools import partial

from reportgen.analysis.compare.primary import loss_that_matters
from reportgen.analysis.metrics.registry import Registry
from reportgen.results.evaluation import Evaluation
from reportgen.results.judgement import Comparison, Release, RuleResult


def advise(evaluation: Evaluation, gate: Sequence[RuleResult]) -> Release | None:
    """Of one model. Among several, the question is the choice."""
    if len(evaluation.judged_models) != 1:
        return None
    (model,), allowed = evaluation.judged_models, evaluation.gate_rules.allow
    found = {item.code: item for item in model.findings}
    failed = tuple(item for item in gate if not item.passed)
    accepted = tuple(code for code in found if code in allowed)
    advice = partial(Release, failed=failed, accepted=accepted)
    primary = [item for item in evaluation.comparisons if item.primary]
    regression = found.get("regression")
    lost = tuple(regression.figures["metrics"]) if regression else ()
    critical = [
        code for code, f in found.items() if f.severity == "critical" and code not in allowed
    ]
    if "regression" in critical:
        return advice(advice="hold", reason="worse", metrics=lost)
    if critical:
        return advice(advice="hold", reason="finding", finding=critical[0])
    if failed:
        return advice(advice="hold", reason="requirement")
    if model.paradox.risk == "unknown":
        return advice(advice="unclear", reason=model.paradox.reason)
    gains = tuple(item.metric for item in primary if item.verdict == "better")
    if regression:
        return advice(advice="trade", reason="gain" if gains else "no-gain", metrics=gains)
    if not evaluation.baseline:
        return advice(advice="ship", reason="first")
    if not primary:
        return advice(advice="unclear", reason="nothing-shared")
    if doubts := tuple(item.metric for item in primary if _may_hide_a_loss(item, evaluation)):
        return advice(advice="unclear", reason="noise", metrics=doubts)
    return advice(advice="ship", reason="better" if gains else "no-worse", metrics=gains)


def _may_hide_a_loss(item: Comparison, evaluation: Evaluation) -> bool:
    baseline = evaluation.baseline_model
    if not (item.unsettled and baseline):
        return False
    metric = Registry.behind(evaluation).by_key[item.metric]
    matters = loss_that_matters(metric, baseline.metrics[item.metric].value or 0)
    return item.unsettled.possible_loss > matters
