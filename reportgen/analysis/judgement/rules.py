"""One rule, on one model and one data set."""

import math
import operator
from collections.abc import Iterator

from reportgen.analysis.compare.comparison import reversed_change
from reportgen.analysis.diagnostics import parity
from reportgen.analysis.diagnostics.scopes import Scope
from reportgen.analysis.findings.runs import uneven_runs
from reportgen.analysis.inference import differences
from reportgen.analysis.inference.intervals import unpack
from reportgen.analysis.judgement import scopes
from reportgen.analysis.judgement.grammar import Rule
from reportgen.analysis.metrics import further
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.metrics.registry import Registry
from reportgen.errors import InputError, listed, option, quoted, suggestion
from reportgen.results.estimates import NOT_IN_BASELINE, Estimate
from reportgen.results.evaluation import Evaluation
from reportgen.results.judgement import GateRules, RuleResult, Unjudged
from reportgen.results.model import Finding, ModelResult
from reportgen.results.parts import Spread, slice_name, without_scatter

_SIGNS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
Judged = Iterator[RuleResult | Unjudged]
_Figures = dict[str, object]  # some fields of a RuleResult


def is_allowed(finding: Finding, rules: GateRules) -> bool:
    """True if it is accepted on the record. What is accepted of one run is accepted of all."""
    of_runs = finding.figures["codes"] if finding.code == uneven_runs.code else [finding.code]
    return finding.code in rules.allow or set(of_runs) <= set(rules.allow)


def fail_on(model: ModelResult, rules: GateRules) -> RuleResult:
    severe = [item for item in model.findings if item.severity in ("critical", rules.fail_on)]
    found = tuple(item.code for item in severe if not is_allowed(item, rules))
    return RuleResult(
        model=model.name,
        kind="fail-on",
        rule=rules.fail_on,
        passed=not found,
        findings=found,
        allowed=tuple(item.code for item in severe if item.code not in found),
    )


def measured_rule(rule: Rule, model: ModelResult, evaluation: Evaluation) -> Judged:
    """Yields the outcome for each class or slice that it names, and those that it passes over."""
    baseline, metric = evaluation.baseline_model, Registry.behind(evaluation).by_key.get(rule.key)
    judged, small = usable_scopes(rule, model, evaluation)
    # The last period is the release's own last one, whatever the baseline's rows end with.
    wanted = rule.scope if "*" in (rule.scope or "*") else judged[0].name
    earlier = scopes.named(baseline, evaluation, wanted, rule.key) if baseline else []
    before = {scope.name: scope.metrics.get(rule.key, NOT_IN_BASELINE) for scope in earlier}
    about = {"model": model.name, "kind": rule.kind, "rule": rule.text}
    for scope in judged:
        if rule.kind == "require":
            figures = _require(rule, scope.metrics[rule.key])
        else:
            earlier_value = before.get(scope.name, NOT_IN_BASELINE)
            figures = _drop(rule, scope, earlier_value, model, metric, evaluation)
        terms = {"metric": rule.key, "part": rule.part, "sign": rule.sign, "limit": rule.limit}
        figures |= {"terms": terms | {"scope": scope.name}}
        name = scope.name if scope.name != rule.scope else None
        yield RuleResult.model_validate(about | figures | {"scope": name})
    present = {scope.name for scope in (*judged, *small)}
    passed_over = {scope.name: "small" for scope in small}
    passed_over |= {name: "vanished" for name in before if name not in present}
    for name, reason in passed_over.items():
        yield Unjudged.model_validate(about | {"scope": name, "reason": reason})


def usable_scopes(
    rule: Rule, model: ModelResult, evaluation: Evaluation
) -> tuple[list[Scope], list[Scope]]:
    """Returns what the rule judges and what is too small for it. Raises if it can judge nothing."""
    matched = scopes.named(model, evaluation, rule.scope, rule.key)
    if rule.key in parity.INFO and not matched:
        columns = [item.column for item in model.parity]
        raise InputError(
            f"The rule {quoted(rule.text)} needs a sensitive column. "
            + (f"There are {listed(columns)}." if columns else f"Add {option('sensitive')}.")
        )
    if matched and rule.key not in (known := list(matched[0].metrics)):
        if rule.key == "psi":
            raise InputError(
                f"The rule {quoted(rule.text)} compares a period with the first. Add "
                f"{option('time')}, and name no class or slice but a period."
            )
        raise InputError(
            f"The rule {quoted(rule.text)} names no metric that is measured here."
            f"{suggestion(rule.key, [*known, *parity.INFO])} There are {listed(known, 40)}."
        )
    metric = Registry.behind(evaluation).by_key.get(rule.key)
    judged, small = list[Scope](), list[Scope]()
    for scope in matched:
        is_small = scopes.is_too_small(scope, rule.scope, rule.key, metric)
        (small if is_small else judged).append(scope)
    if not judged:
        known = [item.label for item in model.classes]
        known += [slice_name(item.where) for item in model.named_parts]
        raise InputError(
            f"The rule {quoted(rule.text)} matches no class, and no slice that is large enough."
            f"{suggestion(rule.scope or '', known)} There are {listed(known)}. "
            f"Slices need {option('slice')}, {option('sensitive')} or {option('time')}."
        )
    _check_range(rule, evaluation)
    return judged, small


