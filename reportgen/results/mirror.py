"""
Scores where lower means more likely are analysed negated, so that every method works one way round.
Results are stored and shown in the user's own units. `mirrored` leads from either to the other.
"""

from typing import Any, TypeVar

from reportgen.results.answers import Handover
from reportgen.results.decisions import Distribution
from reportgen.results.estimates import Record
from reportgen.results.evaluation import Evaluation
from reportgen.results.judgement import Baseline, PastRelease
from reportgen.results.model import Finding

_SCORES = ("threshold", "thresholds", "threshold_text", "threshold_texts", "by_label", "mean_score")
_NOT_ITS_SCORES = (Baseline, PastRelease, Handover)
R = TypeVar("R", bound=Record)


def turned(evaluation: Evaluation) -> Evaluation:
    """Returns it mirrored if its scores are reversed, and otherwise as it is."""
    return mirrored(evaluation) if evaluation.is_reversed else evaluation


def mirrored(record: R) -> R:
    """Returns the record with every score in it negated."""
    if isinstance(record, Distribution):
        series = {name: own[::-1] for name, own in record}
        of_scores = {n: _negated(s) for n, s in series.items() if n not in ("positive", "negative")}
        return record.model_copy(update=series | of_scores)
    if isinstance(record, Finding):
        return record.model_copy(update={"figures": _within(record.figures)})
    if isinstance(record, _NOT_ITS_SCORES):
        return record
    return record.model_copy(update=_within(dict(record)))


def _within(fields: dict[str, Any]) -> dict[str, Any]:
    def of_part(value: Any) -> Any:
        if isinstance(value, tuple) and value and isinstance(value[0], Record):
            return tuple(map(mirrored, value))
        return mirrored(value) if isinstance(value, Record) else value

    return {name: _negated(v) if name in _SCORES else of_part(v) for name, v in fields.items()}


def _negated(value: Any) -> Any:
    match value:
        case bool() | None | "":
            return value
        case tuple():
            return tuple(map(_negated, value))
        case dict():
            return {label: _negated(own) for label, own in value.items()}
        case str():
            return value[1:] if value.startswith("-") else f"-{value}" if float(value) else value
    return 0.0 - value
