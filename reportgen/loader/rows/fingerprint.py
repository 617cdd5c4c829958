"""Tells whether two files were evaluated on the same rows, without keeping any."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from reportgen.chunks import spans
from reportgen.loader.rows.ids import ids_of
from reportgen.loader.table.column import InputColumn
from reportgen.loader.table.limits import EXACT_INTEGER
from reportgen.predictions import Ints, Predictions


def fingerprint(predictions: Predictions, ids: InputColumn | None) -> tuple[Ints | None, str]:
    """Returns the order that sorts the rows by id, if one is needed, and their digest in it."""
    digest = hashlib.sha256()
    order: Ints | None = None

    def add(values: NDArray[Any], stored: DTypeLike, columns: Ints | None = None) -> None:
        for rows in spans(*values.shape):
            ordered = values[rows if order is None else order[rows]]
            ordered = ordered if columns is None else ordered[:, columns]
            digest.update(np.ascontiguousarray(ordered, stored).data)

    if ids is not None:
        if (numbers := _as_numbers(ids)) is None:
            numbers, order = ids_of(ids).numbers, ids_of(ids).order
        else:
            order = np.argsort(numbers) if ids.integers is None else ids.integer_order
        add(numbers, "<i8")
    by_name, truth = np.argsort(predictions.classes), predictions.truth
    if truth.ndim == 2:
        add(truth, truth.dtype, by_name)
    else:
        add(np.argsort(by_name).astype("<i2")[truth], "<i2")
    if predictions.measured is not None:
        add(predictions.measured, bool, by_name)
    if predictions.weights is not None:
        add(predictions.weights, "<f4")
    if predictions.counts is not None:
        add(predictions.counts, "<i8")
    return order, digest.hexdigest()


def _as_numbers(ids: InputColumn) -> NDArray[Any] | None:
    """Returns the ids as numbers, or None. Any too large for a float are compared as text."""
    if (values := ids.whole_numbers) is None:
        return None
    return values if values.min() > -EXACT_INTEGER and values.max() < EXACT_INTEGER else None
