"""The confusion matrix, and the pairs of classes that are mixed up most."""

import numpy as np

from reportgen.analysis.inference.influence import sum_by
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.results.evaluation import ConfusedPair, Confusion

_MOST_CLASSES_WITH_RATES = 100
_PAIRS = 10


def confusion(model_rows: ModelRows) -> Confusion | None:
    if model_rows.decided is None or model_rows.task == "multilabel":
        return None
    labels, size = model_rows.classes, len(model_rows.classes)
    small = np.min_scalar_type(size * size)
    cell = model_rows.truth.astype(small) * small.type(size) + model_rows.decided.astype(small)
    counts = (
        sum_by(cell, model_rows.design.counts, size * size).astype(np.int64).reshape(size, size)
    )
    weights = None if model_rows.design.weights is None else model_rows.design.mass
    weighted = counts if weights is None else sum_by(cell, weights, size * size).reshape(size, size)
    totals = weighted.sum(axis=1)
    rates = weighted / np.where(totals, totals, 1)[:, None]

    mistakes = [(int(t), int(p)) for t, p in np.argwhere(counts) if t != p]
    mistakes.sort(key=lambda pair: (-weighted[pair], -rates[pair]))
    return Confusion(
        labels=labels,
        counts=tuple(map(tuple, counts.tolist())),
        rates=None
        if size > _MOST_CLASSES_WITH_RATES
        else tuple(row.tolist() if totals[t] else (None,) * size for t, row in enumerate(rates)),
        most_confused=tuple(
            ConfusedPair(truth=labels[t], predicted=labels[p], count=counts[t, p], rate=rates[t, p])
            for t, p in mistakes[:_PAIRS]
        ),
    )
