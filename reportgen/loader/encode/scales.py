"""Scores as numbers, and whether they are probabilities, logits or only a ranking."""

import numpy as np
import pyarrow as pa

from reportgen.errors import option
from reportgen.inputs.settings import Settings
from reportgen.loader.plan import ColumnSet
from reportgen.loader.profiles.evidence import STRAY
from reportgen.loader.table.table import release_memory
from reportgen.predictions import Floats
from reportgen.results.model import Scale


def raw_scores(column_set: ColumnSet, settings: Settings) -> Floats:
    """Returns the scores as a column or a matrix. A matrix that was stored as float32 stays so."""
    if len(column_set.columns) == 1:
        values = column_set.first.numbers
        values = np.asarray(values[:, 0], np.float64) if values.shape[1:] == (1,) else values
    elif vectors := [column for column in column_set.columns if column.kind == "vector"]:
        raise vectors[0].error(f"it holds vectors. Name it alone with {option('score')}.")
    else:
        single = all(column.data.type == pa.float32() for column in column_set.columns)
        values = np.empty(
            (len(column_set.first), len(column_set.columns)), "f4" if single else "f8", "F"
        )
        for index, column in enumerate(column_set.columns):
            column.move_into(values[:, index])
            release_memory()
    if settings.score_type == "reversed":
        return 0.0 - values
    if settings.score_type in ("logit", "rank"):
        return values
    if column_set.hint == "log-probability" and not np.any(values > 0):
        return np.exp(values, dtype=np.float64)
    if all("%" in name for name in column_set.names) and np.any(values > 1):
        return np.round(values.astype(np.float64) / 100, 14)
    return values


def scale_of(column_set: ColumnSet, values: Floats, settings: Settings) -> Scale:
    hint = "rank" if settings.score_type == "reversed" else settings.score_type or column_set.hint
    if hint in ("logit", "margin", "rank"):
        return hint  # type: ignore[return-value]
    if values.min() >= -STRAY and values.max() <= 1 + STRAY:
        return "probability"
    if hint in ("probability", "confidence"):
        row, *at = np.argwhere((values < -STRAY) | (values > 1 + STRAY))[0]
        column = column_set.columns[at[0] if len(column_set.columns) > 1 else 0]
        raise column.error(
            f"{column.cell(row)} is no probability, which lies from 0 to 1. Divide percentages by "
            f"100, or add {option('score_type', 'logit')} or {option('score_type', 'rank')}.",
            int(row),
        )
    return "rank"


def in_range(values: Floats, scale: Scale) -> Floats:
    """Returns the values, with probabilities that stray by rounding clipped to 0 and 1."""
    strays = scale == "probability" and (values.min() < 0 or values.max() > 1)
    return np.clip(values, 0, 1) if strays else values
