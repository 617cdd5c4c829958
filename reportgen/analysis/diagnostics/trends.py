"""
Is the model getting worse? Each class's errors and the ranking are tested, for a steady trend and
for a recent step. No change in the base rate moves these, and it has a test of its own.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from reportgen.analysis.diagnostics.periods import Calendar
from reportgen.analysis.diagnostics.slices import (
    SMALL_CLASS,
    class_rows,
    ranking_weight,
    rate_of,
    two_sides,
)
from reportgen.analysis.inference.design import Design, sum_by
from reportgen.analysis.inference.differences import fisher_greater, unpaired, weighted_mean
from reportgen.analysis.inference.influence import Influence, Z
from reportgen.analysis.inference.intervals import (
    ONE_SIDED,
    bounded,
    normal,
    unpack,
)
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.predictions import Bools, Floats, Ints
from reportgen.results.estimates import Estimate
from reportgen.results.parts import Period, Shift, Trend

_FALL, _LEAST_FALL = 0.05, 0.01  # in a share; the small one counts if it doubles the errors
_FALL_IN_AREA = 0.02
_MOVE_IN_BASE_RATE = 1.2  # in its odds, either way
_MOST_KEPT = 20  # of the classes' tests, in report.json


@dataclass(frozen=True, eq=False)
class _Shape:
    """A way to get worse: a number for each period, and the periods that are set side by side."""

    is_a_step: bool
    scores: Floats
    early: range
    late: range


@dataclass(frozen=True)
class _Tested:
    metric: str
    label: str | None
    shape: _Shape
    p_value: float
    before: Estimate
    after: Estimate


_Test = Callable[[_Shape], tuple[float, Estimate, Estimate] | None]


def measure_trend(model_rows: ModelRows, calendar: Calendar, periods: Sequence[Period]) -> Trend:
    shapes = list(_shapes(calendar))
    tested = [
        found
        for metric, label, test in _tests(model_rows, calendar, periods)
        if (found := [_Tested(metric, label, s, *own) for s in shapes if (own := test(s))])
    ]
    looks = sum(map(len, tested))
    falls = [_concluded(own, looks, calendar, _has_fallen) for own in tested]
    falls.sort(key=lambda item: (not item.is_clear, -item.least_change * item.is_clear))
    overall = [item for item in falls[_MOST_KEPT:] if item.label is None]
    return Trend(
        column=calendar.column,
        unit=calendar.unit,
        undated=model_rows.design.rows_in(calendar.codes < 0),
        falls=(*falls[:_MOST_KEPT], *overall),
        base_rate=_base_rate(model_rows, calendar, shapes),
    )


def _shapes(calendar: Calendar) -> Iterator[_Shape]:
    """A line, and steps before the last period and before the last quarter of them."""
    count = len(calendar.labels)
    end = max(1, count // 4)
    if count > 2:
        yield _Shape(False, calendar.steps, range(end), range(count - end, count))
    for start in sorted({count - 1, count - end}):
        yield _Shape(
            True, (np.arange(count) >= start).astype(float), range(start), range(start, count)
        )


def _concluded(
    tested: Sequence[_Tested], looks: int, calendar: Calendar, matters: Callable[[_Tested], bool]
) -> Shift:
    """By the shape that fits best, with Bonferroni's allowance for all the tests."""

    def is_clear(item: _Tested) -> bool:
        return item.p_value * looks <= ONE_SIDED and matters(item)

    best = min(tested, key=lambda item: (not is_clear(item), item.p_value))
    if not is_clear(best):  # the most alarming of several views would overstate it
        best = tested[0]
    early, late = (
        (calendar.labels[own[0]], calendar.labels[own[-1]])
        for own in (best.shape.early, best.shape.late)
    )
    return Shift(
        metric=best.metric,
        label=best.label,
        shape="step" if best.shape.is_a_step else "trend",
        early=early,
        late=late,
        before=best.before,
        after=best.after,
        change=unpaired(best.after, best.before).estimate,
        p_adjusted=min(1.0, best.p_value * looks),
        is_clear=is_clear(best),
    )


