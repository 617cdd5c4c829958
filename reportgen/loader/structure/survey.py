"""A table's columns that may say what its rows are. Most are judged by their first rows alone."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from reportgen.errors import InputError, option
from reportgen.inputs.settings import Settings
from reportgen.loader import conventions
from reportgen.loader.roles.assignment import ColumnUses
from reportgen.loader.roles.candidates import Candidates
from reportgen.loader.roles.truth import find_truth
from reportgen.loader.rows.subgroups import describing_columns
from reportgen.loader.structure import names
from reportgen.loader.structure.codes import Codes, Levels, crossed
from reportgen.loader.table import limits
from reportgen.loader.table.column import Column
from reportgen.loader.table.spelling import label_key, real_keys
from reportgen.loader.table.table import Table

_OUTPUTS = ("truth", "either", "pred", *conventions.SCORE_ROLES)
_NAMED = ("dataset", "task", "maybe-dataset", "fold", "run", "maybe-run", "model")
# In a wide table, the middle holds features or class scores, and only its names are looked at.
_AT_EACH_END = 30


class Survey:
    def __init__(self, table: Table, settings: Settings, labels: "Survey | None" = None) -> None:
        """`labels` is that of the truth's own file, if there is one."""
        self.table, self.settings, self._labels = table, settings, labels
        self._levels: dict[str, Levels | None] = {}
        known = {*table.names, *table.slices}
        self.descriptive = self.found([*describing_columns(settings, known), *settings.amounts])
        asked = [settings.pred, *settings.score, *settings.model, settings.id]
        coordinates = [settings.dataset_column, settings.fold, settings.run, settings.model_column]
        self._reserved = self.found([*asked, *coordinates])

    def found(self, wanted: Iterable[str | None]) -> set[str]:
        return {match for name in wanted if name and (match := self.table.find(name))}

    @cached_property
    def others(self) -> list[str]:
        """The columns that hold neither the truth nor, going by their names, a prediction."""
        table = self.table
        truth = {column.name for column in self.truth_columns}
        ends = {*table.names[:_AT_EACH_END], *table.names[-_AT_EACH_END:]}

        def is_other(name: str) -> bool:
            if (conventions.role_of_name(name) or conventions.role_of_words(name)) in _OUTPUTS:
                return False
            return name in ends or names.is_named(name, *_NAMED) or bool(names.flag_named(name))

        taken = truth | self._reserved | table.repeated_names
        return [n for n in table.names if table.has_header and n not in taken and is_other(n)]

    @property
    def spare(self) -> list[str]:
        """Those of them that the user has not named for a purpose, and that may be given one."""
        return [] if self.settings.flat else [n for n in self.others if n not in self.descriptive]

    def load(self, wanted: Iterable[str]) -> None:
        """In one pass. A column that cannot be read says nothing, and so is no error here."""
        with suppress(InputError):
            self.table.load(wanted)

    def column(self, name: str) -> Column | None:
        with suppress(InputError):
            return self.table[name]
        return None

    def opening(self, name: str) -> Column | None:
        with suppress(InputError):
            return self.table.opening(name)
        return None

    def first_value(self, name: str) -> list[str]:
        """None or one."""
        opening = self.opening(name)
        values = opening.data.drop_null()[:1].to_pylist() if opening else []
        return [value for value in values if isinstance(value, str)]

    def levels(self, name: str) -> Levels | None:
        """Nothing for a column of very many values."""
        if name not in self._levels:
            column = self.column(name)
            is_few = column is not None and column.distinct <= limits.MODELS_IN_A_TABLE
            self._levels[name] = Levels.of(column) if column and is_few else None
        return self._levels[name]

    def asked(self, key: str) -> Levels | None:
        """The column that an option names, if this table has it."""
        if not (found := self.found([getattr(self.settings, key)])):
            return None
        column = self.table[found.pop()]
        if not (levels := self.levels(column.name)):
            raise column.error(
                f"it has {column.distinct:,} values, and the limit is {limits.MODELS_IN_A_TABLE}. "
                f"Check {option(key)}."
            )
        return levels

    @cached_property
    def truth_columns(self) -> tuple[Column, ...]:
        """Where it cannot be told, the reading proper will say why."""
        table, settings = self.table, self.settings
        if self._labels:
            return ()
        notes = list(table.notes)
        named = [n for n in table.names if names.is_named(n, *_NAMED) or names.flag_named(n)]
        columns = Candidates(table, ColumnUses(), self._reserved, [*self.descriptive, *named])
        ids = (name for name in table.names if conventions.role_of_name(name) == "id")
        likely = columns.named("likely-truth", *_OUTPUTS)
        self.load([*likely, *self._reserved, *self.descriptive, *named, *ids])
        try:
            return find_truth(columns, settings, alone=settings.labels is not None).columns
        except InputError:
            return ()
        finally:
            table.notes[:] = notes

    @cached_property
    def truth(self) -> Codes | None:
        """Unknown where the truth's own file has other rows: an id then has but one truth."""
        if self._labels:
            return self._labels.truth if self._labels.lines_up_with(self.table) else None
        if not (columns := self.truth_columns):
            return None
        return crossed([_labels_as_codes(column) for column in columns], len(columns[0]))

    @property
    def has_no_truth(self) -> bool:
        """Whether the column that is the truth of the whole table is empty in these rows."""
        parent = self.table.parent
        if parent is None or (self.truth and self.truth.size > 1):
            return False
        of_all = Survey(parent.whole, self.settings).truth_columns
        columns = [self.table[column.name] for column in of_all if column.name in self.table.names]
        unlabelled = {label_key(label) for label in self.settings.ignore}
        return bool(columns) and all(real_keys(c.spellings) <= unlabelled for c in columns)

    def lines_up_with(self, other: Table) -> bool:
        """Whether the two may be matched line by line."""
        table = self.table
        shared = [name for name in table.names if name in other.names and is_an_id(name)]
        return table.rows == other.rows and all(
            table[name].data.equals(other[name].data) for name in shared[:1]
        )


def is_an_id(name: str) -> bool:
    return (conventions.role_of_name(name) or conventions.role_of_words(name)) == "id"


def _labels_as_codes(column: Column) -> Codes:
    return (
        Levels.of(column).codes if column.distinct <= limits.SPELLINGS else Codes.of(column.codes)
    )
