"""What each document's templates receive."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import quote

from reportgen.render.figures.drawing import Drawing, drawn_into, put_off
from reportgen.render.text.advice import AdviceWording
from reportgen.render.text.answers import AnswerWording
from reportgen.render.text.captions import CaptionWording, name_of
from reportgen.render.text.card import CardWording
from reportgen.render.text.catalogue import messages
from reportgen.render.text.choice import ChoiceWording
from reportgen.render.text.comparisons import ComparisonWording
from reportgen.render.text.datasets import DataSetWording
from reportgen.render.text.findings import FindingWording
from reportgen.render.text.gate import GateWording
from reportgen.render.text.notes import NoteWording
from reportgen.render.text.parts import PartWording
from reportgen.render.text.release import ReleaseWording
from reportgen.render.text.repeats import RepeatWording
from reportgen.render.text.verdict import VerdictWording
from reportgen.render.text.wording import Wording
from reportgen.render.writers.badge import badge
from reportgen.render.writers.environment import compile_ahead, fill, for_markdown
from reportgen.render.writers.layout import Layout
from reportgen.render.writers.live_panel import live_panel
from reportgen.render.writers.pdf import without_screen_parts
from reportgen.render.writers.prose import Markdown
from reportgen.render.writers.study_layout import StudyLayout
from reportgen.results.evaluation import Evaluation

# A template reaches a topic's sentences as `text.verdict.headline(model)`.
_TOPICS: dict[str, Callable[[Evaluation], object]] = {
    "advice": AdviceWording,
    "answers": AnswerWording,
    "card": CardWording,
    "choice": lambda evaluation: evaluation.choice and ChoiceWording(evaluation),
    "comparisons": ComparisonWording,
    "datasets": DataSetWording,
    "findings": FindingWording,
    "gate": GateWording,
    "notes": NoteWording,
    "parts": PartWording,
    "release": ReleaseWording,
    "repeats": RepeatWording,
    "verdict": VerdictWording,
}
_PIXELS_A_POINT = 1.6  # two half-width figures then fit side by side in a README


def _context(evaluation: Evaluation, words: Wording) -> dict[str, Any]:
    return {
        "evaluation": evaluation,
        "style": evaluation.style,
        "title": words.title,
        "subtitle": words.subtitle,
        "version": evaluation.reportgen_version,
        "data": evaluation.data,
        "models": evaluation.models,
        "task": evaluation.task,
        "say": words.say,
        "words": words,
        "text": {name: topic(evaluation) for name, topic in _TOPICS.items()},
        "captions": CaptionWording(words.say, words.metric_info),
        "layout": Layout(evaluation),
        "live_panel": partial(live_panel, words),
        "study": StudyLayout(evaluation),
        "context_of": lambda dataset: _context(dataset, Wording(dataset)),
    }


def _drawing(evaluation: Evaluation, words: Wording) -> dict[str, Any]:
    """Notes have no figures, and are spared the time that matplotlib takes to import."""
    if evaluation.document == "notes":
        return {}
    from reportgen.render.figures import canvas, report_figures

    return {
        "figures": report_figures.Figures(evaluation, words),
        "line_style": canvas.line_style,
        "name_of": name_of,
    }


class HtmlPage:
    """The PDF can be laid out while the figures that only a screen shows are still being drawn."""

    def __init__(self, evaluation: Evaluation, templates: str | None) -> None:
        words = Wording(evaluation)
        context = _context(evaluation, words) | _drawing(evaluation, words)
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
    words = Wording(evaluation)
    return fill("badge.svg", _context(evaluation, words) | {"badge": badge(words)}, templates)


def to_markdown(
    evaluation: Evaluation,
    name: str,
    templates: str | None,
    link: Callable[[str, str], str] | None = None,
) -> str:
    """`link` keeps a figure as a file, and gives its path."""
    words = Wording(evaluation)
    context = _context(evaluation, words)
    if link and evaluation.document == "card":

        def image(key: str, svg: object) -> Markdown:
            # A file of its own needs a size, and a ground that a dark theme does not show through.
            whole = re.sub(r'viewBox="0 0 ([\d.]+)[^>]*>', _sized, str(svg), count=1)
            about = for_markdown(words.say(f"figure.{key}.title"))
            return Markdown(f"![{about}]({quote(link(key, whole))})")

        context |= _drawing(evaluation, words) | {"image": image}
    return re.sub(r"\n{3,}(?=[#|*>!-])", "\n\n", fill(name, context, templates)).strip() + "\n"


def _sized(opening: re.Match[str]) -> str:
    width = round(float(opening[1]) * _PIXELS_A_POINT)
    return f'width="{width}" {opening[0]}<rect width="100%" height="100%" fill="#fff"/>'
