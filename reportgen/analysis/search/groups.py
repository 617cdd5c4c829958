"""
The subgroups that are reported. One search is for loss beyond what the scores expect. Another is
for each class's errors, since their share does not move with the base rate, as accuracy does.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from reportgen.analysis.compare.churn import Turnover, has_fallen
from reportgen.analysis.diagnostics.expectation import Expectation
from reportgen.analysis.diagnostics.slices import (
    SMALL_CLASS,
    class_rows,
    errors_of,
    is_far_worse,
    measure_part,
    rate_of,
    shares_inside_and_outside,
)
from reportgen.analysis.inference.design import Design
from reportgen.analysis.inference.intervals import Proportion, unpack
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.search.conditions import as_slice, meets_all
from reportgen.analysis.search.scan import MOST_PAIRED, Candidate, Scan
from reportgen.analysis.search.targets import Events, ExcessLoss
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
# The same luck that brings a hard group to the top can make it seem worse than its scores expect.
# So that test allows for the search too, though never beyond the strictest level.
_BEYOND_THE_SCORES, _STRICTEST = 0.01, 1e-5
_UNEXPECTED = 0.4  # of a range's gap. Along a trained model's strong inputs, a little always is
_SHARE_FOR_EXCESS = 0.3  # of the chance of a false alarm. The classes' searches use far from all
_LIKELY_CLASSES = 5  # those with the most errors in a group, of which one is to describe it


@dataclass(frozen=True, eq=False)
class _Population:
    """Rows of one class, and which of those have the event that is searched for."""

    label: str
    rows: Bools
    events: Bools

    def sizes(self, design: Design) -> tuple[int, int]:
        """Returns its rows, and those with the event."""
        own = design.subset(self.rows)
        return own.rows(len(self.events)), own.rows_in(self.events)


@dataclass(frozen=True, eq=False)
class _Subgroup:
    population: _Population
    candidate: Candidate
    inside: Bools  # among all rows
    expected: bool | None = None
    share_due: float | None = None  # of the class's errors there, by the scores


def weak_groups(
    model_rows: ModelRows, features: Features, metrics: Sequence[Metric]
) -> tuple[tuple[WeakGroup, ...], Search]:
    """Returns the weak subgroups and what was searched. Merely hard ones come last."""

    def sides(found: _Subgroup, events: Bools) -> tuple[Proportion, Proportion]:
        rows = found.population.rows
        return shares_inside_and_outside(events, found.inside[rows], model_rows.design.subset(rows))

    def weakness(found: _Subgroup) -> float | None:
        """Returns how much more often it is surely wrong there, if that is far more."""
        inside, outside = sides(found, found.population.events)
        is_weak = is_far_worse(inside.value, outside.value)
        return unpack(inside.estimate)[1] - outside.value if is_weak else None

    def beside_the_scores(found: _Subgroup, expectation: Expectation) -> _Subgroup:
        due = expectation.gap(model_rows.classes.index(found.population.label), found.inside)
        inside, outside = (side.value for side in sides(found, found.population.events))
        level = max(_STRICTEST, _BEYOND_THE_SCORES / found.candidate.penalty)
        is_a_range = any(item.value is None for item in found.candidate.conditions)
        least = _UNEXPECTED * (inside - outside) * is_a_range
        is_wrong = due.p_value <= level and inside - due.rate >= least
        return replace(found, expected=not is_wrong, share_due=due.rate / inside)

    def described(found: _Subgroup) -> WeakGroup:
        conditions, population = found.candidate.conditions, found.population
        metric = rate_of(model_rows, population.label)
        inside, outside = sides(found, population.events ^ (metric == "recall"))
        members, own = found.inside[population.rows], model_rows.design.subset(population.rows)
        missed = own.rows_in(members & population.events)
        return WeakGroup(
            **dict(measure_part(model_rows.subset(found.inside), as_slice(conditions), metrics)),
            conditions=conditions,
            label=population.label,
            metric=metric,
            class_rows=own.rows_in(members),
            missed=missed,
            inside=inside.estimate,
            outside=outside.estimate,
            p_adjusted=found.candidate.p_adjusted,
            expected=found.expected,
            expected_missed=None if found.share_due is None else found.share_due * missed,
        )

    populations = (_Population(*item) for item in class_rows(model_rows))
    chosen, tried, left_out = _search(populations, model_rows, features, weakness)
    if expectation := Expectation.of(model_rows):
        beyond, more = _beyond_the_scores(expectation, features)
        chosen = [beside_the_scores(found, expectation) for found in chosen]
        chosen, tried = _in_order(beyond, chosen, model_rows.design), tried + more
    names = tuple(feature.name for feature in features.searched)
    return tuple(map(described, chosen)), Search(
        columns=names,
        passed_over=features.passed_over,
        tried=tried,
        classes_left_out=left_out,
        paired_columns=min(len(names), MOST_PAIRED),
    )


def _beyond_the_scores(expectation: Expectation, features: Features) -> tuple[list[_Subgroup], int]:
    """Returns the groups with far more loss than the scores expect, and how many were tried."""
    model_rows = expectation.model_rows
    if not (target := ExcessLoss.of(model_rows)):
        return [], 0
    scan = Scan(features.searched, np.ones(len(model_rows.truth), bool), target, _SHARE_FOR_EXCESS)

    def by_its_worst_class(candidate: Candidate) -> Iterator[_Subgroup]:
        inside = meets_all(features.searched, candidate.conditions)
        wrong = inside & ~model_rows.is_right
        errors = np.bincount(model_rows.truth[wrong], model_rows.design.subset(wrong).mass)
        likely = np.argsort(-errors, kind="stable")[:_LIKELY_CLASSES].tolist()
        counts = {at: expectation.errors(at, inside) for at in likely if errors[at]}
        for at in sorted(counts, key=lambda at: counts[at][1] - counts[at][0])[:1]:
            (seen, due), population = counts[at], _Population(*errors_of(model_rows, at))
            if due < seen and (population.rows & ~inside).any():
                yield _Subgroup(population, candidate, inside, False, due / seen)

    groups = (found for candidate in scan.groups() for found in by_its_worst_class(candidate))
    return list(islice(groups, _MOST_GROUPS)), scan.tried


def _in_order(
    beyond: list[_Subgroup], by_class: list[_Subgroup], design: Design
) -> list[_Subgroup]:
    """Returns the unexpected groups by their evidence, then the hard ones, each only once."""
    wrong = beyond + [found for found in by_class if not found.expected]
    kept: list[_Subgroup] = []
    for found in sorted(wrong, key=lambda own: -own.candidate.strength):
        if not any(_are_alike(found, other, design) for other in kept):
            kept.append(found)
    return [*kept, *(found for found in by_class if found.expected)][:_MOST_GROUPS]


def broken_groups(new: ModelRows, old: ModelRows, features: Features) -> tuple[list[Change], int]:
    """Returns the subgroups in which right rows became wrong, and how many were tried."""

    def populations() -> Iterator[_Population]:
        pairs = zip(class_rows(new), class_rows(old), strict=True)
        for (label, rows, missed), (_, _, missed_before) in pairs:
            was_right = rows.copy()
            was_right[rows] = ~missed_before
            yield _Population(label, was_right, missed[~missed_before])

    def change_in(found: _Subgroup) -> tuple[Change, float | None]:
        label, conditions = found.population.label, found.candidate.conditions
        rows = found.inside & new.members(new.classes.index(label))
        turnover = Turnover.of_class(new, old, label)
        change, p_value = turnover.change(rows, label, as_slice(conditions))
        details = {"p_adjusted": found.candidate.p_adjusted, "conditions": conditions}
        return change.model_copy(update=details | {"regressed": True}), p_value

    def fall(found: _Subgroup) -> float | None:
        change, p_value = change_in(found)
        is_a_loss = p_value is not None and p_value <= _NET_LOSS and has_fallen(change)
        return change.before - change.after if is_a_loss else None

    chosen, tried, _ = _search(populations(), new, features, fall)
    return [change_in(found)[0] for found in chosen], tried


def _search(
    populations: Iterable[_Population],
    model_rows: ModelRows,
    features: Features,
    weight_of: Callable[[_Subgroup], float | None],
) -> tuple[list[_Subgroup], int, int]:
    """Returns the groups, how many were tried, and how many classes were too many to search."""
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
        Scan(features.searched, item.rows, Events(item.events, design.subset(item.rows)), share)
        for item, share in zip(searched, np.divide(needs, sum(needs)).tolist(), strict=True)
    ]

    def distinct(population: _Population, scan: Scan) -> Iterator[tuple[float, _Subgroup]]:
        earlier: list[_Subgroup] = []
        for candidate in scan.groups():
            found = _Subgroup(
                population, candidate, meets_all(features.searched, candidate.conditions)
            )
            is_new = not any(_are_alike(found, other, design) for other in earlier)
            if is_new and (weight := weight_of(found)) is not None:
                earlier.append(found)
                yield weight, found

    # Each class's worst comes before any class's second.
    chosen: list[_Subgroup] = []
    sources = [distinct(*pair) for pair in zip(searched, scans, strict=True)]
    while len(chosen) < _MOST_GROUPS and (
        turn := [best for source in sources if (best := next(source, None))]
    ):
        chosen += [found for _, found in sorted(turn, key=lambda item: -item[0])]
    return chosen[:_MOST_GROUPS], sum(scan.tried for scan in scans), eligible - len(searched)


def _are_alike(first: _Subgroup, second: _Subgroup, design: Design) -> bool:
    """True if they share most rows, or are ranges of the same columns, as along a steady slope."""

    def outline(found: _Subgroup) -> set[tuple[str, str | None]]:
        return {(item.column, item.value) for item in found.candidate.conditions}

    ours, theirs = (found.inside & first.population.rows for found in (first, second))
    shared = design.rows_in(ours & theirs) > _SAME_ROWS * min(map(design.rows_in, (ours, theirs)))
    return shared or outline(first) == outline(second)
