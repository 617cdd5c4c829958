"""The analysis of one data set: each model, and then their comparisons."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from reportgen.analysis.compare import churn, comparison, primary
from reportgen.analysis.compare.baselines import PairedBaseline, SavedBaseline
from reportgen.analysis.compare.comparison import Contender, Contrast
from reportgen.analysis.decisions.thresholds import Advisor
from reportgen.analysis.decisions.tuning import MISSES_TARGET, score_with_tuned
from reportgen.analysis.diagnostics.periods import calendar_of
from reportgen.analysis.diagnostics.runs import OverRuns, over_runs
from reportgen.analysis.inference.intervals import Measured
from reportgen.analysis.inference.several import among
from reportgen.analysis.metrics.averaging.averages import lone_classes_note
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.metrics.registry import Registry
from reportgen.analysis.model import Analysed, analyse_model, with_parts
from reportgen.analysis.rows.model_rows import ModelRows, rows_of_model
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.analysis.rows.truth import truth_rows
from reportgen.analysis.search.groups import broken_groups
from reportgen.inputs.settings import Settings
from reportgen.predictions import Model, Predictions
from reportgen.results.data import ClassCount, Data
from reportgen.results.judgement import Baseline, Change, Churn, Comparison
from reportgen.results.model import ModelResult


@dataclass(eq=False)
class Field:
    """The models of one data set, and each pair's differences, before the checks."""

    predictions: Predictions
    settings: Settings
    tuning: Predictions | None
    data: Data
    baseline: Baseline | None = None
    models: list[Analysed] = field(default_factory=list)  # each as the run that is shown
    runs: dict[str, OverRuns] = field(default_factory=dict)
    contrasts: list[Contrast] = field(default_factory=list)
    churn: list[Churn] = field(default_factory=list)

    @cached_property
    def registry(self) -> Registry:
        return Registry.of(self.settings)

    @cached_property
    def advisor(self) -> Advisor:
        return Advisor(self.registry, self.settings.prevalence)

    def with_means(self, model: ModelResult) -> ModelResult:
        if not (runs := self.runs.get(model.name)):
            return model
        metrics = {key: item.estimate for key, item in runs.means.items()}
        return model.model_copy(update={"metrics": metrics, "runs": runs.result})

    def result(self, name: str) -> ModelResult | None:
        found = (item.result for item in self.models if item.result.name == name)
        return next(map(self.with_means, found), None)

    @property
    def _rows(self) -> primary.Rows:
        shares = [item.share for item in self.data.classes]
        return primary.Rows(self.predictions.task, shares, self.data.base_rate)

    @cached_property
    def primary_metric(self) -> tuple[str, str]:
        """Its key and the reason."""
        each = [self.with_means(item.result).metrics for item in self.models]

        def having(key: str) -> int:
            found = (own[key] for own in each if key in own)
            return sum(item.value is not None or item.reason == MISSES_TARGET for item in found)

        return primary.primary_metric(self._rows, self.registry, self.settings.rank_by, having)

    def comparisons(self, decided: Mapping[Contrast, float]) -> tuple[Comparison, ...]:
        """`decided` holds the adjusted p-values that a choice has already given."""
        keys: tuple[str, ...] = self.primary_metric[:1]
        known = {item.metric for item in self.contrasts}
        if self.baseline:
            rank_by = self.settings.rank_by
            keys = primary.release_metrics(self._rows, self.registry, rank_by, known.__contains__)
        named = {
            item: decided.get(item, among(item.difference.p_cautious, max(2, len(self.models))))
            for item in self.contrasts
            if item.metric in keys
        }
        return comparison.conclude(self.contrasts, self.registry, self.data.rows, named)

    def rows_of(self, model: Model, run: Model) -> ModelRows:
        return rows_of_model(self.predictions, run, self.settings.threshold_of(model.name))

    def tuning_rows(self, model: Model, run: Model) -> OneVsRest | None:
        index = self.predictions.models.index(model)
        if not self.tuning or index >= len(self.tuning.models):
            return None
        return rows_of_model(self.tuning, _same_run(self.tuning.models[index], run), None).binary

    def over_runs(self, model: Model, metrics: Sequence[Metric]) -> OverRuns:
        def measure(run: Model, model_rows: ModelRows) -> dict[str, Measured]:
            return score_with_tuned(self.advisor, metrics, model_rows, self.tuning_rows(model, run))

        return over_runs(model, partial(self.rows_of, model), metrics, measure)

    def against(self, leader: str, others: Sequence[str]) -> dict[str, Contrast]:
        """In the primary metric. Many models were compared only with the first."""
        key, kept = self.primary_metric[0], {}
        metric, models = self.registry.by_key[key], {m.name: m for m in self.predictions.models}
        for item in self.contrasts:
            if item.metric == key and leader in (item.model, item.against):
                kept[item.against if item.model == leader else item.model] = item

        def again(name: str) -> Contender:
            model = models[name]
            model_rows, tuning = self.rows_of(model, model), self.tuning_rows(model, model)
            if model.runs:
                return Contender(name, model_rows, self.over_runs(model, [metric]).means)
            return Contender(
                name, model_rows, score_with_tuned(self.advisor, [metric], model_rows, tuning)
            )

        if missing := [name for name in others if name not in kept]:
            best = again(leader)
            for name in missing:
                found = comparison.compare(again(name), best, self.registry, [key])
                kept.update((name, item) for item in found if item.metric == key)
        return {name: kept[name] for name in others if name in kept}


