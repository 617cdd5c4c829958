"""Arguments in, exit code out. Heavy imports wait inside the commands, so that help is quick."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from reportgen.cli.console import prepare_streams, progress, show, warn
from reportgen.cli.exits import with_exit_codes
from reportgen.cli.help import CommandWithHelp
from reportgen.cli.options import request_from, with_options
from reportgen.errors import InputError, options_as_flags
from reportgen.inputs.config import CONFIG_NAME, STANDARD_STREAM
from reportgen.inputs.declaration import Command
from reportgen.inputs.request import Request
from reportgen.inputs.urls import refuse_urls
from reportgen.publish import helpers
from reportgen.version import VERSION


class _Commands(click.Group):
    command_class = CommandWithHelp

    def invoke(self, ctx: click.Context) -> Any:
        prepare_streams()
        with with_exit_codes(), options_as_flags():
            return super().invoke(ctx)


class _Gate(CommandWithHelp):
    """However early a gate breaks off, the last run's JUnit file must not speak for it."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        lenient = click.Context(self, resilient_parsing=True, ignore_unknown_options=True)
        given, *_ = self.make_parser(lenient).parse_args(list(args))
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            _void_junit(given, error)
            raise

    def invoke(self, ctx: click.Context) -> Any:
        try:
            _void_junit(ctx.params)
            return super().invoke(ctx)
        except (Exception, KeyboardInterrupt) as error:
            _void_junit(ctx.params, error)
            raise


def _void_junit(given: Mapping[str, Any], error: BaseException | None = None) -> None:
    from reportgen.publish.leftovers import void_junit

    junit, config = (v if isinstance(v := given.get(k), str) else None for k in ("junit", "config"))
    void_junit(junit, config or CONFIG_NAME, error)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="reportgen")
def main() -> None:
    """Evaluation reports for classifiers that flag the accuracy paradox."""


@with_options(Command.REPORT)
@main.command()
@click.argument("files", nargs=-1)
def report(files: Sequence[str], **options: Any) -> None:
    """
    Evaluate predictions and write a report.

    Each of FILES holds a model's predictions. NAME=FILE names the model, and - is standard input.
    """
    _write(request_from(Command.REPORT, files, options))


@with_options(Command.CARD)
@main.command()
@click.argument("file", required=False)
def card(file: str | None, **options: Any) -> None:
    """
    Write a model card. Its prose is the [card] table of reportgen.toml.

    FILE holds predictions, or is a report.json.
    """
    _write(request_from(Command.CARD, [file] if file else [], options))


@with_options(Command.NOTES)
@main.command()
@click.argument("file", required=False)
def notes(file: str | None, **options: Any) -> None:
    """Write release notes: what changed since the baseline."""
    _write(request_from(Command.NOTES, [file] if file else [], options))


def _write(request: Request) -> None:
    settings = request.settings
    formats = (
        set() if settings.output == STANDARD_STREAM else set(settings.format or ["html", "pdf"])
    )
    with helpers.started(request.document, formats, settings.templates) as ready:
        from reportgen.cli.outcomes import tell_documents
        from reportgen.pipeline.running import run

        with progress() as announce:
            outcome = run(request, announce, ready)
    tell_documents(outcome.evaluation, outcome.published, outcome.searchable)


@with_options(Command.CHECK)
@main.command(cls=_Gate)
@click.argument("file", required=False)
def check(file: str | None, **options: Any) -> None:
    """
    Pass or fail a model, for CI. Exit code 1 means that a rule failed.

    FILE holds predictions, or is a report.json.
    """
    request = request_from(Command.CHECK, [file] if file else [], options)
    from reportgen.cli.outcomes import tell_gate
    from reportgen.pipeline.running import run

    with progress() as announce:
        outcome = run(request, announce)
    tell_gate(outcome.evaluation, outcome.published)


@with_options(Command.ZOO)
@main.command()
@click.argument("folder", default=".")
def zoo(folder: str, **options: Any) -> None:
    """Report on every model in FOLDER, and rank them. Only what has changed is redone."""
    refuse_urls(folder, "The zoo's folder")
    if not options["config"] and Path(folder, CONFIG_NAME).is_file():
        options["config"] = Path(folder, CONFIG_NAME)
    request = request_from(Command.ZOO, [], options)
    from reportgen.cli.outcomes import tell_zoo
    from reportgen.zoo.build import build

    with progress() as announce:
        outcome = build(Path(folder), request.settings, warn, announce, request.given)
    tell_zoo(outcome.leaderboard, outcome.redone, outcome.files, outcome.problems)


@with_options(Command.RENDER)
@main.command()
@click.argument("file")
def render(file: str, **options: Any) -> None:
    """Rebuild the pages from a report.json or zoo.json, without the predictions."""
    request = request_from(Command.RENDER, [file], options)
    from reportgen.cli.outcomes import tell_documents
    from reportgen.pipeline.saved import render_again

    with progress() as announce:
        result, published = render_again(request, announce)
    tell_documents(result, published)


@with_options(Command.INSPECT)
@main.command()
@click.argument("files", nargs=-1)
def inspect(files: Sequence[str], **options: Any) -> None:
    """Show how files would be read, and why."""
    request = request_from(Command.INSPECT, files, options)
    from reportgen.pipeline.reading import read
    from reportgen.render import describe_readings

    datasets = read(request.files, request.settings)
    show(describe_readings([item.reading() for item in datasets], request.settings.lang))


@with_options(Command.INIT)
@main.command()
@click.argument("file", required=False)
def init(file: str | None, **options: Any) -> None:
    """Write a commented reportgen.toml here, holding how FILE is read."""
    from reportgen.cli.config_file import config_text, decided, suited_to
    from reportgen.pipeline.reading import read
    from reportgen.publish import atomic

    target = Path(CONFIG_NAME)
    if target.exists():
        raise InputError(f"{CONFIG_NAME} is already here. Edit it, or move it away first.")
    request = request_from(Command.INIT, [file] if file else [], options)
    settings = request.settings
    predictions = read(request.files, settings)[0] if file else None
    found = decided(predictions, settings) if predictions else {}
    atomic.write_all({target: config_text(settings, found, suited_to(predictions)).encode()})
    show(CONFIG_NAME)
