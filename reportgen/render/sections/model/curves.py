"""What a binary model's scores show: its curves, its top scores, its bands and its calibration."""

from collections.abc import Iterator

from reportgen.render.blocks import (
    Block,
    Column,
    Figure,
    Group,
    OnScreen,
    Paragraph,
    Row,
    Section,
    Span,
    Table,
    Widget,
)
from reportgen.render.sections.model.classes import named_by_findings
from reportgen.render.sections.model.live_panel import live_panel
from reportgen.render.sections.model.metrics import metric_table
from reportgen.render.sections.page import Page, Placed
from reportgen.render.sections.pieces import (
    beside,
    columns,
    estimate,
    estimates,
    lead,
    metric_columns,
    metric_headings,
    note,
    pair,
    small,
)
from reportgen.render.text import numbers
from reportgen.render.text.catalogue import sentences
from reportgen.results.decisions import Calibration
from reportgen.results.model import ModelResult

_FEWEST_REVIEWED = 10  # rows; fewer say nothing of a share
_MOST_PARTS = 60


def ranking_curves(page: Page, placed: Placed) -> Group | None:
    if not (placed.model.curve and placed.model.curve.thresholds[1:]):
        return None
    figures, captions = page.figures, page.captions
    return pair(
        Figure(figures.precision_recall([placed]), captions.precision_recall(placed.model)),
        Figure(figures.roc([placed]), captions.roc(placed.model)),
    )


def _scores_by_outcome(page: Page, placed: Placed) -> Figure | None:
    if not (scores := placed.model.distribution):
        return None
    return Figure(page.figures.distribution(*placed), page.captions.distribution(scores))


def curves(page: Page, placed: Placed) -> Block | None:
    say, (position, model), figures = page.say, placed, page.figures
    if not (model.curve and model.distribution):
        return None
    if not (ranking := ranking_curves(page, placed)):
        constant = Paragraph(say("page.constant-score", score=model.curve.thresholds[0]))
        return Section(say("heading.curves"), [constant])
    styles = figures.threshold_styles(position).items()
    keys = [Span(page.metric_name(key), key=style) for key, style in styles]
    of_scores = pair(
        Figure(figures.by_threshold(position, model), page.captions.by_threshold(model), keys),
        _scores_by_outcome(page, placed),
    )
    slider = Widget("live", {"slider": live_panel(page, model), "model": model})
    blocks = [ranking, slider, page.detail(say("heading.more-curves"), [of_scores])]
    whole = Section(
        say("heading.curves"), [page.whose("counts", model), Group("curves", blocks)], "curves"
    )
    # Paper has had them beside the other models'.
    is_repeated = page.level != "full" and sum(bool(own.model.curve) for own in page.models) > 1
    return OnScreen(None, [whole]) if is_repeated else whole


def top_scores(page: Page, placed: Placed) -> Block | None:
    say, (position, model), keys = page.say, placed, ("precision", "recall", "lift")
    if not model.capacity:
        return None
    distinct = {level.rows: level for level in model.capacity if level.rows >= _FEWEST_REVIEWED}
    rows = [
        Row(
            [
                [numbers.level(level.top), small(say("capacity.rows", rows=count))],
                *estimates(page, keys, level.metrics),
            ]
        )
        for count, level in distinct.items()
    ]
    table = Table(metric_headings(page, "column.top", keys), rows)
    gain = Figure(page.figures.gain(position, model), page.captions.gain(model))
    blocks = [pair(gain, beside(table, note(say("capacity.note"))) if rows else None)]
    is_asked = model.recommended and model.recommended.goal.max_flagged
    return (Section if is_asked else page.detail)(say("heading.capacity"), blocks)


def score_bands(page: Page, placed: Placed) -> Block | None:
    say, bands = page.say, placed.model.bands
    if not bands[1:]:
        return None
    rows = [
        Row(
            [
                band.threshold_text,
                numbers.percent(band.observed_rate),
                *map(numbers.count, (band.rows, band.positives)),
                numbers.ratio(band.lift),
                *map(numbers.percent, (band.cumulative_share, band.cumulative_recall)),
                numbers.ratio(band.cumulative_lift),
            ]
        )
        for band in bands
    ]
    headings = [
        *columns(say, "column.from-score", "column.observed", "column.rows", "column.positives"),
        *metric_columns(page, ["lift"]),
        *(Column(say(f"column.{key}")) for key in ("top-share", "caught-so-far", "lift-so-far")),
    ]
    blocks = [
        page.whose("counts", placed.model),
        Table(headings, rows),
        note(say("capacity.bands")),
    ]
    return page.detail(say("heading.bands"), blocks)


def _by_part(page: Page, model: ModelResult) -> Iterator[Block]:
    """The calibration in each slice, sensitive group and period. Those in a finding come first."""
    assert model.calibration
    parts, named = model.calibration.parts, named_by_findings(model, "where")
    listed = sorted(parts, key=lambda item: item.where not in named)[:_MOST_PARTS]
    keys = ["observed_to_expected", "slope"]
    rows = [
        Row(
            [
                page.say.where(item.where),
                *map(numbers.percent, (item.expected, item.observed)),
                *estimates(page, keys, item.metrics),
            ]
        )
        for item in listed
    ]
    headings = columns(page.say, "column.slice", "column.expected", "column.observed")
    yield Table([*headings, *metric_columns(page, keys)], rows)
    yield note(page.capped("page.capped", len(listed), len(parts)))


def _slope_and_intercept(page: Page, result: Calibration) -> Iterator[Block]:
    rows = [
        Row(
            [
                [page.metric_name(key), small(page.say(f"metric.{key}.meaning"))],
                estimate(page, key, found),
            ]
        )
        for key in ("slope", "intercept", "observed_to_expected")
        if (found := result.metrics.get(key))
    ]
    yield Table([Column("", "text"), Column("")], rows)


def calibration(page: Page, placed: Placed) -> Section | None:
    say, (position, model) = page.say, placed
    if not ((result := model.calibration) and result.bins[1:]):
        return None
    reliability = Figure(
        page.figures.reliability(position, result), page.captions.reliability(result)
    )
    in_words = say(f"calibration.{result.of}", observed=result.observed, expected=result.expected)
    for item in model.findings:
        if item.code == "miscalibrated" and "label" in item.figures:
            in_words = sentences(in_words, say("calibration.one-class", **item.figures))
    table = metric_table(page, result.metrics, list(result.metrics), with_no_skill=False)
    in_figures = [table, note(say("calibration.brier", **result.brier_parts))]
    benefit = None
    if curve := model.decision_curve:
        benefit = Figure(page.figures.net_benefit([placed]), page.captions.net_benefit(curve))
    shown: list[Block]
    if page.evaluation.document == "card":
        # Beside ROC-AUC, Van Calster and others (2025) hold these three figures essential.
        essential = beside(Paragraph(in_words), *_slope_and_intercept(page, result))
        shown = [pair(reliability, essential), pair(_scores_by_outcome(page, placed), benefit)]
    elif benefit:
        shown = [lead(in_words), pair(reliability, benefit)]
    else:
        shown = [pair(reliability, beside(Paragraph(in_words)))]
    detail = page.aside(say("heading.calibration-figures"), [*in_figures, *_by_part(page, model)])
    return Section(
        say("heading.calibration"), [page.whose("counts", model), *shown, detail], "calibration"
    )
