"""All that a rule can name, with its figures: all rows, a class, a part or a sensitive column."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from reportgen.analysis.metrics import further
from reportgen.results.data import Data
from reportgen.results.decisions import Costs
from reportgen.results.estimates import Metrics
from reportgen.results.model import ModelResult
from reportgen.results.parts import Slice, slice_name


@dataclass(frozen=True)
class Scope:
    kind: Literal["all", "class", "part", "sensitive"]
    name: str | None
    metrics: Metrics
    part: Slice | None = None


def scopes_of(model: ModelResult, data: Data, costs: Costs | None) -> list[Scope]:
    """Returns the model's scopes. Where it has runs, their figures are the means over those."""

    def over_runs(scope: Scope) -> Scope:
        means = {key: model.over_runs(scope.name, key, own) for key, own in scope.metrics.items()}
        return replace(scope, metrics=means)

    found = _of_one_run(model, data, costs)
    return list(map(over_runs, found) if model.runs else found)


def _of_one_run(model: ModelResult, data: Data, costs: Costs | None) -> Iterator[Scope]:
    yield Scope("all", None, model.metrics | further.of_all_rows(model, data.rows, costs))
    sizes = {item.label: item.count for item in data.classes}
    for item in model.classes:
        found = item.outcomes
        rows = found.caught + found.missed if found else sizes.get(item.label)
        size = {} if rows is None else further.count(rows)
        yield Scope("class", item.label, item.metrics | size)
    for part in model.named_parts:
        figures = part.metrics | further.of_a_part(model, part, costs)
        yield Scope("part", slice_name(part.where), figures, part)
    yield from (Scope("sensitive", item.column, item.metrics) for item in model.parity)
