"""One model's decisions and scores beside the truth."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.analysis.inference.design import Design, picked, sum_by
from reportgen.analysis.inference.influence import Cells
from reportgen.analysis.inference.unseen import suppose_unseen_rows
from reportgen.analysis.rows.one_vs_rest import OneVsRest, answer_cells, hit_cells
from reportgen.analysis.rows.score_matrix import ScoreMatrix
from reportgen.analysis.rows.truth import TruthRows, design_of
from reportgen.predictions import (
    INVALID,
    Bools,
    Floats,
    Ints,
    Labels,
    Model,
    Predictions,
    Threshold,
)
from reportgen.results.model import Decision, Scale

NATURAL_CUT: dict[Scale | None, float] = {"probability": 0.5, "logit": 0.0, "margin": 0.0}


@dataclass(frozen=True, eq=False)
class ModelRows(TruthRows):
    decided: Labels | None
    decision: Decision
    threshold: float | None  # none too if it flags nobody, or each label has its own
    scores: Floats | None  # the positive class's, in a binary task
    matrix: ScoreMatrix | None  # every class's, in any other
    scale: Scale | None
    confidence: Floats | None = None  # in the decided class, where there are no scores
    by_label: tuple[float, ...] = ()  # the thresholds, where each label has its own
    folds: int = 0  # of the cross-validation that made the predictions
    hidden_alarms: float = 0.0  # the weight of those in strata where no alarm was labelled
    # Where a stratum has no label, these have no decisions or scores. The labelled rows that do
    # are `seen`, and of the classes in `covered` they stand for every answer.
    seen: "ModelRows | None" = None
    covered: tuple[int, ...] = ()

    def subset(self, rows: Ints | Bools) -> "ModelRows":
        return replace(
            self,
            truth=self.truth[rows],
            design=self.design.subset(rows),
            measured=picked(self.measured, rows),
            decided=picked(self.decided, rows),
            scores=picked(self.scores, rows),
            matrix=self.matrix and self.matrix.subset(rows),
            confidence=picked(self.confidence, rows),
            hidden_alarms=0.0,
            seen=self.seen and self.seen.subset(rows),
        )

    @cached_property
    def supposed(self) -> "ModelRows | None":
        """These rows with the heavy ones, wrong or right, that may have gone unseen."""
        if self.task != "multiclass" or self.decided is None or self.design.weights is None:
            return None
        if not (found := suppose_unseen_rows(self.design, self.is_right)):
            return None
        rows, (second, first) = self.subset(found.entries), np.argsort(self.class_shares)[-2:]
        assert rows.decided is not None
        commonest_other = np.where(rows.truth == first, second, first)
        can_be_right = ~rows.is_right & (rows.decided < len(self.classes))
        other = np.where(can_be_right, rows.decided, commonest_other).astype(rows.truth.dtype)
        return replace(rows, truth=np.where(found.is_copy, other, rows.truth), design=found.design)

    @cached_property
    def undecided(self) -> Ints | None:
        """Each row's INVALID or ABSTAINED, or below 0 for a class. None if all have a class."""
        decided, classes = self.decided, len(self.classes)
        if decided is None or decided.dtype == bool or decided.max(initial=0) < classes:
            return None
        return decided.astype(np.int16) - classes

    def one_vs_rest(self, index: int) -> OneVsRest:
        """Returns one class against the rest, on the rows where it was measured."""
        if self.measured is not None:
            rows = np.flatnonzero(self.measured[:, index])
            return self._of_cells(rows, index, self.design.subset(rows).renumbered())
        scores = self.scores if index == self.positive else None
        if self.matrix:
            scores = self.matrix.column(index)
        flagged = None if self.decided is None else self.members(index, self.decided)
        undecided = self.undecided if self.task == "binary" else None
        hidden = self.hidden_alarms if index == self.positive else 0.0
        return OneVsRest(
            self.members(index), self.design, flagged, scores, self.scale, undecided, hidden
        )

    def _of_cells(self, rows: Ints, labels: Ints | int, design: Design) -> OneVsRest:
        return OneVsRest(
            self.truth[rows, labels],
            replace(design, origin=rows),
            None if self.decided is None else self.decided[rows, labels],
            self.matrix.stored[rows, labels].astype(np.float64) if self.matrix else None,
            self.scale,
        )

    @cached_property
    def binary(self) -> OneVsRest:
        assert self.positive is not None
        return self.one_vs_rest(self.positive)

    @property
    def leaves_one_out(self) -> bool:
        return self.folds == self.rows > 1

    @property
    def top_answer(self) -> OneVsRest:
        """The rows as a binary task: is the top class the true one, scored by its own score."""
        assert self.matrix
        top = self.matrix.top_class
        return OneVsRest(
            top == self.truth, self.design, None, self.matrix.of_class(top), self.scale
        )

    def flattened(self) -> OneVsRest:
        """Returns each measured pair of a row and a label as a row. If all are, without scores."""
        assert self.task == "multilabel"
        if self.measured is not None:
            rows, labels = np.nonzero(self.measured)
            return self._of_cells(rows, labels, self.design.by_entry(len(self.truth)).subset(rows))
        return OneVsRest(
            np.ravel(self.truth),
            self.design.flattened(len(self.truth), len(self.classes)),
            None if self.decided is None else np.ravel(self.decided),
        )

    @property
    def is_right(self) -> Bools:
        """Whether each row is right. In a multilabel task, all its measured labels must be."""
        right: Bools = self.truth == self.decided
        return np.asarray(right.all(axis=1)) if right.ndim == 2 else right

    @cached_property
    def answers(self) -> Cells:
        return answer_cells(self.is_right, self.undecided, self.design)

    @cached_property
    def hits(self) -> Cells:
        assert self.decided is not None and self.task != "multilabel"
        return hit_cells(self.truth, self.is_right, len(self.classes), self.design)


