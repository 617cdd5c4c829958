"""Candidates for a model's labels or scores, called offers. Nothing is chosen here."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeVar

from reportgen.loader.conventions import (
    OUTPUT_ROLES,
    SCORE_ROLES,
    Words,
    has_clue,
    role_by_maker,
    role_of_words,
)
from reportgen.loader.plan import ColumnSet
from reportgen.loader.profiles import evidence
from reportgen.loader.profiles.columns import Profile, as_matrix, read_all, sample_values, sampled
from reportgen.loader.roles.target import Target
from reportgen.predictions import Floats

_MANY_COLUMNS, _ROWS_OF_MANY = 20, 1_000
_OF_SCORES = ("fraction", "whole", "vector")
T = TypeVar("T")


def prefer(items: Iterable[T], *tests: Callable[[T], object]) -> list[T]:
    """Returns the items that pass each test in turn. A test that would leave none is skipped."""
    kept = list(items)
    for test in tests:
        kept = (kept[1:] and [item for item in kept if test(item)]) or kept
    return kept


def sum_to_one(columns: Sequence[Profile]) -> bool:
    """True if the columns sum to 1 in a sample of rows, which is smaller for many columns."""
    if len(columns) <= _MANY_COLUMNS:
        return evidence.sum_to_one(sample_values(columns))
    return evidence.sum_to_one(
        as_matrix([sampled(c.column, _ROWS_OF_MANY) for c in read_all(columns)])
    )


class Vagueness(IntEnum):
    """How little a name proves that its column is a prediction. The surest comes first."""

    PLAIN = 0  # y_pred, prob_cat
    WORDED = 1  # forest_pred
    FAINT = 2  # credit_score, label: the values must bear it out


@dataclass(frozen=True)
class ColumnOffer:
    """A column, or one for each class, that may hold one model's labels or scores."""

    columns: tuple[Profile, ...]
    is_labels: bool
    owner: Words  # what the names say of the model, which may be nothing
    vagueness: Vagueness
    reason: str = "name"
    classes: tuple[str, ...] | None = None
    hint: str | None = None

    @property
    def first(self) -> Profile:
        return self.columns[0]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def values(self) -> Floats:
        return sample_values(self.columns)

    @property
    def is_sure(self) -> bool:
        return self.vagueness < Vagueness.FAINT

    @property
    def is_asked(self) -> bool:
        return self.reason == "option"

    @property
    def scores_each_class(self) -> bool:
        return len(self.columns) > 1 or self.first.kind == "vector"

    @property
    def preference(self) -> tuple[bool, bool, bool, int]:
        """A key that sorts the most informative scores first."""
        by_kind = SCORE_ROLES.index(self.hint or "score")
        return not self.is_sure, not self.scores_each_class, not self.classes, by_kind

    def taken(self) -> ColumnSet:
        columns = tuple(item.column for item in read_all(self.columns))
        return ColumnSet(columns, self.reason, self.classes, self.hint)


def as_labels(
    target: Target, column: Profile, reason: str, vagueness: Vagueness = Vagueness.PLAIN
) -> ColumnOffer:
    words = target.owner_of(column.name)
    owner = tuple(word for word in words if not (column.is_answer and has_clue([word], "judged")))
    return ColumnOffer((column,), True, owner, vagueness, reason)


def as_scores(
    target: Target, column: Profile, reason: str, vagueness: Vagueness = Vagueness.PLAIN
) -> ColumnOffer:
    hint = column.any_role if column.any_role in SCORE_ROLES else None
    if column.any_role == "pred" and column.tool.unbounded and column.kind == "vector":
        hint = None if evidence.in_unit_range(sample_values([column])) else column.tool.unbounded
    return ColumnOffer((column,), False, target.owner_of(column.name), vagueness, reason, hint=hint)


def as_either(target: Target, column: Profile, reason: str) -> ColumnOffer:
    may_be_scores = target.settings.score_type or not target.holds_labels(column)
    offered = as_scores if column.kind in _OF_SCORES and may_be_scores else as_labels
    return offered(target, column, reason)


def named_offers(target: Target) -> Iterator[ColumnOffer]:
    """Yields an offer of each single column whose name speaks of a prediction."""
    for column in read_all(c for c in target.columns if _is_named_as_output(target, c)):
        role, vagueness = column.any_role, Vagueness(not column.role)
        if role == "pred" and target.holds_labels(column):
            # model_class may as well say what kind of model it is.
            if not role_by_maker(column.name) or target.shares_labels(column):
                yield as_labels(target, column, "name", vagueness)
        elif column.kind in _OF_SCORES and (
            role in OUTPUT_ROLES or not target.holds_labels(column)
        ):
            is_sure = bool(column.role) or role in ("probability", "logit")
            if role == "pred" and not is_sure:
                is_sure = column.kind == "vector" or evidence.in_unit_range(sample_values([column]))
            yield as_scores(target, column, "name", vagueness if is_sure else Vagueness.FAINT)


def _is_named_as_output(target: Target, column: Profile) -> bool:
    words = column.words
    is_p = words[:1] == ("p",) or ("p" in words and has_clue(words, "model"))
    if column.worded == "other" and target.is_named_in(column):
        return is_p or any(role_of_words(word) in OUTPUT_ROLES for word in words)
    return column.any_role in OUTPUT_ROLES if column.any_role else is_p
