"""The difference between two models' values of a metric, on the same rows or on different ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from reportgen.analysis.inference.influence import Cells, Influence, Z
from reportgen.analysis.inference.intervals import (
    Limits,
    Measured,
    Proportion,
    SeedVariance,
    bounded,
    degrees_of_freedom,
    unpack,
)
from reportgen.chunks import largest, mapped, whole
from reportgen.results.estimates import Estimate
from reportgen.results.parts import without_scatter

_FEW_CARRIERS = 5  # the usual rule of thumb for trusting a normal approximation to a count
_NORMAL_SPREAD = 1_000  # events. Such a count is as good as normal, and has too many tables to sum
_FEW_CELLS = 64  # crossed cells; their numbers must fit the rows' one-byte codes


@dataclass(frozen=True)
class Difference:
    """A difference and its tests. Verdicts rest on `p_cautious`, which allows for few rows."""

    estimate: Estimate
    p_value: float
    p_cautious: float

    def within(self, limits: Limits) -> "Difference":
        """Returns it with its interval cut to what two values within these limits can differ by."""
        (value, low, high), widest = unpack(self.estimate), limits[1] - limits[0]
        ends = {"low": min(value, max(low, -widest)), "high": max(value, min(high, widest))}
        return replace(self, estimate=self.estimate.model_copy(update=ends))


def _p_two_sided(difference: float, variance: float, freedom: float = math.inf) -> float:
    """Returns the two-sided p-value of Student's t."""
    if abs(difference) < 1e-12 or variance <= 0:
        return 1.0
    return 2 * float(special.stdtr(min(freedom, 1e9), -abs(difference) / math.sqrt(variance)))


def unpaired(new: Estimate, old: Estimate) -> Difference:
    """Returns new - old from the two intervals alone, as if the samples were independent."""
    (value, low, high), (before, old_low, old_high) = unpack(new), unpack(old)
    change = value - before
    down = math.hypot(value - low, old_high - before)
    up = math.hypot(high - value, before - old_low)
    p_value = _p_two_sided(change, ((down if change > 0 else up) / Z) ** 2)
    return Difference(bounded(change, change - down, change + up, "unpaired"), p_value, p_value)


NO_CHANGE = Difference(bounded(0.0, 0.0, 0.0, "identical"), 1.0, 1.0)


def without_own_scatter(found: Difference, steady: Difference, better: str | None) -> Difference:
    """
    Returns a release's change with the hopeful end of `steady`, which leaves out the scatter of the
    release's own runs. That scatter may count against it, and never for it.
    """
    (value, low, high), (_, least, most) = unpack(found.estimate), unpack(steady.estimate)
    ends = {"high": min(high, most)} if better == "higher" else {"low": max(low, least)}
    is_a_loss = (value < 0) == (better == "higher")
    tested = min(found, steady, key=lambda item: item.p_cautious) if is_a_loss else found
    return replace(tested, estimate=found.estimate.model_copy(update=ends))


def release_difference(new: Estimate, old: Estimate, better: str | None) -> Difference:
    """Returns the unpaired change, where the release's own scatter cannot count for it."""
    return without_own_scatter(unpaired(new, old), unpaired(without_scatter(new), old), better)


class CrossedCells:
    """Two models' cells crossed. A pair's count metrics all share theirs, so they are kept."""

    def __init__(self) -> None:
        self._known: dict[tuple[Cells, Cells], Cells] = {}

    def of(self, new: Cells, old: Cells) -> Cells:
        if (new, old) not in self._known:
            codes, size = new.of_row * len(old.rows) + old.of_row, len(new.rows) * len(old.rows)
            self._known[new, old] = Cells.from_codes(codes, size, new.design)
        return self._known[new, old]


def _influence_on_difference(new: Influence, old: Influence, crossings: CrossedCells) -> Influence:
    if new.design.groups is not None or old.design.groups is not None:  # as a row's parts are
        entries = min(len(new.row_effects), len(old.row_effects))
        new, old = new.of_whole_rows(entries), old.of_whole_rows(entries)
    if new.cells and old.cells and len(new.effect) * len(old.effect) <= _FEW_CELLS:
        effect = np.subtract.outer(whole(new.effect), whole(old.effect)).ravel()
        return Influence(new.design, effect, crossings.of(new.cells, old.cells))
    return Influence(new.design, mapped(np.subtract, new.row_effects, old.row_effects))


def _unseen_variance(measured: Measured) -> float:
    """Returns the variance that only the interval shows, as for a precision of 3 in 3."""
    assert measured.influence
    if measured.influence.carriers >= _FEW_CARRIERS or measured.influence is measured.supposed:
        return 0.0
    value, low, high = unpack(measured.estimate)
    return max(0.0, (max(value - low, high - value) / Z) ** 2 - measured.influence.variance)


def seed_variances_of(*sides: Measured) -> list[SeedVariance]:
    """Returns the seeds' variances. A lone run is taken to vary as the other model's runs do."""
    known = [side.luck for side in sides if side.luck]
    if len(known) != 1:
        return known
    (luck,) = known
    return [SeedVariance(luck.variance * (1 + luck.runs), luck.runs, luck.spread * (1 + luck.runs))]


