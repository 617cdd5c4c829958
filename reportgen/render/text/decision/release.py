"""The advice on a release, and the releases before it."""

from collections.abc import Iterator

from reportgen.render.text.catalogue import sentences
from reportgen.render.text.decision.comparisons import ComparisonWording
from reportgen.render.text.decision.gate import GateWording
from reportgen.render.text.decision.history import ADVICE_TONES
from reportgen.render.text.model.findings import as_a_clause, critical_title, finding_title
from reportgen.results.judgement import Release
from reportgen.results.model import Finding

_MOST_FAILED = 3


class ReleaseWording(ComparisonWording):
    @property
    def _release(self) -> Release:
        assert self.evaluation.release
        return self.evaluation.release

    @property
    def leads(self) -> bool:
        """Whether a page of this kind opens with the advice."""
        evaluation = self.evaluation
        is_asked = evaluation.document == "notes" or evaluation.baseline
        return bool(evaluation.release and is_asked and evaluation.document != "card")

    def tone(self) -> str:
        return ADVICE_TONES[self._release.advice]

    def headline(self) -> str:
        name = self.evaluation.judged_models[0].name
        return self.say(f"release.{self._release.advice}", model=name)

    def explanation(self) -> str:
        return sentences(*self._reason(), self.thresholds(), *self._requirements(), *self._also())

    def unchecked(self) -> str:
        """Says what an all-clear does not cover."""
        evaluation, model = self.evaluation, self.evaluation.judged_models[0]
        if self._release.advice == "hold":
            return ""
        has_subgroups = model.slices or model.parity or model.search
        has_rules = any(result.kind != "fail-on" for result in evaluation.gate)
        return sentences(
            None if has_subgroups else self.say("release.no-subgroup"),
            None if has_rules else self.say("release.no-requirement"),
        )

    def _finding(self, code: str | None) -> Finding | None:
        return next((f for f in self.evaluation.judged_models[0].findings if f.code == code), None)

    def _title(self, finding: Finding) -> str:
        return finding_title(self, self.evaluation.judged_models[0], finding)

    def _reason(self) -> Iterator[str]:
        release, evaluation = self._release, self.evaluation
        baseline = evaluation.baseline.name if evaluation.baseline else ""
        values = {
            "baseline": baseline,
            "metrics": self.named(release.metrics),
            "name": release.dataset,
            "labels": dict.fromkeys(c for own in evaluation.held_out for c in own.lost_classes),
        }
        if release.dataset and release.finding:
            name = evaluation.judged_models[0].name
            title = critical_title(self, name, release.finding, release.dataset)
            yield self.say(
                "release.reason.elsewhere", title=as_a_clause(title), name=release.dataset
            )
        elif finding := self._finding(release.finding):
            yield self.say("release.reason.finding", title=self._title(finding))
        elif release.reason != "requirement":
            yield self.say(f"release.reason.{release.reason}", **values)
        if release.reason in ("finding", "unchanged", "absent", "lost-class"):
            return
        for pair in evaluation.churn:
            if release.advice == "trade" or release.reason == "worse":
                yield from (self.say("release.fall", fall=f) for f in self.regressions(pair)[:1])
            if release.advice == "trade" and (lost := self._lost()):
                yield self.say("release.also-worse", metrics=lost)
            if release.reason == "noise":
                yield self._hidden_loss()
            if release.advice != "hold" and evaluation.baseline and evaluation.baseline.saved:
                yield self.say("release.keep-predictions")

    def _hidden_loss(self) -> str:
        name, datasets = self._release.dataset, self.evaluation.datasets
        dataset = next(own for own in datasets if name in (None, own.data.name))
        said = ComparisonWording(dataset).unsettled(dataset.churn[0], self._release.metrics)
        return self.say("datasets.note", names=[name], text=said) if name else said

    def _lost(self) -> str:
        regression = self._finding("regression")
        return self.named(regression.figures["metrics"]) if regression else ""

    def _requirements(self) -> Iterator[str]:
        """Yields the failed rules, but for one on a finding that was named as the reason."""
        gate, release = GateWording(self.evaluation), self._release
        is_told = release.reason in ("finding", "worse")
        failed = [item for item in release.failed if item.kind != "fail-on" or not is_told]
        yield from map(gate.failure, failed[:_MOST_FAILED])
        if more := len(failed[_MOST_FAILED:]):
            yield self.say("release.more-failed", count=more)

    def _also(self) -> Iterator[str]:
        advice = self.evaluation.judged_models[0].recommendation
        if self._release.advice == "hold" and advice.clears:
            threshold = advice.point and advice.point.threshold_text
            key = "release.way-out" if threshold else "release.way-out-recommended"
            yield self.say(key, threshold=threshold)
        if slide := self._finding("slow-slide"):
            yield self.say("release.slide", title=self._title(slide))
        if accepted := self._release.accepted:
            yield self.say("release.accepted", codes=accepted)
