"""An evaluation as tidy pandas frames."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, get_args

from reportgen.errors import InputError, option
from reportgen.render.text.model.findings import FindingWording
from reportgen.results.decisions import ScoreBand
from reportgen.results.estimates import Estimate, Metrics
from reportgen.results.evaluation import Evaluation
from reportgen.results.mistakes import Mistakes
from reportgen.results.model import ClassResult, ModelResult
from reportgen.results.parts import Slice, slice_name
from reportgen.results.summary import summary_lines

if TYPE_CHECKING:
    import pandas

Name = Literal[
    "metrics",
    "classes",
    "slices",
    "folds",
    "runs",
    "comparisons",
    "findings",
    "thresholds",
    "bands",
    "summary",
    "mistakes",
]
NAMES = get_args(Name)
Rows = Iterator[tuple[Any, ...]]
_ESTIMATE = ("metric", "value", "low", "high", "no_skill")
_CURVE = ("caught", "false_alarms", "recall", "precision", "f1", "false_positive_rate", "flagged")
_BAND = tuple(name for name in ScoreBand.model_fields if name != "threshold_text")
_SUMMARY = {
    "roc_auc": "roc_auc",
    "intercept": "calibration_intercept",
    "slope": "calibration_slope",
    "brier": "brier",
}
_SUMMARY_COLUMNS = tuple(name + end for name in _SUMMARY.values() for end in ("", "_low", "_high"))
_MAY_BE_UNDEFINED = ("value", "low", "high", "no_skill", "difference", "cost", *_SUMMARY_COLUMNS)


def _ends(estimate: Estimate) -> tuple[float | None, ...]:
    return estimate.value, estimate.low, estimate.high


def _each(metrics: Metrics, *about: Any) -> Rows:
    return ((*about, key, *_ends(item), item.no_skill) for key, item in metrics.items())


def _metrics(dataset: Evaluation, model: ModelResult) -> Rows:
    from reportgen.analysis.diagnostics.scopes import scopes_of

    return _each(scopes_of(model, dataset.data, dataset.costs)[0].metrics)


def _classes(dataset: Evaluation, model: ModelResult) -> Rows:
    rows = {item.label: item.count for item in dataset.data.classes}
    for item in model.classes:
        yield from _each(item.metrics, item.label, rows[item.label])


def _slices(dataset: Evaluation, model: ModelResult) -> Rows:
    from reportgen.analysis.metrics.further import of_a_part

    kinds: Mapping[str, Iterable[Slice]] = {
        "slice": model.slices,
        "sensitive": (group for item in model.parity for group in item.groups),
        "period": model.periods,
        "discovered": model.weak_groups,
    }
    for kind, parts in kinds.items():
        for part in parts:
            further = {} if kind == "discovered" else of_a_part(model, part, dataset.costs)
            yield from _each(
                part.metrics | further, kind, slice_name(part.where), part.rows, part.small
            )


def _folds(_: Evaluation, model: ModelResult) -> Rows:
    for fold in model.folds.parts if model.folds else ():
        yield from _each(fold.metrics, fold.label, fold.rows)


def _runs(_: Evaluation, model: ModelResult) -> Rows:
    for run in model.runs.parts if model.runs else ():
        yield from _each(run.metrics, run.label)


def _comparisons(dataset: Evaluation, model: ModelResult) -> Rows:
    for item in dataset.comparisons:
        if item.model == model.name:
            tested = (item.p_value, item.p_adjusted, item.verdict, item.primary)
            yield item.against, item.metric, *_ends(item.difference), *tested


def _findings(dataset: Evaluation, model: ModelResult) -> Rows:
    words = FindingWording(dataset)
    return ((item.code, item.severity, *words.of(model, item)) for item in model.findings)


def _thresholds(dataset: Evaluation, model: ModelResult) -> Rows:
    curved: list[tuple[str | None, ModelResult | ClassResult]] = [(dataset.data.positive, model)]
    curved += [] if model.curve else [(item.label, item) for item in model.classes]
    for label, item in curved:
        if curve := item.curve:
            costs = model.cost_curve.cost if model.cost_curve else [None] * len(curve.thresholds)
            series = (curve.thresholds, *(getattr(curve, name) for name in _CURVE), costs)
            yield from ((label, *point) for point in zip(*series, strict=True))


def _bands(_: Evaluation, model: ModelResult) -> Rows:
    return (tuple(getattr(band, name) for name in _BAND) for band in model.bands)


def _summary(dataset: Evaluation, model: ModelResult) -> Rows:
    (line,) = summary_lines(dataset.model_copy(update={"models": (model,)}))
    known = line.metrics | {
        "roc_auc": line.metrics.get("roc_auc_macro") or line.metrics.get("roc_auc")
    }
    found = (known.get(key) or Estimate(value=None) for key in _SUMMARY)
    yield line.rows, line.events, *(end for item in found for end in _ends(item))


_TABLES: dict[str, tuple[Callable[[Evaluation, ModelResult], Rows], tuple[str, ...]]] = {
    "metrics": (_metrics, _ESTIMATE),
    "classes": (_classes, ("label", "rows", *_ESTIMATE)),
    "slices": (_slices, ("kind", "slice", "rows", "small", *_ESTIMATE)),
    "folds": (_folds, ("fold", "rows", *_ESTIMATE)),
    "runs": (_runs, ("run", *_ESTIMATE)),
    "comparisons": (
        _comparisons,
        (
            "against",
            "metric",
            "difference",
            "low",
            "high",
            "p_value",
            "p_adjusted",
            "verdict",
            "primary",
        ),
    ),
    "findings": (_findings, ("code", "severity", "title", "detail", "action")),
    "thresholds": (_thresholds, ("label", "threshold", *_CURVE, "cost")),
    "bands": (_bands, _BAND),
    "summary": (_summary, ("rows", "events", *_SUMMARY_COLUMNS)),
}


def frame(name: Name, evaluation: Evaluation, mistakes: Mistakes | None) -> "pandas.DataFrame":
    import pandas

    if name == "mistakes":
        if not mistakes:
            raise InputError(
                f"This report holds no rows. Evaluate again with {option('mistakes', 50)}."
            )
        return pandas.DataFrame(list(mistakes.rows), columns=list(mistakes.columns))
    rows_of, columns = _TABLES[name]
    rows = [
        (model.name, dataset.data.name, *row)
        for dataset in evaluation.datasets
        for model in dataset.models
        for row in rows_of(dataset, model)
    ]
    table = pandas.DataFrame(rows, columns=["model", "dataset", *columns])
    return table.astype({column: float for column in columns if column in _MAY_BE_UNDEFINED})
