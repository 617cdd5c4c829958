"""Carries a plan out. It chooses no column and no row."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import starmap
from typing import Any

import numpy as np

from reportgen.errors import InputError, option
from reportgen.loader.encode.encode import encode
from reportgen.loader.encode.usable import Encoded
from reportgen.loader.plan import DataSetPlan, FilePlan, ReadingPlan, TablePart, within_dataset
from reportgen.loader.rows import subgroups
from reportgen.loader.rows.amounts import read_costs
from reportgen.loader.rows.copies import check_copies
from reportgen.loader.rows.features import find_features, searchable
from reportgen.loader.rows.fingerprint import fingerprint
from reportgen.loader.rows.joined import Joined, join
from reportgen.loader.rows.lookup import as_saved
from reportgen.loader.rows.times import read_timeline
from reportgen.loader.table import limits
from reportgen.loader.table.codes import Codes, crossed
from reportgen.predictions import INVALID, Ints, Model, Partition, Predictions, Sensitive
from reportgen.results.data import Input, Note, warning
from reportgen.results.parts import MISSING


def apply(plan: ReadingPlan) -> list[Predictions]:
    read, notes = list[Predictions](), list(plan.notes)
    for dataset in plan.datasets:
        with within_dataset(
            dataset.name if plan.datasets[1:] else None, dataset.is_optional, notes
        ):
            read.append(_assemble(dataset, next(iter(read), None)))
    if (lead := read[0]).stage == "training":
        notes.append(warning("only-training", rows=lead.rows))
    return [replace(lead, notes=(*notes, *lead.notes)), *read[1:]]


def _assemble(plan: DataSetPlan, lead: Predictions | None) -> Predictions:
    encoded = encode(joined := join(plan), lead)
    order, digest = fingerprint(encoded.predictions, (ids := joined.ids) and ids.take(encoded.kept))
    predictions = replace(
        encoded.predictions,
        models=_with_runs_and_folds(joined, encoded),
        id_order=order,
        notes=_once_each([*plan.notes, *encoded.predictions.notes, *check_copies(joined)]),
        group_column=plan.settings.group,
        name=plan.name,
        mark=plan.mark,
        stage=plan.stage,
        family=plan.family,
        overlap=plan.overlap,
    )
    grouped = _with_groups(predictions, joined, encoded)
    predictions = _with_context(grouped, joined, encoded.kept, lead)

    def described(file: FilePlan) -> Input:
        table, used = file.table, {name for use in file.uses for name in use.columns}
        return Input(
            name=file.name,
            sha256=table.sha256,
            format=table.format,
            rows=table.whole.rows,
            truth_sha256=digest if table is plan.anchor.table else None,
            columns=file.uses,
            unused=tuple(
                n for n in table.whole.names if n not in (used | {predictions.group_column})
            ),
            notes=_once_each([*file.notes, *encoded.file_notes[table]]),
        )

    return replace(predictions, inputs=tuple(map(described, plan.files.values())))


def _with_context(
    predictions: Predictions, joined: Joined, kept: Ints | None, lead: Predictions | None
) -> Predictions:
    """Returns them with what the other columns say of the rows, as far as that was asked for."""
    settings, changes = joined.plan.settings, dict[str, Any]()

    def divided(parts: list[subgroups.SlicePart], key: str, at: int) -> Partition:
        """
        Returns the rows' groups. Every data set takes the leading one's bins, to be comparable.
        """
        edges = [part.edges for part in parts]
        if lead:
            leading = lead.partitions[at] if key == "slice" else lead.sensitive[at].partition
            edges = list(leading.edges)
        columns = [joined.extra(part.name, key).take(kept) for part in parts]
        return subgroups.partition(list(zip(columns, edges, strict=True)), predictions.counts, key)

    def sensitive(at: int, spec: str) -> Sensitive:
        parts, reference = subgroups.parse_sensitive(spec, joined.known_names)
        groups = divided(parts, "sensitive", at)
        if sum(MISSING not in values for values in groups.values) < 2:
            raise joined.extra(parts[0].name, "sensitive").error(
                f"it makes fewer than two groups to compare. Check {option('sensitive')}."
            )
        return Sensitive(groups, subgroups.find_reference(groups, reference) if reference else None)

    if settings.group:
        groups = subgroups.read_groups(joined.extra(settings.group, "group").take(kept))
        predictions = replace(predictions, groups=groups)
    sliced = (subgroups.parse_slice(spec, joined.known_names) for spec in settings.slice)
    partitions = tuple(divided(own, "slice", at) for at, own in enumerate(sliced))
    predictions = replace(predictions, partitions=partitions)
    _check_size(predictions)
    changes["sensitive"] = tuple(starmap(sensitive, enumerate(dict.fromkeys(settings.sensitive))))
    for key, field in (("cost_fp", "alarm_costs"), ("cost_fn", "miss_costs")):
        if isinstance(name := getattr(settings, key), str):
            changes[field] = read_costs(joined.extra(name, key).take(kept), key, predictions)
    if settings.time:
        name, format = subgroups.parse_time(settings.time)
        changes["timeline"] = read_timeline(joined.extra(name, "time").take(kept), format)
    if settings.mistakes:
        labels = (m.predicted for m in predictions.models if m.predicted is not None)
        invalid = len(predictions.classes) + INVALID
        has_invalid = any(own.ndim == 1 and np.any(own == invalid) for own in labels)
        changes["look_up"] = partial(as_saved, joined, kept, has_invalid)
    if settings.discover:
        changes["features"] = find_features(joined, kept, predictions)
    else:
        changes["searchable"] = searchable(joined, predictions)
    return replace(predictions, **changes)


def _check_size(predictions: Predictions) -> None:
    classes, slices = len(predictions.classes), sum(len(p.values) for p in predictions.partitions)
    design = (predictions.weights, predictions.groups, predictions.counts)
    if any(own is not None for own in design) and classes * slices > limits.CLASSES_TIMES_SLICES:
        raise InputError(
            f"{classes:,} classes in each of {slices:,} slices are too many beside weights, groups "
            f"or counts: the limit is {limits.CLASSES_TIMES_SLICES:,} in all. Give "
            f"{option('slice')} a coarser column."
        )


def _once_each(notes: Iterable[Note]) -> tuple[Note, ...]:
    return tuple({repr(note): note for note in notes}.values())


def _in_table(part: TablePart, kept: Ints | None) -> Ints | slice:
    """Returns where the evaluated rows stand in a part's table."""
    if part.rows is None:
        return slice(None) if kept is None else kept
    return part.rows if kept is None else part.rows[kept]


