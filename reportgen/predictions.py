"""What the loader hands to the analysis: aligned rows, with labels as class numbers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from reportgen.results.data import Input, Note, Stage, Task
from reportgen.results.labelling import Labelling
from reportgen.results.model import Scale
from reportgen.results.parts import PassedOver
from reportgen.results.reading import ModelReading, Reading

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
# A class number for each row; for multilabel data, a boolean for each row and label.
Labels = NDArray[Any]
# One for the positive class or for every label, or one for each label. Infinity flags nobody.
Threshold = float | tuple[float, ...]
# A prediction that is no class is numbered after the classes: their count plus one of these.
INVALID, ABSTAINED = 0, 1


@dataclass(frozen=True, eq=False)
class Partition:
    """Rows divided into slices: `codes` index `values`, which hold one value for each column."""

    columns: tuple[str, ...]
    values: tuple[tuple[str, ...], ...]
    codes: Ints
    edges: tuple[Sequence[float] | None, ...] = ()  # of each column's bins, if it has bins

    def parts(self, among: Ints | None = None) -> Iterator[tuple[dict[str, str], Ints]]:
        """Yields each slice that has rows, with those rows."""
        codes = self.codes if among is None else self.codes[among]
        order = np.argsort(codes, kind="stable")
        ends = np.cumsum(np.bincount(codes, minlength=len(self.values)))
        pieces = np.split(order if among is None else among[order], ends[:-1])
        for values, rows in zip(self.values, pieces, strict=True):
            if len(rows):
                yield dict(zip(self.columns, values, strict=True)), rows


@dataclass(frozen=True, eq=False)
class Sensitive:
    partition: Partition
    reference: int | None  # its place among the partition's values, if one was named


@dataclass(frozen=True, eq=False)
class Timeline:
    column: str
    times: Floats  # NaN where there is none
    has_dates: bool  # the times are then seconds since 1970, by the clock that the file used
    withheld: Bools | None = None  # rows that are to be in no period, so that none is too small


@dataclass(frozen=True, eq=False)
class Feature:
    """
    A column to search. With `categories`, its values index them, and -1 is any rarer one.
    Otherwise they are numbers, and NaN where one is missing.
    """

    name: str
    values: NDArray[Any]
    categories: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class Features:
    searched: tuple[Feature, ...]
    passed_over: dict[str, PassedOver]


@dataclass(frozen=True)
class RowsAsSaved:
    """Some rows as their files hold them, column by column."""

    identity: dict[str, list[str]]  # their id, or else their line
    others: dict[str, list[str]]


@dataclass(frozen=True, eq=False)
class Model:
    """
    Scores are the positive class's for a binary task. Otherwise they are a column for each class,
    and may be float32.
    """

    name: str
    predicted: Labels | None = None
    scores: Floats | None = None
    scale: Scale | None = None
    confidence: Floats | None = None  # in the predicted label, where no class has a score
    unscored: Bools | None = None  # rows that had no score, and were given the average one
    unlabelled: "Model | None" = None  # the same for the rows that have no truth
    folds: Partition | None = None
    # Where there are several, each is a Model named after its run, and the above is the first's.
    runs: tuple["Model", ...] = ()
    run_column: str | None = None
    threshold: Threshold | None = None  # that the user gave, in one way or another
    threshold_from: Literal["recommendation", "report"] | None = None  # if not as a number
    tuned_here: bool = False  # these very rows chose it
    # Each class's recall in the report that the threshold came from, if the model was fit there.
    recall_before: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Overlap:
    """How many of a data set's examples are among the training rows too."""

    column: str
    shared: int
    examples: int
    listed: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Unlabelled:
    """Rows that every model predicted, and that have no truth."""

    counts: Floats  # of rows, for each line
    proxy: Labels | None = None


@dataclass(frozen=True, eq=False)
class Sample:
    """The strata by which the labelled rows stand for all. The weights follow from them."""

    labelling: Labelling
    codes: Ints  # each labelled line's stratum
    unlabelled_codes: Ints
    without_proxy: "Predictions | None" = None  # as they would be corrected with no proxy


@dataclass(frozen=True, eq=False)
class Predictions:
    """One data set."""

    task: Task
    classes: tuple[str, ...]
    truth: Labels
    models: tuple[Model, ...]
    positive: int | None = None
    positive_reason: str | None = None
    weights: Floats | None = None  # all above zero
    groups: Ints | None = None  # numbered in the order of their names, so row order has no effect
    counts: Floats | None = None  # how many rows each line stands for: whole, and above zero
    alarm_costs: Floats | None = None  # where each row has its own
    miss_costs: Floats | None = None
    focus: int | None = None  # among many classes, the one to choose a threshold for
    # For each row and label, where only some have a truth; every row has one. In any other cell
    # the truth and the predicted label are False, and the score is the model's lowest.
    measured: Bools | None = None
    proxy: Labels | None = None  # a cheaper label's class, or the number of classes if it is none
    unlabelled: Unlabelled | None = None
    sample: Sample | None = None
    id_order: Ints | None = None  # sorts the rows by id, unless they have none or are sorted
    partitions: tuple[Partition, ...] = ()
    inputs: tuple[Input, ...] = ()
    notes: tuple[Note, ...] = ()
    group_column: str | None = None
    name: str | None = None
    mark: str | None = None  # its name, or else the one value of a column such as `split`
    stage: Stage | None = None
    family: tuple[str, ...] = ()  # the same for data sets that are stages of one task
    overlap: Overlap | None = None
    sensitive: tuple[Sensitive, ...] = ()
    timeline: Timeline | None = None
    features: Features | None = None
    searchable: tuple[str, ...] = ()  # without `features`: a few of the columns that could be some
    look_up: Callable[[Ints], RowsAsSaved] | None = None

    @property
    def rows(self) -> int:
        return len(self.truth) if self.counts is None else int(self.counts.sum())

    def reading(self) -> Reading:
        counts: NDArray[Any]
        if self.task != "multilabel":
            counts = np.bincount(self.truth, self.counts, len(self.classes))
        else:
            counts = self.truth.sum(0) if self.counts is None else self.counts @ self.truth
        return Reading(
            name=self.name,
            task=self.task,
            rows=self.rows,
            classes=dict(zip(self.classes, map(int, counts), strict=True)),
            positive=None if self.positive is None else self.classes[self.positive],
            positive_reason=self.positive_reason,
            models=tuple(
                ModelReading(name=m.name, has_labels=m.predicted is not None, scale=m.scale)
                for m in self.models
            ),
            inputs=self.inputs,
            notes=self.notes,
        )
