"""What a release's badge says, and its colour."""

from typing import NamedTuple

from reportgen.render.text.decision.datasets import DataSetWording
from reportgen.render.text.wording import Wording
from reportgen.results.model import ModelResult

_BY_SEVERITY = {"critical": "#b3261e", "warning": "#8f6400"}
_CLEAR, _UNJUDGED = "#00795f", "#5b6573"
# In pixels. An estimate is enough, since the SVG stretches its text to fit.
_PADDING, _NARROW_CHARACTER, _EACH_FURTHER_BYTE = 14, 6, 3


class Half(NamedTuple):
    text: str

    @property
    def width(self) -> int:
        """A rough width. A character that takes more bytes, as Hangul does, tends to be wider."""
        further = len(self.text.encode()) - len(self.text)
        return _PADDING + _NARROW_CHARACTER * len(self.text) + _EACH_FURTHER_BYTE * further


class Badge(NamedTuple):
    model: str
    left: Half
    right: Half
    colour: str


def badge(words: Wording) -> Badge:
    model, say = words.evaluation.judged_models[0], words.say
    key, risk = _metric(words, model), model.paradox.risk
    figure = f"{words.metric_name(key)} {words.value(key, model.metrics[key])}"
    verdict = f"{say('badge.label')}: {say(f'risk.{risk}')}"
    colour = _CLEAR if risk == "low" else _UNJUDGED
    if model.findings:
        severity = model.findings[0].severity
        colour = _BY_SEVERITY[severity]
        if risk in ("low", "unknown"):  # the risk alone would not explain the colour
            verdict += f" · {say(f'severity.{severity}').lower()}"
    if colour != _BY_SEVERITY["critical"] and DataSetWording(words.evaluation).critical_elsewhere():
        colour = _BY_SEVERITY["critical"]
        verdict += f" · {say('badge.critical-elsewhere')}"
    return Badge(model.name, Half(figure), Half(verdict), colour)


def _metric(words: Wording, model: ModelResult) -> str:
    """Returns the badge's metric: F1, or without decisions an area under a curve."""
    f1 = "f1" if words.evaluation.task == "binary" else "f1_macro"
    keys = (f1, *reversed(words.evaluation.shown.headline))
    return next((key for key in keys if model.metrics[key].value is not None), "accuracy")
