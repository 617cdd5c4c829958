"""From aligned columns to Predictions: labels become numbers."""

from dataclasses import replace

import numpy as np

from reportgen.errors import InputError, option
from reportgen.inputs.settings import Settings
from reportgen.loader.encode.indicators import as_single_label, in_order, indicators, positions
from reportgen.loader.encode.labels import LabelBook, no_such_class
from reportgen.loader.encode.scores import ScoreReader, in_range, raw_scores, scale_of
from reportgen.loader.encode.unlabelled import without_unlabelled
from reportgen.loader.encode.usable import Encoded, UsableRows
from reportgen.loader.roles.assignment import ColumnSet, Output
from reportgen.loader.roles.multilabel import holds_label_lists, label_names
from reportgen.loader.rows.gather import Gathered
from reportgen.loader.table.spelling import is_numeric, label_key
from reportgen.predictions import Bools, Floats, Ints, Labels, Model
from reportgen.results.data import Note, Task

# Whole numbers are measurements if they take many values, are seldom right and yet correlate.
_MANY_VALUES, _SELDOM_RIGHT, _CORRELATED = 20, 0.25, 0.5


def encode(gathered: Gathered, settings: Settings) -> Encoded:
    truth, outputs = gathered.truth, gathered.outputs
    if truth.classes is None and not holds_label_lists(truth.first, settings):
        return _single_label(gathered, settings)
    single = {
        column_set: as_single_label(column_set, settings) for column_set in gathered.label_sets
    }
    if not all(single.values()):
        return _multilabel(gathered, settings)
    outputs = [
        output.mapped(lambda column_set: single.get(column_set) or column_set) for output in outputs
    ]
    gathered = replace(gathered, truth=single[truth] or truth, outputs=outputs)
    encoded = _single_label(gathered, settings)
    notes = (Note(code="one-hot"), *encoded.predictions.notes)
    return replace(encoded, predictions=replace(encoded.predictions, notes=notes))


def _single_label(gathered: Gathered, settings: Settings) -> Encoded:
    gathered, notes = without_unlabelled(gathered, settings)
    outputs, truth = gathered.outputs, gathered.truth.first
    score_sets = [output.scores for output in outputs if output.scores]
    named = [label for scores in score_sets for label in scores.classes or ()]
    unnamed = [scores for scores in score_sets if not scores.classes]
    width = max((len(s.columns) * s.first.numbers[0].size for s in unnamed), default=1)
    indexes = [str(index) for index in range(width)] if width > 1 else []
    if not settings.classes and {label_key(t) for t in truth.spellings} - {""} <= set(indexes):
        named += indexes  # a class that no row has still has its place in the vector
    copies = [o.truth.first for o in outputs if o.truth and o.truth.first is not truth]
    book = LabelBook(truth, [o.pred.first for o in outputs if o.pred] + copies, named, settings)

    def encoder(column_set: ColumnSet) -> tuple[Labels, Bools]:
        codes = book.codes(column_set.first)
        return codes, (codes < 0)[:, None]

    rows = UsableRows(gathered, encoder, settings, len(book.keys))
    for output, (predicted, _) in zip(outputs, rows.read, strict=True):
        if output.pred and predicted is not None and not (settings.classes or output.scores):
            _refuse_whole_number_regression(output.pred, book, rows, predicted)
    positive = reason = None
    if len(book.keys) == 2:
        lone = {s.classes[0] for s in score_sets if s.classes and len(s.classes) == 1}
        amounts = [each for each in (rows.weights, rows.counts) if each is not None]
        positive, reason = book.choose_positive(
            rows.truth, np.prod(amounts, axis=0) if amounts else None, lone
        )
    focus = book.asked_positive() if positive is None else None
    models = tuple(
        ScoreReader(
            output,
            output.scores.take(rows.kept),
            book,
            positive,
            settings,
            rows.truth,
            predicted,
            rows.counts,
        ).read(values)
        if output.scores and values is not None
        else Model(output.name, predicted)
        for output, (predicted, values) in zip(outputs, rows.read, strict=True)
    )
    models = tuple(replace(m, unscored=own) for m, own in zip(models, rows.unscored, strict=True))
    has_confidence = any(m.scores is not None or m.confidence is not None for m in models)
    rows.notes += notes + [
        note.model_copy(update={"warning": not has_confidence})
        if note.code == "abstain-absent"
        else note
        for note in book.notes
    ]
    task: Task = "multiclass" if positive is None else "binary"
    return rows.encoded(task, book.classes, models, focus, positive, reason)


