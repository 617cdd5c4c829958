"""A series of releases: each one's advice, threshold and figures."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reportgen.render.text import numbers
from reportgen.render.text.catalogue import sentences
from reportgen.render.text.decision.gate import GateWording
from reportgen.results.estimates import Estimate
from reportgen.results.judgement import Advice, PastRelease

ADVICE_TONES = {"ship": "low", "trade": "warning", "unclear": "unknown", "hold": "critical"}
_MOST_PAST = 7  # columns beside the present one
_MOST_GATED, _MOST_PANELS, _FEWEST_DRAWN = 6, 3, 3
_ABSENT = Estimate(value=None)


class Series(NamedTuple):
    """One figure in each release."""

    title: str
    key: str
    estimates: Sequence[Estimate]
    limits: Sequence[float] = ()


class HistoryWording(GateWording):
    @property
    def _listed(self) -> Sequence[PastRelease]:
        """The past releases that get a column. The first stays, since a slide starts far back."""
        every = self.evaluation.history
        return every if len(every) <= _MOST_PAST else (every[0], *every[1 - _MOST_PAST :])

    def releases(self) -> list[tuple[str, str]]:
        """Returns the name and the date of each column."""
        today = self.evaluation.judged_models[0].name, self.evaluation.date
        return [*((item.name, item.date) for item in self._listed), today]

    def advice(self) -> list[tuple[str, str]]:
        """Returns each one's advice with its tone. The oldest reports have none."""
        release = self.evaluation.release
        given: list[Advice | None] = [item.advice for item in self._listed]
        given.append(release.advice if release else None)
        return [(self.say(f"history.{a}"), ADVICE_TONES[a]) if a else ("", "") for a in given]

    def rows(self) -> Iterator[tuple[str, list[str]]]:
        """Yields any thresholds, what the rules judge, and the metrics that decide."""
        model = self.evaluation.judged_models[0]
        if {model.threshold, *(item.threshold for item in self._listed)} != {None}:
            earlier = [
                ""
                if item.threshold is None
                else item.threshold_text or numbers.exact(item.threshold)
                for item in self._listed
            ]
            yield self.say("history.threshold"), [*earlier, self.threshold_today(model)]
        for title, key, estimates, _ in self._series(self._listed):
            yield title, ["" if item.value is None else self.value(key, item) for item in estimates]

    def _series(self, past: Sequence[PastRelease]) -> Iterator[Series]:
        evaluation, gated = self.evaluation, self.evaluation.gated[:_MOST_GATED]
        for item in gated:
            title = self.subject(item.metric, item.scope, item.dataset)
            title = self.say("history.worst", subject=title) if "*" in item.subject else title
            estimates = [*(own.gated.get(item.subject, _ABSENT) for own in past), item.estimate]
            yield Series(title, item.metric, estimates, item.limits)
        for key in past[0].metrics:
            if all(item.subject != key for item in gated):
                figures = [*(own.metrics for own in past), evaluation.judged_models[0].metrics]
                yield Series(self.metric_name(key), key, [own[key] for own in figures])

    def panels(self) -> list[Series]:
        """Returns the first few series that are long enough to draw, with every release in them."""
        known = (
            series
            for series in self._series(self.evaluation.history)
            if sum(item.value is not None for item in series.estimates) >= _FEWEST_DRAWN
        )
        return list(known)[:_MOST_PANELS]

    def ends(self) -> tuple[str, str]:
        (first, _), *_, (last, _) = self.releases()
        return self.say.shortened(first, 14), self.say.shortened(last, 14)

    def caption(self) -> str:
        has_limits = any(panel.limits for panel in self.panels())
        return sentences(
            self.say("figure.history.caption"), self.say("figure.history.limits") * has_limits
        )

    def note(self) -> str:
        every = self.evaluation.history
        left_out = len(every) - len(self._listed)
        return sentences(
            self.say("history.left-out", count=left_out) if left_out else None,
            self.say("history.other-data") if any(p.data == "different" for p in every) else None,
        )
