"""A model_rows's metrics, whatever its task."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from reportgen.analysis.inference.influence import Design
from reportgen.analysis.inference.intervals import Measured, unpack
from reportgen.analysis.metrics import multiclass
from reportgen.analysis.metrics.averages import Average
from reportgen.analysis.metrics.formulas import OfRanking
from reportgen.analysis.metrics.registry import BY_KEY, Metric, with_no_skill
from reportgen.analysis.rows.micro_placements import micro_placements
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.results.evaluation import AVERAGES, MetricInfo, Metrics

ClassVisitor = Callable[[int, OneVsRest, Metrics], None]


def metric_info(metrics: Sequence[Metric]) -> dict[str, MetricInfo]:
    info = {metric.key: metric.info for metric in metrics}
    for metric in metrics:
        info |= {f"{metric.key}_{how}": metric.info for how in AVERAGES if metric.averaged}
    return info | {"hamming_loss": BY_KEY["false_positive_rate"].info}


def score(
    model_rows: ModelRows, metrics: Sequence[Metric], visit: ClassVisitor | None = None
) -> dict[str, Measured]:
    """`visit` sees each class while its sweep is in memory; only one class's is at a time."""
    if model_rows.task == "binary":
        return {metric.key: metric.measure(model_rows.binary) for metric in metrics}
    averaged = [metric for metric in metrics if metric.averaged]
    if model_rows.task == "multiclass":
        averaged = [metric.among_classes() for metric in averaged]
    measured = {"accuracy": multiclass.accuracy(model_rows)}
    by_class = _average_over_classes(model_rows, averaged, visit)
    if model_rows.task == "multiclass":
        measured["balanced_accuracy"] = by_class["balanced_accuracy"]
        measured |= multiclass.agreement(model_rows) | multiclass.probability_losses(model_rows)
    else:
        measured["hamming_loss"] = multiclass.hamming_loss(model_rows)
    for metric, micro in zip(
        averaged, _micro(model_rows, averaged, measured["accuracy"]), strict=True
    ):
        measured[f"{metric.key}_macro"] = by_class[f"{metric.key}_macro"]
        measured[f"{metric.key}_micro"] = micro
        measured[f"{metric.key}_weighted"] = by_class[f"{metric.key}_weighted"]
    return measured


def _micro(
    model_rows: ModelRows, metrics: Sequence[Metric], accuracy: Measured
) -> Iterator[Measured]:
    decisions = model_rows.flattened(with_scores=False) if model_rows.task == "multilabel" else None
    pooled = None
    for metric in metrics:
        if not isinstance(metric.formula, OfRanking):
            yield metric.measure(decisions) if decisions else accuracy
            continue
        pooled = pooled or micro_placements(model_rows)
        # Without its influence, which would take a pass over the matrix for each comparison.
        micro = Measured(metric.formula.of(pooled).estimate)
        if micro.estimate.value is not None:
            # Merely knowing which classes are common ranks the pooled scores well.
            by_shares = metric.formula(_class_shares_alone(model_rows))
            micro = with_no_skill(micro, unpack(by_shares.estimate)[0])
        yield micro


def _class_shares_alone(model_rows: ModelRows) -> OneVsRest:
    shares = multiclass.class_shares(model_rows)
    weights = np.concatenate([shares, 1 - shares])
    is_positive, present = np.arange(len(weights)) < len(shares), weights > 1e-15
    scores = np.tile(shares.round(12), 2)
    return OneVsRest(is_positive[present], Design(weights[present]), None, scores[present])


def _average_over_classes(
    model_rows: ModelRows, metrics: Sequence[Metric], visit: ClassVisitor | None
) -> dict[str, Measured]:
    def start(metric: Metric, weighted: bool) -> Average:
        return Average(metric, weighted, model_rows.design, len(model_rows.truth))

    averages = {f"{m.key}_macro": start(m, False) for m in metrics}
    averages |= {f"{m.key}_weighted": start(m, True) for m in metrics}
    averages["balanced_accuracy"] = start(BY_KEY["recall"], False)
    for index in range(len(model_rows.classes)):
        binary = model_rows.one_vs_rest(index)
        own = {metric.key: metric.measure(binary) for metric in metrics}
        # As in scikit-learn, a class that is only predicted counts, and so does an absent label.
        counted = model_rows.task == "multilabel" or binary.positive_rows or binary.counts.fp
        for metric in metrics:
            if binary.has_both_classes if metric.needs == "ranking" else counted:
                averages[f"{metric.key}_macro"].add(binary, own[metric.key])
                averages[f"{metric.key}_weighted"].add(binary, own[metric.key])
        if binary.positive_rows:
            averages["balanced_accuracy"].add(binary, own["recall"])
        if visit:
            visit(index, binary, {key: item.estimate for key, item in own.items()})
    return {key: average.result() for key, average in averages.items()}
