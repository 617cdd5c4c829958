"""A model's runs and folds: their mean and spread, and then each one."""

from collections.abc import Sequence

from reportgen.render.blocks import Paragraph, Row, Section, Table
from reportgen.render.sections.page import Page, Placed
from reportgen.render.sections.pieces import (
    columns,
    estimates,
    lead,
    metric_columns,
    note,
    risk_tag,
    tag,
)
from reportgen.render.text import numbers
from reportgen.results.estimates import Metrics


def _summary(
    page: Page, name: str, keys: Sequence[str], means: Metrics, sd: dict[str, float]
) -> list[Row]:
    spreads = (page.repeats.spread(key, sd[key]) if key in sd else "" for key in keys)
    return [
        Row([name, *estimates(page, keys, means)], "summary"),
        Row([page.say("runs.spread-row"), *spreads], "summary"),
    ]


def runs(page: Page, placed: Placed) -> Section | None:
    say, model = page.say, placed.model
    if not (every := model.runs):
        return None
    keys, listed = (
        page.study.part_columns(every.parts),
        page.study.part_rows(every.parts, every.shown),
    )
    rows = _summary(page, say("runs.mean-row", count=every.count), keys, model.metrics, every.sd)
    rows += [
        Row(
            [
                [run.label, tag(say("runs.shown-mark") * (run.label == every.shown))],
                *estimates(page, keys, run.metrics, with_interval=False),
                risk_tag(say, run.risk),
            ]
        )
        for run in listed
    ]
    name, risk = columns(say, "runs.column", "column.risk")
    table = Table([name, *metric_columns(page, keys), risk], rows)
    blocks = [
        lead(say("runs.lead")),
        table,
        note(page.repeats.under_runs(model, keys, len(listed))),
    ]
    in_brief = Paragraph(page.repeats.run_means(model))
    return Section(
        say("runs.heading"),
        [in_brief, page.detail(say("heading.each-part"), blocks, is_headed=False)],
        "runs",
    )


def folds(page: Page, placed: Placed) -> Section | None:
    say, model = page.say, placed.model
    if not (every := model.folds):
        return None
    keys, listed = page.study.part_columns(every.parts), page.study.part_rows(every.parts)
    rows = [Row([say("folds.pooled-row"), *estimates(page, keys, model.shown_metrics)], "summary")]
    rows += _summary(page, say("folds.mean-row", count=every.count), keys, every.mean, every.sd)
    rows += [
        Row(
            [
                fold.label,
                *estimates(page, keys, fold.metrics, with_interval=False),
                numbers.count(fold.rows),
            ]
        )
        for fold in listed
    ]
    name, count = columns(say, "folds.column", "column.rows")
    table = Table([name, *metric_columns(page, keys), count], rows)
    blocks = [
        lead(say("folds.lead")),
        table,
        note(page.repeats.under_folds(model, keys, len(listed))),
    ]
    in_brief = Paragraph(page.repeats.fold_mean(model))
    return Section(
        say("folds.heading"),
        [in_brief, page.detail(say("heading.each-part"), blocks, is_headed=False)],
        "folds",
    )
