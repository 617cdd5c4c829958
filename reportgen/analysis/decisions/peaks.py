"""The best that some rows' own scores allow for a goal, and whether decisions come near to it."""

from dataclasses import dataclass

import numpy as np

from reportgen.analysis.decisions.thresholds import Advisor, f_score_merit
from reportgen.analysis.inference.intervals import unpack
from reportgen.analysis.rows.one_vs_rest import Counts, OneVsRest
from reportgen.results.decisions import Goal
from reportgen.results.estimates import Estimate

# Shares of the peak that count as about the best. benchmarks/advice.py measures what they let by.
_OF_THE_RECALL, _OF_THE_AIM = 2 / 3, 0.8


@dataclass(frozen=True)
class Peak:
    """One class against the rest, at the threshold that these very rows would choose."""

    goal: Goal
    base_rate: float
    recall: float
    specificity: float
    cost: float | None
    is_met: bool  # or else the goal is out of reach here, and this is the nearest to it

    @classmethod
    def of(cls, advisor: Advisor, binary: OneVsRest, goal: Goal) -> "Peak | None":
        """Returns the peak, or None without scores or where it would flag nobody."""
        if binary.unranked:
            return None
        (cut,) = advisor.chooser(binary).choose(binary.sweep, [goal])
        positives, negatives = binary.sweep.sides
        if np.isinf(cut.threshold):
            return None
        at, base_rate = np.array([cut.threshold]), advisor.prevalence or binary.base_rate
        caught, alarmed = (
            float(s.weight_at_least(at)[0]) / s.total for s in (positives, negatives)
        )
        cost = None
        if goal.aim == "cost" and (costs := advisor.registry.costs):
            missed = (positives.stake - positives.stake_at_least(at)[0]) / positives.total
            alarms = negatives.stake_at_least(at)[0] / negatives.total
            cost = base_rate * costs.miss * missed + (1 - base_rate) * costs.false_alarm * alarms
        return cls(goal, base_rate, caught, 1 - alarmed, cost, cut.meets_here)

    def finds_about_as_many(self, recall: Estimate, of_negatives: bool) -> bool:
        """True if one side's recall may be near the peak's, and may reach its minimum."""
        best, least = self.recall, self.goal.min_recall
        if of_negatives:
            best, least = self.specificity, self.goal.min_specificity
        return unpack(recall)[2] >= max(_OF_THE_RECALL * best, least or 0)

    def is_about_as_good(self, recall: float, specificity: float, cost: Estimate | None) -> bool:
        """True if near the peak's F score, or its saving over no model. Never with limits."""
        if self.goal.limits:
            return False
        if self.cost is None:
            best = self._f_score(self.recall, self.specificity)
            return self._f_score(recall, specificity) >= _OF_THE_AIM * best
        if not cost or cost.value is None or cost.no_skill is None:
            return False
        return cost.no_skill - cost.value >= _OF_THE_AIM * (cost.no_skill - self.cost) > 0

    def _f_score(self, recall: float, specificity: float) -> float:
        return f_score_merit(self.goal, Counts.at(self.base_rate, recall, specificity))
