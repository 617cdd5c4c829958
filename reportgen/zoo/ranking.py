"""Models on the same rows: their ranks, and who is tied with the best."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from reportgen.analysis.inference.intervals import SIGNIFICANCE
from reportgen.analysis.inference.several import against_the_best
from reportgen.analysis.metrics.declaration import Use
from reportgen.analysis.metrics.registry import Registry
from reportgen.analysis.metrics.tuned import aim_of
from reportgen.results.decisions import TUNED
from reportgen.results.estimates import Estimate
from reportgen.results.leaderboard import Group, Standing
from reportgen.results.model import ClassResult
from reportgen.zoo.jobs import Entered, FloorJob, Measurement, ModelJob, Test, TieJob
from reportgen.zoo.metric_choice import RankBy
from reportgen.zoo.summary import Floor, Result, Tie

_LEADERS = 5
Measurements = Mapping[str, Measurement]  # by the keys of their jobs


@dataclass(frozen=True, eq=False)
class Member:
    job: ModelJob
    files: tuple[str, ...]
    result: Result

    @property
    def entered(self) -> Entered:
        return Entered(self.job, (self.result.dataset,))


@dataclass(frozen=True)
class Place:
    rank: int | None = None
    tied_with_best: bool | None = False
    behind_best: Estimate | None = None
    p_adjusted: float | None = None


def ranks(values: Mapping[str, float], better: str | None) -> dict[str, int]:
    """
    The best first. Equal values share a rank.

    >>> ranks({"c": 0.2, "b": 0.9, "a": 0.9}, "higher")
    {'a': 1, 'b': 1, 'c': 3}
    """
    sign = -1 if better == "higher" else 1
    order = sorted((round(sign * value, 12), name) for name, value in values.items())
    first: dict[float, int] = {}
    return {name: first.setdefault(value, at) for at, (value, name) in enumerate(order, 1)}


def places(ranked: Mapping[str, int], ties: Mapping[str, Tie]) -> dict[str, Place]:
    """Whether a model is tied is unknown if its test was lost."""
    adjusted = dict(
        zip(ties, against_the_best([tie.p_value for tie in ties.values()]), strict=True)
    )
    return {
        name: Place(
            rank, rank == 1 or adjusted[name] > SIGNIFICANCE, tie.difference, adjusted[name]
        )
        if (tie := ties.get(name))
        else Place(rank, rank == 1 or None)
        for name, rank in ranked.items()
    }


def on_the_same_rows(members: Sequence[Member]) -> list[list[Member]]:
    """The largest group first. Models on different data are never ranked together."""
    groups = defaultdict(list)
    for member in sorted(members, key=lambda member: member.job.name):
        groups[member.result.rows.fingerprint].append(member)
    return sorted(groups.values(), key=len, reverse=True)


class Contest:
    """Models on the same rows. Each meets only the best, so work grows with their number."""

    def __init__(
        self, members: Sequence[Member], dataset: str | None, rank_by: RankBy, registry: Registry
    ) -> None:
        self.dataset, self.rows = dataset, members[0].result.rows
        self._registry, (self.metric, self._reason) = registry, rank_by
        self.values = {
            member.job.name: value
            for member in members
            if (value := member.result.value(self.metric)) is not None
        }
        self._ranks = ranks(self.values, registry.by_key[self.metric].better)
        self.members = {member.job.name: member for member in members}
        self._ranked = [self.members[name] for name in self._ranks]
        self._members = [*self._ranked, *(m for m in members if m.job.name not in self._ranks)]
        self._floor = FloorJob(self._members[0].entered)
        self.usual_runs = statistics.median_high(member.result.runs for member in members)

    @property
    def _today(self) -> list[str]:
        """A tuned metric's counterpart at today's threshold."""
        goal, costs = self._registry.goal, self._registry.costs
        return [aim_of(goal, costs).key] if goal and self.metric.startswith(TUNED) else []

    def _test(self, member: Member) -> TieJob:
        return TieJob(member.entered, self._members[0].entered, self.metric)

    def tests(self) -> list[Test]:
        return [self._floor, *map(self._test, self._ranked[1:])]

    def standings(self, group: int, results: Measurements) -> list[Standing]:
        found = {m.job.name: results.get(self._test(m).key) for m in self._ranked[1:]}
        placed = places(self._ranks, {name: t for name, t in found.items() if isinstance(t, Tie)})
        keys = (self.metric, *self._today, *self._registry.used_for(Use.HEADLINE, self.rows.task))
        return [
            Standing(
                name=member.job.name,
                group=group,
                **vars(placed.get(member.job.name, Place())),
                risk=member.result.risk,
                findings=member.result.findings,
                metrics={key: member.result.metrics[key] for key in keys},
                files=member.files,
                runs=member.result.runs,
                threshold=member.result.recommended if self._today else None,
            )
            for member in self._members
        ]

    def group(
        self, results: Measurements, curve_of: Callable[[Member], ClassResult | None]
    ) -> Group:
        # The best wins a tie on accuracy too, so another name means a real disagreement.
        accurate = max(self._members, key=lambda member: member.result.value("accuracy") or 0)
        leaders = (curve_of(member) for member in self._ranked[:_LEADERS])
        rows, floor = self.rows, results.get(self._floor.key)
        return Group(
            dataset=self.dataset,
            task=rows.task,
            rows=rows.count,
            classes=len(rows.shares),
            positive=rows.positive,
            base_rate=rows.base_rate,
            majority_label=rows.majority_label,
            rank_by=self.metric,
            rank_reason=self._reason,
            best=self._ranked[0].job.name if self._ranked else None,
            most_accurate=None if accurate.result.value("accuracy") is None else accurate.job.name,
            baseline=floor.metrics if isinstance(floor, Floor) else {},
            curve_class=rows.curve_class,
            leaders=tuple(leader for leader in leaders if leader and leader.curve),
            runs=self.usual_runs,
            truth_column=rows.truth_column,
            has_training_rows=any(m.result.rows.has_training_rows for m in self._members),
        )
