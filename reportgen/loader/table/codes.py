"""Columns as small whole numbers, for grouping rows and comparing groupings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from reportgen.loader.table.column import InputColumn
from reportgen.loader.table.spelling import label_key, natural_order, tidy
from reportgen.predictions import Bools, Ints, Partition
from reportgen.results.parts import MISSING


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
        """Returns a number for each pair of values that occurs."""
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
        """Returns the rows of each number in turn."""
        order = np.argsort(self.of_row, kind="stable")
        return iter(np.split(order, np.cumsum(self.counts)[:-1]))

    def positions(self) -> "Codes":
        """Returns each row's place among the rows with the same number."""
        places = np.empty(len(self), dtype=np.int64)
        for rows in self.parts():
            places[rows] = np.arange(len(rows))
        return Codes(places, int(self.counts.max()))

    def determines(self, other: "Codes") -> bool:
        """True if rows with the same number here always have the same number in `other`."""
        return bool(np.array_equal(other.of_row[self.first_rows][self.of_row], other.of_row))


def crossed(all_codes: Sequence[Codes], rows: int) -> Codes:
    """Returns a number for each combination of values that occurs."""
    return reduce(Codes.__mul__, all_codes, Codes.constant(rows))


@dataclass(frozen=True, eq=False)
class ColumnLevels:
    """A column's distinct values, with spellings merged, in natural order and any gap last."""

    name: str
    values: list[str]  # each in its commonest spelling
    keys: list[str]  # none for the gap
    codes: Codes

    @classmethod
    def of(cls, column: InputColumn) -> "ColumnLevels":
        spelt: dict[str, str] = {}
        for _, text in sorted(zip(-column.counts, column.texts.to_pylist(), strict=True)):
            spelt.setdefault(label_key(text), tidy(text))
        keys = sorted(spelt.keys() - {""}, key=natural_order)
        at = {key: np.int32(index) for index, key in enumerate([*keys, ""])}
        has_gap = "" in spelt or column.data.null_count > 0
        values = [*(spelt[key] for key in keys), *[MISSING] * has_gap]
        return cls(column.name, values, keys, Codes(column.by_label(at.get), len(values)))

    @property
    def known(self) -> Ints:
        """Each row's place among the `keys`, or -1 for a gap."""
        return np.where(self.codes.of_row < len(self.keys), self.codes.of_row, -1)

    @property
    def partition(self) -> Partition:
        return Partition((self.name,), tuple(zip(self.values)), self.codes.of_row)

    def rows_of(self, key: str) -> Bools:
        return np.asarray(self.codes.of_row == (self.keys.index(key) if key in self.keys else -1))

    def value(self, row: int) -> str:
        return self.values[int(self.codes.of_row[row])]
