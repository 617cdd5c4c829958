"""Tables whose lines are counts of rows."""

import math
from collections.abc import Sequence

import numpy as np

from reportgen.errors import InputError, option, quoted
from reportgen.inputs.settings import Settings
from reportgen.loader.profiles.columns import Profile, read_all
from reportgen.loader.rows.amounts import read_counts
from reportgen.loader.structure import names, selection
from reportgen.loader.structure.survey import FileSurvey
from reportgen.loader.table.codes import Codes, crossed
from reportgen.loader.table.table import InputTable, is_unnamed
from reportgen.results.data import Note, warning

_MOST_COLUMNS = 7  # a wider table describes examples, and its count is one more feature
_MANY_LINES = 20
_FEWEST_CELLS, _MOST_CELLS = 3, 10_000  # lines, for counts that no name shows
_CELLS_FOR_A_LINE = 2  # a cross table has a line for most of its cells; examples have for few


def find_counts(files: Sequence[FileSurvey], settings: Settings) -> tuple[str | None, list[Note]]:
    """Returns the column of counts that the option names or every file shows, and any doubt."""
    if settings.count or settings.flat or settings.labels is not None:
        return settings.count, []
    found = list(map(_count_column, files))
    if not (first := found[0]) or not all(own and own[0] == first[0] for own in found):
        return None, []
    name, is_sure = first[0], all(own and own[1] for own in found)
    if names.is_named(name, "count"):
        return (name, []) if is_sure else (None, [warning("maybe-counts", column=name)])
    if is_sure:
        raise InputError(
            f"{files[0].table.name} has one line for each pair of a true and a predicted class, as "
            f"a table of counts has. If {quoted(name)} holds the counts, add "
            f"{option('count', name)}. If each line is one row, add {option('flat', True)}."
        )
    return None, []


def _count_column(survey: FileSurvey) -> tuple[str, bool] | None:
    """Returns a column that may hold counts, if all lines differ; and whether that is sure."""
    table = survey.table
    every = [column for column in survey.columns.by_name.values() if not is_unnamed(column.name)]
    if len(table.names) > _MOST_COLUMNS or len(every) < 3:
        return None
    if any(column.any_role == "id" or not column.opening for column in every):
        return None
    named = [c for c in every if names.is_named(c.name, "count")] or _largest_numbers(survey, every)
    counts = named[0] if len(named) == 1 else None
    if not counts or counts not in survey.spare or counts.kind not in ("whole", "fraction"):
        return None
    columns = [item.column for item in read_all(every) if item is not counts]
    if table.rows >= _MANY_LINES and any(c.is_unique and c.kind != "words" for c in columns):
        return None  # grouping leaves most values on several lines
    if crossed([Codes.of(column.codes) for column in columns], table.rows).repeats:
        return None
    if (numbers := counts.column.whole_numbers) is not None and numbers.max() <= 1:
        return None
    is_matrix = len(columns) == 2 and all(c.kind in ("words", "whole") for c in columns)
    is_full = math.prod(column.distinct for column in columns) <= _CELLS_FOR_A_LINE * table.rows
    return counts.name, is_matrix or is_full


def _largest_numbers(survey: FileSurvey, every: list[Profile]) -> list[Profile]:
    """Returns the column of the largest whole numbers, in a small table of predicted labels."""
    has_labels = survey.settings.pred or any(column.any_role == "pred" for column in every)
    if not has_labels or any(column.preview.kind not in ("words", "whole") for column in every):
        return []
    spare, rows = [column for column in survey.spare if column in every], survey.table.rows
    sizes = {
        item: np.nanmax(numbers)
        for item in (spare if _FEWEST_CELLS <= rows <= _MOST_CELLS else ())
        if (numbers := item.column.whole_numbers) is not None and not item.column.is_row_counter
    }
    return [column for column in sizes if sizes[column] == max(sizes.values()) > rows]


def without_empty_lines(
    tables: Sequence[InputTable], name: str, settings: Settings
) -> list[InputTable]:
    """Returns the tables without lines that count 0, which must add no class, slice or data set."""
    leader = next((table for table in tables if table.find(name)), tables[0])
    counts = read_counts(column := leader[leader.require(name, "count")])
    copies = (table[own] for table in tables if (own := table.find(name)))
    # Tables that differ stay whole, so that their join can say what is wrong.
    if counts.all() or not all(copy.data.equals(column.data) for copy in copies):
        return list(tables)
    rows = np.flatnonzero(counts)
    return [selection.matching_part(table, leader, rows, settings) or table for table in tables]


def rows_in(table: InputTable, settings: Settings) -> int:
    found = settings.count and table.find(settings.count)
    return int(table[found].numbers.sum()) if found else table.rows
