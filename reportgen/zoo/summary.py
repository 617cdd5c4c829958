"""What the ranking needs of one model. Workers make it, and the store keeps it."""

from reportgen.results.data import Stage, Task
from reportgen.results.estimates import Estimate, Metrics, Record, Risk
from reportgen.results.evaluation import Evaluation
from reportgen.results.model import ClassResult, Severity
from reportgen.zoo.store import digest

_OF_TRAINING_ROWS = ("with-training", "only-training")


class Rows(Record):
    """Models are ranked together only if their `fingerprint` is the same."""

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


class Result(Record):
    """One model on one data set."""

    dataset: str | None
    stage: Stage | None
    rows: Rows
    risk: Risk
    findings: dict[str, Severity]
    metrics: Metrics
    runs: int
    recommended: str | None
    curve: ClassResult | None  # left in the store until a leader's is drawn

    def value(self, key: str) -> float | None:
        return self.metrics[key].value if key in self.metrics else None


class Summary(Record):
    date: str
    files: tuple[str, ...]
    results: tuple[Result, ...]  # on its held-out data sets
    training: tuple[str, ...]

    def without_curves(self) -> "Summary":
        results = tuple(result.model_copy(update={"curve": None}) for result in self.results)
        return self.model_copy(update={"results": results})


class Tie(Record):
    """A model's ranking metric less the best one's."""

    difference: Estimate
    p_value: float


class Overall(Record):
    """A model's mean over the data sets, and unless it is the best, its test against the best."""

    mean: Estimate
    tie: Tie | None


class Floor(Record):
    """What always giving the commonest answer scores."""

    metrics: Metrics


def summarise(evaluation: Evaluation, files: tuple[str, ...]) -> Summary:
    datasets = evaluation.datasets
    return Summary(
        date=evaluation.date,
        files=files,
        results=tuple(_result(item) for item in datasets if item.data.stage != "training"),
        training=tuple(item.data.name or "" for item in datasets if item.data.stage == "training"),
    )


def _result(evaluation: Evaluation) -> Result:
    data, (model,) = evaluation.data, evaluation.models
    rarest = min(range(len(data.classes)), key=lambda index: data.classes[index].count or data.rows)
    drawn = model if evaluation.task == "binary" else model.classes[rarest]
    truth = next(source.truth_sha256 for source in data.inputs if source.truth_sha256)
    rows = Rows(
        fingerprint=digest(truth, [item.label for item in data.classes], data.positive),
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
    return Result(
        dataset=data.name,
        stage=data.stage,
        rows=rows,
        risk=model.paradox.risk,
        findings={finding.code: finding.severity for finding in model.findings},
        metrics=model.metrics,
        runs=model.runs.count if model.runs else 1,
        recommended=model.recommended.threshold_text if model.recommended else None,
        curve=ClassResult(
            label=model.name,
            outcomes=drawn.outcomes,
            metrics=model.shown_metrics if drawn is model else drawn.metrics,
            curve=drawn.curve,
        ),
    )
