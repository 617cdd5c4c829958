"""A model's runs and folds: their mean and spread, and then each one."""

from collections.abc import Sequence

from reportgen.render.blocks import Paragraph, Row, Section, Table
from reportgen.render.sections.page import Page, Placed
from reportgen.render.sections.pieces import (
    estimates,
    lead,
    metric_headings,
    note,
    risk_tag,
    tag,
)
from reportgen.render.text import numbers
from reportgen.render.text.catalogue import sentences
from reportgen.results.estimates import Metrics


def _summary(
    page: Page, name: str, keys: Sequence[str], means: Metrics, sd: dict[str, float]
) -> list[Row]:
    spreads = (page.repeats.spread(key, sd[key]) if key in sd else "" for key in keys)
    return [
        Row([name, *estimates(page, keys, means)], "summary"),
        Row([page.say("runs.spread-row"), *spreads], "summary"),
    ]


def _section(page: Page, kind: str, in_brief: str, table: Table, *under: str) -> Section:
    """Returns the section on "runs" or "folds": a sentence, and their table as detail."""
    blocks = [lead(page.say(f"{kind}.lead")), table, note(sentences(*under))]
    detail = page.detail(page.say("heading.each-part"), blocks, is_headed=False)
    return Section(page.say(f"{kind}.heading"), [Paragraph(in_brief), detail], kind)


def runs(page: Page, placed: Placed) -> Section | None:
    say, model = page.say, placed.model
    if not (every := model.runs):
        return None
    keys = page.study.part_columns(every.parts)
    listed = page.study.part_rows(every.parts, every.shown)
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
    table = Table(metric_headings(page, "runs.column", keys, "column.risk"), rows)
    no_mean = page.repeats.without_a_mean(model.metrics, keys)
    capped = page.capped("runs.capped", len(listed), every.count)
    return _section(page, "runs", page.repeats.run_means(model), table, no_mean, capped)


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
    table = Table(metric_headings(page, "folds.column", keys, "column.rows"), rows)
    whose = page.repeats.of_runs("counts", model)
    no_mean = page.repeats.without_a_mean(every.mean, keys)
    capped = page.capped("runs.capped", len(listed), every.count)
    return _section(page, "folds", page.repeats.fold_mean(model), table, whose, no_mean, capped)
