"""Models on the same rows: the tests that their ranking needs, and its table."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from reportgen.analysis.compare.primary import Primary
from reportgen.analysis.judgement.choice import Contest
from reportgen.analysis.judgement.ranking import Place, places
from reportgen.analysis.metrics.declaration import Use
from reportgen.analysis.metrics.registry import Registry
from reportgen.analysis.metrics.tuned import aim_of
from reportgen.results.decisions import TUNED
from reportgen.results.entries import Tie
from reportgen.results.judgement import ModelChoice
from reportgen.results.leaderboard import AgainstInUse, Fact, RankingGroup, Standing
from reportgen.results.model import ClassResult
from reportgen.zoo.jobs import (
    CommonestAnswerJob,
    ModelAndDatasets,
    ModelJob,
    RankingJob,
    RankingResult,
    TieJob,
)
from reportgen.zoo.summary import CommonestAnswerMetrics, DatasetSummary

_MOST_CURVES = 5
RankingResults = Mapping[str, RankingResult]  # by the keys of their jobs


@dataclass(frozen=True, eq=False)
class Member:
    job: ModelJob
    files: tuple[str, ...]
    result: DatasetSummary

    @property
    def with_dataset(self) -> ModelAndDatasets:
        return ModelAndDatasets(self.job, (self.result.dataset,))


def on_the_same_rows(members: Sequence[Member]) -> list[list[Member]]:
    """
    Returns the groups that share their rows, the largest first. Only those are ranked together.
    """
    groups = defaultdict(list)
    for member in sorted(members, key=lambda member: member.job.name):
        groups[member.result.rows.fingerprint].append(member)
    return sorted(groups.values(), key=len, reverse=True)


class Ranking:
    """Models on the same rows. Each meets only the best, so work grows with their number."""

    def __init__(
        self,
        members: Sequence[Member],
        dataset: str | None,
        primary: Primary,
        registry: Registry,
        in_use: str | None,
    ) -> None:
        self.dataset, self.rows = dataset, members[0].result.rows
        self._registry, (self.metric, self._reason) = registry, primary
        self.members = {member.job.name: member for member in members}
        entries = {name: {dataset: member.result.entry} for name, member in self.members.items()}
        self.contest = Contest(entries, [dataset], primary, registry, in_use)
        self._ranked = [self.members[name] for name in self.contest.ranks]
        unranked = (m for m in members if m.job.name not in self.contest.ranks)
        self._members = [*self._ranked, *unranked]
        self._best, self._commonest_answer = (
            self._members[0].job.name,
            CommonestAnswerJob(self._members[0].with_dataset),
        )
        self.usual_runs = statistics.median_high(member.result.runs for member in members)

    def _against(self, best: str | None) -> dict[str, TieJob]:
        """Returns the test of each other ranked model against this one."""
        return {
            name: TieJob(
                self.members[name].with_dataset, self.members[best].with_dataset, self.metric
            )
            for name in self.contest.ranks
            if best and name != best
        }

    def _ties(self, best: str | None, results: RankingResults) -> dict[str, Tie]:
        found = {name: results.get(test.key) for name, test in self._against(best).items()}
        return {name: tie for name, tie in found.items() if isinstance(tie, Tie)}

    def tests(self, to_choose: bool) -> list[RankingJob]:
        """
        Returns the tests to run: against the best, and for a choice also against the best that is
        fit and the model in use.
        """
        leaders = dict.fromkeys(
            [self._best, *([self.contest.leader, self.contest.in_use] * to_choose)]
        )
        return [
            self._commonest_answer,
            *(test for name in leaders for test in self._against(name).values()),
        ]

    def choice(self, results: RankingResults, facts: Sequence[Fact]) -> ModelChoice | None:
        if len(self.members) == 1:
            return None
        ties = self._ties(self.contest.leader, results)
        return self.contest.choice(self.rows.count, ties, {}, facts, self._against_in_use(results))

    def _against_in_use(self, results: RankingResults) -> dict[str, AgainstInUse]:
        ties, with_leader = (
            self._ties(n, results) for n in (self.contest.in_use, self.contest.leader)
        )
        return self.contest.against_in_use(ties, with_leader)

    def standings(self, group: int, results: RankingResults) -> list[Standing]:
        placed = places(self.contest.ranks, self._ties(self._best, results))
        against = self._against_in_use(results)
        goal, is_tuned = self._registry.goal, self.metric.startswith(TUNED)
        aim = [aim_of(goal, self._registry.costs).key] if goal and is_tuned else []
        keys = (self.metric, *aim, *self._registry.used_for(Use.HEADLINE, self.rows.task))

        def standing(member: Member) -> Standing:
            figures = (is_tuned and member.result.for_the_goal) or member.result.today
            return Standing(
                name=member.job.name,
                group=group,
                **vars(placed.get(member.job.name, Place())),
                **figures.model_dump(exclude={"metrics"}),
                metrics={key: figures.metrics[key] for key in keys},
                files=member.files,
                runs=member.result.runs,
                against_in_use=against.get(member.job.name),
            )

        return list(map(standing, self._members))

    def group(
        self,
        results: RankingResults,
        curve_of: Callable[[Member], ClassResult | None],
        chosen: str | None,
    ) -> RankingGroup:
        def accuracy(member: Member) -> float | None:
            return member.result.entry.value("accuracy")

        # The best wins a tie on accuracy too, so another name means a real disagreement.
        accurate = max(self._members, key=lambda member: accuracy(member) or 0)
        drawn = sorted(self._ranked, key=lambda member: member.job.name != chosen)[:_MOST_CURVES]
        leaders = (curve_of(member) for member in self._ranked if member in drawn)
        rows, commonest = self.rows, results.get(self._commonest_answer.key)
        return RankingGroup(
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
            most_accurate=None if accuracy(accurate) is None else accurate.job.name,
            baseline=commonest.metrics if isinstance(commonest, CommonestAnswerMetrics) else {},
            curve_class=rows.curve_class,
            leaders=tuple(leader for leader in leaders if leader and leader.curve),
            runs=self.usual_runs,
            truth_column=rows.truth_column,
            has_training_rows=any(m.result.rows.has_training_rows for m in self._members),
        )
