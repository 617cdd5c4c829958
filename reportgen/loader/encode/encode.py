"""From aligned columns to Predictions: labels become numbers, and unusable rows are settled."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.errors import InputError, listed
from reportgen.inputs.settings import Settings
from reportgen.loader.encode.labels import LabelBook
from reportgen.loader.encode.scores import ScoreReader, in_range, raw_scores, scale_of
from reportgen.loader.roles import multilabel
from reportgen.loader.roles.assignment import Block, Output
from reportgen.loader.rows import subgroups
from reportgen.loader.rows.gather import Gathered
from reportgen.loader.table.column import Column
from reportgen.loader.table.spelling import is_numeric, label_key
from reportgen.predictions import Bools, Floats, Ints, Labels, Model, Predictions
from reportgen.results.evaluation import Note

Encoder = Callable[[Block], tuple[Labels, Bools]]  # the labels, and which rows have none
Encoded = tuple[Predictions, Column | None]  # with the ids of its rows


def encode(gathered: Gathered, settings: Settings) -> Encoded:
    truth, outputs = gathered.truth, gathered.outputs
    if truth.classes is None and not multilabel.holds_label_lists(truth.first, settings):
        return _single_label(gathered, settings)
    blocks = [truth, *(block for o in outputs for block in (o.pred, o.truth) if block)]
    single = {block: multilabel.as_single_label(block, settings) for block in blocks}
    if not all(single.values()):
        return _multilabel(gathered, settings)
    outputs = [output.mapped(lambda block: single.get(block) or block) for output in outputs]
    predictions, ids = _single_label(
        replace(gathered, truth=single[truth] or truth, outputs=outputs), settings
    )
    return replace(predictions, notes=(Note(code="one-hot"), *predictions.notes)), ids


class _Rows:
    """The rows that can be evaluated, and every model's labels and scores on them."""

    def __init__(self, gathered: Gathered, encoder: Encoder, settings: Settings) -> None:
        truth, no_truth = encoder(gathered.truth)
        self.notes: list[Note] = []
        keep = self._leave_out(np.ones(len(truth), dtype=bool), no_truth, "no-truth")
        weights = None
        if settings.weight:
            weights = np.zeros(len(keep))
            judged = gathered.extra(settings.weight, "weight").take(np.flatnonzero(keep))
            weights[keep] = subgroups.read_weights(judged) if keep.any() else 0
            keep = self._leave_out(keep, weights == 0, "zero-weight")
        read: list[tuple[Labels | None, Floats | None]] = []
        unusable = np.zeros(len(keep), dtype=bool)
        for output in gathered.outputs:
            predicted, gaps = encoder(output.pred) if output.pred else (None, None)
            if output.pred and gaps is not None:
                unusable |= _gaps(output.pred, gaps & keep, "prediction", settings)
            values = raw_scores(output.scores, settings) if output.scores else None
            if output.scores and values is not None:
                gaps = np.isnan(values if values.ndim == 1 else values.sum(axis=1))
                unusable |= _gaps(output.scores, gaps & keep, "score", settings)
            if output.truth and output.truth.first is not gathered.truth.first:
                _check_same_truth(output.truth, gathered.truth, encoder, truth, no_truth)
            read.append((predicted, values))
        keep = self._leave_out(keep, unusable, "no-prediction")
        if not keep.any():
            raise gathered.truth.first.error("no row has both a truth and a prediction.")
        self.kept: Ints | None = None if keep.all() else np.flatnonzero(keep)
        ids = gathered.ids(settings)
        self._ids = None if ids is None else ids.take(self.kept)
        self.truth: Labels = self._pick(truth)
        self.read = [(self._pick(predicted), self._pick(values)) for predicted, values in read]
        self.weights: Floats | None = self._pick(weights)
        if self.weights is not None:
            self.weights = self.weights / self.weights.mean() if np.ptp(self.weights) else None

        def extra(name: str, role: str) -> Any:
            return gathered.extra(name, role).take(self.kept)

        self.groups = (
            subgroups.read_groups(extra(settings.group, "group")) if settings.group else None
        )
        self.partitions = tuple(
            subgroups.partition([(extra(name, "slice"), edges) for name, edges in parts])
            for parts in gathered.slices
        )

    def _pick(self, values: Any) -> Any:
        return values if values is None or self.kept is None else values[self.kept]

    def _leave_out(self, keep: Bools, rows: Bools, why: str) -> Bools:
        if count := int(np.count_nonzero(keep & rows)):
            self.notes.append(Note(code=why, details={"rows": count}, warning=why != "zero-weight"))
        return keep & ~rows

    def predictions(self, **parts: Any) -> Encoded:
        notes = (*self.notes, *parts.pop("notes", ()))
        shared = {"weights": self.weights, "groups": self.groups, "partitions": self.partitions}
        return Predictions(truth=self.truth, notes=notes, **shared, **parts), self._ids  # type: ignore[arg-type]


def _gaps(block: Block, gaps: Bools, what: str, settings: Settings) -> Bools:
    if gaps.any() and settings.missing == "error":
        row, count = int(gaps.argmax()), int(gaps.sum())
        empty = (c for c in block.columns if what == "score" and np.isnan(c.numbers[row]).any())
        raise next(empty, block.first).error(
            f"the {what} is missing"
            + (f", as in {count - 1:,} more rows" if count > 1 else "")
            + ". "
            "Fill it in, or leave such rows out with --missing drop, which can flatter the model.",
            row,
        )
    return gaps


