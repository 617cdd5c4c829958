"""The sentences about each model's own results."""

from collections.abc import Iterator, Sequence
from typing import Any

from reportgen.render.text.catalogue import Catalogue, printable
from reportgen.render.text.metric_wording import MetricWording
from reportgen.results.evaluation import (
    Evaluation,
    Finding,
    Goal,
    ModelResult,
    Note,
    Paradox,
)

HEADLINE_METRICS = {
    "binary": ("accuracy", "recall", "precision", "f1", "mcc", "roc_auc", "average_precision"),
    "multiclass": ("accuracy", "balanced_accuracy", "f1_macro", "mcc", "roc_auc_macro"),
    "multilabel": ("accuracy", "hamming_loss", "f1_macro", "f1_micro", "roc_auc_macro"),
}


def note_text(say: Catalogue, note: Note) -> str:
    return say(f"note.{note.code}", **note.details)


class ResultWording(MetricWording):
    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation, data = evaluation, evaluation.data
        say = Catalogue(
            evaluation.style.lang,
            [item.label for item in data.classes if evaluation.task == "multilabel"],
            task=evaluation.task,
            positive=data.positive,
            weighted=data.weight is not None,
            beta=evaluation.beta,
        )
        super().__init__(say, evaluation.metric_info)

    @property
    def title(self) -> str:
        names = [model.name for model in self._evaluation.models]
        card, document = self._evaluation.card, self._evaluation.document
        return self._evaluation.title or self.say(f"title.{document}", names=names, card=card)

    def slice_metrics(self, model: ModelResult) -> list[str]:
        task = self._evaluation.task
        binary = ("recall", "precision", "false_positive_rate", "roc_auc")
        keys = binary if task == "binary" else HEADLINE_METRICS[task][:3]
        keys = HEADLINE_METRICS[task][-2:] if model.decision == "none" else keys
        return [key for key in keys if model.metrics[key].value is not None]

    def about_the_data(self) -> str:
        data, say = self._evaluation.data, self.say
        parts = [say("data.lead", data=data)]
        if data.positive is not None:
            why = say(f"positive.{data.positive_reason}")
            parts.append(say("data.positive", base_rate=data.base_rate, why=why))
        parts += [
            say(f"data.{key}", data=data) for key in ("weight", "group") if getattr(data, key)
        ]
        return " ".join([*parts, *(note_text(say, note) for note in data.notes)])

    def lowest_slice(
        self, model: ModelResult, shown: Sequence[int]
    ) -> tuple[dict[str, str], str] | None:
        """The slice with the lowest of the first plotted metric, among those not small."""
        key = self.slice_metrics(model)[0]
        chosen = (model.slices[position] for position in shown)
        judged = [item for item in chosen if not item.small and item.metrics[key].value is not None]
        lowest = min(judged, key=lambda item: item.metrics[key].value or 0, default=None)
        return (lowest.where, self.with_interval(key, lowest.metrics[key])) if lowest else None

    def headline(self, model: ModelResult) -> str:
        """The worst finding leads, so a coin toss on balanced data never reads as all clear."""
        if model.findings:
            return self.finding(model, model.findings[0])["title"]
        return self.say("verdict.unjudged" if model.paradox.risk == "unknown" else "verdict.clear")

    def verdict(self, paradox: Paradox) -> str:
        values = dict(paradox)
        subject = self.say("verdict.label", **values) + " " if paradox.label else ""
        if paradox.minority:
            values["found"] = self.say("verdict.found", **dict(paradox.minority))
        return subject + self.say(f"verdict.{paradox.reason}", **values)

    def finding(self, model: ModelResult, finding: Finding) -> dict[str, str]:
        values: dict[str, Any] = finding.figures | {"severity": finding.severity, "model": model}
        values["metric_name"] = self.metric_in_sentence
        parts = ("title", "detail", "action")
        return {part: self.say(f"finding.{finding.code}.{part}", **values) for part in parts}

    def goal(self, goal: Goal) -> str:
        return self.say("goal.name", costs=self._evaluation.costs, goal=goal)

    def outlook(self, model: ModelResult) -> Iterator[str]:
        """What the options add to a verdict: the advice, and the figures at another base rate."""
        if point := model.recommended:
            yield self.say("advice.summary", goal=self.goal(point.goal), point=point)
        if (at := model.at_prevalence) and at.metrics["precision"].value is not None:
            alarms = self.value("alarms_per_10000", at.metrics["alarms_per_10000"])
            yield self.say("prevalence.summary", at=at, alarms=alarms)

    def warnings(self) -> Iterator[str]:
        """Doubts about the inputs and unmet rules, which belong on the first page."""
        data = self._evaluation.data
        if (baseline := self._evaluation.baseline) and baseline.data != "same":
            yield self.say(f"baseline.{baseline.data}", baseline=baseline, rows=data.rows)
        rules = self._evaluation.gate
        if self._evaluation.document == "card" and (
            unmet := sum(not rule.passed for rule in rules)
        ):
            yield self.say("card.unmet", unmet=unmet, rules=len(rules))
        yield from (note_text(self.say, note) for note in data.notes if note.warning)
        for source in (*data.inputs, *data.tuning_inputs):
            own = (note for note in source.notes if note.warning)
            yield from (printable(f"{source.name}: {note_text(self.say, note)}") for note in own)
