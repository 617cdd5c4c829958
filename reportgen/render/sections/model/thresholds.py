"""The thresholds that a model could take, what they cost, and another base rate."""

from collections.abc import Iterator

from reportgen.render.blocks import Block, Column, Figure, Row, Section, Table
from reportgen.render.sections.model.classes import class_rows
from reportgen.render.sections.page import Page, Placed
from reportgen.render.sections.pieces import (
    beside,
    columns,
    estimate,
    estimates,
    lead,
    metric_columns,
    metric_headings,
    note,
    pair,
    small,
    strong,
)
from reportgen.render.text import numbers
from reportgen.results.decisions import LIMITED
from reportgen.results.model import ModelResult

_MOST_TAKEN = 10  # classes


def _point_columns(page: Page, model: ModelResult) -> list[str]:
    """Returns the rare class's two rates and the goal's, but no cost at another base rate."""
    evaluation, point = page.evaluation, model.recommendation.point
    is_of_positives = not model.recommendation.negative_in(page.data)
    rates = ["recall", "precision"] if is_of_positives else ["specificity", "npv"]
    limited = [LIMITED[name] for name in point.goal.limits] if point else []
    aim = ["f_beta" if evaluation.beta else "f1"] if is_of_positives else ["recall"]
    if evaluation.costs and not model.at_prevalence:
        aim = ["expected_cost"]
    elif not evaluation.beta and set(limited) - set(rates):
        aim = []
    return [key for key in dict.fromkeys((*rates, *limited, *aim)) if key in model.shown_metrics]


def _points(page: Page, model: ModelResult) -> Iterator[Block]:
    say, advice = page.say, page.advice
    if not (model.recommendation.point or advice.menu(model)):
        return
    keys, parts = _point_columns(page, model), ("caught", "missed", "false_alarms")
    rows = [
        Row(
            [
                [row.name, small(row.about)],
                row.threshold,
                *(
                    numbers.count(getattr(row.outcomes, part)) if row.outcomes else ""
                    for part in parts
                ),
                *estimates(page, keys, row.metrics),
            ]
        )
        for row in advice.point_rows(model)
    ]
    counts = (f"column.{part.replace('_', '-')}" for part in parts)
    headings = [
        *columns(say, "column.point", "column.threshold", *counts),
        *metric_columns(page, keys),
    ]
    yield page.whose("counts", model)
    if model.menu:
        yield lead(say("advice.menu"))
    elif page.choice and model.name == page.models[0].model.name:
        yield lead(advice.summary(model))  # any other model's verdict has said it
    yield Table(headings, rows, "dense points")
    yield note(advice.basis(model))


def _costs(page: Page, placed: Placed) -> Block | None:
    say, (position, model) = page.say, placed
    if not (model.cost_curve and model.curve and model.curve.thresholds[1:]):
        return None
    constant = ("flag_nobody", "flag_everybody")
    rows = [
        Row([say(f"advice.{key}"), numbers.decimal(getattr(model.cost_curve, key))])
        for key in constant
    ]
    rows += [
        Row([name, estimate(page, "expected_cost", cost)])
        for name, cost in page.advice.policy_costs(model)
    ]
    table = Table(metric_headings(page, "column.policy", ["expected_cost"]), rows)
    figure = Figure(page.figures.cost(position, model), say("figure.cost.caption"))
    return pair(figure, beside(table, note(page.advice.costs(model))))


def operating_points(page: Page, placed: Placed) -> Block | None:
    """Returns a binary model's thresholds and costs. They are detail unless one is advised."""
    if page.task != "binary":
        return None
    blocks = [*_points(page, placed.model), _costs(page, placed)]
    if placed.model.recommendation.point or placed.model.cost_curve:
        return Section(page.say("heading.advice"), blocks, "threshold")
    return page.detail(page.say("heading.advice"), blocks)


def one_class(page: Page, placed: Placed) -> Section | None:
    """Returns one class of many against the rest, and what its threshold takes from the others."""
    say, model, advice = page.say, placed.model, page.advice
    if not ((chosen := advice.focus(model)) and chosen.recommended):
        return None
    blocks = list(_points(page, advice.as_binary(model, chosen)))
    blocks += [note(advice.costs(model))] if page.evaluation.costs and blocks else []
    if (takeover := chosen.takeover) and model.advised_points:
        rows = [
            Row(
                [
                    item.label,
                    numbers.count(item.rows_before),
                    strong(numbers.count(item.rows)),
                    numbers.percent(item.recall_before),
                    strong(numbers.percent(item.recall)),
                ]
            )
            for item in takeover.classes[:_MOST_TAKEN]
        ]
        names = (
            f"one-class.{key}" for key in ("called-before", "called", "recall-before", "recall")
        )
        taken = [
            lead(say("one-class.rule", goal=advice.goal(takeover.goal)), advice.taken(takeover)),
            Table(columns(say, "column.truth", *names), rows),
            note(page.capped("page.capped", len(rows), len(takeover.classes))),
        ]
        blocks.append(Section(say("one-class.takes"), taken))
    return Section(say("one-class.heading"), blocks, "threshold")


def each_label(page: Page, placed: Placed) -> Section | None:
    """Returns the threshold of each listed label, but for one that has a section of its own."""
    say, model = page.say, placed.model
    listed = (item for _, item in class_rows(page, model) if item.label != page.data.focus)
    points = [(item, item.recommended) for item in listed if item.recommended]
    if not (points and model.recommendation.by_label):
        return None
    first = points[0][1]
    aims = (key for key in ("expected_cost", "f_beta") if key in first.metrics)
    aim = "f1" if first.goal.beta == 1 else next(aims, "f1")
    keys = ("recall", "precision", aim)
    rows = [
        Row(
            [
                item.label,
                [strong(page.threshold_of(point)), small(page.advice.caveat(point))],
                *estimates(page, keys, point.metrics),
                estimate(page, aim, item.metrics[aim]),
            ]
        )
        for item, point in points
    ]
    now = Column(say("one-class.now", name=page.metric_name(aim)))
    table = Table(
        [*columns(say, "column.class", "column.threshold"), *metric_columns(page, keys), now], rows
    )
    blocks = [page.whose("counts", model), lead(page.advice.label_goal(model)), table]
    return Section(say("one-class.labels"), blocks, "labels")


def another_base_rate(page: Page, placed: Placed) -> Section | None:
    say, model = page.say, placed.model
    if not (at := model.at_prevalence):
        return None
    point = model.recommendation.point
    restated = [at, *([point.at_prevalence] if point and point.at_prevalence else [])]
    rows = [
        Row(
            [
                page.metric_name(key),
                *(estimate(page, key, own.metrics[key]) for own in restated),
                page.value(key, model.shown_metrics[key]) if key in model.metrics else "",
            ]
        )
        for key in at.metrics
        if key in page.shown.table or key not in model.metrics
    ]
    names = [say("prevalence.there", prevalence=at.prevalence), say("prevalence.advised")]
    headings = [
        *columns(say, "column.metric"),
        *map(Column, [*names[: len(restated)], say("prevalence.here")]),
    ]
    assumption = say(
        "prevalence.assumption", base_rate=page.data.base_rate, prevalence=at.prevalence
    )
    blocks = [page.whose("counts", model), lead(assumption), Table(headings, rows, "dense inline")]
    return Section(say("heading.prevalence", prevalence=at.prevalence), blocks, "prevalence")
