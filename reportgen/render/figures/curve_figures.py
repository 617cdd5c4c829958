"""The figures that a report and a leaderboard share. Legends and captions are the page's text."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reportgen.errors import printable
from reportgen.render.figures.canvas import REFERENCE, as_percent, label_rows, one_plot
from reportgen.render.figures.drawing import Drawing
from reportgen.render.figures.palette import INK, OUTCOMES, colour_of, line_style
from reportgen.render.text.captions import metrics_of
from reportgen.render.text.decision.field import RankedModel
from reportgen.render.text.metrics import MetricWording
from reportgen.render.text.shortening import kept_apart
from reportgen.results.estimates import Estimate
from reportgen.results.model import ClassResult, ModelResult

HALF_WIDTH, FULL_WIDTH, HEIGHT = 3.45, 7.1, 2.1  # inches
UNIT = (-0.02, 1.02)  # a margin, so that a line along 0 or 1 is not cut in half
_SQUARES = 40, 25  # across and down
_WIDEST_LABELS = 0.6  # of the figure
_FIRST_WIDE = 0x1100  # Hangul begins here, and Chinese and Japanese lie beyond it
Styled = Sequence[tuple[int, ModelResult | ClassResult]]  # each with the number of its line style


def _short_labels(labels: Sequence[str], longest: int) -> list[str]:
    text = "".join(labels)
    is_wide = sum(ord(character) > _FIRST_WIDE for character in text) > len(text) / 3
    shorts = kept_apart(labels, longest * 3 // 5 if is_wide else longest)
    return [printable(shorts[label]) for label in labels]


def style_among(index: int, among: Styled) -> dict[str, Any]:
    """Returns a line's colour, with its dashes only if there are several lines."""
    return line_style(index) if len(among) > 1 else {"color": colour_of(index)}


def mark(axes: Axes, x: float | None, y: float | None, colour: str, shape: str = "o") -> None:
    if x is not None and y is not None:
        axes.plot(
            x,
            y,
            shape,
            color=colour,
            markersize=6.5,
            markeredgecolor="white",
            zorder=5,
            clip_on=False,
        )


def ring(axes: Axes, x: float, y: float) -> None:
    """Marks the chosen model."""
    axes.plot(x, y, "o", color=INK, fillstyle="none", markersize=9)


