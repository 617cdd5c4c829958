"""One rule, on one model and one data set."""

import math
import operator
from collections.abc import Iterator

from reportgen.analysis.compare.comparison import reversed_change
from reportgen.analysis.diagnostics.scopes import Scope
from reportgen.analysis.findings.runs import uneven_runs
from reportgen.analysis.inference import differences
from reportgen.analysis.inference.intervals import unpack
from reportgen.analysis.judgement.grammar import Rule
from reportgen.analysis.judgement.scopes import RuleScopes
from reportgen.analysis.metrics import further
from reportgen.analysis.metrics.declaration import Metric
from reportgen.results.estimates import NOT_IN_BASELINE, Estimate
from reportgen.results.evaluation import Evaluation
from reportgen.results.judgement import GateRules, RuleResult, Unjudged
from reportgen.results.model import Finding, ModelResult
from reportgen.results.parts import Spread, without_scatter

_SIGNS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
Judged = Iterator[RuleResult | Unjudged]
_Figures = dict[str, object]  # some fields of a RuleResult


def is_allowed(finding: Finding, rules: GateRules) -> bool:
    """True if it is accepted on the record. What is accepted of one run is accepted of all."""
    of_runs = finding.figures["codes"] if finding.code == uneven_runs.code else [finding.code]
    return finding.code in rules.allow or set(of_runs) <= set(rules.allow)


def fail_on(model: ModelResult, rules: GateRules) -> RuleResult:
    """Returns the outcome of the rule that a model may have no finding of some severity."""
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


class RuleJudge:
    """Judges rules on the figures of one model on one data set."""

    def __init__(self, model: ModelResult, dataset: Evaluation) -> None:
        self._model, self._dataset, baseline = model, dataset, dataset.baseline_model
        self.scopes = RuleScopes(model, dataset)
        self._baseline_scopes = RuleScopes(baseline, dataset) if baseline else None

    def outcomes(self, rule: Rule) -> Judged:
        """Yields the outcome for each class or slice that it names, and each one passed over."""
        judged, small = self.scopes.usable(rule)
        # The last period is the release's own last one, whatever the baseline's rows end with.
        wanted = rule.scope if "*" in (rule.scope or "*") else judged[0].name
        earlier = self._baseline_scopes.named(wanted, rule.key) if self._baseline_scopes else []
        before = {scope.name: scope.metrics.get(rule.key, NOT_IN_BASELINE) for scope in earlier}
        about = {"model": self._model.name, "kind": rule.kind, "rule": rule.text}
        for scope in judged:
            if rule.kind == "require":
                figures = _require(rule, scope.metrics[rule.key])
            else:
                figures = self._drop(rule, scope, before.get(scope.name, NOT_IN_BASELINE))
            terms = {"metric": rule.key, "part": rule.part, "sign": rule.sign, "limit": rule.limit}
            figures |= {"terms": terms | {"scope": scope.name}}
            name = scope.name if scope.name != rule.scope else None
            yield RuleResult.model_validate(about | figures | {"scope": name})
        present = {scope.name for scope in (*judged, *small)}
        passed_over = {scope.name: "small" for scope in small}
        passed_over |= {name: "vanished" for name in before if name not in present}
        for name, reason in passed_over.items():
            yield Unjudged.model_validate(about | {"scope": name, "reason": reason})

    def _drop(self, rule: Rule, scope: Scope, before: Estimate) -> _Figures:
        """Returns a max-drop's outcome. .high is the change's most hopeful end, .low its least."""
        dataset, metric = self._dataset, self.scopes.registry.by_key.get(rule.key)
        info, after = dataset.metric_info[rule.key], scope.metrics[rule.key]
        baseline, old = dataset.baseline, dataset.baseline_model
        assert baseline and old
        figures: _Figures = {"measured": after.value, "before": before.value}
        if after.value is None or before.value is None:
            return figures | {"reason": after.reason or NOT_IN_BASELINE.reason, "passed": False}
        risks = {further.risk_threshold(model, dataset.costs) for model in (self._model, old)}
        if rule.key == "net_benefit" and len(risks) > 1:
            return figures | {"reason": "other-risk-threshold", "passed": False}
        if baseline.is_identical or (metric and metric.needs in baseline.unchanged):
            still = dict.fromkeys(("drop", "least_drop", "most_drop"), 0.0)
            return figures | still | {"is_unchanged": True, "passed": True}
        sign = -1 if info.better == "higher" else 1
        drop = sign * (after.value - before.value) + 0.0
        ends = {"value": drop}
        if rule.key not in further.WITHOUT_AN_INTERVAL:
            unpaired = differences.release_difference(after, before, info.better).estimate
            _, *bounds = unpack(_paired_change(rule.key, scope, metric, dataset) or unpaired)
            widest = math.inf if info.highest is None else info.highest - (info.lowest or 0)
            ends["high"], ends["low"] = sorted(sign * min(widest, max(-widest, e)) for e in bounds)
        passed = round(ends[rule.part], 12) <= round(rule.limit, 12)
        figures |= {"drop": drop, "least_drop": ends.get("high"), "most_drop": ends.get("low")}
        if passed:
            figures |= _run_that_drops(rule, after, before, sign)
        return figures | {"passed": passed}


