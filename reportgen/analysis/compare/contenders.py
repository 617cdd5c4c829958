"""One model, ready to be set against another, which may come from another file."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.compare.comparison import Contender
from reportgen.analysis.decisions.thresholds import Advisor
from reportgen.analysis.decisions.tuning import score_with_tuned
from reportgen.analysis.diagnostics.runs import over_runs
from reportgen.analysis.inference.intervals import Measured
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.rows.model_rows import ModelRows, rows_of_model
from reportgen.analysis.rows.truth import truth_rows
from reportgen.predictions import Model, Predictions
from reportgen.results.estimates import Metrics
from reportgen.results.parts import Run


@dataclass(frozen=True, eq=False)
class Entrant(Contender):
    """A contender in a ranking, with the figures of each of its runs."""

    runs: tuple[Run, ...] = ()  # where `measured` holds their means


def entrant(
    predictions: Predictions,
    metric: Metric,
    advisor: Advisor,
    tuning_rows: Callable[[Model], ModelRows | None] = lambda _: None,
) -> Entrant:
    """Returns the only model, measured. Rows are sorted by id, so that they pair across files."""
    (model,) = predictions.models
    order = predictions.id_order

    def rows_of(run: Model) -> ModelRows:
        model_rows = rows_of_model(predictions, run, model.threshold)
        return model_rows if order is None else model_rows.subset(order)

    def measure(run: Model, model_rows: ModelRows) -> dict[str, Measured]:
        tuning = tuning_rows(run) if metric is advisor.registry.tuned else None
        return score_with_tuned(advisor, [metric], model_rows, tuning)

    model_rows = rows_of(model)
    if not model.runs:
        return Entrant(model.name, model_rows, measure(model, model_rows))
    runs = over_runs(model, rows_of, [metric], measure)
    return Entrant(model.name, model_rows, runs.means, runs.parts)


def commonest_answer(predictions: Predictions, advisor: Advisor) -> Metrics:
    """Returns the metrics of a model that gives each class's share as its probability."""
    shares, rows = truth_rows(predictions).class_shares, len(predictions.truth)
    predicted, scores = None, np.broadcast_to(shares, (rows, len(shares)))
    if predictions.positive is not None:
        predicted = np.full(rows, shares.argmax())
        scores = np.full(rows, shares[predictions.positive])
    model = Model("commonest answer", predicted, scores, "probability")
    model_rows = rows_of_model(predictions, model, None)
    measured = score_with_tuned(advisor, advisor.registry.with_tuned, model_rows, None)
    return {key: item.estimate for key, item in measured.items()}
