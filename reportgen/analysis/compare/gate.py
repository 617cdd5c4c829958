"""Release rules, judged on a finished evaluation."""

import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence

from reportgen.errors import InputError, listed, option, quoted, suggestion
from reportgen.results.evaluation import Estimate, Evaluation, Metrics, ModelResult, RuleResult

_SUBJECT = r"\s*(?P<metric>\w+)(?P<early>\.\w+)?(?:\[(?P<scope>.*)\])?(?P<late>\.\w+)?\s*"
_LIMIT = r"\s*(?P<limit>[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?)\s*(?P<percent>%?)\s*"
_REQUIRE = re.compile(_SUBJECT + r"(?P<sign>>=|<=|>|<)" + _LIMIT)
_MAX_DROP = re.compile(_SUBJECT + "=" + _LIMIT)
_DATASET = re.compile(r"(?P<subject>[^\[]*)\[\s*dataset\s*=\s*")
_Judge = Callable[[str, ModelResult, Evaluation], Iterator[RuleResult]]
_SIGNS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_ABSENT = Estimate(value=None, reason="not-in-baseline")


def judge(evaluation: Evaluation) -> tuple[RuleResult, ...]:
    """By the rules that the evaluation carries, so a saved one is judged as it was when new."""
    rules = evaluation.gate_rules
    if rules.max_drop and not evaluation.baseline:
        raise InputError(
            f"{option('max_drop')} needs something to drop from. Give the last release with "
            f"{option('baseline')}."
        )
    results: list[RuleResult] = []
    for name in (model.name for model in evaluation.judged_models):
        for rule in dict.fromkeys(rules.require):
            results += _on_its_datasets(_require, rule, name, evaluation)
        for rule in dict.fromkeys(rules.max_drop):
            results += _on_its_datasets(_max_drop, rule, name, evaluation)
        if rules.fail_on != "never":
            results += _on_each(_fail_on, rules.fail_on, name, _held_out(evaluation), evaluation)
    return tuple(results)


def _held_out(evaluation: Evaluation) -> list[Evaluation]:
    lead, *others = evaluation.datasets
    return [lead, *(item for item in others if item.data.stage != "training")]


def _on_its_datasets(
    judge_rule: _Judge, rule: str, model: str, evaluation: Evaluation
) -> Iterator[RuleResult]:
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
) -> Iterator[RuleResult]:
    for dataset in datasets:
        name = dataset.data.name if whole.other_datasets else None
        namesakes = [item for item in dataset.judged_models if item.name == model]
        if not namesakes and judge_rule is not _fail_on:
            raise InputError(f"The data set {quoted(name)} has no model {quoted(model)} to judge.")
        for result in judge_rule(rule, namesakes[0], dataset) if namesakes else ():
            yield result.model_copy(update={"dataset": name})


def _fail_on(severity: str, model: ModelResult, evaluation: Evaluation) -> Iterator[RuleResult]:
    found = tuple(item.code for item in model.findings if item.severity in ("critical", severity))
    yield RuleResult(
        model=model.name, kind="fail-on", rule=severity, passed=not found, findings=found
    )


def _parse(
    pattern: re.Pattern[str], rule: str, key: str, example: str
) -> tuple[re.Match[str], float]:
    match = pattern.fullmatch(rule)
    if not match or not math.isfinite(limit := float(match["limit"])):
        raise InputError(
            f"{option(key)} {quoted(rule)} is not a rule. Write it like {example}, with the quotes."
        )
    return match, limit / 100 if match["percent"] else limit


def _scopes(model: ModelResult, scope: str | None) -> dict[str | None, Metrics]:
    """A class, a slice such as region=west, or * for every class or every slice not small."""
    if scope is None:
        return {None: model.metrics}
    by_class: dict[str | None, Metrics] = {item.label: item.metrics for item in model.classes}
    if scope in by_class or scope == "*":
        return {scope: by_class[scope]} if scope in by_class else by_class
    pairs = (part.partition("=") for part in re.split(r",(?=[^,=]+=)", scope))
    wanted = {column.strip(): value.strip() for column, _, value in pairs}
    return {
        _slice_name(item.where): item.metrics
        for item in model.slices
        if item.where.keys() == wanted.keys() and not (item.small and "*" in wanted.values())
        if all(value in ("*", item.where[column]) for column, value in wanted.items())
    }


