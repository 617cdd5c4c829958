"""A report's choice, with what only the models' own results can add to it."""

from collections.abc import Iterator
from typing import NamedTuple

from reportgen.render.text.catalogue import sentences
from reportgen.render.text.decision.field import ChoiceSentences, Tag
from reportgen.render.text.model.findings import as_a_clause, critical_title, finding_title
from reportgen.render.text.wording import Wording
from reportgen.results.decisions import TUNED
from reportgen.results.evaluation import Evaluation
from reportgen.results.judgement import Placing
from reportgen.results.model import ModelResult


class ChoiceRow(NamedTuple):
    placing: Placing
    model: ModelResult
    shown: ModelResult  # at the row's threshold
    position: int  # among the report's models
    threshold: str
    standing: Tag
    why: str


class ChoiceWording(ChoiceSentences):
    def __init__(self, evaluation: Evaluation) -> None:
        assert evaluation.choice
        self.evaluation, self._words = evaluation, Wording(evaluation)
        self._is_tuned = evaluation.choice.metric.startswith(TUNED)
        say, rows = self._words.say, evaluation.data.rows
        super().__init__(say, evaluation.metric_info, evaluation.choice, rows)

    def tone(self) -> str:
        """Returns the callout's colour. Even the best is no all-clear if it misses a rare class."""
        model = self.evaluation.shipped_model
        return "warning" if model and model.as_advised.paradox.risk == "high" else super().tone()

    def explanation(self, with_weakness: bool = True) -> str:
        if not (model := self.evaluation.shipped_model):
            return self.lead()
        weakness = self._weakness(model) if with_weakness else None
        return sentences(self.lead(), self._threshold(model), self.cost(), weakness)

    def column(self) -> str:
        """Returns the heading of the metric that decides."""
        if not self.choice.datasets:
            return self.metric_name(self.choice.metric)
        return self.say(
            "zoo.overall.mean-title", metric=self.metric_in_sentence(self.choice.metric)
        )

    def is_as_today(self) -> bool:
        """True if the table is at another threshold than the one that the chosen model is given."""
        model = self.evaluation.shipped_model
        is_moved = model and model.advised_points and model.threshold_from != "recommendation"
        return bool(is_moved) and not self._is_tuned

    def reason(self) -> str:
        choice, name = self.choice, self.metric_in_sentence(self.choice.metric)
        return sentences(
            self.say(f"choice.reason.{choice.reason}", metric=name),
            self.say("choice.mean-over", names=choice.datasets) if choice.datasets else None,
            self.say("choice.each-tuned") if self._is_tuned else None,
            self.say("choice.as-today") if self.is_as_today() else None,
        )

    def _threshold(self, model: ModelResult) -> str:
        if not (said := self.new_threshold()) and model.outcomes:
            key = "choice.as-it-decides" if model.threshold is None else "choice.at-its-threshold"
            threshold = self._words.threshold_today(model)
            said = self.say(key, threshold=threshold, counts=self.counts(model.outcomes))
        one_run = model.runs and model.outcomes and self.say("choice.one-run", run=model.runs.shown)
        return said and sentences(said, one_run or None)

    def _weakness(self, model: ModelResult) -> str | None:
        there, label = model.as_advised, self.choice.weakest_class
        if finding := next((f for f in there.findings if f.code == self.choice.weakness), None):
            title = finding_title(self._words, there, finding)
            return self.say("choice.weakness", title=as_a_clause(title))
        if label is None:
            return None
        if (positive := self.evaluation.data.positive) is not None and not self.choice.negative:
            return self.say("choice.weak-misses" if label == positive else "choice.weak-alarms")
        recall = next(item.metrics["recall"] for item in there.classes if item.label == label)
        return self.say("choice.weak-class", label=label, recall=recall)

    def fault(self, placing: Placing) -> str:
        return critical_title(self._words, placing.name, placing.unfit, placing.unfit_on)

    def rows(self) -> Iterator[ChoiceRow]:
        """Yields each model's row, at its recommended threshold if it is judged there."""
        choice, names = self.choice, [model.name for model in self.evaluation.models]
        for placing in choice.placings:
            position = names.index(placing.name)
            model = shown = self.evaluation.models[position]
            threshold = self._words.threshold_today(model)
            if self._is_tuned and (point := model.recommendation.point):
                shown, threshold = model.as_advised, self.threshold_of(point)
            why = ""
            if placing.unfit:
                why = self.why_unfit(placing)
            elif placing.name == choice.model and placing.must_move and shown is model:
                why = self.say("choice.standing.moved")
            standing = self.tag(placing.name)
            yield ChoiceRow(placing, model, shown, position, threshold, standing, why)
