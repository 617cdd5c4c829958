"""Which of several models to ship: the best in one metric among those that are fit."""

import statistics
from collections.abc import Mapping, Sequence

from reportgen.analysis.compare.comparison import reversed_change, unsettled
from reportgen.analysis.compare.primary import Primary, is_of_decisions
from reportgen.analysis.findings.classes import accuracy_paradox
from reportgen.analysis.findings.topics import faults
from reportgen.analysis.inference.intervals import SIGNIFICANCE
from reportgen.analysis.judgement.ranking import (
    Place,
    against_in_use,
    is_a_close_tie,
    places,
    ranks,
)
from reportgen.analysis.judgement.recommendation import NO_SAVING, shipped_point
from reportgen.analysis.metrics.registry import Registry
from reportgen.analysis.metrics.tuned import aim_of
from reportgen.results.data import Data, Task
from reportgen.results.decisions import TUNED, Costs
from reportgen.results.entries import Entry, Tie
from reportgen.results.estimates import Estimate
from reportgen.results.judgement import FAILS_RULES, ModelChoice, Placing, ShippedPoint
from reportgen.results.leaderboard import AgainstInUse, Fact
from reportgen.results.model import ModelResult

_ROUNDING = 1e-12
_COSTS = ("expected_cost", f"{TUNED}cost")
_ABSENT = "not-on-every-dataset"


