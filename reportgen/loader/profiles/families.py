"""Families of columns that name classes, such as p_cat and p_dog. Never matched by position."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from reportgen.loader.conventions import (
    LABEL_PAIRS,
    MISSING_WORDS,
    OUTPUT_ROLES,
    SCORE_ROLES,
    plain_name,
    role_of,
    role_of_name,
    role_of_words,
)
from reportgen.loader.table.spelling import label_key

_BOUNDARY = re.compile(
    r"(?!(?<=\d)\.\d)[\s_.:=(\[]+"  # but not the point in p_1.0
    r"|(?<=[^\s_.:=(\[])-"  # a hyphen, but not the sign in p_-1
    r"|(?<=[^\W\d_])(?=\d)|(?<=[a-z])(?=[A-Z])"  # words run together
    r"|(?=확률|점수|概率|確率)|(?<=확률|점수|概率|確率)"
)
_MOST_WORDS = 8  # of a name that are tried in pairs


@dataclass(frozen=True)
class ColumnFamily:
    affix: str  # the words that the names share, which may be none
    members: dict[str, str]  # column name to the rest of it: the class

    @property
    def role(self) -> str | None:
        words = re.sub(r"_?(class|label)$", "", self.affix) or self.affix
        by_its_end = "probability" if words.endswith("_p") else None  # as in tree_p_late
        return role_of(words) or by_its_end

    def can_name_alone(self, name: str) -> bool:
        """True if this one column names a class, as p_0 does. score_v0 and a bare 0 do not."""
        if not self.members[name].strip("-").isdigit():
            return bool(self.role) or not self.affix
        return bool(role_of_name(re.sub(r"_?(class|label)$", "", self.affix)))

    @property
    def hint(self) -> str | None:
        """The kind of score. Never a confidence: PyCaret's prediction_score_X is X's chance."""
        return self.role if self.role in SCORE_ROLES and self.role != "confidence" else None


def _splits(name: str) -> Iterator[tuple[str, str]]:
    """Yields each way to divide a name into shared words and a class."""
    yield "", name
    boundaries = list(_BOUNDARY.finditer(name))
    for boundary in boundaries:
        before, after = name[: boundary.start()], name[boundary.end() :]
        if before and after:
            closed = after[:-1] if boundary[0][-1:] in ("(", "[") else after
            yield plain_name(before), re.sub(r"^\w+=", "", closed)
            if boundary[0] or not after[0].isdigit():
                yield plain_name(after), before
    if role_of_words(name) in OUTPUT_ROLES:  # the class may stand in the middle: prob_cat_forest
        for left, right in combinations(boundaries[:_MOST_WORDS], 2):
            before, after = name[: left.start()], name[right.end() :]
            affix = plain_name(f"{before} {after}")
            if before and after and role_of_words(affix) and not after.isdigit():
                yield affix, name[left.end() : right.start()]


def all_families(names: Iterable[str]) -> list[ColumnFamily]:
    members: dict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        for affix, rest in _splits(name):
            members[affix].setdefault(name, rest)
    return [ColumnFamily(affix, classes) for affix, classes in members.items()]


class ClassMatcher:
    """Finds the class that a piece of a column's name spells, even after R has put dots in it."""

    def __init__(self, spellings: Sequence[str]) -> None:
        self._as_written = set(spellings)
        self._exact = {label_key(text): text for text in spellings}
        loose: dict[str, set[str]] = defaultdict(set)
        for key in self._exact:
            loose[plain_name(key)].add(key)
        for pair in LABEL_PAIRS:
            if set(pair) == self._exact.keys() - MISSING_WORDS:  # prob_negative, beside 0 and 1
                for words in (other for other in LABEL_PAIRS if len(other[0]) > 1 < len(other[1])):
                    loose.update({word: {key} for word, key in zip(words, pair, strict=True)})
        self._loose = {name: keys.pop() for name, keys in loose.items() if len(keys) == 1}

    def __call__(self, text: str) -> str | None:
        if text in self._as_written:
            return text
        key = label_key(text)
        if key not in self._exact and any(character.isalpha() for character in key):
            key = self._loose.get(plain_name(key), key)
        return self._exact.get(key)

    def within(self, family: ColumnFamily) -> dict[str, str]:
        """Returns the class of each member that names one, by its column's name."""
        return {name: found for name, rest in family.members.items() if (found := self(rest))}
