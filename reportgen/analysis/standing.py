"""One metric of one model, ready to be set against a model from another file."""

import numpy as np

from reportgen.analysis.comparison import Contender
from reportgen.analysis.metrics import costs_of, declared
from reportgen.analysis.scorecard import score
from reportgen.analysis.trial import make_trial
from reportgen.analysis.whole_row import class_shares
from reportgen.predictions import Model, Predictions
from reportgen.settings import Settings


def _commonest_answer(predictions: Predictions) -> Model:
    """It gives each class's share as its probability, and decides by those."""
    shares, rows = class_shares(make_trial(predictions, Model(""), None)), len(predictions.truth)
    if predictions.positive is None:
        return Model("", None, np.broadcast_to(shares, (rows, len(shares))), "probability")
    scores = np.full(rows, shares[predictions.positive])
    return Model("", np.full(rows, shares.argmax()), scores, "probability")


def contender(predictions: Predictions, settings: Settings, key: str | None) -> Contender:
    """With no key, every metric of the baseline that always gives the commonest answer."""
    metrics = declared(settings.beta, costs_of(settings))
    if key is None:
        trial = make_trial(predictions, _commonest_answer(predictions), None)
    else:
        trial = make_trial(predictions, predictions.models[0], settings.threshold)
        metrics = tuple(m for m in metrics if key.startswith(m.key) or m.key == "recall")
    if predictions.id_order is not None:
        trial = trial.subset(predictions.id_order)
    return Contender(predictions.models[0].name, trial, score(trial, metrics))
