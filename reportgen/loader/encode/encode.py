"""From aligned columns to Predictions: labels become numbers."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from reportgen.errors import InputError, listed, option, quoted, suggestion
from reportgen.inputs.settings import Settings
from reportgen.loader.encode.indicators import as_single_label, in_order, indicators, positions
from reportgen.loader.encode.labels import LabelCodebook
from reportgen.loader.encode.positive import choose_positive
from reportgen.loader.encode.scales import in_range, raw_scores, scale_of
from reportgen.loader.encode.scores import ScoreReader
from reportgen.loader.encode.unlabelled import without_unlabelled
from reportgen.loader.encode.usable import Encoded, UsableRows
from reportgen.loader.plan import ColumnSet, ModelPlan
from reportgen.loader.profiles.label_lists import holds_label_lists, label_names
from reportgen.loader.rows.joined import Joined
from reportgen.loader.table.spelling import is_numeric, label_key
from reportgen.loader.table.table import InputTable
from reportgen.predictions import Bools, Floats, Ints, Labels, Model, Predictions
from reportgen.results.data import Note, Task, remark

# Whole numbers are measurements if they take many values, are seldom right and yet correlate.
_MANY_VALUES, _SELDOM_RIGHT, _CORRELATED = 20, 0.25, 0.5


def encode(joined: Joined, lead: Predictions | None) -> Encoded:
    """Returns the columns as arrays, with the `lead` data set's positive class if it is here."""
    truth, settings = joined.truth, joined.plan.settings
    lead = lead if lead and lead.positive is not None else None
    if truth.classes is None and not holds_label_lists(truth.first, settings):
        return _single_label(joined, lead, [])
    single = {own: one for own in joined.label_sets if (one := as_single_label(own, settings))}
    if single.keys() != set(joined.label_sets):
        return _multilabel(joined, lead)
    models = [model.mapped(lambda own: single.get(own, own)) for model in joined.models]
    return _single_label(
        replace(joined, truth=single[truth], models=models), lead, [remark("one-hot")]
    )


def _asked_class(
    settings: Settings,
    lead: Predictions | None,
    classes: Sequence[str],
    index: Callable[[str], int | None],
) -> int | None:
    """Returns the place of the positive class. Only a leading data set has to have it."""
    if not (asked := settings.positive):
        return None
    if (at := index(asked)) is None and not lead:
        raise InputError(
            f"{option('positive')} {quoted(asked)} is not one of the classes, which are "
            f"{listed(classes)}.{suggestion(asked, classes)}"
        )
    return at


def _single_label(joined: Joined, lead: Predictions | None, notes: list[Note]) -> Encoded:
    settings = given = joined.plan.settings
    if lead:
        settings = given.model_copy(update={"positive": lead.classes[lead.positive or 0]})
    joined, ignored, unlabelled = without_unlabelled(joined, settings)
    truth = joined.truth.first
    score_sets = [model.scores for model in joined.models if model.scores]
    named = [label for scores in score_sets for label in scores.classes or ()]
    width = max((scores.width for scores in score_sets if not scores.classes), default=1)
    indexes = [str(index) for index in range(width)] if width > 1 else []
    if not settings.classes and {label_key(t) for t in truth.spellings} - {""} <= set(indexes):
        named += indexes  # a class that no row has still has its place in the vector
    preds = [model.pred.first for model in joined.models if model.pred]
    copies = [m.truth.first for m in joined.models if m.truth and m.truth.first is not truth]
    book = LabelCodebook(truth, preds + copies, named, settings)

    def encoder(column_set: ColumnSet) -> tuple[Labels, Bools]:
        codes = book.codes(column_set.first)
        return codes, (codes < 0)[:, None]

    rows = UsableRows(joined, encoder, len(book.keys), ignored=ignored)
    for plan, model in zip(joined.models, rows.models, strict=True):
        if plan.pred and model.predicted is not None and not (settings.classes or plan.scores):
            _refuse_whole_number_regression(plan.pred, book, rows, model.predicted)
    asked, positive, reason = _asked_class(settings, lead, book.classes, book.index), None, None
    if len(book.keys) == 2:
        lone = {s.classes[0] for s in score_sets if s.classes and len(s.classes) == 1}
        positive, reason = asked, lead.positive_reason if lead else "option"
        if asked is None:
            positive, reason = choose_positive(book, rows, lone)
    models, file_notes = list(rows.models), defaultdict[InputTable, list[Note]](list)
    for at, plan in enumerate(joined.models):
        if scores := plan.scores and plan.scores.take(rows.kept):
            reader = ScoreReader(plan, scores, book, positive, settings, rows, models[at].predicted)
            models[at] = reader.read(models[at])
            file_notes[plan.part.table] += reader.notes
    has_confidence = any(m.scores is not None or m.confidence is not None for m in models)
    notes += [*rows.notes, *unlabelled, *book.notes(has_confidence)]
    has_focus = positive is None and given.positive and (not lead or models[0].scores is not None)
    task: Task = "multiclass" if positive is None else "binary"
    found = Predictions(task, book.classes, rows.truth, tuple(models), positive, reason)
    if given.proxy:
        proxy = joined.extra(given.proxy, "proxy").take(rows.kept)
        found = replace(found, proxy=book.proxy_codes(proxy))
    return rows.encoded(replace(found, focus=asked if has_focus else None), notes, file_notes)


