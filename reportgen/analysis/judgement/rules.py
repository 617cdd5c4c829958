"""One rule, on one model and one data set."""

import math
import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from reportgen.analysis.diagnostics import parity
from reportgen.analysis.inference import differences
from reportgen.analysis.inference.intervals import unpack
from reportgen.analysis.judgement import scopes
from reportgen.analysis.judgement.scopes import Scope
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.metrics.registry import Registry
from reportgen.errors import InputError, listed, option, quoted, suggestion
from reportgen.results.estimates import Estimate
from reportgen.results.evaluation import Evaluation
from reportgen.results.judgement import RuleResult, Unjudged
from reportgen.results.model import ModelResult
from reportgen.results.parts import slice_name

_SUBJECT = r"\s*(?P<metric>\w+)(?P<early>\.\w+)?(?:\[(?P<scope>.*)\])?(?P<late>\.\w+)?\s*"
_LIMIT = r"\s*(?P<limit>[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?)\s*(?P<percent>%?)\s*"
_FORMS = {
    "require": (re.compile(_SUBJECT + r"(?P<sign>>=|<=|>|<)" + _LIMIT), '"recall>=0.8"'),
    "max-drop": (re.compile(_SUBJECT + "(?P<sign>=)" + _LIMIT), "'recall=0.02'"),
}
_SIGNS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_ABSENT = Estimate(value=None, reason="not-in-baseline")
Kind = Literal["require", "max-drop"]
Judged = Iterator[RuleResult | Unjudged]


@dataclass(frozen=True)
class _Rule:
    kind: Kind
    text: str
    key: str
    scope: str | None
    part: str  # value, low or high
    sign: str
    limit: float

    @classmethod
    def parse(cls, kind: Kind, text: str) -> "_Rule":
        (pattern, example), named = _FORMS[kind], f"{option(kind.replace('-', '_'))} {quoted(text)}"
        match = pattern.fullmatch(text)
        if not match or not math.isfinite(limit := float(match["limit"])):
            raise InputError(f"{named} is not a rule. Write it like {example}, with the quotes.")
        part = (match["early"] or match["late"] or ".value")[1:]
        if part not in ("value", "low", "high"):
            raise InputError(f"{named}: an interval's bounds are .low and .high.")
        if kind == "max-drop" and limit < 0:
            raise InputError(f"{named}: give a metric and a drop of 0 or more.")
        limit = limit / 100 if match["percent"] else limit
        return cls(kind, text.strip(), match["metric"], match["scope"], part, match["sign"], limit)


def fail_on(severity: str, model: ModelResult, evaluation: Evaluation) -> Judged:
    codes = [item.code for item in model.findings if item.severity in ("critical", severity)]
    allowed = tuple(code for code in codes if code in evaluation.gate_rules.allow)
    found = tuple(code for code in codes if code not in allowed)
    yield RuleResult(
        model=model.name,
        kind="fail-on",
        rule=severity,
        passed=not found,
        findings=found,
        allowed=allowed,
    )


def measured_rule(kind: Kind, text: str, model: ModelResult, evaluation: Evaluation) -> Judged:
    rule, baseline = _Rule.parse(kind, text), evaluation.baseline_model
    metric = Registry.behind(evaluation).by_key.get(rule.key)
    judged = _judged_scopes(rule, model, metric)
    _check_range(rule, evaluation)
    if kind == "max-drop" and not baseline:
        raise InputError(
            f"The baseline has no data set {quoted(evaluation.data.name)}, so {option('max_drop')} "
            "has nothing to drop from there."
        )
    named = {"model": model.name, "kind": kind, "rule": rule.text}
    for scope in judged:
        figures = _require(rule, scope) if kind == "require" else _drop(rule, scope, evaluation)
        name = scope.name if scope.name != rule.scope else None
        terms = {"metric": rule.key, "part": rule.part, "sign": rule.sign, "limit": rule.limit}
        about = {"scope": name, "terms": terms | {"scope": scope.name}}
        yield RuleResult.model_validate(named | figures | about)
    for name, reason in scopes.passed_over(model, baseline, rule.scope, rule.key, metric):
        yield Unjudged.model_validate(named | {"scope": name, "reason": reason})