def paired(
    new: Measured,
    old: Measured,
    rarest_rows: float,
    of_counts: bool,
    crossings: CrossedCells,
    folds: int = 0,
) -> Difference:
    """
    Returns new - old by paired influence functions, which for ROC-AUC is DeLong's test. The models
    of `folds` were trained on these same rows, which takes Nadeau and Bengio's (2003) allowance.
    """
    sizes = [len(side.supposed.row_effects) for side in (new, old) if side.supposed]
    if len(sizes) == 2 and sizes[0] == sizes[1]:
        new, old = (replace(side, influence=side.supposed) for side in (new, old))
    assert new.influence and old.influence
    change = unpack(new.estimate)[0] - unpack(old.estimate)[0]
    influence = _influence_on_difference(new.influence, old.influence, crossings)
    variance, method = influence.variance, "paired-influence"
    if new.estimate.standard_error is not None and new.influence.base is not None:
        variance, method = _delong_variance(influence, new.influence), "delong"
    variance += new.own_variance + old.own_variance
    cautious = variance + _unseen_variance(new) + _unseen_variance(old)
    if not of_counts:  # a few rows carry most of a ranking's variance, and so understate it
        cautious += variance / max(1.0, influence.carriers - 1)
    if of_counts or not variance:  # one more row could have gone either way
        effects = (mapped(np.abs, side.effect) for side in (new.influence, old.influence))
        cautious += max(map(largest, effects)) ** 2
    if folds > 1:
        cautious, method = cautious + variance * folds / (folds - 1), "paired-folds"
    lucks = seed_variances_of(new, old)
    cautious += sum(luck.variance for luck in lucks)
    freedom = degrees_of_freedom(cautious, lucks, max(1.0, rarest_rows - 1))
    method = "paired-runs" if lucks else method
    margin = float(special.stdtrit(freedom, 0.975)) * math.sqrt(cautious)
    p_cautious = _p_two_sided(change, cautious, freedom)
    p_value = _p_two_sided(change, variance) if method == "delong" and variance else p_cautious
    return Difference(
        bounded(change, change - margin, change + margin, method), p_value, p_cautious
    )


def _delong_variance(difference: Influence, area: Influence) -> float:
    """Returns DeLong's variance: that of the positives plus the negatives', each by n / (n - 1)."""
    assert area.base is not None and area.cells
    one_class, effects = whole(area.by_row(area.base)), difference.row_effects
    sides = [
        Influence(area.design, mapped(np.multiply, effects, base), None, base)
        for base in (one_class, 1 - one_class)
    ]
    variance = sum(side.row_variance * side.base_rows / (side.base_rows - 1) for side in sides)
    return variance * difference.design_effect


def change_from_discordant(fixed: int, broken: int, rows: int) -> Estimate:
    """Returns the change in a share of plain rows, allowing for one more either way."""
    change = (fixed - broken) / rows
    variance = (fixed + broken + 1 - rows * change**2) / rows**2
    margin = float(special.stdtrit(max(1, rows - 1), 0.975)) * math.sqrt(variance)
    return bounded(change, change - margin, change + margin, "paired-influence")


def mcnemar(discordant: Proportion) -> float:
    """Returns the exact two-sided p-value that as many rows were fixed as were broken."""
    if not discordant.total:
        return 1.0
    opposite = Proportion(
        discordant.cells, discordant.denominator - discordant.numerator, discordant.denominator
    )
    return min(1.0, 2 * min(discordant.p_value_above(0.5), opposite.p_value_above(0.5)))


def fisher_greater(first: Proportion, second: Proportion, mid_p: bool = False) -> float:
    """
    Returns Fisher's exact one-sided p-value that `first` is the larger, on effective counts where
    there are weights or groups. Lancaster's `mid_p` counts half of the table that was seen, for
    less caution with few rows.
    """
    rows, other_rows = round(first.rows), round(second.rows)
    seen = round(first.value * rows)
    events = seen + round(second.value * other_rows)
    everybody = max(2, rows + other_rows)
    expected = rows * events / everybody
    spread = math.sqrt(expected * other_rows * (1 - events / everybody) / (everybody - 1))
    if spread > _NORMAL_SPREAD:
        return float(special.ndtr((expected - seen + (0 if mid_p else 0.5)) / spread))
    reach = 40 * spread + 500  # beyond it, no chance is above the least float
    fewest = max(0, events - other_rows, expected - reach)
    most = min(rows, events, expected + reach)
    possible = np.arange(int(fewest), int(most) + 1)
    table = (possible, rows - possible, events - possible, other_rows - events + possible)
    chance = special.softmax(-sum(special.gammaln(cell + 1) for cell in table))
    counted = (possible > seen) + (possible == seen) * (0.5 if mid_p else 1)
    return min(1.0, float((chance * counted).sum()))


def ratio_of_shares(top: Estimate, bottom: Estimate) -> Estimate:
    """
    Returns the ratio of two independent shares, from their intervals (Donner and Zou 2012).
    `bottom` is not 0.

    >>> from reportgen.analysis.inference.intervals import wilson
    >>> found = ratio_of_shares(wilson(0.3, 100), wilson(0.6, 100))
    >>> found.value, round(found.low, 2), round(found.high, 2)
    (0.5, 0.35, 0.7)
    """

    def lowest(above: float, its_low: float, below: float, its_high: float) -> float:
        product, reach = above * below, its_low * (2 * above - its_low)
        root = math.sqrt(max(0.0, product**2 - reach * its_high * (2 * below - its_high)))
        return reach / (product + root) if reach else 0.0

    (above, low, high), (below, least, most) = unpack(top), unpack(bottom)
    inverse = max(lowest(below, least, above, high), 1e-9)  # a tiny weight leaves no bound
    return bounded(above / below, lowest(above, low, below, most), 1 / inverse, "mover-ratio")


def weighted_mean(estimates: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    """Returns the weighted mean of independent estimates, with an interval from theirs."""
    values, lows, highs = np.array([unpack(item) for item in estimates]).T
    shares = np.asarray(weights) / sum(weights)
    mean = float(shares @ values)
    down, up = (float(np.linalg.norm(shares * (end - values))) for end in (lows, highs))
    return bounded(mean, mean - down, mean + up, "mover")
