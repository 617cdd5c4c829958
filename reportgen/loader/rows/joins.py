"""Putting every model on the same rows, by id or line by line."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from reportgen.errors import InputError, option, quoted
from reportgen.inputs.settings import Settings
from reportgen.loader import conventions
from reportgen.loader.roles.assignment import ColumnUses
from reportgen.loader.roles.candidates import is_row_counter
from reportgen.loader.rows.ids import check_ids, examples, id_keys, ids_of
from reportgen.loader.table.column import Column
from reportgen.loader.table.table import Table, is_unnamed
from reportgen.predictions import Ints
from reportgen.results.data import Note

_LONGEST_ID = 60  # a cell is shown cut to this length, so one that reaches it is free text


@dataclass(frozen=True, eq=False)
class Part:
    """A table, or some of its rows, such as one model's in a long table."""

    table: Table
    rows: Ints | None = None

    def column(self, name: str) -> Column:
        return self.table[name].take(self.rows)


@dataclass(frozen=True)
class IdPair:
    """The names of the columns that join two parts."""

    reference: str
    other: str


def id_names(table: Table) -> list[str]:
    exact = [name for name in table.names if conventions.role_of_name(name) == "id"]
    worded = (name for name in table.names if not conventions.role_of_name(name))
    return exact + [name for name in worded if conventions.role_of_words(name) == "id"]


def _index_name(table: Table) -> str | None:
    named = (name for name in table.names if conventions.role_of_name(name) == "index")
    first = table.names[0]
    return next(named, first if is_unnamed(first) and len(table.names) > 1 else None)


def find_ids(reference: Part, other: Part, settings: Settings) -> IdPair | None:
    """The column of each that joins them, or nothing where they are matched line by line."""
    left, right = reference.table, other.table
    if settings.id:
        return IdPair(left.require(settings.id, "id"), right.require(settings.id, "id"))
    if settings.by_line:
        return None
    left_ids, right_ids = id_names(left), id_names(right)
    pairs = [IdPair(name, match) for name in left_ids if (match := right.find(name))]
    if not pairs and len(left_ids) == len(right_ids) == 1:
        pairs = [IdPair(left_ids[0], right_ids[0])]
    pairs = pairs or _ids_by_values(reference, other)
    for pair in pairs:
        if reference.column(pair.reference).is_unique:
            return pair
    for pair in pairs:
        wanted, offered = reference.column(pair.reference), other.column(pair.other)
        is_named_id = conventions.role_of_name(pair.reference) == "id"
        if is_named_id or not id_keys(wanted).equals(id_keys(offered)):
            return pair  # to be refused for its repeats
    return _joinable_indexes(reference, other)


def _ids_by_values(reference: Part, other: Part) -> list[IdPair]:
    """Columns of distinct values that both tables share, such as file names, are ids too."""

    def distinct_columns(part: Part) -> list[Column]:
        table = part.table
        names = [n for n in table.names if conventions.role_of_name(n) in (None, "id")]
        heads = (table.preview(name) for name in names if len(table.names) > 1)
        short = (c for c in heads if c.kind in ("words", "whole") and len(c.cell(0)) < _LONGEST_ID)
        likely = (part.column(c.name) for c in short if part.rows is not None or c.is_unique)
        return [column for column in likely if len(column) > 2 and column.is_unique]

    table, others = reference.table, distinct_columns(other)
    return [
        IdPair(wanted.name, offered.name)
        for wanted in (distinct_columns(reference) if others else ())
        for offered in others
        if wanted.kind == "words"
        or (table.find(offered.name) == wanted.name and wanted.name != _index_name(table))
        if 2 * pc.sum(pc.is_in(id_keys(offered), id_keys(wanted))).as_py() > len(offered)
    ]


