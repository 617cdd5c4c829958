"""Tells whether two files were evaluated on the same rows, without keeping any."""

import hashlib

import numpy as np
import pyarrow.compute as pc

from reportgen.loader.align import id_keys
from reportgen.loader.column import Column
from reportgen.predictions import Ints, Predictions


def fingerprint(predictions: Predictions, ids: Column | None) -> tuple[Ints | None, str]:
    """The order that sorts the rows by id, and their digest in that order or else in their own."""
    digest, order = hashlib.sha256(), None
    if ids is not None:
        if ids.kind == "whole" and np.all(np.abs(ids.numbers) < 2**53):
            order = np.argsort(ids.numbers, kind="stable")
            digest.update(ids.numbers[order].astype("<i8").data)
        else:
            keys = id_keys(ids)
            order = pc.sort_indices(keys).to_numpy().astype(np.intp)
            digest.update("\n".join(keys.take(order).to_pylist()).encode())
    by_name, truth = np.argsort(predictions.classes), predictions.truth
    rows = truth[:, by_name] if truth.ndim == 2 else np.argsort(by_name).astype("<i2")[truth]
    weights = None if predictions.weights is None else predictions.weights.astype("<f4")
    for values in (rows, weights):
        if values is not None:
            digest.update(np.ascontiguousarray(values if order is None else values[order]).data)
    return order, digest.hexdigest()
