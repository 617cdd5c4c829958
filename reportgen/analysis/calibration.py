"""Do the probabilities mean what they say?"""

import math
from functools import partial

import numpy as np

from reportgen.analysis.intervals import Proportion, bounded, gamma_interval, normal, unpack
from reportgen.analysis.problem import Problem
from reportgen.analysis.recalibration import recalibrate
from reportgen.analysis.sampling import Cells, Influence
from reportgen.analysis.trial import Trial
from reportgen.blocks import Values, computed, dot, mapped, summed
from reportgen.evaluation import Calibration, Estimate, MetricInfo, ReliabilityBin
from reportgen.predictions import Floats

_BINS = 10
_POSITIVES_PER_BIN = 8
_PLAIN = MetricInfo(better=None, lowest=None, highest=None, percent=False)
INFO = dict.fromkeys(("observed_to_expected", "slope", "intercept", "brier_skill"), _PLAIN)


def calibrate(trial: Trial) -> Calibration | None:
    if trial.scale not in ("probability", "logit"):
        return None
    if trial.matrix is None:
        of, problem = "positive-class", trial.binary
    elif trial.task == "multilabel":
        of, problem = "all-labels", trial.flattened(with_scores=True)
    else:
        of, top = "top-class", trial.matrix.top_class
        confidence = trial.matrix.of_class(top)
        problem = Problem(top == trial.truth, trial.sampling, None, confidence, "probability")
    if not problem.has_both_classes:
        return None
    probabilities, sampling = problem.probabilities, problem.sampling
    assert probabilities is not None
    expected = sampling.mean(probabilities)
    squared_error = mapped(lambda y, p: (y - p) ** 2, problem.is_positive, probabilities)
    brier = sampling.mean(squared_error)
    return Calibration(
        of=of,  # type: ignore[arg-type]
        observed=problem.base_rate,
        expected=expected,
        metrics={
            "observed_to_expected": _observed_to_expected(problem, probabilities, expected),
            **recalibrate(problem.is_positive, probabilities, sampling),
            "brier_skill": _brier_skill(problem, squared_error, brier),
        },
        brier_parts=_brier_parts(problem, brier),
        bins=_reliability(problem, probabilities),
    )


def _observed_to_expected(problem: Problem, probabilities: Floats, expected: float) -> Estimate:
    if expected < 1e-100:
        return Estimate(value=None, reason="none-expected")
    total, observed = problem.sampling.total(len(probabilities)), problem.base_rate
    effect = mapped(
        lambda y, p: (y / observed - p / expected) / total, problem.is_positive, probabilities
    )
    log_ratio = math.log(problem.base_rate / expected)
    ends = unpack(normal(log_ratio, Influence(problem.sampling, effect), ""))
    value, low, high = (math.exp(min(end, 700)) for end in ends)
    return bounded(value, low, high, "influence-log")


def _brier_skill(problem: Problem, errors: Values, brier: float) -> Estimate:
    base_rate = problem.base_rate
    reference = base_rate * (1 - base_rate)
    ratio = brier / reference
    scale = reference * problem.sampling.total(len(errors))
    effect = mapped(
        lambda y, error: ((y - base_rate) ** 2 * ratio - error) / scale, problem.is_positive, errors
    )
    influence = Influence(problem.sampling, effect)
    # The ratio is a mean of skewed losses, and one more positive could be missed outright.
    one_more = 1 / (reference * influence.base_rows)
    _, low, high = unpack(gamma_interval(ratio, influence.variance, min(one_more, 1.0)))
    return bounded(1 - ratio, 1 - high, 1 - low, "gamma").model_copy(update={"no_skill": 0.0})


def _brier_parts(problem: Problem, brier: float) -> dict[str, float]:
    """
    Brier = miscalibration - discrimination + uncertainty, exactly and without bins, by way of the
    isotonic recalibration (Dimitriadis, Gneiting and Jordan 2021).
    """
    sweep = problem.sweep
    # Each run of scores reaches from one corner up to the next. Isotonic blocks start only there.
    _, caught, false_alarms = sweep.corners()
    positives = -np.diff(caught, prepend=caught[0], append=0.0)
    weights = positives - np.diff(false_alarms, prepend=sweep.negatives.total, append=0.0)
    positives, weights = positives[weights > 0], weights[weights > 0]
    # Pooling every adjacent violator at once; scipy.optimize's version takes 0.35 s to import.
    while not (rising := np.diff(positives / weights, prepend=-1.0) > 0).all():
        starts = np.flatnonzero(rising)
        positives, weights = np.add.reduceat(positives, starts), np.add.reduceat(weights, starts)
    recalibrated = dot(positives, 1 - positives / weights) / float(weights.sum())
    uncertainty = problem.base_rate * (1 - problem.base_rate)
    return {
        "brier": brier,
        "miscalibration": max(0.0, brier - recalibrated),
        "discrimination": max(0.0, uncertainty - recalibrated),
        "uncertainty": uncertainty,
    }


def _equal_evidence(ranked: Floats, count: int) -> Floats:
    evidence = computed(lambda p: p * (1 - p) + 1e-9, ranked)
    np.cumsum(evidence, out=evidence)
    return np.unique(ranked[np.searchsorted(evidence, evidence[-1] * np.arange(1, count) / count)])


def _reliability(problem: Problem, probabilities: Floats) -> tuple[ReliabilityBin, ...]:
    """
    Bins hold equal parts of the variance p (1 - p), that is, of the evidence. With 1% positives,
    equal widths or equal row counts would leave most bins without a positive.
    """
    sampling = problem.sampling
    rarer = min(problem.positive_rows, len(probabilities) - problem.positive_rows)
    count = min(_BINS, max(2, rarer // _POSITIVES_PER_BIN))
    edges = _equal_evidence(np.sort(probabilities), count)
    size = len(edges) + 1
    bin_of_row = computed(lambda p: (edges[:, None] <= p).sum(axis=0, dtype=np.int8), probabilities)
    cells = Cells.from_codes(2 * bin_of_row + problem.is_positive, 2 * size, sampling)
    predicted = summed(
        partial(np.bincount, minlength=size), bin_of_row, sampling.weigh(probabilities)
    )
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
