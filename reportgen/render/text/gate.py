"""The release gate's rules and outcome."""

from reportgen.render.text.catalogue import one_line
from reportgen.render.text.wording import Wording
from reportgen.results.evaluation import RuleResult


class GateWording(Wording):
    def mark(self, result: RuleResult) -> str:
        return self.say("gate.pass" if result.passed else "gate.fail")

    def name(self, result: RuleResult) -> str:
        """The rule as it was typed, in any language."""
        name = f"{result.kind} {result.rule}"
        if result.scope is not None:
            name = self.say("gate.scoped", rule=name, scope=result.scope)
        if result.dataset is not None:
            name = self.say("gate.on-dataset", rule=name, dataset=result.dataset)
        is_one_model = len(self.evaluation.judged_models) == 1
        return one_line(name if is_one_model else f"{result.model}: {name}")

    def measured(self, result: RuleResult) -> str:
        if result.kind == "fail-on":
            key = "gate.found" if result.findings else "gate.not-found"
            return self.say(key, codes=", ".join(result.findings))
        if result.reason:
            return self.say("gate.undefined", why=self.say(f"undefined.{result.reason}"))
        if result.drop is None:
            return self.say("gate.measured", measured=result.measured)
        key = "gate.worse" if result.drop > 0 else "gate.better"
        change = abs(result.drop)
        return self.say(key, before=result.before, measured=result.measured, change=change)

    def conclusion(self) -> str:
        results = self.evaluation.gate
        if failed := sum(not result.passed for result in results):
            return self.say("gate.failed", failed=failed, rules=len(results))
        return self.say("gate.passed" if results else "gate.no-rule", rules=len(results))
