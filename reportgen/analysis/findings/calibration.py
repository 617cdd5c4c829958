"""Would recalibrating gain anything, on all the rows, for a class or in a part?"""

import math
from collections.abc import Sequence
from typing import Any

from scipy import special

from reportgen.analysis.diagnostics import paradox
from reportgen.analysis.findings.evidence import (
    NOT_APPLICABLE,
    PASSED,
    Evidence,
    Found,
    Outcome,
    Remarked,
    check,
    listing,
)
from reportgen.analysis.inference.intervals import ONE_SIDED, holm, unpack
from reportgen.analysis.inference.unseen import UNSEEN_ROW
from reportgen.results.decisions import Calibration, CalibrationFit, PartCalibration
from reportgen.results.estimates import Estimate

_OFF_LEVEL = 0.3  # in log-odds, which is odds a third too high or a quarter too low
_LEAST_SLOPE, _MOST_SLOPE = 0.75, 1.33  # a quarter below 1, and its reciprocal
# Gains that matter. The Brier score hardly sees a strong model's errors, or a rare class's.
_GAIN_IN_SKILL, _GAIN_IN_LOG_LOSS, _MISCOUNT = 0.02, 0.15, 0.5
_NAMED_PARTS = 3
_CAUTION_IN_PARTS = 5  # on a part's few events, the sandwich test passes too readily


def _p_value(estimate: Estimate, ideal: float) -> float:
    if estimate.value is None or not estimate.standard_error:
        return 1.0
    return 2 * float(special.ndtr(-abs(estimate.value - ideal) / estimate.standard_error))


def _is_miscounted(fit: CalibrationFit, whole: Calibration) -> bool:
    """True if either outcome's count is off by half. A part where it is very rare needs more."""
    least = min(fit.observed, fit.expected, 1 - fit.observed, 1 - fit.expected)
    usual = min(whole.observed, 1 - whole.observed)
    return abs(fit.observed - fit.expected) >= _MISCOUNT * max(least, usual / 2)


def _gain_in_skill(fit: CalibrationFit, whole: Calibration) -> float:
    assert fit.brier
    uncertainty = max(own.observed * (1 - own.observed) for own in (fit, whole))
    return max(0.0, fit.brier[0] - fit.brier[1]) / uncertainty


def _share_beyond_luck(fit: CalibrationFit, whole: Calibration) -> float:
    """
    Returns the share of a gain that counts. The worst of many parts has some by luck: a fit of two
    coefficients gains x in log-likelihood with a chance of exp(-x).
    """
    if not isinstance(fit, PartCalibration):
        return 1.0
    assert fit.log_loss
    gained = fit.rows * (fit.log_loss[0] - fit.log_loss[1])
    return 1 - math.log(len(whole.parts) / ONE_SIDED) / max(gained, 1e-9)


def _matters(fit: CalibrationFit, whole: Calibration) -> bool:
    """True if recalibrating would gain enough Brier score or log loss, or the count is far off."""
    assert fit.log_loss and whole.log_loss
    (now, then), share = fit.log_loss, _share_beyond_luck(fit, whole)
    return (
        share * _gain_in_skill(fit, whole) >= _GAIN_IN_SKILL
        or share * (now - then) >= _GAIN_IN_LOG_LOSS * max(now, whole.log_loss[0])
        or _is_miscounted(fit, whole)
    )


