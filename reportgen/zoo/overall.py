"""The standing over several data sets. Skipping a hard one must never help a model."""

import statistics
from collections.abc import Iterator, Sequence

from reportgen.analysis.metrics.registry import Registry
from reportgen.results.estimates import Estimate
from reportgen.results.leaderboard import Lack, OverallBasis, OverallStanding
from reportgen.zoo.jobs import Entered, OverallJob, Test
from reportgen.zoo.metric_choice import RankBy
from reportgen.zoo.ranking import Contest, Measurements, Place, places, ranks
from reportgen.zoo.summary import Overall

_ALIKE = 1.1  # base rates within a tenth of each other differ as samples of one source do


class OverallContest:
    def __init__(
        self, datasets: Sequence[Sequence[Contest]], rank_by: RankBy, registry: Registry
    ) -> None:
        """Of each data set's contests, the first is on the rows that most models have."""
        self._rank_by = rank_by
        self._models = {n: m for own in datasets for c in own for n, m in c.members.items()}
        self._counted = [own for own in datasets if self._counts(own[0])]
        self._uncounted = [own[0].dataset for own in datasets if not self._counts(own[0])]
        self._contests = [own[0] for own in self._counted]
        self._means = {
            name: statistics.fmean(contest.values[name] for contest in self._contests)
            for name in self._models
            if self._contests and all(name in contest.values for contest in self._contests)
        }
        self._ranks = ranks(self._means, registry.by_key[rank_by.metric].better)

    def _counts(self, contest: Contest) -> bool:
        """One model's extra data set does not take the others' ranks away."""
        is_common = 2 * len(contest.values) >= len(self._models)
        return is_common and contest.metric == self._rank_by.metric

    def _entered(self, name: str) -> Entered:
        datasets = tuple(contest.members[name].result.dataset for contest in self._contests)
        return Entered(self._models[name].job, datasets)

    def _test(self, name: str) -> OverallJob:
        best, metric = self._entered(next(iter(self._ranks))), self._rank_by.metric
        examples = tuple(contest.rows.fingerprint for contest in self._contests)
        return OverallJob(self._entered(name), best, metric, examples)

    def tests(self) -> list[Test]:
        return list(map(self._test, self._ranks))

    def _lacks(self, name: str) -> Iterator[Lack]:
        for contest, *apart in self._counted:
            if name not in contest.members:
                is_apart = any(name in other.members for other in apart)
                yield Lack(dataset=contest.dataset, kind="other-rows" if is_apart else "absent")
            elif name not in contest.values:
                yield Lack(dataset=contest.dataset, kind="undefined")
            elif contest.members[name].result.runs < contest.usual_runs:
                yield Lack(dataset=contest.dataset, kind="fewer-runs")

    def standings(self, results: Measurements) -> tuple[OverallStanding, ...]:
        found = {name: results.get(self._test(name).key) for name in self._ranks}
        measured = {name: item for name, item in found.items() if isinstance(item, Overall)}
        placed = places(self._ranks, {name: m.tie for name, m in measured.items() if m.tie})
        means = {name: Estimate(value=value) for name, value in self._means.items()}
        means |= {name: item.mean for name, item in measured.items()}
        return tuple(
            OverallStanding(
                name=name,
                **vars(placed.get(name, Place())),
                mean=means.get(name),
                lacks=tuple(self._lacks(name)),
                files=self._models[name].files,
            )
            for name in (*self._ranks, *sorted(self._models.keys() - self._ranks.keys()))
        )

    def _mixes_base_rates(self) -> bool:
        """The metric depends on them if what a model without skill would score does."""
        if not self._ranks:
            return False
        best, key = next(iter(self._ranks)), self._rank_by.metric
        results = [contest.members[best].result for contest in self._contests]
        rates = [result.rows.base_rate or min(result.rows.shares) for result in results]
        levels = {result.metrics[key].no_skill for result in results}
        is_steady = None not in levels and len({round(level or 0, 9) for level in levels}) == 1
        return max(rates) > _ALIKE * min(rates) and not is_steady

    def basis(self) -> OverallBasis:
        return OverallBasis(
            rank_by=self._rank_by.metric,
            rank_reason=self._rank_by.reason,
            counted=tuple(contest.dataset for contest in self._contests),
            uncounted=tuple(self._uncounted),
            mixes_base_rates=self._mixes_base_rates(),
        )
