"""Which rows a new model fixed and which it broke. An equal score can hide many of both."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from reportgen.analysis.diagnostics.slices import SMALL_CLASS
from reportgen.analysis.inference.differences import mcnemar, release_difference
from reportgen.analysis.inference.influence import Cells
from reportgen.analysis.inference.intervals import ONE_SIDED, Proportion, holm
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.predictions import Bools, Ints, Partition
from reportgen.results.estimates import Estimate
from reportgen.results.judgement import Change
from reportgen.results.model import ModelResult
from reportgen.results.parts import slice_name

# Cells, in this order: wrong both times, right both times, broken, fixed.
_RIGHT_BEFORE, _RIGHT_AFTER = np.array([0.0, 1, 1, 0]), np.array([0.0, 1, 0, 1])
_FIXED, _CHANGED = np.array([0.0, 0, 0, 1]), np.array([0.0, 0, 1, 1])
_FALL_THAT_MATTERS = 0.02
_Place = tuple[str, tuple[tuple[str, str], ...]]  # a class, and a slice
Tested = tuple[Change, float | None]  # with the p-value of a fall, where it is judged


class Turnover:
    """For each row, whether the old model and the new one were right."""

    def __init__(self, before: Bools, after: Bools, model_rows: ModelRows) -> None:
        self._codes = (before != after).view(np.int8) * np.int8(2) + after.view(np.int8)
        self._design = model_rows.design

    @classmethod
    def of_class(cls, new: ModelRows, old: ModelRows, label: str) -> "Turnover":
        """Returns it for the rows of one class, which are right where they are given that class."""
        assert new.decided is not None and old.decided is not None
        index = new.classes.index(label)
        return cls(old.members(index, old.decided), new.members(index, new.decided), new)

    def cells(self, rows: Bools | Ints | None = None) -> Cells:
        if rows is None:
            return Cells.from_codes(self._codes, 4, self._design)
        return Cells.from_codes(self._codes[rows], 4, self._design.subset(rows))

    def mcnemar_p_value(self, rows: Bools | None) -> float:
        return mcnemar(Proportion(self.cells(rows), _FIXED, _CHANGED))

    def change(self, rows: Bools | Ints | None, label: str | None, where: dict[str, str]) -> Tested:
        """Returns the change on these rows, and for a large enough class the p-value of a fall."""
        cells = self.cells(rows)
        total, weight = int(cells.rows.sum()), float(cells.weight.sum())
        change = Change(
            where=where,
            label=label,
            rows=total,
            fixed=int(cells.rows[3]),
            broken=int(cells.rows[2]),
            before=float(cells.weight @ _RIGHT_BEFORE) / weight,
            after=float(cells.weight @ _RIGHT_AFTER) / weight,
        )
        if label is None or total < SMALL_CLASS:
            return change, None
        broken = Proportion(cells, _CHANGED - _FIXED, _CHANGED)
        return change, broken.p_value_above(0.5) if broken.total else 1.0


def places(
    model_rows: ModelRows, partitions: Sequence[Partition]
) -> Iterator[tuple[str | None, dict[str, str], Ints]]:
    """Yields the class, slice and rows of each slice, each class, and each class in a slice."""
    for partition in partitions:
        yield from ((None, where, rows) for where, rows in partition.parts())
    for index, label in enumerate(model_rows.classes):
        if len(members := np.flatnonzero(model_rows.members(index))):
            yield label, {}, members
            for partition in partitions:
                yield from ((label, where, rows) for where, rows in partition.parts(members))


def paired_changes(
    new: ModelRows, old: ModelRows, partitions: Sequence[Partition]
) -> tuple[Change, ...]:
    """Returns the rows fixed and broken: first among all rows, and then in each of the `places`."""
    if new.decided is None or old.decided is None:
        return ()
    overall = Turnover(old.is_right, new.is_right, new)
    tested = [overall.change(None, None, {})]
    for label, of_label in groupby(places(new, partitions), key=lambda place: place[0]):
        turnover = overall
        if label is not None and new.task == "multilabel":
            turnover = Turnover.of_class(new, old, label)
        tested += [turnover.change(rows, label, where) for _, where, rows in of_label]
    return with_regressions_marked(tested)


def unpaired_changes(
    new: ModelResult, old: ModelResult, positive: str | None
) -> tuple[Change, ...]:
    """Returns each class's change in recall, and of two classes by slice, from stored figures."""

    def recalls(model: ModelResult) -> Iterator[tuple[_Place, tuple[int, Estimate]]]:
        for item in model.classes:
            if item.outcomes:
                rows = item.outcomes.caught + item.outcomes.missed
                yield (
                    (item.label, ()),
                    (rows, model.over_runs(item.label, "recall", item.metrics["recall"])),
                )
        for part in model.slices:
            for item, rows in (
                zip(model.classes, part.class_counts, strict=True) if positive else ()
            ):
                key = "recall" if item.label == positive else "specificity"
                recall = model.over_runs(slice_name(part.where), key, part.metrics[key])
                yield (item.label, tuple(part.where.items())), (rows, recall)

    earlier, tested = dict(recalls(old)), list[Tested]()
    for (label, where), (rows, after) in recalls(new):
        _, before = earlier.get((label, where), (0, Estimate(value=None)))
        if before.value is not None and after.value is not None:
            change = Change(
                where=dict(where), label=label, rows=rows, before=before.value, after=after.value
            )
            tested_change = release_difference(after, before, "higher")
            p_value = tested_change.p_value / 2 if after.value < before.value else 1.0
            tested.append((change, p_value if rows >= SMALL_CLASS else None))
    return with_regressions_marked(tested)


def has_fallen(change: Change) -> bool:
    """True if it fell by two points, or by enough to add half to the errors."""
    return change.before - change.after >= min(_FALL_THAT_MATTERS, (1 - change.before) / 2)


def with_regressions_marked(tested: Sequence[Tested]) -> tuple[Change, ...]:
    """Returns the changes with Holm's p-values, and each clear fall that matters marked."""
    adjusted = iter(holm([p_value for _, p_value in tested if p_value is not None]))

    def judge(change: Change, p_adjusted: float) -> Change:
        regressed = p_adjusted <= ONE_SIDED and has_fallen(change)
        return change.model_copy(update={"p_adjusted": p_adjusted, "regressed": regressed})

    return tuple(change if p is None else judge(change, next(adjusted)) for change, p in tested)
