"""Models side by side, and a release against its baseline and its history."""

from collections.abc import Iterator, Sequence

from reportgen.render.blocks import (
    Block,
    Blocks,
    Cell,
    Column,
    Figure,
    Paragraph,
    Row,
    Section,
    Span,
    Table,
)
from reportgen.render.sections.opening import MOST_MODELS, placings
from reportgen.render.sections.page import Page
from reportgen.render.sections.pieces import (
    chosen_tag,
    columns,
    estimates,
    lead,
    legend,
    metric_headings,
    no_skill,
    note,
    overlaid_curves,
    pair,
    risk_tag,
    small,
    strong,
    tag,
)
from reportgen.render.text import numbers
from reportgen.render.text.decision.history import HistoryWording
from reportgen.results.judgement import Churn

_MOST_STANDINGS = 15
_MOST_DETAILED_PAIRS = 6  # each takes two tables
_CHANGES_ALONE, _CHANGES_AMONG_PAIRS = 12, 6


def comparison(page: Page) -> Section:
    evaluation, say = page.evaluation, page.say
    has_runs = any(model.runs for model in evaluation.models)
    curved = [placed for placed in page.models if placed.model.curve]
    pairs = list(_pairs(page))
    blocks: list[Block | None] = []
    if evaluation.models[1:]:
        blocks += [
            lead(say("comparison.lead", rows=page.data.rows), say("runs.compared") * has_runs),
            _side_by_side(page),
            *(() if evaluation.choice and evaluation.choice.datasets else ranking(page)),
            overlaid_curves(page.figures, curved, "each-model", page.chosen),
            page.detail(
                say("figure.net_benefit.title"),
                [pair(decision_curves(page), None)],
                is_headed=False,
            ),
        ]
    # A choice has said what the pairs come to.
    blocks += [page.detail(say("heading.each-pair"), pairs)] if evaluation.choice else pairs
    return Section(page.datasets.heading(say("heading.comparison")), blocks)


def decision_curves(page: Page) -> Figure | None:
    drawn = [placed for placed in page.models if placed.model.decision_curve]
    if not drawn[1:]:
        return None
    keys = legend(page.say, drawn, page.chosen)
    return Figure(page.figures.net_benefit(drawn), page.say("figure.net_benefit.each"), keys)


def _side_by_side(page: Page) -> Table:
    say, choice = page.say, page.evaluation.choice
    keys = sorted(page.shown.headline, key=lambda key: not (choice and key == choice.metric))
    rows = [
        Row(
            [
                [
                    Span(model.name, link=f"#model-{position + 1}"),
                    chosen_tag(say, model.name == page.chosen),
                    small(page.repeats.of_runs("brief", model)),
                ],
                *estimates(page, keys, model.metrics),
                risk_tag(say, model.paradox.risk),
            ]
        )
        for position, model in page.models
    ]

    def shared_level(key: str) -> Cell:
        levels = {model.metrics[key].no_skill for _, model in page.models} - {None}
        return no_skill(page, key, levels.pop() if len(levels) == 1 else None)

    rows.append(Row([say("column.no-skill"), *map(shared_level, keys)], "quiet"))
    return Table(metric_headings(page, "column.model", keys, "column.risk"), rows)


def ranking(page: Page) -> Iterator[Block]:
    """Yields the picture of the models' ranking, after a table if the first page had too few."""
    if not (words := page.choice):
        return
    if len(page.models) > MOST_MODELS:
        yield placings(page, words, list(words.rows()))
    ranked = words.ranking()
    if (drawn := ranked[:_MOST_STANDINGS])[1:]:
        wide, narrow = (
            page.figures.standings(
                drawn, words.choice.metric, words.column(), words.no_skill(), is_narrow
            )
            for is_narrow in (False, True)
        )
        caption = page.captions.standings(len(drawn), len(ranked), words.caption())
        yield Figure(wide, caption, narrow=narrow)


def _pairs(page: Page) -> Iterator[Block]:
    pairs = page.evaluation.churn
    for item in pairs:
        if len(pairs) > _MOST_DETAILED_PAIRS:
            yield standing(page, item)
        else:
            most = _CHANGES_AMONG_PAIRS if pairs[1:] else _CHANGES_ALONE
            blocks = [standing(page, item), differences(page, item), *turnover(page, item, most)]
            yield Section(page.comparisons.heading(item), blocks)
    if pairs:
        yield how_tested(page)


def how_tested(page: Page) -> Block:
    return page.detail(page.say("heading.tests"), [note(page.say("comparison.note"))])


def standing(page: Page, churn: Churn) -> Paragraph:
    words = page.comparisons
    return lead(words.standing(churn), words.unsettled(churn), words.turnover(churn))


def differences(page: Page, churn: Churn) -> Table:
    say, words, has_p = page.say, page.comparisons, page.level == "full"
    rows = []
    for key, old, new, item in words.metric_changes(churn):
        name = Span(page.metric_name(key), "strong" if item and item.primary else "")
        if not item:
            rows.append(Row([name, "", "", "", old, new]))
            continue
        change, interval = page.signed(key, item.difference)
        change = say("comparison.points", value=change) if page.metric_info[key].percent else change
        result = say(f"comparison.{item.verdict}")
        if item.difference.method == "identical":
            change, interval, result = "", "", say("comparison.unchanged")
        p_value = [numbers.p_value(item.p_adjusted)] * has_p
        rows.append(
            Row([name, tag(result, item.verdict), strong(change), interval, old, new, *p_value])
        )
    headings = [
        *columns(say, "column.metric"),
        Column(say("column.result"), "text"),
        Column(words.column("change", churn)),
        Column(say("column.interval")),
        *(Column(words.column(name, churn)) for name in ("old", "new")),
        *[Column(say("column.p"))] * has_p,
    ]
    return Table(headings, rows)


def turnover(page: Page, churn: Churn, most: int) -> Blocks:
    """Yields the table of changes in classes and slices, with the regressions first."""
    say, words, listed = page.say, page.comparisons, page.comparisons.notable_changes(churn)
    if not listed:
        return
    is_counted = listed[0].fixed is not None
    names: Sequence[str] = ("before", "after", "fixed", "broken")[: 4 if is_counted else 2]
    rows = [
        Row(
            [
                [
                    words.place(item),
                    tag(words.column("regressed", churn) * item.regressed, "worse"),
                ],
                *map(numbers.percent, (item.before, item.after)),
                *(numbers.count(rows or 0) for rows in (item.fixed, item.broken) if is_counted),
                Cell(numbers.count(item.rows), "quiet"),
            ]
        )
        for item in listed[:most]
    ]
    headings = [Column(words.column(name, churn)) for name in names]
    yield Table(
        [*columns(say, "column.part"), *headings, Column(say("column.rows"))], rows, "dense spaced"
    )
    if listed[most:]:
        yield note(say("baseline.more", count=len(listed) - most))


def history(page: Page) -> Blocks:
    if not page.evaluation.history:
        return
    say, past = page.say, HistoryWording(page.evaluation)
    headings = [Column([say.shortened(name, 16), small(date)]) for name, date in past.releases()]
    advice = [tag(text, tone) if text else "" for text, tone in past.advice()]
    rows = [Row([say("history.advice"), *advice])] * any(advice)
    rows += [Row([name, *values]) for name, values in past.rows()]
    yield Table([*columns(say, "history.heading"), *headings], rows, "dense spaced")
    if panels := past.panels():
        yield Figure(page.figures.history(panels, *past.ends()), past.caption(), title="")
    yield note(past.note())
