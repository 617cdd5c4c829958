"""From tables to the truth and each model's columns, all on the same rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, product

import numpy as np

from reportgen.errors import InputError, listed, quoted
from reportgen.inputs.settings import Settings
from reportgen.loader.conventions import SCORE_ROLES
from reportgen.loader.roles.assignment import ColumnSet, ColumnUses, Output
from reportgen.loader.roles.candidates import Candidates, is_row_counter, label_keys
from reportgen.loader.roles.outputs import OutputFinder
from reportgen.loader.roles.truth import find_truth
from reportgen.loader.rows import joins
from reportgen.loader.rows.ids import check_ids
from reportgen.loader.rows.joins import IdPair, Part
from reportgen.loader.rows.stack import Stack
from reportgen.loader.rows.subgroups import SlicePart, describing_columns, parse_slice
from reportgen.loader.table.column import Column
from reportgen.loader.table.spelling import label_key
from reportgen.loader.table.table import Table
from reportgen.predictions import Ints

_LIKELY = ("truth", "likely-truth", "either", "pred", *SCORE_ROLES)


@dataclass(frozen=True)
class Gathered:
    truth: ColumnSet
    outputs: list[Output]
    parts: list[Part]  # where extra columns may be found, with rows in the truth's order
    slices: list[list[SlicePart]]
    uses: ColumnUses

    @property
    def label_sets(self) -> list[ColumnSet]:
        return [self.truth, *filter(None, chain(*((o.pred, o.truth) for o in self.outputs)))]

    @property
    def known_names(self) -> set[str]:
        return {name for part in self.parts for name in (*part.table.names, *part.table.slices)}

    def spare(self, roles: Collection[str]) -> dict[str, Part]:
        """The columns that have no use but in these roles, each with the first file that has it."""
        uses = (use for own in self.uses.by_table.values() for use in own if use.role not in roles)
        taken = {name for use in uses for name in use.columns}
        found: dict[str, Part] = {}
        for part in self.parts:
            for name in part.table.names:
                if name not in taken and name not in part.table.repeated_names:
                    found.setdefault(name, part)
        return found

    def ids(self, settings: Settings) -> Column | None:
        """The truth's ids, where it has some that tell its rows apart."""
        table = self.parts[0].table
        named = (
            [settings.id]
            if settings.id
            else [*self.uses.columns(table, "id"), *joins.id_names(table)]
        )
        if settings.by_line or not named or not (name := table.find(named[0])):
            return None
        column = self.parts[0].column(name)
        return column if is_row_counter(column) or column.is_unique else None

    def extra(self, name: str, role: str) -> Column:
        """A column that the option `role` names, from the first file that has it."""
        for part in self.parts:
            if role in ("slice", "sensitive") and name in part.table.slices:
                self.uses.record(part.table, (name,), role, "option")
                return part.table.slice(name).take(part.rows)
        part = next((part for part in self.parts if part.table.find(name)), self.parts[0])
        found = part.table.require(name, role)
        self.uses.record(part.table, (found,), role, "option")
        return part.column(found)


