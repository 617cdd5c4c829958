"""Columns as small whole numbers, and how two of them lie against each other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from reportgen.loader.table.column import Column
from reportgen.loader.table.spelling import label_key, tidy
from reportgen.predictions import Ints
from reportgen.results.parts import MISSING

NEARLY_ALL = 0.9  # a model that failed on a few examples is still a model


@dataclass(frozen=True, eq=False)
class Codes:
    """A number from 0 to `size` - 1 for each row. Every number is in use."""

    of_row: Ints
    size: int

    @classmethod
    def of(cls, values: Ints) -> "Codes":
        used, of_row = np.unique(values, return_inverse=True)
        return cls(of_row, len(used))

    @classmethod
    def constant(cls, rows: int) -> "Codes":
        return cls(np.zeros(rows, dtype=np.int64), 1)

    def __len__(self) -> int:
        return len(self.of_row)

    def __mul__(self, other: "Codes") -> "Codes":
        """A number for each pair that occurs."""
        if 1 in (self.size, other.size):
            return other if self.size == 1 else self
        return Codes.of(self.of_row.astype(np.int64) * other.size + other.of_row)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.of_row, minlength=self.size)

    @cached_property
    def first_rows(self) -> Ints:
        first = np.empty(self.size, dtype=np.int64)
        first[self.of_row[::-1]] = np.arange(len(self))[::-1]
        return first

    @property
    def repeats(self) -> int:
        return len(self) - self.size

    def parts(self) -> Iterator[Ints]:
        """The rows of each number."""
        order = np.argsort(self.of_row, kind="stable")
        return iter(np.split(order, np.cumsum(self.counts)[:-1]))

    def positions(self) -> "Codes":
        """Each row's place among those with its number."""
        places = np.empty(len(self), dtype=np.int64)
        for rows in self.parts():
            places[rows] = np.arange(len(rows))
        return Codes(places, int(self.counts.max()))

    def decides(self, other: "Codes") -> bool:
        """Whether rows that are alike here are always alike there."""
        return bool(np.array_equal(other.of_row[self.first_rows][self.of_row], other.of_row))


def crossed(all_codes: Sequence[Codes], rows: int) -> Codes:
    return reduce(Codes.__mul__, all_codes, Codes.constant(rows))


@dataclass(frozen=True, eq=False)
class Levels:
    """A column of few values, with the spellings of each merged."""

    name: str
    values: list[str]
    codes: Codes

    @classmethod
    def of(cls, column: Column) -> "Levels":
        texts = [*column.spellings, *[""] * bool(column.data.null_count)]
        by_key: dict[str, str] = {}
        for text in texts:
            by_key.setdefault(label_key(text), tidy(text) or MISSING)
        at = {key: index for index, key in enumerate(by_key)}
        numbers = np.array([at[label_key(text)] for text in texts], dtype=np.int32)
        return cls(column.name, list(by_key.values()), Codes(numbers[column.codes], len(at)))

    def value(self, row: int) -> str:
        return self.values[int(self.codes.of_row[row])]


def crosses(examples: Codes, levels: Codes) -> bool:
    """Whether nearly every example comes under every level, in the levels' proportions."""
    needed = NEARLY_ALL * examples.size * levels.size
    if len(examples) < needed:
        return False
    cells = examples * levels
    example, level = examples.of_row[cells.first_rows], levels.of_row[cells.first_rows]
    expected = examples.counts[example] * (levels.counts[level] / len(levels))
    in_proportion = np.abs(cells.counts - expected) <= (1 - NEARLY_ALL) * expected
    return bool(np.count_nonzero(in_proportion) >= needed)


def keeps_truth(examples: Codes, levels: Codes, truth: Codes) -> bool:
    """Whether each example has the same mix of truths under every level."""
    if examples.decides(truth):
        return True
    cells = examples * levels
    # Mixes are equal when their means are, for numbers that stand in no simple ratio.
    numbers = np.random.default_rng(0).random(truth.size)[truth.of_row]
    of_cell = np.bincount(cells.of_row, numbers) / cells.counts
    of_example = np.bincount(examples.of_row, numbers) / examples.counts
    return np.allclose(of_cell, of_example[examples.of_row[cells.first_rows]], rtol=0, atol=1e-9)


def rounds_of(examples: Codes, folds: Codes) -> Codes | None:
    """Repeated cross-validation's folds, sorted into rounds that each hold every example once."""
    rounds = int(examples.counts[0])
    if rounds < 2 or np.any(examples.counts != rounds) or (examples * folds).repeats:
        return None
    filled = np.zeros((rounds, examples.size), dtype=bool)
    of_row = np.empty(len(examples), dtype=np.int64)
    for rows in folds.parts():
        members = examples.of_row[rows]
        free = np.flatnonzero(~filled[:, members].any(axis=1))
        if not len(free):
            return None
        filled[free[0], members], of_row[rows] = True, free[0]
    return Codes(of_row, rounds)
