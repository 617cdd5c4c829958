"""Metrics that are the mean of a loss on each row."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.analysis.inference.design import Design
from reportgen.analysis.inference.influence import Influence
from reportgen.analysis.inference.intervals import (
    Measured,
    bounded,
    gamma_interval,
    undefined,
    unpack,
)
from reportgen.analysis.metrics.declaration import UNBOUNDED, Binary, Metric, Use, WholeRows
from reportgen.analysis.metrics.formulas import NO_DECISIONS, with_no_skill
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.chunks import Values, largest, mapped

_SUMMED_BRIER = (0.0, 2.0)  # a sure, wrong answer errs by 1 on each of two classes


def _mean_loss(losses: Values, design: Design, bad_row: float, highest: float) -> Measured:
    """Returns the mean with a gamma interval, which allows for one more loss of `bad_row`."""
    total, mean = design.total(len(losses)), design.mean(losses)
    influence = Influence(design, mapped(lambda loss: (loss - mean) / total, losses))
    rows = influence.base_rows / influence.design_effect
    value, low, high = unpack(gamma_interval(mean, influence.variance, bad_row / rows))
    return Measured(bounded(value, low, min(high, highest), "gamma"), influence)


def _without_probabilities(has_scores: bool) -> Measured:
    return undefined("not-probabilities" if has_scores else "no-scores")


@dataclass(frozen=True)
class _OfProbabilities:
    """A loss on the probability that the model gave to each row's true class."""

    loss: Callable[[Values, Design], Measured]

    def __call__(self, binary: OneVsRest) -> Measured:
        if (probabilities := binary.probabilities) is None:
            return _without_probabilities(binary.scores is not None)
        of_truth = mapped(lambda y, p: np.abs(~y - p), binary.is_positive, probabilities)
        return self.loss(of_truth, binary.design)


def _brier(of_truth: Values, design: Design) -> Measured:
    return _mean_loss(mapped(lambda p: (1 - p) ** 2, of_truth), design, 1, 1)


def _multiclass_brier(model_rows: ModelRows) -> Measured:
    """Returns the mean squared error, summed over the classes and not halved."""
    matrix, shares = model_rows.matrix, model_rows.class_shares
    if matrix is None or model_rows.scale != "probability":
        return _without_probabilities(matrix is not None)
    squares = matrix.by_rows(lambda chunk: np.einsum("ij,ij->i", chunk, chunk))
    errors = np.maximum(squares - 2 * matrix.of_class(model_rows.truth) + 1, 0)
    worst = _SUMMED_BRIER[1]
    measured = _mean_loss(errors, model_rows.design, worst, worst)
    return with_no_skill(measured, float(1 - shares @ shares))


def _log_loss(of_truth: Values, design: Design) -> Measured:
    """Returns the mean of -ln p, with p clipped at float64's epsilon."""
    epsilon = np.finfo(np.float64).eps
    losses = mapped(lambda p: -np.log(p.clip(epsilon, 1 - epsilon)), of_truth)
    return _mean_loss(losses, design, max(largest(losses), math.log(2)), math.inf)


def _multiclass_log_loss(model_rows: ModelRows) -> Measured:
    matrix = model_rows.matrix
    if matrix is None or model_rows.scale != "probability":
        return _without_probabilities(matrix is not None)
    measured = _log_loss(matrix.of_class(model_rows.truth), model_rows.design)
    return with_no_skill(measured, special.entr(model_rows.class_shares).sum())


def _hamming_loss(model_rows: ModelRows) -> Measured:
    """Returns the share of wrong answers over all measured pairs of a row and a label."""
    if model_rows.decided is None:
        return undefined(NO_DECISIONS)
    wrong, shares = (model_rows.truth != model_rows.decided).mean(axis=1), model_rows.class_shares
    design, coverage = model_rows.design, model_rows.coverage
    bad_row = max(wrong.max(), 1 / len(shares)) / coverage.mean()
    if model_rows.measured is not None:  # a ratio of two means, as one mean with its influence
        loss, sizes = design.mean(wrong) / coverage.mean(), model_rows.measured.mean(axis=1)
        wrong = loss + (wrong - loss * sizes) / coverage.mean()
    constant = np.average(np.minimum(shares, 1 - shares), weights=coverage)
    return with_no_skill(_mean_loss(wrong, design, bad_row, 1), constant)


HAMMING_LOSS = Metric(
    key="hamming_loss",
    source="Schapire and Singer 2000",
    multilabel=WholeRows(_hamming_loss, Use.MAIN | Use.SLICES),
    better="lower",
    percent=True,
    leads=True,
)
METRICS = (
    Metric(
        key="brier",
        source="Brier 1950",
        binary=Binary(_OfProbabilities(_brier), lambda base, _: base * (1 - base)),
        multiclass=WholeRows(_multiclass_brier, limits=_SUMMED_BRIER),
        needs="probabilities",
        better="lower",
    ),
    Metric(
        key="log_loss",
        is_detail=True,
        source="Good 1952",
        binary=Binary(
            _OfProbabilities(_log_loss), lambda base, _: special.entr([base, 1 - base]).sum()
        ),
        multiclass=WholeRows(_multiclass_log_loss),
        needs="probabilities",
        better="lower",
        limits=UNBOUNDED,
    ),
    HAMMING_LOSS,
)
