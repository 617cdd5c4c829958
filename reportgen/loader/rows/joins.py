"""Putting every model on the same rows, by id or line by line."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import InputError, listed, quoted
from reportgen.inputs.settings import Settings
from reportgen.loader import conventions
from reportgen.loader.roles.assignment import Decisions
from reportgen.loader.roles.candidates import is_row_counter, options
from reportgen.loader.table import limits
from reportgen.loader.table.column import Column, as_text
from reportgen.loader.table.hashing import surely_distinct
from reportgen.loader.table.spelling import tidy
from reportgen.loader.table.table import Table, is_unnamed
from reportgen.predictions import Ints
from reportgen.results.evaluation import Note

Part = tuple[Table, Ints | None]  # a table, or one model's rows of a long one


def id_keys(column: Column) -> pa.Array:
    text = pc.utf8_trim_whitespace(pc.fill_null(as_text(column.data), ""))
    if not pc.all(pc.string_is_ascii(text)).as_py():
        return pa.array([tidy(key) for key in text.to_pylist()])
    if pc.any(pc.ends_with(text, ".0")).as_py():
        return pc.replace_substring_regex(text, r"^(\d+)\.0$", r"\1")
    return text


def check_ids(column: Column) -> pa.Array:
    keys = id_keys(column)
    if (row := pc.index(keys, "").as_py()) >= 0:
        raise column.error("the id is missing. Fill it in, or match rows with --by-line.", row)
    if surely_distinct(keys):
        return keys
    counts = pc.value_counts(keys)
    repeated = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
    if len(repeated):
        row = int(np.flatnonzero(pc.equal(keys, repeated[0]).to_numpy(zero_copy_only=False))[1])
        raise column.error(
            f"ids repeat: {_examples(repeated)}. Keep one row for each id, name a unique column "
            "with --id, or match rows with --by-line.",
            row,
        )
    return keys


def _examples(keys: pa.Array) -> str:
    return listed(keys[:5].to_pylist()) + (f" and {len(keys) - 5:,} more" if len(keys) > 5 else "")


def id_names(table: Table) -> list[str]:
    exact = [name for name in table.names if conventions.role_of_name(name) == "id"]
    worded = (name for name in table.names if not conventions.role_of_name(name))
    return exact + [name for name in worded if conventions.role_of_words(name) == "id"]


def _index_name(table: Table) -> str | None:
    named = (name for name in table.names if conventions.role_of_name(name) == "index")
    first = table.names[0]
    return next(named, first if is_unnamed(first) and len(table.names) > 1 else None)


def find_ids(reference: Part, other: Part, settings: Settings) -> tuple[str, str] | None:
    """The column of each that joins them, or nothing where they are matched line by line."""
    (left, left_rows), (right, right_rows) = reference, other
    if settings.id:
        return left.require(settings.id, "--id"), right.require(settings.id, "--id")
    if settings.by_line:
        return None
    left_ids, right_ids = id_names(left), id_names(right)
    pairs = [(name, match) for name in left_ids if (match := right.find(name))]
    if not pairs and len(left_ids) == len(right_ids) == 1:
        pairs = [(left_ids[0], right_ids[0])]
    pairs = pairs or _ids_by_values(reference, other)
    for pair in pairs:
        if left[pair[0]].take(left_rows).is_unique:
            return pair
    for pair in pairs:
        own, theirs = left[pair[0]].take(left_rows), right[pair[1]].take(right_rows)
        if conventions.role_of_name(pair[0]) == "id" or not id_keys(own).equals(id_keys(theirs)):
            return pair  # to be refused for its repeats
    return _joinable_indexes(reference, other)


def _ids_by_values(reference: Part, other: Part) -> list[tuple[str, str]]:
    """Columns of distinct values that both tables share, such as file names, are ids too."""

    def distinct_columns(table: Table, rows: Ints | None) -> list[Column]:
        names = [n for n in table.names if conventions.role_of_name(n) in (None, "id")]
        heads = (table.preview(name) for name in names if len(table.names) > 1)
        short = (c for c in heads if c.kind in ("words", "whole") and len(c.cell(0)) < 60)
        likely = (table[c.name].take(rows) for c in short if rows is not None or c.is_unique)
        return [column for column in likely if len(column) > 2 and column.is_unique]

    offered = distinct_columns(*other)
    return [
        (own.name, theirs.name)
        for own in (distinct_columns(*reference) if offered else ())
        for theirs in offered
        if own.kind == "words"
        or (reference[0].find(theirs.name) == own.name and own.name != _index_name(reference[0]))
        if 2 * pc.sum(pc.is_in(id_keys(theirs), id_keys(own))).as_py() > len(theirs)
    ]


def note_repeated_ids(table: Table) -> None:
    """Ids that join nothing are not checked, but repeats make every interval too narrow."""
    for name in table.names:
        if conventions.plain_name(name) != "id" or (column := table[name]).is_unique:
            continue
        if repeats := len(column) - column.data.null_count - column.distinct:
            details = {"column": name, "rows": repeats}
            table.notes.append(Note(code="ids-repeat", details=details, warning=True))


def _joinable_indexes(reference: Part, other: Part) -> tuple[str, str] | None:
    """A fresh 0, 1, 2 index says nothing about which row is which; two shuffled ones do."""
    (left, left_rows), (right, right_rows) = reference, other
    left_name, right_name = _index_name(left), _index_name(right)
    if not left_name or not right_name or (left is right and left[left_name].is_unique):
        return None
    own, theirs = left[left_name].take(left_rows), right[right_name].take(right_rows)
    if "fraction" in (own.kind, theirs.kind) or not (own.is_unique and theirs.is_unique):
        return None
    counters = is_row_counter(own) + is_row_counter(theirs)
    if counters == 1 and id_keys(own).sort().equals(id_keys(theirs).sort()):
        raise InputError(
            f"{left.name} and {right.name} have the same row numbers in different orders. To join "
            f"on them, add {options('--id', [left_name])}. To ignore them, add --by-line."
        )
    return None if counters else (left_name, right_name)


def match_rows(
    reference: Part, other: Part, ids: tuple[str, str] | None, name: str, settings: Settings
) -> Ints | None:
    """For each reference row, the other's row or -1; or None if the order is the same."""
    (left, left_rows), (right, right_rows) = reference, other
    if ids is None:
        sizes = [table.rows if rows is None else len(rows) for table, rows in (reference, other)]
        if sizes[0] != sizes[1]:
            raise InputError(
                f"{name} has {sizes[1]:,} rows but {left.name} has {sizes[0]:,}, so they cannot be "
                "matched line by line. Give both the same rows, or join them with --id COL."
                + (
                    " One may have a header that the other lacks."
                    if abs(sizes[0] - sizes[1]) == 1
                    else ""
                )
            )
        if left.blank_rows and right.blank_rows and left.blank_rows != right.blank_rows:
            raise InputError(
                f"{left.name} and {name} have blank lines in different places, so matching them "
                "line by line is unsafe. Write NA for a missing value, or remove the blank lines."
            )
        return right_rows
    own, column = left[ids[0]].take(left_rows), right[ids[1]].take(right_rows)
    if own.data.equals(column.data) and own.integers is not None and own.is_unique:
        return right_rows
    wanted = check_ids(own)
    if (offered := id_keys(column)).equals(wanted):
        return right_rows
    check_ids(column)
    extra = offered.filter(pc.invert(pc.is_in(offered, wanted)))
    if len(extra):
        raise column.error(
            f"{left.name} lacks the ids {_examples(extra)}. Models are compared only on the same "
            "rows: remove these, or check that the files belong together.",
            pc.index(offered, extra[0]).as_py(),
        )
    found = pc.index_in(wanted, offered)
    if found.null_count and settings.missing == "error":
        raise InputError(
            f"{name} has no row for the ids {_examples(wanted.filter(found.is_null()))} of "
            f"{left.name}. Add them, or leave them out for every model with --missing drop, "
            "which can flatter the model."
        )
    rows: Ints = pc.fill_null(found, -1).to_numpy()
    return rows if right_rows is None else np.where(rows < 0, -1, right_rows[rows])


