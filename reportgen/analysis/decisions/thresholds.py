"""A threshold for a goal, measured on rows that had no say in the choice."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.decisions.assurance import EffectiveRowsPerWeight
from reportgen.analysis.decisions.choosing import ROUNDING, Chooser, ChosenThreshold
from reportgen.analysis.decisions.cross_fitting import cross_fit
from reportgen.analysis.decisions.prevalence import restate_at_prevalence
from reportgen.analysis.decisions.smoothing import scale_to_smooth
from reportgen.analysis.inference.intervals import rounded_up, widen_to_fitted
from reportgen.analysis.metrics.costs import CostByRow, cost_per_row
from reportgen.analysis.metrics.curves import shortest_between
from reportgen.analysis.metrics.declaration import estimates
from reportgen.analysis.metrics.rates import F1
from reportgen.analysis.metrics.registry import Registry
from reportgen.analysis.rows.one_vs_rest import Counts, OneVsRest
from reportgen.results.decisions import LIMITED, AtPrevalence, Goal, OperatingPoint
from reportgen.results.estimates import Estimate, Metrics

BEST_F1 = Goal(aim="f-score", beta=1)
BEST_F1_OF_NEGATIVES = Goal(aim="f-score", beta=1, of_negatives=True)
MENU = (
    Goal(aim="most-caught", min_precision=0.9),
    BEST_F1,
    Goal(aim="f-score", beta=2),
    Goal(aim="fewest-false-alarms", min_recall=0.9),
)
TOO_FEW = "too-few-to-cross-fit"
# What a table of operating points may show of each.
_HERE = (
    "recall",
    "precision",
    "specificity",
    "npv",
    "selection_rate",
    "f1",
    "f_beta",
    "expected_cost",
)


@dataclass(frozen=True, eq=False)
class ThresholdTrial:
    """A goal's threshold, and the decisions that it is judged by."""

    goal: Goal
    cut: ChosenThreshold
    held_out: OneVsRest | None
    tuning: OneVsRest | None


