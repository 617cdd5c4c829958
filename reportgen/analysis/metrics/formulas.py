"""The shapes that a metric's formula can take. Each brings its own interval method."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analysis.inference.design import Design
from reportgen.analysis.inference.influence import Cells, Influence, inflated_variances
from reportgen.analysis.inference.intervals import (
    ClassEstimates,
    Limits,
    Measured,
    Proportion,
    Undefined,
    bounded,
    bounds_from_shifts,
    undefined,
    unpack,
    wilson_bounds,
)
from reportgen.analysis.rows.one_vs_rest import Counts, OneVsRest, lacks_a_class
from reportgen.analysis.rows.placements import Placements
from reportgen.analysis.rows.standings import ClassPlacements
from reportgen.chunks import mapped
from reportgen.predictions import Bools, Floats
from reportgen.results.estimates import Estimate

NO_DECISIONS = "no-decision-rule"
_STEP = 1e-4  # of a central difference, whose error is then about 1e-8


def with_no_skill(measured: Measured, level: float) -> Measured:
    estimate = measured.estimate.model_copy(update={"no_skill": float(level)})
    return replace(measured, estimate=estimate)


def share_of_rows(chosen: Bools, design: Design) -> Measured:
    cells = Cells.from_codes(chosen.view(np.int8), 2, design)
    share = Proportion(cells, np.array([0.0, 1.0]), np.ones(2))
    return Measured(share.estimate, share.influence)


def transformed(measured: Measured, function: Callable[[float], float], slope: float) -> Measured:
    """Returns a monotone function of a metric. `slope` is its derivative at the value."""
    if (influence := measured.influence) is None:
        return measured
    estimate = measured.estimate
    value, *ends = map(function, unpack(estimate))
    changes = {"value": value, "low": min(value, *ends), "high": max(value, *ends)}
    if estimate.standard_error is not None:
        changes["standard_error"] = estimate.standard_error * abs(slope)
    if estimate.no_skill is not None:
        changes["no_skill"] = function(estimate.no_skill)
    effect = mapped(lambda effects: effects * slope, influence.effect)
    return Measured(estimate.model_copy(update=changes), replace(influence, effect=effect))


class OfOutcomes(ABC):
    """A formula of the four counts."""

    @abstractmethod
    def __call__(self, binary: OneVsRest) -> Measured: ...

    @abstractmethod
    def of(self, counts: Counts) -> float | None: ...

    def of_each(self, counts: Floats) -> Floats:
        """Returns the value for each line of four counts. Undefined is 0, as in an average."""
        return np.array([self.of(Counts(*row)) or 0.0 for row in counts])

    def with_hidden_alarms(
        self, measured: Measured, counts: Counts, hidden: float, limits: Limits
    ) -> Measured:
        """Returns it widened for alarms that no label shows, which may all be real or all false."""
        value, low, high = unpack(measured.estimate)
        rest = counts._replace(tn=max(0.0, counts.tn - hidden))
        ends = (rest._replace(tp=counts.tp + hidden), rest._replace(fp=counts.fp + hidden))
        shifts = [0.0, *((self.of(own) or 0.0) - value for own in ends)]
        low, high = max(limits[0], low + min(shifts)), min(limits[1], high + max(shifts))
        estimate = measured.estimate.model_copy(update={"low": low, "high": high})
        return replace(measured, estimate=estimate, own_variance=(np.abs(shifts).max() / 2) ** 2)

    def from_accuracy(self, accuracy: Measured, classes: int) -> Measured:
        """
        Returns the micro average where a row has one class. A right row is then one catch, and a
        wrong one a miss and a false alarm, so the pooled counts follow from accuracy alone.
        """

        def pooled(right: float) -> float:
            wrong = 1 - right
            return self.of(Counts(tp=right, fp=wrong, fn=wrong, tn=classes - 1 - wrong)) or 0.0

        if (value := accuracy.estimate.value) is None:
            return accuracy
        if all(abs(pooled(right) - right) < 1e-12 for right in (0.1, 0.5, 0.9)):
            return accuracy  # precision, recall and F are accuracy, to the last digit
        below, above = max(0.0, value - _STEP), min(1.0, value + _STEP)
        return transformed(accuracy, pooled, (pooled(above) - pooled(below)) / (above - below))


@dataclass(frozen=True)
class Share(OfOutcomes):
    """Some outcomes as a share of others, with Wilson's interval."""

    part: Counts
    whole: Counts
    if_empty: str = "no-rows"

    def of(self, counts: Counts) -> float | None:
        whole = float(np.dot(self.whole, counts))
        return float(np.dot(self.part, counts)) / whole if whole else None

    def of_each(self, counts: Floats) -> Floats:
        whole = counts @ self.whole
        return np.asarray(counts @ self.part / np.where(whole, whole, 1))

    def measure_each(self, counts: Floats) -> ClassEstimates:
        """Returns the estimates for lines of four counts of plain rows, where it is defined."""
        part, whole = np.array(self.part), np.array(self.whole)
        total, value = counts @ whole, np.minimum(1.0, self.of_each(counts))
        effects = (part - value[:, None] * whole) / total[:, None]
        spread, rows = value * (1 - value), total**2 / (counts @ whole**2)
        variance, cautious = inflated_variances(effects, counts, spread / rows)
        np.divide(spread, cautious, out=rows, where=spread >= 1e-14)
        return ClassEstimates(value, *wilson_bounds(value, rows), variance, 0 * value, effects)

    @property
    def share(self) -> "Share":
        """The share that the formula is a function of, which here is itself."""
        return self

    def __call__(self, binary: OneVsRest) -> Measured:
        if binary.flagged is None:
            return undefined(NO_DECISIONS)
        share = binary.proportion(self.part, self.whole)
        return (
            Measured(share.estimate, share.influence) if share.total else undefined(self.if_empty)
        )


