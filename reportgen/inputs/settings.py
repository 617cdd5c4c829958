"""
Every option, declared once for the command line, `reportgen.toml` and Python.

After a change here, run scripts/write_keywords.py, which restates them for editors and mypy.
"""

import datetime
import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, Self, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from reportgen.errors import InputError, listed, option, quoted, suggestion
from reportgen.inputs.declaration import (
    NO_BASELINE,
    RECOMMENDED,
    Command,
    Cost,
    InMemory,
    Job,
    Option,
    ShareOrRows,
    Source,
    Sources,
    Text,
    Texts,
    Thresholds,
    split_all_commas,
    split_commas,
    split_threshold,
)
from reportgen.results.decisions import Capacity
from reportgen.results.judgement import FailOn
from reportgen.results.presentation import COLOUR, Card, Detail, Language, Paper

Format = Literal["html", "pdf", "md", "json", "svg"]

_DOCUMENTS = Command.REPORT | Command.CARD | Command.NOTES | Command.EVALUATE | Command.INIT
_EVALUATING = _DOCUMENTS | Command.CHECK | Command.ZOO
_READING = Job("Reading the predictions", _EVALUATING | Command.INSPECT)
_STUDY = Job("Data sets, folds and runs", _READING.commands)
_WEIGHING = Job("What a row stands for", _READING.commands)
_DIVIDING = Job("Subgroups and time", _READING.commands)
_DECIDING = Job("Choosing a threshold or a model", _EVALUATING)
_WRITING = Job("Writing the pages", _DOCUMENTS | Command.ZOO | Command.RENDER, needs_rows=False)
_RELEASING = Job("Comparing with earlier releases", Command.NOTES)
_GATING = Job("Passing or failing a model", Command.CHECK | Command.EVALUATE, needs_rows=False)
_ZOO = Job("Running a zoo", Command.ZOO, needs_rows=False)


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True, protected_namespaces=()
    )

    truth: Annotated[
        Text | None,
        Option(_READING, "COL", "The column of true labels.", names_header=True, scope="model"),
    ] = None
    pred: Annotated[
        Text | None,
        Option(
            _READING, "COL", "The column of predicted labels.", names_header=True, scope="model"
        ),
    ] = None
    score: Annotated[
        Texts,
        Option(
            _READING,
            "COL",
            "One score column, or one for each class.",
            names_header=True,
            scope="model",
        ),
    ] = ()
    model: Annotated[
        Texts,
        Option(
            _READING,
            "COL",
            "A model to take from a table's columns, by its name or one of its columns.",
            not_for=Command.ZOO,
            names_header=True,
        ),
    ] = ()
    model_column: Annotated[
        Text | None,
        Option(
            _READING,
            "COL",
            "In a long table, the column that says which model made each row.",
            not_for=Command.ZOO,
        ),
    ] = None
    labels: Annotated[
        Source | None,
        Option(
            _READING,
            "FILE",
            "A file of its own that holds the truth.",
            path="read",
            in_memory="table",
        ),
    ] = None
    id: Annotated[
        Text | None, Option(_READING, "COL", "The column that joins files.", names_header=True)
    ] = None
    by_line: Annotated[bool, Option(_READING, "", "Match files line by line, and ignore ids.")] = (
        False
    )
    sheet: Annotated[
        Text | None, Option(_READING, "NAME", "The sheet to read from a workbook.", scope="model")
    ] = None
    encoding: Annotated[
        str | None, Option(_READING, "NAME", "The encoding of text files.", scope="model")
    ] = None
    positive: Annotated[
        Text | None,
        Option(
            _READING, "LABEL", "The positive class. Of many, the one to choose a threshold for."
        ),
    ] = None
    classes: Annotated[
        tuple[Text, ...],
        BeforeValidator(split_commas),
        Option(
            _READING,
            "LABEL",
            "Class order, for unnamed score vectors and for display.",
            scope="model",
        ),
    ] = ()
    score_type: Annotated[
        Literal["probability", "logit", "rank", "reversed", "confidence"] | None,
        Option(
            _READING,
            "",
            "What the scores are. With reversed, lower means likelier. confidence is the "
            "predicted class's probability.",
            scope="model",
        ),
    ] = None
    multilabel: Annotated[
        bool, Option(_READING, "", "Read each label cell as a list of labels.")
    ] = False
    na_labels: Annotated[
        Literal["auto", "class", "missing"],
        Option(_READING, "", "What NA and None mean. auto: a class among words, else missing."),
    ] = "auto"
    ignore: Annotated[
        Texts, Option(_READING, "LABEL", "A truth that means unlabelled. Its rows are left out.")
    ] = ()
    missing: Annotated[
        Literal["error", "drop", "wrong"],
        Option(_READING, "", "What to do with rows that have no prediction or score."),
    ] = "error"
    abstain: Annotated[
        Texts,
        Option(
            _READING,
            "LABEL",
            "A prediction that hands the row to a person. Also finds confidence cuts for doing so.",
        ),
    ] = ()
    where: Annotated[
        Texts,
        Option(
            _READING,
            "COL=VALUE",
            "Keep only these rows. COL=a,b and COL!=a work too.",
            scope="model",
        ),
    ] = ()
    dataset: Annotated[
        Sources,
        Option(
            _STUDY,
            "NAME=FILE",
            "A data set's predictions, in place of FILES. The first leads.",
            not_for=Command.ZOO | Command.INIT,
            path="read",
            takes_name=True,
            in_memory="named-tables",
        ),
    ] = ()
    dataset_column: Annotated[
        Text | None,
        Option(
            _STUDY,
            "COL",
            "The column that says which data set a row is in.",
            in_memory="array",
            scope="model",
        ),
    ] = None
    fold: Annotated[
        Text | None,
        Option(
            _STUDY,
            "COL",
            "The column of folds: parts that share no example.",
            in_memory="array",
            scope="model",
        ),
    ] = None
    run: Annotated[
        Text | None,
        Option(
            _STUDY,
            "COL",
            "The column of runs: the same examples again, by seed or repeat.",
            in_memory="array",
            scope="model",
        ),
    ] = None
    flat: Annotated[
        bool,
        Option(
            _STUDY,
            "",
            "Work out no data sets, folds, runs, stacked models or counts: one row is one example.",
            scope="model",
        ),
    ] = False
    weight: Annotated[
        Text | None, Option(_WEIGHING, "COL", "The column of row weights.", in_memory="array")
    ] = None
    count: Annotated[
        Text | None,
        Option(
            _WEIGHING,
            "COL",
            "The column that says how many rows each line stands for.",
            in_memory="array",
            scope="model",
        ),
    ] = None
    group: Annotated[
        Text | None,
        Option(
            _WEIGHING,
            "COL",
            "The column that marks rows that belong together, such as a patient's.",
            in_memory="array",
        ),
    ] = None
    proxy: Annotated[
        Text | None,
        Option(
            _WEIGHING,
            "COL",
            "The column of a cheaper label, such as a judge model's, where few rows have a truth.",
            in_memory="array",
        ),
    ] = None
    slice: Annotated[
        Texts,
        Option(
            _DIVIDING,
            "COL",
            "Subgroups: a column, a crossing a+b, or bins such as age:30,60.",
            in_memory="arrays",
        ),
    ] = ()
    discover: Annotated[
        bool,
        Option(
            _DIVIDING,
            "",
            "Search the other columns for subgroups in which the model does far worse.",
            in_memory="arrays",
            needs_decisions=True,
        ),
    ] = False
    time: Annotated[
        Text | None,
        Option(
            _DIVIDING,
            "COL",
            "Results over time, by a column of dates or numbers. COL:%d/%m/%Y gives their format.",
            in_memory="array",
        ),
    ] = None
    period: Annotated[
        Literal["day", "week", "month", "quarter", "year"] | None,
        Option(_DIVIDING, "UNIT", "The length of a period over time. The default suits the rows."),
    ] = None
    sensitive: Annotated[
        Texts,
        Option(
            _DIVIDING,
            "COL",
            "Compare how groups are treated. Bins are as for a slice, and COL=VALUE names the "
            "reference group.",
            in_memory="arrays",
            tasks=("binary",),
            needs_decisions=True,
        ),
    ] = ()
    min_group: Annotated[
        int | None,
        Field(ge=2),
        Option(
            _DIVIDING,
            "N",
            "Pool groups of fewer rows, so that no output shows one.",
            also_for=Command.RENDER,
        ),
    ] = None

    threshold: Annotated[
        Thresholds,
        Option(
            _DECIDING,
            "T",
            "Positive when score >= T. T may be recommended, or an earlier report.json to take it "
            "from. NAME=T sets one model's.",
            by_model=True,
            tasks=("binary", "multilabel"),
            for_one_class=True,
            needs_scores=True,
            scope="model",
        ),
    ] = None
    cost_fp: Annotated[
        Cost,
        Option(
            _DECIDING,
            "X",
            "The cost of a false alarm: a number, or the column that holds each row's.",
            in_memory="array",
            tasks=("binary", "multilabel"),
            for_one_class=True,
        ),
    ] = None
    cost_fn: Annotated[
        Cost,
        Option(
            _DECIDING,
            "X",
            "The cost of a miss: a number, or the column that holds each row's.",
            in_memory="array",
            tasks=("binary", "multilabel"),
            for_one_class=True,
        ),
    ] = None
    beta: Annotated[
        float | None,
        Field(ge=1e-3, le=1e3),
        Option(_DECIDING, "B", "Aim at F-beta: recall counts B times as much."),
    ] = None
    min_recall: Annotated[
        float | None,
        Field(gt=0, le=1),
        Option(
            _DECIDING,
            "R",
            "The least recall, 0 to 1.",
            tasks=("binary", "multilabel"),
            for_one_class=True,
            needs_scores=True,
        ),
    ] = None
    min_precision: Annotated[
        float | None,
        Field(gt=0, le=1),
        Option(
            _DECIDING,
            "P",
            "The least precision, 0 to 1.",
            tasks=("binary", "multilabel"),
            for_one_class=True,
            needs_scores=True,
        ),
    ] = None
    min_specificity: Annotated[
        float | None,
        Field(gt=0, le=1),
        Option(
            _DECIDING,
            "S",
            "The least specificity, 0 to 1.",
            tasks=("binary", "multilabel"),
            for_one_class=True,
            needs_scores=True,
        ),
    ] = None
    max_flagged: Annotated[
        ShareOrRows,
        Option(
            _DECIDING,
            "N",
            "The most rows that can be acted on: 2%, 500, or with a time column 50/day.",
            tasks=("binary", "multilabel"),
            for_one_class=True,
            needs_scores=True,
        ),
    ] = None
    assure: Annotated[
        float | None,
        Field(ge=0.5, lt=1),
        Option(
            _DECIDING,
            "P",
            "Keep the minimums and the capacity with this confidence, such as 0.95.",
            tasks=("binary", "multilabel"),
            for_one_class=True,
            needs_scores=True,
        ),
    ] = None
    rank_by: Annotated[
        str | None,
        Option(
            _DECIDING,
            "METRIC",
            "The metric that chooses between models. The default suits the data.",
            not_for=Command.CARD,
            scope="run",
        ),
    ] = None
    tune_on: Annotated[
        Sources,
        Option(
            _DECIDING,
            "FILE",
            "Rows to choose the threshold on: one file for each input.",
            not_for=Command.ZOO,
            path="read",
            in_memory="table",
            tasks=("binary",),
            needs_scores=True,
        ),
    ] = ()
    prevalence: Annotated[
        float | None,
        Field(gt=0, lt=1),
        Option(_DECIDING, "P", "The base rate expected in production, 0 to 1.", tasks=("binary",)),
    ] = None

    output: Annotated[
        Text,
        Option(
            _WRITING,
            "DIR",
            "The folder to write to; - prints instead.",
            short="-o",
            path="written",
            scope="run",
        ),
    ] = "report"
    format: Annotated[
        tuple[Format, ...],
        BeforeValidator(split_all_commas),
        Option(
            _WRITING,
            "LIST",
            "Which outputs to write, from html,pdf,md,json and svg, the badge.",
            short="-f",
        ),
    ] = ()
    title: Annotated[str | None, Option(_WRITING, "TEXT", "The report's title.", scope="model")] = (
        None
    )
    lang: Annotated[
        Language,
        Option(
            _WRITING, "", "The language of the pages.", also_for=Command.CHECK | Command.INSPECT
        ),
    ] = "en"
    detail: Annotated[
        Detail,
        Option(
            _WRITING,
            "",
            "How much the pages hold: one page, the main figures, or everything.",
            not_for=Command.CARD | Command.NOTES,
        ),
    ] = "standard"
    paper: Annotated[Paper, Option(_WRITING, "", "The PDF's page size.")] = "a4"
    logo: Annotated[
        Text | None,
        Option(_WRITING, "FILE", "A PNG, JPEG or SVG for the top of the first page.", path="read"),
    ] = None
    accent: Annotated[
        str | None,
        Field(pattern=COLOUR),
        Option(_WRITING, "#RRGGBB", "The colour of the rules."),
    ] = None
    templates: Annotated[
        Text | None,
        Option(_WRITING, "DIR", "Templates that override the built-in ones.", path="read"),
    ] = None
    date: Annotated[
        datetime.date | None,
        Option(
            _WRITING,
            "YYYY-MM-DD",
            "The report's date. The default is SOURCE_DATE_EPOCH, or today.",
            not_for=Command.RENDER,
        ),
    ] = None
    mistakes: Annotated[
        int | None,
        Field(ge=1),
        Option(
            _WRITING,
            "N",
            "Write mistakes.csv: the N most confident errors, and N rows that a release broke.",
            not_for=Command.RENDER,
            needs_decisions=True,
        ),
    ] = None
    mlflow: Annotated[
        bool,
        Option(
            _WRITING,
            "",
            "Log the metrics and the files to an MLflow run.",
            not_for=Command.ZOO | Command.RENDER,
        ),
    ] = False

    baseline: Annotated[
        Source | None,
        Option(
            _RELEASING,
            "FILE",
            "The last release: its predictions, its report.json, or none for a first one. In a "
            "zoo, the name of the model in use.",
            also_for=Command.CHECK | Command.EVALUATE | Command.ZOO,
            scope="run",
            path="read",
            takes_name=True,
            in_memory="table-or-report",
        ),
    ] = None
    history: Annotated[
        Sources,
        Option(
            _RELEASING,
            "FILE",
            "Earlier releases' report.json: a folder, a pattern, or each one, oldest first.",
            also_for=Command.CHECK | Command.EVALUATE,
            path="read",
            takes_name=True,
            in_memory="report",
        ),
    ] = ()
    update: Annotated[
        Text | None,
        Option(
            _RELEASING,
            "FILE",
            "A changelog or README to write into, at its marker.",
            also_for=Command.CARD,
            path="written",
        ),
    ] = None

    require: Annotated[
        Texts,
        Option(
            _GATING,
            "RULE",
            'A rule such as "recall>=0.8" or "recall[region=west].low>=0.7".',
            also_for=Command.CARD | Command.NOTES | Command.ZOO,
            scope="run",
        ),
    ] = ()
    max_drop: Annotated[
        Texts,
        Option(
            _GATING,
            "RULE",
            "How much worse than the baseline a metric may be: recall=0.02.",
            also_for=Command.NOTES,
        ),
    ] = ()
    fail_on: Annotated[
        FailOn,
        Option(
            _GATING, "", "The least severe finding that fails the gate.", also_for=Command.NOTES
        ),
    ] = "critical"
    allow: Annotated[
        Texts,
        Option(
            _GATING,
            "CODE",
            "A finding that the gate accepts, on the record.",
            also_for=Command.NOTES,
        ),
    ] = ()
    junit: Annotated[
        Text | None, Option(_GATING, "PATH", "Write the outcome as JUnit XML.", path="written")
    ] = None
    step_summary: Annotated[
        bool, Option(_GATING, "", "Add the outcome to GitHub's step summary.")
    ] = False

    models: Annotated[
        Texts,
        Option(
            _ZOO,
            "GLOB",
            "The models' files or folders, from the zoo's folder. It may name fields, as in "
            '"{model}/{dataset}_seed{run}.csv".',
            scope="run",
        ),
    ] = ()
    facts: Annotated[
        Source | None,
        Option(
            _ZOO,
            "FILE",
            "A table with a model column, and others such as latency and size.",
            path="read",
            in_memory="table",
            scope="run",
        ),
    ] = None
    cards: Annotated[bool, Option(_ZOO, "", "Write each model's card too.")] = False
    jobs: Annotated[
        int | None,
        Field(ge=1),
        Option(
            _ZOO, "N", "Worker processes. The default is one for each usable core.", scope="run"
        ),
    ] = None
    scheduler: Annotated[
        str | None, Option(_ZOO, "ADDRESS", "A Dask scheduler to run on.", scope="run")
    ] = None

    card: Card = Card()

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        if self.cost_fp == 0 and self.cost_fn == 0:
            raise ValueError(
                f"{option('cost_fp')} and {option('cost_fn')} are both 0. Give at least one error "
                "a cost"
            )
        if self.model and (self.pred or self.score or self.model_column):
            raise ValueError(
                f"{option('model')} names each model's column, so leave out {option('pred')}, "
                f"{option('score')} and {option('model_column')}"
            )
        limits = (self.min_recall, self.min_precision, self.min_specificity, self.max_flagged)
        if self.assure and not any(limits):
            raise ValueError(
                f"{option('assure')} needs a target. Add {option('min_recall')}, "
                f"{option('min_precision')}, {option('min_specificity')} or {option('max_flagged')}"
            )
        if self.period and not self.time:
            raise ValueError(f"{option('period')} needs a column of dates. Add {option('time')}")
        if self.capacity and (self.weight or self.prevalence):
            raise ValueError(
                f"{option('max_flagged')} counts rows, but with "
                f"{option('weight' if self.weight else 'prevalence')} these rows stand for others. "
                "Give it as a share, such as 2%"
            )
        for key in ("baseline", "history"):
            if "" in self.values(key):  # as from a variable that was never set
                raise ValueError(f"{option(key)} is empty. Name a file, or leave it out")
        if self.count and self.count == self.weight:
            raise ValueError(
                f"{option('count')} and {option('weight')} name one column. Keep the first if a "
                "line stands for so many rows that were seen, or else the second"
            )
        if self.proxy and self.weight:
            raise ValueError(
                f"{option('proxy')} gives the labelled rows their weights, so it cannot be "
                f"combined with {option('weight')}. Keep only one"
            )
        for key in ("discover", "mistakes"):
            if self.min_group and getattr(self, key):
                raise ValueError(
                    f"{option(key)} can single out a few rows, which {option('min_group')} is to "
                    "prevent. Use it in a run of its own, and keep that output private"
                )
        rate = self.capacity if self.capacity and self.capacity.per else None
        if rate and rate.rows < (self.min_group or 0):
            raise ValueError(
                f"{option('max_flagged')} would list periods of fewer rows than "
                f"{option('min_group')}. Give it for a longer period, or as a share"
            )
        if self.by_line and self.id:
            raise ValueError(
                f"{option('id')} joins files by id and {option('by_line')} by line. Keep only one"
            )
        return self

    @property
    def thresholds(self) -> dict[str | None, float | str | InMemory]:
        """The thresholds by their model's name. The one under None is for all the others."""
        return dict(map(split_threshold, self.values("threshold")))

    def threshold_of(self, model: str) -> float | str | InMemory | None:
        return self.thresholds.get(model, self.thresholds.get(None))

    def refuse_unknown_models(self, names: Iterable[str]) -> None:
        """Raises if a threshold is for none of these models."""
        known = list(dict.fromkeys(names))
        for name in self.thresholds:
            if name is not None and name not in known:
                raise InputError(
                    f"{option('threshold')} names {quoted(name)}, which is no model here."
                    f"{suggestion(name, known)} There are {listed(known)}."
                )

    def without_a_threshold(self, names: Iterable[str]) -> str | None:
        """Returns a warning if thresholds are only for other models, as after a misspelling."""
        known = list(dict.fromkeys(names))
        absent = [name for name in self.thresholds if name is not None and name not in known]
        if absent and (left := [name for name in known if self.threshold_of(name) is None]):
            return (
                f"The config has a threshold for {listed(absent)}, and none for {listed(left)}. "
                "Add one, or take it from the last release's report.json."
            )
        return None

    @property
    def is_first_release(self) -> bool:
        """True if the baseline is said to be none, and no file has that name."""
        return self.baseline == NO_BASELINE and not Path(NO_BASELINE).is_file()

    @property
    def threshold_files(self) -> list[str]:
        values = self.thresholds.values()
        return [value for value in values if isinstance(value, str) and value != RECOMMENDED]

    @property
    def capacity(self) -> Capacity | None:
        """The most that may be flagged, where that is a number of rows and not a share."""
        if not isinstance(self.max_flagged, str):
            return None
        rows, _, per = self.max_flagged.partition("/")
        return Capacity.model_validate({"rows": rows, "per": per or None})

    @property
    def amounts(self) -> list[str]:
        """The columns that say how much a line counts for."""
        return [
            name
            for name in (self.weight, self.count, self.cost_fp, self.cost_fn)
            if isinstance(name, str)
        ]

    def without_parts(self) -> Self:
        """Returns the settings for a reading that needs only the overall figures."""
        keys = ("slice", "discover", "time", "period", "sensitive", "mistakes")
        return self.model_copy(update={key: default(key) for key in keys})

    def in_use(self) -> dict[str, Option]:
        """Returns the options that are not at their defaults."""
        return {key: item for key, item in OPTIONS.items() if getattr(self, key) != default(key)}

    def checksums(self) -> dict[str, str]:
        """Returns a checksum of each option in use that acts on the rows, but for other files."""
        keys = (key for key, item in self.in_use().items() if needs_rows(key) and not item.path)
        has_file = any(isinstance(own, InMemory) for own in self.thresholds.values())
        return {
            key: hashlib.sha256(repr(getattr(self, key)).encode()).hexdigest()[:8]
            for key in keys
            if key != "threshold" or not (has_file or self.threshold_files)
        }

    def values(self, key: str) -> tuple[object, ...]:
        """Returns an option's values as a tuple, whether it takes one or several."""
        value = getattr(self, key)
        return value if isinstance(value, tuple) else () if value is None else (value,)

    @property
    def header_names(self) -> list[str]:
        keys = (key for key, declared in OPTIONS.items() if declared.names_header)
        return [str(name) for key in keys for name in self.values(key)]

    def dated(self) -> datetime.date:
        epoch = os.environ.get("SOURCE_DATE_EPOCH")
        if self.date or not epoch:
            return self.date or datetime.date.today()
        try:
            return datetime.datetime.fromtimestamp(int(epoch), datetime.UTC).date()
        except (ValueError, OverflowError, OSError):
            raise InputError(f"SOURCE_DATE_EPOCH is {quoted(epoch)}. Give whole seconds.") from None


OPTIONS: dict[str, Option] = {
    key: declared
    for key, field in Settings.model_fields.items()
    for declared in field.metadata
    if isinstance(declared, Option)
}


def default(key: str) -> object:
    return Settings.model_fields[key].default


def repeats(key: str) -> bool:
    return default(key) == ()


def needs_rows(key: str) -> bool:
    """True if an option acts on predictions, and so can no longer act on a finished report."""
    return key in OPTIONS and OPTIONS[key].job.needs_rows and key not in ("update", "min_group")


def choices(key: str) -> list[str]:
    def within(annotation: object) -> list[str]:
        if get_origin(annotation) is Literal:
            return list(get_args(annotation))
        return [choice for part in get_args(annotation) for choice in within(part)]

    return within(Settings.model_fields[key].annotation)
