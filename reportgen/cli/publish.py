"""Writes a command's files, and says what was written."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from reportgen import output, render, tracking
from reportgen.errors import InputError, PdfUnavailableError
from reportgen.evaluation import Evaluation
from reportgen.leaderboard import Leaderboard
from reportgen.render import zoo_index
from reportgen.render.catalogue import printable
from reportgen.settings import Settings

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
        return {(settings.format or ("md",))[0]: Path(PIPE)}
    targets = {name: Path(settings.output) / render.file_name(document, name) for name in formats}
    others = [settings.update] if settings.update else []
    output.check_targets(targets.values(), [*inputs, *others])
    output.check_targets(map(Path, others), inputs)
    return targets


def warn(texts: Sequence[str]) -> None:
    for text in texts:
        print(f"Warning: {text}", file=sys.stderr)


def publish(evaluation: Evaluation, targets: dict[str, Path], settings: Settings) -> None:
    renderer, made, failures = render.Renderer(evaluation, settings.templates), {}, []
    for format, path in targets.items():
        try:
            made[path] = renderer.make(format)
        except PdfUnavailableError as error:
            stale = f" The {path} that is there is from an earlier run." if path.exists() else ""
            failures.append(f"{error}{stale}")
    if settings.output == PIPE:
        sys.stdout.buffer.write(made[Path(PIPE)])
        made = {Path(render.file_name(evaluation.document, *targets)): made[Path(PIPE)]}
    else:
        folder, updates = Path(settings.output), {}
        if settings.update:
            own = Path(settings.update).resolve()  # through a link, to the file itself
            way = Path(os.path.relpath(folder.resolve(), Path(settings.update).parent.resolve()))
            updates[own] = renderer.update(Path(settings.update), way.as_posix())
        output.write_all(
            {folder / name: svg for name, svg in renderer.linked.items()} | made | updates
        )
        print(
            render.summary(evaluation), "", *made, *([settings.update] if updates else []), sep="\n"
        )
    warn([*render.reading_warnings(evaluation), *renderer.warnings])
    if settings.mlflow:
        files = {path.name: content for path, content in made.items()} | renderer.linked
        try:
            print(
                f"Logged to the MLflow run {tracking.log_run(evaluation, files)}.", file=sys.stderr
            )
        except tracking.import_mlflow().MlflowException as error:
            failures.append(f"MLflow refused the run: {error}")
    _end(failures)


def _end(failures: Sequence[str]) -> None:
    for failure in failures:
        print(f"Error: {printable(failure)}", file=sys.stderr)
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
    print(zoo_index.summary(board), counts, "", *outcome.files, sep="\n")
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
    output.write_all(made)
    print(zoo_index.summary(board), "", *made, sep="\n")
    _end(failures)


def publish_gate(evaluation: Evaluation, settings: Settings, inputs: Sequence[str]) -> None:
    from reportgen import pipeline

    warn(
        [*render.reading_warnings(evaluation), *pipeline.report_gate(evaluation, settings, inputs)]
    )
    print(render.gate_text(evaluation))
    if not all(result.passed for result in evaluation.gate):
        sys.exit(GATE_FAILED)
