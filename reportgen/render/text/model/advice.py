"""How a model decides, which threshold to take, and what another base rate would bring."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reportgen.render.text import numbers
from reportgen.render.text.catalogue import sentences
from reportgen.render.text.model.findings import as_a_clause, critical_title
from reportgen.render.text.wording import Wording, is_by_label
from reportgen.results.decisions import Goal, OperatingPoint, Takeover
from reportgen.results.estimates import Estimate, Metrics, Outcomes
from reportgen.results.model import ClassResult, ModelResult

_LABELS_IN_BRIEF, _WORST_PERIODS = 6, 3


class PointRow(NamedTuple):
    """A row of the table of operating points."""

    name: str
    about: str | None
    threshold: str
    outcomes: Outcomes | None
    metrics: Metrics


def _is_an_even_chance(point: OperatingPoint) -> bool:
    """True if a minimum alone sets the threshold, so that these rows only just meet it."""
    is_open = point.reachable and not (point.goal.assure or point.falls_short)
    return is_open and point.goal.aim not in ("cost", "f-score")


def _is_needless(model: ModelResult) -> bool:
    """True if today's decisions do as well on new rows, with no critical finding to clear."""
    advice = model.recommendation
    is_no_better = advice.point and advice.point.beats_current is False
    return bool(is_no_better and not (advice.clears or model.threshold_from == "recommendation"))


def _rests_on_late_labels(model: ModelResult) -> bool:
    point = model.recommendation.point
    is_tuned_here = point and point.basis == "cross-fitted"
    return bool(is_tuned_here and model.trend and model.trend.may_lack_labels)


