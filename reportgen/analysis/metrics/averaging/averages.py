"""Macro and weighted averages of a metric."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from reportgen.analysis.inference.design import Design
from reportgen.analysis.inference.influence import Influence, Z
from reportgen.analysis.inference.intervals import Measured, bounded, undefined, unpack
from reportgen.analysis.metrics.averaging.jackknife import Jackknife
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.metrics.formulas import OfOutcomes, with_no_skill
from reportgen.analysis.rows.truth import TruthRows
from reportgen.chunks import whole
from reportgen.predictions import Floats, Ints
from reportgen.results.data import Note

# A class with 0 of 20 found shows no variance, yet its recall is uncertain. Averages allow for the
# few classes whose own intervals most exceed their variance; allowing for hundreds would overstate.
_UNCERTAIN_CLASSES = 3
# From about here, benchmarks/long_tails.py finds that intervals hold the truth too seldom.
_LONE_SHARE, _SEVERAL_LONE = 0.2, 5
_LONE_BELOW = 1.5  # effective rows


class ClassTerm(NamedTuple):
    """What one class brings to an average. An undefined value counts as 0, with no interval."""

    share: float  # of the rows
    no_skill: float
    is_lone: bool  # it would leave the average with one row or group
    is_defined: bool
    could_be_one: bool  # undefined, but one right answer would make it 1
    value: float = 0.0
    low: float = 0.0
    high: float = 0.0
    variance: float = 0.0
    optimism: float = 0.0
    bias: float = 0.0  # these three are the jackknife's
    unseen_variance: float = 0.0
    weighted_bias: float = 0.0


@dataclass(eq=False)
class Average:
    """A metric on the classes that count, from which its macro and weighted averages follow."""

    metric: Metric
    design: Design
    rows: int
    reason: str = "no-positives"
    terms: list[Any] = field(default_factory=list)  # a ClassTerm, or an array of one to a line

    def __post_init__(self) -> None:
        self.effects, self.weighted_effects, self.memberships = np.zeros((3, self.rows))

    def add(self, jackknife: Jackknife, measured: Measured, is_lone: bool) -> None:
        binary, estimate, influence = jackknife.binary, measured.estimate, measured.influence
        rows, coverage = binary.design.origin, 1.0
        if rows is not None:
            coverage = binary.design.total(len(rows)) / self.design.total(self.rows)
        share, value = binary.base_rate * coverage, estimate.value or 0.0
        if influence is None:
            self.reason = estimate.reason or self.reason
            could_be_one = estimate.reason == "no-predicted-positives"
            no_skill = self.metric.no_skill(binary.base_rate, 0.0)
            term = ClassTerm(share, no_skill, is_lone, False, could_be_one)
        else:
            found = (*unpack(estimate), influence.variance_in_strata, measured.optimism)
            term = ClassTerm(share, estimate.no_skill or 0.0, is_lone, True, False, *found)
            assert influence.cells
            influence.cells.add_by_row(whole(influence.effect), self.effects)
            influence.cells.add_by_row(whole(influence.effect) * share, self.weighted_effects)
        if isinstance(formula := self.metric.formula, OfOutcomes) and binary.flagged is not None:
            bias, unseen = jackknife.of_value(formula, value, influence)
            weighted = jackknife.bias_of_weighted(formula, value) * coverage
            term = term._replace(bias=bias, unseen_variance=unseen, weighted_bias=weighted)
        self.terms.append(term)
        self.add_members(binary.positives if rows is None else rows[binary.positives], value)

    def add_members(self, rows: Ints, values: Floats | float) -> None:
        """Adds the effect of the classes' shares, which are estimates too, on the weighted mean."""
        total = self.design.total(self.rows)
        np.add.at(self.weighted_effects, rows, values / total)
        np.add.at(self.memberships, rows, 1 / total)

    def result(self, weighted: bool) -> Measured:
        table = np.vstack(self.terms or [np.empty((0, len(ClassTerm._fields)))]).astype(float)
        each: Any = ClassTerm(*table.T)
        weights = each.share if weighted else np.ones(len(table))
        if not (each.is_defined.any() or each.could_be_one.any()) or not (total := weights.sum()):
            return undefined(self.reason)
        lowest, highest = self.metric.limits
        value = min(highest, float(weights @ each.value / total))
        effects = self.weighted_effects - value * self.memberships if weighted else self.effects
        influence = Influence(self.design, effects / total)
        variance = influence.variance_in_strata
        low = each.low + np.minimum(each.optimism, each.value - each.low)
        ends = np.array([low - each.value, each.high - each.value + each.could_be_one])
        excess = np.maximum((ends / Z) ** 2 - each.variance, 0) * weights**2
        excess = np.sort(excess, axis=1)[:, -_UNCERTAIN_CLASSES:].sum(axis=1)
        bias = each.weighted_bias.sum()
        if not weighted:
            # The classes that were seen once stand for those that the sample missed altogether.
            is_lone = each.is_lone > 0
            without_lone = value - each.value[is_lone]
            excess += each.unseen_variance[~is_lone].sum() + without_lone @ without_lone
            bias = each.bias[~is_lone].sum() + without_lone.sum()
        down, up = (Z * math.sqrt(variance + extra / total**2) for extra in excess)
        # The bias is itself a rough estimate, so it moves one bound out and leaves the other.
        down += (weights @ each.optimism + max(0.0, bias)) / total
        up += max(0.0, -bias) / total
        estimate = bounded(value, max(lowest, value - down), min(highest, value + up), "influence")
        return with_no_skill(Measured(estimate, influence), weights @ each.no_skill / total)


def lone_classes_note(truth: TruthRows) -> tuple[Note, ...]:
    """
    Returns a warning if many classes have one row, since the sample has then missed many more.
    Nothing in it shows how the model does on those, so no interval of an average can allow for
    them.
    """
    counts = [count for count in truth.effective_counts if count or truth.task == "multilabel"]
    lone = sum(count < _LONE_BELOW for count in counts)
    if lone < max(_SEVERAL_LONE, _LONE_SHARE * len(counts)):
        return ()
    return (
        Note(code="lone-classes", details={"lone": lone, "classes": len(counts)}, warning=True),
    )