def _slice_name(where: dict[str, str]) -> str:
    return ",".join(f"{column}={value}" for column, value in where.items())


def _estimates(rule: re.Match[str], model: ModelResult) -> dict[str | None, Estimate]:
    key, scopes = rule["metric"], _scopes(model, rule["scope"])
    if not scopes:
        known = [
            *(item.label for item in model.classes),
            *(_slice_name(s.where) for s in model.slices),
        ]
        raise InputError(
            f"The rule {quoted(rule.string)} matches no class, and no slice that is large enough."
            f"{suggestion(rule['scope'], known)} There are {listed(known)}. "
            f"Slices need {option('slice')}."
        )
    known = list(next(iter(scopes.values())))
    if key not in known:
        raise InputError(
            f"The rule {quoted(rule.string)} names no metric that is measured here."
            f"{suggestion(key, known)} There are {listed(known, 30)}."
        )
    return {name: metrics[key] for name, metrics in scopes.items()}


def _require(rule: str, model: ModelResult, evaluation: Evaluation) -> Iterator[RuleResult]:
    match, limit = _parse(_REQUIRE, rule, "require", "'recall>=0.8'")
    part = (match["early"] or match["late"] or ".value")[1:]
    if part not in ("value", "low", "high"):
        raise InputError(
            f"{option('require')} {quoted(rule)}: an interval's bounds are .low and .high."
        )
    estimates = _estimates(match, model)
    _check_range(match, limit, evaluation)
    for scope, estimate in estimates.items():
        measured = getattr(estimate, part)
        yield RuleResult(
            model=model.name,
            kind="require",
            rule=rule.strip(),
            scope=scope if scope != match["scope"] else None,
            measured=measured,
            reason=estimate.reason,
            passed=measured is not None
            and _SIGNS[match["sign"]](round(measured, 12), round(limit, 12)),
        )


def _check_range(rule: re.Match[str], limit: float, evaluation: Evaluation) -> None:
    """false_positive_rate<=5 could never fail, and was surely meant as 5%."""
    info = evaluation.metric_info[rule["metric"]]
    if info.highest is not None and limit > info.highest:
        raise InputError(
            f"The rule {quoted(rule.string)} is out of range: {rule['metric']} is at most "
            f"{info.highest:g}. Write a percentage as 0.8 or 80%."
        )


def _max_drop(rule: str, model: ModelResult, evaluation: Evaluation) -> Iterator[RuleResult]:
    match, limit = _parse(_MAX_DROP, rule, "max_drop", "'recall=0.02'")
    if match["early"] or match["late"] or limit < 0:
        raise InputError(
            f"{option('max_drop')} {quoted(rule)}: give a metric and a drop of 0 or more."
        )
    estimates, key, baseline = _estimates(match, model), match["metric"], evaluation.baseline_model
    _check_range(match, limit, evaluation)
    if not baseline:
        raise InputError(
            f"The baseline has no data set {quoted(evaluation.data.name)}, so {option('max_drop')} "
            "has nothing to drop from there."
        )
    direction = 1 if evaluation.metric_info[key].better == "higher" else -1
    for scope, after in estimates.items():
        before = _scopes(baseline, scope).get(scope, {}).get(key, _ABSENT)
        drop = None
        if before.value is not None and after.value is not None:
            drop = direction * (before.value - after.value)
        yield RuleResult(
            model=model.name,
            kind="max-drop",
            rule=rule.strip(),
            scope=scope if scope != match["scope"] else None,
            measured=after.value,
            before=before.value,
            drop=drop,
            reason=after.reason or (_ABSENT.reason if before.value is None else None),
            passed=drop is not None and round(drop, 12) <= round(limit, 12),
        )
