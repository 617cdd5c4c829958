"""Writes a command's files, and says what was written."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reportgen import render
from reportgen.cli.console import remark, show
from reportgen.errors import InputError, PdfUnavailableError, readable
from reportgen.inputs.settings import Settings
from reportgen.publish import atomic, tracking
from reportgen.render.text.catalogue import printable
from reportgen.render.writers import zoo_index
from reportgen.results.evaluation import Evaluation
from reportgen.results.leaderboard import Leaderboard

GATE_FAILED, PARTLY_DONE = 1, 3
PIPE = "-"


def plan(
    document: str, formats: Sequence[str], settings: Settings, inputs: Sequence[str]
) -> dict[str, Path]:
    """Where each format goes. It is checked before the work, which may take a while."""
    if settings.mlflow:
        tracking.import_mlflow()
    if settings.output == PIPE:
        if (
            len(settings.format) > 1
            or settings.update
            or "pdf" in settings.format
            or document == "card"
        ):
            raise InputError(
                "-o - prints one text format of a report or of notes. Choose it with -f."
            )
        (format,) = settings.format or ("md",)
        return {format: Path(render.file_name(document, format))}
    targets = {name: Path(settings.output) / render.file_name(document, name) for name in formats}
    others = [settings.update] if settings.update else []
    atomic.check_targets(targets.values(), [*inputs, *others])
    atomic.check_targets(map(Path, others), inputs)
    atomic.check_writable(Path(settings.output))
    return targets


def warn(texts: Sequence[str]) -> None:
    for text in texts:
        remark(f"Warning: {text}")


@dataclass
class Made:
    renderer: render.Renderer
    files: dict[Path, bytes] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)


def make(
    evaluation: Evaluation,
    targets: dict[str, Path],
    settings: Settings,
    announce: Callable[[str], None],
) -> Made:
    made = Made(render.Renderer(evaluation, settings.templates))
    for format, path in targets.items():
        announce(f"Making the {format.upper()}")
        try:
            made.files[path] = made.renderer.make(format)
        except PdfUnavailableError as error:
            stale = f" The {path} that is there is from an earlier run." if path.exists() else ""
            made.failures.append(f"{error}{stale}")
    return made


def publish(made: Made, settings: Settings) -> None:
    renderer, files, evaluation = made.renderer, made.files, made.renderer.evaluation
    if settings.output == PIPE:
        show(*files.values())
    else:
        folder, updates = Path(settings.output), {}
        if settings.update:
            own = Path(settings.update).resolve()  # through a link, to the file itself
            way = Path(os.path.relpath(folder.resolve(), Path(settings.update).parent.resolve()))
            updates[own] = renderer.update(Path(settings.update), way.as_posix())
        atomic.write_all(
            {folder / name: svg for name, svg in renderer.linked.items()} | files | updates
        )
        _summarise(render.summary(evaluation), [*files, *filter(None, [settings.update])])
    warn([*render.reading_warnings(evaluation), *renderer.warnings])
    if settings.mlflow:
        named = {path.name: content for path, content in files.items()} | renderer.linked
        try:
            remark(f"Logged to the MLflow run {tracking.log_run(evaluation, named)}.")
        except tracking.import_mlflow().MlflowException as error:
            made.failures.append(f"MLflow refused the run: {error}")
    _end(made.failures)


def _summarise(summary: str, written: Iterable[Path | str]) -> None:
    try:
        show("\n".join([summary, "", *(readable(str(path)) for path in written)]))
    except InputError as error:  # the files are written, so the run has not failed
        warn([str(error)])


def _end(failures: Sequence[str]) -> None:
    for failure in failures:
        remark(f"Error: {printable(failure)}")
    if failures:
        sys.exit(PARTLY_DONE)


def publish_zoo(folder: Path, settings: Settings) -> None:
    from reportgen.zoo.build import build

    if settings.output == PIPE:
        raise InputError("A zoo is a folder of files, so it cannot go to -o -. Name a folder.")
    outcome = build(folder, settings, lambda text: warn([text]))
    board = outcome.leaderboard
    reported, failed = len(board.models), len(board.failures)
    counts = f"Models: {reported:,} reported, {outcome.redone:,} run, {failed:,} failed."
    _summarise(f"{zoo_index.summary(board)}\n{counts}", outcome.files)
    _end([*(f"{item.name}: {item.message}" for item in board.failures), *outcome.problems])


def publish_index(board: Leaderboard, settings: Settings) -> None:
    made, failures = {}, []
    for name in zoo_index.file_names(settings.format)[:-1]:  # all but zoo.json itself
        try:
            made[Path(settings.output, name)] = zoo_index.make(
                board, name, lambda text: warn([text]), settings.templates
            )
        except PdfUnavailableError as error:
            failures.append(str(error))
    atomic.write_all(made)
    _summarise(zoo_index.summary(board), made)
    _end(failures)


def publish_gate(evaluation: Evaluation, settings: Settings, inputs: Sequence[str]) -> None:
    from reportgen import pipeline

    warn(
        [*render.reading_warnings(evaluation), *pipeline.report_gate(evaluation, settings, inputs)]
    )
    show(render.gate_text(evaluation))
    if not all(result.passed for result in evaluation.gate):
        sys.exit(GATE_FAILED)