class AdviceWording(Wording):
    def decision(self, model: ModelResult) -> str:
        if model.decision == "threshold" and model.threshold is None:
            return self.say("decision.by-label" if is_by_label(model) else "decision.nobody")
        is_matched = model.decision == "labels" and model.threshold is not None
        key = "labels-at-threshold" if is_matched else model.decision
        return self.say(f"decision.{key}", threshold=self.threshold_today(model))

    def goal(self, goal: Goal) -> str:
        aim = ""
        if goal.aim in ("cost", "f-score"):
            aim = self.say(
                "goal.negatives" if goal.of_negatives else f"goal.{goal.aim}", **dict(goal)
            )
        *others, limits = [self._limit(goal, name) for name in goal.limits] or [""]
        if others:
            limits = self.say("goal.and", first=", ".join(others), last=limits)
        if goal.assure:
            limits = self.say("goal.assured", limits=limits, assure=goal.assure)
        if aim and limits:
            return self.say("goal.aim-with-limits", aim=aim, limits=limits)
        return aim or limits

    def _limit(self, goal: Goal, name: str) -> str:
        if name != "max_flagged" or not (capacity := goal.capacity):
            return self.say(f"goal.{name}", limit=goal.limits[name])
        key, per = "goal.rows", None
        if capacity.per:
            key, per = "goal.rate", self.say(f"goal.per.{capacity.per}")
        return self.say(key, rows=capacity.rows, per=per)

    def _suits(self, goal: Goal) -> str:
        if goal.min_precision:
            return self.say("goal.suits-blocking")
        if goal.min_recall:
            return self.say("goal.suits-screening")
        return self.say("goal.suits-equal-errors" if goal.beta == 1 else "goal.suits-costly-misses")

    def summary(self, model: ModelResult) -> str:
        """Returns the recommended threshold, where it was chosen, and what to expect of it."""
        point = model.recommendation.point
        assert point
        effect = self._effect(point, model.recommendation.negative_in(self.evaluation.data))
        if point.flags_all or (point.flags_everybody and point.goal.aim == "cost"):
            key = "advice.only-everybody" if point.flags_all else "advice.use-everybody"
            return self.say(key, goal=self.goal(point.goal))
        if point.positives_needed:
            key = "advice.unassured-with-effect" if effect else "advice.unassured"
        elif not point.reachable:
            key = "advice.nearest-with-effect" if effect else "advice.nearest"
        elif point.threshold is None:
            key = "advice.use-nobody-with-effect" if effect else "advice.use-nobody"
        else:
            key = "advice.use-with-effect" if effect else "advice.use"
        is_a_balance = point.goal.beta == 1 and not point.goal.limits
        goal = self.say("goal.balance") if is_a_balance else self.goal(point.goal)
        return sentences(
            self.say(
                key,
                goal=goal,
                threshold=point.threshold_text,
                effect=effect,
                needed=point.positives_needed,
            ),
            self._origin(model),
            self.say("advice.provisional") if _rests_on_late_labels(model) else None,
            self._on_new_rows(point),
            self.say("advice.falls-short") if point.falls_short else None,
            self.say("advice.no-better") if _is_needless(model) else None,
            self.say("advice.even-chance") if _is_an_even_chance(point) else None,
        )

    def _origin(self, model: ModelResult) -> str:
        if name := model.recommendation.tuned_on:
            return self.say("advice.chosen-on", name=name)
        return self.say(f"advice.chosen.{model.advised_points[0].basis}")

    def _fitness(self, model: ModelResult) -> str | None:
        """Says whether the recommended threshold clears the critical findings, if there are any."""
        advice = model.recommendation
        if advice.clears:
            return self.say("advice.clears")
        # No threshold is tried against a baseline, so nothing is said of that.
        if not advice.there or advice.unfit not in model.checks or advice.unfit == "regression":
            return None
        title = critical_title(self, model.name, advice.unfit, advice.unfit_on)
        key = "advice.still-unfit-on" if advice.unfit_on else "advice.still-unfit"
        return self.say(key, title=as_a_clause(title), name=advice.unfit_on)

    def load(self, model: ModelResult) -> str | None:
        """Says in which periods the threshold to use goes over the team's capacity."""
        if not (load := model.recommendation.load):
            return None
        if not load.over:
            return self.say("advice.load.never", periods=load.periods)
        worst = [self.say("advice.load.item", **dict(item)) for item in load.over[:_WORST_PERIODS]]
        return self.say(
            "advice.load.over", over=len(load.over), periods=load.periods, worst=", ".join(worst)
        )

    def _effect(self, point: OperatingPoint, negative: str | None) -> str | None:
        caught, alarms = point.more_caught, point.more_false_alarms
        if caught is None or alarms is None or caught == alarms == 0:
            return None
        named = {"positive": negative} if negative else {}
        caught, alarms = (-alarms, -caught) if negative else (caught, alarms)
        caught_key = "advice.more-caught" if caught >= 0 else "advice.fewer-caught"
        alarms_key = "advice.more-alarms" if alarms >= 0 else "advice.fewer-alarms"
        return self.say(
            "advice.effect",
            caught=self.say(caught_key, rows=abs(caught), **named),
            alarms=self.say(alarms_key, rows=abs(alarms)),
        )

    def _on_new_rows(self, point: OperatingPoint) -> str | None:
        if not point.outcomes or point.threshold is None:
            return None
        at = point.at_prevalence
        rates = ("specificity", "npv") if point.goal.of_negatives else ("recall", "precision")
        recall, precision = point.metrics[rates[0]], (at or point).metrics[rates[1]]
        if precision.value is None:
            return None
        if point.goal.of_negatives:
            return self.say("advice.held-out-negatives", found=recall, right=precision)
        if at:
            key = "advice.held-out-at-prevalence"
            return self.say(key, recall=recall, precision=precision, prevalence=at.prevalence)
        return self.say("advice.held-out", recall=recall, precision=precision)

    def outlook(self, model: ModelResult) -> Iterator[str]:
        """What the options add to a verdict: the advice, and the figures at another base rate."""
        yield from self.undecided(model)
        yield from filter(None, [self.what_to_set(model), self.at_another_base_rate(model)])

    def undecided(self, model: ModelResult) -> Iterator[str]:
        """Yields a sentence each on rows left to a person, invalid answers and where to cut."""
        metrics = model.shown_metrics
        if "abstained" in model.undecided:
            right = metrics["decided_accuracy"].value
            key = "answers.none-decided" if right is None else "answers.decided"
            yield self.say(key, decided=metrics["decided_rate"].value, right=right)
        if "invalid" in model.undecided:
            yield self.say("answers.invalid", rate=metrics["invalid_rate"].value)
        for cut in model.handover.cuts if model.handover else ():
            if cut.confidence is not None and cut.decided_accuracy.value is not None:
                yield self.say("answers.cut", **dict(cut))
                break

    def what_to_set(self, model: ModelResult) -> str:
        return sentences(*self._recommendation(model), self._fitness(model), self.load(model))

    def at_another_base_rate(self, model: ModelResult) -> str | None:
        if (at := model.at_prevalence) and at.metrics["precision"].value is not None:
            return self.say(
                "prevalence.summary",
                prevalence=at.prevalence,
                alarms=self.value("alarms_per_10000", at.metrics["alarms_per_10000"]),
                precision=at.metrics["precision"],
            )
        return None

    def focus(self, model: ModelResult) -> ClassResult | None:
        """Returns the one class of many that a threshold or a cost was asked for."""
        return next((c for c in model.classes if c.label == self.evaluation.data.focus), None)

    def as_binary(self, model: ModelResult, chosen: ClassResult) -> ModelResult:
        """Returns the model as if its task were that class against the rest."""
        own = {key: getattr(chosen, key) for key in ("outcomes", "metrics", "menu")}
        point = chosen.recommended if model.advised_points else None
        advice = model.recommendation.model_copy(update={"point": point, "by_label": False})
        return model.model_copy(update=own | {"recommendation": advice, "runs": None})

    def _recommendation(self, model: ModelResult) -> Iterator[str]:
        chosen = self.focus(model)
        if not model.advised_points:
            if model.threshold_from == "report" and not model.recommendation.unfit:
                yield self.say("advice.keep")
        elif chosen and chosen.recommended:
            yield self.say("one-class.alone")
            yield self.summary(self.as_binary(model, chosen))
            yield self.taken(chosen.takeover) if chosen.takeover else ""
        elif model.recommendation.point:
            yield self.summary(model)
        else:
            yield from self._for_each_label(model)
        cost = chosen.metrics.get("expected_cost") if chosen and not chosen.recommended else None
        if cost and cost.value is not None:
            yield self.say("one-class.cost", cost=self.with_interval("expected_cost", cost))

    def _for_each_label(self, model: ModelResult) -> Iterator[str]:
        """Lists the labels' thresholds, if the user gave a goal or a finding is critical."""
        points = [(c.label, c.recommended) for c in model.classes if c.recommended]
        goal = points[0][1].goal
        if goal.beta == 1 and not (self.evaluation.beta or model.critical):
            return
        cuts = (
            f"{self.say.quote(label)} {self.threshold_of(point)}"
            + f" ({self.say('advice.unreachable')})" * (not point.reachable)
            for label, point in points[:_LABELS_IN_BRIEF]
        )
        listed = ", ".join([*cuts, *["…"] * bool(points[_LABELS_IN_BRIEF:])])
        yield self.say("one-class.each-label", goal=self.goal(goal), cuts=listed)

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
        """
        Says what the labels' thresholds aim at, but for a chosen label, which has its own table.
        """
        points = (c.recommended for c in model.classes if c.label != self.evaluation.data.focus)
        point = next(filter(None, points), None)
        if not point:
            return ""
        name = model.recommendation.tuned_on
        origin = name and self.say("one-class.labels-chosen-on", name=name)
        return sentences(self.say("one-class.labels-lead", goal=self.goal(point.goal)), origin)

    def menu(self, model: ModelResult) -> Sequence[OperatingPoint]:
        """Returns the thresholds on offer. None are if the positive class, their aim, is common."""
        return () if model.recommendation.negative_in(self.evaluation.data) else model.menu

    def point_rows(self, model: ModelResult) -> Iterator[PointRow]:
        """Today's decisions, the recommended threshold and the menu, all on the evaluated rows."""
        say, advised = self.say, model.recommendation.point
        if model.outcomes and not (advised and model.threshold_from == "recommendation"):
            now = self.threshold_today(model)
            yield PointRow(say("advice.current"), None, now, model.outcomes, model.shown_metrics)
        others = [point for point in self.menu(model) if not advised or point.goal != advised.goal]
        # One that is out of reach, or that repeats another, says nothing.
        reachable = (point for point in reversed(others) if point.reachable)
        firsts = {point.threshold: point for point in reachable}
        others = [point for point in others if point is firsts.get(point.threshold)]
        for point in filter(None, [advised, *others]):
            goal = self.goal(point.goal)
            name, about = goal[:1].upper() + goal[1:], self._suits(point.goal)
            if point is advised:
                name, about = say("advice.recommended"), name
            about = about if point.reachable else say("advice.unreachable")
            figures = (point.outcomes_here, point.metrics_here)
            if not point.metrics_here:  # version 0.2 stored only those of the held-out rows
                figures = (point.outcomes or point.outcomes_here, point.metrics)
            yield PointRow(name, about, self.threshold_of(point), *figures)

    def basis(self, model: ModelResult) -> str:
        """Says which rows chose the thresholds, and which measured them."""
        point, at = model.recommendation.point or model.menu[0], model.at_prevalence
        if point.basis == "tuning-rows":
            name = model.recommendation.tuned_on
            parts = [self.say("advice.tuning-set" if name else "advice.tuning-rows", name=name)]
        elif not point.outcomes:
            parts = [self.say("advice.too-few-rows")]
        else:
            parts = [
                self.say("advice.on-these-rows" if point.metrics_here else "advice.cross-fitted")
            ]
        if point.smoothed_loss is not None:
            parts.append(self.say("advice.smoothed"))
        if at:
            parts.append(self.say("advice.at-prevalence", prevalence=at.prevalence))
        return sentences(*parts)

    def policy_costs(self, model: ModelResult) -> Iterator[tuple[str, Estimate]]:
        """Yields the cost today, and what to expect on new rows at the recommended threshold."""
        today = model.at_prevalence.metrics if model.at_prevalence else model.shown_metrics
        yield self.say("advice.current"), today["expected_cost"]
        if point := model.recommendation.point:
            there = (point.at_prevalence or point).metrics
            yield self.say("advice.recommended-on-new-rows"), there["expected_cost"]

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
