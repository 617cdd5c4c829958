"""The rows that can be evaluated, and what becomes of those that lack something."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.errors import InputError, option
from reportgen.inputs.settings import Settings
from reportgen.loader.encode.scores import raw_scores
from reportgen.loader.roles.assignment import ColumnSet
from reportgen.loader.rows import subgroups
from reportgen.loader.rows.counts import check_same_counts, read_counts
from reportgen.loader.rows.gather import Gathered
from reportgen.loader.table import limits
from reportgen.loader.table.column import Column
from reportgen.predictions import INVALID, Bools, Floats, Ints, Labels, Model, Predictions
from reportgen.results.data import Note, Task

# The labels, and which are missing: with a column for each label, or one for the whole row.
Encoder = Callable[[ColumnSet], tuple[Labels, Bools]]


@dataclass(frozen=True)
class Encoded:
    predictions: Predictions
    ids: Column | None  # of the rows that were kept
    kept: Ints | None  # those rows, unless they are all


class UsableRows:
    """The rows that can be evaluated, and every model's labels and scores on them."""

    def __init__(
        self,
        gathered: Gathered,
        encoder: Encoder,
        settings: Settings,
        classes: int | None = None,
        scorer: Callable[[ColumnSet, Settings], Floats] = raw_scores,
    ) -> None:
        """`classes` is their number, where each row has one."""
        truth, no_truth = encoder(gathered.truth)
        self._has_truth, self._scorer = ~no_truth, scorer
        self.notes: list[Note] = []
        self._all_counts = None
        if settings.count:
            column = gathered.extra(settings.count, "count")
            self._all_counts = read_counts(column)
            check_same_counts(settings.count, self._all_counts, gathered.parts)
            details = {"column": column.name, "rows": int(self._all_counts.sum())}
            self.notes.append(Note(code="counts", details=details))
        unlabelled = np.asarray(no_truth.all(axis=1))
        keep = self._leave_out(np.ones(len(truth), dtype=bool), unlabelled, "no-truth")
        weights = None
        if settings.weight:
            weights = np.zeros(len(keep))
            judged = gathered.extra(settings.weight, "weight").take(np.flatnonzero(keep))
            weights[keep] = subgroups.read_weights(judged) if keep.any() else 0
            keep = self._leave_out(keep, weights == 0, "zero-weight")
        self._settings, self._classes = settings, classes
        self._unusable, read = np.zeros(len(keep), dtype=bool), []
        for output in gathered.outputs:
            predicted = self._labels(output.pred, encoder, keep) if output.pred else None
            read.append((predicted, *self._scores(output.scores, predicted, keep)))
            if output.truth and output.truth.first is not gathered.truth.first:
                _check_same_truth(output.truth, gathered.truth, encoder, truth, no_truth)
        keep = self._leave_out(keep, self._unusable, "no-prediction")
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
        measured = self._pick(self._has_truth)
        self.measured: Bools | None = None if measured.all() else measured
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

    def _labels(self, pred: ColumnSet, encoder: Encoder, keep: Bools) -> Labels:
        predicted, empty = encoder(pred)
        gaps = (empty & self._has_truth).any(axis=1)
        if self._classes and self._settings.missing == "wrong":
            return np.where(gaps, self._classes + INVALID, predicted).astype(predicted.dtype)
        self._unusable |= _gaps(pred, gaps & keep, "prediction", self._settings)
        return predicted

    def _scores(
        self, scores: ColumnSet | None, predicted: Labels | None, keep: Bools
    ) -> tuple[Floats | None, Bools | None]:
        """With the rows that stay though they have none: those given no class, or all if asked."""
        if not scores:
            return None, None
        values = self._scorer(scores, self._settings)
        gaps = keep & np.isnan(values if values.ndim == 1 else values.sum(axis=1))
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
        focus: int | None,
        positive: int | None = None,
        positive_reason: str | None = None,
    ) -> Encoded:
        slices = sum(len(partition.values) for partition in self.partitions)
        is_plain = self.weights is None and self.groups is None and self.counts is None
        if not is_plain and len(classes) * slices > limits.CLASSES_TIMES_SLICES:
            raise InputError(
                f"{len(classes):,} classes in each of {slices:,} slices are too many beside "
                f"weights, groups or counts: the limit is {limits.CLASSES_TIMES_SLICES:,} in all. "
                f"Give {option('slice')} a coarser column."
            )
        if self.measured is not None:
            sizes = self.measured.sum(0) if self.counts is None else self.counts @ self.measured
            details = {"measured": dict(zip(classes, map(int, sizes), strict=True))}
            self.notes.append(Note(code="partly-measured", details=details))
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
            focus=focus,
            measured=self.measured,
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
