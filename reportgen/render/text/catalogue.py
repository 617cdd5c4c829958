"""Sentences by key. Each is a small Jinja template that gives plain text for the page to escape."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import resources
from typing import Any

import jinja2
from jinja2.runtime import Context

from reportgen.render.text import numbers
from reportgen.results.evaluation import MISSING, NEGATION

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


@jinja2.pass_context
def _quote(context: Context, label: object) -> str:
    text = shortened(context["say"].label(str(label)))
    return f"\N{LEFT SINGLE QUOTATION MARK}{text}\N{RIGHT SINGLE QUOTATION MARK}"


@jinja2.pass_context
def _quotes(context: Context, labels: Iterable[object], most: int = 4) -> str:
    items = list(labels)
    shown = ", ".join(_quote(context, item) for item in items[:most])
    return shown + (f" (+{len(items) - most:,})" if items[most:] else "")


@jinja2.pass_context
def _where(context: Context, where: dict[str, str]) -> str:
    return str(context["say"].where(where))


FILTERS: dict[str, Any] = {
    "percent": numbers.percent,
    "share": numbers.share,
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
    def __init__(self, language: str = "en", negated: Iterable[str] = (), **shared: Any) -> None:
        """`shared` values are known to every sentence. `negated` are a multilabel task's labels."""
        self._messages, self._shared = _messages(language), shared | {"say": self}
        labels = set(negated)
        self._negations = {NEGATION + own: own for own in labels if NEGATION + own not in labels}

    def __contains__(self, key: str) -> bool:
        return key in self._messages

    def __call__(self, key: str, /, **values: Any) -> str:
        message = self._messages[key]
        if "{" not in message:
            return message
        return printable(" ".join(_compile(message).render(self._shared | values).split()))

    def label(self, text: str) -> str:
        """Users' labels stay as they are. A name that the analysis made is translated."""
        return self("page.not", label=self._negations[text]) if text in self._negations else text

    def where(self, where: dict[str, str]) -> str:
        """A slice's name."""
        values = (self("page.no-value") if value == MISSING else value for value in where.values())
        return ", ".join(
            f"{column} {value}" if value[:1] in "<≥" else f"{column} = {value}"
            for column, value in zip(where, values, strict=True)
        )
