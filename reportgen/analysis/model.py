"""Everything that is measured about one model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from reportgen.analysis.compare.comparison import Contender
from reportgen.analysis.decisions import workload
from reportgen.analysis.decisions.handover import measure_handover
from reportgen.analysis.decisions.one_class import ClassAdvisor
from reportgen.analysis.decisions.prevalence import restate
from reportgen.analysis.decisions.rare_negatives import best_for_negatives
from reportgen.analysis.decisions.thresholds import BEST_F1, Advisor
from reportgen.analysis.decisions.tuning import at_own_threshold
from reportgen.analysis.diagnostics import paradox
from reportgen.analysis.diagnostics.calibration import calibrate
from reportgen.analysis.diagnostics.folds import Pooling, measure_folds
from reportgen.analysis.diagnostics.parity import measure_parity
from reportgen.analysis.diagnostics.periods import Calendar, measure_periods
from reportgen.analysis.diagnostics.slices import Gap, measure_slices
from reportgen.analysis.diagnostics.trends import measure_trend
from reportgen.analysis.inference.intervals import Measured
from reportgen.analysis.metrics import answers, curves
from reportgen.analysis.metrics.confusion import confusion
from reportgen.analysis.metrics.declaration import Metric, estimates
from reportgen.analysis.metrics.rates import ACCURACY, SPECIFICITY
from reportgen.analysis.metrics.scorecard import score
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.analysis.search.groups import weak_groups
from reportgen.predictions import Partition, Predictions
from reportgen.results.data import Note
from reportgen.results.decisions import OperatingPoint
from reportgen.results.estimates import Metrics
from reportgen.results.model import ClassResult, ModelResult

_CURVE_POINTS = 280  # about one for each point of a figure's width
_POINTS_FOR_ALL_CLASSES = 4_000  # so that the JSON of many classes stays small


@dataclass(frozen=True, eq=False)
class Analysed:
    """A model's result before the checks, which may look at its comparisons too."""

    result: ModelResult
    gaps: Sequence[Gap]
    pooling: Pooling | None
    advice_for_negatives: OperatingPoint | None = None  # where they are rare and there is no goal

    @property
    def advice(self) -> OperatingPoint | None:
        best_f1 = (point for point in self.result.menu if point.goal == BEST_F1)
        return self.result.recommended or next(best_f1, None)


def analyse_model(
    name: str,
    model_rows: ModelRows,
    partitions: Sequence[Partition],
    folding: Partition | None,
    advisor: Advisor,
    tuning: OneVsRest | None,
    focus: int | None,
) -> tuple[Analysed, Contender]:
    # These two need much memory for a moment, so they come before the influences that are kept.
    is_binary = model_rows.task == "binary"
    decisions, tuned = _decisions(model_rows, advisor, tuning) if is_binary else ({}, {})
    for_negatives = None
    if is_binary and paradox.negatives_are_rare(advisor.prevalence or model_rows.binary.base_rate):
        for_negatives = best_for_negatives(advisor, model_rows.binary, tuning)
    calibration, metrics = calibrate(model_rows), advisor.registry.metrics
    measured, classes = _score_with_classes(
        model_rows, metrics, ClassAdvisor(advisor, model_rows, focus)
    )
    measured |= tuned
    slices, gaps = measure_slices(model_rows, partitions, metrics)
    folds, pooling = measure_folds(model_rows, folding, metrics, measured)
    verdicts = [item.paradox for item in classes if item.paradox]
    result = ModelResult(
        name=name,
        decision=model_rows.decision,
        threshold=model_rows.threshold,
        score_type=model_rows.scale,
        confusion=confusion(model_rows),
        outcomes=model_rows.binary.outcomes if is_binary else None,
        metrics={key: item.estimate for key, item in measured.items()},
        paradox=paradox.worst(verdicts) if verdicts else paradox.judge_model(model_rows),
        notes=_notes(model_rows, classes),
        classes=classes,
        calibration=calibration,
        slices=slices,
        folds=folds,
        **decisions,
    )
    return Analysed(result, gaps, pooling, for_negatives), Contender(name, model_rows, measured)


