"""The evaluated rows before any model has seen them: their classes, weights and groups."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from reportgen.analysis.inference.design import Design, Strata, sum_by
from reportgen.analysis.inference.unseen import heaviest_unseen
from reportgen.chunks import dot
from reportgen.predictions import Bools, Floats, Ints, Labels, Predictions
from reportgen.results.data import Task


@dataclass(frozen=True, eq=False)
class TruthRows:
    task: Task
    classes: tuple[str, ...]
    positive: int | None
    truth: Labels
    design: Design
    measured: Bools | None = field(default=None, kw_only=True)  # by cell, unless all are

    def members(self, index: int, labels: Labels | None = None) -> Bools:
        """Returns the rows that have a class, in the truth or in other `labels`."""
        labels = self.truth if labels is None else labels
        marks: Bools = labels[:, index] if self.task == "multilabel" else labels == index
        return np.ascontiguousarray(marks)

    @property
    def rows(self) -> int:
        return self.design.rows(len(self.truth))

    @cached_property
    def class_counts(self) -> Ints:
        if self.task != "multilabel":
            return sum_by(self.truth, self.design.counts, len(self.classes)).astype(np.int64)
        if self.design.counts is None:
            return np.asarray(self.truth.sum(axis=0))
        return np.array([self.design.rows_in(marks) for marks in self.truth.T])

    def _share_in_each(self, cells: Bools) -> Floats:
        total, weights = self.design.total(len(cells)), self.design.row_weights(len(cells))
        return np.array([min(1.0, dot(weights, marks) / total) for marks in cells.T])

    @cached_property
    def coverage(self) -> Floats:
        """For each class, the share of the rows on which it was measured."""
        cells = self.measured
        return np.ones(len(self.classes)) if cells is None else self._share_in_each(cells)

    @cached_property
    def class_shares(self) -> Floats:
        if self.task == "multilabel":
            return self._share_in_each(self.truth) / np.where(self.coverage, self.coverage, 1)
        sizes = sum_by(self.truth, self.design.mass, len(self.classes))
        return np.asarray(sizes / sizes.sum())  # so that a lone class has exactly 1

    @cached_property
    def effective_counts(self) -> list[float]:
        """For each class, the number of equal, independent rows that its own are worth."""

        def effective(rows: Bools) -> float:
            own, entries = self.design.subset(rows), int(np.count_nonzero(rows))
            seen, unseen = own.effective_units(np.ones(entries)), heaviest_unseen(self.design, rows)
            return min(seen, max(1.0, own.total(entries) / unseen)) if unseen else seen

        if self.design.plain:
            return [float(count) for count in self.class_counts]
        return [effective(self.members(index)) for index in range(len(self.classes))]

    @cached_property
    def commonest_answer_rate(self) -> float:
        """The accuracy of always giving the commonest class, or the commonest set of labels."""
        if self.task != "multilabel":
            return float(self.class_shares.max())
        packed = np.ascontiguousarray(np.packbits(self.truth, axis=1))
        _, label_set = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)
        weights = sum_by(label_set, self.design.mass)
        if self.measured is None:
            return float(weights.max() / weights.sum())
        # A row fits many sets, too many to try. These two are the likeliest to fit the most rows.
        answers = self.truth[(label_set == weights.argmax()).argmax()], self.class_shares > 0.5
        fits = (((own & self.measured) == self.truth).all(axis=1) for own in answers)
        return max(self.design.mean(rows * 1.0) for rows in fits)


def design_of(predictions: Predictions) -> Design:
    strata = None
    if sample := predictions.sample:
        sizes = np.array([(own.labelled, own.rows) for own in sample.labelling.strata], dtype=float)
        strata = Strata(sample.codes, *sizes.T)
    return Design(
        predictions.weights,
        predictions.groups,
        predictions.counts,
        alarm_costs=predictions.alarm_costs,
        miss_costs=predictions.miss_costs,
        strata=strata,
    )


def truth_rows(predictions: Predictions) -> TruthRows:
    own, design = predictions, design_of(predictions)
    return TruthRows(own.task, own.classes, own.positive, own.truth, design, measured=own.measured)
