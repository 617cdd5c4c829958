"""The calibration intercept and slope: a logistic regression on the logits (Cox 1958)."""

from functools import partial

import numpy as np
from scipy import special

from reportgen.analysis.inference.design import Design
from reportgen.analysis.inference.influence import Influence
from reportgen.analysis.inference.intervals import normal
from reportgen.chunks import Values, computed, mapped, spans, summed
from reportgen.predictions import Bools, Floats
from reportgen.results.estimates import Estimate, Metrics

_EXTREME = 1e-6  # forests give exactly 0 and 1, whose logits are infinite
_GRID_STEPS = 200  # to one unit of logit
_NO_FIT = Estimate(value=None, reason="no-overlap")


def recalibrate(outcome: Bools, probabilities: Values, design: Design) -> Metrics:
    """The intercept is fitted with the slope held at 1. Both take sandwich intervals."""
    is_kept = isinstance(probabilities, np.ndarray)  # otherwise they are too many to keep
    logits = (computed if is_kept else mapped)(_logit, probabilities)
    (low, high), (other_low, other_high) = _spans_by_class(logits, outcome)
    weights = design.row_weights(len(logits))
    grid = _on_grid(logits, outcome, weights, min(low, other_low), max(high, other_high))

    def fit(coefficients: int) -> Estimate:
        # Converging on a fine grid of logits first leaves the full data one or two steps.
        start, _ = _newton(*grid, np.zeros(coefficients))
        solution, last_step = _newton(logits, outcome, weights, start)
        if last_step is None:
            return _NO_FIT
        effect = mapped(partial(_effect_on_last, *last_step), logits, outcome)
        return normal(float(solution[-1]), Influence(design, effect), "sandwich")

    # Without overlap between the classes the slope is infinite, and with one score undefined.
    overlaps = low < other_high and other_low < high
    return {"intercept": fit(1), "slope": fit(2) if overlaps else _NO_FIT}


def _logit(probabilities: Floats) -> Floats:
    inside = probabilities.clip(_EXTREME, 1 - _EXTREME)
    return np.asarray(np.log(inside / (1 - inside)))


def _spans_by_class(logits: Values, outcome: Bools) -> list[tuple[float, float]]:
    ends = []
    for rows in spans(len(logits)):
        own, is_positive = logits[rows], outcome[rows]
        sides = (own[is_positive], own[~is_positive])
        ends.append([(side.min(initial=np.inf), side.max(initial=-np.inf)) for side in sides])
    return [(lows.min(), highs.max()) for lows, highs in np.moveaxis(np.array(ends), 0, -1)]


def _on_grid(
    logits: Values, outcome: Bools, weights: Floats, lowest: float, highest: float
) -> tuple[Floats, Floats, Floats]:
    size = round((highest - lowest) * _GRID_STEPS) + 2

    def of_chunk(x: Floats, y: Bools, weight: Floats) -> Floats:
        cell = np.rint((x - lowest) * _GRID_STEPS).astype(np.intp)
        return np.array(
            [np.bincount(cell, term, size) for term in (weight * x, weight * y, weight)]
        )

    sums = summed(of_chunk, logits, outcome, weights)
    x, y, weight = sums[:, sums[2] > 0]
    return x / weight, y / weight, weight


def _fitted(solution: Floats, logits: Floats) -> Floats:
    slope = solution[1] if len(solution) == 2 else 1.0
    return np.asarray(special.expit(solution[0] + slope * logits))


def _derivatives(solution: Floats, logits: Floats, outcome: Floats, weights: Floats) -> Floats:
    """The information matrix, with the gradient as a third row."""
    fitted = _fitted(solution, logits)
    residual, curvature = weights * (outcome - fitted), weights * fitted * (1 - fitted)
    return np.array([[v.sum(), v @ logits] for v in (curvature, curvature * logits, residual)])


def _effect_on_last(solution: Floats, inverse: Floats, logits: Floats, outcome: Bools) -> Floats:
    leverage = inverse[-1, 0] + (inverse[-1, -1] * logits if len(solution) == 2 else 0.0)
    return np.asarray((outcome - _fitted(solution, logits)) * leverage)


def _newton(
    logits: Values, outcome: Floats | Bools, weights: Floats, start: Floats
) -> tuple[Floats, tuple[Floats, Floats] | None]:
    """The coefficients; and if they converge, the last step's start and inverse information."""
    solution, size = start, len(start)
    for _ in range(200):
        derivatives = summed(partial(_derivatives, solution), logits, outcome, weights)
        inverse = np.linalg.pinv(derivatives[:size, :size])
        step = inverse @ derivatives[2, :size]
        length = float(np.abs(step).max())
        if length < 1e-5:
            return solution + step, (solution, inverse)
        solution = solution + step / max(1.0, length)  # a full step can overshoot from far away
    return start, None
