"""The Python interface."""

import html
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeGuard, Unpack

from reportgen import render
from reportgen.errors import InputError, option, quoted
from reportgen.inputs.config import Config, resolve
from reportgen.inputs.declaration import Command, InMemory
from reportgen.inputs.keywords import EvaluateOptions, ZooOptions
from reportgen.inputs.model_files import ModelFile
from reportgen.inputs.model_names import name_models
from reportgen.inputs.request import Request
from reportgen.inputs.settings import OPTIONS, repeats
from reportgen.inputs.signature import with_keywords
from reportgen.loader.formats.arrays import from_arrays, from_confusion
from reportgen.loader.formats.frames import is_frame
from reportgen.pipeline.judging import passes
from reportgen.pipeline.running import run
from reportgen.pipeline.saved import open_report
from reportgen.publish.documents import Published, publish
from reportgen.publish.plan import Plan
from reportgen.results.evaluation import Document, Evaluation
from reportgen.results.mistakes import Mistakes


class Report:
    """An evaluation, ready to be saved or shown. Get one from `evaluate` or `load`."""

    def __init__(
        self,
        evaluation: Evaluation,
        inputs: tuple[Path, ...] = (),
        templates: str | None = None,
        mistakes: Mistakes | None = None,
    ) -> None:
        self._evaluation, self._inputs, self._templates = evaluation, inputs, templates
        self._mistakes = mistakes

    def to_dict(self) -> dict[str, Any]:
        """What `report.json` holds."""
        return self._evaluation.model_dump(mode="json")

    @property
    def passed(self) -> bool:
        """Whether `require`, `max_drop` and `fail_on` are all met, as `reportgen check` judges."""
        return passes(self._evaluation)

    def save(
        self,
        path: str | os.PathLike[str],
        document: Document | None = None,
        *,
        update: bool = False,
    ) -> Path:
        """
        Writes the format that the suffix names: .html, .pdf, .md, .json, .svg for the badge, or
        .csv for the rows that `mistakes` asked for.
        `document` is "report", "card" or "notes". `update` replaces only its block in a .md file.
        """
        target = Path(path)
        format = target.suffix.lower().removeprefix(".")
        if format == "csv" and not self._mistakes:
            raise InputError(
                f"Cannot save {quoted(target.name)}: this report holds no rows. Evaluate the "
                f"predictions with {option('mistakes', 50)}, or end the name in .html, .pdf, .md "
                "or .json."
            )
        if format not in (*render.FORMATS, "csv"):
            raise InputError(
                f"Cannot save {quoted(target.name)}. End it in .html, .pdf, .md or .json."
            )
        if update and format != "md":
            raise InputError(f"update applies to Markdown, not to {quoted(target.name)}.")
        plan = Plan(
            files={} if update else {format: target},
            folder=target.parent,
            figures=f"{target.stem}-figures",
            update=target if update else None,
            templates=self._templates,
            inputs=self._inputs,
        )
        plan.check()
        _pass_on(publish(self._as(document), plan, mistakes=self._mistakes))
        return target

    def log_to_mlflow(self) -> str:
        """Logs the metrics, the HTML and the JSON to the active run or a new one. Gives its id."""
        published = publish(self._evaluation, Plan(mlflow=True, templates=self._templates))
        _pass_on(published)
        return str(published.mlflow_run)

    def _as(self, document: Document | None) -> Evaluation:
        if document not in (None, *render.DEFAULT_FORMATS):
            raise InputError(f"document is {quoted(document)}. Give 'report', 'card' or 'notes'.")
        if document in ("card", "notes") and len(self._evaluation.judged_models) > 1:
            raise InputError(f"The {document} can describe only one model. Evaluate it alone.")
        return self._evaluation.model_copy(update={"document": document} if document else None)

    def __repr__(self) -> str:
        return render.summary(self._evaluation)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        page = render.Renderer(self._evaluation, self._templates).make("html").decode()
        style = "width:100%;height:80vh;border:0"
        return (
            f'<iframe title="Evaluation report" style="{style}" srcdoc="{html.escape(page)}">'
            "</iframe>"
        )


def load(path: str | os.PathLike[str]) -> Report:
    """Opens a saved `report.json`."""
    return Report(open_report(Path(path)))


