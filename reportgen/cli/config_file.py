"""The commented `reportgen.toml` that `init` writes."""

import json
from typing import TYPE_CHECKING, Any

from reportgen.cli.options import declarations
from reportgen.inputs.settings import Settings
from reportgen.render import Catalogue
from reportgen.results.evaluation import Card

if TYPE_CHECKING:
    from reportgen.predictions import Predictions

_EXAMPLES = {
    "score_type": "probability",
    "threshold": 0.5,
    "cost_fp": 1,
    "cost_fn": 10,
    "beta": 2,
    "min_recall": 0.9,
    "min_precision": 0.9,
    "prevalence": 0.001,
    "require": ["recall>=0.8"],
    "max_drop": ["recall=0.02"],
    "accent": "#0b63a8",
    "format": ["html", "pdf", "json"],
}


def decided(predictions: "Predictions", settings: Settings) -> dict[str, tuple[Any, str]]:
    """Each setting that the files decided, with the message key of the reason."""
    found: dict[str, tuple[Any, str]] = {}
    # A labels file comes last, and --truth names its column.
    for use in (use for source in predictions.inputs for use in source.columns):
        key, columns = {"model": "model_column"}.get(use.role, use.role), list(use.columns)
        if use.reason == "option" or (use.role == "pred" and use.reason == "beside-truth"):
            continue
        if key == "score" and use.reason != "numbered":
            found[key] = columns, f"reason.{use.reason}"
        elif key != "score" and len(columns) == 1:
            found[key] = columns[0], f"reason.{use.reason}"
    if predictions.positive is not None and not settings.positive:
        label = predictions.classes[predictions.positive]
        found["positive"] = label, f"positive.{predictions.positive_reason}"
    codes = {note.code for source in predictions.inputs for note in source.notes}
    scale = "confidence" if "confidence" in codes else predictions.models[0].scale
    # A stated type turns off the search for the class that a score belongs to.
    if scale and scale != "margin" and not settings.score_type and "other-class" not in codes:
        found["score_type"] = scale, "reason.values"
    return found


def config_text(settings: Settings, found: dict[str, tuple[Any, str]]) -> str:
    given = settings.model_dump(mode="json", exclude_unset=True)
    lines = ["# Settings for reportgen. Options on the command line win over these."]
    section = None
    for key, declared in declarations().items():
        if declared["section"] != section:
            section = declared["section"]
            lines += ["", f"# ---- {section}"]
        lines += ["", f"# {declared['about']}"]
        if key in found:
            lines.append(f"{key} = {_toml(found[key][0])}  # {found[key][1]}")
        elif key in given:
            lines.append(f"{key} = {_toml(given[key])}")
        else:
            default, placeholder = declared["default"], declared["placeholder"]
            example = (
                [placeholder] if default == () else placeholder if default is None else default
            )
            lines.append(f"# {key} = {_toml(_EXAMPLES.get(key, example))}")
    lines += ["", "# ---- The model card's own words. Longer entries are Markdown.", "", "[card]"]
    say = Catalogue()
    for key in Card.model_fields:
        lines += [f"# {say(f'card.{key}.prompt')}", f'{key} = ""']
    return "\n".join(lines) + "\n"


def _toml(value: Any) -> str:
    """JSON's strings, numbers and lists are TOML's too, but for one control character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
