"""Which columns join two files, if any do."""

import pyarrow.compute as pc

from reportgen.errors import InputError, option
from reportgen.inputs.settings import Settings
from reportgen.loader import conventions
from reportgen.loader.plan import IdPair, TablePart
from reportgen.loader.rows.ids import id_keys, id_names
from reportgen.loader.table.column import InputColumn
from reportgen.loader.table.table import InputTable, is_unnamed

_LONGEST_ID = 60  # a cell is shown cut to this length, so one that reaches it is free text


def _index_name(table: InputTable) -> str | None:
    named = (name for name in table.names if conventions.role_of_name(name) == "index")
    first = table.names[0]
    return next(named, first if is_unnamed(first) and len(table.names) > 1 else None)


def find_ids(
    reference: TablePart, other: TablePart, settings: Settings, example: str | None = None
) -> IdPair | None:
    """Returns the column of each that joins them, or nothing to match them line by line."""
    left, right = reference.table, other.table
    if example and (shared := left.find(example)):  # it joins the models of a long table too
        return IdPair(shared, example)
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


def _ids_by_values(reference: TablePart, other: TablePart) -> list[IdPair]:
    """Returns the columns of distinct values that both tables share, such as file names."""

    def distinct_columns(part: TablePart) -> list[InputColumn]:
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


def _joinable_indexes(reference: TablePart, other: TablePart) -> IdPair | None:
    """Returns the two indexes if both are shuffled. A fresh 0, 1, 2 says nothing of the rows."""
    left, right = reference.table, other.table
    left_name, right_name = _index_name(left), _index_name(right)
    if not left_name or not right_name or (left is right and left[left_name].is_unique):
        return None
    wanted, offered = reference.column(left_name), other.column(right_name)
    if "fraction" in (wanted.kind, offered.kind) or not (wanted.is_unique and offered.is_unique):
        return None
    counters = wanted.is_row_counter + offered.is_row_counter
    if counters == 1 and id_keys(wanted).sort().equals(id_keys(offered).sort()):
        raise InputError(
            f"{left.name} and {right.name} have the same row numbers in different orders. To join "
            f"on them, add {option('id', left_name)}. To ignore them, add "
            f"{option('by_line', True)}."
        )
    return None if counters else IdPair(left_name, right_name)
