"""Predictions in, an Evaluation out. No I/O, no tables, no drawing and no prose."""

from collections.abc import Callable

import numpy as np

from reportgen.analysis.compare import churn, comparison, release
from reportgen.analysis.compare.comparison import Contender
from reportgen.analysis.decisions import prevalence, workload
from reportgen.analysis.decisions.thresholds import Advisor, goal_of
from reportgen.analysis.diagnostics import calibration
from reportgen.analysis.inference.influence import effective_count
from reportgen.analysis.metrics.multiclass import class_shares, commonest_answer_rate
from reportgen.analysis.metrics.registry import costs_of, declared
from reportgen.analysis.metrics.scorecard import metric_info
from reportgen.analysis.model import analyse_model
from reportgen.analysis.rows.model_rows import ModelRows, rows_of_model
from reportgen.errors import InputError, flag, quoted
from reportgen.inputs.settings import Settings
from reportgen.predictions import Model, Predictions
from reportgen.results.evaluation import Baseline, Churn, ClassCount, Data, Evaluation
from reportgen.version import VERSION

_BINARY_ONLY = ("cost_fp", "cost_fn", "min_recall", "min_precision", "tune_on", "prevalence")
_NEED_SCORES = ("threshold", "min_recall", "min_precision", "tune_on")


def analyse(
    predictions: Predictions,
    settings: Settings,
    date: str,
    tuning: Predictions | None,
    last_is_baseline: bool,
    announce: Callable[[str], None],
) -> Evaluation:
    _refuse_unusable_options(predictions, settings, tuning)
    costs = costs_of(settings)
    metrics = declared(settings.beta, costs)
    advisor, goal = Advisor(metrics, costs, settings.prevalence), goal_of(settings, costs)
    data = _describe(rows_of_model(predictions, Model(""), None), predictions, settings, tuning)
    info = metric_info(metrics) | prevalence.INFO | workload.INFO | calibration.INFO
    models, turnovers = [], []
    rows: list[comparison.Row] = []
    references: list[Contender] = []
    for index, model in enumerate(predictions.models):
        announce(f"Analysing model {index + 1} of {len(predictions.models)}, {data.rows:,} rows")
        model_rows = rows_of_model(predictions, model, settings.threshold)
        tuned = None
        if tuning and index < len(tuning.models):
            tuned = rows_of_model(tuning, tuning.models[index], None).binary
        result, measured = analyse_model(
            model.name, model_rows, data, predictions.partitions, advisor, goal, tuned
        )
        models.append(result)
        own = Contender(model.name, model_rows, measured)
        for reference in references:
            new, old = (reference, own) if last_is_baseline else (own, reference)
            rows += comparison.compare(new, old)
            changes = churn.paired_changes(new.model_rows, old.model_rows, predictions.partitions)
            turnovers.append(Churn(model=new.name, against=old.name, changes=changes))
        if comparison.is_reference(index, len(predictions.models)):
            references.append(own)
    evaluation = Evaluation(
        reportgen_version=VERSION,
        date=date,
        title=settings.title,
        task=predictions.task,
        costs=costs,
        beta=settings.beta,
        data=data,
        models=tuple(models),
        comparisons=comparison.conclude(rows, info),
        churn=tuple(turnovers),
        baseline=Baseline(name=models[-1].name, rows=data.rows) if last_is_baseline else None,
        card=settings.card,
        metric_info=info,
    )
    return release.with_regression(evaluation) if last_is_baseline else evaluation


def _describe(
    truth: ModelRows, predictions: Predictions, settings: Settings, tuning: Predictions | None
) -> Data:
    labels, positive, weights = predictions.classes, predictions.positive, predictions.weights
    shares, counts = class_shares(truth), truth.class_counts
    groups = predictions.groups

    return Data(
        rows=len(truth.truth),
        classes=tuple(
            ClassCount(
                label=label,
                count=counts[i],
                share=shares[i],
                effective_count=truth.effective_counts[i],
            )
            for i, label in enumerate(labels)
        ),
        positive=None if positive is None else labels[positive],
        positive_reason=predictions.positive_reason,
        base_rate=None if positive is None else shares[positive],
        majority_label=None if truth.task == "multilabel" else labels[int(shares.argmax())],
        majority_rate=commonest_answer_rate(truth),
        weight=None if weights is None else settings.weight,
        group=settings.group,
        groups=None if groups is None else int(np.count_nonzero(np.bincount(groups))),
        effective_rows=len(truth.truth) if weights is None else effective_count(weights),
        inputs=predictions.inputs,
        tuning_inputs=tuning.inputs if tuning else (),
        notes=predictions.notes,
    )


def _refuse_unusable_options(
    predictions: Predictions, settings: Settings, tuning: Predictions | None
) -> None:
    """An option that would be ignored is refused, so that nobody believes it was applied."""

    def given(keys: tuple[str, ...]) -> list[str]:
        return [flag(key) for key in keys if getattr(settings, key) not in (None, ())]

    task, threshold = predictions.task, settings.threshold
    barred = _BINARY_ONLY + (("threshold",) if task == "multiclass" else ())
    if task != "binary" and (options := given(barred)):
        raise InputError(
            f"{options[0]} applies to two classes, but this data is {task}, with "
            f"{len(predictions.classes):,}. Leave it out, or save one class against the rest."
        )
    if all(model.scores is None for model in predictions.models) and (
        options := given(_NEED_SCORES)
    ):
        raise InputError(
            f"{options[0]} needs scores, but only predicted labels were found. "
            "Name the score column with --score, or leave the option out."
        )
    for model in predictions.models:
        if model.scale == "probability" and threshold is not None and not 0 <= threshold <= 1:
            raise InputError(
                f"--threshold is {threshold:g}, but the scores of {quoted(model.name)} are "
                "probabilities. Give a threshold from 0 to 1."
            )
    if tuning and not rows_of_model(tuning, Model(""), None).binary.has_both_classes:
        raise InputError("The --tune-on rows hold only one class. Give rows with both classes.")
