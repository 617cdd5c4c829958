"""
Finds the columns that were made from the truth or from a model's output.
Errors gather in such a column by construction, so a weak group found there would say nothing.
"""

from functools import cached_property

import numpy as np

from reportgen.loader import conventions
from reportgen.loader.profiles.columns import label_keys
from reportgen.loader.profiles.evidence import auc_and_z, ranks_of
from reportgen.loader.table.column import InputColumn
from reportgen.loader.table.spelling import label_key
from reportgen.predictions import Feature, Floats, Ints, Labels, Model, Predictions

_SAMPLED_ROWS, _LEAST_OF_A_CLASS = 5_000, 20
_FEW_VALUES, _FEW_ROWS = 50, 5
_ALL_BUT_A_COPY = 0.98  # a rank correlation, or a share of rows, that allows for rounding
_RIVALS_THE_MODEL = 0.7  # of its lead over guessing, which one input seldom has alone
_KEPT_BY_LABELS = 0.75  # about what a good threshold keeps of the scores' lead
_CLEAR_LEAD = 4  # standard errors
_CLASSES_COMPARED = 5


def holds_class_names(column: InputColumn, predictions: Predictions) -> bool:
    """True if it holds only the classes' names. Any feature may hold 0 and 1, or yes and no."""
    classes = set(map(label_key, predictions.classes))
    is_plain = column.kind != "words" or any(classes == set(p) for p in conventions.LABEL_PAIRS)
    return not is_plain and set() < label_keys(column) <= classes


def _numbered(labels: Labels) -> Ints:
    """Returns a number for each row's class, or for its set of labels."""
    return np.unique(labels, axis=0 if labels.ndim == 2 else None, return_inverse=True)[1].ravel()


def _follows_from(values: Ints, cause: Ints) -> bool:
    """True if each cause has one value, even on the rows that lack the commonest value."""
    counts = np.zeros((cause.max() + 1, values.max() + 1))
    np.add.at(counts, (cause, values), 1)
    is_fixed = counts.max(axis=1) >= _ALL_BUT_A_COPY * counts.sum(axis=1)
    unusual = np.arange(counts.shape[1]) != counts.sum(axis=0).argmax()
    explained = counts.max(axis=1)[unusual[counts.argmax(axis=1)]].sum()
    return bool(is_fixed.all() and explained >= max(_FEW_ROWS, 0.9 * counts[:, unusual].sum()))


def _evenly_spaced(rows: Ints, most: int) -> Ints:
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).astype(np.int64)]


