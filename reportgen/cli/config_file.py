"""The commented `reportgen.toml` that `init` writes."""

from typing import TYPE_CHECKING, Any

import tomlkit

from reportgen.inputs.settings import OPTIONS, Settings
from reportgen.render import Catalogue
from reportgen.results.presentation import Card

if TYPE_CHECKING:
    from reportgen.predictions import Predictions

_KEY_OF_ROLE = {"model": "model_column", "dataset": "dataset_column"}


def decided(predictions: "Predictions", settings: Settings) -> dict[str, tuple[Any, str]]:
    """Returns each setting that the files decided, with the message key of its reason."""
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


def suited_to(predictions: "Predictions | None") -> dict[str, Any]:
    """Returns the few settings that this file's owner is likely to want next, with examples."""
    is_binary = not predictions or predictions.task == "binary"
    has_scores = not predictions or bool(predictions.models[0].scale)
    examples: dict[str, Any] = {}
    if not predictions:
        examples |= {"truth": "label", "score": "probability"}
    if not predictions or predictions.searchable:
        examples["slice"] = list(predictions.searchable[:1] if predictions else ["region"])
    if is_binary and has_scores:
        examples |= {"threshold": 0.5, "cost_fp": 1, "cost_fn": 10}
    return examples | {"require": ["recall>=0.8" if is_binary else "f1_macro>=0.8"]}


def config_text(
    settings: Settings, found: dict[str, tuple[Any, str]], examples: dict[str, Any]
) -> str:
    """Returns the file: what was given or `found`, the `examples` as comments, and the card."""
    given, say = settings.model_dump(mode="json", exclude_unset=True), Catalogue()
    config = tomlkit.document()
    config.add(tomlkit.comment("Settings for reportgen. Any option in --help can be a key here,"))
    config.add(tomlkit.comment("and one on the command line wins. Remove a # to use its line."))
    config.add(tomlkit.nl())
    for key in OPTIONS:
        if key in found:
            value, why = found[key]
            config.add(key, tomlkit.item(value).comment(say(why)))
        elif key in given:
            config.add(key, given[key])
    for key in (key for key in examples if key not in found and key not in given):
        config.add(tomlkit.nl()).add(tomlkit.comment(OPTIONS[key].about))
        config.add(tomlkit.comment(tomlkit.dumps({key: examples[key]}).strip()))
    config.add(tomlkit.nl()).add(tomlkit.comment("A model card's own words, in Markdown."))
    card, words = tomlkit.table(), given.get("card", {})
    for key in dict.fromkeys(("name", *Card.FACTS, *Card.PROSE, *words)):
        item = tomlkit.item(words.get(key, ""))
        has_prompt = f"card.{key}.prompt" in say
        card.add(key, item.comment(say(f"card.{key}.prompt")) if has_prompt else item)
    return config.add("card", card).as_string()