def _has_fallen(item: _Tested) -> bool:
    before, after = unpack(item.before)[0], unpack(item.after)[0]
    if item.metric.startswith("roc_auc"):
        return before - after >= _FALL_IN_AREA
    was, now = (1 - before, 1 - after) if item.metric == "recall" else (before, after)
    return now - was >= _FALL or (now - was >= _LEAST_FALL and now >= 2 * was)


def _tests(
    model_rows: ModelRows, calendar: Calendar, periods: Sequence[Period]
) -> Iterator[tuple[str, str | None, _Test]]:
    is_dated, design = calendar.codes >= 0, model_rows.design
    if model_rows.decided is not None:
        surplus = np.zeros(len(is_dated))
        for label, rows, missed in class_rows(model_rows):
            own, is_right = rows & is_dated, ~missed[is_dated[rows]]
            if len(is_right):
                surplus[own] += is_right - design.subset(own).mean(is_right * 1.0)
            if design.rows_in(own) >= 2 * SMALL_CLASS:
                test = partial(_of_a_share, ~is_right, calendar.codes[own], design.subset(own))
                metric = rate_of(model_rows, label)
                yield metric, label, partial(_complemented, test) if metric == "recall" else test
        if model_rows.task == "multiclass":  # many classes may each be too small to show it
            right = design.subset(is_dated).mean(model_rows.is_right[is_dated] * 1.0)
            values = (surplus + right)[is_dated]
            yield (
                "recall",
                None,
                partial(_of_a_mean, values, calendar.codes[is_dated], design.subset(is_dated)),
            )
    key = "roc_auc" if model_rows.task == "binary" else "roc_auc_macro"
    yield key, None, partial(_of_the_ranking, key, periods, _most_inflation(model_rows, calendar))


def _complemented(test: _Test, shape: _Shape) -> tuple[float, Estimate, Estimate] | None:
    """From the share that is missed to the share that is found."""

    def rest(estimate: Estimate) -> Estimate:
        value, low, high = unpack(estimate)
        return bounded(1 - value, 1 - high, 1 - low, str(estimate.method))

    found = test(shape)
    return found and (found[0], rest(found[1]), rest(found[2]))


def _within(codes: Ints, periods: range) -> Bools:
    return (codes >= periods.start) & (codes < periods.stop)


def _p_value_of_a_rise(values: Floats, scores: Floats, design: Design) -> float:
    """The score test of a slope. On plain rows that are 0 or 1, it is Cochran and Armitage's."""
    values, scores = values - design.mean(values), scores - design.mean(scores)
    influence = Influence(design, values * scores)
    if_no_slope = Influence(design, scores).row_variance * design.mean(values**2)
    variance = if_no_slope if design.plain else max(if_no_slope, influence.row_variance)
    variance *= influence.design_effect
    rise = design.weigh(values * scores).sum()
    return float(special.ndtr(-rise / math.sqrt(variance))) if variance > 1e-18 else 1.0


def _of_a_share(
    events: Bools, codes: Ints, design: Design, shape: _Shape
) -> tuple[float, Estimate, Estimate] | None:
    """Does it rise? A step may rest on a few events, so it takes an exact test."""
    after, earlier = two_sides(events, _within(codes, shape.late), design)
    before = two_sides(events, _within(codes, shape.early), design)[0]
    if not (before.total and after.total):
        return None
    if shape.is_a_step:
        p_value = fisher_greater(after, earlier)
    else:
        p_value = _p_value_of_a_rise(events.astype(float), shape.scores[codes], design)
    return p_value, before.estimate, after.estimate


