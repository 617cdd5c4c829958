"""What each document's templates receive."""

import re
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from reportgen.render.text.prose import Markdown
from reportgen.render.text.result_wording import HEADLINE_METRICS, note_text
from reportgen.render.text.wording import CARD_FACTS, Wording
from reportgen.render.writers.environment import fill, for_markdown
from reportgen.results.evaluation import ClassResult, Evaluation


def _weakest(classes: Sequence[ClassResult], most: int) -> list[tuple[int, ClassResult]]:
    """With their positions: all in their own order if they fit, or else the weakest first."""

    def strength(item: ClassResult) -> tuple[float, int]:
        values = (item.metrics[key].value for key in ("f1", "average_precision"))
        missed = item.outcomes.missed if item.outcomes else 0
        return next((value for value in values if value is not None), 1.0), -missed

    numbered = list(enumerate(classes))
    return (
        numbered if len(classes) <= most else sorted(numbered, key=lambda p: strength(p[1]))[:most]
    )


def _context(evaluation: Evaluation, words: Wording) -> dict[str, Any]:
    return {
        "evaluation": evaluation,
        "style": evaluation.style,
        "title": words.title,
        "version": evaluation.reportgen_version,
        "data": evaluation.data,
        "models": evaluation.models,
        "task": evaluation.task,
        "words": words,
        "say": words.say,
        "note_text": lambda note: note_text(words.say, note),
        "card_facts": CARD_FACTS,
        "weakest": _weakest,
        "headline_metrics": HEADLINE_METRICS[evaluation.task],
    }


def _drawing(evaluation: Evaluation, words: Wording) -> dict[str, Any]:
    """Notes have no figures, and are spared the time that matplotlib takes to import."""
    if evaluation.document == "notes":
        return {}
    from reportgen.render.figures import canvas, report_figures

    return {
        "figures": report_figures.Figures(evaluation, words),
        "line_style": canvas.line_style,
        "is_rare": report_figures.is_rare,
    }


def to_html(evaluation: Evaluation, templates: str | None) -> str:
    words = Wording(evaluation)
    context = _context(evaluation, words) | _drawing(evaluation, words)
    return fill(f"{evaluation.document}.html", context, templates)


def to_badge(evaluation: Evaluation, templates: str | None) -> str:
    return fill("badge.svg", _context(evaluation, Wording(evaluation)), templates)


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

        def image(key: str, svg: Markup) -> Markdown:
            # A file of its own needs a size, and a ground that a dark theme does not show through.
            whole = re.sub(r'viewBox="0 0 ([\d.]+)[^>]*>', _sized, str(svg), count=1)
            about = for_markdown(words.say(f"figure.{key}.title"))
            return Markdown(f"![{about}]({quote(link(key, whole))})")

        context |= _drawing(evaluation, words) | {"image": image}
    return re.sub(r"\n{3,}(?=[#|*>!-])", "\n\n", fill(name, context, templates)).strip() + "\n"


def _sized(opening: re.Match[str]) -> str:
    width = round(float(opening[1]) * 1.6)
    return f'width="{width}" {opening[0]}<rect width="100%" height="100%" fill="#fff"/>'
