"""The classes and slices that a rule names, and those that its * cannot judge."""

import re

from reportgen.analysis.diagnostics import parity
from reportgen.analysis.diagnostics.scopes import Scope, scopes_of
from reportgen.analysis.diagnostics.slices import SMALL_ROWS, can_be_judged
from reportgen.analysis.metrics import further
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.metrics.formulas import FScore, Share
from reportgen.analysis.rows.one_vs_rest import Counts
from reportgen.results.evaluation import Evaluation
from reportgen.results.model import ModelResult


def named(model: ModelResult, dataset: Evaluation, wanted: str | None, key: str) -> list[Scope]:
    """
    Returns a class, a slice such as region=west, or for * every class or every value of a column.
    A metric of parity belongs to a sensitive column, and is of each one unless it names one.
    """
    data, baseline = dataset.data, dataset.baseline
    if baseline and model is baseline.saved:
        data = data.model_copy(update={"rows": baseline.rows, "classes": ()})
    every = scopes_of(model, data, dataset.costs)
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


def is_too_small(scope: Scope, wanted: str | None, key: str, metric: Metric | None) -> bool:
    """Recall needs positives, and has no use for negatives. A slice named outright is judged."""
    part = scope.part
    if not (part and re.search(r"=\s*\*\s*(,|$)", wanted or "")) or key == "rows":
        return False
    if not part.small or (key == "psi" and part.rows >= SMALL_ROWS):
        return key in scope.metrics and scope.metrics[key].reason == further.TOO_FEW
    formula = metric and metric.binary and metric.binary.formula
    if not part.outcomes or not isinstance(formula, Share | FScore):
        return True
    return not can_be_judged(
        part, formula.whole if isinstance(formula, Share) else Counts(tp=1, fn=1)
    )
