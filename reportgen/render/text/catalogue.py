"""
Sentences by key. A message holds only text and placeholders, such as `{rows:count}`, and gives
plain text for the page to escape. docs/development.md describes the files for translators.
"""

import re
import string
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from importlib import resources
from typing import Any

from reportgen.errors import printable
from reportgen.render.text import numbers
from reportgen.render.text.shortening import LONGEST, kept_apart, shortened
from reportgen.results.data import NEGATION
from reportgen.results.parts import MISSING, OTHER

VARIANT = "--"  # between a key and the kind of data that a wording is for
# How many labels are named before the rest are counted: within a sentence, and as its subject.
_FEW_LABELS, _MANY_LABELS = 4, 8
_SENTENCE_END = re.compile(r"(?<=\.) ")
_OF_THE_COMMAND = re.compile(r"--[a-z]|reportgen( inspect|\.toml)")
_BARE_LABEL = re.compile(r"[-+]?[\d.]+|true|false|yes|no|[tfyn]", re.IGNORECASE)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def sentences(*parts: str | None) -> str:
    """Returns the parts that are not empty, joined as a paragraph."""
    return " ".join(filter(None, parts))


# What may follow the colon in a placeholder. Pages have these as filters too.
FORMATS: dict[str, Callable[[Any], str]] = {
    "count": numbers.count,
    "percent": numbers.percent,
    "whole_percent": partial(numbers.percent, digits=0),
    "share": numbers.share,
    "level": numbers.level,
    "decimal": numbers.decimal,
    "fine": numbers.fine,
    "exact": numbers.exact,
    "cut": numbers.cut,
    "times": numbers.times,
    "p_value": numbers.p_value,
}
# The formats of text, most of which depend on the language.
TEXT_FORMATS: dict[str, Callable[["Catalogue", Any], str]] = {
    "": lambda _, value: str(value),
    "upper": lambda _, text: text.upper(),
    "lower": lambda _, text: text.lower(),
    "shortened": lambda say, text: say.shortened(text),
    "class": lambda say, label: say.quote_class(label),
    "classes": lambda say, labels: say.quotes(labels, _FEW_LABELS, say.quote_class),
    "quote": lambda say, label: say.quote(label),
    "quotes": lambda say, labels: say.quotes(labels, _FEW_LABELS),
    "many_quotes": lambda say, labels: say.quotes(labels, _MANY_LABELS),
    "where": lambda say, where: say.where(where),
    "codes": lambda say, codes: say.codes(codes),
}


@dataclass(frozen=True)
class Placeholder:
    name: str
    format: str


@dataclass(frozen=True)
class Sentence:
    pieces: tuple[str | Placeholder, ...]
    is_for_author: bool  # it names an option, which means nothing to a page's reader


Form = tuple[Sentence, ...]


@dataclass(frozen=True)
class Message:
    """`one` takes the place of `other` when the value named `by` is 1."""

    other: Form
    one: Form = ()
    by: str | None = None

    def form(self, values: Mapping[str, Any]) -> Form:
        return self.one if self.by and values[self.by] == 1 else self.other


def _parse_form(text: str) -> Form:
    return tuple(map(_parse_sentence, _SENTENCE_END.split(" ".join(text.split()))))


def _parse_sentence(text: str) -> Sentence:
    pieces: list[str | Placeholder] = []
    for literal, name, format, conversion in string.Formatter().parse(text):
        if "{" in literal or "}" in literal:
            raise ValueError("braces are for placeholders only")
        pieces.append(literal)
        if name is not None:
            if not name.isidentifier() or conversion:
                raise ValueError(f"{name!r} is not a plain name")
            if format not in FORMATS and format not in TEXT_FORMATS:
                raise ValueError(f"there is no format {format!r}")
            pieces.append(Placeholder(name, format))
    return Sentence(tuple(pieces), bool(_OF_THE_COMMAND.search(text)))


def _parse_message(entry: str | dict[str, str]) -> Message:
    if isinstance(entry, str):
        return Message(_parse_form(entry))
    if entry.keys() != {"by", "one", "other"} or not entry["by"].isidentifier():
        raise ValueError("a plural has `one`, `other`, and in `by` the name of its count")
    return Message(_parse_form(entry["other"]), _parse_form(entry["one"]), entry["by"])


def parse(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Message]]:
    """Yields the messages of a file. It refuses whatever is more than a placeholder or a plural."""
    for key, entry in table.items():
        if isinstance(entry, dict) and not entry.keys() & {"one", "other"}:
            yield from parse(entry, f"{prefix}{key}.")
            continue
        try:
            yield prefix + key, _parse_message(entry)
        except ValueError as error:
            raise ValueError(f"The message {prefix}{key} is not valid: {error}.") from None


