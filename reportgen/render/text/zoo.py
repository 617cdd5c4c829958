"""A leaderboard's sentences."""

from collections import Counter

from reportgen.render.text.catalogue import Catalogue, sentences
from reportgen.render.text.metrics import MetricWording
from reportgen.render.text.wording import makeup
from reportgen.results.leaderboard import Leaderboard, Standing


def subtitle(say: Catalogue, board: Leaderboard) -> str:
    groups = say("zoo.groups", groups=len(board.groups)) if len(board.groups) > 1 else None
    return " · ".join(filter(None, [groups, board.date]))


class GroupWording(MetricWording):
    """About the models that were evaluated on the same rows."""

    def __init__(self, board: Leaderboard, index: int) -> None:
        self.group = group = board.groups[index]
        self.models = [model for model in board.models if model.group == index]
        self.ranked = [model for model in self.models if model.rank is not None]
        self._number = index + 1 if len(board.groups) > 1 else None
        say = Catalogue(
            board.style.lang, variants=[group.task], positive=group.positive, beta=board.beta
        )
        super().__init__(say, board.metric_info)
        self._metric = self.metric_in_sentence(group.rank_by)

    def heading(self) -> str:
        return self.say("zoo.group" if self._number else "zoo.ranking", number=self._number)

    def answer(self) -> list[str]:
        """The sentences that answer which model to take."""
        group, by_name = self.group, {model.name: model for model in self.models}
        if group.best is None:
            return [self.say("zoo.unranked", metric=self._metric)]
        best = by_name[group.best]
        answer = [self._leader(best)]
        if group.most_accurate is not None and group.most_accurate != group.best:
            answer.append(self._by_accuracy(by_name[group.most_accurate]))
        if best.risk == "high" or "critical" in best.findings.values():
            answer.append(self.say("zoo.best-is-flawed"))
        return answer

    def _leader(self, best: Standing) -> str:
        value = self.with_interval(self.group.rank_by, best.metrics[self.group.rank_by])
        lead = {"name": best.name, "metric": self._metric, "value": value}
        if len(self.ranked) == 1:
            return self.say("zoo.best-alone", **lead)
        match [model.name for model in self.models if model.tied_with_best and model is not best]:
            case []:
                return self.say("zoo.best", **lead)
            case [second]:
                return self.say("zoo.best-tied-with-one", second=second, **lead)
            case [second, third]:
                return self.say("zoo.best-tied-with-two", second=second, third=third, **lead)
            case others:
                return self.say("zoo.best-tied-with-many", others=len(others), **lead)

    def _by_accuracy(self, model: Standing) -> str:
        return self.say(
            "zoo.by-accuracy" if model.rank else "zoo.by-accuracy-unranked",
            name=model.name,
            accuracy=model.metrics["accuracy"].value,
            rank=model.rank,
            risk=self.say(f"risk.{model.risk}"),
        )

    def about(self) -> str:
        """The rows, and why the models are ranked as they are."""
        group = self.group
        data = self.say(
            "zoo.data",
            models=len(self.models),
            rows=group.rows,
            kind=self.say(f"task.{group.task}"),
            makeup=makeup(self.say, group.base_rate, group.classes),
        )
        return sentences(data, self.say(f"zoo.reason.{group.rank_reason}", metric=self._metric))

    def baseline(self) -> str:
        label = self.group.majority_label
        return self.say("zoo.baseline-each-label" if label is None else "zoo.baseline", label=label)

    def findings(self, model: Standing) -> str:
        found = Counter(model.findings.values())
        counts = {"zoo.critical": found["critical"], "zoo.warning": found["warning"]}
        return ", ".join(self.say(key, findings=count) for key, count in counts.items() if count)
