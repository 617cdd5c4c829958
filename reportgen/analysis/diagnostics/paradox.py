"""The verdict: does accuracy hide a failure on a rare class? Its cut-offs live here alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np
from scipy import special

from reportgen.analysis.inference.influence import Cells
from reportgen.analysis.inference.intervals import ONE_SIDED, SIGNIFICANCE, Proportion, unpack
from reportgen.analysis.metrics.formulas import NO_DECISIONS
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.predictions import Bools, Floats, Ints
from reportgen.results.data import NEGATION
from reportgen.results.estimates import Minority, Paradox, Risk
from reportgen.results.labelling import UNLABELLED_STRATUM

# These define the verdict, and are not fitted. tests/commands/cases.toml holds the cases that they
# must tell apart.
MINORITY_SIZE = 0.5  # at most this share of the largest class
MOSTLY_MISSED = 0.5  # recall
RECALL_GAP = 0.25  # accuracy above a minority's recall
BALANCED_GAP = 0.05  # accuracy above balanced accuracy
# The first three, eased. What meets only these is moderate, so that high never borders on low.
SMALLER_SIZE, _NEARLY_MISSED, _NEAR_GAP = 0.8, 0.55, 0.2
HANDFUL = 10  # rows; a class with fewer says little by itself
_TAIL_MARGIN = 20  # times the evidence, since one row can move a whole class into or out of a tail
_ROUNDING = 1e-9  # so that a figure exactly on a cut-off falls the same way under any weights

_WORST_FIRST = get_args(Risk)


def negatives_are_rare(base_rate: float) -> bool:
    return 1 - base_rate <= SMALLER_SIZE * base_rate + _ROUNDING


def judge_model(model_rows: ModelRows) -> Paradox:
    if model_rows.seen:
        return Paradox(risk="unknown", reason=UNLABELLED_STRATUM)
    if model_rows.task == "multilabel":
        verdicts = [
            judge_label(model_rows.one_vs_rest(i), name)
            for i, name in enumerate(model_rows.classes)
        ]
        return worst(verdicts)
    if model_rows.decided is None:
        return Paradox(risk="unknown", reason=NO_DECISIONS)
    return judge(model_rows.hits, model_rows.classes)


def judge_label(binary: OneVsRest, label: str) -> Paradox:
    if binary.flagged is None:
        return Paradox(risk="unknown", reason=NO_DECISIONS, label=label)
    return judge(binary.cells, (NEGATION + label, label)).model_copy(update={"label": label})


def worst(verdicts: Sequence[Paradox]) -> Paradox:
    """
    Returns the worst label's verdict. A label that cannot be judged does not hide the verdict on
    those that can. As with classes, a stray few among many labels do not make the whole model's
    risk high.
    """
    judged = [verdict for verdict in verdicts if verdict.risk != "unknown"] or verdicts

    def recall(verdict: Paradox) -> float:
        return (verdict.minority.recall.value if verdict.minority else verdict.accuracy) or 0.0

    weakest = min(judged, key=lambda verdict: (_WORST_FIRST.index(verdict.risk), recall(verdict)))
    # By the upper bounds, since these labels were picked for their low recall.
    lost = sum(
        (item.accuracy or 0) - unpack(item.minority.recall)[2]
        for item in judged
        if item.risk == "high" and item.minority
    )
    if weakest.risk == "high" and not weighs(lost, len(judged)):
        return weakest.model_copy(update={"risk": "moderate", "reason": "minority-lags"})
    return weakest


def weighs(lost: float, classes: int) -> bool:
    """True if so much recall, summed over some classes, makes a wide gap in the mean of all."""
    return lost / classes >= BALANCED_GAP - _ROUNDING


def class_recall(hits: Cells, classes: Sequence[int] | Ints) -> Proportion:
    chosen = np.asarray(classes)
    return Proportion(hits, _marks(hits, 2 * chosen + 1), _marks(hits, 2 * chosen, 2 * chosen + 1))


def _marks(hits: Cells, *cells: object) -> Floats:
    marks = np.zeros(len(hits.rows))
    for chosen in cells:
        marks[np.asarray(chosen)] = 1.0
    return marks


def _chance_of_so_few(found: Floats | float, rows: Floats | float, recall: float) -> Floats:
    """Returns the exact binomial chance of finding no more, if the true recall were this."""
    missed = rows - found
    chance = special.betainc(np.maximum(missed, _ROUNDING), found + 1, 1 - recall)
    return np.where(missed > _ROUNDING, chance, 1.0)


@dataclass(frozen=True, eq=False)
class _SmallClasses:
    """
    What accuracy might hide: each smaller class alone, and each tail, which is all the classes up
    to some size. Each is a span of `classes`, and every array has one entry for each.
    """

    hits: Cells
    accuracy: float
    classes: Ints  # the smallest first
    starts: Ints
    ends: Ints
    size: Floats  # of its largest class, as a share of the largest of all

    @classmethod
    def of(cls, hits: Cells, sizes: Floats, accuracy: float) -> "_SmallClasses":
        relative = (sizes / sizes.max()).round(12)
        smaller = np.flatnonzero((sizes > 0) & (relative <= SMALLER_SIZE + _ROUNDING))
        classes = smaller[np.argsort(relative[smaller], kind="stable")]
        alone = np.arange(len(classes))
        tail_ends = np.flatnonzero(np.diff(relative[classes], append=np.inf)) + 1
        tail_ends = tail_ends[tail_ends > 1]
        starts = np.concatenate([alone, np.zeros_like(tail_ends)])
        ends = np.concatenate([alone + 1, tail_ends])
        return cls(hits, accuracy, classes, starts, ends, relative[classes][ends - 1])

    def _total(self, of_class: Floats) -> Floats:
        """Returns each one's sum over its classes."""
        values = of_class[self.classes]
        return np.where(self.is_tail, np.cumsum(values)[self.ends - 1], values[self.ends - 1])

    def members(self, index: int) -> Ints:
        return np.sort(self.classes[self.starts[index] : self.ends[index]])

    @cached_property
    def is_tail(self) -> Bools:
        return self.ends - self.starts > 1

    @cached_property
    def is_minority(self) -> Bools:
        return self.size <= MINORITY_SIZE + _ROUNDING

    @cached_property
    def rows(self) -> Floats:
        return self._total(self.hits.rows[0::2] + self.hits.rows[1::2])

    @cached_property
    def recall(self) -> Floats:
        right = self._total(self.hits.weight[1::2])
        return right / (right + self._total(self.hits.weight[0::2]))

    @cached_property
    def lost(self) -> Floats:
        """How far its classes' recalls fall below accuracy, summed."""
        wrong, right = self.hits.weight[0::2], self.hits.weight[1::2]
        return self._total(self.accuracy - right / np.where(right, wrong + right, 1))

    def lags(self, gap: float, under: float = np.inf) -> Bools:
        return (self.accuracy - self.recall >= gap - _ROUNDING) & (self.recall < under - _ROUNDING)

    def clear(self, chosen: Bools, strictly: bool = False) -> list[int]:
        """
        Returns the classes that are too far below accuracy for luck, allowing for their number, and
        then the most telling tail, if it is too. `strictly`, no one row may decide it.
        """
        if not chosen.any():
            return []
        tails = np.count_nonzero(self.is_tail) * (_TAIL_MARGIN if strictly else 1)
        spare_rows = int(strictly)
        level = ONE_SIDED / np.where(self.is_tail, tails, len(self.classes))

        def is_clear(index: int) -> bool:
            rows = self.rows[index]
            if not self.hits.design.plain:
                rows = min(rows, class_recall(self.hits, self.members(index)).rows)
            found = self.recall[index] * rows + spare_rows
            return bool(_chance_of_so_few(found, rows, self.accuracy) <= level[index])

        # Counting every row as independent rules most out, without a pass over the rows for each.
        chances = _chance_of_so_few(self.recall * self.rows + spare_rows, self.rows, self.accuracy)
        hopeful = chosen & (chances <= level)
        tail = self.most_telling(np.flatnonzero(hopeful & self.is_tail).tolist())
        tried = np.flatnonzero(hopeful & ~self.is_tail).tolist() + ([] if tail is None else [tail])
        return list(filter(is_clear, tried))

    def most_telling(self, indexes: Sequence[int]) -> int | None:
        """Returns the one that is most standard errors below accuracy."""
        lead = ((self.accuracy - self.recall) * np.sqrt(self.rows)).round(9)
        return max(indexes, key=lead.__getitem__, default=None)

    def weakest(self, indexes: Sequence[int]) -> int | None:
        recall = self.recall.round(12)
        return min(indexes, key=lambda i: (recall[i], -self.rows[i]), default=None)


