"""The look of every figure, and its way into the page as SVG."""

import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from markupsafe import Markup, escape
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from reportgen.interpreter import GLOBAL_STATE_LOCK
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


def as_percent(axis: Any, ticks: int = 5) -> None:
    axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{abs(round(100 * value, 6)):g}%"))


def one_plot(figure: Figure, x_label: str, y_label: str) -> Axes:
    """Returns labelled axes with fixed margins, since automatic layout doubles the time to draw."""
    axes = figure.add_axes((0.165, 0.185, 0.795, 0.785), xlabel=x_label, ylabel=y_label)
    axes.xaxis.set_label_coords(0.5, -0.135)
    axes.yaxis.set_label_coords(-0.155, 0.5)
    axes.locator_params(nbins=5)
    return axes


def label_rows(axes: Axes, labels: Sequence[str]) -> None:
    """Names each row on the vertical axis, which then has no grid."""
    axes.set_yticks(range(len(labels)), labels, color=INK)
    axes.grid(axis="y", visible=False)


@contextmanager
def house_style() -> Iterator[None]:
    """Applies reportgen's style, one thread at a time: matplotlib has one for the whole process."""
    with GLOBAL_STATE_LOCK, matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        yield


def draw(
    paint: Callable[[Figure], None], name: str, about: str, size: tuple[float, float], kind: str
) -> Markup:
    """Returns the figure that `paint` fills, as an SVG element that can stand inside a page."""
    text = io.StringIO()
    with house_style(), warnings.catch_warnings():
        # The browser or the PDF engine picks the fonts, so matplotlib's do not matter.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=size, frameon=False)
        paint(figure)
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
