"""From options and a `reportgen.toml` to the Settings of one command."""

import os
import tomllib
from collections.abc import Callable, Container, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from reportgen.errors import InputError, option, quoted, suggestion
from reportgen.inputs.declaration import NO_BASELINE, Command, Option, thresholds_from
from reportgen.inputs.model_names import split_name
from reportgen.inputs.pictures import with_pictures
from reportgen.inputs.settings import OPTIONS, Settings
from reportgen.inputs.urls import refuse_urls
from reportgen.results.presentation import Card

CONFIG_NAME = "reportgen.toml"
STANDARD_STREAM = "-"
Config = str | os.PathLike[str] | None


def resolve(command: Command, options: Mapping[str, Any], config: Config = None) -> Settings:
    """
    Returns one command's settings. Of a config, it takes the keys that it has options for.
    `init` copies them all.
    """
    everything = read_settings(options, config)
    taken = {
        key: getattr(everything, key)
        for key in everything.model_fields_set
        if key not in OPTIONS or OPTIONS[key].goes_to(command) or command == Command.INIT
    }
    return Settings(**taken)


def read_settings(options: Mapping[str, Any], config: Config = None) -> Settings:
    """Returns the config's settings, overridden by each option that is not None."""
    given = {key: value for key, value in options.items() if value is not None}
    if config == "":  # as from a variable that was never set
        raise InputError(f"{option('config')} is empty. Name a file, or leave it out.")
    refuse_urls(config, option("config"))
    _check_paths(given, option)
    stored = read_config(Path(config)) if config else {}
    for key in stored | given:
        if key not in Settings.model_fields:
            where = "" if key in given else f"{config}: "
            hint = suggestion(key, Settings.model_fields) or " See reportgen report --help."
            raise InputError(f"{where}{quoted(key)} is not an option.{hint}")
    try:
        settings = Settings(**(stored | given))
    except ValidationError as error:
        raise InputError(_explained(error.errors()[0], given, config)) from None
    if "card" not in settings.model_fields_set:
        return settings
    card = with_pictures(settings.card, Path(config).parent if config else Path())
    return settings.model_copy(update={"card": card})


def _explained(problem: ErrorDetails, given: Container[str], config: Config) -> str:
    """Returns a validation error in the user's terms."""
    wanted = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if not problem["loc"]:
        return f"{wanted}."
    key, *within = (part for part in problem["loc"] if isinstance(part, str))
    subject = option(key) if key in given else f"{config}: {key}"
    if key != "card" or not within:
        return f"{subject} {wanted}, but is {quoted(problem['input'])}."
    if within[0] == "sections":
        return (
            f"{subject}.sections takes only `title` and `text`, each section under its own "
            f"[[card.sections]] and with a title of its own. Correct {quoted(within[-1])}, and "
            "keep the card's other keys above the first of them."
        )
    if problem["type"] == "extra_forbidden":
        hint = suggestion(within[0], Card.model_fields) or (
            " A fact of your own goes under [card.identity], a section under [[card.sections]], "
            "and other settings above [card]."
        )
        hint = (
            " Other settings go above [card]." if within[0].replace("-", "_") in OPTIONS else hint
        )
        return f"{subject} has no key {quoted(within[0])}.{hint}"
    return f"{subject} {within[-1]} {wanted}, but is {quoted(problem['input'])}."


def read_config(path: Path) -> dict[str, Any]:
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Check {option('config')}."
        ) from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    stored = {key.replace("-", "_"): value for key, value in stored.items()}
    _check_paths(stored, lambda key: f"{path}: {key}")
    if "threshold" in stored:
        stored["threshold"] = thresholds_from(path.parent, stored["threshold"])
    return stored | {
        key: _beside(path, stored[key], declared)
        for key, declared in OPTIONS.items()
        if declared.path and key in stored
    }


def _check_paths(options: Mapping[str, Any], subject: Callable[[str], str]) -> None:
    for key, declared in OPTIONS.items():
        if declared.path or key in ("threshold", "models"):  # these two may be paths
            refuse_urls(options.get(key), subject(key), is_written=declared.path == "written")


def _beside(config: Path, value: Any, declared: Option) -> Any:
    if isinstance(value, list):
        return [_beside(config, item, declared) for item in value]
    if not isinstance(value, str) or value == STANDARD_STREAM:
        return value
    if (
        declared is OPTIONS["baseline"]
        and value == NO_BASELINE
        and not (config.parent / value).is_file()
    ):
        return value
    try:
        os.fsencode(value)
    except UnicodeEncodeError:
        raise InputError(
            f"{config}: this locale cannot spell the path {quoted(value)}. Set PYTHONUTF8=1."
        ) from None
    name, file = split_name(value, config.parent) if declared.takes_name else (None, value)
    return f"{name}={config.parent / file}" if name else str(config.parent / file)
