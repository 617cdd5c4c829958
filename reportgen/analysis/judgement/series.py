"""What today's rules judge, in each release of a series."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from reportgen.analysis.compare.baselines import SavedBaseline
from reportgen.analysis.judgement.gate import datasets_for, rules_of
from reportgen.analysis.judgement.grammar import Rule
from reportgen.analysis.judgement.scopes import RuleScopes
from reportgen.errors import InputError
from reportgen.results.estimates import NOT_IN_BASELINE, Estimate
from reportgen.results.evaluation import Evaluation
from reportgen.results.judgement import Gated


def with_gated(evaluation: Evaluation, earlier: Sequence[SavedBaseline]) -> Evaluation:
    """Returns the evaluation with each rule's figure, today and in its history."""
    if not (earlier and evaluation.history):
        return evaluation
    name, by_subject = evaluation.judged_models[0].name, defaultdict[str, list[Rule]](list)
    for rule in rules_of(evaluation):
        by_subject[rule.subject].append(rule)
    gated = tuple(
        Gated(
            subject=subject,
            metric=rules[0].key,
            scope=rules[0].scope,
            dataset=rules[0].dataset,
            limits=tuple(rule.limit for rule in rules if rule.kind == "require"),
            estimate=_worst(rules[0], evaluation, name),
        )
        for subject, rules in by_subject.items()
    )

    def figures(release: SavedBaseline) -> dict[str, Estimate]:
        own = release.model_for(name).name
        return {s: _worst(rules[0], release.evaluation, own) for s, rules in by_subject.items()}

    pairs = zip(evaluation.history, earlier, strict=True)
    history = tuple(past.model_copy(update={"gated": figures(saved)}) for past, saved in pairs)
    return evaluation.model_copy(update={"gated": gated, "history": history})


def _worst(rule: Rule, evaluation: Evaluation, name: str) -> Estimate:
    """Returns the worst figure that the rule judges. A report made without that slice has none."""
    found: list[Estimate] = []
    for dataset in datasets_for(rule, evaluation)[: None if rule.dataset else 1]:
        for model in (model for model in dataset.judged_models if model.name == name):
            with suppress(InputError):
                judged, _ = RuleScopes(model, dataset).usable(rule)
                found += (scope.metrics[rule.key] for scope in judged)
    if undefined := [item for item in found if item.value is None]:
        return undefined[0]
    better = evaluation.metric_info[rule.key].better if found else None
    is_a_floor = better == "higher" if rule.sign == "=" else rule.sign.startswith(">")
    return (min if is_a_floor else max)(
        found, key=lambda item: item.value or 0, default=NOT_IN_BASELINE
    )
