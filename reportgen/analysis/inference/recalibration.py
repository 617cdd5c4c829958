"""Mending scores: by a logistic regression on the logits (Cox 1958), or by isotonic regression."""

from functools import partial
from typing import NamedTuple

import numpy as np

from reportgen.analysis.inference.design import Design
from reportgen.analysis.inference.influence import Influence
from reportgen.analysis.inference.intervals import normal_interval
from reportgen.chunks import Values, computed, mapped, spans, summed
from reportgen.predictions import Bools, Floats, Ints
from reportgen.results.estimates import Estimate, Metrics

EXTREME = 1e-6  # forests give exactly 0 and 1, whose logits are infinite
_GRID_STEPS = 200  # to one unit of logit, or to all the logits if they span less
_NO_FIT = Estimate(value=None, reason="no-overlap")


class Recalibration(NamedTuple):
    """A logistic fit's intercept and slope. Each loss is as it stands, then at the best fit."""

    metrics: Metrics
    brier: tuple[float, float]
    log_loss: tuple[float, float]


def recalibrate(outcome: Bools, probabilities: Values, design: Design) -> Recalibration:
    """Returns the slope, and the intercept at a slope of 1, both with sandwich intervals."""
    is_kept = isinstance(probabilities, np.ndarray)  # otherwise they are too many to keep
    logits = (computed if is_kept else mapped)(_logit, probabilities)
    (low, high), (other_low, other_high) = _logit(_spans_by_class(probabilities, outcome))
    weights, span = design.row_weights(len(logits)), (min(low, other_low), max(high, other_high))
    grid = _on_grid(logits, outcome, weights, *span)
    losses = [_losses(np.zeros(1), *grid)]

    def fit(coefficients: int) -> Estimate:
        # Converging on a fine grid of logits first leaves the full data one or two steps.
        start, _ = _newton(*grid, np.zeros(coefficients), span)
        solution, last_step = _newton(logits, outcome, weights, start, span)
        if last_step is None:
            return _NO_FIT
        losses.append(_losses(solution, *grid))
        effect = mapped(partial(_effect_on_last, *last_step), logits, outcome)
        return normal_interval(float(solution[-1]), Influence(design, effect), "sandwich")

    # Without overlap between the classes the slope is infinite, and with one score undefined.
    overlaps = low < other_high and other_low < high
    metrics = {"intercept": fit(1), "slope": fit(2) if overlaps else _NO_FIT}
    if low > other_high:  # an infinite slope would lose nothing
        losses.append((0.0, 0.0))
    brier, log_loss = ((own[0], min(own)) for own in zip(*losses, strict=True))
    return Recalibration(metrics, brier, log_loss)


def platt(scores: Floats, targets: Floats, weights: Floats) -> tuple[Floats, float] | None:
    """
    Returns the log-odds that a logistic curve gives each score, and its log loss; none unless it
    rises. `targets` are the outcomes, drawn in from 0 and 1 so that a fit always exists (Platt
    1999).
    """
    if not (width := float(np.ptp(scores))):
        return None
    scaled, span = (scores - scores.min()) * (10 / width) - 5, (-5.0, 5.0)
    grid = _on_grid(scaled, targets, weights, *span)
    solution, last_step = _newton(*grid, np.zeros(2), span)
    if last_step is None or solution[1] <= 0:
        return None
    _, log_loss = _losses(solution, scaled, targets.round(), weights)
    return solution[0] + solution[1] * scaled, log_loss


def _losses(
    solution: Floats, logits: Floats, rates: Floats, weights: Floats
) -> tuple[float, float]:
    """Returns a fit's Brier score and log loss, where `rates` of each cell are positive."""
    fitted = _fitted(solution, logits).clip(1e-15, 1 - 1e-15)
    squares = rates * (1 - fitted) ** 2 + (1 - rates) * fitted**2
    logs = -rates * np.log(fitted) - (1 - rates) * np.log1p(-fitted)
    return float(np.average(squares, weights=weights)), float(np.average(logs, weights=weights))


