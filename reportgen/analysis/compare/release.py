"""A model against its baseline: the saved baseline's fitness, and the regression finding."""

from collections.abc import Sequence
from typing import Literal

from reportgen.analysis.compare import churn, comparison
from reportgen.errors import InputError, listed, quoted
from reportgen.results.evaluation import (
    Baseline,
    Change,
    Churn,
    Comparison,
    Data,
    Evaluation,
    Finding,
    ModelResult,
)

# Metrics that no mere shift of the threshold can trade against each other.
_OVERALL = ("mcc", "roc_auc", "average_precision", "expected_cost", "f1_macro", "roc_auc_macro")
_LEAST_DROP = 0.01  # of the baseline's value
_KEPT = (
    "decision",
    "threshold",
    "score_type",
    "confusion",
    "outcomes",
    "metrics",
    "paradox",
    "classes",
    "slices",
)


def against_saved(new: Evaluation, saved: Evaluation, name: str | None) -> Evaluation:
    old = _saved_model(saved, name, new.models[0].name)
    kinds = [(e.task, e.data.positive) for e in (saved, new)]
    if kinds[0] != kinds[1]:
        before, now = (
            task + (f" with {quoted(label)} positive" if label else "") for task, label in kinds
        )
        raise InputError(
            f"The baseline's task is {before}, but this one's is {now}, so their metrics cannot be "
            "compared. Check --baseline and --positive."
        )
    model = new.models[0]
    title = name or (f"{old.name} ({saved.date})" if old.name == model.name else old.name)
    old = ModelResult(name=title, **{key: getattr(old, key) for key in _KEPT})
    skip = ["expected_cost"] * (saved.costs != new.costs) + ["f_beta"] * (saved.beta != new.beta)
    old = old.model_copy(
        update={"metrics": {k: v for k, v in old.metrics.items() if k not in skip}}
    )
    changes = churn.unpaired_changes(model, old, new.data.positive)
    update = {
        "baseline": Baseline(
            name=title, saved=old, rows=saved.data.rows, data=_likeness(new.data, saved.data)
        ),
        "comparisons": comparison.conclude(
            comparison.compare_with_saved(model, old), new.metric_info
        ),
        "churn": (Churn(model=model.name, against=title, changes=changes),),
    }
    return with_regression(new.model_copy(update=update))


def _saved_model(saved: Evaluation, asked: str | None, own: str) -> ModelResult:
    by_name = {model.name: model for model in saved.judged_models}
    if len(by_name) == 1:
        return saved.models[0]
    if (asked or own) not in by_name:
        raise InputError(f"The baseline holds the models {listed(by_name)}. Choose with NAME=FILE.")
    return by_name[asked or own]


def _likeness(new: Data, old: Data) -> Literal["same", "same-counts", "different"]:
    mixes = [[(c.label, c.count, round(c.share, 9)) for c in data.classes] for data in (new, old)]
    if sorted(mixes[0]) != sorted(mixes[1]):
        return "different"
    digests = [{source.truth_sha256 for source in data.inputs} - {None} for data in (new, old)]
    return "same" if digests[0] == digests[1] else "same-counts"


def with_regression(evaluation: Evaluation) -> Evaluation:
    model, old = evaluation.models[0], evaluation.baseline_model
    assert old
    finding = _regression(evaluation.comparisons, evaluation.churn[0].changes, old)
    status = "found" if finding else "passed" if evaluation.comparisons else "not-applicable"
    findings = sorted(
        (*filter(None, [finding]), *model.findings), key=lambda f: f.severity != "critical"
    )
    update = {"findings": tuple(findings), "checks": model.checks | {"regression": status}}
    return evaluation.model_copy(
        update={"models": (model.model_copy(update=update), *evaluation.models[1:])}
    )


def _regression(
    comparisons: Sequence[Comparison], changes: Sequence[Change], old: ModelResult
) -> Finding | None:
    overall = [item for item in comparisons if item.metric in _OVERALL]
    worse = [
        item.metric
        for item in overall
        if item.verdict == "worse"
        if abs(item.difference.value or 0) >= _LEAST_DROP * abs(old.metrics[item.metric].value or 0)
    ]
    fallen = sorted((c for c in changes if c.regressed), key=lambda c: c.after - c.before)
    if not (worse or fallen):
        return None
    is_a_trade = not worse or any(item.verdict == "better" for item in overall)
    return Finding(
        code="regression",
        severity="warning" if is_a_trade else "critical",
        figures={
            "baseline": old.name,
            "metrics": worse,
            "listed": [change.model_dump() for change in fallen[:3]],
            "more": max(0, len(fallen) - 3),
        },
    )
