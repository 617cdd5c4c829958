"""Do the probabilities mean what they say?"""

import math

import numpy as np
from scipy import special

from reportgen.analysis.intervals import Proportion, bounded, gamma_interval, unpack
from reportgen.analysis.problem import Problem
from reportgen.analysis.sampling import Cells, Influence, Sampling, Z, sum_by
from reportgen.analysis.trial import Trial
from reportgen.evaluation import Calibration, Estimate, MetricInfo, ReliabilityBin
from reportgen.predictions import Floats

_BINS = 10
_POSITIVES_PER_BIN = 8
_EXTREME = 1e-6  # forests give exactly 0 and 1, whose logits are infinite
_PLAIN = MetricInfo(better=None, lowest=None, highest=None, percent=False)
INFO = dict.fromkeys(("observed_to_expected", "slope", "intercept", "brier_skill"), _PLAIN)


def calibrate(trial: Trial) -> Calibration | None:
    if trial.scores is None or trial.scale not in ("probability", "logit"):
        return None
    if trial.task == "binary":
        of, problem = "positive-class", trial.binary
    elif trial.task == "multilabel":
        of, problem = "all-labels", trial.flattened()
    else:
        right = trial.scores.argmax(axis=1) == trial.truth
        of = "top-class"
        problem = Problem(right, trial.sampling, None, trial.scores.max(axis=1), "probability")
    if not problem.has_both_classes:
        return None
    probabilities, sampling = problem.probabilities, problem.sampling
    assert probabilities is not None
    outcome = problem.is_positive.astype(np.float64)
    total = sampling.total(len(outcome))
    expected = float(sampling.weigh(probabilities).sum()) / total
    logits = special.logit(np.clip(probabilities, _EXTREME, 1 - _EXTREME))
    squared_error = (outcome - probabilities) ** 2
    brier = float(sampling.weigh(squared_error).sum()) / total
    return Calibration(
        of=of,  # type: ignore[arg-type]
        observed=problem.base_rate,
        expected=expected,
        metrics={
            "observed_to_expected": _observed_to_expected(
                problem, outcome, probabilities, expected
            ),
            "intercept": _recalibrate(logits, outcome, sampling, with_slope=False),
            "slope": _recalibrate(logits, outcome, sampling, with_slope=True)
            if _classes_overlap(problem, logits)
            else Estimate(value=None, reason="no-overlap"),
            "brier_skill": _brier_skill(problem, outcome, squared_error, brier),
        },
        brier_parts=_brier_parts(problem, brier),
        bins=_reliability(problem, probabilities),
    )


def _normal(value: float, influence: Influence, method: str) -> Estimate:
    margin = Z * math.sqrt(influence.variance)
    estimate = bounded(value, value - margin, value + margin, method)
    return estimate.model_copy(update={"standard_error": margin / Z})


def _observed_to_expected(
    problem: Problem, outcome: Floats, probabilities: Floats, expected: float
) -> Estimate:
    if expected < 1e-100:
        return Estimate(value=None, reason="none-expected")
    total = problem.sampling.total(len(outcome))
    effect = (outcome / problem.base_rate - probabilities / expected) / total
    log_ratio = math.log(problem.base_rate / expected)
    ends = unpack(_normal(log_ratio, Influence(problem.sampling, effect), ""))
    value, low, high = (math.exp(min(end, 700)) for end in ends)
    return bounded(value, low, high, "influence-log")


def _brier_skill(problem: Problem, outcome: Floats, errors: Floats, brier: float) -> Estimate:
    base_rate = problem.base_rate
    reference = base_rate * (1 - base_rate)
    ratio = brier / reference
    effect = ((outcome - base_rate) ** 2 * ratio - errors) / reference
    influence = Influence(problem.sampling, effect / problem.sampling.total(len(outcome)))
    # The ratio is a mean of skewed losses, and one more positive could be missed outright.
    one_more = 1 / (reference * influence.base_rows)
    _, low, high = unpack(gamma_interval(ratio, influence.variance, min(one_more, 1.0)))
    return bounded(1 - ratio, 1 - high, 1 - low, "gamma").model_copy(update={"no_skill": 0.0})


def _classes_overlap(problem: Problem, logits: Floats) -> bool:
    """Without overlap the slope is infinite, and with one score it is undefined."""
    positives, negatives = logits[problem.is_positive], logits[~problem.is_positive]
    return bool(positives.min() < negatives.max() and negatives.min() < positives.max())


