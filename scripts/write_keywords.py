"""Restates the options as typed keywords, since editors and mypy read source and run nothing."""

import datetime
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import get_args

from reportgen.inputs.declaration import Command
from reportgen.inputs.settings import OPTIONS, Settings, choices, repeats
from reportgen.inputs.signature import meaning

TARGET = Path(__file__).parent.parent / "reportgen" / "inputs" / "keywords.py"
OPENING = '''"""The options as typed keywords. Do not edit: scripts/write_keywords.py makes it."""

import datetime
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Literal, Protocol, TypedDict


class Array(Protocol):
    """Anything with a length: a NumPy array, a list, a series or a tensor."""

    def __len__(self) -> int: ...


class Frame(Protocol):
    """A pandas, polars or Arrow table."""

    @property
    def shape(self) -> Any: ...


class EarlierReport(Protocol):
    """A Report."""

    @property
    def passed(self) -> bool: ...
'''
BY_PLACEHOLDER = {"COL": "str | int", "NAME": "str | int", "LABEL": "str | float"}
PLAIN = {bool: "bool", int: "int", float: "float", datetime.date: "datetime.date | str"}
IN_MEMORY = {
    "table": "Frame | Array",
    "named-tables": "Mapping[str, Any]",
    "table-or-report": "Frame | Array | EarlierReport",
    "report": "Iterable[EarlierReport]",
    "array": "Array",
    "arrays": "Mapping[str, Array] | Frame",
}


def annotation(key, command):
    if key not in OPTIONS:
        return "Mapping[str, str | float] | None"
    declared, stored = OPTIONS[key], Settings.model_fields[key].annotation
    if declared.by_model:
        kind = "float | str | PathLike[str]"
    elif stored == float | str | None:
        kind = "float | str"
    elif declared.path:
        kind = "str | PathLike[str]"
    elif choices(key) and not declared.placeholder:
        kind = f"Literal{choices(key)}"
    else:
        plain = (PLAIN[part] for part in (stored, *get_args(stored)) if part in PLAIN)
        kind = BY_PLACEHOLDER.get(declared.placeholder) or next(plain, "str")
    kinds = [kind, *([f"Iterable[{kind}]"] if repeats(key) else [])]
    if declared.by_model:
        kinds += ["Mapping[str, float | str]", "Iterable[str]"]
        kinds += ["EarlierReport"] * (command == Command.EVALUATE)
    if declared.in_memory and command == Command.EVALUATE:
        kinds.append(IN_MEMORY[declared.in_memory])
    return " | ".join([*kinds, "None"])


def typed_dict(name, command):
    lines = [f"class {name}(TypedDict, total=False):"]
    for key in Settings.model_fields:
        if key not in OPTIONS or OPTIONS[key].goes_to(command):
            about = "\n    ".join(textwrap.wrap(meaning(key), 90))
            lines += [f"    {key}: {annotation(key, command)}", f'    """{about}"""']
    return "\n".join(lines)


def source():
    classes = typed_dict("EvaluateOptions", Command.EVALUATE), typed_dict("ZooOptions", Command.ZOO)
    formatter = [sys.executable, "-m", "ruff", "format", "--stdin-filename", TARGET]
    text = "\n\n".join([OPENING, *classes])
    return subprocess.run(formatter, input=text, capture_output=True, text=True, check=True).stdout


if __name__ == "__main__":
    TARGET.write_text(source(), "utf-8")
