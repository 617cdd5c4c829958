"""Each document's formats and file names, and the renderer that makes them."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import get_args
from urllib.parse import quote

from reportgen.inputs.settings import Format
from reportgen.render.writers import pages
from reportgen.render.writers.pdf import to_pdf
from reportgen.render.writers.readme.front_matter import as_yaml, front_matter
from reportgen.render.writers.readme.update import updated
from reportgen.render.writers.spreadsheet import mistakes_csv
from reportgen.render.writers.zoo import index as zoo_index
from reportgen.results.evaluation import Evaluation
from reportgen.results.json_file import to_json
from reportgen.results.leaderboard import Leaderboard
from reportgen.results.mistakes import Mistakes

FORMATS = get_args(Format)
DEFAULT_FORMATS = {
    "report": ("html", "pdf", "json"),
    "card": ("html", "pdf", "md", "json"),
    "notes": ("md", "html", "pdf", "svg", "json"),
}
_SHARED_FILES = {"json": "report.json", "svg": "badge.svg", "csv": "mistakes.csv"}
_ZOO_FILES = {
    "html": "index.html",
    "pdf": "index.pdf",
    "csv": "leaderboard.csv",
    "json": "zoo.json",
}


def formats_of(document: str, asked: Sequence[str], mistakes: bool = False) -> tuple[str, ...]:
    if document != "zoo":
        return (*(asked or DEFAULT_FORMATS[document]), *["csv"] * mistakes)
    return (*(name for name in ("html", "pdf") if not asked or name in asked), "csv", "json")


def file_name(document: str, format: str) -> str:
    if document == "zoo":
        return _ZOO_FILES[format]
    return _SHARED_FILES.get(format, f"{document}.{format}")


class Renderer:
    def __init__(
        self, evaluation: Evaluation, templates: str | None = None, mistakes: Mistakes | None = None
    ) -> None:
        self.evaluation, self._templates, self._mistakes = evaluation, templates, mistakes
        self.warnings: list[str] = []
        self.linked: dict[str, bytes] = {}  # the Markdown's figures, by relative path

    @cached_property
    def _page(self) -> pages.HtmlPage:
        return pages.HtmlPage(self.evaluation, self._templates)

    @cached_property
    def _json(self) -> str:
        return to_json(self.evaluation)

    def make(self, format: str, figure_folder: str = "card-figures") -> bytes:
        evaluation = self.evaluation
        if format == "pdf":
            return self.printer(self._page.for_paper())(warn=self.warnings.append)
        if format == "md":
            keys = self._front_matter
            return (
                (f"---\n{as_yaml(keys)}---\n\n" if keys else "") + self._markdown(figure_folder)
            ).encode()
        if format == "csv":
            assert self._mistakes
            return mistakes_csv(self._mistakes)
        if format == "svg":
            return pages.to_badge(evaluation, self._templates).encode()
        return (self._page.for_screen() if format == "html" else self._json).encode()

    def printer(self, page: str) -> partial[bytes]:
        """Returns a call that makes this page's PDF, and can be sent to another process."""
        document, level = self.evaluation.document, self.evaluation.style.detail
        is_short = document == "notes" or (document, level) == ("report", "brief")
        attached, date = ("report.json", self._json), self.evaluation.date
        return partial(to_pdf, page, attached, date, one_page=is_short, archival=document == "card")

    @property
    def _front_matter(self) -> dict[str, object]:
        return front_matter(self.evaluation) if self.evaluation.document == "card" else {}

    def _markdown(self, folder: str, beside: str = "") -> str:
        def link(name: str, content: bytes) -> str:
            self.linked[f"{folder}/{name}"] = content
            return quote(f"{beside}{folder}/{name}")

        return pages.to_markdown(self.evaluation, self.evaluation.document, self._templates, link)

    def update(self, path: Path, way_to_output: Callable[[], str]) -> bytes:
        """
        Returns that file with the document in it. `way_to_output` leads from it to the figures.
        """
        document = self.evaluation.document
        body = self._markdown("card-figures", f"{way_to_output()}/" if document == "card" else "")
        return updated(
            path, document, body, self._front_matter, self.warnings.append, self._release
        )

    @property
    def _release(self) -> str:
        """An id that is the same when a release is run again, and differs for the next one."""
        model = self.evaluation.judged_models[0]
        files = [source.sha256 for source in self.evaluation.data.inputs[:1]]
        identity = model.name, model.threshold, files, model.confusion and model.confusion.counts
        return f"release-{hashlib.sha256(repr(identity).encode()).hexdigest()[:10]}"

    def gate_summary(self) -> str:
        return pages.to_markdown(self.evaluation, "gate", self._templates)


class ZooRenderer:
    def __init__(self, board: Leaderboard, templates: str | None = None) -> None:
        self._board, self._templates = board, templates
        self.warnings: list[str] = []
        self.linked: dict[str, bytes] = {}

    def make(self, format: str, figure_folder: str = "") -> bytes:
        name = file_name("zoo", format)
        return zoo_index.make(self._board, name, self.warnings.append, self._templates)


def renderer_of(
    result: Evaluation | Leaderboard, templates: str | None, mistakes: Mistakes | None = None
) -> Renderer | ZooRenderer:
    if isinstance(result, Leaderboard):
        return ZooRenderer(result, templates)
    return Renderer(result, templates, mistakes)
