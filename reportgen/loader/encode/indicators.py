"""Several labels on a row, as a boolean for each row and label."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from reportgen.errors import InputError, listed, option
from reportgen.inputs.settings import Settings
from reportgen.loader.conventions import LABEL_PAIRS, MISSING_WORDS
from reportgen.loader.plan import ColumnSet
from reportgen.loader.profiles.label_lists import is_indicator_vector, label_lists, label_names
from reportgen.loader.table.column import InputColumn
from reportgen.loader.table.spelling import label_key
from reportgen.predictions import Bools

_PRESENT = {label: bool(index) for pair in LABEL_PAIRS for index, label in enumerate(pair)}


def positions(names: Sequence[str], labels: Sequence[str], source: str) -> list[int]:
    """Returns each label's place among the columns' `names`."""
    at = {label_key(name): index for index, name in enumerate(names)}
    if absent := [label for label in labels if label_key(label) not in at]:
        raise InputError(
            f"{source} has no column for {listed(absent)}. Every label needs one. "
            f"If the truth is a single column, name it with {option('truth')}."
        )
    return [at[label_key(label)] for label in labels]


def indicators(
    column_set: ColumnSet, labels: Sequence[str], settings: Settings
) -> tuple[Bools, Bools]:
    """Returns a boolean for each row and label, and which are missing: by cell, or by whole row."""
    column = column_set.first
    parts: Iterable[np.ndarray]  # side by side
    if column_set.classes is not None:
        parts = (_marks(marked)[:, None] for marked in column_set.columns)
    elif is_indicator_vector(column):
        parts = [column.vectors_as_stored]
    else:
        at = {label_key(label): index for index, label in enumerate(labels)}
        by_cell = np.zeros((column.distinct + 1, len(labels)), dtype=bool)
        for cell, held in enumerate(label_lists(column)):
            by_cell[cell, [at[label_key(label)] for label in held]] = True
        # Without brackets, an empty cell is how a row says that it has no label.
        absent = (column.codes < 0) & (column.kind in ("list", "vector"))
        if column.origin is not None:
            absent |= column.origin < 0
        return by_cell[column.codes], absent[:, None]
    names = label_names(column_set, settings)
    shape, start = (len(column), len(names)), 0
    marks, missing = np.empty(shape, bool), np.zeros(shape, bool)
    order = positions(names, labels, column.source)
    for part in parts:
        span = slice(start, start := start + part.shape[1])
        np.equal(part, 1, out=marks[:, span])
        if np.isnan(part.max(initial=0)):
            missing[:, span] = np.isnan(part)  # with a strided `out`, NumPy's isnan errs
    return in_order(marks, order), in_order(missing, order) if missing.any() else missing[:, :1]


def in_order(matrix: np.ndarray, columns: list[int]) -> np.ndarray:
    """Returns the matrix's columns in this order, with no copy if they already are."""
    return matrix if columns == list(range(matrix.shape[1])) else matrix[:, columns]


def _marks(column: InputColumn) -> np.ndarray:
    """Returns a column of yes and no as 1 and 0, with NaN where missing."""
    keys = [label_key(text) for text in column.spellings]
    for code, key in enumerate(keys):
        if key and key not in _PRESENT and key not in MISSING_WORDS:
            row = int((column.codes == code).argmax())
            raise column.error(f"{column.cell(row)} is neither 0 nor 1. Correct it.", row)
    by_code = np.array([*(_PRESENT.get(key, np.nan) for key in keys), np.nan], dtype=float)
    return by_code[column.codes]


def as_single_label(column_set: ColumnSet, settings: Settings) -> ColumnSet | None:
    """Returns one-hot rows as one column of labels, or None if they are not one-hot."""
    if settings.multilabel:
        return None
    labels = label_names(column_set, settings)
    marks, gaps = indicators(column_set, labels, settings)
    missing, marked = gaps.any(axis=1), marks.sum(axis=1)
    if not labels or not np.all((marked == 1) | missing & (marked == 0)):
        return None
    if np.count_nonzero(missing & ~gaps.all(axis=1)) > np.count_nonzero(~missing):
        return None  # the few whole rows may mark one label by chance
    codes = pa.array(marks.argmax(axis=1).astype(np.int32), mask=missing)
    return ColumnSet(
        (replace(column_set.first, data=pa.DictionaryArray.from_arrays(codes, labels)),)
    )
