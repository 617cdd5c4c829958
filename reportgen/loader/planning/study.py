"""Plans every data set of some files, with the leading one first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath

from reportgen.errors import InputError, quoted
from reportgen.inputs.model_files import ModelFile
from reportgen.inputs.settings import Settings
from reportgen.loader.plan import DataSetPlan, FilePlan, ReadingPlan, within_dataset
from reportgen.loader.planning.dataset import plan_dataset
from reportgen.loader.structure import cross_table, selection
from reportgen.loader.structure.coordinates import AxisColumn, RowAxis
from reportgen.loader.structure.datasets import (
    DataSetRows,
    absence_note,
    divide,
    place_among,
    with_baseline,
)
from reportgen.loader.structure.overlap import overlap
from reportgen.loader.structure.selection import WhereCondition
from reportgen.loader.structure.survey import FileSurvey
from reportgen.loader.table.table import InputTable
from reportgen.results.data import Note, remark, warning

_COLUMN_OPTIONS = ("dataset_column", "fold", "run", "model_column")


def infer(
    files: Sequence[tuple[ModelFile, InputTable]],
    labels: InputTable | None,
    settings: Settings,
    for_tuning: bool = False,
    one_model: bool = False,
) -> ReadingPlan:
    """Returns how to read the files, or raises the one question that has to be answered first."""
    tables = [*(table for _, table in files), *filter(None, [labels])]
    for key in _COLUMN_OPTIONS if not for_tuning else ():
        if (name := getattr(settings, key)) and not any(table.find(name) for table in tables):
            tables[0].require(name, key)
    portions, notes = _data_sets(files, labels, settings, for_tuning)
    columns = [use.columns[0] for portion in portions for use in portion.divided_by]
    labelled = next((p for p in portions if not p.truth_file.is_unlabelled), None)
    if columns and portions[1:]:
        details = {"count": len(portions), "lead": (labelled or portions[0]).name}
        notes.insert(0, remark("datasets", columns=list(dict.fromkeys(columns)), **details))
    training = {portion.family: portion for portion in portions if portion.stage == "training"}
    plans: list[DataSetPlan] = []
    for portion in portions:
        if labelled and portion.truth_file.is_unlabelled:
            notes.append(warning("dataset-unlabelled", name=portion.name))
            continue
        is_optional = bool(plans and portion.stage == "training" and portion.divided_by)
        with within_dataset(portion.name if portions[1:] else None, is_optional, notes):
            named = replace(portion, layouts=list(_named_alike(portion, portions)))
            plan = plan_dataset(named, settings, _short_names(tables), one_model)
            partner = training.get(portion.family) or training.get(())
            if partner and portion.stage != "training":
                plan = replace(plan, overlap=overlap(portion.truth_file, partner.truth_file))
            plans.append(replace(plan, is_optional=is_optional))
    return ReadingPlan(tuple(plans), tuple(notes))


def _data_sets(
    files: Sequence[tuple[ModelFile, InputTable]],
    labels: InputTable | None,
    settings: Settings,
    for_tuning: bool,
) -> tuple[list[DataSetRows], list[Note]]:
    """Returns the data sets that every file has, the leading one first, and notes of the rest."""
    by_name: dict[str | None, list[FileSurvey]] = {}
    baseline = None
    for file, table in files:
        if file.is_baseline:
            baseline = FileSurvey(table, settings, "baseline", file.model)
        else:
            survey = FileSurvey(table, settings, "model", file.model, file.run)
            by_name.setdefault(file.dataset, []).append(survey)

    def given(name: str | None) -> DataSetRows:
        own, truth = by_name[name], labels
        if labels and (others := [rest[0].table for rest in by_name.values() if rest is not own]):
            truth = selection.labels_for(labels, own[0].table, others, settings)
        own = [*own, FileSurvey(truth, settings, "labels")] if truth else own
        return DataSetRows(own, (name,) if name is not None else (), tuple(filter(None, by_name)))

    portions, notes, datasets = list(map(given, by_name)), list[Note](), list[DataSetRows]()
    if baseline:
        portions = list(with_baseline(portions, baseline, notes))
    for portion in portions:
        found = divide(_selected(_with_counts(portion, settings), for_tuning), notes)
        datasets += sorted(found, key=lambda item: place_among(item.name or "", item.stage))
    datasets.sort(key=lambda item: (item.stage == "training", not item.has_baseline))
    if datasets and baseline and not datasets[0].has_baseline:
        datasets, notes = [], [absence_note(datasets[0].name, baseline.table)]
    if not datasets:
        raise InputError(
            f"The files share no data set: {notes[0].details['file']} has no rows of "
            f"{quoted(notes[0].details['name'])}. Give them the same rows."
        )
    return datasets, notes


def _with_counts(portion: DataSetRows, settings: Settings) -> DataSetRows:
    """Returns the portion with its column of counts set, and without the lines that count 0."""
    count, doubts = cross_table.find_counts(portion.files, settings)
    if not count:
        return replace(portion, notes=tuple(doubts))
    settings = settings.model_copy(update={"count": count})
    kept = cross_table.without_empty_lines([f.table for f in portion.files], count, settings)
    return _with_tables(portion, kept, settings)


def _selected(portion: DataSetRows, for_tuning: bool) -> DataSetRows:
    settings, tables = portion.files[0].settings, [file.table for file in portion.files]
    conditions = [WhereCondition.parse(text) for text in settings.where]
    if for_tuning:  # split=test is no condition on the rows that choose a threshold
        known = (c for c in conditions if any(table.find(c.column) for table in tables))
        conditions = [condition for condition in known if not condition.names_a_stage]
    if not conditions:
        return portion
    kept = selection.where(tables, conditions, settings)
    rows, all_rows = (cross_table.rows_in(own[0], settings) for own in (kept, tables))
    note = remark("where", conditions=list(settings.where), rows=rows, of=all_rows)
    return replace(_with_tables(portion, kept, settings), notes=(note, *portion.notes))


def _with_tables(
    portion: DataSetRows, tables: Sequence[InputTable], settings: Settings
) -> DataSetRows:
    """Returns the portion with these tables, each to be read as if it had no other rows."""
    pairs = zip(portion.files, tables, strict=True)
    files = [replace(f, table=table, settings=settings, inherited=None) for f, table in pairs]
    return replace(portion, files=files)


def _named_alike(portion: DataSetRows, portions: Sequence[DataSetRows]) -> Iterator[FilePlan]:
    """Yields its layouts. A stacked model that is alone here is named as in the other sets."""
    every = [pair for other in portions for pair in zip(other.files, other.layouts, strict=True)]
    for file, layout in zip(portion.files, portion.layouts, strict=True):
        uses = (use for other, own in every if other.model == file.model for use in own.uses)
        names = next((use.columns for use in uses if use.role == "model"), ())
        columns = [column.levels for column in file.columns.found(*names)]
        if names and [levels.codes.size for levels in columns] == [1] * len(names):
            model = ", ".join(AxisColumn(RowAxis.MODEL, levels).label(0) for levels in columns)
            blocks = tuple(replace(block, model=block.model or model) for block in layout.blocks)
            layout = replace(layout, blocks=blocks)
        yield layout


def _short_names(tables: Sequence[InputTable]) -> dict[str, str]:
    """Returns each file's name without its folders, since reports are passed around."""
    short = {table.name: PurePath(table.name).name for table in tables}
    if len(set(short.values())) == len(short):
        return short
    return {name: PurePath(*PurePath(name).parts[-2:]).as_posix().lstrip("/") for name in short}
