"""A figure that stands alone, with the title, legend and caption that a page would give it."""

import io
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from matplotlib import font_manager, rcParams
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from reportgen.errors import printable
from reportgen.render.figures.canvas import KOREAN_FONTS, house_style
from reportgen.render.figures.drawing import Drawing
from reportgen.render.figures.palette import MUTED

Legend = Sequence[tuple[str, dict[str, Any]]]  # each line's name and style
_DOTS_AN_INCH = 300
_MARGIN, _TITLE, _LINE, _CHARACTER = 0.12, 0.3, 0.135, 0.052  # inches
_ENLARGED = 1.45  # a half-width plot, to the width that a caption needs
_KEY = 8  # the characters that a legend's sample of line takes


class Slide(NamedTuple):
    drawing: Drawing
    caption: str
    legend: Legend = ()
    subject: str | None = None


class _ShownFigure(Figure):
    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        """
        Returns a PNG for a notebook, which shows a plain Figure only once pyplot has been used.
        """
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=_DOTS_AN_INCH)
        return image.getvalue(), {"width": round(130 * self.get_figwidth())}


def _width(text: str) -> float:
    return sum(1.7 if unicodedata.east_asian_width(mark) == "W" else 1 for mark in text)


def _wrapped(text: str, room: float) -> Iterator[str]:
    line = ""
    for word in printable(text).split():
        if line and _width(f"{line} {word}") > room:
            yield line
            line = ""
        line = f"{line} {word}".lstrip()
    yield line


def _korean_fonts() -> list[str]:
    """Returns those that matplotlib knows. It lists one face of Noto's, and each holds Hangul."""
    known = {font.name for font in font_manager.fontManager.ttflist}
    korean = (*(name.strip(" '") for name in KOREAN_FONTS.split(",")), "Noto Sans CJK JP")
    return [name for name in korean if name in known]


def _fonts() -> list[str]:
    """Returns the font families. matplotlib's list is from its first run, so it may lack some."""
    if not _korean_fonts():
        manager = font_manager.fontManager
        for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
            with suppress(Exception):  # it passes over a font that it cannot use in the same way
                manager.addfont(path)
    return ["DejaVu Sans", *_korean_fonts()]


def standing_alone(slide: Slide, with_title: bool, with_caption: bool) -> Figure:
    drawing, legend = slide.drawing, slide.legend
    scale = _ENLARGED if drawing.size[0] < 2 * drawing.size[1] else 1
    width, height = (scale * inches for inches in drawing.size)
    room = width / _CHARACTER
    title = [
        *_wrapped(": ".join(filter(None, [drawing.about, slide.subject])), room * 0.6)
    ] * with_title
    caption = list(_wrapped(slide.caption, room * 0.96)) * with_caption
    columns = max(1, int(room // max((1.2 * _width(n) + _KEY for n, _ in legend), default=room)))
    foot = 1.5 * _MARGIN + _LINE * len(caption)
    below = foot + 1.35 * _LINE * -(-len(legend) // columns)
    whole = (
        width + 2 * _MARGIN,
        below + height + _TITLE * (0.6 + 0.6 * len(title)) / (1 if title else 2),
    )
    with house_style():
        rcParams["font.family"] = _fonts()
        figure = _ShownFigure(figsize=drawing.size, dpi=_DOTS_AN_INCH)
        drawing.paint(figure)
        figure.set_size_inches(whole)
        for axes in figure.axes:
            left, bottom, wide, high = axes.get_position().bounds
            axes.set_position(
                (
                    (_MARGIN + left * width) / whole[0],
                    (below + bottom * height) / whole[1],
                    wide * width / whole[0],
                    high * height / whole[1],
                )
            )
        x, y = _MARGIN / whole[0], _MARGIN / whole[1]
        if title:
            figure.suptitle("\n".join(title), x=x, y=1 - y, ha="left", size=10, weight="bold")
        if caption:
            figure.text(x, y, "\n".join(caption), size=7, color=MUTED, va="bottom")
        if legend:
            figure.legend(
                [Line2D([], [], **style) for _, style in legend],
                [printable(name) for name, _ in legend],
                loc="lower left",
                bbox_to_anchor=(x, foot / whole[1]),
                ncols=columns,
                frameon=False,
                borderpad=0,
                borderaxespad=0,
            )
        figure.draw_without_rendering()  # ticks are made on first use, and need the style too
    return figure
