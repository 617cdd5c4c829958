"""Truths such as -100 that mean "no label", and so are no class."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from reportgen.inputs.settings import Settings
from reportgen.loader.conventions import UNLABELLED
from reportgen.loader.roles.assignment import ColumnSet
from reportgen.loader.rows.gather import Gathered
from reportgen.loader.table.column import Column
from reportgen.loader.table.spelling import is_numeric, label_key, real_keys
from reportgen.predictions import Bools
from reportgen.results.data import Note


def without_unlabelled(gathered: Gathered, settings: Settings) -> tuple[Gathered, list[Note]]:
    """Empties the labels of such rows, which are then left out like any that have no truth."""
    truth, notes = gathered.truth.first, []
    keys = {label_key(text) for text in truth.spellings}
    asked = {label_key(label) for label in settings.ignore}
    if absent := [label for label in settings.ignore if label_key(label) not in keys]:
        notes.append(Note(code="ignore-absent", details={"labels": absent}, warning=True))
    classes = real_keys(keys) - asked - UNLABELLED
    marks = [
        key
        for key in sorted(keys & UNLABELLED - asked)
        if _is_mark(key, classes, gathered, settings)
    ]
    if (
        marks == ["-1"]
        and classes == {"0", "1"}
        and not _are_all_scored(classes, gathered, settings)
    ):
        notes.append(Note(code="maybe-unlabelled", details={"label": "-1"}, warning=True))
        marks = []
    if marks:
        notes.append(Note(code="unlabelled", details={"labels": marks}, warning=True))
    if ignored := [label for label in settings.ignore if label not in absent]:
        notes.append(Note(code="ignored", details={"labels": ignored}))
    if not (marks or ignored):
        return gathered, notes
    unlabelled = _rows_with(truth, lambda key: key in asked or key in marks)
    rows = np.where(unlabelled, -1, np.arange(len(truth)))

    def emptied(labels: ColumnSet | None) -> ColumnSet | None:
        return labels and labels.take(rows)

    outputs = [replace(o, pred=emptied(o.pred), truth=emptied(o.truth)) for o in gathered.outputs]
    return replace(gathered, truth=gathered.truth.take(rows), outputs=outputs), notes


def _rows_with(column: Column, test: Callable[[str], bool]) -> Bools:
    return np.array([*(test(label_key(text)) for text in column.spellings), False])[column.codes]


def _is_mark(key: str, classes: set[str], gathered: Gathered, settings: Settings) -> bool:
    named = [c for output in gathered.outputs if output.scores for c in output.scores.classes or ()]
    if key in map(label_key, (*settings.classes, *named, settings.positive or "")):
        return False
    if not is_numeric(key):
        if settings.na_labels == "class":
            return False
    elif any(other[0] == "-" for other in classes) or (key != "-1" and key[1:] in classes):
        return False  # it is one end of a scale
    if len(classes) < (2 if key == "-1" else 1) or _widths(gathered) == {len(classes) + 1}:
        return False
    # Padding is often written into the predictions too, but only on the truth's own rows.
    is_padding = is_numeric(key) and key != "-1"
    padded = _rows_with(gathered.truth.first, key.__eq__) & is_padding
    preds = (output.pred.first for output in gathered.outputs if output.pred)
    return not any(np.any(_rows_with(pred, key.__eq__) & ~padded) for pred in preds)


def _widths(gathered: Gathered) -> set[int]:
    """How many classes the scores that name none are for, if they may be for -1 too."""
    if "-1" not in map(label_key, gathered.truth.first.spellings):
        return set()
    unnamed = (o.scores for o in gathered.outputs if o.scores and not o.scores.classes)
    return {len(scores.columns) * scores.first.numbers[0].size for scores in unnamed}


def _are_all_scored(classes: set[str], gathered: Gathered, settings: Settings) -> bool:
    """-1, 0 and 1 may be three classes, unless the model has scores for only two."""
    if settings.classes:
        return True
    return any(
        output.scores.hint != "confidence"
        and (
            not output.pred
            or len(output.scores.columns) * output.scores.first.numbers[0].size == len(classes)
            or output.scores.classes
            or np.nanmin(output.scores.first.numbers) < 1 / 3  # too low for a confidence
        )
        for output in gathered.outputs
        if output.scores
    )
