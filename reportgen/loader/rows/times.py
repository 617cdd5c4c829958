"""A column of dates, timestamps or numbers. pandas parses the dates."""

import re
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import InputError, option
from reportgen.loader.conventions import plain_name
from reportgen.loader.table.column import InputColumn
from reportgen.loader.table.numbers import are_missing
from reportgen.predictions import Floats, Timeline

_YEARS = (1900, 2200)
_PACKED = {6: "%Y%m", 8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}  # by their digits
_UNIX_SECONDS = (9e8, 4e9)  # 1998 to 2096
_EXCEL = "%excel"  # as a format: days since 30 December 1899
_EXCEL_DAYS = (25_569, 73_051)  # 1970 to 2099
# Steps and seconds run through the same numbers, so only such a name makes them days.
_OF_DATES = re.compile(
    r"(^|_)(date|datetime|timestamp|dt|day|week|month|fecha|datum)(_|$)|_(at|on)$"
    r"|날짜|일자|일시|(?<!파)일$|日期|日付|日時"
)
# A row belongs to the day that its own clock showed, so a zone's offset is dropped.
_ZONE = r"(:\d\d(\.\d+)?)\s*(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)$"
_CLOCK = re.compile(r"(,? +|T)\d\d?:\d\d(:\d\d)?(\.\d+)?( ?[AP]M)?$", re.IGNORECASE)
_ORDERS = ("%d %m %y", "%m %d %y", "%y %m %d", "%d %b %y", "%b %Y", "%m %Y")  # pandas guesses none
_KOREAN = (
    (r"^(\d{4})\s*년\s*(\d+)\s*월$", r"\1-\2"),
    (r"^(\d{4})\s*[년.]\s*(\d+)\s*[월.]\s*(\d+)\s*[일.]", r"\1-\2-\3"),
    (r"오전 (\S+)$", r"\1 AM"),
    (r"오후 (\S+)$", r"\1 PM"),
)


def read_timeline(column: InputColumn, format: str | None) -> Timeline:
    kind = column.data.type
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        local = pc.local_timestamp(column.data) if getattr(kind, "tz", None) else column.data
        times, has_dates = _seconds(local.to_numpy(zero_copy_only=False)), True
    elif format == _EXCEL:
        times, has_dates = _from_excel(column), True
    elif format or column.kind not in ("whole", "fraction"):
        times, has_dates = _dates(column, format), True
    else:
        times, has_dates = _numbers(column)
    if not np.fmin.reduce(times) < np.fmax.reduce(times):
        raise column.error(f"it holds fewer than two different times. Check {option('time')}.")
    return Timeline(column.name, times, has_dates)


def _seconds(dates: Any) -> Floats:
    since = np.asarray(dates).astype("datetime64[ms]") - np.datetime64(0, "ms")
    return np.asarray(since / np.timedelta64(1, "s"))


def _from_excel(column: InputColumn) -> Floats:
    days = np.asarray(column.numbers, dtype=np.float64)
    if column.kind == "vector" or (days < 1).any() or (days > 2_958_465).any():  # the year 9999
        raise column.error(f"it holds numbers that are no dates in Excel. Leave out :{_EXCEL}.")
    return np.round((days - _EXCEL_DAYS[0]) * 86_400)  # or midnight may fall just short


