"""The sentences of a standing over several data sets."""

from collections import defaultdict
from collections.abc import Iterator

from reportgen.render.text.catalogue import Catalogue, sentences
from reportgen.render.text.decision.field import RankedModel
from reportgen.render.text.zoo.groups import causes_of, count_findings, is_flawed
from reportgen.render.text.zoo.ranking import RankingWording
from reportgen.results.leaderboard import Leaderboard, OverallStanding, RankingGroup, Standing


class OverallWording(RankingWording):
    def __init__(self, board: Leaderboard) -> None:
        assert board.overall_basis
        self.basis = basis = board.overall_basis
        self.models, self._training = board.overall, board.training_datasets
        # A data set's first group is on the rows that most models have.
        self.groups = {item.groups[0].dataset: item.groups[0] for item in board.datasets}
        self._standings: dict[str, dict[str | None, Standing]] = defaultdict(dict)
        for item in board.datasets:
            for model in item.models:
                if model.group == 0:
                    self._standings[model.name][item.groups[0].dataset] = model
        ranked = [
            RankedModel(m.name, m.mean, bool(m.tied_with_best), False)
            for m in board.overall
            if m.mean
        ]
        first = self.groups[basis.counted[0]] if basis.counted else board.groups[0]
        say = Catalogue(
            board.style.lang,
            names=lambda: board.names,
            truth_column=first.truth_column,
            positive=first.positive,
            beta=board.beta,
        )
        super().__init__(say, board, basis.rank_by, ranked, board.choice, first.rows)
        self.metric = self.say("zoo.overall.mean-of", metric=self.metric)
        self.title = self.say("zoo.overall.mean-title", metric=self.metric_in_sentence(self.key))

    def on(self, model: str, dataset: str | None) -> Standing | None:
        return self._standings[model].get(dataset)

    def _counted(self, model: str) -> list[Standing]:
        return list(filter(None, (self.on(model, name) for name in self.basis.counted)))

    def name_of(self, dataset: str | None) -> str:
        return dataset or self.say("zoo.overall.unnamed")

    def answer(self) -> list[str]:
        return [*self.decision(), *self.cautions()]

    def decision(self) -> list[str]:
        is_incomplete = any(lack.kind != "undefined" for m in self.models for lack in m.lacks)
        if not self.ranked and (is_incomplete or not self.choice):
            return [self.say("zoo.overall.nobody")]
        return self.opening(self.basis.cheapest, self.models)

    def cautions(self) -> list[str]:
        if not self.ranked:
            return []
        taken = next(m for m in self.models if m.name == (self.chosen or self.ranked[0].name))
        behind = [
            self.name_of(name)
            for name in self.basis.counted
            if (own := self.on(taken.name, name)) and own.tied_with_best is False
        ]
        has_a_flaw = not self.choice and any(map(is_flawed, self._counted(taken.name)))
        caveats = sentences(
            self.say("zoo.overall.behind-on", name=taken.name, datasets=behind) if behind else None,
            self.say("zoo.has-fewer-runs", name=taken.name) if taken.lacks else None,
            self.say("zoo.best-is-flawed") if has_a_flaw else None,
        )
        return list(filter(None, [caveats, *self._of_the_others(taken)]))

    def _of_the_others(self, taken: OverallStanding) -> Iterator[str]:
        unranked = [model.name for model in self.models if model.rank is None]
        short = [m.name for m in self.models if m.rank and m.lacks and m is not taken]
        uncounted = list(map(self.name_of, self.basis.uncounted))
        mixed = any(self.groups[name].has_training_rows for name in self.basis.counted)
        if found := sentences(
            self.say("zoo.overall.unranked", names=unranked) if unranked else None,
            self.say("zoo.fewer-runs", names=short) if short else None,
            self.say("zoo.overall.uncounted", datasets=uncounted) if uncounted else None,
            self.say("zoo.with-training") if mixed else None,
        ):
            yield found

    def about(self) -> str:
        say, basis, metric = self.say, self.basis, self.metric_in_sentence(self.key)
        runs = {self.groups[name].runs for name in basis.counted} or {1}
        averaged = say("zoo.runs", runs=max(runs)) if len(runs) == 1 else say("zoo.overall.runs")
        return sentences(
            say("zoo.overall.data", models=len(self.models), datasets=len(basis.counted)),
            averaged if max(runs) > 1 else None,
            say(f"zoo.reason.{basis.rank_reason}", metric=metric),
            say("zoo.overall.base-rates", metric=metric) if basis.mixes_base_rates else None,
            say("zoo.training", datasets=self._training) if self._training else None,
        )

    def extent(self, group: RankingGroup) -> list[str]:
        rows = self.say("capacity.rows", rows=group.rows)
        if group.base_rate is None:
            return [rows, self.say("page.classes", classes=group.classes)]
        return [rows, self.say("zoo.overall.base-rate", base_rate=group.base_rate)]

    def lack(self, model: OverallStanding, dataset: str | None) -> str:
        """Returns the text for a data set on which the model has no value to compare."""
        kinds = {lack.dataset: lack.kind for lack in model.lacks if lack.kind != "fewer-runs"}
        return self.say(f"zoo.overall.{kinds.get(dataset, 'absent')}")

    def findings(self, model: OverallStanding) -> str:
        """
        Returns the count of a model's findings over the data sets, each once and at its worst.
        """
        counted = self._counted(model.name)
        found = [item for own in counted for item in causes_of(own).items()]
        is_moved = self.choice and self.choice.placings[model.name].must_move
        cure = self.say("zoo.fit-if-moved") if is_moved and any(map(is_flawed, counted)) else None
        counts = count_findings(self.say, dict(sorted(found, reverse=True)))
        return " · ".join(filter(None, [counts, cure]))