def analyse_dataset(
    predictions: Predictions,
    settings: Settings,
    tuning: Predictions | None,
    follows: PairedBaseline | SavedBaseline | None,
    announce: Callable[[str], None],
) -> Field:
    measured = Field(predictions, settings, tuning, _describe(predictions, settings, tuning))
    registry, data, task = measured.registry, measured.data, predictions.task
    if isinstance(follows, SavedBaseline):
        measured.baseline = follows.beside(predictions.models[0].name, task, data, registry)
    elif follows:
        measured.baseline = Baseline(name=follows.name, rows=data.rows)
    _measure(measured, announce)
    if measured.baseline and (old := measured.baseline.saved):
        new = measured.with_means(measured.models[0].result)
        changes = () if new.runs or old.runs else churn.unpaired_changes(new, old, data.positive)
        measured.contrasts += comparison.compare_with_saved(
            new, old, task, registry, [settings.rank_by]
        )
        measured.churn.append(Churn(model=new.name, against=old.name, changes=changes))
    return measured


def _measure(measured: Field, announce: Callable[[str], None]) -> None:
    """A model's rows are kept only while a later one is still to be compared with it."""
    predictions, baseline, registry = measured.predictions, measured.baseline, measured.registry
    references, count = list[Contender](), len(predictions.models)
    also = [measured.settings.rank_by, registry.tuned.key if registry.tuned else None]
    timeline = predictions.timeline
    calendar = calendar_of(timeline, truth_rows(predictions)) if timeline else None
    for index, model in enumerate(predictions.models):
        announce(f"Analysing model {index + 1} of {count}, {predictions.rows:,} rows")
        runs = measured.over_runs(model, registry.with_tuned) if model.runs else None
        shown = runs.shown if runs else model
        analysed, contender = analyse_model(
            model.name,
            measured.rows_of(model, shown),
            predictions.partitions,
            shown.folds,
            measured.advisor,
            measured.tuning_rows(model, shown),
            predictions.focus,
        )
        measured.models.append(
            with_parts(
                analysed,
                contender.model_rows,
                predictions,
                calendar,
                registry.metrics,
                bool(measured.settings.abstain),
            )
        )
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
            if changes and is_baseline:
                changes += _broken_groups(measured, new, old, changes)
            measured.contrasts += comparison.compare(new, old, registry, also)
            measured.churn.append(Churn(model=new.name, against=old.name, changes=changes))
        if comparison.is_reference(index, count):
            references.append(contender)


def _broken_groups(
    measured: Field, new: Contender, old: Contender, known: Sequence[Change]
) -> tuple[Change, ...]:
    """Those that no named slice has shown already. The release's search records the count tried."""
    features, release = measured.predictions.features, measured.models[0]
    if not (features and release.result.search):
        return ()
    found, tried = broken_groups(new.model_rows, old.model_rows, features)
    search = release.result.search.model_copy(update={"tried_for_breaks": tried})
    measured.models[0] = replace(
        release, result=release.result.model_copy(update={"search": search})
    )
    shown = [(change.label, change.where) for change in known if change.regressed]
    return tuple(change for change in found if (change.label, change.where) not in shown)


def _same_run(tuning: Model, shown: Model) -> Model:
    return next((run for run in tuning.runs if run.name == shown.name), tuning)


def _describe(predictions: Predictions, settings: Settings, tuning: Predictions | None) -> Data:
    labels, positive, weights = predictions.classes, predictions.positive, predictions.weights
    truth, groups = truth_rows(predictions), predictions.groups
    shares, rows = truth.class_shares, truth.rows
    ungrouped = replace(truth.design, groups=None)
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
        focus=None if predictions.focus is None else labels[predictions.focus],
        base_rate=None if positive is None else shares[positive],
        majority_label=None if truth.task == "multilabel" else labels[int(shares.argmax())],
        majority_rate=truth.commonest_answer_rate,
        weight=None if weights is None else settings.weight,
        group=predictions.group_column,
        groups=None if groups is None else int(np.count_nonzero(np.bincount(groups))),
        effective_rows=rows
        if weights is None
        else ungrouped.effective_units(np.ones(len(weights))),
        inputs=predictions.inputs,
        tuning_inputs=tuning.inputs if tuning else (),
        notes=predictions.notes + lone_classes_note(truth),
    )
