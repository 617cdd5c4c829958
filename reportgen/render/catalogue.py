"""Sentences by key. Each is a small Jinja template that gives plain text for the page to escape."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import resources
from typing import Any

import jinja2

from reportgen.render import numbers

_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Control characters would break an SVG, steer a terminal or reverse the text around them."""
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def shortened(text: str, longest: int = 44) -> str:
    """
    Long names tend to differ at their ends, so the middle goes.

    >>> shortened("experiment_with_a_long_name_07", 12)
    'exper…ame_07'
    """
    half = longest // 2
    return text if len(text) <= longest else f"{text[: half - 1]}…{text[-half:]}"


def _quote(label: object) -> str:
    return f"\N{LEFT SINGLE QUOTATION MARK}{shortened(str(label))}\N{RIGHT SINGLE QUOTATION MARK}"


def _quotes(labels: Iterable[object], most: int = 4) -> str:
    items = list(labels)
    return ", ".join(map(_quote, items[:most])) + (
        f" (+{len(items) - most:,})" if items[most:] else ""
    )


def _where(where: dict[str, str]) -> str:
    return ", ".join(
        f"{column} {value}" if value[:1] in "<≥" else f"{column} = {value}"
        for column, value in where.items()
    )


FILTERS: dict[str, Any] = {
    "percent": numbers.percent,
    "decimal": numbers.decimal,
    "count": numbers.count,
    "exact": numbers.exact,
    "level": numbers.level,
    "p_value": numbers.p_value,
    "measured": numbers.measured,
    "shortened": shortened,
    "quote": _quote,
    "quotes": _quotes,
    "where": _where,
}


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, " ".join(value.split())


@cache
def _messages(language: str) -> dict[str, str]:
    file = resources.files("reportgen.templates") / "messages" / f"{language}.toml"
    return dict(_flatten(tomllib.loads(file.read_text("utf-8"))))


_ENVIRONMENT = jinja2.Environment(undefined=jinja2.StrictUndefined)
_ENVIRONMENT.filters.update(FILTERS)
_compile = cache(_ENVIRONMENT.from_string)


class Catalogue:
    def __init__(self, language: str = "en", **shared: Any) -> None:
        """`shared` values are known to every sentence."""
        self._messages, self._shared = _messages(language), shared

    def __contains__(self, key: str) -> bool:
        return key in self._messages

    def __call__(self, key: str, /, **values: Any) -> str:
        message = self._messages[key]
        if "{" not in message:
            return message
        return printable(" ".join(_compile(message).render(self._shared | values).split()))
