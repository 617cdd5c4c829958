"""Macro and weighted averages of a metric, gathered one class at a time."""

import math

import numpy as np

from reportgen.analysis.inference.influence import Design, Influence, Z
from reportgen.analysis.inference.intervals import Measured, bounded, undefined, unpack
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.metrics.formulas import OfOutcomes, with_no_skill
from reportgen.analysis.metrics.jackknife import Jackknife
from reportgen.analysis.rows.truth import TruthRows
from reportgen.chunks import whole
from reportgen.results.evaluation import Note

# A class with 0 of 20 found shows no variance, yet its recall is uncertain. Averages allow for the
# few classes whose own intervals most exceed their variance; allowing for hundreds would overstate.
_UNCERTAIN_CLASSES = 3
# From about here, benchmarks/long_tails.py finds that intervals hold the truth too seldom.
_LONE_SHARE, _SEVERAL_LONE = 0.2, 5
_LONE_BELOW = 1.5  # effective rows


class Average:
    def __init__(self, metric: Metric, weighted: bool, design: Design, rows: int) -> None:
        self._metric, self._weighted, self._design = metric, weighted, design
        self._rows_weight = design.total(rows)
        self._optimism = self._total = self._sum = self._no_skill = 0.0
        self._effects = np.zeros(rows)
        self._memberships = np.zeros(rows if weighted else 0)
        self._excess: list[tuple[float, float]] = []
        self._reason = "no-positives"
        self._bias = self._unseen_variance = 0.0
        self._lone_values: list[float] = []

    def add(self, jackknife: Jackknife, measured: Measured, is_lone: bool) -> None:
        """
        An undefined value counts as 0, so that a model gains nothing by ignoring a class. A lone
        class would leave the average with one row or group.
        """
        binary, estimate, influence = jackknife.binary, measured.estimate, measured.influence
        self._allow_for_few_rows(jackknife, measured, is_lone)
        weight = binary.base_rate if self._weighted else 1.0
        self._total += weight
        if influence is None:
            self._reason = estimate.reason or self._reason
            self._no_skill += weight * self._metric.no_skill(binary.base_rate, 0.0)
            if estimate.reason == "no-predicted-positives":  # one right answer would make it 1
                self._excess.append((0.0, (weight / Z) ** 2))
        else:
            value, low, high = unpack(estimate)
            self._sum += weight * value
            self._optimism += weight * measured.optimism
            low += min(measured.optimism, value - low)
            self._no_skill += weight * (estimate.no_skill or 0.0)
            assert influence.cells
            influence.cells.add_by_row(whole(influence.effect) * weight, self._effects)
            below, above = (((end - value) / Z) ** 2 - influence.variance for end in (low, high))
            self._excess.append((below * weight**2, above * weight**2))
        if self._weighted:
            # The classes' shares are estimates too.
            self._effects[binary.positives] += (estimate.value or 0.0) / self._rows_weight
            self._memberships[binary.positives] += 1 / self._rows_weight

    def _allow_for_few_rows(self, jackknife: Jackknife, measured: Measured, is_lone: bool) -> None:
        formula = self._metric.binary and self._metric.binary.formula
        value, influence = measured.estimate.value or 0.0, measured.influence
        if is_lone and not self._weighted:
            self._lone_values.append(value)
        elif isinstance(formula, OfOutcomes) and jackknife.binary.flagged is not None:
            if self._weighted:
                self._bias += jackknife.bias_of_weighted(formula, value)
            else:
                bias, variance = jackknife.of_value(formula, value, influence)
                self._bias += bias
                self._unseen_variance += variance

    def result(self) -> Measured:
        if not self._excess or not self._total:
            return undefined(self._reason)
        lowest, highest = self._metric.limits
        value = min(highest, self._sum / self._total)
        effects = self._effects - value * self._memberships if self._weighted else self._effects
        influence = Influence(self._design, effects / self._total)
        excess = np.sort(np.maximum(self._excess, 0), axis=0)[-_UNCERTAIN_CLASSES:].sum(axis=0)
        # The classes that were seen once stand for those that the sample missed altogether.
        without_lone = value - np.array(self._lone_values)
        excess += self._unseen_variance + without_lone @ without_lone
        down, up = (Z * math.sqrt(influence.variance + extra / self._total**2) for extra in excess)
        # The bias is itself a rough estimate, so it moves one bound out and leaves the other.
        bias = (self._bias + without_lone.sum()) / self._total
        down += self._optimism / self._total + max(0.0, bias)
        up += max(0.0, -bias)
        estimate = bounded(value, max(lowest, value - down), min(highest, value + up), "influence")
        return with_no_skill(Measured(estimate, influence), self._no_skill / self._total)


def lone_classes_note(truth: TruthRows) -> tuple[Note, ...]:
    """
    Where many classes have one row, the sample has missed many more. Nothing in it shows how the
    model does on those, so no interval of an average can allow for them.
    """
    counts = [count for count in truth.effective_counts if count or truth.task == "multilabel"]
    lone = sum(count < _LONE_BELOW for count in counts)
    if lone < max(_SEVERAL_LONE, _LONE_SHARE * len(counts)):
        return ()
    return (
        Note(code="lone-classes", details={"lone": lone, "classes": len(counts)}, warning=True),
    )