class Contest:
    """
    The ranking of a report's models or a zoo's, and the choice among them. Whoever holds the rows
    tests the `rivals` against the `leader`, and `choice` then concludes.
    """

    def __init__(
        self,
        entries: Mapping[str, Mapping[str | None, Entry]],
        datasets: Sequence[str | None],
        primary: Primary,
        registry: Registry,
        in_use: str | None = None,
    ) -> None:
        """`entries` are by model and data set. The metric is the mean over these `datasets`."""
        self._entries, self.datasets, self._primary = entries, datasets, primary
        self._registry, self.metric = registry, registry.by_key[primary.key]
        self.estimates = {name: self._mean(own) for name, own in entries.items()}
        values = {name: e.value for name, e in self.estimates.items() if e.value is not None}
        self.ranks, last = ranks(values, self.metric.better), len(entries) + 1
        self._order = sorted(
            entries, key=lambda n: (self.ranks.get(n, last), self._leading_entry(n).findings, n)
        )
        self._unfit = {name: self._why_unfit(name) for name in entries}
        self.leader = next((name for name in self._order if not self._unfit[name][0]), None)
        self.in_use = in_use if in_use in self.ranks else None
        self.rivals = [name for name in self.ranks if self.leader not in (name, None)]

    @staticmethod
    def counts(judged: int, models: int) -> bool:
        """Whether a data set counts. One model's extra one must not take the others' ranks away."""
        return 2 * judged >= models

    def _leading_entry(self, name: str) -> Entry:
        own = self._entries[name]
        return next(
            (own[dataset] for dataset in self.datasets if dataset in own), next(iter(own.values()))
        )

    def _mean(self, entries: Mapping[str | None, Entry]) -> Estimate:
        """
        Returns the mean over the data sets. It is undefined if one is missing, so that skipping a
        hard one never helps.
        """
        absent, key = Estimate(value=None, reason=_ABSENT), self._primary.key
        found = [
            entries[d].metrics.get(key, absent) if d in entries else absent for d in self.datasets
        ]
        if len(found) == 1 or not found or any(item.value is None for item in found):
            return min(found, key=lambda item: item.value is not None, default=absent)
        levels = [item.no_skill for item in found if item.no_skill is not None]
        value = statistics.fmean(item.value or 0.0 for item in found)
        return Estimate(value=value, no_skill=statistics.fmean(levels) if levels else None)

    def _why_unfit(self, name: str) -> tuple[str | None, str | None]:
        """
        Returns why a model is unfit, if it is, and on which data set. To rank by today's decisions
        is to judge a model by them.
        """
        (key, reason), estimate, entries = self._primary, self.estimates[name], self._entries[name]
        if any(entry.unfit == FAILS_RULES for entry in entries.values()):
            return FAILS_RULES, None
        if reason == "option" and is_of_decisions(key, self._registry):
            for dataset, entry in entries.items():
                if entry.critical_today:
                    return entry.critical_today, dataset
        if held := next((entry for entry in entries.values() if entry.unfit), None):
            return held.unfit, held.unfit_on
        if estimate.value is None:
            return estimate.reason, None
        is_forced = self._registry.goal and self._registry.goal.needs_alarms
        saves_nothing = key in _COSTS and estimate.value >= (estimate.no_skill or 0) - _ROUNDING
        return NO_SAVING if saves_nothing and not is_forced else None, None

    def choice(
        self,
        rows: int,
        ties: Mapping[str, Tie],
        means: Mapping[str, Estimate],
        facts: Sequence[Fact] = (),
        against: Mapping[str, AgainstInUse] | None = None,
    ) -> ModelChoice:
        """
        Returns the chosen model and every placing. `means` give the intervals over several data
        sets, and `rows` the size of the first.
        """
        estimates = self.estimates | dict(means)
        placed = places(self.ranks, ties)
        placings = tuple(
            self._placing(name, estimates, placed.get(name, Place()), rows) for name in self._order
        )
        made = ModelChoice(
            model=None,
            metric=self._primary.key,
            reason=self._primary.reason,
            placings=placings,
            datasets=tuple(self.datasets) if self.datasets[1:] else (),
        )
        if self.leader is None:
            return made
        tied = [p for p in placings if not p.unfit and (p.unsettled or p.name == self.leader)]
        best, better = estimates[self.leader], self.metric.better
        close = [p.name for p in tied if not p.behind or is_a_close_tie(p.behind, best, better)]
        # A change of model needs a reason.
        beating = [name for name, own in (against or {}).items() if own.verdict == "better"]
        kept = [item.name for item in tied if item.name == self.in_use]
        if stays := bool(kept) and all(self._unfit[name][0] for name in beating):
            close = list(dict.fromkeys([*kept, *close]))
        chosen, fact = _by_facts(close, facts)
        chosen = chosen if fact or stays else self._best_fitting(close)
        entry = self._leading_entry(chosen)
        return made.model_copy(
            update={
                "model": chosen,
                "fact": fact,
                "is_in_use": chosen == self.in_use,
                "by_fit": not (fact or stays) and chosen != self.leader,
                "tied_with": tuple(item.name for item in tied if item.name != chosen),
                "point": entry.point,
                "negative": entry.negative,
                "tuned_on": entry.tuned_on,
                "weakness": entry.weakness,
                "weakest_class": entry.weakest_class,
            }
        )

    def against_in_use(
        self, ties: Mapping[str, Tie], with_leader: Mapping[str, Tie]
    ) -> dict[str, AgainstInUse]:
        """Returns each model's test against the one in use, from their `ties` with it."""
        placed = places(self.ranks, with_leader)
        pairs = (
            {name: name for name in placed}
            if self.leader == self.in_use
            else {self.leader: self.in_use}
        )
        decided = {
            name: p_value
            for name, tested in pairs.items()
            if name and tested and (p_value := placed[tested].p_adjusted) is not None
        }
        return against_in_use(ties, self.metric.better, decided)

    def _best_fitting(self, tied: Sequence[str]) -> str:
        """
        Returns the first tied model, or under a tuned cost the one with the least recalibrated log
        loss. A cost from few rows is mostly luck, while that loss uses every row's score.
        """
        points = {name: self._leading_entry(name).point for name in tied}
        losses = {
            name: round(point.smoothed_loss, 9)
            for name, point in points.items()
            if point and point.smoothed_loss is not None and point.basis == "cross-fitted"
        }
        is_noisy = self._primary.key in _COSTS[1:] and not self.datasets[1:] and tied[0] in losses
        return min(losses, key=losses.__getitem__) if is_noisy else tied[0]

    def shipped(self, choice: ModelChoice | None) -> ShippedPoint | None:
        """Returns the operating point of the chosen or only model."""
        names = [choice.model] if choice else list(self._entries)
        return self._leading_entry(names[0]).shipped if names[0] and not names[1:] else None

    def _placing(
        self, name: str, estimates: Mapping[str, Estimate], place: Place, rows: int
    ) -> Placing:
        key, entry = self._primary.key, self._leading_entry(name)
        unfit, dataset = self._unfit[name]
        today = entry.aim_today if key.startswith(TUNED) and not self.datasets[1:] else None
        total, total_today = (
            item.value * rows if key in _COSTS and item and item.value is not None else None
            for item in (estimates[name], today)
        )
        open_question = None
        if self.leader and place.behind_best and (place.p_adjusted or 0) > SIGNIFICANCE:
            lead, best = reversed_change(place.behind_best), estimates[self.leader]
            open_question = unsettled(lead, self.metric, best, rows)
        return Placing(
            name=name,
            estimate=estimates[name],
            unfit=unfit,
            unfit_on=dataset if self._entries[name].keys() - {dataset} else None,
            must_move=not unfit and any(own.must_move for own in self._entries[name].values()),
            behind=place.behind_best,
            p_adjusted=place.p_adjusted,
            unsettled=open_question,
            today=today,
            total=total,
            total_today=total_today,
        )


