"""Do the probabilities mean what they say?"""

import math
from collections.abc import Iterable, Iterator
from typing import Literal

import numpy as np
from scipy import special

from reportgen.analysis.diagnostics.paradox import HANDFUL
from reportgen.analysis.inference.influence import Cells, Influence
from reportgen.analysis.inference.intervals import (
    Proportion,
    bounded,
    gamma_interval,
    normal_interval,
    unpack,
)
from reportgen.analysis.inference.recalibration import isotonic_blocks, recalibrate
from reportgen.analysis.inference.unseen import UNSEEN_ROW
from reportgen.analysis.metrics.formulas import share_of_rows
from reportgen.analysis.rows.micro_placements import micro_placements
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.analysis.rows.placements import Placements
from reportgen.chunks import Raveled, Values, computed, dot, mapped, spans, summed
from reportgen.predictions import Bools, Floats, Ints
from reportgen.results.decisions import (
    Calibration,
    CalibrationFit,
    ClassCalibration,
    PartCalibration,
    ReliabilityBin,
)
from reportgen.results.estimates import Estimate, MetricInfo

_BINS = 10  # as in Hosmer and Lemeshow's test
_POSITIVES_PER_BIN = 8  # their count is then known to about a third
_FINE_BITS = 46  # without them a float still rises with its value, in steps of about 1%
_OF: dict[str, Literal["positive-class", "top-class", "all-labels"]] = {
    "binary": "positive-class",
    "multiclass": "top-class",
    "multilabel": "all-labels",
}
_PLAIN = MetricInfo(better=None, lowest=None, highest=None, percent=False)
INFO = dict.fromkeys(("observed_to_expected", "slope", "intercept", "brier_skill"), _PLAIN)


def calibrate(
    model_rows: ModelRows, parts: Iterable[tuple[dict[str, str], Ints | Bools]]
) -> Calibration | None:
    """Returns the calibration of all rows, and of each part with enough of both outcomes."""
    if model_rows.scale not in ("probability", "logit"):
        return None
    binary, probabilities = _outcomes_and_probabilities(model_rows)
    if not binary.has_both_classes:
        return None
    fit = _fit(binary, probabilities)
    squared_error = mapped(lambda y, p: (y - p) ** 2, binary.is_positive, probabilities)
    brier = binary.design.mean(squared_error)
    fit.metrics["brier_skill"] = _brier_skill(binary, squared_error, brier)
    within = {}
    for where, rows in parts:
        if (key := tuple(where.items())) in within:  # a sensitive column may be a slice too
            continue
        own, claimed = _outcomes_and_probabilities(model_rows.subset(rows))
        if own.rarer_rows >= HANDFUL:
            within[key] = PartCalibration(**dict(_fit(own, claimed)), where=where, rows=own.rows)
    return Calibration(
        **dict(fit),
        of=_OF[model_rows.task],
        parts=tuple(within.values()),
        worst_class=_worst_class(model_rows),
        brier_parts=_brier_parts(model_rows, binary, brier),
        bins=_reliability(binary, probabilities),
    )


def _outcomes_and_probabilities(model_rows: ModelRows) -> tuple[OneVsRest, Values]:
    """Returns the outcomes that the probabilities speak of, and those probabilities."""
    if model_rows.measured is not None:
        binary = model_rows.flattened()
    elif model_rows.task == "multilabel":  # the matrix may be most of the memory, so is not copied
        assert model_rows.matrix
        scaled = special.expit if model_rows.scale == "logit" else np.asarray
        pairs = Raveled(model_rows.matrix.stored)
        return model_rows.flattened(), mapped(lambda own: scaled(own.astype(np.float64)), pairs)
    else:
        binary = model_rows.top_answer if model_rows.matrix else model_rows.binary
    assert binary.probabilities is not None
    return binary, binary.probabilities


