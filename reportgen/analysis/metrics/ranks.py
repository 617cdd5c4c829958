"""Metrics of the scores' order that are not areas: the KS statistic and top-k accuracy."""

import math
from dataclasses import replace

import numpy as np

from reportgen.analysis.inference.influence import Z
from reportgen.analysis.inference.intervals import Measured, bounded, undefined, unpack
from reportgen.analysis.metrics.declaration import SIGNED, Binary, Metric, WholeRows
from reportgen.analysis.metrics.formulas import OfCounts, share_of_rows, with_no_skill
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.chunks import computed, largest, mapped
from reportgen.predictions import Bools, Floats, Ints

# Taking the best of all thresholds flatters most where the scores hold no signal. There the lead
# passes x with a chance of exp(-2 n x²) (Smirnov 1939), and has a standard error of 0.5 / sqrt(n)
# at the middle. So its 97.5% point is 2.72 standard errors, and not 1.96.
_KS_LOWER_STRETCH = math.sqrt(-math.log(0.025) / 2) / 0.5 / Z
_LEAD = OfCounts(lambda c: c.tp / (c.tp + c.fn) - c.fp / (c.fp + c.tn), SIGNED)


def _ks(binary: OneVsRest) -> Measured:
    """Returns max(recall - false positive rate) over thresholds. Reversed scores get no credit."""
    if binary.unranked:
        return undefined(binary.unranked.reason)
    assert binary.scores is not None
    sweep = binary.sweep
    leads = mapped(
        lambda caught, alarms: caught / sweep.positives.total - alarms / sweep.negatives.total,
        sweep.caught,
        sweep.false_alarms,
    )
    widest = largest(leads) - 1e-12  # so that the weights' scale cannot choose among equals
    threshold = sweep.levels[computed(lambda lead: lead >= widest, leads).argmax()]
    measured = _LEAD(binary.deciding(binary.scores >= threshold))
    value, low, high = (max(0.0, end) for end in unpack(measured.estimate))
    low = max(0.0, value - (value - low) * _KS_LOWER_STRETCH)
    return replace(measured, estimate=bounded(value, low, high, "mover-smirnov"))


def _top_k_accuracy(k: int) -> Metric:
    def is_among_top(scores: Floats, truth: Ints) -> Bools:
        """Marks the hits. Of tied classes the first counts as higher, as for the top score."""
        of_truth = np.take_along_axis(scores, truth[:, None], axis=1)
        comes_before = np.arange(scores.shape[1]) < truth[:, None]
        higher = (scores > of_truth) | ((scores == of_truth) & comes_before)
        return np.asarray(np.count_nonzero(higher, axis=1) < k)

    def formula(model_rows: ModelRows) -> Measured:
        if model_rows.matrix is None:
            return undefined("no-scores")
        found = model_rows.matrix.before_softmax.by_rows(is_among_top, model_rows.truth)
        commonest = np.sort(model_rows.class_shares)[-k:].sum()
        return with_no_skill(share_of_rows(found, model_rows.design), min(1.0, commonest))

    return Metric(
        key=f"top_{k}_accuracy",
        source="Russakovsky and others 2015",
        multiclass=WholeRows(formula, least_classes=k + 1),
        needs="ranking",
        percent=True,
    )


METRICS = (
    Metric(
        key="ks",
        is_detail=True,
        source="Smirnov 1939, one-sided; the largest of Youden's (1950) index",
        binary=Binary(_ks, lambda *_: 0.0),
        needs="ranking",
        in_table=False,
    ),
    _top_k_accuracy(3),
    _top_k_accuracy(5),
)
