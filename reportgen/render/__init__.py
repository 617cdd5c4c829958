"""An Evaluation in, documents out. No statistic is computed here, so formats cannot disagree."""

from reportgen.render.documents import (
    DEFAULT_FORMATS,
    FORMATS,
    Renderer,
    ZooRenderer,
    file_name,
    formats_of,
    renderer_of,
)
from reportgen.render.text.catalogue import Catalogue
from reportgen.render.writers.gate import broken_junit, gate_text, is_our_junit, to_junit
from reportgen.render.writers.inspection import describe_readings
from reportgen.render.writers.terminal import hint, reading_warnings, summary

__all__ = [
    "DEFAULT_FORMATS",
    "FORMATS",
    "Catalogue",
    "Renderer",
    "ZooRenderer",
    "broken_junit",
    "describe_readings",
    "file_name",
    "formats_of",
    "gate_text",
    "hint",
    "is_our_junit",
    "reading_warnings",
    "renderer_of",
    "summary",
    "to_junit",
]
