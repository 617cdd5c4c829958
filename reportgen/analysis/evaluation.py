"""The whole analysis: each model, then their comparisons, then the checks."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from reportgen.analysis.compare import churn, comparison
from reportgen.analysis.compare.baselines import PairedBaseline, SavedBaseline
from reportgen.analysis.compare.comparison import Contender, Contrast
from reportgen.analysis.decisions import prevalence, workload
from reportgen.analysis.decisions.thresholds import Advisor, goal_of
from reportgen.analysis.diagnostics import calibration
from reportgen.analysis.findings import checked
from reportgen.analysis.findings.evidence import AgainstBaseline, Evidence
from reportgen.analysis.inference.influence import effective_count
from reportgen.analysis.metrics.registry import Registry
from reportgen.analysis.model import Analysed, analyse_model
from reportgen.analysis.rows.model_rows import rows_of_model
from reportgen.analysis.rows.truth import truth_rows
from reportgen.errors import InputError, option, quoted
from reportgen.inputs.settings import Settings
from reportgen.predictions import Predictions
from reportgen.results.evaluation import Baseline, Churn, ClassCount, Data, Evaluation
from reportgen.version import VERSION


@dataclass
class _Field:
    """The models of one data set, and each pair's differences."""

    models: list[Analysed] = field(default_factory=list)
    contrasts: list[Contrast] = field(default_factory=list)
    churn: list[Churn] = field(default_factory=list)


def analyse(
    predictions: Predictions,
    settings: Settings,
    tuning: Predictions | None,
    follows: PairedBaseline | SavedBaseline | None,
    announce: Callable[[str], None],
) -> Evaluation:
    _refuse_unusable_options(predictions, settings, tuning)
    registry, task = Registry.of(settings), predictions.task
    data = _describe(predictions, settings, tuning)
    baseline = None
    if isinstance(follows, SavedBaseline):
        baseline = follows.beside(predictions.models[0].name, task, data, registry)
    elif follows:
        baseline = Baseline(name=follows.name, rows=data.rows)
    measured = _measure(predictions, settings, registry, tuning, baseline, announce)
    results = {item.result.name: item.result for item in measured.models}
    if baseline and baseline.saved:
        (new,) = results.values()
        changes = churn.unpaired_changes(new, baseline.saved, data.positive)
        measured.contrasts += comparison.compare_with_saved(new, baseline.saved, registry)
        measured.churn.append(Churn(model=new.name, against=baseline.name, changes=changes))
    comparisons = comparison.conclude(measured.contrasts, registry)

    def evidence(model: Analysed) -> Evidence:
        release = None
        if baseline and (baseline.saved or model.result.name != baseline.name):
            old = baseline.saved or results[baseline.name]
            release = AgainstBaseline(old, comparisons, measured.churn[0].changes)
        return Evidence(task, data, registry, model.result, model.advice, model.gaps, release)

    return Evaluation(
        reportgen_version=VERSION,
        date=settings.dated().isoformat(),
        title=settings.title,
        task=task,
        costs=registry.costs,
        beta=settings.beta,
        data=data,
        models=tuple(checked(evidence(model)) for model in measured.models),
        comparisons=comparisons,
        churn=tuple(measured.churn),
        baseline=baseline,
        card=settings.card,
        metric_info=registry.info([task]) | prevalence.INFO | workload.INFO | calibration.INFO,
    )


def _measure(
    predictions: Predictions,
    settings: Settings,
    registry: Registry,
    tuning: Predictions | None,
    baseline: Baseline | None,
    announce: Callable[[str], None],
) -> _Field:
    """A model's rows are kept only while a later one is still to be compared with it."""
    goal = goal_of(settings, registry.costs)
    advisor = Advisor(registry.metrics, registry.costs, settings.prevalence, goal)
    measured, references, count = _Field(), list[Contender](), len(predictions.models)
    for index, model in enumerate(predictions.models):
        announce(f"Analysing model {index + 1} of {count}, {len(predictions.truth):,} rows")
        model_rows = rows_of_model(predictions, model, settings.threshold)
        tuned = None
        if tuning and index < len(tuning.models):
            tuned = rows_of_model(tuning, tuning.models[index], None).binary
        analysed, contender = analyse_model(
            model.name, model_rows, predictions.partitions, advisor, tuned
        )
        measured.models.append(analysed)
        is_baseline = baseline is not None and model.name == baseline.name
        for reference in references:
            new, old = (reference, contender) if is_baseline else (contender, reference)
            changes = churn.paired_changes(new.model_rows, old.model_rows, predictions.partitions)
            measured.contrasts += comparison.compare(new, old, registry)
            measured.churn.append(Churn(model=new.name, against=old.name, changes=changes))
        if comparison.is_reference(index, count):
            references.append(contender)
    return measured


def _describe(predictions: Predictions, settings: Settings, tuning: Predictions | None) -> Data:
    labels, positive, weights = predictions.classes, predictions.positive, predictions.weights
    truth, groups = truth_rows(predictions), predictions.groups
    shares, rows = truth.class_shares, len(predictions.truth)
    sizes = zip(labels, truth.class_counts, shares, truth.effective_counts, strict=True)
    return Data(
        rows=rows,
        classes=tuple(
            ClassCount(label=label, count=count, share=share, effective_count=effective)
            for label, count, share, effective in sizes
        ),
        positive=None if positive is None else labels[positive],
        positive_reason=predictions.positive_reason,
        base_rate=None if positive is None else shares[positive],
        majority_label=None if truth.task == "multilabel" else labels[int(shares.argmax())],
        majority_rate=truth.commonest_answer_rate,
        weight=None if weights is None else settings.weight,
        group=settings.group,
        groups=None if groups is None else int(np.count_nonzero(np.bincount(groups))),
        effective_rows=rows if weights is None else effective_count(weights),
        inputs=predictions.inputs,
        tuning_inputs=tuning.inputs if tuning else (),
        notes=predictions.notes,
    )


def _refuse_unusable_options(
    predictions: Predictions, settings: Settings, tuning: Predictions | None
) -> None:
    """An option that would be ignored is refused, so that nobody believes it was applied."""
    task, threshold = predictions.task, settings.threshold
    has_scores = any(model.scores is not None for model in predictions.models)
    for key, declared in settings.in_use().items():
        if task not in declared.tasks:
            raise InputError(
                f"{option(key)} applies to two classes, but this data is {task}, with "
                f"{len(predictions.classes):,}. Leave it out, or save one class against the rest."
            )
        if declared.needs_scores and not has_scores:
            raise InputError(
                f"{option(key)} needs scores, but only predicted labels were found. "
                f"Name the score column with {option('score')}, or leave the option out."
            )
    for model in predictions.models:
        if model.scale == "probability" and threshold is not None and not 0 <= threshold <= 1:
            raise InputError(
                f"{option('threshold')} is {threshold:g}, but the scores of {quoted(model.name)} "
                "are probabilities. Give a threshold from 0 to 1."
            )
    if tuning and not truth_rows(tuning).class_counts.all():
        raise InputError(
            f"The rows of {option('tune_on')} hold only one class. Give rows with both classes."
        )
