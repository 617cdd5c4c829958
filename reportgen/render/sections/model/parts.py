"""Where a model fails: its slices, the subgroups that a search found, and its periods."""

from collections.abc import Sequence

from reportgen.render.blocks import Column, Figure, Row, Section, Table, Text
from reportgen.render.sections.model.classes import named_by_findings
from reportgen.render.sections.page import Page, Placed
from reportgen.render.sections.pieces import (
    columns,
    estimate,
    estimates,
    lead,
    metric_headings,
    note,
    risk_tag,
    small,
)
from reportgen.render.text import numbers
from reportgen.render.text.catalogue import sentences
from reportgen.render.text.shortening import shortlist
from reportgen.results.model import ModelResult
from reportgen.results.parts import Slice, WeakGroup, slice_name

_MOST_SLICES = 60
_SLICES_IN_A_FIGURE = 20  # a figure cannot break across pages
_PANELS_IN_A_FIGURE = 3  # they share the page's width with the slices' names


def _slice_columns(page: Page, model: ModelResult) -> list[str]:
    keys = page.shown.slices_without_decisions if model.decision == "none" else page.shown.slices
    return [key for key in keys if model.shown_metrics[key].value is not None]


def _pressing(page: Page, model: ModelResult, most: int) -> Sequence[Slice]:
    """Returns the slices to show: those in a finding or a failed rule, and then the weakest."""
    named, keys = named_by_findings(model, "where"), _slice_columns(page, model)
    failed = {rule.terms.scope for rule in page.evaluation.gate if rule.terms and not rule.passed}

    def urgency(item: Slice) -> tuple[bool, bool, bool, float]:
        is_named = item.where in named or slice_name(item.where) in failed
        weakest = min((v for k in keys if (v := item.metrics[k].value) is not None), default=1)
        return not is_named, item.small, item.paradox.risk != "high", weakest

    return shortlist(model.slices, most, urgency)


def _size(page: Page, item: Slice) -> list[str]:
    """Returns its rows, and in a binary task its positives."""
    if page.task != "binary":
        return [numbers.count(item.rows)]
    at = [size.label for size in page.data.classes].index(page.data.positive or "")
    return [
        numbers.count(item.rows),
        f"{numbers.count(item.class_counts[at])} ({numbers.percent(item.base_rate or 0)})",
    ]


def _size_headings(page: Page) -> list[str]:
    return ["column.rows", "column.positives"] if page.task == "binary" else ["column.rows"]


def slices(page: Page, placed: Placed) -> Section | None:
    say, model = page.say, placed.model
    if not model.slices:
        return None
    listed = _pressing(page, model, _MOST_SLICES)
    keys = [*_slice_columns(page, model), *["accuracy"] * bool(model.outcomes)]
    rows = [
        Row(
            [
                say.where(item.where),
                *estimates(page, keys, item.metrics),
                say("slices.small") if item.small else risk_tag(say, item.paradox.risk),
                *_size(page, item),
            ],
            "quiet" * item.small,
        )
        for item in listed
    ]
    headings = metric_headings(page, "column.slice", keys, "column.risk", *_size_headings(page))
    has_small = any(item.small for item in listed)
    by_output = list(dict.fromkeys("+".join(item.where) for item in listed if item.by_output))
    return Section(
        say("heading.slices"),
        [
            page.whose("counts", model),
            Table(headings, rows),
            note(
                say("slices.lead") * has_small,
                say("slices.by-output", columns=by_output) if by_output else None,
                page.capped("page.capped", len(listed), len(model.slices)),
            ),
            page.aside(say("heading.as-a-plot"), [_slices_drawn(page, placed)], is_headed=False),
        ],
        "slices",
    )


def _slices_drawn(page: Page, placed: Placed) -> Figure | None:
    position, model = placed
    drawn, keys = _pressing(page, model, _SLICES_IN_A_FIGURE), _slice_columns(page, model)
    if not keys:
        return None
    capped = page.capped("page.weakest", len(drawn), len(model.slices))
    drawing = page.figures.slices(position, model, drawn, keys[:_PANELS_IN_A_FIGURE])
    return Figure(drawing, sentences(page.captions.slices(drawn, keys[0]), capped))


def _by_the_scores(page: Page, item: WeakGroup) -> Text:
    key = "search.hard" if item.expected else "search.beyond"
    return [numbers.count(item.expected_missed or 0), small(page.say(key))]


def search(page: Page, placed: Placed) -> Section | None:
    say, model, words, has_p = page.say, placed.model, page.parts, page.level == "full"
    if not model.search:
        return None
    has_scores = any(item.expected is not None for item in model.weak_groups)
    rows = [
        Row(
            [
                [
                    words.conditions(item.conditions),
                    small(words.rate_name(item.metric, item.label)),
                ],
                *(estimate(page, item.metric, side) for side in (item.inside, item.outside)),
                [
                    say("search.wrong", missed=item.missed, rows=item.class_rows),
                    small(say.quote_class(item.label)),
                ],
                *[_by_the_scores(page, item)] * has_scores,
                numbers.count(item.rows),
                *[numbers.p_value(item.p_adjusted)] * has_p,
            ]
        )
        for item in model.weak_groups
    ]
    keys = ("where", "inside", "outside", "wrong", *["due"] * has_scores)
    names = (f"search.column-{key}" for key in keys)
    return Section(
        say("search.heading"),
        [
            lead(words.search_outcome(model), words.breaks(model)),
            page.whose("counts", model),
            Table(columns(say, *names, "column.rows", *["column.p"] * has_p), rows),
            note(say("search.inflated") if rows else None, words.search_scope(model.search)),
        ],
        "search",
    )


def periods(page: Page, placed: Placed) -> Section | None:
    say, (position, model), words = page.say, placed, page.parts
    if not model.trend:
        return None
    keys = [*_slice_columns(page, model), *["selection_rate"] * bool(model.outcomes)]
    has_scores = bool(model.score_type)
    rows = [
        Row(
            [
                item.label,
                *estimates(page, keys, item.metrics),
                *_size(page, item),
                *[words.psi(item)] * has_scores,
            ],
            "quiet" * item.small,
        )
        for item in model.periods
    ]
    headings = metric_headings(page, "time.column", keys, *_size_headings(page))
    table = Table([*headings, *[Column("PSI")] * has_scores], rows)
    drawing = page.figures.periods(position, model, keys)
    instead = None if page.level == "full" else table
    figure = Figure(drawing, say("figure.periods.caption"), instead=instead)
    return Section(
        say("time.heading"),
        [
            lead(words.over_time(model.trend)),
            page.whose("counts", model),
            figure if keys else None,
            page.detail(
                say("heading.each-part"), [table, note(words.under_periods(model))], is_headed=False
            ),
        ],
        "time",
    )
