"""Thresholds that keep a goal's limits with a stated confidence, and not just on these rows."""

import bisect
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import special

from reportgen.analysis.inference.unseen import heaviest_unseen
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.predictions import Bools, Floats
from reportgen.results.decisions import Goal

_STARTS = 4  # of the sequence of tests on precision; each takes its part of the risk
_LEAST_GROWTH = 1.5  # where the approximation says that rows suffice, and the test has said no


@dataclass(frozen=True)
class EffectiveRowsPerWeight:
    """How many independent rows one unit of weight is worth. A group counts as one row."""

    positive: float = 1.0
    negative: float = 1.0

    @classmethod
    def of(cls, binary: OneVsRest) -> "EffectiveRowsPerWeight":
        def of_side(rows: Bools) -> float:
            design, entries = binary.design.subset(rows), int(np.count_nonzero(rows))
            seen = design.effective_units(np.ones(entries)) / design.total(entries)
            unseen = heaviest_unseen(binary.design, rows, binary.flagged)
            return min(seen, 1 / unseen) if unseen else seen

        if binary.design.plain:
            return cls()
        return cls(of_side(binary.is_positive), of_side(~binary.is_positive))


def _risk(goal: Goal) -> float:
    """Returns each limit's part of the chance of missing the goal."""
    assert goal.assure
    return (1 - goal.assure) / len(goal.limits)


def _p_value(hits: Floats | float, misses: Floats | float, least: float) -> Floats:
    """Returns the exact binomial p-value that the true share is above `least`."""
    return np.asarray(special.betainc(hits, misses + 1, least))


def _fewest_without_a_miss(least: float, risk: float) -> float:
    """
    Returns the least n with least ** n <= risk: so many hits in a row assure the share.

    >>> math.ceil(_fewest_without_a_miss(0.9, 0.05))
    29
    """
    return math.log(risk) / math.log(least) if least < 1 else math.inf


@dataclass(frozen=True, eq=False)
class MinimumShare:
    """A share of so many independent rows that must reach `least`, at each level in turn."""

    shares: Floats  # they only fall or only rise
    rows: float
    least: float

    def is_sure(self, risk: float) -> Bools:
        """Marks the levels at which the exact test passes: the bound that order statistics give."""

        def is_unsure(share: float) -> bool:
            return bool(_p_value(share * self.rows, (1 - share) * self.rows, self.least) > risk)

        step = 1 if self.shares[0] >= self.shares[-1] else -1
        sure = bisect.bisect_left(self.shares[::step], True, key=is_unsure)
        return (np.arange(len(self.shares)) < sure)[::step]


def _sure_of_precision(caught: Floats, false_alarms: Floats, least: float, risk: float) -> Bools:
    """
    Marks the levels whose precision is surely at least `least`. They are tested from the highest
    threshold down, until one fails. A few alarms prove nothing, so the sequence starts at several
    places, and one that reaches the next hands on its risk (the fallback procedure of Wiens 2003).
    """
    caught, false_alarms = caught[::-1], false_alarms[::-1]
    sure, fewest = np.zeros(len(caught), dtype=bool), _fewest_without_a_miss(least, risk / _STARTS)
    if not fewest < caught[-1] + false_alarms[-1]:
        return sure
    alarms = np.geomspace(fewest, max(fewest, caught[-1]), _STARTS + 1)[:-1]
    starts = [*np.searchsorted(caught + false_alarms, alarms).tolist(), len(caught)]
    in_hand = 0.0
    for start, end in pairwise(starts):
        in_hand += risk / _STARTS
        passes = _p_value(caught[start:end], false_alarms[start:end], least) <= in_hand
        sure[start:end] = np.logical_and.accumulate(passes)
        in_hand *= bool(passes.all())
    return sure[::-1]


@dataclass(frozen=True, eq=False)
class LimitTests:
    """The independent rows behind each threshold, from the lowest threshold to the highest."""

    floors: Sequence[MinimumShare]  # for recall, specificity and the share not flagged
    caught: Floats
    false_alarms: Floats
    least_precision: float | None  # at these rows' own base rate

    def assured(self, goal: Goal) -> Bools:
        risk = _risk(goal)
        sure = [floor.is_sure(risk) for floor in self.floors]
        if self.least_precision:
            sure += [_sure_of_precision(self.caught, self.false_alarms, self.least_precision, risk)]
        return np.asarray(np.logical_and.reduce(sure))

    def growth(self, goal: Goal) -> float:
        """Returns about how many times as many rows would assure the goal, if the rates hold."""
        risk = _risk(goal)
        fewest = [_fewest_without_a_miss(floor.least, risk) / floor.rows for floor in self.floors]
        if goal.limits.keys() == {"min_recall"}:  # a threshold under every positive misses none
            return max(1, *fewest)
        needed = [_rows_to_show(own.shares, own.least, risk) / own.rows for own in self.floors]
        if self.least_precision:
            alarms = self.caught + self.false_alarms
            shown = _rows_to_show(self.caught / alarms, self.least_precision, risk / _STARTS)
            needed.append(shown / alarms)
        return max(_LEAST_GROWTH, *fewest, float(np.maximum.reduce(needed).min()))


def _rows_to_show(share: Floats, least: float, risk: float) -> Floats:
    """Returns the rows that would show `share` > `least`: z² least (1 - least) / lead²."""
    lead = np.where(share > least, share - least, np.nan)
    needed = special.ndtri(risk) ** 2 * least * (1 - least) / lead**2
    return np.where(share > least, np.maximum(needed, _fewest_without_a_miss(least, risk)), np.inf)
