"""Models set against each other, against an earlier release and against rules."""

import sys
from typing import Literal, get_args

from reportgen.results.decisions import (
    OperatingPoint,
)
from reportgen.results.estimates import (
    Basis,
    Estimate,
    Metrics,
    Record,
)
from reportgen.results.model import (
    ModelResult,
)
from reportgen.results.parts import (
    Condition,
)

FailOn = Literal["critical", "warning", "never"]
Advice = Literal["ship", "trade", "hold", "unclear"]
FAILS_RULES = "fails-rules"  # as the reason that a model is not fit
NOBODY = sys.float_info.max  # a threshold that no score reaches, since JSON has no infinity


class Unsettled(Record):
    """A difference that is too close to call: the loss that it may hide, and what would show it."""

    possible_loss: float
    gap: float  # the one seen, or the least that matters
    more_rows: int | None  # to find that gap four times in five; none where rows cannot settle it
    is_wide_open: bool = False  # that loss is half of all the skill there is, and so bounds nothing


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
    estimate: Estimate | None = None  # of the metric; over several data sets, its mean
    unfit: str | None = None  # a finding's code, or why its primary metric cannot serve
    unfit_on: str | None = None  # the data set of that finding, among several
    must_move: bool = False  # it is fit only at its recommended threshold
    behind: Estimate | None = None
    p_adjusted: float | None = None
    unsettled: Unsettled | None = None
    today: Estimate | None = None  # where the metric is tuned, its figure at today's threshold
    total: float | None = None  # where it is a cost, for as many rows as were evaluated
    total_today: float | None = None


class ModelChoice(Record):
    """`model` leads among those that are fit, unless a `fact` or `by_fit` prefers a tied one."""

    model: str | None
    metric: str
    reason: str
    tied_with: tuple[str, ...] = ()
    point: OperatingPoint | None = None  # the threshold to ship, unless that is today's
    negative: str | None = None  # the class that pages count, where it is not the positive one
    tuned_on: str | None = None  # the data set that chose that threshold, among several
    weakness: str | None = None  # the code of its first finding at that threshold
    weakest_class: str | None = None  # of two, the one whose errors count for more there
    placings: tuple[Placing, ...]  # the best value first
    datasets: tuple[str | None, ...] = ()  # that the metric is the mean over, if there are several
    fact: str | None = None
    is_in_use: bool = False  # it stays, since no model that is fit clearly beats it
    by_fit: bool = False  # with few rows, the tied model whose scores fit them best was preferred

    @property
    def leader(self) -> Placing | None:
        """The fit model with the best value, which the others are tested against."""
        return next((item for item in self.placings if not item.unfit), None)

    @property
    def chosen(self) -> Placing | None:
        return next((item for item in self.placings if item.name == self.model), None)

    def gaps(self) -> list[str]:
        names = {None, *(item.name for item in self.placings)}
        return self._uneven("placings") + (
            [] if {self.model, *self.tied_with} <= names else ["model"]
        )


class ShippedPoint(Record):
    """For production code: call a row `positive` when its score is at least the `threshold`."""

    model: str
    positive: str | None
    threshold: float | None  # none where there is no threshold to give
    by_label: dict[str, float] | None
    is_reversed: bool = False  # then it is when the score is at most the threshold


class PastRelease(Record):
    name: str
    date: str
    rows: int
    data: Literal["same", "same-counts", "different"]
    metrics: Metrics  # those that decide on a release
    gated: dict[str, Estimate] = {}  # by the subjects of today's rules, such as recall[legal]
    threshold: float | None = None
    threshold_text: str | None = None
    advice: Advice | None = None


class Gated(Record):
    """What some rules judge, and its value today. Of several classes or slices, it is the worst."""

    subject: str
    metric: str
    scope: str | None
    dataset: str | None
    limits: tuple[float, ...]  # that are required of it
    estimate: Estimate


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
    difference: Estimate | None = None  # with runs, where rows are paired but none is counted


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
    unchanged: tuple[Basis, ...] = ()  # what the release has left exactly as it was

    @property
    def is_identical(self) -> bool:
        return len(self.unchanged) == len(get_args(Basis))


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
    is_unchanged: bool = False  # the figure rests on what the release has left as it was
    failing_run: str | None = None  # the worst, if it alone would fail a rule that the mean meets
    failing_value: float | None = None


class Unjudged(Record):
    """A data set, class or slice that a rule passed over; or with none, the whole rule."""

    model: str
    kind: Literal["require", "max-drop", "fail-on"]
    rule: str
    scope: str | None = None
    dataset: str | None = None
    reason: Literal[
        "small",
        "vanished",
        "training",
        "absent",
        "not-leading",
        "no-baseline",
        "unmeasured",
        "first",
    ]


class Release(Record):
    """`metrics` are those behind the reason, and `failed` the requirements that were not met."""

    advice: Advice
    reason: str
    metrics: tuple[str, ...] = ()
    finding: str | None = None
    dataset: str | None = None  # behind the reason, where there are several
    failed: tuple[RuleResult, ...] = ()
    accepted: tuple[str, ...] = ()  # findings that would have held it
