"""What a model does to a thousand cases, as a table and as a picture."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from reportgen.render.blocks import Column, Figure, Row, Section, Span, Table
from reportgen.render.figures.palette import OUTCOMES
from reportgen.render.sections.pieces import beside, pair, strong
from reportgen.render.text import numbers
from reportgen.render.text.catalogue import Catalogue, sentences
from reportgen.results.decisions import Cases, Tally

if TYPE_CHECKING:
    from reportgen.render.figures.curve_figures import CurveFigures

_SQUARES = 1_000


def _whole(tally: Tally, total: int) -> list[int]:
    """Returns the four counts, rounded so that each side and the whole still add up."""
    in_focus = round(tally.found + tally.missed)
    found, wrong = min(round(tally.found), in_focus), round(tally.others_wrong)
    wrong = min(wrong, total - in_focus)
    return [found, in_focus - found, wrong, total - in_focus - wrong]


def _texts(say: Catalogue, tally: Tally, total: int) -> list[str]:
    """Returns the four counts as text. A few errors are never rounded to none."""
    return [
        numbers.count(whole) if whole or not exact else say("cases.under-one")
        for whole, (_, exact) in zip(_whole(tally, total), tally, strict=True)
    ]


def _squares(tally: Tally, total: int) -> list[int]:
    """Returns the number of squares for each outcome. Any with a whole case gets at least one."""
    *few, _ = (max(round(n * _SQUARES / total), min(n, 1)) for n in _whole(tally, total))
    return [*few, max(0, _SQUARES - sum(few))]


def _names(say: Catalogue, cases: Cases) -> list[str | None]:
    if not cases.labels:
        return [None, None, say("cases.wrong"), say("cases.right")]
    ending = "-pooled" if cases.labels[1:] else ""
    own = (say(f"cases.{key}{ending}", label=cases.labels[0]) for key in ("found", "missed"))
    others = ("others-wrong", "others-right")
    others = ("false-alarms", "cleared") if cases.is_one_against_the_rest else others
    return [*own, *(say(f"cases.{key}") for key in others)]


def cases_section(
    figures: "CurveFigures",
    cases: Cases,
    threshold: str | None,
    rates: Sequence[Row] = (),
    prevalence: float | None = None,
    is_over_time: bool = False,
) -> Section:
    """Returns the section. `threshold` is the recommended one, and `rates` are further rows."""
    say, total = figures.words.say, cases.total
    today = say("cases.today" if cases.advised else "cases.column")
    named = ((today, cases.today), (say("cases.at", threshold=threshold), cases.advised))
    tallies = {name: tally for name, tally in named if tally}
    texts = zip(*(_texts(say, tally, total) for tally in tallies.values()), strict=True)
    rows = [
        Row([Span(name, key={"color": colour, "square": True}), *map(strong, counts)])
        for name, colour, counts in zip(_names(say, cases), OUTCOMES, texts, strict=True)
        if name
    ]
    drawing = figures.cases({name: _squares(tally, total) for name, tally in tallies.items()})
    table = Table([Column("", "text"), *map(Column, tallies)], [*rows, *rates], "dense cases")
    caption = say("figure.cases.caption", each=total // _SQUARES)
    source = "figure.cases.all-periods" if is_over_time else "figure.cases.to-scale"
    caption = sentences(None if prevalence else say(source), caption)
    heading = "cases.heading-at" if prevalence else "cases.heading"
    return Section(
        say(heading, total=total, prevalence=prevalence),
        [pair(beside(table), Figure(drawing, caption, title=""))],
    )
