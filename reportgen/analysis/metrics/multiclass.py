"""Metrics of several classes or labels at once, which are not averages over them."""

import math

import numpy as np
from scipy import special

from reportgen.analysis.inference.influence import Cells, Influence, sum_by
from reportgen.analysis.inference.intervals import (
    Measured,
    Proportion,
    bounded,
    equivalent_rows,
    undefined,
    unpack,
    wilson,
)
from reportgen.analysis.metrics.formulas import (
    NO_DECISIONS,
    log_loss,
    mean_loss,
    without_probabilities,
)
from reportgen.analysis.metrics.registry import with_no_skill
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.chunks import dot
from reportgen.predictions import Bools, Floats


def class_shares(model_rows: ModelRows) -> Floats:
    total = model_rows.design.total(len(model_rows.truth))
    if model_rows.task == "multilabel":
        weights = model_rows.design.row_weights(len(model_rows.truth))
        return np.array([min(1.0, dot(weights, own) / total) for own in model_rows.truth.T])
    return np.minimum(
        1.0, sum_by(model_rows.truth, model_rows.design.weights, len(model_rows.classes)) / total
    )


def commonest_answer_rate(model_rows: ModelRows) -> float:
    """The accuracy of always giving the commonest class, or the commonest set of labels."""
    if model_rows.task != "multilabel":
        return float(class_shares(model_rows).max())
    packed = np.ascontiguousarray(np.packbits(model_rows.truth, axis=1))
    _, label_set = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)
    weights = sum_by(label_set, model_rows.design.weights)
    return float(weights.max() / weights.sum())


def _share_right(right: Bools, model_rows: ModelRows) -> Measured:
    cells = Cells.from_codes(right.view(np.int8), 2, model_rows.design)
    share = Proportion(cells, np.array([0.0, 1.0]), np.ones(2))
    return Measured(share.estimate, share.influence)


def accuracy(model_rows: ModelRows) -> Measured:
    """For multilabel data, the share of rows with every label right."""
    if model_rows.decided is None:
        return undefined(NO_DECISIONS)
    right = model_rows.truth == model_rows.decided
    measured = _share_right(right.all(axis=1) if right.ndim == 2 else right, model_rows)
    return with_no_skill(measured, commonest_answer_rate(model_rows))


def agreement(model_rows: ModelRows) -> dict[str, Measured]:
    """Cohen's kappa and Gorodkin's multiclass MCC: agreement beyond chance, scaled in two ways."""
    assert model_rows.decided is not None
    truth, decided, design = model_rows.truth, model_rows.decided, model_rows.design
    true_share = class_shares(model_rows)
    if np.count_nonzero(true_share) < 2:
        return dict.fromkeys(("mcc", "kappa"), undefined("one-class"))
    total = design.total(len(truth))
    said_share = sum_by(decided, design.weights, len(model_rows.classes)) / total
    right = (truth == decided).astype(np.float64)
    observed, chance = float(design.weigh(right).sum()) / total, float(true_share @ said_share)
    true_spread, said_spread = 1 - true_share @ true_share, 1 - said_share @ said_share
    on_chance = said_share[truth] + true_share[decided] - 2 * chance
    on_excess = right - observed - on_chance

    def scaled(scale: float, on_log_scale: Floats) -> Measured:
        value = min(1.0, max(-1.0, (observed - chance) / scale))
        effect = (on_excess / scale - value * on_log_scale) / total
        halved = Influence(design, effect / 2)
        cautious_rows = halved.base_rows * min(1.0, 2 * float(true_spread))
        share = (value + 1) / 2
        _, low, high = unpack(wilson(share, equivalent_rows(share, halved, cautious_rows)))
        estimate = bounded(value, 2 * low - 1, 2 * high - 1, "influence-score")
        return with_no_skill(Measured(estimate, Influence(design, effect)), 0.0)

    kappa = scaled(1 - chance, -on_chance / (1 - chance))
    if np.count_nonzero(said_share) < 2:
        return {"mcc": kappa, "kappa": kappa}  # a constant prediction: both are 0
    on_spreads = (1 - true_spread - true_share[truth]) / true_spread
    on_spreads += (1 - said_spread - said_share[decided]) / said_spread
    return {"mcc": scaled(math.sqrt(true_spread * said_spread), on_spreads), "kappa": kappa}


def probability_losses(model_rows: ModelRows) -> dict[str, Measured]:
    """Multiclass Brier is the sum over the classes, unhalved."""
    if model_rows.matrix is None or model_rows.scale != "probability":
        return dict.fromkeys(
            ("brier", "log_loss"), without_probabilities(model_rows.matrix is not None)
        )
    of_truth = model_rows.matrix.of_class(model_rows.truth)
    squares = model_rows.matrix.by_rows(lambda block: np.einsum("ij,ij->i", block, block))
    squared_error = squares - 2 * of_truth + 1
    shares = class_shares(model_rows)
    brier = mean_loss(np.maximum(squared_error, 0), model_rows.design, 2, 2)
    return {
        "brier": with_no_skill(brier, float(1 - shares @ shares)),
        "log_loss": with_no_skill(
            log_loss(of_truth, model_rows.design), special.entr(shares).sum()
        ),
    }


def hamming_loss(model_rows: ModelRows) -> Measured:
    """The share of wrong answers over all rows and labels."""
    if model_rows.decided is None:
        return undefined(NO_DECISIONS)
    wrong = (model_rows.truth != model_rows.decided).mean(axis=1)
    shares = class_shares(model_rows)
    measured = mean_loss(wrong, model_rows.design, max(wrong.max(), 1 / len(shares)), 1)
    return with_no_skill(measured, np.minimum(shares, 1 - shares).mean())
