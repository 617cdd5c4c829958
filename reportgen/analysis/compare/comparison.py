"""Better, worse or too close to call, metric by metric."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.analysis.compare import churn
from reportgen.analysis.inference import differences
from reportgen.analysis.inference.differences import Crossings, Difference
from reportgen.analysis.inference.intervals import Measured, holm
from reportgen.analysis.metrics.registry import BY_KEY
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.results.evaluation import Comparison, MetricInfo, ModelResult

SIGNIFICANCE = 0.05
_MOST_FOR_ALL_PAIRS = 4
Row = tuple[str, str, str, Difference]  # the model, the one that it is set against, the metric


@dataclass(frozen=True, eq=False)
class Contender:
    name: str
    model_rows: ModelRows
    measured: Mapping[str, Measured]


def is_reference(index: int, models: int) -> bool:
    """A few models are all compared with each other; many, each with the first."""
    return index == 0 or models <= _MOST_FOR_ALL_PAIRS


def difference(
    new: Contender, old: Contender, key: str, crossings: Crossings | None = None
) -> Difference | None:
    ours, theirs = new.measured[key], old.measured[key]
    if not (ours.influence and theirs.influence):
        return None
    model_rows, metric = new.model_rows, BY_KEY.get(key)
    rarest = min(filter(None, old.model_rows.effective_counts), default=1.0)
    enough = (
        rarest if model_rows.task == "binary" else max(rarest, min(30, len(model_rows.truth) / 2))
    )
    is_of_scores = any(key.startswith(m.key) for m in BY_KEY.values() if m.needs != "decisions")
    result = differences.paired(ours, theirs, enough, not is_of_scores, crossings or Crossings())
    if not (metric and metric.right_among):
        return result
    rows = None
    if metric.right_among != "all":
        rows = np.equal(model_rows.binary.is_positive, metric.right_among == "positives")
    p_value = churn.whole_rows(model_rows, old.model_rows).p_value(rows)
    return Difference(result.estimate, p_value, p_value)


def compare(new: Contender, old: Contender) -> list[Row]:
    crossings = Crossings()
    found = {key: difference(new, old, key, crossings) for key in new.measured}
    return [(new.name, old.name, key, item) for key, item in found.items() if item]


def compare_with_saved(new: ModelResult, old: ModelResult) -> list[Row]:
    return [
        (new.name, old.name, key, differences.unpaired(estimate, old.metrics[key]))
        for key, estimate in new.metrics.items()
        if key in old.metrics
        if estimate.value is not None and old.metrics[key].value is not None
    ]


def conclude(rows: Sequence[Row], info: Mapping[str, MetricInfo]) -> tuple[Comparison, ...]:
    """One adjustment covers every metric and pair, so any false call has a chance of 5% at most."""
    adjusted = holm([item.p_cautious for *_, item in rows])
    comparisons = []
    for (model, against, key, item), p_adjusted in zip(rows, adjusted, strict=True):
        improved = ((item.estimate.value or 0) > 0) == (info[key].better == "higher")
        direction: Literal["better", "worse"] = "better" if improved else "worse"
        comparisons.append(
            Comparison(
                model=model,
                against=against,
                metric=key,
                difference=item.estimate,
                p_value=item.p_value,
                p_adjusted=p_adjusted,
                verdict="too-close" if p_adjusted > SIGNIFICANCE else direction,
            )
        )
    return tuple(comparisons)
