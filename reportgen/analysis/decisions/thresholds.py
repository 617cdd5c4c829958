"""Choosing a threshold for a goal, and measuring it on rows that had no say in the choice."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.decisions.prevalence import restate
from reportgen.analysis.inference.intervals import spanning
from reportgen.analysis.metrics.curves import shortest_between
from reportgen.analysis.metrics.declaration import Metric, estimates
from reportgen.analysis.metrics.rates import cost_per_row
from reportgen.analysis.rows.one_vs_rest import Counts, OneVsRest
from reportgen.analysis.rows.sweep import Side, Sweep
from reportgen.chunks import computed, mapped
from reportgen.inputs.settings import Settings
from reportgen.predictions import Bools, Floats, Ints
from reportgen.results.evaluation import Costs, Estimate, Goal, OperatingPoint

FOLDS = 5
BEST_F1 = Goal(aim="f-score", beta=1)
MENU = (
    Goal(aim="most-caught", min_precision=0.9),
    BEST_F1,
    Goal(aim="f-score", beta=2),
    Goal(aim="fewest-false-alarms", min_recall=0.9),
)
_LEAST_CAUGHT = 5  # the fewest in a row that a coin gives under 5% of the time
_ROUNDING = 1e-12


def goal_of(settings: Settings, costs: Costs | None) -> Goal | None:
    limits = {"min_recall": settings.min_recall, "min_precision": settings.min_precision}
    if costs:
        return Goal(aim="cost", **limits)
    if settings.beta:
        return Goal(aim="f-score", beta=settings.beta, **limits)
    if settings.min_recall:
        return Goal(aim="fewest-false-alarms", **limits)
    return Goal(aim="most-caught", **limits) if settings.min_precision else None


@dataclass(frozen=True)
class Advisor:
    metrics: Sequence[Metric]
    costs: Costs | None
    prevalence: float | None
    goal: Goal | None

    def advise(
        self, binary: OneVsRest, goals: Sequence[Goal], tuning: OneVsRest | None
    ) -> list[OperatingPoint]:
        assert binary.scores is not None
        if tuning is None:
            choices = self._choose(binary.sweep, goals)
            held_out = self._cross_fit(binary, goals)
        else:
            choices = self._choose(tuning.sweep, goals)
            held_out = [binary.deciding(binary.scores >= cut) for cut, _ in choices]
        return [
            self._describe(binary, tuning, goal, *choice, measured)
            for goal, choice, measured in zip(goals, choices, held_out, strict=True)
        ]

    def _choose(self, sweep: Sweep, goals: Sequence[Goal]) -> list[tuple[float, bool]]:
        """Each goal's threshold, infinite to flag nobody, and whether it meets the minimums."""
        positives, negatives = sweep.positives.total, sweep.negatives.total
        base_rate = self.prevalence or positives / (positives + negatives)
        # One lucky row at the top has a precision of 100%, and shows nothing.
        enough = min(_LEAST_CAUGHT, len(sweep.positives.scores) // 10)
        levels, caught, false_alarms = sweep.corners()
        supported = levels <= sweep.positives.scores[-max(1, enough)]
        recall = caught / positives
        caught, false_alarms = recall * base_rate, false_alarms * ((1 - base_rate) / negatives)
        precision = caught / (caught + false_alarms)

        def choose(goal: Goal) -> tuple[float, bool]:
            allowed = recall >= (goal.min_recall or 0) - _ROUNDING
            allowed &= supported if goal.min_precision else True
            precise = allowed & (precision >= (goal.min_precision or 0) - _ROUNDING)
            if not precise.any():
                return float(levels[_best(precision, allowed, lowest=True)]), False
            if goal.aim == "cost":
                assert self.costs
                saving = caught * self.costs.miss - false_alarms * self.costs.false_alarm
                saving /= max(self.costs.miss, self.costs.false_alarm)
                best = _best(saving, precise)
                if saving[best] <= _ROUNDING and not (goal.min_recall or goal.min_precision):
                    return np.inf, True
            elif goal.beta:
                best = _best(caught / (caught + false_alarms + goal.beta**2 * base_rate), precise)
            else:
                merit = caught if goal.aim == "most-caught" else -false_alarms
                best = _best(merit, precise, lowest=True)
            return float(levels[best]), True

        return [choose(goal) for goal in goals]

    def _cross_fit(self, binary: OneVsRest, goals: Sequence[Goal]) -> Sequence[OneVsRest | None]:
        """Each row is decided by the threshold that the other folds chose."""
        ordered = _in_score_order(binary)
        scores, is_positive = ordered.scores, ordered.is_positive
        assert scores is not None
        folds = _folds(ordered)
        cuts, weights = np.empty((FOLDS, len(goals))), ordered.design.weights

        def side(rows: Bools) -> Side:
            return Side.of_sorted(scores[rows], None if weights is None else weights[rows])

        for fold in range(FOLDS):
            rest = folds != fold
            others = [rest & is_positive, rest & ~is_positive]
            if not all(rows.any() for rows in others):
                return [None] * len(goals)
            cuts[fold] = [cut for cut, _ in self._choose(Sweep(*map(side, others)), goals)]
        return [
            ordered.deciding(computed(np.greater_equal, scores, mapped(by_fold.take, folds)))
            for by_fold in cuts.T
        ]

    def _beats_current(
        self, current: OneVsRest, held_out: OneVsRest | None, goal: Goal
    ) -> bool | None:
        if current.flagged is None or not held_out or goal.min_recall or goal.min_precision:
            return None

        def merit(binary: OneVsRest) -> float:
            base_rate, recall, specificity = (rate.value for rate in binary.rates)
            counts = Counts.at(self.prevalence or base_rate, recall, specificity)
            if goal.beta:
                return counts.tp / (counts.tp + counts.fp + goal.beta**2 * (counts.tp + counts.fn))
            assert self.costs
            return -cost_per_row(self.costs)(counts)

        return merit(held_out) > merit(current) + _ROUNDING

    def _describe(
        self,
        binary: OneVsRest,
        tuning: OneVsRest | None,
        goal: Goal,
        cut: float,
        reachable: bool,
        held_out: OneVsRest | None,
    ) -> OperatingPoint:
        assert binary.scores is not None
        metrics = [
            metric for metric in self.metrics if metric.binary and metric.needs == "decisions"
        ]
        fitted = binary.deciding(binary.scores >= cut)
        here = fitted.outcomes
        assert here
        now, then = binary.outcomes, held_out.outcomes if held_out else None
        below = max(rows.sweep.score_below(cut) for rows in (binary, tuning) if rows)
        unmeasured = Estimate(value=None, reason="too-few-to-cross-fit")
        stated, restated = {metric.key: unmeasured for metric in metrics}, None
        if held_out:
            stated = estimates(metrics, held_out)
            restated = restate(held_out, self.prevalence, self.costs)
            if not tuning:
                stated = spanning(stated, estimates(metrics, fitted))
            if (
                not tuning
                and restated
                and (of_fitted := restate(fitted, self.prevalence, self.costs))
            ):
                restated = restated.model_copy(
                    update={"metrics": spanning(restated.metrics, of_fitted.metrics)}
                )
        return OperatingPoint(
            goal=goal,
            threshold=cut if np.isfinite(cut) else None,
            threshold_text=shortest_between(below, cut) if np.isfinite(cut) else None,
            reachable=reachable,
            basis="tuning-rows" if tuning else "cross-fitted",
            outcomes=then,
            outcomes_here=here,
            more_caught=then.caught - now.caught if now and then else None,
            more_false_alarms=then.false_alarms - now.false_alarms if now and then else None,
            beats_current=self._beats_current(binary, held_out, goal),
            metrics=stated,
            at_prevalence=restated,
        )


def _best(merit: Floats, allowed: Bools, lowest: bool = False) -> int:
    """Among equals, the highest threshold, which raises the fewest alarms, unless told `lowest`."""
    top = merit.max(where=allowed, initial=-np.inf)
    return int(np.flatnonzero(allowed & (merit >= top - _ROUNDING))[0 if lowest else -1])


def _in_score_order(binary: OneVsRest) -> OneVsRest:
    """Negatives, then positives, each by score: an order that the file's own cannot affect."""
    design, sweep = binary.design, binary.sweep
    assert binary.scores is not None
    if design.plain:
        scores = np.concatenate([sweep.negatives.scores, sweep.positives.scores])
        is_positive = np.zeros(len(scores), dtype=bool)
        is_positive[len(sweep.negatives.scores) :] = True
        return OneVsRest(is_positive, design, None, scores)
    keys = [design.weights, binary.scores, binary.is_positive]
    order = np.lexsort([key for key in keys if key is not None])
    return OneVsRest(binary.is_positive[order], design.subset(order), None, binary.scores[order])


def _folds(ordered: OneVsRest) -> Ints:
    """Seeded folds that share out each class evenly and never split a group."""
    random = np.random.default_rng(0)

    def deal(has_positive: Bools) -> Ints:
        folds = np.empty(len(has_positive), dtype=np.int8)
        for side in (has_positive, ~has_positive):
            rows = np.count_nonzero(side)
            dealt = np.tile(np.arange(FOLDS, dtype=np.int8), rows // FOLDS + 1)[:rows]
            random.shuffle(dealt)
            folds[side] = dealt
        return folds

    groups = ordered.design.groups
    if groups is None:
        return deal(ordered.is_positive)
    return deal(np.bincount(groups, ordered.is_positive) > 0)[groups]
