"""Sorts the models' results into data sets and rankings, with an overall one over several."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from reportgen.analysis.compare import primary
from reportgen.analysis.judgement.choice import Contest
from reportgen.analysis.metrics.registry import Registry
from reportgen.inputs.settings import Settings
from reportgen.results.judgement import ModelChoice, ShippedPoint
from reportgen.results.leaderboard import DataSetBoard, Fact, RankingGroup
from reportgen.results.model import ClassResult
from reportgen.zoo.jobs import ModelJob, RankingJob
from reportgen.zoo.overall import OverallRanking
from reportgen.zoo.ranking import Member, Ranking, RankingResults, on_the_same_rows
from reportgen.zoo.summary import ModelSummary


class Tournament:
    def __init__(
        self, summaries: Mapping[ModelJob, ModelSummary], settings: Settings, facts: Sequence[Fact]
    ) -> None:
        self._asked, self._registry, self._facts = settings.rank_by, Registry.of(settings), facts
        self.in_use = settings.baseline if isinstance(settings.baseline, str) else None
        members = [
            Member(job, summary.files, result)
            for job, summary in sorted(summaries.items(), key=lambda item: item[0].name)
            for result in summary.results
        ]
        self.overall: OverallRanking | None = None
        if len(members) == len(summaries):
            groups = on_the_same_rows(members)
            self._datasets = [
                [
                    Ranking(g, _shared_name(g), self._primary(g), self._registry, self.in_use)
                    for g in groups
                ]
            ]
            return
        by_name = {name: on_the_same_rows(own) for name, own in _by_dataset(members)}
        # A data set that few models have must not choose the metric for the rest.
        usual = [own[0] for own in by_name.values() if Contest.counts(len(own[0]), len(summaries))]
        shared = self._primary([member for group in usual for member in group] or members)
        self._datasets = [
            [self._ranking(group, name, shared) for group in groups]
            for name, groups in by_name.items()
        ]
        self.overall = OverallRanking(self._datasets, shared, self._registry, self.in_use)

    def _primary(self, members: Sequence[Member]) -> primary.Primary:
        results = [
            (
                primary.ClassMix(own.rows.task, own.rows.shares, own.rows.base_rate),
                own.entry.metrics,
            )
            for own in (member.result for member in members)
        ]
        return primary.primary_metric(results, self._registry, self._asked)

    def _ranking(
        self, members: Sequence[Member], dataset: str | None, shared: primary.Primary
    ) -> Ranking:
        """
        Returns the ranking on one of several data sets. The overall standing makes the choice.
        """
        if not any(m.result.entry.value(shared.key) is not None for m in members):
            shared = self._primary(members)
        return Ranking(members, dataset, shared, self._registry, None)

    def tests(self) -> list[RankingJob]:
        rankings = (ranking for own in self._datasets for ranking in own)
        within = [test for ranking in rankings for test in ranking.tests(not self.overall)]
        return [*within, *(self.overall.tests() if self.overall else ())]

    def choice(self, results: RankingResults) -> tuple[ModelChoice | None, ShippedPoint | None]:
        """Returns the choice, overall or else in the largest group, and its operating point."""
        if not (deciding := self.overall or next(iter(self._datasets[0]), None)):
            return None, None
        choice = deciding.choice(results, self._facts)
        return choice, deciding.contest.shipped(choice)

    def boards(
        self,
        results: RankingResults,
        curve_of: Callable[[Member], ClassResult | None],
        overall: ModelChoice | None,
    ) -> list[DataSetBoard]:
        def group(ranking: Ranking) -> RankingGroup:
            own = None if self.overall else ranking.choice(results, self._facts)
            choice = overall if self.overall else own
            made = ranking.group(results, curve_of, choice.model if choice else None)
            return made.model_copy(update={"choice": own})

        return [
            DataSetBoard(
                groups=tuple(map(group, rankings)),
                models=tuple(
                    standing
                    for index, ranking in enumerate(rankings)
                    for standing in ranking.standings(index, results)
                ),
            )
            for rankings in self._datasets
        ]


def _shared_name(members: Sequence[Member]) -> str | None:
    names = {member.result.dataset for member in members} - {None}
    return names.pop() if len(names) == 1 else None


def _by_dataset(members: Sequence[Member]) -> Iterator[tuple[str | None, list[Member]]]:
    """Yields each data set's members in a report's order, but those that few models have last."""
    from reportgen.loader.structure.datasets import place_among

    # A file that does not name its data set joins the one that has the same rows.
    names = {
        group[0].result.rows.fingerprint: _shared_name(group) for group in on_the_same_rows(members)
    }
    by_name = defaultdict(list)
    for member in members:
        by_name[member.result.dataset or names[member.result.rows.fingerprint]].append(member)
    models = len({member.job.name for member in members})

    def place(item: tuple[str | None, list[Member]]) -> tuple[bool, object]:
        name, own = item
        stage = next(filter(None, (member.result.stage for member in own)), None)
        return not Contest.counts(len(own), models), place_among(name or "", stage)

    yield from sorted(by_name.items(), key=place)
