"""Several runs of one model on the same rows: their means, and the run whose counts are shown."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.diagnostics import paradox
from reportgen.analysis.inference.intervals import Measured, unpack
from reportgen.analysis.inference.means import Mean
from reportgen.analysis.metrics.declaration import Metric, limits_by_key
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.predictions import Model
from reportgen.results.parts import Run, Runs


@dataclass(frozen=True, eq=False)
class OverRuns:
    means: dict[str, Measured]
    result: Runs
    shown: Model


def over_runs(
    model: Model,
    rows_of: Callable[[Model], ModelRows],
    metrics: Sequence[Metric],
    measure: Callable[[Model, ModelRows], dict[str, Measured]],
) -> OverRuns:
    means: dict[str, Mean] = {}
    parts = []
    for run in model.runs:
        model_rows = rows_of(run)
        measured = measure(run, model_rows)
        for key, item in measured.items():
            means.setdefault(key, Mean(model_rows.design, len(model_rows.truth))).add(item)
        estimates = {key: item.estimate for key, item in measured.items()}
        parts.append(
            Run(label=run.name, metrics=estimates, risk=paradox.judge_model(model_rows).risk)
        )
    defined = {key: mean for key, mean in means.items() if mean.is_defined}
    shown = model.runs[_most_typical(defined.values(), [run.name for run in model.runs])]
    limits = limits_by_key(metrics, model_rows.task)
    result = Runs(
        column=model.run_column,
        count=len(parts),
        shown=shown.name,
        sd={key: mean.sd for key, mean in defined.items()},
        parts=tuple(parts),
    )
    return OverRuns(
        {key: mean.over_runs(limits[key]) for key, mean in means.items()}, result, shown
    )


def _most_typical(means: Iterable[Mean], labels: Sequence[str]) -> int:
    """The run nearest to the means, each in units of its spread. Never the luckiest as such."""
    distances = np.zeros(len(labels))
    for mean in means:
        values = np.array([unpack(estimate)[0] for estimate in mean.estimates])
        distances += ((values - values.mean()) / mean.sd) ** 2 if mean.sd > 1e-12 else 0
    return min(
        range(len(labels)), key=lambda index: (round(float(distances[index]), 6), labels[index])
    )
