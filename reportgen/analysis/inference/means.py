"""A metric's mean over runs, which share their rows, and over folds, which share none."""

import math
import statistics
from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import itemgetter

import numpy as np
from scipy import special

from reportgen.analysis.inference.design import Design
from reportgen.analysis.inference.influence import Influence, Z
from reportgen.analysis.inference.intervals import (
    Limits,
    Measured,
    SeedVariance,
    bounded,
    undefined,
    unpack,
)
from reportgen.chunks import whole
from reportgen.predictions import Floats, Ints
from reportgen.results.estimates import Estimate
from reportgen.results.parts import Spread


@dataclass(eq=False)
class Mean:
    """A metric's mean over runs or folds, gathered so that one part at a time is in memory."""

    design: Design
    rows: int
    estimates: list[Estimate] = field(default_factory=list)
    _variances: list[float] = field(default_factory=list)
    _understated: float = 0.0  # a variance from n rows is too small by 1 / (n - 1)
    _optimism: float = 0.0
    _effects: Floats | None = None
    _base: Floats | None = None

    def add(self, measured: Measured, rows: Ints | slice = slice(None)) -> None:
        self.estimates.append(measured.estimate)
        self._optimism += measured.optimism
        if not (influence := measured.influence):
            return
        self._variances.append(influence.variance)
        self._understated += influence.variance / max(1.0, influence.carriers - 1)
        if self._effects is None:
            self._effects = np.zeros(self.rows)
        influence = influence.of_whole_rows(self.rows if isinstance(rows, slice) else len(rows))
        self._effects[rows] += whole(influence.row_effects)
        if influence.base is not None and not self.design.plain:
            if self._base is None:
                self._base = np.zeros(self.rows)
            self._base[rows] = np.maximum(self._base[rows], whole(influence.by_row(influence.base)))

    @property
    def is_defined(self) -> bool:
        return all(estimate.value is not None for estimate in self.estimates)

    @property
    def sd(self) -> float:
        return float(np.std([unpack(estimate)[0] for estimate in self.estimates], ddof=1))

    @property
    def _influence(self) -> Influence | None:
        if self._effects is None or len(self._variances) < len(self.estimates):
            return None
        return Influence(self.design, self._effects / len(self.estimates), None, self._base)

    def _undefined(self, reason: str) -> Measured:
        """Returns no mean: one of the others would flatter a model that sometimes flags nobody."""
        if any(estimate.value is not None for estimate in self.estimates):
            return undefined(reason)
        return Measured(self.estimates[0])

    def _estimate(self, down: float, up: float, limits: Limits, method: str) -> Estimate:
        value = float(np.mean([unpack(estimate)[0] for estimate in self.estimates]))
        low, high = max(limits[0], value - down), min(limits[1], value + up)
        levels = [item.no_skill for item in self.estimates if item.no_skill is not None]
        no_skill = float(np.mean(levels)) if levels else None
        return bounded(value, low, high, method).model_copy(update={"no_skill": no_skill})

    def over_runs(self, limits: Limits) -> Measured:
        """
        Returns the mean over runs. An example's repeats count as one row, with their mean
        influence. What the runs differ by beyond their rows' own noise is the luck of the seed, and
        widens the interval.
        """
        if not self.is_defined:
            return self._undefined("undefined-in-a-run")
        values, lows, highs = np.array([unpack(estimate) for estimate in self.estimates]).T
        runs, influence = len(values), self._influence
        of_one = float(np.mean(self._variances)) if influence else 0.0
        of_mean = min(of_one, influence.variance) if influence else 0.0
        spread = self.sd**2 / runs
        luck = SeedVariance(max(0.0, spread - (of_one - of_mean) / (runs - 1)), runs, spread)
        student = float(special.stdtrit(runs - 1, 0.975))

        def margin(of_each: Floats) -> float:
            # One run's interval, with its allowance for a small sample, less what averaging saves.
            variance = float(np.mean(of_each) / Z) ** 2
            if of_one:
                variance = max(variance - (of_one - of_mean), variance * of_mean / of_one)
            # Each part takes its own quantile (Banerjee 1961): a few runs can agree by chance.
            return math.sqrt(Z**2 * variance + luck.variance * student**2)

        estimate = self._estimate(margin(values - lows), margin(highs - values), limits, "runs")
        return Measured(estimate, influence, luck=luck)

    def over_folds(self, limits: Limits) -> Measured:
        """
        Returns the mean over folds, from each row's influence within its fold (LeDell, Petersen and
        van der Laan 2015). The folds' own spread is no guide: it rests on few values, and their
        models share training rows.
        """
        if not self.is_defined:
            return self._undefined("undefined-in-a-fold")
        values, lows, highs = np.array([unpack(estimate) for estimate in self.estimates]).T
        folds, influence = len(values), self._influence
        optimism = self._optimism / folds

        def margin(of_each: Floats) -> float:
            variances = (of_each / Z) ** 2
            if not influence:
                return Z * math.sqrt(variances.sum()) / folds
            # Each fold's own interval allows for its being small.
            excess = max(self._understated, np.maximum(variances - self._variances, 0).sum())
            return Z * math.sqrt(influence.variance + excess / folds**2)

        down = margin(np.maximum(values - lows - optimism, 0)) + optimism
        return Measured(self._estimate(down, margin(highs - values), limits, "folds"), influence)


def spread_of(runs: Mapping[str, Estimate], limits: Limits, mean: Estimate | None) -> Spread:
    """
    Returns one figure over the runs, from their own intervals unless its `mean` is known. The runs
    share their rows, so that noise is taken to stay whole, and their scatter is added to it.
    """
    values = {name: item.value for name, item in runs.items() if item.value is not None}
    if len(values) < len(runs):
        reason = "undefined-in-a-run" if values else next(iter(runs.values())).reason
        return Spread(value=None, reason=reason)
    value = statistics.fmean(values.values())
    (lowest_run, lowest), *_, (highest_run, highest) = sorted(values.items(), key=itemgetter(1))
    ends = Spread(
        value=value, lowest=lowest, lowest_run=lowest_run, highest=highest, highest_run=highest_run
    )
    if any(item.low is None for item in runs.values()):
        return ends
    _, low, high = np.mean([unpack(item) for item in runs.values()], axis=0).tolist()
    student = float(special.stdtrit(len(runs) - 1, 0.975))
    scatter = student * statistics.stdev(values.values()) / math.sqrt(len(runs))
    down, up = math.hypot(value - low, scatter), math.hypot(high - value, scatter)
    mean = mean or bounded(value, max(limits[0], value - down), min(limits[1], value + up), "runs")
    _, least, most = unpack(mean)
    steady = {"steady_low": max(least, low), "steady_high": min(most, high)}
    return ends.model_copy(update=dict(mean) | steady)
