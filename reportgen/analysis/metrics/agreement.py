"""MCC and Cohen's kappa: agreement with the truth beyond chance, scaled in two ways."""

import math
from functools import partial

import numpy as np

from reportgen.analysis.inference.design import sum_by
from reportgen.analysis.inference.influence import Influence
from reportgen.analysis.inference.intervals import (
    Measured,
    bounded,
    equivalent_rows,
    undefined,
    unpack,
    wilson,
)
from reportgen.analysis.metrics.declaration import SIGNED, Binary, Metric, Use, WholeRows
from reportgen.analysis.metrics.formulas import OfCounts, with_no_skill
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import Counts


def _mcc(c: Counts) -> float:
    margins = (c.tp + c.fp) * (c.tp + c.fn) * (c.tn + c.fp) * (c.tn + c.fn)
    return (c.tp * c.tn - c.fp * c.fn) / math.sqrt(margins) if margins else 0.0


def _kappa(c: Counts) -> float:
    by_chance = (c.tp + c.fp) * (c.fp + c.tn) + (c.tp + c.fn) * (c.fn + c.tn)
    return 2 * (c.tp * c.tn - c.fp * c.fn) / by_chance if by_chance else 0.0


def _beyond_chance(model_rows: ModelRows, as_correlation: bool) -> Measured:
    """
    Returns kappa or MCC, from accuracy less that of guessing with the same shares. Kappa divides it
    by the most that it could be, and MCC by the spreads of the truth and the decisions.
    """
    truth, decided, design = model_rows.truth, model_rows.decided, model_rows.design
    assert decided is not None
    true_share = model_rows.class_shares
    if np.count_nonzero(true_share) < 2:
        return undefined("one-class")
    total = design.total(len(truth))
    no_class = 2 * (model_rows.undecided is not None)  # invalid and abstained are answers too
    said_share = sum_by(decided, design.mass, len(true_share) + no_class) / total
    true_share = np.pad(true_share, (0, no_class))
    right = model_rows.is_right.astype(np.float64)
    observed, chance = float(design.weigh(right).sum()) / total, float(true_share @ said_share)
    true_spread, said_spread = 1 - true_share @ true_share, 1 - said_share @ said_share
    on_chance = said_share[truth] + true_share[decided] - 2 * chance
    if as_correlation and np.count_nonzero(said_share) > 1:  # for a constant answer both are 0
        scale = math.sqrt(true_spread * said_spread)
        on_log_scale = (1 - true_spread - true_share[truth]) / true_spread
        on_log_scale += (1 - said_spread - said_share[decided]) / said_spread
    else:
        scale, on_log_scale = 1 - chance, -on_chance / (1 - chance)
    value = min(1.0, max(-1.0, (observed - chance) / scale))
    effect = ((right - observed - on_chance) / scale - value * on_log_scale) / total

    # Moved to the range 0 to 1, it takes a score interval as a proportion does.
    share, halved = (value + 1) / 2, Influence(design, effect / 2)
    cautious_rows = halved.base_rows * min(1.0, 2 * float(true_spread))  # fewer when skewed
    _, low, high = unpack(wilson(share, equivalent_rows(share, halved, cautious_rows)))
    estimate = bounded(value, 2 * low - 1, 2 * high - 1, "influence-score")
    return with_no_skill(Measured(estimate, Influence(design, effect)), 0.0)


METRICS = (
    Metric(
        key="mcc",
        source="Matthews 1975; for several classes, Gorodkin 2004",
        binary=Binary(OfCounts(_mcc, SIGNED), lambda *_: 0.0, Use.HEADLINE | Use.REGRESSION),
        multiclass=WholeRows(
            partial(_beyond_chance, as_correlation=True), Use.HEADLINE | Use.REGRESSION
        ),
        limits=SIGNED,
    ),
    Metric(
        key="kappa",
        is_detail=True,
        source="Cohen 1960",
        binary=Binary(OfCounts(_kappa, SIGNED), lambda *_: 0.0),
        multiclass=WholeRows(partial(_beyond_chance, as_correlation=False)),
        limits=SIGNED,
    ),
)
