"""Who is in each data set, and where two data sets differ most."""

from typing import Any

import numpy as np
from scipy import special

from reportgen.analysis.inference.design import sum_by
from reportgen.analysis.inference.intervals import ONE_SIDED
from reportgen.predictions import Predictions, Timeline
from reportgen.results.data import Cohort, Data, GroupSize
from reportgen.results.parts import OTHER

_NOTABLE = 0.1  # the least difference between two shares that is worth naming


def cohort_of(predictions: Predictions) -> Cohort | None:
    """Returns None if no column describes the rows."""
    groups = {}
    for own in (*predictions.partitions, *(item.partition for item in predictions.sensitive)):
        sizes = sum_by(own.codes, predictions.counts, len(own.values))
        for values, rows in zip(own.values, sizes, strict=True):
            where = dict(zip(own.columns, values, strict=True))
            groups[own.columns, values] = GroupSize(where=where, rows=round(rows))
    dates = _span(predictions.timeline, predictions) if predictions.timeline else {}
    return Cohort(groups=tuple(groups.values()), **dates) if groups or dates else None


def _span(timeline: Timeline, predictions: Predictions) -> dict[str, Any]:
    is_out = np.isnan(timeline.times) if timeline.withheld is None else timeline.withheld
    times = timeline.times[~is_out]
    first, last = (
        str(np.datetime64(int(end // 1), "s"))[:10] if timeline.has_dates else f"{end:.15g}"
        for end in (times.min(), times.max())
    )
    undated = round(sum_by(is_out.view(np.int8), predictions.counts, 2)[1])
    return {"time_column": timeline.column, "first": first, "last": last, "undated": undated}


def widest_difference(before: Data, after: Data) -> dict[str, Any] | None:
    """
    Returns the group whose share of the rows differs most, with both shares, if that is large and
    passes a z-test of two proportions with Bonferroni's allowance for the number of groups.
    """
    old, new = _shares(before), _shares(after)
    # A group that one side has pooled is of unknown size there.
    pooled = {_columns(key) for key in (*old, *new) if key[0][1].endswith(OTHER)}
    known = ({_columns(key) for key in side} for side in (old, new))
    whole = set.intersection(*known) - pooled
    keys = [key for key in old | new if _columns(key) in whole or (key in old and key in new)]
    keys = [key for key in keys if not key[0][1].endswith(OTHER)]
    if not keys or before.is_weighted or after.is_weighted:
        return None
    # Of two groups that mirror each other, the one that has grown is named.
    key = max(keys, key=lambda k: (round(abs(d := new.get(k, 0) - old.get(k, 0)), 9), d))
    then, now = old.get(key, 0.0), new.get(key, 0.0)
    mean, units = (then + now) / 2, [side.groups or side.rows for side in (before, after)]
    noise = np.sqrt(mean * (1 - mean) * (1 / units[0] + 1 / units[1]))
    if abs(now - then) < max(_NOTABLE, -special.ndtri(ONE_SIDED / len(keys)) * noise):
        return None
    return {"group": dict(key), "share_before": then, "share_after": now}


_Where = tuple[tuple[str, str], ...]


def _shares(data: Data) -> dict[_Where, float]:
    groups = data.cohort.groups if data.cohort else ()
    return {tuple(item.where.items()): item.rows / data.rows for item in groups}


def _columns(where: _Where) -> tuple[str, ...]:
    return tuple(column for column, _ in where)
