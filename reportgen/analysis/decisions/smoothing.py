"""The cheapest threshold by a smooth curve, for rows too few to show it by themselves."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from reportgen.analysis.inference.recalibration import EXTREME, platt
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.analysis.rows.sweep import Sweep
from reportgen.predictions import Floats
from reportgen.results.decisions import Costs
from reportgen.results.model import Scale

# Rows of the rarer class. With more, the rows' own best cut is as good: see benchmarks/few_rows.py.
_FEWEST, _ENOUGH = 10, 100


class SmoothedThreshold(NamedTuple):
    threshold: float
    log_loss: float


def scale_to_smooth(binary: OneVsRest) -> Scale | None:
    """Returns the scores' scale, if the rows are few and a logistic curve suits it."""
    is_few = _FEWEST <= binary.rarer_rows < _ENOUGH
    return binary.scale if is_few and binary.scale != "rank" else None


def smoothed(
    sweep: Sweep, scale: Scale, costs: Costs, base_rate: float
) -> SmoothedThreshold | None:
    """Returns the lowest score at which, by Platt scaling, a miss costs more than an alarm."""
    if not (costs.miss and costs.false_alarm):
        return None
    positives, negatives = sides = sweep.positives, sweep.negatives
    scores = np.concatenate([side.scores for side in sides])
    weights = np.concatenate(
        [-np.diff(side.weight_from(np.arange(len(side.scores) + 1))) for side in sides]
    )
    targets = np.repeat(
        [1 - 1 / (positives.rows + 2), 1 / (negatives.rows + 2)], [len(s.scores) for s in sides]
    )
    fit = platt(_logits(scores) if scale == "probability" else scores, targets, weights)
    if not fit:
        return None
    log_odds, log_loss = fit
    to_base_rate = special.logit(base_rate) - math.log(positives.total / negatives.total)
    pays = log_odds + to_base_rate >= math.log(costs.false_alarm / costs.miss)
    return SmoothedThreshold(float(scores.min(where=pays, initial=np.inf)), log_loss)


def _logits(probabilities: Floats) -> Floats:
    """Returns logits. A forest's 0 and 1 go halfway to the next scores, or would bend the curve."""
    low, high = (
        max(EXTREME, own.min(where=own > 0, initial=1) / 2)
        for own in (probabilities, 1 - probabilities)
    )
    return np.asarray(special.logit(probabilities.clip(low, 1 - high)))
