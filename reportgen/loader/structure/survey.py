"""One file's rows, with the truth and the other columns that may say what a row is."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Literal

from reportgen.errors import InputError, option
from reportgen.inputs.settings import Settings
from reportgen.loader.conventions import OUTPUT_ROLES, later_ranks, plain_name
from reportgen.loader.plan import ColumnSet
from reportgen.loader.profiles.columns import Profile, Profiles, profile, read_all
from reportgen.loader.roles.own_answer import mark_own_answers
from reportgen.loader.roles.truth import find_truth
from reportgen.loader.rows.subgroups import asked_columns
from reportgen.loader.structure import names
from reportgen.loader.table import limits
from reportgen.loader.table.codes import Codes, ColumnLevels, crossed
from reportgen.loader.table.spelling import label_key, present_keys
from reportgen.loader.table.table import InputTable

_OUTPUTS = ("truth", "either", *OUTPUT_ROLES)
# In a wide table, the middle holds features or class scores, and only its names are looked at.
_AT_EACH_END = 30
MOST_READ = 3  # columns that only their values speak for, since each must be read whole


class IdClue(Enum):
    """Why a column may identify examples. The strongest comes first."""

    ID = auto()  # id, row_index, or the option
    EXAMPLE = auto()  # image, question
    SUBJECT = auto()  # patient_id
    SOME_ID = auto()  # store_id may identify examples, or only describe them
    ROW_NUMBER = auto()  # a frame's index, which restarts wherever frames were joined
    VALUES = auto()
    ORDER = auto()


@dataclass(eq=False)
class FileSurvey:
    table: InputTable
    settings: Settings
    kind: Literal["model", "baseline", "labels"]
    model: str = ""
    run: str | None = None
    labels: "FileSurvey | None" = None  # of the truth's own file
    inherited: ColumnSet | None = None  # the truth of the table that this is a part of

    def of(self, part: InputTable) -> "FileSurvey":
        """Returns the survey of some of its rows, which have the same column as their truth."""
        return replace(self, table=part, inherited=self.truth_columns)

    @cached_property
    def columns(self) -> Profiles:
        """The table's columns, of which those that may be the truth or a prediction are free."""
        table, settings = self.table, self.settings
        columns = profile(table).without(
            [*settings.amounts, settings.id, settings.proxy, *later_ranks(table.names)]
        )
        asked = {name for _, name in asked_columns(settings, {*table.names, *table.slices})}
        found = {column.name for column in columns.found(*asked - {*table.slices})}
        never = ("id", "index", "model", "other")
        columns = replace(columns, described=found).where(lambda column: column.role not in never)
        return mark_own_answers(columns, settings)

    @cached_property
    def _asked(self) -> list[Profile]:
        """The columns that options give a role other than the truth's."""
        settings = self.settings
        outputs = (settings.pred, *settings.score, *settings.model) * (self.kind != "labels")
        coordinates = (settings.dataset_column, settings.fold, settings.run, settings.model_column)
        return self.columns.found(*outputs, *coordinates, settings.id)

    def find_truth(self, among: Profiles) -> ColumnSet:
        free = among.where(lambda column: column not in self._asked)
        return find_truth(free, self.settings, alone=self.kind == "labels")

    @cached_property
    def truth_columns(self) -> ColumnSet | None:
        """The truth, or None if it is in another file or in doubt until the rows are divided."""
        columns, known = self.columns, self.inherited
        marks = {name for name in self.table.names if names.may_mark_rows(name)}
        ids = (column for column in columns.by_name.values() if column.role == "id")
        others = (*self._asked, *ids, *columns.found(*columns.described, *marks))
        read_all([*columns.named("likely-truth", *_OUTPUTS), *(c for c in others if c.opening)])
        if self.settings.labels is not None and self.kind != "labels":
            return None
        if known and set(known.names) <= set(self.table.names):
            return replace(
                known, columns=tuple(c.column for c in read_all(columns.found(*known.names)))
            )
        try:
            return self.find_truth(replace(columns, described={*columns.described, *marks}))
        except InputError:
            return None

    @cached_property
    def truth(self) -> Codes | None:
        """Each row's truth as a number. None if its file has other rows: an id then has one."""
        if self.labels:
            return self.labels.truth if self.labels.lines_up_with(self.table) else None
        if not (found := self.truth_columns):
            return None
        each = [
            self.columns[c.name].levels.codes
            if c.distinct <= limits.SPELLINGS
            else Codes.of(c.codes)
            for c in found.columns
        ]
        return crossed(each, len(found.first))

    @property
    def is_unlabelled(self) -> bool:
        """True if the column that is the truth of the whole table is empty in these rows."""
        if not (self.inherited and self.truth_columns and self.truth) or self.truth.size > 1:
            return False
        marks = set(map(label_key, self.settings.ignore))
        return all(present_keys(column.spellings) <= marks for column in self.truth_columns.columns)

    def lines_up_with(self, other: InputTable) -> bool:
        """True if the two may be matched line by line."""
        ids = (c for c in self.columns.by_name.values() if c.any_role == "id")
        shared = [column.name for column in ids if column.name in other.names][:1]
        is_alike = (self.table[name].data.equals(other[name].data) for name in shared)
        return self.table.rows == other.rows and all(is_alike)

    @cached_property
    def others(self) -> list[Profile]:
        """The columns that hold neither the truth nor, going by their names, a prediction."""
        table, truth = self.table, self.truth_columns.names if self.truth_columns else ()
        ends = {*table.names[:_AT_EACH_END], *table.names[-_AT_EACH_END:]}
        return [
            column
            for name, column in self.columns.by_name.items()
            if table.has_header and (name in ends or names.may_mark_rows(name))
            if name not in truth and column not in self._asked
            if column.any_role not in _OUTPUTS and column.opening
        ]

    @property
    def spare(self) -> list[Profile]:
        """The `others` that the user has not named for a purpose, and that may be given one."""
        described = self.columns.described
        return [] if self.settings.flat else [c for c in self.others if c.name not in described]

    def asked(self, key: str) -> ColumnLevels | None:
        """Returns the column that an option names, if this table has it."""
        for column in self.columns.found(getattr(self.settings, key)):
            if not has_few_values(column):
                raise column.column.error(
                    f"it has {column.column.distinct:,} values, and the limit is "
                    f"{limits.MODELS_IN_A_TABLE}. Check {option(key)}."
                )
            return column.levels
        return None

    @cached_property
    def ids(self) -> dict[Profile, IdClue]:
        """The columns whose names speak of examples, with the strongest first."""
        if asked := self.columns.found(self.settings.id):
            return {asked[0]: IdClue.ID}
        clues = {column: clue for column in self.others if (clue := _clue_of(column))}
        ranked = enumerate(sorted(clues, key=lambda column: clues[column].value))
        wanted = read_all(c for at, c in ranked if at < MOST_READ or clues[c] != IdClue.SOME_ID)
        return {column: clues[column] for column in wanted}

    @cached_property
    def has_unique_id(self) -> bool:
        """True if an id tells all rows apart. A row counter always does, so it does not count."""
        named = (item.column for item, clue in self.ids.items() if clue != IdClue.ROW_NUMBER)
        return any(column.is_unique and not column.is_row_counter for column in named)


def has_few_values(column: Profile) -> bool:
    return column.column.distinct <= limits.MODELS_IN_A_TABLE


def first_text(column: Profile) -> list[str]:
    """Returns its first value if that is text, and otherwise nothing."""
    values = column.opening.data.drop_null()[:1].to_pylist() if column.opening else []
    return [value for value in values if isinstance(value, str)]


def _clue_of(column: Profile) -> IdClue | None:
    name, value = column.name, first_text(column)
    if column.role == "id" or plain_name(name) in ("row", "idx"):
        clue = IdClue.ID
    elif column.role == "index":
        clue = IdClue.ROW_NUMBER
    elif names.identifies(name, "example"):
        clue = IdClue.EXAMPLE
    elif names.identifies(name, "subject"):
        clue = IdClue.SUBJECT
    elif column.worded == "id" and not names.is_named(name, "fold", "run", "maybe-run", "model"):
        clue = IdClue.SOME_ID
    else:
        return None
    holds_ids = column.opening and column.opening.kind in ("words", "whole")
    return (
        clue
        if holds_ids and not (names.are_fold_names(value) or names.are_repeat_names(value))
        else None
    )
