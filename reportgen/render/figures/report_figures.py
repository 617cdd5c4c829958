"""A report's own figures. They draw what the evaluation holds, and compute nothing."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reportgen.errors import printable
from reportgen.render.figures.canvas import REFERENCE, as_percent
from reportgen.render.figures.curve_figures import (
    FULL_WIDTH,
    UNIT,
    CurveFigures,
    draw_intervals,
    mark,
    rows_of_labels,
    style_among,
)
from reportgen.render.figures.drawing import Drawing
from reportgen.render.figures.palette import GRID, INK, MUTED, PALE, colour_of
from reportgen.render.text.captions import is_rare
from reportgen.render.text.decision.history import Series
from reportgen.render.text.metrics import MetricWording
from reportgen.results.answers import Handover
from reportgen.results.decisions import Calibration
from reportgen.results.estimates import Estimate, Metrics
from reportgen.results.evaluation import Evaluation
from reportgen.results.model import ClassResult, ModelResult
from reportgen.results.parts import Slice

_DOTTED: dict[str, Any] = REFERENCE | {"dashes": (1, 2)}
# Below this base rate a gain curve rises at once, so only its start is drawn.
_RARE_FOR_GAIN, _START_OF_GAIN = 0.05, 0.2
_DEAREST_DRAWN = 4  # in times the cheaper constant policy; a dearer one would flatten the curve
_USEFUL_BENEFIT = 0.1  # of a perfect model's
_BAND = 0.8  # of a data set's row, over which its models are spread
_PANELS_IN_A_LINE, _ENDS = 3, ("value", "low", "high")


def _in_sequence(
    axes: Axes, title: str, estimates: Sequence[Estimate], ends: tuple[str, str], colour: str
) -> None:
    """Draws values one after another with their intervals, and names the first and the last."""
    axes.set_title(printable(title), y=1.0)
    axes.set_xlim(-0.6, len(estimates) - 0.4)
    known = {x: item for x, item in enumerate(estimates) if item.value is not None}
    values, lows, highs = ([getattr(item, end) for item in known.values()] for end in _ENDS)
    if None not in lows:
        axes.vlines(list(known), lows, highs, colour, linewidth=0.9, alpha=0.55)
    axes.plot(list(known), values, "o-", color=colour, markersize=3, linewidth=0.9)
    axes.set_xticks([0, len(estimates) - 1], list(map(printable, ends)))
    first, last = axes.get_xticklabels()
    first.set_horizontalalignment("left")
    last.set_horizontalalignment("right")
    axes.grid(axis="x", visible=False)
    axes.locator_params(axis="y", nbins=4)


class ReportFigures(CurveFigures):
    def __init__(self, evaluation: Evaluation, words: MetricWording) -> None:
        super().__init__(words, "f", {model.name: at for at, model in enumerate(evaluation.models)})
        self.evaluation = evaluation

    def _threshold_axis(self, axes: Axes, model: ModelResult) -> None:
        assert model.distribution
        advised = point.threshold if (point := model.recommendation.point) else None
        edges = model.distribution.edges
        if model.threshold is not None:
            axes.axvline(model.threshold, color=INK, linewidth=0.9)
        if advised is not None:
            axes.axvline(advised, color=INK, linewidth=0.9, dashes=(4, 2))
        # A threshold beyond every score would squeeze them into a corner; the caption gives it.
        margin = 0.02 * (edges[-1] - edges[0])
        axes.set_xlim(edges[0] - margin, edges[-1] + margin)

    def threshold_styles(self, index: int) -> dict[str, dict[str, Any]]:
        """
        Returns each line's style. They keep to the model's hue: another would read as a rival's.
        """
        colour = colour_of(index)
        return {
            "precision": {"color": colour},
            "recall": {"color": colour, "dashes": (4, 1.8)},
            "f1": {"color": MUTED, "dashes": (1, 1.2)},
        }

    def by_threshold(self, index: int, model: ModelResult) -> Drawing:
        def paint(axes: Axes) -> None:
            assert model.curve
            curve = model.curve
            for key, style in self.threshold_styles(index).items():
                axes.step(curve.thresholds, getattr(curve, key), where="post", **style)
            self._threshold_axis(axes, model)
            axes.set_ylim(UNIT)

        return self._plot("by_threshold", paint, "y")

    def distribution(self, index: int, model: ModelResult) -> Drawing:
        def paint(axes: Axes) -> None:
            scores = model.distribution
            assert scores
            axes.stairs(scores.positive, scores.edges, fill=True, color=colour_of(index))
            axes.stairs([-share for share in scores.negative], scores.edges, fill=True, color=PALE)
            axes.axhline(0, color=MUTED, linewidth=0.6)
            self._threshold_axis(axes, model)

        return self._plot("distribution", paint, "y")

    def cost(self, index: int, model: ModelResult) -> Drawing:
        def paint(axes: Axes) -> None:
            assert model.curve and model.cost_curve
            costs = model.cost_curve
            axes.axhline(costs.flag_nobody, **REFERENCE)
            axes.axhline(costs.flag_everybody, **_DOTTED)
            axes.step(model.curve.thresholds, costs.cost, where="post", color=colour_of(index))
            self._threshold_axis(axes, model)
            cheaper, dearer = sorted((costs.flag_nobody, costs.flag_everybody))
            fits = dearer <= _DEAREST_DRAWN * cheaper or not cheaper
            top = (dearer if fits else 2 * cheaper) * 1.1
            axes.set_ylim(0, top)

        return self._plot("cost", paint, "")

    def gain(self, index: int, model: ModelResult) -> Drawing:
        def paint(axes: Axes) -> None:
            assert model.curve
            axes.plot((0, 1), (0, 1), **REFERENCE)
            colour = colour_of(index)
            axes.plot((0, *model.curve.flagged), (0, *model.curve.recall), color=colour)
            for level in model.capacity:
                mark(axes, level.flagged, level.metrics["recall"].value, colour)
            is_steep = (self.evaluation.data.base_rate or 1) < _RARE_FOR_GAIN
            reach = _START_OF_GAIN if is_steep else 1.0
            axes.set(xlim=(-0.02 * reach, 1.02 * reach), ylim=UNIT)

        return self._plot("gain", paint, "xy")

    def handover(self, index: int, handover: Handover) -> Drawing:
        def paint(axes: Axes) -> None:
            colour, lowest = colour_of(index), min(handover.accuracy)
            axes.plot(handover.decided, handover.accuracy, color=colour)
            for cut in handover.cuts:
                if cut.confidence is not None:
                    mark(axes, cut.decided_rate.value, cut.decided_accuracy.value, colour)
                    lowest = min(lowest, cut.decided_accuracy.value or lowest)
            margin = max(0.001, 0.08 * (1 - lowest))
            axes.set(xlim=UNIT, ylim=(lowest - margin, 1 + margin / 2))

        return self._plot("handover", paint, "xy")

    def reliability(self, index: int, calibration: Calibration) -> Drawing:
        def paint(axes: Axes) -> None:
            predicted = [item.predicted for item in calibration.bins]
            observed = [item.observed for item in calibration.bins]
            colour = colour_of(index)
            top = min(1.0, 1.1 * max(1e-4, *predicted, *(item.high or 0 for item in observed)))
            axes.plot((0, top), (0, top), **REFERENCE)
            axes.vlines(
                predicted,
                [o.low or 0 for o in observed],
                [o.high or 0 for o in observed],
                colour,
                linewidth=0.9,
            )
            values = [item.value or 0 for item in observed]
            axes.plot(
                predicted, values, "o-", color=colour, markersize=3.5, linewidth=0.9, clip_on=False
            )
            if is_rare(calibration):
                # A square-root scale spreads out the small probabilities, and still shows zero.
                root = (lambda x: abs(x) ** 0.5, lambda x: x**2)
                axes.set_xscale("function", functions=root)
                axes.set_yscale("function", functions=root)
            axes.set(xlim=(0, top), ylim=(0, top))
            for axis in (axes.xaxis, axes.yaxis):
                as_percent(axis)
                if is_rare(calibration):
                    axis.set_ticks(
                        [0, *sorted({float(f"{top * s:.1g}") for s in (0.015, 0.1, 0.3, 0.7)})]
                    )

        return self._plot("reliability", paint, "")

    def net_benefit(self, items: Sequence[tuple[int, ModelResult]]) -> Drawing:
        """Returns the decision curves, up to the risk from which no model is worth much."""

        def paint(axes: Axes) -> None:
            best = self.evaluation.data.base_rate or 1
            useful = [2 * best]
            axes.axhline(0, **REFERENCE)
            for index, model in items:
                curve = model.decision_curve
                assert curve
                axes.plot(curve.thresholds, curve.net_benefit, **style_among(index, items))
                points = zip(curve.thresholds, curve.net_benefit, strict=True)
                useful += [risk for risk, benefit in points if benefit >= _USEFUL_BENEFIT * best]
            assert curve
            axes.plot(curve.thresholds, curve.flag_everybody, **_DOTTED)
            reach = min(1.0, 1.1 * max(useful))
            axes.set(xlim=(-0.02 * reach, 1.02 * reach), ylim=(-0.25 * best, 1.08 * best))

        return self._plot("net_benefit", paint, "x")

    def class_scores(self, items: Sequence[tuple[int, ClassResult]]) -> Drawing:
        def paint(figure: Figure) -> None:
            (axes,) = rows_of_labels(figure, [item.label for _, item in items], [""])
            for row, (index, item) in enumerate(items):
                scores = item.distribution
                assert scores
                sides = (
                    (row - 0.17, scores.positive_percentiles, colour_of(index)),
                    (row + 0.17, scores.negative_percentiles, PALE),
                )
                for y, (low, lower, median, upper, high), colour in sides:
                    axes.hlines([y, y], [low, lower], [high, upper], colour, linewidth=[0.9, 4])
                    axes.plot(median, y, "o", color=colour, markersize=5, markeredgecolor="white")

        return self._draw("class_scores", paint, (FULL_WIDTH, 0.45 + 0.26 * len(items)))

    def slices(
        self, index: int, model: ModelResult, chosen: Sequence[Slice], keys: Sequence[str]
    ) -> Drawing:
        def paint(figure: Figure) -> None:
            labels = [self.words.say.where(item.where) for item in chosen]
            panels = rows_of_labels(figure, labels, [self.words.metric_name(key) for key in keys])
            colour = colour_of(index)
            for axes, key in zip(panels, keys, strict=True):
                if (overall := model.shown_metrics[key].value) is not None:
                    axes.axvline(overall, **REFERENCE)
                for small in (False, True):
                    by_row = {r: s.metrics[key] for r, s in enumerate(chosen) if s.small == small}
                    draw_intervals(axes, by_row, PALE if small else colour, filled=not small)
                axes.locator_params(axis="x", nbins=3)
                if self.evaluation.metric_info[key].percent:
                    as_percent(axes.xaxis, 4)

        return self._draw("slices", paint, (FULL_WIDTH, 0.5 + 0.2 * len(chosen)))

    def periods(self, index: int, model: ModelResult, keys: Sequence[str]) -> Drawing:
        """Returns a panel for each metric, and one for the base rate."""
        periods, colour = model.periods, colour_of(index)
        series = {self.words.metric_name(key): [p.metrics[key] for p in periods] for key in keys}
        is_percent = [self.evaluation.metric_info[key].percent for key in keys] + [True]
        if rates := [p.base_rate_interval for p in periods if p.base_rate_interval]:
            series[self.words.say("time.base-rate-name")] = rates
        lines = -(-len(series) // _PANELS_IN_A_LINE)

        def paint(figure: Figure) -> None:
            for at, (title, estimates) in enumerate(series.items()):
                line, column = divmod(at, _PANELS_IN_A_LINE)
                box = (0.055 + column / 3, (lines - line - 0.84) / lines, 0.265, 0.68 / lines)
                axes = figure.add_axes(box)
                _in_sequence(axes, title, estimates, (periods[0].label, periods[-1].label), colour)
                if is_percent[at]:  # from 0, so that a wobble does not look like a fall
                    highest = max(0.001, *(item.high or 0 for item in estimates))
                    axes.set_ylim(0, min(1.02, 1.1 * highest))
                    as_percent(axes.yaxis, 4)

        return self._draw("periods", paint, (FULL_WIDTH, 1.45 * lines))

    def history(self, panels: Sequence[Series], first: str, last: str) -> Drawing:
        """Returns a panel for each figure over the releases, with the limits that the rules set."""

        def paint(figure: Figure) -> None:
            for at, (title, key, estimates, limits) in enumerate(panels):
                axes = figure.add_axes((0.055 + at / 3, 0.17, 0.265, 0.64))
                title = self.words.say.shortened(title, 40)
                _in_sequence(axes, title, estimates, (first, last), colour_of(0))
                for limit in limits:
                    axes.axhline(limit, **REFERENCE)
                axes.margins(y=0.12)
                if self.evaluation.metric_info[key].percent:
                    as_percent(axes.yaxis, 4)

        return self._draw("history", paint, (FULL_WIDTH, 1.05))

    def datasets(
        self,
        chosen: Sequence[Evaluation],
        series: Sequence[dict[int, Metrics]],
        keys: Sequence[str],
    ) -> Drawing:
        """Returns a row for each data set, and within it a point for each model that has one."""
        is_training = [item.data.stage == "training" for item in chosen]

        def paint(figure: Figure) -> None:
            labels = [item.data.name or "" for item in chosen]
            panels = rows_of_labels(figure, labels, [self.words.metric_name(key) for key in keys])
            for axes, key in zip(panels, keys, strict=True):
                for index, metrics in enumerate(series):
                    offset = _BAND * ((index + 0.5) / len(series) - 0.5)
                    for hollow in (False, True):
                        by_row = {r: m[key] for r, m in metrics.items() if is_training[r] == hollow}
                        draw_intervals(axes, by_row, colour_of(index), not hollow, offset)
                for row in range(1, len(chosen)):
                    axes.axhline(row - 0.5, color=GRID, linewidth=0.6)
                axes.locator_params(axis="x", nbins=3)
                if self.evaluation.metric_info[key].percent:
                    as_percent(axes.xaxis, 4)

        height = 0.5 + (0.07 + 0.1 * len(series)) * len(chosen)
        return self._draw("datasets", paint, (FULL_WIDTH, height))
