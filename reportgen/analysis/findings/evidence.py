"""What a check is: a function of the evidence, whose name is its stable code."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final, Literal

from reportgen.analysis.decisions.peaks import Peak
from reportgen.analysis.diagnostics.folds import Pooling
from reportgen.analysis.diagnostics.slices import Gap
from reportgen.analysis.metrics.registry import Registry
from reportgen.predictions import Overlap
from reportgen.results.data import ClassCount, Data, Task
from reportgen.results.decisions import OperatingPoint
from reportgen.results.estimates import Estimate, Metrics
from reportgen.results.judgement import Change, Comparison, PastRelease
from reportgen.results.model import ClassResult, ModelResult, Severity

PASSED: Final = "passed"
NOT_APPLICABLE: Final = "not-applicable"
FEW_ROWS = 30  # of a class; fewer can leave its recall open by more than ±17 points
_NAMED = 5  # classes or slices listed in one finding


@dataclass(frozen=True)
class AgainstBaseline:
    baseline: ModelResult
    comparisons: Sequence[Comparison]
    changes: Sequence[Change]


@dataclass(frozen=True)
class OnAnotherDataSet:
    """The same model on another data set."""

    data: Data
    metrics: Metrics


@dataclass(frozen=True)
class Evidence:
    """All that a check may read of one model on one data set."""

    task: Task
    data: Data
    registry: Registry
    model: ModelResult  # where it has runs, the one that is shown
    over_runs: Metrics  # the means over them; without runs, the model's own
    advice: OperatingPoint | None  # the one threshold that a finding may name
    gaps: Sequence[Gap]
    release: AgainstBaseline | None
    pooling: Pooling | None
    earlier: (
        OnAnotherDataSet | None
    )  # the training rows for a test set, the test set for external data
    overlap: Overlap | None
    history: Sequence[PastRelease]
    peaks: Mapping[str, Peak]  # by class; of two, under the positive one
    recall_before: Mapping[str, float]  # of each class, in the report that gave the threshold
    runs: Mapping[str, ModelResult]  # each one, checked by itself
    shown_run: str | None

    def defined(self, *keys: str) -> Estimate | None:
        """Returns the first of these metrics that has a value."""
        found = (self.model.metrics.get(key) for key in keys)
        return next((item for item in found if item and item.value is not None), None)

    @property
    def area(self) -> Estimate | None:
        """The ROC-AUC, or among many classes its macro average."""
        return self.defined("roc_auc", "roc_auc_macro")

    @property
    def cost(self) -> Estimate | None:
        """The expected cost, at the base rate in use if one was given."""
        return (self.model.at_prevalence or self.model).metrics.get("expected_cost")

    @property
    def true_classes(self) -> list[ClassResult]:
        return [item for item in self.model.classes if item.outcomes and rows_of(item)]

    @property
    def scarce_classes(self) -> list[ClassCount]:
        return [item for item in self.data.classes if 0 < item.effective_count < FEW_ROWS - 1e-9]


@dataclass(frozen=True)
class Found:
    severity: Severity
    figures: dict[str, Any]  # what its sentences in the catalogue receive


@dataclass(frozen=True)
class Remarked:
    """A fault too small to act on. The check passes, and the detail gives these figures."""

    figures: dict[str, Any]


def warning_if(matters: bool, figures: dict[str, Any]) -> Found | Remarked:
    return Found("warning", figures) if matters else Remarked(figures)


# None is for a check of something that was not asked for, which the report does not list.
Outcome = Found | Remarked | Literal["passed", "not-applicable"] | None


@dataclass(frozen=True)
class Check:
    code: str
    priority: int
    judge: Callable[[Evidence], Outcome]
    of_the_threshold: bool  # in a binary model with scores, another threshold would change it
    is_a_caveat: bool  # as a warning, it leaves a good model good on the whole


def check(
    priority: int, of_the_threshold: bool = False, is_a_caveat: bool = False
) -> Callable[[Callable[[Evidence], Outcome]], Check]:
    """Declares a check. Among findings of equal severity, the lowest `priority` comes first."""
    return lambda judge: Check(
        judge.__name__.replace("_", "-"), priority, judge, of_the_threshold, is_a_caveat
    )


def rows_of(result: ClassResult) -> int:
    assert result.outcomes
    return result.outcomes.caught + result.outcomes.missed


def listing(items: Sequence[dict[str, Any]], most: int = _NAMED) -> dict[str, Any]:
    """Returns the figures `listed` and `more`: the first few items, and how many are left."""
    return {"listed": list(items[:most]), "more": max(0, len(items) - most)}
