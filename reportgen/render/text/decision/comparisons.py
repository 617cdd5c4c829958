"""One model against another, or against its baseline."""

from collections.abc import Iterator, Sequence

from reportgen.render.text.catalogue import sentences
from reportgen.render.text.wording import Wording
from reportgen.results.estimates import Estimate
from reportgen.results.judgement import Change, Churn, Comparison
from reportgen.results.model import ModelResult

_MOST_NAMED_METRICS = 3
_IN_A_HEADING = 18  # characters of a name
_MOST_EXTRA_ROWS = 2  # enough to show what "worse" refers to, and keep notes on one page


class ComparisonWording(Wording):
    def heading(self, pair: Churn) -> str:
        return self.say("comparison.pair", model=pair.model, against=pair.against)

    def _compared(self, pair: Churn) -> dict[str, Comparison]:
        return {
            item.metric: item
            for item in self.evaluation.comparisons
            if (item.model, item.against) == (pair.model, pair.against)
            if item.primary or item.metric in self.evaluation.shown.table
        }

    def named(self, keys: Sequence[str]) -> str:
        """
        Returns a list of metrics, main ones first. The rest are not counted: many say the same.
        """
        ordered = sorted(keys, key=lambda key: key not in self.evaluation.shown.headline)
        names = list(map(self.metric_in_sentence, ordered[:_MOST_NAMED_METRICS]))
        if ordered[_MOST_NAMED_METRICS:]:
            return self.say("comparison.and-others", names=", ".join(names))
        if names[1:]:
            return self.say("comparison.and", first=", ".join(names[:-1]), last=names[-1])
        return "".join(names)

    def _by_verdict(self, items: Sequence[Comparison]) -> list[str]:
        verdicts = ("better", "worse", "too-close")
        return [self.named([i.metric for i in items if i.verdict == v]) for v in verdicts]

    def standing(self, pair: Churn) -> str:
        """Says how a model stands against another in the primary metrics, and then in the rest."""
        if self.evaluation.is_unchanged:
            return self.say("comparison.is-the-same", model=pair.model, against=pair.against)
        compared = list(self._compared(pair).values())
        primary = [item for item in compared if item.primary]
        better, worse, close = self._by_verdict(primary or compared)
        place = self._where_it_fell(pair)
        if worse:
            key = "comparison.is-mixed" if better else "comparison.is-worse"
        elif better:
            key = "comparison.is-better-but-fell" if place else "comparison.is-better"
        elif compared:
            key = "comparison.is-close-but-fell" if place else "comparison.is-close"
        else:
            key = "comparison.shares-nothing-but-fell" if place else "comparison.shares-nothing"
        names = {"model": pair.model, "against": pair.against, "place": place}
        said = self.say(key, better=better, worse=worse, close=close, **names)
        return sentences(said, self._detail([i for i in compared if primary and not i.primary]))

    def _detail(self, items: Sequence[Comparison]) -> str | None:
        """Names the secondary metrics that are worse. A gain is named only beside such a loss."""
        better, worse, _ = self._by_verdict(items)
        key = "comparison.detail-mixed" if better else "comparison.detail-worse"
        return self.say(key, better=better, worse=worse) if worse else None

    def unsettled(self, pair: Churn, keys: Sequence[str] | None = None) -> str:
        """
        Says what loss each of `keys` could hide. By default, each that the advice left unsaid.
        """
        release = self.evaluation.release
        is_here = release and release.dataset in (None, self.evaluation.data.name)
        told = release.metrics if release and is_here and release.reason == "noise" else ()
        parts = []
        for key, item in self._compared(pair).items():
            is_wanted = key not in told if keys is None else key in keys
            if is_wanted and item.unsettled and item.unsettled.possible_loss:
                loss = self.size(key, item.unsettled.possible_loss)
                name = self.metric_in_sentence(key)
                said = (
                    "comparison.wide-open"
                    if item.unsettled.is_wide_open
                    else "comparison.could-hide"
                )
                parts.append(self.say(said, loss=loss, metric=name))
                parts.append(self.to_settle(key, item.unsettled, item.difference))
        return sentences(*reversed(dict.fromkeys(reversed(parts))))  # what is said twice comes last

    def thresholds(self) -> str:
        """Returns a release's threshold and its baseline's, if they differ."""
        new, old = self.evaluation.judged_models[0], self.evaluation.baseline_model
        if not (old and self.evaluation.baseline and "threshold" in (new.decision, old.decision)):
            return ""
        own, theirs = ([m.threshold, *(c.threshold for c in m.classes)] for m in (new, old))
        now, then = map(self.threshold_today, (new, old))
        if set(own) == set(theirs) or not (now and then):
            return ""
        return self.say(
            "baseline.thresholds", now=now, then=then, baseline=self.evaluation.baseline.name
        )

    def _where_it_fell(self, pair: Churn) -> str | None:
        fallen = [change for change in pair.changes if change.regressed]
        if not fallen:
            return None
        place = self.place(fallen[0])
        return self.say("comparison.and-elsewhere", place=place) if fallen[1:] else place

    def turnover(self, pair: Churn) -> str:
        """Says how many rows were fixed and broken, or why that is unknown."""
        # A card has no advice on the release, which names the thresholds elsewhere.
        thresholds = self.thresholds() if self.evaluation.document == "card" else None
        if self.evaluation.is_unchanged:
            return ""
        if self.evaluation.baseline and self.evaluation.baseline.saved:
            return sentences(thresholds, self.say("baseline.unpaired"), self.over_runs(pair))
        if not pair.changes or pair.changes[0].fixed is None:
            return sentences(thresholds, self.over_runs(pair))
        key = "comparison.turnover" if self._is_a_release else "comparison.turnover-of-peers"
        names = {"model": pair.model, "against": pair.against}
        return sentences(thresholds, self.say(key, **names, **dict(pair.changes[0])))

    @property
    def _is_a_release(self) -> bool:
        return self.evaluation.baseline is not None

    def column(self, name: str, pair: Churn) -> str:
        """
        Returns a column's heading: old and new for a release, and otherwise the models' names.
        """
        if self._is_a_release:
            return self.say(f"column.{name}")
        model, against = (
            self.say.shortened(own, _IN_A_HEADING) for own in (pair.model, pair.against)
        )
        return self.say(f"peer.{name}", model=model, against=against)

    def over_runs(self, pair: Churn) -> str:
        with_runs = sum(model.runs is not None for model in self._models(pair))
        if not with_runs or self.evaluation.is_unchanged:
            return ""
        return self.say("runs.paired" if with_runs == 2 else "runs.paired-with-one")

    def _models(self, pair: Churn) -> tuple[ModelResult, ModelResult]:
        """Returns the new one and the old one."""
        by_name = {model.name: model for model in self.evaluation.models}
        return by_name[pair.model], self.evaluation.baseline_model or by_name[pair.against]

    def place(self, change: Change) -> str:
        if change.label is None:
            return self.say.where(change.where)
        key = "comparison.class-in-slice" if change.where else "comparison.class"
        return self.say(key, label=change.label, where=change.where)

    def metric_changes(self, pair: Churn) -> Iterator[tuple[str, str, str, Comparison | None]]:
        """Yields each main metric's old and new value, and others' if only they are worse."""
        evaluation, compared = self.evaluation, self._compared(pair)
        new, old = self._models(pair)
        keys = [
            *evaluation.shown.headline,
            *(["expected_cost"] if "expected_cost" in new.metrics else []),
        ]
        keys += [key for key, item in compared.items() if item.primary and key not in keys]
        worse = [key for key, item in compared.items() if item.verdict == "worse"]
        if set(worse).isdisjoint(keys):
            keys += worse[:_MOST_EXTRA_ROWS]
        keys.sort(key=lambda key: not (key in compared and compared[key].primary))
        for key in keys:
            before, after = old.metrics.get(key, Estimate(value=None)), new.metrics[key]
            if (before.value, after.value) != (None, None):
                yield key, self.value(key, before), self.value(key, after), compared.get(key)

    def notable_changes(self, pair: Churn) -> list[Change]:
        """Returns the regressions, worst first, then classes, then slices. None if no row moved."""
        fallen = _worst_first(pair)
        is_still = pair.changes and pair.changes[0].fixed == pair.changes[0].broken == 0
        if not fallen and (is_still or self.evaluation.is_unchanged):
            return []
        rest = [c for c in pair.changes if not c.regressed and (c.label is None) == bool(c.where)]
        return fallen + sorted(rest, key=lambda change: bool(change.where))

    def regressions(self, pair: Churn) -> list[str]:
        return [
            self.say(
                "baseline.regression" if change.fixed is None else "baseline.regression-counted",
                place=self.place(change),
                **dict(change),
            )
            for change in _worst_first(pair)
        ]


def _worst_first(pair: Churn) -> list[Change]:
    fallen = (change for change in pair.changes if change.regressed)
    return sorted(fallen, key=lambda change: change.after - change.before)
