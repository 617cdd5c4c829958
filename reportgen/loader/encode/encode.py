"""From aligned columns to Predictions: labels become numbers, and unusable rows are settled."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reportgen.errors import InputError, listed, option
from reportgen.inputs.settings import Settings
from reportgen.loader.encode.indicators import as_single_label, indicators, positions
from reportgen.loader.encode.labels import LabelBook
from reportgen.loader.encode.scores import ScoreReader, in_range, raw_scores, scale_of
from reportgen.loader.encode.unlabelled import without_unlabelled
from reportgen.loader.roles.assignment import ColumnSet, Output
from reportgen.loader.roles.multilabel import holds_label_lists, label_names
from reportgen.loader.rows import subgroups
from reportgen.loader.rows.counts import check_same_counts, read_counts
from reportgen.loader.rows.gather import Gathered
from reportgen.loader.table.column import Column
from reportgen.loader.table.spelling import is_numeric, label_key
from reportgen.predictions import INVALID, Bools, Floats, Ints, Labels, Model, Predictions
from reportgen.results.evaluation import Note, Task

Encoder = Callable[[ColumnSet], tuple[Labels, Bools]]  # the labels, and which rows have none

# Whole numbers are measurements if they take many values, are seldom right and yet correlate.
_MANY_VALUES, _SELDOM_RIGHT, _CORRELATED = 20, 0.25, 0.5


@dataclass(frozen=True)
class Encoded:
    predictions: Predictions
    ids: Column | None  # of the rows that were kept
    kept: Ints | None  # those rows, unless they are all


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


class _Rows:
    """The rows that can be evaluated, and every model's labels and scores on them."""

    def __init__(
        self, gathered: Gathered, encoder: Encoder, settings: Settings, classes: int | None = None
    ) -> None:
        """`classes` is their number, where each row has one."""
        truth, no_truth = encoder(gathered.truth)
        self.notes: list[Note] = []
        self._all_counts = None
        if settings.count:
            column = gathered.extra(settings.count, "count")
            self._all_counts = read_counts(column)
            check_same_counts(settings.count, self._all_counts, gathered.parts)
            details = {"column": column.name, "rows": int(self._all_counts.sum())}
            self.notes.append(Note(code="counts", details=details))
        keep = self._leave_out(np.ones(len(truth), dtype=bool), no_truth, "no-truth")
        weights = None
        if settings.weight:
            weights = np.zeros(len(keep))
            judged = gathered.extra(settings.weight, "weight").take(np.flatnonzero(keep))
            weights[keep] = subgroups.read_weights(judged) if keep.any() else 0
            keep = self._leave_out(keep, weights == 0, "zero-weight")
        read: list[tuple[Labels | None, Floats | None, Bools | None]] = []
        counts_as_wrong = settings.missing == "wrong" and classes is not None
        unusable = np.zeros(len(keep), dtype=bool)
        for output in gathered.outputs:
            predicted, gaps = encoder(output.pred) if output.pred else (None, None)
            if predicted is not None and gaps is not None and classes and counts_as_wrong:
                predicted = np.where(gaps, classes + INVALID, predicted).astype(predicted.dtype)
            elif output.pred and gaps is not None:
                unusable |= _gaps(output.pred, gaps & keep, "prediction", settings)
            unscored = None
            values = raw_scores(output.scores, settings) if output.scores else None
            if output.scores and values is not None:
                gaps = np.isnan(values if values.ndim == 1 else values.sum(axis=1))
                is_excused = counts_as_wrong | (
                    predicted is not None and classes is not None and predicted >= classes
                )
                unusable |= _gaps(
                    output.scores, gaps & keep & ~np.asarray(is_excused), "score", settings
                )
                if (unscored := gaps & keep & is_excused).any():
                    values = self._filled(output.scores, values, unscored, keep & ~gaps)
                unscored = unscored if unscored.any() else None
            if output.truth and output.truth.first is not gathered.truth.first:
                _check_same_truth(output.truth, gathered.truth, encoder, truth, no_truth)
            read.append((predicted, values, unscored))
        keep = self._leave_out(keep, unusable, "no-prediction")
        if not keep.any():
            raise gathered.truth.first.error("no row has both a truth and a prediction.")
        self.kept: Ints | None = None if keep.all() else np.flatnonzero(keep)
        ids = gathered.ids(settings)
        self._ids = None if ids is None else ids.take(self.kept)
        self.truth: Labels = self._pick(truth)
        self.read = [(self._pick(own), self._pick(values)) for own, values, _ in read]
        self.unscored = [self._pick(unscored) for _, _, unscored in read]
        self.weights: Floats | None = self._pick(weights)
        self.counts: Floats | None = self._pick(self._all_counts)
        if self.weights is not None:
            mean = np.average(self.weights, weights=self.counts)
            self.weights = self.weights / mean if np.ptp(self.weights) else None

        def extra(name: str, role: str) -> Column:
            return gathered.extra(name, role).take(self.kept)

        self.groups = (
            subgroups.read_groups(extra(settings.group, "group")) if settings.group else None
        )
        self.partitions = tuple(
            subgroups.partition(
                [(extra(part.name, "slice"), part.edges) for part in parts], self.counts
            )
            for parts in gathered.slices
        )

    def _pick(self, values: Any) -> Any:
        return values if values is None or self.kept is None else values[self.kept]

    def _rows_in(self, lines: Bools) -> int:
        counts = self._all_counts
        return int(np.count_nonzero(lines) if counts is None else counts[lines].sum())

    def _filled(self, scores: ColumnSet, values: Floats, gaps: Bools, scored: Bools) -> Floats:
        """Leaving these rows out of the curves would flatter a model. The average is neutral."""
        if not scored.any():
            raise scores.first.error(
                f"no row has a score. Name another column with {option('score')}."
            )
        details = {"column": scores.first.name, "rows": self._rows_in(gaps)}
        self.notes.append(Note(code="unscored", details=details, warning=True))
        filled, counts = values.copy(), self._all_counts
        filled[gaps] = np.average(
            values[scored], 0, None if counts is None else counts[scored]
        ).round(12)
        return filled

    def _leave_out(self, keep: Bools, rows: Bools, why: str) -> Bools:
        if count := self._rows_in(keep & rows):
            self.notes.append(Note(code=why, details={"rows": count}, warning=why != "zero-weight"))
        return keep & ~rows

    def encoded(
        self,
        task: Task,
        classes: tuple[str, ...],
        models: tuple[Model, ...],
        positive: int | None = None,
        positive_reason: str | None = None,
    ) -> Encoded:
        predictions = Predictions(
            task,
            classes,
            self.truth,
            models,
            positive,
            positive_reason,
            self.weights,
            self.groups,
            self.counts,
            partitions=self.partitions,
            notes=tuple(self.notes),
        )
        return Encoded(predictions, self._ids, self.kept)


