"""What the ranking needs of one model. Workers make it, and the store keeps it."""

from typing import TYPE_CHECKING

from reportgen.results.data import Stage, Task
from reportgen.results.entries import Entry, Tie
from reportgen.results.estimates import Estimate, Metrics, Record, Risk
from reportgen.results.evaluation import Evaluation
from reportgen.results.mirror import mirrored, turned
from reportgen.results.model import ClassResult, ModelResult, Severity
from reportgen.zoo.store import digest

if TYPE_CHECKING:
    from reportgen.analysis.metrics.registry import Registry

_OF_TRAINING_ROWS = ("with-training", "only-training")


class EvaluatedRows(Record):
    """
    What a model was evaluated on. Models are ranked together only if `fingerprint` is the same.
    """

    fingerprint: str
    task: Task
    count: int
    shares: tuple[float, ...]
    positive: str | None
    base_rate: float | None
    majority_label: str | None
    curve_class: str
    has_training_rows: bool
    truth_column: str | None


class FiguresAtThreshold(Record):
    """A row of the leaderboard, all at one threshold."""

    threshold: str | None  # unless it is the file's own, or one that was typed
    risk: Risk
    findings: dict[str, Severity]
    causes: dict[str, Severity]
    metrics: Metrics


class DatasetSummary(Record):
    """One model on one data set."""

    dataset: str | None
    stage: Stage | None
    rows: EvaluatedRows
    entry: Entry
    today: FiguresAtThreshold
    for_the_goal: FiguresAtThreshold | None
    runs: int
    curve: ClassResult | None  # left in the store until a leader's is drawn


class ModelSummary(Record):
    date: str
    files: tuple[str, ...]
    results: tuple[DatasetSummary, ...]  # on its held-out data sets
    training: tuple[str, ...]

    def without_curves(self) -> "ModelSummary":
        results = tuple(result.model_copy(update={"curve": None}) for result in self.results)
        return self.model_copy(update={"results": results})


class OverallMean(Record):
    """A model's mean over the data sets, and unless it is the best, its test against the best."""

    mean: Estimate
    tie: Tie | None


class CommonestAnswerMetrics(Record):
    """What always giving the commonest answer scores."""

    metrics: Metrics


def summarise(evaluation: Evaluation, files: tuple[str, ...], registry: "Registry") -> ModelSummary:
    datasets = evaluation.datasets
    return ModelSummary(
        date=evaluation.date,
        files=files,
        results=tuple(
            _result(item, registry) for item in datasets if item.data.stage != "training"
        ),
        training=tuple(item.data.name or "" for item in datasets if item.data.stage == "training"),
    )


def _figures(model: ModelResult, threshold: str | None) -> FiguresAtThreshold:
    return FiguresAtThreshold(
        threshold=threshold,
        risk=model.paradox.risk,
        findings={finding.code: finding.severity for finding in model.findings},
        causes={cause.lead.code: cause.lead.severity for cause in model.causes},
        metrics=model.metrics,
    )


def _entry(evaluation: Evaluation, registry: "Registry") -> Entry:
    from reportgen.analysis.judgement.choice import entry_of

    entry = entry_of(turned(evaluation).models[0], evaluation.task, evaluation.data, registry)
    if not evaluation.is_reversed:
        return entry
    shipped = entry.shipped.model_copy(update={"is_reversed": True})
    return mirrored(entry.model_copy(update={"shipped": shipped}))


def _result(evaluation: Evaluation, registry: "Registry") -> DatasetSummary:
    data, (model,) = evaluation.data, evaluation.models
    rarest = min(range(len(data.classes)), key=lambda index: data.classes[index].count or data.rows)
    drawn = model if evaluation.task == "binary" else model.classes[rarest]
    rows = EvaluatedRows(
        fingerprint=digest(data.truth_digest, [item.label for item in data.classes], data.positive),
        task=evaluation.task,
        count=data.rows,
        shares=tuple(item.share for item in data.classes),
        positive=data.positive,
        base_rate=data.base_rate,
        majority_label=data.majority_label,
        curve_class=data.positive or data.classes[rarest].label,
        has_training_rows=any(note.code in _OF_TRAINING_ROWS for note in data.notes),
        truth_column=None if evaluation.task == "multilabel" else data.truth_column,
    )
    point = model.recommendation.point
    advised = (point.threshold_text or "inf") if point else None
    given = advised if model.threshold_from == "recommendation" else None
    if model.threshold_from == "report" and model.threshold is not None:
        given = repr(model.threshold)
    return DatasetSummary(
        dataset=data.name,
        stage=data.stage,
        rows=rows,
        entry=_entry(evaluation, registry),
        today=_figures(model, given),
        for_the_goal=_figures(model.as_advised, advised) if advised and registry.goal else None,
        runs=model.runs.count if model.runs else 1,
        curve=ClassResult(
            label=model.name,
            outcomes=drawn.outcomes,
            metrics=model.shown_metrics if drawn is model else drawn.metrics,
            curve=drawn.curve,
        ),
    )
