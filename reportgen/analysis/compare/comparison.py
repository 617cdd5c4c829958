"""Better, worse or too close to call, metric by metric."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.analysis.compare import churn
from reportgen.analysis.inference import differences
from reportgen.analysis.inference.differences import Crossings, Difference
from reportgen.analysis.inference.intervals import SIGNIFICANCE, Measured, holm
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.metrics.registry import Registry
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.results.evaluation import Comparison, ModelResult

_MOST_FOR_ALL_PAIRS = 4  # six pairs; five models would make ten
_ROWS_FOR_NORMALITY = 30  # where Student's t has come within 5% of the normal


@dataclass(frozen=True, eq=False)
class Contender:
    name: str
    model_rows: ModelRows
    measured: Mapping[str, Measured]


@dataclass(frozen=True)
class Contrast:
    """One metric of `model` less that of `against`, before allowing for the number of tests."""

    model: str
    against: str
    metric: str
    difference: Difference


def is_reference(index: int, models: int) -> bool:
    """A few models are all compared with each other; many, each with the first."""
    return index == 0 or models <= _MOST_FOR_ALL_PAIRS


def difference(
    new: Contender, old: Contender, key: str, metric: Metric, crossings: Crossings | None = None
) -> Difference | None:
    """`key` is that of the metric, or of one of its averages."""
    ours, theirs = new.measured[key], old.measured[key]
    if not (ours.influence and theirs.influence):
        return None
    model_rows = new.model_rows
    rarest = min(filter(None, old.model_rows.effective_counts), default=1.0)
    if model_rows.task != "binary":  # one tiny class of many does not carry the variance
        rarest = max(rarest, min(_ROWS_FOR_NORMALITY, len(model_rows.truth) / 2))
    of_counts = metric.needs == "decisions"
    result = differences.paired(ours, theirs, rarest, of_counts, crossings or Crossings())
    if key != metric.key or not metric.right_among or ours.luck or theirs.luck:
        return result
    rows = None
    if metric.right_among != "all":
        rows = np.equal(model_rows.binary.is_positive, metric.right_among == "positives")
    p_value = churn.whole_rows(model_rows, old.model_rows).p_value(rows)
    return Difference(result.estimate, p_value, p_value)


def compare(new: Contender, old: Contender, registry: Registry) -> list[Contrast]:
    crossings = Crossings()
    return [
        Contrast(new.name, old.name, key, found)
        for key in filter(registry.is_in_table, new.measured)
        if (found := difference(new, old, key, registry.by_key[key], crossings))
    ]


def compare_with_saved(new: ModelResult, old: ModelResult, registry: Registry) -> list[Contrast]:
    return [
        Contrast(new.name, old.name, key, differences.unpaired(estimate, old.metrics[key]))
        for key, estimate in new.metrics.items()
        if key in old.metrics and registry.is_in_table(key)
        if estimate.value is not None and old.metrics[key].value is not None
    ]


def conclude(contrasts: Sequence[Contrast], registry: Registry) -> tuple[Comparison, ...]:
    """One adjustment covers every metric and pair, so any false call has a chance of 5% at most."""

    def judged(contrast: Contrast, p_adjusted: float) -> Comparison:
        rose = (contrast.difference.estimate.value or 0) > 0
        improved = rose == (registry.by_key[contrast.metric].better == "higher")
        direction: Literal["better", "worse"] = "better" if improved else "worse"
        return Comparison(
            model=contrast.model,
            against=contrast.against,
            metric=contrast.metric,
            difference=contrast.difference.estimate,
            p_value=contrast.difference.p_value,
            p_adjusted=p_adjusted,
            verdict="too-close" if p_adjusted > SIGNIFICANCE else direction,
        )

    return tuple(map(judged, contrasts, holm([item.difference.p_cautious for item in contrasts])))
