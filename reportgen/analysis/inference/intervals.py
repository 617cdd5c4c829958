"""Closed-form 95% intervals. `benchmarks/coverage.py` measures how often they hold the truth."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from reportgen.analysis.inference.influence import Cells, Influence, Z
from reportgen.chunks import whole
from reportgen.predictions import Floats
from reportgen.results.estimates import Estimate, Metrics

Limits = tuple[float, float]
SIGNIFICANCE = 0.05
ONE_SIDED = SIGNIFICANCE / 2  # so that it asks as much as a two-sided test
_FEW_EVENTS = 3.5  # Brown, Cai and DasGupta (2001) move the bound for up to three events
# A correlation from n groups has a standard error of about 1 / sqrt(n). Shrinking by n / (n + 20)
# is the posterior mean if true ones scatter by 1 / sqrt(20), about 0.22, around 0.
_GROUPS_FOR_HALF_TRUST = 20


@dataclass(frozen=True)
class SeedVariance:
    """The variance that the choice of seeds adds to a mean over so many runs."""

    variance: float
    runs: int
    spread: float  # the runs' whole variance over their number, of which `variance` is a part


@dataclass(frozen=True, eq=False)
class Measured:
    """An estimate, with the influence that averages and comparisons build on."""

    estimate: Estimate
    influence: Influence | None = None
    optimism: float = 0.0  # how far a small sample raises the value; it adds up in an average
    luck: SeedVariance | None = None
    own_variance: float = 0.0  # that no other model on these rows shares, as from cross-fitting
    supposed: Influence | None = None  # with the heavy rows that may have gone unseen


class ClassEstimates(NamedTuple):
    """One metric for each of many classes. `effects` has a line for each, by cell or by row."""

    value: Floats
    low: Floats
    high: Floats
    variance: Floats
    optimism: Floats
    effects: Floats


@dataclass(frozen=True)
class Undefined:
    """In place of something that cannot be computed."""

    reason: str


def undefined(reason: str) -> Measured:
    return Measured(Estimate(value=None, reason=reason))


def estimates_of(measured: Mapping[str, Measured]) -> Metrics:
    return {key: item.estimate for key, item in measured.items()}


def degrees_of_freedom(variance: float, lucks: Sequence[SeedVariance], most: float = 1e9) -> float:
    """Returns Satterthwaite's (1946) degrees of freedom, where a few runs add variance."""
    unsteady = sum(luck.spread**2 / (luck.runs - 1) for luck in lucks)
    fewest = min((luck.runs - 1.0 for luck in lucks), default=most)
    return min(most, max(fewest, variance**2 / unsteady)) if unsteady > 1e-300 else most


def bounded(value: float, low: float, high: float, method: str) -> Estimate:
    """Returns an estimate whose bounds are stretched, if need be, to hold its value."""
    return Estimate(value=value, low=min(low, value), high=max(high, value), method=method)


def normal_interval(value: float, influence: Influence, method: str) -> Estimate:
    """Returns the value with an interval of ± 1.96 standard errors."""
    margin = Z * math.sqrt(influence.variance)
    estimate = bounded(value, value - margin, value + margin, method)
    return estimate.model_copy(update={"standard_error": margin / Z})


def widen_to_fitted(held_out: Estimate, fitted: Estimate) -> Estimate:
    """
    Returns the held-out estimate, with an interval that covers the fitted one's too. Cross-fitting
    measures several thresholds mixed, while the report prints one. Alone, the held-out interval
    can miss the truth about that one, one time in four.
    """
    if held_out.value is None or fitted.value is None:
        return held_out
    ends = (*unpack(held_out), *unpack(fitted))
    changes = {"low": min(ends), "high": max(ends), "method": "cross-fit-span"}
    return held_out.model_copy(update=changes)


def unpack(estimate: Estimate) -> tuple[float, float, float]:
    """Returns the value and bounds of an estimate that is known to be defined."""
    assert estimate.value is not None and estimate.low is not None and estimate.high is not None
    return estimate.value, estimate.low, estimate.high


