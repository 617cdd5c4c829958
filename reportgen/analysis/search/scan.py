"""
Where among some rows is a target strongest? Every condition on one column or two is tried, and
the best is tested with Bonferroni's allowance for all of them.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations, product

import numpy as np

from reportgen.analysis.diagnostics.slices import SMALL_CLASS
from reportgen.analysis.inference.intervals import SIGNIFICANCE
from reportgen.analysis.search.conditions import axis_of, meets_all, roundest
from reportgen.analysis.search.targets import Target
from reportgen.predictions import Bools, Feature, Floats
from reportgen.results.parts import Condition

MOST_PAIRED = 24  # columns; of more, those that show the most by themselves
_SHARE_FOR_SINGLES = 0.2  # of the chance of a false alarm. There are far fewer than of pairs
_MOST_ROUNDS, _MOST_TESTED = 8, 20
_AS_GOOD = 2.0  # in log-likelihood, which is about a 95% interval


@dataclass(frozen=True, eq=False)
class Candidate:
    """A subgroup that may be weak, and the evidence for that."""

    conditions: tuple[Condition, ...]
    strength: float  # a log-likelihood ratio
    penalty: float  # the number that its p-value is multiplied by
    p_adjusted: float = 1.0


class Scan:
    """
    One search of some `rows`. `target` is of those alone, and `share` is the search's part of the
    chance of a false alarm.
    """

    def __init__(
        self, features: Sequence[Feature], rows: Bools, target: Target, share: float
    ) -> None:
        self._features = {f.name: replace(f, values=f.values[rows]) for f in features}
        self._axes = [axis_of(own, target.design.counts) for own in self._features.values()]
        self._target, self._share = target, share  # it shrinks to the rows that are left
        self._left = np.ones(np.count_nonzero(rows), dtype=bool)
        self._candidates, self.tried = self._best_of_each()

    def groups(self) -> Iterator[Candidate]:
        """Yields the significant subgroups. Each one's rows are set aside, so none repeats."""
        for _ in range(_MOST_ROUNDS):
            tested = map(self._tested, self._candidates[:_MOST_TESTED])
            if not (best := next((c for c in tested if c.p_adjusted <= SIGNIFICANCE), None)):
                return
            best = replace(best, conditions=self._refined(best.conditions))
            yield best
            rest = ~self._inside(best.conditions)
            self._target, self._left[self._left] = self._target.subset(rest), rest
            self._candidates, _ = self._best_of_each()

    def _inside(self, conditions: Sequence[Condition]) -> Bools:
        """Returns which of the rows that are left meet the conditions."""
        return np.asarray(meets_all(self._features.values(), conditions)[self._left])

    def _best_of_each(self) -> tuple[list[Candidate], int]:
        """The best on each column and pair that could be significant, and how many were tried."""
        target, all_rows = self._target, self._target.amounts[0].sum()
        bins = [axis.bins[self._left] for axis in self._axes]

        def best(columns: tuple[int, ...], share: float) -> tuple[Candidate | None, int]:
            axes = [self._axes[at] for at in columns]
            codes = (
                bins[columns[0]] * axes[1].size + bins[columns[1]] if axes[1:] else bins[columns[0]]
            )
            own_merits = [axis.merits_in_pairs if axes[1:] else axis.merits_alone for axis in axes]
            used = [np.flatnonzero(own) for own in own_merits]
            members = [axis.members[own] for axis, own in zip(axes, used, strict=True)]
            shape = [axis.size for axis in axes]
            cells = target.sums(codes, math.prod(shape)).reshape(*shape, 3)
            table: Floats = np.tensordot(members[0], cells, 1)
            rows, *amounts = (members[1] @ table if axes[1:] else table).reshape(-1, 3).T
            is_tried = np.minimum(rows, all_rows - rows) >= SMALL_CLASS
            if not (tried := int(is_tried.sum())):
                return None, 0
            strengths = target.strength(*amounts)
            strengths[~is_tried] = -np.inf
            merits = reduce(np.multiply.outer, (own[own > 0] for own in own_merits)).ravel()
            penalties = merits[is_tried].sum() / merits / share
            top = (strengths - np.log(penalties)).round(9).argmax()
            chosen = zip(axes, used, np.unravel_index(top, list(map(len, used))), strict=True)
            conditions = tuple(axis.conditions[own[at]] for axis, own, at in chosen)
            return Candidate(conditions, strengths[top], penalties[top]), tried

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

    def _tested(self, candidate: Candidate) -> Candidate:
        p_value = self._target.p_value(self._inside(candidate.conditions))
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
        """Returns the roundest of the cuts that the rows cannot tell from the best."""
        values = self._features[condition.column].values[self._left][rows]
        order = np.argsort(values, kind="stable")
        ranked = values[order]
        places = np.flatnonzero(ranked[1:] > ranked[:-1]) + 1

        def inside(amounts: Floats) -> Floats:
            below = amounts[rows][order].cumsum()
            return np.asarray(below[places - 1] if end == "high" else below[-1] - below[places - 1])

        counts, *amounts = self._target.amounts
        kept = inside(counts)
        places = places[np.minimum(kept, counts.sum() - kept) >= SMALL_CLASS]
        if not len(places):
            return float(getattr(condition, end))
        strengths = self._target.strength(*map(inside, amounts))
        near = places[strengths >= strengths.max() - _AS_GOOD]
        return roundest(float(ranked[near[0] - 1]), float(ranked[near[-1]]))
