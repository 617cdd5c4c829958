"""The confusion matrix, and the pairs of classes that are mixed up most."""

import numpy as np

from reportgen.analysis.inference.design import sum_by
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.predictions import ABSTAINED, INVALID
from reportgen.results.answers import Undecided, UndecidedColumn
from reportgen.results.model import ConfusedPair, Confusion

_MOST_CLASSES_WITH_RATES = 100
_PAIRS = 10
_UNDECIDED: dict[int, Undecided] = {INVALID: "invalid", ABSTAINED: "abstained"}


def confusion(model_rows: ModelRows) -> Confusion | None:
    if model_rows.decided is None or model_rows.task == "multilabel":
        return None
    labels, size = model_rows.classes, len(model_rows.classes)
    design, width = model_rows.design, size + len(_UNDECIDED) * (model_rows.undecided is not None)
    small = np.min_scalar_type(size * width)
    cell = model_rows.truth.astype(small) * small.type(width) + model_rows.decided.astype(small)
    counts = sum_by(cell, design.counts, size * width).astype(np.int64).reshape(size, width)
    weighted = counts if design.weights is None else sum_by(cell, design.mass, size * width)
    weighted = weighted.reshape(size, width)
    totals = weighted.sum(axis=1)
    rates = weighted / np.where(totals, totals, 1)[:, None]
    undecided = tuple(
        UndecidedColumn(
            kind=kind,
            counts=counts[:, size + at].tolist(),
            rates=tuple(
                rate if total else None
                for rate, total in zip(rates[:, size + at], totals, strict=True)
            ),
        )
        for at, kind in _UNDECIDED.items()
        if counts[:, size + at :][:, :1].any()
    )
    counts, rates = counts[:, :size], rates[:, :size]

    mistakes = [(int(t), int(p)) for t, p in np.argwhere(counts) if t != p]
    mistakes.sort(key=lambda pair: (-weighted[pair], -rates[pair]))
    return Confusion(
        labels=labels,
        undecided=undecided,
        counts=tuple(map(tuple, counts.tolist())),
        rates=None
        if size > _MOST_CLASSES_WITH_RATES
        else tuple(row.tolist() if totals[t] else (None,) * size for t, row in enumerate(rates)),
        most_confused=tuple(
            ConfusedPair(truth=labels[t], predicted=labels[p], count=counts[t, p], rate=rates[t, p])
            for t, p in mistakes[:_PAIRS]
        ),
    )
