"""Macro and weighted averages of a metric, gathered one class at a time."""

import math

import numpy as np

from reportgen.analysis.inference.influence import Design, Influence, Z
from reportgen.analysis.inference.intervals import Measured, bounded, undefined, unpack
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.metrics.formulas import with_no_skill
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.chunks import whole

# A class with 0 of 20 found shows no variance, yet its recall is uncertain. Averages allow for the
# few classes whose own intervals most exceed their variance; allowing for hundreds would overstate.
_UNCERTAIN_CLASSES = 3


class Average:
    def __init__(self, metric: Metric, weighted: bool, design: Design, rows: int) -> None:
        self._metric, self._weighted, self._design = metric, weighted, design
        self._rows_weight = design.total(rows)
        self._optimism = self._total = self._sum = self._no_skill = 0.0
        self._effects = np.zeros(rows)
        self._memberships = np.zeros(rows if weighted else 0)
        self._excess: list[tuple[float, float]] = []
        self._reason = "no-positives"

    def add(self, binary: OneVsRest, measured: Measured) -> None:
        """An undefined value counts as 0, so that a model gains nothing by ignoring a class."""
        estimate, influence = measured.estimate, measured.influence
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

    def result(self) -> Measured:
        if not self._excess or not self._total:
            return undefined(self._reason)
        lowest, highest = self._metric.limits
        value = min(highest, self._sum / self._total)
        effects = self._effects - value * self._memberships if self._weighted else self._effects
        influence = Influence(self._design, effects / self._total)
        excess = np.sort(np.maximum(self._excess, 0), axis=0)[-_UNCERTAIN_CLASSES:].sum(axis=0)
        down, up = (Z * math.sqrt(influence.variance + extra / self._total**2) for extra in excess)
        down += self._optimism / self._total
        estimate = bounded(value, max(lowest, value - down), min(highest, value + up), "influence")
        return with_no_skill(Measured(estimate, influence), self._no_skill / self._total)
