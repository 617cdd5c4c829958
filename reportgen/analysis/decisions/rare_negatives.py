"""Where positives are the majority, their F1 says little. This is the best for the negatives'."""

from dataclasses import replace

import numpy as np

from reportgen.analysis.decisions.thresholds import BEST_F1, Advisor
from reportgen.analysis.metrics.curves import shortest_between
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.results.decisions import OperatingPoint
from reportgen.results.estimates import Outcomes


def swapped(outcomes: Outcomes) -> Outcomes:
    """The same rows, as the other class sees them."""
    return Outcomes(
        caught=outcomes.cleared,
        missed=outcomes.false_alarms,
        false_alarms=outcomes.missed,
        cleared=outcomes.caught,
    )


def _mirrored(binary: OneVsRest) -> OneVsRest:
    assert binary.scores is not None
    return OneVsRest(~binary.is_positive, binary.design, None, -binary.scores)


def best_for_negatives(
    advisor: Advisor, binary: OneVsRest, tuning: OneVsRest | None
) -> OperatingPoint | None:
    """Its threshold is for the scores as they are. Its counts and metrics are the negatives'."""
    if advisor.registry.goal or binary.flagged is None or binary.unranked:
        return None
    prevalence = advisor.prevalence and 1 - advisor.prevalence
    advisor = Advisor(replace(advisor.registry, goal=BEST_F1), prevalence)
    mirrored = _mirrored(binary)
    (trial,) = advisor.trials(mirrored, tuning and _mirrored(tuning))
    point = advisor.describe(mirrored, trial)
    assert point.threshold is not None
    highest_negative = -point.threshold
    above = np.array([np.nextafter(highest_negative, np.inf)])
    cut = min(float(rows.sweep.scores_from(above)[0]) for rows in (binary, tuning) if rows)
    if np.isinf(cut):
        return None  # it would call every row negative
    text = shortest_between(highest_negative, cut)
    return point.model_copy(update={"threshold": cut, "threshold_text": text})
