"""A model's verdict: its headline, whether its accuracy misleads, and what to beware of."""

from collections.abc import Sequence

from reportgen.render.blocks import Bar, Bars, Bullets, Column, Group, Paragraph, Row, Span, Table
from reportgen.render.figures.palette import colour_of
from reportgen.render.sections.page import Page, Placed
from reportgen.render.sections.pieces import note, small, strong, tag
from reportgen.render.text import numbers
from reportgen.results.model import Finding, ModelResult


def on_accuracy(page: Page, model: ModelResult, before: str | None = None) -> Paragraph:
    """Returns the paradox risk, and the figures behind it."""
    verdict, paradox = page.verdict, model.paradox
    return Paragraph(
        [before, tag(verdict.risk(paradox), paradox.risk), verdict.explanation(paradox)]
    )


def accuracy_bars(page: Page, placed: Placed) -> Bars | None:
    say, paradox, colour = page.say, placed.model.paradox, colour_of(placed.position)
    if paradox.accuracy is None or paradox.majority_rate is None:
        return None
    constant = say("verdict.bar.baseline", label=paradox.majority_label)
    bars = [
        Bar(
            say("verdict.bar.accuracy"), paradox.accuracy, numbers.percent(paradox.accuracy), colour
        ),
        Bar(constant, paradox.majority_rate, numbers.percent(paradox.majority_rate), None),
    ]
    if minority := paradox.minority:
        label = page.verdict.of_minority(minority, "verdict.bar.found")
        count = say("verdict.bar.count", **dict(minority))
        bars.append(Bar(label, minority.recall.value or 0.0, count, colour))
    return Bars(bars)


def _key_metrics(page: Page, model: ModelResult) -> Table:
    cells = [
        [strong(page.value(key, model.metrics[key])), small(page.interval(key, model.metrics[key]))]
        for key in model.key_metrics
    ]
    columns = [Column(page.metric_name(key), "text") for key in model.key_metrics]
    return Table(columns, [Row(cells)] if cells else [], "keys", names=-1)


def verdict_card(
    page: Page,
    placed: Placed,
    told: Sequence[Finding] = (),
    with_figures: bool = True,
    with_headline: bool = True,
) -> Group:
    """Returns a model's verdict as a callout, without the findings that are `told` nearby."""
    model, verdict, repeats = placed.model, page.verdict, page.repeats
    return Group(
        f"card {verdict.tone(model)}" if with_headline else "",
        [
            Paragraph(verdict.headline(model) if with_headline else None, "headline"),
            on_accuracy(page, model),
            accuracy_bars(page, placed) if with_figures else None,
            _key_metrics(page, model) if with_figures else None,
            *map(Paragraph, page.parts.in_brief(model, told)),
            *map(Paragraph, page.advice.outlook(model)),
            note(
                repeats.beside_the_verdict(model),
                repeats.run_means(model),
                repeats.fold_mean(model),
            ),
            Paragraph(verdict.label_risks(model), "quiet"),
        ],
    )


def cautions_card(page: Page, most: int) -> Group | None:
    """Doubts about the inputs, and at least every critical finding on another data set."""
    critical = page.datasets.critical_elsewhere()
    if not (lines := [*critical, *page.verdict.doubts()]):
        return None
    rest = len(lines) - (most := most + len(critical))
    more = [page.say("baseline.more", count=rest)] if rest > 0 else []
    heading = Paragraph(strong(page.say("heading.cautions")))
    return Group(
        f"card {'critical' if critical else 'warning'}", [heading, Bullets([*lines[:most], *more])]
    )


def decision_card(tone: str, headline: str, *lines: str | Sequence[str | Span] | None) -> Group:
    """Returns a callout that says what to do."""
    return Group(f"card decision {tone}", [Paragraph(headline, "headline"), *map(Paragraph, lines)])


def release_card(page: Page) -> Group:
    release = page.release
    return decision_card(
        release.tone(), release.headline(), release.explanation(), release.unchecked()
    )
