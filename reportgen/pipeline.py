"""Load, then analyse. The only place where the two meet."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

from reportgen import loader, render
from reportgen.errors import InputError, listed, quoted
from reportgen.evaluation import Document, Evaluation
from reportgen.predictions import Predictions
from reportgen.settings import Settings
from reportgen.style import style_of

_PACKED = (".gz", ".bz2", ".xz")


def _split_name(file: str) -> tuple[str | None, str]:
    name, _, path = file.partition("=")
    is_named = name and path and not os.path.exists(file)  # noqa: PTH110 - never raises
    return (name, path) if is_named else (None, file)


def input_paths(sources: Mapping[str, Any], settings: Settings) -> list[str]:
    named = (*sources.values(), settings.labels, *settings.tune_on)
    return [
        *(path for path in named if isinstance(path, str)),
        _split_name(settings.baseline or "")[1],
    ]


def name_models(files: Sequence[str]) -> dict[str, str]:
    """
    A model is named after its file's stem, or its folder where stems are the same, or by NAME=FILE.

    >>> name_models(["a/test.csv", "b/test.csv", "tuned.csv.gz", "old=v1.csv"])
    {'a': 'a/test.csv', 'b': 'b/test.csv', 'tuned': 'tuned.csv.gz', 'old': 'v1.csv'}
    """

    def choices(file: str) -> tuple[str, list[str]]:
        name, path = _split_name(file)
        if name:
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
    sources: Mapping[str, Any],
    settings: Settings,
    document: Document = "report",
    *,
    labels: Any = None,
    tune_on: Sequence[Any] = (),
    baseline: Any = None,
    single: bool = False,
) -> Evaluation:
    """The keywords carry what is in memory, in place of the files that the settings name."""
    from reportgen.analysis import analyse, release

    baseline, saved, saved_name = settings.baseline if baseline is None else baseline, None, None
    everything, style = dict(sources), style_of(settings)
    if isinstance(baseline, str) and render.is_saved_report(Path(_split_name(baseline)[1])):
        saved_name, path = _split_name(baseline)
        saved = render.read_json(Path(path))
    elif isinstance(baseline, Evaluation):
        saved = baseline
    elif baseline is not None:
        everything = _with_baseline(sources, baseline)
    paired = len(everything) > len(sources)
    predictions = read(everything, settings, labels)
    single = single or document != "report" or baseline is not None
    if single and len(predictions.models) != 1 + paired:
        raise InputError(
            f"This takes one model, but found {listed(own.name for own in predictions.models)}. "
            "Choose one, or compare them with reportgen report."
        )
    tuned = dict(list(everything.items())[: len(sources)])
    tuning = _read_tuning(tune_on or settings.tune_on, tuned, predictions, settings)
    evaluation = analyse(
        predictions, settings, settings.dated().isoformat(), tuning, last_is_baseline=paired
    )
    if saved:
        evaluation = release.against_saved(evaluation, saved, saved_name)
    return evaluation.model_copy(update={"document": document, "style": style})


def check(file: str, settings: Settings) -> tuple[Evaluation, list[str]]:
    """The gate's outcome for predictions or a saved report, and the files that were read."""
    sources = name_models([file])
    if not render.is_saved_report(Path(file)):
        evaluation = run(sources, settings)
    elif settings.baseline:
        raise InputError(f"{file} is a finished report. To use --baseline, give the predictions.")
    else:
        evaluation = render.read_json(Path(file))
    if settings.max_drop and not evaluation.baseline:
        raise InputError("--max-drop needs something to drop from. Add --baseline FILE.")
    return with_gate(evaluation, settings), input_paths(sources, settings)


def with_gate(evaluation: Evaluation, settings: Settings) -> Evaluation:
    from reportgen.analysis.gate import judge

    return evaluation.model_copy(update={"gate": judge(evaluation, settings)})


def _with_baseline(sources: Mapping[str, Any], baseline: Any) -> dict[str, Any]:
    """The two files of a release often have one name, in different folders."""
    name, path = (
        next(iter(name_models([baseline]).items()))
        if isinstance(baseline, str)
        else ("baseline", baseline)
    )
    if name not in sources:
        return {**sources, name: path}
    if len(sources) == 1 and all(isinstance(file, str) for file in (sources[name], path)):
        with suppress(InputError):
            return name_models([sources[name], path])
    return {**sources, f"{name} (baseline)": path}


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
    if kinds[0][: len(kinds[1])] != kinds[1] or (len(kinds[0]) > len(kinds[1]) > 1):
        described = [
            listed(f"{name}: {scale or 'no scores'}" for name, scale in own) for own in kinds
        ]
        raise InputError(
            f"--tune-on holds {described[1]}, but the evaluated rows hold {described[0]}. "
            "Give the same models' scores in both."
        )
    return tuning
