"""Everything that is measured about one run of one model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from reportgen.analysis.compare.comparison import Contender
from reportgen.analysis.decisions import workload
from reportgen.analysis.decisions.handover import measure_handover
from reportgen.analysis.decisions.one_class import ClassAdvisor
from reportgen.analysis.decisions.peaks import Peak
from reportgen.analysis.decisions.prevalence import restate_at_prevalence
from reportgen.analysis.decisions.thresholds import BEST_F1, BEST_F1_OF_NEGATIVES, MENU, Advisor
from reportgen.analysis.decisions.tuning import at_own_threshold
from reportgen.analysis.diagnostics import paradox
from reportgen.analysis.diagnostics.calibration import calibrate
from reportgen.analysis.diagnostics.folds import Pooling, measure_folds
from reportgen.analysis.diagnostics.over_time.periods import Calendar, measure_periods
from reportgen.analysis.diagnostics.over_time.trends import measure_trend
from reportgen.analysis.diagnostics.parity import measure_parity
from reportgen.analysis.diagnostics.slices import Gap, measure_slices
from reportgen.analysis.inference.intervals import Measured, estimates_of, undefined
from reportgen.analysis.labelling.advice import advise_on_labels
from reportgen.analysis.metrics import answers, curves
from reportgen.analysis.metrics.confusion import confusion
from reportgen.analysis.metrics.declaration import Metric, estimates
from reportgen.analysis.metrics.rates import ACCURACY, SPECIFICITY
from reportgen.analysis.metrics.scorecard import of_covered_answers, score
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.analysis.search.groups import weak_groups
from reportgen.predictions import Bools, Ints, Partition, Predictions
from reportgen.results.data import Note
from reportgen.results.decisions import Goal, OperatingPoint
from reportgen.results.estimates import Metrics, Paradox
from reportgen.results.judgement import NOBODY
from reportgen.results.labelling import UNLABELLED_STRATUM
from reportgen.results.model import ClassResult, ModelResult
from reportgen.results.parts import Slice

_CURVE_POINTS = 280  # about one for each point of a figure's width
_POINTS_FOR_ALL_CLASSES = 4_000  # so that the JSON of many classes stays small


@dataclass(frozen=True, eq=False)
class AnalysedRun:
    """One run's result before the checks, with what else they need."""

    result: ModelResult
    gaps: Sequence[Gap]
    pooling: Pooling | None
    advice: OperatingPoint | None  # for the goal, or else the best for the F1 of the rarer class
    peaks: Mapping[str, Peak]  # by class; of two, under the positive one


