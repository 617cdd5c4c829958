"""What is to be written where."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from reportgen import render
from reportgen.errors import InputError, option
from reportgen.inputs.config import STANDARD_STREAM
from reportgen.inputs.declaration import Command
from reportgen.inputs.request import Request
from reportgen.publish import targets, tracking
from reportgen.results.json_file import is_saved_report


@dataclass(frozen=True, kw_only=True)
class Plan:
    files: Mapping[str, Path] = field(default_factory=dict)  # by format
    folder: Path = Path()  # where figures go, under `figures`
    figures: str = "card-figures"
    printed: str | None = None  # the format for standard output
    others: tuple[Path, ...] = ()  # the document's files in the formats that were not asked for
    is_a_site: bool = False
    update: Path | None = None
    junit: Path | None = None
    prints_junit: bool = False
    step_summary: bool = False
    mlflow: bool = False
    templates: str | None = None
    inputs: tuple[Path, ...] = ()

    def check(self) -> None:
        if self.mlflow:
            tracking.import_mlflow()
        written = [*self.files.values(), *filter(None, [self.update, self.junit])]
        house = Path(self.templates).rglob("*") if self.templates else ()
        targets.check_targets(written, [*self.inputs, *house])
        if self.files:
            targets.check_writable(self.folder)
        if self.is_a_site:
            targets.check_site(self.files, bool(self.templates))

    def way_to_figures(self) -> str:
        """Returns the relative path from the updated file to the folder of figures."""
        assert self.update
        start = self.update.parent.resolve()
        try:
            return Path(os.path.relpath(self.folder.resolve(), start)).as_posix()
        except ValueError:
            raise InputError(
                f"{self.update} cannot link to figures on another drive. Choose a folder on its "
                f"own with {option('output')}."
            ) from None


def plan_for(request: Request, document: str) -> Plan:
    settings, folder = request.settings, Path(request.settings.output)
    is_printed = settings.output == STANDARD_STREAM
    formats = () if is_printed else _formats(request, document)
    prints_junit = settings.junit == STANDARD_STREAM
    if prints_junit and request.command == Command.EVALUATE:
        raise InputError(f"{option('junit', STANDARD_STREAM)} is for the command. Name a file.")
    return Plan(
        files={name: folder / render.file_name(document, name) for name in formats},
        folder=folder,
        others=_others(request, document, formats),
        is_a_site=document == "zoo" and bool(formats),
        printed=_printed_format(request, document) if is_printed else None,
        update=Path(settings.update) if settings.update else None,
        junit=Path(settings.junit) if settings.junit and not prints_junit else None,
        prints_junit=prints_junit,
        step_summary=settings.step_summary,
        mlflow=settings.mlflow,
        templates=settings.templates,
        inputs=request.inputs,
    )


def _formats(request: Request, document: str) -> tuple[str, ...]:
    settings = request.settings
    is_asked = bool({"output", "format"} & settings.model_fields_set)
    if request.command in Command.CHECK | Command.EVALUATE and not is_asked:
        return ()
    formats = render.formats_of(document, settings.format, bool(settings.mistakes))
    if request.command not in Command.RENDER | Command.CARD:
        return formats
    # A saved report is written again only elsewhere, and by `render` only on request.
    target = Path(settings.output, render.file_name(document, "json")).resolve()
    is_read = target in map(Path.resolve, request.inputs) and is_saved_report(str(target))
    is_copied = not is_read and ("json" in settings.format or request.command == Command.CARD)
    return tuple(name for name in formats if name != "json" or is_copied or formats == ("json",))


def _others(request: Request, document: str, formats: tuple[str, ...]) -> tuple[Path, ...]:
    """Returns the document's files in other formats, which an earlier run may have left."""
    folder, inputs = Path(request.settings.output), {path.resolve() for path in request.inputs}
    is_beside = (folder / render.file_name(document, "json")).resolve() in inputs
    if not formats or document == "zoo" or (request.command == Command.RENDER and is_beside):
        return ()
    possible = (*render.FORMATS, "csv")
    paths = (folder / render.file_name(document, name) for name in possible if name not in formats)
    return tuple(path for path in paths if path.resolve() not in inputs)


def _printed_format(request: Request, document: str) -> str:
    formats, printing = request.settings.format or ("md",), option("output", STANDARD_STREAM)
    if request.command == Command.EVALUATE:
        raise InputError(f"{printing} is for the command. Name a folder, or use report.save.")
    if document == "zoo":
        raise InputError(f"A zoo is a folder of files, so {printing} will not do. Name a folder.")
    if request.settings.mistakes:
        raise InputError(
            f"{option('mistakes')} writes a file, so {printing} will not do. Name a folder."
        )
    if len(formats) > 1 or "pdf" in formats or request.settings.update or document == "card":
        raise InputError(
            f"{printing} prints one text format of a report or of notes. "
            f"Choose it with {option('format')}."
        )
    return formats[0]