def with_parts(
    analysed: Analysed,
    model_rows: ModelRows,
    predictions: Predictions,
    calendar: Calendar | None,
    metrics: Sequence[Metric],
    may_abstain: bool,
) -> Analysed:
    """Where it fails, as far as that was asked for."""
    parts: dict[str, Any] = {"handover": measure_handover(model_rows) if may_abstain else None}
    if calendar:
        parts["periods"] = measure_periods(model_rows, calendar, metrics)
        parts["trend"] = measure_trend(model_rows, calendar, parts["periods"])
    if model_rows.decided is not None:
        parts["parity"] = tuple(
            measure_parity(model_rows, s, metrics) for s in predictions.sensitive
        )
        if features := predictions.features:
            parts["weak_groups"], parts["search"] = weak_groups(model_rows, features, metrics)
    return replace(analysed, result=analysed.result.model_copy(update=parts))


def _score_with_classes(
    model_rows: ModelRows, metrics: Sequence[Metric], advisor: ClassAdvisor
) -> tuple[dict[str, Measured], tuple[ClassResult, ...]]:
    classes: list[ClassResult] = []
    points = min(_CURVE_POINTS // 2, max(16, _POINTS_FOR_ALL_CLASSES // len(model_rows.classes)))
    cut = [] if model_rows.threshold is None else [model_rows.threshold]

    def visit(index: int, binary: OneVsRest, averaged: Metrics) -> None:
        label, multilabel = model_rows.classes[index], model_rows.task == "multilabel"
        extra = [SPECIFICITY, *[ACCURACY] * multilabel, *advisor.metrics(index)]
        classes.append(
            ClassResult(
                label=label,
                outcomes=binary.outcomes,
                metrics=averaged
                | estimates(extra, binary)
                | answers.of_class(model_rows, binary.is_positive),
                paradox=paradox.judge_label(binary, label) if multilabel else None,
                curve=curves.curve(binary, points, cut),
                distribution=curves.distribution(binary),
                **advisor.advice(index, binary),
            )
        )

    overall = score(model_rows, metrics, visit)
    if model_rows.task == "binary":
        by_decisions = [m for m in metrics if m.is_averaged and m.needs == "decisions"]
        for index in range(2):
            binary = model_rows.one_vs_rest(index)
            binary = OneVsRest(binary.is_positive, binary.design, binary.flagged)
            visit(index, binary, estimates(by_decisions, binary))
    return overall, tuple(classes)


def _decisions(
    model_rows: ModelRows, advisor: Advisor, tuning: OneVsRest | None
) -> tuple[dict[str, Any], dict[str, Measured]]:
    """The parts of the result that follow from thresholds, and the metric at the chosen one."""
    binary, costs, goal = model_rows.binary, advisor.registry.costs, advisor.registry.goal
    trials = advisor.trials(binary, tuning)
    tuned = at_own_threshold(advisor, binary, trials)
    parts: dict[str, Any] = {"at_prevalence": restate(binary, advisor.prevalence, costs)}
    if binary.scores is None or not binary.has_both_classes:
        return parts, tuned
    lowest, highest = binary.sweep.span
    points = [advisor.describe(binary, trial) for trial in trials]
    cuts = [model_rows.threshold, *(point.threshold for point in points)]
    cuts += curves.cheapest_for_some_costs(binary)
    curve = curves.curve(
        binary, _CURVE_POINTS, [cut for cut in cuts if cut is not None], spelt=True
    )
    assert curve
    return parts | {
        "curve": curve,
        "distribution": curves.distribution(binary),
        "recommended": points[0] if goal else None,
        "menu": () if goal else tuple(points),
        "cost_curve": costs and workload.cost_curve(binary, curve, costs, advisor.prevalence),
        "capacity": workload.capacity(binary) if lowest < highest else (),
        "decision_curve": workload.decision_curve(binary),
    }, tuned


def _notes(model_rows: ModelRows, classes: Sequence[ClassResult]) -> tuple[Note, ...]:
    notes = []
    if model_rows.task != "binary":
        zeroed = [
            item.label
            for item in classes
            if item.outcomes
            and None in (item.metrics[key].value for key in ("precision", "recall"))
            if model_rows.task == "multilabel" or item.metrics["f1"].value is not None
        ]
        if zeroed:
            details = {"labels": zeroed[:5], "count": len(zeroed)}
            notes.append(Note(code="undefined-as-zero", details=details))
    if model_rows.decision == "largest-score":
        assert model_rows.matrix
        tops = model_rows.matrix.by_rows(
            lambda chunk: (chunk == chunk.max(axis=1)[:, None]).sum(axis=1)
        )
        if tied := model_rows.design.rows_in(tops > 1):
            notes.append(Note(code="tied-top-scores", details={"rows": tied}))
    return tuple(notes)
