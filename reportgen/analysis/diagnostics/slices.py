"""Each subgroup's own results, and the test of whether one is served worse than the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from reportgen.analysis.diagnostics import paradox
from reportgen.analysis.diagnostics.expectation import Expectation
from reportgen.analysis.inference.design import Design
from reportgen.analysis.inference.differences import fisher_greater
from reportgen.analysis.inference.influence import Cells
from reportgen.analysis.inference.intervals import ONE_SIDED, Proportion, estimates_of, holm
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.metrics.scorecard import score
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.predictions import Bools, Partition
from reportgen.results.estimates import Paradox
from reportgen.results.parts import Slice

SMALL_ROWS = 30  # below it, an accuracy's interval can be wider than ±17 points
SMALL_CLASS = 10  # below it, a recall's can be wider than ±26
_MOST_EXPLAINED = 5  # of a column's gaps; a finding names no more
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
    expected: bool | None = None  # by the model's own scores
    expected_rate: float | None = None

    @property
    def is_clear(self) -> bool:
        return self.p_adjusted <= ONE_SIDED and is_far_worse(self.inside, self.outside)


def is_far_worse(errors: float, elsewhere: float) -> bool:
    excess = errors - elsewhere
    return excess >= _WIDE_GAP or (excess >= _LEAST_GAP and errors >= 2 * elsewhere)


def rate_of(model_rows: ModelRows, label: str) -> Literal["recall", "false_positive_rate"]:
    """Returns the metric that readers know a class's errors by."""
    positive = model_rows.positive
    is_negative = positive is not None and label != model_rows.classes[positive]
    return "false_positive_rate" if is_negative else "recall"


def ranking_weight(part: Slice) -> float:
    """Returns a part's weight in a mean of ROC-AUCs: about the rows of its rarer side."""
    largest = min(max(part.class_counts), part.rows - 1)
    return max(1, largest) * (part.rows - largest) / part.rows


def shares_inside_and_outside(
    events: Bools, inside: Bools, design: Design
) -> tuple[Proportion, Proportion]:
    """Returns the share of rows with the event, inside and outside."""
    cells = Cells.from_codes(2 * inside.view(np.int8) + events, 4, design)
    within, is_event = np.array([0.0, 0, 1, 1]), np.array([0.0, 1, 0, 1])
    first, second = (Proportion(cells, is_event * side, side) for side in (within, 1 - within))
    return first, second


def measure_slices(
    model_rows: ModelRows,
    partitions: Sequence[Partition],
    metrics: Sequence[Metric],
    known: Sequence[Slice] = (),
) -> tuple[tuple[Slice, ...], list[Gap]]:
    """
    Returns the slices, and their gaps. Those that the model's own output defines have none.
    Slices that are `known` from another threshold are not measured again, but their gaps are.
    """
    earlier = iter(known)
    measured = [
        {
            int(partition.codes[rows[0]]): next(earlier, None)
            or measure_part(model_rows.subset(rows), where, metrics)
            for where, rows in partition.parts()
        }
        for partition in partitions
    ]
    divisions = list(zip(partitions, measured, strict=True))
    found = [list(_gaps(model_rows, *own, is_tested=False)) for own in divisions]
    # Only a wide gap can be clear, so without one the tests, which are slow, would go unread.
    if any(is_far_worse(gap.inside, gap.outside) for own in found for gap in own):
        found = [list(_gaps(model_rows, *own, is_tested=True)) for own in divisions]
    slices, gaps = list[Slice](), list[Gap]()
    expectation = Expectation.of(model_rows) if partitions else None
    for (partition, by_code), own in zip(divisions, found, strict=True):
        own.sort(key=lambda gap: gap.outside - gap.inside)
        widest = [at for at, gap in enumerate(own) if gap.is_clear][:_MOST_EXPLAINED]
        for at in widest:
            own[at] = _beside_the_scores(own[at], partition, expectation)
        # An outage that gives one region a score of its own sorts the rows too, but unexpectedly.
        by_output = all(own[at].expected is not False for at in widest) and any(
            _follows_the_output(model_rows, partition, at) for at in range(len(partition.columns))
        )
        slices += (item.model_copy(update={"by_output": by_output}) for item in by_code.values())
        gaps += () if by_output else own
    adjusted = holm([gap.p_adjusted for gap in gaps])
    return tuple(slices), [
        replace(gap, p_adjusted=p) for gap, p in zip(gaps, adjusted, strict=True)
    ]


