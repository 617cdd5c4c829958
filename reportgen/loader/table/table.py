"""Named columns from any format. They are read when asked for, so unused ones cost no memory."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import InputError, listed, option, quoted, suggestion
from reportgen.loader.conventions import plain_name
from reportgen.loader.table import limits
from reportgen.loader.table.column import InputColumn, is_list, is_number
from reportgen.predictions import Ints
from reportgen.results.data import Note

HEAD_ROWS = 300  # the first rows, by which a column is judged before it is read
_FEW_CELLS = 100_000  # reading any column of so small a table whole costs next to nothing
_PLAIN_TYPES = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


class NoRowsError(InputError):
    """A file has no rows. That is allowed of one part in a folder."""


def release_memory() -> None:
    """Hands back the memory that Arrow has freed but kept, so that NumPy can use it."""
    pa.default_memory_pool().release_unused()


def _row_numbers(rows: Sequence[int]) -> list[str]:
    return [f"row {row + 1}" for row in rows]


def numbers_at(numbers: Iterable[int], rows: Sequence[int]) -> list[int]:
    """
    Returns the numbers at these positions, in one pass that stops at the last of them.

    >>> numbers_at(iter(range(100, 10**9)), [3, 1])
    [103, 101]
    """
    wanted = set(rows)
    first = zip(range(max(rows, default=-1) + 1), numbers, strict=False)
    found = {row: number for row, number in first if row in wanted}
    return [found[row] for row in rows]


def _without_views(kind: pa.DataType) -> pa.DataType:
    """Returns the type with plain text and bytes for polars' views, which Arrow cannot `take`."""

    def plain(field: pa.Field) -> pa.Field:
        return field.with_type(_without_views(field.type))

    if "_view" not in str(kind):
        return kind
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _without_views(kind.value_type), kind.ordered)
    if pa.types.is_struct(kind):
        return pa.struct(map(plain, kind))
    if pa.types.is_map(kind):
        return pa.map_(plain(kind.key_field), plain(kind.item_field))
    if is_list(kind):
        return pa.large_list(plain(kind.value_field))
    return _PLAIN_TYPES.get(kind, kind)


def unnamed(position: int) -> str:
    return f"column {position + 1}"


def is_unnamed(name: str) -> bool:
    return name.startswith("column ") and name[7:].isdigit()