def record_match(
    reference: Table, other: Table, ids: tuple[str, str] | None, reason: str, decisions: Decisions
) -> None:
    if ids:
        decisions.record(reference, ids[:1], "id", reason)
        decisions.record(other, ids[1:], "id", reason)
    elif (
        note := Note(code="matched-by-line", details={"other": reference.name})
    ) not in other.notes:
        other.notes.append(note)


def find_model_column(table: Table, settings: Settings, reserved: set[str]) -> str | None:
    """A column called model may be a car's. It counts if every model has about the same rows."""
    if settings.model_column:
        return table.require(settings.model_column, "--model-column")
    taken = {table.find(name) for name in reserved}
    roles = {name: conventions.role_of_name(name) for name in table.names if name not in taken}
    names = [name for role in ("model", "maybe-model") for name in roles if roles[name] == role]
    if not names or settings.model or (column := table[names[0]]).distinct < 2:
        return None
    sizes = np.bincount(column.codes[column.codes >= 0])
    ids = [table.require(settings.id, "--id")] if settings.id else id_names(table)[:1]
    if roles[names[0]] == "maybe-model":
        return names[0] if ids and np.all(sizes == table[ids[0]].distinct) else None
    if (not table[ids[0]].is_unique) if ids else sizes.min() == sizes.max() > 1:
        return names[0]
    raise InputError(
        f"{table.name}: the rows differ between the values of {quoted(names[0])}, so it may not "
        "name models. If it does, give each the same rows and add "
        f"{options('--model-column', names)}. "
        f"If it describes the examples, add {options('--slice', names)}."
    )


def split_models(column: Column) -> dict[str, Ints]:
    limits.check_count(column.source, column.distinct, limits.MODELS_IN_A_TABLE, "models")
    names = np.array([*column.spellings, ""], dtype=object)[column.codes]
    if (names == "").any():
        raise column.error("the model's name is missing. Fill it in.", int((names == "").argmax()))
    return {name: np.flatnonzero(names == name) for name in dict.fromkeys(names)}
