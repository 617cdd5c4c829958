"""
Fills an Average for all classes at once, where the rows are equal and independent.

Taking the classes one by one costs about a millisecond each, however few their rows. In each of
many slices, that would be nearly all of a report's time. Both ways give the same numbers.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reportgen.analysis.inference.intervals import ClassEstimates
from reportgen.analysis.metrics.averaging.averages import Average, ClassTerm
from reportgen.analysis.metrics.averaging.jackknife import of_each_class
from reportgen.analysis.metrics.formulas import FScore, OfRanking, Share
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import Counts
from reportgen.analysis.rows.standings import ClassPlacements
from reportgen.chunks import CHUNK
from reportgen.predictions import Bools, Floats, Ints

# With more, the time is in the rows, and one class at a time takes less memory.
_MOST_RANKED_ROWS, _MOST_ANSWERS = 4_000, 2_000_000
_FP, _TN, _FN, _TP = map(Counts._fields.index, ("fp", "tn", "fn", "tp"))


def fill(
    model_rows: ModelRows, averages: Sequence[Average], means: Sequence[Average], may_rank: bool
) -> list[Average]:
    """Fills the averages that it can, and returns those. `means` count only the true classes."""
    design = model_rows.design
    if not design.plain or design.counts is not None or model_rows.measured is not None:
        return []
    decided = model_rows.decided
    alarms = np.count_nonzero(decided) if decided is not None and decided.ndim == 2 else 0
    if model_rows.class_counts.sum() + alarms > _MOST_ANSWERS:
        return []
    of_outcomes = [a for a in (*averages, *means) if isinstance(a.metric.formula, Share | FScore)]
    of_outcomes *= decided is not None
    if of_outcomes:
        answers = _Answers(model_rows)
        for average in of_outcomes:
            answers.fill(average, only_in_truth=average in means)
    areas = [a for a in averages if isinstance(f := a.metric.formula, OfRanking) and f.measure_each]
    if model_rows.matrix is None:
        for average in areas:
            average.reason = "no-scores" if _has_both_sides(model_rows).any() else average.reason
    elif may_rank and model_rows.rows <= _MOST_RANKED_ROWS:
        _fill_areas(model_rows, areas)
    else:
        areas = []
    return [*of_outcomes, *areas]


def _has_both_sides(model_rows: ModelRows) -> Bools:
    return (model_rows.class_counts > 0) & (model_rows.class_counts < model_rows.rows)


def _add_terms(average: Average, flagged: Floats, **columns: Any) -> None:
    assert average.metric.binary and average.metric.binary.no_skill
    no_skill = map(average.metric.binary.no_skill, columns["share"].tolist(), flagged.tolist())
    columns["no_skill"] = list(no_skill)
    table = np.zeros((len(flagged), len(ClassTerm._fields)))
    for name, values in columns.items():
        table[:, ClassTerm._fields.index(name)] = values
    average.terms.append(table)


def _numbers(found: ClassEstimates) -> dict[str, Floats]:
    return {name: values for name, values in found._asdict().items() if name != "effects"}


class _Answers:
    """Each pair of a row and a class that is no true negative, with its outcome."""

    def __init__(self, model_rows: ModelRows) -> None:
        truth, decided, size = model_rows.truth, model_rows.decided, len(model_rows.classes)
        assert decided is not None
        self._size, self._is_multilabel = len(truth), truth.ndim == 2
        self._rows: Ints
        if self._is_multilabel:
            self._rows, self._classes = pairs = np.divmod(np.flatnonzero(truth | decided), size)
            self._cells = np.where(truth[pairs], np.where(decided[pairs], _TP, _FN), _FP)
        else:
            alarms = np.flatnonzero((decided != truth) & (decided < size))
            self._rows = np.append(np.arange(len(truth)), alarms)
            self._classes = np.append(truth, decided[alarms]).astype(np.intp)
            self._cells = np.append(np.where(decided == truth, _TP, _FN), np.full(len(alarms), _FP))
        counts = np.bincount(4 * self._classes + self._cells, minlength=4 * size).reshape(-1, 4)
        counts[:, _TN] = self._size - counts.sum(axis=1)
        self._counts: Floats = counts.astype(float)

    def fill(self, average: Average, only_in_truth: bool) -> None:
        formula, counts = average.metric.formula, self._counts
        assert isinstance(formula, Share | FScore)
        positives, involved = counts[:, _TP] + counts[:, _FN], self._size - counts[:, _TN]
        counted = (positives if only_in_truth else involved + self._is_multilabel) > 0
        is_lone = positives == 1 if only_in_truth else (involved == 1) & (not self._is_multilabel)
        is_defined = counted & (counts @ formula.share.whole > 0)
        if (counted & ~is_defined).any():
            average.reason = formula.share.if_empty
        found = ClassEstimates._make([*np.zeros((5, len(counts))), np.zeros(counts.shape)])
        for everywhere, own in zip(found, formula.measure_each(counts[is_defined]), strict=True):
            everywhere[is_defined] = own
        bias, unseen, weighted_bias = of_each_class(formula, counts, found)
        share = positives / self._size
        columns = _numbers(found) | {
            "share": share,
            "is_lone": is_lone,
            "is_defined": is_defined,
            "could_be_one": ~is_defined & (formula.share.if_empty == "no-predicted-positives"),
            "bias": bias,
            "unseen_variance": unseen,
            "weighted_bias": weighted_bias,
        }
        flagged = is_defined * (counts[:, _TP] + counts[:, _FP]) / self._size
        _add_terms(average, flagged[counted], **{k: own[counted] for k, own in columns.items()})
        average.effects += self._by_row(found.effects)
        average.weighted_effects += self._by_row(found.effects * share[:, None])
        members = self._cells != _FP
        average.add_members(self._rows[members], found.value[self._classes[members]])

    def _by_row(self, effects: Floats) -> Floats:
        beyond = (effects - effects[:, [_TN]])[self._classes, self._cells]
        return np.asarray(np.bincount(self._rows, beyond, self._size) + effects[:, _TN].sum())


def _fill_areas(model_rows: ModelRows, averages: Sequence[Average]) -> None:
    assert model_rows.matrix
    truth, size = model_rows.truth, model_rows.rows
    ranked, step = np.flatnonzero(_has_both_sides(model_rows)), max(1, 2 * CHUNK // size)
    for start in range(0, len(ranked) if averages else 0, step):
        classes = ranked[start : start + step]
        members = truth.T[classes] if truth.ndim == 2 else classes[:, None] == truth
        placed = ClassPlacements.of(model_rows.matrix.lines(classes), members)
        share, (lines, member_rows) = placed.positives / size, np.nonzero(members)
        for average in averages:
            formula = average.metric.formula
            assert isinstance(formula, OfRanking) and formula.measure_each
            found = formula.measure_each(placed)
            marks = {"is_lone": placed.positives == 1, "is_defined": True}
            _add_terms(average, 0 * share, share=share, **marks, **_numbers(found))
            weighted = found.effects * share[:, None]
            average.effects += np.bincount(placed.rows.ravel(), found.effects.ravel(), size)
            average.weighted_effects += np.bincount(placed.rows.ravel(), weighted.ravel(), size)
            average.add_members(member_rows, found.value[lines])
