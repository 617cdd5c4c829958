"""What is said under each figure. A claim comes with its interval, or is of these rows alone."""

from collections.abc import Sequence

from reportgen.render.text.catalogue import sentences
from reportgen.render.text.metrics import MetricWording
from reportgen.results.decisions import Calibration, DecisionCurve, Distribution
from reportgen.results.estimates import Metrics
from reportgen.results.model import ClassResult, ModelResult
from reportgen.results.parts import Slice

Curved = ModelResult | ClassResult
_MEDIAN = 2  # its place among a distribution's five percentiles
_RARE = 0.1  # below this base rate most probabilities would crowd into a corner of the plot


def is_rare(calibration: Calibration) -> bool:
    """True if the reliability plot stretches its axes near zero."""
    return calibration.observed < _RARE


def name_of(item: Curved) -> str:
    return item.name if isinstance(item, ModelResult) else item.label


def metrics_of(item: Curved) -> Metrics:
    """Returns the metrics that go with its curve: where a model has runs, the shown one's."""
    return item.shown_metrics if isinstance(item, ModelResult) else item.metrics


class CaptionWording(MetricWording):
    """Captions. They need no evaluation, so that a leaderboard can use them too."""

    def precision_recall(self, model: ModelResult) -> str:
        assert model.landmarks
        area = self.with_interval("average_precision", model.shown_metrics["average_precision"])
        lift = model.landmarks.average_precision_lift
        claim = "caption" if model.landmarks.lift_is_clear else "no-clear-lift"
        has_dot = model.shown_metrics["precision"].value is not None
        return sentences(
            self.say(f"figure.precision_recall.{claim}", area=area, lift=lift),
            self.say("figure.precision_recall.dot") if has_dot else None,
        )

    def roc(self, model: ModelResult) -> str:
        area = model.shown_metrics["roc_auc"]
        return self.say(
            "figure.roc.caption", roc_auc=area, area=self.with_interval("roc_auc", area)
        )

    def overlaid(self, curves: Sequence[tuple[int, Curved]], key: str, legend: str) -> str:
        """The two ends of the metric `key` among several curves, and then the message `legend`."""
        if len(curves) < 2:
            return self.say(legend)
        order = sorted(
            (item for _, item in curves), key=lambda item: metrics_of(item)[key].value or 0
        )
        ends = self.say(
            "figure.ends",
            metric=self.metric_in_sentence(key),
            first=name_of(order[-1]),
            highest=self.with_interval(key, metrics_of(order[-1])[key]),
            last=name_of(order[0]),
            lowest=self.with_interval(key, metrics_of(order[0])[key]),
        )
        return sentences(ends, self.say(legend))

    def by_threshold(self, model: ModelResult) -> str:
        assert model.distribution
        say, edges, advised = self.say, model.distribution.edges, model.recommendation.point
        parts = [say("figure.by_threshold.caption")]
        if advised and model.threshold_from == "recommendation":
            return sentences(*parts, say("figure.by_threshold.in-force"))
        if (threshold := model.threshold) is not None:
            key = "current" if edges[0] <= threshold <= edges[-1] else "current-off-scale"
            parts.append(say(f"figure.by_threshold.{key}", threshold=model.threshold_text))
        if advised and advised.threshold is not None:
            parts.append(say("figure.by_threshold.recommended"))
        return sentences(*parts)

    def distribution(self, scores: Distribution) -> str:
        return self.say(
            "figure.distribution.caption",
            positive_median=scores.positive_percentiles[_MEDIAN],
            negative_median=scores.negative_percentiles[_MEDIAN],
        )

    def gain(self, model: ModelResult) -> str:
        level = model.capacity[-1]
        recall = self.with_interval("recall", level.metrics["recall"])
        return self.say("figure.gain.caption", flagged=level.flagged, recall=recall)

    def reliability(self, calibration: Calibration) -> str:
        top = calibration.bins[-1]
        observed = self.with_interval("precision", top.observed)  # a share of rows, as that is
        figures = {"predicted": top.predicted, "observed": observed}
        return sentences(
            self.say("figure.reliability.caption", **figures),
            self.say("figure.reliability.stretched") if is_rare(calibration) else None,
        )

    def net_benefit(self, curve: DecisionCurve) -> str:
        if not curve.helps:
            return self.say("figure.net_benefit.never-helps")
        key = "figure.net_benefit.caption" if curve.tested else "figure.net_benefit.untested"
        return self.say(key, low=curve.helps[0], high=curve.helps[1])

    def class_scores(self, classes: Sequence[tuple[int, ClassResult]]) -> str:
        medians = {
            item.label: item.distribution.positive_percentiles[_MEDIAN]
            for _, item in classes
            if item.distribution
        }
        label = min(medians, key=lambda label: medians[label])
        return self.say("figure.class_scores.caption", label=label, median=medians[label])

    def slices(self, drawn: Sequence[Slice], key: str) -> str:
        """
        Returns a caption that names the lowest slice in `key`, among those that are not small.
        """
        judged = [item for item in drawn if not item.small and item.metrics[key].value is not None]
        parts = []
        if judged:
            lowest = min(judged, key=lambda item: item.metrics[key].value or 0)
            name, value = self.metric_in_sentence(key), self.with_interval(key, lowest.metrics[key])
            parts = [self.say("figure.slices.lowest", metric=name, value=value, where=lowest.where)]
        parts.append(self.say("figure.slices.caption"))
        if any(item.small for item in drawn):
            parts.append(self.say("figure.slices.small"))
        return sentences(*parts)

    def standings(self, shown: int, total: int, key: str = "caption") -> str:
        capped = self.say("figure.standings.capped", shown=shown, total=total)
        return sentences(self.say(f"figure.standings.{key}"), capped if shown < total else None)
