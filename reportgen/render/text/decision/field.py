"""What a report and a zoo both say of a field of models: which one to choose, and why."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from reportgen.render.text import numbers
from reportgen.render.text.catalogue import Catalogue, sentences
from reportgen.render.text.metrics import MetricWording
from reportgen.results.estimates import Estimate, MetricInfo, Outcomes
from reportgen.results.judgement import FAILS_RULES, ModelChoice, Placing


@dataclass(frozen=True)
class RankedModel:
    """A model in a picture of the ranking."""

    name: str
    estimate: Estimate
    is_tied: bool
    is_chosen: bool


class Tag(NamedTuple):
    text: str
    tone: str


class ChoiceSentences(MetricWording):
    """The sentences of a choice among models. They need none of the models' results."""

    def __init__(
        self, say: Catalogue, metric_info: dict[str, MetricInfo], choice: ModelChoice, rows: int
    ) -> None:
        super().__init__(say, metric_info)
        self.choice, self._rows, self._key = choice, rows, choice.metric
        self.placings = {item.name: item for item in choice.placings}

    def tone(self) -> str:
        chosen = self.choice.chosen
        return "critical" if not chosen else "warning" if chosen.must_move else "low"

    def headline(self) -> str:
        choice, chosen = self.choice, self.choice.chosen
        if not chosen:
            return self.say("choice.none")
        key = "choice.tied" if choice.tied_with and not choice.fact else "choice.clear"
        key = "choice.keep" if choice.is_in_use else key
        key = "choice.moved" if chosen.must_move else key
        return self.say(key, model=chosen.name, tied=choice.tied_with)

    def lead(self) -> str:
        """How the chosen model stands against its nearest rival, and who is ahead but unfit."""
        chosen, first = self.choice.chosen, self.choice.placings[0]
        if first.estimate and first.estimate.value is None:
            if first.estimate.reason == "misses-target":
                return self.say("choice.none-on-target")
            return self.say("choice.none-ranked", metric=self.metric_in_sentence(self._key))
        if not chosen:
            return self.say("choice.best-unfit", model=first.name, why=self.why_unfit(first))
        ahead = first.unfit and self.say(
            "choice.higher-unfit", model=first.name, why=self.why_unfit(first)
        )
        return sentences(*self._against_a_rival(chosen), ahead)

    def _against_a_rival(self, chosen: Placing) -> Iterator[str]:
        key, choice, name = self._key, self.choice, self.metric_in_sentence(self._key)
        assert chosen.estimate and choice.leader
        figures = {
            "metric": self.say("zoo.overall.mean-of", metric=name) if choice.datasets else name,
            "value": self.value(key, chosen.estimate),
        }
        after = choice.placings[choice.placings.index(chosen) + 1 :]
        rivals = [item for item in after if item.behind]
        tied = [item for item in rivals if item.name in choice.tied_with]
        if gap := chosen.behind:  # something else preferred it to the leader
            worst = gap.low if self.metric_info[key].better == "higher" else gap.high
            loss = self.size(key, worst or 0)
            yield self.say("choice.lead-by-fact", rival=choice.leader.name, loss=loss, **figures)
            yield self.say("choice.by-fit") if choice.by_fit else ""
        elif (rival := next(iter(tied or rivals), None)) and rival.behind:
            size = self.size(key, rival.behind.value or 0, numbers.interval_width(rival.behind))
            how = "close" if rival.unsettled else "clear"
            how = how if rival.behind.value else "level"
            yield self.say(f"choice.lead-{how}", rival=rival.name, gap=size, **figures)
            if rival.unsettled and tied and rival.unsettled.possible_loss:
                loss = self.size(key, rival.unsettled.possible_loss)
                said = (
                    "choice.could-trail-far"
                    if rival.unsettled.is_wide_open
                    else "choice.could-trail"
                )
                yield self.say(said, rival=rival.name, loss=loss)
                yield self.to_settle(key, rival.unsettled, rival.behind)
        else:
            yield self.say("choice.lead-alone", **figures)

    def counts(self, there: Outcomes) -> str:
        named = {"positive": self.choice.negative} if self.choice.negative else {}
        there = there.swapped if named else there
        return self.say("choice.counts", rows=there.caught + there.missed, **dict(there), **named)

    def new_threshold(self) -> str:
        """The threshold to set, what it gives and where it was chosen; or nothing if it stays."""
        choice, point = self.choice, self.choice.point
        if not point:
            return self.say("choice.by-label") if choice.chosen and choice.chosen.must_move else ""
        is_in_force = point.more_caught == point.more_false_alarms == 0
        key = "choice.at-its-threshold" if is_in_force else "choice.at-new-threshold"
        threshold = self.threshold_of(point)
        return sentences(
            self.say(key, threshold=threshold, counts=self.counts(point.outcomes_here)),
            choice.tuned_on and self.say("advice.chosen-on", name=choice.tuned_on),
        )

    def cost(self) -> str:
        chosen = self.choice.chosen
        if not chosen or chosen.total is None:
            return ""
        key = "choice.total" if chosen.total_today is None else "choice.total-and-today"
        total, today = (self.total(value or 0) for value in (chosen.total, chosen.total_today))
        return self.say(key, total=total, today=today, rows=self._rows)

    def total(self, cost: float) -> str:
        return numbers.count(cost) if 10 <= cost < 1e15 or not cost else numbers.decimal(cost)

    def why_unfit(self, placing: Placing) -> str:
        if placing.unfit in ("no-saving", FAILS_RULES):
            return self.say(f"choice.{placing.unfit}")
        if f"topic.{placing.unfit}" not in self.say:
            return self.say(f"undefined.{placing.unfit}")
        key = "choice.because-on" if placing.unfit_on else "choice.because"
        return self.say(key, title=self.fault(placing), name=placing.unfit_on)

    def fault(self, placing: Placing) -> str:
        """Names the critical finding that makes a model unfit, as far as its code tells."""
        return self.say("choice.fails", topic=self.say(f"topic.{placing.unfit}"))

    def tag(self, name: str) -> Tag:
        placing = self.placings[name]
        if placing.unfit:
            state, tone = FAILS_RULES if placing.unfit == FAILS_RULES else "unfit", "critical"
        elif name == self.choice.model:
            state, tone = "chosen", "better"
        elif name in self.choice.tied_with:
            state, tone = "tied", "too-close"
        else:
            state, tone = "behind" if placing.behind else "untested", "behind"
        return Tag(self.say(f"choice.standing.{state}"), tone)

    def no_skill(self) -> float | None:
        """Returns what no skill would score in the metric, if that is the same for every model."""
        levels = {item.estimate.no_skill for item in self.choice.placings if item.estimate} - {None}
        return levels.pop() if len(levels) == 1 else None

    def caption(self) -> str:
        """Returns the key of what is said under the picture."""
        return "choice" if self.choice.model else "nobody"

    def ranking(self) -> list[RankedModel]:
        """Returns the models that have a value, for the picture of the ranking."""
        chosen, tied = self.choice.model, {self.choice.model, *self.choice.tied_with}
        return [
            RankedModel(item.name, item.estimate, item.name in tied, item.name == chosen)
            for item in self.choice.placings
            if item.estimate and item.estimate.value is not None
        ]