def rows_of_model(predictions: Predictions, model: Model, given: Threshold | None) -> ModelRows:
    """Returns the model's decisions at this threshold, or at its own."""
    rows, sample = _rows_at_threshold(predictions, model, given), predictions.sample
    if not (sample and predictions.unlabelled):
        return rows
    strata, rest = sample.labelling.strata, unlabelled_answers(predictions, model, given)
    if sample.labelling.has_gaps:
        is_blind = np.array([not stratum.labelled for stratum in strata])[sample.unlabelled_codes]
        every = range(len(rows.classes) * (rest is not None))
        covered = tuple(at for at in every if not rows.members(at, rest)[is_blind].any())
        blank = {"decided": None, "scores": None, "matrix": None, "confidence": None, "scale": None}
        return replace(rows, decision="none", threshold=None, seen=rows, covered=covered, **blank)  # type: ignore[arg-type]
    if rest is None or rows.positive is None:
        return rows
    has_alarms = sum_by(sample.codes[rows.decided == rows.positive], None, len(strata)) > 0
    is_hidden = (rest == rows.positive) & ~has_alarms[sample.unlabelled_codes]
    share = predictions.unlabelled.counts[is_hidden].sum() / sample.labelling.rows
    return replace(rows, hidden_alarms=float(share) * rows.design.total(len(rows.truth)))


def unlabelled_answers(
    predictions: Predictions, model: Model, given: Threshold | None
) -> Labels | None:
    """Returns the model's decisions on the rows that have no truth."""
    if not model.unlabelled:
        return None
    return _rows_at_threshold(replace(predictions, measured=None), model.unlabelled, given).decided


def _rows_at_threshold(
    predictions: Predictions, model: Model, given: Threshold | None
) -> ModelRows:
    scores, scale, positive = model.scores, model.scale, predictions.positive
    natural, threshold = NATURAL_CUT.get(scale), None if isinstance(given, tuple) else given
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
        if threshold is not None and predictions.focus is not None:
            decided = decide_with_focus(predictions.focus, threshold, decided, matrix)
            decision = "threshold"
    elif given is not None or (decided is None and natural is not None):
        threshold = natural if given is None else threshold
        # In float32, 0.3 would be a different threshold.
        flagged = np.greater_equal(scores, given or threshold or 0.0, signature="dd->?")
        decided, decision = (~flagged if positive == 0 else flagged), "threshold"
    elif decided is not None:
        flagged = decided if positive is None else decided == positive
        threshold = _threshold_behind(flagged, scores, natural)
        threshold = None if positive is not None and decided.max() > 1 else threshold
    if decided is not None and decision != "labels":
        decided = _without_a_decision(decided, model, len(predictions.classes))
    if decided is not None and predictions.measured is not None:
        decided = decided & predictions.measured  # as the truth is, so that it is never an error
    return ModelRows(
        predictions.task,
        predictions.classes,
        positive,
        predictions.truth,
        design_of(predictions),
        decided,
        decision,
        None if threshold == np.inf else threshold,
        None if matrix else scores,
        matrix,
        scale,
        model.confidence,
        given if isinstance(given, tuple) else (),
        int(np.count_nonzero(np.bincount(model.folds.codes))) if model.folds else 0,
        measured=predictions.measured,
    )


def decide_with_focus(focus: int, threshold: float, decided: Labels, matrix: ScoreMatrix) -> Labels:
    """Returns `focus` from its threshold up. Below, a row keeps its class or takes the next."""
    is_focus = np.arange(matrix.stored.shape[1]) == focus
    runner_up = matrix.before_softmax.by_rows(
        lambda own: np.where(is_focus, -np.inf, own).argmax(axis=1)
    )
    others = np.where(decided == focus, runner_up, decided)
    return np.where(matrix.column(focus) >= threshold, focus, others)


def _without_a_decision(decided: Labels, model: Model, classes: int) -> Labels:
    """Returns the decisions, with no class where a row lacks a score or its answer is none."""
    if model.unscored is not None:
        decided = np.where(model.unscored, classes + INVALID, decided)
    if model.predicted is not None and (is_no_class := model.predicted >= classes).any():
        decided = np.where(is_no_class, model.predicted, decided)
    return decided


def _threshold_behind(flagged: Bools, scores: Floats, natural: float | None) -> float | None:
    """Returns a threshold that gives exactly the file's predicted labels, if there is one."""
    lowest_flagged = float(scores.min(where=flagged, initial=np.inf))
    highest_cleared = float(scores.max(where=~flagged, initial=-np.inf))
    if natural is not None and highest_cleared < natural <= lowest_flagged:
        return natural
    return lowest_flagged if highest_cleared < lowest_flagged < np.inf else None
