"""Recognises several labels on a row: a column for each label, 0/1 vectors, or lists in cells."""

import ast
import re
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import option
from reportgen.inputs.settings import Settings
from reportgen.loader.plan import ColumnSet
from reportgen.loader.profiles.columns import OPENING_CELLS
from reportgen.loader.table import limits
from reportgen.loader.table.column import InputColumn, as_text, is_list
from reportgen.loader.table.spelling import label_key, natural_order, tidy

_SEPARATOR = re.compile(r"[|;,]")
_MARKS = {"0", "1", "nan", "none", "null"}  # the last three where a label was not measured
_MANY_COMBINATIONS = 30
_MOST_COMBINATIONS = 100_000  # each is split in Python, so more would be slow


def holds_label_lists(column: InputColumn, settings: Settings) -> bool:
    """True if the cells list labels. `a|b` does only if its parts also stand alone."""
    if settings.multilabel or column.kind in ("list", "vector"):
        return True
    if column.kind != "words" or column.distinct > _MOST_COMBINATIONS:
        return False
    cells = set(column.texts.to_pylist())
    joined = [cell for cell in cells if _SEPARATOR.search(cell)]

    def has_known_parts(cell: str) -> bool:
        enough = all if "," in cell else any  # as in "Korea, Republic of"
        return enough(part.strip() in cells for part in _SEPARATOR.split(cell))

    return 2 * sum(map(has_known_parts, joined)) > len(joined)


def _cell_labels(cell: str) -> list[str]:
    if cell[:1] in ("[", "(", "{"):
        inner = re.sub(r"(?<=['\"\d])\s+(?=['\"\d])", ",", cell[1:-1])  # NumPy prints no commas
        try:
            parts = [str(item) for item in ast.literal_eval(f"[{inner}]")]
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            parts = _SEPARATOR.split(inner)
    else:
        parts = cell.split() if re.fullmatch(r"[\d ]+", cell) else _SEPARATOR.split(cell)
    return [tidy(part) for part in parts if part.strip()]


def label_lists(column: InputColumn) -> list[list[str]]:
    return [_cell_labels(cell) for cell in column.texts.to_pylist()]


def _opening(column: InputColumn) -> pa.Array:
    return (column.data.drop_null() if column.data.null_count else column.data)[:OPENING_CELLS]


def _opening_cells(column: InputColumn) -> list[list[str]]:
    head = _opening(column)
    cells = head.to_pylist() if is_list(head.type) else map(_cell_labels, as_text(head).to_pylist())
    key_of = cache(label_key)
    return [[key_of(str(item)) for item in cell] for cell in cells]


def holds_whole_numbers(column: InputColumn) -> bool:
    return all(key.isdigit() for cell in _opening_cells(column) for key in cell)


def is_ragged(column: InputColumn) -> bool:
    """True if its vectors differ in length."""
    return column.kind == "vector" and len({len(cell) for cell in _opening_cells(column)}) > 1


def seems_joined(column: InputColumn) -> bool:
    """True if there are far more different `a|b|c` cells than different parts of them."""
    if column.kind != "words" or column.distinct < _MANY_COMBINATIONS:
        return False
    cells = column.texts[:OPENING_CELLS].to_pylist()
    return 2 * len({part.strip() for cell in cells for part in _SEPARATOR.split(cell)}) < len(cells)


def is_indicator_vector(column: InputColumn) -> bool:
    """True if cells mark labels by position, as [0, 1, 1] does. [0, 3] and [1] name them."""
    if column.kind == "vector" and is_list(column.data.type):
        head = _opening(column)
        keys = {label_key(str(item)) for item in head.flatten().unique().to_pylist()}
        return len(set(pc.list_value_length(head).to_pylist()) - {0}) == 1 and keys <= _MARKS
    cells = _opening_cells(column) if column.kind == "vector" else []
    return len({len(cell) for cell in cells if cell}) == 1 and set().union(*cells) <= _MARKS


def vector_width(column: InputColumn) -> int:
    is_fixed = pa.types.is_fixed_size_list(column.data.type)
    return int(column.data.type.list_size if is_fixed else column.numbers.shape[1])


def label_names(columns: ColumnSet, settings: Settings) -> list[str]:
    if columns.classes is not None:
        return list(columns.classes)
    if not is_indicator_vector(columns.first):
        names = {
            label_key(label): label for labels in label_lists(columns.first) for label in labels
        }
        limits.check_count(columns.first.source, len(names), limits.CLASSES, "labels")
        return [names[key] for key in sorted(names, key=natural_order)]
    width = vector_width(columns.first)
    if settings.classes and len(settings.classes) != width:
        raise columns.first.error(
            f"it marks {width} labels, but {option('classes')} lists {len(settings.classes)}."
        )
    return list(settings.classes) or [str(index) for index in range(width)]
