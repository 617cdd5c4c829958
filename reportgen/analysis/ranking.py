"""ROC-AUC and average precision, with their influence and intervals, from the sweep."""

import math

import numpy as np

from reportgen.analysis.intervals import Measured, bounded, undefined, unpack, wilson
from reportgen.analysis.problem import Problem
from reportgen.analysis.sampling import Influence

# The variance of one class's placements, as a share of AUC (1 - AUC), that a small sample is
# assumed to have. Two normal distributions of equal spread give about 1/3; unequal ones give more.
_CAUTIOUS_PLACEMENT_SPREAD = 0.5


def _obstacle(problem: Problem) -> str | None:
    if problem.scores is None:
        return "no-scores"
    if not problem.has_both_classes:
        return "no-negatives" if problem.positive_rows else "no-positives"
    return None


def roc_auc(problem: Problem) -> Measured:
    """
    The variance is DeLong's (1988). The interval is a score interval in the manner of Newcombe
    (2006), since value ± 1.96 SE holds the truth as little as 80% of the time with few positives.
    """
    if reason := _obstacle(problem):
        return undefined(reason)
    sweep, sampling = problem.sweep, problem.sampling
    positives, negatives = sweep.positives.total, sweep.negatives.total
    outranks = 1 - (sweep.false_alarms + sweep.false_alarms_above) / (2 * negatives)
    area = min(1.0, float(sweep.caught_at_level @ outranks) / positives)
    effect = sweep.per_cell(
        (outranks - area) / positives,
        ((sweep.caught - sweep.caught_at_level / 2) / positives - area) / negatives,
        (np.append(sweep.caught, 0.0) / positives - area) / negatives,
    )
    on_positives = sweep.per_cell(1.0, 0.0, 0.0)
    sides = [
        Influence(sampling, effect * base, sweep.cells, base)
        for base in (on_positives, 1 - on_positives)
    ]
    smaller = min(sides, key=lambda side: side.base_rows)
    influence = Influence(sampling, effect, sweep.cells, smaller.base)

    spread = area * (1 - area)
    cautious = [_CAUTIOUS_PLACEMENT_SPREAD / side.base_rows for side in sides]
    if spread < 1e-14:
        rows = 1 / sum(cautious)
    else:
        pairs = zip(sides, cautious, strict=True)
        rows = spread / sum(side.guarded_variance(spread * share) for side, share in pairs)
    details: dict[str, object] = {"method": "delong-score"}
    if smaller.base_rows > 1 + 1e-9:
        delong = sum(s.row_variance * s.base_rows / (s.base_rows - 1) for s in sides)
        details["standard_error"] = math.sqrt(delong * influence.design_effect)
    estimate = wilson(area, rows / influence.design_effect)
    return Measured(estimate.model_copy(update=details), influence)


def average_precision(problem: Problem) -> Measured:
    """The step sum of precision over recall."""
    if reason := _obstacle(problem):
        return undefined(reason)
    sweep = problem.sweep
    positives = sweep.positives.total
    flagged = sweep.caught + sweep.false_alarms
    precision = sweep.caught / flagged
    recall_step = sweep.caught_at_level / positives
    area = min(1.0, float(recall_step @ precision))
    # A row changes the precision at every level that it reaches.
    gain = np.cumsum(recall_step * (1 - precision) / flagged)
    loss = np.cumsum(recall_step * precision / flagged)
    effect = sweep.per_cell((precision - area) / positives + gain, -loss, -np.append(0.0, loss))
    influence = Influence(problem.sampling, effect, sweep.cells, sweep.per_cell(1.0, 0.0, 0.0))

    spread = area * (1 - area)
    rows = influence.base_rows
    if spread > 1e-14:
        rows = spread / influence.guarded_variance(spread / rows * min(1.0, 3 * area + 5 / rows))
    _, low, high = unpack(wilson(area, rows / influence.design_effect))
    # Small samples flatter it in two ways, and the lower bound allows for both: each positive
    # counts itself in its own precision, and the rare negative that scores highest is not yet seen.
    assert influence.base is not None
    own, stray = (sweep.cells.typical_weight(side) for side in (influence.base, 1 - influence.base))
    self_counting = float(gain[-1]) * own
    after_stray = float(recall_step @ (sweep.caught / (flagged + stray)))
    # Many rows, or a nearly perfect ranking, have shown that such negatives are very rare.
    rows = influence.base_rows
    unseen = (area - after_stray) * min(1.5, 8 * (1 - area) + 80 / rows, 300 / rows)
    low = max(low / 2, area - math.hypot(area - low, unseen) - self_counting)
    high -= self_counting * rows / (rows + 500)  # with many rows, that part is a known bias
    return Measured(bounded(area, low, high, "influence-score"), influence, self_counting)
