"""The release gate's rules and outcome."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from reportgen.render.text.catalogue import one_line
from reportgen.render.text.findings import FindingWording
from reportgen.render.text.wording import Wording
from reportgen.results.evaluation import Evaluation, RuleResult, Unjudged

State = Literal["failed", "skipped", "warned", "passed"]


class GateLine(NamedTuple):
    state: State
    mark: str
    model: str
    name: str
    outcome: str


class GateWording(Wording):
    def mark(self, result: RuleResult) -> str:
        return self.say("gate.pass" if result.passed else "gate.fail")

    def name(self, result: RuleResult | Unjudged) -> str:
        """The rule as it was typed, in any language."""
        name = f"{result.kind} {result.rule}"
        if result.scope is not None:
            name = self.say("gate.scoped", rule=name, scope=result.scope)
        if result.dataset is not None:
            name = self.say("gate.on-dataset", rule=name, dataset=result.dataset)
        return self._of(result.model, name)

    def measured(self, result: RuleResult) -> str:
        if result.kind == "fail-on":
            key = "gate.found" if result.findings else "gate.not-found"
            found = self.say(key, codes=", ".join(result.findings))
            accepted = ", ".join(result.allowed)
            if accepted and result.findings:
                return self.say("gate.and-allowed", found=found, codes=accepted)
            return self.say("gate.allowed", codes=accepted) if accepted else found
        if result.reason:
            return self.say("gate.undefined", why=self.say(f"undefined.{result.reason}"))
        if result.drop is None:
            return self.say("gate.measured", measured=result.measured)
        key = "gate.worse" if result.drop > 0 else "gate.better"
        change = abs(result.drop)
        said = self.say(key, before=result.before, measured=result.measured, change=change)
        if result.least_drop is None or result.most_drop is None:
            return said
        least, most = abs(result.least_drop), abs(result.most_drop)
        side = "worse" if result.least_drop > 0 else "better" if result.most_drop < 0 else "either"
        return self.say(f"gate.noise-{side}", said=said, least=least, most=most)

    def lines(self) -> Iterator[GateLine]:
        """Each rule, and then what would otherwise pass in silence."""
        evaluation = self.evaluation
        for result in evaluation.gate:
            state: State = "passed" if result.passed else "failed"
            yield GateLine(
                state, self.mark(result), result.model, self.name(result), self.measured(result)
            )
        for item in evaluation.gate_unjudged:
            why = self.say(f"gate.{item.reason}")
            yield GateLine("skipped", self.say("gate.skip"), item.model, self.name(item), why)
        for index, dataset in enumerate(evaluation.datasets):
            if not index or dataset.data.stage != "training":
                yield from self._warnings(dataset)

    def _warnings(self, dataset: Evaluation) -> Iterator[GateLine]:
        whole, findings, mark = self.evaluation, FindingWording(dataset), self.say("gate.warn")
        for model in dataset.judged_models:
            found = [(f.code, findings.of(model, f).title) for f in model.findings]
            if model.paradox.risk == "unknown":
                why = self.say(f"verdict.{model.paradox.reason}")
                found.append((self.say("verdict.unjudged"), why))
            for name, title in found:
                if whole.other_datasets:
                    name = self.say("gate.on-dataset", rule=name, dataset=dataset.data.name)
                yield GateLine("warned", mark, model.name, self._of(model.name, name), title)

    def _of(self, model: str, name: str) -> str:
        models = {own.name for item in self.evaluation.datasets for own in item.judged_models}
        return one_line(name if len(models) == 1 else f"{model}: {name}")

    def conclusion(self) -> str:
        results = self.evaluation.gate
        if failed := sum(not result.passed for result in results):
            return self.say("gate.failed", failed=failed, rules=len(results))
        return self.say("gate.passed" if results else "gate.no-rule", rules=len(results))
