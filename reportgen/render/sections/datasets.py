"""Several data sets: side by side, and then what each of the others has to add."""

from collections.abc import Iterator

from reportgen.render.blocks import (
    Block,
    Cell,
    Column,
    Figure,
    Paragraph,
    Row,
    Section,
    Span,
    Table,
    Text,
)
from reportgen.render.figures.palette import colour_of
from reportgen.render.sections.cohorts import who_was_evaluated
from reportgen.render.sections.comparison import ranking
from reportgen.render.sections.findings import findings
from reportgen.render.sections.model.repeats import folds, runs
from reportgen.render.sections.page import Page, Placed
from reportgen.render.sections.pieces import (
    chosen_tag,
    estimates,
    lead,
    metric_headings,
    note,
    risk_tag,
    severity_tag,
    small,
    strong,
    tag,
)
from reportgen.render.sections.verdict import on_accuracy
from reportgen.results.evaluation import Evaluation
from reportgen.results.model import ModelResult

_MOST_COMPARED, _MOST_WITH_REPEATS = 6, 4  # pairs, and models


def side_by_side(page: Page) -> Section:
    say, study, words = page.say, page.study, page.datasets
    shown = study.table()
    headings = metric_headings(page, "datasets.column", study.columns)
    headings.append(Column(say("datasets.verdict-column"), "text found"))
    table = Table(headings, [row for item in shown for row in _rows(page, item)], "dense datasets")
    blocks = [lead(say("datasets.lead")), table, note(words.table_note(shown)), _plot(page)]
    choice = page.evaluation.choice
    by_mean = ranking(page) if choice and choice.datasets else ()
    return Section(say("datasets.heading"), [*blocks, *by_mean, who_was_evaluated(page)])


def _plot(page: Page) -> Figure | None:
    study, shown = page.study, page.study.table()
    if not study.panels:
        return None
    names = study.drawn_names
    keys = [Span(name, key={"color": colour_of(at)}) for at, name in enumerate(names) if names[1:]]
    caption = page.datasets.caption(shown, len(names), len(study.model_names))
    return Figure(page.figures.datasets(shown, study.series(shown), study.panels), caption, keys)


def _rows(page: Page, dataset: Evaluation) -> Iterator[Row]:
    study, words, keys = page.study, page.datasets, page.study.columns
    name = [strong(dataset.data.name or ""), tag(words.mark(dataset))]
    if is_shared := bool(study.model_names[1:]):
        yield Row(
            [Cell([name, Span(words.about(dataset), "quiet")], columns=2 + len(keys))], "group"
        )
    for model_name, model in study.lines(dataset).items():
        first: list[Text] = [name, small(words.about(dataset))]
        if is_shared:
            first = [model_name, chosen_tag(page.say, model_name == page.chosen)]
        if not model:
            yield Row([first, Cell(page.say("datasets.absent"), "none text", 1 + len(keys))])
            continue
        first.append(small(page.repeats.of_runs("brief-means", model)))
        cells = [first, *estimates(page, keys, model.metrics), _found(page, dataset, model)]
        yield Row(cells, "quiet" * (dataset.data.stage == "training"))


def _found(page: Page, dataset: Evaluation, model: ModelResult) -> Text:
    """Returns the risk's tag and the findings' titles. A warning on accuracy needs only the tag."""
    say, found = page.say, page.datasets.findings(dataset, model)
    titles = [
        [severity_tag(say, severity), strong(f"{title}.")]
        if severity == "critical"
        else f"{title}."
        for cause, (severity, title) in zip(model.causes, found, strict=True)
        if severity == "critical" or cause.lead.code != "accuracy-paradox"
    ]
    nothing = None if found else Span(say("datasets.no-finding"), "quiet")
    return [
        risk_tag(say, model.paradox.risk),
        titles,
        nothing,
        small(page.repeats.disagreement(model)),
    ]


def other_datasets(page: Page) -> Block:
    """Returns the other data sets in detail: their findings' figures, runs and folds."""
    detailed = page.study.in_detail()
    blocks = [
        lead(page.datasets.choice_of_details(detailed)),
        *(Section(page.datasets.introduction(own), _in_full(page, own)) for own in detailed),
    ]
    return page.detail(page.say("datasets.others"), blocks)


def _in_full(page: Page, dataset: Evaluation) -> Iterator[Block]:
    """Yields one data set's detail, worded by its own task and classes."""
    own, models = Page(dataset), page.study.models(dataset)
    for churn in () if dataset.churn[_MOST_COMPARED:] else dataset.churn:
        yield Paragraph([own.comparisons.standing(churn), own.comparisons.turnover(churn)])
    for model in models:
        blocks = [
            on_accuracy(own, model),
            note(own.repeats.beside_the_verdict(model)),
            *findings(own, model),
        ]
        if not dataset.models[_MOST_WITH_REPEATS:]:
            repeated = (present(own, Placed(0, model)) for present in (runs, folds))
            blocks += [Section(item.title, item.blocks) for item in repeated if item]
        yield from [Section(model.name, blocks)] if page.study.model_names[1:] else blocks
