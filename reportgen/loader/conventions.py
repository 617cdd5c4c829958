"""What columns' names and usual labels mean, as listed in `conventions.toml`."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from importlib import resources

_DATA = tomllib.loads(resources.files(__package__).joinpath("conventions.toml").read_text("utf-8"))
LABEL_PAIRS: list[list[str]] = _DATA["labels"]["pairs"]
MISSING_WORDS = frozenset(_DATA["labels"]["missing"])
UNLABELLED = frozenset(_DATA["labels"]["unlabelled"])
SENTENCE_WORDS = frozenset(_DATA["labels"]["sentence"])
# The most informative first
SCORE_ROLES = ("probability", "log-probability", "score", "confidence", "logit", "margin", "rank")
OUTPUT_ROLES = ("pred", *SCORE_ROLES)
Words = tuple[str, ...]


@lru_cache(maxsize=65_536)
def plain_name(name: str) -> str:
    """
    Returns the name in lower case, with `_` between its words.

    >>> plain_name(" PredictedLabel"), plain_name(".pred_class")
    ('predicted_label', 'pred_class')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", name))
    return "_".join(re.findall(r"[^\W_]+", spaced.casefold()))


@lru_cache(maxsize=65_536)
def _unaccented(name: str) -> str:
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", plain_name(name)))
    return unicodedata.normalize("NFC", bare)


_ROLES = {
    _unaccented(name).replace("_", ""): role
    for role, names in _DATA["names"].items()
    for name in names
}
_WORDS, _CLUES = (
    {kind: frozenset(map(_unaccented, words)) for kind, words in _DATA[table].items()}
    for table in ("words", "clues")
)
_EMPTY_WORDS = _CLUES["filler"].union(*_WORDS.values())
_FALSE_FRIENDS = ("prob_a", "prob_s", "p_red", "pred_s", "score_s")  # the scores of a class
_MAKERS = {"pred": "machine", "truth": "person"}
# Chinese, Japanese and Korean run their words together.
_UNSPACED = "|".join(sorted(word for word in _EMPTY_WORDS if not word.isascii() and word[1:]))
_RANK = re.compile(r"(?<![a-z])top_?(\d{1,3})(?!\d)")
_NUMBERED = "|".join(sorted(_WORDS["pred"] | _WORDS["probability"] | _CLUES["model"]))


@lru_cache(maxsize=65_536)
def words_of(name: str) -> Words:
    """
    Returns a name's words, in lower case and without accents.

    >>> words_of("Predicción_RF"), words_of("prob2"), words_of("流失预测概率")
    (('prediccion', 'rf'), ('prob', '2'), ('流失', '预测', '概率'))
    """
    spaced = re.sub(f"({_UNSPACED})", r" \1 ", _unaccented(name).replace("_", " "))
    spaced = re.sub(r"\btop 1\b", "top1", spaced)
    return tuple(re.sub(rf"\b({_NUMBERED})(?=\d)", r"\1 ", spaced).split())


def stem_of(name: str) -> Words:
    """
    Returns the words of a name that say which model or target it is of, and not its role.

    >>> stem_of("y_pred_rf"), stem_of("is_fraud"), stem_of("predicted_label")
    (('rf',), ('fraud',), ())
    """
    words = () if role_of_name(name) else words_of(name)
    return tuple(word for word in words if word not in _EMPTY_WORDS)


def later_ranks(names: Iterable[str]) -> set[str]:
    """
    Returns the columns of a ranked list after its first place. Alone, top10 may be a model.

    >>> later_ranks(["top1_pred", "top_2_pred"]), later_ranks(["pred_top10", "pred_top20"])
    ({'top_2_pred'}, set())
    """
    ranks = {name: int(found[1]) for name in names if (found := _RANK.search(plain_name(name)))}
    return (
        {name for name, rank in ranks.items() if rank > 1} if {1, 2} & {*ranks.values()} else set()
    )


def role_of_name(name: str) -> str | None:
    """
    Returns the role that the whole name stands for.

    >>> [role_of_name(name) for name in ("Y True", "ytrue", "proba", "prob_a", "p_red")]
    ['truth', 'truth', 'probability', None, None]
    """
    plain = _unaccented(name)
    return None if plain in _FALSE_FRIENDS else _ROLES.get(plain.replace("_", ""))


@lru_cache(maxsize=65_536)
def role_of_words(name: str) -> str | None:
    """Returns the role that one of the name's words stands for, as in churn_pred."""
    return next((role for role, known in _WORDS.items() if known & set(words_of(name))), None)


def role_of(name: str) -> str | None:
    """Returns the role that the whole name gives, or else one of its words."""
    return role_of_name(name) or role_of_words(name)


def pair_holding(keys: Iterable[str]) -> list[str] | None:
    """Returns the usual negative and positive label, such as no and yes, that cover these keys."""
    return next((pair for pair in LABEL_PAIRS if set(keys) <= set(pair)), None)


def role_by_maker(name: str) -> str | None:
    """
    Returns the role of a label whose name says only who made it.

    >>> [role_by_maker(name) for name in ("AI_label", "expert_label", "model_version")]
    ['pred', 'truth', None]
    """
    words = words_of(name)
    roles = [role for role, kind in _MAKERS.items() if has_clue(words, kind)]
    is_plain = len(roles) == 1 and not role_of(name)
    return roles[0] if is_plain and has_clue(words, "judged") else None


def has_clue(words: Iterable[str], kind: str) -> bool:
    """True if any of the words is listed under this kind in the table `clues`."""
    return not _CLUES[kind].isdisjoint(words)


@dataclass(frozen=True)
class ToolConventions:
    """What one program's column names mean, where that differs from their usual sense."""

    name: str = ""
    header: str = ""
    roles: dict[str, str] = field(default_factory=dict)
    label_prefix: str | None = None  # a pattern for what it writes before each label
    unbounded: str | None = None  # what its score vectors are, unless they are probabilities

    def role(self, name: str) -> str | None:
        found = (role for key, role in self.roles.items() if re.fullmatch(key, plain_name(name)))
        return next(found, None)


def tool_of(names: Iterable[str]) -> ToolConventions:
    header = " ".join(sorted(map(plain_name, names)))
    tools = (ToolConventions(**entry) for entry in _DATA["tools"])
    return next((tool for tool in tools if re.search(tool.header, header)), ToolConventions())
