"""Divides files into data sets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np

from reportgen.errors import InputError, option, quoted
from reportgen.loader.plan import FilePlan
from reportgen.loader.structure import marks, names
from reportgen.loader.structure.selection import matching_part, select_or_none
from reportgen.loader.structure.stacking import plan_rows
from reportgen.loader.structure.survey import FileSurvey
from reportgen.loader.table import limits
from reportgen.loader.table.codes import ColumnLevels
from reportgen.loader.table.spelling import label_key, natural_order
from reportgen.loader.table.table import InputTable
from reportgen.predictions import Ints
from reportgen.results.data import ColumnUse, Note, Stage, absence

_LEADING_FIRST = ("external", "test", "validation", None, "training")


@dataclass(frozen=True, eq=False)
class DataSetRows:
    """A data set's rows in each file: the models', then the baseline's, then the truth's own."""

    files: Sequence[FileSurvey]
    marks: tuple[str, ...] = ()  # its value in each column that divides
    siblings: tuple[str, ...] = ()  # the marks of the data sets beside it
    divided_by: tuple[ColumnUse, ...] = ()
    notes: tuple[Note, ...] = ()
    layouts: Sequence[FilePlan] = ()  # of each file, once nothing divides it further

    @property
    def name(self) -> str | None:
        return ", ".join(self.marks) or None

    @property
    def stage(self) -> Stage | None:
        stages = [stage for mark in self.marks if (stage := names.stage_of(mark, self.siblings))]
        leading = min(stages, key=_LEADING_FIRST.index, default=None)
        return "training" if "training" in stages else leading

    @property
    def family(self) -> tuple[str, ...]:
        """The marks that it shares with its training rows, such as its task."""
        return tuple(mark for mark in self.marks if not names.stage_of(mark, self.siblings))

    @property
    def has_baseline(self) -> bool:
        return any(file.kind == "baseline" for file in self.files)

    @property
    def truth_file(self) -> FileSurvey:
        return self.files[-1] if self.files[-1].kind == "labels" else self.files[0]


def place_among(name: str, stage: Stage | None) -> tuple[int, object]:
    """Returns a sort key: external data, test, validation, the rest by name, and training last."""
    return _LEADING_FIRST.index(stage), natural_order(name.casefold())


def absence_note(name: str | None, table: InputTable, stage: Stage | None = None) -> Note:
    """Returns the note that this table has no rows of a data set."""
    return absence(name or "", PurePath(table.name).name, stage)


def with_baseline(
    portions: Sequence[DataSetRows], baseline: FileSurvey, notes: list[Note]
) -> Iterator[DataSetRows]:
    """
    Yields each data set with the baseline's rows of that name, and notes those that only the
    baseline has. A baseline that names none of them goes with the first.
    """

    def joined(portion: DataSetRows, own: FileSurvey) -> DataSetRows:
        return replace(
            portion, files=sorted([*portion.files, own], key=lambda f: f.kind == "labels")
        )

    first, keys = portions[0], [label_key(portion.name or "") for portion in portions]
    levels = first.name and (baseline.asked("dataset_column") or marks.dataset_column(baseline))
    found = (levels and _rows_by_name(baseline, levels.name)) or {}
    if not levels or found.keys().isdisjoint(keys):
        yield from (joined(first, baseline), *portions[1:])
        return
    for portion, key in zip(portions, keys, strict=True):
        own = baseline.table.select(found[key][1], [levels.name]) if key in found else None
        yield joined(portion, baseline.of(own)) if own else portion
    every_name = [name for name, _ in found.values()]
    for name in (name for name in every_name if label_key(name) not in keys):
        notes.append(absence_note(name, first.files[0].table, names.stage_of(name, every_name)))


def divide(portion: DataSetRows, notes: list[Note]) -> Iterator[DataSetRows]:
    """Yields each data set with its layouts. One that a file lacks gets a note instead."""
    files, labels = portion.files, portion.truth_file
    if labels.kind == "labels":
        files = [*(replace(file, labels=labels) for file in files[:-1]), labels]
    for file in files:
        is_done = any(use.reason == "option" for use in portion.divided_by)
        asked = None if is_done else file.asked("dataset_column")
        if levels := asked or marks.dataset_column(file):
            yield from _by_column(portion, file, levels, "option" if asked else "name", notes)
            return
    layouts = []
    for file in files:
        if isinstance(found := plan_rows(file), ColumnLevels):
            yield from _by_column(portion, file, found, "other-truths", notes)
            return
        layouts.append(found)
    used = {name for layout in layouts for use in layout.uses for name in use.columns}
    doubts = [note for file in files for note in marks.split_warnings(file, used)]
    yield replace(portion, files=files, layouts=layouts, notes=(*portion.notes, *doubts[:1]))


def _by_column(
    portion: DataSetRows, leader: FileSurvey, levels: ColumnLevels, reason: str, notes: list[Note]
) -> Iterator[DataSetRows]:
    """Yields the data sets that one column of the leader's divides every file into."""
    column = levels.name
    if levels.codes.size > limits.DATASETS:
        raise InputError(
            f"{leader.table.name}: {quoted(column)} makes {levels.codes.size:,} data sets, and the "
            f"limit is {limits.DATASETS}. Keep some with {option('where')}, or pool them with "
            f"{option('flat', True)}."
        )
    rows_in = {file: _rows_by_name(file, column) for file in portion.files}
    leading, no_rows = _rows_by_name(leader, column), ("", np.zeros(0, dtype=np.int64))
    every_name = {k: name for own in (*rows_in.values(), leading) for k, (name, _) in own.items()}

    def part_of(file: FileSurvey, key: str) -> InputTable | None:
        rows = (rows_in[file] or leading).get(key, no_rows)[1]
        if not rows_in[file]:
            return matching_part(file.table, leader.table, rows, file.settings)
        is_a_slice = column in leader.columns.described
        return select_or_none(
            file.table, rows, [] if is_a_slice else [file.table.find(column) or column]
        )

    for key, name in every_name.items():
        parts = {file: part_of(file, key) for file in portion.files}
        named = replace(
            portion,
            files=[file.of(part) for file, part in parts.items() if part],
            marks=(*portion.marks, name),
            siblings=(*portion.siblings, *every_name.values()),
            divided_by=(
                *portion.divided_by,
                ColumnUse(columns=(column,), role="dataset", reason=reason),
            ),
        )
        # A data set that is new since the baseline is judged too.
        absent = [
            file.table for file, part in parts.items() if not part and file.kind != "baseline"
        ]
        if absent:
            notes.append(absence_note(named.name, absent[0], named.stage))
        else:
            yield from divide(named, notes)


def _rows_by_name(file: FileSurvey, column: str) -> dict[str, tuple[str, Ints]]:
    """Returns each data set's name and rows, under a key that is the same in every file."""
    return {
        label_key(name): (name, rows)
        for found in file.columns.found(column)
        for levels in [marks.as_datasets(found.levels)]
        for name, rows in zip(levels.values, levels.codes.parts(), strict=True)
    }
