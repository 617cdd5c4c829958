"""What can be said of any ranked models, on one data set or over several."""

from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.render.text.catalogue import Catalogue
from reportgen.render.text.metrics import MetricWording
from reportgen.results.estimates import Estimate
from reportgen.results.leaderboard import Leaderboard


@dataclass(frozen=True)
class Ranked:
    name: str
    estimate: Estimate
    is_tied: bool
    behind_best: Estimate | None
    is_flawed: bool


class FieldWording(MetricWording):
    def __init__(
        self, say: Catalogue, board: Leaderboard, key: str, ranked: Sequence[Ranked]
    ) -> None:
        """`ranked` has the best first."""
        super().__init__(say, board.metric_info)
        self.key, self.ranked = key, ranked
        self.metric, self.title = self.metric_in_sentence(key), self.metric_name(key)

    def leader(self) -> str:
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

    def with_interval(self, key: str, estimate: Estimate) -> str:
        """A mean has no interval if its test was lost."""
        has_one = estimate.low is not None
        return super().with_interval(key, estimate) if has_one else self.value(key, estimate)
