"""One data set's truth and models, and what joins their rows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product

import numpy as np

from reportgen.errors import InputError, listed, quoted
from reportgen.inputs.settings import Settings
from reportgen.loader.conventions import OUTPUT_ROLES
from reportgen.loader.plan import ColumnSet, DataSetPlan, FilePlan, ModelPlan, TablePart, locate
from reportgen.loader.profiles.columns import Profiles, label_keys
from reportgen.loader.roles.outputs import find_models
from reportgen.loader.roles.target import Target
from reportgen.loader.rows import subgroups
from reportgen.loader.rows.ids import check_ids, id_names
from reportgen.loader.rows.joined import match_rows
from reportgen.loader.structure.datasets import DataSetRows
from reportgen.loader.structure.marks import sole_dataset_name, unused_weights
from reportgen.loader.structure.shared_ids import find_ids
from reportgen.loader.structure.survey import FileSurvey
from reportgen.loader.table.table import InputTable
from reportgen.results.data import ColumnUse, Note, remark


def plan_dataset(
    portion: DataSetRows, given: Settings, short_names: Mapping[str, str], one_model: bool
) -> DataSetPlan:
    """Returns one data set's plan. `given` are the user's settings, without counts found since."""
    asked = (given.pred, *given.score, *given.model)
    if given.truth and given.truth in asked and given.labels is None:
        raise InputError(f"{quoted(given.truth)} is named as the truth and as a prediction.")
    draft = _DataSetDraft(portion, short_names)
    models = [model for file in portion.files for model in draft.models_in(file, one_model)]
    if len({(model.name, model.run) for model in models}) < len(models):
        raise InputError(f"Models share a name: {listed(m.name for m in models)}. Name each once.")
    anchor, settings = draft.anchor, draft.settings
    parts = [anchor, *(model.part for model in models)]
    notes = [*portion.notes, *(note for file in portion.layouts for note in file.notes)]
    known = {name for part in parts for name in (*part.table.names, *part.table.slices)}
    for key, name in subgroups.asked_columns(settings, known):
        part, column = locate(parts, name, key)
        is_found = key == "count" and not given.count
        draft.record(part.table, key, "name" if is_found else "option", column.name)
        if key == "count":
            rows = int(column.take(part.rows).numbers.sum())
            notes.append(
                remark("counts-found" if is_found else "counts", column=column.name, rows=rows)
            )
    return DataSetPlan(
        settings,
        draft.truth,
        anchor,
        draft.id_column(),
        tuple(models),
        {layout.table: draft.described(layout) for layout in portion.layouts},
        tuple(notes),
        portion.name,
        portion.name or sole_dataset_name(portion.truth_file),
        portion.stage,
        portion.family,
    )


class _DataSetDraft:
    """Gathers each file's uses and notes while its columns are given their roles."""

    def __init__(self, portion: DataSetRows, short_names: Mapping[str, str]) -> None:
        self._portion, self._short_names = portion, short_names
        self._layouts = dict(zip(portion.files, portion.layouts, strict=True))
        self._uses: dict[InputTable, list[ColumnUse]] = defaultdict(list)
        self._notes: dict[InputTable, list[Note]] = defaultdict(list)
        file, first = portion.truth_file, portion.layouts[0]
        self.settings, layout = file.settings, self._layouts[file]
        rows = layout.blocks[0].rows
        # A labels file may repeat the truth for every model and run, as the predictions do.
        if rows is None and first.blocks[0].rows is not None and file.lines_up_with(first.table):
            rows = first.blocks[0].rows
        self.anchor = TablePart(layout.table, rows)
        self.truth = self._truth_in(file)

    def record(self, table: InputTable, role: str, reason: str, *names: str) -> None:
        if (use := ColumnUse(columns=names, role=role, reason=reason)) not in self._uses[table]:
            self._uses[table].append(use)

    def _claim(self, table: InputTable, role: str, columns: ColumnSet) -> ColumnSet:
        self.record(table, role, columns.reason, *columns.names)
        self._notes[table] += columns.notes
        return columns

    def _free_in(self, file: FileSurvey) -> Profiles:
        layout = self._layouts[file]
        return file.columns.without([layout.example, *{*file.table.names} - {*layout.table.names}])

    def _truth_in(self, file: FileSurvey) -> ColumnSet:
        truth = file.truth_columns or file.find_truth(self._free_in(file))
        return self._claim(self._layouts[file].table, "truth", truth)

    def models_in(self, file: FileSurvey, one_model: bool) -> Iterator[ModelPlan]:
        if file.kind == "labels":
            return
        layout, columns = self._layouts[file], self._free_in(file)
        table, own_truth = layout.table, None
        if file.labels:
            ids = find_ids(self.anchor, TablePart(table), self.settings)
            columns = columns.without([ids.other] if ids else [])
            if own_truth := self._copy_of_truth(columns, layout):
                self._claim(table, "truth", own_truth)
        else:
            own_truth = self.truth if file is self._portion.truth_file else self._truth_in(file)
        columns = columns.without(own_truth.names if own_truth else ())
        pairs, notes = find_models(
            Target(own_truth or self.truth, columns, self.settings), one_model
        )
        self._notes[table] += [*notes, *unused_weights(file)]
        has_others = len({other.model for other in self._portion.files} - {""}) > 1
        is_wide = len(pairs) > 1 or bool(self.settings.model)
        for (name, pair), block in product(pairs.items(), layout.blocks):
            pred = self._claim(table, "pred", pair.labels.taken()) if pair.labels else None
            scores = self._claim(table, "score", pair.scores.taken()) if pair.scores else None
            own = [*[name] * (is_wide and name != file.model), *filter(None, [block.model])]
            name = ": ".join([*[file.model] * (has_others or not own), *own])
            model = ModelPlan(
                name, TablePart(table, block.rows), pred, scores, own_truth, block.run
            )
            yield self._joined(model, layout)

    def _copy_of_truth(self, columns: Profiles, layout: FilePlan) -> ColumnSet | None:
        """Returns this file's copy of a labels file's truth. A submission's column is none."""
        settings, anchor, truth = self.settings, self.anchor, self.truth.first
        columns = columns.without([settings.pred, *settings.score, *settings.model])
        alike = [column for column in columns.found(truth.name) if column in columns]
        found = columns.named("truth") or alike or columns.named("likely-truth", "either")
        if not found or not (copy := found[0]).keys:
            return None
        has_outputs = columns.named(*OUTPUT_ROLES) or settings.pred or settings.score
        if has_outputs and copy.role in ("truth", "likely-truth"):
            return ColumnSet((copy.column,))
        others = [column.preview for column in columns.short_valued if column is not copy]
        scores = [other for other in others if other.kind == "fraction"]
        is_confidence = len(scores) == 1 and np.nanmin(scores[0].numbers) >= 0.5
        if is_confidence or not (scores or any(label_keys(other) == copy.keys for other in others)):
            return None
        if (part := TablePart(layout.table)).size != anchor.size or not label_keys(truth):
            return None
        ids = find_ids(anchor, part, settings) if layout.blocks[0].rows is None else None
        copied = copy.column.take(match_rows(anchor, part, ids, part.table.name, settings))
        is_copy = np.array_equal(copied.by_label(), truth.take(anchor.rows).by_label())
        return ColumnSet((copy.column,)) if is_copy else None

    def _joined(self, model: ModelPlan, layout: FilePlan) -> ModelPlan:
        """Returns the model with what matches its rows to the truth's."""
        anchor, settings, table = self.anchor, self.settings, layout.table
        is_beside, reason = table is anchor.table, "option" if settings.id else "name"
        if is_beside and model.part.rows is anchor.rows and settings.id:
            check_ids(anchor.column(name := table.require(settings.id, "id")))
            self.record(table, "id", reason, name)
        if is_beside and (model.part.rows is anchor.rows or layout.is_lined_up):
            return replace(model, is_aligned=True)
        example = layout.example if is_beside or not settings.by_line else None
        if ids := find_ids(anchor, model.part, settings, example):
            self.record(anchor.table, "id", reason, ids.reference)
            self.record(table, "id", reason, ids.other)
        else:
            other = self._short_names[anchor.table.name]
            self._notes[table].append(remark("matched-by-line", other=other))
        return replace(model, ids=ids)

    def id_column(self) -> str | None:
        """Returns the truth's column of ids, where it has one that tells its rows apart."""
        table, settings = self.anchor.table, self.settings
        used = (use.columns[0] for use in self._uses[table] if use.role == "id")
        named = [settings.id] if settings.id else [*used, *id_names(table)]
        name = table.find(named[0]) if named else None
        return (
            name if name and not settings.by_line and self.anchor.column(name).is_unique else None
        )

    def described(self, layout: FilePlan) -> FilePlan:
        """Returns the layout with every use of the file's columns, and every note on them."""
        table, whole = layout.table, layout.table.whole
        dividing = (use for use in self._portion.divided_by if whole.find(use.columns[0]))
        uses = (*self._uses[table], *dividing, *layout.uses)
        notes = (*whole.notes, *self._notes[table])
        return replace(layout, uses=uses, notes=notes, name=self._short_names[table.name])
