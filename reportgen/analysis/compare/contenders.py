"""One model of a zoo, ready to be set against a model from another file."""

from dataclasses import dataclass

import numpy as np

from reportgen.analysis.compare.comparison import Contender
from reportgen.analysis.diagnostics.runs import over_runs
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.metrics.registry import Registry
from reportgen.analysis.metrics.scorecard import score
from reportgen.analysis.rows.model_rows import ModelRows, rows_of_model
from reportgen.analysis.rows.truth import truth_rows
from reportgen.predictions import Model, Predictions
from reportgen.results.evaluation import Metrics, Run


@dataclass(frozen=True, eq=False)
class Entrant(Contender):
    runs: tuple[Run, ...] = ()  # where `measured` holds their means


def contender(predictions: Predictions, threshold: float | None, metric: Metric) -> Entrant:
    """Its rows are in the order of their ids, which is the same in every file."""
    (model,) = predictions.models
    order = predictions.id_order

    def rows_of(run: Model) -> ModelRows:
        model_rows = rows_of_model(predictions, run, threshold)
        return model_rows if order is None else model_rows.subset(order)

    model_rows = rows_of(model)
    if not model.runs:
        return Entrant(model.name, model_rows, score(model_rows, [metric]))
    runs = over_runs(model, rows_of, [metric], lambda _, rows: score(rows, [metric]))
    return Entrant(model.name, model_rows, runs.means, runs.result.parts)


def commonest_answer(predictions: Predictions, registry: Registry) -> Metrics:
    """Of a model that gives each class's share as its probability, and decides by those."""
    shares, rows = truth_rows(predictions).class_shares, len(predictions.truth)
    predicted, scores = None, np.broadcast_to(shares, (rows, len(shares)))
    if predictions.positive is not None:
        predicted = np.full(rows, shares.argmax())
        scores = np.full(rows, shares[predictions.positive])
    model = Model("commonest answer", predicted, scores, "probability")
    measured = score(rows_of_model(predictions, model, None), registry.metrics)
    return {key: item.estimate for key, item in measured.items()}
