"""Is a fall more than a season, or than the way that periods differ anyhow?"""

import math

import numpy as np
from scipy import special

from reportgen.analysis.diagnostics.over_time.periods import Calendar
from reportgen.analysis.diagnostics.over_time.trend_tests import TestedChange
from reportgen.analysis.inference.differences import unpaired
from reportgen.analysis.inference.influence import Z
from reportgen.analysis.inference.intervals import unpack
from reportgen.results.estimates import Estimate

_STEEP_FALL = 0.1  # in a share or a ROC-AUC, even at the hopeful end of its interval
_PERIODS_A_YEAR = {"day": 364, "week": 52, "month": 12, "quarter": 4}  # days keep their weekday
_OF_A_SEASON = 1 / 3  # the most of a fall that may remain from one year to another


def in_another_year(
    item: TestedChange, calendar: Calendar, periods: range, way: int
) -> Estimate | None:
    """Returns this season's figure in the first year that has it, or with `way` 1 the last."""
    if item.metric == "base_rate" or not (year := _PERIODS_A_YEAR.get(calendar.unit)):
        return None
    steps, ends = calendar.steps, calendar.steps[[periods[0], periods[-1]]]
    years = (steps[-1] - ends[1] if way > 0 else ends[0] - steps[0]) // year
    first, last = ends + way * years * year
    other = range(np.searchsorted(steps, first), np.searchsorted(steps, last, "right"))
    return item.over(other) if years and other else None


def is_seasonal(item: TestedChange, calendar: Calendar) -> bool:
    """True if both ends of a fall are much as they are in the same season of another year."""
    shape, most = item.shape, _OF_A_SEASON * item.worsening(item.before, item.after)
    if not (last_year := in_another_year(item, calendar, shape.late, -1)):
        return False
    next_year = None if shape.is_a_step else in_another_year(item, calendar, shape.early, 1)
    ends = [(last_year, item.after), (item.before, next_year or item.before)]
    return all(item.worsening(*pair) < most for pair in ends)


def is_steep(item: TestedChange, calendar: Calendar, last_year: Estimate | None) -> bool:
    """
    True if it is surely far worse than in the same season before. Without that year, its interval
    is widened by how far the periods scatter beyond their own noise, which a season shows as.
    """
    _, low, high = unpack(unpaired(item.after, last_year or item.before).estimate)
    fall = item.worsening(last_year or item.before, item.after)
    least = min(item.worse * low, item.worse * high)
    if least < _STEEP_FALL or last_year:
        return least >= _STEEP_FALL
    periods = (item.over(range(at, at + 1)) for at in range(len(calendar.labels)))
    each = [(at, *unpack(own)) for at, own in enumerate(periods) if own]
    if len(each) < 4:  # too few to show any scatter
        return True
    places, values, lows, highs = np.array(each).T
    errors = np.maximum(highs - lows, 1e-9) / (2 * Z)
    # A real fall is a line, or a step at any period.
    courses = [calendar.steps[places.astype(int)], *(places >= at for at in places[1:])]
    scatter = min(
        np.polyfit(course * 1.0, values, 1, w=1 / errors, full=True)[1].sum() for course in courses
    )
    freedom = len(each) - 2
    widening = max(1.0, math.sqrt(scatter / freedom) * float(special.stdtrit(freedom, 0.975)) / Z)
    # A season comes back to where it began.
    end_to_end = item.worse * (values[-1] - values[0])
    has_stayed = end_to_end + Z * math.hypot(errors[0], errors[-1]) >= fall
    return bool(has_stayed and fall - (fall - least) * widening >= _STEEP_FALL)
