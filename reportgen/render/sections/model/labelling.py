"""The strata by which the labelled rows stand for all, and what a proxy adds."""

from reportgen.render.blocks import Block, Blocks, Column, Paragraph, Row, Section, Table
from reportgen.render.sections.page import Page, Placed
from reportgen.render.sections.pieces import beside, columns, estimate, lead, note, pair
from reportgen.render.text import numbers
from reportgen.render.text.labelling import LabellingWording
from reportgen.results.labelling import Labelling, Proxy
from reportgen.results.model import ModelResult

_MOST_ROWS = 10


def labelling(page: Page, placed: Placed) -> Block | None:
    if not ((own := page.data.labelling) and (page.data.is_weighted or own.has_gaps)):
        return None
    return Section(page.say("labelling.heading"), [*_strata(page, own, placed.model)], "labelling")


def proxy(page: Page, placed: Placed) -> Block | None:
    if not (own := page.data.labelling and page.data.labelling.proxy):
        return None
    heading = page.say("labelling.proxy-heading", column=own.column)
    return Section(heading, [*_proxy(page, own, placed.model)], "proxy")


def _strata(page: Page, own: Labelling, model: ModelResult) -> Blocks:
    say, words, advice = page.say, LabellingWording(page.evaluation), model.label_advice
    more = (advice and advice.more) or (0,) * len(own.strata)
    ranked = sorted(range(len(more)), key=lambda at: (-more[at], -own.strata[at].rows))
    rows = [
        Row(
            [
                words.stratum(own.strata[at]),
                *map(numbers.count, (own.strata[at].rows, own.strata[at].labelled)),
                *[numbers.count(more[at]) if more[at] else ""] * any(more),
            ]
        )
        for at in sorted(ranked[:_MOST_ROWS])
    ]
    keys = [
        "labelling.stratum",
        "column.rows",
        "labelling.labelled",
        *["labelling.more"] * any(more),
    ]
    yield lead(say("labelling.lead"))
    yield Table(columns(say, *keys), rows, "dense")
    yield note(page.capped("labelling.capped", len(rows), len(more)))
    if advice:
        enough = say("labelling.enough", metric=page.metric_in_sentence(advice.metric))
        yield Paragraph(words.what_to_label(model) or enough)


def _proxy(page: Page, proxy: Proxy, model: ModelResult) -> Blocks:
    say, advice = page.say, model.label_advice
    known = [item for item in proxy.agreement.items() if item[1].value is not None]
    weakest = dict(sorted(known, key=lambda item: item[1].value or 0)[:_MOST_ROWS])
    agreement = Table(
        [*columns(say, "column.class"), Column(say("labelling.agreement", column=proxy.column))],
        [Row([label, estimate(page, "recall", own)]) for label, own in known if label in weakest],
        "dense",
    )
    claims = Table(
        [
            *columns(say, "column.metric", "labelling.corrected"),
            Column(say("labelling.by-proxy", column=proxy.column)),
        ],
        [
            Row(
                [
                    page.metric_name(key),
                    *(estimate(page, key, item) for item in (model.metrics[key], own)),
                ]
            )
            for key, own in (advice.by_proxy if advice else {}).items()
        ],
        "dense",
    )
    yield pair(beside(agreement), beside(claims))
    yield note(
        page.capped("page.capped", len(weakest), len(known)),
        LabellingWording(page.evaluation).worth_of_proxy(model),
        say("labelling.unread", rows=proxy.unread) if proxy.unread else None,
    )
