"""A trial's metrics, whatever its task."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from reportgen.analysis import whole_row
from reportgen.analysis.averages import Average
from reportgen.analysis.formulas import OfRanking
from reportgen.analysis.intervals import Measured, unpack
from reportgen.analysis.metrics import BY_KEY, Metric, with_no_skill
from reportgen.analysis.pooled import pooled_placements
from reportgen.analysis.problem import Problem
from reportgen.analysis.sampling import Sampling
from reportgen.analysis.trial import Trial
from reportgen.evaluation import AVERAGES, MetricInfo, Metrics

ClassVisitor = Callable[[int, Problem, Metrics], None]


def metric_info(metrics: Sequence[Metric]) -> dict[str, MetricInfo]:
    info = {metric.key: metric.info for metric in metrics}
    for metric in metrics:
        info |= {f"{metric.key}_{how}": metric.info for how in AVERAGES if metric.averaged}
    return info | {"hamming_loss": BY_KEY["false_positive_rate"].info}


def score(
    trial: Trial, metrics: Sequence[Metric], visit: ClassVisitor | None = None
) -> dict[str, Measured]:
    """`visit` sees each class while its sweep is in memory; only one class's is at a time."""
    if trial.task == "binary":
        return {metric.key: metric.measure(trial.binary) for metric in metrics}
    averaged = [metric for metric in metrics if metric.averaged]
    if trial.task == "multiclass":
        averaged = [metric.among_classes() for metric in averaged]
    measured = {"accuracy": whole_row.accuracy(trial)}
    by_class = _average_over_classes(trial, averaged, visit)
    if trial.task == "multiclass":
        measured["balanced_accuracy"] = by_class["balanced_accuracy"]
        measured |= whole_row.agreement(trial) | whole_row.probability_losses(trial)
    else:
        measured["hamming_loss"] = whole_row.hamming_loss(trial)
    for metric, micro in zip(averaged, _micro(trial, averaged, measured["accuracy"]), strict=True):
        measured[f"{metric.key}_macro"] = by_class[f"{metric.key}_macro"]
        measured[f"{metric.key}_micro"] = micro
        measured[f"{metric.key}_weighted"] = by_class[f"{metric.key}_weighted"]
    return measured


def _micro(trial: Trial, metrics: Sequence[Metric], accuracy: Measured) -> Iterator[Measured]:
    decisions = trial.flattened(with_scores=False) if trial.task == "multilabel" else None
    pooled = None
    for metric in metrics:
        if not isinstance(metric.formula, OfRanking):
            yield metric.measure(decisions) if decisions else accuracy
            continue
        pooled = pooled or pooled_placements(trial)
        # Without its influence, which would take a pass over the matrix for each comparison.
        micro = Measured(metric.formula.of(pooled).estimate)
        if micro.estimate.value is not None:
            # Merely knowing which classes are common ranks the pooled scores well.
            by_shares = metric.formula(_class_shares_alone(trial))
            micro = with_no_skill(micro, unpack(by_shares.estimate)[0])
        yield micro


def _class_shares_alone(trial: Trial) -> Problem:
    shares = whole_row.class_shares(trial)
    weights = np.concatenate([shares, 1 - shares])
    is_positive, present = np.arange(len(weights)) < len(shares), weights > 1e-15
    scores = np.tile(shares.round(12), 2)
    return Problem(is_positive[present], Sampling(weights[present]), None, scores[present])


def _average_over_classes(
    trial: Trial, metrics: Sequence[Metric], visit: ClassVisitor | None
) -> dict[str, Measured]:
    def start(metric: Metric, weighted: bool) -> Average:
        return Average(metric, weighted, trial.sampling, len(trial.truth))

    averages = {f"{m.key}_macro": start(m, False) for m in metrics}
    averages |= {f"{m.key}_weighted": start(m, True) for m in metrics}
    averages["balanced_accuracy"] = start(BY_KEY["recall"], False)
    for index in range(len(trial.classes)):
        problem = trial.problem(index)
        own = {metric.key: metric.measure(problem) for metric in metrics}
        # As in scikit-learn, a class that is only predicted counts, and so does an absent label.
        counted = trial.task == "multilabel" or problem.positive_rows or problem.counts.fp
        for metric in metrics:
            if problem.has_both_classes if metric.needs == "ranking" else counted:
                averages[f"{metric.key}_macro"].add(problem, own[metric.key])
                averages[f"{metric.key}_weighted"].add(problem, own[metric.key])
        if problem.positive_rows:
            averages["balanced_accuracy"].add(problem, own["recall"])
        if visit:
            visit(index, problem, {key: item.estimate for key, item in own.items()})
    return {key: average.result() for key, average in averages.items()}
