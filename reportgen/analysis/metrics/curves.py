"""Curves and score distributions, thinned to a size that does not grow with the rows."""

from collections.abc import Sequence
from decimal import ROUND_FLOOR, Context, Decimal

import numpy as np

from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.analysis.rows.sweep import SortedScores, Sweep
from reportgen.predictions import Floats
from reportgen.results.decisions import Curve, Distribution, Series

_BINS = 25
_ROUNDING = 1e-9
_PERCENTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])


def rounded_series(values: Floats) -> Series:
    """Returns the values to six digits: finer than any figure, and a third of the JSON."""
    return tuple(float(f"{value:.6g}") for value in values.tolist())


def curve(
    binary: OneVsRest, points: int, keep: Sequence[float] = (), spelt: bool = False
) -> Curve | None:
    """Returns the curve at about `points` thresholds, which include those in `keep`."""
    if binary.scores is None or not binary.has_both_classes:
        return None
    sweep = binary.sweep
    thresholds = _thinned_thresholds(sweep, points, keep)
    caught = sweep.positives.weight_at_least(thresholds)
    false_alarms = sweep.negatives.weight_at_least(thresholds)
    positives, negatives = sweep.positives.total, sweep.negatives.total
    return Curve(
        thresholds=tuple(thresholds.tolist()),
        threshold_texts=tuple(
            shortest_between(sweep.score_below(cut), cut) for cut in thresholds.tolist() if spelt
        ),
        caught=tuple(sweep.positives.rows_at_least(thresholds).tolist()),
        false_alarms=tuple(sweep.negatives.rows_at_least(thresholds).tolist()),
        recall=rounded_series(caught / positives),
        false_positive_rate=rounded_series(false_alarms / negatives),
        precision=rounded_series(caught / (caught + false_alarms)),
        f1=rounded_series(2 * caught / (caught + false_alarms + positives)),
        flagged=rounded_series((caught + false_alarms) / (positives + negatives)),
    )


def _thinned_thresholds(sweep: Sweep, points: int, keep: Sequence[float]) -> Floats:
    if sum(side.rows for side in sweep.sides) <= points:
        return np.unique(np.concatenate([side.scores for side in sweep.sides]))[::-1]
    quarter = points // 4
    levels = sweep.levels
    if len(levels) > quarter:
        levels = np.concatenate([_evenly_along(sweep, quarter), levels[[0, -1]]])
    wanted = [
        levels,
        np.nextafter(levels, np.inf),  # the other corner of each step
        np.linspace(*sweep.span, quarter),  # for plots against the threshold
        sweep.negatives.top(np.geomspace(1e-5, 1, quarter // 2)),
        sweep.negatives.top(np.linspace(0, 1, quarter // 2)),
        np.array([*keep, *sweep.span]),
    ]
    thresholds = np.unique(sweep.scores_from(np.concatenate(wanted)))
    return thresholds[np.isfinite(thresholds)][::-1]


def convex_hull_thresholds(binary: OneVsRest) -> list[float]:
    """Returns the thresholds on the ROC curve's convex hull. For any costs, one is best."""
    levels, caught, alarms = binary.sweep.corners()
    levels, caught, alarms = np.append(levels, np.inf), np.append(caught, 0), np.append(alarms, 0)
    while True:
        lost, spared = np.diff(caught), np.diff(alarms)
        bends = lost[1:] * spared[:-1] > lost[:-1] * spared[1:] * (1 + _ROUNDING)
        if bends.all():
            return [float(level) for level in levels[:-1]]
        kept = np.concatenate([[True], bends, [True]])
        levels, caught, alarms = levels[kept], caught[kept], alarms[kept]


def _evenly_along(sweep: Sweep, count: int) -> Floats:
    """Returns levels evenly spaced along the PR and ROC curves, so that steep parts survive."""
    stride = max(1, len(sweep.levels) // 20_000)
    caught, false_alarms = sweep.caught[::stride], sweep.false_alarms[::stride]
    axes = (
        caught / sweep.positives.total,
        false_alarms / sweep.negatives.total,
        caught / (caught + false_alarms),
    )
    distance = np.cumsum(sum(np.abs(np.diff(axis, prepend=axis[0])) for axis in axes))
    chosen = np.searchsorted(distance, np.linspace(0, distance[-1], count))
    return sweep.levels[::stride].take(chosen, mode="clip")


def distribution(binary: OneVsRest) -> Distribution | None:
    if binary.scores is None or not binary.has_both_classes:
        return None
    sweep = binary.sweep
    lowest, highest = sweep.span
    if binary.scale == "probability":
        # A timid model's scores may all be small; on a 0 to 1 axis they would fill one bin.
        tops = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0)
        lowest, highest = 0.0, next(top for top in tops if highest <= top)
    elif lowest == highest:
        lowest, highest = lowest - 0.5, highest + 0.5
    edges = lowest + (highest - lowest) * np.arange(_BINS + 1) / _BINS

    def shares(side: SortedScores) -> Series:
        in_bins = -np.diff(side.weight_at_least(edges[:-1]), append=0.0)
        return rounded_series(in_bins / side.total + 0.0)

    return Distribution(
        edges=tuple(edges.tolist()),
        positive=shares(sweep.positives),
        negative=shares(sweep.negatives),
        positive_percentiles=rounded_series(sweep.positives.top(1 - _PERCENTILES)),
        negative_percentiles=rounded_series(sweep.negatives.top(1 - _PERCENTILES)),
    )


def shortest_between(below: float, threshold: float, least: int = 1) -> str:
    """
    Returns the threshold with the fewest digits that flag the same rows.

    >>> shortest_between(0.2, 0.21987654), shortest_between(0.219871, 0.21987654)
    ('0.21', '0.219876')
    """
    exact = Decimal(repr(threshold))
    for digits in range(least, 17):
        shortened = float(Context(digits, ROUND_FLOOR).plus(exact))
        if below < shortened:
            return repr(shortened).removesuffix(".0")
    return repr(threshold)
