"""The confusion matrix, and the pairs of classes that are mixed up most."""

import numpy as np

from reportgen.analysis.sampling import sum_by
from reportgen.analysis.trial import Trial
from reportgen.blocks import count_codes
from reportgen.evaluation import ConfusedPair, Confusion

_MOST_CLASSES_WITH_RATES = 100
_PAIRS = 10


def confusion(trial: Trial) -> Confusion | None:
    if trial.decided is None or trial.task == "multilabel":
        return None
    labels, size = trial.classes, len(trial.classes)
    small = np.min_scalar_type(size * size)
    cell = trial.truth.astype(small) * small.type(size) + trial.decided.astype(small)
    counts = count_codes(cell, size * size).reshape(size, size)
    weights = trial.sampling.weights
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
