"""
The subgroups that are reported. Each class is searched by itself, since its share of errors does
not move with the base rate, as accuracy does.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from reportgen.analysis.compare.churn import Turnover, has_fallen
from reportgen.analysis.diagnostics.slices import (
    SMALL_CLASS,
    class_rows,
    is_far_worse,
    measure_part,
    rate_of,
    two_sides,
)
from reportgen.analysis.inference.design import Design
from reportgen.analysis.inference.intervals import Proportion, unpack
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.search.conditions import meets, where
from reportgen.analysis.search.scan import MOST_PAIRED, Candidate, Scan
from reportgen.predictions import Bools, Features
from reportgen.results.judgement import Change
from reportgen.results.parts import Search, WeakGroup

_MOST_GROUPS, _MOST_CLASSES = 5, 50
_LARGE_CLASS = 1_000  # rows
_FEWEST_EVENTS = 5  # fewer could pass no test
_SAME_ROWS = 0.5  # the share of the smaller of two groups that, in common, makes them one
# Some rows may just change their answers more often, both ways. McNemar's test rules that out, at
# a strict level since the search favours groups that were unlucky.
_NET_LOSS = 0.001


@dataclass(frozen=True, eq=False)
class _Population:
    """Rows of one class, and which of those have the event that is searched for."""

    label: str
    rows: Bools
    events: Bools

    def sizes(self, design: Design) -> tuple[int, int]:
        """Its rows, and those with the event."""
        own = design.subset(self.rows)
        return own.rows(len(self.events)), own.rows_in(self.events)


@dataclass(frozen=True, eq=False)
class _Found:
    population: _Population
    candidate: Candidate
    inside: Bools  # among all rows


def weak_groups(
    model_rows: ModelRows, features: Features, metrics: Sequence[Metric]
) -> tuple[tuple[WeakGroup, ...], Search]:
    def sides(found: _Found, events: Bools) -> tuple[Proportion, Proportion]:
        rows = found.population.rows
        return two_sides(events, found.inside[rows], model_rows.design.subset(rows))

    def weakness(found: _Found) -> float | None:
        """How much more often it is surely wrong there."""
        inside, outside = sides(found, found.population.events)
        is_weak = is_far_worse(inside.value, outside.value)
        return unpack(inside.estimate)[1] - outside.value if is_weak else None

    def described(found: _Found) -> WeakGroup:
        conditions, population = found.candidate.conditions, found.population
        metric = rate_of(model_rows, population.label)
        inside, outside = sides(found, population.events ^ (metric == "recall"))
        members, own = found.inside[population.rows], model_rows.design.subset(population.rows)
        return WeakGroup(
            **dict(measure_part(model_rows.subset(found.inside), where(conditions), metrics)),
            conditions=conditions,
            label=population.label,
            metric=metric,
            class_rows=own.rows_in(members),
            missed=own.rows_in(members & population.events),
            inside=inside.estimate,
            outside=outside.estimate,
            p_adjusted=found.candidate.p_adjusted,
        )

    populations = (_Population(*item) for item in class_rows(model_rows))
    chosen, tried, left_out = _search(populations, model_rows, features, weakness)
    names = tuple(feature.name for feature in features.searched)
    return tuple(map(described, chosen)), Search(
        columns=names,
        passed_over=features.passed_over,
        tried=tried,
        classes_left_out=left_out,
        paired_columns=min(len(names), MOST_PAIRED),
    )


def broken_groups(new: ModelRows, old: ModelRows, features: Features) -> tuple[list[Change], int]:
    """Where rows that were right are now wrong, and how many subgroups were tried."""

    def populations() -> Iterator[_Population]:
        pairs = zip(class_rows(new), class_rows(old), strict=True)
        for (label, rows, missed), (_, _, missed_before) in pairs:
            was_right = rows.copy()
            was_right[rows] = ~missed_before
            yield _Population(label, was_right, missed[~missed_before])

    def change_in(found: _Found) -> tuple[Change, float | None]:
        label, conditions = found.population.label, found.candidate.conditions
        index = new.classes.index(label)
        assert new.decided is not None and old.decided is not None
        turnover = Turnover(old.members(index, old.decided), new.members(index, new.decided), new)
        change, p_value = turnover.change(
            found.inside & new.members(index), label, where(conditions)
        )
        details = {"p_adjusted": found.candidate.p_adjusted, "conditions": conditions}
        return change.model_copy(update=details | {"regressed": True}), p_value

    def fall(found: _Found) -> float | None:
        change, p_value = change_in(found)
        is_a_loss = p_value is not None and p_value <= _NET_LOSS and has_fallen(change)
        return change.before - change.after if is_a_loss else None

    chosen, tried, _ = _search(populations(), new, features, fall)
    return [change_in(found)[0] for found in chosen], tried


def _search(
    populations: Iterable[_Population],
    model_rows: ModelRows,
    features: Features,
    weight_of: Callable[[_Found], float | None],
) -> tuple[list[_Found], int, int]:
    """The groups, how many were tried, and how many classes were too many to search."""
    sized: list[tuple[int, int, _Population]] = []
    eligible, design = 0, model_rows.design
    for item in populations:
        rows, events = item.sizes(design)
        if rows >= 2 * SMALL_CLASS and events >= _FEWEST_EVENTS:
            sized = sorted([*sized, (rows, events, item)], key=lambda own: -own[1])[:_MOST_CLASSES]
            eligible += 1
    # A large class shows its weak groups at any level, so it needs less of the chance of an error.
    needs = [max(rows, _LARGE_CLASS) ** -0.5 for rows, _, _ in sized]
    searched = [item for _, _, item in sized]
    scans = [
        Scan(features.searched, item.rows, item.events, design, need / sum(needs))
        for item, need in zip(searched, needs, strict=True)
    ]
    by_name = {feature.name: feature for feature in features.searched}

    def distinct(population: _Population, scan: Scan) -> Iterator[tuple[float, _Found]]:
        earlier: list[_Found] = []
        for candidate in scan.groups():
            marks = (meets(by_name[item.column], item) for item in candidate.conditions)
            found = _Found(population, candidate, reduce(np.logical_and, marks))
            is_new = not any(_are_alike(found, other, design) for other in earlier)
            if is_new and (weight := weight_of(found)) is not None:
                earlier.append(found)
                yield weight, found

    # Each class's worst comes before any class's second.
    chosen: list[_Found] = []
    sources = [distinct(*pair) for pair in zip(searched, scans, strict=True)]
    while len(chosen) < _MOST_GROUPS and (
        turn := [best for source in sources if (best := next(source, None))]
    ):
        chosen += [found for _, found in sorted(turn, key=lambda item: -item[0])]
    return chosen[:_MOST_GROUPS], sum(scan.tried for scan in scans), eligible - len(searched)


def _are_alike(first: _Found, second: _Found, design: Design) -> bool:
    """They share most rows, or are ranges of the same numbers, as along a steady slope."""

    def outline(found: _Found) -> set[tuple[str, str | None]]:
        return {(item.column, item.value) for item in found.candidate.conditions}

    ours, theirs = (found.inside & first.population.rows for found in (first, second))
    shared = design.rows_in(ours & theirs) > _SAME_ROWS * min(map(design.rows_in, (ours, theirs)))
    return shared or outline(first) == outline(second)
