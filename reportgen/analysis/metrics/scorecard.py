"""One model's metrics, each in the form that it declares for the task."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from reportgen.analysis.inference.influence import Design
from reportgen.analysis.inference.intervals import Measured, unpack
from reportgen.analysis.metrics.averages import Average
from reportgen.analysis.metrics.declaration import Averaged, MeanOfClasses, Metric, WholeRows
from reportgen.analysis.metrics.formulas import OfOutcomes, OfRanking, with_no_skill
from reportgen.analysis.metrics.jackknife import Jackknife
from reportgen.analysis.metrics.rates import accuracy_of_rows
from reportgen.analysis.rows.micro_placements import micro_placements
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.predictions import Ints
from reportgen.results.estimates import Metrics

ClassVisitor = Callable[[int, OneVsRest, Metrics], None]


def score(
    model_rows: ModelRows, metrics: Sequence[Metric], visit: ClassVisitor | None = None
) -> dict[str, Measured]:
    """`visit` sees each class while its sweep is in memory; only one class's is at a time."""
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
            measured[metric.key] = form.formula(model_rows)
    for metric, micro in zip(averaged, _micro(model_rows, averaged), strict=True):
        measured |= {key: over_classes.get(key, micro) for key in metric.keys(task)}
    return measured


def _of_two_classes(model_rows: ModelRows, metric: Metric) -> Measured:
    """Answers of no class are a third kind of answer, which only a formula of whole rows sees."""
    form, is_of_decisions = metric.multiclass, metric.needs == "decisions"
    if model_rows.undecided is not None and is_of_decisions and isinstance(form, WholeRows):
        return form.formula(model_rows)
    return metric.measure(model_rows.binary)


def _pooled_answers(model_rows: ModelRows, undecided: Ints) -> OneVsRest:
    """A row is a catch or a miss for its own class, and a false alarm if it was given another."""
    right, rows = model_rows.is_right, len(undecided)
    flagged = np.column_stack([right, ~right & (undecided < 0)]).ravel()
    return OneVsRest(np.tile([True, False], rows), model_rows.design.flattened(rows, 2), flagged)


def _micro(model_rows: ModelRows, metrics: Sequence[Metric]) -> Iterator[Measured]:
    """Each metric's binary formula on every pair of a row and a class."""
    is_multilabel = model_rows.task == "multilabel"
    pairs = model_rows.flattened(with_scores=False) if is_multilabel else None
    undecided, accuracy, placed = model_rows.undecided, None, None
    answers = None if undecided is None else _pooled_answers(model_rows, undecided)
    for metric in metrics:
        formula = metric.binary and metric.binary.formula
        if isinstance(formula, OfRanking):
            placed = placed or micro_placements(model_rows)
            # Without its influence, which would take a pass over the matrix for each comparison.
            micro = Measured(formula.of(placed).estimate)
            if micro.estimate.value is not None:
                # Merely knowing which classes are common ranks the pooled scores well.
                by_shares = formula(_class_shares_alone(model_rows))
                micro = with_no_skill(micro, unpack(by_shares.estimate)[0])
            yield micro
        elif pairs:
            yield metric.measure(pairs)
        elif answers and formula:
            yield formula(answers)
        else:
            assert isinstance(formula, OfOutcomes)
            accuracy = accuracy or accuracy_of_rows(model_rows)
            yield formula.from_accuracy(accuracy, len(model_rows.classes))


def _class_shares_alone(model_rows: ModelRows) -> OneVsRest:
    shares = model_rows.class_shares
    weights = np.concatenate([shares, 1 - shares])
    is_positive, present = np.arange(len(weights)) < len(shares), weights > 1e-15
    scores = np.tile(shares.round(12), 2)
    return OneVsRest(is_positive[present], Design(weights[present]), None, scores[present])


def _average_over_classes(
    model_rows: ModelRows,
    averaged: Sequence[Metric],
    means: dict[str, Metric],
    visit: ClassVisitor | None,
) -> dict[str, Measured]:
    def start(metric: Metric, weighted: bool) -> Average:
        return Average(metric, weighted, model_rows.design, len(model_rows.truth))

    averages = {f"{m.key}_macro": start(m, False) for m in averaged}
    averages |= {f"{m.key}_weighted": start(m, True) for m in averaged}
    averages |= {key: start(metric, False) for key, metric in means.items()}
    for index in range(len(model_rows.classes) if averages else 0):
        binary = model_rows.one_vs_rest(index)
        of_class = {metric.key: metric.measure(binary) for metric in averaged}
        jackknife = Jackknife(binary)
        for metric in averaged:
            if metric.needs == "ranking":
                counted, is_lone = binary.has_both_classes, jackknife.has_one_positive
            elif model_rows.task == "multilabel":
                counted, is_lone = True, False  # as in scikit-learn, an absent label counts
            else:  # and so does a class that is only predicted
                counted = bool(binary.positive_rows or binary.counts.fp)
                is_lone = binary.flagged is not None and jackknife.has_one_unit
            for how in ("macro", "weighted") if counted else ():
                averages[f"{metric.key}_{how}"].add(jackknife, of_class[metric.key], is_lone)
        for key, metric in means.items() if binary.positive_rows else ():
            measured = of_class.get(metric.key) or metric.measure(binary)
            averages[key].add(jackknife, measured, jackknife.has_one_positive)
        if visit:
            visit(index, binary, {key: item.estimate for key, item in of_class.items()})
    return {key: average.result() for key, average in averages.items()}
