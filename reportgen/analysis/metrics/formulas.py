"""The shapes that a metric's formula can take. Each brings its own interval method."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.inference.influence import Design, Influence
from reportgen.analysis.inference.intervals import (
    Measured,
    bounded,
    combine,
    gamma_interval,
    undefined,
    unpack,
)
from reportgen.analysis.rows.one_vs_rest import Counts, OneVsRest
from reportgen.analysis.rows.placements import Placements
from reportgen.chunks import Values, largest, mapped, whole
from reportgen.results.evaluation import Estimate

NO_DECISIONS = "no-decision-rule"


@dataclass(frozen=True)
class Share:
    """Some outcomes as a share of others, with Wilson's interval."""

    part: Counts
    whole: Counts
    if_empty: str = "no-rows"

    def of(self, counts: Counts) -> float | None:
        whole = float(np.dot(self.whole, counts))
        return float(np.dot(self.part, counts)) / whole if whole else None

    def __call__(self, binary: OneVsRest) -> Measured:
        if binary.flagged is None:
            return undefined(NO_DECISIONS)
        share = binary.proportion(self.part, self.whole)
        return (
            Measured(share.estimate, share.influence) if share.total else undefined(self.if_empty)
        )


@dataclass(frozen=True)
class FScore:
    """F is 2J / (1 + J) of a share J, which for F1 is TP / (TP + FP + FN) and so takes Wilson."""

    beta: float

    def __call__(self, binary: OneVsRest) -> Measured:
        on_false_alarms = 2 / (1 + self.beta**2)
        union = Counts(tp=1, fp=on_false_alarms, fn=2 - on_false_alarms)
        share = Share(Counts(tp=1), union, "no-positives-at-all")(binary)
        if (influence := share.influence) is None:
            return share
        overlap, low, high = unpack(share.estimate)
        value, low, high = (2 * j / (1 + j) for j in (overlap, low, high))
        effect = whole(influence.effect) * 2 / (1 + overlap) ** 2
        return Measured(
            bounded(value, low, high, "wilson-jaccard"),
            Influence(binary.design, effect, influence.cells, influence.base),
        )


def from_rates(
    formula: Callable[[Counts], float | None],
    binary: OneVsRest,
    limits: tuple[float, float],
    base_rate: float | None = None,
) -> Estimate | None:
    """Any formula of the counts, at this sample's base rate or at one that is given as exact."""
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
    low, high = combine(value, shifts, parts)
    return bounded(value, max(low, limits[0]), min(high, limits[1]), "mover-wilson")


@dataclass(frozen=True)
class OfCounts:
    """A formula of all four counts, whose interval combines those of the rates behind them."""

    formula: Callable[[Counts], float]
    limits: tuple[float, float]

    def __call__(self, binary: OneVsRest) -> Measured:
        if binary.flagged is None:
            return undefined(NO_DECISIONS)
        if not binary.has_both_classes:
            return undefined("no-negatives" if binary.positive_rows else "no-positives")
        estimate = from_rates(self.formula, binary, self.limits)
        assert estimate is not None
        counts = np.array(binary.counts)
        effect = np.zeros(4)
        for cell in np.flatnonzero(counts):
            step = np.eye(4)[cell] * counts[cell] * 1e-4
            change = self.formula(Counts(*counts + step)) - self.formula(Counts(*counts - step))
            effect[cell] = change / (2 * step[cell])
        return Measured(estimate, Influence(binary.design, effect, binary.cells))


@dataclass(frozen=True)
class OfRanking:
    """An area under a curve, which the order of the scores fixes."""

    area: Callable[[Placements], Measured]

    def of(self, placed: Placements | str) -> Measured:
        return undefined(placed) if isinstance(placed, str) else self.area(placed)

    def __call__(self, binary: OneVsRest) -> Measured:
        return self.of(binary.placements)


def mean_loss(losses: Values, design: Design, bad_row: float, highest: float) -> Measured:
    total, mean = design.total(len(losses)), design.mean(losses)
    influence = Influence(design, mapped(lambda own: (own - mean) / total, losses))
    rows = influence.base_rows / influence.design_effect
    value, low, high = unpack(gamma_interval(mean, influence.variance, bad_row / rows))
    return Measured(bounded(value, low, min(high, highest), "gamma"), influence)


def brier(of_truth: Values, design: Design) -> Measured:
    return mean_loss(mapped(lambda own: (1 - own) ** 2, of_truth), design, 1, 1)


def log_loss(of_truth: Values, design: Design) -> Measured:
    """From the probability given to what was true: in nats, clipped at float64's epsilon."""
    epsilon = np.finfo(np.float64).eps
    losses = mapped(lambda own: -np.log(own.clip(epsilon, 1 - epsilon)), of_truth)
    return mean_loss(losses, design, max(largest(losses), math.log(2)), math.inf)


def without_probabilities(has_scores: bool) -> Measured:
    return undefined("not-probabilities" if has_scores else "no-scores")


@dataclass(frozen=True)
class OfProbabilities:
    """A loss on the probability that the model gave to each row's true class."""

    loss: Callable[[Values, Design], Measured]

    def __call__(self, binary: OneVsRest) -> Measured:
        if (probabilities := binary.probabilities) is None:
            return without_probabilities(binary.scores is not None)
        of_truth = mapped(lambda y, p: np.abs(~y - p), binary.is_positive, probabilities)
        return self.loss(of_truth, binary.design)
