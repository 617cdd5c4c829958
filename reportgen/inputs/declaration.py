"""What an option's declaration says, and the types of its values."""

import math
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Flag, auto
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, InstanceOf
from pydantic_core import PydanticCustomError

from reportgen.results.data import Task

MOST_COST = 1e15
RECOMMENDED = "recommended"  # as a threshold
NO_BASELINE = "none"
InMemoryKind = Literal["table", "named-tables", "table-or-report", "report", "array", "arrays"]


class Command(Flag):
    """Each way into the product. `EVALUATE` is Python's; `build_zoo` is `ZOO`."""

    NONE = 0
    REPORT = auto()
    CARD = auto()
    NOTES = auto()
    CHECK = auto()
    ZOO = auto()
    RENDER = auto()
    INSPECT = auto()
    INIT = auto()
    EVALUATE = auto()


@dataclass(frozen=True)
class Job:
    """What a group of options is for, which heads them in --help, and the commands they go to."""

    title: str
    commands: Command
    needs_rows: bool = True  # its options cannot act on a finished report


@dataclass(frozen=True)
class Option:
    job: Job
    placeholder: str  # empty for a switch, or to list the choices
    about: str
    also_for: Command = Command.NONE
    not_for: Command = Command.NONE
    short: str | None = None
    # A path starts from its config's folder, and one that is read is never overwritten.
    path: Literal["read", "written"] | None = None
    takes_name: bool = False  # as NAME=FILE
    by_model: bool = False  # one value for all, or NAME=VALUE for each
    # What Python may give instead: a table for a path, or beside arrays, a column's values.
    in_memory: InMemoryKind | None = None
    names_header: bool = False  # its value helps to find a file's header
    tasks: tuple[Task, ...] = get_args(Task)
    for_one_class: bool = False  # a multiclass task takes it too, once a positive class is named
    needs_scores: bool = False
    needs_decisions: bool = False
    # In a zoo: one value for all models, one that a model's config may set, or none of theirs.
    scope: Literal["shared", "model", "run"] = "shared"

    def goes_to(self, command: Command) -> bool:
        return command in (self.job.commands | self.also_for) & ~self.not_for


@dataclass(frozen=True, eq=False)
class InMemory:
    """A frame, an array or an earlier evaluation, where the command line takes a file."""

    value: Any


def _as_text(value: Any) -> Any:
    """Returns a number, a boolean or a path as text, and anything else as it is."""
    value = value.item() if hasattr(value, "item") else value
    return str(value) if isinstance(value, int | float | os.PathLike) else value


def _as_list(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return [value] if isinstance(value, str | int | float | os.PathLike | InMemory) else value


def split_commas(value: Any) -> Any:
    items = _as_list(value)
    if isinstance(items, list | tuple) and len(items) == 1 and isinstance(items[0], str):
        return [part.strip() for part in items[0].split(",")]
    return items


def split_all_commas(value: Any) -> Any:
    items = _as_list(value)
    if isinstance(items, list | tuple):
        return list(dict.fromkeys(part.strip() for item in items for part in str(item).split(",")))
    return items


def split_threshold(item: object) -> tuple[str | None, float | str | InMemory]:
    """
    Returns the model that it names, if any, and a number, RECOMMENDED or a saved report.

    >>> split_threshold("a=b=0.3"), split_threshold("run=7/report.json")
    (('a=b', 0.3), ('run', '7/report.json'))
    """
    if isinstance(item, InMemory):
        return None, item
    text = str(item)
    if text.lower().endswith(".json"):
        name, sign, file = text.partition("=")
        is_named = sign and not re.search(r"[/\\]", name) and not os.path.exists(text)  # noqa: PTH110
        return (name.strip(), file) if is_named else (None, text)
    name, sign, value = (part.strip() for part in text.rpartition("="))
    if value.lower() != RECOMMENDED and not math.isfinite(float(value)):
        raise ValueError(value)
    return name if sign else None, RECOMMENDED if value.lower() == RECOMMENDED else float(value)


def _thresholds(value: Any) -> Any:
    """
    Returns one number, or a tuple of thresholds as typed. Of several numbers, the last counts.

    >>> _thresholds(["0.3", "0.5"]), _thresholds({"a": 0.3})
    (0.5, ('a=0.3',))
    """
    if isinstance(value, Mapping):
        value = [f"{name}={own}" for name, own in value.items()]
    items = _as_list(value)
    if not isinstance(items, list | tuple):
        return value
    try:
        parts = dict(map(split_threshold, items))
    except ValueError:
        parts = {}
    if not parts:
        wanted = "a finite number, recommended, a report.json, or NAME=NUMBER"
        raise PydanticCustomError("threshold", f"Input should be {wanted}")
    if parts.keys() == {None} and isinstance(parts[None], float):
        return parts[None]
    return tuple(item if isinstance(item, InMemory) else str(item) for item in items)


def _share_or_rows(value: Any) -> Any:
    """
    Returns a share as a number, and a number of rows as text.

    >>> [_share_or_rows(value) for value in ("2%", 0.02, 500, "1,500 per Day")]
    [0.02, 0.02, '500', '1500/day']
    """
    if value is None:
        return None
    text = str(value).strip().lower()
    rows = r"([1-9]\d{0,14}|[1-9]\d{0,2}(?:,\d{3}){1,4})(?:\.0)?"
    if found := re.fullmatch(rows + r"(?:\s*(?:/|per )\s*(hour|day|week|month))?", text):
        return "/".join(filter(None, [found[1].replace(",", ""), found[2]]))
    with suppress(ValueError):
        share = float(text.removesuffix("%").strip() + "e-2" if text.endswith("%") else text)
        if 0 < share < 1:
            return share
    wanted = "a share such as 2%, a number of rows, or so many an hour, day, week or month: 50/day"
    raise PydanticCustomError("capacity", f"Input should be {wanted}")


def _cost(value: Any) -> Any:
    """
    >>> _cost("2.5"), _cost("amount")
    (2.5, 'amount')
    """
    if value is None:
        return None
    try:
        number = float(value)
    except (TypeError, ValueError):
        if isinstance(value, str) and value.strip():
            return value
        raise PydanticCustomError("cost", "Input should be a number or a column's name") from None
    if not 0 <= number <= MOST_COST:
        raise PydanticCustomError("cost", "Input should be greater than or equal to 0, up to 1e15")
    return number


Cost = Annotated[float | str | None, BeforeValidator(_cost)]
ShareOrRows = Annotated[float | str | None, BeforeValidator(_share_or_rows)]
Thresholds = Annotated[
    float | tuple[str | InstanceOf[InMemory], ...] | None, BeforeValidator(_thresholds)
]
Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_as_list)]
Source = Text | InstanceOf[InMemory]
Sources = Annotated[tuple[Source, ...], BeforeValidator(_as_list)]


def thresholds_from(folder: Path, value: Any) -> Any:
    """Returns the same thresholds, with any report's path starting from this folder."""

    def moved(item: object) -> object:
        if not str(item).lower().endswith(".json"):
            return item
        name, file = (None, item) if (folder / str(item)).exists() else split_threshold(item)
        return f"{name}={folder / str(file)}" if name else str(folder / str(file))

    if isinstance(value, Mapping):
        return {name: moved(item) for name, item in value.items()}
    return tuple(map(moved, value)) if isinstance(value, list | tuple) else moved(value)
