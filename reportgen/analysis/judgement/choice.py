"""Which of several models to ship: the best in one metric among those that are fit."""

from collections.abc import Callable, Mapping, Sequence

from reportgen.analysis.compare.comparison import Contrast, unsettled
from reportgen.analysis.compare.primary import is_of_decisions
from reportgen.analysis.decisions.thresholds import BEST_F1
from reportgen.analysis.findings import CHECKS
from reportgen.analysis.inference.intervals import SIGNIFICANCE, bounded, unpack
from reportgen.analysis.inference.several import against_the_best
from reportgen.analysis.metrics.registry import Registry
from reportgen.analysis.metrics.tuned import aim_of
from reportgen.results.data import Data
from reportgen.results.decisions import TUNED, Costs, OperatingPoint
from reportgen.results.estimates import Estimate
from reportgen.results.judgement import Choice, Placing
from reportgen.results.model import Finding, ModelResult

_ROUNDING = 1e-12
_COSTS = ("expected_cost", f"{TUNED}cost")
Against = Callable[[str, Sequence[str]], Mapping[str, Contrast]]


def choose(
    models: Sequence[ModelResult],
    primary: tuple[str, str],
    registry: Registry,
    data: Data,
    against: Against,
) -> tuple[Choice, dict[Contrast, float]]:
    """With the adjusted p-value of each model's contrast with the leader."""
    (key, reason), rows = primary, data.rows
    metric = registry.by_key[key]
    sign = -1 if metric.better == "higher" else 1

    def order(model: ModelResult) -> tuple[float, int, str]:
        value = model.metrics[key].value
        merit = float("inf") if value is None else round(sign * value, 12)
        return merit, len(model.findings), model.name

    ranked = sorted(models, key=order)
    points = {model.name: _threshold_to_ship(model, key, registry) for model in ranked}
    unfit = {model.name: _unfit(model, key, points[model.name]) for model in ranked}
    unplaced = tuple(_figures(model, key, registry, rows, unfit[model.name]) for model in ranked)
    leader = next((model for model in ranked if not unfit[model.name]), None)
    if leader is None:
        return Choice(model=None, metric=key, reason=reason, placings=unplaced), {}
    rivals = [m.name for m in ranked if m is not leader and m.metrics[key].value is not None]
    contrasts = against(leader.name, rivals)
    p_values = against_the_best([item.difference.p_cautious for item in contrasts.values()])
    adjusted = dict(zip(contrasts.values(), p_values, strict=True))

    def placing(item: Placing) -> Placing:
        if not (contrast := contrasts.get(item.name)):
            return item
        change, open_question = contrast.difference.estimate, None
        behind, ahead = (change, _reversed(change))[:: 1 if contrast.model == item.name else -1]
        if adjusted[contrast] > SIGNIFICANCE:
            open_question = unsettled(ahead, metric, unpack(leader.metrics[key])[0], rows)
        tested = {"behind": behind, "p_adjusted": adjusted[contrast], "unsettled": open_question}
        return item.model_copy(update=tested)

    placings, point = tuple(map(placing, unplaced)), points[leader.name]
    weakness = next(iter(_lasting(leader, point)), None)
    choice = Choice(
        model=leader.name,
        metric=key,
        reason=reason,
        tied_with=tuple(item.name for item in placings if item.unsettled and not item.unfit),
        point=point,
        weakness=weakness.code if weakness else None,
        weakest_class=_weakest_class(leader, point, data, registry.costs),
        placings=placings,
    )
    return choice, adjusted


def _figures(
    model: ModelResult, key: str, registry: Registry, rows: int, unfit: str | None
) -> Placing:
    today = None
    if registry.goal and key.startswith(TUNED):
        restated = model.at_prevalence.metrics if model.at_prevalence else {}
        today = (model.metrics | restated)[aim_of(registry.goal, registry.costs).key]
    total, total_today = (
        item.value * rows if key in _COSTS and item and item.value is not None else None
        for item in (model.metrics[key], today)
    )
    return Placing(name=model.name, unfit=unfit, today=today, total=total, total_today=total_today)


def _reversed(change: Estimate) -> Estimate:
    value, low, high = unpack(change)
    return bounded(0.0 - value, 0.0 - high, 0.0 - low, change.method or "")


def _threshold_to_ship(model: ModelResult, key: str, registry: Registry) -> OperatingPoint | None:
    return None if is_of_decisions(key, registry) else advised_point(model)


def advised_point(model: ModelResult) -> OperatingPoint | None:
    """The recommended one, or the best for F1 where today's spoils good scores. None is today's."""
    if model.recommended:
        return model.recommended
    is_spoilt = any(
        CHECKS[item.code].of_the_threshold
        and (item.severity == "critical" or item.code.startswith("threshold-"))
        for item in model.findings
    )
    best_f1 = (point for point in model.menu if point.goal == BEST_F1)
    return next(best_f1, None) if is_spoilt or model.decision == "none" else None


def _lasting(model: ModelResult, point: OperatingPoint | None) -> list[Finding]:
    return [item for item in model.findings if not (point and CHECKS[item.code].of_the_threshold)]


def _unfit(model: ModelResult, key: str, point: OperatingPoint | None) -> str | None:
    critical = (item.code for item in _lasting(model, point) if item.severity == "critical")
    if code := next(critical, None):
        return code
    estimate = model.metrics[key]
    if estimate.value is None:
        return estimate.reason
    is_forced = point and (point.goal.min_recall or point.goal.min_precision)
    if key in _COSTS and not is_forced and estimate.value >= (estimate.no_skill or 0) - _ROUNDING:
        return "no-saving"
    return None


def _costs_by_row(model: ModelResult, threshold: float | None) -> tuple[float, float]:
    """Of the misses and the false alarms, which only the cost curve holds apart."""
    if not (model.curve and model.cost_curve and threshold is not None):
        return 0.0, 0.0
    costs, above = model.cost_curve, sum(cut >= threshold for cut in model.curve.thresholds)
    if not above:
        return costs.flag_nobody, 0.0
    return costs.of_misses[above - 1], costs.cost[above - 1] - costs.of_misses[above - 1]


def _weakest_class(
    model: ModelResult, point: OperatingPoint | None, data: Data, costs: Costs | None
) -> str | None:
    if there := point.outcomes_here if point else model.outcomes:
        costs = costs or Costs(false_alarm=1, miss=1)
        missed, alarms = there.missed * costs.miss, there.false_alarms * costs.false_alarm
        if costs.by_row:
            missed, alarms = _costs_by_row(model, point.threshold if point else model.threshold)
        labels = (c.label for c in data.classes if (c.label == data.positive) == (missed >= alarms))
        return next(labels, None) if missed or alarms else None
    recalls = ((item.metrics["recall"].value, item.label) for item in model.classes)
    missing_some = ((value, label) for value, label in recalls if value is not None and value < 1)
    return min(missing_some, default=(0, None))[1]
