"""The options as typed keywords. Do not edit: scripts/write_keywords.py makes it."""

import datetime
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Literal, Protocol, TypedDict


class Array(Protocol):
    """Anything with a length: a NumPy array, a list, a series or a tensor."""

    def __len__(self) -> int: ...


class Frame(Protocol):
    """A pandas, polars or Arrow table."""

    @property
    def shape(self) -> Any: ...


class EarlierReport(Protocol):
    """A Report."""

    @property
    def passed(self) -> bool: ...


class EvaluateOptions(TypedDict, total=False):
    truth: str | int | None
    """The column of true labels."""
    pred: str | int | None
    """The column of predicted labels."""
    score: str | int | Iterable[str | int] | None
    """One score column, or one for each class. It takes a list."""
    model: str | int | Iterable[str | int] | None
    """A model to take from a table's columns, by its name or one of its columns. It takes a
    list."""
    model_column: str | int | None
    """In a long table, the column that says which model made each row."""
    labels: str | PathLike[str] | Frame | Array | None
    """A file of its own that holds the truth. A frame will do."""
    id: str | int | None
    """The column that joins files."""
    by_line: bool | None
    """Match files line by line, and ignore ids."""
    sheet: str | int | None
    """The sheet to read from a workbook."""
    encoding: str | int | None
    """The encoding of text files."""
    positive: str | float | None
    """The positive class. Of many, the one to choose a threshold for."""
    classes: str | float | Iterable[str | float] | None
    """Class order, for unnamed score vectors and for display. It takes a list."""
    score_type: Literal["probability", "logit", "rank", "reversed", "confidence"] | None
    """What the scores are. With reversed, lower means likelier. confidence is the predicted
    class's probability."""
    multilabel: bool | None
    """Read each label cell as a list of labels."""
    na_labels: Literal["auto", "class", "missing"] | None
    """What NA and None mean. auto: a class among words, else missing. The default is 'auto'."""
    ignore: str | float | Iterable[str | float] | None
    """A truth that means unlabelled. Its rows are left out. It takes a list."""
    missing: Literal["error", "drop", "wrong"] | None
    """What to do with rows that have no prediction or score. The default is 'error'."""
    abstain: str | float | Iterable[str | float] | None
    """A prediction that hands the row to a person. Also finds confidence cuts for doing so. It
    takes a list."""
    where: str | Iterable[str] | None
    """Keep only these rows. COL=a,b and COL!=a work too. It takes a list."""
    dataset: str | PathLike[str] | Iterable[str | PathLike[str]] | Mapping[str, Any] | None
    """A data set's predictions, in place of FILES. The first leads. It takes a list. {name: path
    or frame} will do."""
    dataset_column: str | int | Array | None
    """The column that says which data set a row is in. Beside arrays, an array."""
    fold: str | int | Array | None
    """The column of folds: parts that share no example. Beside arrays, an array."""
    run: str | int | Array | None
    """The column of runs: the same examples again, by seed or repeat. Beside arrays, an array."""
    flat: bool | None
    """Work out no data sets, folds, runs, stacked models or counts: one row is one example."""
    weight: str | int | Array | None
    """The column of row weights. Beside arrays, an array."""
    count: str | int | Array | None
    """The column that says how many rows each line stands for. Beside arrays, an array."""
    group: str | int | Array | None
    """The column that marks rows that belong together, such as a patient's. Beside arrays, an
    array."""
    proxy: str | int | Array | None
    """The column of a cheaper label, such as a judge model's, where few rows have a truth.
    Beside arrays, an array."""
    slice: str | int | Iterable[str | int] | Mapping[str, Array] | Frame | None
    """Subgroups: a column, a crossing a+b, or bins such as age:30,60. It takes a list. Beside
    arrays, {name: array}."""
    discover: bool | Mapping[str, Array] | Frame | None
    """Search the other columns for subgroups in which the model does far worse. Beside arrays,
    {name: array}."""
    time: str | int | Array | None
    """Results over time, by a column of dates or numbers. COL:%d/%m/%Y gives their format.
    Beside arrays, an array."""
    period: str | None
    """The length of a period over time. The default suits the rows."""
    sensitive: str | int | Iterable[str | int] | Mapping[str, Array] | Frame | None
    """Compare how groups are treated. Bins are as for a slice, and COL=VALUE names the reference
    group. It takes a list. Beside arrays, {name: array}."""
    min_group: int | None
    """Pool groups of fewer rows, so that no output shows one."""
    threshold: (
        float
        | str
        | PathLike[str]
        | Mapping[str, float | str]
        | Iterable[str]
        | EarlierReport
        | None
    )
    """Positive when score >= T. T may be recommended, or an earlier report.json to take it from.
    NAME=T sets one model's."""
    cost_fp: float | str | Array | None
    """The cost of a false alarm: a number, or the column that holds each row's. Beside arrays,
    an array."""
    cost_fn: float | str | Array | None
    """The cost of a miss: a number, or the column that holds each row's. Beside arrays, an
    array."""
    beta: float | None
    """Aim at F-beta: recall counts B times as much."""
    min_recall: float | None
    """The least recall, 0 to 1."""
    min_precision: float | None
    """The least precision, 0 to 1."""
    min_specificity: float | None
    """The least specificity, 0 to 1."""
    max_flagged: float | str | None
    """The most rows that can be acted on: 2%, 500, or with a time column 50/day."""
    assure: float | None
    """Keep the minimums and the capacity with this confidence, such as 0.95."""
    rank_by: str | None
    """The metric that chooses between models. The default suits the data."""
    tune_on: str | PathLike[str] | Iterable[str | PathLike[str]] | Frame | Array | None
    """Rows to choose the threshold on: one file for each input. It takes a list. A frame will
    do."""
    prevalence: float | None
    """The base rate expected in production, 0 to 1."""
    output: str | PathLike[str] | None
    """The folder to write to; - prints instead."""
    format: str | Iterable[str] | None
    """Which outputs to write, from html,pdf,md,json and svg, the badge. It takes a list."""
    title: str | None
    """The report's title."""
    lang: Literal["en", "ko"] | None
    """The language of the pages. The default is 'en'."""
    detail: Literal["brief", "standard", "full"] | None
    """How much the pages hold: one page, the main figures, or everything. The default is
    'standard'."""
    paper: Literal["a4", "letter"] | None
    """The PDF's page size. The default is 'a4'."""
    logo: str | PathLike[str] | None
    """A PNG, JPEG or SVG for the top of the first page."""
    accent: str | None
    """The colour of the rules."""
    templates: str | PathLike[str] | None
    """Templates that override the built-in ones."""
    date: datetime.date | str | None
    """The report's date. The default is SOURCE_DATE_EPOCH, or today."""
    mistakes: int | None
    """Write mistakes.csv: the N most confident errors, and N rows that a release broke."""
    mlflow: bool | None
    """Log the metrics and the files to an MLflow run."""
    baseline: str | PathLike[str] | Frame | Array | EarlierReport | None
    """The last release: its predictions, its report.json, or none for a first one. In a zoo, the
    name of the model in use. A frame or a Report will do."""
    history: str | PathLike[str] | Iterable[str | PathLike[str]] | Iterable[EarlierReport] | None
    """Earlier releases' report.json: a folder, a pattern, or each one, oldest first. It takes a
    list. Reports will do."""
    require: str | Iterable[str] | None
    """A rule such as "recall>=0.8" or "recall[region=west].low>=0.7". It takes a list."""
    max_drop: str | Iterable[str] | None
    """How much worse than the baseline a metric may be: recall=0.02. It takes a list."""
    fail_on: Literal["critical", "warning", "never"] | None
    """The least severe finding that fails the gate. The default is 'critical'."""
    allow: str | Iterable[str] | None
    """A finding that the gate accepts, on the record. It takes a list."""
    junit: str | PathLike[str] | None
    """Write the outcome as JUnit XML."""
    step_summary: bool | None
    """Add the outcome to GitHub's step summary."""
    card: Mapping[str, str | float] | None
    """The model card's own words, as in the [card] table of reportgen.toml."""


