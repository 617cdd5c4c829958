"""How alike a model treats the groups of each sensitive column."""

from collections.abc import Iterator, Sequence

from reportgen.render.blocks import Block, Cell, Column, Group, Row, Section, Span, Table, Text
from reportgen.render.sections.page import Page, Placed
from reportgen.render.sections.pieces import (
    columns,
    estimates,
    lead,
    metric_columns,
    note,
    small,
    strong,
    tag,
)
from reportgen.render.text import numbers
from reportgen.render.text.shortening import shortlist
from reportgen.results.model import ModelResult
from reportgen.results.parts import Parity, ParityGroup

_MOST_GROUPS = 12


def parity(page: Page, placed: Placed) -> Group:
    model = placed.model
    return Group("", [_of_column(page, model, item, at) for at, item in enumerate(model.parity)])


def _listed(item: Parity) -> list[ParityGroup]:
    """Returns the groups to show: the reference and the two extremes, and then the largest."""
    named = (item.reference, item.least_selected, item.most_selected)
    return shortlist(item.groups, _MOST_GROUPS, lambda own: (own.value not in named, -own.rows))


def _name(page: Page, group: ParityGroup) -> Text:
    return [page.say.where(group.where), tag(page.say("slices.small") * group.small)]


def _of_column(page: Page, model: ModelResult, item: Parity, at: int) -> Section:
    say, words, listed = page.say, page.parts, _listed(item)
    selected, *errors = keys = list(item.groups[0].ratios)
    rows = [
        Row(
            [
                _name(page, group),
                *estimates(page, [selected], group.metrics),
                numbers.percent(words.true_rate(item, group)),
                *estimates(page, errors, group.metrics),
                numbers.count(group.rows),
            ]
        )
        for group in listed
    ]
    name, truth, count = columns(say, "parity.column", "parity.true-rate", "column.rows")
    first, *others = metric_columns(page, keys)
    return Section(
        say("parity.heading", column=item.column),
        [
            lead(words.parity(item)),
            page.whose("counts", model),
            Table([name, first, truth, *others, count], rows),
            note(
                page.capped("parity.capped", len(listed), len(item.groups)),
                words.under_parity(item),
            ),
            page.detail(say("parity.summaries"), _summaries(page, item, keys, listed)),
        ],
        f"parity{at + 1}",
    )


def _summaries(
    page: Page, item: Parity, keys: Sequence[str], listed: Sequence[ParityGroup]
) -> Iterator[Block]:
    say, words = page.say, page.parts
    rows = [
        Row(
            [
                page.metric_name(key),
                strong(words.ratio(summary)),
                Cell(words.ratio_interval(summary), "none text" * (summary.value is None)),
                Span(words.summary_meaning(key, item), "quiet"),
            ]
        )
        for key, summary in item.metrics.items()
    ]
    meaning = Column(say("column.meaning"), "text meaning")
    yield Table(
        [*columns(say, "column.metric", "column.value", "column.interval"), meaning],
        rows,
        "metrics",
    )
    yield lead(words.parity_lead(item))
    rows = [
        Row(
            [
                [_name(page, group), small(say(f"parity.row-{kind}"))],
                *(
                    [value, small(interval)]
                    for value, interval in (words.beside_reference(group, key)[at] for key in keys)
                ),
            ]
        )
        for group in listed
        if group.value != item.reference
        for at, kind in enumerate(("ratio", "gap"))
    ]
    yield Table([*columns(say, "parity.column"), *metric_columns(page, keys)], rows)
