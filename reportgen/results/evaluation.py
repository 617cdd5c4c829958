"""The result of an analysis: plain, frozen data that holds no rows. It is `report.json`."""

from typing import Any, Literal

from pydantic import ConfigDict, Field

from reportgen.results.answers import Handover, Undecided, UndecidedColumn
from reportgen.results.estimates import (
    Estimate,
    MetricInfo,
    Metrics,
    Outcomes,
    Paradox,
    Record,
    derived,
)
from reportgen.results.parts import (
    Condition,
    Folds,
    Parity,
    Period,
    Runs,
    Search,
    Slice,
    Trend,
    WeakGroup,
)

SCHEMA_VERSION = 1
AVERAGES = ("macro", "micro", "weighted")
NEGATION = "not "  # before a label, it names the rows that lack it
TUNED = "tuned_"  # before a metric's key: at the model's own recommended threshold

Task = Literal["binary", "multiclass", "multilabel"]
Scale = Literal["probability", "logit", "margin", "rank"]
Severity = Literal["critical", "warning"]
FailOn = Literal["critical", "warning", "never"]
Decision = Literal["labels", "threshold", "largest-score", "none"]
Stage = Literal["training", "validation", "test", "external"]
Document = Literal["report", "card", "notes"]
Language = Literal["en", "ko"]
Paper = Literal["a4", "letter"]
COLOUR = r"^#([0-9a-fA-F]{3}){1,2}$"
Series = tuple[float, ...]


class Note(Record):
    """A fact about how the input was read. Its sentence is in the message catalogue."""

    code: str
    details: dict[str, Any] = {}
    warning: bool = False


class ColumnUse(Record):
    columns: tuple[str, ...]
    role: str
    reason: str


class Input(Record):
    name: str
    sha256: str | None
    format: str
    rows: int
    truth_sha256: str | None = None  # of the evaluated ids, classes and weights, if it holds them
    columns: tuple[ColumnUse, ...] = ()
    notes: tuple[Note, ...] = ()


class ClassCount(Record):
    label: str
    count: int
    share: float
    effective_count: float  # as many equal, independent rows or groups


class Data(Record):
    name: str | None = None  # where the rows are one data set of several, or were given a name
    stage: Stage | None = None  # what its name says of it
    rows: int
    classes: tuple[ClassCount, ...]
    positive: str | None
    positive_reason: str | None
    focus: str | None = None  # among many classes, the one that a threshold is chosen for
    base_rate: float | None
    majority_label: str | None
    majority_rate: float
    weight: str | None
    group: str | None
    groups: int | None
    effective_rows: float
    inputs: tuple[Input, ...]
    tuning_inputs: tuple[Input, ...]
    notes: tuple[Note, ...]

    @property
    def truth_column(self) -> str | None:
        """Arrays have no name of the user's own."""
        uses = (use for item in self.inputs if item.format != "array" for use in item.columns)
        return next((u.columns[0] for u in uses if u.role == "truth" and len(u.columns) == 1), None)


class ConfusedPair(Record):
    truth: str
    predicted: str
    count: int
    rate: float


class Confusion(Record):
    """Rows are the truth. `counts` are rows; `rates` are weighted shares of each true class."""

    labels: tuple[str, ...]
    counts: tuple[tuple[int, ...], ...]
    rates: tuple[tuple[float | None, ...], ...] | None
    most_confused: tuple[ConfusedPair, ...]
    undecided: tuple[UndecidedColumn, ...] = ()

    def gaps(self) -> list[str]:
        rows = (*self.counts, *(self.rates or ()), *(item.counts for item in self.undecided))
        ragged = ["counts"] if any(len(row) != len(self.labels) for row in rows) else []
        return ragged + self._uneven("labels", "counts", *(() if self.rates is None else ["rates"]))


class Finding(Record):
    code: str
    severity: Severity
    figures: dict[str, Any]

    def gaps(self) -> list[str]:
        return self._uneven("figures")


class Cause(Record):
    """Findings that a reader meets as one, worst first. `remedy` is the one to act on."""

    findings: tuple[Finding, ...]
    remedy: Finding
    is_slight: bool = False

    @property
    def lead(self) -> Finding:
        return self.findings[0]


class Curve(Record):
    """Thinned operating points, from the highest threshold to the lowest. Counts are exact."""

    thresholds: Series
    threshold_texts: tuple[str, ...] = ()  # short spellings that flag the same rows; binary only
    caught: tuple[int, ...]
    false_alarms: tuple[int, ...]
    recall: Series
    false_positive_rate: Series
    precision: Series
    f1: Series
    flagged: Series

    def gaps(self) -> list[str]:
        return self._uneven(*(name for name, _ in self if name != "threshold_texts"))


