"""The cheapest threshold by a smooth curve, for rows too few to show it by themselves."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from reportgen.analysis.inference.recalibration import platt
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.analysis.rows.sweep import Sweep
from reportgen.predictions import Floats
from reportgen.results.decisions import Costs
from reportgen.results.model import Scale

# Rows of the rarer class. With more, the rows' own best cut is as good: see benchmarks/few_rows.py.
_FEWEST, _ENOUGH = 10, 100
_EXTREME = 1e-6


class Smoothed(NamedTuple):
    threshold: float
    log_loss: float


def scale_to_smooth(binary: OneVsRest) -> Scale | None:
    """The scores' scale, if the rows are few and a logistic curve suits it."""
    rarer = min(binary.positive_rows, binary.rows - binary.positive_rows)
    return binary.scale if _FEWEST <= rarer < _ENOUGH and binary.scale != "rank" else None


def smoothed(sweep: Sweep, scale: Scale, costs: Costs, base_rate: float) -> Smoothed | None:
    """The lowest score at which, by Platt scaling, a miss costs more than an alarm."""
    positives, negatives = sides = sweep.positives, sweep.negatives
    scores = np.concatenate([side.scores for side in sides])
    weights = np.concatenate(
        [-np.diff(side.weight_from(np.arange(len(side.scores) + 1))) for side in sides]
    )
    targets = np.repeat(
        [1 - 1 / (positives.rows + 2), 1 / (negatives.rows + 2)], [len(s.scores) for s in sides]
    )
    fit = platt(_logits(scores) if scale == "probability" else scores, targets, weights)
    if not (fit and costs.miss and costs.false_alarm):
        return None
    to_base_rate = special.logit(base_rate) - math.log(positives.total / negatives.total)
    pays = fit[0] + to_base_rate >= math.log(costs.false_alarm / costs.miss)
    return Smoothed(float(scores.min(where=pays, initial=np.inf)), fit[1])


def _logits(probabilities: Floats) -> Floats:
    """A forest's 0 and 1 go halfway to the next scores, or they would bend the whole curve."""
    low, high = (
        max(_EXTREME, own.min(where=own > 0, initial=1) / 2)
        for own in (probabilities, 1 - probabilities)
    )
    return np.asarray(special.logit(probabilities.clip(low, 1 - high)))
