"""Figures that a report gives outside its table of metrics, under the keys that rules use."""

import math

from scipy import special

from reportgen.analysis.inference.intervals import bounded, unpack
from reportgen.results.decisions import CalibrationFit, Costs
from reportgen.results.estimates import Estimate, MetricInfo, Metrics
from reportgen.results.model import ModelResult
from reportgen.results.parts import Period, Slice

TOO_FEW = "too-few-to-calibrate"
_IN_CALIBRATION = {
    "calibration_slope": "slope",
    "calibration_intercept": "intercept",
    "observed_expected": "observed_to_expected",
}
INFO = {
    **dict.fromkeys(
        _IN_CALIBRATION, MetricInfo(better=None, lowest=None, highest=None, percent=False)
    ),
    "net_benefit": MetricInfo(better="higher", lowest=None, highest=1, percent=False),
    "psi": MetricInfo(better="lower", lowest=0, highest=None, percent=False),
    "rows": MetricInfo(better="higher", lowest=0, highest=None, percent=False),
}
WITHOUT_AN_INTERVAL = ("psi", "rows")


def of_all_rows(model: ModelResult, rows: int, costs: Costs | None) -> Metrics:
    """Returns the model's further figures. Its PSI is that of the last period."""
    figures = _calibration(model, model.calibration) | _benefit(model, model.shown_metrics, costs)
    return figures | (_shift(model, model.periods[-1]) if model.periods else {}) | count(rows)


def of_a_part(model: ModelResult, part: Slice, costs: Costs | None) -> Metrics:
    """Returns those of a slice, a sensitive group or a period."""
    fits = model.calibration.parts if model.calibration else ()
    fit = next((item for item in fits if item.where == part.where), None)
    figures = _calibration(model, fit) | _benefit(model, part.metrics, costs)
    return figures | (_shift(model, part) if isinstance(part, Period) else {}) | count(part.rows)


def count(rows: int) -> Metrics:
    return {"rows": Estimate(value=rows)}


def _calibration(model: ModelResult, fit: CalibrationFit | None) -> Metrics:
    if fit:
        return {key: fit.metrics[own] for key, own in _IN_CALIBRATION.items()}
    reason = TOO_FEW if model.score_type in ("probability", "logit") else "not-probabilities"
    undefined = Estimate(value=None, reason=reason if model.score_type else "no-scores")
    return dict.fromkeys(_IN_CALIBRATION, undefined)


def _shift(model: ModelResult, period: Period) -> Metrics:
    """Returns the period's PSI, which is 0 for the first: the others are measured from it."""
    if not model.score_type:
        return {"psi": Estimate(value=None, reason="no-scores")}
    return {"psi": Estimate(value=period.psi or 0.0)}


def risk_threshold(model: ModelResult, costs: Costs | None) -> float | None:
    """Returns the chance at which an alarm just pays: by the costs, or else the threshold's."""
    if costs and not costs.by_row:
        risk = costs.false_alarm / (costs.false_alarm + costs.miss)
    elif model.threshold is not None and model.score_type in ("probability", "logit"):
        is_logit = model.score_type == "logit"
        risk = float(special.expit(model.threshold)) if is_logit else model.threshold
    else:
        return None
    return risk if 0 <= risk < 1 else None


def _benefit(model: ModelResult, metrics: Metrics, costs: Costs | None) -> Metrics:
    """
    Returns the net benefit (Vickers and Elkin 2006): flagged * (precision - risk) / (1 - risk). The
    two factors are independent, so their intervals combine (Zou and Donner 2008).
    """
    if "precision" not in metrics:  # it needs two classes
        return {}
    flagged, precision = metrics["selection_rate"], metrics["precision"]
    if flagged.value is None or (risk := risk_threshold(model, costs)) is None:
        return {"net_benefit": Estimate(value=None, reason=flagged.reason or "no-risk-threshold")}
    if precision.value is None:
        return {"net_benefit": bounded(0.0, 0.0, 0.0, "mover")}
    (share, *shares), (right, least, most) = unpack(flagged), unpack(precision)
    fewer, more = sorted((end - share) * (right - risk) for end in shares)
    down, up = math.hypot(fewer, share * (right - least)), math.hypot(more, share * (most - right))
    value, low, high = ((share * (right - risk) + step) / (1 - risk) for step in (0, -down, up))
    return {"net_benefit": bounded(value, low, high, "mover")}
