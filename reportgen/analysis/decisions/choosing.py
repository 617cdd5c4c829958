"""The threshold that best meets a goal on some rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analysis.decisions.assurance import EffectiveRowsPerWeight, LimitTests, MinimumShare
from reportgen.analysis.decisions.smoothing import SmoothedThreshold, smoothed
from reportgen.analysis.rows.sweep import Sweep
from reportgen.predictions import Bools, Floats
from reportgen.results.decisions import Costs, Goal
from reportgen.results.model import Scale

ROUNDING = 1e-12
_LEAST_CAUGHT = 5  # the fewest in a row that a coin gives under 5% of the time
_CLEARLY = 2.5  # standard errors, by which the rows' own best cut must beat a smooth curve's
_NEARLY_ALL = 0.99  # of the negatives. A threshold that flags them has no use for the scores


@dataclass(frozen=True)
class ChosenThreshold:
    """A chosen threshold, and how it stands to the goal's limits."""

    threshold: float  # infinite to flag nobody
    meets_here: bool = True  # the goal's limits, on the rows that chose it
    growth: float | None = None  # how many times as many rows would assure them, if these do not
    smoothed_loss: float | None = None  # the log loss of the curve that had a say in it
    flags_all: bool = False  # nothing less would meet the limits


@dataclass(frozen=True)
class Chooser:
    costs: Costs | None
    prevalence: float | None
    worth: EffectiveRowsPerWeight
    scale: Scale | None = None  # of the scores, where they are few enough to be smoothed

    def choose(self, sweep: Sweep, goals: Sequence[Goal]) -> list[ChosenThreshold]:
        # A capacity may run out between two corners, while only positives are being added.
        is_capped = any(goal.max_flagged for goal in goals)
        counts = (sweep.levels, sweep.caught, sweep.false_alarms) if is_capped else sweep.corners()
        curve = self._curve(sweep) if any(goal.aim == "cost" for goal in goals) else None
        if curve and curve.threshold <= sweep.levels[-1]:
            levels = np.union1d(counts[0], [curve.threshold])
            caught, false_alarms = (side.weight_at_least(levels) for side in sweep.sides)
            counts = levels, caught, false_alarms
        cuts = map(_Candidates(self, sweep, curve, *counts).cut_for, goals)
        return [replace(cut, smoothed_loss=curve.log_loss) if curve else cut for cut in cuts]

    def base_rate(self, sweep: Sweep) -> float:
        positives, negatives = sweep.positives.total, sweep.negatives.total
        return self.prevalence or positives / (positives + negatives)

    def _curve(self, sweep: Sweep) -> SmoothedThreshold | None:
        if not (self.scale and self.costs) or self.costs.by_row:
            return None
        return smoothed(sweep, self.scale, self.costs, self.base_rate(sweep))