def _wilson_low(share: float, rows: float, z: float) -> tuple[float, bool]:
    if share <= 0:
        return 0.0, False
    margin = z * math.sqrt(share * (1 - share) / rows + z * z / (4 * rows * rows))
    low = max(0.0, (share + z * z / (2 * rows) - margin) / (1 + z * z / rows))
    events = share * rows
    if events < _FEW_EVENTS and share < 1 - 1e-14:
        poisson = float(special.gammaincinv(max(events, 1e-6), 2 * special.ndtr(-z))) / rows
        return min(low, poisson), poisson < low
    return low, False


def wilson(share: float, rows: float, z: float = Z) -> Estimate:
    """
    Returns wilson's score interval. Within three events of either end, where it holds the truth as
    little as 84% of the time, the near bound is Poisson's (Brown, Cai and DasGupta 2001, section
    4.1.1).

    >>> interval = wilson(0.99, 10_000)
    >>> round(interval.low, 4), round(interval.high, 4)
    (0.9879, 0.9918)
    """
    share = min(1.0, max(0.0, share))
    low, low_moved = _wilson_low(share, rows, z)
    rest, high_moved = _wilson_low(1 - share, rows, z)
    return bounded(share, low, 1 - rest, "wilson-poisson" if low_moved or high_moved else "wilson")


def wilson_bounds(shares: Floats, rows: Floats) -> tuple[Floats, Floats]:
    """Returns `wilson` for many shares at once."""

    def low(share: Floats) -> Floats:
        margin = Z * np.sqrt(share * (1 - share) / rows + Z * Z / (4 * rows * rows))
        bound = np.maximum(0.0, (share + Z * Z / (2 * rows) - margin) / (1 + Z * Z / rows))
        few = (share > 0) & (share * rows < _FEW_EVENTS) & (share < 1 - 1e-14)
        events, place = np.unique(np.maximum((share * rows)[few], 1e-6), return_inverse=True)
        poisson = special.gammaincinv(events, 2 * special.ndtr(-Z))[place] / rows[few]
        bound[few] = np.minimum(bound[few], poisson)
        return np.minimum(bound, share)

    shares = shares.clip(0, 1)
    return low(shares), np.maximum(shares, 1 - low(1 - shares))


def equivalent_rows(share: float, influence: Influence, cautious_rows: float) -> float:
    """Returns how many independent rows would give a proportion the variance that `share` has."""
    spread = share * (1 - share)
    if spread < 1e-14:
        return cautious_rows / influence.design_effect
    variance = influence.inflated_row_variance(spread / cautious_rows)
    return spread / variance / influence.design_effect


@dataclass(frozen=True, eq=False)
class Proportion:
    """
    A weighted share of some cells among others. Each argument gives every cell's part in it.
    Cells come in pairs that split one population, such as a class's wrong and right rows.
    """

    cells: Cells
    numerator: Floats
    denominator: Floats

    @cached_property
    def total(self) -> float:
        return float(self.cells.weight @ self.denominator)

    @cached_property
    def value(self) -> float:
        return min(1.0, float(self.cells.weight @ self.numerator) / self.total)

    @cached_property
    def influence(self) -> Influence:
        effect = (self.numerator - self.value * self.denominator) / self.total
        return Influence(self.cells.design, effect, self.cells, self.denominator)

    @cached_property
    def rows(self) -> float:
        """The number of equal, independent rows that would give it the same variance."""
        cautious = self.influence.base_rows
        if self.cells.design.weights is not None:
            # False alarms that were not seen would have had the weights of the negatives that were.
            sides = (self.numerator, self.denominator - self.numerator)
            hit, miss = (self._heaviest(side) for side in sides)
            expected = (1 - self.value) * hit + self.value * miss
            cautious = min(cautious, self.total / expected) if expected else cautious
        return equivalent_rows(self.value, self.influence, cautious)

    def _heaviest(self, side: Floats) -> float:
        pairs = (self.cells.weight, self.cells.weight_squared)
        weight, squared = (np.repeat(values[0::2] + values[1::2], 2) for values in pairs)
        return float(np.max(side * squared / np.where(weight, weight, 1)))

    @cached_property
    def estimate(self) -> Estimate:
        return wilson(self.value, self.rows)

    def p_value_above(self, share: float) -> float:
        """Returns the exact one-sided binomial p-value that the proportion is above `share`."""
        if self.value <= 0:
            return 1.0
        events = self.value * self.rows
        return float(special.betainc(events, self.rows - events + 1, share))


