"""A table of one data set, with the models, runs and folds that its rows belong to."""

from dataclasses import dataclass

from reportgen.loader.table.table import Table
from reportgen.predictions import Ints, Partition
from reportgen.results.data import ColumnUse, Note


@dataclass(frozen=True, eq=False)
class Block:
    """One model's rows in one run. With no `rows`, it is the whole table."""

    model: str | None = None
    run: str | None = None
    rows: Ints | None = None


@dataclass(frozen=True, eq=False)
class Together:
    """Rows that repeat an example for no reason that the table shows."""

    column: str | None
    groups: Ints | None  # none where they are only warned of
    repeats: int


@dataclass(frozen=True, eq=False)
class Stack:
    name: str  # its model's, or what goes before the names of its models
    table: Table  # without the columns that the rest of this stands for
    blocks: tuple[Block, ...] = (Block(),)
    example: str | None = None  # the column that joins the blocks
    is_lined_up: bool = False  # the blocks already have the same examples in the same order
    run_column: str | None = None
    folds: Partition | None = None
    together: Together | None = None
    uses: tuple[ColumnUse, ...] = ()
    notes: tuple[Note, ...] = ()

    @property
    def is_stacked(self) -> bool:
        return self.blocks[0].rows is not None
