"""Metrics of several classes or labels at once, which are not averages over them."""

import math

import numpy as np
from scipy import special

from reportgen.analysis.formulas import (
    NO_DECISIONS,
    log_loss,
    mean_loss,
    without_probabilities,
)
from reportgen.analysis.intervals import (
    Measured,
    Proportion,
    bounded,
    equivalent_rows,
    undefined,
    unpack,
    wilson,
)
from reportgen.analysis.metrics import with_no_skill
from reportgen.analysis.sampling import Cells, Influence, sum_by
from reportgen.analysis.trial import Trial
from reportgen.blocks import dot
from reportgen.predictions import Bools, Floats


def class_shares(trial: Trial) -> Floats:
    total = trial.sampling.total(len(trial.truth))
    if trial.task == "multilabel":
        weights = trial.sampling.row_weights(len(trial.truth))
        return np.array([min(1.0, dot(weights, own) / total) for own in trial.truth.T])
    return np.minimum(1.0, sum_by(trial.truth, trial.sampling.weights, len(trial.classes)) / total)


def commonest_answer_rate(trial: Trial) -> float:
    """The accuracy of always giving the commonest class, or the commonest set of labels."""
    if trial.task != "multilabel":
        return float(class_shares(trial).max())
    packed = np.ascontiguousarray(np.packbits(trial.truth, axis=1))
    _, label_set = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)
    weights = sum_by(label_set, trial.sampling.weights)
    return float(weights.max() / weights.sum())


def _share_right(right: Bools, trial: Trial) -> Measured:
    cells = Cells.from_codes(right.view(np.int8), 2, trial.sampling)
    share = Proportion(cells, np.array([0.0, 1.0]), np.ones(2))
    return Measured(share.estimate, share.influence)


def accuracy(trial: Trial) -> Measured:
    """For multilabel data, the share of rows with every label right."""
    if trial.decided is None:
        return undefined(NO_DECISIONS)
    right = trial.truth == trial.decided
    measured = _share_right(right.all(axis=1) if right.ndim == 2 else right, trial)
    return with_no_skill(measured, commonest_answer_rate(trial))


def agreement(trial: Trial) -> dict[str, Measured]:
    """Cohen's kappa and Gorodkin's multiclass MCC: agreement beyond chance, scaled in two ways."""
    assert trial.decided is not None
    truth, decided, sampling = trial.truth, trial.decided, trial.sampling
    true_share = class_shares(trial)
    if np.count_nonzero(true_share) < 2:
        return dict.fromkeys(("mcc", "kappa"), undefined("one-class"))
    total = sampling.total(len(truth))
    said_share = sum_by(decided, sampling.weights, len(trial.classes)) / total
    right = (truth == decided).astype(np.float64)
    observed, chance = float(sampling.weigh(right).sum()) / total, float(true_share @ said_share)
    true_spread, said_spread = 1 - true_share @ true_share, 1 - said_share @ said_share
    on_chance = said_share[truth] + true_share[decided] - 2 * chance
    on_excess = right - observed - on_chance

    def scaled(scale: float, on_log_scale: Floats) -> Measured:
        value = min(1.0, max(-1.0, (observed - chance) / scale))
        effect = (on_excess / scale - value * on_log_scale) / total
        halved = Influence(sampling, effect / 2)
        cautious_rows = halved.base_rows * min(1.0, 2 * float(true_spread))
        share = (value + 1) / 2
        _, low, high = unpack(wilson(share, equivalent_rows(share, halved, cautious_rows)))
        estimate = bounded(value, 2 * low - 1, 2 * high - 1, "influence-score")
        return with_no_skill(Measured(estimate, Influence(sampling, effect)), 0.0)

    kappa = scaled(1 - chance, -on_chance / (1 - chance))
    if np.count_nonzero(said_share) < 2:
        return {"mcc": kappa, "kappa": kappa}  # a constant prediction: both are 0
    on_spreads = (1 - true_spread - true_share[truth]) / true_spread
    on_spreads += (1 - said_spread - said_share[decided]) / said_spread
    return {"mcc": scaled(math.sqrt(true_spread * said_spread), on_spreads), "kappa": kappa}


def probability_losses(trial: Trial) -> dict[str, Measured]:
    """Multiclass Brier is the sum over the classes, unhalved."""
    if trial.matrix is None or trial.scale != "probability":
        return dict.fromkeys(("brier", "log_loss"), without_probabilities(trial.matrix is not None))
    of_truth = trial.matrix.of_class(trial.truth)
    squares = trial.matrix.by_rows(lambda block: np.einsum("ij,ij->i", block, block))
    squared_error = squares - 2 * of_truth + 1
    shares = class_shares(trial)
    brier = mean_loss(np.maximum(squared_error, 0), trial.sampling, 2, 2)
    return {
        "brier": with_no_skill(brier, float(1 - shares @ shares)),
        "log_loss": with_no_skill(log_loss(of_truth, trial.sampling), special.entr(shares).sum()),
    }


def hamming_loss(trial: Trial) -> Measured:
    """The share of wrong answers over all rows and labels."""
    if trial.decided is None:
        return undefined(NO_DECISIONS)
    wrong = (trial.truth != trial.decided).mean(axis=1)
    shares = class_shares(trial)
    measured = mean_loss(wrong, trial.sampling, max(wrong.max(), 1 / len(shares)), 1)
    return with_no_skill(measured, np.minimum(shares, 1 - shares).mean())
