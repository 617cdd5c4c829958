"""What every result is built from: a record, a number with its interval, and a verdict."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, SerializerFunctionWrapHandler, model_serializer

Risk = Literal["high", "moderate", "unknown", "low"]
Basis = Literal["decisions", "ranking", "probabilities"]  # what a metric rests on


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    def gaps(self) -> list[str]:
        """Returns the fields of a saved record that lack something."""
        return []

    def _uneven(self, *names: str) -> list[str]:
        """Returns those of these parallel lists that are short or empty."""
        longest = max(1, *(len(getattr(self, name)) for name in names))
        return [name for name in names if len(getattr(self, name)) < longest]


def derived(default: Any) -> Any:
    """Returns a field that JSON omits, since `analysis.derive` fills it from the stored ones."""
    return Field(default, exclude=True)


class Estimate(Record):
    """A value with its 95% interval, or no value and the reason."""

    value: float | None
    low: float | None = None
    high: float | None = None
    method: str | None = None
    standard_error: float | None = None
    no_skill: float | None = None
    reason: str | None = None

    @model_serializer(mode="wrap")
    def _without_blanks(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: item for key, item in dump(self).items() if item is not None or key == "value"}


Metrics = dict[str, Estimate]


class MetricInfo(Record):
    better: Literal["higher", "lower"] | None
    lowest: float | None
    highest: float | None
    percent: bool


class Outcomes(Record):
    """Rows of one class against the rest."""

    caught: int
    missed: int
    false_alarms: int
    cleared: int

    @property
    def swapped(self) -> "Outcomes":
        """The same rows, with the other class as the positive one."""
        return Outcomes(
            caught=self.cleared,
            missed=self.false_alarms,
            false_alarms=self.missed,
            cleared=self.caught,
        )


class Minority(Record):
    """A minority class, or several small ones pooled, and how much of it the model finds."""

    labels: tuple[str, ...]
    rows: int
    found: int
    share: float
    recall: Estimate

    def gaps(self) -> list[str]:
        return self._uneven("labels")


class Paradox(Record):
    risk: Risk
    reason: str
    accuracy: float | None = None
    majority_label: str | None = None
    majority_rate: float | None = None
    minority: Minority | None = None
    p_value: float | None = None
    label: str | None = None  # multilabel: the label that this verdict is about


NOT_IN_BASELINE = Estimate(value=None, reason="not-in-baseline")
