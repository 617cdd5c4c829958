"""The tests that a class's errors, or the ranking, get worse from period to period."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import special

from reportgen.analysis.diagnostics.over_time.periods import Calendar
from reportgen.analysis.diagnostics.slices import (
    SMALL_CLASS,
    class_rows,
    ranking_weight,
    rate_of,
    two_sides,
)
from reportgen.analysis.inference.design import Design, sum_by
from reportgen.analysis.inference.differences import fisher_greater, weighted_mean
from reportgen.analysis.inference.influence import Influence, Z
from reportgen.analysis.inference.intervals import bounded, normal, unpack
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.predictions import Bools, Floats, Ints
from reportgen.results.estimates import Estimate
from reportgen.results.parts import Period


@dataclass(frozen=True, eq=False)
class Shape:
    """A way to get worse: a number for each period, and the periods that are set side by side."""

    is_a_step: bool
    scores: Floats
    early: range
    late: range


Test = Callable[[Shape], tuple[float, Estimate, Estimate] | None]


@dataclass(frozen=True)
class Tested:
    metric: str
    label: str | None
    shape: Shape
    p_value: float
    before: Estimate
    after: Estimate
    test: Test

    @property
    def worse(self) -> int:
        """The sign of a change for the worse."""
        return 1 if self.metric == "false_positive_rate" else -1

    def worsening(self, before: Estimate, after: Estimate) -> float:
        return self.worse * (unpack(after)[0] - unpack(before)[0])

    def over(self, periods: range) -> Estimate | None:
        """The metric in these periods."""
        found = self.test(replace(self.shape, early=periods, late=periods))
        return found[1] if found else None


def tests(
    model_rows: ModelRows, calendar: Calendar, periods: Sequence[Period]
) -> Iterator[tuple[str, str | None, Test]]:
    is_dated, design = calendar.codes >= 0, model_rows.design
    if model_rows.decided is not None:
        surplus = np.zeros(len(is_dated))
        for label, rows, missed in class_rows(model_rows):
            own, is_right = rows & is_dated, ~missed[is_dated[rows]]
            if len(is_right):
                surplus[own] += is_right - design.subset(own).mean(is_right * 1.0)
            if design.rows_in(own) >= 2 * SMALL_CLASS:
                test = partial(of_a_share, ~is_right, calendar.codes[own], design.subset(own))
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


def _complemented(test: Test, shape: Shape) -> tuple[float, Estimate, Estimate] | None:
    """From the share that is missed to the share that is found."""

    def rest(estimate: Estimate) -> Estimate:
        value, low, high = unpack(estimate)
        return bounded(1 - value, 1 - high, 1 - low, str(estimate.method))

    found = test(shape)
    return found and (found[0], rest(found[1]), rest(found[2]))


def within(codes: Ints, periods: range) -> Bools:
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


def of_a_share(
    events: Bools, codes: Ints, design: Design, shape: Shape
) -> tuple[float, Estimate, Estimate] | None:
    """Does it rise? A step may rest on a few events, so it takes an exact test."""
    after, earlier = two_sides(events, within(codes, shape.late), design)
    before = two_sides(events, within(codes, shape.early), design)[0]
    if not (before.total and after.total):
        return None
    if shape.is_a_step:
        p_value = fisher_greater(after, earlier)
    else:
        p_value = _p_value_of_a_rise(events.astype(float), shape.scores[codes], design)
    return p_value, before.estimate, after.estimate


def _of_a_mean(
    values: Floats, codes: Ints, design: Design, shape: Shape
) -> tuple[float, Estimate, Estimate]:
    """Does it fall?"""

    def mean(periods: range) -> Estimate:
        own = design.subset(rows := within(codes, periods))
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
    key: str, periods: Sequence[Period], inflation: float, shape: Shape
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
