"""A report's first page, which stands alone: what to do, and why."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reportgen.render.blocks import (
    Block,
    Blocks,
    Bullets,
    Column,
    Link,
    Paragraph,
    Row,
    Section,
    Span,
    Table,
    Text,
    texts,
)
from reportgen.render.sections.cases import cases_section
from reportgen.render.sections.findings import section_of
from reportgen.render.sections.model.labelling import what_is_known, what_to_label
from reportgen.render.sections.page import Page
from reportgen.render.sections.pieces import (
    columns,
    estimate,
    lead,
    note,
    risk_tag,
    severity_tag,
    small,
    tag,
)
from reportgen.render.sections.verdict import (
    accuracy_bars,
    decision_card,
    on_accuracy,
    release_card,
)
from reportgen.render.text.catalogue import sentences
from reportgen.render.text.decision.choice import ChoiceRow, ChoiceWording
from reportgen.render.text.shortening import first_sentence, first_sentences, shortlist
from reportgen.results.model import Cause, ModelResult

MOST_CAUTIONS, MOST_MODELS = 3, 5
_MOST_WORDS, _LETTERS_A_WORD = 270, 7  # which leaves ten for the heading and the page's number
_LONGEST_REASON = 170  # characters of a finding's detail
_OF_THE_ROWS = ("where", "counts-found", "proxy")  # notes that say which rows these are
_PARADOX = "accuracy-paradox"  # which has a part of the page to itself


class _Caution(NamedTuple):
    urgency: int
    text: Text


def opening(page: Page, links: Sequence[Link]) -> list[Block]:
    """Returns the first page, without asides if it is too long. `links` are the later sections."""
    roomy = [*filter(None, _blocks(page, links, has_room=True))]
    words = " ".join([page.title, page.subtitle, *map(page.say.with_short_names, texts(roomy))])
    if max(len(words.split()), len(words) / _LETTERS_A_WORD) <= _MOST_WORDS:
        return roomy
    return [*filter(None, _blocks(page, links, has_room=False))]


def _blocks(page: Page, links: Sequence[Link], has_room: bool) -> Blocks:
    placed, evaluation = page.models[0], page.evaluation
    model, told = placed.model, None
    is_advised = bool(page.advice.what_to_set(model))
    yield lead(page.datasets.scope())
    if words := page.choice:
        choice = words.choice
        is_advised = bool(choice.point or (choice.chosen and choice.chosen.must_move))
        yield from _choice(page, words, model, has_room)
    elif page.release.leads and (release := evaluation.release):
        is_a_loss = release.advice == "trade" or release.reason == "worse"
        told = release.finding or ("regression" if is_a_loss else None)
        yield release_card(page)
        yield Paragraph([page.advice.what_to_set(model), *_besides(page, model)])
    else:
        news = page.verdict.news(model)
        told = news.lead.code if news else None
        yield _what_to_do(page, model, news)
    there = model.as_advised if is_advised else model
    has_both = there is not model or (model.cases and model.cases.advised)
    is_moved = has_both and model.decision != "none"
    yield Section(
        _of_model(page, "heading.accuracy", model),
        [
            on_accuracy(page, model, page.say("page.at-today") if is_moved else None),
            accuracy_bars(page, placed),
            note(page.verdict.label_risks(model), page.repeats.beside_the_verdict(model)),
        ],
    )
    yield _cases(page, model)
    yield _cautions(page, there, told, links, has_room)
    yield note(
        page.notes.all_of(tuple(item for item in page.data.notes if item.code in _OF_THE_ROWS))
    )


def _of_model(page: Page, key: str, model: ModelResult) -> str:
    """Returns a heading, with the model's name if there are several and none is chosen."""
    is_unnamed = page.evaluation.judged_models[1:] and not page.chosen
    return page.say(key) + f" · {model.name}" * bool(is_unnamed)


def _besides(page: Page, model: ModelResult) -> Iterator[str | None]:
    yield from page.advice.undecided(model)
    yield page.advice.at_another_base_rate(model)


def _what_to_do(page: Page, model: ModelResult, news: Cause | None) -> Block:
    """Returns one model's callout: its worst finding, and the remedy or a new threshold."""
    reason, action = None, page.verdict.next_step(model)
    if news:
        said = page.findings.of_cause(model, news)
        remaining = [
            item.code for item in model.as_advised.findings if item.severity == news.lead.severity
        ]
        is_cured = (
            news.lead.code not in remaining or news.remedy.figures.get("threshold") is not None
        )
        reason = first_sentences(said.detail, _LONGEST_REASON)
        if news.lead.code == _PARADOX:  # its figures follow, so this names only what is behind it
            is_alone = news.remedy.code == _PARADOX
            reason = None if is_alone else f"{page.findings.of(model, news.remedy).title}."
        action = None if is_cured else said.action
    is_short_of_labels = page.data.has_gaps or (news and news.lead.code == "few-examples")
    steps = sentences(
        action,
        page.advice.what_to_set(model),
        what_to_label(page, model) if is_short_of_labels else None,
    )
    return decision_card(
        page.verdict.tone(model),
        f"{model.name}: " * bool(page.evaluation.judged_models[1:]) + page.verdict.headline(model),
        reason or what_is_known(page, model),
        [Span(page.say("page.next"), "next"), steps] if steps else None,
        sentences(*_besides(page, model)),
    )