def _worst_class(model_rows: ModelRows) -> ClassCalibration | None:
    """Returns the worst class's fit. The top answer's hardly shows what class weights move."""
    matrix, counts, design = model_rows.matrix, model_rows.class_counts, model_rows.design
    has_rows = np.minimum(counts, model_rows.rows - counts) >= HANDFUL
    if not (matrix and model_rows.task == "multiclass" and has_rows.any()):
        return None
    weights, observed = design.row_weights(len(model_rows.truth)), model_rows.class_shares
    sums = sum(np.einsum("i,ij->j", weights[rows], chunk) for rows, chunk in matrix.chunks())
    expected = sums / design.total(len(weights))
    distance = (observed - expected) ** 2 / (observed + expected + 1e-300)
    worst = int(np.where(has_rows, distance, -1).argmax())
    binary = model_rows.one_vs_rest(worst)
    assert binary.probabilities is not None
    fit = _fit(binary, binary.probabilities)
    return ClassCalibration(**dict(fit), label=model_rows.classes[worst])


def _fit(binary: OneVsRest, probabilities: Values) -> CalibrationFit:
    expected = binary.design.mean(probabilities)
    metrics, brier, log_loss = recalibrate(binary.is_positive, probabilities, binary.design)
    ratio = _observed_to_expected(binary, probabilities, expected)
    return CalibrationFit(
        observed=binary.base_rate,
        expected=expected,
        metrics={"observed_to_expected": ratio, **metrics},
        brier=brier,
        log_loss=log_loss,
    )


def _observed_to_expected(binary: OneVsRest, probabilities: Values, expected: float) -> Estimate:
    if expected < 1e-100:
        return Estimate(value=None, reason="none-expected")
    total, observed = binary.design.total(len(probabilities)), binary.base_rate
    effect = mapped(
        lambda y, p: (y / observed - p / expected) / total, binary.is_positive, probabilities
    )
    log_ratio = math.log(binary.base_rate / expected)
    ends = unpack(normal_interval(log_ratio, Influence(binary.design, effect), ""))
    value, low, high = (math.exp(min(end, 700)) for end in ends)
    if wider := binary.supposed:  # a heavy row that went unseen would move the observed share
        _, least, most = unpack(share_of_rows(wider.is_positive, wider.design).estimate)
        return bounded(value, min(low, least / expected), max(high, most / expected), UNSEEN_ROW)
    return bounded(value, low, high, "influence-log")


def _brier_skill(binary: OneVsRest, errors: Values, brier: float) -> Estimate:
    """Returns 1 - Brier / (b (1 - b)), where b is the base rate."""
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


def _brier_parts(model_rows: ModelRows, binary: OneVsRest, brier: float) -> dict[str, float]:
    """
    Returns the parts of Brier = miscalibration - discrimination + uncertainty, exactly and without
    bins, by way of the isotonic recalibration (Dimitriadis, Gneiting and Jordan 2021).
    """
    if binary.scores is None:
        placed = micro_placements(model_rows)
        assert isinstance(placed, Placements)
        counts = placed.caught, placed.false_alarms, placed.negatives
    else:
        counts = binary.sweep.caught, binary.sweep.false_alarms, binary.sweep.negatives.total
    _, positives, weights = isotonic_blocks(*counts)
    recalibrated = dot(positives, 1 - positives / weights) / float(weights.sum())
    uncertainty = binary.base_rate * (1 - binary.base_rate)
    return {
        "brier": brier,
        "miscalibration": max(0.0, brier - recalibrated),
        "discrimination": max(0.0, uncertainty - recalibrated),
        "uncertainty": uncertainty,
    }


def _equal_evidence(probabilities: Values, counts: Floats | None, count: int) -> Floats:
    """Returns edges that split Σ p (1 - p) evenly. Only the scores near an edge are sorted."""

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
    Returns bins that hold equal parts of the variance p (1 - p), that is, of the evidence. With 1%
    positives, equal widths or equal row counts would leave most bins without a positive.
    """
    design = binary.design
    count = min(_BINS, max(2, binary.rarer_rows // _POSITIVES_PER_BIN))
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
    marks = np.eye(2 * size)
    rates = (
        Proportion(cells, marks[at + 1], marks[at] + marks[at + 1]) for at in range(0, 2 * size, 2)
    )
    return tuple(
        ReliabilityBin(
            rows=int(cells.rows @ observed.denominator),
            predicted=expected / observed.total,
            observed=observed.estimate,
        )
        for observed, expected in zip(rates, predicted, strict=True)
        if observed.total
    )