def _of_a_mean(
    values: Floats, codes: Ints, design: Design, shape: _Shape
) -> tuple[float, Estimate, Estimate]:
    """Does it fall?"""

    def mean(periods: range) -> Estimate:
        own = design.subset(rows := _within(codes, periods))
        centre = own.mean(values[rows])
        influence = Influence(own, (values[rows] - centre) / own.total(rows.sum()))
        ends = np.clip(unpack(normal(centre, influence, "influence")), 0, 1).tolist()
        return bounded(ends[0], ends[1], ends[2], "influence")

    p_value = _p_value_of_a_rise(-values, shape.scores[codes], design)
    return p_value, mean(shape.early), mean(shape.late)


def _most_inflation(model_rows: ModelRows, calendar: Calendar) -> float:
    """A group that spans periods ties their figures together, at worst as if they were one."""
    groups, is_dated = model_rows.design.groups, calendar.codes >= 0
    if groups is None:
        return 1.0
    visits = np.unique(
        groups[is_dated].astype(np.int64) * len(calendar.labels) + calendar.codes[is_dated]
    )
    periods_of_each = sum_by(visits // len(calendar.labels), None)
    return float(periods_of_each.sum() / Design().effective_units(periods_of_each))


def _of_the_ranking(
    key: str, periods: Sequence[Period], inflation: float, shape: _Shape
) -> tuple[float, Estimate, Estimate] | None:
    """From each period's own area, so that scores that drift alike in both classes do not count."""
    areas = {at: item.metrics[key] for at, item in enumerate(periods) if key in item.metrics}
    areas = {at: area for at, area in areas.items() if area.value is not None}
    weights = {at: ranking_weight(periods[at]) for at in areas}

    def mean(among: range) -> Estimate | None:
        own = [at for at in among if at in areas]
        return (
            weighted_mean([areas[at] for at in own], [weights[at] for at in own]) if own else None
        )

    if not ((before := mean(shape.early)) and (after := mean(shape.late))):
        return None
    values, lows, highs = np.array([unpack(area) for area in areas.values()]).T
    shares, scores = np.array(list(weights.values())), shape.scores[list(areas)]
    contrast = shares * (scores - np.average(scores, weights=shares))
    # Each period's margin on the side that would undo a fall
    margins = np.where(contrast > 0, highs - values, values - lows) / Z
    error = float(np.linalg.norm(contrast * margins)) * math.sqrt(inflation)
    return (float(special.ndtr(contrast @ values / error)) if error else 1.0), before, after


def _base_rate(model_rows: ModelRows, calendar: Calendar, shapes: Sequence[_Shape]) -> Shift | None:
    if model_rows.task != "binary":
        return None
    is_dated, tested = calendar.codes >= 0, []
    is_positive, codes = model_rows.binary.is_positive[is_dated], calendar.codes[is_dated]
    rises, falls = (
        partial(_of_a_share, events, codes, model_rows.design.subset(is_dated))
        for events in (is_positive, ~is_positive)
    )
    for shape in shapes:
        up, down = rises(shape), falls(shape)
        assert up and down
        tested.append(_Tested("base_rate", None, shape, min(up[0], down[0]), up[1], up[2]))

    def has_moved(item: _Tested) -> bool:
        before, after = unpack(item.before)[0], unpack(item.after)[0]
        least, most = sorted((before * (1 - after), after * (1 - before)))
        return most >= _MOVE_IN_BASE_RATE * least

    return _concluded(tested, len(tested), calendar, has_moved)


def worse_since(trend: Trend, periods: Sequence[Period]) -> str | None:
    """
    The period from which the first clear fall holds: that of a step; or for a trend, the first from
    which every period is worse than the early ones' interval.
    """
    if not (fall := next((item for item in trend.falls if item.is_clear), None)):
        return None
    labels = [period.label for period in periods]
    since = labels.index(fall.late[0])
    while fall.shape == "trend" and since - 1 > labels.index(fall.early[1]):
        found = periods[since - 1].metrics.get(fall.metric)
        value, (_, low, high) = found.value if found else None, unpack(fall.before)
        if value is None or not (value > high if (fall.change.value or 0) > 0 else value < low):
            break
        since -= 1
    return labels[since]