class Distribution(Record):
    """Each side's share in each bin, and its 5th, 25th, 50th, 75th and 95th percentiles."""

    edges: Series
    positive: Series
    negative: Series
    positive_percentiles: Series
    negative_percentiles: Series

    def gaps(self) -> list[str]:
        edges = [] if len(self.edges) == len(self.positive) + 1 else ["edges"]
        percentiles = self._uneven("positive_percentiles", "negative_percentiles")
        return self._uneven("positive", "negative") + edges + percentiles


class AtPrevalence(Record):
    prevalence: float
    metrics: Metrics


class Goal(Record):
    """What a threshold aims at: the best `aim` among the thresholds that meet the minimums."""

    aim: Literal["cost", "f-score", "fewest-false-alarms", "most-caught"]
    beta: float | None = None
    min_recall: float | None = None
    min_precision: float | None = None
    assure: float | None = None  # the confidence with which the minimums are to be met


class OperatingPoint(Record):
    """
    A chosen threshold; none means that flagging nobody is best. `outcomes` and `metrics` come from
    rows that did not choose it. `outcomes_here` is what it gives on the evaluated rows, and the two
    counts after it are how that differs from the current decisions.
    """

    goal: Goal
    threshold: float | None
    threshold_text: str | None
    reachable: bool
    basis: Literal["cross-fitted", "tuning-rows"]
    outcomes: Outcomes | None
    outcomes_here: Outcomes
    more_caught: int | None
    more_false_alarms: int | None
    beats_current: bool | None  # on its aim, where that is a cost or an F score alone
    metrics: Metrics
    at_prevalence: AtPrevalence | None
    positives_needed: int | None = None  # to assure a goal that these rows are too few for


class Taken(Record):
    """A class's rows that are called the chosen one, and its recall: now, and at the advice."""

    label: str
    rows_before: int
    rows: int
    recall_before: float
    recall: float


class Takeover(Record):
    """What a threshold for one class of many does to the others, on the evaluated rows."""

    goal: Goal
    accuracy_before: float
    accuracy: float
    classes: tuple[Taken, ...]  # those that it changes, with the greatest change first


class ClassResult(Record):
    label: str
    outcomes: Outcomes | None
    metrics: Metrics
    paradox: Paradox | None = None
    curve: Curve | None = None
    distribution: Distribution | None = None
    recommended: OperatingPoint | None = None
    menu: tuple[OperatingPoint, ...] = ()
    takeover: Takeover | None = None


class CostCurve(Record):
    """Cost per row at each threshold of the model's curve."""

    cost: Series
    flag_nobody: float
    flag_everybody: float
    of_misses: Series = ()  # where costs are by row, the part of `cost` that is theirs


class ReviewLevel(Record):
    top: float
    flagged: float
    rows: int
    caught: int
    metrics: Metrics


class ReliabilityBin(Record):
    rows: int
    predicted: float
    observed: Estimate


class Calibration(Record):
    of: Literal["positive-class", "top-class", "all-labels"]
    observed: float
    expected: float
    metrics: Metrics
    brier_parts: dict[str, float]
    bins: tuple[ReliabilityBin, ...]

    def gaps(self) -> list[str]:
        return self._uneven("bins") + self._uneven("brier_parts")


class DecisionCurve(Record):
    thresholds: Series
    net_benefit: Series
    flag_everybody: Series
    helps: tuple[float, float] | None  # the longest run of thresholds where it beats both constants
    tested: bool = (
        False  # whether `helps` allows for luck, as it does in all but the oldest reports
    )

    def gaps(self) -> list[str]:
        return self._uneven("thresholds", "net_benefit", "flag_everybody")


class Landmarks(Record):
    """What the captions of a binary model's curves point out."""

    best_f1_threshold: str
    cheapest_threshold: str | None
    average_precision_lift: float  # in times the base rate
    lift_is_clear: bool  # whether its lower bound is above 1


