"""What a model card adds to its makers' prose, and what they have left out."""

from urllib.parse import unquote

from reportgen.markdown import picture_addresses
from reportgen.render.text.catalogue import sentences
from reportgen.render.text.decision.gate import GateWording
from reportgen.results.estimates import Paradox
from reportgen.results.model import ModelResult

_MOST_UNMET = 3


class CardWording(GateWording):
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

    def threshold_origin(self, model: ModelResult) -> str | None:
        """Says which rows chose the model's threshold, if it decides by one."""
        name = model.recommendation.tuned_on
        if model.decision != "threshold":
            return None
        if model.tuned_here:
            key = "card.chosen-here"
        elif model.threshold_from == "report":
            key = "card.chosen-earlier"
        elif model.threshold_from:
            key = "advice.chosen-on" if name else "advice.chosen.tuning-rows"
        else:
            is_usual = model.threshold == 0.5 and model.score_type == "probability"
            key = "card.chosen-by-default" if is_usual else "card.chosen-elsewhere"
        return self.say(key, name=name)

    def unmet(self) -> list[str]:
        """Returns a line for each of the first few requirements that the model fails."""
        failed = self.evaluation.unmet_requirements
        rest = len(failed[_MOST_UNMET:])
        named = map(self.measured, failed[:_MOST_UNMET])
        return [*named, *([self.say("card.more-unmet", count=rest)] if rest else [])]

    @property
    def absent(self) -> list[str]:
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
        return self.say("card.unfinished", entries=len(self.absent)) if self.absent else ""

    def completeness(self) -> str:
        card = self.evaluation.card
        keys = ", ".join(key for key in (*card.FACTS, *card.PROSE) if not getattr(card, key))
        return sentences(
            self.say(
                "card.incomplete" if self.absent else "card.complete",
                names=", ".join(self.absent),
            ),
            self.say("card.keys-to-add", keys=keys) if keys else None,
        )
