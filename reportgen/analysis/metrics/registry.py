"""Every metric of one class against the rest, declared once."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from scipy import special

from reportgen.analysis.inference.intervals import Measured
from reportgen.analysis.metrics import areas
from reportgen.analysis.metrics.formulas import (
    FScore,
    OfCounts,
    OfProbabilities,
    OfRanking,
    Share,
    brier,
    log_loss,
)
from reportgen.analysis.rows.one_vs_rest import Counts, OneVsRest
from reportgen.inputs.settings import Settings
from reportgen.results.evaluation import Costs, MetricInfo, Metrics


@dataclass(frozen=True)
class Metric:
    """
    `no_skill` is what a model that ignores its input would score, from the base rate and the share
    of rows that it flags. `averaged` metrics also get macro, micro and weighted forms.
    """

    key: str
    formula: Callable[[OneVsRest], Measured]
    no_skill: Callable[[float, float], float]
    better: Literal["higher", "lower"] = "higher"
    limits: tuple[float, float] = (0.0, 1.0)
    percent: bool = False
    needs: Literal["decisions", "ranking", "probabilities"] = "decisions"
    averaged: bool = False
    right_among: Literal["all", "positives", "negatives"] | None = None  # for McNemar's test
    no_skill_among_classes: Callable[[float, float], float] | None = None  # where that differs

    def among_classes(self) -> "Metric":
        """The metric where a row has one class of several, so not every class can be flagged."""
        return replace(self, no_skill=self.no_skill_among_classes or self.no_skill)

    @property
    def info(self) -> MetricInfo:
        lowest, highest = self.limits
        return MetricInfo(
            better=self.better,
            lowest=lowest,
            highest=highest if math.isfinite(highest) else None,
            percent=self.percent,
        )

    def measure(self, binary: OneVsRest) -> Measured:
        measured = self.formula(binary)
        if measured.estimate.value is None:
            return measured
        flagged = 0.0
        if binary.flagged is not None:
            flagged = (binary.counts.tp + binary.counts.fp) / sum(binary.counts)
        return with_no_skill(measured, self.no_skill(binary.base_rate, flagged))


def with_no_skill(measured: Measured, level: float) -> Measured:
    estimate = measured.estimate.model_copy(update={"no_skill": float(level)})
    return replace(measured, estimate=estimate)


def _balanced_accuracy(c: Counts) -> float:
    return (c.tp / (c.tp + c.fn) + c.tn / (c.tn + c.fp)) / 2


def _mcc(c: Counts) -> float:
    margins = (c.tp + c.fp) * (c.tp + c.fn) * (c.tn + c.fp) * (c.tn + c.fn)
    return (c.tp * c.tn - c.fp * c.fn) / math.sqrt(margins) if margins else 0.0


def _kappa(c: Counts) -> float:
    by_chance = (c.tp + c.fp) * (c.fp + c.tn) + (c.tp + c.fn) * (c.fn + c.tn)
    return 2 * (c.tp * c.tn - c.fp * c.fn) / by_chance if by_chance else 0.0


def f_score(key: str, beta: float) -> Metric:
    def flagging_everybody(base: float, _: float) -> float:
        return (1 + beta**2) * base / (beta**2 * base + 1)

    def guessing(base: float, flagged: float) -> float:
        return (1 + beta**2) * base * flagged / (beta**2 * base + flagged or 1)

    return Metric(
        key, FScore(beta), flagging_everybody, averaged=True, no_skill_among_classes=guessing
    )


def cost_per_row(costs: Costs) -> Callable[[Counts], float]:
    return lambda c: (c.fp * costs.false_alarm + c.fn * costs.miss) / sum(c)


def expected_cost(costs: Costs) -> Metric:
    def cheaper_constant(base: float, _: float) -> float:
        return min(base * costs.miss, (1 - base) * costs.false_alarm)

    limits = (0.0, math.inf)
    formula = OfCounts(cost_per_row(costs), limits)
    return Metric("expected_cost", formula, cheaper_constant, "lower", limits)


ACCURACY = Share(Counts(tp=1, tn=1), Counts(1, 1, 1, 1))
PRECISION = Share(Counts(tp=1), Counts(tp=1, fp=1), "no-predicted-positives")
NPV = Share(Counts(tn=1), Counts(tn=1, fn=1), "no-predicted-negatives")
_POSITIVES, _NEGATIVES = Counts(tp=1, fn=1), Counts(tn=1, fp=1)
_SIGNED = (-1.0, 1.0)

STANDARD = (
    Metric(
        "accuracy", ACCURACY, lambda base, _: max(base, 1 - base), percent=True, right_among="all"
    ),
    Metric("balanced_accuracy", OfCounts(_balanced_accuracy, (0, 1)), lambda *_: 0.5, percent=True),
    Metric("precision", PRECISION, lambda base, _: base, percent=True, averaged=True),
    Metric(
        "recall",
        Share(Counts(tp=1), _POSITIVES, "no-positives"),
        lambda _, flagged: flagged,
        percent=True,
        right_among="positives",
        averaged=True,
    ),
    Metric(
        "specificity",
        Share(Counts(tn=1), _NEGATIVES, "no-negatives"),
        lambda _, flagged: 1 - flagged,
        percent=True,
        right_among="negatives",
    ),
    Metric("npv", NPV, lambda base, _: 1 - base, percent=True),
    Metric(
        "false_positive_rate",
        Share(Counts(fp=1), _NEGATIVES, "no-negatives"),
        lambda _, flagged: flagged,
        "lower",
        right_among="negatives",
        percent=True,
    ),
    Metric(
        "false_negative_rate",
        Share(Counts(fn=1), _POSITIVES, "no-positives"),
        lambda _, flagged: 1 - flagged,
        "lower",
        right_among="positives",
        percent=True,
    ),
    f_score("f1", 1),
    f_score("f2", 2),
    f_score("f0_5", 0.5),
    Metric("mcc", OfCounts(_mcc, _SIGNED), lambda *_: 0.0, limits=_SIGNED),
    Metric("kappa", OfCounts(_kappa, _SIGNED), lambda *_: 0.0, limits=_SIGNED),
    Metric("roc_auc", OfRanking(areas.roc_auc), lambda *_: 0.5, needs="ranking", averaged=True),
    Metric(
        "average_precision",
        OfRanking(areas.average_precision),
        lambda base, _: base,
        needs="ranking",
        averaged=True,
    ),
    Metric(
        "brier",
        OfProbabilities(brier),
        lambda base, _: base * (1 - base),
        "lower",
        needs="probabilities",
    ),
    Metric(
        "log_loss",
        OfProbabilities(log_loss),
        lambda base, _: float(special.entr(base) + special.entr(1 - base)),
        "lower",
        (0.0, math.inf),
        needs="probabilities",
    ),
)
BY_KEY = {metric.key: metric for metric in STANDARD}


def costs_of(settings: Settings) -> Costs | None:
    if (settings.cost_fp, settings.cost_fn) == (None, None):
        return None
    false_alarm, miss = (1 if c is None else c for c in (settings.cost_fp, settings.cost_fn))
    return Costs(false_alarm=false_alarm, miss=miss)


def declared(beta: float | None, costs: Costs | None) -> tuple[Metric, ...]:
    """The standard metrics, and those that the options ask for."""
    asked = (f_score("f_beta", beta) if beta else None, expected_cost(costs) if costs else None)
    return STANDARD + tuple(metric for metric in asked if metric)


def estimates(metrics: Iterable[Metric], binary: OneVsRest) -> Metrics:
    return {metric.key: metric.measure(binary).estimate for metric in metrics}