class LeakedColumnDetector:
    def __init__(self, predictions: Predictions) -> None:
        self._predictions, truth = predictions, predictions.truth
        if truth.ndim == 2:
            self._rows = _evenly_spaced(np.arange(len(truth)), _SAMPLED_ROWS)
        else:  # so that a rare class is among them
            each = max(_LEAST_OF_A_CLASS, _SAMPLED_ROWS // len(predictions.classes))
            by_class = np.split(np.argsort(truth, kind="stable"), np.bincount(truth).cumsum()[:-1])
            self._rows = np.concatenate([_evenly_spaced(rows, each) for rows in by_class])
        self._truth = truth[self._rows]

    def is_leaked(self, column: InputColumn, feature: Feature) -> bool:
        values = feature.values[self._rows].astype(np.float64)
        codes = _numbered(values)
        few = codes if 0 < codes.max() < _FEW_VALUES else None
        is_share = feature.categories is None and not np.any(abs(values - 0.5) > 0.5)
        classes = set(map(label_key, self._predictions.classes))
        spellings = classes, {str(index) for index in range(len(classes))}
        keys = set() if few is None or column.kind == "fraction" else label_keys(column)
        is_label = any(set() < keys <= own for own in spellings)
        if holds_class_names(column, self._predictions):
            return True
        if few is not None and any(_follows_from(few, cause) for cause in self._causes):
            return True
        if any(_follows_order(values, few, order) for order in self._orders):
            return True
        words = conventions.words_of(column.name)
        if not (is_share or is_label) or conventions.has_clue(words, "feature"):
            return False
        is_a_score = conventions.role_of_words(column.name) in conventions.SCORE_ROLES
        if is_a_score or conventions.has_clue(words, "model"):
            return True
        return self._rivals_a_model(values, is_label)

    def _answers(self, model: Model) -> Ints | None:
        if model.predicted is not None:
            return model.predicted[self._rows]
        if model.scores is None or self._predictions.task == "multilabel":
            return None
        scores = model.scores[self._rows]
        if scores.ndim == 2:
            return np.asarray(scores.argmax(axis=1))
        is_flagged = scores >= 0.5 * (model.scale == "probability")
        return np.asarray(is_flagged == self._predictions.positive, dtype=np.int64)

    @cached_property
    def _causes(self) -> list[Ints]:
        """The truth, and the truth with each model's answer."""
        answers = (self._answers(model) for model in self._predictions.models)
        crossed = (np.column_stack([self._truth, own]) for own in answers if own is not None)
        causes = map(_numbered, (self._truth, *crossed))
        # Where most rows are alone in their cause, anything would follow from it.
        return [cause for cause in causes if 5 * cause.max() < len(cause)]

    @cached_property
    def _orders(self) -> list[Floats]:
        """The ranks of each model's score, its confidence, and its score for the truth."""
        orders = []
        for model in self._predictions.models:
            if model.scores is None:
                continue
            scores = model.scores[self._rows].astype(np.float64)
            if scores.ndim == 1:
                centred = scores - 0.5 * (model.scale == "probability")
                is_positive = self._truth == self._predictions.positive
                orders += [centred, abs(centred), np.where(is_positive, centred, -centred)]
            elif self._truth.ndim == 1:
                orders += [scores.max(axis=1), scores[np.arange(len(scores)), self._truth]]
        return [ranks_of(order) for order in orders]

    def _rivals_a_model(self, values: Floats, is_label: bool) -> bool:
        """True if these probabilities or labels tell the classes apart nearly as a model does."""
        if self._predictions.task == "multilabel":
            return False

        def lead(guide: Floats, index: int) -> float:
            area, clarity = auc_and_z(guide.astype(np.float64), self._truth == index)
            return area - 0.5 if clarity > _CLEAR_LEAD else 0.0

        def lead_of(model: Model, index: int) -> float:
            """A timid model's labels say little, so those that its scores could give count too."""
            answers, scores = self._answers(model), model.scores
            of_labels = 0.0 if answers is None else lead(np.asarray(answers == index), index)
            if scores is None:
                return of_labels
            of_scores = lead((scores if scores.ndim == 1 else scores[:, index])[self._rows], index)
            return max(of_labels, _KEPT_BY_LABELS * of_scores) if is_label else of_scores

        for index in np.argsort(-np.bincount(self._truth), kind="stable")[:_CLASSES_COMPARED]:
            own = lead(values, index)
            if (
                own
                and (is_label or self._reads_as_a_chance(values, index))
                and any(
                    own >= _RIVALS_THE_MODEL * lead_of(model, index) > 0
                    for model in self._predictions.models
                )
            ):
                return True
        return False

    def _reads_as_a_chance(self, values: Floats, index: int) -> bool:
        """True if its Brier score beats the base rate's, as it is or with balanced classes."""
        marked, known = self._truth == index, ~np.isnan(values)
        chances = [values[known & side] for side in (marked, ~marked)]
        if chances[0].mean() < chances[1].mean():
            chances = [1 - own for own in chances]
        missed, alarmed = np.mean((1 - chances[0]) ** 2), np.mean(chances[1] ** 2)
        shares = (float(np.mean(self._predictions.truth == index)), 0.5)
        return any(s * missed + (1 - s) * alarmed < s * (1 - s) for s in shares)


def _follows_order(values: Floats, few: Ints | None, order: Floats) -> bool:
    """True if the values follow the scores' order, as a percentile, a loss, or low and high do."""
    known = ~np.isnan(values)
    if len(np.unique(order[known])) < _FEW_VALUES or not np.ptp(values[known]):
        return False  # a small tree's few scores may well follow its inputs
    if few is not None:
        changes = np.count_nonzero(np.diff(few[np.lexsort((few, order))]))
        return bool(changes <= 2 * few.max() < len(few) - np.bincount(few).max())
    return bool(abs(np.corrcoef(ranks_of(values[known]), order[known])[0, 1]) >= _ALL_BUT_A_COPY)
