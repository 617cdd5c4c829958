"""Invalid answers, and rows that are handed to a person."""

from collections.abc import Iterator

from reportgen.render.text.catalogue import sentences
from reportgen.render.text.wording import Wording
from reportgen.results.model import ModelResult


class AnswerWording(Wording):
    def in_brief(self, model: ModelResult) -> Iterator[str]:
        metrics, undecided = model.shown_metrics, model.undecided
        if "abstained" in undecided:
            right = metrics["decided_accuracy"].value
            key = "answers.none-decided" if right is None else "answers.decided"
            yield self.say(key, decided=metrics["decided_rate"].value, right=right)
        if "invalid" in undecided:
            yield self.say("answers.invalid", rate=metrics["invalid_rate"].value)
        for cut in model.handover.cuts if model.handover else ():
            if cut.confidence is not None and cut.decided_accuracy.value is not None:
                yield self.say("answers.cut", **dict(cut))
                break

    def columns(self, model: ModelResult) -> list[str]:
        """The metrics that say something of this model."""
        keys = {"abstained": ["decided_rate", "decided_accuracy"], "invalid": ["invalid_rate"]}
        return [key for kind in keys if kind in model.undecided for key in keys[kind]]

    def confidence(self, model: ModelResult) -> str:
        """What the cuts are cuts of."""
        is_a_distance = self.evaluation.task == "binary" and model.score_type in ("margin", "rank")
        return sentences(
            self.say("answers.of-distance" if is_a_distance else "answers.of-score"),
            self.say("answers.invalid-too") if "invalid" in model.undecided else None,
        )
