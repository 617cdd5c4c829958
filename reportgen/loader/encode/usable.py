"""The rows that can be evaluated, and what becomes of those that lack something."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reportgen.errors import option
from reportgen.inputs.settings import Settings
from reportgen.loader.encode.scales import raw_scores
from reportgen.loader.plan import ColumnSet
from reportgen.loader.rows.amounts import read_counts, read_weights
from reportgen.loader.rows.copies import check_same_counts
from reportgen.loader.rows.joined import Joined
from reportgen.loader.table.table import InputTable
from reportgen.predictions import (
    INVALID,
    Bools,
    Floats,
    Ints,
    Labels,
    Model,
    Predictions,
    Unlabelled,
)
from reportgen.results.data import Note, warning

# The labels, and which are missing: with a column for each label, or one for the whole row.
Encoder = Callable[[ColumnSet], tuple[Labels, Bools]]


@dataclass(frozen=True)
class Encoded:
    predictions: Predictions
    kept: Ints | None  # the rows that are evaluated, unless they are all
    file_notes: dict[InputTable, list[Note]]


class UsableRows:
    """
    The rows that every model predicted, with their labels and unscaled scores. Those that have no
    truth stay until `encoded`, since they show what the scores mean and how the rest were chosen.
    """

    def __init__(
        self,
        joined: Joined,
        encoder: Encoder,
        classes: int | None = None,
        scorer: Callable[[ColumnSet, Settings], Floats] = raw_scores,
        ignored: Bools | None = None,
    ) -> None:
        """`classes` is their number, where each row has one. `ignored` rows are no examples."""
        truth, no_truth = encoder(joined.truth)
        self._settings = settings = joined.plan.settings
        self._has_truth, self._scorer, self._classes = ~no_truth, scorer, classes
        self.notes: list[Note] = []
        self._all_counts = weights = None
        if settings.count:
            self._all_counts = read_counts(column := joined.extra(settings.count, "count"))
            check_same_counts(joined, column)
        unlabelled = np.asarray(no_truth.all(axis=1))
        keep = self._leave_out(np.ones(len(truth), dtype=bool), unlabelled, "no-truth")
        if settings.weight:
            weights = np.zeros(len(keep))
            judged = joined.extra(settings.weight, "weight").take(np.flatnonzero(keep))
            weights[keep] = read_weights(judged) if keep.any() else 0
            keep = self._leave_out(keep, weights == 0, "zero-weight")
        # Weights already say how the rows were chosen.
        self._spare = unlabelled & (not settings.weight) & (True if ignored is None else ~ignored)
        self._unusable, read = np.zeros(len(keep), dtype=bool), []
        for plan in joined.models:
            predicted = self._labels(plan.pred, encoder, keep) if plan.pred else None
            read.append((plan.name, predicted, *self._scores(plan.scores, predicted, keep)))
            if plan.truth and plan.truth.first is not joined.truth.first:
                _check_same_truth(plan.truth, joined.truth, encoder, truth, no_truth)
        keep = self._leave_out(keep, self._unusable, "no-prediction")
        if not keep.any():
            raise joined.truth.first.error("no row has both a truth and a prediction.")
        self._labelled: Ints | None = None if keep.all() else np.flatnonzero(keep)
        self.kept: Ints | None = self._labelled
        self.is_labelled: Bools | slice = slice(None)  # among those that are kept
        if self._spare.any():
            self.kept = np.flatnonzero(keep | self._spare)
            self.is_labelled = keep[self.kept]
        self.truth: Labels = self._pick(truth)
        self.models = [
            Model(name, self._pick(labels), self._pick(scores), unscored=self._pick(unscored))
            for name, labels, scores, unscored in read
        ]
        self.counts: Floats | None = self._pick(self._all_counts)
        self.weights: Floats | None = None
        if weights is not None and np.ptp(weights := self._pick(weights)):
            self.weights = weights / np.average(weights, weights=self.counts)
        measured = self._pick(self._has_truth)
        self.measured: Bools | None = None
        if not measured[self.is_labelled].all():
            self.measured = measured | ~measured.any(axis=1, keepdims=True)

    def encoded(
        self, found: Predictions, notes: list[Note], file_notes: dict[InputTable, list[Note]]
    ) -> Encoded:
        found = replace(found, weights=self.weights, counts=self.counts, measured=self.measured)
        if not isinstance(self.is_labelled, slice):
            found = _with_unlabelled_apart(found, self.is_labelled)
        return Encoded(replace(found, notes=tuple(notes)), self._labelled, file_notes)

    def _labels(self, pred: ColumnSet, encoder: Encoder, keep: Bools) -> Labels:
        predicted, empty = encoder(pred)
        gaps = (empty & self._has_truth).any(axis=1)
        if self._classes and self._settings.missing == "wrong":
            return np.where(empty[:, 0], self._classes + INVALID, predicted).astype(predicted.dtype)
        self._spare &= ~empty.any(axis=1)
        self._unusable |= _gaps(pred, gaps & keep, "prediction", self._settings)
        return predicted

    def _scores(
        self, scores: ColumnSet | None, predicted: Labels | None, keep: Bools
    ) -> tuple[Floats | None, Bools | None]:
        """Returns the scores, and the rows kept with none: the unanswered, or all if asked."""
        if not scores:
            return None, None
        values = self._scorer(scores, self._settings)
        gaps = np.isnan(values if values.ndim == 1 else values.sum(axis=1))
        self._spare &= ~gaps
        gaps &= keep
        if self._has_truth.shape[1] > 1:
            gaps &= (np.isnan(values) & self._has_truth).any(axis=1)
        unscored = gaps & (self._settings.missing == "wrong")
        if self._classes and predicted is not None:
            unscored |= gaps & (predicted >= self._classes)
        self._unusable |= _gaps(scores, gaps & ~unscored, "score", self._settings)
        if not unscored.any():
            return values, None
        return self._filled(scores, values, unscored, keep & ~gaps), unscored

    def _pick(self, values: Any) -> Any:
        return values if values is None or self.kept is None else values[self.kept]

    def _rows_in(self, lines: Bools) -> int:
        counts = self._all_counts
        return int(np.count_nonzero(lines) if counts is None else counts[lines].sum())

    def _filled(self, scores: ColumnSet, values: Floats, gaps: Bools, scored: Bools) -> Floats:
        """Returns the scores with their mean in the gaps. Dropping those rows would flatter."""
        if not scored.any():
            raise scores.first.error(
                f"no row has a score. Name another column with {option('score')}."
            )
        self.notes.append(warning("unscored", column=scores.first.name, rows=self._rows_in(gaps)))
        filled, counts = values.copy(), self._all_counts
        weights = None if counts is None else counts[scored]
        filled[gaps] = np.average(values[scored], axis=0, weights=weights).round(12)
        return filled

    def _leave_out(self, keep: Bools, rows: Bools, why: str) -> Bools:
        if count := self._rows_in(keep & rows):
            self.notes.append(Note(code=why, details={"rows": count}, warning=why != "zero-weight"))
        return keep & ~rows


def _with_unlabelled_apart(every: Predictions, is_labelled: Bools) -> Predictions:
    """Returns the labelled rows, with the others beside them."""

    def of(rows: Bools, owner: Any, *names: str) -> Any:
        arrays = {name: getattr(owner, name) for name in names}
        return replace(owner, **{n: own[rows] for n, own in arrays.items() if own is not None})

    def model(whole: Model) -> Model:
        names = ("predicted", "scores", "confidence", "unscored")
        labelled: Model = of(is_labelled, whole, *names)
        return replace(labelled, unlabelled=of(~is_labelled, whole, *names))

    rest = of(~is_labelled, every, "counts", "proxy")
    counts = np.ones(np.count_nonzero(~is_labelled)) if rest.counts is None else rest.counts
    found: Predictions = of(is_labelled, every, "truth", "counts", "measured", "proxy")
    models = tuple(map(model, every.models))
    return replace(found, models=models, unlabelled=Unlabelled(counts, rest.proxy))


def _gaps(column_set: ColumnSet, gaps: Bools, what: str, settings: Settings) -> Bools:
    """Returns the gaps, or raises at the first if missing values are an error."""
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
    differs = ((copied != truth).reshape(len(truth), -1) & ~absent & ~copy_absent).any(axis=1)
    if differs.any():
        row = int(differs.argmax())
        raise copy.first.error(
            f"the truth is {copy.first.cell(row)} here but {main.first.cell(row)} in "
            f"{main.first.source}, and {int(differs.sum()):,} of {len(truth):,} rows differ. "
            "Models are compared only on the same rows. If the order differs, name the "
            f"column that joins the files with {option('id')}.",
            row,
        )
