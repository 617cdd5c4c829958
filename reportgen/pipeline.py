"""The way through: load, analyse and judge. The layers meet only here."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from reportgen import loader, render
from reportgen.errors import InputError, listed
from reportgen.inputs.model_names import name_models, split_name, with_baseline
from reportgen.inputs.settings import Settings
from reportgen.inputs.style import style_of
from reportgen.predictions import Predictions
from reportgen.publish import atomic
from reportgen.results.evaluation import Document, Evaluation


def _silent(step: str) -> None:
    """Nobody is watching the progress."""


def input_paths(sources: Mapping[str, Any], settings: Settings) -> list[str]:
    baseline = split_name(settings.baseline or "")[1]
    named = (*sources.values(), settings.labels, *settings.tune_on, settings.logo, baseline)
    return [path for path in named if isinstance(path, str)]


def run(
    sources: Mapping[str, Any],
    settings: Settings,
    document: Document = "report",
    *,
    labels: Any = None,
    tune_on: Sequence[Any] = (),
    baseline: Any = None,
    single: bool = False,
    announce: Callable[[str], None] = _silent,
) -> Evaluation:
    """The keywords carry what is in memory, in place of the files that the settings name."""
    from reportgen.analysis import analyse
    from reportgen.analysis.compare import release
    from reportgen.analysis.derive import with_derived

    baseline, saved, saved_name = settings.baseline if baseline is None else baseline, None, None
    everything, style = dict(sources), style_of(settings)
    if isinstance(baseline, str) and render.is_saved_report(Path(split_name(baseline)[1])):
        saved_name, path = split_name(baseline)
        saved = render.read_json(Path(path))
    elif isinstance(baseline, Evaluation):
        saved = baseline
    elif baseline is not None:
        everything = with_baseline(sources, baseline)
    paired = len(everything) > len(sources)
    announce("Reading the predictions")
    predictions = read(everything, settings, labels)
    single = single or document != "report" or baseline is not None
    if single and len(predictions.models) != 1 + paired:
        raise InputError(
            f"This takes one model, but found {listed(own.name for own in predictions.models)}. "
            "Choose one, or compare them with reportgen report."
        )
    tuned = dict(list(everything.items())[: len(sources)])
    tuning = _read_tuning(tune_on or settings.tune_on, tuned, predictions, settings)
    date = settings.dated().isoformat()
    evaluation = analyse(predictions, settings, date, tuning, paired, announce)
    if saved:
        evaluation = release.against_saved(evaluation, saved, saved_name)
    return with_derived(evaluation.model_copy(update={"document": document, "style": style}))


def check(
    file: str, settings: Settings, announce: Callable[[str], None]
) -> tuple[Evaluation, list[str]]:
    """The gate's outcome for predictions or a saved report, and the files that were read."""
    sources = name_models([file])
    if not render.is_saved_report(Path(file)):
        evaluation = run(sources, settings, announce=announce)
    elif settings.baseline:
        raise InputError(f"{file} is a finished report. To use --baseline, give the predictions.")
    else:
        evaluation = render.read_json(Path(file))
    if settings.max_drop and not evaluation.baseline:
        raise InputError("--max-drop needs something to drop from. Add --baseline FILE.")
    return with_gate(evaluation, settings), input_paths(sources, settings)


def with_gate(evaluation: Evaluation, settings: Settings) -> Evaluation:
    from reportgen.analysis.compare.gate import judge

    return evaluation.model_copy(update={"gate": judge(evaluation, settings)})


def report_gate(
    evaluation: Evaluation, settings: Settings, inputs: Sequence[str | Path]
) -> list[str]:
    """Writes what was asked for CI, and gives any warnings."""
    if settings.junit:
        atomic.check_targets([Path(settings.junit)], inputs)
        atomic.write_all({Path(settings.junit): render.to_junit(evaluation)})
    if not settings.step_summary:
        return []
    if not (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        return ["GITHUB_STEP_SUMMARY is not set, so no step summary was written."]
    atomic.append(Path(summary), "\n" + render.Renderer(evaluation).gate_summary())
    return []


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
    chosen_on, measured_on = (side.models[0].scores for side in (tuning, evaluated))
    if (
        chosen_on is not None
        and measured_on is not None
        and np.array_equal(np.sort(chosen_on), np.sort(measured_on))
    ):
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