def judge(hits: Cells, labels: Sequence[str]) -> Paradox:
    """Returns the verdict on the wrong and right rows of each class, as `hit_cells` has them."""
    wrong, right = hits.weight[0::2], hits.weight[1::2]
    sizes = wrong + right
    present = np.flatnonzero(sizes)
    if len(present) < 2:
        return Paradox(risk="unknown", reason="one-class")
    majority = int(max(present, key=lambda index: (sizes[index], -right[index])))
    accuracy = float(right.sum() / sizes.sum())
    balanced = float(np.mean(right[present] / sizes[present]))
    p_value = _beats_majority(hits, majority, [int(i) for i in present if i != majority])
    suspects = _SmallClasses.of(hits, sizes, accuracy)

    risk: Risk
    if accuracy - balanced >= BALANCED_GAP - _ROUNDING and (
        hidden := _hidden(suspects, len(present))
    ):
        risk, reason, named = "high", "minority-missed", _to_blame(suspects, hidden, len(present))
    elif lagging := _lagging(suspects):
        risk, reason = "moderate", "minority-lags"
        named = _to_blame(suspects, lagging, len(present))
    elif (named := _to_show(suspects)) is not None and p_value > SIGNIFICANCE:
        risk, reason = "moderate", "no-gain-over-majority"
    else:
        risk, reason = "low", "no-minority" if named is None else "minority-found"
    return Paradox(
        risk=risk,
        reason=reason,
        accuracy=accuracy,
        majority_label=labels[majority],
        majority_rate=sizes[majority] / sizes.sum(),
        minority=None if named is None else _minority(hits, labels, suspects.members(named)),
        p_value=p_value,
    )


