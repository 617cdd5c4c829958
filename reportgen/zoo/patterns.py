"""Globs with named fields, such as {model}/{dataset}_seed{run}.csv."""

import fnmatch
import glob
import math
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path, PurePath
from typing import NamedTuple

from reportgen.errors import InputError, option, quoted, readable

_FIELD = re.compile(r"\{(\w*)\}")
_TOKEN = re.compile(r"(\{\w*\}|(?<![^/])\*\*/|\*+|\?|\[!?.[^\]]*\])")


class PathFields(NamedTuple):
    model: str
    dataset: str | None = None
    run: str | None = None


def has_fields(text: str, root: Path) -> bool:
    """Returns whether the text is a pattern, and not a file that has braces in its name."""
    if not _FIELD.search(text):
        return False
    return not glob.glob(text, root_dir=root, recursive=True)  # noqa: PTH207 - it may be absolute


class Pattern:
    """
    A glob whose fields name a file's model, data set and run.

    >>> Pattern("{model}_{dataset}.csv").read(["random_forest_site_a.csv", "svm_site_a.csv"])
    ... # doctest: +ELLIPSIS
    {'random_forest_site_a.csv': PathFields(model='random_forest', dataset='site_a', run=None), ...
    """

    def __init__(self, text: str) -> None:
        self.text = text = PurePath(text).as_posix()
        self.fields = set(_FIELD.findall(text))
        if unknown := sorted(self.fields - set(PathFields._fields)):
            raise InputError(
                f"{option('models')} has the field {quoted('{' + unknown[0] + '}')}. The fields "
                "are {model}, {dataset}, and {run} for a seed or a repeat."
            )
        if re.search(r"\}\{", text):
            raise InputError(
                f"{option('models')} has two fields side by side in {quoted(text)}, so neither has "
                "an end. Put in the text that divides them."
            )
        self.glob = re.sub(r"\**(\{\w*\}\**)+", "*", text)
        self.has_suffix = bool(re.search(r"\.\w+$", text))
        self._tokens = [token for token in _TOKEN.split(text) if token]

    def read(self, names: Sequence[str]) -> dict[str, PathFields]:
        """
        Returns the fields of each name that fits. Where one can be divided in several ways, as
        a_b_c into two, the division is the one that makes the fullest grid of all the names.
        """
        choices = {name: list(self._readings(name.replace(os.sep, "/"))) for name in names}
        choices = {name: readings for name, readings in choices.items() if readings}
        models = defaultdict(set)
        for readings in choices.values():
            for fields in readings:
                models[fields[1:]].add(fields.model)

        def commonest(readings: Sequence[PathFields]) -> PathFields:
            return max(readings, key=lambda fields: (len(models[fields[1:]]), -len(fields.model)))

        divisions = [
            {name: commonest(readings) for name, readings in choices.items()},
            *({name: readings[end] for name, readings in choices.items()} for end in (0, -1)),
        ]
        return min(divisions, key=_grid_size)

    def _readings(self, name: str) -> Iterator[PathFields]:
        for pieces in _divide(name, self._tokens):
            pairs = list(zip(self._tokens, pieces, strict=True))
            values = {token[1:-1]: piece for token, piece in pairs if _FIELD.fullmatch(token)}
            if any(
                values.get(token[1:-1], piece) != piece for token, piece in pairs if token[0] == "{"
            ):
                continue  # a field that stands twice has one value
            starred = (piece.strip("/") for token, piece in pairs if token[0] == "*")
            values.setdefault("model", "/".join(filter(None, starred)))
            tidy = {key: unicodedata.normalize("NFC", readable(v)) for key, v in values.items()}
            yield PathFields(**tidy)


def _grid_size(division: Mapping[str, PathFields]) -> tuple[int, int]:
    counts = [len(set(values)) for values in zip(*division.values(), strict=True)]
    return math.prod(counts), sum(counts)


@cache
def _regex_of(token: str) -> re.Pattern[str]:
    if token == "**/":
        return re.compile("([^/]+/)*")
    if _FIELD.fullmatch(token):
        return re.compile("[^/]+")
    if not _TOKEN.fullmatch(token):
        return re.compile(re.escape(token))
    return re.compile("[^/]*" if token[0] == "*" else fnmatch.translate(token))


def _divide(name: str, tokens: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Yields every way to give each token a piece of the name, the shortest first piece first."""
    if not tokens:
        yield from [] if name else [()]
        return
    fits = _regex_of(tokens[0])
    is_literal = not _TOKEN.fullmatch(tokens[0])
    for end in [len(tokens[0])] if is_literal else range(len(name) + 1):
        if fits.fullmatch(name[:end]):
            yield from ((name[:end], *rest) for rest in _divide(name[end:], tokens[1:]))
