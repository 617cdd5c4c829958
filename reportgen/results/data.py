"""What was evaluated, and how it was read."""

from typing import Any, Literal

from reportgen.results.estimates import (
    Record,
    derived,
)
from reportgen.results.labelling import Labelling

NEGATION = "not "  # before a label, it names the rows that lack it
Task = Literal["binary", "multiclass", "multilabel"]
Stage = Literal["training", "validation", "test", "external"]


class Note(Record):
    """A fact about how the input was read. Its sentence is in the message catalogue."""

    code: str
    details: dict[str, Any] = {}
    warning: bool = False


def remark(code: str, /, **details: object) -> Note:
    return Note(code=code, details=details)


def warning(code: str, /, **details: object) -> Note:
    return Note(code=code, details=details, warning=True)


def absence(dataset: str, file: str, stage: Stage | None = None) -> Note:
    """Returns the note on a data set that is left out, since this file has no rows of it."""
    details = {"name": dataset, "file": file} | ({"training": True} if stage == "training" else {})
    return Note(code="dataset-absent", details=details, warning=True)


class ColumnUse(Record):
    columns: tuple[str, ...]
    role: str
    reason: str


class Input(Record):
    name: str
    sha256: str | None
    format: str
    rows: int
    truth_sha256: str | None = None  # of the evaluated ids, classes and weights, if it holds them
    columns: tuple[ColumnUse, ...] = ()
    notes: tuple[Note, ...] = ()
    unused: tuple[str, ...] = derived(())  # for `inspect` alone, since reports are passed around


class ClassCount(Record):
    label: str
    count: int
    share: float
    effective_count: float  # as many equal, independent rows or groups


def truth_digest(inputs: tuple[Input, ...]) -> str | None:
    """Returns a checksum that is the same for the same examples, truths and weights."""
    return next(filter(None, (source.truth_sha256 for source in inputs)), None)


class GroupSize(Record):
    where: dict[str, str]
    rows: int


class Cohort(Record):
    """Who was evaluated: the rows in each slice and sensitive group, and the dates they span."""

    groups: tuple[GroupSize, ...] = ()
    time_column: str | None = None
    first: str | None = None
    last: str | None = None
    undated: int = 0


class Data(Record):
    name: str | None = None  # where the rows are one data set of several, or were given a name
    stage: Stage | None = None  # what its name says of it
    rows: int
    classes: tuple[ClassCount, ...]
    positive: str | None
    positive_reason: str | None
    focus: str | None = None  # among many classes, the one that a threshold is chosen for
    base_rate: float | None
    majority_label: str | None
    majority_rate: float
    weight: str | None
    group: str | None
    groups: int | None
    effective_rows: float
    inputs: tuple[Input, ...]
    tuning_inputs: tuple[Input, ...]
    notes: tuple[Note, ...]
    labelling: Labelling | None = None  # where `rows` are the labelled ones, and stand for more
    cohort: Cohort | None = None  # among several data sets, where columns describe the rows
    min_group: int | None = None  # groups of fewer rows were pooled

    @property
    def is_weighted(self) -> bool:
        """True if shares and metrics do not follow from the counts of rows."""
        return self.weight is not None or bool(self.labelling and self.labelling.rows > self.rows)

    @property
    def has_gaps(self) -> bool:
        """True if a stratum has no label. The classes' shares are then those of the others."""
        return bool(self.labelling and self.labelling.has_gaps)

    @property
    def truth_digest(self) -> str | None:
        return truth_digest(self.inputs)

    @property
    def measured(self) -> dict[str, int]:
        """Each label's number of rows with a truth. Empty if every label has all the rows."""
        found = (note.details for note in self.notes if note.code == "partly-measured")
        return dict(next(found, {}).get("measured", {}))

    @property
    def truth_column(self) -> str | None:
        """The name of the column of truths, if the user gave it one."""
        uses = (use for item in self.inputs if item.format != "array" for use in item.columns)
        return next((u.columns[0] for u in uses if u.role == "truth" and len(u.columns) == 1), None)
