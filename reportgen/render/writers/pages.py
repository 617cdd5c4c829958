"""An outline through the templates, and what those receive."""

from collections.abc import Callable
from typing import Any

from reportgen.render.blocks import Outline
from reportgen.render.figures.drawing import Drawing, drawn_into, put_off
from reportgen.render.outlines import card, notes, report
from reportgen.render.sections.page import Page
from reportgen.render.text.catalogue import messages
from reportgen.render.writers.badge import badge
from reportgen.render.writers.environment import compile_ahead, fill
from reportgen.render.writers.markdown import KeepFile, MarkdownWriter
from reportgen.render.writers.pdf import without_screen_parts
from reportgen.results.evaluation import Evaluation

_OUTLINES: dict[str, Callable[[Page], Outline]] = {
    "report": report.outline,
    "card": card.outline,
    "notes": notes.outline,
    "gate": notes.gate_outline,
}
_IN_A_COMMENT = 3  # the level of the heading of what is pasted among other text


def _context(page: Page) -> dict[str, Any]:
    """Returns what templates receive. All but the last two names are released."""
    evaluation = page.evaluation
    return {
        "evaluation": evaluation,
        "style": evaluation.style,
        "title": page.say.with_short_names(page.title),
        "subtitle": page.subtitle,
        "version": evaluation.reportgen_version,
        "data": evaluation.data,
        "models": evaluation.models,
        "model": page.models[0].model,
        "task": evaluation.task,
        "say": page.say,
        "words": page,
    }


class HtmlPage:
    """The PDF can be laid out while the figures that only a screen shows are still being drawn."""

    def __init__(self, evaluation: Evaluation, templates: str | None) -> None:
        page = Page(evaluation)
        context = _context(page) | {"outline": _OUTLINES[evaluation.document](page)}
        with put_off() as self._figures:
            self._text = fill(f"{evaluation.document}.html", context, templates)

    def for_screen(self) -> str:
        return drawn_into(self._text, self._figures)

    def for_paper(self) -> str:
        return drawn_into(without_screen_parts(self._text), self._figures)


def warm_up(document: str, templates: str | None) -> None:
    """Loads what a page needs that does not depend on the results."""
    if document != "notes":
        from reportgen.render.figures import report_figures  # noqa: F401

        str(Drawing(lambda figure: figure.add_subplot().clear(), "", "", (1, 1), ""))
    compile_ahead(f"{document}.html", templates)
    messages("en")


def to_badge(evaluation: Evaluation, templates: str | None) -> str:
    page = Page(evaluation)
    return fill("badge.svg", _context(page) | {"badge": badge(page)}, templates)


def to_markdown(
    evaluation: Evaluation, document: str, templates: str | None, link: KeepFile | None = None
) -> str:
    """Returns a document as Markdown. Only a card has figures, and only a gate names options."""
    page = Page(evaluation, for_author=document == "gate")
    writer = MarkdownWriter(page.say.with_short_names, link if document == "card" else None)
    depth = _IN_A_COMMENT if document in ("notes", "gate") else 1
    body = writer.document(_OUTLINES[document](page), depth)
    return fill(f"{document}.md", _context(page) | {"body": body}, templates).strip() + "\n"
