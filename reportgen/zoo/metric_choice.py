"""What a zoo ranks by: the primary metric of a report, made to suit all its data sets."""

from collections.abc import Sequence
from typing import NamedTuple

from reportgen.analysis.compare.primary import Rows, primary_metric
from reportgen.analysis.metrics.registry import Registry
from reportgen.zoo.summary import Result

_FOR_MIXED_TASKS = {True: ("mcc", "accuracy"), False: ("accuracy",)}  # by skew


class RankBy(NamedTuple):
    metric: str
    reason: str


def choose(results: Sequence[Result], registry: Registry, asked: str | None) -> RankBy:
    def having(key: str) -> int:
        return sum(result.value(key) is not None for result in results)

    every = [Rows(item.rows.task, item.rows.shares, item.rows.base_rate) for item in results]
    # The most demanding data set decides: a skewed one, and above all a common positive class.
    rows = max(every, key=lambda rows: (rows.is_skewed, (rows.base_rate or 0) > 0.5))
    chosen = RankBy(*primary_metric(rows, registry, asked, having))
    if len({item.task for item in every}) > 1 and chosen.reason not in (
        "option",
        "costs",
        "target",
    ):
        return RankBy(max(_FOR_MIXED_TASKS[rows.is_skewed], key=having), "mixed")
    return chosen
