"""Release notes and the gate's summary. Notes must fit one page, so every list has a limit."""

from collections.abc import Iterator
from typing import get_args

from reportgen.render.blocks import (
    Block,
    Blocks,
    Column,
    Outline,
    Paragraph,
    Part,
    Row,
    Section,
    Table,
)
from reportgen.render.sections import appendix, comparison
from reportgen.render.sections.model.metrics import metric_table
from reportgen.render.sections.opening import placings
from reportgen.render.sections.page import Page
from reportgen.render.sections.pieces import lead, note, severity_tag, strong
from reportgen.render.sections.verdict import (
    cautions_card,
    decision_card,
    release_card,
    verdict_card,
)
from reportgen.render.text.decision.gate import State
from reportgen.render.text.shortening import first_sentences

_MOST_CAUTIONS, _MOST_CHANGES, _MOST_FINDINGS, _MOST_DATASETS = 2, 6, 4, 3
_LONGEST_DETAIL = 210  # characters
_MOST_GATE_CAUTIONS, _MOST_GATE_ROWS = 10, 200  # GitHub limits the size of a step summary


def outline(page: Page) -> Outline:
    placed, evaluation = page.models[0], page.evaluation
    leads = [cause.lead for cause in placed.model.causes]
    # Lines on time, subgroups and parity take their room from the lists.
    added = len([*page.parts.in_brief(placed.model, leads[: _MOST_FINDINGS - 1])])
    findings = _MOST_FINDINGS - (added > 2)
    changes = max(3, _MOST_CHANGES - added) - 2 * bool(evaluation.history)
    verdict = [
        lead(page.datasets.scope()),
        release_card(page) if page.release.leads else None,
        verdict_card(
            page,
            placed,
            leads[:findings],
            with_figures=False,
            with_headline=not (page.release.leads and evaluation.baseline),
        ),
        cautions_card(page, _MOST_CAUTIONS),
        *map(note, page.notes.structure()),
    ]
    parts = [
        Part("verdict", verdict),
        Part("comparison", _comparison(page, changes)),
        Part("findings", [Section(page.say("heading.findings"), _findings(page, findings))]),
        *([Part("datasets", [_other_datasets(page)])] if evaluation.other_datasets else []),
        Part(
            "author",
            [
                comparison.how_tested(page) if evaluation.churn else None,
                appendix.for_the_author(page),
            ],
        ),
    ]
    return Outline(page.title, page.subtitle, parts)


def _comparison(page: Page, most: int) -> Blocks:
    say, evaluation, model = page.say, page.evaluation, page.models[0].model
    for churn in evaluation.churn:
        all_clear = None
        if churn.changes and not any(change.regressed for change in churn.changes):
            all_clear = say(
                "baseline.no-regression" if model.slices else "baseline.no-regression-by-class"
            )
        blocks = [
            comparison.standing(page, churn),
            comparison.differences(page, churn),
            *comparison.turnover(page, churn, most),
            note(all_clear, page.parts.breaks(model)),
            *comparison.history(page),
        ]
        yield Section(page.comparisons.heading(churn), blocks)
    if not evaluation.churn:
        is_told = evaluation.release and evaluation.release.reason == "first"
        keys = [key for key in page.shown.headline if model.metrics[key].value is not None]
        yield lead(None if is_told else say("baseline.first"))
        yield page.whose("metrics", model)
        yield metric_table(page, model.metrics, keys)
        yield from comparison.history(page)


def _findings(page: Page, most: int) -> Iterator[Block]:
    model = page.models[0].model
    # The advice and the tables have given any regression.
    causes = [cause for cause in model.causes if cause.lead.code != "regression"]
    for cause in causes[:most]:
        said, severity = page.findings.of_cause(model, cause), cause.lead.severity
        detail = first_sentences(said.detail, _LONGEST_DETAIL)
        yield Paragraph([severity_tag(page.say, severity), strong(f"{said.title}."), detail])
    if rest := len(causes[most:]):
        yield note(page.say("baseline.more", count=rest))


def _other_datasets(page: Page) -> Section:
    words, shown = page.datasets, page.study.others(_MOST_DATASETS)
    lines = (
        Paragraph(
            [
                strong(f"{words.introduction(own)}."),
                first_sentences(words.in_a_release(own), 2 * _LONGEST_DETAIL),
            ]
        )
        for own in shown
    )
    return Section(page.say("datasets.others"), [*lines, note(words.left_out(shown))])


def gate_outline(page: Page) -> Outline:
    """Returns the rules' outcomes, with the failures first."""
    say, evaluation, gate = page.say, page.evaluation, page.gate
    opening: list[Block | None] = []
    if words := page.choice:
        card = decision_card(words.tone(), words.headline(), words.explanation(), words.reason())
        opening = [card, placings(page, words, list(words.rows()))]
    elif evaluation.release:
        opening = [release_card(page), *comparison.history(page)]
    lines = sorted(gate.lines(), key=lambda line: get_args(State).index(line.state))
    headings = [Column(say(f"column.{key}"), "text") for key in ("result", "rule", "measured")]
    blocks = [
        *opening,
        Paragraph(strong(gate.conclusion())),
        cautions_card(page, _MOST_GATE_CAUTIONS),
        Table(
            headings,
            [Row([line.mark, line.name, line.outcome]) for line in lines[:_MOST_GATE_ROWS]],
        ),
        note(page.repeats.in_the_gate()),
        *map(note, page.notes.structure()),
    ]
    title = f"{say('heading.gate')}: {evaluation.judged_models[0].name}"
    return Outline(title, "", [Part("gate", blocks)])