def _numbers(column: InputColumn) -> tuple[Floats, bool]:
    """Returns the times, and whether they are dates: 20260131, Unix times or Excel's days."""
    numbers = column.numbers
    lowest, highest = float(np.nanmin(numbers)), float(np.nanmax(numbers))
    digits = len(str(int(highest)))
    if column.kind == "whole" and digits in _PACKED:
        first, last = (end // 10 ** (digits - 4) for end in (lowest, highest))
        if _YEARS[0] <= first and last <= _YEARS[1]:
            with suppress(InputError):
                return _dates(column, _PACKED[digits]), True
    is_named = _OF_DATES.search(plain_name(column.name))
    if is_named and _EXCEL_DAYS[0] <= lowest and highest < _EXCEL_DAYS[1]:
        return _from_excel(column), True
    for per_second in (1, 1e3, 1e6, 1e9):
        if _UNIX_SECONDS[0] <= lowest / per_second and highest / per_second <= _UNIX_SECONDS[1]:
            return numbers / per_second, True
    return numbers, False


def _dates(column: InputColumn, format: str | None) -> Floats:
    texts = pc.replace_substring_regex(column.texts, r"^(\d+)\.0$", r"\1")
    if not format or "%z" not in format:
        texts = pc.replace_substring_regex(texts, _ZONE, r"\1")
    for pattern, plain in _KOREAN if not format else ():
        texts = pc.replace_substring_regex(texts, pattern, plain)
    filled = np.flatnonzero(~are_missing(texts).to_numpy(zero_copy_only=False))
    seconds = np.full(len(texts) + 1, np.nan)
    if len(filled):
        seconds[filled] = _agreed_reading(column, texts.take(filled).to_pylist(), filled, format)
    return seconds[column.codes]


def _agreed_reading(
    column: InputColumn, texts: list[str], codes: Any, format: str | None
) -> Floats:
    """
    Returns the texts as seconds, or raises unless the formats that fit them all agree.
    `codes` are the texts' places among the column's distinct values.
    """

    def refusal(at: int, problem: str) -> InputError:
        row = int((column.codes == codes[at]).argmax())
        return column.error(f"{column.cell(row)} {problem}", row)

    readings: dict[str, Floats] = {}
    for candidate in [format] if format else _formats(texts[0]):
        if readings and np.isnan(_parsed(texts[:1], candidate))[0]:
            continue
        readings[candidate] = _parsed(texts, candidate)
        if candidate == "ISO8601" and not np.isnan(readings[candidate]).any():
            return readings[candidate]
    whole = [key for key, seconds in readings.items() if not np.isnan(seconds).any()]
    if not whole:
        best = min(readings.values(), key=lambda seconds: np.isnan(seconds).sum())
        raise refusal(
            int(np.isnan(best).argmax()),
            f"is not a date in the format {format}. Correct one of them."
            if format
            else "is neither a number nor a date like the others. Write dates as 2026-01-31, or "
            f"give {option('time')} their format after the name, as in {column.name}:%d/%m/%y.",
        )
    for other in whole[1:]:
        if (differs := readings[other] != readings[whole[0]]).any():
            answers = (option("time", f"{column.name}:{own}") for own in whole)
            raise refusal(
                int(differs.argmax()),
                "could have its day, month and year in more than one order. Which is it? Add "
                f"{' or '.join(answers)}.",
            )
    return readings[whole[0]]


def _formats(example: str) -> list[str]:
    """Returns the formats that might be meant. Nobody writes year, day, month."""
    from pandas.tseries.api import guess_datetime_format

    date, clock = example, ""
    if found := _CLOCK.search(example):
        date, (gap, seconds, fraction, half) = example[: found.start()], found.groups("")
        clock = f"{gap}%{'I' if half else 'H'}:%M{':%S' * bool(seconds)}{'.%f' * bool(fraction)}"
        clock += half and half[:-2] + "%p"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that the example fits only the other order
        guesses = [guess_datetime_format(date, dayfirst=first) or "" for first in (False, True)]
    guesses = [guess for guess in guesses if not re.match("%Y.%d", guess)]
    guesses += [order.replace(" ", mark) for mark in "/.- " if mark in date for order in _ORDERS]
    # May is its own short form.
    guesses += [re.sub("%[bB]", month, guess) for month in ("%b", "%B") for guess in guesses]
    return list(dict.fromkeys(["ISO8601", *(guess + clock for guess in guesses if guess)]))


def _parsed(texts: list[str], format: str) -> Floats:
    """Returns the texts as seconds, with NaN where one does not fit the format."""
    import pandas as pd

    try:
        dates = pd.to_datetime(texts, format=format, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"{option('time')} has a format that cannot be used: {error}") from None
    return _seconds(dates.tz_localize(None))
