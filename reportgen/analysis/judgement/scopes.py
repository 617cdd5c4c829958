"""The classes and slices that a rule names, and those that its * cannot judge."""

import re
from collections.abc import Sequence

import numpy as np

from reportgen.analysis.diagnostics import parity
from reportgen.analysis.diagnostics.scopes import Scope, scopes_of
from reportgen.analysis.diagnostics.slices import SMALL_CLASS, SMALL_ROWS
from reportgen.analysis.judgement.grammar import Rule
from reportgen.analysis.metrics import further
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.metrics.formulas import FScore, Share
from reportgen.analysis.metrics.registry import Registry
from reportgen.analysis.rows.one_vs_rest import Counts
from reportgen.errors import InputError, listed, option, quoted, suggestion
from reportgen.results.estimates import MetricInfo
from reportgen.results.evaluation import Evaluation
from reportgen.results.model import ModelResult
from reportgen.results.parts import slice_name


class RuleScopes:
    """All that a rule can name of one model on one data set."""

    def __init__(self, model: ModelResult, dataset: Evaluation) -> None:
        self._model, self._dataset, self.registry = model, dataset, Registry.behind(dataset)
        data, baseline = dataset.data, dataset.baseline
        if baseline and model is baseline.saved:
            data = data.model_copy(update={"rows": baseline.rows, "classes": ()})
        self._every = scopes_of(model, data, dataset.costs)

    def named(self, wanted: str | None, key: str) -> list[Scope]:
        """
        Returns a class, a slice such as region=west, or for * every class or value of a column.
        A metric of parity belongs to a sensitive column, and is of each one unless it names one.
        """
        model, every = self._model, self._every
        if key in parity.INFO:
            return [s for s in every if s.kind == "sensitive" and wanted in (None, "*", s.name)]
        if wanted is None:
            return every[:1]
        classes = [scope for scope in every if scope.kind == "class"]
        if found := [scope for scope in classes if scope.name == wanted]:
            return found
        if wanted == "*":
            return classes
        pairs = (part.partition("=") for part in re.split(r",(?=[^,=]+=)", wanted))
        values = {column.strip(): value.strip() for column, _, value in pairs}
        if model.trend and values == {model.trend.column: "last"}:
            values = model.periods[-1].where
        return [
            scope
            for scope in every
            if scope.part and scope.part.where.keys() == values.keys()
            if all(value in ("*", scope.part.where[column]) for column, value in values.items())
        ]

    def usable(self, rule: Rule) -> tuple[list[Scope], list[Scope]]:
        """Returns what the rule judges and what is too small for it. Raises if it judges none."""
        model, matched = self._model, self.named(rule.scope, rule.key)
        if rule.key in parity.INFO and not matched:
            columns = [item.column for item in model.parity]
            raise InputError(
                f"The rule {quoted(rule.text)} needs a sensitive column. "
                + (f"There are {listed(columns)}." if columns else f"Add {option('sensitive')}.")
            )
        if matched:
            _check_metric(rule, list(matched[0].metrics))
        metric = self.registry.by_key.get(rule.key)
        judged, small = list[Scope](), list[Scope]()
        for scope in matched:
            (small if _is_too_small(scope, rule, metric) else judged).append(scope)
        if not judged:
            known = [item.label for item in model.classes]
            known += [slice_name(item.where) for item in model.named_parts]
            raise InputError(
                f"The rule {quoted(rule.text)} matches no class, and no slice that is large enough."
                f"{suggestion(rule.scope or '', known)} There are {listed(known)}. "
                f"Slices need {option('slice')}, {option('sensitive')} or {option('time')}."
            )
        _check_range(rule, self._dataset.metric_info[rule.key])
        return judged, small


def _check_metric(rule: Rule, known: Sequence[str]) -> None:
    if rule.key in known:
        return
    if rule.key == "psi":
        raise InputError(
            f"The rule {quoted(rule.text)} compares a period with the first. Add "
            f"{option('time')}, and name no class or slice but a period."
        )
    raise InputError(
        f"The rule {quoted(rule.text)} names no metric that is measured here."
        f"{suggestion(rule.key, [*known, *parity.INFO])} There are {listed(known, 40)}."
    )


def _check_range(rule: Rule, info: MetricInfo) -> None:
    """Refuses a rule that could never fail. false_positive_rate<=5 was surely meant as 5%."""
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


def _is_too_small(scope: Scope, rule: Rule, metric: Metric | None) -> bool:
    """
    True if a * matched a slice that has too few of the rows that the metric needs. Recall needs
    positives, and has no use for negatives. A slice named outright is always judged.
    """
    part, key = scope.part, rule.key
    if not (part and re.search(r"=\s*\*\s*(,|$)", rule.scope or "")) or key == "rows":
        return False
    if not part.small or (key == "psi" and part.rows >= SMALL_ROWS):
        return key in scope.metrics and scope.metrics[key].reason == further.TOO_FEW
    formula = metric and metric.binary and metric.binary.formula
    if not part.outcomes or not isinstance(formula, Share | FScore):
        return True
    found = part.outcomes
    counts = Counts(found.false_alarms, found.cleared, found.missed, found.caught)
    needed = formula.whole if isinstance(formula, Share) else Counts(tp=1, fn=1)
    return bool(np.dot(needed, counts) < (SMALL_ROWS if all(needed) else SMALL_CLASS))
