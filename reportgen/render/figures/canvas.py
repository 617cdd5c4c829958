"""The look of every figure, and its way into the page as SVG."""

import io
import math
import re
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from markupsafe import Markup, escape
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, MaxNLocator

from reportgen.render.figures.palette import GRID, INK, MUTED

REFERENCE: dict[str, Any] = {"color": MUTED, "linewidth": 0.8, "dashes": (3, 3)}
FONTS = "'Noto Sans', 'Segoe UI', 'Helvetica Neue', 'Liberation Sans', Arial, sans-serif"
KOREAN_FONTS = "'Noto Sans CJK KR', 'Noto Sans KR', 'Apple SD Gothic Neo', 'Malgun Gothic', "

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "reportgen",
    "text.parse_math": False,
    "font.size": 8,
    "text.color": INK,
    "axes.edgecolor": "#aab2bd",
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 8,
    "grid.color": GRID,
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.5,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
}
_TICK_PAD = 3.5  # points
_LOCK = threading.Lock()  # matplotlib keeps its settings for the whole process


def as_percent(axis: Any, ticks: int = 5) -> None:
    axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{abs(round(100 * value, 6)):g}%"))


def one_plot(figure: Figure, x_label: str, y_label: str) -> Axes:
    """Fixed margins, since automatic layout doubles the time to draw."""
    axes = figure.add_axes((0.165, 0.185, 0.795, 0.785), xlabel=x_label, ylabel=y_label)
    axes.xaxis.set_label_coords(0.5, -0.135)
    axes.yaxis.set_label_coords(-0.155, 0.5)
    axes.locator_params(nbins=5)
    return axes


def label_rows(axes: Axes, labels: Sequence[str]) -> None:
    """In place of the vertical axis, whose ticks cost far more than their text."""
    outside, va, ha = axes.get_yaxis_text1_transform(_TICK_PAD)
    for row, label in enumerate(labels):
        axes.text(0, row, label, transform=outside, verticalalignment=va, horizontalalignment=ha)
    axes.yaxis.set_visible(False)


@contextmanager
def house_style() -> Iterator[None]:
    with _LOCK, matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        yield


def _with_plain_ticks(axes: Axes) -> None:
    """
    matplotlib builds each tick from five artists, which takes half of a plot's time. These ticks
    are only a label and a grid line, so they are drawn as just that.
    """
    places = (
        (axes.xaxis, axes.get_xaxis_text1_transform(_TICK_PAD), axes.get_xaxis_transform("grid")),
        (axes.yaxis, axes.get_yaxis_text1_transform(_TICK_PAD), axes.get_yaxis_transform("grid")),
    )
    for order, (axis, (outside, va, ha), across) in zip((1, -1), places, strict=True):
        if not axis.get_visible():
            continue
        values, formatter = list(axis.get_majorticklocs()), axis.get_major_formatter()
        labels = formatter.format_ticks(values)
        if formatter.get_offset():
            continue  # a shared factor, which only the axis can place
        low, high = sorted(axis.get_view_interval())
        slack, grid = 1e-10 * (high - low), []
        for value, label in zip(values, labels, strict=True):
            if low - slack <= value <= high + slack:
                x, y = (value, 0)[::order]
                text = Text(x, y, label, color=MUTED, verticalalignment=va, horizontalalignment=ha)
                axes.add_artist(text).set(transform=outside, clip_on=False)
                grid += [(value, end)[::order] for end in (0, 1, math.nan)]
        xs, ys = ([point[at] for point in grid] for at in (0, 1))
        lines = Line2D(xs, ys, color=GRID, linewidth=0.6, zorder=0.5)
        lines.set_transform(across)
        axes.add_artist(lines)
        if axis.get_label_text():
            axes.add_artist(axis.label).set_clip_on(False)
        axis.set_visible(False)


def draw(
    paint: Callable[[Figure], None], name: str, about: str, size: tuple[float, float], kind: str
) -> Markup:
    text = io.StringIO()
    with house_style(), warnings.catch_warnings():
        # The browser or the PDF engine picks the fonts, so matplotlib's do not matter.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=size, frameon=False)
        paint(figure)
        for plot in figure.axes:
            if plot.get_ylabel() or not plot.yaxis.get_visible():
                _with_plain_ticks(plot)
        FigureCanvasSVG(figure).print_svg(text, metadata={"Date": None})  # type: ignore[no-untyped-call]
    body = text.getvalue().split("</metadata>", 1)[1]

    def tidy_tag(tag: re.Match[str]) -> str:
        tidy = re.sub(r'^<g id="[^"]*"', "<g", tag[0])
        tidy = re.sub(r'( id="|href="#|url\(#)', rf"\1{name}-", tidy)
        tidy = re.sub(r"font(-family)?: [^;\"]*sans-serif", "font-size: 8px", tidy)
        tidy = re.sub(r' transform="rotate\(-?0 [^"]*"', "", tidy)
        return " ".join(re.sub(r"(\.\d\d)\d+", r"\1", tidy).split())

    body = re.sub(r"<style.*?</style>", "", body, flags=re.DOTALL)  # it would style the whole page
    body = re.sub(r">\s+<", "><", re.sub(r"<[^>]+>", tidy_tag, body))
    width, height = (round(72 * inches, 2) for inches in size)
    # Chromium shows Hangul in an inline SVG only if a Korean font comes first.
    fonts = (KOREAN_FONTS if re.search("[가-힣]", body) else "") + FONTS
    # Where the axes lie and what they span, for the script that moves a marker over them.
    axes = figure.axes[0]
    box = axes.get_position()
    frame = (box.x0 * width, box.x1 * width, (1 - box.y0) * height, (1 - box.y1) * height)
    mapping = " ".join(f"{end:.9g}" for end in (*frame, *axes.get_xlim(), *axes.get_ylim()))
    return Markup(
        f'<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'viewBox="0 0 {width} {height}" role="img" aria-label="{escape(about)}" '
        f'data-plot="{kind}" data-axes="{mapping}" '
        f'font-family="{fonts}" stroke-linejoin="round">{body.strip()}'
    )
