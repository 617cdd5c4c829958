"""The model card: its makers' prose around the figures, and a checklist for its reviewer."""

from collections.abc import Iterator

from reportgen.render.blocks import (
    Block,
    Bullets,
    Column,
    Contents,
    Form,
    FormField,
    Group,
    Link,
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
from reportgen.render.sections.pieces import columns, lead, note, severity_tag, strong, tag
from reportgen.render.sections.verdict import cautions_card, decision_card, verdict_card
from reportgen.render.text.catalogue import sentences
from reportgen.results.model import ModelResult

_MOST_CAUTIONS = 10
_TO_SIGN = ("reviewer", "date", "decision", "conditions", "signature")


def _curves(page: Page, placed: Placed) -> Section | None:
    drawn = curves.ranking_curves(page, placed)
    return (
        Section(page.say("heading.curves"), [page.whose("counts", placed.model), drawn])
        if drawn
        else None
    )


_RESULTS = (
    *results.OF_THE_DECISIONS,
    _curves,
    curves.calibration,
    thresholds.another_base_rate,
    *results.OF_THE_PARTS,
)


def outline(page: Page) -> Outline:
    say, evaluation, placed = page.say, page.evaluation, page.models[0]
    model, card, words = placed.model, evaluation.card, page.card

    def prose(text: str) -> Prose:
        return Prose(text, card.pictures)

    def written(key: str, *measured: Block | None, id: str | None = None) -> Part:
        blocks = [prose(getattr(card, key)), *measured]
        return Part(key, [Section(say(f"card.{key}.title"), blocks)], id)

    named = [(say(f"card.{key}.title"), getattr(card, key)) for key in card.FACTS]
    facts = [[strong(f"{name}:"), fact] for name, fact in (*named, *card.identity.items()) if fact]
    advised = [thresholds.operating_points] * bool(model.recommendation.point)
    of_thresholds = results.presented(page, placed, [*advised, *results.OF_THRESHOLDS])
    decides = sentences(page.advice.decision(model), words.threshold_origin(model))
    measured = results.presented(page, placed, _RESULTS)
    results_title = page.datasets.heading(say("card.results"))
    links = [
        Link("checklist", say("card.checklist")),  # first, so that a phone shows it
        Link("results", results_title),
        Link("caveats", say("card.caveats.title")),
        Link("sign-off", say("card.sign-off")),
    ]
    parts = [
        Part("contents", [Contents(say("page.contents"), links)]),
        Part("verdict", [_verdict(page, placed)]),
        *([Part("datasets", [datasets.side_by_side(page)])] if evaluation.other_datasets else []),
        Part(
            "details",
            [Section(say("card.details"), [prose(card.description), Bullets(facts, "terms")])],
        ),
        written("intended_use"),
        written("out_of_scope"),
        written("factors", Paragraph(words.sliced(model))),
        written("metrics", Paragraph(words.why_these_metrics(model.paradox))),
        written("thresholds", Paragraph(decides), *of_thresholds),
        written("evaluation_data", *appendix.the_data(page)),
        written("training_data"),
        Part("results", [Section(results_title, measured)], "results"),
        *(
            [Part("other_datasets", [datasets.other_datasets(page)])]
            if page.study.in_detail()
            else []
        ),
        written("ethical_considerations"),
        Part("sections", [Section(item.title, [prose(item.text)]) for item in card.sections]),
        written(
            "caveats",
            *findings(page, model),
            Paragraph(say("card.generalises", rows=page.data.rows)),
            id="caveats",
        ),
        Part("checklist", [_checklist(page, model)], "checklist"),
        Part("sign_off", [_sign_off(page)], "sign-off"),
        Part("author", [appendix.for_the_author(page)]),
    ]
    return Outline(page.title, page.subtitle, parts)


def _verdict(page: Page, placed: Placed) -> Section:
    """Returns the verdict. A failed requirement takes the headline, above the model's own."""
    model, verdict = placed.model, [verdict_card(page, placed)]
    if unmet := page.card.unmet():
        worst = None
        if news := page.verdict.news(model):
            title = page.findings.of(model, news.lead).title
            worst = Paragraph([severity_tag(page.say, news.lead.severity), strong(title)])
        verdict = [
            decision_card("critical unmet", page.verdict.headline(model), *unmet),
            Group("card", [worst, verdict_card(page, placed, with_headline=False)]),
        ]
    return Section(
        page.say("heading.verdict"),
        [
            lead(page.datasets.scope()),
            *verdict,
            cautions_card(page, _MOST_CAUTIONS),
            Paragraph(Span(page.card.unfinished(), link="#checklist"), "missing"),
        ],
    )


def _checklist(page: Page, model: ModelResult) -> Section:
    say = page.say
    headings = [*columns(say, "card.item"), Column(say("card.status"), "text"), Column("", "text")]
    table = Table(headings, list(_checklist_rows(page, model)), "facts")
    return Section(say("card.checklist"), [table, note(page.repeats.in_the_gate())])


def _checklist_rows(page: Page, model: ModelResult) -> Iterator[Row]:
    say, words = page.say, page.card
    to_do, done = tag(say("card.open"), "warning"), tag(say("card.done"), "low")
    # That figures are given says nothing of whether they are good, so the tone is neutral.
    reported = tag(say("card.reported"), "unknown")
    yield Row([say("card.sections"), to_do if words.absent else done, words.completeness()])
    if model.slices or model.parity:
        yield Row([say("card.subgroups"), reported, words.sliced(model)])
    else:
        yield Row([say("card.subgroups"), to_do, say("card.not-sliced")])
    for item in model.parity:
        yield Row([say("parity.heading", column=item.column), reported, page.parts.parity(item)])
    # A rule on findings is left out, since the findings themselves follow.
    for rule in (rule for rule in page.evaluation.gate if rule.kind != "fail-on"):
        key, tone = ("card.rule-passed", "low") if rule.passed else ("card.rule-failed", "critical")
        yield Row([say("card.requirement"), tag(say(key), tone), page.gate.measured(rule)])
    for finding in (cause.lead for cause in model.causes):
        title = page.findings.of(model, finding).title
        yield Row([say("card.finding"), severity_tag(say, finding.severity), title])
    for line in page.datasets.critical_elsewhere():
        yield Row([say("datasets.others"), severity_tag(say, "critical"), line])
    for state, tone in (("passed", "low"), ("not-applicable", "unknown")):
        if topics := page.check_topics(model, state):
            yield Row([say("card.checks"), tag(say(f"card.{state}"), tone), topics])


def _sign_off(page: Page) -> Group:
    say = page.say
    choices = {"decision": say("card.choices").split(" / ")}
    form = Form([FormField(key, say(f"card.{key}"), choices.get(key, ())) for key in _TO_SIGN])
    made_with = note(say("page.made-with", version=page.evaluation.reportgen_version))
    return Group("keep", [Section(say("card.sign-off"), [form, made_with])])