def gather(
    stacks: Sequence[Stack], labels: Table | None, settings: Settings, one_model: bool
) -> Gathered:
    """`one_model` is for a caller that describes one model a file: see `OutputFinder`."""
    everything = [*([labels] if labels else []), *(stack.table for stack in stacks)]
    arrays = {name for table in everything for name in table.slices}
    known = arrays.union(*(table.names for table in everything))
    slices = [parse_slice(spec, known) for spec in settings.slice]
    descriptive = set(describing_columns(settings, known)) - arrays
    descriptive |= {settings.group} if settings.group else set()
    uses = ColumnUses()
    reference = labels or everything[0]
    asked = [name for name in (settings.pred, *settings.score, *settings.model) if name]
    if settings.truth in asked and not labels:
        raise InputError(f"{quoted(settings.truth)} is named as the truth and as a prediction.")

    def candidates(table: Table, *reserved: str | None) -> Candidates:
        names = [name for name in (*settings.amounts, settings.id, *reserved) if name]
        columns = Candidates(table, uses, names, descriptive)
        wanted = (table.find(name) for name in (*names, *descriptive, settings.truth or "", "id"))
        table.load([*columns.named(*_LIKELY), *filter(None, wanted)])  # one pass, as a rule
        return columns

    truth = find_truth(candidates(labels), settings, alone=True) if labels else None
    outputs: list[Output] = []
    is_among_others = len({stack.name for stack in stacks}) > 1
    for stack in stacks:
        table = stack.table
        ids = joins.find_ids(Part(labels), Part(table), settings) if labels else None
        reserved = stack.example, ids.other if ids else None
        columns = candidates(table, *reserved, *asked)
        if labels and truth:
            file_truth = _copy_of_truth(
                columns, labels, truth, None if stack.is_stacked else ids, settings
            )
        else:
            file_truth = find_truth(columns, settings, alone=False)
        truth = truth or file_truth
        assert truth
        columns = candidates(table, *reserved, *(file_truth.names if file_truth else ()))
        found = OutputFinder(columns, file_truth or truth, settings, one_model).find(stack.name)
        for output, block in product(found, stack.blocks):
            own = [output.name] * (output.name != stack.name) + [block.model] * bool(block.model)
            name = ": ".join(filter(None, [stack.name] * (is_among_others or not own) + own))
            outputs.append(
                replace(output, truth=file_truth, name=name, run=block.run, rows=block.rows)
            )
    if len({(output.name, output.run) for output in outputs}) < len(outputs):
        raise InputError(f"Models share a name: {listed(o.name for o in outputs)}. Name each once.")
    assert truth
    anchor = Part(reference, None if labels else outputs[0].rows)
    parts, aligned = [anchor], []
    for output in outputs:
        rows_in_order = _rows_of(output, anchor, stacks, settings, uses)
        parts.append(Part(output.table, rows_in_order))
        aligned.append(output.mapped(partial(ColumnSet.take, rows=rows_in_order)))
    return Gathered(truth.take(anchor.rows), aligned, parts, slices, uses)


def _reason(option: str | None) -> str:
    return "option" if option else "name"


def _copy_of_truth(
    columns: Candidates,
    labels: Table,
    truth: ColumnSet,
    ids: IdPair | None,
    settings: Settings,
) -> ColumnSet | None:
    """Beside a labels file, a file's own truth is a copy to check. A submission's target is not."""
    table = columns.table
    alike = [name for name in columns.free if name == table.find(truth.first.name)]
    names = columns.named("truth") or alike or columns.named("likely-truth", "either")
    if not names or not label_keys(column := columns.column(names[0])):
        return None
    has_outputs = columns.named("pred", *SCORE_ROLES) or settings.pred or settings.score
    if has_outputs and columns.role(names[0]) in ("truth", "likely-truth"):
        return columns.claim(names[:1], "truth", "name")
    others = [table.preview(name) for name in columns.short_valued() if name != names[0]]
    scores = [other for other in others if other.kind == "fraction"]
    is_confidence = len(scores) == 1 and np.nanmin(scores[0].numbers) >= 0.5
    if is_confidence or not (scores or any(label_keys(o) == label_keys(column) for o in others)):
        return None
    if table.rows != labels.rows or not label_keys(truth.first):
        return None
    column = column.take(joins.match_rows(Part(labels), Part(table), ids, table.name, settings))
    copied, original = (
        np.array([*map(label_key, c.spellings), ""])[c.codes] for c in (column, truth.first)
    )
    return columns.claim(names[:1], "truth", "name") if np.array_equal(copied, original) else None


def _rows_of(
    output: Output, anchor: Part, stacks: Sequence[Stack], settings: Settings, uses: ColumnUses
) -> Ints | None:
    part = Part(output.table, output.rows)
    if output.table is anchor.table and output.rows is anchor.rows:
        if settings.id:
            name = output.table.require(settings.id, "id")
            check_ids(part.column(name))
            uses.record(output.table, (name,), "id", "option")
        return output.rows
    stack = next(stack for stack in stacks if stack.table is output.table)
    is_beside = output.table is anchor.table
    if is_beside and stack.is_lined_up:
        return output.rows
    if (
        stack.example
        and (example := anchor.table.find(stack.example))
        and (is_beside or not settings.by_line)
    ):
        ids: IdPair | None = IdPair(example, stack.example)
    else:
        ids = joins.find_ids(anchor, part, settings)
    joins.record_match(anchor.table, output.table, ids, _reason(settings.id), uses)
    name = output.table.name if output.rows is None else f"The model {quoted(output.name)}"
    if output.rows is not None and output.run:
        name += f" in the run {quoted(output.run)}"
    return joins.match_rows(anchor, part, ids, name, settings)
