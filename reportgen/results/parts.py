"""Results on a part of the rows: a slice, fold, run, period or group."""

from reportgen.results.estimates import Metrics, Outcomes, Paradox, Record, Risk

MISSING = "(missing)"  # the slice of rows that have no value


class Slice(Record):
    where: dict[str, str]
    rows: int
    class_counts: tuple[int, ...]
    base_rate: float | None
    small: bool
    outcomes: Outcomes | None
    metrics: Metrics
    paradox: Paradox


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


class Runs(Record):
    """The model's `metrics` are means over these. All else in it is of the run that is `shown`."""

    column: str | None
    count: int
    shown: str
    sd: dict[str, float]
    parts: tuple[Run, ...]

    def gaps(self) -> list[str]:
        return [] if any(part.label == self.shown for part in self.parts) else ["parts"]
