"""The reading plan: which columns and rows make each data set, and why. It holds no result."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from reportgen.errors import InputError, quoted
from reportgen.inputs.settings import Settings
from reportgen.loader.table.column import InputColumn
from reportgen.loader.table.table import InputTable
from reportgen.predictions import Ints, Overlap, Partition
from reportgen.results.data import ColumnUse, Note, Stage, warning


@dataclass(frozen=True, eq=False)
class ColumnSet:
    """One column, or a column for each class. `classes` holds the class that each one names."""

    columns: tuple[InputColumn, ...]
    reason: str = "name"
    classes: tuple[str, ...] | None = None
    hint: str | None = None  # the kind of score that the names suggest
    notes: tuple[Note, ...] = ()  # doubts about the choice

    @property
    def first(self) -> InputColumn:
        return self.columns[0]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def width(self) -> int:
        """The number of values in a row, over all its columns."""
        return int(len(self.columns) * self.first.numbers[0].size)

    def take(self, rows: Ints | None) -> "ColumnSet":
        if rows is None:
            return self
        return replace(self, columns=tuple(column.take(rows) for column in self.columns))


@dataclass(frozen=True, eq=False)
class TablePart:
    """A table or some of its rows, such as one model's in a long table."""

    table: InputTable
    rows: Ints | None = None

    @property
    def size(self) -> int:
        return self.table.rows if self.rows is None else len(self.rows)

    def column(self, name: str) -> InputColumn:
        return self.table[name].take(self.rows)


@dataclass(frozen=True)
class IdPair:
    """The names of the columns that join two parts."""

    reference: str
    other: str


@dataclass(frozen=True, eq=False)
class ModelPlan:
    """One model's columns in one run. `truth` is its file's copy, to be checked."""

    name: str
    part: TablePart
    pred: ColumnSet | None
    scores: ColumnSet | None
    truth: ColumnSet | None = None
    run: str | None = None
    is_aligned: bool = False  # its rows are already in the truth's order
    ids: IdPair | None = None  # that join it to the truth; without them, line by line

    def mapped(self, change: Callable[[ColumnSet], ColumnSet]) -> "ModelPlan":
        pred, scores, truth = (old and change(old) for old in (self.pred, self.scores, self.truth))
        return replace(self, pred=pred, scores=scores, truth=truth)


@dataclass(frozen=True, eq=False)
class RowBlock:
    """One model's rows in one run. With no `rows`, it is the whole table."""

    model: str | None = None
    run: str | None = None
    rows: Ints | None = None


@dataclass(frozen=True, eq=False)
class RepeatedExamples:
    """Rows that repeat an example, though no model, run or fold explains it."""

    column: str | None
    groups: Ints | None  # none where they are only warned of
    repeats: int


@dataclass(frozen=True, eq=False)
class FilePlan:
    """How one file's rows of a data set divide into models, runs, folds and groups."""

    table: InputTable  # without the columns that the rest of this stands for
    blocks: tuple[RowBlock, ...] = (RowBlock(),)
    example: str | None = None  # the column that joins the blocks
    is_lined_up: bool = False  # the blocks already have the same examples in the same order
    run_column: str | None = None
    folds: Partition | None = None
    together: RepeatedExamples | None = None
    uses: tuple[ColumnUse, ...] = ()
    notes: tuple[Note, ...] = ()
    name: str = ""  # as a report shows it


@dataclass(frozen=True, eq=False)
class DataSetPlan:
    settings: Settings  # with the column of counts, if one was found
    truth: ColumnSet
    anchor: TablePart  # the truth's rows, to which every model's are joined
    id_column: str | None  # of those rows
    models: tuple[ModelPlan, ...]
    files: Mapping[InputTable, FilePlan]
    notes: tuple[Note, ...]
    name: str | None
    mark: str | None
    stage: Stage | None
    family: tuple[str, ...]
    overlap: Overlap | None = None
    is_optional: bool = False  # training rows, which need not stop the others


@dataclass(frozen=True, eq=False)
class ReadingPlan:
    datasets: tuple[DataSetPlan, ...]  # the leading one first
    notes: tuple[Note, ...]


def locate(parts: Sequence[TablePart], name: str, key: str) -> tuple[TablePart, InputColumn]:
    """Returns the column that the option `key` names, and the first part that has it."""
    for part in parts if key in ("slice", "sensitive") else ():
        if name in part.table.slices:
            return part, part.table.slice(name)
    part = next((part for part in parts if part.table.find(name)), parts[0])
    return part, part.table[part.table.require(name, key)]


@contextmanager
def within_dataset(name: str | None, is_optional: bool, notes: list[Note]) -> Iterator[None]:
    """Names the data set in an error; or, if it is optional, adds a note in place of the error."""
    try:
        yield
    except InputError as error:
        if is_optional:
            notes.append(warning("dataset-unread", name=name))
        elif name:
            raise InputError(f"In the data set {quoted(name)}: {error}") from None
        else:
            raise
