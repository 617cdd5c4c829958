"""From what the user gave as a threshold to the numbers that decide each model's rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from reportgen.analysis.judgement.recommendation import shipped_point, threshold_to_ship
from reportgen.errors import InputError, listed, option, quoted
from reportgen.inputs.declaration import RECOMMENDED, InMemory
from reportgen.inputs.settings import Settings
from reportgen.pipeline.saved import open_report
from reportgen.predictions import Model, Predictions, Threshold
from reportgen.results.data import truth_digest
from reportgen.results.evaluation import Evaluation
from reportgen.results.judgement import NOBODY
from reportgen.results.mirror import turned
from reportgen.results.model import ModelResult


class GivenThresholds:
    """The settings' thresholds, with any earlier reports that they name already opened."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._reports = {file: open_report(Path(file)) for file in settings.threshold_files}

    def _report(self, given: object) -> Evaluation | None:
        if isinstance(given, InMemory):
            return given.value if isinstance(given.value, Evaluation) else None
        return self._reports.get(given) if isinstance(given, str) else None

    @property
    def for_reading(self) -> Settings:
        """The settings, with the class that an earlier report was told to take as positive."""
        reports = filter(None, map(self._report, self._settings.thresholds.values()))
        named = (
            r.data.focus or (r.data.positive_reason == "option" and r.data.positive)
            for r in reports
        )
        positive = self._settings.positive or next(filter(None, named), None)
        return self._settings.model_copy(update={"positive": positive})

    def applied(self, datasets: Sequence[Predictions]) -> list[Predictions]:
        """Returns the data sets, with each model's threshold if it is a number or a report's."""

        is_reversed = self._settings.score_type == "reversed"

        def with_threshold(dataset: Predictions, model: Model) -> Model:
            given = self._settings.threshold_of(model.name)
            if model.scores is not None and (report := self._report(given)):
                if report.is_reversed != is_reversed:
                    raise InputError(
                        f"The report in {option('threshold')} is for scores that run the other "
                        f"way. Give both {option('score_type', 'reversed')}, or neither."
                    )
                return _carried(turned(report), dataset, model)
            if not isinstance(given, float):
                return model
            return replace(model, threshold=0.0 - given if is_reversed else given)

        return _changed(datasets, with_threshold)

    def at_recommendations(
        self,
        datasets: Sequence[Predictions],
        analyse: Callable[[Sequence[Predictions]], Evaluation],
    ) -> Sequence[Predictions]:
        """Returns the data sets, with the thresholds that a first analysis recommends, if asked."""
        if RECOMMENDED not in self._settings.thresholds.values():
            return datasets
        results = {own.data.name: own.models for own in analyse(datasets).datasets}

        def moved(dataset: Predictions, model: Model) -> Model:
            result = next(item for item in results[dataset.name] if item.name == model.name)
            if self._settings.threshold_of(model.name) != RECOMMENDED or not result.advised_points:
                return model
            threshold, here = threshold_to_ship(result, dataset.task), _was_tuned_here(result)
            return replace(
                model, threshold=threshold, threshold_from="recommendation", tuned_here=here
            )

        return _changed(datasets, moved)


def _was_tuned_here(result: ModelResult) -> bool:
    return result.tuned_here or any(item.basis == "cross-fitted" for item in result.advised_points)


def _changed(
    datasets: Sequence[Predictions], change: Callable[[Predictions, Model], Model]
) -> list[Predictions]:
    return [replace(own, models=tuple(change(own, m) for m in own.models)) for own in datasets]


def _carried(report: Evaluation, dataset: Predictions, model: Model) -> Model:
    """Returns the model with the threshold of its namesake in the report, or of the chosen one."""
    source = f"The report in {option('threshold')}"
    old = next((item for item in report.models if item.name == model.name), report.shipped_model)
    if not old:
        raise InputError(
            f"{source} chose none of {listed(item.name for item in report.models)}, and has no "
            f"model {quoted(model.name)}. Give the predictions one of those names, as NAME=FILE."
        )
    found = dataset.positive if dataset.focus is None else dataset.focus
    label = None if found is None or dataset.task == "multilabel" else dataset.classes[found]
    point = shipped_point(old, report.task, report.data)
    if point.threshold is None and not point.by_label:
        raise InputError(
            f"{source} advises no threshold for {quoted(old.name)}, for want of scores, of a named "
            "class or of a goal within reach. Give a number."
        )
    if report.task != dataset.task or (label and label != point.positive):
        raise InputError(
            f"{source} is for a {report.task} task with {quoted(point.positive)} positive, and "
            f"these rows are {dataset.task} with {quoted(label)}. Check {option('positive')}."
        )
    scale = "probability" if (dataset.task, model.scale) == ("multiclass", "logit") else model.scale
    if (scale == "probability") != (old.score_type == "probability"):
        raise InputError(
            f"{source} is for scores of the kind {quoted(old.score_type)}, and those of "
            f"{quoted(model.name)} are of the kind {quoted(scale)}. Check {option('score_type')}."
        )
    threshold: Threshold
    if point.by_label:
        if unknown := [name for name in dataset.classes if name not in point.by_label]:
            raise InputError(f"{source} has no threshold for {listed(unknown)}. Give a number.")
        threshold = tuple(_as_a_number(point.by_label[name]) for name in dataset.classes)
    else:
        threshold = _as_a_number(point.threshold or 0.0)
    classes = () if old.recommendation.unfit or old.as_advised.critical else old.as_advised.classes
    recalls = {item.label: item.metrics["recall"].value or 0.0 for item in classes}
    here = any(
        _was_tuned_here(item)
        for own in report.datasets
        if own.data.truth_digest == truth_digest(dataset.inputs)
        for item in own.models
        if item.name == old.name
    )
    return replace(
        model, threshold=threshold, threshold_from="report", tuned_here=here, recall_before=recalls
    )


def _as_a_number(threshold: float) -> float:
    return math.inf if threshold == NOBODY else threshold