def _by_facts(tied: Sequence[str], facts: Sequence[Fact]) -> tuple[str, str | None]:
    """
    Returns the best of the tied models on the first fact that tells them apart, with that fact.
    `tied` has the leader first, which stays unless another is known to be better.
    """
    for fact in (fact for fact in facts if fact.better and tied[0] in fact.values):
        known = {name: float(fact.values[name]) for name in tied if name in fact.values}
        if len(set(known.values())) > 1:
            return (max if fact.better == "higher" else min)(
                known, key=known.__getitem__
            ), fact.name
    return tied[0], None


def entry_of(model: ModelResult, task: Task, data: Data, registry: Registry) -> Entry:
    """Returns what a choice needs of a model whose recommendation has been made."""
    advice, there, aim = model.recommendation, model.as_advised, None
    if registry.goal:
        restated = model.at_prevalence.metrics if model.at_prevalence else {}
        aim = (model.metrics | restated).get(aim_of(registry.goal, registry.costs).key)
    weaknesses = (f.code for f in there.findings if f.code != accuracy_paradox.code)
    return Entry(
        metrics=model.metrics,
        aim_today=aim,
        critical_today=model.critical.code if model.critical else None,
        unfit=advice.unfit,
        unfit_on=advice.unfit_on,
        must_move=advice.clears,
        findings=len(faults(there)),
        point=advice.point,
        negative=advice.negative_in(data),
        tuned_on=advice.tuned_on if advice.point else None,
        weakness=next(weaknesses, None),
        weakest_class=_weakest_class(model, data, registry.costs),
        shipped=shipped_point(model, task, data),
    )


def _costs_by_row(model: ModelResult, threshold: float | None) -> tuple[float, float]:
    """Returns the cost of the misses and of the false alarms, which only the cost curve parts."""
    if not (model.curve and model.cost_curve and threshold is not None):
        return 0.0, 0.0
    costs, above = model.cost_curve, sum(cut >= threshold for cut in model.curve.thresholds)
    if not above:
        return costs.flag_nobody, 0.0
    return costs.of_misses[above - 1], costs.cost[above - 1] - costs.of_misses[above - 1]


def _weakest_class(model: ModelResult, data: Data, costs: Costs | None) -> str | None:
    """Returns the class with least recall, or of two, the one whose errors count for more."""
    advised = model.as_advised
    if there := advised.outcomes:
        costs = costs or Costs(false_alarm=1, miss=1)
        missed, alarms = there.missed * costs.miss, there.false_alarms * costs.false_alarm
        if costs.by_row:
            missed, alarms = _costs_by_row(model, advised.threshold)
        labels = (c.label for c in data.classes if (c.label == data.positive) == (missed >= alarms))
        return next(labels, None) if missed or alarms else None
    recalls = ((item.metrics["recall"].value, item.label) for item in advised.classes)
    missing_some = ((value, label) for value, label in recalls if value is not None and value < 1)
    return min(missing_some, default=(0, None))[1]
