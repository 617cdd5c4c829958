"""Release rules, judged on a finished evaluation."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from reportgen.analysis.findings import CHECKS
from reportgen.analysis.judgement.rules import Judged, fail_on, measured_rule
from reportgen.errors import InputError, listed, option, quoted, suggestion
from reportgen.results.evaluation import Evaluation
from reportgen.results.judgement import RuleResult, Unjudged
from reportgen.results.model import ModelResult

_DATASET = re.compile(r"(?P<subject>[^\[]*)\[\s*dataset\s*=\s*")
_Judge = Callable[[str, ModelResult, Evaluation], Judged]


def judge(evaluation: Evaluation) -> tuple[tuple[RuleResult, ...], tuple[Unjudged, ...]]:
    """By the rules that the evaluation carries, so a saved one is judged as it was when new."""
    rules = evaluation.gate_rules
    if rules.max_drop and not evaluation.baseline:
        raise InputError(
            f"{option('max_drop')} needs something to drop from. Give the last release with "
            f"{option('baseline')}."
        )
    for code in rules.allow:
        if code not in CHECKS:
            raise InputError(
                f"{option('allow')} {quoted(code)} is no finding.{suggestion(code, CHECKS)} "
                f"There are {listed(CHECKS, len(CHECKS))}."
            )
    found: list[RuleResult | Unjudged] = []
    for name in (leading := [model.name for model in evaluation.judged_models]):
        for rule in dict.fromkeys(rules.require):
            found += _on_its_datasets(partial(measured_rule, "require"), rule, name, evaluation)
        for rule in dict.fromkeys(rules.max_drop):
            found += _on_its_datasets(partial(measured_rule, "max-drop"), rule, name, evaluation)
        found += _by_findings(name, evaluation)
    elsewhere = (model.name for item in _held_out(evaluation) for model in item.judged_models)
    for name in dict.fromkeys(elsewhere):
        found += () if name in leading else _by_findings(name, evaluation)
    return (
        tuple(item for item in found if isinstance(item, RuleResult)),
        tuple(item for item in found if isinstance(item, Unjudged)),
    )


def _by_findings(model: str, evaluation: Evaluation) -> Judged:
    if (severity := evaluation.gate_rules.fail_on) != "never":
        yield from _on_each(fail_on, severity, model, _held_out(evaluation), evaluation)


def _held_out(evaluation: Evaluation) -> list[Evaluation]:
    lead, *others = evaluation.datasets
    return [lead, *(item for item in others if item.data.stage != "training")]


def _on_its_datasets(judge_rule: _Judge, rule: str, model: str, evaluation: Evaluation) -> Judged:
    """The leading one, unless the rule names another, or * for all but the training rows."""
    by_name = {item.data.name: item for item in evaluation.datasets if item.data.name}
    is_a_slice = any("dataset" in item.where for item in evaluation.models[0].slices)
    if is_a_slice or not (opening := _DATASET.match(rule)):
        yield from _on_each(judge_rule, rule, model, evaluation.datasets[:1], evaluation)
        return
    rest = rule[opening.end() :]
    # A name may itself hold a comma, so the longest that fits is taken.
    fitting = (name for name in (*by_name, "*") if re.match(re.escape(name) + r"\s*[,\]]", rest))
    if not (name := max(fitting, key=len, default=None)):
        raise InputError(
            f"The rule {quoted(rule)} names no data set."
            + (
                f" There are {listed(by_name)}."
                if by_name
                else f" Give some with {option('dataset')}."
            )
        )
    after = rest[len(name) :].lstrip()
    within = opening["subject"] + ("[" + after[1:].lstrip() if after[0] == "," else after[1:])
    datasets = _held_out(evaluation) if name == "*" else [by_name[name]]
    for result in _on_each(judge_rule, within, model, datasets, evaluation):
        yield result.model_copy(update={"rule": rule.strip()})


def _on_each(
    judge_rule: _Judge, rule: str, model: str, datasets: Sequence[Evaluation], whole: Evaluation
) -> Judged:
    for dataset in datasets:
        name = dataset.data.name if whole.other_datasets else None
        namesakes = [item for item in dataset.judged_models if item.name == model]
        if not namesakes and judge_rule is not fail_on:
            raise InputError(f"The data set {quoted(name)} has no model {quoted(model)} to judge.")
        for result in judge_rule(rule, namesakes[0], dataset) if namesakes else ():
            yield result.model_copy(update={"dataset": name})
