"""Columns that say outright which data set a row is in."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from reportgen.loader.conventions import pair_holding
from reportgen.loader.profiles.columns import Profile
from reportgen.loader.structure import names
from reportgen.loader.structure.coordinates import holds_fold_numbers
from reportgen.loader.structure.survey import FileSurvey, first_text, has_few_values
from reportgen.loader.table.codes import ColumnLevels
from reportgen.loader.table.spelling import is_numeric
from reportgen.results.data import Note, warning

_LONGEST_MARK = 30  # characters; a longer value is a text that happens to hold the word
_MOST_MARKS = 10  # more are the names of files, such as train_001


def dataset_column(survey: FileSurvey) -> ColumnLevels | None:
    """Returns the column that divides the rows by its values, or else by its name."""
    named = (c for c in survey.spare if names.is_named(c.name, "dataset", "task"))
    plain = (c.levels for c in named if has_few_values(c) and c.kind != "fraction")
    apart = (
        as_datasets(levels)
        for levels in plain
        if not holds_fold_numbers(levels)
        if names.is_named(levels.name, "dataset") or _have_other_classes(levels, survey)
    )
    return next((own for own in chain(_marked(survey.spare), apart) if own.codes.size > 1), None)


def sole_dataset_name(survey: FileSurvey) -> str | None:
    """Returns the name of the one data set that a column says all the rows are in."""
    named = (c for c in survey.spare if names.is_named(c.name, "dataset", "maybe-dataset"))
    sole = (c.levels for c in named if has_few_values(c) and c.levels.codes.size == 1)
    return next((as_datasets(levels).values[0] for levels in sole), None)


def as_datasets(levels: ColumnLevels) -> ColumnLevels:
    """Returns the levels with values that can stand as names."""
    if flagged := _flagged(levels):
        return flagged
    if all(is_numeric(value) or value in ("True", "False") for value in levels.values):
        return replace(levels, values=[f"{levels.name} {value}" for value in levels.values])
    return levels


def split_warnings(survey: FileSurvey, used: set[str]) -> Iterator[Note]:
    """Yields a warning of training rows in the figures, and of splits that divide nothing."""
    for levels in _marked(survey.others):
        is_training = [
            names.stage_of(value, levels.values) == "training" for value in levels.values
        ]
        if rows := int(levels.codes.counts[is_training].sum()):
            code = "only-training" if rows == len(levels.codes) else "with-training"
            yield warning(code, column=levels.name, rows=rows)
    for column in survey.spare:
        if not (opening := column.opening) or opening.kind != "words" or column.name in used:
            continue
        texts = opening.texts.to_pylist() if opening.distinct <= _MOST_MARKS else ()
        if any(_stages(texts, ())) and 1 < column.column.distinct <= _MOST_MARKS:
            values = column.levels.values
            splits = sum(stage not in (None, "external") for stage in _stages(values, ()))
            if values[1:] and splits + names.is_named(column.name, "maybe-dataset") > 1:
                yield warning("split-unused", column=column.name, values=values)


def unused_weights(survey: FileSurvey) -> Iterator[Note]:
    """Yields a warning of a column that is named as the rows' weights, and that was not used."""
    is_a_box = bool(survey.table.find("h"))  # whose `w` is a width
    for column in () if survey.settings.weight else survey.spare:
        is_named = names.is_named(column.name, "weight") and not (column.name == "w" and is_a_box)
        if is_named and column.kind in ("whole", "fraction") and column.column.distinct > 1:
            yield warning("weight-unused", column=column.name)


def _stages(values: Sequence[str], among: Sequence[str]) -> list[str | None]:
    return [names.stage_of(v, among) if len(v) <= _LONGEST_MARK else None for v in values]


def _marked(columns: list[Profile]) -> Iterator[ColumnLevels]:
    """Yields the columns whose values are marks such as train and test, or flags for those."""

    def is_proposed(column: Profile) -> bool:
        name = column.name
        is_named = names.is_named(name, "dataset", "maybe-dataset") or names.flag_named(name)
        return bool(is_named or any(_stages(first_text(column), ["test"])))

    for levels in (c.levels for c in columns if is_proposed(c) and has_few_values(c)):
        values = levels.values[: len(levels.keys)]
        stages = set(_stages(values, values))
        if names.is_named(levels.name, "dataset"):
            is_marked = bool(stages - {None})
        elif names.is_named(levels.name, "maybe-dataset"):
            is_marked = len(stages - {None}) > 1 or stages == {"training"}
        else:  # a train is also a way to travel
            is_marked = stages > {"training"} and None not in stages and len(values) <= _MOST_MARKS
        if (flagged := _flagged(levels)) or is_marked:
            yield flagged or levels


def _flagged(levels: ColumnLevels) -> ColumnLevels | None:
    """Returns a column such as is_test with the data sets' names in place of yes and no."""
    flag, pair = names.flag_named(levels.name), pair_holding(levels.keys)
    if not (flag and pair) or len(levels.keys) < len(levels.values):
        return None
    values = [flag.yes if key == pair[1] else flag.no for key in levels.keys]
    training = levels.codes.counts[[value == "train" for value in values]].sum()
    if flag.is_doubtful and not len(levels.codes) / 2 <= training < len(levels.codes):
        return None
    return replace(levels, values=values)


def _have_other_classes(levels: ColumnLevels, survey: FileSurvey) -> bool:
    """True if two of them share no class, though each has several."""
    if not (truth := survey.truth):
        return False
    classes = {frozenset(np.unique(truth.of_row[rows]).tolist()) for rows in levels.codes.parts()}
    several = [found for found in classes if len(found) > 1]
    return any(first.isdisjoint(second) for first in several for second in several)