def _judged_scopes(rule: _Rule, model: ModelResult, metric: Metric | None) -> list[Scope]:
    matched = scopes.scopes(model, rule.scope, rule.key)
    if rule.key in parity.INFO and not matched:
        columns = [item.column for item in model.parity]
        raise InputError(
            f"The rule {quoted(rule.text)} needs a sensitive column. "
            + (f"There are {listed(columns)}." if columns else f"Add {option('sensitive')}.")
        )
    if matched and rule.key not in (known := list(matched[0].metrics)):
        raise InputError(
            f"The rule {quoted(rule.text)} names no metric that is measured here."
            f"{suggestion(rule.key, [*known, *parity.INFO])} There are {listed(known, 30)}."
        )
    if found := [item for item in matched if not scopes.is_too_small(item, rule.scope, metric)]:
        return found
    known = [item.label for item in model.classes]
    known += [slice_name(item.where) for item in model.named_parts]
    raise InputError(
        f"The rule {quoted(rule.text)} matches no class, and no slice that is large enough."
        f"{suggestion(rule.scope or '', known)} There are {listed(known)}. "
        f"Slices need {option('slice')}, {option('sensitive')} or {option('time')}."
    )


def _check_range(rule: _Rule, evaluation: Evaluation) -> None:
    """false_positive_rate<=5 could never fail, and was surely meant as 5%."""
    info = evaluation.metric_info[rule.key]
    if rule.kind == "max-drop" and not info.better:
        raise InputError(
            f"The rule {quoted(rule.text)} cannot be judged: {rule.key} is neither better high nor "
            f"low. Bound it with {option('require')}."
        )
    if info.highest is not None and rule.limit > info.highest:
        raise InputError(
            f"The rule {quoted(rule.text)} is out of range: {rule.key} is at most "
            f"{info.highest:g}. Write a percentage as 0.8 or 80%."
        )


def _require(rule: _Rule, scope: Scope) -> dict[str, object]:
    estimate = scope.metrics[rule.key]
    measured = getattr(estimate, rule.part)
    passed = measured is not None and _SIGNS[rule.sign](round(measured, 12), round(rule.limit, 12))
    return {"measured": measured, "reason": estimate.reason, "passed": passed}


def _drop(rule: _Rule, scope: Scope, evaluation: Evaluation) -> dict[str, object]:
    """.high takes the most hopeful end of the change, and .low the least."""
    baseline, info = evaluation.baseline_model, evaluation.metric_info[rule.key]
    assert baseline
    earlier = scopes.scopes(baseline, scope.name, rule.key)
    namesakes = (item.metrics for item in earlier if item.name == scope.name)
    after, before = scope.metrics[rule.key], next(namesakes, {}).get(rule.key, _ABSENT)
    figures = {"measured": after.value, "before": before.value}
    if after.value is None or before.value is None:
        return figures | {"reason": after.reason or _ABSENT.reason, "passed": False}
    change = _paired(rule.key, scope, evaluation) or differences.unpaired(after, before).estimate
    widest = math.inf if info.highest is None else info.highest - (info.lowest or 0)
    sign = -1 if info.better == "higher" else 1
    least, most = sorted(sign * min(widest, max(-widest, end)) for end in unpack(change)[1:])
    drop = sign * (after.value - before.value) + 0.0
    judged = {"value": drop, "high": least, "low": most}[rule.part]
    passed = round(judged, 12) <= round(rule.limit, 12)
    return figures | {"drop": drop, "least_drop": least, "most_drop": most, "passed": passed}


def _paired(key: str, scope: Scope, evaluation: Evaluation) -> Estimate | None:
    """The change as the same rows show it. For a class or slice, they show only shares of rows."""
    if scope.name is None:
        return next((c.difference for c in evaluation.comparisons if c.metric == key), None)
    data, metric = evaluation.data, Registry.behind(evaluation).by_key.get(key)
    if not (metric and key == metric.key) or data.weight or data.group:
        return None
    others = [item.label for item in data.classes if item.label != data.positive]
    labels: dict[object, str | None] = {"positives": scope.label}
    if scope.slice and data.positive is not None:
        labels = {"all": None, "positives": data.positive, "negatives": next(iter(others), None)}
    elif scope.slice:
        labels = {"all": None}
    has_undecided = any(model.undecided for model in evaluation.models)
    if metric.right_among not in labels or not metric.counts_right_rows(has_undecided):
        return None
    place = labels[metric.right_among], scope.slice.where if scope.slice else {}
    for change in evaluation.churn[0].changes:
        if (change.label, change.where) == place and change.fixed is not None:
            gained, lost = (change.fixed, change.broken or 0)[
                :: 1 if metric.better == "higher" else -1
            ]
            return differences.of_discordant(gained, lost, change.rows)
    return None
