"""The report, at any level of detail."""

from collections.abc import Iterator, Sequence

from reportgen.render.blocks import Block, Contents, Link, Outline, Part, Section, walk
from reportgen.render.sections import appendix, comparison, datasets
from reportgen.render.sections.findings import findings
from reportgen.render.sections.model import results
from reportgen.render.sections.opening import opening
from reportgen.render.sections.page import Page, Placed
from reportgen.render.sections.pieces import lead
from reportgen.render.sections.verdict import verdict_card


def outline(page: Page) -> Outline:
    say = page.say
    body = [] if page.level == "brief" else _body(page)
    links = list(_links(page, body))
    parts = [Part("verdict", [Section(say("heading.verdict"), opening(page, links))], "verdict")]
    if body:
        found = Section(
            page.datasets.heading(say("heading.findings")),
            [*findings(page, page.models[0].model, links), appendix.doubts(page)],
        )
        if found:
            body.insert(bool(page.evaluation.other_datasets), Part("findings", [found], "findings"))
        contents = Contents(say("page.contents"), list(_links(page, [*parts, *body])))
        parts += [Part("contents", [contents]), *body]
    return Outline(
        page.title, page.subtitle, [*parts, Part("author", [appendix.for_the_author(page)])]
    )


def _body(page: Page) -> list[Part]:
    say, evaluation, parts = page.say, page.evaluation, []
    if evaluation.other_datasets:
        parts.append(Part("datasets", [datasets.side_by_side(page)], "datasets"))
    parts.append(
        Part("history", [Section(say("history.heading"), comparison.history(page))], "history")
    )
    if evaluation.models[1:] or evaluation.churn:
        parts.append(Part("comparison", [comparison.comparison(page)], "comparison"))
    parts += [_results(page, placed, parts) for placed in page.models]
    if page.study.in_detail():
        parts.append(Part("other_datasets", [datasets.other_datasets(page)], "other-datasets"))
    data = Section(page.datasets.heading(say("heading.data")), appendix.the_data(page))
    parts += [
        Part("summary", [appendix.for_a_paper(page)]),
        Part("data", [data], "data"),
        Part("glossary", [appendix.glossary(page)], "glossary"),
    ]
    return [part for part in parts if part]


def _results(page: Page, placed: Placed, before: Sequence[Part]) -> Part:
    """
    Returns one model's results. Any but the first has its verdict here, and the rest as detail.
    """
    say, (position, model) = page.say, placed
    blocks: list[Block] = [
        lead(page.advice.decision(model), page.notes.all_of(model.notes)),
        *results.presented(page, placed, results.IN_A_REPORT),
    ]
    if is_another := placed is not page.models[0]:
        links = [*_within(blocks), *_links(page, before)]
        blocks = [*findings(page, model, links), *blocks]
        rest = page.detail(say("heading.in-full"), blocks, is_headed=False)
        blocks = [verdict_card(page, placed, model.findings), rest]
    title = (
        say("heading.results-of", name=model.name) if page.models[1:] else say("heading.results")
    )
    section = Section(page.datasets.heading(title), blocks)
    is_on_screen = is_another and page.level != "full"
    return Part(
        "results", [section], f"model-{position + 1}", is_on_screen, model=model, index=position
    )


def _within(blocks: Sequence[Block]) -> Iterator[Link]:
    return (Link(own.id, own.title) for own in walk(blocks) if isinstance(own, Section) and own.id)


def _links(page: Page, parts: Sequence[Part]) -> Iterator[Link]:
    """Yields a link to each part, and to each section of the model that the first page is about."""
    short = {
        "findings": "heading.findings",
        "comparison": "heading.comparison",
        "data": "heading.data",
    }
    for part in filter(None, parts):
        section, model = part.blocks[0], part.values.get("model")
        if not (part.id and isinstance(section, Section)):
            continue
        if not model:
            yield Link(part.id, page.say(short[part.name]) if part.name in short else section.title)
            continue
        if page.models[1:]:
            yield Link(part.id, model.name)
        if model is page.models[0].model:
            yield from _within(part.blocks)
