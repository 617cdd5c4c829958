"""What can be said of a zoo's ranked models, on one data set or over several."""

from collections.abc import Sequence

from reportgen.render.text.catalogue import Catalogue, sentences
from reportgen.render.text.decision.field import ChoiceSentences, RankedModel, Tag
from reportgen.render.text.metrics import MetricWording
from reportgen.render.text.zoo.facts import FactWording
from reportgen.render.text.zoo.policy import PolicyWording
from reportgen.results.estimates import Estimate
from reportgen.results.judgement import ModelChoice
from reportgen.results.leaderboard import Cheapest, Leaderboard, OverallStanding, Standing


class RankingWording(MetricWording):
    def __init__(
        self,
        say: Catalogue,
        board: Leaderboard,
        key: str,
        ranked: Sequence[RankedModel],
        choice: ModelChoice | None,
        rows: int,
    ) -> None:
        """`ranked` has the best first. `choice` is the one that is made on this very ranking."""
        super().__init__(say, board.metric_info)
        self.key, self._board, self.policy = key, board, PolicyWording(say, board)
        self.metric, self.title = self.metric_in_sentence(key), self.metric_name(key)
        self.choice = ChoiceSentences(say, board.metric_info, choice, rows) if choice else None
        self.ranked = self.choice.ranking() if self.choice else ranked
        self.chosen = next((model.name for model in self.ranked if model.is_chosen), None)

    def opening(
        self, cheapest: Sequence[Cheapest], models: Sequence[Standing | OverallStanding]
    ) -> list[str]:
        """Returns the choice and its grounds; or where none is made, who leads."""
        facts = FactWording(self.say, self._board.facts)
        policy = self.policy.of_the_field(models, self.choice.choice if self.choice else None)
        if not (answer := self.choice):
            tied = facts.of_the_tied(cheapest if self.ranked[1:] else ())
            return list(filter(None, [self._leader(), *tied, policy]))
        grounds = sentences(answer.lead(), facts.behind(answer.choice))
        threshold = sentences(answer.new_threshold(), answer.cost())
        return list(filter(None, [answer.headline(), grounds, threshold, policy]))

    def _leader(self) -> str:
        best, *rest = self.ranked
        value = self.with_interval(self.key, best.estimate)
        lead = {"name": best.name, "metric": self.metric, "value": value}
        if not rest:
            return self.say("zoo.best-alone", **lead)
        match [model.name for model in rest if model.is_tied]:
            case []:
                return self.say("zoo.best", **lead)
            case [second]:
                return self.say("zoo.best-tied-with-one", second=second, **lead)
            case [second, third]:
                return self.say("zoo.best-tied-with-two", second=second, third=third, **lead)
            case others:
                return self.say("zoo.best-tied-with-many", others=len(others), **lead)

    def tag(self, model: Standing | OverallStanding) -> Tag | None:
        """
        Returns a model's standing in the choice; or where none is made here, against the best.
        """
        if self.choice:
            return self.choice.tag(model.name)
        if model.tied_with_best:
            return Tag(self.say("zoo.first" if model.rank == 1 else "zoo.tied"), "too-close")
        return None if model.p_adjusted is None else Tag(self.say("zoo.behind"), "behind")

    def is_tied(self, model: Standing | OverallStanding) -> bool:
        if not self.choice:
            return bool(model.tied_with_best)
        return model.name == self.chosen or model.name in self.choice.choice.tied_with

    def caption(self) -> str:
        """Returns the catalogue's key for the caption of this ranking's figure."""
        return self.choice.caption() if self.choice else "caption"

    def with_interval(self, key: str, estimate: Estimate) -> str:
        """Returns the value with any interval. A mean has none if its test was lost."""
        has_one = estimate.low is not None
        return super().with_interval(key, estimate) if has_one else self.value(key, estimate)
