"""The result of a zoo: plain, frozen data like an Evaluation. It is `zoo.json`."""

from reportgen.results.evaluation import (
    SCHEMA_VERSION,
    ClassResult,
    Estimate,
    MetricInfo,
    Metrics,
    Record,
    Risk,
    Severity,
    Style,
    Task,
    derived,
)


class Standing(Record):
    """`rank` counts within a group, and is absent where the ranking metric is undefined."""

    name: str
    group: int
    rank: int | None
    tied_with_best: bool | None
    behind_best: Estimate | None = None
    p_adjusted: float | None = None
    risk: Risk
    findings: dict[str, Severity]
    metrics: Metrics
    files: tuple[str, ...]
    beats_baseline: bool | None = derived(None)  # unknown where the baseline has no value


class Group(Record):
    """Models that were evaluated on the same rows."""

    task: Task
    rows: int
    classes: int
    positive: str | None
    base_rate: float | None
    majority_label: str | None
    rank_by: str
    rank_reason: str
    best: str | None
    most_accurate: str | None
    baseline: Metrics  # of always giving the commonest answer
    curve_class: str | None
    leaders: tuple[ClassResult, ...]  # each labelled with its model's name
    columns: tuple[str, ...] = derived(())  # the metrics in its table


class Failure(Record):
    name: str
    message: str


class Leaderboard(Record):
    schema_version: int = SCHEMA_VERSION
    document: str = "zoo"
    reportgen_version: str
    date: str | None
    title: str | None
    beta: float | None
    style: Style = Style()
    groups: tuple[Group, ...]
    models: tuple[Standing, ...]
    failures: tuple[Failure, ...]
    metric_info: dict[str, MetricInfo]
