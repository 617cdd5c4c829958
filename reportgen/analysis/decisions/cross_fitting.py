"""Deciding each row by a threshold that other rows chose."""

from collections.abc import Callable

import numpy as np

from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.analysis.rows.sweep import Side, Sweep
from reportgen.chunks import computed, mapped
from reportgen.predictions import Bools, Ints

FOLDS = 5


def cross_fit(binary: OneVsRest, choose: Callable[[Sweep], list[float]]) -> list[OneVsRest] | None:
    """For each threshold that `choose` gives, the rows in an order of their own, so decided."""
    ordered = _in_score_order(binary)
    scores, is_positive, design = ordered.scores, ordered.is_positive, ordered.design
    assert scores is not None
    folds, cuts = _folds(ordered), []

    def side(rows: Bools) -> Side:
        weights = design.weights
        return Side.of_sorted(scores[rows], None if weights is None else weights[rows])

    for fold in range(FOLDS):
        rest = folds != fold
        others = [rest & is_positive, rest & ~is_positive]
        if not all(rows.any() for rows in others):
            return None
        cuts.append(choose(Sweep(*map(side, others))))
    decisions = (
        computed(np.greater_equal, scores, mapped(by_fold.take, folds))
        for by_fold in np.array(cuts).T
    )
    return [OneVsRest(is_positive, design, flagged, scores) for flagged in decisions]


def _in_score_order(binary: OneVsRest) -> OneVsRest:
    """Negatives, then positives, each by score: an order that the file's own cannot affect."""
    design, sweep = binary.design, binary.sweep
    assert binary.scores is not None
    if design.plain:
        scores = np.concatenate([sweep.negatives.scores, sweep.positives.scores])
        is_positive = np.zeros(len(scores), dtype=bool)
        is_positive[len(sweep.negatives.scores) :] = True
        return OneVsRest(is_positive, design, None, scores)
    keys = [design.weights, binary.scores, binary.is_positive]
    order = np.lexsort([key for key in keys if key is not None])
    return OneVsRest(binary.is_positive[order], design.subset(order), None, binary.scores[order])


def _folds(ordered: OneVsRest) -> Ints:
    """Seeded folds that share out each class evenly and never split a group."""
    random = np.random.default_rng(0)

    def deal(has_positive: Bools) -> Ints:
        folds = np.empty(len(has_positive), dtype=np.int8)
        for side in (has_positive, ~has_positive):
            rows = np.count_nonzero(side)
            dealt = np.tile(np.arange(FOLDS, dtype=np.int8), rows // FOLDS + 1)[:rows]
            random.shuffle(dealt)
            folds[side] = dealt
        return folds

    groups = ordered.design.groups
    if groups is None:
        return deal(ordered.is_positive)
    return deal(np.bincount(groups, ordered.is_positive) > 0)[groups]
