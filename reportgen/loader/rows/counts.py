"""A column that says how many rows each line stands for."""

from collections.abc import Sequence

import numpy as np

from reportgen.errors import option
from reportgen.loader.rows.joins import Part
from reportgen.loader.table.column import Column
from reportgen.loader.table.limits import EXACT_INTEGER
from reportgen.predictions import Floats


def read_counts(column: Column) -> Floats:
    counts = np.asarray(column.numbers, dtype=np.float64)
    if counts.ndim != 1:
        raise column.error(f"it holds vectors. Give {option('count')} one number a line.")
    if (bad := ~(counts >= 0) | (np.floor(counts) < counts)).any():
        row = int(bad.argmax())
        problem = (
            "the count is missing" if np.isnan(counts[row]) else f"{column.cell(row)} is no count"
        )
        raise column.error(
            f"{problem}. Every line needs a whole number of rows, 0 or more. For shares or "
            f"sampling weights, use {option('weight')}. If each line is one row, use "
            f"{option('flat')} and no {option('count')}.",
            row,
        )
    if not 0 < counts.sum() < EXACT_INTEGER:
        raise column.error(
            f"the counts add up to {counts.sum():.3g}, and must come to between 1 and "
            f"{EXACT_INTEGER:.0e}. Check {option('count')}."
        )
    return counts


def check_same_counts(name: str, counts: Floats, parts: Sequence[Part]) -> None:
    """Each model's own table of counts has lost which rows the models agree on."""
    for part in parts:
        if (found := part.table.find(name)) and not np.array_equal(
            (column := part.column(found)).numbers, counts
        ):
            raise column.error(
                "these counts differ from the first file's, so the models' rows cannot be paired. "
                "Group by every model's prediction in one table. Or report each file by itself, "
                "and give the older report.json to the newer as its baseline."
            )
