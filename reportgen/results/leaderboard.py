"""The result of a zoo: plain, frozen data like an Evaluation. It is `zoo.json`."""

from typing import Literal

from reportgen.results.data import Task
from reportgen.results.decisions import Cases
from reportgen.results.estimates import Estimate, MetricInfo, Metrics, Record, Risk, derived
from reportgen.results.evaluation import SCHEMA_VERSION
from reportgen.results.judgement import ModelChoice, RuleResult, ShippedPoint
from reportgen.results.model import ClassResult, Severity
from reportgen.results.presentation import Style


class AgainstInUse(Record):
    """A model's value less that of the one in use. The p-value allows for the number of models."""

    verdict: Literal["better", "worse", "too-close"]
    difference: Estimate
    p_adjusted: float


class Policy(Record):
    """What the zoo's rules say of one model. Where one cannot be judged, `unjudged` says why."""

    failed: tuple[RuleResult, ...] = ()
    unjudged: dict[str, str] = {}  # by rule

    @property
    def unmet(self) -> list[str]:
        return list(dict.fromkeys([*(item.rule for item in self.failed), *self.unjudged]))


class Standing(Record):
    """
    `rank` counts within a group, and is absent where the ranking metric is undefined. With a
    `threshold`, the risk, the findings and the metrics are all those at that threshold.
    """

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
    runs: int = 1  # that its metrics are the mean of
    threshold: str | None = None  # the recommended one, where it is ranked at that
    causes: dict[str, Severity] | None = None  # the findings that lead a cause, as pages count them
    meets_rules: bool | None = None  # unknown without rules
    against_in_use: AgainstInUse | None = None
    beats_baseline: bool | None = derived(None)  # unknown where the baseline has no value


class Fact(Record):
    """A column of the facts file. A model that has no value is left out of `values`."""

    name: str
    better: Literal["higher", "lower"] | None
    values: dict[str, float | str]

    @property
    def is_number(self) -> bool:
        return not any(isinstance(value, str) for value in self.values.values())


class Cheapest(Record):
    """Of the models that are tied with the best, the one that does best on a fact."""

    fact: str
    model: str | None
    unknown: tuple[str, ...]  # tied too, but with no value
    safer: str | None = None  # where `model` may be far worse: the choice among the close ties


class RankingGroup(Record):
    """Models that were evaluated on the same rows."""

    dataset: str | None = None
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
    runs: int = 1  # the usual number for a model
    has_training_rows: bool = False  # among the others, as when their column is a slice
    cheapest: tuple[Cheapest, ...] = ()
    truth_column: str | None = None
    choice: ModelChoice | None = None  # unless there is an overall standing, or only one model
    columns: tuple[str, ...] = derived(())  # the metrics in its table


class DataSetBoard(Record):
    """What a Leaderboard holds of its leading data set, for one of the others."""

    groups: tuple[RankingGroup, ...]
    models: tuple[Standing, ...]


class Lack(Record):
    """What a model lacks on a data set. With `fewer-runs` it is ranked all the same."""

    dataset: str | None
    kind: Literal["absent", "other-rows", "undefined", "fewer-runs"]


class OverallStanding(Record):
    """A model has a rank only if it has a value on every data set that counts."""

    name: str
    rank: int | None
    tied_with_best: bool | None
    mean: Estimate | None = None
    behind_best: Estimate | None = None
    p_adjusted: float | None = None
    lacks: tuple[Lack, ...] = ()
    meets_rules: bool | None = None
    against_in_use: AgainstInUse | None = None
    files: tuple[str, ...]


class OverallBasis(Record):
    """The overall standing is by the mean of `rank_by` over the data sets that are `counted`."""

    rank_by: str
    rank_reason: str
    counted: tuple[str | None, ...]
    uncounted: tuple[str | None, ...]  # fewer than half of the models have a value on these
    mixes_base_rates: bool  # and the metric depends on them
    cheapest: tuple[Cheapest, ...] = ()


class Failure(Record):
    name: str
    message: str


class Leaderboard(Record):
    """With several data sets, `groups` and `models` describe the leading one."""

    schema_version: int = SCHEMA_VERSION
    document: str = "zoo"
    reportgen_version: str
    date: str | None
    title: str | None
    beta: float | None
    style: Style = Style()
    groups: tuple[RankingGroup, ...]
    models: tuple[Standing, ...]
    failures: tuple[Failure, ...]
    choice: ModelChoice | None = None  # by the overall standing, or else the first group's
    operating_point: ShippedPoint | None = None
    overall: tuple[OverallStanding, ...] = ()
    overall_basis: OverallBasis | None = None
    other_datasets: tuple[DataSetBoard, ...] = ()
    training_datasets: tuple[str, ...] = ()  # in the models' own reports, and in no ranking
    facts: tuple[Fact, ...] = ()
    rules: tuple[str, ...] = ()
    unmet_rules: dict[str, Policy] = {}  # by the models that do not meet them
    in_use: str | None = None  # the model that was named as the baseline
    metric_info: dict[str, MetricInfo]
    cases: Cases | None = derived(None)  # of the chosen model, on the leading data set

    @property
    def datasets(self) -> tuple["Leaderboard", ...]:
        """Each data set's ranking by itself, with the leading one first."""
        alone = self.model_copy(update={"other_datasets": ()})
        return (alone, *(alone.model_copy(update=dict(item)) for item in self.other_datasets))

    @property
    def names(self) -> list[str]:
        """The names of the models, the facts and the data sets."""
        models = [item.name for item in self.overall or self.models]
        datasets = (group.dataset for item in self.datasets for group in item.groups)
        return [*models, *(fact.name for fact in self.facts), *filter(None, datasets)]

    @property
    def model_count(self) -> int:
        return len(self.overall or self.models)
