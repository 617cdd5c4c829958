"""The strata by which the labelled rows stand for all, and what a proxy adds."""

from reportgen.render.blocks import Block, Blocks, Column, Paragraph, Row, Section, Table
from reportgen.render.sections.page import Page, Placed
from reportgen.render.sections.pieces import beside, columns, estimate, lead, note, pair
from reportgen.render.text import numbers
from reportgen.render.text.shortening import shortlist
from reportgen.results.labelling import Labelling, Proxy, Trait
from reportgen.results.model import ModelResult
from reportgen.results.parts import bin_name

_MOST_ROWS, _MOST_LABELS = 10, 3


def labelling(page: Page, placed: Placed) -> Block | None:
    if not ((own := page.data.labelling) and (page.data.is_weighted or own.has_gaps)):
        return None
    return Section(page.say("labelling.heading"), [*_strata(page, own, placed.model)], "labelling")


def proxy(page: Page, placed: Placed) -> Block | None:
    if not (own := page.data.labelling and page.data.labelling.proxy):
        return None
    heading = page.say("labelling.proxy-heading", column=own.column)
    return Section(heading, [*_proxy(page, own, placed.model)], "proxy")


def what_to_label(page: Page, model: ModelResult) -> str | None:
    """Says how many more labels would make the deciding figure useful, if any would."""
    if not (advice := model.label_advice) or not (rows := sum(advice.more)):
        return None
    metric = page.metric_in_sentence(advice.metric)
    if advice.margin is None:
        return page.say("labelling.next-gap", metric=metric, rows=rows)
    return page.say("labelling.next", metric=metric, rows=rows, points=round(100 * advice.margin))


def what_is_known(page: Page, model: ModelResult) -> str | None:
    """Gives the figures that stand though a stratum has no label."""
    known = [(key, own) for key, own in model.metrics.items() if own.value is not None]
    if not (page.data.has_gaps and known):
        return None
    figures = (f"{page.metric_in_sentence(key)} {page.with_interval(key, e)}" for key, e in known)
    return page.say("labelling.known", figures=", ".join(figures))


def _trait(page: Page, trait: Trait) -> str:
    say, is_alone = page.say, trait.of != "proxy" and len(page.models) == 1
    key = f"labelling.{trait.of}" + "-alone" * is_alone
    if trait.of == "score":
        return say(key, name=trait.name, range=bin_name(trait.at_least, trait.below))
    names = [label or say("labelling.no-class") for label in trait.labels]
    labels = say.quotes(names, _MOST_LABELS)
    labels = say("labelling.any-of", labels=labels) if names[1:] else labels
    return say(key, name=trait.name, labels=labels)


def _strata(page: Page, own: Labelling, model: ModelResult) -> Blocks:
    say, advice = page.say, model.label_advice
    more = (advice and advice.more) or (0,) * len(own.strata)
    every = list(zip(own.strata, more, strict=True))
    rows = [
        Row(
            [
                "; ".join(_trait(page, t) for t in stratum.where) or say("labelling.every-row"),
                *map(numbers.count, (stratum.rows, stratum.labelled)),
                *[numbers.count(wanted) if wanted else ""] * any(more),
            ]
        )
        for stratum, wanted in shortlist(every, _MOST_ROWS, lambda s: (-s[1], -s[0].rows))
    ]
    counts = ["column.rows", "labelling.labelled", *["labelling.more"] * any(more)]
    yield lead(say("labelling.lead"))
    yield Table(columns(say, "labelling.stratum", *counts), rows)
    yield note(page.capped("labelling.capped", len(rows), len(more)))
    if advice:
        enough = say("labelling.enough", metric=page.metric_in_sentence(advice.metric))
        yield Paragraph(what_to_label(page, model) or enough)


def _proxy(page: Page, proxy: Proxy, model: ModelResult) -> Blocks:
    say, advice = page.say, model.label_advice
    known = [item for item in proxy.agreement.items() if item[1].value is not None]
    weakest = shortlist(known, _MOST_ROWS, lambda item: item[1].value)
    agreement = Table(
        [*columns(say, "column.class"), Column(say("labelling.agreement", column=proxy.column))],
        [Row([label, estimate(page, "recall", own)]) for label, own in weakest],
    )
    headings = columns(say, "column.metric", "labelling.corrected")
    headings.append(Column(say("labelling.by-proxy", column=proxy.column)))
    claims = [
        Row([page.metric_name(key), *(estimate(page, key, e) for e in (model.metrics[key], own))])
        for key, own in (advice.by_proxy if advice else {}).items()
    ]
    worth = None
    if advice and advice.proxy_worth is not None:
        key = "labelling.worth" if advice.proxy_worth else "labelling.worthless"
        worth = say(key, metric=page.metric_in_sentence(advice.metric), rows=advice.proxy_worth)
    yield pair(beside(agreement), beside(Table(headings, claims)))
    yield note(
        page.capped("page.capped", len(weakest), len(known)),
        worth,
        say("labelling.unread", rows=proxy.unread) if proxy.unread else None,
    )