@dataclass(frozen=True)
class Advisor:
    """Chooses thresholds for goals, and measures them on rows that did not choose them."""

    registry: Registry
    prevalence: float | None

    def chooser(self, binary: OneVsRest) -> Chooser:
        is_assured = self.registry.goal and self.registry.goal.assure
        worth = EffectiveRowsPerWeight.of(binary) if is_assured else EffectiveRowsPerWeight()
        return Chooser(self.registry.costs, self.prevalence, worth, scale_to_smooth(binary))

    def trials(
        self, binary: OneVsRest, tuning: OneVsRest | None, menu: Sequence[Goal] = MENU
    ) -> list[ThresholdTrial]:
        """Returns a trial for the user's goal, or else one for each in the menu."""
        if binary.scores is None or not binary.has_both_classes:
            return []
        goal, (lowest, highest) = self.registry.goal, binary.sweep.span
        if not goal and lowest == highest:
            return []
        tuning = tuning if tuning and not tuning.unranked else None
        goals, chooser = [goal] if goal else menu, self.chooser(tuning or binary)
        cuts = chooser.choose((tuning or binary).sweep, goals)
        held_out: Sequence[OneVsRest | None]
        if tuning:
            held_out = [binary.deciding(binary.scores >= cut.threshold) for cut in cuts]
        else:
            held_out = cross_fit(
                binary, lambda sweep: [cut.threshold for cut in chooser.choose(sweep, goals)]
            ) or [None] * len(goals)
        return [ThresholdTrial(*parts, tuning) for parts in zip(goals, cuts, held_out, strict=True)]

    def restated(self, counts: Counts) -> Counts:
        """Returns the counts at the base rate that the goal is for."""
        if not self.prevalence:
            return counts
        fp, tn, fn, tp = counts
        return Counts.at(self.prevalence, tp / (tp + fn), tn / (tn + fp))

    def _beats_current(self, current: OneVsRest, trial: ThresholdTrial) -> bool | None:
        goal, held_out = trial.goal, trial.held_out
        if current.flagged is None or not held_out or goal.limits:
            return None

        assert current.scores is not None
        if np.array_equal(current.flagged, current.scores >= trial.cut.threshold):
            return False

        def merit(binary: OneVsRest) -> float:
            if goal.beta:
                return f_score_merit(goal, self.restated(binary.counts))
            costs = self.registry.costs
            assert costs
            if costs.by_row:
                return -(CostByRow(costs, self.prevalence)(binary).estimate.value or 0.0)
            return -cost_per_row(costs)(self.restated(binary.counting("wrong").counts))

        return merit(held_out) > merit(current) + ROUNDING

    def describe(
        self, binary: OneVsRest, trial: ThresholdTrial, only: Collection[str] = ()
    ) -> OperatingPoint:
        """Returns the trial's operating point, with all the decisions' metrics or `only` these."""
        assert binary.scores is not None
        cut, held_out, tuning = trial.cut.threshold, trial.held_out, trial.tuning
        metrics = [
            m for m in self.registry.of_decisions if m.binary and (m.key in only or not only)
        ]
        fitted, costs = binary.deciding(binary.scores >= cut), self.registry.costs
        now, here = binary.outcomes, fitted.outcomes
        assert here
        below = max(rows.sweep.score_below(cut) for rows in (binary, tuning) if rows)
        stated = dict.fromkeys((m.key for m in metrics), Estimate(value=None, reason=TOO_FEW))
        restated, on_these_rows = None, estimates(metrics, fitted)
        if held_out:
            stated = estimates(metrics, held_out)
            restated = restate_at_prevalence(held_out, self.prevalence, costs)
        if held_out and not tuning:
            stated = {key: widen_to_fitted(own, on_these_rows[key]) for key, own in stated.items()}
            if restated and (of_fitted := restate_at_prevalence(fitted, self.prevalence, costs)):
                spanned = {
                    k: widen_to_fitted(v, of_fitted.metrics[k]) for k, v in restated.metrics.items()
                }
                restated = restated.model_copy(update={"metrics": spanned})
        needed = (trial.cut.growth or math.inf) * (tuning or binary).positive_rows
        return OperatingPoint(
            goal=trial.goal,
            threshold=cut if math.isfinite(cut) else None,
            threshold_text=shortest_between(below, cut) if math.isfinite(cut) else None,
            reachable=trial.cut.meets_here and trial.cut.growth is None,
            basis="tuning-rows" if tuning else "cross-fitted",
            outcomes=held_out.outcomes if held_out else None,
            outcomes_here=here,
            more_caught=here.caught - now.caught if now else None,
            more_false_alarms=here.false_alarms - now.false_alarms if now else None,
            beats_current=self._beats_current(binary, trial),
            metrics=stated,
            at_prevalence=restated,
            positives_needed=rounded_up(needed) if math.isfinite(needed) else None,
            metrics_here={key: item for key, item in on_these_rows.items() if key in _HERE},
            negatives_f1=_negatives_f1(trial, fitted),
            smoothed_loss=trial.cut.smoothed_loss,
            flags_all=trial.cut.flags_all,
            falls_short=bool(tuning) and breaks_a_limit(trial.goal, stated, restated),
        )


def f_score_merit(goal: Goal, counts: Counts) -> float:
    """Returns the goal's F score over 1 + beta², which orders decisions as the score does."""
    fp, _, fn, tp = counts.swapped if goal.of_negatives else counts
    return tp / (tp + fp + (goal.beta or 1) ** 2 * (tp + fn))


def _negatives_f1(trial: ThresholdTrial, fitted: OneVsRest) -> Estimate | None:
    """Returns the negatives' F1 on rows that did not choose the threshold, if it is the aim."""
    if not (trial.goal.of_negatives and trial.held_out):
        return None
    held_out, here = (F1.measure(rows.swapped()).estimate for rows in (trial.held_out, fitted))
    return widen_to_fitted(held_out, here)


def breaks_a_limit(goal: Goal, metrics: Metrics, restated: AtPrevalence | None) -> bool:
    """True if a whole interval lies beyond one of the goal's limits."""
    known = metrics | (restated.metrics if restated else {})

    def is_broken(name: str, limit: float) -> bool:
        found = known.get(LIMITED[name])
        if name == "max_flagged" and restated:
            found, limit = restated.metrics["alarms_per_10000"], limit * 10_000
        if not found or found.low is None or found.high is None:
            return False
        return found.low > limit if name == "max_flagged" else found.high < limit

    return any(is_broken(name, limit) for name, limit in goal.limits.items())
