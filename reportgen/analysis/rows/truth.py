"""The evaluated rows before any model has seen them: their classes, weights and groups."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.analysis.inference.design import Design, sum_by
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

    def members(self, index: int, labels: Labels | None = None) -> Bools:
        """The rows that have a class, in the truth or in other `labels`."""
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

    @cached_property
    def class_shares(self) -> Floats:
        if self.task == "multilabel":
            total = self.design.total(len(self.truth))
            weights = self.design.row_weights(len(self.truth))
            return np.array([min(1.0, dot(weights, marks) / total) for marks in self.truth.T])
        sizes = sum_by(self.truth, self.design.mass, len(self.classes))
        return np.asarray(sizes / sizes.sum())  # so that a lone class has exactly 1

    @cached_property
    def effective_counts(self) -> list[float]:
        """For each class, as many equal and independent rows as its own are worth."""

        def effective(rows: Bools) -> float:
            return self.design.subset(rows).effective_units(np.ones(np.count_nonzero(rows)))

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
        return float(weights.max() / weights.sum())


def design_of(predictions: Predictions) -> Design:
    return Design(
        predictions.weights,
        predictions.groups,
        predictions.counts,
        alarm_costs=predictions.alarm_costs,
        miss_costs=predictions.miss_costs,
    )


def truth_rows(predictions: Predictions) -> TruthRows:
    design = design_of(predictions)
    return TruthRows(
        predictions.task, predictions.classes, predictions.positive, predictions.truth, design
    )
