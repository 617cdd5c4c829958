"""What a choice among models is made from. A zoo's workers hand these on to its cache."""

from reportgen.results.decisions import OperatingPoint
from reportgen.results.estimates import Estimate, Metrics, Record
from reportgen.results.judgement import ShippedPoint


class Entry(Record):
    """One model on one data set. All but the first three are at its recommended threshold."""

    metrics: Metrics
    aim_today: Estimate | None  # what its goal aims at
    critical_today: str | None
    unfit: str | None
    unfit_on: str | None
    must_move: bool
    findings: int
    point: OperatingPoint | None
    negative: str | None
    tuned_on: str | None
    weakness: str | None
    weakest_class: str | None
    shipped: ShippedPoint

    def value(self, key: str) -> float | None:
        return self.metrics[key].value if key in self.metrics else None


class Tie(Record):
    """A model's value less the best one's, and the p-value before any adjustment."""

    difference: Estimate
    p_value: float