def _gaps(column_set: ColumnSet, gaps: Bools, what: str, settings: Settings) -> Bools:
    if gaps.any() and settings.missing == "error":
        row, count = int(gaps.argmax()), int(gaps.sum())
        others = f", as in {count - 1:,} more rows" if count > 1 else ""
        empty = (
            c for c in column_set.columns if what == "score" and np.isnan(c.numbers[row]).any()
        )
        raise next(empty, column_set.first).error(
            f"the {what} is missing{others}. Fill it in, count such rows as wrong with "
            f"{option('missing', 'wrong')}, or leave them out with "
            f"{option('missing', 'drop')}, which can flatter the model.",
            row,
        )
    return gaps


def _check_same_truth(
    copy: ColumnSet, main: ColumnSet, encoder: Encoder, truth: Labels, absent: Bools
) -> None:
    copied, copy_absent = encoder(copy)
    differs = (copied != truth).reshape(len(truth), -1).any(axis=1) & ~absent & ~copy_absent
    if differs.any():
        row = int(differs.argmax())
        raise copy.first.error(
            f"the truth is {copy.first.cell(row)} here but {main.first.cell(row)} in "
            f"{main.first.source}, and {int(differs.sum()):,} of {len(truth):,} rows differ. "
            "Models are compared only on the same rows. If the order differs, name the "
            f"column that joins the files with {option('id')}.",
            row,
        )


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
        return codes, codes < 0

    rows = _Rows(gathered, encoder, settings, len(book.keys))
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
    elif settings.positive:
        raise InputError(
            f"{option('positive')} applies to two classes, but there are {len(book.keys):,}: "
            f"{listed(book.classes)}. Leave it out to see each class against the rest."
        )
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
    return rows.encoded(task, book.classes, models, positive, reason)


def _refuse_whole_number_regression(
    pred: ColumnSet, book: LabelBook, rows: _Rows, predicted: Ints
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
    for key in ("positive", "ignore", "abstain", "missing"):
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
    rows = _Rows(gathered, lambda column_set: indicators(column_set, labels, settings), settings)

    def model(output: Output, predicted: Labels | None, values: Floats | None) -> Model:
        if not output.scores or values is None:
            return Model(output.name, predicted)
        column_set = output.scores.take(rows.kept)
        is_ordered = settings.classes or all(label.isdigit() for label in labels)
        if column_set.classes and values.ndim == 2:
            values = values[:, positions(column_set.classes, labels, column_set.first.source)]
        elif values.shape[1:] != (len(labels),) or not is_ordered:
            raise column_set.first.error(
                f"each of the {len(labels)} labels needs its own score. Name a column after each, "
                f"or list the labels in the scores' order with {option('classes')}."
            )
        scale = scale_of(column_set, values, settings)
        return Model(output.name, predicted, in_range(values, scale), scale)

    models = tuple(model(o, *read) for o, read in zip(gathered.outputs, rows.read, strict=True))
    return rows.encoded("multilabel", labels, models)
