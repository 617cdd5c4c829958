"""Examples that are in both the training rows and the held-out ones."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.loader.rows.ids import id_keys
from reportgen.loader.structure.coordinates import RowAxis, named_axes
from reportgen.loader.structure.survey import FileSurvey, IdClue
from reportgen.loader.table.column import InputColumn
from reportgen.predictions import Overlap

_NAMED = 5
_LONGEST_NAMED = 60  # characters, since an example may be a whole text
_DISAGREEING = 0.1  # share of shared ids with another truth, beyond which they are no ids
_FEWEST_VALUES = 0.02  # for each row; a column such as `file` with fewer describes the examples


def overlap(held_out: FileSurvey, training: FileSurvey) -> Overlap | None:
    """Returns the shared examples by the column that shows most, or None if no column has ids."""
    theirs = {item.name: item.column for item in training.ids}
    found = [
        _by_column(clue, item.column, theirs[item.name], held_out, training)
        for item, clue in held_out.ids.items()
        if item.name in theirs
    ]
    return max(filter(None, found), key=lambda item: item.shared / item.examples, default=None)


def _by_column(
    clue: IdClue, ours: InputColumn, theirs: InputColumn, held_out: FileSurvey, training: FileSurvey
) -> Overlap | None:
    if clue == IdClue.SOME_ID and not (ours.is_unique and theirs.is_unique):
        return None
    if clue != IdClue.SUBJECT and ours.distinct < max(2, _FEWEST_VALUES * len(ours)):
        return None
    # One fold's training rows are another's test rows, and so with seeds that split anew.
    parts = sorted(_parts(held_out) & _parts(training))
    keys, their_keys = _keys(ours, held_out, parts), _keys(theirs, training, parts)
    partner = pc.fill_null(pc.index_in(keys, their_keys, skip_nulls=True), -1).to_numpy()
    shared = np.flatnonzero(partner >= 0)
    if len(shared) and clue != IdClue.SUBJECT:
        if _counts_from_the_start(ours) and _counts_from_the_start(theirs):
            return None
        one, other = held_out.truth_columns, training.truth_columns
        if ours.kind == "whole" and one and other and not (one.classes or other.classes):
            differs = one.first.by_label()[shared] != other.first.by_label()[partner[shared]]
            if np.mean(differs) > _DISAGREEING:
                return None
    ids = pc.unique(id_keys(ours).take(shared))
    listed = tuple(text[:_LONGEST_NAMED] for text in ids[:_NAMED].to_pylist())
    return Overlap(ours.name, len(ids), ours.distinct, listed)


def _parts(survey: FileSurvey) -> set[str]:
    return {item.name for item in named_axes(survey) if item.kind != RowAxis.MODEL}


def _keys(ids: InputColumn, survey: FileSurvey, parts: list[str]) -> pa.Array:
    texts = id_keys(ids)
    present = pc.if_else(pc.equal(texts, ""), None, texts)
    return pc.binary_join_element_wise(present, *(id_keys(survey.table[p]) for p in parts), "\0")


def _counts_from_the_start(column: InputColumn) -> bool:
    values = column.whole_numbers
    return values is not None and values.min() in (0, 1) and np.ptp(values) + 1 == column.distinct
