"""Where a model fails: the subgroups that a search found, its periods, and parity."""

from collections.abc import Iterator, Sequence
from functools import reduce

from reportgen.render.text import numbers
from reportgen.render.text.catalogue import sentences
from reportgen.render.text.wording import Wording
from reportgen.results.estimates import Estimate
from reportgen.results.model import Finding, ModelResult
from reportgen.results.parts import (
    MISSING,
    Condition,
    Parity,
    ParityGroup,
    Period,
    ScoreShift,
    Search,
    Shift,
    Trend,
    WeakGroup,
)

_SHARE = "recall"  # any metric that is written as a percentage
_MOST_FALLS, _MOST_PARITY_LINES = 3, 3


class PartWording(Wording):
    def in_brief(self, model: ModelResult, told: Sequence[Finding] = ()) -> Iterator[str]:
        """A line for each part, unless it would repeat a finding that is `told` in full nearby."""
        found = {finding.code for finding in told}
        if model.trend and "decay" not in found:
            yield self.over_time(model.trend, most=1)
        if model.search and "weak-subgroup" not in found:
            first = [item for item in model.weak_groups if not item.expected][:1]
            yield self.group(*first) if first else self.search_outcome(model)
        yield from map(self.parity, model.parity[:_MOST_PARITY_LINES])
        if rest := model.parity[_MOST_PARITY_LINES:]:
            yield self.say("parity.more", columns=[item.column for item in rest])

    def rate_name(self, metric: str, label: str | None) -> str:
        """
        Returns a rate's name as the subject of a sentence. Among many classes it names the class.
        """
        if metric == "recall" and self.evaluation.task != "binary":
            return self.say("parts.recall-of" if label else "parts.recall-of-all", label=label)
        return self.metric_name(metric)

    # The search

    def search_hint(self, columns: Sequence[str]) -> str | None:
        return self.say("search.hint", columns=columns) if columns else None

    def conditions(self, conditions: Sequence[Condition]) -> str:
        def in_words(item: Condition) -> str:
            if item.value is not None:
                key = "condition.missing" if item.value == MISSING else "condition.value"
            elif item.low is None or item.high is None:
                key = "condition.under" if item.low is None else "condition.from"
            else:
                key = "condition.between"
            return self.say(key, **dict(item))

        def both(first: str, second: str) -> str:
            return self.say("condition.both", first=first, second=second)

        return reduce(both, map(in_words, conditions))

    def group(self, item: WeakGroup) -> str:
        """Describes a weak subgroup: its gap, if the class does worse there, and its counts."""
        values = dict(item) | {"conditions": self.conditions(item.conditions)}
        values["name"] = self.rate_name(item.metric, item.label)
        gap = (item.inside.value or 0) - (item.outside.value or 0)
        has_gap = gap < 0 if item.metric == "recall" else gap > 0
        counts = "search.counts" if item.expected_missed is None else "search.counts-and-due"
        return sentences(
            self.say("search.group" if has_gap else "search.place", **values),
            self.say(counts, **values),
        )

    def search_outcome(self, model: ModelResult) -> str:
        search = model.search
        assert search
        if not search.tried:
            return self.say("search.too-few")
        hard = sum(bool(item.expected) for item in model.weak_groups)
        wrong = len(model.weak_groups) - hard
        key = "search.found" if wrong else "search.only-hard" if hard else "search.none"
        others = self.say("search.others-hard") if wrong and hard else None
        return sentences(self.say(key, tried=search.tried, groups=wrong), others)

    def search_scope(self, search: Search) -> str:
        reasons = dict.fromkeys(search.passed_over.values())
        left_out = (
            self.say(
                f"search.passed-over.{reason}",
                columns=[name for name, own in search.passed_over.items() if own == reason],
            )
            for reason in reasons
        )
        is_capped = search.paired_columns < len(search.columns)
        return sentences(
            self.say("search.columns", columns=search.columns),
            self.say("search.paired", count=search.paired_columns) if is_capped else None,
            self.say("search.classes", count=search.classes_left_out)
            if search.classes_left_out
            else None,
            *left_out,
            self.say("search.vouch") if {"id", "output"} & set(reasons) else None,
        )

    def breaks(self, model: ModelResult) -> str | None:
        """Says what the search for broken rows came to."""
        evaluation = self.evaluation
        if not (model.search and evaluation.baseline) or model is evaluation.baseline_model:
            return None
        if (tried := model.search.tried_for_breaks) is None:
            return self.say("search.breaks-unpaired")
        if not tried:
            return self.say("search.few-breaks")
        groups = sum(bool(change.conditions) for change in evaluation.churn[0].changes)
        key = "search.breaks" if groups else "search.no-breaks"
        return self.say(key, tried=tried, groups=groups)

    # Time

    def _span(self, ends: tuple[str, str]) -> str:
        first, last = ends
        return first if first == last else self.say("time.span", first=first, last=last)

    def shift(self, item: Shift, key: str) -> str:
        metric = item.metric if item.metric in self.metric_info else _SHARE
        return self.say(
            key,
            name=self.rate_name(metric, item.label),
            before=self.value(metric, item.before),
            after=self.value(metric, item.after),
            year_before=item.year_before and self.value(metric, item.year_before),
            early=self._span(item.early),
            late=self._span(item.late),
        )

    def _fall(self, item: Shift, first: Shift) -> str:
        key = "time.rises" if item.metric == "false_positive_rate" else "time.falls"
        is_alike = item is not first and (item.early, item.late) == (first.early, first.late)
        return self.shift(item, f"{key}-too" if is_alike else key)

    def over_time(self, trend: Trend, most: int = _MOST_FALLS) -> str:
        """The clear falls; or else that there is none, with a figure. Then what else moved."""
        falls = [item for item in trend.falls if item.is_clear]
        said = [self._fall(item, falls[0]) for item in falls[:most]]
        if not trend.falls:
            said = [self.say("time.untested")]
        elif falls:
            if falls[0].year_before:
                said.insert(1, self.shift(falls[0], "time.year-before"))
        elif season := next((item for item in trend.falls if item.is_seasonal), None):
            said = [self._fall(season, season), self.shift(season, "time.season")]
        else:
            telling = (self.evaluation.data.positive, None)
            shown = next((item for item in trend.falls if item.label in telling), trend.falls[0])
            said = [self.shift(shown, "time.steady")]
        if (base_rate := trend.base_rate) and base_rate.is_clear:
            key = "time.base-rate-too" if falls else "time.base-rate"
            if trend.may_lack_labels:
                said.insert(0, self.shift(base_rate, "time.late-labels"))
            else:
                said.append(self.shift(base_rate, key))
        return sentences(*said, self.shift_of_scores(trend))

    def shift_of_scores(self, trend: Trend) -> str | None:
        psi = trend.scores_shift
        return None if psi is None else self.say("time.scores-shift", psi=psi)

    def ranking_over_time(self, trend: Trend) -> Shift | None:
        return next((item for item in trend.falls if item.metric.startswith("roc_auc")), None)

    def under_periods(self, model: ModelResult) -> str:
        trend = model.trend
        assert trend
        undated = "time.withheld" if self.evaluation.data.min_group else "time.undated"
        has_shift = any(item.psi is not None for item in model.periods)
        return sentences(
            self.say(f"time.unit.{trend.unit}", column=trend.column),
            self.say(undated, rows=trend.undated) if trend.undated else None,
            self.say("time.psi") if has_shift else None,
            self.say("time.psi-mark") if any("†" in self.psi(p) for p in model.periods) else None,
        )

    def psi(self, item: Period | ScoreShift) -> str:
        if item.psi is None:
            return ""
        return numbers.decimal(item.psi) + (" †" if item.psi > (item.psi_by_luck or 0) else "")

    # Parity

    def _group(self, item: Parity, value: str | None) -> str:
        return self.say.where(next(group.where for group in item.groups if group.value == value))

    def _other(self, item: Parity) -> str:
        return next(own.label for own in self.evaluation.data.classes if own.label != item.selected)

    def parity(self, item: Parity) -> str:
        """How often each group gets the answer, how often it should, and whether errors differ."""
        ratio = item.metrics["demographic_parity_ratio"]
        if ratio.value is None:
            key = "parity.too-small" if ratio.reason == "one-group" else "parity.nobody"
            return self.say(key, column=item.column, selected=item.selected)
        ends = {"least": item.least_selected, "most": item.most_selected}
        said = self.say(
            "parity.ratio",
            **{end: self._group(item, value) for end, value in ends.items()},
            selected=item.selected,
            ratio=self.ratio(ratio),
            interval=self.ratio_interval(ratio),
        )
        luck = self.say("parity.luck") if (ratio.high or 0) >= 1 > ratio.value else None
        rates = {group.value: self.true_rate(item, group) for group in item.groups}
        least, most = (rates[value or ""] for value in ends.values())
        truth = None
        if most and item.least_selected != item.most_selected:
            times = numbers.ratio(least / most)
            truth = self.say("parity.true-rates", least=least, most=most, ratio=times)
        return sentences(said, luck, truth, self.parity_of_errors(item))

    def true_rate(self, item: Parity, group: ParityGroup) -> float:
        """Returns the share of the group whose truth is the answer that counts as a selection."""
        rate = group.base_rate or 0.0
        return rate if item.selected == self.evaluation.data.positive else 1 - rate

    def errors_differ(self, item: Parity) -> bool:
        return (item.metrics["equalised_odds_gap"].low or 0) > 0

    def parity_of_errors(self, item: Parity) -> str | None:
        gap = item.metrics["equalised_odds_gap"]
        if gap.value is None or not item.widest_in:
            return None
        points, least, most = (
            self._points(end or 0, gap) for end in (gap.value, gap.low, gap.high)
        )
        return self.say(
            "parity.errors-differ" if self.errors_differ(item) else "parity.errors-alike",
            column=item.column,
            name=self.metric_in_sentence(item.widest_in),
            points=points,
            least=least,
            most=most,
        )

    def parity_lead(self, item: Parity) -> str:
        reference = self._group(item, item.reference)
        return self.say(
            "parity.lead", selected=item.selected, other=self._other(item), reference=reference
        )

    def under_parity(self, item: Parity) -> str:
        has_missing = any(MISSING in group.where.values() for group in item.groups)
        return sentences(
            self.say("parity.small") if any(group.small for group in item.groups) else None,
            self.say("parity.missing") if has_missing else None,
            self.say("parity.no-verdict"),
        )

    def summary_meaning(self, key: str, item: Parity) -> str:
        return self.say(f"parity.meaning.{key}", selected=item.selected, other=self._other(item))

    def ratio(self, estimate: Estimate) -> str:
        return (
            self.say("page.undefined") if estimate.value is None else numbers.ratio(estimate.value)
        )

    def ratio_interval(self, estimate: Estimate) -> str:
        if estimate.low is None or estimate.high is None:
            return self.say(f"undefined.{estimate.reason}")
        low, high = numbers.ratio(estimate.low), numbers.ratio(estimate.high)
        return self.say("page.range", low=low, high=high)

    def _points(self, gap: float, of: Estimate) -> str:
        return numbers.change(gap, self.metric_info[_SHARE], numbers.interval_width(of)).lstrip("+")

    def beside_reference(self, group: ParityGroup, key: str) -> list[tuple[str, str]]:
        """Returns a group's ratio to the reference and its gap in points, with their intervals."""
        ratio, gap = group.ratios[key], group.differences[key]
        cells = [(self.ratio(ratio), "" if ratio.value is None else self.ratio_interval(ratio))]
        if gap.value is None:
            return [*cells, (self.say("page.undefined"), "")]
        return [*cells, self.signed(key, gap)]
