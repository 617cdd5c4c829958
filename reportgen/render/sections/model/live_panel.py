"""What the threshold box starts from, and what its script reads."""

from typing import Any, NamedTuple

from reportgen.render.text import numbers
from reportgen.render.text.wording import Wording
from reportgen.results.evaluation import Evaluation
from reportgen.results.model import ModelResult

_WORDS = {
    "undefined": "page.undefined",
    "nobody": "advice.nobody",
    "badCost": "live.bad-cost",
    "badThreshold": "live.bad-threshold",
    "nearest": "live.nearest",
    "across": "figure.cost.x",
    "up": "figure.cost.y",
}


class LivePanel(NamedTuple):
    """The slider: a step for each of the curve's thresholds, and one more that flags nobody."""

    steps: int
    start: int
    negative: str
    script_data: dict[str, Any]


def live_panel(words: Wording, model: ModelResult) -> LivePanel:
    data, curve = words.evaluation.data, model.curve
    assert curve
    series = {"thresholds", "threshold_texts", "caught", "false_alarms"}
    if data.is_weighted:  # shares no longer follow from the counts
        series |= {"recall", "false_positive_rate", "precision"}
    stated, sign = _opening_threshold(model), words.evaluation.sign
    return LivePanel(
        len(curve.thresholds),
        start=sum(sign * step < sign * float(stated) for step in curve.thresholds),
        negative=next(item.label for item in data.classes if item.label != data.positive),
        script_data={
            "curve": curve.model_dump(include=series),
            "stated": stated,
            "sign": sign,
            "positives": curve.caught[-1],
            "negatives": curve.false_alarms[-1],
            "baseRate": at.prevalence if (at := model.at_prevalence) else data.base_rate,
            "weighted": data.is_weighted,
            "words": {name: words.say(key) for name, key in _WORDS.items()},
        }
        | _amounts(words.evaluation, model),
    )


def _opening_threshold(model: ModelResult) -> str:
    """Returns the recommended threshold, or else today's, or else the middle of the curve."""
    assert model.curve
    if (point := model.recommendation.point) and point.threshold_text:
        return point.threshold_text
    thresholds = model.curve.thresholds
    return numbers.exact(
        thresholds[len(thresholds) // 2] if model.threshold is None else model.threshold
    )


def _amounts(evaluation: Evaluation, model: ModelResult) -> dict[str, Any]:
    """Returns, where costs are by row, the cost curve's two parts for the box to scale."""
    costs, curve = evaluation.costs, model.cost_curve
    if not (costs and costs.by_row and curve):
        return {}
    return {"byRow": curve.model_dump() | {"miss": costs.miss, "alarm": costs.false_alarm}}
