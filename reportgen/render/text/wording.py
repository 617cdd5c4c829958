"""Chooses the sentences for an evaluation, so that every format says the same thing."""

from collections.abc import Iterator

from reportgen.render.text import numbers
from reportgen.render.text.result_wording import HEADLINE_METRICS, ResultWording
from reportgen.results.evaluation import (
    Card,
    Change,
    Churn,
    Comparison,
    Estimate,
    ModelResult,
    RuleResult,
)

CARD_FACTS = ("version", "developers", "license", "contact")
_OPTIONAL_IN_A_CARD = ("name", "task", "dataset_name", "dataset_id")


class Wording(ResultWording):
    """Adds the sentences of a release: comparisons, the gate and the card's checklist."""

    def difference(self, item: Comparison) -> tuple[str, str]:
        """The change and its interval."""
        info, estimate = self._evaluation.metric_info[item.metric], item.difference
        width = numbers.interval_width(estimate)
        value, low, high = (
            numbers.change(x or 0, info, width)
            for x in (estimate.value, estimate.low, estimate.high)
        )
        return self.say("comparison.change", value=value, points=info.percent), self.say(
            "page.range", low=low, high=high
        )

    def comparisons(self, churn: Churn) -> dict[str, Comparison]:
        pair = (churn.model, churn.against)
        return {c.metric: c for c in self._evaluation.comparisons if (c.model, c.against) == pair}

    def standing(self, churn: Churn) -> str:
        """One sentence on how a model stands against another."""
        own = self.comparisons(churn)
        main = sorted(own, key=lambda key: key not in HEADLINE_METRICS[self._evaluation.task])
        names = {
            verdict: [self.metric_in_sentence(key) for key in main if own[key].verdict == verdict]
            for verdict in ("better", "worse")
        }
        return self.say("comparison.standing", churn=churn, compared=len(own), **names)

    def rule(self, result: RuleResult) -> tuple[str, str]:
        """A gate rule's name, and what was measured."""
        why = self.say(f"undefined.{result.reason}") if result.reason else None
        several = len(self._evaluation.judged_models) > 1
        name = self.say("gate.name", result=result, several=several)
        return name, self.say(f"gate.{result.kind}", result=result, why=why)

    def changes(self, churn: Churn) -> Iterator[tuple[str, str, str, Comparison | None]]:
        """The main metrics, and any other that is clearly worse, with the old and the new value."""
        evaluation, own = self._evaluation, self.comparisons(churn)
        by_name = {model.name: model for model in evaluation.models}
        new, old = by_name[churn.model], evaluation.baseline_model or by_name[churn.against]
        main = [
            *HEADLINE_METRICS[evaluation.task],
            *(["expected_cost"] if evaluation.costs else []),
        ]
        worse = [key for key in own if own[key].verdict == "worse" and key not in main]
        for key in (
            main + worse[: 2 * all(own[key].verdict != "worse" for key in main if key in own)]
        ):
            before, after = old.metrics.get(key, Estimate(value=None)), new.metrics[key]
            if (before.value, after.value) != (None, None):
                yield key, self.value(key, before), self.value(key, after), own.get(key)

    def notable_changes(self, churn: Churn) -> list[Change]:
        """Regressions, worst first; then the classes; then the slices."""
        fallen = sorted((c for c in churn.changes if c.regressed), key=lambda c: c.after - c.before)
        rest = [c for c in churn.changes if not c.regressed and (c.label is None) == bool(c.where)]
        return fallen + sorted(rest, key=lambda change: bool(change.where))

    def slice_columns(self, model: ModelResult) -> list[str]:
        return list(dict.fromkeys(column for item in model.slices for column in item.where))

    def checklist(self, model: ModelResult) -> Iterator[tuple[str, str, str, str]]:
        """For a card's reviewer: an item, its status, the status's tone and the detail."""
        say, card = self.say, self._evaluation.card
        keys = (key for key in Card.model_fields if key not in _OPTIONAL_IN_A_CARD)
        absent = [say(f"card.{key}.title") for key in keys if not getattr(card, key)]
        done, missing = (say("card.done"), "low"), (say("card.open"), "warning")
        detail = say("card.incomplete", names=absent) if absent else say("card.complete")
        yield say("card.sections"), *(missing if absent else done), detail
        sliced = say("card.sliced", columns=self.slice_columns(model))
        yield say("card.subgroups"), *(done if model.slices else missing), sliced
        for result in self._evaluation.gate:
            name, outcome = self.rule(result)
            status = (
                ("card.rule-passed", "low") if result.passed else ("card.rule-failed", "critical")
            )
            yield name, say(status[0]), status[1], outcome
        for finding in model.findings:
            title = self.finding(model, finding)["title"]
            yield finding.code, say(f"severity.{finding.severity}"), finding.severity, title
        for state, tone in (("passed", "low"), ("not-applicable", "unknown")):
            if codes := [code for code in model.checks if model.checks[code] == state]:
                yield say("card.checks"), say(f"card.{state}"), tone, ", ".join(codes)
