"""The release gate's rules and outcome."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from reportgen.render.text import numbers
from reportgen.render.text.catalogue import one_line, sentences
from reportgen.render.text.model.findings import finding_title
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
    def name(self, result: RuleResult | Unjudged) -> str:
        """Returns the rule as it was typed, in any language."""
        name = f"{result.kind} {result.rule}"
        if result.scope is not None:
            name = self.say("gate.scoped", rule=name, scope=result.scope)
        if result.dataset is not None:
            name = self.say("gate.on-dataset", rule=name, dataset=result.dataset)
        return self._of(result.model, name)

    def measured(self, result: RuleResult) -> str:
        """Says what a rule found, beside its limit."""
        if result.kind == "fail-on":
            key = "gate.found" if result.findings else "gate.not-found"
            found = self.say(key, codes=result.findings)
            accepted = result.allowed
            if accepted and result.findings:
                return self.say("gate.and-allowed", found=found, codes=accepted)
            return self.say("gate.allowed", codes=accepted) if accepted else found
        if not result.terms:  # version 0.1 saved only the rule's text
            return self.say("gate.bare", rule=result.rule, measured=self._bare(result))
        terms = result.terms
        subject = self.subject(terms.metric, terms.scope, result.dataset)
        if result.reason:
            return self.say(
                "gate.undefined", subject=subject, why=self.say(f"undefined.{result.reason}")
            )
        if result.drop is not None:
            return sentences(self._drop(result, terms, subject), self._failing_run(result, terms))
        value, limit = self._beside_limit(result.measured or 0, terms)
        demand = self.say(f"gate.{_SIGNS[terms.sign]}", limit=limit)
        said = self.say(f"gate.require-{terms.part}", subject=subject, value=value, demand=demand)
        return sentences(said, self._failing_run(result, terms))

    def _failing_run(self, result: RuleResult, terms: Terms) -> str:
        if result.failing_value is None:
            return ""
        value = self._beside_limit(result.failing_value, terms)[0]
        return self.say("gate.failing-run", run=result.failing_run, value=value)

    def _beside_limit(self, value: float, terms: Terms) -> tuple[str, str]:
        if terms.metric == "rows":
            return numbers.count(value), numbers.count(terms.limit)
        return numbers.beside_limit(value, terms.limit, self.metric_info[terms.metric].percent)

    def _bare(self, result: RuleResult) -> str:
        if result.measured is None:
            return self.say("page.undefined")
        return numbers.decimal(result.measured if result.drop is None else result.drop)

    def subject(self, metric: str, scope: str | None, dataset: str | None) -> str:
        subject = self.metric_name(metric)
        if scope is not None:
            is_a_class = any(item.label == scope for item in self.evaluation.data.classes)
            quoted = self.say.quote_class(scope) if is_a_class else self.say.quote(scope)
            subject = self.say("gate.subject-for", subject=subject, scope=quoted)
        if dataset is not None:
            subject = self.say("gate.subject-on", subject=subject, dataset=dataset)
        return subject

    def _drop(self, result: RuleResult, terms: Terms, subject: str) -> str:
        info, drop = self.metric_info[terms.metric], result.drop or 0

        def points(text: str) -> str:
            return self.say("comparison.in-points", value=text[:-1]) if info.percent else text

        def size(gap: float) -> str:
            return points(self._beside_limit(abs(gap), terms)[0])

        before, after = (
            self.number(terms.metric, x or 0) for x in (result.before, result.measured)
        )
        if result.is_unchanged:
            return self.say("gate.unchanged", subject=subject, after=after)
        how = "worse" if drop > 0 else "better" if drop < 0 else "level"
        moved = self.say(
            f"gate.{how}", subject=subject, before=before, after=after, change=size(drop)
        )
        noise = None
        if (least := result.least_drop) is not None and (most := result.most_drop) is not None:
            side = "worse" if least > 0 else "better" if most < 0 else "either"
            # A bound that takes away the whole value is no bound.
            is_open = info.better == "higher" and most >= (result.before or 0) > 0
            key = f"gate.noise-{side}{'-open' * is_open}"
            noise = self.say(key, least=size(least), most=size(most))
        limit = points(self._beside_limit(0, terms)[1])
        rule = self.say(f"gate.drop-{terms.part}{'' if terms.limit else '-none'}", limit=limit)
        return sentences(moved, noise, rule)

    def failure(self, result: RuleResult) -> str:
        """Says that a rule failed, for a reader who has not seen the rules."""
        if result.kind != "fail-on":
            return self.say("gate.unmet", sentence=self.measured(result))
        found = self.measured(result)
        if result.dataset is not None:
            found = self.say("gate.on-dataset", rule=found, dataset=result.dataset)
        return self.say("gate.unmet-findings", sentence=found)

    def lines(self) -> Iterator[GateLine]:
        """Yields a line for each rule, and then for what would otherwise pass in silence."""
        evaluation = self.evaluation
        for result in evaluation.gate:
            state: State = "passed" if result.passed else "failed"
            mark = self.say("gate.pass" if result.passed else "gate.fail")
            yield GateLine(state, mark, result.model, self.name(result), self.measured(result))
        for item in evaluation.gate_unjudged:
            why = self.say(f"gate.{item.reason}")
            yield GateLine("skipped", self.say("gate.skip"), item.model, self.name(item), why)
        for dataset in evaluation.held_out:
            yield from self._warnings(dataset)

    def _warnings(self, dataset: Evaluation) -> Iterator[GateLine]:
        whole, words, mark = self.evaluation, Wording(dataset), self.say("gate.warn")
        for model in dataset.judged_models:
            found = [(f.code, finding_title(words, model, f)) for f in model.findings]
            if model.paradox.risk == "unknown":
                why = self.say(f"verdict.{model.paradox.reason}")
                found.append((self.say("verdict.unjudged"), why))
            before, runs = dataset.baseline_model, model.runs.count if model.runs else 1
            if before and before.runs and runs < before.runs.count:
                fewer = self.say("gate.fewer-runs", runs=runs, before=before.runs.count)
                found.append((self.say("gate.runs"), fewer))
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
        results, skipped = self.evaluation.gate, len(self.evaluation.gate_unjudged)
        failed = sum(not result.passed for result in results)
        key = "gate.failed" if failed else "gate.passed" if results else "gate.no-rule"
        said = self.say(key, failed=failed, rules=len(results))
        return sentences(said, self.say("gate.skipped", count=skipped) if skipped else None)
