"""Truths such as -100 that mean "no label", and so are no class."""

from dataclasses import replace

import numpy as np

from reportgen.inputs.settings import Settings
from reportgen.loader.conventions import UNLABELLED
from reportgen.loader.plan import ColumnSet
from reportgen.loader.rows.joined import Joined
from reportgen.loader.table.spelling import is_numeric, label_key, present_keys
from reportgen.predictions import Bools
from reportgen.results.data import Note, remark, warning


def without_unlabelled(
    joined: Joined, settings: Settings
) -> tuple[Joined, Bools | None, list[Note]]:
    """Returns the columns with such truths emptied, the rows that are no examples, and notes."""
    truth, notes = joined.truth.first, []
    keys = {label_key(text) for text in truth.spellings}
    asked = {label_key(label) for label in settings.ignore}
    if absent := [label for label in settings.ignore if label_key(label) not in keys]:
        notes.append(warning("ignore-absent", labels=absent))
    classes = present_keys(keys) - asked - UNLABELLED
    marks = [
        k for k in sorted(keys & UNLABELLED - asked) if _is_no_label(k, classes, joined, settings)
    ]
    if marks == ["-1"] and classes == {"0", "1"} and not _scores_show_two_classes(joined, settings):
        notes.append(warning("maybe-unlabelled", label="-1"))
        marks = []
    if marks:
        notes.append(warning("unlabelled", labels=marks))
    if ignored := [label for label in settings.ignore if label not in absent]:
        notes.append(remark("ignored", labels=ignored))
    if not (marks or ignored):
        return joined, None, notes

    def emptied(labels: ColumnSet | None, rows: Bools) -> ColumnSet | None:
        return labels and labels.take(np.where(rows, -1, np.arange(len(truth))))

    unlabelled = truth.by_label({*asked, *marks}.__contains__)
    padding = (key for key in marks if is_numeric(key) and key != "-1")
    no_examples = truth.by_label({*asked, *padding}.__contains__)
    models = [
        replace(m, pred=emptied(m.pred, no_examples), truth=emptied(m.truth, unlabelled))
        for m in joined.models
    ]
    joined = replace(joined, truth=emptied(joined.truth, unlabelled) or joined.truth, models=models)
    return joined, no_examples, notes


def _is_no_label(key: str, classes: set[str], joined: Joined, settings: Settings) -> bool:
    """True if a key such as -1 or -100 means "no label" here, and is not a class."""
    named = [c for model in joined.models if model.scores for c in model.scores.classes or ()]
    if key in map(label_key, (*settings.classes, *named, settings.positive or "")):
        return False
    if not is_numeric(key):
        if settings.na_labels == "class":
            return False
    elif any(other[0] == "-" for other in classes) or (key != "-1" and key[1:] in classes):
        return False  # it is one end of a scale
    if len(classes) < (2 if key == "-1" else 1):
        return False
    widths = (m.scores.width for m in joined.models if m.scores and not m.scores.classes)
    if key == "-1" and set(widths) == {len(classes) + 1}:
        return False  # it has a score of its own
    # Padding is often written into the predictions too, but only on the truth's own rows.
    padded = joined.truth.first.by_label(key.__eq__) & (is_numeric(key) and key != "-1")
    preds = (model.pred.first for model in joined.models if model.pred)
    return not any(np.any(pred.by_label(key.__eq__) & ~padded) for pred in preds)


def _scores_show_two_classes(joined: Joined, settings: Settings) -> bool:
    """True if a model scores just two classes. Otherwise -1, 0 and 1 may be three."""
    return bool(settings.classes) or any(
        # A score under a third is too low for a confidence.
        not model.pred
        or scores.width == 2
        or scores.classes
        or np.nanmin(scores.first.numbers) < 1 / 3
        for model in joined.models
        if (scores := model.scores) and scores.hint != "confidence"
    )
