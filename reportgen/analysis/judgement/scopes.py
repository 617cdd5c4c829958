"""The classes and slices that a rule names, and those that its * cannot judge."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.analysis.diagnostics import parity
from reportgen.analysis.diagnostics.slices import SMALL_CLASS, SMALL_ROWS
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.metrics.formulas import FScore, Share
from reportgen.analysis.rows.one_vs_rest import Counts
from reportgen.results.estimates import Metrics
from reportgen.results.model import ModelResult
from reportgen.results.parts import Slice, slice_name


@dataclass(frozen=True)
class Scope:
    """All rows, one class, one part of the rows or one sensitive column."""

    name: str | None
    metrics: Metrics
    label: str | None = None
    slice: Slice | None = None


def scopes(model: ModelResult, wanted: str | None, key: str) -> list[Scope]:
    """
    A class, a slice such as region=west, or * for every class or every value of a column.
    A metric of parity belongs to a sensitive column, and is of each one unless it names one.
    """
    if key in parity.INFO:
        return [Scope(p.column, p.metrics) for p in model.parity if wanted in (None, "*", p.column)]
    if wanted is None:
        return [Scope(None, model.metrics)]
    classes = [Scope(item.label, item.metrics, label=item.label) for item in model.classes]
    if found := [scope for scope in classes if scope.name == wanted]:
        return found
    if wanted == "*":
        return classes
    pairs = (part.partition("=") for part in re.split(r",(?=[^,=]+=)", wanted))
    values = {column.strip(): value.strip() for column, _, value in pairs}
    if model.trend and values == {model.trend.column: "last"}:
        values = model.periods[-1].where
    return [
        Scope(slice_name(item.where), item.metrics, slice=item)
        for item in model.named_parts
        if item.where.keys() == values.keys()
        if all(value in ("*", item.where[column]) for column, value in values.items())
    ]


def is_too_small(scope: Scope, wanted: str | None, metric: Metric | None) -> bool:
    """Recall needs positives, and has no use for negatives. A slice named outright is judged."""
    part = scope.slice
    if not (part and part.small and re.search(r"=\s*\*\s*(,|$)", wanted or "")):
        return False
    formula, found = metric and metric.binary and metric.binary.formula, part.outcomes
    if not found or not isinstance(formula, Share | FScore):
        return True
    counts = Counts(found.false_alarms, found.cleared, found.missed, found.caught)
    needed = formula.whole if isinstance(formula, Share) else Counts(tp=1, fn=1)
    return bool(np.dot(needed, counts) < (SMALL_ROWS if all(needed) else SMALL_CLASS))


def passed_over(
    model: ModelResult,
    baseline: ModelResult | None,
    wanted: str | None,
    key: str,
    metric: Metric | None,
) -> Iterator[tuple[str, Literal["small", "vanished"]]]:
    now = scopes(model, wanted, key)
    yield from ((str(s.name), "small") for s in now if is_too_small(s, wanted, metric))
    names = {scope.name for scope in now}
    before = scopes(baseline, wanted, key) if baseline else []
    yield from ((str(scope.name), "vanished") for scope in before if scope.name not in names)
