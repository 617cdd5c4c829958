"""From each model's summary to a leaderboard: groups, the metric to rank by, ranks and ties."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from reportgen.analysis.diagnostics.paradox import MINORITY_SIZE
from reportgen.analysis.inference.intervals import SIGNIFICANCE, holm
from reportgen.analysis.metrics.declaration import Use
from reportgen.analysis.metrics.registry import Registry
from reportgen.inputs.settings import Settings
from reportgen.results.evaluation import ClassResult
from reportgen.results.leaderboard import Group, Standing
from reportgen.zoo.jobs import FloorJob, ModelJob, TieJob
from reportgen.zoo.summary import Floor, Summary, Tie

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
Results = Mapping[str, Tie | Floor]  # by the keys of their jobs


@dataclass(frozen=True, eq=False)
class Member:
    job: ModelJob
    summary: Summary


class Contest:
    """Models on the same rows. Each meets only the best, so work grows with their number."""

    def __init__(self, members: Sequence[Member], settings: Settings) -> None:
        self._rows, self._registry = members[0].summary.rows, Registry.of(settings)
        self._metric, self._reason = self._choose_metric(members, settings)
        sign = -1 if self._registry.by_key[self._metric].better == "higher" else 1
        self._order = {
            member: round(sign * value, 12)
            for member in members
            if (value := member.summary.value(self._metric)) is not None
        }
        self._members = sorted(
            members, key=lambda m: (self._order.get(m, float("inf")), m.job.name)
        )
        self._ranked = self._members[: len(self._order)]
        self._floor = FloorJob(self._members[0].job)

    def _choose_metric(self, members: Sequence[Member], settings: Settings) -> tuple[str, str]:
        def having(key: str) -> int:
            return sum(member.summary.value(key) is not None for member in members)

        if settings.rank_by and having(settings.rank_by):
            return settings.rank_by, "option"
        if having("expected_cost"):
            return "expected_cost", "costs"
        shares = [share for share in self._rows.shares if share] or [1]
        is_skewed = len(shares) == 1 or min(shares) <= MINORITY_SIZE * max(shares)
        suitable = _SUITABLE[self._rows.task, is_skewed]
        if is_skewed and (self._rows.base_rate or 0) > 0.5:
            suitable = ("roc_auc", "mcc")  # a common class's average precision is always near 1
        metric = max(suitable, key=having)
        if self._rows.task == "multilabel":
            return metric, "multilabel"
        return metric, "skewed" if is_skewed else "balanced"

    def _test(self, member: Member) -> TieJob:
        return TieJob(member.job, self._members[0].job, self._metric)

    def tests(self) -> list[TieJob | FloorJob]:
        return [self._floor, *map(self._test, self._ranked[1:])]

    def standings(self, group: int, results: Results) -> list[Standing]:
        found = {member: results.get(self._test(member).key) for member in self._ranked[1:]}
        ties = {member: tie for member, tie in found.items() if isinstance(tie, Tie)}
        adjusted = dict(zip(ties, holm([tie.p_value for tie in ties.values()]), strict=True))
        keys = (self._metric, *self._registry.used_for(Use.HEADLINE, self._rows.task))
        ranks: dict[float, int] = {}
        standings = []
        for place, member in enumerate(self._members, 1):
            rank = ranks.setdefault(self._order[member], place) if member in self._order else None
            tied = adjusted[member] > SIGNIFICANCE if member in adjusted else None
            standings.append(
                Standing(
                    name=member.job.name,
                    group=group,
                    rank=rank,
                    tied_with_best=rank is not None and (rank == 1 or tied),
                    behind_best=ties[member].difference if member in ties else None,
                    p_adjusted=adjusted.get(member),
                    risk=member.summary.risk,
                    findings=member.summary.findings,
                    metrics={key: member.summary.metrics[key] for key in keys},
                    files=member.summary.files,
                )
            )
        return standings

    def group(self, results: Results, curve_of: Callable[[ModelJob], ClassResult | None]) -> Group:
        # The best wins a tie on accuracy too, so another name means a real disagreement.
        accurate = max(self._members, key=lambda member: member.summary.value("accuracy") or 0)
        leaders = (curve_of(member.job) for member in self._ranked[:_LEADERS])
        rows, floor = self._rows, results.get(self._floor.key)
        return Group(
            task=rows.task,
            rows=rows.count,
            classes=len(rows.shares),
            positive=rows.positive,
            base_rate=rows.base_rate,
            majority_label=rows.majority_label,
            rank_by=self._metric,
            rank_reason=self._reason,
            best=self._ranked[0].job.name if self._ranked else None,
            most_accurate=None if accurate.summary.value("accuracy") is None else accurate.job.name,
            baseline=floor.metrics if isinstance(floor, Floor) else {},
            curve_class=rows.curve_class,
            leaders=tuple(leader for leader in leaders if leader and leader.curve),
        )


def contests(members: Sequence[Member], settings: Settings) -> list[Contest]:
    """The largest group first. Models on different data are never ranked together."""
    groups = defaultdict(list)
    for member in sorted(members, key=lambda member: member.job.name):
        groups[member.summary.rows.fingerprint].append(member)
    return [Contest(group, settings) for group in sorted(groups.values(), key=len, reverse=True)]