@dataclass(eq=False)
class InputTable:
    name: str
    format: str
    names: list[str]
    read: Callable[[Sequence[int]], Sequence[pa.Array]]  # columns by position
    head: Callable[[int], pa.Array] | None = None  # a column's first rows, where that is cheaper
    places: Callable[[Sequence[int]], list[str]] = _row_numbers
    has_header: bool = True
    decimal_comma: bool = False
    sha256: str | None = None
    notes: list[Note] = field(default_factory=list)
    blank_rows: list[int] = field(default_factory=list)  # the rows that follow a skipped blank
    empty_rows: int = 0  # how many of those skipped had the table's separators
    # Arrays given as slices. They are no columns, so whatever their names, they take no role.
    slices: Mapping[str, pa.Array] = field(default_factory=dict)
    parent: "InputTable | None" = None  # that it was selected from

    def __post_init__(self) -> None:
        limits.check_count(self.name, len(self.names), limits.COLUMNS, "columns")
        cleaned = (" ".join(unicodedata.normalize("NFC", name).split()) for name in self.names)
        self.names = [name or unnamed(position) for position, name in enumerate(cleaned)]
        self._positions = {name: position for position, name in enumerate(self.names)}
        self.repeated_names = {name for name, count in Counter(self.names).items() if count > 1}
        self._columns: dict[str, InputColumn] = {}
        self._previews: dict[str, InputColumn] = {}

    @classmethod
    def in_memory(
        cls,
        name: str,
        format: str,
        columns: Mapping[str, pa.Array],
        slices: Mapping[str, pa.Array] | None = None,
    ) -> "InputTable":
        arrays, slices = list(columns.values()), slices or {}
        named = [*columns.items(), *((f"the slice {quoted(k)}", v) for k, v in slices.items())]
        if len({len(array) for _, array in named}) > 1:
            lengths = ", ".join(f"{key} has {len(array):,}" for key, array in named)
            raise InputError(
                f"{name}: the columns differ in length: {lengths}. Give one value a row."
            )
        return cls(name, format, list(columns), lambda at: [arrays[i] for i in at], slices=slices)

    @property
    def rows(self) -> int:
        return len(next(iter(self._columns.values()), None) or self[self.names[0]])

    def _wrap(self, name: str, data: pa.Array) -> InputColumn:
        if (plain := _without_views(data.type)) != data.type:
            data = data.cast(plain)
        if isinstance(data, pa.ChunkedArray):
            data = data.chunk(0) if data.num_chunks == 1 else data.combine_chunks()
        if data.type == pa.float16():
            data = pa.array(data.to_numpy(zero_copy_only=False).astype("float32"))
        is_vector = is_list(data.type) and is_number(data.type.value_type) and len(data)
        if is_vector and pc.all(pc.equal(pc.list_value_length(data), 1), skip_nulls=False).as_py():
            data = data.flatten()
        return InputColumn(self.name, name, data, self.places, self.decimal_comma)

    def load(self, names: Iterable[str]) -> list[InputColumn]:
        """Returns the columns, reading in one pass those that are not yet in memory."""
        names = list(names)
        if wanted := [name for name in dict.fromkeys(names) if name not in self._columns]:
            if repeated := self.repeated_names.intersection(wanted):
                raise InputError(
                    f"{self.name} has several columns called {listed(repeated)}. Rename them."
                )
            arrays = list(self.read([self._positions[name] for name in wanted]))
            if not len(arrays[0]):
                raise NoRowsError(f"{self.name} has column names but no rows. Save it again.")
            for name in wanted:  # one by one, so that a column's chunks go once they are joined
                self._columns[name] = self._wrap(name, arrays.pop(0))
                release_memory()
        return [self._columns[name] for name in names]

    def release(self) -> None:
        """Forgets its columns, which a cycle of references would keep in memory."""
        self._columns.clear()
        self._previews.clear()
        if self.parent:
            self.parent.release()

    def __getitem__(self, name: str) -> InputColumn:
        return self.load([name])[0]

    def slice(self, name: str) -> InputColumn:
        return self._wrap(name, self.slices[name])

    def preview(self, name: str) -> InputColumn:
        """Returns the whole column if it is in memory, or else its first rows."""
        if name in self._columns or self.head is None:
            return self[name]
        if name not in self._previews:
            self._previews[name] = self._wrap(name, self.head(self._positions[name]))
        return self._previews[name]

    def opening(self, name: str) -> InputColumn:
        """Returns the column's first rows, even if all are in memory."""
        column = self.preview(name)
        return column if len(column) <= HEAD_ROWS else replace(column, data=column.data[:HEAD_ROWS])

    @property
    def whole(self) -> "InputTable":
        """The file or frame as it was opened."""
        return self.parent.whole if self.parent else self

    def select(self, rows: Ints | None, without: Collection[str] = ()) -> "InputTable":
        """Returns a view of these ascending rows. Errors still give the file's own line numbers."""
        names = [name for name in self.names if name not in without]

        def read(positions: Sequence[int]) -> list[pa.Array]:
            return [column.take(rows).data for column in self.load(names[at] for at in positions)]

        def head(position: int) -> pa.Array:
            column = self.preview(names[position])
            if rows is None:
                return column.data
            at_hand = rows[:HEAD_ROWS][rows[:HEAD_ROWS] < len(column)]
            # Where its own first rows are not at hand, the file's tell a column's kind as well.
            is_enough = len(at_hand) >= min(len(rows), HEAD_ROWS // 3)
            return column.take(at_hand).data if is_enough else column.data

        view = replace(self, names=names, read=read, head=head, notes=[], parent=self)
        if rows is not None:
            view.places = lambda chosen: self.places([int(rows[row]) for row in chosen])
            view.blank_rows = []
            view.slices = {name: self.slice(name).data.take(rows) for name in self.slices}
            if self.rows * len(names) <= _FEW_CELLS:
                view.head = None
        return view

    def find(self, wanted: str) -> str | None:
        """Returns that column's name, or the only one that differs in case or punctuation."""
        if wanted in self._positions:
            return wanted
        alike = [name for name in self.names if plain_name(name) == plain_name(wanted)]
        return alike[0] if len(alike) == 1 else None

    def require(self, wanted: str, key: str) -> str:
        """Returns what `find` does, or raises an error that names the option `key`."""
        if name := self.find(wanted):
            return name
        raise InputError(
            f"{self.name} has no column {quoted(wanted)} for {option(key)}."
            f"{suggestion(wanted, self.names)} Its columns are {listed(self.names, 20)}."
        )