def bounds_from_shifts(
    value: float, shifts: Floats, parts: Sequence[Proportion]
) -> tuple[float, float]:
    """
    Returns the bounds of a function of proportions, from how far it shifts at each one's two bounds
    (Zou and Donner's method of variance estimates recovery, 2008).
    """
    together, lengths = np.zeros((len(parts), len(parts))), np.ones(len(parts))
    if (products := parts[0].cells.products) is not None:
        effects = np.array([whole(part.influence.effect) for part in parts])
        together = effects @ products @ effects.T
        lengths = np.sqrt(np.maximum(together.diagonal(), 0))
        # Where the groups' sums cancel, only the rounding of these products is left.
        scales = np.sqrt((np.abs(effects) @ products * np.abs(effects)).sum(axis=1))
        lengths = np.where(lengths > np.maximum(1e-14, 1e-7 * scales), lengths, np.inf)
        # With few groups the correlation is mostly noise, so it is shrunk towards none.
        groups = min(part.rows for part in parts)
        together *= groups / (groups + _GROUPS_FOR_HALF_TRUST)
    elif (design := parts[0].cells.design).strata and design.strata.narrows:
        rows = [part.influence.row_effects for part in parts]
        together = -np.array([[design.saved_by_strata(a, b) for a in rows] for b in rows])
        lengths = np.sqrt([part.influence.variance or np.inf for part in parts])
    rising = np.sign(shifts[:, 1] - shifts[:, 0])
    correlation = together * np.outer(rising / lengths, rising / lengths)
    np.fill_diagonal(correlation, 1.0)
    down, up = np.minimum(shifts.min(axis=1), 0), np.maximum(shifts.max(axis=1), 0)
    below, above = (math.sqrt(max(0.0, own @ correlation @ own)) for own in (down, up))
    return value - below, value + above


def gamma_interval(mean: float, variance: float, one_more: float) -> Estimate:
    """
    Returns a gamma interval for a mean of skewed losses. The upper bound allows for one more bad
    row than was seen, which would add `one_more` to the mean (Fay and Feuer 1997).
    """

    def quantile(centre: float, spread: float, level: float) -> float:
        if centre <= 0 or spread <= centre**2 * 1e-24:
            return centre
        return float(special.gammaincinv(centre**2 / spread, level)) * spread / centre

    low = quantile(mean, variance, 0.025)
    return bounded(mean, low, quantile(mean + one_more, variance + one_more**2, 0.975), "gamma")


def rounded_up(rows: float) -> int:
    """
    Returns a number of rows to collect, rounded up to two digits.

    >>> rounded_up(28.4), rounded_up(1234), rounded_up(0.2)
    (29, 1300, 1)
    """
    step: int = 10 ** max(0, math.floor(math.log10(rows) + 1e-9) - 1)
    return max(1, math.ceil(rows / step - 1e-9)) * step


def holm(p_values: Sequence[float]) -> list[float]:
    """
    Returns holm's adjustment for several tests.

    >>> holm([0.01, 0.04, 0.03])
    [0.03, 0.06, 0.06]
    """
    order = np.argsort(p_values)
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(1.0, np.maximum.accumulate(scaled))
    return [float(p) for p in adjusted]
