"""The conditions that are tried on one column: each category, or ranges between round numbers."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from reportgen.predictions import Bools, Feature, Floats
from reportgen.ranked import SortedValues
from reportgen.results.parts import MISSING, Condition, bin_name

_QUANTILES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
# Candidates share the chance of a false alarm by their merits, so that the many odd ones do not
# weaken the test of the few likely ones. A band has two cuts, where a tail has one. Pairs of
# columns use only these cuts, which are refined afterwards.
_MERIT_OF_A_BAND = 0.2
_MERIT_OF_A_CUT = {0.1: 0.5, 0.2: 1.0, 0.4: 0.75, 0.6: 0.75, 0.8: 1.0, 0.9: 0.5}
_SLACK = 0.01  # the share of rows by which a cut may move, to be a round number
_MOST_UNBINNED = 12


@dataclass(frozen=True, eq=False)
class Axis:
    """A column's rows in bins. Each condition marks the bins that it holds in `members`."""

    bins: NDArray[np.int16]
    conditions: Sequence[Condition]
    members: Floats
    merits_alone: Floats
    merits_in_pairs: Floats  # 0 for one that is not crossed with another column's

    @property
    def size(self) -> int:
        return int(self.members.shape[1])


def roundest(above: float, at_most: float) -> float:
    """
    Returns the roundest number in this range.

    >>> roundest(117.3, 124.9), roundest(0.0312, 0.0349), roundest(-3, 4), roundest(3, 4)
    (120.0, 0.034, 0.0, 4.0)
    """
    coarsest = math.ceil(math.log10(max(abs(above), abs(at_most))))
    for power in range(coarsest, coarsest - 15, -1):
        cut = round(math.floor(at_most / 10.0**power + 1e-9) * 10.0**power, -power)
        if above < cut <= at_most:
            return cut + 0.0
    return at_most


def _round_cuts(ranked: SortedValues, quantiles: Sequence[float]) -> dict[float, float]:
    """For each quantile of these ascending numbers, a round cut with some of them on each side."""
    cuts, last = {}, ranked.rows - 1
    for quantile in quantiles:
        low, high = ranked.at(np.rint(last * np.clip([quantile - _SLACK, quantile + _SLACK], 0, 1)))
        if low == high:  # many rows share this value, so the cut goes beside it
            before, after = ranked.place_of(low), ranked.place_of(low, "right")
            is_after = after <= last and (not before or after + before < 2 * quantile * last)
            low, high = (
                (low, ranked.at(after)) if is_after else (ranked.at(max(0, before - 1)), low)
            )
        if low < high:
            cuts[quantile] = roundest(float(low), float(high))
    return cuts


def axis_of(feature: Feature, counts: Floats | None) -> Axis:
    """Returns the column in bins, with every condition that is tried on it."""
    values, name = feature.values, feature.name
    if (categories := feature.categories) is not None:
        conditions = [Condition(column=name, value=value) for value in categories]
        members = np.eye(len(conditions), len(conditions) + 1, 1)
        alike = np.ones(len(members))
        return Axis(values.astype(np.int16) + 1, conditions, members, alike, alike)
    is_missing = np.isnan(values)
    ranked = SortedValues.of(values, counts)
    distinct = ranked.values[np.diff(ranked.values, prepend=-np.inf) > 0]
    is_unbinned = len(distinct) <= _MOST_UNBINNED and all(float(f"{v:.9g}") == v for v in distinct)
    cuts = {} if is_unbinned else _round_cuts(ranked, _QUANTILES)
    edges = distinct[1:].tolist() if is_unbinned else sorted(set(cuts.values()))
    merits = {None: 1.0} | {cuts[q]: merit for q, merit in _MERIT_OF_A_CUT.items() if q in cuts}
    ends, size = [None, *edges, None], len(edges) + 2
    conditions, spans = [Condition(column=name, value=MISSING)], [(size - 1, size)]
    alone, in_pairs = [1.0], [1.0]
    for start, stop in combinations(range(len(ends)), 2):
        low, high = ends[start], ends[stop]
        if low is None and high is None:
            continue
        is_one_value = is_unbinned and stop == start + 1
        conditions.append(
            Condition(column=name, value=f"{distinct[start]:.9g}")
            if is_one_value
            else Condition(column=name, low=low, high=high)
        )
        spans.append((start, stop))
        is_simple = is_one_value or None in (low, high)
        alone.append(1.0 if is_simple else _MERIT_OF_A_BAND)
        of_the_cuts = is_simple if is_unbinned else merits.get(low, 0) * merits.get(high, 0)
        in_pairs.append(alone[-1] * of_the_cuts)
    starts, stops = np.array(spans).T[:, :, None]
    members = ((starts <= np.arange(size)) & (np.arange(size) < stops)).astype(np.float64)
    bins = np.searchsorted(edges, values, "right").astype(np.int16)
    bins[is_missing] = size - 1
    return Axis(bins, conditions, members, np.array(alone), np.array(in_pairs))


def _meets(feature: Feature, condition: Condition) -> Bools:
    values, value = feature.values, condition.value
    if feature.categories is not None:
        return np.asarray(values == feature.categories.index(value or ""))
    if value == MISSING:
        return np.asarray(np.isnan(values))
    if value is not None:
        return np.asarray(values == float(value))
    low, high = condition.low, condition.high
    return np.asarray(
        (values >= (-np.inf if low is None else low))
        & (values < (np.inf if high is None else high))
    )


def meets_all(features: Iterable[Feature], conditions: Sequence[Condition]) -> Bools:
    """Returns which rows meet every condition."""
    by_name = {feature.name: feature for feature in features}
    return reduce(np.logical_and, (_meets(by_name[item.column], item) for item in conditions))


def as_slice(conditions: Sequence[Condition]) -> dict[str, str]:
    """Returns the conditions in the form of a slice's `where`."""
    return {item.column: item.value or bin_name(item.low, item.high) for item in conditions}
