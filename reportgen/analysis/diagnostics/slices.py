"""Each subgroup's own results, and the test of whether one is served worse than the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from reportgen.analysis.diagnostics import paradox
from reportgen.analysis.inference.design import Design
from reportgen.analysis.inference.differences import fisher_greater
from reportgen.analysis.inference.influence import Cells
from reportgen.analysis.inference.intervals import Proportion, holm
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.metrics.scorecard import score
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.predictions import Bools, Partition
from reportgen.results.estimates import Paradox
from reportgen.results.parts import Slice

SMALL_ROWS = 30  # below it, an accuracy's interval can be wider than ±17 points
SMALL_CLASS = 10  # below it, a recall's can be wider than ±26
_WIDE_GAP, _LEAST_GAP = 0.1, 0.01  # in error rate; the narrow one counts if it doubles the errors


@dataclass(frozen=True)
class Gap:
    """How often one class's rows are missed inside a slice and outside it."""

    where: dict[str, str]
    label: str
    rows: int
    missed: int
    inside: float
    outside: float
    p_adjusted: float = 1.0


def is_far_worse(errors: float, elsewhere: float) -> bool:
    excess = errors - elsewhere
    return excess >= _WIDE_GAP or (excess >= _LEAST_GAP and errors >= 2 * elsewhere)


def rate_of(model_rows: ModelRows, label: str) -> Literal["recall", "false_positive_rate"]:
    """The metric that readers know a class's errors by."""
    positive = model_rows.positive
    is_negative = positive is not None and label != model_rows.classes[positive]
    return "false_positive_rate" if is_negative else "recall"


def ranking_weight(part: Slice) -> float:
    """How much a part's ROC-AUC counts in a mean: about as much as the rows of its rarer side."""
    largest = min(max(part.class_counts), part.rows - 1)
    return max(1, largest) * (part.rows - largest) / part.rows


def two_sides(events: Bools, inside: Bools, design: Design) -> tuple[Proportion, Proportion]:
    """The share of rows with the event, inside and outside."""
    cells = Cells.from_codes(2 * inside.view(np.int8) + events, 4, design)
    within, is_event = np.array([0.0, 0, 1, 1]), np.array([0.0, 1, 0, 1])
    first, second = (Proportion(cells, is_event * side, side) for side in (within, 1 - within))
    return first, second


def measure_slices(
    model_rows: ModelRows, partitions: Sequence[Partition], metrics: Sequence[Metric]
) -> tuple[tuple[Slice, ...], list[Gap]]:
    slices: list[Slice] = []
    gaps: list[Gap] = []
    for partition in partitions:
        by_code = {
            int(partition.codes[rows[0]]): measure_part(model_rows.subset(rows), where, metrics)
            for where, rows in partition.parts()
        }
        slices += by_code.values()
        gaps += _gaps(
            model_rows, partition, {code: s for code, s in by_code.items() if not s.small}
        )
    adjusted = holm([gap.p_adjusted for gap in gaps])
    return tuple(slices), [
        replace(gap, p_adjusted=p) for gap, p in zip(gaps, adjusted, strict=True)
    ]


def measure_part(model_rows: ModelRows, where: dict[str, str], metrics: Sequence[Metric]) -> Slice:
    if model_rows.design.groups is not None:
        model_rows = replace(model_rows, design=model_rows.design.renumbered())
    counts, binary = model_rows.class_counts, model_rows.task == "binary"
    small = model_rows.rows < SMALL_ROWS or (binary and counts.min() < SMALL_CLASS)
    return Slice(
        where=where,
        rows=model_rows.rows,
        class_counts=tuple(counts.tolist()),
        base_rate=model_rows.binary.base_rate if binary else None,
        small=bool(small),
        outcomes=model_rows.binary.outcomes if binary else None,
        metrics={key: item.estimate for key, item in score(model_rows, metrics).items()},
        paradox=Paradox(risk="unknown", reason="small")
        if small
        else paradox.judge_model(model_rows),
    )


def class_rows(model_rows: ModelRows) -> Iterator[tuple[str, Bools, Bools]]:
    """Each class's name, its rows and which of those were missed."""
    assert model_rows.decided is not None
    for index, label in enumerate(model_rows.classes):
        if model_rows.task == "multilabel":
            rows = model_rows.truth[:, index]
            yield label, rows, ~model_rows.decided[rows, index]
        else:
            rows = model_rows.truth == index
            is_negative = rate_of(model_rows, label) != "recall"  # only an alarm is a false alarm
            said = model_rows.decided[rows]
            yield label, rows, said == model_rows.positive if is_negative else said != index


def _gaps(model_rows: ModelRows, partition: Partition, judged: dict[int, Slice]) -> Iterator[Gap]:
    """Classes are compared one by one, since accuracy also moves with a slice's mix of classes."""
    if model_rows.decided is None:
        return
    size = len(partition.values)
    is_miss = np.tile([0.0, 1.0], size)
    for label, rows, missed in class_rows(model_rows):
        codes = 2 * partition.codes[rows].astype(np.int32) + missed
        cells = Cells.from_codes(codes, 2 * size, model_rows.design.subset(rows))
        sizes = cells.rows[0::2] + cells.rows[1::2]
        is_enough = (np.minimum(sizes, sizes.sum() - sizes) >= SMALL_CLASS).tolist()
        for code, item in judged.items():
            if not is_enough[code]:
                continue
            within = np.repeat(np.arange(size) == code, 2).astype(np.float64)
            inside, outside = (Proportion(cells, is_miss * m, m) for m in (within, 1 - within))
            yield Gap(
                item.where,
                label,
                int(cells.rows @ within),
                int(cells.rows[2 * code + 1]),
                inside.value,
                outside.value,
                fisher_greater(inside, outside),
            )
