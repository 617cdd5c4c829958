"""
Where do some rows' events gather? Every condition on one column or two is tried, and the best
is tested with Bonferroni's allowance for all of them.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations, product

import numpy as np
from scipy import special

from reportgen.analysis.diagnostics.slices import SMALL_CLASS, is_far_worse, two_sides
from reportgen.analysis.inference.design import Design
from reportgen.analysis.inference.differences import fisher_greater
from reportgen.analysis.inference.intervals import SIGNIFICANCE
from reportgen.analysis.search.conditions import axis_of, meets, roundest
from reportgen.predictions import Bools, Feature, Floats
from reportgen.results.parts import Condition

MOST_PAIRED = 24  # columns; of more, those that show the most by themselves
_SHARE_FOR_SINGLES = 0.2  # of the chance of a false alarm. There are far fewer than of pairs
_MOST_ROUNDS, _MOST_TESTED = 8, 20
_AS_GOOD = 2.0  # in log-likelihood, which is about a 95% interval


@dataclass(frozen=True, eq=False)
class Candidate:
    conditions: tuple[Condition, ...]
    strength: float  # a log-likelihood ratio
    penalty: float  # the number that its p-value is multiplied by
    p_adjusted: float = 1.0


def _strength(events: Floats, rows: Floats, all_events: float, all_rows: float) -> Floats:
    """The log-likelihood ratio of two rates against one, and 0 unless the rate inside is higher."""

    def fit(some: Floats | float, among: Floats | float) -> Floats:
        rest = np.maximum(among - some, 0)
        some = np.maximum(some, 0)
        return np.asarray(special.entr(some + rest) - special.entr(some) - special.entr(rest))

    ratio = (
        fit(events, rows) + fit(all_events - events, all_rows - rows) - fit(all_events, all_rows)
    )
    return np.where(events * all_rows > all_events * rows, ratio, 0.0)


class Scan:
    """`share` is its part of the chance of a false alarm."""

    def __init__(
        self, features: Sequence[Feature], rows: Bools, events: Bools, design: Design, share: float
    ) -> None:
        self._features = {f.name: replace(f, values=f.values[rows]) for f in features}
        self._events, self._design, self._share = events, design.subset(rows), share
        self._counts, weights, squares = (
            self._design.counts,
            *map(self._design.weights_to_the, (1, 2)),
        )
        self._axes = [axis_of(feature, self._counts) for feature in self._features.values()]
        # Scaled to their effective number, so that strengths read as those of plain rows.
        self._weights = (
            None
            if weights is None or squares is None
            else weights * (weights.sum() / squares.sum())
        )
        self._left = np.ones(len(events), dtype=bool)
        self._candidates, self.tried = self._best_of_each()

    def groups(self) -> Iterator[Candidate]:
        """Each one's rows are set aside before the next is sought, so none repeats another."""
        for _ in range(_MOST_ROUNDS):
            tested = map(self._tested, self._candidates[:_MOST_TESTED])
            if not (best := next((c for c in tested if c.p_adjusted <= SIGNIFICANCE), None)):
                return
            best = replace(best, conditions=self._refined(best.conditions))
            yield best
            self._left &= ~self._inside(best.conditions)
            self._candidates, _ = self._best_of_each()

    def _inside(self, conditions: Sequence[Condition]) -> Bools:
        marks = (meets(self._features[item.column], item) for item in conditions)
        return reduce(np.logical_and, marks, self._left)

    def _best_of_each(self) -> tuple[list[Candidate], int]:
        """The best on each column and pair that could be significant, and how many were tried."""
        events = self._events[self._left]
        weights = None if self._weights is None else self._weights[self._left]
        counts = None if self._counts is None else self._counts[self._left]
        all_rows = self._design.rows_in(self._left)
        bins = [axis.bins[self._left] for axis in self._axes]

        def best(columns: tuple[int, ...], share: float) -> tuple[Candidate | None, int]:
            axes = [self._axes[at] for at in columns]
            codes = (
                bins[columns[0]] * axes[1].size + bins[columns[1]] if axes[1:] else bins[columns[0]]
            )
            own_merits = [axis.merits_in_pairs if axes[1:] else axis.merits_alone for axis in axes]
            used = [np.flatnonzero(own) for own in own_merits]
            members = [axis.members[own] for axis, own in zip(axes, used, strict=True)]
            shape = (*(axis.size for axis in axes), 2)

            def sums(by: Floats | None) -> Floats:
                """For each candidate, its rows without the event and with it."""
                cells = np.bincount(2 * codes + events, by, math.prod(shape)).reshape(shape)
                table: Floats = np.tensordot(members[0], cells, 1)
                return (members[1] @ table if axes[1:] else table).reshape(-1, 2)

            plain = sums(counts)
            rows = plain.sum(axis=1)
            is_tried = np.minimum(rows, all_rows - rows) >= SMALL_CLASS
            if not (tried := int(is_tried.sum())):
                return None, 0
            weighed = plain if self._design.weights is None else sums(weights)
            strengths = _strength(weighed[:, 1], weighed.sum(axis=1), *totals)
            strengths[~is_tried] = -np.inf
            merits = reduce(np.multiply.outer, (own[own > 0] for own in own_merits)).ravel()
            penalties = merits[is_tried].sum() / merits / share
            top = (strengths - np.log(penalties)).round(9).argmax()
            chosen = zip(axes, used, np.unravel_index(top, list(map(len, used))), strict=True)
            conditions = tuple(axis.conditions[own[at]] for axis, own, at in chosen)
            return Candidate(conditions, strengths[top], penalties[top]), tried

        totals = self._totals()
        count, pairs = len(bins), math.comb(len(bins), 2)
        share = self._share * (_SHARE_FOR_SINGLES if pairs else 1) / count
        found = [best((at,), share) for at in range(count)]
        telling = sorted(range(count), key=lambda at: -getattr(found[at][0], "strength", 0))
        # Each pair's share is what it would be if all were tried, since the rows chose these.
        paired = combinations(sorted(telling[:MOST_PAIRED]), 2)
        found += [best(pair, self._share * (1 - _SHARE_FOR_SINGLES) / pairs) for pair in paired]
        # A p-value is about exp(-strength) / sqrt(4 pi strength), and so never 100 times less.
        hopeful = [
            c for c, _ in found if c and c.strength > math.log(c.penalty / SIGNIFICANCE / 100)
        ]
        hopeful.sort(key=lambda item: round(math.log(item.penalty) - item.strength, 9))
        return hopeful, sum(tried for _, tried in found)

    def _totals(self) -> tuple[float, float]:
        weights = np.ones(len(self._left)) if self._weights is None else self._weights
        return float(weights[self._left & self._events].sum()), float(weights[self._left].sum())

    def _tested(self, candidate: Candidate) -> Candidate:
        """Weights can make a few rows look like many, so the plain rows must bear it out too."""
        events, inside = self._events[self._left], self._inside(candidate.conditions)[self._left]
        sides = two_sides(events, inside, self._design.subset(self._left))
        if not is_far_worse(sides[0].value, sides[1].value):
            return candidate
        p_value = fisher_greater(*sides, mid_p=True)
        if self._design.weights is not None:
            plain = Design(counts=self._counts).subset(self._left)
            p_value = max(p_value, fisher_greater(*two_sides(events, inside, plain), mid_p=True))
        return replace(candidate, p_adjusted=min(1.0, p_value * candidate.penalty))

    def _refined(self, conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
        """Moves each cut to where the rate really changes."""
        refined = list(conditions)
        ends = product(range(len(conditions)), ("low", "high"))
        cuts = [(at, end) for at, end in ends if getattr(conditions[at], end) is not None]
        for at, end in cuts + cuts[:-1]:  # an earlier cut may move again once the later ones have
            opened = refined[at].model_copy(update={end: None})
            rows = self._inside([*refined[:at], opened, *refined[at + 1 :]])
            cut = self._best_cut(rows, refined[at], end)
            refined[at] = refined[at].model_copy(update={end: cut})
        return tuple(refined)

    def _best_cut(self, rows: Bools, condition: Condition, end: str) -> float:
        """The roundest of those that the rows cannot tell from the best."""
        values = self._features[condition.column].values[rows]
        order = np.argsort(values, kind="stable")
        ranked = values[order]
        weights = np.ones(len(order)) if self._weights is None else self._weights[rows][order]
        places = np.flatnonzero(ranked[1:] > ranked[:-1]) + 1

        def inside(amounts: Floats) -> Floats:
            below = amounts.cumsum()
            return np.asarray(below[places - 1] if end == "high" else below[-1] - below[places - 1])

        kept = inside(np.ones(len(order)) if self._counts is None else self._counts[rows][order])
        places = places[np.minimum(kept, self._design.rows_in(self._left) - kept) >= SMALL_CLASS]
        if not len(places):
            return float(getattr(condition, end))
        events = inside(weights * self._events[rows][order])
        strengths = _strength(events, inside(weights), *self._totals())
        near = places[strengths >= strengths.max() - _AS_GOOD]
        return roundest(float(ranked[near[0] - 1]), float(ranked[near[-1]]))
