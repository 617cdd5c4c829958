"""ROC-AUC and average precision, with their influence and intervals."""

import math
from typing import Any

import numpy as np

from reportgen.analysis.inference.influence import Influence, Numbers, inflated_variances
from reportgen.analysis.inference.intervals import (
    ClassEstimates,
    Measured,
    bounded,
    unpack,
    wilson,
    wilson_bounds,
)
from reportgen.analysis.metrics.declaration import SIGNED, Averaged, Binary, Metric, Use
from reportgen.analysis.metrics.formulas import OfRanking, transformed
from reportgen.analysis.rows.placements import Placements
from reportgen.analysis.rows.standings import ClassPlacements
from reportgen.chunks import computed, dot, mapped

# The variance of one class's placements, as a share of AUC (1 - AUC), that a small sample is
# assumed to have. Two normal distributions of equal spread give about 1/3; unequal ones give more.
_CAUTIOUS_PLACEMENT_SPREAD = 0.5
# The three allowances for average precision have no closed form. Their shapes follow from the
# reasons given, and their numbers were fitted so that benchmarks/coverage.py meets its goals.
_POSITIVES_TO_HALF_KNOW_BIAS = 500  # with many more, self-counting lowers the upper bound too


def _share_of_binomial_variance(area: Numbers, positives: Numbers) -> Numbers:
    """Returns at most 1: a low area is a mean of small precisions, and varies less than a share."""
    return np.minimum(1.0, 3 * area + 5 / positives)  # type: ignore[no-any-return]


def _average_precision_bounds(
    found: tuple[Any, Any, Any], positives: Any, self_counting: Any, after_stray: Any
) -> tuple[Any, Any]:
    """
    Returns average precision's bounds. Small samples flatter average precision in two ways, and its
    bounds allow for both: each positive counts itself in its own precision, and the rare negative
    that scores highest is not yet seen. Many rows, or a near-perfect ranking, show that few such
    negatives may outrank all.
    """
    area, low, high = found
    strays = np.minimum(np.minimum(1.5, 8 * (1 - area) + 80 / positives), 300 / positives)
    low = np.maximum(
        low / 2, area - np.hypot(area - low, (area - after_stray) * strays) - self_counting
    )
    high = high - self_counting * positives / (positives + _POSITIVES_TO_HALF_KNOW_BIAS)
    return np.minimum(low, area), np.maximum(high, area)


def _at_most_one(area: Any) -> Any:
    """Returns the area, as exactly 1 for a perfect ranking however its parts were rounded."""
    return np.maximum(area * (area <= 1), area > 1 - 1e-14)


def _roc_auc(placed: Placements) -> Measured:
    """
    Returns the chance that a positive outranks a negative, with ties as half. The variance is
    DeLong's (1988). The interval is a score interval in the manner of Newcombe (2006), since value
    ± 1.96 SE holds the truth as little as 80% of the time with few positives.
    """
    positives, negatives = placed.positives, placed.negatives
    cells, tied = placed.cells, placed.tied
    outranks = mapped(
        lambda at_least, level: 1 - (at_least - level / 2) / negatives,
        placed.false_alarms,
        placed.false_alarms_at_level,
    )
    area = float(_at_most_one(dot(placed.caught_at_level, outranks) / positives))
    effect = placed.per_cell(
        mapped(lambda share: (share - area) / positives, outranks),
        ((placed.caught[tied] - placed.caught_at_level[tied] / 2) / positives - area) / negatives,
        mapped(lambda above: (above / positives - area) / negatives, placed.caught_above),
        bottom=(1 - area) / negatives,
    )
    sides = [
        Influence(cells.design, mapped(np.multiply, effect, base), cells, base)
        for base in (placed.on_positives, placed.on_negatives)
    ]
    smaller = min(sides, key=lambda side: side.base_rows)
    influence = Influence(cells.design, effect, cells, smaller.base)

    spread = area * (1 - area)
    cautious = [_CAUTIOUS_PLACEMENT_SPREAD / side.base_rows for side in sides]
    if spread < 1e-14:
        rows = 1 / sum(cautious)
    else:
        pairs = zip(sides, cautious, strict=True)
        rows = spread / sum(side.inflated_row_variance(spread * share) for side, share in pairs)
    details: dict[str, object] = {"method": "delong-score"}
    if smaller.base_rows > 1 + 1e-9:
        delong = sum(s.row_variance * s.base_rows / (s.base_rows - 1) for s in sides)
        details["standard_error"] = math.sqrt(delong * influence.design_effect)
    estimate = wilson(area, rows / influence.design_effect)
    return Measured(estimate.model_copy(update=details), influence)