@dataclass(frozen=True)
class FScore(OfOutcomes):
    """F is 2J / (1 + J) of a share J, which for F1 is TP / (TP + FP + FN) and so takes Wilson."""

    beta: float

    @property
    def share(self) -> Share:
        on_false_alarms = 2 / (1 + self.beta**2)
        union = Counts(tp=1, fp=on_false_alarms, fn=2 - on_false_alarms)
        return Share(Counts(tp=1), union, "no-positives-at-all")

    def of(self, counts: Counts) -> float | None:
        overlap = self.share.of(counts)
        return None if overlap is None else 2 * overlap / (1 + overlap)

    def of_each(self, counts: Floats) -> Floats:
        overlap = self.share.of_each(counts)
        return 2 * overlap / (1 + overlap)

    def measure_each(self, counts: Floats) -> ClassEstimates:
        overlap = self.share.measure_each(counts)
        value, low, high = (2 * j / (1 + j) for j in overlap[:3])
        slope = 2 / (1 + overlap.value) ** 2
        variance, effects = overlap.variance * slope**2, overlap.effects * slope[:, None]
        return ClassEstimates(value, low, high, variance, overlap.optimism, effects)

    def __call__(self, binary: OneVsRest) -> Measured:
        share = self.share(binary)
        if (overlap := share.estimate.value) is None:
            return share
        found = transformed(share, lambda j: 2 * j / (1 + j), slope=2 / (1 + overlap) ** 2)
        return Measured(bounded(*unpack(found.estimate), "wilson-jaccard"), found.influence)


def from_rates(
    formula: Callable[[Counts], float | None],
    binary: OneVsRest,
    limits: Limits,
    base_rate: float | None = None,
) -> Estimate | None:
    """Returns a formula of the counts with its interval, at the rows' or an exact base rate."""
    parts = binary.rates if base_rate is None else binary.rates[1:]
    fixed = [] if base_rate is None else [base_rate]
    centre = [part.value for part in parts]
    value = formula(binary.counts if base_rate is None else Counts.at(*fixed, *centre))
    if value is None:
        return None
    shifts = np.zeros((len(parts), 2))
    for index, part in enumerate(parts):
        for side, bound in enumerate(unpack(part.estimate)[1:]):
            inside = min(max(bound, 1e-12), 1 - 1e-12)  # so that neither class vanishes
            rates = [*fixed, *centre[:index], inside, *centre[index + 1 :]]
            moved = formula(Counts.at(*rates))
            shifts[index, side] = 0.0 if moved is None else moved - value
    low, high = bounds_from_shifts(value, shifts, parts)
    return bounded(value, max(low, limits[0]), min(high, limits[1]), "mover-wilson")


@dataclass(frozen=True)
class OfCounts(OfOutcomes):
    """A formula of all four counts, whose interval combines those of the rates behind them."""

    formula: Callable[[Counts], float]
    limits: Limits

    def of(self, counts: Counts) -> float:
        return self.formula(counts)

    def __call__(self, binary: OneVsRest) -> Measured:
        if binary.flagged is None:
            return undefined(NO_DECISIONS)
        if not binary.has_both_classes:
            return undefined(lacks_a_class(binary.positive_rows).reason)
        estimate = from_rates(self.formula, binary, self.limits)
        assert estimate is not None
        counts = np.array(binary.counts)
        effect = np.zeros(4)
        for cell in np.flatnonzero(counts):
            step = np.eye(4)[cell] * counts[cell] * _STEP
            change = self.formula(Counts(*counts + step)) - self.formula(Counts(*counts - step))
            effect[cell] = change / (2 * step[cell])
        return Measured(estimate, Influence(binary.design, effect, binary.cells))


@dataclass(frozen=True)
class OfRanking:
    """An area under a curve, which the order of the scores fixes."""

    area: Callable[[Placements], Measured]
    measure_each: Callable[[ClassPlacements], ClassEstimates] | None = None  # for many at once

    def of(self, placed: Placements | Undefined) -> Measured:
        return undefined(placed.reason) if isinstance(placed, Undefined) else self.area(placed)

    def __call__(self, binary: OneVsRest) -> Measured:
        if self not in binary.areas:
            binary.areas[self] = self.of(binary.placements)
        return binary.areas[self]
