"""What closes a report: its data, a summary for a paper, its terms, and a note for its author."""

from collections.abc import Iterator

from reportgen.render.blocks import (
    Block,
    Blocks,
    Bullets,
    Group,
    OnScreen,
    Paragraph,
    Row,
    Section,
    Span,
    Table,
    Text,
)
from reportgen.render.sections.opening import MOST_CAUTIONS
from reportgen.render.sections.page import Page
from reportgen.render.sections.pieces import (
    columns,
    estimate,
    lead,
    metric_columns,
    note,
    small,
    strong,
)
from reportgen.render.text import numbers
from reportgen.render.text.notes import column_use
from reportgen.results.data import Input
from reportgen.results.summary import SUMMARY_METRICS, summary_lines

_MOST_CLASSES, _MOST_DOUBTS, _MOST_SUMMARY_LINES = 12, 10, 60


def the_data(page: Page) -> Blocks:
    say, listed = page.say, page.evaluation.mistakes_listed
    about = page.notes.about_the_data()
    yield Paragraph([about, [line for line in page.notes.structure() if line not in about]])
    yield Paragraph(say("page.mistakes", rows=listed) if listed else None)
    if page.evaluation.document == "card":  # its results count each class
        yield from (*_files(page), OnScreen(say("heading.class-sizes"), _classes(page)))
    else:
        yield page.detail(say("heading.files"), [*_classes(page), *_files(page)])


def doubts(page: Page) -> Bullets:
    """Returns all the doubts about the inputs, if the first page had no room for some."""
    lines, causes = page.verdict.doubts(), page.models[0].model.as_advised.causes
    before = sum(item.lead.severity == "critical" for item in causes) + len(
        page.datasets.critical_elsewhere()
    )
    return Bullets(lines[:_MOST_DOUBTS] if before + len(lines) > MOST_CAUTIONS else [])


def _classes(page: Page) -> Iterator[Block]:
    every = page.data.classes
    largest = sorted(every, key=lambda item: -item.count)[:_MOST_CLASSES]
    shown = largest if every[_MOST_CLASSES:] else every
    rows = [
        Row([item.label, numbers.count(item.count), numbers.percent(item.share)])
        for item in (() if page.data.has_gaps else shown)
    ]
    yield Table(
        columns(page.say, "column.class", "column.rows", "time.base-rate-name"), rows, "dense half"
    )
    yield note(page.capped("data.largest", len(shown), len(every)))


def _files(page: Page) -> Iterator[Block]:
    def about(source: Input, text: str) -> Paragraph:
        checksum = Span(f"SHA-256 {source.sha256}" if source.sha256 else "", "code")
        return Paragraph([strong(source.name), Span(text, "quiet"), checksum])

    for alike in page.notes.inputs_read_alike():
        source = alike[0][0]
        uses = [
            *(column_use(page.say, use) for use in source.columns),
            page.notes.all_of(source.notes),
        ]
        yield Group(
            "input" + " keep" * (not alike[3:]),
            [*(about(*item) for item in alike), Bullets([*filter(None, uses)])],
        )
    yield Group("input", [about(*item) for item in page.notes.other_files()])


def for_a_paper(page: Page) -> Block:
    """Rows, events, discrimination and calibration, by model and data set."""
    say, every = page.say, list(summary_lines(page.evaluation))
    lines = every[:_MOST_SUMMARY_LINES]
    keys = [key for key in SUMMARY_METRICS if any(key in line.metrics for line in lines)]
    rows = [
        Row(
            [
                [line.model, small(line.dataset)],
                numbers.count(line.rows),
                None if line.events is None else numbers.count(line.events),
                *(
                    estimate(page, key, line.metrics[key]) if key in line.metrics else ""
                    for key in keys
                ),
            ]
        )
        for line in (lines if keys else ())
    ]
    headings = [
        *columns(say, "column.model", "column.rows", "column.events"),
        *metric_columns(page, keys),
    ]
    of_runs = say("runs.in-summary") if any(line.is_of_runs for line in lines) and rows else None
    under = note(of_runs, page.capped("page.capped", len(lines), len(every)) if rows else None)
    return page.detail(say("heading.summary"), [Table(headings, rows), under])


def glossary(page: Page) -> Section:
    say, evaluation = page.say, page.evaluation
    has_scores = any(model.score_type for model in evaluation.models)
    terms = ["paradox", "base-rate", "errors", "interval", "no-skill", *["threshold"] * has_scores]
    if any(item.value is None for _, model in page.models for item in model.metrics.values()):
        terms.append("undefined")
    entries: list[Text] = [
        [strong(say(f"glossary.{term}.term")), say(f"glossary.{term}.text")] for term in terms
    ]
    methods = Bullets([say(f"method.{name}") for name in _methods(page, has_scores)], "methods")
    return Section(
        say("heading.glossary"),
        [
            Bullets(entries, "terms"),
            page.detail(say("heading.methods"), [methods]),
            note(say("method.scope"), say("page.made-with", version=evaluation.reportgen_version)),
        ],
    )


def _methods(page: Page, has_scores: bool) -> Iterator[str]:
    datasets = page.evaluation.datasets
    yield from ("verdict", "no-skill", "intervals", *["ranking"] * has_scores)
    if page.data.is_weighted or page.data.group:
        yield "design"
    if any(model.folds for item in datasets for model in item.models):
        yield "folds"
    if with_runs := [item for item in datasets if any(model.runs for model in item.models)]:
        yield "runs"
    if any(item.churn and not (item.baseline and item.baseline.saved) for item in with_runs):
        yield "paired-runs"


def for_the_author(page: Page) -> Block:
    """The findings' codes, and each sentence that names an option, which the pages leave out."""
    author = Page(page.evaluation, for_author=True)
    plain = set(_may_name_options(page))
    lines: list[Text] = [*_codes(page, author)]
    lines += dict.fromkeys(line for line in _may_name_options(author) if line and line not in plain)
    blocks = [lead(page.say("page.author")), Bullets(lines, "methods")] if lines else []
    is_printed = page.evaluation.document == "report" and page.level == "full"
    return (Section if is_printed else OnScreen)(page.say("heading.author"), blocks)


def _codes(page: Page, author: Page) -> Iterator[Text]:
    for model in page.evaluation.judged_models:
        for cause in model.causes:
            said, plain = (own.findings.of_cause(model, cause) for own in (author, page))
            codes = [Span(finding.code, "code") for finding in cause.findings]
            name = strong(model.name) if page.models[1:] else None
            yield [
                name,
                codes,
                f"{said.title}.",
                said.action if said.action != plain.action else None,
            ]


def _may_name_options(page: Page) -> Iterator[str | None]:
    evaluation, model = page.evaluation, page.models[0].model
    if page.choice:
        yield page.choice.reason()
    if page.release.leads:
        yield from (page.release.explanation(), page.release.unchecked())
    if evaluation.document == "card":
        yield page.card.completeness()
    yield from (page.verdict.explanation(model.paradox), page.verdict.next_step(model))
    yield page.advice.what_to_set(model)
    yield page.say("advice.menu") if model.menu and evaluation.document == "report" else None
    yield page.parts.search_scope(model.search) if model.search else None
    yield from page.verdict.doubts()[:_MOST_DOUBTS]
    yield from page.notes.structure()
    if evaluation.document == "notes":  # they say no more of the data
        return
    sources = (source.notes for source in page.data.inputs)
    remarks = (item for own in (page.data.notes, *sources) for item in own if not item.warning)
    yield from (page.notes.all_of((item,)) for item in remarks)
    if detailed := page.study.in_detail():
        yield page.datasets.choice_of_details(detailed)
