"""The one place that chooses what to rank by."""

from collections.abc import Sequence
from typing import NamedTuple

from reportgen.analysis.diagnostics.paradox import MINORITY_SIZE
from reportgen.zoo.summary import Result, Rows

# By task and skew, in order of preference. The first that the most models have is taken.
_SUITABLE = {
    ("binary", True): ("average_precision", "mcc"),
    ("binary", False): ("roc_auc", "accuracy"),
    ("multiclass", True): ("f1_macro",),
    ("multiclass", False): ("accuracy",),
    ("multilabel", True): ("f1_macro", "average_precision_macro"),
    ("multilabel", False): ("f1_macro", "average_precision_macro"),
}
_FOR_MIXED_TASKS = {True: ("mcc", "accuracy"), False: ("accuracy",)}


class RankBy(NamedTuple):
    metric: str
    reason: str


def _is_skewed(rows: Rows) -> bool:
    shares = [share for share in rows.shares if share] or [1]
    return len(shares) == 1 or min(shares) <= MINORITY_SIZE * max(shares)


def choose(results: Sequence[Result], asked: str | None) -> RankBy:
    """One metric for all these results, which may be on several data sets."""

    def having(key: str) -> int:
        return sum(result.value(key) is not None for result in results)

    if asked and having(asked):
        return RankBy(asked, "option")
    if having("expected_cost"):
        return RankBy("expected_cost", "costs")
    skewed = [result.rows for result in results if _is_skewed(result.rows)]
    task, *other_tasks = {result.rows.task for result in results}
    if other_tasks:
        return RankBy(max(_FOR_MIXED_TASKS[bool(skewed)], key=having), "mixed")
    suitable = _SUITABLE[task, bool(skewed)]
    if any((rows.base_rate or 0) > 0.5 for rows in skewed):
        suitable = ("roc_auc", "mcc")  # a common class's average precision is always near 1
    reason = "multilabel" if task == "multilabel" else "skewed" if skewed else "balanced"
    return RankBy(max(suitable, key=having), reason)
