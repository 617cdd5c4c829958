"""
What a metric's declaration says: its formula and range for each task, how it averages, where it
is shown and its source. The registry, the pages, the gate and the zoo all read it from here.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import Flag, auto
from typing import Literal, get_args

from reportgen.analysis.inference.intervals import Limits, Measured
from reportgen.analysis.inference.unseen import widen_for_unseen_rows, with_draws
from reportgen.analysis.metrics.formulas import OfOutcomes, OfRanking, with_no_skill
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import Counting, OneVsRest
from reportgen.results.data import Task
from reportgen.results.estimates import Basis, MetricInfo, Metrics
from reportgen.results.model import AVERAGES

# What a model that ignores its input would score, from the base rate and the share that it flags.
NoSkill = Callable[[float, float], float]
SIGNED, UNBOUNDED = (-1.0, 1.0), (0.0, math.inf)


class Use(Flag):
    """Where a metric goes, besides the JSON, the gate and the main table."""

    NONE = 0
    HEADLINE = auto()  # comparisons and release notes
    LEADERBOARD = auto()
    SLICES = auto()
    REGRESSION = auto()  # only for those that no shift of the threshold can trade for another
    MAIN = HEADLINE | LEADERBOARD


@dataclass(frozen=True)
class Binary:
    """The form for one class against the rest."""

    formula: Callable[[OneVsRest], Measured]
    no_skill: NoSkill | None
    uses: Use = Use.NONE
    undecided: Counting = "unflagged"  # how an abstention or an invalid answer is counted


@dataclass(frozen=True)
class WholeRows:
    """A formula of all classes at once, which states its own no-skill level."""

    formula: Callable[[ModelRows], Measured]
    uses: Use = Use.NONE
    limits: Limits | None = None  # where they are not the metric's usual ones
    least_classes: int = 0


@dataclass(frozen=True)
class Averaged:
    """The binary form for each class, and its macro, micro and weighted averages."""

    macro_uses: Use = Use.NONE
    micro_uses: Use = Use.NONE
    in_class_table: bool = False
    no_skill: NoSkill | None = None  # where it is not the binary form's


@dataclass(frozen=True)
class MeanOfClasses:
    """Another metric's plain mean, over the classes in the truth."""

    of: "Metric"
    uses: Use = Use.NONE


Form = Binary | WholeRows | Averaged | MeanOfClasses


@dataclass(frozen=True, kw_only=True)
class Metric:
    key: str
    source: str
    binary: Binary | None = None
    multiclass: WholeRows | Averaged | MeanOfClasses | None = None
    multilabel: WholeRows | Averaged | None = None
    needs: Basis = "decisions"
    better: Literal["higher", "lower"] | None = "higher"
    limits: Limits = (0.0, 1.0)
    percent: bool = False
    in_table: bool = True  # and so in comparisons, where each further test weakens the others
    is_detail: bool = False  # it restates others, or is for specialists
    leads: bool = False  # it comes first in a short list
    right_among: Literal["all", "positives", "negatives"] | None = None  # for McNemar's test

    def __post_init__(self) -> None:
        if self.is_averaged and not isinstance(self.formula, OfOutcomes | OfRanking):
            raise TypeError(f"{self.key} is averaged, so it needs a binary formula that pools.")

    def form(self, task: Task) -> Form | None:
        form: Form | None = getattr(self, task)
        return form

    @property
    def formula(self) -> Callable[[OneVsRest], Measured] | None:
        """The formula for one class against the rest, if it has one."""
        return self.binary.formula if self.binary else None

    @property
    def is_averaged(self) -> bool:
        return any(isinstance(form, Averaged) for form in (self.multiclass, self.multilabel))

    def keys(self, task: Task) -> dict[str, Use]:
        """Returns its keys among a model's metrics, and where each is shown."""
        form = self.form(task)
        if isinstance(form, Averaged):
            uses = {"macro": form.macro_uses, "micro": form.micro_uses}
            return {f"{self.key}_{how}": uses.get(how, Use.NONE) for how in AVERAGES}
        return {self.key: form.uses} if form else {}

    @property
    def every_key(self) -> list[str]:
        return list(dict.fromkeys(key for task in get_args(Task) for key in self.keys(task)))

    def limits_in(self, task: Task) -> Limits:
        form = self.form(task)
        return (isinstance(form, WholeRows) and form.limits) or self.limits

    def info(self, tasks: Iterable[Task]) -> MetricInfo:
        """Returns its direction and format, with a range that holds for all of these tasks."""
        ranges = [self.limits_in(task) for task in tasks]
        lowest = min((low for low, _ in ranges), default=self.limits[0])
        highest = max((high for _, high in ranges), default=self.limits[1])
        return MetricInfo(
            better=self.better,
            lowest=lowest,
            highest=highest if math.isfinite(highest) else None,
            percent=self.percent,
        )

    def for_each_class(self, task: Task) -> "Metric":
        """Returns it with the no-skill level that one class of several has in this task."""
        form = self.form(task)
        if self.binary and isinstance(form, Averaged) and form.no_skill:
            return replace(self, binary=replace(self.binary, no_skill=form.no_skill))
        return self

    def counts_right_rows(self, has_undecided: bool) -> bool:
        """True if it is a share of the rows that are right, or of those that are wrong."""
        if has_undecided and self.right_among == "negatives":
            return bool(self.binary and self.binary.undecided == "wrong")
        return self.right_among is not None

    def no_skill(self, base_rate: float, flagged: float) -> float:
        assert self.binary and self.binary.no_skill
        return self.binary.no_skill(base_rate, flagged)

    def measure(self, binary: OneVsRest) -> Measured:
        """Returns its value for one class against the rest, with interval and no-skill level."""
        assert self.binary
        formula, counted = self.binary.formula, binary.counting(self.binary.undecided)
        measured = formula(counted)
        if measured.influence and (supposed := counted.supposed):
            measured = widen_for_unseen_rows(measured, formula(supposed), self.limits)
            if isinstance(formula, OfOutcomes) and supposed.drawn_counts is not None:
                measured = with_draws(measured, formula.of_each(supposed.drawn_counts))
        if measured.influence and binary.hidden_alarms and isinstance(formula, OfOutcomes):
            measured = formula.with_hidden_alarms(
                measured, counted.counts, binary.hidden_alarms, self.limits
            )
        estimate = measured.estimate
        if estimate.value is None or estimate.no_skill is not None or not self.binary.no_skill:
            return measured
        flagged = 0.0
        if binary.flagged is not None:
            flagged = (binary.counts.tp + binary.counts.fp) / sum(binary.counts)
        return with_no_skill(measured, self.no_skill(binary.base_rate, flagged))


def estimates(metrics: Iterable[Metric], binary: OneVsRest) -> Metrics:
    return {metric.key: metric.measure(binary).estimate for metric in metrics}


def limits_by_key(metrics: Iterable[Metric], task: Task) -> dict[str, Limits]:
    return {key: metric.limits_in(task) for metric in metrics for key in metric.keys(task)}
