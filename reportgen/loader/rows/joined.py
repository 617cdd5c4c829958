"""The truth and each model's columns, all on the same rows."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow.compute as pc

from reportgen.errors import InputError, option, quoted
from reportgen.inputs.settings import Settings
from reportgen.loader.plan import ColumnSet, DataSetPlan, IdPair, ModelPlan, TablePart, locate
from reportgen.loader.rows.ids import check_ids, ids_of, listed_ids
from reportgen.loader.table.column import InputColumn
from reportgen.predictions import Ints

# The roles of columns that say how much a row counts for, and of those that only describe it
AMOUNTS = ("weight", "cost_fp", "cost_fn")
DESCRIPTIONS = ("slice", "sensitive", "time", "group", "proxy")
_OF_STRUCTURE = ("dataset", "model", "run", "fold")  # such a column is left only if it is a slice


@dataclass(frozen=True)
class Joined:
    plan: DataSetPlan
    truth: ColumnSet
    models: list[ModelPlan]  # whose parts and columns have their rows in the truth's order

    @property
    def parts(self) -> list[TablePart]:
        return [self.plan.anchor, *(model.part for model in self.models)]

    @property
    def label_sets(self) -> list[ColumnSet]:
        return [self.truth, *(own for m in self.models for own in (m.pred, m.truth) if own)]

    @property
    def known_names(self) -> set[str]:
        return {name for table in self.plan.files for name in (*table.names, *table.slices)}

    @property
    def ids(self) -> InputColumn | None:
        return self.plan.anchor.column(self.plan.id_column) if self.plan.id_column else None

    def spare(self, roles: Collection[str]) -> dict[str, TablePart]:
        """Returns the columns that have no use but in these roles, each with its first file."""
        uses = (use for file in self.plan.files.values() for use in file.uses)
        taken = {n for use in uses if use.role not in (*roles, *_OF_STRUCTURE) for n in use.columns}
        found: dict[str, TablePart] = {}
        for part in self.parts:
            for name in part.table.names:
                if name not in taken and name not in part.table.repeated_names:
                    found.setdefault(name, part)
        return found

    def extra(self, name: str, key: str) -> InputColumn:
        """Returns the column that the option `key` names, from the first file that has it."""
        part, column = locate(self.parts, name, key)
        return column.take(part.rows)


def join(plan: DataSetPlan) -> Joined:
    def aligned(model: ModelPlan) -> ModelPlan:
        table, rows = model.part.table, model.part.rows
        name = table.name if rows is None else f"The model {quoted(model.name)}"
        name += f" in the run {quoted(model.run)}" if rows is not None and model.run else ""
        if not model.is_aligned:
            rows = match_rows(plan.anchor, model.part, model.ids, name, plan.settings)
        return replace(
            model.mapped(partial(ColumnSet.take, rows=rows)), part=TablePart(table, rows)
        )

    return Joined(plan, plan.truth.take(plan.anchor.rows), list(map(aligned, plan.models)))


def match_rows(
    reference: TablePart, other: TablePart, ids: IdPair | None, name: str, settings: Settings
) -> Ints | None:
    """Returns the other's row or -1 for each reference row, or None if the order is the same."""
    left, right = reference.table, other.table
    if ids is None:
        if gap := abs(reference.size - other.size):
            hint = " One may have a header that the other lacks." if gap == 1 else ""
            raise InputError(
                f"{name} has {other.size:,} rows but {left.name} has {reference.size:,}, so they "
                "cannot be matched line by line. Give both the same rows, or name an id column "
                f"with {option('id')}.{hint}"
            )
        if left.blank_rows and right.blank_rows and left.blank_rows != right.blank_rows:
            raise InputError(
                f"{left.name} and {name} have blank lines in different places, so matching them "
                "line by line is unsafe. Write NA for a missing value, or remove the blank lines."
            )
        return other.rows
    anchor, column = reference.column(ids.reference), other.column(ids.other)
    if anchor.data.equals(column.data) and anchor.integers is not None and anchor.is_unique:
        return other.rows
    wanted = check_ids(anchor)
    if (offered := ids_of(column).keys).equals(wanted):
        return other.rows
    if (places := ids_of(anchor).places_in(ids_of(column))) is not None:
        return places if other.rows is None else other.rows[places]
    check_ids(column)
    extra = offered.filter(pc.invert(pc.is_in(offered, wanted)))
    if len(extra):
        raise column.error(
            f"{left.name} lacks the ids {listed_ids(extra)}. Models are compared only on the same "
            "rows, so check that the files belong together. If the truth of these is unknown, "
            f"give each a line in {left.name} and leave it empty: removing rows that nobody "
            "labelled can flatter a model.",
            pc.index(offered, extra[0]).as_py(),
        )
    found = pc.index_in(wanted, offered)
    if found.null_count and settings.missing == "error":
        raise InputError(
            f"{name} has no row for the ids {listed_ids(wanted.filter(found.is_null()))} of "
            f"{left.name}. Add them, or leave them out for every model with "
            f"{option('missing', 'drop')}, which can flatter the model."
        )
    rows: Ints = pc.fill_null(found, -1).to_numpy()
    return rows if other.rows is None else np.where(rows < 0, -1, other.rows[rows])
