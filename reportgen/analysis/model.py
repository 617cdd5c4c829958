"""Everything that is measured about one model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reportgen.analysis import curves, paradox, workload
from reportgen.analysis.calibration import calibrate
from reportgen.analysis.checks import Evidence, run_checks
from reportgen.analysis.confusion import confusion
from reportgen.analysis.intervals import Measured
from reportgen.analysis.metrics import BY_KEY, Metric, estimates
from reportgen.analysis.prevalence import restate
from reportgen.analysis.problem import Problem
from reportgen.analysis.scorecard import score
from reportgen.analysis.slices import measure_slices
from reportgen.analysis.thresholds import BEST_F1, MENU, Advisor
from reportgen.analysis.trial import Trial
from reportgen.evaluation import ClassResult, Data, Goal, Metrics, ModelResult, Note
from reportgen.predictions import Partition

_CURVE_POINTS = 280
_POINTS_FOR_ALL_CLASSES = 4_000


def analyse_model(
    name: str,
    trial: Trial,
    data: Data,
    partitions: Sequence[Partition],
    advisor: Advisor,
    goal: Goal | None,
    tuning: Problem | None,
) -> tuple[ModelResult, dict[str, Measured]]:
    # These two need much memory for a moment, so they come before the influences that are kept.
    decisions = _decisions(trial, advisor, goal, tuning) if trial.task == "binary" else {}
    calibration = calibrate(trial)
    measured, classes = _score_with_classes(trial, advisor.metrics)
    slices, gaps = measure_slices(trial, partitions, advisor.metrics)
    verdicts = [item.paradox for item in classes if item.paradox]
    result = ModelResult(
        name=name,
        decision=trial.decision,
        threshold=trial.threshold,
        score_type=trial.scale,
        confusion=confusion(trial),
        outcomes=trial.binary.outcomes if trial.task == "binary" else None,
        metrics={key: item.estimate for key, item in measured.items()},
        paradox=paradox.worst(verdicts) if verdicts else paradox.judge_trial(trial),
        notes=_notes(trial, classes),
        classes=classes,
        calibration=calibration,
        slices=slices,
        **decisions,
    )
    advice = result.recommended or next((p for p in result.menu if p.goal == BEST_F1), None)
    checked = run_checks(Evidence(trial.task, data, result, advice, gaps))
    return result.model_copy(update=checked), measured


def _score_with_classes(
    trial: Trial, metrics: Sequence[Metric]
) -> tuple[dict[str, Measured], tuple[ClassResult, ...]]:
    classes: list[ClassResult] = []
    points = min(_CURVE_POINTS // 2, max(16, _POINTS_FOR_ALL_CLASSES // len(trial.classes)))
    cut = [] if trial.threshold is None else [trial.threshold]

    def visit(index: int, problem: Problem, own: Metrics) -> None:
        label, multilabel = trial.classes[index], trial.task == "multilabel"
        extra = ("specificity", "accuracy") if multilabel else ("specificity",)
        classes.append(
            ClassResult(
                label=label,
                outcomes=problem.outcomes,
                metrics=own | estimates((BY_KEY[key] for key in extra), problem),
                paradox=paradox.judge_label(problem, label) if multilabel else None,
                curve=curves.curve(problem, points, cut),
                distribution=curves.distribution(problem),
            )
        )

    overall = score(trial, metrics, visit)
    if trial.task == "binary":
        by_decisions = [m for m in metrics if m.averaged and m.needs == "decisions"]
        for index in range(2):
            problem = trial.problem(index)
            problem = Problem(problem.is_positive, problem.sampling, problem.flagged)
            visit(index, problem, estimates(by_decisions, problem))
    return overall, tuple(classes)


def _decisions(
    trial: Trial, advisor: Advisor, goal: Goal | None, tuning: Problem | None
) -> dict[str, Any]:
    problem, costs = trial.binary, advisor.costs
    parts: dict[str, Any] = {"at_prevalence": restate(problem, advisor.prevalence, costs)}
    if problem.scores is None or not problem.has_both_classes:
        return parts
    lowest, highest = problem.sweep.span
    points = (
        advisor.advise(problem, [goal] if goal else MENU, tuning)
        if goal or lowest < highest
        else []
    )
    cuts = [trial.threshold, *(point.threshold for point in points)]
    curve = curves.curve(
        problem, _CURVE_POINTS, [cut for cut in cuts if cut is not None], spelt=True
    )
    assert curve
    return parts | {
        "curve": curve,
        "distribution": curves.distribution(problem),
        "recommended": points[0] if goal else None,
        "menu": () if goal else tuple(points),
        "cost_curve": costs and workload.cost_curve(problem, curve, costs, advisor.prevalence),
        "capacity": workload.capacity(problem) if lowest < highest else (),
        "decision_curve": workload.decision_curve(problem),
    }


def _notes(trial: Trial, classes: Sequence[ClassResult]) -> tuple[Note, ...]:
    notes = []
    if trial.task != "binary":
        zeroed = [
            item.label
            for item in classes
            if item.outcomes
            and None in (item.metrics[key].value for key in ("precision", "recall"))
            if trial.task == "multilabel" or item.metrics["f1"].value is not None
        ]
        if zeroed:
            details = {"labels": zeroed[:5], "count": len(zeroed)}
            notes.append(Note(code="undefined-as-zero", details=details))
    if trial.decision == "largest-score":
        assert trial.matrix
        tops = trial.matrix.by_rows(lambda own: (own == own.max(axis=1)[:, None]).sum(axis=1))
        if tied := int(np.count_nonzero(tops > 1)):
            notes.append(Note(code="tied-top-scores", details={"rows": tied}))
    return tuple(notes)
