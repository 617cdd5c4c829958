"""Deciding each row by a threshold that other rows chose."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from reportgen.analysis.inference.design import Design
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.analysis.rows.sweep import SortedScores, Sweep
from reportgen.chunks import computed, mapped
from reportgen.predictions import Bools, Floats, Ints

FOLDS = 5
# The deal repeats after so many rows, so that billions can be dealt without listing them.
_DECK = 100_000
Choose = Callable[[Sweep], list[float]]


def cross_fit(binary: OneVsRest, choose: Choose) -> list[OneVsRest] | None:
    """Returns the held-out decisions for each threshold of `choose`, with the rows reordered."""
    ordered = _in_score_order(binary)
    scores, is_positive, design = ordered.scores, ordered.is_positive, ordered.design
    assert scores is not None
    if design.counts is not None and design.groups is None:
        return _of_counted_rows(ordered, choose)
    folds, cuts = _folds(ordered), []
    for fold in range(FOLDS):
        if not (rest := _sweep(ordered, folds != fold, design)):
            return None
        cuts.append(choose(rest))
    decisions = (
        computed(np.greater_equal, scores, mapped(by_fold.take, folds))
        for by_fold in np.array(cuts).T
    )
    return [OneVsRest(is_positive, design, flagged, scores) for flagged in decisions]


def _sweep(ordered: OneVsRest, rows: Bools, design: Design) -> Sweep | None:
    assert ordered.scores is not None
    sides = [rows & ordered.is_positive, rows & ~ordered.is_positive]
    if not all(side.any() for side in sides):
        return None
    positives, negatives = (
        SortedScores.of_sorted(ordered.scores[side], side, design, costs)
        for side, costs in zip(sides, (design.miss_costs, design.alarm_costs), strict=True)
    )
    return Sweep(positives, negatives)


def _in_score_order(binary: OneVsRest) -> OneVsRest:
    """Returns negatives, then positives, each by score, so the file's order cannot matter."""
    design, sides = binary.design, (binary.sweep.negatives, binary.sweep.positives)
    assert binary.scores is not None
    ranked = np.concatenate([side.scores for side in sides])
    is_positive = np.zeros(len(ranked), dtype=bool)
    is_positive[len(sides[0].scores) :] = True
    if (stakes := binary.stakes) is None and design.plain:
        counts = [-np.diff(side.tail_rows) for side in sides if side.tail_rows is not None]
        design = Design(counts=np.concatenate(counts) if counts else None)
        return OneVsRest(is_positive, design, None, ranked)
    scores, keys = binary.scores, (stakes, design.weights, binary.scores)

    def in_order(side: SortedScores, members: Bools) -> Ints:
        order: Ints
        if side.origin is None:
            order = np.flatnonzero(members)[np.argsort(scores[members])]
        else:
            order = side.origin.copy()
        repeats = side.scores[1:] == side.scores[:-1]
        is_tied = np.append(repeats, False) | np.append(False, repeats)
        tied = np.sort(order[is_tied])
        order[is_tied] = tied[np.lexsort([key[tied] for key in keys if key is not None])]
        return order

    order = np.concatenate(list(map(in_order, sides, (~binary.is_positive, binary.is_positive))))
    return OneVsRest(is_positive, design.subset(order), None, ranked)


def _shuffled_folds(*sizes: int) -> list[Ints]:
    """Returns seeded folds for each side's rows, which share them out evenly."""
    random = np.random.default_rng(0)
    return [(random.permutation(min(size, _DECK)) % FOLDS).astype(np.int8) for size in sizes]


def _folds(ordered: OneVsRest) -> Ints:
    """Returns each row's fold. A group is never split."""
    groups = ordered.design.groups
    has_positive = ordered.is_positive
    if groups is not None:
        has_positive = np.bincount(groups, has_positive) > 0
    folds, sides = np.empty(len(has_positive), dtype=np.int8), (has_positive, ~has_positive)
    sizes = [int(np.count_nonzero(side)) for side in sides]
    for side, size, deck in zip(sides, sizes, _shuffled_folds(*sizes), strict=True):
        folds[side] = np.resize(deck, size)
    return folds if groups is None else folds[groups]


class _FoldsOfCounts:
    """How many of each entry's rows fall into a fold, as if they had been dealt one by one."""

    def __init__(self, ordered: OneVsRest, counts: Floats) -> None:
        self._first_positive = len(counts) - len(ordered.positives)
        negatives = ordered.rows - ordered.positive_rows
        self._decks = _shuffled_folds(ordered.positive_rows, negatives)[::-1]
        sides = np.split(counts.astype(np.int64), [self._first_positive])
        self._ends = [np.divmod(np.append(0, side.cumsum()), _DECK) for side in sides]

    def into(self, fold: int) -> Floats:
        def of_side(deck: Ints, rounds: Ints, rest: Ints) -> Floats:
            so_far = np.append(0.0, np.cumsum(deck == fold))
            return np.asarray(np.diff(rounds * so_far[-1] + so_far[rest]))

        pairs = zip(self._decks, self._ends, strict=True)
        return np.concatenate([of_side(deck, *ends) for deck, ends in pairs])


def _of_counted_rows(ordered: OneVsRest, choose: Choose) -> list[OneVsRest] | None:
    scores, design, counts = ordered.scores, ordered.design, ordered.design.counts
    assert scores is not None and counts is not None
    deal, flagged_rows = _FoldsOfCounts(ordered, counts), list[Floats]()
    for fold in range(FOLDS):
        held_out = deal.into(fold)
        others = replace(design, counts=counts - held_out)
        if not (rest := _sweep(ordered, held_out < counts, others)):
            return None
        cuts = choose(rest)
        flagged_rows = flagged_rows or [np.zeros(len(counts)) for _ in cuts]
        for flagged, cut in zip(flagged_rows, cuts, strict=True):
            np.add(flagged, held_out, out=flagged, where=scores >= cut)

    def decided(flagged: Floats) -> OneVsRest:
        """Returns the decisions. An entry that the folds' thresholds divide becomes two."""
        is_flagged = flagged > 0
        divided = np.flatnonzero(is_flagged & (flagged < counts))
        entries = np.append(np.arange(len(counts)), divided)
        np.copyto(flagged, counts, where=~is_flagged)
        sizes = np.append(flagged, counts[divided] - flagged[divided])
        return OneVsRest(
            ordered.is_positive[entries],
            replace(replace(design, counts=None).subset(entries), counts=sizes),
            np.append(is_flagged, np.zeros(len(divided), dtype=bool)),
            scores[entries],
        )

    return [decided(flagged_rows.pop(0)) for _ in cuts]
