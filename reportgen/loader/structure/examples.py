"""What may identify an example: a column, by its name or its values, or the order of the truth."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.loader.profiles.columns import Profile, read_all
from reportgen.loader.structure import names
from reportgen.loader.structure.survey import MOST_READ, FileSurvey, IdClue
from reportgen.loader.table import limits
from reportgen.loader.table.codes import Codes, ColumnLevels, crossed
from reportgen.loader.table.column import InputColumn
from reportgen.predictions import Ints

NEARLY_ALL = 0.9  # a model that failed on a few examples is still a model
# With fewer examples, ordinary columns can cross by chance. Only a plain name is then believed.
FEWEST_UNNAMED = 10
_FEWEST_IN_ORDER = 20  # rows, for a truth's order to be more than a coincidence


@dataclass(frozen=True, eq=False)
class ExampleIds:
    """A number for each row's example, with the column or the clue that gave it."""

    clue: IdClue
    column: InputColumn | None
    codes: Codes

    @property
    def name(self) -> str | None:
        return self.column.name if self.column else None

    @property
    def is_named(self) -> bool:
        return self.clue in (IdClue.ID, IdClue.EXAMPLE, IdClue.SUBJECT)

    @cached_property
    def is_regular(self) -> bool:
        """True if nearly all examples come equally often."""
        counts = self.codes.counts
        return bool(np.bincount(counts)[2:].max(initial=0) >= (2 * NEARLY_ALL - 1) * len(counts))

    @cached_property
    def counted_from_the_start(self) -> Ints | None:
        """The ids counted from 0, if they are what counters that restart would give."""
        if not self.column or (values := self.column.whole_numbers) is None:
            return None
        if values.min() not in (0, 1) or values.max() - values.min() + 1 != self.codes.size:
            return None
        steps = (values - values.min()).astype(np.int64)
        counts = np.bincount(steps)
        return steps if np.all(counts[1:] <= counts[:-1]) else None

    def restart_under(self, levels: Codes) -> bool:
        """True if the ids count up from the start under each of these levels."""
        if (steps := self.counted_from_the_start) is None or levels.size >= self.codes.size:
            return False
        return sum(steps[rows].max() + 1 for rows in levels.parts()) == (self.codes * levels).size


def repeating_ids(named: Iterable[tuple[Profile, IdClue]]) -> Iterator[ExampleIds]:
    """Yields the columns of ids whose values repeat. A row with no id is an example of its own."""
    for column, clue in ((item.column, clue) for item, clue in named if not item.column.is_unique):
        blank = np.append(column.texts.to_numpy(zero_copy_only=False) == "", True)[column.codes]
        codes = Codes(column.codes, column.distinct)
        if blank.any():
            codes = Codes.of(np.where(blank, codes.size + np.arange(len(column)), column.codes))
        if codes.repeats and codes.size > 1:
            yield ExampleIds(clue, column, codes)


def ids_by_values(survey: FileSurvey) -> Iterator[ExampleIds]:
    """Yields columns whose values come equally often and keep one truth, as a feature's may too."""
    has_runs = any(names.is_named(name, "run", "maybe-run") for name in survey.table.names)
    kinds, truth = ("words", "whole", *["fraction"] * has_runs), survey.truth

    def variety(opening: InputColumn | None) -> int:
        if not opening or opening.distinct < FEWEST_UNNAMED or opening.kind not in kinds:
            return 0
        is_even = np.mean(np.abs(opening.counts - np.median(opening.counts)) <= 1) >= NEARLY_ALL
        return opening.distinct * (1 + (opening.kind != "fraction")) * bool(is_even)

    varieties = {c: variety(c.opening) for c in survey.spare if c not in survey.ids}
    wanted = sorted(filter(varieties.get, varieties), key=lambda c: -varieties[c])[:MOST_READ]
    for examples in repeating_ids((column, IdClue.VALUES) for column in read_all(wanted)):
        codes = examples.codes
        keeps_one = not truth or (2 <= truth.size <= codes.size / 2 and codes.determines(truth))
        # An hour, too, keeps one truth if the classes take turns.
        if names.is_within_an_example(examples.name or ""):
            keeps_one &= bool(truth and _is_irregular(truth.of_row[codes.first_rows], truth.size))
        if examples.is_regular and keeps_one:
            yield examples


def _is_irregular(truth: Ints, classes: int) -> bool:
    """
    True for enough rows whose classes neither are sorted nor alternate.
    Those would repeat in any two parts of a balanced table.
    """
    if len(truth) < _FEWEST_IN_ORDER:
        return False
    changes = np.flatnonzero(truth[1:] != truth[:-1])
    return (
        len(changes) >= 2 * classes + 2 and len(np.unique(np.diff(changes))) > classes.bit_length()
    )


def ids_by_period(truth: Codes) -> ExampleIds | None:
    """Returns the examples if the truths repeat as a whole, as when one run follows another."""
    values, rows = truth.of_row, len(truth)
    most = min(limits.MODELS_IN_A_TABLE, rows // 2)
    for period in (rows // times for times in range(most, 1, -1) if rows % times == 0):
        if np.array_equal(values[:-period], values[period:]):
            if not _is_irregular(values[:period], truth.size):
                return None
            return ExampleIds(IdClue.ORDER, None, Codes(np.arange(rows) % period, period))
    return None


def ids_by_stretch(truth: Codes) -> ExampleIds | None:
    """Returns the examples if each truth comes several times in a row, once for each model."""
    changes = np.flatnonzero(truth.of_row[1:] != truth.of_row[:-1]) + 1
    times = int(np.gcd.reduce(changes, initial=len(truth)))
    if times < 2 or not _is_irregular(truth.of_row[::times], truth.size):
        return None
    return ExampleIds(IdClue.ORDER, None, Codes.of(np.arange(len(truth)) // times))


def ids_by_place(
    truth: Codes | None, columns: Sequence[ColumnLevels], any_order: bool
) -> ExampleIds | None:
    """Returns the examples if the truths come in one order under each value of these columns."""
    levels = crossed([item.codes for item in columns], len(columns[0].codes))
    if levels.size < 2 or np.ptp(levels.counts) or levels.counts[0] < 2:
        return None
    places = levels.positions()
    if truth and not places.determines(truth):
        return None
    if any_order or (truth and _is_irregular(truth.of_row[places.first_rows], truth.size)):
        return ExampleIds(IdClue.ORDER, None, places)
    return None
