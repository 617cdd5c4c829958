"""An Evaluation in, documents out. No statistic is computed here, so formats cannot disagree."""

from functools import cached_property
from typing import get_args

from reportgen.evaluation import Evaluation
from reportgen.render.catalogue import Catalogue
from reportgen.render.json_file import read_json, to_json
from reportgen.render.pages import to_html, to_markdown
from reportgen.render.pdf import to_pdf
from reportgen.render.terminal import describe_reading, reading_warnings, summary
from reportgen.settings import Format

__all__ = [
    "FORMATS",
    "Catalogue",
    "Renderer",
    "describe_reading",
    "read_json",
    "reading_warnings",
    "summary",
]
FORMATS = get_args(Format)


class Renderer:
    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation = evaluation
        self.warnings: list[str] = []

    @cached_property
    def _page(self) -> str:
        return to_html(self._evaluation)

    def make(self, format: str) -> bytes:
        if format == "pdf":
            document, lacks_a_font = to_pdf(self._page)
            if lacks_a_font:
                self.warnings.append(Catalogue()("page.missing-font"))
            return document
        if format == "html":
            return self._page.encode()
        return (to_json if format == "json" else to_markdown)(self._evaluation).encode()
