"""One model's metrics, each in the form that it declares for the task."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from reportgen.analysis.inference.design import Design
from reportgen.analysis.inference.intervals import Limits, Measured, estimates_of, undefined, unpack
from reportgen.analysis.inference.unseen import widen_for_unseen_rows
from reportgen.analysis.metrics.averaging import all_classes
from reportgen.analysis.metrics.averaging.averages import Average
from reportgen.analysis.metrics.averaging.jackknife import Jackknife
from reportgen.analysis.metrics.declaration import (
    Averaged,
    MeanOfClasses,
    Metric,
    WholeRows,
    estimates,
)
from reportgen.analysis.metrics.formulas import OfOutcomes, OfRanking, with_no_skill
from reportgen.analysis.metrics.rates import NPV, PRECISION, accuracy_of_rows
from reportgen.analysis.rows.micro_placements import micro_placements
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import Counts, OneVsRest
from reportgen.predictions import Ints
from reportgen.results.data import Task
from reportgen.results.estimates import Metrics
from reportgen.results.labelling import UNLABELLED_STRATUM

ClassVisitor = Callable[[int, OneVsRest, Metrics], None]


def score(
    model_rows: ModelRows, metrics: Sequence[Metric], visit: ClassVisitor | None = None
) -> dict[str, Measured]:
    """Returns each metric. `visit` sees each class while its sweep, and no other, is in memory."""
    if model_rows.seen:
        unknown = score(replace(model_rows, seen=None), metrics, visit)
        known = of_covered_answers(model_rows, model_rows.positive)
        return {key: known.get(key, undefined(UNLABELLED_STRATUM)) for key in unknown}
    task = model_rows.task
    if task == "binary":
        return {m.key: _of_two_classes(model_rows, m) for m in metrics if m.binary}
    forms = [(metric.for_each_class(task), metric.form(task)) for metric in metrics]
    averaged = [metric for metric, form in forms if isinstance(form, Averaged)]
    means = {metric.key: form.of for metric, form in forms if isinstance(form, MeanOfClasses)}
    over_classes = _average_over_classes(model_rows, averaged, means, visit)
    measured = {}
    for metric, form in forms:
        if isinstance(form, MeanOfClasses):
            measured[metric.key] = over_classes[metric.key]
        elif isinstance(form, WholeRows) and len(model_rows.classes) >= form.least_classes:
            measured[metric.key] = _of_whole_rows(model_rows, form.formula, metric.limits_in(task))
    for metric, micro in zip(averaged, _micro(model_rows, averaged), strict=True):
        measured |= {key: over_classes.get(key, micro) for key in metric.keys(task)}
    return measured


def of_covered_answers(model_rows: ModelRows, index: int | None) -> dict[str, Measured]:
    """Returns a class's precision and NPV, if they are known though a stratum has no label."""
    seen, covered, found = model_rows.seen, model_rows.covered, {}
    if seen and index is not None:
        others = {*range(len(seen.classes))} - {index} if seen.task == "binary" else {-1}
        known = [PRECISION] * (index in covered) + [NPV] * (others <= {*covered})
        found = {metric.key: metric.measure(seen.one_vs_rest(index)) for metric in known}
    # The level of no skill is the base rate, which is not known.
    return {
        key: replace(own, estimate=own.estimate.model_copy(update={"no_skill": None}))
        for key, own in found.items()
    }


def _of_whole_rows(
    model_rows: ModelRows, formula: Callable[[ModelRows], Measured], limits: Limits
) -> Measured:
    measured, supposed = formula(model_rows), model_rows.supposed
    return widen_for_unseen_rows(measured, formula(supposed), limits) if supposed else measured


def _of_two_classes(model_rows: ModelRows, metric: Metric) -> Measured:
    """Returns a binary metric. Only a formula of whole rows sees answers that are no class."""
    form, is_of_decisions = metric.multiclass, metric.needs == "decisions"
    if model_rows.undecided is not None and is_of_decisions and isinstance(form, WholeRows):
        return form.formula(model_rows)
    return metric.measure(model_rows.binary)


def _pooled_answers(model_rows: ModelRows, undecided: Ints) -> OneVsRest:
    """Returns two entries a row: a catch or a miss, and a false alarm if given another class."""
    right, rows = model_rows.is_right, len(undecided)
    flagged = np.column_stack([right, ~right & (undecided < 0)]).ravel()
    return OneVsRest(np.tile([True, False], rows), model_rows.design.flattened(rows, 2), flagged)


