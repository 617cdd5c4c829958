"""Cells, tags and small groups that many sections share."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from reportgen.render.blocks import Block, Cell, Column, Figure, Group, Paragraph, Span, Text
from reportgen.render.figures.palette import line_style
from reportgen.render.text.captions import CaptionWording, Curved, name_of
from reportgen.render.text.catalogue import Catalogue
from reportgen.render.text.metrics import MetricWording
from reportgen.results.estimates import Estimate, Metrics, Risk

if TYPE_CHECKING:
    from reportgen.render.figures.curve_figures import CurveFigures


def strong(text: str) -> Span:
    return Span(text, "strong")


def small(text: str | None) -> Span:
    return Span(text or "", "small")


def tag(text: str | None, tone: str = "") -> Span:
    return Span(text or "", f"tag {tone}".strip())


def risk_tag(say: Catalogue, risk: Risk) -> Span:
    return tag(say(f"risk.{risk}"), risk)


def severity_tag(say: Catalogue, severity: str) -> Span:
    return tag(say(f"severity.{severity}"), severity)


def chosen_tag(say: Catalogue, is_chosen: bool) -> Span | None:
    return tag(say("choice.standing.chosen"), "better") if is_chosen else None


def lead(*text: Text) -> Paragraph:
    return Paragraph(text, "lead")


def note(*text: Text) -> Paragraph:
    return Paragraph(text, "note")


def pair(left: Block | None, right: Block | None) -> Group:
    return Group("pair", [left, right])


def beside(*blocks: Block | None) -> Group:
    """Returns the blocks as one half of a `pair`."""
    return Group("beside", blocks)


def columns(say: Catalogue, first: str, *others: str) -> list[Column]:
    """Returns columns headed by these messages. The first names the rows."""
    return [Column(say(first), "text"), *(Column(say(key)) for key in others)]


def metric_columns(words: MetricWording, keys: Iterable[str]) -> list[Column]:
    return [Column(words.metric_name(key)) for key in keys]


def metric_headings(
    words: MetricWording, first: str, keys: Iterable[str], *last: str
) -> list[Column]:
    """Returns a column that names the rows, one for each metric in `keys`, and the `last` ones."""
    name, *others = columns(words.say, first, *last)
    return [name, *metric_columns(words, keys), *others]


def estimate(words: MetricWording, key: str, item: Estimate, with_interval: bool = True) -> Cell:
    """Returns a value with its interval under it, or else the reason that there is none."""
    if item.value is None:
        return Cell(words.value(key, item), "none", hint=words.interval(key, item))
    is_shown = with_interval and item.low is not None
    interval = words.interval(key, item, short=True) if is_shown else None
    return Cell([words.value(key, item), small(interval)], sort=round(item.value, 9))


def estimates(
    words: MetricWording, keys: Iterable[str], metrics: Metrics, with_interval: bool = True
) -> list[Cell]:
    return [estimate(words, key, metrics[key], with_interval) for key in keys]


def no_skill(words: MetricWording, key: str, level: float | None) -> Cell:
    text = "" if level is None else words.number(key, level) if level else "0"
    return Cell(text, "quiet")


def legend(say: Catalogue, items: Sequence[tuple[int, Curved]], chosen: str | None) -> list[Span]:
    def name(item: Curved) -> str:
        is_chosen = name_of(item) == chosen
        return name_of(item) + f" ({say('choice.standing.chosen')})" * is_chosen

    return [Span(name(item), key=line_style(at)) for at, item in items]


def overlaid_curves(
    figures: "CurveFigures",
    items: Sequence[tuple[int, Curved]],
    each: str,
    chosen: str | None = None,
) -> Group | None:
    """The precision-recall and ROC curves of several. `each` is "each-model" or "each-class"."""
    if not items:
        return None
    say = figures.words.say
    captions, keys = CaptionWording(say, figures.words.metric_info), legend(say, items, chosen)
    of_precision = captions.overlaid(items, "average_precision", f"figure.precision_recall.{each}")
    return pair(
        Figure(figures.precision_recall(items), of_precision, keys),
        Figure(figures.roc(items), captions.overlaid(items, "roc_auc", "figure.roc.each"), keys),
    )
