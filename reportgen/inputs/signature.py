"""Shows a function's `**options` to `help` and `inspect.signature`, one keyword at a time."""

import inspect
import textwrap
from collections.abc import Callable
from typing import TypeVar

from reportgen.inputs.settings import OPTIONS, default, repeats

Function = TypeVar("Function", bound=Callable[..., object])
_ALSO = {
    None: "",
    "table": " A frame will do.",
    "named-tables": " {name: path or frame} will do.",
    "table-or-report": " A frame or a Report will do.",
    "report": " Reports will do.",
    "array": " Beside arrays, an array.",
    "arrays": " Beside arrays, {name: array}.",
}


def meaning(key: str) -> str:
    """Returns a keyword's description for Python's help."""
    if key not in OPTIONS:
        return "The model card's own words, as in the [card] table of reportgen.toml."
    declared, usual = OPTIONS[key], default(key)
    several = " It takes a list." if repeats(key) else ""
    unless_given = f" The default is {usual!r}." if usual and not declared.path else ""
    return declared.about + several + _ALSO[declared.in_memory] + unless_given


def with_keywords(options: type) -> Callable[[Function], Function]:
    def describe(function: Function) -> Function:
        signature = inspect.signature(function)
        starred = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
        declared = [item for item in signature.parameters.values() if item.kind not in starred]
        keywords = [
            inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for key, kind in options.__annotations__.items()
        ]
        function.__signature__ = signature.replace(parameters=[*declared, *keywords])  # type: ignore[attr-defined]
        lines = (
            textwrap.fill(
                f"{key}: {meaning(key)}", 92, initial_indent=" " * 4, subsequent_indent=" " * 8
            )
            for key in options.__annotations__
        )
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", *lines])
        return function

    return describe
