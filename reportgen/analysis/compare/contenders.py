"""One metric of one model, ready to be set against a model from another file."""

import numpy as np

from reportgen.analysis.compare.comparison import Contender
from reportgen.analysis.metrics.multiclass import class_shares
from reportgen.analysis.metrics.registry import costs_of, declared
from reportgen.analysis.metrics.scorecard import score
from reportgen.analysis.rows.model_rows import rows_of_model
from reportgen.inputs.settings import Settings
from reportgen.predictions import Model, Predictions


def _commonest_answer(predictions: Predictions) -> Model:
    """It gives each class's share as its probability, and decides by those."""
    shares, rows = class_shares(rows_of_model(predictions, Model(""), None)), len(predictions.truth)
    if predictions.positive is None:
        return Model("", None, np.broadcast_to(shares, (rows, len(shares))), "probability")
    scores = np.full(rows, shares[predictions.positive])
    return Model("", np.full(rows, shares.argmax()), scores, "probability")


def contender(predictions: Predictions, settings: Settings, key: str | None) -> Contender:
    """With no key, every metric of the baseline that always gives the commonest answer."""
    metrics = declared(settings.beta, costs_of(settings))
    if key is None:
        model_rows = rows_of_model(predictions, _commonest_answer(predictions), None)
    else:
        model_rows = rows_of_model(predictions, predictions.models[0], settings.threshold)
        metrics = tuple(m for m in metrics if key.startswith(m.key) or m.key == "recall")
    if predictions.id_order is not None:
        model_rows = model_rows.subset(predictions.id_order)
    return Contender(predictions.models[0].name, model_rows, score(model_rows, metrics))
