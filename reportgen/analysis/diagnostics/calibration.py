"""Do the probabilities mean what they say?"""

import math
from functools import partial

import numpy as np

from reportgen.analysis.diagnostics.recalibration import recalibrate
from reportgen.analysis.inference.influence import Cells, Influence
from reportgen.analysis.inference.intervals import (
    Proportion,
    bounded,
    gamma_interval,
    normal,
    unpack,
)
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.chunks import Values, computed, dot, mapped, summed
from reportgen.predictions import Floats
from reportgen.results.estimates import Estimate, MetricInfo
from reportgen.results.evaluation import Calibration, ReliabilityBin

_BINS = 10  # as in Hosmer and Lemeshow's test
_POSITIVES_PER_BIN = 8  # their count is then known to about a third
_PLAIN = MetricInfo(better=None, lowest=None, highest=None, percent=False)
INFO = dict.fromkeys(("observed_to_expected", "slope", "intercept", "brier_skill"), _PLAIN)


def calibrate(model_rows: ModelRows) -> Calibration | None:
    if model_rows.scale not in ("probability", "logit"):
        return None
    if model_rows.matrix is None:
        of, binary = "positive-class", model_rows.binary
    elif model_rows.task == "multilabel":
        of, binary = "all-labels", model_rows.flattened(with_scores=True)
    else:
        of, top = "top-class", model_rows.matrix.top_class
        confidence = model_rows.matrix.of_class(top)
        binary = OneVsRest(
            top == model_rows.truth, model_rows.design, None, confidence, "probability"
        )
    if not binary.has_both_classes:
        return None
    probabilities, design = binary.probabilities, binary.design
    assert probabilities is not None
    expected = design.mean(probabilities)
    squared_error = mapped(lambda y, p: (y - p) ** 2, binary.is_positive, probabilities)
    brier = design.mean(squared_error)
    return Calibration(
        of=of,  # type: ignore[arg-type]
        observed=binary.base_rate,
        expected=expected,
        metrics={
            "observed_to_expected": _observed_to_expected(binary, probabilities, expected),
            **recalibrate(binary.is_positive, probabilities, design),
            "brier_skill": _brier_skill(binary, squared_error, brier),
        },
        brier_parts=_brier_parts(binary, brier),
        bins=_reliability(binary, probabilities),
    )


def _observed_to_expected(binary: OneVsRest, probabilities: Floats, expected: float) -> Estimate:
    if expected < 1e-100:
        return Estimate(value=None, reason="none-expected")
    total, observed = binary.design.total(len(probabilities)), binary.base_rate
    effect = mapped(
        lambda y, p: (y / observed - p / expected) / total, binary.is_positive, probabilities
    )
    log_ratio = math.log(binary.base_rate / expected)
    ends = unpack(normal(log_ratio, Influence(binary.design, effect), ""))
    value, low, high = (math.exp(min(end, 700)) for end in ends)
    return bounded(value, low, high, "influence-log")


def _brier_skill(binary: OneVsRest, errors: Values, brier: float) -> Estimate:
    base_rate = binary.base_rate
    reference = base_rate * (1 - base_rate)
    ratio = brier / reference
    scale = reference * binary.design.total(len(errors))
    effect = mapped(
        lambda y, error: ((y - base_rate) ** 2 * ratio - error) / scale, binary.is_positive, errors
    )
    influence = Influence(binary.design, effect)
    # The ratio is a mean of skewed losses, and one more positive could be missed outright.
    one_more = 1 / (reference * influence.base_rows)
    _, low, high = unpack(gamma_interval(ratio, influence.variance, min(one_more, 1.0)))
    return bounded(1 - ratio, 1 - high, 1 - low, "gamma").model_copy(update={"no_skill": 0.0})


def _brier_parts(binary: OneVsRest, brier: float) -> dict[str, float]:
    """
    Brier = miscalibration - discrimination + uncertainty, exactly and without bins, by way of the
    isotonic recalibration (Dimitriadis, Gneiting and Jordan 2021).
    """
    sweep = binary.sweep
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
    uncertainty = binary.base_rate * (1 - binary.base_rate)
    return {
        "brier": brier,
        "miscalibration": max(0.0, brier - recalibrated),
        "discrimination": max(0.0, uncertainty - recalibrated),
        "uncertainty": uncertainty,
    }


def _equal_evidence(probabilities: Floats, counts: Floats | None, count: int) -> Floats:
    order = None if counts is None else np.argsort(probabilities)
    ranked = np.sort(probabilities) if order is None else probabilities[order]
    evidence = computed(lambda p: p * (1 - p) + 1e-9, ranked)
    if counts is not None:
        evidence *= counts[order]
    np.cumsum(evidence, out=evidence)
    return np.unique(ranked[np.searchsorted(evidence, evidence[-1] * np.arange(1, count) / count)])


def _reliability(binary: OneVsRest, probabilities: Floats) -> tuple[ReliabilityBin, ...]:
    """
    Bins hold equal parts of the variance p (1 - p), that is, of the evidence. With 1% positives,
    equal widths or equal row counts would leave most bins without a positive.
    """
    design = binary.design
    rarer = min(binary.positive_rows, binary.rows - binary.positive_rows)
    count = min(_BINS, max(2, rarer // _POSITIVES_PER_BIN))
    edges = _equal_evidence(probabilities, design.counts, count)
    size = len(edges) + 1
    bin_of_row = computed(lambda p: (edges[:, None] <= p).sum(axis=0, dtype=np.int8), probabilities)
    cells = Cells.from_codes(2 * bin_of_row + binary.is_positive, 2 * size, design)
    predicted = summed(
        partial(np.bincount, minlength=size), bin_of_row, design.weigh(probabilities)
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
