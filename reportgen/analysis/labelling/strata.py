"""Strata: the parts of all rows within which the labelled ones are taken to be a random sample."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from reportgen.analysis.inference.design import sum_by
from reportgen.analysis.metrics.curves import shortest_between
from reportgen.predictions import Bools, Floats, Ints
from reportgen.results.labelling import Trait

# The chance of dividing rows that were labelled at random: to begin at all, and to go on.
_FIRST_RISK, _LATER_RISK = 1e-5, 1e-3
_CUTS_TRIED = 30  # the best of all cuts of a score is about as lucky as the best of so many tests
_LEAST_RATIO = 1.1  # between two shares that are labelled, for the difference to matter
_MOST_PARTS = 12
_FEWEST_LABELS = 2  # for a part to stand alone
_SHARP, _NEAR, _FEWEST_NEAR = 0.7, 0.1, 20  # of a cut's whole step, among the rows nearest to it
_NEARLY_ALL = 0.98


@dataclass(frozen=True, eq=False)
class RowTrait:
    """Something that is known of every row: a number, or with `labels` a place among those."""

    of: Literal["answer", "score", "proxy"]
    name: str
    values: Floats | Ints
    labels: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class StratumRows:
    """The rows of one stratum, and the traits that describe them."""

    rows: Ints
    where: tuple[Trait, ...] = ()

    def narrowed(self, known: RowTrait, is_kept: Bools, **bounds: float) -> "StratumRows":
        """Returns some of its rows, described by their values of `known`."""
        rows, key = self.rows[is_kept], (known.of, known.name)
        before = {(trait.of, trait.name): trait for trait in self.where}
        labels = [known.labels[at] for at in np.unique(known.values[rows])] if known.labels else []
        trait = before.get(key, Trait(of=known.of, name=known.name))
        before[key] = trait.model_copy(update={"labels": tuple(labels), **bounds})
        return StratumRows(rows, tuple(before.values()))


@dataclass(frozen=True, eq=False)
class _Split:
    merit: float  # how far its evidence passes what chance would give
    known: RowTrait
    halves: tuple[StratumRows, StratumRows]
    is_sharp: bool  # as a rule that was applied to this very trait would be


@dataclass(frozen=True, eq=False)
class Stratifier:
    """Divides the rows into strata."""

    is_labelled: Bools
    counts: Floats
    least_moved: float  # labelled rows that a split must account for, to be worth making

    def by_share_labelled(
        self, traits: Sequence[RowTrait]
    ) -> tuple[list[StratumRows], tuple[str, ...]]:
        """
        Returns parts in which the share that is labelled clearly differs, and the models or the
        proxy that chose the rows. There are none of those where no sharp rule shows.
        """
        open_parts, parts, made = [StratumRows(np.arange(len(self.counts)))], [], list[_Split]()
        while open_parts:
            part = open_parts.pop(0)
            splits = (own for known in traits if (own := self._best_split(part, known, bool(made))))
            best = max(splits, key=lambda split: split.merit, default=None)
            if best and len(made) + 1 < _MOST_PARTS:
                made.append(best)
                open_parts += best.halves
            else:
                parts.append(part)
        scored = {known.name for known in traits if known.of == "score"}
        is_shown = all(
            own.is_sharp or (own.known.of == "answer" and own.known.name in scored) for own in made
        )
        return parts, tuple(dict.fromkeys(own.known.name for own in made if is_shown))

    def _best_split(self, part: StratumRows, known: RowTrait, is_later: bool) -> _Split | None:
        """Returns the split with the best likelihood ratio, if it is clear and matters."""
        counts, values = self.counts[part.rows], known.values[part.rows]
        marks = counts * self.is_labelled[part.rows]
        if not 0 < marks.sum() < counts.sum():
            return None
        levels, codes = np.unique(values, return_inverse=True)
        rows, labelled = sum_by(codes, counts), sum_by(codes, marks)
        order = np.argsort(labelled / rows, kind="stable") if known.labels else np.arange(len(rows))
        below, seen = np.cumsum(rows[order])[:-1], np.cumsum(labelled[order])[:-1]
        if not len(below):
            return None
        above, rest = rows.sum() - below, labelled.sum() - seen
        evidence = (
            _log_likelihood(seen, below)
            + _log_likelihood(rest, above)
            - _log_likelihood(labelled.sum(), rows.sum())
        )
        at = int(evidence.argmax())
        low, high = sorted((seen[at] / below[at], rest[at] / above[at]))
        risk = _LATER_RISK if is_later and low else _FIRST_RISK
        freedom, tests = (len(below), 1) if known.labels else (1, min(len(below), _CUTS_TRIED))
        merit = float(2 * evidence[at] - special.chdtri(freedom, risk / tests))
        moved = abs(seen[at] - below[at] * labelled.sum() / rows.sum())
        if merit <= 0 or high < _LEAST_RATIO * low or moved < self.least_moved:
            return None
        is_above = np.argsort(order)[codes] > at
        if known.labels:
            halves = part.narrowed(known, is_above), part.narrowed(known, ~is_above)
            return _Split(merit, known, halves, high >= _NEARLY_ALL or known.of == "proxy")
        cut = float(shortest_between(float(levels[at]), float(levels[at + 1])))
        halves = (
            part.narrowed(known, is_above, at_least=cut),
            part.narrowed(known, ~is_above, below=cut),
        )
        reach = min(below[at], above[at])
        near = min(reach, max(_FEWEST_NEAR, _NEAR * reach))
        ends = np.interp(
            below[at] + np.array([-near, near]), [0, *below, rows.sum()], [0, *seen, labelled.sum()]
        )
        step = abs(ends.sum() - 2 * seen[at]) / near
        return _Split(merit, known, halves, bool(step >= _SHARP * (high - low)))

    def by_labels(self, parts: Sequence[StratumRows], known: RowTrait) -> Iterator[StratumRows]:
        """Yields each part divided by this trait. Values with too few labelled rows are pooled."""
        for part in parts:
            values, marks = known.values[part.rows], self.is_labelled[part.rows]
            labelled = sum_by(
                values.astype(np.intp), self.counts[part.rows] * marks, len(known.labels)
            )
            is_few = labelled < _FEWEST_LABELS
            pool = (
                is_few.argmax()
                if labelled[is_few].sum() >= _FEWEST_LABELS
                else _fewest(labelled, is_few)
            )
            groups = np.where(is_few, pool, np.arange(len(labelled)))[values.astype(np.intp)]
            if marks.all() or len(found := np.unique(groups)) < 2:
                yield part
            else:
                yield from (part.narrowed(known, groups == group) for group in found)

    def by_cut(
        self, parts: Sequence[StratumRows], known: RowTrait, cuts: Floats
    ) -> Iterator[StratumRows]:
        """Yields each part divided at its rows' usual cut, if both halves have labelled rows."""
        for part in parts:
            cut, marks = float(np.median(cuts[part.rows])), self.is_labelled[part.rows]
            is_above = known.values[part.rows] >= cut
            labelled = sum_by(is_above.view(np.int8), self.counts[part.rows] * marks, 2)
            if marks.all() or labelled.min() < _FEWEST_LABELS:
                yield part
            else:
                yield part.narrowed(known, is_above, at_least=cut)
                yield part.narrowed(known, ~is_above, below=cut)


def _fewest(labelled: Floats, is_few: Bools) -> np.intp:
    """Returns the value with the fewest labelled rows among those that have enough."""
    return np.where(is_few, np.inf, labelled).argmin()


def _log_likelihood(labelled: Floats | float, rows: Floats | float) -> Floats:
    """Returns the binomial log-likelihood of so many labelled rows, at their own share."""
    share = np.clip(labelled / rows, 0, 1)
    return np.asarray(-rows * (special.entr(share) + special.entr(1 - share)))
