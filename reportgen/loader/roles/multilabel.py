"""Several labels on a row: from a column for each label, 0/1 vectors, or lists in cells."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from reportgen.errors import InputError, listed
from reportgen.inputs.settings import Settings
from reportgen.loader.conventions import LABEL_PAIRS, MISSING_WORDS
from reportgen.loader.roles.assignment import Block
from reportgen.loader.table import limits
from reportgen.loader.table.column import Column, as_text, is_list
from reportgen.loader.table.spelling import label_key, natural_order, tidy
from reportgen.predictions import Bools

_SEPARATOR = re.compile(r"[|;,]")
_PRESENT = {label: bool(index) for pair in LABEL_PAIRS for index, label in enumerate(pair)}


def holds_label_lists(column: Column, settings: Settings) -> bool:
    """`a|b` is a list only if its parts also stand alone, since a label may hold such a mark."""
    if settings.multilabel or column.kind in ("list", "vector"):
        return True
    if column.kind != "words" or column.distinct > 100_000:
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


def _lists(column: Column) -> list[list[str]]:
    return [_cell_labels(cell) for cell in column.texts.to_pylist()]


def _opening_cells(column: Column) -> list[list[str]]:
    head = column.data.drop_null()[:5000]
    cells = head.to_pylist() if is_list(head.type) else map(_cell_labels, as_text(head).to_pylist())
    return [[label_key(str(item)) for item in cell] for cell in cells]


def holds_whole_numbers(column: Column) -> bool:
    return all(key.isdigit() for cell in _opening_cells(column) for key in cell)


def _is_indicator_vector(column: Column) -> bool:
    """[0, 1, 1] marks labels by position, but [0, 3] and [1] name them."""
    cells = _opening_cells(column) if column.kind == "vector" else []
    return len({len(cell) for cell in cells if cell}) == 1 and set().union(*cells) <= {"0", "1"}


def label_names(block: Block, settings: Settings) -> list[str]:
    if block.classes is not None:
        return list(block.classes)
    if not _is_indicator_vector(block.first):
        names = {label_key(label): label for labels in _lists(block.first) for label in labels}
        limits.check_count(block.first.source, len(names), limits.CLASSES, "labels")
        return [names[key] for key in sorted(names, key=natural_order)]
    width = block.first.numbers.shape[1]
    if settings.classes and len(settings.classes) != width:
        raise block.first.error(
            f"it marks {width} labels, but --classes lists {len(settings.classes)}."
        )
    return list(settings.classes) or [str(index) for index in range(width)]


def positions(own: Sequence[str], labels: Sequence[str], source: str) -> list[int]:
    """Where each of the labels is among a block's own columns."""
    at = {label_key(name): index for index, name in enumerate(own)}
    if absent := [label for label in labels if label_key(label) not in at]:
        raise InputError(
            f"{source} has no column for {listed(absent)}. Every label needs one. "
            "If the truth is a single column, name it with --truth."
        )
    return [at[label_key(label)] for label in labels]


def indicators(block: Block, labels: Sequence[str], settings: Settings) -> tuple[Bools, Bools]:
    """A boolean for each row and label, and the rows that are missing."""
    column = block.first
    if block.classes is not None:
        marks = np.column_stack([_marks(own) for own in block.columns])
    elif _is_indicator_vector(column):
        marks = column.numbers
    else:
        at = {label_key(label): index for index, label in enumerate(labels)}
        by_cell = np.zeros((column.distinct + 1, len(labels)), dtype=bool)
        for cell, own in enumerate(_lists(column)):
            by_cell[cell, [at[label_key(label)] for label in own]] = True
        # Without brackets, an empty cell is how a row says that it has no label.
        absent = (
            column.codes < 0 if column.kind in ("list", "vector") else np.zeros(len(column), bool)
        )
        return by_cell[column.codes], absent if column.origin is None else absent | (
            column.origin < 0
        )
    marks = marks[:, positions(label_names(block, settings), labels, column.source)]
    return marks == 1, np.isnan(marks).any(axis=1)


def _marks(column: Column) -> np.ndarray:
    keys = [label_key(text) for text in column.spellings]
    for code, key in enumerate(keys):
        if key and key not in _PRESENT and key not in MISSING_WORDS:
            row = int((column.codes == code).argmax())
            raise column.error(f"{column.cell(row)} is neither 0 nor 1. Correct it.", row)
    return np.array([*(_PRESENT.get(key, np.nan) for key in keys), np.nan], dtype=float)[
        column.codes
    ]


def as_single_label(block: Block, settings: Settings) -> Block | None:
    """One-hot rows are a single label in another dress."""
    if settings.multilabel:
        return None
    labels = label_names(block, settings)
    marks, missing = indicators(block, labels, settings)
    if not labels or not np.all(missing | (marks.sum(axis=1) == 1)):
        return None
    codes = pa.array(marks.argmax(axis=1).astype(np.int32), mask=missing)
    return Block((replace(block.first, data=pa.DictionaryArray.from_arrays(codes, labels)),))
