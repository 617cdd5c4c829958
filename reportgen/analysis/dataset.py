"""The analysis of one data set: each model, and then their comparisons."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from reportgen.analysis.compare import churn, comparison
from reportgen.analysis.compare.baselines import PairedBaseline, SavedBaseline
from reportgen.analysis.compare.comparison import Contender, Contrast
from reportgen.analysis.decisions.thresholds import Advisor, goal_of
from reportgen.analysis.diagnostics.runs import OverRuns, over_runs
from reportgen.analysis.inference.influence import effective_count
from reportgen.analysis.metrics.registry import Registry
from reportgen.analysis.model import Analysed, analyse_model
from reportgen.analysis.rows.model_rows import rows_of_model
from reportgen.analysis.rows.truth import truth_rows
from reportgen.inputs.settings import Settings
from reportgen.predictions import Model, Predictions
from reportgen.results.evaluation import (
    Baseline,
    Change,
    Churn,
    ClassCount,
    Comparison,
    Data,
    ModelResult,
)


@dataclass(eq=False)
class Field:
    """The models of one data set, and each pair's differences, before the checks."""

    predictions: Predictions
    data: Data
    baseline: Baseline | None
    models: list[Analysed] = field(default_factory=list)  # each as the run that is shown
    runs: dict[str, OverRuns] = field(default_factory=dict)
    comparisons: tuple[Comparison, ...] = ()
    churn: list[Churn] = field(default_factory=list)

    def with_means(self, model: ModelResult) -> ModelResult:
        if not (runs := self.runs.get(model.name)):
            return model
        metrics = {key: item.estimate for key, item in runs.means.items()}
        return model.model_copy(update={"metrics": metrics, "runs": runs.result})

    def result(self, name: str) -> ModelResult | None:
        found = (item.result for item in self.models if item.result.name == name)
        return next(map(self.with_means, found), None)


def analyse_dataset(
    predictions: Predictions,
    settings: Settings,
    tuning: Predictions | None,
    follows: PairedBaseline | SavedBaseline | None,
    announce: Callable[[str], None],
) -> Field:
    registry, data = Registry.of(settings), _describe(predictions, settings, tuning)
    baseline = None
    if isinstance(follows, SavedBaseline):
        baseline = follows.beside(predictions.models[0].name, predictions.task, data, registry)
    elif follows:
        baseline = Baseline(name=follows.name, rows=data.rows)
    measured = Field(predictions, data, baseline)
    contrasts = _measure(measured, settings, tuning, announce)
    if baseline and (old := baseline.saved):
        new = measured.with_means(measured.models[0].result)
        changes = () if new.runs or old.runs else churn.unpaired_changes(new, old, data.positive)
        contrasts += comparison.compare_with_saved(new, old, registry)
        measured.churn.append(Churn(model=new.name, against=baseline.name, changes=changes))
    measured.comparisons = comparison.conclude(contrasts, registry)
    return measured


def _measure(
    measured: Field, settings: Settings, tuning: Predictions | None, announce: Callable[[str], None]
) -> list[Contrast]:
    """A model's rows are kept only while a later one is still to be compared with it."""
    predictions, baseline, registry = measured.predictions, measured.baseline, Registry.of(settings)
    goal = goal_of(settings, registry.costs)
    advisor = Advisor(registry.metrics, registry.costs, settings.prevalence, goal)
    rows_of = partial(rows_of_model, predictions, threshold=settings.threshold)
    contrasts, references, count = list[Contrast](), list[Contender](), len(predictions.models)
    for index, model in enumerate(predictions.models):
        announce(f"Analysing model {index + 1} of {count}, {len(predictions.truth):,} rows")
        runs = over_runs(model, rows_of, registry.metrics) if model.runs else None
        shown, tuned = runs.shown if runs else model, None
        if tuning and index < len(tuning.models):
            tuned = rows_of_model(tuning, _same_run(tuning.models[index], shown), None).binary
        analysed, contender = analyse_model(
            model.name, rows_of(shown), predictions.partitions, shown.folds, advisor, tuned
        )
        measured.models.append(analysed)
        if runs:
            contender = replace(contender, measured=runs.means)
            light = {key: replace(item, influence=None) for key, item in runs.means.items()}
            measured.runs[model.name] = replace(runs, means=light)
        is_baseline = baseline is not None and model.name == baseline.name
        for reference in references:
            new, old = (reference, contender) if is_baseline else (contender, reference)
            changes: tuple[Change, ...] = ()
            # Which rows one run fixed and another broke is mostly the luck of their seeds.
            if measured.runs.keys().isdisjoint({new.name, old.name}):
                changes = churn.paired_changes(
                    new.model_rows, old.model_rows, predictions.partitions
                )
            contrasts += comparison.compare(new, old, registry)
            measured.churn.append(Churn(model=new.name, against=old.name, changes=changes))
        if comparison.is_reference(index, count):
            references.append(contender)
    return contrasts


def _same_run(tuning: Model, shown: Model) -> Model:
    return next((run for run in tuning.runs if run.name == shown.name), tuning)


def _describe(predictions: Predictions, settings: Settings, tuning: Predictions | None) -> Data:
    labels, positive, weights = predictions.classes, predictions.positive, predictions.weights
    truth, groups = truth_rows(predictions), predictions.groups
    shares, rows = truth.class_shares, len(predictions.truth)
    sizes = zip(labels, truth.class_counts, shares, truth.effective_counts, strict=True)
    return Data(
        name=predictions.name,
        stage=predictions.stage,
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
        group=predictions.group_column,
        groups=None if groups is None else int(np.count_nonzero(np.bincount(groups))),
        effective_rows=rows if weights is None else effective_count(weights),
        inputs=predictions.inputs,
        tuning_inputs=tuning.inputs if tuning else (),
        notes=predictions.notes,
    )
