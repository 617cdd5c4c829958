"""Arguments in, exit code out. Heavy imports wait inside the commands, so that help is quick."""

import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reportgen import output
from reportgen.cli.options import settings_from, with_options
from reportgen.errors import InputError, PdfUnavailableError
from reportgen.settings import CONFIG_NAME, Settings
from reportgen.version import VERSION

if TYPE_CHECKING:
    from reportgen.evaluation import Evaluation

BAD_INPUT, PARTLY_DONE, INTERRUPTED = 2, 3, 130


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")  # a label must not crash a terminal
        try:
            return super().invoke(ctx)
        except InputError as error:
            print(f"Error: {error}", file=sys.stderr)
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt:
            print("Interrupted.", file=sys.stderr)
            ctx.exit(INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="reportgen")
def main() -> None:
    """Evaluation reports for classifiers that flag the accuracy paradox."""


@with_options("Reading", "Deciding", "Writing")
@main.command()
@click.argument("files", nargs=-1, required=True)
def report(files: Sequence[str], **options: Any) -> None:
    """
    Evaluate predictions and write a report.

    Each of FILES holds a model's predictions. NAME=FILE names the model, and - is standard input.
    """
    settings = settings_from(options)
    from reportgen import pipeline

    sources = pipeline.name_models(files)
    inputs = [*sources.values(), *settings.tune_on, settings.labels or "", options["config"] or ""]
    targets = _targets(settings, settings.format or ("html", "pdf", "json"), inputs)
    _publish(pipeline.run(sources, settings), targets)


@with_options("output", "format", "title")
@main.command()
@click.argument("file")
def render(file: str, **options: Any) -> None:
    """Rebuild the pages from a report.json, without the predictions."""
    settings = settings_from(options)
    from reportgen.render import read_json

    evaluation = read_json(Path(file))
    if options["title"]:
        evaluation = evaluation.model_copy(update={"title": settings.title})
    formats = [name for name in settings.format if name != "json" or options["format"]]
    _publish(evaluation, _targets(settings, formats or ("html", "pdf"), [file]))


@with_options("Reading")
@main.command()
@click.argument("files", nargs=-1, required=True)
def inspect(files: Sequence[str], **options: Any) -> None:
    """Show how files would be read, and why."""
    settings = settings_from(options)
    from reportgen import pipeline
    from reportgen.render import describe_reading

    print(describe_reading(pipeline.read(pipeline.name_models(files), settings).summary()))


@with_options("Reading", "Deciding", "Writing")
@main.command()
@click.argument("file", required=False)
def init(file: str | None, **options: Any) -> None:
    """Write a commented reportgen.toml here, holding how FILE is read."""
    from reportgen import pipeline
    from reportgen.cli.config_file import config_text, decided
    from reportgen.render import Catalogue

    target = Path(CONFIG_NAME)
    if target.exists():
        raise InputError(f"{CONFIG_NAME} is already here. Edit it, or move it away first.")
    settings = settings_from(options, find_config=False)
    found = decided(pipeline.read(pipeline.name_models([file]), settings), settings) if file else {}
    say = Catalogue()
    text = config_text(settings, {key: (value, say(why)) for key, (value, why) in found.items()})
    output.write_all({target: text.encode()})
    print(target)


def _targets(settings: Settings, formats: Sequence[str], inputs: Sequence[str]) -> dict[str, Path]:
    targets = {format: Path(settings.output) / f"report.{format}" for format in formats}
    output.check_targets(targets.values(), inputs)
    return targets


def _publish(evaluation: "Evaluation", targets: dict[str, Path]) -> None:
    from reportgen.render import Renderer, reading_warnings, summary

    renderer, files, failure = Renderer(evaluation), {}, None
    for format, path in targets.items():
        try:
            files[path] = renderer.make(format)
        except PdfUnavailableError as error:
            stale = f" The {path} that is there is from an earlier run." if path.exists() else ""
            failure = f"{error}{stale}"
    output.write_all(files)
    for warning in (*reading_warnings(evaluation), *renderer.warnings):
        print(f"Warning: {warning}", file=sys.stderr)
    print(summary(evaluation), "", *files, sep="\n")
    if failure:
        print(f"Error: {failure}", file=sys.stderr)
        sys.exit(PARTLY_DONE)