def _refuse_whole_number_regression(
    pred: ColumnSet, book: LabelCodebook, rows: UsableRows, predicted: Ints
) -> None:
    """Raises if predictions are seldom right but usually near, as those of measurements are."""
    if len(book.keys) < _MANY_VALUES or not all(map(is_numeric, book.keys)):
        return
    truth, predicted = rows.truth[rows.is_labelled], predicted[rows.is_labelled]
    counts = None if rows.counts is None else rows.counts[rows.is_labelled]
    if np.average(truth == predicted, weights=counts) > _SELDOM_RIGHT:
        return
    if np.ptp(truth) and np.ptp(predicted) and np.corrcoef(truth, predicted)[0, 1] > _CORRELATED:
        raise pred.first.error(
            "it is seldom equal to the truth but usually near it, so this looks like a "
            f"regression's output. If the numbers are classes, list them with {option('classes')}."
        )


def _multilabel(joined: Joined, lead: Predictions | None) -> Encoded:
    settings, truth = joined.plan.settings, joined.truth
    for key in ("ignore", "abstain", "missing", "proxy"):
        if settings.values(key) and (key != "missing" or settings.missing == "wrong"):
            raise InputError(f"{option(key)} does not apply to multilabel data. Leave it out.")
    for table in joined.plan.files:
        if table.empty_rows and truth.first.kind in ("words", "whole") and not truth.classes:
            raise InputError(
                f"{table.name} has {table.empty_rows:,} rows with every cell empty, which may be "
                "blank or have no labels. Remove blank ones, and add an id column to keep the rest."
            )
    by_key = {label_key(label): label for label in settings.classes}
    for column_set in joined.label_sets:
        for label in label_names(column_set, settings):
            by_key.setdefault(label_key(label), label)
    labels = tuple(by_key.values())
    if not labels:
        raise truth.first.error(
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

    rows = UsableRows(joined, lambda marks: indicators(marks, labels, settings), scorer=scorer)

    def scaled(plan: ModelPlan, model: Model) -> Model:
        predicted, values = model.predicted, model.scores
        if (measured := rows.measured) is not None:  # what else was said must sway nothing
            predicted = None if predicted is None else predicted & measured
            values = None if values is None else np.where(measured, values, values[measured].min())
        if not plan.scores or values is None:
            return Model(plan.name, predicted)
        scale = scale_of(plan.scores.take(rows.kept), values, settings)
        return Model(plan.name, predicted, in_range(values, scale), scale)

    models = tuple(map(scaled, joined.models, rows.models))
    at = {key: index for index, key in enumerate(by_key)}
    focus = _asked_class(settings, lead, labels, lambda label: at.get(label_key(label)))
    if rows.measured is not None:
        cells = rows.measured[rows.is_labelled]
        sizes = cells.sum(0) if rows.counts is None else rows.counts[rows.is_labelled] @ cells
        rows.notes.append(
            remark("partly-measured", measured=dict(zip(labels, map(int, sizes), strict=True)))
        )
    found = Predictions("multilabel", labels, rows.truth, models, focus=focus)
    return rows.encoded(found, rows.notes, defaultdict(list))
