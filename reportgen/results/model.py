"""One model's results."""

from typing import Any, Literal

from reportgen.results.answers import Handover, Undecided, UndecidedColumn
from reportgen.results.data import Note
from reportgen.results.decisions import (
    AtPrevalence,
    Calibration,
    CostCurve,
    Curve,
    DecisionCurve,
    Distribution,
    Landmarks,
    OperatingPoint,
    ReviewLevel,
    Takeover,
)
from reportgen.results.estimates import (
    Metrics,
    Outcomes,
    Paradox,
    Record,
    derived,
)
from reportgen.results.parts import (
    Folds,
    Parity,
    Period,
    Runs,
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


class Cause(Record):
    """Findings that a reader meets as one, worst first. `remedy` is the one to act on."""

    findings: tuple[Finding, ...]
    remedy: Finding
    is_slight: bool = False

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
