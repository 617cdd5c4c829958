"""Command-line options, made from the settings' own declarations."""

import glob
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from reportgen.cli.console import remark
from reportgen.errors import flag
from reportgen.inputs.config import CONFIG_NAME, resolve
from reportgen.inputs.declaration import Command
from reportgen.inputs.model_names import name_models
from reportgen.inputs.request import Request
from reportgen.inputs.settings import OPTIONS, choices, default, repeats


def placeholder(key: str) -> str:
    return OPTIONS[key].placeholder or "|".join(choices(key))


def with_options(command: Command) -> Callable[[click.Command], click.Command]:
    """Returns a decorator that adds the command's options. Settings checks their values."""

    def add(parser: click.Command) -> click.Command:
        for key, declared in OPTIONS.items():
            if not declared.goes_to(command):
                continue
            is_multiple = repeats(key) or declared.by_model
            shape: dict[str, Any] = {"metavar": placeholder(key), "multiple": is_multiple}
            parser.params.append(
                click.Option(
                    [*filter(None, [declared.short]), flag(key)],
                    help=declared.about + (" Repeats." if is_multiple else ""),
                    **({"is_flag": True} if default(key) is False else shape),
                )
            )
        about = f"A file of settings. The default is {CONFIG_NAME}, if there is one here."
        parser.params.append(click.Option([flag("config")], metavar="PATH", help=about))
        return parser

    return add


def _expanded(files: Sequence[str]) -> list[str]:
    """Returns the files with *.csv expanded on Windows, whose shells leave that to the program."""
    if sys.platform == "win32":
        return [match for file in files for match in sorted(glob.glob(file)) or [file]]  # noqa: PTH207
    return list(files)


def request_from(command: Command, files: Sequence[str], options: Mapping[str, Any]) -> Request:
    given = {key: value for key, value in options.items() if value not in ((), False, None)}
    config = given.pop("config", None)
    if config is None and command != Command.INIT and Path(CONFIG_NAME).is_file():
        config = CONFIG_NAME
        remark(f"Using the settings in {CONFIG_NAME}.")
    settings = resolve(command, given, config)
    return Request(command, name_models(_expanded(files)), settings, config, given=frozenset(given))