def _with_runs_and_folds(joined: Joined, encoded: Encoded) -> tuple[Model, ...]:
    files, anchor = joined.plan.files, joined.plan.anchor

    def folds_of(part: TablePart) -> Partition | None:
        folds = files[part.table].folds
        return folds and replace(folds, codes=folds.codes[_in_table(part, encoded.kept)])

    shared = folds_of(anchor) if anchor.table is not joined.models[0].part.table else None
    runs: dict[str, list[Model]] = defaultdict(list)
    for plan, model in zip(joined.models, encoded.predictions.models, strict=True):
        run = replace(model, name=plan.run or "", folds=folds_of(plan.part) or shared)
        runs[model.name].append(run)
    columns = {plan.name: files[plan.part.table].run_column for plan in joined.models}
    return tuple(
        replace(own[0], name=name, runs=tuple(own) if own[1:] else (), run_column=columns[name])
        for name, own in runs.items()
    )


def _with_groups(predictions: Predictions, joined: Joined, encoded: Encoded) -> Predictions:
    """Returns them grouped by the examples that repeat, which also gets a warning."""
    files = joined.plan.files
    part = next((part for part in joined.parts if files[part.table].together), None)
    if not part or not (together := files[part.table].together):
        return predictions
    details = {"column": together.column, "rows": together.repeats}
    if together.groups is not None:
        groups = Codes.of(together.groups[_in_table(part, encoded.kept)])
        if not groups.repeats or groups.size < 2:
            return predictions
        copies = crossed([groups, *_outcomes(predictions)], len(groups)).repeats
        details |= {"rows": groups.repeats, "groups": groups.size, "copies": copies}
        predictions = replace(predictions, groups=groups.of_row, group_column=together.column)
    encoded.file_notes[part.table].append(warning("ids-repeat", **details))
    return predictions


def _outcomes(predictions: Predictions) -> Iterator[Codes]:
    """Yields the truth and all that was predicted, so that rows alike in these are exact copies."""
    arrays = [array for model in predictions.models for array in (model.predicted, model.scores)]
    for array in (predictions.truth, *arrays):
        if array is not None:
            rows = np.ascontiguousarray(array.reshape(len(array), -1))
            yield Codes.of(rows.view(f"V{rows[0].nbytes}").ravel())
