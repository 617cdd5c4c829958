"""Several runs of one model on the same rows: their means, and the run whose counts are shown."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.diagnostics import paradox
from reportgen.analysis.diagnostics.scopes import scopes_of
from reportgen.analysis.inference.intervals import Measured, estimates_of
from reportgen.analysis.inference.means import Mean, spread_of
from reportgen.analysis.metrics.declaration import Metric, Use, limits_by_key
from reportgen.analysis.metrics.registry import STANDARD, Registry
from reportgen.analysis.metrics.scorecard import score
from reportgen.analysis.rows.model_rows import ModelRows, rows_of_model
from reportgen.predictions import Model, Predictions
from reportgen.results.data import Data, Task
from reportgen.results.estimates import Estimate, Metrics
from reportgen.results.model import ModelResult
from reportgen.results.parts import Run, Spread


@dataclass(frozen=True, eq=False)
class OverRuns:
    means: dict[str, Measured]
    sd: dict[str, float]
    parts: tuple[Run, ...]


def over_runs(
    model: Model,
    rows_of: Callable[[Model], ModelRows],
    metrics: Sequence[Metric],
    measure: Callable[[Model, ModelRows], Mapping[str, Measured]],
) -> OverRuns:
    means: dict[str, Mean] = {}
    parts = []
    for run in model.runs:
        model_rows = rows_of(run)
        measured = measure(run, model_rows)
        for key, item in measured.items():
            means.setdefault(key, Mean(model_rows.design, len(model_rows.truth))).add(item)
        risk = paradox.judge_model(model_rows).risk
        parts.append(Run(label=run.name, metrics=estimates_of(measured), risk=risk))
    limits = limits_by_key(metrics, model_rows.task)
    return OverRuns(
        {key: mean.over_runs(limits[key]) for key, mean in means.items()},
        {key: mean.sd for key, mean in means.items() if mean.is_defined},
        tuple(parts),
    )


def spreads(
    runs: Mapping[str, ModelResult], means: Metrics, task: Task, data: Data, registry: Registry
) -> dict[str, dict[str, Spread]]:
    """Returns every figure that a rule can name, over the runs. The overall `means` are known."""
    figures = defaultdict[tuple[str, str], dict[str, Estimate]](dict)
    for name, result in runs.items():
        for scope in scopes_of(result, data, registry.costs):
            for key, estimate in scope.metrics.items():
                figures[scope.name or "", key].setdefault(name, estimate)
    found = defaultdict[str, dict[str, Spread]](dict)
    for (scope_name, key), each in figures.items():
        metric = registry.by_key.get(key)
        limits = metric.limits_in(task) if metric else (-math.inf, math.inf)
        if len(each) == len(runs) and key != "rows":
            found[scope_name][key] = spread_of(each, limits, None if scope_name else means.get(key))
    return dict(found)


def typical_run(predictions: Predictions, model: Model) -> Model:
    """
    Returns the run nearest to the means of the main metrics, each in units of its spread. It is
    judged by the file's own decisions, so that giving a threshold does not change which run is
    shown.
    """
    if not model.runs:
        return model
    main = [
        m for m in STANDARD if any(Use.HEADLINE in u for u in m.keys(predictions.task).values())
    ]
    scored = (score(rows_of_model(predictions, run, None), main) for run in model.runs)
    values = np.array([[item.estimate.value for item in own.values()] for own in scored], float)
    values = values[:, ~np.isnan(values).any(axis=0)]
    values = values[:, values.std(axis=0) > 1e-12]
    distances = (((values - values.mean(axis=0)) / values.std(axis=0)) ** 2).sum(axis=1).round(6)
    return min(zip(distances.tolist(), model.runs, strict=True), key=lambda p: (p[0], p[1].name))[1]
