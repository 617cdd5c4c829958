"""Do the probabilities mean what they say?"""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from reportgen.analysis.diagnostics.recalibration import recalibrate
from reportgen.analysis.inference.influence import Cells, Influence
from reportgen.analysis.inference.intervals import (
    Proportion,
    bounded,
    gamma_interval,
    normal,
    unpack,
)
from reportgen.analysis.rows.micro_placements import micro_placements
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.analysis.rows.placements import Placements
from reportgen.chunks import Raveled, Values, computed, dot, mapped, spans, summed
from reportgen.predictions import Floats, Ints
from reportgen.results.decisions import Calibration, ReliabilityBin
from reportgen.results.estimates import Estimate, MetricInfo

_BINS = 10  # as in Hosmer and Lemeshow's test
_POSITIVES_PER_BIN = 8  # their count is then known to about a third
Ranking = tuple[
    Floats, Floats, float
]  # the catches and false alarms at each level, and the negatives
_FINE_BITS = 46  # without them a float still rises with its value, in steps of about 1%
_PLAIN = MetricInfo(better=None, lowest=None, highest=None, percent=False)
INFO = dict.fromkeys(("observed_to_expected", "slope", "intercept", "brier_skill"), _PLAIN)


def calibrate(model_rows: ModelRows) -> Calibration | None:
    if model_rows.scale not in ("probability", "logit"):
        return None
    if model_rows.matrix is None:
        of, binary = "positive-class", model_rows.binary
    elif model_rows.task == "multilabel":
        of, binary = "all-labels", model_rows.flattened()
    else:
        of, top = "top-class", model_rows.matrix.top_class
        confidence = model_rows.matrix.of_class(top)
        binary = OneVsRest(
            top == model_rows.truth, model_rows.design, None, confidence, "probability"
        )
    if not binary.has_both_classes:
        return None
    design = binary.design
    probabilities, ranking = _of_pairs(model_rows) if of == "all-labels" else _of_rows(binary)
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
        brier_parts=_brier_parts(ranking, binary.base_rate, brier),
        bins=_reliability(binary, probabilities),
    )


def _of_rows(binary: OneVsRest) -> tuple[Values, Ranking]:
    assert binary.probabilities is not None
    sweep = binary.sweep
    return binary.probabilities, (sweep.caught, sweep.false_alarms, sweep.negatives.total)


def _of_pairs(model_rows: ModelRows) -> tuple[Values, Ranking]:
    """The matrix may be most of the memory, so it is neither copied nor sorted."""
    placed = micro_placements(model_rows)
    assert model_rows.matrix and isinstance(placed, Placements)
    scaled = special.expit if model_rows.scale == "logit" else np.asarray
    pairs = Raveled(model_rows.matrix.stored)
    probabilities = mapped(lambda scores: scaled(scores.astype(np.float64)), pairs)
    return probabilities, (placed.caught, placed.false_alarms, placed.negatives)


def _observed_to_expected(binary: OneVsRest, probabilities: Values, expected: float) -> Estimate:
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


def _brier_parts(ranking: Ranking, base_rate: float, brier: float) -> dict[str, float]:
    """
    Brier = miscalibration - discrimination + uncertainty, exactly and without bins, by way of the
    isotonic recalibration (Dimitriadis, Gneiting and Jordan 2021).
    """
    caught, false_alarms, negatives = ranking
    # Each run of scores reaches from one corner up to the next. Isotonic blocks start only there.
    is_corner = np.append(True, false_alarms[1:] < false_alarms[:-1])
    caught, false_alarms = caught[is_corner], false_alarms[is_corner]
    positives = -np.diff(caught, prepend=caught[0], append=0.0)
    weights = positives - np.diff(false_alarms, prepend=negatives, append=0.0)
    positives, weights = positives[weights > 0], weights[weights > 0]
    # Pooling every adjacent violator at once; scipy.optimize's version takes 0.35 s to import.
    while not (rising := np.diff(positives / weights, prepend=-1.0) > 0).all():
        starts = np.flatnonzero(rising)
        positives, weights = np.add.reduceat(positives, starts), np.add.reduceat(weights, starts)
    recalibrated = dot(positives, 1 - positives / weights) / float(weights.sum())
    uncertainty = base_rate * (1 - base_rate)
    return {
        "brier": brier,
        "miscalibration": max(0.0, brier - recalibrated),
        "discrimination": max(0.0, uncertainty - recalibrated),
        "uncertainty": uncertainty,
    }


def _equal_evidence(probabilities: Values, counts: Floats | None, count: int) -> Floats:
    """The edges of the bins. Only the scores near each edge are sorted."""

    def chunks() -> Iterator[tuple[Floats, Ints, Floats]]:
        for rows in spans(len(probabilities)):
            own = np.abs(probabilities[rows])  # -0.0 has other bits
            evidence = (own * (1 - own) + 1e-9) * (1.0 if counts is None else counts[rows])
            yield own, own.view(np.int64) >> _FINE_BITS, evidence

    below = np.zeros(int(np.float64(1).view(np.int64) >> _FINE_BITS) + 2)
    for _, buckets, evidence in chunks():
        np.add.at(below, buckets + 1, evidence)
    np.cumsum(below, out=below)
    wanted = below[-1] * np.arange(1, count) / count
    homes, is_home = np.searchsorted(below, wanted) - 1, np.zeros(len(below), dtype=bool)
    is_home[homes] = True
    near = []
    for own, buckets, evidence in chunks():
        chosen = is_home[buckets]
        scores, place = np.unique(own[chosen], return_inverse=True)
        near.append((scores, np.bincount(place, evidence[chosen], len(scores))))
    scores, evidence = map(np.concatenate, zip(*near, strict=True))

    def edge(home: int, target: float) -> float:
        inside = np.flatnonzero(scores.view(np.int64) >> _FINE_BITS == home)
        inside = inside[np.argsort(scores[inside])]
        reached = np.searchsorted(below[home] + evidence[inside].cumsum(), target)
        return float(scores[inside.take(reached, mode="clip")])

    return np.unique(list(map(edge, homes, wanted)))


def _reliability(binary: OneVsRest, probabilities: Values) -> tuple[ReliabilityBin, ...]:
    """
    Bins hold equal parts of the variance p (1 - p), that is, of the evidence. With 1% positives,
    equal widths or equal row counts would leave most bins without a positive.
    """
    design = binary.design
    rarer = min(binary.positive_rows, binary.rows - binary.positive_rows)
    count = min(_BINS, max(2, rarer // _POSITIVES_PER_BIN))
    edges = _equal_evidence(probabilities, design.counts, count)
    size = len(edges) + 1
    codes = computed(
        lambda p, y: 2 * (edges[:, None] <= p).sum(axis=0, dtype=np.int8) + y,
        probabilities,
        binary.is_positive,
    )
    cells = Cells.from_codes(codes, 2 * size, design)
    predicted = summed(
        lambda own, p, weights: np.bincount(own // 2, p * weights, size),
        codes,
        probabilities,
        design.row_weights(len(codes)),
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
