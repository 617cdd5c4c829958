"""Each fold's own results, their mean, and how far the pooled figure lies from it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from reportgen.analysis.inference.differences import CrossedCells, Difference, paired
from reportgen.analysis.inference.intervals import Measured, estimates_of
from reportgen.analysis.inference.means import Mean
from reportgen.analysis.metrics.declaration import Metric, limits_by_key
from reportgen.analysis.metrics.scorecard import score
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.predictions import Partition
from reportgen.results.parts import Fold, Folds


@dataclass(frozen=True)
class Pooling:
    """The mean of a metric over the folds, less its pooled value."""

    metric: str
    difference: Difference


def measure_folds(
    model_rows: ModelRows,
    partition: Partition | None,
    metrics: Sequence[Metric],
    pooled: Mapping[str, Measured],
) -> tuple[Folds | None, Pooling | None]:
    if partition is None or model_rows.folds < 2 or model_rows.leaves_one_out:
        return None, None
    (column,), parts = partition.columns, []
    means: dict[str, Mean] = defaultdict(lambda: Mean(model_rows.design, len(model_rows.truth)))
    for where, rows in partition.parts():
        measured = score(part := model_rows.subset(rows), metrics)
        for key, item in measured.items():
            means[key].add(item, rows)
        parts.append(Fold(label=where[column], rows=part.rows, metrics=estimates_of(measured)))
    limits = limits_by_key(metrics, model_rows.task)
    averaged = {key: mean.over_folds(limits[key]) for key, mean in means.items()}
    folds = Folds(
        column=column,
        count=len(parts),
        mean=estimates_of(averaged),
        sd={key: mean.sd for key, mean in means.items() if mean.is_defined},
        parts=tuple(parts),
    )
    # Only a ranking compares rows of different folds, so only it is misled by their scales.
    key = "roc_auc" if model_rows.task == "binary" else "roc_auc_macro"
    if key not in averaged or not (averaged[key].influence and pooled[key].influence):
        return folds, None
    rarest = min(filter(None, model_rows.effective_counts))
    return folds, Pooling(key, paired(averaged[key], pooled[key], rarest, False, CrossedCells()))
