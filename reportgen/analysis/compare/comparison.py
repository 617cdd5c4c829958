"""Better, worse or too close to call, metric by metric."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from reportgen.analysis.compare.churn import Turnover
from reportgen.analysis.compare.primary import loss_that_matters
from reportgen.analysis.inference import differences
from reportgen.analysis.inference.differences import CrossedCells, Difference
from reportgen.analysis.inference.influence import Z
from reportgen.analysis.inference.intervals import (
    SIGNIFICANCE,
    Measured,
    bounded,
    holm,
    rounded_up,
    unpack,
)
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.metrics.registry import Registry
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.results.data import Task
from reportgen.results.estimates import Estimate
from reportgen.results.judgement import Baseline, Comparison, Unsettled
from reportgen.results.model import ModelResult

_MOST_FOR_ALL_PAIRS = 4  # six pairs; five models would make ten
_ROWS_FOR_NORMALITY = 30  # where Student's t has come within 5% of the normal
_FOUR_IN_FIVE = Z + 0.8416  # standard errors that a gap needs, to be found that often
Keys = Collection[str | None]


@dataclass(frozen=True, eq=False)
class Contender:
    """A model's rows and measured metrics, ready to be compared with another's."""

    name: str
    model_rows: ModelRows
    measured: Mapping[str, Measured]


@dataclass(frozen=True, eq=False)
class Contrast:
    """One metric of `model` less that of `against`, before allowing for the number of tests."""

    model: str
    against: str
    metric: str
    difference: Difference
    before: Estimate  # the value of `against`

    @property
    def likeness(self) -> object:
        """A key shared by contrasts that test one thing, such as recall and the miss rate."""
        value, low, high = unpack(self.difference.estimate)
        return self.model, self.against, f"{abs(value):.9g}", f"{high - low:.9g}"


def is_reference(index: int, models: int) -> bool:
    """True if later models are compared with this one: any of a few, but only the first of many."""
    return index == 0 or models <= _MOST_FOR_ALL_PAIRS


def difference(
    new: Contender, old: Contender, key: str, metric: Metric, crossings: CrossedCells | None = None
) -> Difference | None:
    """Returns the paired test of `new` less `old` in `key`: the metric, or an average of it."""
    ours, theirs = new.measured[key], old.measured[key]
    if not (ours.influence and theirs.influence):
        return None
    model_rows = new.model_rows
    rarest = min(filter(None, old.model_rows.effective_counts), default=1.0)
    if model_rows.task != "binary":  # one tiny class of many does not carry the variance
        rarest = max(rarest, min(_ROWS_FOR_NORMALITY, model_rows.rows / 2))
    of_counts = metric.needs == "decisions"
    folds = max(side.model_rows.folds for side in (new, old))
    result = differences.paired(ours, theirs, rarest, of_counts, crossings or CrossedCells(), folds)
    result = result.within(metric.limits_in(model_rows.task))
    has_undecided = any(side.model_rows.undecided is not None for side in (new, old))
    is_one_fit = not (ours.luck or theirs.luck or folds > 1)
    # McNemar's test rests on the rows that were seen to differ.
    is_one_fit = is_one_fit and not (ours.supposed or theirs.supposed)
    if key != metric.key or not (is_one_fit and metric.counts_right_rows(has_undecided)):
        return result
    rows, turnover = None, Turnover(old.model_rows.is_right, model_rows.is_right, model_rows)
    if metric.right_among != "all":
        rows = np.equal(model_rows.binary.is_positive, metric.right_among == "positives")
    p_value = turnover.mcnemar_p_value(rows)
    return Difference(result.estimate, p_value, p_value)


def compare(
    new: Contender, old: Contender, registry: Registry, also: Keys, baseline: Baseline | None = None
) -> list[Contrast]:
    """Returns the contrasts in the metrics of the table, and `also` in these."""
    crossings = CrossedCells()

    def change(key: str) -> Difference | None:
        metric, ours = registry.by_key[key], new.measured[key]
        found = difference(new, old, key, metric, crossings)
        if not (found and baseline):
            return found
        if metric.needs in baseline.unchanged:
            return differences.NO_CHANGE
        if not ours.luck:
            return found
        # With no luck of its own, it is taken to depend on its seed as the baseline does.
        steadied = replace(new, measured={key: replace(ours, luck=None)})
        steady = difference(steadied, old, key, metric, crossings) or found
        return differences.without_own_scatter(found, steady, metric.better)

    return [
        Contrast(new.name, old.name, key, found, old.measured[key].estimate)
        for key in new.measured
        if registry.is_in_table(key) or key in also
        if (found := change(key))
    ]


def compare_with_saved(
    new: ModelResult, baseline: Baseline, task: Task, registry: Registry, also: Keys
) -> list[Contrast]:
    """Returns the same contrasts as `compare`, unpaired, since a saved baseline has no rows."""
    old = baseline.saved
    assert old

    def contrast(key: str) -> Contrast:
        metric, before = registry.by_key[key], old.metrics[key]
        after, found = new.over_runs(None, key, new.metrics[key]), differences.NO_CHANGE
        if metric.needs not in baseline.unchanged:
            found = differences.release_difference(after, before, metric.better)
        return Contrast(new.name, old.name, key, found.within(metric.limits_in(task)), before)

    return [
        contrast(key)
        for key, estimate in new.metrics.items()
        if key in old.metrics and (registry.is_in_table(key) or key in also)
        if estimate.value is not None and old.metrics[key].value is not None
    ]


def conclude(
    contrasts: Sequence[Contrast],
    registry: Registry,
    rows: int,
    primary: Mapping[Contrast, float],
) -> tuple[Comparison, ...]:
    """
    Returns each contrast's verdict, allowing for the number of tests. `primary` holds the adjusted
    p-values of the contrasts that were named beforehand. The rest are detail, and share one
    adjustment, in which a metric and its complement count once.
    """
    firsts: dict[object, Contrast] = {}
    for contrast in (*primary, *contrasts):
        firsts.setdefault(contrast.likeness, contrast)
    detail = [item for item in firsts.values() if item not in primary]
    by_holm = holm([item.difference.p_cautious for item in detail])
    adjusted = {**dict(zip(detail, by_holm, strict=True)), **primary}

    def judged(contrast: Contrast) -> Comparison:
        metric, found = registry.by_key[contrast.metric], contrast.difference
        p_adjusted = max(found.p_value, primary.get(contrast, adjusted[firsts[contrast.likeness]]))
        improved = ((found.estimate.value or 0) > 0) == (metric.better == "higher")
        direction: Literal["better", "worse"] = "better" if improved else "worse"
        is_close, is_primary = p_adjusted > SIGNIFICANCE, contrast in primary
        return Comparison(
            model=contrast.model,
            against=contrast.against,
            metric=contrast.metric,
            difference=found.estimate,
            p_value=found.p_value,
            p_adjusted=p_adjusted,
            verdict="too-close" if is_close else direction,
            primary=is_primary,
            unsettled=unsettled(found.estimate, metric, contrast.before, rows)
            if is_close and is_primary
            else None,
        )

    return tuple(map(judged, contrasts))


def reversed_change(change: Estimate) -> Estimate:
    """Returns the same difference, taken the other way round."""
    value, low, high = unpack(change)
    return bounded(0.0 - value, 0.0 - high, 0.0 - low, change.method or "")


def unsettled(change: Estimate, metric: Metric, before: Estimate, rows: int) -> Unsettled:
    """
    Returns the loss that a close difference could hide, and the rows that would settle it. For 80%
    power at the 5% level, those are rows * ((1.96 + 0.84) * standard error / gap) ** 2 in all.
    """
    (value, low, high), level = unpack(change), before.value or 0.0
    gap = max(abs(value), loss_that_matters(metric, level))
    more_rows = None
    # More rows do nothing for the luck of a seed, or for a baseline whose rows are gone.
    if gap and low < high and change.method not in ("paired-runs", "paired-datasets", "unpaired"):
        needed = rows * (_FOUR_IN_FIVE * (high - low) / (2 * Z) / gap) ** 2
        more_rows = rounded_up(needed - rows) if needed > rows else 0
    loss = max(0.0, -low if metric.better == "higher" else high)
    is_wide_open = loss > max(gap, abs(level - (before.no_skill or 0)) / 2)
    return Unsettled(possible_loss=loss, gap=gap, more_rows=more_rows, is_wide_open=is_wide_open)
