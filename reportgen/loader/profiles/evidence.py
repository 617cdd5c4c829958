"""Tests of how columns' values relate to each other. Rows with a gap are passed over."""

from collections.abc import Sequence

import numpy as np

from reportgen.loader.table.codes import ColumnLevels
from reportgen.predictions import Bools, Floats, Ints

ENOUGH_ROWS = 10  # for one column to follow from another by more than luck
STRAY = 2e-5  # outside 0 to 1: float32 sums stray, and fastText adds 1e-5 to every probability
_SUM_SLACK, _FEW_ROWS = 1e-3, 0.05  # probabilities sum to 1 this nearly, in all but this share
_OPPOSED = -0.8  # a correlation that two models of one target would not reach
_CLEAR_LEAD = 2  # standard errors; on a few rows, a weak model can lean to the wrong class
_ROUNDED, _FLOAT32_NOISE = 0.01, 1e-6  # how far copies differ at two places, and in float32


def _whole_rows(values: Floats) -> Floats:
    return np.asarray(values[~np.isnan(values).any(axis=1)])


def in_unit_range(values: Floats) -> bool:
    return not np.any((values < -STRAY) | (values > 1 + STRAY))


def sum_to_one(values: Floats) -> bool:
    whole = _whole_rows(values)
    if not len(whole) or whole.shape[1] < 2 or not in_unit_range(whole):
        return False
    is_rounded = np.allclose(whole, whole.round(2))
    slack = _SUM_SLACK + _ROUNDED * is_rounded * np.sqrt(whole.shape[1] - 2)
    return bool(np.mean(np.abs(whole.sum(axis=1) - 1) > slack) < _FEW_ROWS)


def are_opposed(values: Floats) -> bool:
    """True if two scores pull against each other, as two classes' do and two models' do not."""
    whole = _whole_rows(values)
    if whole.shape[1] != 2 or len(whole) < ENOUGH_ROWS or not np.ptp(whole, axis=0).all():
        return False
    return bool(np.min(np.corrcoef(whole.T)) < _OPPOSED)


def are_patchy(values: Floats) -> bool:
    """True if most rows score only some of the classes."""
    gaps = np.isnan(values)
    return bool(gaps.any(axis=1).mean() > 0.5 and not gaps.all(axis=1).mean() > 0.5)


def restates(first: Floats, second: Floats) -> bool:
    """True if the second score is the first on another scale, its mirror, or its confidence."""
    first, second = _whole_rows(np.column_stack([first, second])).T
    if np.all(np.minimum(abs(first - second), abs(1 - first - second)) <= _ROUNDED):
        return True
    return bool(np.all(np.diff(first[np.lexsort((first, second))]) >= -_FLOAT32_NOISE))


def are_logits_of(logits: Floats, shares: Floats) -> bool:
    expected = (1 + np.tanh(logits / 2)) / 2
    return logits.shape == shares.shape and np.allclose(expected, shares, atol=_SUM_SLACK)


def is_recoding(first: Ints, second: Ints) -> bool:
    """True if the two columns' values pair off one to one."""
    pairs = np.unique(first.astype(np.int64) * (int(second.max()) + 2) + second)
    return len(pairs) == len(np.unique(first)) == len(np.unique(second)) > 1


def is_crossed(first: Ints, second: Ints) -> bool:
    """True if each value of the first has the same mix of the second, as a tuning parameter has."""
    counts = np.zeros((first.max() + 2, second.max() + 2), dtype=np.int64)
    np.add.at(counts, (first, second), 1)
    met = counts[counts.any(axis=1)]
    return len(met) > 1 and met[0].sum() >= 20 and bool(np.all(met == met[0]))


def ranks_of(values: Floats) -> Floats:
    """Returns ranks from 1. Tied values share the mean of theirs."""
    _, at, ties = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(ties) - (ties - 1) / 2)[at])


def auc_and_z(values: Floats, marked: Bools) -> tuple[float, float]:
    """Returns ROC-AUC in the better direction, and its Mann-Whitney z score."""
    known = ~np.isnan(values)
    ranks, marked = ranks_of(values[known]), marked[known]
    rows, some = len(marked), int(marked.sum())
    if some in (0, rows) or not np.ptp(ranks):
        return 0.5, 0.0
    gap = abs(ranks[marked].mean() - ranks[~marked].mean())
    error = ranks.std(ddof=1) * np.sqrt(1 / some + 1 / (rows - some))
    return float(0.5 + gap / rows), float(gap / error)


def share_decided(values: Floats, labels: Ints) -> float:
    """Returns the share of labels that follow from a threshold, the top score or the least."""
    known = (labels >= 0) & ~np.isnan(values).any(axis=1)
    values, labels = values[known], labels[known]
    if not len(labels):
        return 0.0
    if values.shape[1] > 2:
        winners = (values.argmax(axis=1), values.argmin(axis=1))
        return max(_share_paired(labels, own, values.shape[1]) for own in winners)
    scores = values[:, 0] if values.shape[1] == 1 else values[:, 1] - values[:, 0]
    _, at = np.unique(scores, return_inverse=True)
    marked = labels == labels[0]
    # The rows that are right if the threshold comes after each score, and the marked lie below it
    right = np.cumsum(np.bincount(at, 2.0 * marked - 1))[:-1] + np.count_nonzero(~marked)
    if marked.all() or not len(right):
        return 0.0
    return float(max(right.max(), len(labels) - right.min()) / len(labels))


def _share_paired(labels: Ints, winners: Ints, width: int) -> float:
    """Returns the share of rows on which the labels and the winning columns pair off."""
    pairs, counts = np.unique(labels * width + winners, return_counts=True)
    most = np.zeros((2, max(width, labels.max() + 1)))
    np.maximum.at(most[0], pairs // width, counts)
    np.maximum.at(most[1], pairs % width, counts)
    return float(most.sum(axis=1).min() / len(labels))


def favoured_classes(
    values: Floats, labels: ColumnLevels, classes: Sequence[str]
) -> list[str] | None:
    """Returns for each score the class whose rows it clearly favours, if all classes get one."""
    known = ~np.isnan(values).any(axis=1)
    rows = [known & labels.rows_of(key) for key in classes]
    if not (len(rows) == values.shape[1] > 1 and all(map(np.any, rows))):
        return None
    means = np.array([values[marked].mean(axis=0) for marked in rows])
    sizes = np.array([np.count_nonzero(marked) for marked in rows])
    scatter = sum(
        size * values[marked].var(axis=0) for size, marked in zip(sizes, rows, strict=True)
    )
    second, best = np.argsort(means, axis=0)[-2:]
    lead = np.diff(np.sort(means, axis=0)[-2:], axis=0)[0]
    variance = scatter / max(1, sizes.sum() - len(rows)) * (1 / sizes[best] + 1 / sizes[second])
    is_clear = np.all(lead > _CLEAR_LEAD * np.sqrt(variance))
    return [classes[at] for at in best] if is_clear and len(set(best)) == len(classes) else None


def names_in_order(numbered: ColumnLevels, named: ColumnLevels) -> list[str] | None:
    """Returns for 0, 1, 2 and so on the name that each most often stands beside, if all differ."""
    codes = named.known
    if numbered.keys != list(map(str, range(len(named.keys)))) or len(codes) != len(numbered.codes):
        return None
    beside = (codes[numbered.rows_of(key) & (codes >= 0)] for key in numbered.keys)
    found = [named.values[np.bincount(met, minlength=1).argmax()] for met in beside]
    return found if len(set(found)) == len(found) else None
