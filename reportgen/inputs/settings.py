"""Every option, declared once for the command line, `reportgen.toml` and Python."""

import datetime
import os
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from reportgen.errors import InputError, flag, quoted, suggestion
from reportgen.results.evaluation import COLOUR, Card, Language, Paper

CONFIG_NAME = "reportgen.toml"
Format = Literal["html", "pdf", "md", "json", "svg"]
_PATH_KEYS = ("labels", "tune_on", "output", "baseline", "junit", "update", "logo", "templates")


def _as_text(value: Any) -> Any:
    """Labels and column names arrive as numbers and booleans too, and files as paths."""
    value = value.item() if hasattr(value, "item") else value
    return str(value) if isinstance(value, int | float | os.PathLike) else value


def _as_list(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return [value] if isinstance(value, str | int | float | os.PathLike) else value


def _split_commas(value: Any) -> Any:
    items = _as_list(value)
    if isinstance(items, list | tuple) and len(items) == 1 and isinstance(items[0], str):
        return [part.strip() for part in items[0].split(",")]
    return items


def _split_formats(value: Any) -> Any:
    items = _as_list(value)
    if isinstance(items, list | tuple):
        return list(dict.fromkeys(part.strip() for item in items for part in str(item).split(",")))
    return items


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_as_list)]


def _option(section: str, placeholder: str, about: str, default: Any = None, **limits: Any) -> Any:
    extra: dict[str, Any] = {"section": section, "placeholder": placeholder}
    return Field(default, description=about, json_schema_extra=extra, **limits)


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True, protected_namespaces=()
    )

    truth: Text | None = _option("Reading", "COL", "The column of true labels.")
    pred: Text | None = _option("Reading", "COL", "The column of predicted labels.")
    score: Texts = _option("Reading", "COL", "One score column, or one for each class.", ())
    model: Texts = _option(
        "Reading", "COL", "A column of one model's scores or labels, which names that model.", ()
    )
    model_column: Text | None = _option(
        "Reading", "COL", "In a long table, the column that says which model made each row."
    )
    labels: Text | None = _option("Reading", "FILE", "A file of its own that holds the truth.")
    id: Text | None = _option("Reading", "COL", "The column that joins files.")
    by_line: bool = _option("Reading", "", "Match files line by line, and ignore ids.", False)
    sheet: Text | None = _option("Reading", "NAME", "The sheet to read from a workbook.")
    encoding: str | None = _option("Reading", "NAME", "The encoding of text files.")
    positive: Text | None = _option("Reading", "LABEL", "The positive class.")
    classes: Annotated[tuple[Text, ...], BeforeValidator(_split_commas)] = _option(
        "Reading", "LABEL", "Class order, for unnamed score vectors and for display.", ()
    )
    score_type: Literal["probability", "logit", "rank", "confidence"] | None = _option(
        "Reading", "", "What the scores are. confidence is the predicted class's probability."
    )
    multilabel: bool = _option("Reading", "", "Read each label cell as a list of labels.", False)
    na_labels: Literal["auto", "class", "missing"] = _option(
        "Reading", "", "What NA and None mean. auto: a class among words, else missing.", "auto"
    )
    missing: Literal["error", "drop"] = _option(
        "Reading", "", "What to do with rows that have no prediction or score.", "error"
    )
    slice: Texts = _option(
        "Reading", "COL", "Subgroups: a column, a crossing a+b, or bins such as age:30,60.", ()
    )
    weight: Text | None = _option("Reading", "COL", "The column of row weights.")
    group: Text | None = _option(
        "Reading", "COL", "The column that marks rows that belong together, such as a patient's."
    )

    threshold: float | None = _option("Deciding", "T", "Positive when score >= T.")
    cost_fp: float | None = _option("Deciding", "X", "The cost of a false alarm.", ge=0, le=1e15)
    cost_fn: float | None = _option("Deciding", "X", "The cost of a miss.", ge=0, le=1e15)
    beta: float | None = _option(
        "Deciding", "B", "Aim at F-beta: recall counts B times as much.", ge=1e-3, le=1e3
    )
    min_recall: float | None = _option("Deciding", "R", "The least recall, 0 to 1.", gt=0, le=1)
    min_precision: float | None = _option(
        "Deciding", "P", "The least precision, 0 to 1.", gt=0, le=1
    )
    tune_on: Texts = _option(
        "Deciding", "FILE", "Rows to choose the threshold on: one file for each input.", ()
    )
    prevalence: float | None = _option(
        "Deciding", "P", "The base rate expected in production, 0 to 1.", gt=0, lt=1
    )

    output: Text = _option("Writing", "DIR", "The folder to write to; - prints instead.", "report")
    format: Annotated[tuple[Format, ...], BeforeValidator(_split_formats)] = _option(
        "Writing", "LIST", "Which outputs to write, from html,pdf,md,json and svg, the badge.", ()
    )
    title: str | None = _option("Writing", "TEXT", "The report's title.")
    lang: Language = _option("Writing", "", "The language of the pages.", "en")
    paper: Paper = _option("Writing", "", "The PDF's page size.", "a4")
    logo: Text | None = _option(
        "Writing", "FILE", "A PNG, JPEG or SVG for the top of the first page."
    )
    accent: str | None = _option("Writing", "#RRGGBB", "The colour of the rules.", pattern=COLOUR)
    templates: Text | None = _option("Writing", "DIR", "Templates that override the built-in ones.")
    date: datetime.date | None = _option(
        "Writing", "YYYY-MM-DD", "The report's date. The default is SOURCE_DATE_EPOCH, or today."
    )

    mlflow: bool = _option("Writing", "", "Log the metrics and the files to an MLflow run.", False)

    baseline: Text | None = _option(
        "Releasing", "FILE", "The last release: its predictions, or its report.json."
    )
    update: Text | None = _option(
        "Releasing", "FILE", "A changelog or README whose marked block is to be replaced."
    )

    require: Texts = _option(
        "Gating", "RULE", "A rule such as 'recall>=0.8' or 'recall[region=west].low>=0.7'.", ()
    )
    max_drop: Texts = _option(
        "Gating", "RULE", "How much worse than the baseline a metric may be: recall=0.02.", ()
    )
    fail_on: Literal["critical", "warning", "never"] = _option(
        "Gating", "", "The least severe finding that fails the gate.", "critical"
    )
    junit: Text | None = _option("Gating", "PATH", "Write the outcome as JUnit XML.")
    step_summary: bool = _option("Gating", "", "Add the outcome to GitHub's step summary.", False)

    models: Texts = _option(
        "Zoo", "GLOB", "The models' files or folders, from the zoo's folder.", ()
    )
    rank_by: str | None = _option("Zoo", "METRIC", "What to rank by. The default suits the data.")
    cards: bool = _option("Zoo", "", "Write each model's card too.", False)
    jobs: int | None = _option("Zoo", "N", "Worker processes. The default is one a core.", ge=1)
    scheduler: str | None = _option("Zoo", "ADDRESS", "A Dask scheduler to run on.")

    card: Card = Card()

    def dated(self) -> datetime.date:
        epoch = os.environ.get("SOURCE_DATE_EPOCH")
        if self.date or not epoch:
            return self.date or datetime.date.today()
        try:
            return datetime.datetime.fromtimestamp(int(epoch), datetime.UTC).date()
        except (ValueError, OverflowError, OSError):
            raise InputError(f"SOURCE_DATE_EPOCH is {quoted(epoch)}. Give whole seconds.") from None

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        if self.cost_fp == 0 and self.cost_fn == 0:
            raise ValueError("--cost-fp and --cost-fn are both 0. Give at least one error a cost")
        if self.model and (self.pred or self.score or self.model_column):
            raise ValueError(
                "--model names each model's column, so leave out --pred, --score and --model-column"
            )
        if self.by_line and self.id:
            raise ValueError("--id joins files by id and --by-line by line. Keep one of them")
        return self


