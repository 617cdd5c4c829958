"""Columns that say how much a line counts for: its weight, its rows, or what an error costs."""

from collections.abc import Callable

import numpy as np

from reportgen.errors import option
from reportgen.inputs.declaration import MOST_COST
from reportgen.loader.table.column import InputColumn
from reportgen.loader.table.limits import EXACT_INTEGER
from reportgen.predictions import Bools, Floats, Predictions

_LEAST_WEIGHT = 1e-30  # its fourth power is still far above the least float, about 1e-308


def _checked(
    column: InputColumn, key: str, is_sound: Callable[[Floats], Bools], remedy: str
) -> Floats:
    amounts, noun = np.asarray(column.numbers, dtype=np.float64), key.partition("_")[0]
    if amounts.ndim != 1:
        raise column.error(f"it holds vectors. Give {option(key)} one number a row.")
    if not (sound := is_sound(amounts)).all():
        row = int(sound.argmin())
        problem = f"{column.cell(row)} is {'negative' if key == 'weight' else f'no {noun}'}"
        problem = f"the {noun} is missing" if np.isnan(amounts[row]) else problem
        raise column.error(f"{problem}. {remedy}", row)
    return amounts


def read_weights(column: InputColumn) -> Floats:
    """Returns the weights as shares of the largest."""
    weights = _checked(column, "weight", lambda w: w >= 0, "Every row needs a weight of 0 or more.")
    if not weights.any():
        raise column.error(f"every weight is 0, which leaves no rows. Check {option('weight')}.")
    relative = weights / weights.max()
    return np.where(relative < _LEAST_WEIGHT, 0.0, relative)


def read_counts(column: InputColumn) -> Floats:
    remedy = (
        "Every line needs a whole number of rows, 0 or more. For shares or sampling weights, use "
        f"{option('weight')}. If each line is one row, use {option('flat')} and no "
        f"{option('count')}."
    )
    counts = _checked(column, "count", lambda n: (n >= 0) & (np.floor(n) == n), remedy)
    if not 0 < counts.sum() < EXACT_INTEGER:
        raise column.error(
            f"the counts add up to {counts.sum():.3g}, and must come to between 1 and "
            f"{EXACT_INTEGER:.0e}. Check {option('count')}."
        )
    return counts


def read_costs(column: InputColumn, key: str, predictions: Predictions) -> Floats:
    """Returns each row's cost of a miss or of a false alarm, which is 0 where it can have none."""
    truth, of_a_miss = predictions.truth, key == "cost_fn"
    chosen = predictions.focus if predictions.positive is None else predictions.positive
    if truth.ndim == 1:
        at_risk = (truth == chosen) == of_a_miss
    else:
        measured = True if predictions.measured is None else predictions.measured
        cells = (truth == of_a_miss) & measured
        at_risk = cells.any(axis=1) if chosen is None else cells[:, chosen]
    remedy = (
        f"For {option(key)}, every row that could be {'missed' if of_a_miss else 'a false alarm'} "
        "needs a number from 0 to 1e15."
    )
    costs = _checked(column, key, lambda c: ~at_risk | ((c >= 0) & (c <= MOST_COST)), remedy)
    return np.where(at_risk, costs, 0.0)
