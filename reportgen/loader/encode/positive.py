"""Which of two classes is the one to be found."""

import numpy as np

from reportgen.errors import InputError, listed, option
from reportgen.loader.conventions import has_clue, pair_holding, words_of
from reportgen.loader.encode.labels import LabelCodebook
from reportgen.loader.encode.usable import UsableRows
from reportgen.predictions import Floats

_BANDS = 5  # of the scores, within which the labelled rows stand for the others
_CLEARLY_RARER = 0.4


def choose_positive(book: LabelCodebook, rows: UsableRows, named: set[str]) -> tuple[int, str]:
    """Returns the positive class and the reason. `named` are the classes of lone score columns."""
    if len(by_score := {book.index(label) for label in named}) == 1:
        return by_score.pop() or 0, "score-column"
    if pair := pair_holding(book.keys):
        return book.keys.index(pair[1]), "convention"
    if len(usual := [key for key in book.keys if key in ("yes", "positive", "양성")]) == 1:
        return book.keys.index(usual[0]), "convention"
    sizes, model = _sizes(rows), rows.models[0]
    harmless = [at for at, key in enumerate(book.keys) if has_clue(words_of(key), "harmless")]
    is_lone = model.predicted is None and model.scores is not None and model.scores.ndim == 1
    if harmless == [sizes.argmin()] and sizes.all() and is_lone and model.scores is not None:
        means = [model.scores[rows.truth == at].mean() for at in range(2)]
        if np.argmax(means) != harmless[0]:
            return 1 - harmless[0], "scores"
    if sizes.min() == 0 or np.isclose(*sizes):
        raise InputError(
            f"Cannot tell which of {listed(book.classes)} is the positive class: the one to be "
            f"found, which scores refer to. Add {option('positive', book.classes[0])} or "
            f"{option('positive', book.classes[1])}."
        )
    return int(sizes.argmin()), "rarer"


def _sizes(rows: UsableRows) -> Floats:
    """Returns each class's size. Where mostly alarms were labelled, those alone would mislead."""
    given = [each for each in (rows.weights, rows.counts) if each is not None]
    amounts = np.prod(given, axis=0) if given else np.ones(len(rows.truth))
    truth, own = rows.truth[rows.is_labelled], amounts[rows.is_labelled]
    seen = np.asarray(np.bincount(truth, own, 2), dtype=float)
    if isinstance(rows.is_labelled, slice) or not seen.all():
        return seen
    labels, scores = rows.models[0].predicted, rows.models[0].scores
    if labels is not None:
        bands, likelier = labels.clip(0, 2), np.array([0, 1, seen.argmax()])
    else:
        assert scores is not None
        scores = scores if scores.ndim == 1 else scores[:, 0]
        edges = np.quantile(scores, np.linspace(0, 1, _BANDS + 1)[1:])
        means = np.bincount(truth, own * scores[rows.is_labelled]) / seen
        bands, likelier = np.searchsorted(edges, scores), np.abs(edges[:, None] - means).argmin(1)
    table = 1e-9 * np.eye(2)[likelier]  # which decides a band with no label
    np.add.at(table, (bands[rows.is_labelled], truth), own)
    in_all = np.bincount(bands, amounts, len(table)) @ (table / table.sum(axis=1, keepdims=True))
    return np.asarray(in_all if in_all.min() < _CLEARLY_RARER * in_all.sum() else seen)
