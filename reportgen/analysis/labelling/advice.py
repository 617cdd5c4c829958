"""Which rows to label next, and what a proxy has done for a model's figures."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from reportgen.analysis.inference.design import Design, sum_by
from reportgen.analysis.inference.influence import Influence, Z
from reportgen.analysis.inference.intervals import Measured, rounded_up, unpack
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.metrics.rates import ACCURACY, F1, PRECISION, RECALL
from reportgen.analysis.metrics.scorecard import score
from reportgen.analysis.rows.model_rows import ModelRows, unlabelled_answers
from reportgen.analysis.rows.truth import design_of
from reportgen.chunks import whole
from reportgen.predictions import Floats, Predictions
from reportgen.results.estimates import Metrics
from reportgen.results.labelling import LabelAdvice

_USEFUL_MARGIN = 0.05
_WITHIN_REACH = 1.25  # times the margin that labelling every row would leave
_FIRST_LABELS = 100  # for a stratum that has none


def advise_on_labels(
    predictions: Predictions, name: str, model_rows: ModelRows, measured: Mapping[str, Measured]
) -> LabelAdvice | None:
    """Returns the rows to label for the less sure of recall and precision, or else for accuracy."""
    if not (sample := predictions.sample):
        return None
    metrics = [RECALL, PRECISION] if model_rows.task == "binary" else [ACCURACY]
    if sample.labelling.has_gaps:
        more = (
            0 if own.labelled else min(own.rows, _FIRST_LABELS) for own in sample.labelling.strata
        )
        return LabelAdvice(metric=metrics[0].key, more=tuple(more))
    if not (known := [metric for metric in metrics if measured[metric.key].influence]):
        return None
    metric = max(known, key=lambda own: _width(measured[own.key]))
    advice = _more_labels(metric.key, measured[metric.key])
    if not sample.without_proxy:
        return advice
    alone = score(replace(model_rows, design=design_of(sample.without_proxy)), [metric])[metric.key]
    gain = max(0.0, (_width(alone) / _width(measured[metric.key])) ** 2 - 1)
    worth = min(round(gain * predictions.rows), sample.labelling.rows - predictions.rows)
    claimed = _by_proxy(predictions, name, model_rows, [ACCURACY, PRECISION, RECALL, F1])
    return advice.model_copy(update={"by_proxy": claimed, "proxy_worth": worth})


def _width(measured: Measured) -> float:
    _, low, high = unpack(measured.estimate)
    return high - low


def _more_labels(key: str, measured: Measured) -> LabelAdvice:
    """
    Returns how many more rows of each stratum to label, by Neyman's (1934) allocation. That labels
    most where a stratum's rows differ most.
    """
    influence = measured.supposed
    if (
        not (influence and (strata := influence.design.strata))
        or _width(measured) <= 2 * _USEFUL_MARGIN
    ):
        return LabelAdvice(metric=key)
    within = _variances_within(influence)
    between = max(0.0, influence.variance - within.sum())

    def margin(labelled: Floats) -> float:
        return Z * float(np.sqrt(between + within @ (strata.drawn / labelled)))

    wanted = max(_USEFUL_MARGIN, _WITHIN_REACH * margin(strata.rows))
    if margin(strata.drawn) <= wanted:
        return LabelAdvice(metric=key)
    shares = np.sqrt(within * strata.drawn)
    totals = np.geomspace(strata.drawn.sum() / 10, 100 * strata.rows.sum(), 400)
    plans = (np.clip(total * shares / shares.sum(), strata.drawn, strata.rows) for total in totals)
    plan = next((own for own in plans if margin(own) <= wanted), strata.rows)
    more = (
        min(rounded_up(n), int(left)) if n >= 1 else 0
        for n, left in zip(plan - strata.drawn, strata.rows - strata.drawn, strict=True)
    )
    return LabelAdvice(metric=key, more=tuple(more), margin=wanted)


def _variances_within(influence: Influence) -> Floats:
    """Returns the part of the variance that comes from each stratum's own rows differing."""
    design, effects = influence.design, whole(influence.row_effects)
    assert design.strata
    codes, drawn = design.strata.codes, design.strata.drawn
    squares = sum_by(codes, effects**2 * design.weights_to_the(2), len(drawn))
    return np.asarray(
        np.maximum(squares - sum_by(codes, design.weigh(effects), len(drawn)) ** 2 / drawn, 0)
    )


def _by_proxy(
    predictions: Predictions, name: str, model_rows: ModelRows, metrics: list[Metric]
) -> Metrics:
    """Returns the figures of every row for which the proxy names a class, as if it were true."""
    truth, decided, counts = predictions.proxy, model_rows.decided, model_rows.design.counts
    assert truth is not None and decided is not None
    model = next(model for model in predictions.models if model.name == name)
    threshold = model_rows.threshold if model_rows.decision == "threshold" else None
    if (rest := predictions.unlabelled) and rest.proxy is not None:
        answers = unlabelled_answers(predictions, model, threshold)
        truth, decided = np.concatenate([truth, rest.proxy]), np.concatenate([decided, answers])
        counts = None if counts is None else np.concatenate([counts, rest.counts])
    blank = {"scores": None, "matrix": None, "confidence": None}
    rows = replace(model_rows, truth=truth, decided=decided, design=Design(counts=counts), **blank)  # type: ignore[arg-type]
    found = score(rows.subset(truth < len(rows.classes)), metrics)
    return {
        key: own.estimate for key, own in found.items() if not key.endswith(("_micro", "_weighted"))
    }