def _recalibrate(logits: Floats, outcome: Floats, sampling: Sampling, with_slope: bool) -> Estimate:
    """
    Logistic regression of the outcome on the logits (Cox 1958), by Newton's method. It gives the
    slope, or the intercept with the slope held at 1, with a sandwich interval.
    """
    weights = sampling.weigh(np.ones(len(logits)))
    # Converging on a fine grid of logits first leaves the full data one or two steps.
    cell = np.rint((logits - logits.min()) * 200).astype(np.intp)
    cell_weight = sum_by(cell, weights)
    used = cell_weight > 0
    grid = [
        sum_by(cell, weights * values)[used] / cell_weight[used] for values in (logits, outcome)
    ]
    start = np.array([0.0, 0.0] if with_slope else [0.0])
    start, _ = _newton(grid[0], grid[1], cell_weight[used], start)
    solution, effect = _newton(logits, outcome, weights, start)
    if effect is None:
        return Estimate(value=None, reason="no-overlap")
    return _normal(float(solution[-1]), Influence(sampling, effect), "sandwich")


def _newton(
    logits: Floats, outcome: Floats, weights: Floats, start: Floats
) -> tuple[Floats, Floats | None]:
    """The coefficients and each row's effect on the last one, if the fit converges."""
    solution, size = start, len(start)
    for _ in range(200):
        fitted = special.expit(solution[0] + (logits * solution[1] if size == 2 else logits))
        residual, curvature = outcome - fitted, weights * fitted * (1 - fitted)
        weighted, moment = weights * residual, curvature * logits
        gradient = np.array([weighted.sum(), weighted @ logits])[:size]
        information = np.array([[curvature.sum(), moment.sum()], [moment.sum(), moment @ logits]])
        inverse = np.linalg.pinv(information[:size, :size])
        step = inverse @ gradient
        length = float(np.abs(step).max())
        solution = solution + step / max(1.0, length)  # a full step can overshoot from far away
        if length < 1e-5:
            return solution, residual * (inverse[-1, 0] + (size - 1) * inverse[-1, -1] * logits)
    return start, None


def _brier_parts(problem: Problem, brier: float) -> dict[str, float]:
    """
    Brier = miscalibration - discrimination + uncertainty, exactly and without bins, by way of the
    isotonic recalibration (Dimitriadis, Gneiting and Jordan 2021).
    """
    sweep = problem.sweep
    # Each run of scores reaches from a level up to the next. Isotonic blocks start only at levels.
    positives = np.append(0.0, sweep.caught_at_level)
    weights = positives - np.diff(sweep.false_alarms, prepend=sweep.negatives.total, append=0.0)
    positives, weights = positives[weights > 0], weights[weights > 0]
    # Pooling every adjacent violator at once; scipy.optimize's version takes 0.35 s to import.
    while not (rising := np.diff(positives / weights, prepend=-1.0) > 0).all():
        starts = np.flatnonzero(rising)
        positives, weights = np.add.reduceat(positives, starts), np.add.reduceat(weights, starts)
    recalibrated = float(positives @ (1 - positives / weights) / weights.sum())
    uncertainty = problem.base_rate * (1 - problem.base_rate)
    return {
        "brier": brier,
        "miscalibration": max(0.0, brier - recalibrated),
        "discrimination": max(0.0, uncertainty - recalibrated),
        "uncertainty": uncertainty,
    }


def _reliability(problem: Problem, probabilities: Floats) -> tuple[ReliabilityBin, ...]:
    """
    Bins hold equal parts of the variance p (1 - p), that is, of the evidence. With 1% positives,
    equal widths or equal row counts would leave most bins without a positive.
    """
    sampling = problem.sampling
    rarer = min(problem.positive_rows, len(probabilities) - problem.positive_rows)
    count = min(_BINS, max(2, rarer // _POSITIVES_PER_BIN))
    ranked = np.sort(probabilities)
    evidence = np.cumsum(ranked * (1 - ranked) + 1e-9)
    edges = np.unique(ranked[np.searchsorted(evidence, evidence[-1] * np.arange(1, count) / count)])
    bin_of_row = np.searchsorted(edges, probabilities, "right")
    size = len(edges) + 1
    cells = Cells.from_codes(2 * bin_of_row + problem.is_positive, 2 * size, sampling)
    predicted = sum_by(bin_of_row, sampling.weigh(probabilities), size)
    bins = []
    for negative, positive, expected in zip(
        np.eye(2 * size)[0::2], np.eye(2 * size)[1::2], predicted, strict=True
    ):
        observed = Proportion(cells, positive, negative + positive)
        if observed.total:
            bins.append(
                ReliabilityBin(
                    rows=int(cells.rows @ observed.denominator),
                    predicted=expected / observed.total,
                    observed=observed.estimate,
                )
            )
    return tuple(bins)
