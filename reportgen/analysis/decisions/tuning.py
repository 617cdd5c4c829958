"""What a model achieves at its own recommended threshold, so that models can be compared there."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.analysis.decisions.choosing import ROUNDING
from reportgen.analysis.decisions.thresholds import TOO_FEW, Advisor, ThresholdTrial
from reportgen.analysis.inference.influence import Influence, Z
from reportgen.analysis.inference.intervals import Measured, undefined, widen_to_fitted
from reportgen.analysis.metrics.costs import CostByRow, cost_per_row
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.metrics.formulas import OfCounts, OfOutcomes, with_no_skill
from reportgen.analysis.metrics.scorecard import score
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import Counts, OneVsRest, hit_cells, lacks_a_class
from reportgen.chunks import whole
from reportgen.results.decisions import LIMITED, TUNED, Goal

MISSES_TARGET = "misses-target"
_LEAST_STEP = 0.005  # by which a limit is moved, to see what it costs


def score_with_tuned(
    advisor: Advisor, metrics: Sequence[Metric], model_rows: ModelRows, tuning: ModelRows | None
) -> dict[str, Measured]:
    standard = [metric for metric in metrics if not metric.key.startswith(TUNED)]
    measured = score(model_rows, standard)
    if len(standard) == len(metrics) or model_rows.task != "binary":
        return measured
    binary = model_rows.binary
    return measured | at_own_threshold(
        advisor, binary, advisor.trials(binary, tuning.binary if tuning else None)
    )


def at_own_threshold(
    advisor: Advisor, binary: OneVsRest, trials: Sequence[ThresholdTrial]
) -> dict[str, Measured]:
    """Returns the tuned metric, if there is a goal. A model with no scores keeps its decisions."""
    metric, goal = advisor.registry.tuned, advisor.registry.goal
    if not (metric and goal):
        return {}
    if not binary.has_both_classes:
        return {metric.key: undefined(lacks_a_class(binary.positive_rows).reason)}
    if trials:
        return {metric.key: _tuned(advisor, metric, binary, trials[0])}
    if binary.flagged is None:
        return {metric.key: metric.measure(binary)}
    meets = all(
        (_value(advisor, advisor.registry.by_key[LIMITED[name]], binary.counts) - limit)
        * (-1 if name == "max_flagged" else 1)
        >= -ROUNDING
        for name, limit in goal.limits.items()
    )
    return {metric.key: _measure(advisor, metric, binary) if meets else undefined(MISSES_TARGET)}


def _by_row(advisor: Advisor, metric: Metric) -> CostByRow | None:
    if isinstance(metric.formula, CostByRow):
        return replace(metric.formula, prevalence=advisor.prevalence)
    return None


def _value(advisor: Advisor, metric: Metric, counts: Counts) -> float:
    """Returns the metric at the goal's base rate. For costs by row, errors count by amount."""
    if by_row := _by_row(advisor, metric):
        return cost_per_row(by_row.costs)(advisor.restated(counts))
    assert isinstance(metric.formula, OfOutcomes)
    return metric.formula.of(advisor.restated(counts)) or 0.0


def _measure(advisor: Advisor, metric: Metric, binary: OneVsRest) -> Measured:
    if not advisor.prevalence:
        return metric.measure(binary)
    if by_row := _by_row(advisor, metric):
        return by_row(binary)
    assert metric.binary
    binary = binary.counting(metric.binary.undecided)
    measured = OfCounts(lambda counts: _value(advisor, metric, counts), metric.limits)(binary)
    counts = advisor.restated(binary.counts)
    return with_no_skill(measured, metric.no_skill(advisor.prevalence, counts.tp + counts.fp))


def _tuned(advisor: Advisor, metric: Metric, binary: OneVsRest, trial: ThresholdTrial) -> Measured:
    """Returns the held-out value, with the fitted decisions' influence, so that models pair."""
    if not trial.cut.meets_here:
        return undefined(MISSES_TARGET)
    if not trial.held_out:
        return undefined(TOO_FEW)
    held_out = _measure(advisor, metric, trial.held_out)
    if trial.tuning or not held_out.influence:
        return held_out
    assert binary.scores is not None
    decided = binary.deciding(binary.scores >= trial.cut.threshold)
    fitted = _measure(advisor, metric, decided)
    if not fitted.influence:
        return fitted
    effect, cells = whole(fitted.influence.effect), fitted.influence.cells
    for name, limit in trial.goal.limits.items():
        # A threshold that holds a limit follows the luck of the rows, and takes the aim with it.
        limited = advisor.registry.by_key[LIMITED[name]]
        if influence := _measure(advisor, limited, decided).influence:
            step = max(min(_LEAST_STEP, limit / 4), Z * influence.variance**0.5)
            ends = max(limit - step, min(_LEAST_STEP, limit / 2)), min(limit + step, 1)
            price = _slope_in_limit(advisor, metric, binary, trial.goal, name, ends)
            effect = effect - price * whole(influence.effect if cells else influence.row_effects)
    return Measured(
        widen_to_fitted(held_out.estimate, fitted.estimate),
        Influence(binary.design, effect, cells),
        own_variance=_variance_from_folds(trial, held_out.influence, _by_row(advisor, metric)),
    )


def _slope_in_limit(
    advisor: Advisor,
    metric: Metric,
    binary: OneVsRest,
    goal: Goal,
    limit: str,
    ends: tuple[float, float],
) -> float:
    """Returns how the aim changes for each unit of a limit: 0 for one that does not bind."""
    sweep, (low, high) = binary.sweep, ends
    cuts = advisor.chooser(binary).choose(
        sweep, [goal.model_copy(update={limit: end}) for end in (low, high)]
    )
    thresholds = np.array([cut.threshold for cut in cuts])
    caught, alarms = (side.stake_at_least(thresholds) for side in sweep.sides)
    positives, negatives = (side.total for side in sweep.sides)
    lax, strict = (
        _value(advisor, metric, Counts(fp, negatives - fp, fn, positives - fn))
        for fn, fp in zip(sweep.positives.stake - caught, alarms, strict=True)
    )
    return float((strict - lax) / (high - low)) if high > low else 0.0


def _variance_from_folds(
    trial: ThresholdTrial, influence: Influence, by_row: CostByRow | None
) -> float:
    """Returns the variance from rows that their fold decides unlike the final threshold."""
    rows = trial.held_out
    assert rows and rows.scores is not None and rows.flagged is not None
    moved = np.not_equal(rows.flagged, rows.scores >= trial.cut.threshold)
    if by_row:
        return Influence(rows.design, by_row.if_wrong(rows) * moved).row_variance
    cells = hit_cells(rows.is_positive, moved, 2, rows.design)
    effect = whole(influence.effect)
    steps = np.array([0, effect[0] - effect[1], 0, effect[2] - effect[3]])
    return replace(influence, effect=steps, cells=cells, base=None).row_variance