@with_keywords(EvaluateOptions)
def evaluate(
    data: Any = None,
    *,
    y_true: Any = None,
    y_pred: Any = None,
    y_score: Any = None,
    confusion: Any = None,
    config: Config = None,
    **options: Unpack[EvaluateOptions],
) -> Report:
    """
    Evaluates predictions, and writes nothing unless an option asks for it.

    >>> report = evaluate(y_true=[0] * 990 + [1] * 10, y_pred=[0] * 1000)
    >>> report.to_dict()["models"][0]["paradox"]["risk"]
    'high'

    Args:
        data: A path, a frame, a list of paths, or {name: path or frame}. `dataset` may replace it.
        y_true: The truth as an array, in place of `data`.
        y_pred: Predicted labels as an array, or {name: array}.
        y_score: Scores as an array, or {name: array}.
        confusion: A matrix of counts, with a row for each true class, in place of the above.
        config: A `reportgen.toml`. Keywords win over it.
    """
    given = {key: value for key, value in options.items() if value is not None}
    if given.get("update"):
        raise InputError('update needs a document: use report.save(path, "notes", update=True).')
    if confusion is not None:
        if any(other is not None for other in (data, y_true, y_pred, y_score, given.get("count"))):
            raise InputError("confusion holds all the counts, so give no other data beside it.")
        given |= from_confusion(confusion, given.get("classes"))
        y_true, y_pred = given.pop("y_true"), given.pop("y_pred")
    if data is None and y_true is None and (given.get("dataset") or config):
        tables: dict[str, Any] = {}
    elif data is None:
        tables, columns = from_arrays(y_true, y_pred, y_score, given)
        given |= columns
    elif any(array is not None for array in (y_true, y_pred, y_score)):
        raise InputError("Give either data or the arrays y_true, y_pred and y_score, not both.")
    else:
        tables = _name_sources(data)
    given = {key: _held(key, value) for key, value in given.items()}
    settings = resolve(Command.EVALUATE, given, config)
    _warn_of_unused(given)
    sources = {name: _source(table) for name, table in tables.items()}
    request = Request(Command.EVALUATE, sources, settings, config, given=frozenset(given))
    outcome = run(request)
    _pass_on(outcome.published)
    return Report(outcome.evaluation, request.inputs, settings.templates, outcome.mistakes)


@with_keywords(ZooOptions)
def build_zoo(
    folder: str | os.PathLike[str], *, config: Config = None, **options: Unpack[ZooOptions]
) -> dict[str, Any]:
    """
    Does what `reportgen zoo` does, and gives what `zoo.json` holds, failed models included.
    It spawns processes, so a script must call it under `if __name__ == "__main__":`.

    Args:
        folder: The folder that holds the models.
        config: A `reportgen.toml`. Keywords win over it.
    """
    from reportgen.zoo.build import build

    facts = options.get("facts")
    held = {} if facts is None else {"facts": _held("facts", facts)}
    settings = resolve(Command.ZOO, {**options, **held}, config)
    if others := options.keys() - ZooOptions.__annotations__.keys():
        raise InputError(f"{option(min(others))} does not apply to a zoo. Leave it out.")
    outcome = build(Path(folder), settings, warnings.warn)
    for problem in outcome.problems:
        warnings.warn(problem, stacklevel=2)
    return outcome.leaderboard.model_dump(mode="json")


def _pass_on(published: Published) -> None:
    for warning in published.warnings:
        warnings.warn(warning, stacklevel=3)
    if published.failures:
        raise published.failures[0].error


def _warn_of_unused(given: Mapping[str, Any]) -> None:
    """Version 0.1 accepted the zoo's keywords here, so they are not refused."""
    unused = [key for key in given if key in OPTIONS and not OPTIONS[key].goes_to(Command.EVALUATE)]
    for key in unused:
        if given[key]:
            warnings.warn(f"{option(key)} has no effect here. It is for build_zoo.", stacklevel=3)


def _is_path(value: Any) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(value, str | os.PathLike)


def _source(value: Any) -> str | InMemory:
    if _is_path(value):
        return os.fspath(value)
    return InMemory(value._evaluation if isinstance(value, Report) else value)


def _held(key: str, value: Any) -> Any:
    """A keyword's value, with any table in it marked as such."""
    if key not in OPTIONS or not (OPTIONS[key].path and OPTIONS[key].in_memory):
        return value
    if OPTIONS[key].in_memory == "named-tables" and isinstance(value, Mapping):
        return [file for name, data in value.items() for file in _of_dataset(str(name), data)]
    if repeats(key) and isinstance(value, list | tuple):
        return [_source(item) for item in value]
    return _source(value)


def _of_dataset(name: str, data: Any) -> list[InMemory]:
    sources = {"": data} if _is_path(data) else _name_sources(data)
    return [InMemory(ModelFile(model, _source(table), name)) for model, table in sources.items()]


def _name_sources(data: Any) -> dict[str, Any]:
    paths = [data] if _is_path(data) else data
    if isinstance(paths, list | tuple) and paths and all(map(_is_path, paths)):
        return name_models([os.fspath(path) for path in paths])
    sources = data.values() if isinstance(data, Mapping) else ()
    if sources and all(_is_path(source) or is_frame(source) for source in sources):
        return {str(name): source for name, source in data.items()}
    return {"model": data}
