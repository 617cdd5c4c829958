"""Chosen rows, as their files hold them."""

from collections import defaultdict

import pyarrow.compute as pc

from reportgen.loader.rows.joined import AMOUNTS, DESCRIPTIONS, Joined
from reportgen.loader.table.column import InputColumn, as_text
from reportgen.loader.table.table import InputTable
from reportgen.predictions import Ints, RowsAsSaved

_SHOWN_ROLES = (*AMOUNTS, *DESCRIPTIONS, "count", "id")
_COLUMNS_AT_ONCE = 100  # each batch is a pass over the file, and is whole in memory


def as_saved(joined: Joined, kept: Ints | None, with_answers: bool, rows: Ints) -> RowsAsSaved:
    """Returns the other cells of some rows as text. `rows` are positions among those `kept`."""
    rows = rows if kept is None else kept[rows]

    def texts(column: InputColumn) -> list[str]:
        return list(pc.fill_null(as_text(column.take(rows).data), "").to_pylist())

    spare, first = joined.spare(_SHOWN_ROLES + ("pred",) * with_answers), joined.plan.anchor
    by_table: dict[InputTable, list[str]] = defaultdict(list)
    for name, part in spare.items():
        by_table[part.table].append(name)
    others = {}
    for table, names in by_table.items():
        for start in range(0, len(names), _COLUMNS_AT_ONCE):
            for column in table.load(names[start : start + _COLUMNS_AT_ONCE]):
                others[column.name] = texts(column.take(spare[column.name].rows))
            table.release()
    others |= {name: texts(first.table.slice(name).take(first.rows)) for name in first.table.slices}
    if (ids := joined.ids) is not None:
        others.pop(ids.name, None)
        return RowsAsSaved({ids.name: texts(ids)}, others)
    places = first.table.places((rows if first.rows is None else first.rows[rows]).tolist())
    unit = places[0].partition(" ")[0] if places else "line"
    return RowsAsSaved({unit: [place.partition(" ")[2] for place in places]}, others)
