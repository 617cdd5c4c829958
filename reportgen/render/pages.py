"""Fills the Jinja templates. Users' text is escaped for the format that it lands in."""

import re
from collections.abc import Sequence
from functools import cache
from importlib import resources
from typing import Any

import jinja2
from markupsafe import Markup, escape

from reportgen.evaluation import AVERAGES, ClassResult, Evaluation
from reportgen.render.catalogue import FILTERS, printable
from reportgen.render.wording import HEADLINE_METRICS, Wording, note_text


def _source(name: str) -> str:
    return resources.files("reportgen.templates").joinpath(name).read_text("utf-8")


def _for_html(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _with_flags(text: str) -> Markup:
    """Keeps an option such as --cost-fn on one line."""
    marked = re.sub(r"(?<= )--[a-z-]+", r'<span class="flag">\g<0></span>', escape(printable(text)))
    return Markup(marked)


def _for_markdown(value: Any) -> str:
    r"""
    >>> print(_for_markdown("a|b <i>*c*</i>"))
    a\|b \<i\>\*c\*\</i\>
    """
    return re.sub(
        r"([\\`*_\[\]<>|~&$#@]|(?<=\w):(?=//))", r"\\\1", " ".join(printable(str(value)).split())
    )


@cache
def _environment(is_html: bool) -> jinja2.Environment:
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
        "data": evaluation.data,
        "models": evaluation.models,
        "task": evaluation.task,
        "words": words,
        "say": words.say,
        "note_text": lambda note: note_text(words.say, note),
        "headline_metrics": HEADLINE_METRICS[evaluation.task],
    }


def to_html(evaluation: Evaluation) -> str:
    from reportgen.render import canvas, figures

    words = Wording(evaluation)
    drawing = {
        "figures": figures.Figures(evaluation, words),
        "line_style": canvas.line_style,
        "weakest": _weakest,
        "is_rare": figures.is_rare,
    }
    return (
        _environment(True).get_template("report.html").render(_context(evaluation, words) | drawing)
    )


def to_markdown(evaluation: Evaluation) -> str:
    return (
        _environment(False)
        .get_template("report.md")
        .render(_context(evaluation, Wording(evaluation)))
    )
