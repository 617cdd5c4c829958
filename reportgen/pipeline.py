"""Load, then analyse. The only place where the two meet."""

import datetime
import os
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

from reportgen import loader
from reportgen.errors import InputError, listed, quoted
from reportgen.evaluation import Evaluation
from reportgen.predictions import Predictions
from reportgen.settings import Settings

_PACKED = (".gz", ".bz2", ".xz")


def name_models(files: Sequence[str]) -> dict[str, str]:
    """
    A model is named after its file's stem, or its folder where stems are the same, or by NAME=FILE.

    >>> name_models(["a/test.csv", "b/test.csv", "tuned.csv.gz", "old=v1.csv"])
    {'a': 'a/test.csv', 'b': 'b/test.csv', 'tuned': 'tuned.csv.gz', 'old': 'v1.csv'}
    """

    def choices(file: str) -> tuple[str, list[str]]:
        name, equals, path = file.partition("=")
        if equals and name and path and not os.path.exists(file):  # noqa: PTH110 - never raises
            return path, [name] * 3
        own = PurePath(file)
        stem = PurePath(own.stem).stem if own.suffix in _PACKED else own.stem
        return file, ["model"] * 3 if file == "-" else [
            stem,
            Path(file).absolute().parent.name,
            own.name,
        ]

    options = [choices(file) for file in files]
    named = {}
    for path, names in options:
        for level, name in enumerate(names):
            rivals = [
                other for _, other in options if other[0] == names[0] and other[level] == name
            ]
            if len(rivals) == 1 and name not in named:
                named[name] = path
                break
        else:
            raise InputError(f"Two models would be called {quoted(names[0])}. Use NAME=FILE.")
    return named


def run(
    sources: Mapping[str, Any], settings: Settings, labels: Any = None, tune_on: Sequence[Any] = ()
) -> Evaluation:
    from reportgen.analysis import analyse

    predictions = read(sources, settings, labels)
    tuning = _read_tuning(tune_on or settings.tune_on, sources, predictions, settings)
    return analyse(predictions, settings, _date(settings), tuning)


def read(sources: Mapping[str, Any], settings: Settings, labels: Any = None) -> Predictions:
    return loader.load(sources, settings.labels if labels is None else labels, settings)


def _read_tuning(
    files: Sequence[Any], sources: Mapping[str, Any], evaluated: Predictions, settings: Settings
) -> Predictions | None:
    if not files or evaluated.positive is None:
        return None
    if len(files) != len(sources):
        raise InputError(
            f"There are {len(sources)} prediction files but {len(files)} for --tune-on. "
            "Give one for each, in the same order."
        )
    own = {"positive": evaluated.classes[evaluated.positive], "slice": (), "group": None}
    tuning = loader.load(
        dict(zip(sources, files, strict=True)), None, settings.model_copy(update=own)
    )
    if {item.sha256 for item in tuning.inputs} & {item.sha256 for item in evaluated.inputs} - {
        None
    }:
        raise InputError(
            "--tune-on holds the very rows that are evaluated, which would flatter the threshold. "
            "Give other rows, or leave it out to cross-fit."
        )
    kinds = [[(model.name, model.scale) for model in side.models] for side in (evaluated, tuning)]
    if kinds[0] != kinds[1]:
        described = [
            listed(f"{name}: {scale or 'no scores'}" for name, scale in own) for own in kinds
        ]
        raise InputError(
            f"--tune-on holds {described[1]}, but the evaluated rows hold {described[0]}. "
            "Give the same models' scores in both."
        )
    return tuning


def _date(settings: Settings) -> str:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    if settings.date or not epoch:
        return (settings.date or datetime.date.today()).isoformat()
    try:
        return datetime.datetime.fromtimestamp(int(epoch), datetime.UTC).date().isoformat()
    except (ValueError, OverflowError, OSError):
        raise InputError(f"SOURCE_DATE_EPOCH is {quoted(epoch)}. Give whole seconds.") from None
