"""The verdict: does accuracy hide a failure on a rare class? Its cut-offs live here alone."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from reportgen.analysis.inference.influence import Cells
from reportgen.analysis.inference.intervals import SIGNIFICANCE, Proportion, unpack
from reportgen.analysis.metrics.formulas import NO_DECISIONS
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.predictions import Floats
from reportgen.results.evaluation import NEGATION, Minority, Paradox, Risk

# These define the verdict, and are not fitted. tests/commands/cases.toml holds the cases that they
# must tell apart.
MINORITY_SIZE = 0.5  # at most this share of the largest class
POOL_BELOW_ROWS = 10
MOSTLY_MISSED = 0.5  # recall
RECALL_GAP = 0.25  # accuracy above a minority's recall
BALANCED_GAP = 0.05  # accuracy above balanced accuracy
_ROUNDING = 1e-9  # so that a figure exactly on a cut-off falls the same way under any weights

_WORST_FIRST = get_args(Risk)


def judge_model(model_rows: ModelRows) -> Paradox:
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
    """A label that cannot be judged does not hide the verdict on those that can."""
    judged = [verdict for verdict in verdicts if verdict.risk != "unknown"] or verdicts

    def rank(verdict: Paradox) -> tuple[int, float]:
        recall = verdict.minority.recall.value if verdict.minority else verdict.accuracy
        return _WORST_FIRST.index(verdict.risk), recall or 0.0

    return min(judged, key=rank)


def class_recall(hits: Cells, classes: Sequence[int]) -> Proportion:
    chosen = np.asarray(classes)
    return Proportion(hits, _marks(hits, 2 * chosen + 1), _marks(hits, 2 * chosen, 2 * chosen + 1))


def _marks(hits: Cells, *cells: object) -> Floats:
    marks = np.zeros(len(hits.rows))
    for chosen in cells:
        marks[np.asarray(chosen)] = 1.0
    return marks


def judge(hits: Cells, labels: Sequence[str]) -> Paradox:
    wrong, right = hits.weight[0::2], hits.weight[1::2]
    sizes = wrong + right
    present = np.flatnonzero(sizes)
    if len(present) < 2:
        return Paradox(risk="unknown", reason="one-class")
    majority = int(max(present, key=lambda index: (sizes[index], -right[index])))
    accuracy = float(right.sum() / sizes.sum())
    balanced = float(np.mean(right[present] / sizes[present]))
    minorities = _minorities(hits, labels, sizes)
    p_value = _beats_majority(hits, majority, [int(i) for i in present if i != majority])

    def hides(minority: Minority) -> bool:
        recall, _, high = unpack(minority.recall)
        return recall < MOSTLY_MISSED - _ROUNDING and lags(minority) and high < accuracy

    def lags(minority: Minority) -> bool:
        return accuracy - unpack(minority.recall)[0] >= RECALL_GAP - _ROUNDING

    hidden = [minority for minority in minorities if hides(minority)]
    risk: Risk
    if hidden and accuracy - balanced >= BALANCED_GAP - _ROUNDING:
        risk, reason, minorities = "high", "minority-missed", hidden
    elif any(lags(minority) for minority in minorities):
        risk, reason = "moderate", "minority-lags"
    elif minorities and p_value > SIGNIFICANCE:
        risk, reason = "moderate", "no-gain-over-majority"
    else:
        risk, reason = "low", "minority-found" if minorities else "no-minority"
    return Paradox(
        risk=risk,
        reason=reason,
        accuracy=accuracy,
        majority_label=labels[majority],
        majority_rate=sizes[majority] / sizes.sum(),
        minority=min(minorities, key=lambda m: (m.recall.value, -m.rows), default=None),
        p_value=p_value,
    )


def _minorities(hits: Cells, labels: Sequence[str], sizes: Floats) -> list[Minority]:
    found, rows = hits.rows[1::2], hits.rows[0::2] + hits.rows[1::2]
    small = (sizes > 0) & (sizes <= sizes.max() * MINORITY_SIZE * (1 + _ROUNDING))
    pools = [[int(index)] for index in np.flatnonzero(small & (rows >= POOL_BELOW_ROWS))]
    pools.append(np.flatnonzero(small & (rows < POOL_BELOW_ROWS)).tolist())
    return [
        Minority(
            labels=tuple(labels[index] for index in pool),
            rows=int(rows[pool].sum()),
            found=int(found[pool].sum()),
            share=sizes[pool].sum() / sizes.sum(),
            recall=class_recall(hits, pool).estimate,
        )
        for pool in pools
        if pool
    ]


def _beats_majority(hits: Cells, majority: int, others: list[int]) -> float:
    """Exact one-sided McNemar test, on the rows that only one of the two gets right."""
    gained = _marks(hits, 2 * np.array(others) + 1)
    wins = Proportion(hits, gained, gained + _marks(hits, 2 * majority))
    return wins.p_value_above(0.5) if wins.total else 1.0
