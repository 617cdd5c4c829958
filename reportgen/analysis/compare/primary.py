"""The metrics that decide, named before any result is seen, and how much of each matters."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reportgen.analysis.decisions.tuning import MISSES_TARGET
from reportgen.analysis.diagnostics.paradox import MINORITY_SIZE
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.metrics.registry import Registry
from reportgen.results.data import Data, Task
from reportgen.results.estimates import Metrics

# By task and skew, in order of preference. The first that the most models have is taken.
_SUITABLE = {
    ("binary", True): ("average_precision", "mcc"),
    ("binary", False): ("roc_auc", "accuracy"),
    ("multiclass", True): ("f1_macro",),
    ("multiclass", False): ("accuracy",),
    ("multilabel", True): ("f1_macro", "average_precision_macro"),
    ("multilabel", False): ("f1_macro", "average_precision_macro"),
}
_FOR_MIXED_TASKS = {True: ("mcc", "accuracy"), False: ("accuracy",)}  # by skew
_LOSS_THAT_MATTERS, _SHARE_THAT_MATTERS, _LEAST_THAT_MATTERS = 0.02, 0.05, 0.005
_KEY_METRICS = 4


@dataclass(frozen=True)
class ClassMix:
    """A data set's task and class shares, on which the choice of metric rests."""

    task: Task
    shares: Sequence[float]
    base_rate: float | None

    @classmethod
    def of(cls, task: Task, data: Data) -> "ClassMix":
        return cls(task, [item.share for item in data.classes], data.base_rate)

    @property
    def is_skewed(self) -> bool:
        shares = [share for share in self.shares if share] or [1]
        return len(shares) == 1 or min(shares) <= MINORITY_SIZE * max(shares)

    @property
    def suitable(self) -> tuple[str, ...]:
        """The metrics that suit such rows, in order of preference."""
        if self.is_skewed and (self.base_rate or 0) > 0.5:
            return "roc_auc", "mcc"  # a common class's average precision is always near 1
        return _SUITABLE[self.task, self.is_skewed]


class Primary(NamedTuple):
    """The metric that decides, and the code of the reason for it."""

    key: str
    reason: str


def count_judged(results: Iterable[Metrics], key: str) -> int:
    """Returns how many of the results have a value of this metric, or miss its target."""
    found = (metrics[key] for metrics in results if key in metrics)
    return sum(item.value is not None or item.reason == MISSES_TARGET for item in found)


def primary_metric(
    results: Sequence[tuple[ClassMix, Metrics]], registry: Registry, rank_by: str | None
) -> Primary:
    """Returns the metric that chooses among models, from each one's results on each data set."""

    def having(key: str) -> int:
        return count_judged((metrics for _, metrics in results), key)

    if rank_by and having(rank_by):
        return Primary(rank_by, "option")
    if registry.tuned and having(registry.tuned.key):
        return Primary(registry.tuned.key, "costs" if registry.costs else "target")
    if having("expected_cost"):
        return Primary("expected_cost", "costs")
    # The most demanding data set decides: a skewed one, and above all a common positive class.
    every = [rows for rows, _ in results]
    rows = max(every, key=lambda rows: (rows.is_skewed, (rows.base_rate or 0) > 0.5))
    if len({item.task for item in every}) > 1:
        return Primary(max(_FOR_MIXED_TASKS[rows.is_skewed], key=having), "mixed")
    reason = "skewed" if rows.is_skewed else "balanced"
    return Primary(
        max(rows.suitable, key=having), rows.task if rows.task == "multilabel" else reason
    )


def key_metrics(rows: ClassMix, is_known: Callable[[str], bool]) -> tuple[str, ...]:
    """Returns the few metrics of a first page. Accuracy is one only where it is a fair summary."""
    if rows.task == "multilabel":
        keys = ["recall_macro", "precision_macro", *rows.suitable]
    elif rows.task == "multiclass":
        first = "balanced_accuracy" if rows.is_skewed else "accuracy"
        keys = [first, "f1_macro", "mcc", "roc_auc_macro"]
    elif rows.is_skewed:
        of_the_rare = (
            ["specificity", "npv"] if (rows.base_rate or 0) > 0.5 else ["recall", "precision"]
        )
        keys = [*of_the_rare, "expected_cost", *rows.suitable]
    else:
        keys = ["expected_cost", "accuracy", "recall", "precision", "roc_auc"]
    return tuple(filter(is_known, keys))[:_KEY_METRICS]


def release_metrics(
    rows: ClassMix, registry: Registry, rank_by: str | None, is_known: Callable[[str], bool]
) -> tuple[str, ...]:
    """Returns the metrics that decide a release: one of its decisions and one of its scores."""
    if rows.task == "binary":
        decisions = ["expected_cost", "f_beta", "mcc"]
        ranking = [rows.suitable[0]]
    else:
        decisions = ["f_beta_macro", "f1_macro"]
        ranking = ["roc_auc_macro" if rows.task == "multiclass" else "average_precision_macro"]
    if rank_by in registry.by_key:
        (decisions if is_of_decisions(rank_by, registry) else ranking).insert(0, rank_by)
    return tuple(key for keys in (decisions, ranking) for key in [*filter(is_known, keys)][:1])


def is_of_decisions(key: str, registry: Registry) -> bool:
    """True if the metric judges the decisions at today's threshold."""
    metric = registry.by_key[key]
    return metric.needs == "decisions" and metric is not registry.tuned


def loss_that_matters(metric: Metric, value: float) -> float:
    """
    Returns the smallest loss in the metric that is worth acting on. That is two points, or less
    where they would add half to the errors or take a tenth of the value. A cost or a loss has no
    such scale, so there it is a twentieth.
    """
    if metric.better == "lower":
        return _SHARE_THAT_MATTERS * abs(value)
    scaled = min((metric.limits[1] - value) / 2, 2 * _SHARE_THAT_MATTERS * abs(value))
    return min(_LOSS_THAT_MATTERS, max(_LEAST_THAT_MATTERS, scaled))