@cache
def messages(language: str) -> dict[str, Message]:
    folder = resources.files("reportgen.templates") / "messages" / language
    files = (file for file in folder.iterdir() if file.name.endswith(".toml"))
    return dict(item for file in files for item in parse(tomllib.loads(file.read_text("utf-8"))))


def _long_names(names: Iterable[str]) -> list[str]:
    """Returns the names that need shortening, longest first, since one may hold another."""
    return sorted({name for name in names if len(name) > LONGEST}, key=lambda n: (-len(n), n))


class Catalogue:
    """
    The messages of one language. Called with a key and values, it returns the sentence.

    >>> say = Catalogue("en", variants=["multilabel"])
    >>> say("column.class"), say("capacity.rows", rows=1), say("capacity.rows", rows=2500)
    ('Label', '1 row', '2,500 rows')
    """

    def __init__(
        self,
        language: str = "en",
        negated: Iterable[str] = (),
        variants: Iterable[str] = (),
        names: Callable[[], Iterable[str]] = tuple,
        truth_column: str | None = None,
        for_author: bool = True,
        **shared: Any,
    ) -> None:
        """
        `negated` are a multilabel task's labels. `variants` describe the data, and select a
        wording such as `key--weighted` where there is one. `names` gives those that must stay
        apart when they are shortened. Unless it is `for_author`, it leaves out each sentence that
        names an option. Every sentence knows `shared` values.
        """
        self._messages, self._shared, self._for_author = messages(language), shared, for_author
        self._endings = [*(VARIANT + variant for variant in variants), ""]
        self._kept_apart = cache(lambda longest: kept_apart(names(), longest))
        self._long_names = cache(lambda: _long_names(names()))
        self._truth_column, labels = truth_column, set(negated)
        self._negations = {
            NEGATION + label: label for label in labels if NEGATION + label not in labels
        }

    def __contains__(self, key: str) -> bool:
        return any(key + ending in self._messages for ending in self._endings)

    def __call__(self, key: str, /, **values: Any) -> str:
        found = (key + ending for ending in self._endings if key + ending in self._messages)
        return self._fill(next(found, key), self._shared | values)

    def _fill(self, key: str, values: Mapping[str, Any]) -> str:
        """Returns the message with its values, which are never parsed, so users' braces stay."""
        said = (
            "".join(
                piece if isinstance(piece, str) else self._format(values[piece.name], piece.format)
                for piece in sentence.pieces
            )
            for sentence in self._messages[key].form(values)
            if self._for_author or not sentence.is_for_author
        )
        text = one_line(" ".join(said))
        # A page may cut a sentence short, and a name that is cut can no longer be found.
        return text if self._for_author else self.with_short_names(text)

    def _format(self, value: Any, format: str) -> str:
        return FORMATS[format](value) if format in FORMATS else TEXT_FORMATS[format](self, value)

    def quote(self, label: object) -> str:
        """Returns a label in quotes. Only a name that the analysis made is translated."""
        text = str(label)
        if text in self._negations:
            text = self("page.not", label=self._negations[text])
        return f"‘{self.shortened(text)}’"

    def quote_class(self, label: object) -> str:
        """Returns a class in quotes. A bare one such as 1 or True gets its column's name too."""
        if self._truth_column and _BARE_LABEL.fullmatch(str(label)):
            return f"‘{shortened(self._truth_column)} = {self.shortened(str(label))}’"
        return self.quote(label)

    def shortened(self, text: str, longest: int = LONGEST) -> str:
        if len(text) <= longest:
            return text
        return self._kept_apart(longest).get(text) or shortened(text, longest)

    def with_short_names(self, text: str) -> str:
        """Returns the text, with each of the user's long names in it shortened."""
        if len(text) <= LONGEST or not (names := self._long_names()):
            return text
        text = one_line(text)
        for name in names:
            text = text.replace(one_line(name), self.shortened(name))
        return text

    def codes(self, codes: Iterable[str]) -> str:
        """Findings by their codes, or for a page's reader by what their checks look at."""
        if self._for_author:
            return ", ".join(codes)
        topics = (self(f"topic.{code}") if f"topic.{code}" in self else code for code in codes)
        return self("page.problem-with", topics=", ".join(topics))

    def quotes(
        self, labels: Iterable[object], most: int, quote: Callable[[object], str] | None = None
    ) -> str:
        items = list(labels)
        shown = ", ".join(map(quote or self.quote, items[:most]))
        return shown + (f" (+{len(items) - most:,})" if items[most:] else "")

    def where(self, where: dict[str, str]) -> str:
        """Returns a slice's name."""
        values = (
            self("page.no-value") if value == MISSING else value.replace(OTHER, self("page.pooled"))
            for value in where.values()
        )
        return ", ".join(
            f"{column} {value}" if value[:1] in "<≥" else f"{column} = {value}"
            for column, value in zip(where, values, strict=True)
        )
