"""Rows divided into periods that suit their span and their count, and each period's results."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

from reportgen.analysis.diagnostics.slices import measure_part
from reportgen.analysis.diagnostics.stability import ScoreReference, top_scores
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.metrics.formulas import share_of_rows
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.truth import TruthRows
from reportgen.errors import InputError, option, quoted
from reportgen.predictions import Bools, Floats, Ints, Timeline
from reportgen.ranked import SortedValues
from reportgen.results.parts import Period, TimeUnit, bin_name

_MOST_PERIODS, _FEWEST_PERIODS, _MOST_RANGES = 27, 3, 12
_MOST_ASKED = 400  # a year of days
_ENOUGH_OF_A_CLASS = 20  # in a typical period. They pin a recall to about ±20 points
_ROWS_FOR_EACH_OF_THOSE = 5  # beyond two classes, where some class is always rare
_HOUR, _DAY = 3_600, 86_400


@dataclass(frozen=True, eq=False)
class Calendar:
    """The periods that have rows, in order. `steps` are their places on an even scale of time."""

    column: str
    unit: TimeUnit
    labels: Sequence[str]
    steps: Floats
    codes: Ints  # each row's period, or -1

    def parts(self) -> Iterator[tuple[dict[str, str], Bools]]:
        """Yields each period in order, named as a slice is, with its rows."""
        for code, label in enumerate(self.labels):
            yield {self.column: label}, self.codes == code


def calendar_by(unit: TimeUnit, timeline: Timeline) -> Calendar:
    is_dated = ~np.isnan(timeline.times)
    steps, codes = np.unique(steps_by_unit(timeline.times[is_dated])[unit], return_inverse=True)
    of_row = np.full(len(is_dated), -1, dtype=np.int32)
    of_row[is_dated] = codes
    labels = [period_label(unit, step) for step in steps.tolist()]
    return Calendar(timeline.column, unit, labels, steps.astype(np.float64), of_row)


def _as_asked(unit: TimeUnit, timeline: Timeline) -> Calendar:
    column = quoted(timeline.column)
    if not timeline.has_dates:
        raise InputError(
            f"{option('period')} needs dates, but {column} holds plain numbers. Leave it out, or "
            f"give {option('time')} a column of dates."
        )
    calendar = calendar_by(unit, timeline)
    if (count := len(calendar.labels)) < 2 or count > _MOST_ASKED:
        raise InputError(
            f"By {unit}, {column} has {count:,} period{'s' * (count > 1)}, and a report takes 2 to "
            f"{_MOST_ASKED}. Give a {'shorter' if count < 2 else 'longer'} {option('period')}, or "
            "leave it out."
        )
    return calendar


def calendar_of(timeline: Timeline, truth: TruthRows, asked: TimeUnit | None = None) -> Calendar:
    """Returns periods of the unit that is `asked` for, or else the finest that have enough rows."""
    calendar = _as_asked(asked, timeline) if asked else _as_suits(timeline, truth)
    if timeline.withheld is None:
        return calendar
    kept = np.unique(calendar.codes[~timeline.withheld])
    codes = np.where(timeline.withheld, -1, np.searchsorted(kept, calendar.codes))
    labels = [calendar.labels[at] for at in kept]
    return replace(calendar, labels=labels, steps=calendar.steps[kept], codes=codes)


def _as_suits(timeline: Timeline, truth: TruthRows) -> Calendar:
    is_dated = ~np.isnan(timeline.times)
    times = timeline.times[is_dated]
    if truth.task == "binary":
        worth = (truth.truth == truth.class_counts.argmin())[is_dated] * 1.0
    else:
        worth = np.full(len(times), 1 / _ROWS_FOR_EACH_OF_THOSE)
    counts = truth.design.subset(is_dated).counts
    worth = worth if counts is None else worth * counts
    edges = cache(partial(_edges, times, worth, counts))
    divisions = _by_dates(times) if timeline.has_dates else _by_numbers(times, edges)
    options = []
    for unit, steps in divisions:
        used, codes = np.unique(steps, return_inverse=True)
        if 1 < len(used) <= _MOST_PERIODS:
            options.append((unit, used, codes))
            if np.median(np.bincount(codes, worth)).round(6) >= _ENOUGH_OF_A_CLASS:
                break
    if not options:  # all within an hour, or over many decades
        used, codes = np.unique(np.searchsorted(edges(), times, "right"), return_inverse=True)
        options.append(("range", used, codes))
    unit, used, codes = next((o for o in options[::-1] if len(o[1]) >= _FEWEST_PERIODS), options[0])
    if unit != "range":
        labels = [period_label(unit, step) for step in used.tolist()]
    elif timeline.has_dates:
        starts = (times[codes == at].min() for at in range(len(used)))
        labels = [str(np.datetime64(round(1e3 * s), "ms")).replace("T", " ") for s in starts]
        labels = [label.removesuffix(".000").removesuffix(" 00:00:00") for label in labels]
    else:
        names = [bin_name(*ends) for ends in pairwise([None, *edges(), None])]
        labels = [names[at] for at in used]
    of_row = np.full(len(is_dated), -1, dtype=np.int8)
    of_row[is_dated] = codes
    return Calendar(timeline.column, unit, labels, used.astype(np.float64), of_row)


def steps_by_unit(seconds: Floats) -> dict[TimeUnit, Ints]:
    """Returns each time's hour, day, week and so on since 1970, the finest unit first."""
    days = (seconds // _DAY).astype(np.int64)
    months = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    return {
        "hour": (seconds // _HOUR).astype(np.int64),
        "day": days,
        "week": (days + 3) // 7,  # 1970 began on a Thursday
        "month": months,
        "quarter": months // 3,
        "year": months // 12,
    }


def _by_dates(seconds: Floats) -> Iterator[tuple[TimeUnit, Ints]]:
    """Returns the units that give few enough periods, finest first, with each time's step."""
    units = steps_by_unit(seconds)
    if np.array_equal(units["month"].astype("datetime64[M]"), seconds.astype("datetime64[s]")):
        del units["week"]  # the firsts of a few months are months
    return ((unit, steps) for unit, steps in units.items() if np.ptp(steps) < _MOST_PERIODS)


def _by_numbers(
    numbers: Floats, edges: Callable[[], list[float]]
) -> Iterator[tuple[TimeUnit, Floats | Ints]]:
    yield "value", numbers
    yield "range", np.searchsorted(edges(), numbers, "right")


def _edges(numbers: Floats, worth: Floats, counts: Floats | None) -> list[float]:
    """Returns the edges of ranges with about as many rows each."""
    count = int(np.clip(round(worth.sum(), 6) // _ENOUGH_OF_A_CLASS, _FEWEST_PERIODS, _MOST_RANGES))
    ranked = SortedValues.of(numbers, counts)
    cuts = ranked.at(np.ceil(np.arange(1, count) / count * (ranked.rows - 1)))
    digits = 2 - int(np.floor(np.log10(np.ptp(numbers))))
    lowest, highest = numbers.min(), numbers.max()
    rounded = {round(float(cut), digits) for cut in cuts}
    return sorted(cut for cut in rounded if lowest < cut <= highest) or [float(highest)]


def period_label(unit: TimeUnit, step: int) -> str:
    """
    Returns the period's name. A week goes by its Monday.

    >>> period_label("week", 2923), period_label("quarter", 224), period_label("hour", 490_910)
    ('2026-01-05', '2026-Q1', '2026-01-01 14:00')
    """
    match unit:
        case "hour":
            return f"{np.datetime64(step, 'h')}:00".replace("T", " ")
        case "day" | "week":
            return str(np.datetime64(step if unit == "day" else 7 * step - 3, "D"))
        case "month":
            return str(np.datetime64(step, "M"))
        case "quarter":
            return f"{1970 + step // 4}-Q{step % 4 + 1}"
        case "year":
            return str(1970 + step)
    return f"{step:.15g}"


def measure_periods(
    model_rows: ModelRows, calendar: Calendar, metrics: Sequence[Metric]
) -> tuple[Period, ...]:
    periods, first = list[Period](), None
    for where, rows in calendar.parts():
        part = model_rows.subset(rows)
        shift: dict[str, Any] = {}
        if (scores := top_scores(part)) is not None:
            first = first or ScoreReference(scores, part.design)
            shift = first.shift_of(scores, part.design) if periods else {}
        base_rate = None
        if part.task == "binary":
            base_rate = share_of_rows(part.binary.is_positive, part.design).estimate
        periods.append(
            Period(
                **dict(measure_part(part, where, metrics)),
                label=where[calendar.column],
                base_rate_interval=base_rate,
                **shift,
            )
        )
    return tuple(periods)
