"""Finds the columns that explain why examples repeat, such as a model's or a seed's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from reportgen.loader.structure.coordinates import (
    AxisColumn,
    RowAxis,
    unnamed_candidates,
    with_unnamed,
)
from reportgen.loader.structure.examples import (
    FEWEST_UNNAMED,
    NEARLY_ALL,
    ExampleIds,
    ids_by_period,
    ids_by_place,
    ids_by_stretch,
    ids_by_values,
    repeating_ids,
)
from reportgen.loader.structure.survey import FileSurvey, IdClue
from reportgen.loader.table.codes import Codes, ColumnLevels, crossed
from reportgen.loader.table.spelling import is_numeric

_SHARE_OF_TASKS = 0.5  # that examples have on average, since not every truth is known for each


@dataclass(frozen=True, eq=False)
class Repetition:
    """A table's examples, and the models, runs and folds under which they repeat."""

    examples: ExampleIds | None = None
    columns: list[AxisColumn] = field(default_factory=list)  # of models and of runs
    rounds: Codes | None = None  # runs that only the folds show
    folds: AxisColumn | None = None  # that make those rounds

    def copies(self, rows: int) -> Codes:
        """Returns a number for each model and run."""
        return crossed([*(item.codes for item in self.columns), *filter(None, [self.rounds])], rows)

    @cached_property
    def repeats_left(self) -> int:
        codes = self.examples and self.examples.codes
        return (codes * self.copies(len(codes))).repeats if codes else 0

    @property
    def is_whole(self) -> bool:
        """True if it explains the repeats. A few examples may well stand twice in a test set."""
        if not (self.examples and (self.columns or self.rounds)):
            return False
        return self.repeats_left <= (1 - NEARLY_ALL) * len(self.examples.codes)


def explain_repeats(survey: FileSurvey, named: list[AxisColumn]) -> Repetition | ColumnLevels:
    """
    Returns the first explanation that covers all repeats, or else the likeliest.
    If the truths differ under a column, it returns that column, which divides the table.
    """
    unnamed, truth, partial = unnamed_candidates(survey, named), survey.truth, []
    for examples in _candidates(survey, named, bool(named or unnamed)):
        could_cross = examples.is_regular or examples.counted_from_the_start is not None
        if not examples.is_named and (not could_cross or _is_too_few(examples)):
            continue
        may_divide = examples.clue in (IdClue.ID, IdClue.EXAMPLE) or (
            examples.clue in (IdClue.SUBJECT, IdClue.SOME_ID) and not survey.has_unique_id
        )
        may_divide = may_divide and truth is not None and not examples.codes.determines(truth)
        columns = with_unnamed(named, unnamed) if could_cross or may_divide else named
        found, differing = _cross(examples, columns if could_cross else named, truth)
        if may_divide and truth and (tasks := _task_column(found, differing, columns, truth)):
            return tasks.levels
        if (kept := _unless_other_examples(found, differing, truth)) and kept.is_whole:
            return kept
        if kept and not _restarting_column(examples, columns, truth):
            by_name = _unless_other_examples(*_cross(examples, named, truth), truth)
            partial.append(by_name or Repetition(examples))
    return max(partial, key=lambda item: len(item.columns), default=Repetition())


def _candidates(
    survey: FileSurvey, named: list[AxisColumn], has_columns: bool
) -> Iterator[ExampleIds]:
    """Yields what may identify an example, with the likeliest first."""
    truth, is_unique = survey.truth, survey.has_unique_id
    valued = iter(()) if is_unique else ids_by_values(survey)
    yield from repeating_ids(survey.ids.items())
    yield from valued if has_columns else ()
    likely = [item for item in named if item.kind != RowAxis.FOLD]
    plain = [item for item in likely if item.kind == RowAxis.RUN or item.is_asked]
    yield from filter(None, [ids_by_period(truth), ids_by_stretch(truth)] if truth else [])
    for columns in filter(None, (likely, plain)):
        levels = [item.levels for item in columns]
        yield from filter(None, [ids_by_place(truth, levels, bool(plain) and not is_unique)])
    yield from valued


def _is_too_few(examples: ExampleIds) -> bool:
    return examples.clue != IdClue.ORDER and examples.codes.size < FEWEST_UNNAMED


def _cross(
    examples: ExampleIds, columns: Sequence[AxisColumn], truth: Codes | None
) -> tuple[Repetition, list[AxisColumn]]:
    """Returns the columns that the examples repeat under, and those under which truths differ."""
    codes, taken = examples.codes, list[AxisColumn]()
    copies = Codes.constant(len(codes))
    for column in sorted(columns, key=lambda item: item.kind):
        if column.kind == RowAxis.FOLD and (column.is_asked or examples.clue == IdClue.ORDER):
            continue
        finer = copies * column.codes
        is_cut_short = (
            column.kind == RowAxis.RUN and examples.is_named and _has_a_full_run(codes, finer)
        )
        if column.is_asked or (
            finer.size > copies.size and (is_cut_short or _crosses(codes, finer))
        ):
            taken.append(column)
            copies = finer
    found = Repetition(examples, taken)
    # mlr3 numbers the folds of all its repeats as iterations.
    numbering = (c for kind in (RowAxis.FOLD, RowAxis.MAYBE_RUN) for c in columns if c.kind == kind)
    folds = next((item for item in numbering if item not in taken), None)
    if folds and examples.column and (rounds := _rounds_of(codes * copies, folds.codes)):
        found = replace(found, rounds=rounds, folds=folds)
    return found, [item for item in taken if truth and not _keeps_truth(codes, item.codes, truth)]


