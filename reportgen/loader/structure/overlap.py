"""Examples that are in both the training rows and the held-out ones."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.loader.rows.ids import id_keys
from reportgen.loader.structure.coordinates import Kind, named_coordinates
from reportgen.loader.structure.examples import Clue, named_columns
from reportgen.loader.structure.survey import Survey
from reportgen.loader.table.column import Column
from reportgen.loader.table.spelling import label_key
from reportgen.predictions import Overlap

_NAMED = 5
_LONGEST_NAMED = 60  # characters, since an example may be a whole text
_DISAGREEING = 0.1  # share of shared ids with another truth, beyond which they are no ids
_FEWEST_VALUES = 0.02  # for each row; a column such as `file` with fewer describes the examples


def overlap(held_out: Survey, training: Survey) -> Overlap | None:
    """By the column that shows the most, or nothing where none identifies examples."""
    theirs = {column.name: column for _, column in named_columns(training)}
    found = [
        _by_column(clue, column, theirs[column.name], held_out, training)
        for clue, column in named_columns(held_out)
        if column.name in theirs
    ]
    return max(filter(None, found), key=lambda item: item.shared / item.examples, default=None)


def _by_column(
    clue: Clue, ours: Column, theirs: Column, held_out: Survey, training: Survey
) -> Overlap | None:
    if clue == Clue.SOME_ID and not (ours.is_unique and theirs.is_unique):
        return None
    if clue != Clue.SUBJECT and ours.distinct < max(2, _FEWEST_VALUES * len(ours)):
        return None
    # One fold's training rows are another's test rows, and so with seeds that split anew.
    parts = sorted(_parts(held_out) & _parts(training))
    keys, their_keys = _keys(ours, held_out, parts), _keys(theirs, training, parts)
    partner = pc.fill_null(pc.index_in(keys, their_keys, skip_nulls=True), -1).to_numpy()
    shared = np.flatnonzero(partner >= 0)
    if len(shared) and clue != Clue.SUBJECT:
        truths = _truths(held_out), _truths(training)
        agrees = np.ones(len(shared), dtype=bool)
        if truths[0] is not None and truths[1] is not None:
            agrees = truths[0][shared] == truths[1][partner[shared]]
        if _counts_from_the_start(ours) and _counts_from_the_start(theirs):
            return None
        if ours.kind == "whole" and np.mean(~agrees) > _DISAGREEING:
            return None
    ids = pc.unique(id_keys(ours).take(shared))
    listed = tuple(text[:_LONGEST_NAMED] for text in ids[:_NAMED].to_pylist())
    return Overlap(ours.name, len(ids), ours.distinct, listed)


def _parts(survey: Survey) -> set[str]:
    return {item.name for item in named_coordinates(survey) if item.kind != Kind.MODEL}


def _keys(ids: Column, survey: Survey, parts: list[str]) -> pa.Array:
    texts = id_keys(ids)
    present = pc.if_else(pc.equal(texts, ""), None, texts)
    return pc.binary_join_element_wise(present, *(id_keys(survey.table[p]) for p in parts), "\0")


def _truths(survey: Survey) -> np.ndarray | None:
    if len(columns := survey.truth_columns) != 1:
        return None
    keys = np.array([*map(label_key, columns[0].texts.to_pylist()), ""])
    return np.asarray(keys[columns[0].codes])


def _counts_from_the_start(column: Column) -> bool:
    values = column.whole_numbers
    return values is not None and values.min() in (0, 1) and np.ptp(values) + 1 == column.distinct
