"""Picking rows in one table, and the same examples in the tables beside it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from reportgen.errors import InputError, listed, option, quoted, suggestion
from reportgen.inputs.settings import Settings
from reportgen.loader.plan import TablePart
from reportgen.loader.rows.ids import id_keys
from reportgen.loader.structure import names
from reportgen.loader.structure.shared_ids import find_ids
from reportgen.loader.table.column import InputColumn
from reportgen.loader.table.spelling import label_key
from reportgen.loader.table.table import InputTable
from reportgen.predictions import Bools, Ints

_CONDITION = re.compile(r"\s*(?P<column>.+?)\s*(?P<sign>!=|==?)\s*(?P<values>.*?)\s*", re.DOTALL)


@dataclass(frozen=True)
class WhereCondition:
    column: str
    values: str
    is_negated: bool

    @classmethod
    def parse(cls, text: str) -> "WhereCondition":
        match = _CONDITION.fullmatch(text)
        if not match or match["column"][-1] in "<>":
            raise InputError(
                f"{option('where')} {quoted(text)} is not a condition. Write it like split=test, "
                "split!=train or region=east,west."
            )
        return cls(match["column"], match["values"], match["sign"] == "!=")

    @property
    def names_a_stage(self) -> bool:
        return all(map(names.stage_of, self.values.split(",")))

    def holds(self, column: InputColumn) -> Bools:
        """Returns the rows that meet it. An unknown value raises: split!=trian would keep all."""
        keys = [*map(label_key, column.texts.to_pylist()), ""]
        is_one_value = label_key(self.values) in keys
        wanted = [self.values] if is_one_value else self.values.split(",")
        for value in wanted:
            if label_key(value) not in keys:
                present = column.texts[:1_000].to_pylist()
                raise column.error(
                    f"no row has {quoted(value.strip())}.{suggestion(value, present)} Its values "
                    f"are {listed(present)}. Check {option('where')}."
                )
        matches = column.by_label(set(map(label_key, wanted)).__contains__)
        return ~matches if self.is_negated else matches


def column_in(table: InputTable, name: str) -> InputColumn | None:
    if name in table.slices:
        return table.slice(name)
    return table[found] if (found := table.find(name)) else None


def where(
    tables: Sequence[InputTable], conditions: Sequence[WhereCondition], settings: Settings
) -> list[InputTable]:
    """
    Returns each table's rows that meet the conditions.
    A table that lacks a condition's column follows the first one that has it.
    """
    for condition in conditions:
        columns = [column_in(table, condition.column) for table in tables]
        if not any(columns):
            tables[0].require(condition.column, "where")
        kept = [np.flatnonzero(condition.holds(column)) if column else None for column in columns]
        leader, rows = next((t, k) for t, k in zip(tables, kept, strict=True) if k is not None)
        selected = [
            matching_part(table, leader, rows, settings)
            if own is None
            else select_or_none(table, own)
            for table, own in zip(tables, kept, strict=True)
        ]
        for table, part in zip(tables, selected, strict=True):
            if part is None:
                raise InputError(
                    f"{option('where')} leaves no rows of {table.name} to match those of the "
                    f"others. Check the condition on {quoted(condition.column)}."
                    if len(tables) > 1
                    else f"{option('where')} leaves no rows of {table.name}. Check its conditions."
                )
        tables = list(filter(None, selected))
    return list(tables)


def select_or_none(table: InputTable, rows: Ints, without: Sequence[str] = ()) -> InputTable | None:
    return table.select(rows, without) if len(rows) else None


def matching_part(
    table: InputTable, leader: InputTable, rows: Ints, settings: Settings
) -> InputTable | None:
    """Returns the part of a table that goes with some of the leader's rows, if it has any."""
    if table is leader or not len(rows):
        return select_or_none(table, rows)
    ids = find_ids(TablePart(table), TablePart(leader), settings)
    if ids is None:
        if table.rows == leader.rows:
            return table.select(rows)
        return table.select(None) if table.rows == len(rows) else None
    offered, all_wanted = id_keys(table[ids.reference]), id_keys(leader[ids.other])
    if offered.equals(all_wanted):
        return table.select(rows)
    is_wanted = pc.is_in(offered, all_wanted.take(rows)).to_numpy(zero_copy_only=False)
    # An id that the leader lacks altogether stays, so that the join can name it.
    is_stray = ~pc.is_in(offered, all_wanted).to_numpy(zero_copy_only=False)
    return table.select(np.flatnonzero(is_wanted | is_stray)) if is_wanted.any() else None


def labels_for(
    labels: InputTable, own: InputTable, others: Sequence[InputTable], settings: Settings
) -> InputTable:
    """Returns a labels file's rows without those that belong only to the other data sets."""

    def is_in(table: InputTable) -> Bools:
        if not (ids := find_ids(TablePart(labels), TablePart(table), settings)):
            raise InputError(
                f"No id joins {table.name} to {labels.name}, which holds the truth of several data "
                f"sets. Name the column with {option('id')}."
            )
        keys = id_keys(labels[ids.reference]), id_keys(table[ids.other])
        return np.asarray(pc.is_in(*keys))

    elsewhere = np.any([is_in(table) for table in others], axis=0)
    return select_or_none(labels, np.flatnonzero(is_in(own) | ~elsewhere)) or labels
