"""What a model card adds to its makers' prose, and the checklist for its reviewer."""

from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from reportgen.markdown import picture_addresses
from reportgen.render.text.advice import AdviceWording
from reportgen.render.text.catalogue import sentences
from reportgen.render.text.datasets import DataSetWording
from reportgen.render.text.findings import FindingWording
from reportgen.render.text.gate import GateWording
from reportgen.render.text.parts import PartWording
from reportgen.render.text.wording import Wording
from reportgen.results.estimates import Paradox
from reportgen.results.model import ModelResult

_MOST_UNMET = 3


class ChecklistRow(NamedTuple):
    item: str
    status: str
    tone: str  # the class of the status's tag
    detail: str


class CardWording(Wording):
    def sliced(self, model: ModelResult) -> str:
        columns = list(dict.fromkeys(column for item in model.named_parts for column in item.where))
        return self.say("card.sliced" if columns else "card.not-sliced", columns=columns)

    def why_these_metrics(self, paradox: Paradox) -> str:
        if paradox.minority:
            key = "card.skewed-negatives" if self.has_rare_negatives(paradox) else "card.skewed"
            why = self.say(key, label=paradox.majority_label, rate=paradox.majority_rate)
        else:
            why = "" if paradox.accuracy is None else self.say("card.balanced")
        return sentences(why, self.say("card.intervals"))

    def operating_point(self, model: ModelResult) -> str:
        """Returns how the model decides, and which rows chose its threshold."""
        advice, name = AdviceWording(self.evaluation), model.recommendation.tuned_on
        if model.decision != "threshold":
            return advice.decision(model)
        if model.tuned_here:
            key = "card.chosen-here"
        elif model.threshold_from == "report":
            key = "card.chosen-earlier"
        elif model.threshold_from:
            key = "advice.chosen-on" if name else "advice.chosen.tuning-rows"
        else:
            is_usual = model.threshold == 0.5 and model.score_type == "probability"
            key = "card.chosen-by-default" if is_usual else "card.chosen-elsewhere"
        return sentences(advice.decision(model), self.say(key, name=name))

    def unmet(self) -> list[str]:
        """Returns a line for each of the first few requirements that the model fails."""
        failed = self.evaluation.unmet_requirements
        rest = len(failed[_MOST_UNMET:])
        named = map(GateWording(self.evaluation).measured, failed[:_MOST_UNMET])
        return [*named, *([self.say("card.more-unmet", count=rest)] if rest else [])]

    @property
    def _absent(self) -> list[str]:
        """The titles of what the makers have left empty, and of pictures that are not there."""
        card = self.evaluation.card
        keys = (key for key in (*card.FACTS, *card.PROSE) if not getattr(card, key))
        lost = (name for name in picture_addresses(card.texts()) if name not in card.pictures)
        return [
            *(self.say(f"card.{key}.title") for key in keys),
            *(name for name, value in card.identity.items() if not value),
            *(item.title for item in card.sections if not item.text),
            *(self.say("card.picture", name=unquote(name)) for name in lost),
        ]

    def unfinished(self) -> str:
        return self.say("card.unfinished", entries=len(self._absent)) if self._absent else ""

    def checklist(self, model: ModelResult) -> list[ChecklistRow]:
        return [self._sections(), *self._subgroups(model), *self._rules(), *self._checks(model)]

    def _subgroups(self, model: ModelResult) -> Iterator[ChecklistRow]:
        """That figures are given says nothing of whether they are good, so the tone is neutral."""
        say, given = self.say, (self.say("card.reported"), "unknown")
        if model.slices or model.parity:
            yield ChecklistRow(say("card.subgroups"), *given, self.sliced(model))
        else:
            yield self._provided("card.subgroups", False, say("card.not-sliced"))
        for item in model.parity:
            heading = say("parity.heading", column=item.column)
            yield ChecklistRow(heading, *given, PartWording(self.evaluation).parity(item))

    def _provided(self, item_key: str, is_done: bool, detail: str) -> ChecklistRow:
        status, tone = ("card.done", "low") if is_done else ("card.open", "warning")
        return ChecklistRow(self.say(item_key), self.say(status), tone, detail)

    def _sections(self) -> ChecklistRow:
        return self._provided("card.sections", not self._absent, self.completeness())

    def completeness(self) -> str:
        card = self.evaluation.card
        keys = ", ".join(key for key in (*card.FACTS, *card.PROSE) if not getattr(card, key))
        return sentences(
            self.say(
                "card.incomplete" if self._absent else "card.complete",
                names=", ".join(self._absent),
            ),
            self.say("card.keys-to-add", keys=keys) if keys else None,
        )

    def _rules(self) -> Iterator[ChecklistRow]:
        gate = GateWording(self.evaluation)
        # A rule on findings is left out, since the card lists the findings themselves.
        for rule in (rule for rule in self.evaluation.gate if rule.kind != "fail-on"):
            status = self.say("card.rule-passed" if rule.passed else "card.rule-failed")
            tone = "low" if rule.passed else "critical"
            yield ChecklistRow(self.say("card.requirement"), status, tone, gate.measured(rule))

    def _checks(self, model: ModelResult) -> Iterator[ChecklistRow]:
        say, findings = self.say, FindingWording(self.evaluation)
        for finding in (cause.lead for cause in model.causes):
            status, title = say(f"severity.{finding.severity}"), findings.of(model, finding).title
            yield ChecklistRow(say("card.finding"), status, finding.severity, title)
        for line in DataSetWording(self.evaluation).critical_elsewhere():
            yield ChecklistRow(say("datasets.others"), say("severity.critical"), "critical", line)
        if topics := self.check_topics(model, "passed"):
            yield ChecklistRow(say("card.checks"), say("card.passed"), "low", topics)
        if topics := self.check_topics(model, "not-applicable"):
            yield ChecklistRow(say("card.checks"), say("card.not-applicable"), "unknown", topics)
