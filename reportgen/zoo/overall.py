"""The standing over several data sets. Skipping a hard one must never help a model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from reportgen.analysis.compare.primary import Primary, count_judged
from reportgen.analysis.judgement.choice import Contest
from reportgen.analysis.judgement.ranking import Place, places
from reportgen.analysis.metrics.registry import Registry
from reportgen.results.entries import Entry, Tie
from reportgen.results.estimates import Estimate
from reportgen.results.judgement import ModelChoice
from reportgen.results.leaderboard import AgainstInUse, Fact, Lack, OverallBasis, OverallStanding
from reportgen.zoo.jobs import ModelAndDatasets, OverallJob, RankingJob
from reportgen.zoo.ranking import Ranking, RankingResults
from reportgen.zoo.summary import OverallMean

_ALIKE_BASE_RATES = (
    1.1  # base rates within a tenth of each other differ as samples of one source do
)


def _entries(datasets: Sequence[Sequence[Ranking]]) -> dict[str, dict[str | None, Entry]]:
    """Returns entries by model and data set. Those on other rows than most lose their figures."""
    entries = defaultdict[str, dict[str | None, Entry]](dict)
    for usual, *apart in datasets:
        for ranking in (usual, *apart):
            for name, member in ranking.members.items():
                changes = None if ranking is usual else {"metrics": dict[str, Estimate]()}
                entries[name][usual.dataset] = member.result.entry.model_copy(update=changes)
    return dict(entries)


class OverallRanking:
    def __init__(
        self,
        datasets: Sequence[Sequence[Ranking]],
        primary: Primary,
        registry: Registry,
        in_use: str | None,
    ) -> None:
        """Of each data set's rankings, the first is on the rows that most models have."""
        self._primary = primary
        self._models = {n: m for own in datasets for r in own for n, m in r.members.items()}
        self._counted = [own for own in datasets if self._counts(own[0])]
        self._uncounted = [own[0].dataset for own in datasets if not self._counts(own[0])]
        self._rankings = [own[0] for own in self._counted]
        names = [ranking.dataset for ranking in self._rankings]
        self.contest = Contest(_entries(datasets), names, primary, registry, in_use)
        self._ranks = self.contest.ranks
        self._best = next(iter(self._ranks), None)

    def _counts(self, ranking: Ranking) -> bool:
        results = (member.result.entry.metrics for member in ranking.members.values())
        is_common = Contest.counts(count_judged(results, self._primary.key), len(self._models))
        return is_common and ranking.metric == self._primary.key

    def _with_datasets(self, name: str) -> ModelAndDatasets:
        datasets = tuple(ranking.members[name].result.dataset for ranking in self._rankings)
        return ModelAndDatasets(self._models[name].job, datasets)

    def _against(self, best: str | None) -> dict[str, OverallJob]:
        """Returns the test of each ranked model against this one, whose own gives only its mean."""
        examples = tuple(ranking.rows.fingerprint for ranking in self._rankings)
        return {
            name: OverallJob(
                self._with_datasets(name), self._with_datasets(best), self._primary.key, examples
            )
            for name in self._ranks
            if best
        }

    def tests(self) -> list[RankingJob]:
        leaders = dict.fromkeys([self._best, self.contest.leader, self.contest.in_use])
        return [test for name in leaders for test in self._against(name).values()]

    def _measured(
        self, best: str | None, results: RankingResults
    ) -> tuple[dict[str, Tie], dict[str, Estimate]]:
        """Returns each model's test against this one, and each model's mean."""
        found = {name: results.get(test.key) for name, test in self._against(best).items()}
        measured = {name: item for name, item in found.items() if isinstance(item, OverallMean)}
        ties = {name: item.tie for name, item in measured.items() if item.tie}
        return ties, {name: item.mean for name, item in measured.items()}

    def choice(self, results: RankingResults, facts: Sequence[Fact]) -> ModelChoice | None:
        if len(self._models) == 1 or not self._rankings:
            return None
        ties, _ = self._measured(self.contest.leader, results)
        _, means = self._measured(self._best, results)
        rows, against = self._rankings[0].rows.count, self._against_in_use(results)
        return self.contest.choice(rows, ties, means, facts, against)

    def _against_in_use(self, results: RankingResults) -> dict[str, AgainstInUse]:
        contest = self.contest
        ties, with_leader = (
            self._measured(n, results)[0] for n in (contest.in_use, contest.leader)
        )
        return contest.against_in_use(ties, with_leader)

    def _lacks(self, name: str) -> Iterator[Lack]:
        for ranking, *apart in self._counted:
            if name not in ranking.members:
                is_apart = any(name in other.members for other in apart)
                yield Lack(dataset=ranking.dataset, kind="other-rows" if is_apart else "absent")
            elif name not in ranking.contest.ranks:
                yield Lack(dataset=ranking.dataset, kind="undefined")
            elif ranking.members[name].result.runs < ranking.usual_runs:
                yield Lack(dataset=ranking.dataset, kind="fewer-runs")

    def standings(self, results: RankingResults) -> tuple[OverallStanding, ...]:
        ties, measured = self._measured(self._best, results)
        placed, against = places(self._ranks, ties), self._against_in_use(results)
        means = {name: self.contest.estimates[name] for name in self._ranks} | measured
        return tuple(
            OverallStanding(
                name=name,
                **vars(placed.get(name, Place())),
                mean=means.get(name),
                lacks=tuple(self._lacks(name)),
                files=self._models[name].files,
                against_in_use=against.get(name),
            )
            for name in (*self._ranks, *sorted(self._models.keys() - self._ranks.keys()))
        )

    def _mixes_base_rates(self) -> bool:
        """
        Returns whether the base rates differ and the metric depends on them, as it does if what a
        model without skill would score does.
        """
        if not self._best:
            return False
        key = self._primary.key
        results = [ranking.members[self._best].result for ranking in self._rankings]
        rates = [result.rows.base_rate or min(result.rows.shares) for result in results]
        levels = {result.entry.metrics[key].no_skill for result in results}
        is_steady = None not in levels and len({round(level or 0, 9) for level in levels}) == 1
        return max(rates) > _ALIKE_BASE_RATES * min(rates) and not is_steady

    def basis(self) -> OverallBasis:
        return OverallBasis(
            rank_by=self._primary.key,
            rank_reason=self._primary.reason,
            counted=tuple(ranking.dataset for ranking in self._rankings),
            uncounted=tuple(self._uncounted),
            mixes_base_rates=self._mixes_base_rates(),
        )
