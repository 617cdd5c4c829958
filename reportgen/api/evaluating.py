"""From the arguments of `evaluate` and `build_zoo` to a request."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Never, TypeGuard, Unpack

from reportgen.api.misuse import check_keywords, misplaced
from reportgen.api.report import Report, pass_on
from reportgen.errors import InputError, option
from reportgen.inputs.config import Config, resolve
from reportgen.inputs.declaration import Command, InMemory
from reportgen.inputs.keywords import EvaluateOptions, ZooOptions
from reportgen.inputs.model_files import ModelFile
from reportgen.inputs.model_names import name_models
from reportgen.inputs.request import Request
from reportgen.inputs.settings import OPTIONS, repeats
from reportgen.inputs.signature import with_keywords
from reportgen.inputs.urls import refuse_urls
from reportgen.loader.formats.arrays import from_arrays, from_confusion
from reportgen.loader.formats.frames import collected, is_frame
from reportgen.pipeline.running import run
from reportgen.publish.leftovers import void_junit


@with_keywords(EvaluateOptions)
def evaluate(
    data: Any = None,
    *_: Never,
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
    if _ or (hasattr(data, "fit") and hasattr(data, "get_params")):
        raise misplaced(data, *_)
    check_keywords("evaluate", options)
    given = {key: _read_once(value) for key, value in options.items() if value is not None}
    y_true, y_pred, y_score = map(_read_once, (y_true, y_pred, y_score))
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
        if isinstance(data, Mapping) and hasattr(data, "with_format"):
            raise InputError(
                f"A {type(data).__name__} holds splits, which are no rival models. Give one, as in "
                'evaluate(data["test"]), or all as evaluate(dataset=data).'
            )
        tables = _name_sources(_read_once(data))
    return report_on(tables, given, config)


def report_on(tables: Mapping[str, Any], options: Mapping[str, Any], config: Config) -> Report:
    given = {key: _held(key, value) for key, value in options.items()}
    try:
        void_junit(given.get("junit"), config)
        settings = resolve(Command.EVALUATE, given, config)
        _warn_of_unused(given)
        sources = {name: _source(table) for name, table in tables.items()}
        request = Request(Command.EVALUATE, sources, settings, config, given=frozenset(given))
        outcome = run(request)
    except BaseException as error:
        void_junit(given.get("junit"), config, error)
        raise
    pass_on(outcome.published, depth=4)
    return Report(outcome.evaluation, request.inputs, settings.templates, outcome.mistakes)


@with_keywords(ZooOptions)
def build_zoo(
    folder: str | os.PathLike[str], *, config: Config = None, **options: Unpack[ZooOptions]
) -> dict[str, Any]:
    """
    Does what `reportgen zoo` does, and gives what `zoo.json` holds, failed models included.

    Args:
        folder: The folder that holds the models.
        config: A `reportgen.toml`. Keywords win over it.
    """
    from reportgen.zoo.build import build

    check_keywords("build_zoo", options)
    refuse_urls(folder, "The zoo's folder")
    facts = options.get("facts")
    held = {} if facts is None else {"facts": _held("facts", facts)}
    settings = resolve(Command.ZOO, {**options, **held}, config)
    if others := options.keys() - ZooOptions.__annotations__.keys():
        raise InputError(f"{option(min(others))} does not apply to a zoo. Leave it out.")
    outcome = build(Path(folder), settings, warnings.warn, given=options)
    for problem in outcome.problems:
        warnings.warn(problem, stacklevel=2)
    return outcome.leaderboard.model_dump(mode="json")


def _warn_of_unused(given: Mapping[str, Any]) -> None:
    """Warns of the zoo's keywords. Version 0.1 accepted them here, so they are not refused."""
    unused = [key for key in given if key in OPTIONS and not OPTIONS[key].goes_to(Command.EVALUATE)]
    for key in unused:
        if given[key]:
            warnings.warn(f"{option(key)} has no effect here. It is for build_zoo.", stacklevel=4)


def _read_once(value: Any) -> Any:
    """Returns the argument with every stream in it, under whatever names, read into memory."""
    if isinstance(value, Mapping):
        return {name: _read_once(item) for name, item in value.items()}
    return collected(value)


def _is_path(value: Any) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(value, str | os.PathLike)


def _source(value: Any) -> str | InMemory:
    if _is_path(value):
        return os.fspath(value)
    return InMemory(value._evaluation if isinstance(value, Report) else collected(value))


def _held(key: str, value: Any) -> Any:
    """Returns a keyword's value, with any table in it marked as held in memory."""
    if key == "threshold" and isinstance(value, Report):
        return _source(value)
    if key not in OPTIONS or not (OPTIONS[key].path and OPTIONS[key].in_memory):
        return value
    if OPTIONS[key].in_memory == "named-tables" and isinstance(value, Mapping):
        return [file for name, data in value.items() for file in _of_dataset(str(name), data)]
    if repeats(key) and isinstance(value, list | tuple):
        return [_source(item) for item in value]
    return _source(value)


def _of_dataset(name: str, data: Any) -> list[InMemory]:
    refuse_urls(data if _is_path(data) else None, option("dataset"))
    sources = {"": data} if _is_path(data) else _name_sources(data)
    return [InMemory(ModelFile(model, _source(table), name)) for model, table in sources.items()]


def _name_sources(data: Any) -> dict[str, Any]:
    paths = [data] if _is_path(data) else data
    if isinstance(paths, list | tuple) and paths and all(map(_is_path, paths)):
        return name_models([os.fspath(path) for path in paths])
    sources = data.values() if isinstance(data, Mapping) else ()
    if sources and all(_is_path(source) or is_frame(source) for source in sources):
        refuse_urls(data, "An input file")
        return {str(name): source for name, source in data.items()}
    return {"model": data}
