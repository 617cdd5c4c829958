"""Looks names up in `conventions.toml`."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from importlib import resources

_DATA = tomllib.loads(resources.files(__package__).joinpath("conventions.toml").read_text("utf-8"))
_ROLES: dict[str, str] = {
    name.replace("_", ""): role for role, names in _DATA["names"].items() for name in names
}
LABEL_PAIRS: list[list[str]] = _DATA["labels"]["pairs"]
MISSING_WORDS = frozenset(_DATA["labels"]["missing"])
# The most informative first
SCORE_ROLES = ("probability", "log-probability", "score", "confidence", "logit", "margin", "rank")


@lru_cache(maxsize=65_536)
def plain_name(name: str) -> str:
    """
    >>> plain_name(" PredictedLabel"), plain_name(".pred_class")
    ('predicted_label', 'pred_class')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", name))
    return "_".join(re.findall(r"[^\W_]+", spaced.casefold()))


def role_of_name(name: str) -> str | None:
    return _ROLES.get(plain_name(name).replace("_", ""))


def role_of_words(name: str) -> str | None:
    words = set(plain_name(name).split("_"))
    return next((role for role, known in _DATA["words"].items() if words & set(known)), None)


@dataclass(frozen=True)
class Tool:
    """A program whose column names mean something else."""

    name: str = ""
    columns: Iterable[str] = ()  # it is recognised by all of these
    roles: dict[str, str] = field(default_factory=dict)
    label_prefix: str | None = None  # a pattern for what it writes before each label


def tool_of(names: Iterable[str]) -> Tool:
    present = {plain_name(name) for name in names}
    tools = (Tool(**entry) for entry in _DATA["tools"])
    return next((tool for tool in tools if present >= set(tool.columns)), Tool())
