"""Which model to ship: by how much it leads, who is tied, its threshold and its weakness."""

from collections.abc import Iterator
from typing import NamedTuple

from reportgen.render.text import numbers
from reportgen.render.text.catalogue import sentences
from reportgen.render.text.comparisons import ComparisonWording
from reportgen.render.text.field import Ranked
from reportgen.render.text.findings import FindingWording, as_a_clause
from reportgen.render.text.verdict import VerdictWording
from reportgen.results.decisions import TUNED
from reportgen.results.judgement import Choice, Placing
from reportgen.results.model import ModelResult


class ChoiceRow(NamedTuple):
    placing: Placing
    model: ModelResult
    position: int  # among the report's models
    threshold: str
    standing: str
    tone: str
    why: str
    headline: str


class ChoiceWording(ComparisonWording):
    @property
    def _choice(self) -> Choice:
        assert self.evaluation.choice
        return self.evaluation.choice

    def _model(self, name: str) -> ModelResult:
        return next(model for model in self.evaluation.models if model.name == name)

    def tone(self) -> str:
        return "critical" if self._choice.model is None else "low"

    def headline(self) -> str:
        choice = self._choice
        if choice.model is None:
            return self.say("choice.none")
        key = "choice.tied" if choice.tied_with else "choice.clear"
        return self.say(key, model=choice.model, tied=choice.tied_with)

    def explanation(self) -> str:
        choice = self._choice
        if choice.model is None:
            best = choice.placings[0]
            return self.say("choice.best-unfit", model=best.name, why=self._why_unfit(best))
        model = self._model(choice.model)
        parts = (*self._lead(model), self._threshold(model), self._cost(), self._weakness(model))
        return sentences(*parts)

    def reason(self) -> str:
        choice = self._choice
        name = self.metric_in_sentence(choice.metric)
        is_tuned = choice.metric.startswith(TUNED)
        return sentences(
            self.say(f"choice.reason.{choice.reason}", metric=name),
            self.say("choice.each-tuned") if is_tuned else None,
            self.say("choice.as-today") if choice.point and not is_tuned else None,
        )

    def _lead(self, model: ModelResult) -> Iterator[str]:
        choice, key = self._choice, self._choice.metric
        place = [item.name for item in choice.placings].index(model.name)
        figures = {
            "metric": self.metric_in_sentence(key),
            "value": self.value(key, model.metrics[key]),
        }
        rivals = [item for item in choice.placings[place + 1 :] if item.behind]
        tied = [item for item in rivals if item.name in choice.tied_with]
        if (rival := next(iter(tied or rivals), None)) and rival.behind:
            gap = self.size(key, rival.behind.value or 0, numbers.interval_width(rival.behind))
            how = "close" if rival.unsettled else "clear"
            how = how if rival.behind.value else "level"
            yield self.say(f"choice.lead-{how}", rival=rival.name, gap=gap, **figures)
            if rival.unsettled and tied and rival.unsettled.possible_loss:
                loss = self.size(key, rival.unsettled.possible_loss)
                yield self.say("choice.could-trail", rival=rival.name, loss=loss)
                yield self.to_settle(key, rival.unsettled, rival.behind)
        else:
            yield self.say("choice.lead-alone", **figures)
        if place:
            ahead = choice.placings[0]
            yield self.say("choice.higher-unfit", model=ahead.name, why=self._why_unfit(ahead))

    def _threshold(self, model: ModelResult) -> str | None:
        point = self._choice.point
        if not (there := point.outcomes_here if point else model.outcomes):
            return None
        if point:
            key, threshold = "choice.at-new-threshold", point.threshold_text
        elif model.threshold is not None:
            key, threshold = "choice.at-its-threshold", numbers.exact(model.threshold)
        else:
            key, threshold = "choice.as-it-decides", None
        counts = self.say("choice.counts", rows=there.caught + there.missed, **dict(there))
        return sentences(
            self.say(key, threshold=threshold or self.say("advice.nobody"), counts=counts),
            self.say("choice.one-run", run=model.runs.shown) if model.runs else None,
        )

    def _cost(self) -> str | None:
        own = next(item for item in self._choice.placings if item.name == self._choice.model)
        if own.total is None:
            return None
        key = "choice.total" if own.total_today is None else "choice.total-and-today"
        total, today = (self.total(value or 0) for value in (own.total, own.total_today))
        return self.say(key, total=total, today=today, rows=self.evaluation.data.rows)

    def total(self, cost: float) -> str:
        return numbers.count(cost) if 10 <= cost < 1e15 or not cost else numbers.decimal(cost)

    def _weakness(self, model: ModelResult) -> str | None:
        choice, label = self._choice, self._choice.weakest_class
        if choice.weakness:
            return self.say(
                "choice.weakness", title=as_a_clause(self._title(model, choice.weakness))
            )
        if label is None:
            return None
        if (positive := self.evaluation.data.positive) is not None:
            return self.say("choice.weak-misses" if label == positive else "choice.weak-alarms")
        recall = next(item.metrics["recall"] for item in model.classes if item.label == label)
        return self.say("choice.weak-class", label=label, recall=recall)

    def _title(self, model: ModelResult, code: str) -> str:
        finding = next(item for item in model.findings if item.code == code)
        return FindingWording(self.evaluation).of(model, finding).title

    def _why_unfit(self, placing: Placing) -> str:
        model = self._model(placing.name)
        if placing.unfit in model.checks:
            return self.say("choice.because", title=self._title(model, placing.unfit or ""))
        if placing.unfit == "no-saving":
            return self.say("choice.no-saving")
        return self.say(f"undefined.{placing.unfit}")

    def rows(self) -> Iterator[ChoiceRow]:
        choice, names = self._choice, [model.name for model in self.evaluation.models]
        for placing in choice.placings:
            model, why = self._model(placing.name), ""
            if placing.unfit:
                state, tone, why = "unfit", "critical", self._why_unfit(placing)
            elif placing.name == choice.model:
                state, tone = "chosen", "better"
            elif placing.name in choice.tied_with:
                state, tone = "tied", "too-close"
            else:
                state, tone = "behind" if placing.behind else "untested", "warning"
            if placing.behind and not why:
                change, interval = self.change(choice.metric, placing.behind)
                why = f"{change} ({interval})"
            standing = self.say(f"choice.standing.{state}")
            threshold = self._threshold_judged(model)
            headline = VerdictWording(self.evaluation).headline(model)
            why = "" if why == self.say("choice.because", title=headline) else why
            position = names.index(model.name)
            yield ChoiceRow(placing, model, position, threshold, standing, tone, why, headline)

    def ranking(self) -> list[Ranked]:
        """Those that have a value, for the picture."""
        choice = self._choice
        return [
            Ranked(
                item.name,
                estimate,
                item.name in (choice.model, *choice.tied_with),
                item.behind,
                bool(item.unfit),
            )
            for item in choice.placings
            if (estimate := self._model(item.name).metrics[choice.metric]).value is not None
        ]

    def _threshold_judged(self, model: ModelResult) -> str:
        point = model.recommended if self._choice.metric.startswith(TUNED) else None
        if point:
            return point.threshold_text or self.say("advice.nobody")
        if model.threshold is None:
            return self.say("advice.labels") if model.decision == "labels" else ""
        return numbers.exact(model.threshold)
