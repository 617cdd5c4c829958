"""The model card: its makers' prose around the figures, and a checklist for its reviewer."""

from reportgen.render.blocks import (
    Block,
    Bullets,
    Column,
    Group,
    Outline,
    Paragraph,
    Part,
    Prose,
    Row,
    Section,
    Span,
    Table,
)
from reportgen.render.sections import appendix, datasets
from reportgen.render.sections.findings import findings
from reportgen.render.sections.model import curves, results, thresholds
from reportgen.render.sections.page import Page, Placed
from reportgen.render.sections.pieces import columns, lead, note, strong, tag
from reportgen.render.sections.verdict import cautions_card, verdict_card
from reportgen.render.text.card import CardWording

_MOST_CAUTIONS = 10


def _curves(page: Page, placed: Placed) -> Section | None:
    drawn = curves.ranking_curves(page, placed)
    return (
        Section(page.say("heading.curves"), [page.whose("counts", placed.model), drawn])
        if drawn
        else None
    )


_RESULTS = (*results.OF_THE_DECISIONS, _curves, thresholds.another_base_rate, *results.OF_THE_PARTS)


def outline(page: Page) -> Outline:
    say, evaluation, placed = page.say, page.evaluation, page.models[0]
    model, card, words = placed.model, evaluation.card, CardWording(evaluation)

    def written(key: str, *measured: Block | None) -> Part:
        blocks = [Prose(getattr(card, key)), *measured]
        return Part(key, [Section(say(f"card.{key}.title"), blocks)])

    facts = [
        [strong(say(f"card.{key}.title") + ":"), getattr(card, key)]
        for key in words.FACTS
        if getattr(card, key)
    ]
    advised = [thresholds.operating_points] * bool(model.recommendation.point)
    of_thresholds = results.presented(page, placed, [*advised, *results.OF_THRESHOLDS])
    measured = results.presented(page, placed, _RESULTS)
    parts = [
        Part("verdict", [_verdict(page, placed, words)]),
        *([Part("datasets", [datasets.side_by_side(page)])] if evaluation.other_datasets else []),
        Part(
            "details",
            [Section(say("card.details"), [Prose(card.description), Bullets(facts, "terms")])],
        ),
        written("intended_use"),
        written("out_of_scope"),
        written("factors", Paragraph(words.sliced(model))),
        written("metrics", Paragraph(words.why_these_metrics(model.paradox))),
        written("thresholds", Paragraph(page.advice.decision(model)), *of_thresholds),
        written("evaluation_data", *appendix.the_data(page)),
        written("training_data"),
        Part("results", [Section(page.datasets.heading(say("card.results")), measured)]),
        *(
            [Part("other_datasets", [datasets.other_datasets(page)])]
            if page.study.in_detail()
            else []
        ),
        written("ethical_considerations"),
        written(
            "caveats",
            *findings(page, model),
            Paragraph(say("card.generalises", rows=page.data.rows)),
        ),
        Part("checklist", [_checklist(page, placed, words)], "checklist"),
        Part("sign_off", [_sign_off(page, words)]),
        Part("author", [appendix.for_the_author(page)]),
    ]
    return Outline(page.title, page.subtitle, parts)


def _verdict(page: Page, placed: Placed, words: CardWording) -> Section:
    return Section(
        page.say("heading.verdict"),
        [
            lead(page.datasets.scope()),
            Group("card critical", [Paragraph(strong(line)) for line in words.unmet()]),
            verdict_card(page, placed),
            cautions_card(page, _MOST_CAUTIONS),
            Paragraph(Span(words.unfinished(), link="#checklist"), "missing"),
        ],
    )


def _checklist(page: Page, placed: Placed, words: CardWording) -> Section:
    say = page.say
    rows = [
        Row([row.item, tag(row.status, row.tone), row.detail])
        for row in words.checklist(placed.model)
    ]
    headings = [*columns(say, "card.item"), Column(say("card.status"), "text"), Column("", "text")]
    return Section(
        say("card.checklist"), [Table(headings, rows, "facts"), note(page.repeats.in_the_gate())]
    )


def _sign_off(page: Page, words: CardWording) -> Group:
    say = page.say
    rows = [
        Row([say(f"card.{key}"), Span(say("card.choices") * (key == "decision"), "quiet")])
        for key in words.SIGN_OFF
    ]
    table = Table([Column("", "text")] * 2, rows, "sign")
    made_with = note(say("page.made-with", version=page.evaluation.reportgen_version))
    return Group("keep", [Section(say("card.sign-off"), [table, made_with])])