def _faults(
    fits: Sequence[CalibrationFit], whole: Calibration, caution: int = 1
) -> list[dict[str, Any]]:
    """
    Returns the figures of each fit whose level or slope is clearly off, with the worst first. The
    tests' level is divided by `caution`.
    """
    ideals = (("intercept", 0), ("slope", 1))
    plain = [_p_value(fit.metrics[key], ideal) for fit in fits for key, ideal in ideals]
    p_values = [caution * own for own in holm(plain)]
    found: list[dict[str, Any]] = []
    for fit, level_p, slope_p in zip(fits, p_values[::2], p_values[1::2], strict=True):
        level, slope = fit.metrics["intercept"].value or 0, fit.metrics["slope"].value
        level_is_off = level_p <= ONE_SIDED and abs(level) >= _OFF_LEVEL
        if (ratio := fit.metrics["observed_to_expected"]).method == UNSEEN_ROW:
            level_is_off &= not unpack(ratio)[1] <= 1 <= unpack(ratio)[2]
        slope_is_off = slope_p <= ONE_SIDED and not _LEAST_SLOPE <= (slope or 0) <= _MOST_SLOPE
        # A wrong slope moves the intercept too, so it is named first unless the count is far off.
        if level_is_off and (_is_miscounted(fit, whole) or not slope_is_off):
            fault = "too-low" if level > 0 else "too-high"
        elif slope_is_off:
            fault = "too-extreme" if (slope or 0) < 1 else "too-timid"
        else:
            continue
        if _share_beyond_luck(fit, whole) > 0:
            found.append(_figures(fit, whole, fault))
    return sorted(found, key=lambda item: (not item["matters"], -item["gain"]))


def _figures(fit: CalibrationFit, whole: Calibration, fault: str) -> dict[str, Any]:
    return {
        "fault": fault,
        "of": whole.of,
        "where": fit.where if isinstance(fit, PartCalibration) else {},
        "observed": fit.observed,
        "expected": fit.expected,
        "slope": fit.metrics["slope"].value,
        "gain": _gain_in_skill(fit, whole),
        "matters": _matters(fit, whole),
    }


def _class_faults(whole: Calibration, classes: int) -> list[dict[str, Any]]:
    """The figures of the worst class, if its level is off. The top answer shows the slope."""
    if not (worst := whole.worst_class):
        return []
    return [
        item | {"of": "one-class", "label": worst.label}
        for item in _faults([worst], whole, caution=classes)
        if item["fault"] in ("too-low", "too-high")
    ]


def _settled_parts(evidence: Evidence, whole: Calibration) -> list[PartCalibration]:
    """
    Returns the parts, but for periods that are off as they would be with labels still to come.
    """
    trend = evidence.model.trend
    if not (trend and trend.may_lack_labels and trend.base_rate):
        return list(whole.parts)
    change = trend.base_rate.change.value or 0
    return [
        part
        for part in whole.parts
        if list(part.where) != [trend.column] or (part.observed - part.expected) * change < 0
    ]


@check(priority=130, is_a_caveat=True)
def miscalibrated(evidence: Evidence) -> Outcome:
    if not (whole := evidence.model.calibration):
        return NOT_APPLICABLE
    answers, slope = sum(item.rows for item in whole.bins), whole.metrics["slope"].value
    if min(whole.observed, 1 - whole.observed) * answers < paradox.HANDFUL:
        return NOT_APPLICABLE
    if slope is not None and slope <= 0:
        return NOT_APPLICABLE  # the scores do not rise with the outcome at all
    overall = _faults([whole], whole)
    # Scores that part the outcomes perfectly have no slope, and all their loss is doubt.
    doubt = whole.brier[0] if whole.brier and not whole.brier[1] else 0
    if not overall and doubt * answers >= paradox.HANDFUL / 2:
        overall = [_figures(whole, whole, "too-timid")]
    overall += _class_faults(whole, len(evidence.data.classes))
    if serious := [item for item in overall if item["matters"]]:  # every part shares its fault
        return Found("warning", serious[0])
    parts = _faults(_settled_parts(evidence, whole), whole, _CAUTION_IN_PARTS)
    if serious := [item for item in parts if item["matters"]]:
        return Found("warning", serious[0] | listing(serious, _NAMED_PARTS))
    if slight := overall or parts:
        return Remarked(slight[0])
    return NOT_APPLICABLE if slope is None else PASSED