def _unless_other_examples(
    found: Repetition, differing: list[AxisColumn], truth: Codes | None
) -> Repetition | None:
    """
    Returns the explanation, unless truths differ under one of its columns.
    Between models that is a fault in the file, which the join will name.
    """
    assert found.examples
    if any(not (item.is_asked or item.kind == RowAxis.MODEL) for item in differing):
        return Repetition(found.examples) if found.examples.clue == IdClue.SUBJECT else None
    return None if found.rounds and truth and not found.examples.codes.determines(truth) else found


def _task_column(
    found: Repetition, differing: list[AxisColumn], columns: list[AxisColumn], truth: Codes
) -> AxisColumn | None:
    """
    Returns a column such as `marker`, under whose values most examples come again with other
    truths. Or first one such as `site`, if each of its values has its own examples and markers.
    """
    assert found.examples
    examples, codes = found.examples, found.examples.codes
    unknown = [item for item in columns if item.kind == RowAxis.UNKNOWN]
    # A column that decides the truth would leave each data set one class.
    inners = [item for item in unknown if not item.codes.determines(truth)]
    if (restarting := _restarting_column(examples, columns, truth)) in unknown:
        return restarting
    if found.is_whole:
        return next((item for item in differing if item in inners), None)
    outers = [i for i in unknown if 2 * i.codes.size <= codes.size and codes.determines(i.codes)]

    def room(tasks: Codes, outer: Codes) -> int:
        """Returns the repeats there would be, if each example had every task of its site."""
        of_site = np.bincount(outer.of_row[(outer * tasks).first_rows])
        return int((of_site[outer.of_row[codes.first_rows]] - 1).sum())

    for inner in (item for item in inners if not (codes * item.codes).repeats):
        rooms = {item: room(inner.codes, item.codes) for item in outers}
        rooms[inner] = codes.size * (inner.codes.size - 1)
        best = next(i for i in (inner, *outers) if NEARLY_ALL * rooms[i] <= min(rooms.values()))
        # Numbers that only some examples reach are more likely visits than tasks.
        is_doubtful = _is_too_few(examples) or all(map(is_numeric, inner.levels.values))
        if codes.repeats >= (NEARLY_ALL if is_doubtful else _SHARE_OF_TASKS) * rooms[best]:
            return best
    return None


def _restarting_column(
    examples: ExampleIds, columns: Sequence[AxisColumn], truth: Codes | None
) -> AxisColumn | None:
    """Returns the column under each of whose values a counter starts again, for other examples."""
    codes = examples.codes
    if not truth or examples.counted_from_the_start is None or codes.determines(truth):
        return None
    others = (c for c in columns if c.kind != RowAxis.MODEL and not c.codes.determines(truth))
    settling = (column for column in others if (codes * column.codes).determines(truth))
    return next((column for column in settling if examples.restart_under(column.codes)), None)


def _has_a_full_run(examples: Codes, runs: Codes) -> bool:
    """
    True if one run has nearly every example and none has any twice. Another with fewer was then cut
    short, which the join will name. Seeds that each draw their own test rows have no such run.
    """
    return runs.counts.max() >= NEARLY_ALL * examples.size and not (examples * runs).repeats


def _crosses(examples: Codes, levels: Codes) -> bool:
    """True if nearly every example comes under every level, in the levels' proportions."""
    if len(examples) < (needed := NEARLY_ALL * examples.size * levels.size):
        return False
    cells = examples * levels
    example, level = examples.of_row[cells.first_rows], levels.of_row[cells.first_rows]
    expected = examples.counts[example] * (levels.counts[level] / len(levels))
    in_proportion = np.abs(cells.counts - expected) <= (1 - NEARLY_ALL) * expected
    return bool(np.count_nonzero(in_proportion) >= needed)


def _keeps_truth(examples: Codes, levels: Codes, truth: Codes) -> bool:
    """True if each example has the same mix of truths under every level."""
    if examples.determines(truth):
        return True
    cells = examples * levels
    # Mixes are equal when their means are, for numbers that stand in no simple ratio.
    numbers = np.random.default_rng(0).random(truth.size)[truth.of_row]
    of_cell = np.bincount(cells.of_row, numbers) / cells.counts
    of_example = np.bincount(examples.of_row, numbers) / examples.counts
    return np.allclose(of_cell, of_example[examples.of_row[cells.first_rows]], rtol=0, atol=1e-9)


def _rounds_of(examples: Codes, folds: Codes) -> Codes | None:
    """Returns repeated cross-validation's rounds, each of whose folds hold every example once."""
    rounds = int(examples.counts[0])
    if rounds < 2 or np.any(examples.counts != rounds) or (examples * folds).repeats:
        return None
    filled = np.zeros((rounds, examples.size), dtype=bool)
    of_row = np.empty(len(examples), dtype=np.int64)
    for rows in sorted(folds.parts(), key=lambda part: part[0]):
        members = examples.of_row[rows]
        if not len(free := np.flatnonzero(~filled[:, members].any(axis=1))):
            return None
        filled[free[0], members], of_row[rows] = True, free[0]
    return Codes(of_row, rounds)
