"""A table's columns, each with what its name and values show. Values are read only when needed."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import pyarrow.compute as pc

from reportgen.errors import InputError
from reportgen.inputs.settings import Settings
from reportgen.loader import conventions
from reportgen.loader.conventions import ToolConventions, Words
from reportgen.loader.profiles.families import ColumnFamily, all_families
from reportgen.loader.table import limits
from reportgen.loader.table.codes import ColumnLevels
from reportgen.loader.table.column import InputColumn, Kind, as_text
from reportgen.loader.table.spelling import label_key, present_keys
from reportgen.loader.table.table import HEAD_ROWS, InputTable, is_unnamed
from reportgen.predictions import Floats, Ints

_LONGEST_LABEL = 200  # characters; a longer cell is free text
_FREE_TEXT_ROWS, _FREE_TEXT_SHARE = 30, 0.9  # as is a column of so many rows, so often distinct
_MOST_FRACTIONAL_LABELS = 100  # such as half-star ratings; more values are scores
OPENING_CELLS = 5_000  # enough to judge by, without a pass over millions
_SAMPLED_ROWS = 20_000  # by which columns are compared with each other


def label_keys(column: InputColumn) -> set[str]:
    """Returns the labels that it holds, or none if it cannot hold labels."""
    if column.kind not in ("whole", "words", "fraction"):
        return set()
    opening = column.numbers[:OPENING_CELLS] if column.kind == "fraction" else ()
    if len(np.unique(opening)) > _MOST_FRACTIONAL_LABELS:
        return set()
    return present_keys(column.spellings) if column.distinct <= limits.SPELLINGS else set()


def class_keys(spellings: Iterable[str], settings: Settings) -> set[str]:
    """Returns the labels that are surely classes, and so not -100 or the like."""
    keys = present_keys(spellings) - set(map(label_key, settings.ignore))
    surely = keys - conventions.UNLABELLED
    return surely if len(surely) > 1 else keys


def sampled(column: InputColumn, most: int = _SAMPLED_ROWS) -> InputColumn:
    """Returns some rows from all over the column. They are the same for each column of a table."""
    return column if len(column) <= most else column.take(_sampled_rows(len(column), most))


@lru_cache(maxsize=2)
def _sampled_rows(rows: int, most: int) -> Ints:
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


@dataclass(eq=False)
class Profile:
    table: InputTable
    name: str
    tool: ToolConventions
    role: str | None  # by its whole name, as y_true has
    worded: str | None  # failing that, by one word, as churn_pred has
    is_answer: bool = False  # a prediction by its values, as xgb_label may be
    shortened: InputColumn | None = None  # stands in for cells that were long answers

    @property
    def any_role(self) -> str | None:
        return self.role or self.worded

    @property
    def words(self) -> Words:
        return conventions.words_of(self.name)

    @property
    def stem(self) -> Words:
        return conventions.stem_of(self.name)

    @property
    def preview(self) -> InputColumn:
        return self.table.preview(self.name)

    @cached_property
    def opening(self) -> InputColumn | None:
        """Its first rows, or None if they cannot be read. That is an error only once it is used."""
        try:
            return None if self.name in self.table.repeated_names else self.table.opening(self.name)
        except InputError:
            return None

    @cached_property
    def column(self) -> InputColumn:
        column = self.shortened or self.table[self.name]
        if not (prefix := self.tool.label_prefix) or column.kind != "words":
            return column
        return replace(column, data=pc.replace_substring_regex(as_text(column.data), prefix, ""))

    @property
    def kind(self) -> Kind:
        return self.column.kind

    @cached_property
    def keys(self) -> set[str]:
        return label_keys(self.column)

    @property
    def is_zero_or_one(self) -> bool:
        return self.kind != "fraction" and set() < self.keys <= {"0", "1"}

    @cached_property
    def levels(self) -> ColumnLevels:
        return ColumnLevels.of(self.column)

    @cached_property
    def sample(self) -> InputColumn:
        return sampled(self.column)

    @cached_property
    def sample_levels(self) -> ColumnLevels:
        return ColumnLevels.of(self.sample)

    @cached_property
    def is_free_text(self) -> bool:
        """True if its first rows are words that are too long or too varied for labels."""
        if (column := self.preview).kind != "words":
            return False
        head = replace(column, data=column.data[:HEAD_ROWS])
        is_varied = len(head) >= _FREE_TEXT_ROWS and head.distinct >= _FREE_TEXT_SHARE * len(head)
        return is_varied or (pc.max(pc.utf8_length(head.texts)).as_py() or 0) > _LONGEST_LABEL


def read_all(columns: Iterable[Profile]) -> list[Profile]:
    """Returns the columns as a list, after reading in one pass those not yet in memory."""
    if wanted := list(columns):
        wanted[0].table.load(column.name for column in wanted)
    return wanted


def as_matrix(columns: Sequence[InputColumn]) -> Floats:
    """Returns the columns as one matrix. A fault makes it all NaN, and is refused only on use."""
    try:
        return np.column_stack([column.numbers for column in columns]).astype(np.float64)
    except InputError:
        return np.full((len(columns[0]), len(columns)), np.nan)


def sample_values(columns: Iterable[Profile]) -> Floats:
    return as_matrix([column.sample for column in read_all(columns)])


@dataclass(frozen=True, eq=False)
class Profiles:
    """A table's columns, of which `free` have no role yet."""

    table: InputTable
    by_name: Mapping[str, Profile]
    free: Sequence[Profile]
    described: Collection[str] = ()  # as slices are: they take a role by name, never by default

    def __iter__(self) -> Iterator[Profile]:
        return iter(self.free)

    def __getitem__(self, name: str) -> Profile:
        return self.by_name[name]

    def found(self, *wanted: str | None) -> list[Profile]:
        """Returns those of the wanted columns that the table has, free or not."""
        return [self[match] for name in wanted if name and (match := self.table.find(name))]

    def where(self, test: Callable[[Profile], object]) -> "Profiles":
        return replace(self, free=list(filter(test, self.free)))

    def updated(self, columns: Iterable[Profile]) -> "Profiles":
        by_name = {**self.by_name, **{column.name: column for column in columns}}
        return replace(self, by_name=by_name, free=[by_name[column.name] for column in self])

    def without(self, names: Iterable[str | None]) -> "Profiles":
        taken = set(self.found(*names))
        return self.where(lambda column: column not in taken)

    def named(self, *roles: str) -> list[Profile]:
        return [column for column in self if column.role in roles]

    def worded(self, *roles: str) -> list[Profile]:
        return [column for column in self if column.worded in roles]

    @cached_property
    def short_valued(self) -> list[Profile]:
        """The free columns whose first rows could be labels or scores."""
        others = (c for c in self if c.worded != "id" and c.name not in self.described)
        return [column for column in others if not column.is_free_text]

    @property
    def guessable(self) -> list[Profile]:
        """The free columns that may be given a role on their values alone."""
        return [c for c in self.short_valued if not conventions.has_clue(c.stem, "feature")]

    @cached_property
    def families(self) -> list[ColumnFamily]:
        return all_families(column.name for column in self)


def profile(table: InputTable) -> Profiles:
    """Returns the table's columns, each with the role that its name suggests."""
    tool = conventions.tool_of(table.names)
    roles = {name: tool.role(name) or conventions.role_of_name(name) for name in table.names}
    if table.has_header and is_unnamed(table.names[0]):
        roles[table.names[0]] = "index"
    stated = {role or conventions.role_of_words(name) for name, role in roles.items()}

    def worded(name: str) -> str | None:
        """Returns a word's role. AI or expert counts only if no other name has that role."""
        by_maker = conventions.role_by_maker(name)
        is_telling = by_maker and by_maker not in stated and label_keys(table.preview(name))
        return by_maker if is_telling else conventions.role_of_words(name)

    columns = [Profile(table, n, tool, r, None if r else worded(n)) for n, r in roles.items()]
    return Profiles(table, {column.name: column for column in columns}, columns)