class ZooOptions(TypedDict, total=False):
    truth: str | int | None
    """The column of true labels."""
    pred: str | int | None
    """The column of predicted labels."""
    score: str | int | Iterable[str | int] | None
    """One score column, or one for each class. It takes a list."""
    labels: str | PathLike[str] | None
    """A file of its own that holds the truth. A frame will do."""
    id: str | int | None
    """The column that joins files."""
    by_line: bool | None
    """Match files line by line, and ignore ids."""
    sheet: str | int | None
    """The sheet to read from a workbook."""
    encoding: str | int | None
    """The encoding of text files."""
    positive: str | float | None
    """The positive class. Of many, the one to choose a threshold for."""
    classes: str | float | Iterable[str | float] | None
    """Class order, for unnamed score vectors and for display. It takes a list."""
    score_type: Literal["probability", "logit", "rank", "reversed", "confidence"] | None
    """What the scores are. With reversed, lower means likelier. confidence is the predicted
    class's probability."""
    multilabel: bool | None
    """Read each label cell as a list of labels."""
    na_labels: Literal["auto", "class", "missing"] | None
    """What NA and None mean. auto: a class among words, else missing. The default is 'auto'."""
    ignore: str | float | Iterable[str | float] | None
    """A truth that means unlabelled. Its rows are left out. It takes a list."""
    missing: Literal["error", "drop", "wrong"] | None
    """What to do with rows that have no prediction or score. The default is 'error'."""
    abstain: str | float | Iterable[str | float] | None
    """A prediction that hands the row to a person. Also finds confidence cuts for doing so. It
    takes a list."""
    where: str | Iterable[str] | None
    """Keep only these rows. COL=a,b and COL!=a work too. It takes a list."""
    dataset_column: str | int | None
    """The column that says which data set a row is in. Beside arrays, an array."""
    fold: str | int | None
    """The column of folds: parts that share no example. Beside arrays, an array."""
    run: str | int | None
    """The column of runs: the same examples again, by seed or repeat. Beside arrays, an array."""
    flat: bool | None
    """Work out no data sets, folds, runs, stacked models or counts: one row is one example."""
    weight: str | int | None
    """The column of row weights. Beside arrays, an array."""
    count: str | int | None
    """The column that says how many rows each line stands for. Beside arrays, an array."""
    group: str | int | None
    """The column that marks rows that belong together, such as a patient's. Beside arrays, an
    array."""
    proxy: str | int | None
    """The column of a cheaper label, such as a judge model's, where few rows have a truth.
    Beside arrays, an array."""
    slice: str | int | Iterable[str | int] | None
    """Subgroups: a column, a crossing a+b, or bins such as age:30,60. It takes a list. Beside
    arrays, {name: array}."""
    discover: bool | None
    """Search the other columns for subgroups in which the model does far worse. Beside arrays,
    {name: array}."""
    time: str | int | None
    """Results over time, by a column of dates or numbers. COL:%d/%m/%Y gives their format.
    Beside arrays, an array."""
    period: str | None
    """The length of a period over time. The default suits the rows."""
    sensitive: str | int | Iterable[str | int] | None
    """Compare how groups are treated. Bins are as for a slice, and COL=VALUE names the reference
    group. It takes a list. Beside arrays, {name: array}."""
    min_group: int | None
    """Pool groups of fewer rows, so that no output shows one."""
    threshold: float | str | PathLike[str] | Mapping[str, float | str] | Iterable[str] | None
    """Positive when score >= T. T may be recommended, or an earlier report.json to take it from.
    NAME=T sets one model's."""
    cost_fp: float | str | None
    """The cost of a false alarm: a number, or the column that holds each row's. Beside arrays,
    an array."""
    cost_fn: float | str | None
    """The cost of a miss: a number, or the column that holds each row's. Beside arrays, an
    array."""
    beta: float | None
    """Aim at F-beta: recall counts B times as much."""
    min_recall: float | None
    """The least recall, 0 to 1."""
    min_precision: float | None
    """The least precision, 0 to 1."""
    min_specificity: float | None
    """The least specificity, 0 to 1."""
    max_flagged: float | str | None
    """The most rows that can be acted on: 2%, 500, or with a time column 50/day."""
    assure: float | None
    """Keep the minimums and the capacity with this confidence, such as 0.95."""
    rank_by: str | None
    """The metric that chooses between models. The default suits the data."""
    prevalence: float | None
    """The base rate expected in production, 0 to 1."""
    output: str | PathLike[str] | None
    """The folder to write to; - prints instead."""
    format: str | Iterable[str] | None
    """Which outputs to write, from html,pdf,md,json and svg, the badge. It takes a list."""
    title: str | None
    """The report's title."""
    lang: Literal["en", "ko"] | None
    """The language of the pages. The default is 'en'."""
    detail: Literal["brief", "standard", "full"] | None
    """How much the pages hold: one page, the main figures, or everything. The default is
    'standard'."""
    paper: Literal["a4", "letter"] | None
    """The PDF's page size. The default is 'a4'."""
    logo: str | PathLike[str] | None
    """A PNG, JPEG or SVG for the top of the first page."""
    accent: str | None
    """The colour of the rules."""
    templates: str | PathLike[str] | None
    """Templates that override the built-in ones."""
    date: datetime.date | str | None
    """The report's date. The default is SOURCE_DATE_EPOCH, or today."""
    mistakes: int | None
    """Write mistakes.csv: the N most confident errors, and N rows that a release broke."""
    baseline: str | PathLike[str] | None
    """The last release: its predictions, its report.json, or none for a first one. In a zoo, the
    name of the model in use. A frame or a Report will do."""
    require: str | Iterable[str] | None
    """A rule such as "recall>=0.8" or "recall[region=west].low>=0.7". It takes a list."""
    models: str | Iterable[str] | None
    """The models' files or folders, from the zoo's folder. It may name fields, as in
    "{model}/{dataset}_seed{run}.csv". It takes a list."""
    facts: str | PathLike[str] | None
    """A table with a model column, and others such as latency and size. A frame will do."""
    cards: bool | None
    """Write each model's card too."""
    jobs: int | None
    """Worker processes. The default is one for each usable core."""
    scheduler: str | None
    """A Dask scheduler to run on."""
    card: Mapping[str, str | float] | None
    """The model card's own words, as in the [card] table of reportgen.toml."""