def _choice(page: Page, words: ChoiceWording, model: ModelResult, has_room: bool) -> Blocks:
    rows, choice = list(words.rows()), words.choice
    besides = sentences(page.advice.load(model), *_besides(page, model)) if choice.model else None
    explanation = words.explanation(with_weakness=False)
    yield decision_card(words.tone(), words.headline(), explanation, besides)
    shown = shortlist(rows, MOST_MODELS, lambda row: row.model is not model)
    yield placings(page, words, shown, with_accuracy=has_room)
    rest = len(rows) - len(shown)
    yield note(page.say("page.more-models", count=rest) if rest else None, words.reason())


def placings(
    page: Page, words: ChoiceWording, rows: Sequence[ChoiceRow], with_accuracy: bool = True
) -> Table:
    """Returns the table of the choice. The deciding figure comes first, so a phone shows it."""
    say, choice = page.say, words.choice
    has_totals = any(item.total is not None for item in choice.placings)
    cut = "choice.column.threshold-today" if words.is_as_today() else "column.threshold"

    def row(item: ChoiceRow) -> Row:
        placing, paradox = item.placing, item.shown.paradox
        is_said = with_accuracy and paradox.risk == "high"
        behind = page.verdict.behind_the_risk(paradox) if is_said else None
        assert placing.estimate
        total = None if placing.total is None else words.total(placing.total)
        return Row(
            [
                Span(placing.name, link=f"#model-{item.position + 1}"),
                estimate(page, choice.metric, placing.estimate),
                [tag(*item.standing), small(item.why)],
                [risk_tag(say, paradox.risk), small(behind)],
                *[total] * has_totals,
                *[item.threshold] * (page.task != "multiclass"),
            ]
        )

    headings = [
        *columns(say, "column.model"),
        Column(words.column()),
        Column(say("choice.column.standing"), "text apart"),
        Column(say("column.risk"), "text"),
        *[Column(say("choice.column.total", rows=page.data.rows))] * has_totals,
        *[Column(say(cut))] * (page.task != "multiclass"),
    ]
    return Table(headings, list(map(row, rows)), "dense overview")


def _cases(page: Page, model: ModelResult) -> Section | None:
    if not (cases := model.cases):
        return None
    advice, at = model.recommendation, model.at_prevalence
    keys = model.key_metrics[:2]
    known = [model.shown_metrics]
    if page.task == "binary":
        keys = ("specificity", "npv") if advice.negative_in(page.data) else ("recall", "precision")
        keys = keys[: 1 if at else 2]  # the second moves with the base rate
        known = known * bool(cases.today)
        known += [advice.point.metrics_here] if advice.point and cases.advised else []
    elif cases.is_one_against_the_rest:
        keys = ()  # the model's own metrics are of all its classes
    rates = [
        Row([page.metric_name(key), *(estimate(page, key, own[key]) for own in known)])
        for key in keys
    ]
    threshold = page.threshold_of(advice.point) if advice.point else None
    prevalence, is_over_time = at.prevalence if at else None, bool(model.trend)
    return cases_section(page.figures, cases, threshold, rates, prevalence, is_over_time)


def _cautions(
    page: Page, there: ModelResult, told: str | None, links: Sequence[Link], has_room: bool
) -> Section:
    """What remains if the advice is followed: critical findings, doubts, and then warnings."""
    say, model = page.say, page.models[0].model
    today = {item.code for item in model.findings}

    def of_cause(cause: Cause) -> _Caution:
        finding = cause.remedy if cause.lead.code == _PARADOX else cause.lead
        is_new, severity = finding.code not in today, cause.lead.severity
        said, link = page.findings.of(there, finding), section_of(cause, links)
        title = Span(f"{said.title}.", "strong", f"#{link.id}" if link else None)
        # A screen leaves out a reason that the findings give just below.
        reason = Span(
            first_sentence(said.detail) * (has_room and finding is cause.lead),
            "" if is_new else "reason",
        )
        text = [
            severity_tag(say, severity),
            say("page.at-advised") if is_new else None,
            title,
            reason,
        ]
        return _Caution(0 if severity == "critical" else 2, text)

    untold = (item for item in there.causes if item.lead.code != told)
    every = [of_cause(item) for item in untold if item.remedy.code != _PARADOX]
    every += [_Caution(0, line) for line in page.datasets.critical_elsewhere()]
    every += [_Caution(1, line) for line in page.verdict.doubts()]
    unequal = filter(page.parts.errors_differ, model.parity)
    every += [_Caution(3, page.parts.parity_of_errors(item)) for item in unequal]
    shift = page.parts.shift_of_scores(model.trend) if model.trend else None
    if shift and model.checks.get("decay") != "found":
        every.append(_Caution(3, shift))
    shown = sorted(every, key=lambda item: item.urgency)[:MOST_CAUTIONS]
    rest = len(every) - len(shown)
    more = note(say("page.more-cautions", count=rest) if rest else None)
    return Section(
        say("heading.cautions"), [Bullets([item.text for item in shown], "cautions"), more]
    )
