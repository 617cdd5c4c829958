"""Arguments in, exit code out. Heavy imports wait inside the commands, so that help is quick."""

import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from reportgen.cli.console import progress, remark, show
from reportgen.cli.options import settings_from, with_options
from reportgen.errors import InputError, options_as_flags
from reportgen.inputs.model_names import name_models
from reportgen.inputs.settings import CONFIG_NAME, zoo_keys
from reportgen.inputs.style import style_of
from reportgen.publish import atomic
from reportgen.results.evaluation import Document
from reportgen.version import VERSION

BAD_INPUT, INTERRUPTED = 2, 130


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")  # a label must not crash a terminal
        try:
            with options_as_flags():
                return super().invoke(ctx)
        except InputError as error:
            remark(f"Error: {error}")
            ctx.exit(BAD_INPUT)
        except MemoryError:
            remark("Error: There is not enough memory. Free some, or give fewer models at once.")
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt:
            remark("Interrupted.")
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
    _write("report", files, options)


@with_options("Reading", "Deciding", "Writing", "update", "require")
@main.command()
@click.argument("file")
def card(file: str, **options: Any) -> None:
    """Write a model card. Its prose is the [card] table of reportgen.toml."""
    _write("card", [file], options)


@with_options("Reading", "Deciding", "Writing", "Releasing")
@main.command()
@click.argument("file")
def notes(file: str, **options: Any) -> None:
    """Write release notes: what changed since the baseline."""
    _write("notes", [file], options)


@with_options("Reading", "Deciding", "baseline", "Gating", "lang")
@main.command()
@click.argument("file")
def check(file: str, **options: Any) -> None:
    """
    Pass or fail a model, for CI. Exit code 1 means that a rule failed.

    FILE holds predictions, or is a report.json.
    """
    settings = settings_from(options)
    from reportgen import pipeline
    from reportgen.cli.publish import publish_gate

    with progress() as announce:
        evaluation, inputs = pipeline.check(file, settings, announce)
    publish_gate(evaluation, settings, inputs)


@with_options(*zoo_keys())
@main.command()
@click.argument("folder", default=".")
def zoo(folder: str, **options: Any) -> None:
    """Report on every model in FOLDER, and rank them. Only what has changed is redone."""
    own = Path(folder, CONFIG_NAME)
    settings = settings_from(
        options | {"config": options["config"] or (own if own.is_file() else None)}
    )
    from reportgen.cli.publish import publish_zoo

    publish_zoo(Path(folder), settings)


@with_options("output", "format", "title", "lang", "paper", "logo", "accent", "templates")
@main.command()
@click.argument("file")
def render(file: str, **options: Any) -> None:
    """Rebuild the pages from a report.json or zoo.json, without the predictions."""
    settings = settings_from(options)
    from reportgen.analysis.derive import board_with_derived, with_derived
    from reportgen.cli.publish import make, plan, publish, publish_index
    from reportgen.render import DEFAULT_FORMATS, read_saved
    from reportgen.results.leaderboard import Leaderboard

    saved = read_saved(Path(file))
    evaluation = (
        board_with_derived(saved) if isinstance(saved, Leaderboard) else with_derived(saved)
    )
    evaluation = evaluation.model_copy(update={"style": style_of(settings, evaluation.style)})
    if options["title"]:
        evaluation = evaluation.model_copy(update={"title": settings.title})
    if isinstance(evaluation, Leaderboard):
        return publish_index(evaluation, settings)
    usual = settings.format or DEFAULT_FORMATS[evaluation.document]
    formats = [name for name in usual if name != "json" or options["format"]]
    targets = plan(evaluation.document, formats, settings, [file])
    with progress() as announce:
        made = make(evaluation, targets, settings, announce)
    return publish(made, settings)


@with_options("Reading", "lang")
@main.command()
@click.argument("files", nargs=-1, required=True)
def inspect(files: Sequence[str], **options: Any) -> None:
    """Show how files would be read, and why."""
    settings = settings_from(options)
    from reportgen import pipeline
    from reportgen.render import describe_reading

    show(describe_reading(pipeline.read(name_models(files), settings).summary(), settings.lang))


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
    found = decided(pipeline.read(name_models([file]), settings), settings) if file else {}
    say = Catalogue()
    text = config_text(settings, {key: (value, say(why)) for key, (value, why) in found.items()})
    atomic.write_all({target: text.encode()})
    show(CONFIG_NAME)


def _write(document: Document, files: Sequence[str], options: dict[str, Any]) -> None:
    settings = settings_from(options)
    from reportgen import pipeline
    from reportgen.cli.publish import make, plan, publish
    from reportgen.render import DEFAULT_FORMATS

    sources = name_models(files)
    inputs = [*pipeline.input_paths(sources, settings), options["config"] or CONFIG_NAME]
    targets = plan(document, settings.format or DEFAULT_FORMATS[document], settings, inputs)
    with progress() as announce:
        evaluation = pipeline.run(sources, settings, document, announce=announce)
        if document == "card" and settings.require:
            requirements_only = settings.model_copy(update={"fail_on": "never"})
            evaluation = pipeline.with_gate(evaluation, requirements_only)
        made = make(evaluation, targets, settings, announce)
    publish(made, settings)
