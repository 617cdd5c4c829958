"""Which rows have a true label, and which to label next."""

from reportgen.render.text.wording import Wording
from reportgen.results.labelling import Stratum, Trait
from reportgen.results.model import ModelResult
from reportgen.results.parts import bin_name

_MOST_LABELS = 3


class LabellingWording(Wording):
    def stratum(self, stratum: Stratum) -> str:
        return "; ".join(map(self._trait, stratum.where)) or self.say("labelling.every-row")

    def _trait(self, trait: Trait) -> str:
        is_alone = trait.of != "proxy" and len(self.evaluation.models) == 1
        key = f"labelling.{trait.of}" + "-alone" * is_alone
        if trait.of == "score":
            return self.say(key, name=trait.name, range=bin_name(trait.at_least, trait.below))
        names = [label or self.say("labelling.no-class") for label in trait.labels]
        labels = self.say.quotes(names, _MOST_LABELS)
        labels = self.say("labelling.any-of", labels=labels) if names[1:] else labels
        return self.say(key, name=trait.name, labels=labels)

    def what_to_label(self, model: ModelResult) -> str | None:
        """Returns how many more rows would make the deciding figure useful, if any would."""
        if not (advice := model.label_advice) or not (rows := sum(advice.more)):
            return None
        metric = self.metric_in_sentence(advice.metric)
        if advice.margin is None:
            return self.say("labelling.next-gap", metric=metric, rows=rows)
        return self.say(
            "labelling.next", metric=metric, rows=rows, points=round(100 * advice.margin)
        )

    def what_is_known(self, model: ModelResult) -> str | None:
        """Returns the figures that stand though a stratum has no label."""
        known = [(key, own) for key, own in model.metrics.items() if own.value is not None]
        if not (self.evaluation.data.has_gaps and known):
            return None
        figures = (
            f"{self.metric_in_sentence(key)} {self.with_interval(key, own)}" for key, own in known
        )
        return self.say("labelling.known", figures=", ".join(figures))

    def worth_of_proxy(self, model: ModelResult) -> str | None:
        if not (advice := model.label_advice) or advice.proxy_worth is None:
            return None
        key = "labelling.worth" if advice.proxy_worth else "labelling.worthless"
        return self.say(key, metric=self.metric_in_sentence(advice.metric), rows=advice.proxy_worth)
