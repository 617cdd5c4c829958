"""Metrics' names, values and intervals as text."""

from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.render.text import numbers
from reportgen.render.text.catalogue import Catalogue
from reportgen.results.decisions import OperatingPoint
from reportgen.results.estimates import Estimate, MetricInfo, Metrics
from reportgen.results.judgement import Unsettled
from reportgen.results.model import AVERAGES

_MOST_UNDEFINED_ROWS = 3  # more rows than this that give one reason would bury the values


@dataclass
class MetricWording:
    say: Catalogue
    metric_info: dict[str, MetricInfo]

    def metric_name(self, key: str) -> str:
        base, _, how = key.rpartition("_")
        if how in AVERAGES:
            return self.say(f"average.{how}", name=self.metric_name(base))
        return self.say(f"metric.{key}.name")

    def metric_in_sentence(self, key: str) -> str:
        base, _, how = key.rpartition("_")
        if how in AVERAGES:  # "F1, macro" would read as two in a list
            return self.say(
                "average.in-sentence",
                how=self.say(f"average.{how}-word"),
                name=self.metric_in_sentence(base),
            )
        name = self.metric_name(key)
        keeps_capital = not name[1].islower() or name.startswith(
            tuple(self.say("page.proper-nouns").split())
        )
        return name if keeps_capital else name[0].lower() + name[1:]

    def metric_rows(self, metrics: Metrics, keys: Sequence[str]) -> list[list[str]]:
        """Returns the keys in each row. Many that are undefined for one reason share a last row."""
        undefined: dict[str | None, list[str]] = {}
        for key in keys:
            if metrics[key].value is None:
                undefined.setdefault(metrics[key].reason, []).append(key)
        shared = [alike for alike in undefined.values() if len(alike) > _MOST_UNDEFINED_ROWS]
        return [[key] for key in keys if not any(key in alike for alike in shared)] + shared

    def threshold_of(self, point: OperatingPoint) -> str:
        return point.threshold_text or self.say("advice.nobody")

    def number(self, key: str, value: float) -> str:
        return self.value(key, Estimate(value=value))

    def value(self, key: str, estimate: Estimate) -> str:
        if estimate.value is None:
            return self.say("page.undefined")
        if key == "rows":
            return numbers.count(estimate.value)
        width = numbers.interval_width(estimate)
        return numbers.metric(estimate.value, self.metric_info[key], width)

    def interval(self, key: str, estimate: Estimate, short: bool = False) -> str:
        """Returns the interval, or why there is no value."""
        if estimate.low is None or estimate.high is None:
            return self.say(f"undefined.{estimate.reason}")
        info = self.metric_info[key]
        low, high = (
            numbers.bound(end, estimate.value, info, estimate.high - estimate.low)
            for end in (estimate.low, estimate.high)
        )
        if short and estimate.low >= 0:
            return f"{low.removesuffix('%')}\N{EN DASH}{high}"
        return self.say("page.range", low=low, high=high)

    def with_interval(self, key: str, estimate: Estimate) -> str:
        value = self.value(key, estimate)
        return (
            value if estimate.value is None else f"{value} ({self.interval(key, estimate, True)})"
        )

    def signed(self, key: str, difference: Estimate) -> tuple[str, str]:
        """Returns a difference with its sign but no unit, and its interval."""
        info, width = self.metric_info[key], numbers.interval_width(difference)
        value, low, high = (
            numbers.change(x or 0, info, width)
            for x in (difference.value, difference.low, difference.high)
        )
        return value, self.say("page.range", low=low, high=high)

    def size(self, key: str, gap: float, width: float = 0.0) -> str:
        """Returns a difference without its sign."""
        info = self.metric_info[key]
        size = numbers.metric(abs(gap), info, width).removesuffix("%")
        return self.say("comparison.in-points", value=size) if info.percent else size

    def to_settle(self, key: str, unsettled: Unsettled, difference: Estimate) -> str:
        """Says what it would take to call a difference that is too close."""
        if difference.method == "paired-runs":
            return self.say("comparison.more-runs")
        if not unsettled.more_rows or difference.method == "paired-datasets":
            return ""
        gap = self.size(key, unsettled.gap)
        return self.say("comparison.more-rows", rows=unsettled.more_rows, gap=gap)