class ModelResult(Record):
    name: str
    decision: Decision
    threshold: float | None
    score_type: Scale | None
    confusion: Confusion | None
    outcomes: Outcomes | None
    metrics: Metrics
    paradox: Paradox
    findings: tuple[Finding, ...] = ()
    checks: dict[str, Literal["passed", "found", "not-applicable"]] = {}
    notes: tuple[Note, ...] = ()
    classes: tuple[ClassResult, ...] = ()
    curve: Curve | None = None
    distribution: Distribution | None = None
    recommended: OperatingPoint | None = None
    menu: tuple[OperatingPoint, ...] = ()
    cost_curve: CostCurve | None = None
    capacity: tuple[ReviewLevel, ...] = ()
    at_prevalence: AtPrevalence | None = None
    calibration: Calibration | None = None
    decision_curve: DecisionCurve | None = None
    slices: tuple[Slice, ...] = ()
    weak_groups: tuple[WeakGroup, ...] = ()
    search: Search | None = None
    periods: tuple[Period, ...] = ()
    trend: Trend | None = None
    parity: tuple[Parity, ...] = ()
    handover: Handover | None = None
    folds: Folds | None = None
    runs: Runs | None = None
    landmarks: Landmarks | None = derived(None)
    causes: tuple[Cause, ...] = derived(())
    is_good: bool = derived(False)  # on the whole, whatever its warnings
    key_metrics: tuple[str, ...] = derived(())

    @property
    def undecided(self) -> dict[Undecided, int]:
        """The rows of each kind of prediction that is no class, if there are any."""
        columns = self.confusion.undecided if self.confusion else ()
        return {item.kind: sum(item.counts) for item in columns}

    @property
    def named_parts(self) -> tuple[Slice, ...]:
        """The slices, sensitive groups and periods, each of which a rule can name."""
        groups = (group for item in self.parity for group in item.groups)
        parts = (*self.slices, *groups, *self.periods)
        return tuple({tuple(part.where.items()): part for part in parts}.values())

    @property
    def shown_metrics(self) -> Metrics:
        """Those that go with its counts and curves, which are one run's."""
        runs = self.runs
        return (
            next(r.metrics for r in runs.parts if r.label == runs.shown) if runs else self.metrics
        )


class Costs(Record):
    """With a column, the number is what each row's amount is multiplied by."""

    false_alarm: float
    miss: float
    false_alarm_column: str | None = None
    miss_column: str | None = None

    @property
    def by_row(self) -> bool:
        return bool(self.false_alarm_column or self.miss_column)


class Unsettled(Record):
    """A difference that is too close to call: the loss that it may hide, and what would show it."""

    possible_loss: float
    gap: float  # the one seen, or the least that matters
    more_rows: int | None  # to find that gap four times in five; none where rows cannot settle it


class Comparison(Record):
    model: str
    against: str
    metric: str
    difference: Estimate
    p_value: float
    p_adjusted: float
    verdict: Literal["better", "worse", "too-close"]
    primary: bool = False  # it was named beforehand, and so is tested apart from the other metrics
    unsettled: Unsettled | None = None


class Placing(Record):
    """A model's place in a choice. `behind` is its value less the leader's."""

    name: str
    unfit: str | None = None  # a finding's code, or why its primary metric cannot serve
    behind: Estimate | None = None
    p_adjusted: float | None = None
    unsettled: Unsettled | None = None
    today: Estimate | None = None  # where the metric is tuned, its figure at today's threshold
    total: float | None = None  # where it is a cost, for as many rows as were evaluated
    total_today: float | None = None


class Choice(Record):
    """`model` leads among those that are fit, even where it is tied."""

    model: str | None
    metric: str
    reason: str
    tied_with: tuple[str, ...] = ()
    point: OperatingPoint | None = None  # the threshold to ship, unless that is today's
    weakness: str | None = None  # the code of its first finding that this threshold does not cure
    weakest_class: str | None = None  # of two, the one whose errors count for more there
    placings: tuple[Placing, ...]  # the best value first

    def gaps(self) -> list[str]:
        names = {None, *(item.name for item in self.placings)}
        return self._uneven("placings") + (
            [] if {self.model, *self.tied_with} <= names else ["model"]
        )


class PastRelease(Record):
    name: str
    date: str
    rows: int
    data: Literal["same", "same-counts", "different"]
    metrics: Metrics


class Change(Record):
    """The share of some rows that was right before and after: a class's, a slice's, both or all."""

    where: dict[str, str]
    label: str | None
    rows: int
    fixed: int | None = None  # unknown against a saved baseline
    broken: int | None = None
    before: float
    after: float
    p_adjusted: float | None = None
    regressed: bool = False
    conditions: tuple[Condition, ...] = ()  # where a search found these rows


class Churn(Record):
    model: str
    against: str
    changes: tuple[Change, ...]


class Baseline(Record):
    """What a release follows: the model of this name, or one `saved` in an earlier report."""

    name: str
    rows: int
    saved: ModelResult | None = None
    data: Literal["same", "same-counts", "different"] = "same"


class GateRules(Record):
    require: tuple[str, ...] = ()
    max_drop: tuple[str, ...] = ()
    fail_on: FailOn = "critical"
    allow: tuple[str, ...] = ()


class Terms(Record):
    """What a rule asks. Of a drop, `part` is the end of the change's interval."""

    metric: str
    scope: str | None
    part: Literal["value", "low", "high"]
    sign: Literal[">=", ">", "<=", "<", "="]
    limit: float