def isotonic_blocks(
    caught: Floats, false_alarms: Floats, negatives: float
) -> tuple[Ints, Floats, Floats]:
    """
    Returns the blocks of the isotonic regression on a sweep's counts: the level at which each
    starts, its positives and its weight. One that lies below every level starts at -1.
    """
    # Each run of scores reaches from one corner up to the next. Isotonic blocks start only there.
    corners = np.flatnonzero(np.append(True, false_alarms[1:] < false_alarms[:-1]))
    positives = -np.diff(caught[corners], prepend=caught[0], append=0.0)
    weights = positives - np.diff(false_alarms[corners], prepend=negatives, append=0.0)
    is_used = weights > 0
    levels = np.append(-1, corners)[is_used]
    positives, weights = positives[is_used], weights[is_used]
    # Pooling every adjacent violator at once; scipy.optimize's version takes 0.35 s to import.
    while not (rising := np.diff(positives / weights, prepend=-1.0) > 0).all():
        starts = np.flatnonzero(rising)
        positives, weights = np.add.reduceat(positives, starts), np.add.reduceat(weights, starts)
        levels = levels[starts]
    return levels, positives, weights


def _logit(probabilities: Floats) -> Floats:
    inside = probabilities.clip(EXTREME, 1 - EXTREME)
    return np.asarray(np.log(inside / (1 - inside)))


def _spans_by_class(values: Values, outcome: Bools) -> Floats:
    """Returns the positives' lowest and highest value, and then the negatives'."""
    ends = []
    for rows in spans(len(values)):
        own, is_positive = values[rows], outcome[rows]
        sides = (own[is_positive], own[~is_positive])
        ends.append([(side.min(initial=np.inf), side.max(initial=-np.inf)) for side in sides])
    return np.column_stack([np.min(ends, axis=0)[:, 0], np.max(ends, axis=0)[:, 1]])


def _on_grid(
    logits: Values, outcome: Floats | Bools, weights: Floats, lowest: float, highest: float
) -> tuple[Floats, Floats, Floats]:
    """Returns the mean logit, the rate of positives and the weight in each cell of a grid."""
    steps = _GRID_STEPS / min(1.0, highest - lowest or 1.0)
    size = round((highest - lowest) * steps) + 2

    def of_chunk(x: Floats, y: Bools, weight: Floats) -> Floats:
        cell = np.rint((x - lowest) * steps).astype(np.intp)
        return np.array(
            [np.bincount(cell, term, size) for term in (weight * x, weight * y, weight)]
        )

    sums = summed(of_chunk, logits, outcome, weights)
    x, y, weight = sums[:, sums[2] > 0]
    return x / weight, y / weight, weight


def _fitted(solution: Floats, logits: Floats) -> Floats:
    slope = solution[1] if len(solution) == 2 else 1.0
    # `special.expit` takes three times as long, and this runs over every row at each step.
    return np.asarray(1 / (1 + np.exp(np.minimum(-solution[0] - slope * logits, 700))))


def _derivatives(solution: Floats, logits: Floats, outcome: Floats, weights: Floats) -> Floats:
    """Returns the information matrix, with the gradient as a third row."""
    fitted = _fitted(solution, logits)
    residual, curvature = weights * (outcome - fitted), weights * fitted * (1 - fitted)
    return np.array([[v.sum(), v @ logits] for v in (curvature, curvature * logits, residual)])


def _effect_on_last(solution: Floats, inverse: Floats, logits: Floats, outcome: Bools) -> Floats:
    """Returns each row's influence on the last coefficient."""
    leverage = inverse[-1, 0] + (inverse[-1, -1] * logits if len(solution) == 2 else 0.0)
    return np.asarray((outcome - _fitted(solution, logits)) * leverage)


def _newton(
    logits: Values,
    outcome: Floats | Bools,
    weights: Floats,
    start: Floats,
    span: tuple[float, float],
) -> tuple[Floats, tuple[Floats, Floats] | None]:
    """Returns the coefficients, and on converging the last start and inverse information."""
    solution, size = start, len(start)
    # A step is measured by what it does to the fit: logits that span little need a vast slope.
    reach = np.array([[1, np.clip(0, *span)], [0, min(1.0, span[1] - span[0])]])[:size, :size]
    for _ in range(200):
        derivatives = summed(partial(_derivatives, solution), logits, outcome, weights)
        inverse = np.linalg.pinv(derivatives[:size, :size])
        step = inverse @ derivatives[2, :size]
        length = float(np.abs(reach @ step).max())
        if length < 1e-5:
            return solution + step, (solution, inverse)
        solution = solution + step / max(1.0, length)  # a full step can overshoot from far away
    return start, None
