"""Sorts the models' results into data sets and contests, with an overall standing over several."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from reportgen.analysis.metrics.registry import Registry
from reportgen.inputs.settings import Settings
from reportgen.results.leaderboard import DataSetBoard
from reportgen.results.model import ClassResult
from reportgen.zoo.jobs import ModelJob, Test
from reportgen.zoo.metric_choice import RankBy, choose
from reportgen.zoo.overall import OverallContest
from reportgen.zoo.ranking import Contest, Measurements, Member, on_the_same_rows
from reportgen.zoo.summary import Summary


class Tournament:
    def __init__(self, summaries: Mapping[ModelJob, Summary], settings: Settings) -> None:
        self._asked, self._registry = settings.rank_by, Registry.of(settings)
        members = [
            Member(job, summary.files, result)
            for job, summary in sorted(summaries.items(), key=lambda item: item[0].name)
            for result in summary.results
        ]
        self.overall: OverallContest | None = None
        if len(members) == len(summaries):
            groups = on_the_same_rows(members)
            self._datasets = [[self._contest(group, _shared_name(group)) for group in groups]]
            return
        by_name = {name: on_the_same_rows(own) for name, own in _by_dataset(members)}
        # A data set that few models have must not choose the metric for the rest.
        usual = [groups[0] for groups in by_name.values() if 2 * len(groups[0]) >= len(summaries)]
        rank_by = self._choose([member for group in usual for member in group] or members)
        self._datasets = [
            [self._contest(group, name, rank_by) for group in groups]
            for name, groups in by_name.items()
        ]
        self.overall = OverallContest(self._datasets, rank_by, self._registry)

    def _choose(self, members: Sequence[Member]) -> RankBy:
        return choose([member.result for member in members], self._registry, self._asked)

    def _contest(
        self, members: Sequence[Member], dataset: str | None, shared: RankBy | None = None
    ) -> Contest:
        is_usable = shared and any(m.result.value(shared.metric) is not None for m in members)
        rank_by = shared if shared and is_usable else self._choose(members)
        return Contest(members, dataset, rank_by, self._registry)

    def tests(self) -> list[Test]:
        within = [test for own in self._datasets for contest in own for test in contest.tests()]
        return [*within, *(self.overall.tests() if self.overall else ())]

    def boards(
        self, results: Measurements, curve_of: Callable[[Member], ClassResult | None]
    ) -> list[DataSetBoard]:
        return [
            DataSetBoard(
                groups=tuple(contest.group(results, curve_of) for contest in contests),
                models=tuple(
                    standing
                    for index, contest in enumerate(contests)
                    for standing in contest.standings(index, results)
                ),
            )
            for contests in self._datasets
        ]


def _shared_name(members: Sequence[Member]) -> str | None:
    names = {member.result.dataset for member in members} - {None}
    return names.pop() if len(names) == 1 else None


def _by_dataset(members: Sequence[Member]) -> Iterator[tuple[str | None, list[Member]]]:
    """In the order of a report, but those that few models have come last."""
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
        return 2 * len(own) < models, place_among(name or "", stage)

    yield from sorted(by_name.items(), key=place)
