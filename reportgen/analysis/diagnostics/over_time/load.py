"""A team's capacity as a share of the rows, and the periods in which a threshold goes over it."""

import numpy as np

from reportgen.analysis.diagnostics.over_time.periods import Calendar, calendar_by
from reportgen.analysis.inference.design import sum_by
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.errors import InputError, option, quoted
from reportgen.predictions import Predictions, Timeline
from reportgen.results.decisions import Capacity, Goal, Load, Overload

_DAY, _ROUNDING = 86_400, 1e-12


def capacity_share(capacity: Capacity, dataset: Predictions) -> float:
    """Returns the share that the capacity may flag: of all rows, or of an average period's."""
    if dataset.measured is not None:
        raise InputError(
            f"{option('max_flagged')} is a number of rows, but alarms are counted only where a "
            "label was measured. Give a share, such as 5%."
        )
    if dataset.sample and dataset.unlabelled:
        raise InputError(
            f"{option('max_flagged')} counts rows, but the labelled rows stand for others. Give it "
            "as a share, such as 2%."
        )
    if not capacity.per:
        return min(1.0, capacity.rows / dataset.rows)
    timeline = dataset.timeline
    asked = f"{option('max_flagged')} is so many rows each {capacity.per}"
    if not (timeline and timeline.has_dates):
        raise InputError(f"{asked}. Name a column of dates with {option('time')}, or give a share.")
    if capacity.per == "hour" and not np.nanmax(timeline.times % _DAY):
        raise InputError(f"{asked}, but {quoted(timeline.column)} has no hours. Give it by day.")
    rows = sum_by(calendar_by(capacity.per, timeline).codes + 1, dataset.counts)
    sizes = rows[1:] * (rows.sum() / rows[1:].sum())  # rows with no date take up capacity too
    # The first and the last period may be only partly there, which would make all seem quiet.
    usual = max(sizes.mean(), sizes[1:-1].mean() if len(sizes) > 2 else sizes.max())
    return min(1.0, capacity.rows / float(usual))


def measure_load(goal: Goal, decided: OneVsRest, timeline: Timeline, calendar: Calendar) -> Load:
    """Returns the overloaded periods: those of a rate such as 50 a day, or else the report's."""
    assert goal.max_flagged and decided.flagged is not None
    rate = goal.capacity if goal.capacity and goal.capacity.per and timeline.has_dates else None
    if rate and rate.per:
        calendar = calendar_by(rate.per, timeline)
    design, size = decided.design, len(calendar.labels) + 1
    codes = calendar.codes[slice(None) if design.origin is None else design.origin]
    codes = codes.astype(np.intp) + 1
    flagged_codes = np.where(decided.flagged, codes, 0)
    rows, flagged = (sum_by(own, design.counts, size)[1:] for own in (codes, flagged_codes))
    weight, alarms = (sum_by(own, design.mass, size)[1:] for own in (codes, flagged_codes))
    shares = alarms / np.where(weight, weight, 1)
    excess = flagged - rate.rows if rate else shares - goal.max_flagged
    over = (
        Overload(label=calendar.labels[at], rows=rows[at], flagged=flagged[at], share=shares[at])
        for at in np.argsort(-excess, kind="stable").tolist()
        if excess[at] > _ROUNDING
    )
    return Load(unit=calendar.unit, periods=len(calendar.labels), over=tuple(over))
