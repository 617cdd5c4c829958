"""From each model's summary to a leaderboard: groups, the metric to rank by, ranks and ties."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from reportgen.analysis.compare.comparison import SIGNIFICANCE
from reportgen.analysis.diagnostics.paradox import MINORITY_SIZE
from reportgen.analysis.inference.intervals import holm
from reportgen.inputs.settings import Settings
from reportgen.results.evaluation import ClassResult, MetricInfo
from reportgen.results.leaderboard import Group, Standing
from reportgen.zoo.jobs import ModelJob, TieJob

_LEADERS = 5
# By task and skew, in order of preference. The first that the most models have is taken.
_SUITABLE = {
    ("binary", True): ("average_precision", "mcc"),
    ("binary", False): ("roc_auc", "accuracy"),
    ("multiclass", True): ("f1_macro",),
    ("multiclass", False): ("accuracy",),
    ("multilabel", True): ("f1_macro", "average_precision_macro"),
    ("multilabel", False): ("f1_macro", "average_precision_macro"),
}


@dataclass(frozen=True, eq=False)
class Member:
    job: ModelJob
    summary: Mapping[str, Any]

    def value(self, key: str) -> float | None:
        value: float | None = self.summary["metrics"].get(key, {}).get("value")
        return value


class Contest:
    """Models on the same rows. Each meets only the best, so work grows with their number."""

    def __init__(
        self, members: Sequence[Member], settings: Settings, info: Mapping[str, MetricInfo]
    ) -> None:
        self._shared = members[0].summary
        self._metric, self._reason = self._choose_metric(members, settings)
        sign = -1 if info[self._metric].better == "higher" else 1
        self._order = {
            member: round(sign * value, 12)
            for member in members
            if (value := member.value(self._metric)) is not None
        }
        self._members = sorted(
            members, key=lambda m: (self._order.get(m, float("inf")), m.job.name)
        )
        self._ranked = self._members[: len(self._order)]

    def _choose_metric(self, members: Sequence[Member], settings: Settings) -> tuple[str, str]:
        def having(key: str) -> int:
            return sum(member.value(key) is not None for member in members)

        if settings.rank_by and having(settings.rank_by):
            return settings.rank_by, "option"
        if having("expected_cost"):
            return "expected_cost", "costs"
        shares = [share for share in self._shared["shares"] if share] or [1]
        is_skewed = len(shares) == 1 or min(shares) <= MINORITY_SIZE * max(shares)
        suitable = _SUITABLE[self._shared["task"], is_skewed]
        if is_skewed and (self._shared["data"]["base_rate"] or 0) > 0.5:
            suitable = ("roc_auc", "mcc")  # a common class's average precision is always near 1
        metric = max(suitable, key=having)
        if self._shared["task"] == "multilabel":
            return metric, "multilabel"
        return metric, "skewed" if is_skewed else "balanced"

    def _test(self, member: Member | None) -> TieJob:
        return TieJob(self._members[0].job, member.job if member else None, self._metric)

    def tests(self) -> list[TieJob]:
        return [self._test(member) for member in (None, *self._ranked[1:])]

    def standings(
        self, group: int, results: Mapping[str, Any], shown: Sequence[str]
    ) -> list[Standing]:
        tested = {
            m: results[key] for m in self._ranked[1:] if (key := self._test(m).key) in results
        }
        adjusted = dict(zip(tested, holm([own["p_value"] for own in tested.values()]), strict=True))
        ranks: dict[float, int] = {}
        standings = []
        for place, member in enumerate(self._members, 1):
            rank = ranks.setdefault(self._order[member], place) if member in self._order else None
            tied = adjusted[member] > SIGNIFICANCE if member in adjusted else None
            metrics = member.summary["metrics"]
            standings.append(
                Standing(
                    name=member.job.name,
                    group=group,
                    rank=rank,
                    tied_with_best=rank is not None and (rank == 1 or tied),
                    behind_best=tested.get(member, {}).get("difference"),
                    p_adjusted=adjusted.get(member),
                    risk=member.summary["risk"],
                    findings=member.summary["findings"],
                    metrics={key: metrics[key] for key in (self._metric, *shown)},
                    files=member.summary["files"],
                )
            )
        return standings

    def group(self, results: Mapping[str, Any], curve_of: Callable[[ModelJob], Any]) -> Group:
        # The best wins a tie on accuracy too, so another name means a real disagreement.
        accurate = max(self._members, key=lambda member: member.value("accuracy") or 0)
        leaders = (
            ClassResult(label=m.job.name, **curve_of(m.job)) for m in self._ranked[:_LEADERS]
        )
        return Group(
            task=self._shared["task"],
            classes=len(self._shared["shares"]),
            rank_by=self._metric,
            rank_reason=self._reason,
            best=self._ranked[0].job.name if self._ranked else None,
            most_accurate=accurate.job.name if accurate.value("accuracy") is not None else None,
            baseline=results.get(self._test(None).key, {}),
            curve_class=self._shared["curve_class"],
            leaders=tuple(leader for leader in leaders if leader.curve),
            **self._shared["data"],
        )

    @property
    def task(self) -> str:
        return str(self._shared["task"])


def contests(
    members: Sequence[Member], settings: Settings, info: Mapping[str, MetricInfo]
) -> list[Contest]:
    """The largest group first. Models on different data are never ranked together."""
    groups = defaultdict(list)
    for member in sorted(members, key=lambda member: member.job.name):
        groups[member.summary["same_rows"]].append(member)
    return [Contest(own, settings, info) for own in sorted(groups.values(), key=len, reverse=True)]
