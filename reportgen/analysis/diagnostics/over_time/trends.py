"""
Is the model getting worse? Each class's errors and the ranking are tested, for a steady trend and
for a recent step. No change in the base rate moves these, and it has a test of its own.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from reportgen.analysis.diagnostics.over_time.periods import Calendar
from reportgen.analysis.diagnostics.over_time.seasons import in_another_year, is_seasonal, is_steep
from reportgen.analysis.diagnostics.over_time.trend_tests import (
    ChangeShape,
    TestedChange,
    rise_in_share,
    tests_of_worsening,
    within,
)
from reportgen.analysis.inference.differences import unpaired
from reportgen.analysis.inference.influence import Z
from reportgen.analysis.inference.intervals import ONE_SIDED, unpack
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.predictions import Bools
from reportgen.results.parts import Period, Shift, Trend

_FALL, _LEAST_FALL = 0.05, 0.01  # in a share; the small one counts if it doubles the errors
_FALL_IN_AREA = 0.02
_MOVE_IN_BASE_RATE = 1.2  # in its odds, either way
_SHIFT_OF_SCORES = 0.1  # in PSI, by custom
_MOST_KEPT = 20  # of the classes' tests, in report.json


def measure_trend(model_rows: ModelRows, calendar: Calendar, periods: Sequence[Period]) -> Trend:
    shapes = list(_shapes(calendar))
    tested = [
        [TestedChange(metric, label, s, *own, test) for s in shapes if (own := test(s))]
        for metric, label, test in tests_of_worsening(model_rows, calendar, periods)
    ]
    looks = sum(map(len, tested))
    falls = [_concluded(own, looks, calendar, _has_fallen) for own in tested if own]
    falls.sort(key=lambda item: (not item.is_clear, -item.least_change * item.is_clear))
    overall = [item for item in falls[_MOST_KEPT:] if item.label is None]
    base_rate, last = _base_rate(model_rows, calendar, shapes), periods[-1]
    has_shifted = last.psi is not None and last.psi >= max(_SHIFT_OF_SCORES, last.psi_by_luck or 0)
    return Trend(
        column=calendar.column,
        unit=calendar.unit,
        undated=model_rows.design.rows_in(calendar.codes < 0),
        falls=(*falls[:_MOST_KEPT], *overall),
        base_rate=base_rate,
        may_lack_labels=_may_lack_labels(model_rows, calendar, base_rate, falls),
        scores_shift=last.psi if has_shifted else None,
    )


def _shapes(calendar: Calendar) -> Iterator[ChangeShape]:
    """Yields a line, and steps before the last period and before the last quarter of them."""
    count = len(calendar.labels)
    end = max(1, count // 4)
    if count > 2:
        yield ChangeShape(False, calendar.steps, range(end), range(count - end, count))
    for start in sorted({count - 1, count - end}):
        is_late = np.arange(count) >= start
        yield ChangeShape(True, is_late.astype(float), range(start), range(start, count))


def _concluded(
    tested: Sequence[TestedChange],
    looks: int,
    calendar: Calendar,
    matters: Callable[[TestedChange], bool],
) -> Shift:
    """Returns the shift of the best-fitting shape, with Bonferroni's allowance for all tests."""

    def is_plain(item: TestedChange) -> bool:
        return item.p_value * looks <= ONE_SIDED and matters(item)

    plain = sorted(filter(is_plain, tested), key=lambda item: item.p_value)
    clear = [item for item in plain if not is_seasonal(item, calendar)]
    # Where none is plain, the most alarming of several views would overstate it.
    best = (clear or plain or tested)[0]
    last_year = in_another_year(best, calendar, best.shape.late, -1)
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
        is_clear=bool(clear),
        is_steep=bool(clear) and is_steep(best, calendar, last_year),
        year_before=last_year,
        is_seasonal=bool(plain and not clear),
    )


def _has_fallen(item: TestedChange) -> bool:
    before, after = unpack(item.before)[0], unpack(item.after)[0]
    if item.metric.startswith("roc_auc"):
        return before - after >= _FALL_IN_AREA
    was, now = (1 - before, 1 - after) if item.metric == "recall" else (before, after)
    return now - was >= _FALL or (now - was >= _LEAST_FALL and now >= 2 * was)


def _base_rate(
    model_rows: ModelRows, calendar: Calendar, shapes: Sequence[ChangeShape]
) -> Shift | None:
    if model_rows.task != "binary":
        return None
    is_dated, tested = calendar.codes >= 0, []
    is_positive, codes = model_rows.binary.is_positive[is_dated], calendar.codes[is_dated]
    rises, falls = (
        partial(rise_in_share, events, codes, model_rows.design.subset(is_dated))
        for events in (is_positive, ~is_positive)
    )
    for shape in shapes:
        up, down = rises(shape), falls(shape)
        assert up and down
        tested.append(TestedChange("base_rate", None, shape, min(up[0], down[0]), *up[1:], rises))

    def has_moved(item: TestedChange) -> bool:
        before, after = unpack(item.before)[0], unpack(item.after)[0]
        least, most = sorted((before * (1 - after), after * (1 - before)))
        return most >= _MOVE_IN_BASE_RATE * least

    return _concluded(tested, len(tested), calendar, has_moved)


def _may_lack_labels(
    model_rows: ModelRows, calendar: Calendar, base_rate: Shift | None, falls: Sequence[Shift]
) -> bool:
    """
    True if the rare class thins out at the end while the model answers as before, and still finds
    it. Rows whose outcome is not yet known, and which stand as the common class, look just so.
    """
    if not (base_rate and base_rate.is_clear):
        return False
    binary, before, after = model_rows.binary, unpack(base_rate.before), unpack(base_rate.after)
    change, rare = after[0] - before[0], "recall" if before[0] <= 0.5 else "false_positive_rate"
    if (change < 0) != (rare == "recall") or any(f.is_clear and f.metric == rare for f in falls):
        return False
    signal = binary.flagged * 1.0 if binary.flagged is not None else binary.scores
    if signal is None:
        return False
    early, late = (
        within(calendar.codes, range(calendar.labels.index(first), calendar.labels.index(last) + 1))
        for first, last in (base_rate.early, base_rate.late)
    )

    def mean(rows: Bools) -> float:
        return binary.design.subset(rows).mean(signal[rows]) if rows.any() else 0.0

    # Had the class really thinned out, the model's answers would have followed by so much.
    due = change * (mean(early & binary.is_positive) - mean(early & ~binary.is_positive))
    moved, rows = mean(late) - mean(early), [binary.design.rows_in(own) for own in (early, late)]
    spread = binary.design.mean((signal - binary.design.mean(signal)) ** 2)
    noise = Z * math.sqrt(spread * sum(1 / own for own in rows))
    return abs(moved) < abs(moved - due) and abs(moved) <= max(abs(due) / 2, noise)


def worse_since(trend: Trend, periods: Sequence[Period]) -> str | None:
    """
    Returns the period from which the first clear fall holds: that of a step; or for a trend, the
    first from which every period is worse than the early ones' interval.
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