class CurveFigures:
    def __init__(self, words: MetricWording, prefix: str, positions: Mapping[str, int]) -> None:
        """A model's position gives it its colour."""
        self.words, self._positions = words, positions
        self._names = (f"{prefix}{number}" for number in itertools.count(1))

    def _colour(self, model: str) -> str:
        return colour_of(self._positions[model])

    def _draw(
        self, key: str, paint: Callable[[Figure], None], size: tuple[float, float]
    ) -> Drawing:
        about = self.words.say(f"figure.{key}.title")
        return Drawing(paint, next(self._names), about, size, key)

    def _plot(self, key: str, paint: Callable[[Axes], None], percent: str) -> Drawing:
        def on_figure(figure: Figure) -> None:
            axes = one_plot(figure, *(self.words.say(f"figure.{key}.{axis}") for axis in "xy"))
            paint(axes)
            for axis in percent:
                as_percent(axes.xaxis if axis == "x" else axes.yaxis)

        return self._draw(key, on_figure, (HALF_WIDTH, HEIGHT))

    def precision_recall(self, items: Styled) -> Drawing:
        base_rates = {item.curve.precision[-1] for _, item in items if item.curve}

        def paint(axes: Axes) -> None:
            for index, item in items:
                assert item.curve
                style, curve = style_among(index, items), item.curve
                rate_colour = {"color": style["color"]} if len(base_rates) > 1 else {}
                axes.axhline(curve.precision[-1], **REFERENCE | rate_colour)
                # Rows before the first catch have no recall, and would draw a spike at zero.
                steps = [(r, p) for r, p in zip(curve.recall, curve.precision, strict=True) if r]
                axes.step(*zip((0, steps[0][1]), *steps, strict=True), where="pre", **style)
                recall, precision = (metrics_of(item)[key].value for key in ("recall", "precision"))
                mark(axes, recall, precision, style["color"])
            axes.set(xlim=UNIT, ylim=UNIT)

        return self._plot("precision_recall", paint, "xy")

    def roc(self, items: Styled) -> Drawing:
        def paint(axes: Axes) -> None:
            axes.plot((0, 1), (0, 1), **REFERENCE)
            for index, item in items:
                assert item.curve
                style = style_among(index, items)
                axes.plot((0, *item.curve.false_positive_rate), (0, *item.curve.recall), **style)
                cleared = metrics_of(item)["specificity"].value
                alarmed = None if cleared is None else 1 - cleared
                mark(axes, alarmed, metrics_of(item)["recall"].value, style["color"])
            axes.set(xlim=UNIT, ylim=UNIT)

        return self._plot("roc", paint, "xy")

    def cases(self, panels: Mapping[str, Sequence[int]]) -> Drawing:
        """Returns a thousand squares in each panel: so many of each outcome, from the top left."""
        across, down = _SQUARES
        width = HALF_WIDTH / 2 - 0.05 if len(panels) > 1 else 0.8 * HALF_WIDTH
        plot, title = width * down / across, 0.2 * (len(panels) > 1)

        def paint(figure: Figure) -> None:
            for at, (name, counts) in enumerate(panels.items()):
                left = at * (1 - width / HALF_WIDTH)
                box = (left, 0, width / HALF_WIDTH, plot / (plot + title))
                axes = figure.add_axes(box, xlim=(0, across), ylim=(down, 0))
                # Each outcome is painted over those after it, from the first square to its last.
                ends = list(itertools.accumulate(counts))
                for end, colour in reversed([*zip(ends, OUTCOMES, strict=True)]):
                    row, column = divmod(end, across)
                    xs, ys = (
                        (0, across, across, column, column, 0),
                        (0, 0, row, row, row + 1, row + 1),
                    )
                    axes.fill(xs, ys, colour, linewidth=0)
                grid = [
                    *((x, y) for x in range(1, across) for y in (0, down, math.nan)),
                    *((x, y) for y in range(1, down) for x in (0, across, math.nan)),
                ]
                axes.plot(*zip(*grid, strict=True), color="white", linewidth=0.5)
                axes.set_title(printable(name) if title else "", y=1.0, loc="left", pad=3)
                axes.set_axis_off()

        return self._draw("cases", paint, (HALF_WIDTH, plot + title))

    def standings(
        self,
        models: Sequence[RankedModel],
        key: str,
        title: str,
        baseline: float | None,
        narrow: bool = False,
    ) -> Drawing:
        def paint(figure: Figure) -> None:
            (axes,) = rows_of_labels(figure, [model.name for model in models], [title])
            for row, model in enumerate(models):
                draw_intervals(axes, {row: model.estimate}, self._colour(model.name), model.is_tied)
                if model.is_chosen:
                    ring(axes, model.estimate.value or 0.0, row)
            # A far-off baseline would squeeze the leaders together; the table still shows it.
            low, high = axes.get_xlim()
            if baseline is not None and 2 * low - high < baseline < 2 * high - low:
                axes.axvline(baseline, **REFERENCE)
            axes.locator_params(axis="x", nbins=3 if narrow else 8)
            if self.words.metric_info[key].percent:
                as_percent(axes.xaxis, 3 if narrow else 5)

        # Many rows stand closer, so that they still fit on a first page.
        height = 0.5 + min(0.18 * len(models), 0.35 + 0.11 * len(models))
        return self._draw("standings", paint, (HALF_WIDTH if narrow else FULL_WIDTH, height))


def draw_intervals(
    axes: Axes, by_row: dict[int, Estimate], colour: str, filled: bool, offset: float = 0
) -> None:
    rows = [row for row, item in by_row.items() if item.value is not None]
    if not rows:
        return
    lows, values, highs = (
        [getattr(by_row[r], end) for r in rows] for end in ("low", "value", "high")
    )
    heights = [row + offset for row in rows]
    axes.hlines(heights, lows, highs, colour, linewidth=1.2)
    axes.plot(
        values,
        heights,
        "o",
        color=colour,
        markerfacecolor=colour if filled else "white",
        markersize=4.5,
    )


def rows_of_labels(figure: Figure, labels: Sequence[str], titles: Sequence[str]) -> list[Axes]:
    """Returns a panel for each title, with a row for each label. The first panel names the rows."""
    stretch = FULL_WIDTH / figure.get_figwidth()
    shown = _short_labels(labels, 28 if stretch == 1 else 20)
    widest = max(
        sum(1.8 if ord(character) > _FIRST_WIDE else 1 for character in text) for text in shown
    )
    left, height = min(0.02 + 0.0095 * widest * stretch, _WIDEST_LABELS), figure.get_figheight()
    width = (0.99 - left) / len(titles)
    panels = []
    for position, title in enumerate(titles):
        box = (left + position * width, 0.22 / height, width - 0.035, 1 - 0.44 / height)
        axes = figure.add_axes(box, ylim=(len(labels) - 0.5, -0.5))
        axes.set_title(title, y=1.0)
        label_rows(axes, shown if position == 0 else [])
        panels.append(axes)
    return panels
