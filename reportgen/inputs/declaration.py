"""What an option's declaration says, and the types of its values."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Flag, auto
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, InstanceOf
from pydantic_core import PydanticCustomError

from reportgen.results.data import Task

MOST_COST = 1e15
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
class Section:
    """A heading in `reportgen.toml`, and the commands that its options usually go to."""

    title: str
    commands: Command


@dataclass(frozen=True)
class Option:
    section: Section
    placeholder: str  # empty for a switch, or to list the choices
    about: str
    also_for: Command = Command.NONE
    not_for: Command = Command.NONE
    short: str | None = None
    example: Any = None  # for `init`, where the placeholder or the default would not do
    # A path starts from its config's folder, and one that is read is never overwritten.
    path: Literal["read", "written"] | None = None
    takes_name: bool = False  # as NAME=FILE
    by_model: bool = False  # one number for all, or NAME=NUMBER for each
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
        return command in (self.section.commands | self.also_for) & ~self.not_for


@dataclass(frozen=True, eq=False)
class InMemory:
    """A frame, an array or an earlier evaluation, where the command line takes a file."""

    value: Any


def _as_text(value: Any) -> Any:
    """Labels and column names arrive as numbers and booleans too, and files as paths."""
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


def _number_or_named(value: Any) -> Any:
    """
    Of several plain numbers, the last counts.

    >>> _number_or_named(["0.3", "0.5"]), _number_or_named({"a": 0.3})
    (0.5, ('a=0.3',))
    """
    if isinstance(value, Mapping):
        value = [f"{name}={number}" for name, number in value.items()]
    items = _as_list(value)
    if not isinstance(items, list | tuple):
        return value
    parts = [str(item).rpartition("=") for item in items]
    try:
        numbers = [float(number) for _, _, number in parts]
    except ValueError:
        numbers = [math.nan]
    if not numbers or not all(map(math.isfinite, numbers)):
        raise PydanticCustomError("number", "Input should be a finite number, or NAME=NUMBER")
    return tuple(map(str, items)) if any(sign for _, sign, _ in parts) else numbers[-1]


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
NumberOrNamed = Annotated[float | tuple[str, ...] | None, BeforeValidator(_number_or_named)]
Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_as_list)]
Source = Text | InstanceOf[InMemory]
Sources = Annotated[tuple[Source, ...], BeforeValidator(_as_list)]
