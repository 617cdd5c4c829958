"""Each class or label against the rest, and the rows that were given no class."""

from collections.abc import Container, Sequence

from reportgen.render.blocks import Cell, Figure, Row, Section, Table
from reportgen.render.sections.model.metrics import lacks_scores_for
from reportgen.render.sections.page import Page, Placed
from reportgen.render.sections.pieces import (
    beside,
    columns,
    estimate,
    estimates,
    metric_columns,
    metric_headings,
    note,
    overlaid_curves,
    pair,
    risk_tag,
    small,
    strong,
)
from reportgen.render.text import numbers
from reportgen.results.data import ClassCount
from reportgen.results.model import ClassResult, ModelResult

_MOST_ROWS = {"standard": 15, "full": 40}
_MOST_CURVES = 8  # one for each of the figures' colours
_OF_UNDECIDED = {"abstained": ("decided_rate", "decided_accuracy"), "invalid": ("invalid_rate",)}


def named_by_findings(model: ModelResult, field: str) -> list[object]:
    """Returns the `label` or the `where` of all that its findings speak of."""
    items = (item for f in model.findings for item in (f.figures, *f.figures.get("listed", ())))
    return [item[field] for item in items if isinstance(item, dict) and item.get(field)]


def _weakest(classes: Sequence[ClassResult], most: int, named: Container[object] = ()) -> list[int]:
    """Returns the positions to show: all in order if they fit, or else `named` and the weakest."""

    def strength(at: int) -> tuple[bool, float, int]:
        item = classes[at]
        values = (item.metrics[key].value for key in ("f1", "average_precision"))
        missed = item.outcomes.missed if item.outcomes else 0
        value = next((value for value in values if value is not None), 1.0)
        return item.label not in named, value, -missed

    every = list(range(len(classes)))
    return sorted(every, key=strength)[:most] if every[most:] else every


def class_rows(
    page: Page, model: ModelResult, level: str | None = None
) -> list[tuple[ClassCount, ClassResult]]:
    most = _MOST_ROWS.get(level or page.level, 0)
    kept = _weakest(model.classes, most, named_by_findings(model, "label"))
    return [(page.data.classes[at], model.classes[at]) for at in kept]


def classes(page: Page, placed: Placed) -> Section | None:
    say, model = page.say, placed.model
    if page.task == "binary":
        return None
    listed, in_full = class_rows(page, model), class_rows(page, model, "full")
    further = _class_table(page, model, [item for item in in_full if item not in listed])
    capped = [
        page.capped("page.weakest", len(own), len(model.classes)) for own in (listed, in_full)
    ]
    return Section(
        say("heading.classes"),
        [
            page.whose("counts", model),
            _class_table(page, model, listed),
            note(capped[0]),
            page.detail(
                say("heading.further"),
                [further, note(capped[1])] if further else [],
                is_headed=False,
            ),
        ],
        "classes",
    )


def _class_table(
    page: Page, model: ModelResult, listed: Sequence[tuple[ClassCount, ClassResult]]
) -> Table:
    say, has_risks, measured = page.say, page.task == "multilabel", page.data.measured
    keys = [key for key in page.shown.classes if not lacks_scores_for(model, key)]
    rows = [
        Row(
            [
                item.label,
                *estimates(page, keys, item.metrics),
                numbers.count(item.outcomes.caught) if item.outcomes else "",
                [
                    say("data.class-rows", rows=size.count, measured=measured.get(item.label, 0)),
                    small(numbers.percent(size.share)),
                ],
                *([risk_tag(say, item.paradox.risk)] if item.paradox else []),
            ]
        )
        for size, item in listed
    ]
    counts = ["column.found", "column.rows", *["column.risk"] * has_risks]
    return Table(metric_headings(page, "column.class", keys, *counts), rows)


def class_curves(page: Page, placed: Placed) -> Section | None:
    say, curved = page.say, [item for item in placed.model.classes if item.curve]
    if not (drawn := list(enumerate(curved[at] for at in _weakest(curved, _MOST_CURVES)))):
        return None
    scores = Figure(page.figures.class_scores(drawn), page.captions.class_scores(drawn))
    return Section(
        say("heading.curves"),
        [
            page.whose("counts", placed.model),
            overlaid_curves(page.figures, drawn, "each-class"),
            note(page.capped("page.weakest", len(drawn), len(curved))),
            page.detail(say("heading.more-curves"), [scores]),
        ],
        "curves",
    )


def undecided(page: Page, placed: Placed) -> Section | None:
    say, model = page.say, placed.model
    if not model.undecided:
        return None
    keys = [key for kind, own in _OF_UNDECIDED.items() if kind in model.undecided for key in own]
    listed = class_rows(page, model)
    overall = estimates(page, keys, model.shown_metrics)
    rows = [Row([strong(say("answers.all")), *overall, numbers.count(page.data.rows)])]
    rows += [
        Row([item.label, *estimates(page, keys, item.metrics), numbers.count(size.count)])
        for size, item in listed
        if size.count
    ]
    under = note(say("answers.note"), page.capped("page.weakest", len(listed), len(model.classes)))
    table = Table(metric_headings(page, "column.truth", keys, "column.rows"), rows)
    return Section(say("answers.heading"), [page.whose("counts", model), table, under], "answers")


def handover(page: Page, placed: Placed) -> Section | None:
    say, (position, model), keys = page.say, placed, ("decided_rate", "decided_accuracy")
    if not (measured := model.handover):
        return None
    rows = [
        Row([numbers.level(cut.accuracy), Cell(say("answers.unreached"), "none", 3)])
        if cut.confidence is None
        else Row(
            [
                numbers.level(cut.accuracy),
                cut.confidence_text,
                *(estimate(page, key, getattr(cut, key)) for key in keys),
            ]
        )
        for cut in measured.cuts
    ]
    headings = [*columns(say, "answers.aim", "answers.confidence"), *metric_columns(page, keys)]
    is_a_distance = page.task == "binary" and model.score_type in ("margin", "rank")
    under = note(
        say("answers.of-distance" if is_a_distance else "answers.of-score"),
        say("answers.invalid-too") if "invalid" in model.undecided else None,
        say("answers.held-out") if rows else None,
    )
    figure = Figure(page.figures.handover(position, measured), say("figure.handover.caption"))
    blocks = [page.whose("counts", model), pair(figure, beside(Table(headings, rows), under))]
    return Section(say("answers.handover"), blocks, "handover")