class RuleResult(Record):
    model: str
    kind: Literal["require", "max-drop", "fail-on"]
    rule: str
    passed: bool
    scope: str | None = None  # which of the classes or slices that a * stands for
    dataset: str | None = None  # where there are several
    measured: float | None = None
    before: float | None = None
    drop: float | None = None
    least_drop: float | None = None  # the drop's 95% interval
    most_drop: float | None = None
    reason: str | None = None
    findings: tuple[str, ...] = ()
    allowed: tuple[str, ...] = ()  # findings that would have failed it
    terms: Terms | None = None


class Unjudged(Record):
    """A class or slice that a rule's * passed over."""

    model: str
    kind: Literal["require", "max-drop"]
    rule: str
    scope: str
    dataset: str | None = None
    reason: Literal["small", "vanished"]


class Release(Record):
    """`metrics` are those behind the reason, and `failed` the requirements that were not met."""

    advice: Literal["ship", "trade", "hold", "unclear"]
    reason: str
    metrics: tuple[str, ...] = ()
    finding: str | None = None
    failed: tuple[RuleResult, ...] = ()
    accepted: tuple[str, ...] = ()  # findings that would have held it


class Card(Record):
    """What only the model's makers know. It is the `[card]` table of `reportgen.toml`."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    name: str = ""
    version: str = ""
    developers: str = ""
    license: str = ""
    contact: str = ""
    description: str = ""
    intended_use: str = ""
    out_of_scope: str = ""
    factors: str = ""
    metrics: str = ""
    thresholds: str = ""
    evaluation_data: str = ""
    training_data: str = ""
    ethical_considerations: str = ""
    caveats: str = ""
    task: str = ""
    dataset_name: str = ""
    dataset_id: str = ""


class Style(Record):
    """It is checked when read, since these values go into a page's CSS and attributes."""

    lang: Language = "en"
    paper: Paper = "a4"
    accent: str | None = Field(default=None, pattern=COLOUR)
    logo: str | None = Field(
        default=None, pattern=r"^data:image/(png|jpeg|svg\+xml);base64,[A-Za-z0-9+/=]+$"
    )


class ShownMetrics(Record):
    """The metrics that each part of a page shows, in order, as their declarations ask."""

    table: tuple[str, ...] = ()  # every one on the page, averages included
    headline: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    slices: tuple[str, ...] = ()
    slices_without_decisions: tuple[str, ...] = ()
    datasets: tuple[str, ...] = ()  # those that several data sets can be set side by side in


class DataSet(Record):
    """What an Evaluation holds of its leading data set, for one of the others."""

    task: Task
    data: Data
    models: tuple[ModelResult, ...]
    comparisons: tuple[Comparison, ...] = ()
    churn: tuple[Churn, ...] = ()
    baseline: Baseline | None = None
    shown: ShownMetrics = derived(ShownMetrics())


class Evaluation(Record):
    schema_version: int = SCHEMA_VERSION
    document: Document = "report"
    reportgen_version: str
    date: str
    title: str | None
    task: Task
    costs: Costs | None
    beta: float | None
    data: Data
    models: tuple[ModelResult, ...]
    comparisons: tuple[Comparison, ...] = ()
    churn: tuple[Churn, ...] = ()
    baseline: Baseline | None = None
    other_datasets: tuple[DataSet, ...] = ()
    gate_rules: GateRules = GateRules()
    gate: tuple[RuleResult, ...] = ()
    gate_unjudged: tuple[Unjudged, ...] = ()
    choice: Choice | None = None
    release: Release | None = None
    history: tuple[PastRelease, ...] = ()
    card: Card = Card()
    style: Style = Style()
    metric_info: dict[str, MetricInfo]
    shown: ShownMetrics = derived(ShownMetrics())

    @property
    def datasets(self) -> tuple["Evaluation", ...]:
        """Each data set as if it had been evaluated alone, with the leading one first."""
        if not self.other_datasets:
            return (self,)
        alone = self.model_copy(update={"other_datasets": ()})
        of_the_lead = {"choice": None, "release": None, "history": ()}
        others = (alone.model_copy(update=of_the_lead | dict(item)) for item in self.other_datasets)
        return (alone, *others)

    @property
    def baseline_model(self) -> ModelResult | None:
        if not self.baseline:
            return None
        namesakes = (model for model in self.models if model.name == self.baseline.name)
        return self.baseline.saved or next(namesakes)

    @property
    def judged_models(self) -> tuple[ModelResult, ...]:
        return tuple(model for model in self.models if model is not self.baseline_model)
