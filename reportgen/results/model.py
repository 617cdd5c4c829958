"""One model's results."""

from typing import Any, Literal

from pydantic import Field

from reportgen.results.answers import Handover, Undecided, UndecidedColumn
from reportgen.results.data import Data, Note
from reportgen.results.decisions import (
    AtPrevalence,
    Calibration,
    Cases,
    CostCurve,
    Curve,
    DecisionCurve,
    Distribution,
    Landmarks,
    Load,
    OperatingPoint,
    ReviewLevel,
    ScoreBand,
    Takeover,
)
from reportgen.results.estimates import (
    Estimate,
    Metrics,
    Outcomes,
    Paradox,
    Record,
    derived,
)
from reportgen.results.labelling import LabelAdvice
from reportgen.results.parts import (
    Folds,
    Parity,
    Period,
    Runs,
    ScoreShift,
    Search,
    Slice,
    Trend,
    WeakGroup,
)

AVERAGES = ("macro", "micro", "weighted")
Scale = Literal["probability", "logit", "margin", "rank"]
Severity = Literal["critical", "warning"]
Decision = Literal["labels", "threshold", "largest-score", "none"]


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


class Remark(Record):
    """What a check found to be true, but too small to act on."""

    code: str
    figures: dict[str, Any]

    def gaps(self) -> list[str]:
        return self._uneven("figures")


class Cause(Record):
    """Findings that a reader meets as one, worst first. `remedy` is the one to act on."""

    findings: tuple[Finding, ...]
    remedy: Finding

    @property
    def lead(self) -> Finding:
        return self.findings[0]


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
    threshold: float | None = None  # in force, where each label has its own


class Recommendation(Record):
    """
    How to run a model, and whether it is then fit to ship. Every data set that has the same classes
    gets the same threshold, with its own figures there.
    """

    label: str | None = None  # the class that the threshold is chosen for
    point: OperatingPoint | None = None  # the threshold to use, unless today's is to stay
    by_label: bool = False  # each label is to take its own `recommended` threshold
    tuned_on: str | None = None  # the data set that chooses its thresholds, among several
    there: "ModelResult | None" = None  # its decisions checked again, if they are not today's
    unfit: str | None = None  # a critical finding that remains, by its code, or "misses-target"
    unfit_on: str | None = None  # the data set of that finding, among several
    clears: bool = False  # it is fit there, and has a critical finding today
    load: Load | None = None

    def negative_in(self, data: Data) -> str | None:
        """Returns the class in focus if it is the negative one of two, and else None."""
        return None if self.label in (data.positive, data.focus) else self.label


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
    remarks: tuple[Remark, ...] = ()
    checks: dict[str, Literal["passed", "found", "not-applicable"]] = {}
    notes: tuple[Note, ...] = ()
    classes: tuple[ClassResult, ...] = ()
    curve: Curve | None = None
    distribution: Distribution | None = None
    recommended: OperatingPoint | None = None
    menu: tuple[OperatingPoint, ...] = ()
    cost_curve: CostCurve | None = None
    capacity: tuple[ReviewLevel, ...] = ()
    bands: tuple[ScoreBand, ...] = ()
    at_prevalence: AtPrevalence | None = None
    calibration: Calibration | None = None
    decision_curve: DecisionCurve | None = None
    slices: tuple[Slice, ...] = ()
    weak_groups: tuple[WeakGroup, ...] = ()
    search: Search | None = None
    periods: tuple[Period, ...] = ()
    trend: Trend | None = None
    parity: tuple[Parity, ...] = ()
    score_shift: ScoreShift | None = None
    handover: Handover | None = None
    folds: Folds | None = None
    runs: Runs | None = None
    label_advice: LabelAdvice | None = None
    threshold_from: Literal["recommendation", "report"] | None = None  # if it was not a number
    tuned_here: bool = False  # these very rows chose the threshold that it is evaluated at
    recommendation: Recommendation = Field(default_factory=Recommendation)
    landmarks: Landmarks | None = derived(None)
    cases: Cases | None = derived(None)
    threshold_text: str | None = derived(None)
    worse_since: str | None = derived(None)  # the period, where it decays
    causes: tuple[Cause, ...] = derived(())
    is_good: bool = derived(False)  # on the whole, whatever its warnings
    key_metrics: tuple[str, ...] = derived(())
    covered: frozenset[str] = derived(frozenset())  # checks on a topic that is spoken of

    @property
    def as_advised(self) -> "ModelResult":
        """Its verdict, findings and overall figures at the recommended threshold."""
        return self.recommendation.there or self

    @property
    def advised_points(self) -> list[OperatingPoint]:
        """The recommended operating point, or each label's, or none."""
        if self.recommendation.by_label:
            return [item.recommended for item in self.classes if item.recommended]
        return [self.recommendation.point] if self.recommendation.point else []

    @property
    def critical(self) -> Finding | None:
        """The first critical finding."""
        return next((item for item in self.findings if item.severity == "critical"), None)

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

    def over_runs(self, scope: str | None, key: str, shown: Estimate) -> Estimate:
        """Returns a figure's mean over the runs, or the `shown` one if no mean is stored."""
        return self.runs.spreads.get(scope or "", {}).get(key, shown) if self.runs else shown

    @property
    def shown_metrics(self) -> Metrics:
        """The metrics that go with its counts and curves. With runs, they are one run's."""
        runs = self.runs
        return (
            next(r.metrics for r in runs.parts if r.label == runs.shown) if runs else self.metrics
        )