def _check_range(rule: Rule, evaluation: Evaluation) -> None:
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


def _worst_run(estimate: Estimate, is_higher_better: bool) -> tuple[str | None, float | None]:
    if not isinstance(estimate, Spread):
        return None, None
    if is_higher_better:
        return estimate.lowest_run, estimate.lowest
    return estimate.highest_run, estimate.highest


def _require(rule: Rule, estimate: Estimate) -> _Figures:
    """A bound that speaks for the model gets no help from the scatter of its runs."""

    def meets(value: float | None) -> bool:
        return value is not None and _SIGNS[rule.sign](round(value, 12), round(rule.limit, 12))

    is_a_floor = rule.sign.startswith(">")
    is_hopeful = (rule.part == "high") == is_a_floor
    measured = getattr(without_scatter(estimate) if is_hopeful else estimate, rule.part)
    figures = {"measured": measured, "reason": estimate.reason, "passed": meets(measured)}
    run, worst = _worst_run(estimate, is_a_floor)
    is_hidden = run is not None and meets(estimate.value) and not meets(worst)
    return figures | ({"failing_run": run, "failing_value": worst} if is_hidden else {})


def _drop(
    rule: Rule,
    scope: Scope,
    before: Estimate,
    model: ModelResult,
    metric: Metric | None,
    evaluation: Evaluation,
) -> _Figures:
    """.high takes the most hopeful end of the change, and .low the least."""
    info, after = evaluation.metric_info[rule.key], scope.metrics[rule.key]
    baseline = evaluation.baseline
    assert baseline and evaluation.baseline_model
    figures: _Figures = {"measured": after.value, "before": before.value}
    if after.value is None or before.value is None:
        return figures | {"reason": after.reason or NOT_IN_BASELINE.reason, "passed": False}
    risks = {
        further.risk_threshold(m, evaluation.costs) for m in (model, evaluation.baseline_model)
    }
    if rule.key == "net_benefit" and len(risks) > 1:
        return figures | {"reason": "other-risk-threshold", "passed": False}
    sign = -1 if info.better == "higher" else 1
    drop = sign * (after.value - before.value) + 0.0
    if baseline.is_identical or (metric and metric.needs in baseline.unchanged):
        still = dict.fromkeys(("drop", "least_drop", "most_drop"), 0.0)
        return figures | still | {"is_unchanged": True, "passed": True}
    ends = {"value": drop}
    if rule.key not in further.WITHOUT_AN_INTERVAL:
        unpaired = differences.of_a_release(after, before, info.better).estimate
        change = unpack(_paired(rule.key, scope, metric, evaluation) or unpaired)
        widest = math.inf if info.highest is None else info.highest - (info.lowest or 0)
        ends["high"], ends["low"] = sorted(sign * min(widest, max(-widest, e)) for e in change[1:])
    passed = round(ends[rule.part], 12) <= round(rule.limit, 12)
    figures |= {"drop": drop, "least_drop": ends.get("high"), "most_drop": ends.get("low")}
    if passed:
        figures |= _run_that_drops(rule, after, before, sign)
    return figures | {"passed": passed}


def _run_that_drops(rule: Rule, after: Estimate, before: Estimate, sign: int) -> _Figures:
    """One run differs from a mean by luck, so it is named only beyond the baseline's interval."""
    (run, worst), edge = _worst_run(after, sign < 0), before.low if sign < 0 else before.high
    if worst is None or before.value is None or edge is None:
        return {}
    is_beyond = sign * (worst - before.value) > max(rule.limit, sign * (edge - before.value))
    return {"failing_run": run, "failing_value": worst} if is_beyond else {}


def _paired(
    key: str, scope: Scope, metric: Metric | None, evaluation: Evaluation
) -> Estimate | None:
    """The change as the same rows show it. For a class or slice, they show only shares of rows."""
    if scope.name is None:
        return next((c.difference for c in evaluation.comparisons if c.metric == key), None)
    data = evaluation.data
    if not (metric and key == metric.key) or data.is_weighted or data.group:
        return None
    others = [item.label for item in data.classes if item.label != data.positive]
    labels: dict[object, str | None] = {"positives": scope.name}
    if scope.part and data.positive is not None:
        labels = {"all": None, "positives": data.positive, "negatives": next(iter(others), None)}
    elif scope.part:
        labels = {"all": None}
    has_undecided = any(model.undecided for model in evaluation.models)
    if metric.right_among not in labels or not metric.counts_right_rows(has_undecided):
        return None
    place = labels[metric.right_among], scope.part.where if scope.part else {}
    for change in evaluation.churn[0].changes:
        if (change.label, change.where) == place and change.difference:
            return (
                change.difference
                if metric.better == "higher"
                else reversed_change(change.difference)
            )
        if (change.label, change.where) == place and change.fixed is not None:
            gained, lost = (change.fixed, change.broken or 0)[
                :: 1 if metric.better == "higher" else -1
            ]
            return differences.of_discordant(gained, lost, change.rows)
    return None
