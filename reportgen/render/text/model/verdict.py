"""What a first page says of a model: its headline, the verdict on accuracy, and cautions."""

from collections import Counter
from collections.abc import Iterator

from reportgen.render.text import numbers
from reportgen.render.text.catalogue import sentences
from reportgen.render.text.model.findings import as_a_clause, finding_title
from reportgen.render.text.notes import NoteWording
from reportgen.render.text.wording import Wording
from reportgen.results.estimates import Minority, Paradox
from reportgen.results.evaluation import Evaluation
from reportgen.results.model import Cause, ModelResult


class VerdictWording(Wording):
    def headline(self, model: ModelResult) -> str:
        """Returns the model's headline. The worst finding leads, so a coin toss is no all-clear."""
        release, unmet = self.evaluation.release, self.evaluation.unmet_requirements
        if unmet and self.evaluation.document == "card":
            return self.say("card.unmet", count=len(unmet))
        is_good = model.is_good and not (unmet or (release and release.advice == "hold"))
        if news := self.news(model):
            title = finding_title(self, model, news.lead)
            return self.say("verdict.good-but", title=as_a_clause(title)) if is_good else title
        if model.paradox.risk == "unknown":
            return self.say("verdict.unjudged")
        if self.evaluation.other_datasets and not model.findings:
            return self.say("datasets.clear", name=self.evaluation.data.name)
        if model.findings:  # only that accuracy misleads, which is no news in a release
            is_a_release = self.evaluation.document == "notes" or self.evaluation.baseline
            return self.say("verdict.nothing-serious" if is_a_release else "verdict.yardstick")
        clear = self.say("verdict.clear")
        return self.say("verdict.good", clear=clear) if is_good else clear

    def news(self, model: ModelResult) -> Cause | None:
        """Returns the cause that makes the headline."""
        return next(iter(model.causes), None)

    def tone(self, model: ModelResult) -> str:
        """Returns the severity or the risk that colours the headline."""
        if self.evaluation.unmet_requirements and self.evaluation.document == "card":
            return "critical"
        return news.lead.severity if (news := self.news(model)) else model.paradox.risk

    def behind_the_risk(self, paradox: Paradox) -> str:
        """Accuracy, and what it may hide, for a table's cell."""
        if paradox.accuracy is None:
            return ""
        if not paradox.minority:
            return self.say("verdict.accurate", accuracy=paradox.accuracy)
        found = self.of_minority(paradox.minority, "verdict.found")
        return self.say("verdict.accurate-and-finds", accuracy=paradox.accuracy, found=found)

    def risk(self, paradox: Paradox) -> str:
        return self.say("verdict.risk", risk=self.say(f"risk.{paradox.risk}"))

    def explanation(self, paradox: Paradox) -> str:
        values = dict(paradox)
        if paradox.minority:
            values["found"] = self.of_minority(paradox.minority, "verdict.found")
        subject = ["verdict.label"] if paradox.label else []
        reasons = (self.say(key, **values) for key in subject + _reasons(paradox))
        return sentences(*reasons, self._what_to_read(paradox))

    def _what_to_read(self, paradox: Paradox) -> str | None:
        if paradox.risk != "moderate" or not paradox.minority:
            return None
        if self.has_rare_negatives(paradox) or paradox.majority_label == paradox.label:
            return self.say("verdict.read-negatives", label=paradox.minority.labels[0])
        return self.say("verdict.read")

    def of_minority(self, minority: Minority, key: str) -> str:
        """Returns the message `key` about one rare class, or `key-pooled` about several."""
        labels = minority.labels
        key += "-pooled" if labels[1:] else ""
        return self.say(key, label=labels[0], classes=len(labels), **dict(minority))

    def next_step(self, model: ModelResult) -> str | None:
        """Says what to do if nothing was found. Findings have their own actions."""
        if model.findings or model.paradox.risk != "low" or self.evaluation.document != "report":
            return None
        key = "verdict.next" if model.named_parts or model.search else "verdict.next-unsliced"
        return self.say(f"{key}-negatives" if self.has_rare_negatives(model.paradox) else key)

    def label_risks(self, model: ModelResult) -> str | None:
        if self.evaluation.task != "multilabel" or model.paradox.risk == "unknown":
            return None
        risks = Counter(item.paradox.risk for item in model.classes if item.paradox)
        return self.say("verdict.labels", tallies=self.risk_tallies(risks))

    def doubts(self) -> list[str]:
        """Returns the warnings about the inputs and the baseline's rows."""
        notes = NoteWording(self.evaluation)
        return [*notes.across_datasets(self._about_the_baseline), *notes.warnings()]

    def _about_the_baseline(self, dataset: Evaluation) -> Iterator[tuple[str, str]]:
        if (baseline := dataset.baseline) and baseline.data != "same":
            key = f"baseline.{baseline.data}"
            yield key, self.say(key, rows=dataset.data.rows, baseline_rows=baseline.rows)


def _reasons(paradox: Paradox) -> list[str]:
    """Returns the keys of the sentences that explain a verdict."""
    accuracy, majority = paradox.accuracy or 0, paradox.majority_rate or 0
    if paradox.reason == "minority-missed":
        finds_some = paradox.minority and paradox.minority.found
        reads_the_same = numbers.percent(accuracy) == numbers.percent(majority)
        return [
            "verdict.minority-missed" if finds_some else "verdict.minority-all-missed",
            "verdict.majority-scores-the-same" if reads_the_same else "verdict.majority-scores",
        ]
    if paradox.reason == "no-gain-over-majority" and accuracy > majority:
        return ["verdict.no-clear-gain-over-majority"]
    return [f"verdict.{paradox.reason}"]
