"""The analysis of one data set: each model, and then their comparisons."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from reportgen.analysis.compare import churn, comparison, primary, sameness
from reportgen.analysis.compare.baselines import PairedBaseline, SavedBaseline
from reportgen.analysis.compare.churn_over_runs import can_pair, changes_over_runs
from reportgen.analysis.compare.comparison import Contender, Contrast
from reportgen.analysis.diagnostics.cohorts import cohort_of
from reportgen.analysis.diagnostics.over_time.load import measure_load
from reportgen.analysis.diagnostics.over_time.periods import calendar_of
from reportgen.analysis.diagnostics.runs import OverRuns, over_runs, spreads
from reportgen.analysis.inference.intervals import Measured, estimates_of
from reportgen.analysis.inference.several import tukey_adjust
from reportgen.analysis.metrics.averaging.averages import lone_classes_note
from reportgen.analysis.model import AnalysedRun, ModelAnalysis
from reportgen.analysis.rows.model_rows import ModelRows, rows_of_model
from reportgen.analysis.rows.truth import truth_rows
from reportgen.analysis.search.groups import broken_groups
from reportgen.analysis.study import Study
from reportgen.inputs.settings import Settings
from reportgen.predictions import Model, Predictions, Threshold
from reportgen.results.data import ClassCount, Data
from reportgen.results.decisions import Load
from reportgen.results.estimates import Metrics
from reportgen.results.judgement import Baseline, Change, Churn, Comparison
from reportgen.results.model import ModelResult
from reportgen.results.parts import Runs


@dataclass(frozen=True, eq=False)
class MeasuredModel:
    """A model on one data set: its only or its typical run in full, and the means over its runs."""

    shown: AnalysedRun
    means: Metrics
    runs: Runs | None
    each_run: Mapping[str, AnalysedRun] = field(default_factory=dict)

    def stored(self, checked: ModelResult | None = None) -> ModelResult:
        """Returns both in one record, as in `report.json`. `checked` is the run with findings."""
        result = checked or self.shown.result
        return result.model_copy(update={"metrics": self.means, "runs": self.runs})


class DatasetAnalysis:
    """The models of one data set, and each pair's differences, before the checks."""

    def __init__(
        self,
        predictions: Predictions,
        study: Study,
        follows: PairedBaseline | SavedBaseline | None,
        announce: Callable[[str], None],
    ) -> None:
        self.predictions, self._study, settings = predictions, study, study.settings
        self.registry, task = study.advisor.registry, predictions.task
        is_tuned = study.tune_on and study.tune_on.classes == predictions.classes
        self.data = _describe(predictions, settings, study.tune_on if is_tuned else None)
        if study.has_several:
            self.data = self.data.model_copy(update={"cohort": cohort_of(predictions)})
        self.rows = primary.ClassMix.of(task, self.data)
        timeline = predictions.timeline
        calendar = None
        if timeline:
            calendar = calendar_of(timeline, truth_rows(predictions), settings.period)
        self._analysis = ModelAnalysis(predictions, study.advisor, calendar, bool(settings.abstain))
        # The search is slow, and its groups would differ from run to run.
        self._of_a_run = replace(self._analysis, predictions=replace(predictions, features=None))
        self.baseline: Baseline | None = None
        if isinstance(follows, SavedBaseline):
            self.baseline = follows.beside(
                predictions.models[0].name, task, self.data, self.registry
            )
        elif follows:
            self.baseline = Baseline(name=follows.name, rows=self.data.rows)
        self.models: dict[str, MeasuredModel] = {}
        self.contrasts: list[Contrast] = []
        self.churn: list[Churn] = []
        self._measure(announce)
        if isinstance(follows, SavedBaseline):
            self._compare_with_saved(follows)

    def comparisons(
        self, key: str | None = None, decided: Mapping[Contrast, float] | None = None
    ) -> tuple[Comparison, ...]:
        """Returns the verdict on each pair. A choice gives its metric and `decided` p-values."""
        rank_by, known = self._study.settings.rank_by, {item.metric for item in self.contrasts}
        if self.baseline:
            keys = self.release_metrics(known.__contains__)
        else:
            results = [(self.rows, model.means) for model in self.models.values()]
            keys = (key or primary.primary_metric(results, self.registry, rank_by).key,)
        named = {
            item: tukey_adjust(item.difference.p_cautious, max(2, len(self.models)))
            for item in self.contrasts
            if item.metric in keys
        }
        named |= {item: p_value for item, p_value in (decided or {}).items() if item in named}
        return comparison.conclude(self.contrasts, self.registry, self.data.rows, named)

    def release_metrics(self, is_known: Callable[[str], bool]) -> tuple[str, ...]:
        rank_by = self._study.settings.rank_by
        return primary.release_metrics(self.rows, self.registry, rank_by, is_known)

    def at(self, model: Model, threshold: Threshold) -> MeasuredModel:
        """Returns the model as it would be measured at another threshold."""
        today, each_run = self.models[model.name], dict[str, AnalysedRun]()
        shown, _ = self._analysis.again(today.shown, self._shown_rows(model, threshold))
        if not model.runs:
            return MeasuredModel(shown, shown.result.metrics, None)

        def measure(run: Model, rows: ModelRows) -> Mapping[str, Measured]:
            each_run[run.name], measured = self._of_a_run.again(today.each_run[run.name], rows)
            return measured

        means = self._over_runs(model, threshold, measure).means
        return MeasuredModel(shown, today.means | estimates_of(means), None, each_run)

    def load(self, model: Model, threshold: Threshold | None) -> Load | None:
        """Returns the periods that go over the capacity, if one was given with a time column."""
        own, goal, calendar = self.predictions, self.registry.goal, self._analysis.calendar
        index = own.positive if own.focus is None else own.focus
        if not (goal and goal.max_flagged and own.timeline and calendar) or index is None:
            return None
        rows = self._shown_rows(model, model.threshold if threshold is None else threshold)
        decided = rows.one_vs_rest(index)
        return (
            None if decided.flagged is None else measure_load(goal, decided, own.timeline, calendar)
        )

    def _shown_rows(self, model: Model, threshold: Threshold | None) -> ModelRows:
        run = self._study.typical_run(self.predictions, model)
        return rows_of_model(self.predictions, run, threshold)

    def _over_runs(
        self,
        model: Model,
        threshold: Threshold | None,
        measure: Callable[[Model, ModelRows], Mapping[str, Measured]],
    ) -> OverRuns:
        rows_of = partial(rows_of_model, self.predictions, given=threshold)
        return over_runs(model, rows_of, self.registry.with_tuned, measure)

    def _measure_model(self, model: Model) -> Contender:
        own, each_run = self.predictions, dict[str, AnalysedRun]()
        typical, tuning = self._study.typical_run(own, model), self._study.tuning_rows(own, model)
        rows = self._shown_rows(model, model.threshold)
        shown, contender = self._analysis.of(model.name, rows, typical.folds, tuning)
        if not model.runs:
            self.models[model.name] = MeasuredModel(shown, estimates_of(contender.measured), None)
            return contender

        def measure(run: Model, rows: ModelRows) -> Mapping[str, Measured]:
            its_tuning = self._study.tuning_rows(own, model, run)
            if run is typical and its_tuning is tuning and not (run.folds or own.features):
                each_run[run.name] = shown
                return contender.measured
            each_run[run.name], found = self._of_a_run.of(model.name, rows, None, its_tuning)
            return found.measured

        every = self._over_runs(model, model.threshold, measure)
        means, results = estimates_of(every.means), {n: a.result for n, a in each_run.items()}
        runs = Runs(
            column=model.run_column,
            count=len(model.runs),
            shown=typical.name,
            sd=every.sd,
            parts=every.parts,
            spreads=spreads(results, means, own.task, self.data, self.registry),
        )
        self.models[model.name] = MeasuredModel(shown, means, runs, each_run)
        return replace(contender, measured=every.means)

    def _measure(self, announce: Callable[[str], None]) -> None:
        """Measures and compares the models. Rows are kept only while a later model needs them."""
        predictions, registry = self.predictions, self.registry
        references, count = list[Contender](), len(predictions.models)
        also = [self._study.settings.rank_by, registry.tuned.key if registry.tuned else None]
        for index, model in enumerate(predictions.models):
            announce(f"Analysing model {index + 1} of {count}, {predictions.rows:,} rows")
            contender = self._measure_model(model)
            for reference in references:
                if self.baseline and model.name == self.baseline.name:
                    self._compare_with_baseline(self.baseline, reference, contender, also)
                else:
                    self.contrasts += comparison.compare(contender, reference, registry, also)
                    self._add_churn(contender, reference, self._changed_rows(contender, reference))
            if comparison.is_reference(index, count):
                references.append(contender)

    def _add_churn(
        self, new: Contender | ModelResult, old: Contender | ModelResult, changes: Sequence[Change]
    ) -> None:
        self.churn.append(Churn(model=new.name, against=old.name, changes=tuple(changes)))

    def _changed_rows(self, new: Contender, old: Contender) -> tuple[Change, ...]:
        """Returns the rows fixed and broken. With runs there are none: they are mostly luck."""
        if self.models[new.name].runs or self.models[old.name].runs:
            return ()
        return churn.paired_changes(new.model_rows, old.model_rows, self.predictions.partitions)

    def _compare_with_baseline(
        self, baseline: Baseline, new: Contender, old: Contender, also: comparison.Keys
    ) -> None:
        unchanged = sameness.of_predictions(self.predictions, *self.predictions.models)
        self.baseline = baseline.model_copy(update={"unchanged": unchanged})
        self.contrasts += comparison.compare(new, old, self.registry, also, self.baseline)
        if changes := self._changed_rows(new, old):
            changes += self._broken_groups(new, old, changes)
        elif can_pair(self.predictions):
            changes = changes_over_runs(self.predictions, *self.predictions.models)
        else:
            now, before = (self.models[side.name].stored() for side in (new, old))
            changes = churn.unpaired_changes(now, before, self.data.positive)
        self._add_churn(new, old, changes)

    def _compare_with_saved(self, follows: SavedBaseline) -> None:
        assert self.baseline and self.baseline.saved
        old = self.baseline.saved
        new, task = next(iter(self.models.values())).stored(), self.predictions.task
        unchanged = sameness.of_reports(new, self.data, old, follows.evaluation.data, self.registry)
        self.baseline = self.baseline.model_copy(update={"unchanged": unchanged})
        also, registry = [self._study.settings.rank_by], self.registry
        self.contrasts += comparison.compare_with_saved(new, self.baseline, task, registry, also)
        self._add_churn(new, old, churn.unpaired_changes(new, old, self.data.positive))

    def _broken_groups(
        self, new: Contender, old: Contender, known: Sequence[Change]
    ) -> tuple[Change, ...]:
        """Returns broken groups that no named slice shows, and records how many were tried."""
        features, release = self.predictions.features, self.models[new.name]
        if not (features and (search := release.shown.result.search)):
            return ()
        found, tried = broken_groups(new.model_rows, old.model_rows, features)
        search = search.model_copy(update={"tried_for_breaks": tried})
        result = release.shown.result.model_copy(update={"search": search})
        self.models[new.name] = replace(release, shown=replace(release.shown, result=result))
        shown = [(change.label, change.where) for change in known if change.regressed]
        return tuple(change for change in found if (change.label, change.where) not in shown)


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
        min_group=settings.min_group,
        labelling=predictions.sample.labelling if predictions.sample else None,
    )
