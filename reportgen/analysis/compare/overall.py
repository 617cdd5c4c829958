"""
A metric's mean over several data sets, and the difference between two models' means.

The rows' noise is each data set's own, so it averages out. A seed that is lucky on one data set
tends to be lucky on all, so its luck does not. `benchmarks/zoo_ties.py` measures the result.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from reportgen.analysis.compare import comparison
from reportgen.analysis.compare.contenders import Entrant
from reportgen.analysis.inference.differences import Difference, seed_variances_of
from reportgen.analysis.inference.influence import Influence, Z
from reportgen.analysis.inference.intervals import (
    Measured,
    SeedVariance,
    bounded,
    degrees_of_freedom,
    unpack,
)
from reportgen.analysis.metrics.declaration import Metric, limits_by_key
from reportgen.predictions import Floats
from reportgen.results.estimates import Estimate


@dataclass(frozen=True, eq=False)
class ModelOnDataSets:
    """One model on each data set. Those with equal `examples` hold the same rows, in one order."""

    entrants: Sequence[Entrant]
    examples: Sequence[Hashable]
    key: str

    @property
    def measured(self) -> list[Measured]:
        return [entrant.measured[self.key] for entrant in self.entrants]

    @property
    def value(self) -> float:
        return float(np.mean([unpack(item.estimate)[0] for item in self.measured]))

    def effects(self, index: int) -> Floats:
        """Returns each independent unit's influence on one data set's value."""
        influence: Influence | None = self.measured[index].influence
        assert influence
        return influence.unit_effects

    @property
    def luck(self) -> SeedVariance | None:
        lucks = [item.luck for item in self.measured]
        known = [luck for luck in lucks if luck]
        if not known:
            return None
        labels = {frozenset(run.label for run in entrant.runs) for entrant in self.entrants}
        if len(labels) > 1:
            return _wholly_shared(known, len(lucks))
        by_run = np.mean([self._by_run(entrant) for entrant in self.entrants], axis=0)
        spread = float(np.var(by_run, ddof=1)) / len(by_run)
        of_rows = sum(luck.spread - luck.variance for luck in known) / len(known) ** 2
        return SeedVariance(max(0.0, spread - of_rows), len(by_run), spread)

    def _by_run(self, entrant: Entrant) -> list[float]:
        runs = sorted(entrant.runs, key=lambda run: run.label)
        return [unpack(run.metrics[self.key])[0] for run in runs]


def _wholly_shared(known: Sequence[SeedVariance], datasets: int) -> SeedVariance:
    """
    Returns the seed's variance for runs that cannot be matched across the data sets. They are taken
    to share all their luck. A data set with a single run is given the most that one run shows on
    any other.
    """
    of_one_run = max(luck.spread * luck.runs for luck in known)
    deviations = sum(math.sqrt(luck.spread) for luck in known)
    spread = ((deviations + (datasets - len(known)) * math.sqrt(of_one_run)) / datasets) ** 2
    return SeedVariance(spread, min(luck.runs for luck in known), spread)


def _correlations(model: ModelOnDataSets, other: ModelOnDataSets | None = None) -> Floats:
    """Returns the correlations of the data sets' errors. Copies of the same rows err together."""
    found = np.eye(len(model.examples))
    for examples in set(model.examples):
        alike = [at for at, own in enumerate(model.examples) if own == examples]
        if len(alike) == 1:
            continue
        effects = [model.effects(at) - (other.effects(at) if other else 0) for at in alike]
        block = np.ones((len(alike), len(alike)))
        if len(set(map(len, effects))) == 1:
            products = np.inner(effects, effects)
            scale = np.sqrt(np.outer(products.diagonal(), products.diagonal()))
            np.divide(products, scale, out=block, where=scale > 1e-28)
        found[np.ix_(alike, alike)] = block.clip(0, 1)
    return found


def _error(
    margins: Floats, correlations: Floats, lucks: Sequence[SeedVariance]
) -> tuple[float, float]:
    """
    Returns the mean's standard error and its degrees of freedom. Each data set's margin already
    allows for its being small, so only the runs are counted here.
    """
    errors = margins / Z / len(margins)
    variance = float(errors @ correlations @ errors) + sum(luck.variance for luck in lucks)
    return math.sqrt(variance), degrees_of_freedom(variance, lucks)


def _margin(error: float, freedom: float) -> float:
    return float(special.stdtrit(freedom, 0.975)) * error


def mean(model: ModelOnDataSets, metric: Metric) -> Estimate:
    """Returns the metric's mean over the data sets, with its interval."""

    def of_one_run(entrant: Entrant) -> Floats:
        """Returns its margins below and above, without the seed's luck, which is added once."""
        estimates = [run.metrics[model.key] for run in entrant.runs]
        ends = np.array([unpack(e) for e in estimates or [entrant.measured[model.key].estimate]])
        return np.asarray(np.abs(ends[:, 1:] - ends[:, :1]).mean(axis=0))

    correlations, lucks = _correlations(model), list(filter(None, [model.luck]))
    sides = np.array([of_one_run(entrant) for entrant in model.entrants]).T
    down, up = (_margin(*_error(side, correlations, lucks)) for side in sides)
    lowest, highest = zip(
        *(limits_by_key([metric], item.model_rows.task)[model.key] for item in model.entrants),
        strict=True,
    )
    value = model.value
    return bounded(value, max(min(lowest), value - down), min(max(highest), value + up), "datasets")


def difference(new: ModelOnDataSets, old: ModelOnDataSets, metric: Metric) -> Difference | None:
    """Returns the test of the mean of the paired differences on each data set."""
    if len(new.entrants) == 1:
        return comparison.difference(new.entrants[0], old.entrants[0], new.key, metric)

    def without_luck(entrant: Entrant) -> Entrant:
        return replace(entrant, measured={new.key: replace(entrant.measured[new.key], luck=None)})

    margins = []
    for ours, theirs in zip(new.entrants, old.entrants, strict=True):
        found = comparison.difference(without_luck(ours), without_luck(theirs), new.key, metric)
        if found is None:
            return None
        value, low, high = unpack(found.estimate)
        margins.append(max(high - value, value - low))
    lucks = seed_variances_of(
        *(Measured(Estimate(value=side.value), luck=side.luck) for side in (new, old))
    )
    error, freedom = _error(np.array(margins), _correlations(new, old), lucks)
    change, margin = new.value - old.value, _margin(error, freedom)
    p_value = 2 * float(special.stdtr(freedom, -abs(change) / error)) if error else 1.0
    estimate = bounded(change, change - margin, change + margin, "paired-datasets")
    return Difference(estimate, p_value, p_value).within(
        metric.limits_in(new.entrants[0].model_rows.task)
    )
