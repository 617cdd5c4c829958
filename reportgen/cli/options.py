"""Command-line options, made from the settings' own declarations."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click

from reportgen.cli.console import remark
from reportgen.errors import flag
from reportgen.inputs.settings import CONFIG_NAME, Settings, make_settings, only

_SHORT = {"output": "-o", "format": "-f"}


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in _choices(part)]


def declarations() -> dict[str, dict[str, Any]]:
    return {
        key: {"about": field.description, "default": field.default, **extra}
        | {"placeholder": extra["placeholder"] or "|".join(_choices(field.annotation))}
        for key, field in Settings.model_fields.items()
        if isinstance(extra := field.json_schema_extra, dict)
    }


def with_options(*wanted: str) -> Callable[[click.Command], click.Command]:
    """Adds the settings of these sections or keys. Their values are checked by Settings."""

    def add(command: click.Command) -> click.Command:
        for key, declared in declarations().items():
            if key not in wanted and declared["section"] not in wanted:
                continue
            repeats = declared["default"] == ()
            shape: dict[str, Any] = {"metavar": declared["placeholder"], "multiple": repeats}
            command.params.append(
                click.Option(
                    [*([_SHORT[key]] if key in _SHORT else []), flag(key)],
                    help=declared["about"] + (" Repeats." if repeats else ""),
                    **({"is_flag": True} if declared["default"] is False else shape),
                )
            )
        about = f"A file of settings. The default is {CONFIG_NAME}, if there is one here."
        command.params.append(click.Option(["--config"], metavar="PATH", help=about))
        return command

    return add


def settings_from(options: dict[str, Any], find_config: bool = True) -> Settings:
    given = {key: value for key, value in options.items() if value not in ((), False)}
    config = given.pop("config", None)
    if config is None and find_config and Path(CONFIG_NAME).is_file():
        config = CONFIG_NAME
        remark(f"Using the settings in {CONFIG_NAME}.")
    settings = make_settings(given, config)
    return only(settings, options) if find_config else settings
