"""The one number formatter. It never rounds to a false 0 or 100%."""

import math

from reportgen.results.estimates import Estimate, MetricInfo

_MINUS = "\N{MINUS SIGN}"
_VAGUE = 0.1  # an interval this wide leaves the last digit meaningless


def _fixed(value: float, digits: int, whole: float, unit: str = "") -> str:
    """Returns the value with `digits` decimals, or more where it would read as 0 or `whole`."""
    value = round(value, 12) + 0.0
    for places in range(digits, digits + 4):
        shown = round(value, places)
        if shown == value or abs(shown) not in (0, whole):
            return f"{shown:,.{places}f}{unit}".replace("-", _MINUS)
    step = 10.0**-places
    edge = math.copysign(step, value) if shown == 0 else shown + math.copysign(step, value - shown)
    return f"{'<' if value < edge else '>'}{edge:.{places}f}{unit}".replace("-", _MINUS)


def percent(share: float, digits: int = 1) -> str:
    """
    >>> percent(0.9996), percent(1.0), percent(0.00004), percent(1e-9)
    ('99.96%', '100.0%', '0.004%', '<0.0001%')
    """
    return _fixed(100 * share, digits, 100, "%")


def decimal(value: float) -> str:
    """
    >>> decimal(0.99996), decimal(0.5), decimal(1234.56)
    ('0.99996', '0.500', '1,235')
    """
    size = abs(value)
    if size >= 1e9:
        return f"{value:.2e}"
    if 1e-12 < size < 0.00995:
        return _fixed(value, 4, 1)
    return _fixed(value, 3 if size < 2 else 2 if size < 10 else 1 if size < 1000 else 0, 1)


def count(value: float) -> str:
    return f"{round(value):,}"


def exact(value: float) -> str:
    """Returns a threshold or an option, with every digit that it has."""
    return repr(value).removesuffix(".0")


def fine(value: float) -> str:
    """Returns five decimals, for terms that are shown to add up."""
    return f"{value:.5f}"


def times(ratio: float) -> str:
    """
    >>> times(2.46), times(48.7)
    ('2.5', '49')
    """
    return f"{ratio:.0f}" if ratio > 10 else f"{ratio:.1f}"


def ratio(value: float) -> str:
    """
    >>> ratio(0.5912), ratio(0.9991), ratio(14.2)
    ('0.59', '0.999', '14')
    """
    return _fixed(value, 2 if value < 10 else 0, 1)


def cut(value: float) -> str:
    """
    >>> cut(120.0), cut(25000.0), cut(2019.0)
    ('120', '25,000', '2019')
    """
    return f"{value:{',' * (abs(value) >= 1e4)}.15g}".replace("-", _MINUS, value < 0)


def level(share: float) -> str:
    """Returns a share that somebody chose, such as 0.1% or 90%."""
    return f"{100 * share:.10g}%"


def metric(value: float, info: MetricInfo, width: float = 0.0) -> str:
    """
    Returns a metric's value, with fewer digits if the `width` of its interval is large.

    >>> recall = MetricInfo(better="higher", lowest=0, highest=1, percent=True)
    >>> metric(0.7234, recall, width=0.02), metric(0.7234, recall, width=0.17)
    ('72.3%', '72%')
    """
    is_vague = width >= _VAGUE
    if info.percent:
        return percent(value, 0 if is_vague else 1)
    if (info.highest or 0) > 2:  # a number of rows
        return _fixed(value, 0 if value >= 100 or width >= 10 else 1, 0)
    if is_vague and abs(value) < 1000:
        return _fixed(value, 2 if width < 1 else 1 if width < 10 else 0, 1)
    return decimal(value)


def interval_width(estimate: Estimate) -> float:
    return (estimate.high or 0) - (estimate.low or 0)


def share(estimate: Estimate) -> str:
    """Returns a defined estimate as a percentage, with the digits that a table would give it."""
    return percent(estimate.value or 0, 0 if interval_width(estimate) >= _VAGUE else 1)


def change(value: float, info: MetricInfo, width: float) -> str:
    """Returns a difference, with its sign. That of a percentage is in points."""
    size = metric(abs(value), info, width).removesuffix("%")
    return size if abs(value) < 1e-12 else ("+" if value > 0 else _MINUS) + size


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}" if value < 0.1 else f"{value:.2f}"


def beside_limit(value: float, limit: float, is_percent: bool) -> tuple[str, str]:
    """
    Returns both as text, with enough digits that a value just under its limit reads so.

    >>> beside_limit(0.731707, 0.8, True), beside_limit(0.79996, 0.8, True)
    (('73.2%', '80%'), ('79.996%', '80%'))
    >>> beside_limit(0.90002, 0.9, False)
    ('0.90002', '0.9')
    """
    scale, digits, unit = (100, 1, "%") if is_percent else (1, 3, "")
    value, limit = scale * round(value, 12), scale * round(limit, 12)
    while (
        digits < 12 and value != limit and (round(value, digits) - limit) * (value - limit) <= 1e-24
    ):
        digits += 1
    return _fixed(value, digits, scale, unit), cut(limit) + unit


def bound(end: float, value: float | None, info: MetricInfo, width: float) -> str:
    """Returns an interval's end. Next to a limit it rounds outwards, which claims less."""
    for limit in (info.lowest, info.highest):
        if (
            limit is not None
            and value is not None
            and abs(end - limit) < min(max(5e-5, width / 100), abs(value - limit))
        ):
            return metric(limit, info, width)
    return metric(end, info, width)