@dataclass(frozen=True, eq=False)
class ModelAnalysis:
    """Measures the models of one data set."""

    predictions: Predictions
    advisor: Advisor
    calendar: Calendar | None
    may_abstain: bool

    def of(
        self, name: str, model_rows: ModelRows, folding: Partition | None, tuning: ModelRows | None
    ) -> tuple[AnalysedRun, Contender]:
        """Returns one run's result, and what a comparison with another model needs."""
        advisor, metrics = self.advisor, self.advisor.registry.metrics
        by_class = ClassAdvisor(advisor, model_rows, self.predictions.focus, tuning)
        of_scores: dict[str, Any] = {}
        advice, tuned, peaks = None, dict[str, Measured](), dict[str, Peak | None]()
        # These two need much memory for a moment, so they come before the influences that are kept.
        if model_rows.positive is not None:
            binary, goal = model_rows.binary, _goal_for(advisor, model_rows.binary)
            of_scores, advice, tuned = _thresholds(model_rows, advisor, goal, tuning)
            peaks[model_rows.classes[model_rows.positive]] = Peak.of(advisor, binary, goal)
        calibration = calibrate(model_rows, self._parts())
        points = min(
            _CURVE_POINTS // 2, max(16, _POINTS_FOR_ALL_CLASSES // len(model_rows.classes))
        )
        cut = [] if model_rows.threshold is None else [model_rows.threshold]

        def with_scores(index: int, binary: OneVsRest, item: ClassResult) -> ClassResult:
            if binary.scores is not None and model_rows.class_shares[index] < 0.5:
                own = by_class.for_class(index)
                peaks[item.label] = Peak.of(own, binary, own.registry.goal or BEST_F1)
            changes = {
                "curve": curves.curve(binary, points, cut),
                "distribution": curves.distribution(binary),
            }
            return item.model_copy(update=changes | by_class.advice(index, binary))

        measured, decided, gaps = self._decisions(model_rows, metrics, by_class, with_scores)
        measured |= tuned
        folds, pooling = measure_folds(model_rows, folding, metrics, measured)
        sensitive = () if model_rows.decided is None else self.predictions.sensitive
        result = ModelResult(
            name=name,
            score_type=model_rows.scale,
            metrics=estimates_of(measured),
            notes=_notes(model_rows, decided["classes"]),
            calibration=calibration,
            folds=folds,
            handover=measure_handover(model_rows) if self.may_abstain else None,
            label_advice=advise_on_labels(self.predictions, name, model_rows, measured),
            parity=tuple(measure_parity(model_rows, item, metrics) for item in sensitive),
            **decided,
            **of_scores,
        )
        if (focus := self.predictions.focus) is not None:
            advice = result.classes[focus].recommended
        found = {label: peak for label, peak in peaks.items() if peak}
        analysed = AnalysedRun(result, gaps, pooling, advice, found)
        return analysed, Contender(name, model_rows, measured)

    def _parts(self) -> Iterator[tuple[dict[str, str], Ints | Bools]]:
        """Yields each slice, sensitive group and period, with its rows."""
        own = self.predictions
        for partition in (*own.partitions, *(item.partition for item in own.sensitive)):
            yield from partition.parts()
        if self.calendar:
            yield from self.calendar.parts()

    def again(
        self, analysed: AnalysedRun, model_rows: ModelRows
    ) -> tuple[AnalysedRun, dict[str, Measured]]:
        """Returns the result at other decisions from the same scores, and those metrics."""
        before, metrics = analysed.result, self.advisor.registry.of_decisions

        def with_scores(index: int, _: OneVsRest, item: ClassResult) -> ClassResult:
            return item.model_copy(update={"metrics": before.classes[index].metrics | item.metrics})

        by_class = ClassAdvisor(self.advisor, model_rows, self.predictions.focus)
        measured, decided, gaps = self._decisions(
            model_rows, metrics, by_class, with_scores, before.slices
        )
        decided["metrics"] = before.metrics | estimates_of(measured)
        decided["slices"] = before.slices  # the check on their ranking reads these
        return replace(analysed, result=before.model_copy(update=decided), gaps=gaps), measured

    def _decisions(
        self,
        model_rows: ModelRows,
        metrics: Sequence[Metric],
        by_class: ClassAdvisor,
        finish: Callable[[int, OneVsRest, ClassResult], ClassResult],
        known_slices: Sequence[Slice] = (),
    ) -> tuple[dict[str, Measured], dict[str, Any], Sequence[Gap]]:
        """Returns the metrics, the result's fields that a threshold changes, and the gaps."""
        measured, classes = _score_with_classes(model_rows, metrics, by_class, finish)
        slices, gaps = measure_slices(
            model_rows, self.predictions.partitions, metrics, known_slices
        )
        verdicts, registry = [c.paradox for c in classes if c.paradox], self.advisor.registry
        parts: dict[str, Any] = {
            "decision": model_rows.decision,
            "threshold": model_rows.threshold,
            "confusion": confusion(model_rows),
            "outcomes": None,
            "paradox": paradox.worst(verdicts) if verdicts else _verdict(model_rows, classes),
            "classes": classes,
            "slices": slices,
        }
        if model_rows.task == "binary":
            binary, prevalence = model_rows.binary, self.advisor.prevalence
            parts["outcomes"] = binary.outcomes
            parts["at_prevalence"] = restate_at_prevalence(binary, prevalence, registry.costs)
        if self.calendar:
            parts["periods"] = measure_periods(model_rows, self.calendar, registry.metrics)
            parts["trend"] = measure_trend(model_rows, self.calendar, parts["periods"])
        if model_rows.decided is not None and (features := self.predictions.features):
            parts["weak_groups"], parts["search"] = weak_groups(
                model_rows, features, registry.metrics
            )
        return measured, parts, gaps


def _score_with_classes(
    model_rows: ModelRows,
    metrics: Sequence[Metric],
    advisor: ClassAdvisor,
    finish: Callable[[int, OneVsRest, ClassResult], ClassResult],
) -> tuple[dict[str, Measured], tuple[ClassResult, ...]]:
    """Returns the metrics and the classes. `finish` adds to each while its sweep is in memory."""
    classes: list[ClassResult] = []

    def visit(index: int, binary: OneVsRest, averaged: Metrics) -> None:
        label, multilabel = model_rows.classes[index], model_rows.task == "multilabel"
        extra = [SPECIFICITY, *[ACCURACY] * multilabel, *advisor.metrics(index)]
        of_answers = answers.of_class(model_rows, binary.is_positive)
        found = averaged | estimates(extra, binary) | of_answers
        if model_rows.seen:
            known = of_covered_answers(model_rows, index)
            found = {key: known.get(key, undefined(UNLABELLED_STRATUM)).estimate for key in found}
        item = ClassResult(
            label=label,
            outcomes=binary.outcomes,
            metrics=found,
            paradox=paradox.judge_label(binary, label)
            if multilabel and not model_rows.seen
            else None,
            threshold=min(model_rows.by_label[index], NOBODY) if model_rows.by_label else None,
        )
        classes.append(finish(index, binary, item))

    overall = score(model_rows, metrics, visit)
    if model_rows.task == "binary":
        by_decisions = [m for m in metrics if m.is_averaged and m.needs == "decisions"]
        for index in range(2):
            binary = model_rows.one_vs_rest(index)
            binary = replace(binary, scores=None, scale=None, undecided=None)
            visit(index, binary, estimates(by_decisions, binary))
    return overall, tuple(classes)