def _average_precision(placed: Placements) -> Measured:
    """Returns Σ precision * the step in recall, over the positives' distinct scores."""
    positives, cells = placed.positives, placed.cells
    flagged = mapped(np.add, placed.caught, placed.false_alarms)
    precision = mapped(np.divide, placed.caught, flagged)
    recall_step = mapped(lambda caught: caught / positives, placed.caught_at_level)
    area = float(_at_most_one(dot(recall_step, precision)))
    # A row changes the precision at every level that it reaches.
    reach = mapped(np.divide, recall_step, flagged)
    gain = computed(lambda part, share: part * (1 - share), reach, precision)
    loss = computed(lambda part, share: -part * share, reach, precision)
    np.cumsum(gain, out=gain)
    np.cumsum(loss, out=loss)
    effect = placed.per_cell(
        mapped(lambda share, gained: (share - area) / positives + gained, precision, gain),
        loss[placed.tied],
        loss,
        bottom=0.0,
    )
    influence = Influence(cells.design, effect, cells, placed.on_positives)

    spread = area * (1 - area)
    rows = influence.base_rows
    if spread > 1e-14:
        cautious = spread / rows * _share_of_binomial_variance(area, rows)
        rows = spread / influence.inflated_row_variance(cautious)
    found = unpack(wilson(area, rows / influence.design_effect))
    positive_weight, stray = map(cells.typical_weight, (placed.on_positives, placed.on_negatives))
    self_counting = float(gain[-1]) * positive_weight
    after_stray = dot(
        recall_step,
        mapped(lambda caught, alarms: caught / (alarms + stray), placed.caught, flagged),
    )
    ends = _average_precision_bounds(found, influence.base_rows, self_counting, after_stray)
    low, high = map(float, ends)
    return Measured(bounded(area, low, high, "influence-score"), influence, self_counting)


def _roc_auc_of_each(placed: ClassPlacements) -> ClassEstimates:
    positives, negatives = placed.positives[:, None], placed.negatives[:, None]
    outranks = 1 - (placed.false_alarms + placed.false_alarms_above) / (2 * negatives)
    outranked = (placed.caught + placed.caught_above) / (2 * positives)
    area = _at_most_one(placed.over_positives(outranks))
    effects = np.where(
        placed.is_positive,
        (outranks - area[:, None]) / positives,
        (outranked - area[:, None]) / negatives,
    )
    spread = area * (1 - area)
    cautious = [_CAUTIOUS_PLACEMENT_SPREAD / side for side in (placed.positives, placed.negatives)]
    variance, inflated = np.add(
        inflated_variances(effects, placed.is_positive, spread * cautious[0]),
        inflated_variances(effects, ~placed.is_positive, spread * cautious[1]),
    )
    rows = np.divide(spread, inflated, out=1 / np.add(*cautious), where=spread >= 1e-14)
    return ClassEstimates(area, *wilson_bounds(area, rows), variance, 0 * area, effects)


def _average_precision_of_each(placed: ClassPlacements) -> ClassEstimates:
    positives, flagged = placed.positives, placed.caught + placed.false_alarms
    precision, reach = placed.caught / flagged, 1 / (positives[:, None] * flagged)
    area = _at_most_one(placed.over_positives(precision))
    gain, loss = placed.up_to_each(reach * (1 - precision)), placed.up_to_each(-reach * precision)
    of_positives = (precision - area[:, None]) / positives[:, None] + gain
    effects, spread = np.where(placed.is_positive, of_positives, loss), area * (1 - area)
    cautious = spread / positives * _share_of_binomial_variance(area, positives)
    variance, inflated = inflated_variances(effects, np.ones(1), cautious)
    rows = np.divide(spread, inflated, out=positives.copy(), where=spread > 1e-14)
    after_stray, self_counting = placed.over_positives(placed.caught / (flagged + 1)), gain[:, -1]
    found = (area, *wilson_bounds(area, rows))
    low, high = _average_precision_bounds(found, positives, self_counting, after_stray)
    return ClassEstimates(area, low, high, variance, self_counting, effects)


_ROC_AREA = OfRanking(_roc_auc, _roc_auc_of_each)
_AVERAGED_ROC_AREA = Averaged(Use.HEADLINE | Use.REGRESSION, in_class_table=True)
METRICS = (
    Metric(
        key="roc_auc",
        source="Hanley and McNeil 1982",
        binary=Binary(_ROC_AREA, lambda *_: 0.5, Use.HEADLINE | Use.SLICES | Use.REGRESSION),
        multiclass=_AVERAGED_ROC_AREA,
        multilabel=_AVERAGED_ROC_AREA,
        needs="ranking",
    ),
    Metric(
        key="average_precision",
        source="Boyd, Eng and Page 2013",
        binary=Binary(
            OfRanking(_average_precision, _average_precision_of_each),
            lambda base, _: base,
            Use.MAIN | Use.REGRESSION,
        ),
        multiclass=Averaged(in_class_table=True),
        multilabel=Averaged(in_class_table=True),
        needs="ranking",
    ),
    Metric(
        key="gini",
        is_detail=True,
        source="Hand and Till 2001",
        binary=Binary(
            lambda binary: transformed(_ROC_AREA(binary), lambda area: 2 * area - 1, slope=2),
            lambda *_: 0.0,
        ),
        needs="ranking",
        limits=SIGNED,
        in_table=False,
    ),
)
