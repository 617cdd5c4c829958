"""One model's decisions and scores beside the truth."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.analysis.problem import Problem, hit_cells
from reportgen.analysis.sampling import Cells, Sampling, effective_count, sum_by
from reportgen.analysis.score_matrix import ScoreMatrix
from reportgen.blocks import count_codes
from reportgen.evaluation import Decision, Scale, Task
from reportgen.predictions import Bools, Floats, Ints, Labels, Model, Predictions

_NATURAL_CUT: dict[Scale | None, float] = {"probability": 0.5, "logit": 0.0, "margin": 0.0}


@dataclass(frozen=True, eq=False)
class Trial:
    task: Task
    classes: tuple[str, ...]
    positive: int | None
    truth: Labels
    sampling: Sampling
    decided: Labels | None
    decision: Decision
    threshold: float | None
    scores: Floats | None  # the positive class's, in a binary task
    matrix: ScoreMatrix | None  # every class's, in any other
    scale: Scale | None

    def subset(self, rows: Ints | Bools) -> "Trial":
        return replace(
            self,
            truth=self.truth[rows],
            sampling=self.sampling.subset(rows),
            decided=None if self.decided is None else self.decided[rows],
            scores=None if self.scores is None else self.scores[rows],
            matrix=self.matrix and self.matrix.subset(rows),
        )

    def problem(self, index: int) -> Problem:
        """One class against the rest."""

        def members(labels: Labels) -> Bools:
            own: Bools = labels[:, index] if self.task == "multilabel" else labels == index
            return np.ascontiguousarray(own)

        scores = self.scores if index == self.positive else None
        if self.matrix:
            scores = self.matrix.column(index)
        flagged = None if self.decided is None else members(self.decided)
        return Problem(members(self.truth), self.sampling, flagged, scores, self.scale)

    @cached_property
    def binary(self) -> Problem:
        assert self.positive is not None
        return self.problem(self.positive)

    def flattened(self, with_scores: bool) -> Problem:
        """Every pair of a row and a label as one problem."""
        assert self.task == "multilabel"
        return Problem(
            np.ravel(self.truth),
            self.sampling.flattened(len(self.truth), len(self.classes)),
            None if self.decided is None else np.ravel(self.decided),
            self.matrix.flattened() if self.matrix and with_scores else None,
            self.scale,
        )

    @cached_property
    def effective_counts(self) -> list[float]:
        """For each class, as many equal and independent rows as its own are worth."""

        def effective(rows: Bools) -> float:
            own = self.sampling.subset(rows)
            units = own.weigh(np.ones(np.count_nonzero(rows)))
            return effective_count(units if own.groups is None else sum_by(own.groups, units))

        if self.sampling.plain:
            return [float(count) for count in self.class_counts]
        is_matrix, classes = self.truth.ndim == 2, range(len(self.classes))
        return [effective(self.truth[:, k] if is_matrix else self.truth == k) for k in classes]

    @cached_property
    def class_counts(self) -> Ints:
        if self.task == "multilabel":
            return np.asarray(self.truth.sum(axis=0))
        return count_codes(self.truth, len(self.classes))

    @cached_property
    def hits(self) -> Cells:
        assert self.decided is not None and self.task != "multilabel"
        return hit_cells(self.truth, self.truth == self.decided, len(self.classes), self.sampling)


def make_trial(predictions: Predictions, model: Model, threshold: float | None) -> Trial:
    scores, scale, positive = model.scores, model.scale, predictions.positive
    natural = _NATURAL_CUT.get(scale)
    decided = model.predicted
    decision: Decision = "none" if decided is None else "labels"
    matrix = None
    if scores is not None and scores.ndim == 2:
        # Raw logits have an arbitrary offset in each row, so they rank only once normalised.
        matrix = ScoreMatrix(scores, softmax=predictions.task == "multiclass" and scale == "logit")
    if scores is None:
        threshold = None
    elif matrix and predictions.task == "multiclass":
        scale = "probability" if matrix.softmax else scale
        if decided is None:
            decided, decision = matrix.top_class, "largest-score"
    elif threshold is not None or (decided is None and natural is not None):
        threshold = natural if threshold is None else threshold
        # In float32, 0.3 would be a different threshold.
        flagged = np.greater_equal(scores, threshold or 0.0, signature="dd->?")
        decided, decision = (~flagged if positive == 0 else flagged), "threshold"
    elif decided is not None:
        flagged = decided if positive is None else decided == positive
        threshold = _cut_behind(flagged, scores, natural)
    return Trial(
        predictions.task,
        predictions.classes,
        positive,
        predictions.truth,
        Sampling(predictions.weights, predictions.groups),
        decided,
        decision,
        threshold,
        None if matrix else scores,
        matrix,
        scale,
    )


def _cut_behind(flagged: Bools, scores: Floats, natural: float | None) -> float | None:
    """A threshold that gives exactly the file's predicted labels, if there is one."""
    lowest_flagged = float(scores.min(where=flagged, initial=np.inf))
    highest_cleared = float(scores.max(where=~flagged, initial=-np.inf))
    if natural is not None and highest_cleared < natural <= lowest_flagged:
        return natural
    return lowest_flagged if highest_cleared < lowest_flagged < np.inf else None
