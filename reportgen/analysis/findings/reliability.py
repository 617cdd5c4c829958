"""Can the probabilities and the figures themselves be relied on?"""

import math

from scipy import special

from reportgen.analysis.diagnostics import paradox
from reportgen.analysis.findings.evidence import (
    NOT_APPLICABLE,
    PASSED,
    Evidence,
    Found,
    Outcome,
    check,
    listing,
)
from reportgen.analysis.inference.intervals import ONE_SIDED, holm
from reportgen.results.estimates import Estimate
from reportgen.results.model import Finding

_ENOUGH_ROWS = 100  # of a class; they pin its recall to about ±10 points
_OFF_LEVEL = 0.3  # in log-odds, which is odds a third too high or a quarter too low
_LEAST_SLOPE, _MOST_SLOPE = 0.75, 1.33  # a quarter below 1, and its reciprocal
_PLAINLY_OFF = 1.5  # expected over observed, or its reciprocal
_PLAINLY_STEEP = 2.0  # the slope, or its reciprocal


def _is_plainly_off(expected: float, observed: float) -> bool:
    return not observed / _PLAINLY_OFF < expected < observed * _PLAINLY_OFF


def is_slight(finding: Finding) -> bool:
    """A miscalibration that is sure, and too small to be the news of a release."""
    if finding.code != miscalibrated.code:
        return False
    expected, observed, slope = (finding.figures[key] for key in ("expected", "observed", "slope"))
    sides = (expected, observed), (1 - expected, 1 - observed)
    is_level = not any(_is_plainly_off(*side) for side in sides)
    return is_level and (slope is None or 1 / _PLAINLY_STEEP < slope < _PLAINLY_STEEP)


@check(priority=130, is_a_caveat=True)
def miscalibrated(evidence: Evidence) -> Outcome:
    calibration = evidence.model.calibration
    if not calibration:
        return NOT_APPLICABLE
    answers_per_row = len(evidence.data.classes) if evidence.task == "multilabel" else 1
    rarer_share = min(calibration.observed, 1 - calibration.observed)
    if rarer_share * (evidence.data.rows * answers_per_row) < paradox.HANDFUL:
        return NOT_APPLICABLE
    intercept, slope = calibration.metrics["intercept"], calibration.metrics["slope"]

    if slope.value is not None and slope.value <= 0:
        return NOT_APPLICABLE  # the scores do not rise with the outcome at all

    def p_value(estimate: Estimate, ideal: float) -> float:
        if estimate.value is None or not estimate.standard_error:
            return 1.0
        return 2 * float(special.ndtr(-abs(estimate.value - ideal) / estimate.standard_error))

    level_p, slope_p = holm([p_value(intercept, 0), p_value(slope, 1)])
    level_is_off = level_p <= ONE_SIDED and abs(intercept.value or 0) >= _OFF_LEVEL
    slope_is_off = slope_p <= ONE_SIDED and not _LEAST_SLOPE <= (slope.value or 0) <= _MOST_SLOPE
    # A wrong slope moves the intercept too, so it is named first unless the level is plainly off.
    plainly = _is_plainly_off(calibration.expected, calibration.observed)
    if level_is_off and (plainly or not slope_is_off):
        fault = "too-low" if (intercept.value or 0) > 0 else "too-high"
    elif slope_is_off:
        fault = "too-extreme" if (slope.value or 0) < 1 else "too-timid"
    else:
        return PASSED
    return Found(
        "warning",
        {
            "fault": fault,
            "of": calibration.of,
            "observed": calibration.observed,
            "expected": calibration.expected,
            "slope": slope.value,
        },
    )


@check(priority=140)
def few_examples(evidence: Evidence) -> Outcome:
    few = evidence.scarce_classes
    if not few:
        return PASSED
    few.sort(key=lambda item: item.effective_count)
    needed = evidence.data.rows * _ENOUGH_ROWS / few[0].effective_count
    step = 10 ** (math.floor(math.log10(needed) + 1e-9) - 1)
    counts = [
        {"label": c.label, "rows": c.count, "effective": round(c.effective_count)} for c in few
    ]
    rounded_up = math.ceil(needed / step - 1e-9) * step
    return Found("warning", listing(counts) | {"enough": _ENOUGH_ROWS, "needed": rounded_up})
