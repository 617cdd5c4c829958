"""Which columns play which part."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from reportgen.loader.table.column import Column
from reportgen.loader.table.table import Table
from reportgen.predictions import Ints
from reportgen.results.data import ColumnUse


@dataclass(frozen=True, eq=False)
class ColumnSet:
    """One column, or a column for each class. `classes` holds the class that each one names."""

    columns: tuple[Column, ...]
    classes: tuple[str, ...] | None = None
    hint: str | None = None  # the kind of score that the names suggest

    @property
    def first(self) -> Column:
        return self.columns[0]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def take(self, rows: Ints | None) -> "ColumnSet":
        if rows is None:
            return self
        return replace(self, columns=tuple(column.take(rows) for column in self.columns))


@dataclass(frozen=True, eq=False)
class Output:
    """One model's columns. `truth` is the copy in its own file, which must agree with the rest."""

    name: str
    table: Table
    pred: ColumnSet | None
    scores: ColumnSet | None
    truth: ColumnSet | None = None
    pred_is_a_guess: bool = False
    rows: Ints | None = None  # its part of a long table
    run: str | None = None

    def mapped(self, change: Callable[[ColumnSet], ColumnSet]) -> "Output":
        pred, scores, truth = (old and change(old) for old in (self.pred, self.scores, self.truth))
        return replace(self, pred=pred, scores=scores, truth=truth)


@dataclass(eq=False)
class ColumnUses:
    """Every use that was made of a column, with the reason, for the report and for `inspect`."""

    by_table: dict[Table, list[ColumnUse]] = field(default_factory=dict)

    def record(self, table: Table, names: tuple[str, ...], role: str, reason: str) -> None:
        use = ColumnUse(columns=names, role=role, reason=reason)
        if use not in self.by_table.setdefault(table, []):
            self.by_table[table].append(use)

    def columns(self, table: Table, role: str) -> list[str]:
        return [use.columns[0] for use in self.by_table.get(table, []) if use.role == role]
