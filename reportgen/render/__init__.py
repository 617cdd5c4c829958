"""An Evaluation in, documents out. No statistic is computed here, so formats cannot disagree."""

from functools import cached_property
from pathlib import Path
from typing import get_args

from reportgen.inputs.settings import Format
from reportgen.render.text.catalogue import Catalogue
from reportgen.render.writers import pages
from reportgen.render.writers.front_matter import as_yaml, front_matter
from reportgen.render.writers.gate import gate_text, to_junit
from reportgen.render.writers.pdf import to_pdf
from reportgen.render.writers.terminal import describe_reading, reading_warnings, summary
from reportgen.render.writers.update import updated
from reportgen.results.evaluation import Evaluation
from reportgen.results.json_file import is_saved_report, read_json, read_saved, to_json

__all__ = [
    "DEFAULT_FORMATS",
    "FORMATS",
    "Catalogue",
    "Renderer",
    "describe_reading",
    "file_name",
    "gate_text",
    "is_saved_report",
    "read_json",
    "read_saved",
    "reading_warnings",
    "summary",
    "to_junit",
]
FORMATS = get_args(Format)
DEFAULT_FORMATS = {
    "report": ("html", "pdf", "json"),
    "card": ("html", "pdf", "md", "json"),
    "notes": ("md", "html", "pdf", "svg", "json"),
}


def file_name(document: str, format: str) -> str:
    return {"json": "report.json", "svg": "badge.svg"}.get(format, f"{document}.{format}")


class Renderer:
    def __init__(self, evaluation: Evaluation, templates: str | None = None) -> None:
        self.evaluation, self._templates = evaluation, templates
        self.warnings: list[str] = []
        self.linked: dict[str, bytes] = {}  # the Markdown's figures, by relative path

    @cached_property
    def _page(self) -> str:
        return pages.to_html(self.evaluation, self._templates)

    @cached_property
    def _json(self) -> str:
        return to_json(self.evaluation)

    def make(self, format: str, figure_folder: str = "card-figures") -> bytes:
        evaluation = self.evaluation
        if format == "pdf":
            source, is_short = ("report.json", self._json), evaluation.document == "notes"
            return to_pdf(self._page, source, evaluation.date, self.warnings.append, is_short)
        if format == "md":
            keys = self._front_matter
            return (
                (f"---\n{as_yaml(keys)}---\n\n" if keys else "") + self._markdown(figure_folder)
            ).encode()
        if format == "svg":
            return pages.to_badge(evaluation, self._templates).encode()
        return (self._page if format == "html" else self._json).encode()

    @property
    def _front_matter(self) -> dict[str, object]:
        return front_matter(self.evaluation) if self.evaluation.document == "card" else {}

    def _markdown(self, folder: str, beside: str = "") -> str:
        def link(name: str, svg: str) -> str:
            self.linked[f"{folder}/{name}.svg"] = svg.encode()
            return f"{beside}{folder}/{name}.svg"

        return pages.to_markdown(
            self.evaluation, f"{self.evaluation.document}.md", self._templates, link
        )

    def update(self, path: Path, way_to_output: str) -> bytes:
        """`way_to_output` leads from that file to the folder that holds the figures."""
        body = self._markdown("card-figures", f"{way_to_output}/")
        return updated(path, self.evaluation.document, body, self._front_matter)

    def gate_summary(self) -> str:
        return pages.to_markdown(self.evaluation, "gate.md", self._templates)