def _check_same_truth(
    own: Block, main: Block, encoder: Encoder, truth: Labels, absent: Bools
) -> None:
    copy, copy_absent = encoder(own)
    differs = (copy != truth).reshape(len(truth), -1).any(axis=1) & ~absent & ~copy_absent
    if differs.any():
        row = int(differs.argmax())
        raise own.first.error(
            f"the truth is {own.first.cell(row)} here but {main.first.cell(row)} in "
            f"{main.first.source}, and {int(differs.sum()):,} of {len(truth):,} rows differ. "
            "Models are compared only on the same rows. If the order differs, join the files "
            "with --id COL.",
            row,
        )


def _single_label(gathered: Gathered, settings: Settings) -> Encoded:
    outputs, truth = gathered.outputs, gathered.truth.first
    blocks = [output.scores for output in outputs if output.scores]
    named = [label for block in blocks for label in block.classes or ()]
    unnamed = [block for block in blocks if not block.classes]
    width = max((len(b.columns) * b.first.numbers[0].size for b in unnamed), default=1)
    indexes = [str(index) for index in range(width)] if width > 1 else []
    if not settings.classes and {label_key(t) for t in truth.spellings} - {""} <= set(indexes):
        named += indexes  # a class that no row has still has its place in the vector
    copies = [o.truth.first for o in outputs if o.truth and o.truth.first is not truth]
    book = LabelBook(truth, [o.pred.first for o in outputs if o.pred] + copies, named, settings)

    def encoder(block: Block) -> tuple[Labels, Bools]:
        codes = book.codes(block.first)
        return codes, codes < 0

    rows = _Rows(gathered, encoder, settings)
    for output, (predicted, _) in zip(outputs, rows.read, strict=True):
        if output.pred and predicted is not None and not (settings.classes or output.scores):
            _refuse_whole_number_regression(output.pred, book, rows.truth, predicted)
    positive = reason = None
    if len(book.keys) == 2:
        lone = {block.classes[0] for block in blocks if block.classes and len(block.classes) == 1}
        positive, reason = book.choose_positive(rows.truth, rows.weights, lone)
    elif settings.positive:
        raise InputError(
            f"--positive applies to two classes, but there are {len(book.keys):,}: "
            f"{listed(book.classes)}. Leave it out to see each class against the rest."
        )
    models = tuple(
        ScoreReader(
            output, output.scores.take(rows.kept), book, positive, settings, rows.truth, predicted
        ).read(values)
        if output.scores and values is not None
        else Model(output.name, predicted)
        for output, (predicted, values) in zip(outputs, rows.read, strict=True)
    )
    return rows.predictions(
        task="multiclass" if positive is None else "binary",
        classes=book.classes,
        models=models,
        positive=positive,
        positive_reason=reason,
        notes=book.notes,
    )


def _refuse_whole_number_regression(
    block: Block, book: LabelBook, truth: Ints, predicted: Ints
) -> None:
    """Predictions that are seldom right but always near are measurements, not classes."""
    if (
        len(book.keys) < 20
        or not all(map(is_numeric, book.keys))
        or np.mean(truth == predicted) > 0.25
    ):
        return
    if np.ptp(truth) and np.ptp(predicted) and np.corrcoef(truth, predicted)[0, 1] > 0.5:
        raise block.first.error(
            "it is seldom equal to the truth but usually near it, so this looks like a "
            "regression's output. If the numbers are classes, list them with --classes."
        )


def _multilabel(gathered: Gathered, settings: Settings) -> Encoded:
    if settings.positive:
        raise InputError("--positive does not apply to multilabel data. Leave it out.")
    for table, _ in gathered.parts:
        if (
            table.empty_rows
            and gathered.truth.first.kind in ("words", "whole")
            and not gathered.truth.classes
        ):
            raise InputError(
                f"{table.name} has {table.empty_rows:,} rows with every cell empty, which may be "
                "blank or have no labels. Remove blank ones, and add an id column to keep the rest."
            )
    blocks = [gathered.truth, *(b for o in gathered.outputs for b in (o.pred, o.truth) if b)]
    by_key = {label_key(label): label for label in settings.classes}
    for block in blocks:
        for label in multilabel.label_names(block, settings):
            by_key.setdefault(label_key(label), label)
    labels = tuple(by_key.values())
    if not labels:
        raise gathered.truth.first.error("it holds no labels. Name the right column with --truth.")
    rows = _Rows(gathered, lambda block: multilabel.indicators(block, labels, settings), settings)

    def model(output: Output, predicted: Labels | None, values: Floats | None) -> Model:
        if not output.scores or values is None:
            return Model(output.name, predicted)
        block = output.scores.take(rows.kept)
        is_ordered = settings.classes or all(label.isdigit() for label in labels)
        if block.classes and values.ndim == 2:
            values = values[:, multilabel.positions(block.classes, labels, block.first.source)]
        elif values.shape[1:] != (len(labels),) or not is_ordered:
            raise block.first.error(
                f"each of the {len(labels)} labels needs its own score. Name a column after each, "
                "or list the labels in the scores' order with --classes."
            )
        scale = scale_of(block, values, settings)
        return Model(output.name, predicted, in_range(values, scale), scale)

    models = tuple(model(o, *own) for o, own in zip(gathered.outputs, rows.read, strict=True))
    return rows.predictions(task="multilabel", classes=labels, models=models)
