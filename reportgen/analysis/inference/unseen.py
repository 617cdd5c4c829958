"""
Heavy rows that a sample happened not to hold. If 2% of the unflagged rows were reviewed and none
was a miss, the rows that were seen say nothing of the misses that were not. So an interval is
computed with half such a row supposed, as Jeffreys' prior has it. Values never include it.
"""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.analysis.inference.design import Design, ones, sum_by
from reportgen.analysis.inference.influence import Cells
from reportgen.analysis.inference.intervals import Limits, Measured, unpack
from reportgen.chunks import dot
from reportgen.predictions import Bools, Floats, Ints

UNSEEN_ROW = "unseen-row"  # the method of an interval that allows for one
_HALF_A_ROW = 0.5
_MOST_SUPPOSED = 1.0  # rows of one outcome, however many strata there are
_ENOUGH_SEEN = 8  # heavy rows of a class, beside which half a row more changes little
_DRAWS = 2_000
_HEAVY = 2  # times the weight of an ordinary row
_MATTERS = 0.02  # of the variance of a class's size


@dataclass(frozen=True, eq=False)
class SupposedRows:
    """Real rows, followed in `design` by copies of some of them with the other truth."""

    entries: Ints  # for each entry of `design`, the real one that it is or copies
    is_copy: Bools
    design: Design


def suppose_unseen_rows(
    design: Design, marks: Bools, flagged: Bools | None = None
) -> SupposedRows | None:
    """Returns the rows to suppose, where a class is `marks`; or None if no row is heavy."""
    if design.weights is None or design.chances is not None:
        return None
    guess = _chances_by_stratum if design.strata else _chances_by_weight
    found = [(side, own) for side in (marks, ~marks) if (own := guess(design, side, flagged))]
    if not (found or design.strata):
        return None
    chances, weights = np.zeros(len(marks)), design.weights.copy()
    for side, (own_chances, own_weights) in found:
        chances[~side], weights[~side] = own_chances[~side], own_weights[~side]
    copied = np.flatnonzero(chances)
    entries = np.concatenate([np.arange(len(marks)), copied])
    wider = replace(
        design.subset(entries).narrowing,
        weights=np.concatenate([design.weights, weights[copied]]),
        chances=np.concatenate([1 - chances, chances[copied]]),
    )
    return SupposedRows(entries, np.arange(len(entries)) >= len(marks), wider)


def _chances_by_stratum(
    design: Design, side: Bools, flagged: Bools | None
) -> tuple[Floats, Floats] | None:
    """Returns each other row's chance of being of this `side`, and the weight it would have."""
    assert design.strata and design.weights is not None
    strata, counts = design.strata, ones(len(side)) if design.counts is None else design.counts
    own, others = (sum_by(strata.codes, counts * rows, len(strata.rows)) for rows in (side, ~side))
    is_short = (own < _ENOUGH_SEEN) & (strata.rows >= _HEAVY * strata.drawn)
    chances = (is_short * _HALF_A_ROW / np.maximum(others, 1))[strata.codes] * ~side
    answers = np.zeros(len(side), np.int8) if flagged is None else flagged.view(np.int8)
    supposed = sum_by(answers, chances * counts, 2)
    return chances / np.maximum(supposed / _MOST_SUPPOSED, 1)[answers], design.weights


def _chances_by_weight(
    design: Design, side: Bools, flagged: Bools | None
) -> tuple[Floats, Floats] | None:
    """
    Returns the same chances and weights, where only weights show the design. If every other row is
    heavier than this side's lightest, rows were drawn by their class, and one of this side would be
    lighter too.
    """
    squares, weights = design.weights_to_the(2), design.weights
    assert squares is not None and weights is not None and design.mass is not None
    spread = dot(squares, side)
    if not spread or design.heaviest**2 < _MATTERS * spread or side.all():
        return None
    usual = dot(squares, ~side) / dot(design.mass, ~side)  # the weight of most of the others' mass
    if design.rows_in(side & (_HEAVY * weights >= usual)) >= _ENOUGH_SEEN:
        return None
    # With no error seen, the class and the answer cannot be told apart.
    is_faultless = flagged is not None and (np.all(flagged == side) or np.all(flagged != side))
    if not is_faultless:
        weights = weights * min(1.0, weights[side].min() / weights[~side].min())
    least = max(_HEAVY * spread / dot(design.mass, side), np.sqrt(_MATTERS * spread))
    shares = (~side & (weights > least)) * weights**2
    total = shares.sum() if design.counts is None else dot(shares, design.counts)
    return (_HALF_A_ROW * shares / total, weights) if total else None


def heaviest_unseen(design: Design, marks: Bools, flagged: Bools | None = None) -> float:
    """Returns the weight of a row of this class that the sample may have missed, or 0."""
    if not (found := suppose_unseen_rows(design, marks, flagged)):
        return 0.0
    assert found.design.weights is not None
    return float(found.design.weights[found.is_copy & ~marks[found.entries]].max(initial=0))


def widen_for_unseen_rows(real: Measured, supposed: Measured, limits: Limits) -> Measured:
    """Returns the real value with the supposed rows' interval, stretched by their own pull."""
    if real.estimate.low is None or supposed.estimate.low is None or not supposed.influence:
        return real
    (value, low, high), (moved, least, most) = unpack(real.estimate), unpack(supposed.estimate)
    least, most = least + min(0, value - moved), most + max(0, value - moved)
    if not (is_stratified := supposed.influence.design.strata is not None):
        least, most = min(least, low), max(most, high)
    changes = {
        "low": max(limits[0], least),
        "high": min(limits[1], most),
        "method": "stratified" if is_stratified else UNSEEN_ROW,
        "standard_error": supposed.estimate.standard_error,
    }
    estimate = real.estimate.model_copy(update=changes)
    return replace(real, estimate=estimate, supposed=supposed.influence)


def drawn_shares(cells: Cells) -> Floats | None:
    """
    Returns plausible shares of all rows in each cell, a line for each seeded draw. Each stratum's
    size and its mix of cells are drawn from their Dirichlet posteriors. None if rows are grouped.
    """
    design, size = cells.design, len(cells.rows)
    if not (strata := design.strata) or design.groups is not None or design.weights is None:
        return None
    places = strata.codes.astype(np.intp) * size + cells.of_row
    counts = design.weigh(1 / design.weights)
    seen = sum_by(places, counts, len(strata.rows) * size).reshape(-1, size)
    elsewhere = np.maximum(strata.drawn - seen.sum(axis=1), 0)  # outside a slice
    table = np.column_stack([seen, elsewhere]).round(9)
    random, shares = np.random.default_rng(0), np.zeros((_DRAWS, size))
    for own, rows in zip(table, strata.rows, strict=True):
        if own[:-1].any():
            mix = random.dirichlet(own[present := np.flatnonzero(own)], _DRAWS)
            is_cell = present < size
            shares[:, present[is_cell]] += mix[:, is_cell] * random.gamma(rows, size=(_DRAWS, 1))
    return shares


def with_draws(measured: Measured, values: Floats) -> Measured:
    """Returns the estimate with an interval that holds the middle 95% of the drawn values."""
    value, (low, high) = unpack(measured.estimate)[0], np.quantile(values, [0.025, 0.975])
    ends = {"low": float(min(low, value)), "high": float(max(high, value))}
    return replace(measured, estimate=measured.estimate.model_copy(update=ends))