def _beside_the_scores(gap: Gap, partition: Partition, expectation: Expectation | None) -> Gap:
    """Returns the gap, with whether the model's own scores expect it."""
    if not expectation:
        return gap
    inside = partition.codes == partition.values.index(tuple(gap.where.values()))
    due = expectation.gap(expectation.model_rows.classes.index(gap.label), inside)
    return replace(gap, expected=due.p_value > ONE_SIDED, expected_rate=due.rate)


def _follows_the_output(model_rows: ModelRows, partition: Partition, column: int) -> bool:
    """True if a column's values are the model's answers, or each hold a range of its scores."""
    names, of_slice = np.unique([own[column] for own in partition.values], return_inverse=True)
    codes, classes = of_slice[partition.codes], model_rows.classes
    if not np.ptp(codes):
        return False
    answers = np.array([classes.index(name) if name in classes else -1 for name in names])
    if model_rows.decided is not None and np.array_equal(answers[codes], model_rows.decided):
        return True
    scores = model_rows.confidence if model_rows.scores is None else model_rows.scores
    if model_rows.matrix and model_rows.task == "multiclass":
        scores = model_rows.top_answer.scores
    if scores is None:
        return False
    lows, highs = np.full(len(names), np.inf), np.full(len(names), -np.inf)
    np.minimum.at(lows, codes, scores)
    np.maximum.at(highs, codes, scores)
    order = np.argsort(lows)[: np.isfinite(lows).sum()]
    return bool((highs[order[:-1]] < lows[order[1:]]).all())


def measure_part(model_rows: ModelRows, where: dict[str, str], metrics: Sequence[Metric]) -> Slice:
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
        metrics=estimates_of(score(model_rows, metrics)),
        paradox=Paradox(risk="unknown", reason="small")
        if small
        else paradox.judge_model(model_rows),
    )


def errors_of(model_rows: ModelRows, index: int) -> tuple[str, Bools, Bools]:
    """Returns a class's name, its rows and which of those were missed."""
    assert model_rows.decided is not None
    label, rows = model_rows.classes[index], model_rows.members(index)
    if model_rows.task == "multilabel":
        return label, rows, ~model_rows.decided[rows, index]
    is_negative = rate_of(model_rows, label) != "recall"  # only an alarm is a false alarm
    said = model_rows.decided[rows]
    return label, rows, said == model_rows.positive if is_negative else said != index


def class_rows(model_rows: ModelRows) -> Iterator[tuple[str, Bools, Bools]]:
    return (errors_of(model_rows, index) for index in range(len(model_rows.classes)))


def _gaps(
    model_rows: ModelRows, partition: Partition, slices: dict[int, Slice], is_tested: bool
) -> Iterator[Gap]:
    """Yields each class's gap in each slice. Accuracy's would also move with the class mix."""
    if model_rows.decided is None:
        return
    size = len(partition.values)
    is_miss = np.tile([0.0, 1.0], size)
    for label, rows, missed in class_rows(model_rows):
        codes = 2 * partition.codes[rows].astype(np.int32) + missed
        cells = Cells.from_codes(codes, 2 * size, model_rows.design.subset(rows))
        sizes = cells.rows[0::2] + cells.rows[1::2]
        is_enough = (np.minimum(sizes, sizes.sum() - sizes) >= SMALL_CLASS).tolist()
        for code, item in slices.items():
            if item.small or not is_enough[code]:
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
                fisher_greater(inside, outside) if is_tested else 1.0,
            )
