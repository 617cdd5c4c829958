"""Columns that say what an error on each row costs."""

from typing import Literal

import numpy as np

from reportgen.errors import option
from reportgen.inputs.declaration import MOST_COST
from reportgen.loader.table.column import Column
from reportgen.predictions import Bools, Floats


def read_costs(column: Column, key: Literal["cost_fp", "cost_fn"], at_risk: Bools) -> Floats:
    """Only the rows `at_risk` of that error need a cost."""
    costs = np.asarray(column.numbers, dtype=np.float64)
    if costs.ndim != 1:
        raise column.error(f"it holds vectors. Give {option(key)} one number a row.")
    if (bad := at_risk & ~((costs >= 0) & (costs <= MOST_COST))).any():
        row = int(bad.argmax())
        problem = (
            "the cost is missing" if np.isnan(costs[row]) else f"{column.cell(row)} is no cost"
        )
        raise column.error(
            f"{problem}. For {option(key)}, every row that could be "
            f"{'missed' if key == 'cost_fn' else 'a false alarm'} needs a number from 0 to 1e15.",
            row,
        )
    return np.where(at_risk, costs, 0.0)
