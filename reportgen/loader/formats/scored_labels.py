"""Scores that carry their classes with them, spread into a column for each class."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from reportgen.loader.conventions import OUTPUT_ROLES, plain_name, role_of
from reportgen.loader.formats.frames import to_array
from reportgen.loader.formats.records import flatten
from reportgen.loader.table import limits
from reportgen.loader.table.column import InputColumn, is_list
from reportgen.loader.table.table import HEAD_ROWS, InputTable

_PRINTED = re.compile(r"""\[?\{\s*(['"][^'"]*['"]|\d+)\s*:|\[\(.*,\s*[\d.e-]+\)\]$""")


def spread_scored_labels(table: InputTable, asked: Sequence[str]) -> InputTable:
    """
    Returns the table with a column for each class, in place of scores that carry their classes.
    `asked` are the columns that options name.
    """
    for name in list(table.names):
        is_output = role_of(name) in OUTPUT_ROLES or name in asked
        if is_output and table.names.count(name) == 1 and _is_nested(table.preview(name)):
            cells = (flatten(_parsed(cell), name, {}) for cell in table[name].data.to_pylist())
            table = _replaced(table, [name], cells)
    if pairs := _ranked_pairs(table):
        names = [name for pair in pairs for name in pair]
        rows = zip(*(column.data.to_pylist() for column in table.load(names)), strict=True)
        scores = (
            {f"probability.{c}": p for c, p in zip(row[::2], row[1::2], strict=True) if c}
            for row in rows
        )
        table = _replaced(table, names if table.has_header else names[1:], scores)
    return table


def _is_nested(column: InputColumn) -> bool:
    kind = column.data.type
    if pa.types.is_struct(kind) or pa.types.is_map(kind):
        return True
    if is_list(kind):
        return bool(pa.types.is_struct(kind.value_type))
    first = next(filter(None, column.data[:HEAD_ROWS].to_pylist()), None)
    return isinstance(first, str) and _parsed(first) is not first


def _parsed(cell: Any) -> Any:
    """Returns the cell, parsed if it was printed by Python or as JSON, with pairs as a map."""
    if isinstance(cell, str) and _PRINTED.match(cell):
        try:
            cell = ast.literal_eval(re.sub(r"np\.\w+(?=\()", "", cell))
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return cell
    is_pairs = isinstance(cell, list) and all(isinstance(p, tuple) and len(p) == 2 for p in cell)
    return {str(key): value for key, value in cell} if is_pairs else cell


def _ranked_pairs(table: InputTable) -> list[tuple[str, str]]:
    """Returns the columns of each top class and its score, as ML.NET and fastText write them."""
    if not table.has_header:
        pairs = list(zip(table.names[::2], table.names[1::2], strict=False))
        cells = ((table.preview(c).cell(0), table.preview(p).cell(0)) for c, p in pairs)
        is_ranked = pairs[1:] and all("__label__" in c and "__label__" not in p for c, p in cells)
        return pairs if is_ranked else []
    names = {plain_name(name): name for name in table.names if name.startswith("#")}
    ranks = range(1, len(names) // 2 + 1)
    keys = [(f"{rank}_class", f"{rank}_score") for rank in ranks]
    return [(names[c], names[p]) for c, p in keys if c in names and p in names]


def _replaced(
    table: InputTable, old: Sequence[str], rows: Iterable[Mapping[str, Any]]
) -> InputTable:
    """Returns the table with the records' fields in place of the `old` columns."""
    records = list(rows)
    keys = dict.fromkeys(k for record in records for k, v in record.items() if v not in (None, ""))
    limits.check_count(table.name, len(keys), limits.CLASSES, "different keys")
    limits.check_count(table.name, len(keys) * len(records), limits.VALUES, "values")
    new = [to_array([record.get(key) for record in records], table.name) for key in keys]
    kept = [at for at, name in enumerate(table.names) if name not in old]

    def read(positions: Sequence[int]) -> list[pa.Array]:
        wanted = [kept[at] for at in positions if at < len(kept)]
        arrays = iter(table.read(wanted) if wanted else ())
        return [next(arrays) if at < len(kept) else new[at - len(kept)] for at in positions]

    def head(at: int) -> pa.Array:
        return table.preview(table.names[kept[at]]).data if at < len(kept) else new[at - len(kept)]

    table.release()
    return replace(table, names=[*(table.names[at] for at in kept), *keys], read=read, head=head)
