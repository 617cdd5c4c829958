"""The commented `reportgen.toml` that `init` writes."""

from itertools import groupby
from typing import TYPE_CHECKING, Any

import tomlkit

from reportgen.cli.options import placeholder
from reportgen.inputs.settings import OPTIONS, Settings, default, repeats
from reportgen.render import Catalogue
from reportgen.results.presentation import Card

if TYPE_CHECKING:
    from reportgen.predictions import Predictions

_KEY_OF_ROLE = {"model": "model_column", "dataset": "dataset_column"}


def decided(predictions: "Predictions", settings: Settings) -> dict[str, tuple[Any, str]]:
    """Each setting that the files decided, with the message key of the reason."""
    found: dict[str, tuple[Any, str]] = {}
    # A labels file comes last, and --truth names its column.
    uses = [use for source in predictions.inputs for use in source.columns]
    # Naming one model's columns would leave out the others in its file.
    is_wide = any(note.code == "several-models" for s in predictions.inputs for note in s.notes)
    for use in uses:
        key, columns = _KEY_OF_ROLE.get(use.role, use.role), list(use.columns)
        if use.reason == "option" or (use.role == "pred" and use.reason == "beside-truth"):
            continue
        if key in ("pred", "score") and is_wide:
            continue
        if key == "score" and use.reason not in ("numbered", "class-values"):
            found[key] = columns, f"reason.{use.reason}"
        elif key != "score" and len(columns) == 1:
            found[key] = columns[0], f"reason.{use.reason}"
    if predictions.positive is not None and not settings.positive:
        label = predictions.classes[predictions.positive]
        found["positive"] = label, f"positive.{predictions.positive_reason}"
    codes = {note.code for source in predictions.inputs for note in source.notes}
    scale = "confidence" if "confidence" in codes else predictions.models[0].scale
    # A stated type turns off the search for the class that a score belongs to.
    is_stated = scale != "margin" and not (settings.score_type or "other-class" in codes or is_wide)
    if scale and is_stated:
        found["score_type"] = scale, "reason.values"
    return found


def config_text(settings: Settings, found: dict[str, tuple[Any, str]]) -> str:
    given, say = settings.model_dump(mode="json", exclude_unset=True), Catalogue()
    config = tomlkit.document()

    def comment(text: str) -> None:
        config.add(tomlkit.nl()).add(tomlkit.comment(text))

    config.add(
        tomlkit.comment("Settings for reportgen. Options on the command line win over these.")
    )
    for section, keys in groupby(OPTIONS, lambda key: OPTIONS[key].section):
        comment(f"---- {section.title}")
        for key in keys:
            comment(OPTIONS[key].about)
            if key in found:
                value, why = found[key]
                config.add(key, tomlkit.item(value).comment(say(why)))
            elif key in given:
                config.add(key, given[key])
            else:
                config.add(tomlkit.comment(tomlkit.dumps({key: _example(key)}).strip()))
    comment("---- The model card's own words. Longer entries are Markdown.")
    card = tomlkit.table()
    for key in Card.model_fields:
        card.add(tomlkit.comment(say(f"card.{key}.prompt"))).add(key, getattr(settings.card, key))
    return config.add("card", card).as_string()


def _example(key: str) -> Any:
    if OPTIONS[key].example is not None:
        return OPTIONS[key].example
    if repeats(key):
        return [placeholder(key)]
    return placeholder(key) if default(key) is None else default(key)
