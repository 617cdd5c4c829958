"""Fills the Jinja templates. Users' text is escaped for the format that it lands in."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from importlib import resources
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape

from reportgen.evaluation import AVERAGES, ClassResult, Evaluation
from reportgen.render.catalogue import FILTERS, printable
from reportgen.render.prose import Markdown, prose_html, prose_markdown
from reportgen.render.result_wording import HEADLINE_METRICS, note_text
from reportgen.render.wording import CARD_FACTS, Wording

# With lists capped too, this keeps release notes far inside GitHub's limit for a comment.
_LONGEST_IN_MARKDOWN = 700
_MARKDOWN_MARKS = re.compile(r"[\\`*\[\]<>|~&$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|^[-+](?= )")


def _source(name: str) -> str:
    return resources.files("reportgen.templates").joinpath(name).read_text("utf-8")


def _for_html(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _with_flags(text: str) -> Markup:
    """Keeps an option such as --cost-fn on one line."""
    marked = re.sub(
        r"(?<= )--[a-z-]+", r'<span class="flag">\g<0></span>', str(escape(printable(text)))
    )
    return Markup(marked)


def _for_markdown(value: Any) -> str:
    r"""
    >>> print(_for_markdown("a|b <i>*c*</i> snake_case"))
    a\|b \<i\>\*c\*\</i\> snake_case
    """
    if isinstance(value, Markdown):
        return value
    text = " ".join(printable(str(value)).split())
    if len(text) > _LONGEST_IN_MARKDOWN:
        text = text[:_LONGEST_IN_MARKDOWN] + "…"
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", text)


@cache
def environment(is_html: bool) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_source),
        autoescape=is_html,
        finalize=_for_html if is_html else _for_markdown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(FILTERS, capitalize_first=lambda text: text[:1].upper() + text[1:])
    environment.filters["with_flags"] = _with_flags
    environment.filters["prose"] = prose_html if is_html else prose_markdown
    environment.tests["averaged"] = lambda key: key.rpartition("_")[2] in AVERAGES
    return environment


def _weakest(classes: Sequence[ClassResult], most: int) -> list[tuple[int, ClassResult]]:
    """With their positions: all in their own order if they fit, or else the weakest first."""

    def strength(item: ClassResult) -> float:
        values = (item.metrics[key].value for key in ("f1", "average_precision"))
        return next((value for value in values if value is not None), 1.0)

    numbered = list(enumerate(classes))
    return (
        numbered if len(classes) <= most else sorted(numbered, key=lambda p: strength(p[1]))[:most]
    )


def _context(evaluation: Evaluation, words: Wording) -> dict[str, Any]:
    return {
        "evaluation": evaluation,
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
    from reportgen.render import canvas, figures

    return {
        "figures": figures.Figures(evaluation, words),
        "line_style": canvas.line_style,
        "is_rare": figures.is_rare,
    }


def to_html(evaluation: Evaluation) -> str:
    words = Wording(evaluation)
    template = environment(True).get_template(f"{evaluation.document}.html")
    return template.render(_context(evaluation, words), **_drawing(evaluation, words))


def to_badge(evaluation: Evaluation) -> str:
    return (
        environment(True)
        .get_template("badge.svg")
        .render(_context(evaluation, Wording(evaluation)))
    )


def to_markdown(
    evaluation: Evaluation, name: str, link: Callable[[str, str], str] | None = None
) -> str:
    """`link` keeps a figure as a file, and gives its path."""
    words = Wording(evaluation)
    context = _context(evaluation, words)
    if link and evaluation.document == "card":

        def image(key: str, svg: Markup) -> Markdown:
            # A file of its own needs a size, and a ground that a dark theme does not show through.
            whole = re.sub(r'viewBox="0 0 ([\d.]+)[^>]*>', _sized, str(svg), count=1)
            about = _for_markdown(words.say(f"figure.{key}.title"))
            return Markdown(f"![{about}]({quote(link(key, whole))})")

        context |= _drawing(evaluation, words) | {"image": image}
    return (
        re.sub(
            r"\n{3,}(?=[#|*>!-])", "\n\n", environment(False).get_template(name).render(context)
        ).strip()
        + "\n"
    )


def _sized(opening: re.Match[str]) -> str:
    width = round(float(opening[1]) * 1.6)
    return f'width="{width}" {opening[0]}<rect width="100%" height="100%" fill="#fff"/>'
