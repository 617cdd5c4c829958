"""What every topic knows of an evaluation, and the few sentences that belong to no topic."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from reportgen.render.text import numbers
from reportgen.render.text.catalogue import Catalogue, sentences
from reportgen.render.text.metrics import MetricWording
from reportgen.results.estimates import Paradox, Risk
from reportgen.results.evaluation import Evaluation
from reportgen.results.model import ModelResult

_WORST_FIRST: tuple[Risk, ...] = ("high", "moderate", "low", "unknown")
# What files and arrays are called when nobody named the model.
_NO_NAME = re.compile(
    r"(?i)((test|val|valid|validation|eval|y|model|my|final)[_ -]?)*"
    r"(pred(iction)?|result|output|score|prob(a|abilitie)?|model|data|test|eval|stdin)s?"
)


def makeup(say: Catalogue, base_rate: float | None, classes: int) -> str:
    """Returns the positive class's share in words, or without one the number of classes."""
    if base_rate is None:
        return say("page.classes", classes=classes)
    return say("page.base-rate", base_rate=base_rate)


def is_by_label(model: ModelResult) -> bool:
    """True if its labels have thresholds of their own."""
    return any(item.threshold is not None for item in model.classes)


def _names(evaluation: Evaluation) -> Iterator[str]:
    """Yields every name that the user gave, and that a page may shorten."""
    yield from (item.name for item in evaluation.history)
    yield from [evaluation.baseline.name] if evaluation.baseline else []
    for dataset in evaluation.datasets:
        yield dataset.data.name or ""
        yield from (item.label for item in dataset.data.classes)
        for model in dataset.models:
            yield model.name
            yield from (run.label for run in (model.runs.parts if model.runs else ()))
            yield from (fold.label for fold in (model.folds.parts if model.folds else ()))
            for part in (*model.named_parts, *model.weak_groups):
                yield from chain(*part.where.items())
        for change in (change for pair in dataset.churn for change in pair.changes):
            yield from chain(*change.where.items())


def _variants(evaluation: Evaluation) -> list[str]:
    """Returns the forms of a message that suit it, the most particular first."""
    applies = {
        "reversed-classes": evaluation.is_reversed and evaluation.task != "binary",
        "reversed": evaluation.is_reversed,
        evaluation.task: True,
        "gaps": evaluation.data.has_gaps,
        "sampled": evaluation.data.is_weighted and evaluation.data.labelling is not None,
        "weighted": evaluation.data.is_weighted,
        "partly-measured": bool(evaluation.data.measured),
    }
    return [variant for variant, does in applies.items() if does]


class Wording(MetricWording):
    """The sentences of one evaluation. Each topic extends it, and every format uses the same."""

    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation, data = evaluation, evaluation.data
        say = Catalogue(
            evaluation.style.lang,
            negated=[item.label for item in data.classes if evaluation.task == "multilabel"],
            variants=_variants(evaluation),
            names=lambda: _names(evaluation),
            truth_column=None if evaluation.task == "multilabel" else data.truth_column,
            for_author=evaluation.for_author,
            positive=data.positive or data.focus,
            beta=evaluation.beta,
            all_rows=data.labelling.rows if data.labelling else data.rows,
        )
        super().__init__(say, evaluation.metric_info)

    @property
    def title(self) -> str:
        evaluation, card = self.evaluation, self.evaluation.card
        name = evaluation.judged_models[0].name
        if evaluation.title:
            return evaluation.title
        if evaluation.document == "card":
            return self.say("title.card", name=card.name or name, version=card.version)
        if evaluation.document == "notes":
            return self.say("title.notes", name=name)
        if evaluation.judged_models[1:]:
            return self.say("title.report-several", models=len(evaluation.models))
        if _NO_NAME.fullmatch(name):
            return self.say("title.report-unnamed", classes=len(evaluation.data.classes))
        return self.say("title.report", name=name)

    @property
    def subtitle(self) -> str:
        data = self.evaluation.data
        text = self.say(
            "page.subtitle",
            kind=self.say(f"task.{self.evaluation.task}"),
            rows=data.rows,
            makeup=self._makeup(),
            date=self.evaluation.date,
        )
        return self.say("datasets.subtitle", name=data.name, rest=text) if data.name else text

    def _makeup(self) -> str:
        data = self.evaluation.data
        if data.base_rate is not None:
            return makeup(self.say, data.base_rate, len(data.classes))
        shares = [item.share for item in data.classes if item.count] or [0]
        classes = makeup(self.say, None, len(data.classes))
        return self.say("page.base-rates", classes=classes, low=min(shares), high=max(shares))

    def threshold_today(self, model: ModelResult) -> str:
        """Returns today's threshold for a table's cell, or what decides in its place."""
        if model.threshold is not None:  # a saved baseline has no spelling
            return model.threshold_text or numbers.exact(model.threshold)
        if model.decision == "threshold":
            return self.say("advice.by-label" if is_by_label(model) else "advice.nobody")
        key = {"labels": "advice.labels", "largest-score": "advice.largest"}.get(model.decision)
        return self.say(key) if key else ""

    def capped(self, key: str, shown: int, total: int) -> str:
        """Returns the message `key` if a list has been cut short, and otherwise nothing."""
        return self.say(key, shown=shown, total=total) if shown < total else ""

    def risk_tallies(self, counts: Counter[Risk]) -> str:
        return ", ".join(
            self.say("verdict.tally", labels=counts[risk], risk=self.say(f"risk.{risk}"))
            for risk in _WORST_FIRST
            if counts[risk]
        )

    def has_rare_negatives(self, paradox: Paradox) -> bool:
        """
        True if the positive class is the common one, so that recall and precision flatter too.
        """
        return bool(paradox.minority) and paradox.majority_label == self.evaluation.data.positive

    def outcome(self, truth: str, predicted: str, rows: int) -> str:
        """Says what a cell of a binary confusion matrix holds."""
        if truth == self.evaluation.data.positive:
            return self.say("confusion.caught" if truth == predicted else "confusion.missed")
        key = "confusion.cleared" if truth == predicted else "confusion.false_alarms"
        return self.say(key, rows=rows)

    def check_topics(self, model: ModelResult, state: str) -> str:
        """Returns the topics of the checks in this state. Their codes would read as faults."""
        codes = (code for code, found in model.checks.items() if found == state)
        codes = (code for code in codes if code not in model.covered)
        return ", ".join(self.say(f"topic.{code}") for code in codes)

    def checks(self, model: ModelResult) -> str:
        passed, skipped = (self.check_topics(model, s) for s in ("passed", "not-applicable"))
        return sentences(
            passed and self.say("page.checks-passed", topics=passed),
            skipped and self.say("page.checks-not-applicable", topics=skipped),
        )
