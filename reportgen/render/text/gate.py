"""The release gate's rules and outcome."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from reportgen.render.text import numbers
from reportgen.render.text.catalogue import one_line, sentences
from reportgen.render.text.findings import FindingWording
from reportgen.render.text.wording import Wording
from reportgen.results.evaluation import Evaluation
from reportgen.results.judgement import RuleResult, Terms, Unjudged

State = Literal["failed", "skipped", "warned", "passed"]
_SIGNS = {">=": "at-least", ">": "above", "<=": "at-most", "<": "below"}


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
            found = self.say(key, codes=result.findings)
            accepted = result.allowed
            if accepted and result.findings:
                return self.say("gate.and-allowed", found=found, codes=accepted)
            return self.say("gate.allowed", codes=accepted) if accepted else found
        if not result.terms:  # version 0.1 saved only the rule's text
            return self.say("gate.bare", rule=result.rule, measured=self._bare(result))
        terms, subject = result.terms, self._subject(result)
        if result.reason:
            return self.say(
                "gate.undefined", subject=subject, why=self.say(f"undefined.{result.reason}")
            )
        if result.drop is not None:
            return self._drop(result, terms, subject)
        value, limit = numbers.beside_limit(
            result.measured or 0, terms.limit, self._is_percent(terms)
        )
        demand = self.say(f"gate.{_SIGNS[terms.sign]}", limit=limit)
        return self.say(f"gate.require-{terms.part}", subject=subject, value=value, demand=demand)

    def _bare(self, result: RuleResult) -> str:
        if result.measured is None:
            return self.say("page.undefined")
        return numbers.decimal(result.measured if result.drop is None else result.drop)

    def _is_percent(self, terms: Terms) -> bool:
        return self.metric_info[terms.metric].percent

    def _subject(self, result: RuleResult) -> str:
        assert result.terms
        subject, scope = self.metric_name(result.terms.metric), result.terms.scope
        if scope is not None:
            is_a_class = any(item.label == scope for item in self.evaluation.data.classes)
            quoted = self.say.quote_class(scope) if is_a_class else self.say.quote(scope)
            subject = self.say("gate.subject-for", subject=subject, scope=quoted)
        if result.dataset is not None:
            subject = self.say("gate.subject-on", subject=subject, dataset=result.dataset)
        return subject

    def _drop(self, result: RuleResult, terms: Terms, subject: str) -> str:
        is_percent, drop = self._is_percent(terms), result.drop or 0

        def size(gap: float) -> str:
            return points(numbers.beside_limit(abs(gap), terms.limit, is_percent)[0])

        def points(text: str) -> str:
            return self.say("comparison.in-points", value=text[:-1]) if is_percent else text

        before, after = (
            self.number(terms.metric, x or 0) for x in (result.before, result.measured)
        )
        how = "worse" if drop > 0 else "better" if drop < 0 else "level"
        moved = self.say(
            f"gate.{how}", subject=subject, before=before, after=after, change=size(drop)
        )
        limit = points(numbers.beside_limit(0, terms.limit, is_percent)[1])
        least, most = result.least_drop or 0, result.most_drop or 0
        side = "worse" if least > 0 else "better" if most < 0 else "either"
        return sentences(
            moved,
            self.say(f"gate.noise-{side}", least=size(least), most=size(most)),
            self.say(f"gate.drop-{terms.part}{'' if terms.limit else '-none'}", limit=limit),
        )

    def failure(self, result: RuleResult) -> str:
        """For a reader who has not seen the rules."""
        key = "gate.unmet-findings" if result.kind == "fail-on" else "gate.unmet"
        return self.say(key, sentence=self.measured(result))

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
            if model.tuned_here:
                found.append((self.say("gate.tuned-here"), self.say("gate.flattered")))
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