def _refuse_whole_number_regression(
    pred: ColumnSet, book: LabelBook, rows: UsableRows, predicted: Ints
) -> None:
    """Predictions that are seldom right but always near are measurements, not classes."""
    truth = rows.truth
    if (
        len(book.keys) < _MANY_VALUES
        or not all(map(is_numeric, book.keys))
        or np.average(truth == predicted, weights=rows.counts) > _SELDOM_RIGHT
    ):
        return
    if np.ptp(truth) and np.ptp(predicted) and np.corrcoef(truth, predicted)[0, 1] > _CORRELATED:
        raise pred.first.error(
            "it is seldom equal to the truth but usually near it, so this looks like a "
            f"regression's output. If the numbers are classes, list them with {option('classes')}."
        )


def _multilabel(gathered: Gathered, settings: Settings) -> Encoded:
    for key in ("ignore", "abstain", "missing"):
        if settings.values(key) and (key != "missing" or settings.missing == "wrong"):
            raise InputError(f"{option(key)} does not apply to multilabel data. Leave it out.")
    for table in (part.table for part in gathered.parts):
        if (
            table.empty_rows
            and gathered.truth.first.kind in ("words", "whole")
            and not gathered.truth.classes
        ):
            raise InputError(
                f"{table.name} has {table.empty_rows:,} rows with every cell empty, which may be "
                "blank or have no labels. Remove blank ones, and add an id column to keep the rest."
            )
    by_key = {label_key(label): label for label in settings.classes}
    for column_set in gathered.label_sets:
        for label in label_names(column_set, settings):
            by_key.setdefault(label_key(label), label)
    labels = tuple(by_key.values())
    if not labels:
        raise gathered.truth.first.error(
            f"it holds no labels. Name the right column with {option('truth')}."
        )

    def scorer(column_set: ColumnSet, settings: Settings) -> Floats:
        values = raw_scores(column_set, settings)
        is_ordered = settings.classes or all(label.isdigit() for label in labels)
        if column_set.classes and values.ndim == 2:
            return in_order(values, positions(column_set.classes, labels, column_set.first.source))
        if values.shape[1:] != (len(labels),) or not is_ordered:
            raise column_set.first.error(
                f"each of the {len(labels)} labels needs its own score. Name a column after each, "
                f"or list the labels in the scores' order with {option('classes')}."
            )
        return values

    rows = UsableRows(
        gathered, lambda marks: indicators(marks, labels, settings), settings, scorer=scorer
    )

    def model(output: Output, predicted: Labels | None, values: Floats | None) -> Model:
        if (measured := rows.measured) is not None:  # what else was said must sway nothing
            predicted = None if predicted is None else predicted & measured
            values = None if values is None else np.where(measured, values, values[measured].min())
        if not output.scores or values is None:
            return Model(output.name, predicted)
        scale = scale_of(output.scores.take(rows.kept), values, settings)
        return Model(output.name, predicted, in_range(values, scale), scale)

    models = tuple(model(o, *read) for o, read in zip(gathered.outputs, rows.read, strict=True))
    focus = None
    if asked := settings.positive:
        if label_key(asked) not in by_key:
            raise no_such_class(asked, labels)
        focus = list(by_key).index(label_key(asked))
    return rows.encoded("multilabel", labels, models, focus)
