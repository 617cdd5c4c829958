"""Deciding only the rows that a model is surest of, and handing the rest to a person."""

import numpy as np

from reportgen.analysis.decisions.thresholds import Advisor
from reportgen.analysis.metrics.curves import curve
from reportgen.analysis.metrics.rates import PRECISION, SELECTION_RATE
from reportgen.analysis.metrics.registry import Registry
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.predictions import Floats
from reportgen.results.answers import ConfidenceCut, Handover
from reportgen.results.decisions import Goal

_LEVELS, _MOST_CUTS = (0.8, 0.9, 0.95, 0.99, 0.999, 0.9999), 3
_POINTS = 160
_ERRORS_ALLOWED = 2  # at least, among a cut's rows: 50 that are all right show nothing of 99.9%
_FEWEST_DRAWN = 10  # rows; the accuracy of fewer is mostly luck


def measure_handover(model_rows: ModelRows) -> Handover | None:
    if (confidence := _confidence(model_rows)) is None or not np.ptp(confidence):
        return None
    lowest = confidence.min()
    if model_rows.undecided is not None:  # no cut brings back a row that was given no class
        confidence = np.where(model_rows.undecided < 0, confidence, lowest - 1 - abs(lowest))
    # Right rows are the positives. Precision is then their accuracy, and an alarm a decision.
    sure = OneVsRest(model_rows.is_right, model_rows.design, None, confidence)
    if not (drawn := curve(sure, _POINTS, [lowest])):
        return None
    steps = [at for at, cut in enumerate(drawn.thresholds) if cut >= lowest]
    steps = [
        at for at in steps if drawn.caught[at] + drawn.false_alarms[at] >= _FEWEST_DRAWN
    ] or steps
    levels = [level for level in _LEVELS if level > drawn.precision[steps[-1]]][:_MOST_CUTS]
    cuts: list[ConfidenceCut] = []
    for level in levels:
        if not cuts or cuts[-1].confidence is not None:
            cuts.append(_cut(sure, level))
    return Handover(
        decided=tuple(drawn.flagged[at] for at in steps),
        accuracy=tuple(drawn.precision[at] for at in steps),
        cuts=tuple(cuts),
    )


def _confidence(model_rows: ModelRows) -> Floats | None:
    """Returns the score of the class that each row was given."""
    decided, matrix = model_rows.decided, model_rows.matrix
    if decided is None:
        return None
    if matrix:
        return matrix.of_class(np.minimum(decided, len(model_rows.classes) - 1))
    if model_rows.scores is None:
        return model_rows.confidence
    binary = model_rows.binary
    assert binary.flagged is not None
    if (probabilities := binary.probabilities) is not None:
        return np.where(binary.flagged, probabilities, 1 - probabilities).round(14)
    is_cut_at_zero = model_rows.scale == "margin" and model_rows.decision != "threshold"
    middle = 0.0 if is_cut_at_zero else model_rows.threshold
    return (
        None if middle is None else (model_rows.scores - middle) * np.where(binary.flagged, 1, -1)
    )


def _cut(sure: OneVsRest, level: float) -> ConfidenceCut:
    advisor = Advisor(Registry(goal=Goal(aim="most-caught", min_precision=level)), None)
    (trial,) = advisor.trials(sure, None)
    point = advisor.describe(sure, trial, (PRECISION.key, SELECTION_RATE.key))
    rate, accuracy = (
        point.metrics[metric.key].model_copy(update={"no_skill": None})
        for metric in (SELECTION_RATE, PRECISION)
    )
    decided = point.outcomes_here.caught + point.outcomes_here.false_alarms
    is_shown = point.reachable and decided * (1 - level) >= _ERRORS_ALLOWED - 1e-9
    return ConfidenceCut(
        accuracy=level,
        confidence=point.threshold if is_shown else None,
        confidence_text=point.threshold_text if is_shown else None,
        decided_rate=rate,
        decided_accuracy=accuracy,
    )