class _Candidates:
    """The thresholds worth trying, ascending. Their outcomes are shares at the goal's base rate."""

    def __init__(
        self,
        chooser: Chooser,
        sweep: Sweep,
        curve: SmoothedThreshold | None,
        levels: Floats,
        caught: Floats,
        false_alarms: Floats,
    ) -> None:
        self._chooser, self._sweep, self._levels = chooser, sweep, levels
        self._curve, self._weights = curve, (caught, false_alarms)
        positives, negatives = sweep.positives.total, sweep.negatives.total
        self._base_rate = chooser.base_rate(sweep)
        self._recall = caught / positives
        self._caught = self._recall * self._base_rate
        self._false_alarms = false_alarms * ((1 - self._base_rate) / negatives)
        self._flagged = self._caught + self._false_alarms
        self._precision = self._caught / self._flagged

    def cut_for(self, goal: Goal) -> ChosenThreshold:
        floors = self._floors(goal)
        keeps = {name: own.shares >= own.least - ROUNDING for name, own in floors.items()}
        finds = keeps.pop("min_recall", np.ones(len(self._levels), dtype=bool))
        if goal.min_precision:
            # One lucky row at the top has a precision of 100%, and shows nothing.
            enough = min(_LEAST_CAUGHT, self._sweep.positives.rows // 10)
            finds &= self._levels <= self._sweep.positives.highest(max(1, enough))
        is_precise = self._precision >= (goal.min_precision or 0) - ROUNDING
        if not (meets := np.logical_and.reduce([finds, is_precise, *keeps.values()])).any():
            return self._nearest(goal, finds, list(keeps.values()))
        nearly_all = _NEARLY_ALL * (1 - self._base_rate)
        if goal.min_recall and self._false_alarms[meets].min() >= nearly_all:
            return ChosenThreshold(self._best_of(meets, goal), meets_here=False, flags_all=True)
        if not goal.assure:
            return ChosenThreshold(self._best_of(meets, goal))
        tests = self._tests(list(floors.values()), goal.min_precision)
        if (assured := meets & tests.assured(goal)).any():
            return ChosenThreshold(self._best_of(assured, goal))
        by_recall_alone = goal.limits.keys() == {"min_recall"}
        nearest = float(self._levels[0]) if by_recall_alone else self._best_of(meets, goal)
        return ChosenThreshold(nearest, growth=tests.growth(goal))

    def _nearest(self, goal: Goal, finds: Bools, ceilings: Sequence[Bools]) -> ChosenThreshold:
        """Returns the cut for a goal out of reach: all its ceilings allow, or the most precise."""
        if not ceilings:
            most_precise = _best(self._precision, finds, lowest=True)
            return ChosenThreshold(float(self._levels[most_precise]), False)
        allowed = self._levels[np.logical_and.reduce(ceilings)]
        is_met = not goal.needs_alarms and goal.aim == "cost"  # by flagging nobody
        return ChosenThreshold(float(allowed.min(initial=np.inf)), is_met)

    def _best_of(self, allowed: Bools, goal: Goal) -> float:
        caught, false_alarms, base_rate = self._caught, self._false_alarms, self._base_rate
        if goal.aim == "cost":
            costs = self._chooser.costs
            assert costs
            saving = self._saving(costs)
            best = _best(saving, allowed)
            if saving[best] <= ROUNDING and not goal.needs_alarms:
                return np.inf
            best = self._by_the_curve(best, allowed, saving, costs)
        elif goal.of_negatives:
            cleared = 1 - base_rate - false_alarms
            best = _best(cleared / (2 - base_rate - self._flagged), allowed, lowest=True)
        elif goal.beta:
            best = _best(caught / (self._flagged + goal.beta**2 * base_rate), allowed)
        else:
            merit = caught if goal.aim == "most-caught" else -false_alarms
            best = _best(merit, allowed, lowest=True)
        return float(self._levels[best])

    def _saving(self, costs: Costs) -> Floats:
        """Returns each level's saving over flagging nobody, in the dearer error's typical cost."""
        (positives, negatives), rate = self._sweep.sides, self._base_rate
        caught, false_alarms = self._caught, self._false_alarms
        if costs.by_row:
            caught = positives.stake_at_least(self._levels) * (rate / positives.total)
            false_alarms = negatives.stake_at_least(self._levels) * ((1 - rate) / negatives.total)
        miss = costs.miss * positives.stake / positives.total
        alarm = costs.false_alarm * negatives.stake / negatives.total
        return (caught * costs.miss - false_alarms * costs.false_alarm) / (max(miss, alarm) or 1)

    def _by_the_curve(self, best: int, allowed: Bools, saving: Floats, costs: Costs) -> int:
        """Returns the smooth curve's candidate, unless it saves nothing or `best` is far better."""
        places = np.flatnonzero(allowed & (self._levels == (self._curve and self._curve.threshold)))
        if not len(places) or saving[at := int(places[0])] <= ROUNDING:
            return best
        rate, (positives, negatives) = self._base_rate, self._sweep.sides
        sides = (
            (self._caught, costs.miss, rate / positives.rows),
            (self._false_alarms, costs.false_alarm, (1 - rate) / negatives.rows),
        )
        # If the two were as cheap, the misses and alarms between them would cost half of this each.
        at_stake = sum(abs(own[best] - own[at]) * cost for own, cost, _ in sides)
        variance = at_stake / 2 * sum(row * cost for _, cost, row in sides)
        noise = variance**0.5 / max(costs.miss, costs.false_alarm)
        return at if saving[best] - saving[at] <= _CLEARLY * noise else best

    def _floors(self, goal: Goal) -> dict[str, MinimumShare]:
        """Returns each limit but that on precision, as a share that must be high enough."""
        worth, rate, floors = self._chooser.worth, self._base_rate, {}
        positives = self._sweep.positives.total * worth.positive
        negatives = self._sweep.negatives.total * worth.negative
        if goal.min_recall:
            floors["min_recall"] = MinimumShare(self._recall, positives, goal.min_recall)
        if goal.min_specificity:
            cleared = (1 - self._false_alarms / (1 - rate)).clip(0)
            floors["min_specificity"] = MinimumShare(cleared, negatives, goal.min_specificity)
        if goal.max_flagged:
            rows = min(positives / rate, negatives / (1 - rate))  # that the scarcer side stands for
            unflagged = (1 - self._flagged).clip(0)
            floors["max_flagged"] = MinimumShare(unflagged, rows, 1 - goal.max_flagged)
        return floors

    def _tests(self, floors: Sequence[MinimumShare], min_precision: float | None) -> LimitTests:
        if least := min_precision:  # restated at these rows' base rate, by its odds
            odds = self._sweep.positives.total / self._sweep.negatives.total
            shift = odds * (1 - self._base_rate) / self._base_rate
            least = least * shift / (least * shift + 1 - least)
        worth = min(self._chooser.worth.positive, self._chooser.worth.negative)
        caught, false_alarms = (weights * worth for weights in self._weights)
        return LimitTests(floors, caught, false_alarms, least)


def _best(merit: Floats, allowed: Bools, lowest: bool = False) -> int:
    """Returns the best allowed place. Of equals it is the highest threshold, unless `lowest`."""
    top = merit.max(where=allowed, initial=-np.inf)
    return int(np.flatnonzero(allowed & (merit >= top - ROUNDING))[0 if lowest else -1])
