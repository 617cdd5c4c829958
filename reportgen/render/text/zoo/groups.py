"""The sentences about models that are ranked on the same rows."""

from collections import Counter
from collections.abc import Mapping

from reportgen.render.text.catalogue import Catalogue, sentences
from reportgen.render.text.decision.field import RankedModel
from reportgen.render.text.wording import makeup
from reportgen.render.text.zoo.ranking import RankingWording
from reportgen.results.leaderboard import Leaderboard, Standing
from reportgen.results.model import Severity


def subtitle(say: Catalogue, board: Leaderboard) -> str:
    scope = say("zoo.groups", groups=len(board.groups)) if len(board.groups) > 1 else None
    if board.overall:
        scope = say("zoo.overall.subtitle", datasets=len(board.datasets))
    return " · ".join(filter(None, [scope, board.date]))


def is_flawed(model: Standing) -> bool:
    return "critical" in model.findings.values()


def causes_of(model: Standing) -> Mapping[str, Severity]:
    """Returns a model's findings as its page counts them. Version 0.2 stored each by itself."""
    return model.findings if model.causes is None else model.causes


def count_findings(say: Catalogue, findings: Mapping[str, Severity]) -> str:
    found = Counter(findings.values())
    counts = {"zoo.critical": found["critical"], "zoo.warning": found["warning"]}
    return ", ".join(say(key, findings=count) for key, count in counts.items() if count)


class GroupWording(RankingWording):
    """About the models that were evaluated on the same rows."""

    def __init__(self, board: Leaderboard, index: int) -> None:
        self.group = group = board.groups[index]
        self.models = [model for model in board.models if model.group == index]
        self._number = index + 1 if len(board.groups) > 1 else None
        say = Catalogue(
            board.style.lang,
            variants=[group.task],
            names=lambda: board.names,
            truth_column=group.truth_column,
            positive=group.positive,
            beta=board.beta,
        )
        chosen = board.choice.model if board.overall and board.choice else None
        ranked = [
            RankedModel(m.name, m.metrics[group.rank_by], bool(m.tied_with_best), m.name == chosen)
            for m in self.models
            if m.rank is not None
        ]
        super().__init__(say, board, group.rank_by, ranked, group.choice, group.rows)

    def heading(self) -> str:
        name = self.group.dataset
        if self._board.overall:
            key = "zoo.dataset" if (self._number or 1) == 1 else "zoo.dataset-other-rows"
            return self.say(key, name=name or self.say("zoo.overall.unnamed"))
        heading = self.say("zoo.group" if self._number else "zoo.ranking", number=self._number)
        return f"{heading}: {name}" if name else heading

    def answer(self) -> list[str]:
        """Returns the sentences that say which model to take."""
        return [*self.decision(), *filter(None, [self._if_by_accuracy()]), *self.cautions()]

    def decision(self) -> list[str]:
        if self.group.best is None and not self.choice:
            return [self.say("zoo.unranked", metric=self.metric)]
        return self.opening(self.group.cheapest, () if self._board.overall else self.models)

    def named(self, name: str | None) -> Standing | None:
        return next((model for model in self.models if model.name == name), None)

    def cautions(self) -> list[str]:
        group, board, lines = self.group, self._board, []
        if not (taken := self.named((self.choice and self.chosen) or group.best)):
            return []
        if is_flawed(taken) and not (self.choice or (board.overall and board.choice)):
            lines.append(self.say("zoo.best-is-flawed"))
        if taken.runs < group.runs:
            lines.append(self.say("zoo.has-fewer-runs", name=taken.name))
        if short := [m.name for m in self.models if m.runs < group.runs and m is not taken]:
            lines.append(self.say("zoo.fewer-runs", names=short))
        return lines + [self.say("zoo.with-training")] * group.has_training_rows

    def on_accuracy(self, name: str | None) -> str:
        """
        Returns one model's accuracy against the commonest answer's, and whom accuracy would pick.
        """
        model, floor = self.named(name), self.group.baseline.get("accuracy")
        accuracy = model.metrics["accuracy"].value if model else None
        said = None
        if accuracy is not None and floor and floor.value is not None:
            said = self.say("zoo.accuracy", name=name, accuracy=accuracy, baseline=floor.value)
        recall = (
            model.metrics.get("recall") if model and (self.group.base_rate or 1) < 0.5 else None
        )
        if said and recall and recall.value is not None:
            said = sentences(said, self.say("zoo.recall", recall=recall))
        return sentences(said, self._if_by_accuracy())

    def _if_by_accuracy(self) -> str | None:
        group, chosen = self.group, self.chosen if self.choice else None
        model = self.named(group.most_accurate)
        if not (model and group.best) or model.name in (group.best, chosen):
            return None
        return self.say(
            "zoo.by-accuracy" if model.rank else "zoo.by-accuracy-unranked",
            name=model.name,
            accuracy=model.metrics["accuracy"].value,
            rank=model.rank,
            risk=self.say(f"risk.{model.risk}"),
        )

    def about(self) -> str:
        """Returns what the rows are, and why the models are ranked as they are."""
        group = self.group
        data = self.say(
            "zoo.data",
            models=len(self.models),
            rows=group.rows,
            kind=self.say(f"task.{group.task}"),
            makeup=makeup(self.say, group.base_rate, group.classes),
        )
        basis, training = self._board.overall_basis, self._board.training_datasets
        if basis and basis.rank_by == self.key:
            return data  # the overall standing has said the rest
        return sentences(
            data,
            self.say("zoo.runs", runs=group.runs) if group.runs > 1 else None,
            self.say(f"zoo.reason.{group.rank_reason}", metric=self.metric),
            self.say("zoo.training", datasets=training) if training else None,
        )

    def baseline(self) -> str:
        label = self.group.majority_label
        return self.say("zoo.baseline-each-label" if label is None else "zoo.baseline", label=label)

    def remark(self, model: Standing) -> str:
        """Returns what stands under a model's name: its threshold, runs and findings."""
        usual, runs = self.group.runs, None
        if model.runs != usual:
            key = "zoo.runs-of" if model.runs < usual else "zoo.runs-more"
            runs = self.say(key, runs=model.runs, usual=usual)
        threshold = model.threshold and self.say("zoo.at-threshold", threshold=model.threshold)
        threshold = self.say("advice.nobody") if model.threshold == "inf" else threshold
        found = count_findings(self.say, causes_of(model))
        choice = self.group.choice or self._board.choice
        placings = choice.placings if choice else ()
        moved = (item.must_move for item in placings if item.name == model.name)
        cure = self.say("zoo.fit-if-moved") if is_flawed(model) and any(moved) else None
        return " · ".join(filter(None, [threshold, runs, found, cure]))
