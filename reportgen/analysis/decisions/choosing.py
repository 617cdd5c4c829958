"""The threshold that best meets a goal on some rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.decisions.assurance import Levels, Worth
from reportgen.analysis.rows.sweep import Sweep
from reportgen.predictions import Bools, Floats
from reportgen.results.decisions import Costs, Goal

ROUNDING = 1e-12
_LEAST_CAUGHT = 5  # the fewest in a row that a coin gives under 5% of the time


@dataclass(frozen=True)
class Cut:
    threshold: float  # infinite to flag nobody
    meets_here: bool = True  # the goal's minimums, on the rows that chose it
    growth: float | None = None  # how many times as many rows would assure them, if these do not


@dataclass(frozen=True)
class Chooser:
    costs: Costs | None
    prevalence: float | None
    worth: Worth

    def choose(self, sweep: Sweep, goals: Sequence[Goal]) -> list[Cut]:
        positives, negatives = sweep.positives.total, sweep.negatives.total
        base_rate = self.prevalence or positives / (positives + negatives)
        # One lucky row at the top has a precision of 100%, and shows nothing.
        enough = min(_LEAST_CAUGHT, sweep.positives.rows // 10)
        levels, caught_here, false_here = sweep.corners()
        supported = levels <= sweep.positives.highest(max(1, enough))
        recall = caught_here / positives
        caught, false_alarms = recall * base_rate, false_here * ((1 - base_rate) / negatives)
        precision = caught / (caught + false_alarms)

        def best_of(allowed: Bools, goal: Goal) -> float:
            if goal.aim == "cost":
                assert self.costs
                saving = _saving(sweep, levels, caught, false_alarms, self.costs, base_rate)
                best = _best(saving, allowed)
                if saving[best] <= ROUNDING and not (goal.min_recall or goal.min_precision):
                    return np.inf
            elif goal.beta:
                best = _best(caught / (caught + false_alarms + goal.beta**2 * base_rate), allowed)
            else:
                merit = caught if goal.aim == "most-caught" else -false_alarms
                best = _best(merit, allowed, lowest=True)
            return float(levels[best])

        def evidence(least: float | None) -> Levels:
            if least:  # restated at these rows' base rate, by its odds
                shift = positives / negatives * (1 - base_rate) / base_rate
                least = least * shift / (least * shift + 1 - least)
            worth = self.worth
            alarm = min(worth.positive, worth.negative)
            return Levels(
                recall, positives * worth.positive, caught_here * alarm, false_here * alarm, least
            )

        def choose(goal: Goal) -> Cut:
            allowed = recall >= (goal.min_recall or 0) - ROUNDING
            allowed &= supported if goal.min_precision else True
            precise = allowed & (precision >= (goal.min_precision or 0) - ROUNDING)
            if not precise.any():
                return Cut(float(levels[_best(precision, allowed, lowest=True)]), False)
            if not goal.assure:
                return Cut(best_of(precise, goal))
            behind = evidence(goal.min_precision)
            if (assured := precise & behind.assured(goal)).any():
                return Cut(best_of(assured, goal))
            nearest = best_of(precise, goal) if goal.min_precision else float(levels[0])
            return Cut(nearest, growth=behind.growth(goal))

        return [choose(goal) for goal in goals]


def _saving(
    sweep: Sweep,
    levels: Floats,
    caught: Floats,
    false_alarms: Floats,
    costs: Costs,
    base_rate: float,
) -> Floats:
    """Over flagging nobody, in times the dearer error's typical cost."""
    positives, negatives = sweep.positives, sweep.negatives
    if costs.by_row:
        caught = positives.stake_at_least(levels) * (base_rate / positives.total)
        false_alarms = negatives.stake_at_least(levels) * ((1 - base_rate) / negatives.total)
    miss, alarm = (
        cost * side.stake / side.total
        for cost, side in ((costs.miss, positives), (costs.false_alarm, negatives))
    )
    return (caught * costs.miss - false_alarms * costs.false_alarm) / (max(miss, alarm) or 1)


def _best(merit: Floats, allowed: Bools, lowest: bool = False) -> int:
    """Among equals, the highest threshold, which raises the fewest alarms, unless told `lowest`."""
    top = merit.max(where=allowed, initial=-np.inf)
    return int(np.flatnonzero(allowed & (merit >= top - ROUNDING))[0 if lowest else -1])
