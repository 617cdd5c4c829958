"""What may identify an example: a column, by its name or its values, or the order of the truth."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np

from reportgen.loader import conventions
from reportgen.loader.roles.candidates import is_row_counter
from reportgen.loader.structure import names
from reportgen.loader.structure.codes import NEARLY_ALL, Codes, Levels, crossed
from reportgen.loader.structure.survey import Survey, is_an_id
from reportgen.loader.table import limits
from reportgen.loader.table.column import Column
from reportgen.loader.table.table import is_unnamed
from reportgen.predictions import Ints

# With fewer examples, ordinary columns can cross by chance. Only a plain name is then believed.
FEWEST_UNNAMED = 10
_MOST_READ = 3  # columns that only their values speak for, since each must be read whole
_FEWEST_IN_ORDER = 20  # rows, for a truth's order to be more than a coincidence
_GLANCE = 4_096  # rows that rule out nearly every period, before all are compared


class Clue(Enum):
    """The strongest first."""

    ID = auto()  # id, row_index, or the option
    EXAMPLE = auto()  # image, question
    SUBJECT = auto()  # patient_id
    SOME_ID = auto()  # store_id may identify examples, or only describe them
    ROW_NUMBER = auto()  # a frame's index, which restarts wherever frames were joined
    VALUES = auto()
    ORDER = auto()


@dataclass(frozen=True, eq=False)
class Examples:
    clue: Clue
    column: Column | None
    codes: Codes

    @property
    def name(self) -> str | None:
        return self.column.name if self.column else None

    @property
    def is_named(self) -> bool:
        return self.clue in (Clue.ID, Clue.EXAMPLE, Clue.SUBJECT)

    @cached_property
    def is_regular(self) -> bool:
        """Whether nearly all come equally often."""
        counts = self.codes.counts
        return bool(np.bincount(counts)[2:].max(initial=0) >= (2 * NEARLY_ALL - 1) * len(counts))

    @cached_property
    def counted_from_the_start(self) -> Ints | None:
        """The values less the first, if they are what counters that restart would give."""
        if not self.column or (values := self.column.whole_numbers) is None:
            return None
        if values.min() not in (0, 1) or values.max() - values.min() + 1 != self.codes.size:
            return None
        steps = (values - values.min()).astype(np.int64)
        counts = np.bincount(steps)
        return steps if np.all(counts[1:] <= counts[:-1]) else None

    def restart_under(self, levels: Codes) -> bool:
        if (steps := self.counted_from_the_start) is None or levels.size >= self.codes.size:
            return False
        return sum(steps[rows].max() + 1 for rows in levels.parts()) == (self.codes * levels).size


def named_columns(survey: Survey) -> list[tuple[Clue, Column]]:
    """The columns whose names speak of examples, with the strongest first."""
    table, settings = survey.table, survey.settings
    if asked := survey.found([settings.id]):
        return [(Clue.ID, table[asked.pop()])]

    def clue_of(name: str) -> Clue | None:
        role = conventions.role_of_name(name)
        if role == "id" or conventions.plain_name(name) in ("row", "idx"):
            return Clue.ID
        if role == "index" or (is_unnamed(name) and name == table.names[0]):
            return Clue.ROW_NUMBER
        if names.identifies(name, "example"):
            return Clue.EXAMPLE
        if names.identifies(name, "subject"):
            return Clue.SUBJECT
        is_coordinate = names.is_named(name, "fold", "run", "maybe-run", "model")
        return Clue.SOME_ID if is_an_id(name) and not is_coordinate else None

    def holds_ids(name: str) -> bool:
        value = survey.first_value(name)
        opening = survey.opening(name)
        is_coordinate = names.spell_folds(value) or names.spell_repeats(value)
        return bool(opening and opening.kind in ("words", "whole") and not is_coordinate)

    clues = {name: clue for name in survey.others if (clue := clue_of(name)) and holds_ids(name)}
    wanted = sorted(clues, key=lambda name: clues[name].value)
    wanted = [n for index, n in enumerate(wanted) if index < _MOST_READ or clues[n] != Clue.SOME_ID]
    survey.load(wanted)
    return [(clues[name], column) for name in wanted if (column := survey.column(name))]


def tells_rows_apart(named: Sequence[tuple[Clue, Column]]) -> bool:
    """A row counter is unique whatever the rows are, so it shows nothing."""
    return any(
        clue != Clue.ROW_NUMBER and column.is_unique and not is_row_counter(column)
        for clue, column in named
    )


def repeating(named: Sequence[tuple[Clue, Column]]) -> Iterator[Examples]:
    for clue, column in named:
        if not column.is_unique and (codes := id_codes(column)).repeats and codes.size > 1:
            yield Examples(clue, column, codes)


def id_codes(column: Column) -> Codes:
    """A row with no id is an example of its own."""
    blank = np.append(column.texts.to_numpy(zero_copy_only=False) == "", True)[column.codes]
    if not blank.any():
        return Codes(column.codes, column.distinct)
    return Codes.of(np.where(blank, column.distinct + np.arange(len(column)), column.codes))


def by_values(survey: Survey, named: Sequence[tuple[Clue, Column]]) -> Iterator[Examples]:
    """Columns whose values come equally often and keep one truth. A feature can do so too."""

    def variety(name: str) -> int:
        opening = survey.opening(name)
        if not opening or opening.distinct < FEWEST_UNNAMED or opening.kind not in kinds:
            return 0
        counts = opening.counts
        is_even = np.mean(np.abs(counts - np.median(counts)) <= 1) >= NEARLY_ALL
        return opening.distinct * (1 + (opening.kind != "fraction")) * bool(is_even)

    kinds = ["words", "whole"]
    if any(names.is_named(name, "run", "maybe-run") for name in survey.table.names):
        kinds.append("fraction")
    tried = {column.name for _, column in named}
    varieties = {name: variety(name) for name in survey.spare if name not in tried}
    wanted = sorted(filter(varieties.get, varieties), key=lambda n: -varieties[n])[:_MOST_READ]
    survey.load(wanted)
    columns = [(Clue.VALUES, column) for name in wanted if (column := survey.column(name))]
    truth = survey.truth
    for examples in repeating(columns):
        codes = examples.codes
        keeps_one = not truth or (2 <= truth.size <= codes.size / 2 and codes.decides(truth))
        if examples.is_regular and keeps_one and not _merely_keeps_time(examples, truth):
            yield examples


def _merely_keeps_time(examples: Examples, truth: Codes | None) -> bool:
    """An hour keeps one truth wherever the classes take turns."""
    if not names.is_within_an_example(examples.name or ""):
        return False
    return not (truth and _is_irregular(truth.of_row[examples.codes.first_rows], truth.size))


def _is_irregular(truth: Ints, classes: int) -> bool:
    """Sorted or alternating classes repeat in any two parts of a balanced table."""
    if len(truth) < _FEWEST_IN_ORDER:
        return False
    changes = np.flatnonzero(truth[1:] != truth[:-1])
    return (
        len(changes) >= 2 * classes + 2 and len(np.unique(np.diff(changes))) > classes.bit_length()
    )


def by_period(truth: Codes) -> Examples | None:
    """The same truths again and again, as when one run's rows follow another's."""
    values, rows = truth.of_row, len(truth)
    most = min(limits.MODELS_IN_A_TABLE, rows // 2)
    for period in (rows // times for times in range(most, 1, -1) if rows % times == 0):
        before, after = values[:-period], values[period:]
        if np.array_equal(before[:_GLANCE], after[:_GLANCE]) and np.array_equal(before, after):
            if not _is_irregular(values[:period], truth.size):
                return None
            return Examples(Clue.ORDER, None, Codes(np.arange(rows) % period, period))
    return None


def by_stretch(truth: Codes) -> Examples | None:
    """Each truth several times in a row, as when every model answers before the next example."""

    def stretch(values: Ints) -> int:
        changes = np.flatnonzero(values[1:] != values[:-1]) + 1
        return math.gcd(len(truth), int(np.gcd.reduce(changes, initial=0)))

    if stretch(truth.of_row[:_GLANCE]) < 2 or (times := stretch(truth.of_row)) < 2:
        return None
    if not _is_irregular(truth.of_row[::times], truth.size):
        return None
    return Examples(Clue.ORDER, None, Codes(np.arange(len(truth)) // times, len(truth) // times))


def by_place(truth: Codes | None, columns: Sequence[Levels], any_order: bool) -> Examples | None:
    """The same truths in the same order under each value of these columns."""
    levels = crossed([item.codes for item in columns], len(columns[0].codes))
    if levels.size < 2 or np.ptp(levels.counts) or levels.counts[0] < 2:
        return None
    places = levels.positions()
    if truth and not places.decides(truth):
        return None
    if any_order or (truth and _is_irregular(truth.of_row[places.first_rows], truth.size)):
        return Examples(Clue.ORDER, None, places)
    return None