def zoo_keys() -> list[str]:
    """What applies to every model of a zoo alike."""
    sections = {k: f.json_schema_extra for k, f in Settings.model_fields.items()}
    apart = ("model", "model_column", "tune_on", "mlflow")
    return [
        key
        for key, extra in sections.items()
        if isinstance(extra, dict) and extra["section"] not in ("Releasing", "Gating")
        if key not in apart
    ]


def only(settings: Settings, keys: Collection[str]) -> Settings:
    """One config serves every command, and each takes just the keys that it has options for."""
    fields = Settings.model_fields
    return settings.model_copy(
        update={k: fields[k].default for k in fields if k not in (*keys, "card")}
    )


def make_settings(
    options: Mapping[str, Any], config: str | os.PathLike[str] | None = None
) -> Settings:
    """Options win over the config file. An option that is None is not given."""
    given = {key: value for key, value in options.items() if value is not None}
    stored = _read_config(Path(config)) if config else {}

    def describe(key: str) -> str:
        return flag(key) if key in given else f"{config}: {key}"

    for key in stored | given:
        if key not in Settings.model_fields:
            where = "" if key in given else f"{config}: "
            hint = suggestion(key, Settings.model_fields) or " See reportgen report --help."
            raise InputError(f"{where}{quoted(key)} is not an option.{hint}")
    try:
        return Settings(**(stored | given))
    except ValidationError as error:
        problem = error.errors()[0]
        if not problem["loc"]:
            raise InputError(problem["msg"].removeprefix("Value error, ") + ".") from None
        wanted = problem["msg"].removeprefix("Input ")
        key, last = str(problem["loc"][0]), str(problem["loc"][-1])
        if problem["type"] == "extra_forbidden":
            hint = suggestion(last, Card.model_fields) or " Other settings go above [card]."
            raise InputError(f"{describe(key)} has no key {quoted(last)}.{hint}") from None
        wanted = f"{last} {wanted}" if key == "card" != last else wanted
        raise InputError(f"{describe(key)} {wanted}, but is {quoted(problem['input'])}.") from None


def _read_config(path: Path) -> dict[str, Any]:
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check --config.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    stored = {key.replace("-", "_"): value for key, value in stored.items()}

    def beside_config(value: Any) -> Any:
        if isinstance(value, list):
            return [beside_config(item) for item in value]
        if not isinstance(value, str) or value == "-":
            return value
        try:
            os.fsencode(value)
        except UnicodeEncodeError:
            raise InputError(
                f"{path}: this locale cannot spell the path {quoted(value)}. Set PYTHONUTF8=1."
            ) from None
        return str(path.parent / value)

    return stored | {key: beside_config(stored[key]) for key in _PATH_KEYS if key in stored}