def _hidden(suspects: _SmallClasses, classes: int) -> list[int]:
    """Returns the minorities that are mostly missed, if together they are enough of the classes."""
    missed = suspects.is_minority & suspects.lags(RECALL_GAP, under=MOSTLY_MISSED)
    # Of many tails, one may dip under the cut-off by luck, so a tail must clear a standard error.
    missed &= ~suspects.is_tail | (
        (suspects.lost / classes >= BALANCED_GAP - _ROUNDING)
        & (suspects.recall + 0.5 / np.sqrt(suspects.rows) < MOSTLY_MISSED)
    )
    clear = suspects.clear(missed, strictly=True)
    is_enough = suspects.is_tail[clear].any() or weighs(suspects.lost[clear].sum(), classes)
    return clear if is_enough else []


def _lagging(suspects: _SmallClasses) -> list[int]:
    far_behind = suspects.is_minority & suspects.lags(RECALL_GAP)
    return suspects.clear(far_behind | suspects.lags(_NEAR_GAP, under=_NEARLY_MISSED))


def _to_blame(suspects: _SmallClasses, guilty: Sequence[int], classes: int) -> int | None:
    """Returns one class if it could bear the verdict alone: a name says more than a count."""
    alone = [
        index
        for index in guilty
        if not suspects.is_tail[index] and suspects.rows[index] >= HANDFUL
        if weighs(suspects.lost[index], classes)
    ]
    return suspects.weakest(alone) if alone else suspects.most_telling(guilty)


def _to_show(suspects: _SmallClasses) -> int | None:
    """Returns the weakest minority, or all together where that one would only show its luck."""
    minorities = np.flatnonzero(suspects.is_minority)
    if not len(minorities):
        return None
    weakest = suspects.weakest(minorities[~suspects.is_tail[minorities]].tolist())
    is_luck = suspects.rows[weakest] < HANDFUL or suspects.lags(RECALL_GAP)[weakest]
    return int(minorities[-1]) if is_luck else weakest


def _minority(hits: Cells, labels: Sequence[str], classes: Ints) -> Minority:
    recall = class_recall(hits, classes)
    return Minority(
        labels=tuple(labels[index] for index in classes),
        rows=int(hits.rows @ recall.denominator),
        found=int(hits.rows @ recall.numerator),
        share=recall.total / hits.weight.sum(),
        recall=recall.estimate,
    )


def _beats_majority(hits: Cells, majority: int, others: list[int]) -> float:
    """Returns McNemar's exact one-sided p-value against always giving the majority class."""
    gained = _marks(hits, 2 * np.array(others) + 1)
    wins = Proportion(hits, gained, gained + _marks(hits, 2 * majority))
    return wins.p_value_above(0.5) if wins.total else 1.0
