"""What follows from a threshold: curves, operating points, costs and calibration."""

import math
from typing import Literal

from reportgen.results.estimates import (
    Estimate,
    Metrics,
    Outcomes,
    Record,
)
from reportgen.results.parts import TimeUnit

TUNED = "tuned_"  # before a metric's key: at the model's own recommended threshold
Series = tuple[float, ...]
# A goal's limits, and the metric that each one bounds.
LIMITED = {
    "min_recall": "recall",
    "min_precision": "precision",
    "min_specificity": "specificity",
    "max_flagged": "selection_rate",
}


class Curve(Record):
    """
    Some of the operating points, from the highest threshold to the lowest. Each threshold is a
    score that occurs, and the counts at it are exact.
    """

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


class Capacity(Record):
    """So many rows can be acted on: of those evaluated, or in each hour, day, week or month."""

    rows: int
    per: Literal["hour", "day", "week", "month"] | None = None


class Goal(Record):
    """What a threshold aims at: the best `aim` among the thresholds that keep the limits."""

    aim: Literal["cost", "f-score", "fewest-false-alarms", "most-caught"]
    beta: float | None = None
    min_recall: float | None = None
    min_precision: float | None = None
    min_specificity: float | None = None
    max_flagged: float | None = None  # as a share of the rows
    capacity: Capacity | None = None  # where that share comes from a number of rows
    assure: float | None = None  # the confidence with which the limits are to be kept
    of_negatives: bool = False  # the F score is theirs, since they are the rare class

    @property
    def limits(self) -> dict[str, float]:
        """The limits that are set, by the names of their fields."""
        return {name: limit for name in LIMITED if (limit := getattr(self, name))}

    @property
    def needs_alarms(self) -> bool:
        """Whether flagging nobody would break a limit."""
        return bool(self.min_recall or self.min_precision)


class OperatingPoint(Record):
    """
    A chosen threshold; none means that flagging nobody is best. `outcomes` and `metrics` come from
    rows that did not choose it. Those that end in `_here` are what it gives on the evaluated rows,
    and the two counts that start with `more_` are how that differs from the current decisions.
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
    metrics_here: Metrics = {}
    negatives_f1: Estimate | None = None  # where that is the aim
    falls_short: bool = False  # other rows chose it, and on these it clearly breaks a limit
    smoothed_loss: float | None = None  # with few rows, the log loss of the curve that chose it
    flags_all: bool = False  # it is out of reach, in that only flagging every row would meet it

    @property
    def flags_everybody(self) -> bool:
        """True if it flags every row, or so nearly all that no model is needed."""
        return self.flags_all or not self.outcomes_here.missed + self.outcomes_here.cleared

    @property
    def is_one_answer(self) -> bool:
        return self.threshold is None or self.flags_everybody

    @property
    def cut(self) -> float:
        """The threshold as a number, which is infinite to flag nobody."""
        return math.inf if self.threshold is None else self.threshold


class Overload(Record):
    label: str
    rows: int
    flagged: int
    share: float  # of the period's rows, by weight if they have any


class Load(Record):
    """The periods in which more was flagged than the capacity allows, with the worst first."""

    unit: TimeUnit
    periods: int
    over: tuple[Overload, ...]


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


class ScoreBand(Record):
    """About a tenth of the rows. The cumulative figures are of it and every band above it."""

    threshold: float  # its lowest score
    threshold_text: str
    rows: int
    positives: int
    observed_rate: float
    lift: float
    cumulative_share: float
    cumulative_recall: float
    cumulative_lift: float


class Tally(Record):
    """Cases of the class in focus, and then the others. None of the four is rounded."""

    found: float
    missed: float
    others_wrong: float
    others_right: float


class Cases(Record):
    """What becomes of a round number of cases. `labels` are in focus, and may be none."""

    total: int
    labels: tuple[str, ...]
    is_one_against_the_rest: bool = True  # so that another case is wrong only as a false alarm
    today: Tally | None
    advised: Tally | None = None


class ReliabilityBin(Record):
    rows: int
    predicted: float
    observed: Estimate


class CalibrationFit(Record):
    """The two losses are each as they stand, and as a logistic recalibration would leave them."""

    observed: float
    expected: float
    metrics: Metrics
    brier: tuple[float, float] | None = None
    log_loss: tuple[float, float] | None = None


class PartCalibration(CalibrationFit):
    where: dict[str, str]
    rows: int


class ClassCalibration(CalibrationFit):
    label: str


class Calibration(CalibrationFit):
    """
    `parts` are the slices, sensitive groups and periods that have ten of each outcome.
    `worst_class` is the one, of more than two, whose count is furthest from the expected.
    """

    of: Literal["positive-class", "top-class", "all-labels"]
    parts: tuple[PartCalibration, ...] = ()
    worst_class: ClassCalibration | None = None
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

    average_precision_lift: float  # in times the base rate
    lift_is_clear: bool  # whether its lower bound is above 1


class Costs(Record):
    """With a column, the number is what each row's amount is multiplied by."""

    false_alarm: float
    miss: float
    false_alarm_column: str | None = None
    miss_column: str | None = None

    @property
    def by_row(self) -> bool:
        return bool(self.false_alarm_column or self.miss_column)
