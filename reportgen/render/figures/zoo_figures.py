"""The figures of a leaderboard."""

import itertools
from collections import defaultdict
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator
from matplotlib.transforms import Bbox

from reportgen.errors import printable
from reportgen.render.figures.canvas import as_percent, one_plot
from reportgen.render.figures.curve_figures import (
    HALF_WIDTH,
    CurveFigures,
    ring,
)
from reportgen.render.figures.drawing import Drawing
from reportgen.render.figures.palette import INK, MUTED, PALE
from reportgen.render.text.shortening import kept_apart, shortened
from reportgen.render.text.zoo.facts import FactPlot, Point, amount

_FACT_HEIGHT = 2.4  # inches
_WIDE_RANGE = 20  # times; beyond it the cheap models would crowd against the axis
_MOST_NAMED = 15  # and as many get their intervals
_NAME_SIZE, _GAP = 7.2, 5.5  # points; a phone shows that at 10 px


class ZooFigures(CurveFigures):
    def against_fact(self, plot: FactPlot, key: str, title: str) -> Drawing:
        points = plot.points

        def paint(figure: Figure) -> None:
            axes = one_plot(figure, printable(shortened(plot.fact)), title)
            _scale_x_axis(axes, [point.amount for point in points])
            for point in points[:_MOST_NAMED]:
                low, high = point.model.estimate.low, point.model.estimate.high
                if low is not None and high is not None:
                    axes.plot((point.amount, point.amount), (low, high), color=PALE, linewidth=0.6)
            alike = defaultdict(list)  # one call for each look, since a zoo may have thousands
            for point in points:
                alike[self._colour(point.model.name), point.model.is_tied].append(_place(point))
            for (colour, is_tied), places in alike.items():
                face = colour if is_tied else "white"
                axes.plot(
                    *zip(*places, strict=True),
                    "o",
                    color=colour,
                    markerfacecolor=face,
                    markersize=4.5,
                )
            for point in points:
                if point.model.is_chosen:
                    ring(axes, *_place(point))
            if self.words.metric_info[key].percent:
                as_percent(axes.yaxis)
            _name_points(axes, points)

        return self._draw("against_fact", paint, (HALF_WIDTH, _FACT_HEIGHT))


def _place(point: Point) -> tuple[float, float]:
    return point.amount, point.model.estimate.value or 0.0


def _scale_x_axis(axes: Axes, amounts: Sequence[float]) -> None:
    if 0 < _WIDE_RANGE * min(amounts) < max(amounts):
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(numticks=6))
        axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: amount(value, brief=True)))
    axes.margins(x=0.08)


def _name_points(axes: Axes, points: Sequence[Point]) -> None:
    """
    Names the points, the chosen and the best first. A name that would cover anything is left out.
    """
    axes.autoscale_view()
    to_points = 72 / axes.figure.dpi
    frame = Bbox(axes.bbox.get_points() * to_points)
    centres = axes.transData.transform([_place(point) for point in points]) * to_points
    dots = [Bbox.from_bounds(x - 2.5, y - 2.5, 5, 5) for x, y in centres]
    names: list[Bbox] = []
    shorts = kept_apart([point.model.name for point in points], 18)
    order = sorted(range(len(points)), key=lambda at: not points[at].model.is_chosen)
    for at in order[:_MOST_NAMED]:
        text, (x, y) = printable(shorts[points[at].model.name]), centres[at]
        width = _NAME_SIZE * sum(0.56 if character.isascii() else 1 for character in text)
        sides = [
            *itertools.product((_GAP, -_GAP - width), (0, 5, -5)),
            (-width / 2, 8),
            (-width / 2, -8),
        ]
        boxes = [Bbox.from_bounds(x + dx, y + dy - 3.5, width, 7) for dx, dy in sides]
        fitting = [
            b for b in boxes if frame.x0 <= b.x0 and b.x1 <= frame.x1 + 8 and b.y1 <= frame.y1 + 4
        ]
        free = [box for box in fitting if not box.count_overlaps([*dots, *names])]
        if not free and (at == 0 or points[at].model.is_chosen):
            free = sorted(
                fitting, key=lambda box: (box.count_overlaps(names), box.count_overlaps(dots))
            )
        if free:
            names.append(box := free[0])
            align, edge = ("right", box.x1) if box.x1 < x else ("left", box.x0)
            axes.annotate(
                text,
                _place(points[at]),
                (edge - x, (box.y0 + box.y1) / 2 - y),
                textcoords="offset points",
                ha=align,
                va="center",
                fontsize=_NAME_SIZE,
                color=INK if points[at].model.is_tied else MUTED,
            )
