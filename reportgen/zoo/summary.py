"""What the ranking needs of one model. Workers make it, and the store keeps it."""

from reportgen.results.evaluation import (
    ClassResult,
    Estimate,
    Evaluation,
    Metrics,
    Record,
    Risk,
    Severity,
    Task,
)
from reportgen.zoo.store import digest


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


class Summary(Record):
    date: str
    rows: Rows
    risk: Risk
    findings: dict[str, Severity]
    metrics: Metrics
    files: tuple[str, ...]
    curve: ClassResult | None  # left in the store until a leader's is drawn

    def value(self, key: str) -> float | None:
        return self.metrics[key].value if key in self.metrics else None


class Tie(Record):
    """A model's ranking metric less the best one's."""

    difference: Estimate
    p_value: float


class Floor(Record):
    """What always giving the commonest answer scores."""

    metrics: Metrics


def summarise(evaluation: Evaluation, files: tuple[str, ...]) -> Summary:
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
    )
    return Summary(
        date=evaluation.date,
        rows=rows,
        risk=model.paradox.risk,
        findings={finding.code: finding.severity for finding in model.findings},
        metrics=model.metrics,
        files=files,
        curve=ClassResult(
            label=model.name, outcomes=drawn.outcomes, metrics=drawn.metrics, curve=drawn.curve
        ),
    )
