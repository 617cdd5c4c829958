"""Results on a part of the rows: a slice, fold, run, period or group."""

import re
from typing import Literal

from reportgen.results.estimates import Estimate, Metrics, Outcomes, Paradox, Record, Risk

MISSING = "(missing)"  # the slice of rows that have no value
OTHER = "(other)"  # the slice that pools groups too small to be shown

PassedOver = Literal["id", "text", "output", "date", "constant"]  # why a column is not searched
TimeUnit = Literal["hour", "day", "week", "month", "quarter", "year", "value", "range"]


def bin_name(low: float | None, high: float | None) -> str:
    """
    >>> bin_name(30.0, 60.0), bin_name(None, 0.5)
    ('≥ 30 & < 60', '< 0.5')
    """
    ends = (("≥", low), ("<", high))
    return " & ".join(f"{sign} {end:.15g}" for sign, end in ends if end is not None)


def bin_holds(name: str, number: float) -> bool:
    """
    >>> bin_holds("≥ 30 & < 60", 30), bin_holds("< 30", 30), bin_holds("west", 30)
    (True, False, False)
    """
    ends = re.findall(r"([≥<]) (-?\d[\d.]*(?:e[-+]\d+)?)", name)
    return bool(ends) and all((number >= float(end)) == (sign == "≥") for sign, end in ends)


def pool_name(largest: str) -> str:
    """
    >>> pool_name("west"), pool_name(MISSING)
    ('west + (other)', '(other)')
    """
    return OTHER if largest in (MISSING, OTHER) else f"{largest} + {OTHER}"


def slice_name(where: dict[str, str]) -> str:
    """Returns a slice's name as a rule spells it, such as region=west,age=old."""
    return ",".join(f"{column}={value}" for column, value in where.items())


class Slice(Record):
    where: dict[str, str]
    rows: int
    class_counts: tuple[int, ...]
    base_rate: float | None
    small: bool
    outcomes: Outcomes | None
    metrics: Metrics
    paradox: Paradox
    by_output: bool = False  # the model's own score or answer defines it


class Condition(Record):
    """A column has this `value`; or else it is at least `low` and under `high`."""

    column: str
    value: str | None = None
    low: float | None = None
    high: float | None = None


class WeakGroup(Slice):
    """`inside` and `outside` are the `metric`, which rests on the rows of the class `label`."""

    conditions: tuple[Condition, ...]
    label: str
    metric: Literal["recall", "false_positive_rate"]
    class_rows: int
    missed: int
    inside: Estimate
    outside: Estimate
    p_adjusted: float
    expected: bool | None = None  # by the scores, as where the task is merely hard
    expected_missed: float | None = None

    def gaps(self) -> list[str]:
        return self._uneven("conditions")


class Search(Record):
    """`tried` counts each subgroup once for each class that it was tried on."""

    columns: tuple[str, ...]
    passed_over: dict[str, PassedOver]
    tried: int
    classes_left_out: int = 0  # that have enough errors, beyond the most that are searched
    paired_columns: int  # fewer than all, where there are very many
    tried_for_breaks: int | None = None  # against a baseline's predictions


class Period(Slice):
    """`psi` is the scores' shift from the first period. Luck alone stays under `psi_by_luck`."""

    label: str
    base_rate_interval: Estimate | None = None
    psi: float | None = None
    psi_by_luck: float | None = None


class ScoreShift(Record):
    """A model's scores on one data set of several. Luck alone keeps `psi` under `psi_by_luck`."""

    mean_score: float
    against: str | None = None  # the data set that the shift is from, unless it is this one
    psi: float | None = None
    psi_by_luck: float | None = None


class Shift(Record):
    """A metric in the first periods and in the last, with the test that it moved between them."""

    metric: str
    label: str | None = None  # the class whose rows it rests on, unless it rests on all
    shape: Literal["trend", "step"]
    early: tuple[str, str]  # the first and last period of each
    late: tuple[str, str]
    before: Estimate
    after: Estimate
    change: Estimate
    p_adjusted: float
    is_clear: bool  # and large enough to matter, and not a season
    is_steep: bool = False  # surely 10 points, beyond what seasons and the periods' scatter give
    year_before: Estimate | None = None  # the late periods' season, in the first year that has it
    is_seasonal: bool = False  # it would be clear, but that year was no better

    @property
    def least_change(self) -> float:
        """The size of the change at the end of its interval that is nearer to none."""
        return max(0.0, self.change.low or 0, -(self.change.high or 0))


class Trend(Record):
    """`falls` holds the tests of the model, which no change in the base rate can move."""

    column: str
    unit: TimeUnit
    undated: int  # rows that have no time, and so are in no period
    falls: tuple[Shift, ...]
    base_rate: Shift | None
    may_lack_labels: bool = False  # the rare class thins out at the end, while the scores hold
    scores_shift: float | None = None  # the last period's PSI, if it is large and no luck


class ParityGroup(Slice):
    """Its rates over the reference group's, and less them."""

    value: str
    ratios: Metrics
    differences: Metrics


class Parity(Record):
    """`selected` is the prediction that counts as a selection."""

    column: str
    reference: str
    selected: str
    groups: tuple[ParityGroup, ...]
    metrics: Metrics
    least_selected: str | None
    most_selected: str | None
    widest_in: str | None  # the metric of the equalised-odds gap

    def gaps(self) -> list[str]:
        return [] if any(group.value == self.reference for group in self.groups) else ["groups"]


class Fold(Record):
    label: str
    rows: int
    metrics: Metrics


class Folds(Record):
    """`mean` counts every fold alike. `sd` is the spread between them, and no standard error."""

    column: str
    count: int
    mean: Metrics
    sd: dict[str, float]
    parts: tuple[Fold, ...]

    def gaps(self) -> list[str]:
        return self._uneven("parts") + self._uneven("mean")


class Run(Record):
    label: str
    metrics: Metrics
    risk: Risk


class Spread(Estimate):
    """A mean over runs, with those at its two ends. `steady` bounds leave out their scatter."""

    steady_low: float | None = None
    steady_high: float | None = None
    lowest: float | None = None
    lowest_run: str | None = None
    highest: float | None = None
    highest_run: str | None = None


def without_scatter(estimate: Estimate) -> Estimate:
    """Returns the estimate with only the noise of its rows, if it is a mean over runs."""
    if not isinstance(estimate, Spread):
        return estimate
    return estimate.model_copy(update={"low": estimate.steady_low, "high": estimate.steady_high})


class Runs(Record):
    """
    The model's `metrics` are means over these. All else in it is of the run that is `shown`.
    `spreads` are by the names that rules give to classes and slices, with "" for all rows.
    """

    column: str | None
    count: int
    shown: str
    sd: dict[str, float]
    parts: tuple[Run, ...]
    spreads: dict[str, dict[str, Spread]] = {}

    def gaps(self) -> list[str]:
        return [] if any(part.label == self.shown for part in self.parts) else ["parts"]