def _worst_run(estimate: Estimate, is_higher_better: bool) -> tuple[str | None, float | None]:
    if not isinstance(estimate, Spread):
        return None, None
    if is_higher_better:
        return estimate.lowest_run, estimate.lowest
    return estimate.highest_run, estimate.highest


def _require(rule: Rule, estimate: Estimate) -> _Figures:
    """
    Returns a requirement's outcome. A hopeful bound gets no help from the scatter of the runs.
    """

    def meets(value: float | None) -> bool:
        return value is not None and _SIGNS[rule.sign](round(value, 12), round(rule.limit, 12))

    is_a_floor = rule.sign.startswith(">")
    is_hopeful = (rule.part == "high") == is_a_floor
    measured = getattr(without_scatter(estimate) if is_hopeful else estimate, rule.part)
    figures = {"measured": measured, "reason": estimate.reason, "passed": meets(measured)}
    run, worst = _worst_run(estimate, is_a_floor)
    is_hidden = run is not None and meets(estimate.value) and not meets(worst)
    return figures | ({"failing_run": run, "failing_value": worst} if is_hidden else {})


def _run_that_drops(rule: Rule, after: Estimate, before: Estimate, sign: int) -> _Figures:
    """
    Returns the worst run, if it breaks the rule. One run differs from a mean by luck, so it is
    named only beyond the baseline's interval.
    """
    (run, worst), edge = _worst_run(after, sign < 0), before.low if sign < 0 else before.high
    if worst is None or before.value is None or edge is None:
        return {}
    is_beyond = sign * (worst - before.value) > max(rule.limit, sign * (edge - before.value))
    return {"failing_run": run, "failing_value": worst} if is_beyond else {}


def _paired_change(
    key: str, scope: Scope, metric: Metric | None, dataset: Evaluation
) -> Estimate | None:
    """Returns the change on the same rows. In a class or slice only a share of rows has one."""
    if scope.name is None:
        return next((c.difference for c in dataset.comparisons if c.metric == key), None)
    data = dataset.data
    if not (metric and key == metric.key) or data.is_weighted or data.group:
        return None
    others = [item.label for item in data.classes if item.label != data.positive]
    labels: dict[object, str | None] = {"positives": scope.name}
    if scope.part and data.positive is not None:
        labels = {"all": None, "positives": data.positive, "negatives": next(iter(others), None)}
    elif scope.part:
        labels = {"all": None}
    has_undecided = any(model.undecided for model in dataset.models)
    if metric.right_among not in labels or not metric.counts_right_rows(has_undecided):
        return None
    place = labels[metric.right_among], scope.part.where if scope.part else {}
    rises = metric.better == "higher"
    for change in (c for c in dataset.churn[0].changes if (c.label, c.where) == place):
        if change.difference:
            return change.difference if rises else reversed_change(change.difference)
        if change.fixed is not None:
            fixed, broken = change.fixed, change.broken or 0
            gained, lost = (fixed, broken) if rises else (broken, fixed)
            return differences.change_from_discordant(gained, lost, change.rows)
    return None