def _joinable_indexes(reference: Part, other: Part) -> IdPair | None:
    """A fresh 0, 1, 2 index says nothing about which row is which; two shuffled ones do."""
    left, right = reference.table, other.table
    left_name, right_name = _index_name(left), _index_name(right)
    if not left_name or not right_name or (left is right and left[left_name].is_unique):
        return None
    wanted, offered = reference.column(left_name), other.column(right_name)
    if "fraction" in (wanted.kind, offered.kind) or not (wanted.is_unique and offered.is_unique):
        return None
    counters = is_row_counter(wanted) + is_row_counter(offered)
    if counters == 1 and id_keys(wanted).sort().equals(id_keys(offered).sort()):
        raise InputError(
            f"{left.name} and {right.name} have the same row numbers in different orders. To join "
            f"on them, add {option('id', left_name)}. To ignore them, add "
            f"{option('by_line', True)}."
        )
    return None if counters else IdPair(left_name, right_name)


def match_rows(
    reference: Part, other: Part, ids: IdPair | None, name: str, settings: Settings
) -> Ints | None:
    """For each reference row, the other's row or -1; or None if the order is the same."""
    left, right = reference.table, other.table
    if ids is None:
        sizes = [p.table.rows if p.rows is None else len(p.rows) for p in (reference, other)]
        if sizes[0] != sizes[1]:
            hint = " One may have a header that the other lacks." * (abs(sizes[0] - sizes[1]) == 1)
            raise InputError(
                f"{name} has {sizes[1]:,} rows but {left.name} has {sizes[0]:,}, so they cannot be "
                "matched line by line. Give both the same rows, or name an id column with "
                f"{option('id')}.{hint}"
            )
        if left.blank_rows and right.blank_rows and left.blank_rows != right.blank_rows:
            raise InputError(
                f"{left.name} and {name} have blank lines in different places, so matching them "
                "line by line is unsafe. Write NA for a missing value, or remove the blank lines."
            )
        return other.rows
    anchor, column = reference.column(ids.reference), other.column(ids.other)
    if anchor.data.equals(column.data) and anchor.integers is not None and anchor.is_unique:
        return other.rows
    wanted = check_ids(anchor)
    if (offered := ids_of(column).keys).equals(wanted):
        return other.rows
    if (places := ids_of(anchor).places_in(ids_of(column))) is not None:
        return places if other.rows is None else other.rows[places]
    check_ids(column)
    extra = offered.filter(pc.invert(pc.is_in(offered, wanted)))
    if len(extra):
        raise column.error(
            f"{left.name} lacks the ids {examples(extra)}. Models are compared only on the same "
            "rows: remove these, or check that the files belong together.",
            pc.index(offered, extra[0]).as_py(),
        )
    found = pc.index_in(wanted, offered)
    if found.null_count and settings.missing == "error":
        raise InputError(
            f"{name} has no row for the ids {examples(wanted.filter(found.is_null()))} of "
            f"{left.name}. Add them, or leave them out for every model with "
            f"{option('missing', 'drop')}, which can flatter the model."
        )
    rows: Ints = pc.fill_null(found, -1).to_numpy()
    return rows if other.rows is None else np.where(rows < 0, -1, other.rows[rows])


def record_match(
    reference: Table, other: Table, ids: IdPair | None, reason: str, uses: ColumnUses
) -> None:
    if ids:
        uses.record(reference, (ids.reference,), "id", reason)
        uses.record(other, (ids.other,), "id", reason)
    else:
        other.notes.append(Note(code="matched-by-line", details={"other": reference.name}))


def check_model_column(table: Table, name: str, settings: Settings, not_ids: set[str]) -> None:
    """A column called model may be a car's. It counts if every model has about the same rows."""
    sizes = table[name].counts
    ids = [table.require(settings.id, "id")] if settings.id else id_names(table)
    ids = [other for other in ids if other not in not_ids]
    if not ((not table[ids[0]].is_unique) if ids else sizes.min() == sizes.max() > 1):
        raise InputError(
            f"{table.name}: the rows differ between the values of {quoted(name)}, so it may not "
            "name models. If it does, give each the same rows. "
            f"If it describes the examples, add {option('slice', name)}."
        )