def _verdict(model_rows: ModelRows, classes: Sequence[ClassResult]) -> Paradox:
    """
    Returns the paradox verdict. Under weights, a lone minority's recall takes its class's interval,
    which allows for more.
    """
    verdict = paradox.judge_model(model_rows)
    if model_rows.design.weights is None or not (rare := verdict.minority) or rare.labels[1:]:
        return verdict
    own = classes[model_rows.classes.index(rare.labels[0])].metrics["recall"]
    recall = rare.recall.model_copy(update={"low": own.low, "high": own.high, "method": own.method})
    return verdict.model_copy(update={"minority": rare.model_copy(update={"recall": recall})})


def _goal_for(advisor: Advisor, binary: OneVsRest) -> Goal:
    """Returns the user's goal, or else the best F1: of the negatives, if they are rare."""
    if paradox.negatives_are_rare(advisor.prevalence or binary.base_rate):
        return advisor.registry.goal or BEST_F1_OF_NEGATIVES
    return advisor.registry.goal or BEST_F1


def _thresholds(
    model_rows: ModelRows, advisor: Advisor, goal: Goal, tuning: ModelRows | None
) -> tuple[dict[str, Any], OperatingPoint | None, dict[str, Measured]]:
    """Returns a binary result's curves and points, the goal's point, and the tuned metric."""
    binary, costs = model_rows.binary, advisor.registry.costs
    trials = advisor.trials(
        binary, tuning.binary if tuning else None, list(dict.fromkeys([*MENU, goal]))
    )
    tuned = at_own_threshold(advisor, binary, trials)
    if binary.scores is None or not binary.has_both_classes:
        return {}, None, tuned
    lowest, highest = binary.sweep.span
    points = [advisor.describe(binary, trial) for trial in trials]
    advice = next((point for point in points if point.goal == goal), None)
    cuts = [model_rows.threshold, *(point.threshold for point in points)]
    cuts += curves.convex_hull_thresholds(binary)
    curve = curves.curve(
        binary, _CURVE_POINTS, [cut for cut in cuts if cut is not None], spelt=True
    )
    assert curve
    parts = {
        "curve": curve,
        "distribution": curves.distribution(binary),
        "recommended": advice if advisor.registry.goal else None,
        "menu": () if advisor.registry.goal else tuple(points[: len(MENU)]),
        "cost_curve": costs and workload.cost_curve(binary, curve, costs, advisor.prevalence),
        "capacity": workload.capacity(binary) if lowest < highest else (),
        "bands": workload.score_bands(binary) if lowest < highest else (),
        "decision_curve": workload.decision_curve(binary),
    }
    return parts, advice, tuned


def _notes(model_rows: ModelRows, classes: Sequence[ClassResult]) -> tuple[Note, ...]:
    notes = []
    if model_rows.task != "binary":
        zeroed = [
            item.label
            for item, coverage in zip(classes, model_rows.coverage, strict=True)
            if item.outcomes
            and coverage
            and None in (item.metrics[key].value for key in ("precision", "recall"))
            if model_rows.task == "multilabel" or item.metrics["f1"].value is not None
        ]
        if zeroed:
            details = {"labels": zeroed[:5], "count": len(zeroed)}
            notes.append(Note(code="undefined-as-zero", details=details))
    if model_rows.leaves_one_out and model_rows.scale:
        notes.append(Note(code="leave-one-out", details={}))
    if model_rows.decision == "largest-score":
        assert model_rows.matrix
        tops = model_rows.matrix.by_rows(
            lambda chunk: (chunk == chunk.max(axis=1)[:, None]).sum(axis=1)
        )
        if tied := model_rows.design.rows_in(tops > 1):
            notes.append(Note(code="tied-top-scores", details={"rows": tied}))
    return tuple(notes)
