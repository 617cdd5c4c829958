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
    shares_inside_and_outside,
)
from reportgen.analysis.inference.design import Design, sum_by
from reportgen.analysis.inference.differences import fisher_greater, weighted_mean
from reportgen.analysis.inference.influence import Influence, Z
from reportgen.analysis.inference.intervals import bounded, normal_interval, unpack
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.predictions import Bools, Floats, Ints
from reportgen.results.estimates import Estimate
from reportgen.results.parts import Period


@dataclass(frozen=True, eq=False)
class ChangeShape:
    """A way to get worse: a number for each period, and the periods that are set side by side."""

    is_a_step: bool
    scores: Floats
    early: range
    late: range


ChangeTest = Callable[[ChangeShape], tuple[float, Estimate, Estimate] | None]


@dataclass(frozen=True)
class TestedChange:
    """The result of testing one metric for one shape of change."""

    metric: str
    label: str | None
    shape: ChangeShape
    p_value: float
    before: Estimate
    after: Estimate
    test: ChangeTest

    @property
    def worse(self) -> int:
        """The sign of a change for the worse."""
        return 1 if self.metric == "false_positive_rate" else -1

    def worsening(self, before: Estimate, after: Estimate) -> float:
        return self.worse * (unpack(after)[0] - unpack(before)[0])

    def over(self, periods: range) -> Estimate | None:
        """Returns the metric in these periods."""
        found = self.test(replace(self.shape, early=periods, late=periods))
        return found[1] if found else None


def tests_of_worsening(
    model_rows: ModelRows, calendar: Calendar, periods: Sequence[Period]
) -> Iterator[tuple[str, str | None, ChangeTest]]:
    """Yields each metric's key, its class if it has one, and its test."""
    is_dated, design = calendar.codes >= 0, model_rows.design
    if model_rows.decided is not None:
        surplus = np.zeros(len(is_dated))
        for label, rows, missed in class_rows(model_rows):
            own, is_right = rows & is_dated, ~missed[is_dated[rows]]
            if len(is_right):
                surplus[own] += is_right - design.subset(own).mean(is_right * 1.0)
            if design.rows_in(own) >= 2 * SMALL_CLASS:
                test = partial(rise_in_share, ~is_right, calendar.codes[own], design.subset(own))
                metric = rate_of(model_rows, label)
                yield metric, label, partial(_complemented, test) if metric == "recall" else test
        if model_rows.task == "multiclass":  # many classes may each be too small to show it
            right = design.subset(is_dated).mean(model_rows.is_right[is_dated] * 1.0)
            values, dated = (surplus + right)[is_dated], design.subset(is_dated)
            yield "recall", None, partial(_fall_in_mean, values, calendar.codes[is_dated], dated)
    key = "roc_auc" if model_rows.task == "binary" else "roc_auc_macro"
    yield key, None, partial(_fall_in_ranking, key, periods, _most_inflation(model_rows, calendar))


def _complemented(test: ChangeTest, shape: ChangeShape) -> tuple[float, Estimate, Estimate] | None:
    """Returns the test's result, with the shares that are missed turned into those found."""

    def rest(estimate: Estimate) -> Estimate:
        value, low, high = unpack(estimate)
        return bounded(1 - value, 1 - high, 1 - low, str(estimate.method))

    found = test(shape)
    return found and (found[0], rest(found[1]), rest(found[2]))


def within(codes: Ints, periods: range) -> Bools:
    return (codes >= periods.start) & (codes < periods.stop)


def _p_value_of_a_rise(values: Floats, scores: Floats, design: Design) -> float:
    """Returns the score test's p-value of a slope. On plain 0s and 1s it is Cochran-Armitage."""
    values, scores = values - design.mean(values), scores - design.mean(scores)
    influence = Influence(design, values * scores)
    if_no_slope = Influence(design, scores).row_variance * design.mean(values**2)
    variance = if_no_slope if design.plain else max(if_no_slope, influence.row_variance)
    variance *= influence.design_effect
    rise = design.weigh(values * scores).sum()
    return float(special.ndtr(-rise / math.sqrt(variance))) if variance > 1e-18 else 1.0


def rise_in_share(
    events: Bools, codes: Ints, design: Design, shape: ChangeShape
) -> tuple[float, Estimate, Estimate] | None:
    """
    Returns a rise's p-value, and the share before and after. A step may rest on a few events, so it
    takes an exact test.
    """
    after, earlier = shares_inside_and_outside(events, within(codes, shape.late), design)
    before = shares_inside_and_outside(events, within(codes, shape.early), design)[0]
    if not (before.total and after.total):
        return None
    if shape.is_a_step:
        p_value = fisher_greater(after, earlier)
    else:
        p_value = _p_value_of_a_rise(events.astype(float), shape.scores[codes], design)
    return p_value, before.estimate, after.estimate


def _fall_in_mean(
    values: Floats, codes: Ints, design: Design, shape: ChangeShape
) -> tuple[float, Estimate, Estimate]:
    """Returns the p-value of a fall, and the mean before and after."""

    def mean(periods: range) -> Estimate:
        own = design.subset(rows := within(codes, periods))
        centre = own.mean(values[rows])
        influence = Influence(own, (values[rows] - centre) / own.total(rows.sum()))
        ends = np.clip(unpack(normal_interval(centre, influence, "influence")), 0, 1).tolist()
        return bounded(ends[0], ends[1], ends[2], "influence")

    p_value = _p_value_of_a_rise(-values, shape.scores[codes], design)
    return p_value, mean(shape.early), mean(shape.late)


def _most_inflation(model_rows: ModelRows, calendar: Calendar) -> float:
    """Returns the factor on a variance if the periods that a group spans were as one."""
    groups, is_dated = model_rows.design.groups, calendar.codes >= 0
    if groups is None:
        return 1.0
    visits = np.unique(
        groups[is_dated].astype(np.int64) * len(calendar.labels) + calendar.codes[is_dated]
    )
    periods_of_each = sum_by(visits // len(calendar.labels), None)
    return float(periods_of_each.sum() / Design().effective_units(periods_of_each))


def _fall_in_ranking(
    key: str, periods: Sequence[Period], inflation: float, shape: ChangeShape
) -> tuple[float, Estimate, Estimate] | None:
    """Tests a fall in each period's own area, which a drift in both classes does not move."""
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