def _micro(model_rows: ModelRows, metrics: Sequence[Metric]) -> Iterator[Measured]:
    """Yields each metric's binary formula on every pair of a row and a class."""
    areas = dict(_micro_areas(model_rows, metrics))  # first, so that their memory is free again
    pairs = model_rows.flattened() if model_rows.task == "multilabel" else None
    undecided, accuracy = model_rows.undecided, None
    answers = None if undecided is None else _pooled_answers(model_rows, undecided)
    for metric in metrics:
        formula = metric.formula
        if metric.key in areas:
            yield areas[metric.key]
        elif pairs:
            yield metric.measure(pairs)
        elif answers and formula:
            yield formula(answers)
        else:
            assert isinstance(formula, OfOutcomes)
            accuracy = accuracy or _of_whole_rows(model_rows, accuracy_of_rows, (0, 1))
            yield formula.from_accuracy(accuracy, len(model_rows.classes))


def _micro_areas(
    model_rows: ModelRows, metrics: Sequence[Metric]
) -> Iterator[tuple[str, Measured]]:
    placed = shares_alone = None
    for metric in metrics:
        if isinstance(formula := metric.formula, OfRanking):
            placed = placed or micro_placements(model_rows)
            # Without its influence, which would take a pass over the matrix for each comparison.
            micro = Measured(formula.of(placed).estimate)
            if micro.estimate.value is not None:
                # Merely knowing which classes are common ranks the pooled scores well.
                shares_alone = shares_alone or _class_shares_alone(model_rows)
                micro = with_no_skill(micro, unpack(formula(shares_alone).estimate)[0])
            yield metric.key, micro


def _class_shares_alone(model_rows: ModelRows) -> OneVsRest:
    """Returns the pooled rows of a model that scores each class by its share of the rows."""
    shares = model_rows.class_shares
    weights = np.concatenate([shares, 1 - shares]) * np.tile(model_rows.coverage, 2)
    is_positive, present = np.arange(len(weights)) < len(shares), weights > 1e-15
    scores = np.tile(shares.round(12), 2)
    return OneVsRest(is_positive[present], Design(weights[present]), None, scores[present])


def _average_over_classes(
    model_rows: ModelRows,
    averaged: Sequence[Metric],
    means: dict[str, Metric],
    visit: ClassVisitor | None,
) -> dict[str, Measured]:
    def start(metric: Metric) -> Average:
        return Average(metric, model_rows.design, len(model_rows.truth))

    averages, of_truth = list(map(start, averaged)), list(map(start, means.values()))
    # A visitor sorts each class's scores anyway.
    filled = all_classes.fill(model_rows, averages, of_truth, may_rank=not visit)
    rest, rest_of_truth = ([a for a in own if a not in filled] for own in (averages, of_truth))
    by_counts = [a.metric for a in averages if a in filled and a.metric.needs == "decisions"]
    alike: dict[Counts, Metrics] = {}  # small classes often have the same four counts
    for index in range(len(model_rows.classes) if rest or rest_of_truth or visit else 0):
        binary = model_rows.one_vs_rest(index)
        found = _add_class(binary, model_rows.task, rest, rest_of_truth)
        if visit:
            if by_counts and binary.counts not in alike:
                alike[binary.counts] = estimates(by_counts, binary)
            found |= alike[binary.counts] if by_counts else {}
            found = {m.key: found.get(m.key) or m.measure(binary).estimate for m in averaged}
            visit(index, binary, found)
    return {
        f"{average.metric.key}_{how}": average.result(how == "weighted")
        for average in averages
        for how in ("macro", "weighted")
    } | {key: average.result(False) for key, average in zip(means, of_truth, strict=True)}


def _add_class(
    binary: OneVsRest, task: Task, averages: Sequence[Average], of_truth: Sequence[Average]
) -> Metrics:
    """Adds one class to the averages that count it, and returns its own estimates."""
    jackknife = Jackknife(binary)
    measured = {average.metric.key: average.metric.measure(binary) for average in averages}
    for average in averages:
        if average.metric.needs == "ranking":
            counted, is_lone = binary.has_both_classes, jackknife.has_one_positive
        elif task == "multilabel":
            counted, is_lone = binary.rows > 0, False  # as in scikit-learn, an absent label counts
        else:  # and so does a class that is only predicted
            counted = bool(binary.positive_rows or binary.counts.fp)
            is_lone = binary.flagged is not None and jackknife.has_one_unit
        if counted:
            average.add(jackknife, measured[average.metric.key], is_lone)
    for average in of_truth if binary.positive_rows else ():
        own = measured.get(average.metric.key) or average.metric.measure(binary)
        average.add(jackknife, own, jackknife.has_one_positive)
    return estimates_of(measured)
