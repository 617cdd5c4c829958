"""Which of several models to ship: the best in one metric among those that are fit."""

from collections.abc import Callable, Mapping, Sequence

from reportgen.analysis.compare.comparison import Contrast, unsettled
from reportgen.analysis.compare.primary import is_of_decisions
from reportgen.analysis.decisions.thresholds import BEST_F1
from reportgen.analysis.findings import CHECKS
from reportgen.analysis.inference.intervals import SIGNIFICANCE, bounded, unpack
from reportgen.analysis.inference.several import against_the_best
from reportgen.analysis.metrics.registry import Registry
from reportgen.results.evaluation import (
    TUNED,
    Choice,
    Estimate,
    Finding,
    ModelResult,
    OperatingPoint,
    Placing,
)

_ROUNDING = 1e-12
Against = Callable[[str, Sequence[str]], Mapping[str, Contrast]]


def choose(
    models: Sequence[ModelResult],
    primary: tuple[str, str],
    registry: Registry,
    rows: int,
    against: Against,
) -> tuple[Choice, dict[Contrast, float]]:
    """With the adjusted p-value of each model's contrast with the leader."""
    key, reason = primary
    metric = registry.by_key[key]
    sign = -1 if metric.better == "higher" else 1

    def order(model: ModelResult) -> tuple[float, int, str]:
        value = model.metrics[key].value
        merit = float("inf") if value is None else round(sign * value, 12)
        return merit, len(model.findings), model.name

    ranked = sorted(models, key=order)
    points = {model.name: _threshold_to_ship(model, key, registry) for model in ranked}
    unfit = {model.name: _unfit(model, key, points[model.name]) for model in ranked}
    leader = next((model for model in ranked if not unfit[model.name]), None)
    if leader is None:
        placings = tuple(Placing(name=name, unfit=why) for name, why in unfit.items())
        return Choice(model=None, metric=key, reason=reason, placings=placings), {}
    rivals = [m.name for m in ranked if m is not leader and m.metrics[key].value is not None]
    contrasts = against(leader.name, rivals)
    p_values = against_the_best([item.difference.p_cautious for item in contrasts.values()])
    adjusted = dict(zip(contrasts.values(), p_values, strict=True))

    def placing(name: str) -> Placing:
        if not (contrast := contrasts.get(name)):
            return Placing(name=name, unfit=unfit[name])
        change, open_question = contrast.difference.estimate, None
        behind, ahead = (change, _reversed(change))[:: 1 if contrast.model == name else -1]
        if adjusted[contrast] > SIGNIFICANCE:
            open_question = unsettled(ahead, metric, unpack(leader.metrics[key])[0], rows)
        return Placing(
            name=name,
            unfit=unfit[name],
            behind=behind,
            p_adjusted=adjusted[contrast],
            unsettled=open_question,
        )

    placings, point = tuple(map(placing, unfit)), points[leader.name]
    weakness = next(iter(_lasting(leader, point)), None)
    choice = Choice(
        model=leader.name,
        metric=key,
        reason=reason,
        tied_with=tuple(item.name for item in placings if item.unsettled and not item.unfit),
        point=point,
        weakness=weakness.code if weakness else None,
        weakest_class=_weakest_class(leader),
        placings=placings,
    )
    return choice, adjusted


def _reversed(change: Estimate) -> Estimate:
    value, low, high = unpack(change)
    return bounded(0.0 - value, 0.0 - high, 0.0 - low, change.method or "")


def _threshold_to_ship(model: ModelResult, key: str, registry: Registry) -> OperatingPoint | None:
    """The recommended one, or the best for F1 where today's spoils good scores. None is today's."""
    if is_of_decisions(key, registry):
        return None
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
    is_cost = key in ("expected_cost", f"{TUNED}cost")
    is_forced = point and (point.goal.min_recall or point.goal.min_precision)
    if is_cost and not is_forced and estimate.value >= (estimate.no_skill or 0) - _ROUNDING:
        return "no-saving"
    return None


def _weakest_class(model: ModelResult) -> str | None:
    recalls = ((item.metrics["recall"].value, item.label) for item in model.classes)
    return min(((v, label) for v, label in recalls if v is not None), default=(0, None))[1]
