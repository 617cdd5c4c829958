"""How a model decides, which threshold to take, and what another base rate would bring."""

from collections.abc import Iterator
from typing import NamedTuple

from reportgen.render.text import numbers
from reportgen.render.text.answers import AnswerWording
from reportgen.render.text.catalogue import sentences
from reportgen.render.text.wording import Wording
from reportgen.results.decisions import Goal, OperatingPoint, Takeover
from reportgen.results.estimates import Metrics, Outcomes
from reportgen.results.model import ClassResult, ModelResult

_LABELS_IN_BRIEF = 6


class PointRow(NamedTuple):
    """A row of the table of operating points."""

    name: str
    about: str | None
    threshold: str
    outcomes: Outcomes | None
    metrics: Metrics


def _is_an_even_chance(point: OperatingPoint) -> bool:
    """Where a minimum alone sets the threshold, these rows only just meet it."""
    return point.reachable and not point.goal.assure and point.goal.aim not in ("cost", "f-score")


class AdviceWording(Wording):
    def decision(self, model: ModelResult) -> str:
        if model.decision == "labels" and model.threshold is not None:
            return self.say("decision.labels-at-threshold", threshold=model.threshold)
        return self.say(f"decision.{model.decision}", threshold=model.threshold)

    def goal(self, goal: Goal) -> str:
        aim = limits = ""
        if goal.aim in ("cost", "f-score"):
            aim = self.say("goal.cost" if goal.aim == "cost" else "goal.f-score", beta=goal.beta)
        if goal.min_recall and goal.min_precision:
            limits = self.say("goal.recall-and-precision", **dict(goal))
        elif goal.min_recall or goal.min_precision:
            limits = self.say("goal.recall" if goal.min_recall else "goal.precision", **dict(goal))
        if goal.assure:
            limits = self.say("goal.assured", limits=limits, assure=goal.assure)
        if aim and limits:
            return self.say("goal.aim-with-limits", aim=aim, limits=limits)
        return aim or limits

    def _suits(self, goal: Goal) -> str:
        if goal.min_precision:
            return self.say("goal.suits-blocking")
        if goal.min_recall:
            return self.say("goal.suits-screening")
        return self.say("goal.suits-equal-errors" if goal.beta == 1 else "goal.suits-costly-misses")

    def summary(self, point: OperatingPoint) -> str:
        effect = self._effect(point)
        if point.positives_needed:
            key = "advice.unassured-with-effect" if effect else "advice.unassured"
        elif not point.reachable:
            key = "advice.nearest-with-effect" if effect else "advice.nearest"
        elif point.threshold is None:
            key = "advice.use-nobody-with-effect" if effect else "advice.use-nobody"
        else:
            key = "advice.use-with-effect" if effect else "advice.use"
        goal = self.goal(point.goal)
        return sentences(
            self.say(
                key,
                goal=goal,
                threshold=point.threshold_text,
                effect=effect,
                needed=point.positives_needed,
            ),
            self._on_new_rows(point),
            self.say("advice.no-better") if point.beats_current is False else None,
            self.say("advice.even-chance") if _is_an_even_chance(point) else None,
        )

    def _effect(self, point: OperatingPoint) -> str | None:
        caught, alarms = point.more_caught, point.more_false_alarms
        if caught is None or alarms is None or caught == alarms == 0:
            return None
        caught_key = "advice.more-caught" if caught >= 0 else "advice.fewer-caught"
        alarms_key = "advice.more-alarms" if alarms >= 0 else "advice.fewer-alarms"
        return self.say(
            "advice.effect",
            caught=self.say(caught_key, rows=abs(caught)),
            alarms=self.say(alarms_key, rows=abs(alarms)),
        )

    def _on_new_rows(self, point: OperatingPoint) -> str | None:
        if not point.outcomes or point.threshold is None:
            return None
        at = point.at_prevalence
        recall, precision = point.metrics["recall"], (at or point).metrics["precision"]
        if precision.value is None:
            return None
        if at:
            key = "advice.held-out-at-prevalence"
            return self.say(key, recall=recall, precision=precision, prevalence=at.prevalence)
        return self.say("advice.held-out", recall=recall, precision=precision)

    def outlook(self, model: ModelResult) -> Iterator[str]:
        """What the options add to a verdict: the advice, and the figures at another base rate."""
        yield from AnswerWording(self.evaluation).in_brief(model)
        if model.recommended:
            yield self.summary(model.recommended)
        if (chosen := self.focus(model)) and not chosen.menu:
            yield sentences(*self._for_one_class(chosen))
        elif not chosen:
            yield from self._for_each_label(model)
        if (at := model.at_prevalence) and at.metrics["precision"].value is not None:
            yield self.say(
                "prevalence.summary",
                prevalence=at.prevalence,
                alarms=self.value("alarms_per_10000", at.metrics["alarms_per_10000"]),
                precision=at.metrics["precision"],
            )

    def focus(self, model: ModelResult) -> ClassResult | None:
        """The one class of many that a threshold or a cost was asked for."""
        return next((c for c in model.classes if c.label == self.evaluation.data.focus), None)

    def as_binary(self, model: ModelResult, chosen: ClassResult) -> ModelResult:
        """That class against the rest, as the table of operating points takes a model."""
        own = {key: getattr(chosen, key) for key in ("outcomes", "metrics", "menu")}
        recommended = None if chosen.menu else chosen.recommended
        return model.model_copy(update=own | {"recommended": recommended, "runs": None})

    def _for_one_class(self, chosen: ClassResult) -> Iterator[str]:
        if chosen.recommended:
            yield self.say("one-class.alone")
            yield self.summary(chosen.recommended)
        elif (cost := chosen.metrics.get("expected_cost")) and cost.value is not None:
            yield self.say("one-class.cost", cost=self.with_interval("expected_cost", cost))
        if chosen.takeover:
            yield self.taken(chosen.takeover)

    def _for_each_label(self, model: ModelResult) -> Iterator[str]:
        """Only for a goal that the user gave."""
        points = [(c.label, c.recommended) for c in model.classes if c.recommended]
        if not points or (points[0][1].goal.beta == 1 and not self.evaluation.beta):
            return
        cuts = (
            f"{self.say.quote(label)} {point.threshold_text or self.say('advice.nobody')}"
            + f" ({self.say('advice.unreachable')})" * (not point.reachable)
            for label, point in points[:_LABELS_IN_BRIEF]
        )
        listed = ", ".join([*cuts, *["…"] * bool(points[_LABELS_IN_BRIEF:])])
        yield self.say("one-class.each-label", goal=self.goal(points[0][1].goal), cuts=listed)

    def taken(self, takeover: Takeover) -> str:
        most = takeover.classes[:1]
        return sentences(
            self.say("one-class.accuracy", **dict(takeover)),
            *(self.say("one-class.most-changed", **dict(item)) for item in most),
        )

    def caveat(self, point: OperatingPoint) -> str:
        if not point.reachable:
            return self.say("advice.unreachable")
        return self.say("one-class.no-better") if point.beats_current is False else ""

    def label_goal(self, model: ModelResult) -> str:
        """What the labels' thresholds aim at. A chosen label has a table of its own."""
        points = (c.recommended for c in model.classes if c.label != self.evaluation.data.focus)
        point = next(filter(None, points), None)
        return self.say("one-class.labels-lead", goal=self.goal(point.goal)) if point else ""

    def point_rows(self, model: ModelResult) -> Iterator[PointRow]:
        """The current decisions; then the recommended threshold, or else the menu."""
        say = self.say
        if model.outcomes:
            now = model.threshold
            threshold = (
                say("advice.largest" if model.decision == "largest-score" else "advice.labels")
                if now is None
                else numbers.exact(now)
            )
            yield PointRow(
                say("advice.current"), None, threshold, model.outcomes, model.shown_metrics
            )
        for point in [model.recommended] if model.recommended else model.menu:
            if model.recommended:
                name, about = say("advice.recommended"), None
            else:
                goal = self.goal(point.goal)
                name, about = goal[:1].upper() + goal[1:], self._suits(point.goal)
            about = about if point.reachable else say("advice.unreachable")
            threshold = point.threshold_text or say("advice.nobody")
            yield PointRow(name, about, threshold, point.outcomes_here, point.metrics)

    def basis(self, model: ModelResult) -> str:
        """Which rows chose the thresholds, and which measured them."""
        point, at = model.recommended or model.menu[0], model.at_prevalence
        if point.basis == "tuning-rows":
            parts = [self.say("advice.tuning-rows")]
        else:
            parts = [self.say("advice.cross-fitted" if point.outcomes else "advice.too-few-rows")]
        if at:
            parts.append(self.say("advice.at-prevalence", prevalence=at.prevalence))
        return sentences(*parts)

    def costs(self, model: ModelResult) -> str:
        costs, at = self.evaluation.costs, model.at_prevalence
        assert costs
        if costs.by_row:
            sides = (costs.miss_column, costs.miss), (costs.false_alarm_column, costs.false_alarm)
            miss, alarm = (
                self.say("advice.amount", column=column) if column else numbers.exact(cost)
                for column, cost in sides
            )
            stated = self.say("advice.costs-by-row", miss=miss, false_alarm=alarm)
            return sentences(
                stated, self.say("live.at-prevalence", prevalence=at.prevalence) if at else None
            )
        if at:
            return self.say("advice.costs-at-prevalence", prevalence=at.prevalence, **dict(costs))
        return self.say("advice.costs", **dict(costs))
