"""The confusion matrix and the metrics."""

from collections.abc import Iterator, Sequence

from reportgen.render.blocks import Block, Cell, Column, Row, Section, Span, Table
from reportgen.render.sections.page import Page, Placed
from reportgen.render.sections.pieces import (
    columns,
    estimate,
    metric_headings,
    no_skill,
    note,
    small,
    strong,
)
from reportgen.render.text import numbers
from reportgen.results.estimates import Metrics
from reportgen.results.model import AVERAGES, Confusion, ModelResult

_LARGEST_MATRIX = 12  # classes whose columns fit across a page
_PAIRS_BESIDE_A_MATRIX, _PAIRS_INSTEAD_OF_A_MATRIX = 5, 10
_RIGHT, _WRONG, _UNDECIDED = "11,99,168", "213,94,0", "110,110,110"  # red, green and blue
_NOT_FOR_THESE_SCORES = ("no-scores", "not-probabilities")


def confusion(page: Page, placed: Placed) -> Section | None:
    say, matrix = page.say, placed.model.confusion
    if not matrix:
        return None
    whose, size = page.whose("counts", placed.model), len(matrix.labels)
    if size > _LARGEST_MATRIX:
        pairs = _confused(page, matrix, _PAIRS_INSTEAD_OF_A_MATRIX)
        blocks = [whose, pairs, note(say("confusion.too-large", size=size))]
        return Section(say("heading.confused"), blocks, "confusion") if pairs else None
    pairs = _confused(page, matrix, _PAIRS_BESIDE_A_MATRIX if size > 2 else 0)
    return Section(
        say("heading.confusion"),
        [
            whose,
            _matrix(page, matrix),
            note(say("confusion.note")),
            page.aside(say("heading.confused"), [pairs]),
        ],
        "confusion",
    )


def _matrix(page: Page, matrix: Confusion) -> Table:
    say, size = page.say, len(matrix.labels)
    assert matrix.rates

    def cell(rows: int, rate: float | None, hue: str, outcome: str | None = None) -> Cell:
        text = [
            strong(numbers.count(rows)),
            outcome,
            small(None if rate is None else numbers.percent(rate)),
        ]
        return Cell(text, "" if rows else "quiet", shade=f"rgba({hue},{0.3 * (rate or 0):.3f})")

    def cells(at: int, truth: str, rates: Sequence[float | None]) -> Iterator[Cell]:
        for label, rows, rate in zip(matrix.labels, matrix.counts[at], rates, strict=True):
            outcome = page.outcome(truth, label, rows) if page.task == "binary" else None
            yield cell(rows, rate, _RIGHT if label == truth else _WRONG, outcome)
        yield from (cell(item.counts[at], item.rates[at], _UNDECIDED) for item in matrix.undecided)

    headings = [
        *columns(say, "confusion.corner"),
        *(Column(say.shortened(label, 120 // size)) for label in matrix.labels),
        *(Column(say(f"answers.column-{item.kind}"), "none") for item in matrix.undecided),
    ]
    truths = enumerate(zip(matrix.labels, matrix.rates, strict=True))
    rows = [Row([truth, *cells(at, truth, rates)]) for at, (truth, rates) in truths]
    style = "two" if size == 2 and not matrix.undecided else "dense" if size > 6 else ""
    return Table(headings, rows, f"confusion {style}")


def _confused(page: Page, matrix: Confusion, most: int) -> Table:
    truth, *figures = columns(page.say, "column.truth", "column.rows", "column.share-of-truth")
    rows = [
        Row([item.truth, item.predicted, numbers.count(item.count), numbers.percent(item.rate)])
        for item in matrix.most_confused[:most]
    ]
    return Table([truth, Column(page.say("column.mistaken-for"), "text"), *figures], rows)


def is_average(key: str) -> bool:
    return key.rpartition("_")[2] in AVERAGES


def metrics(page: Page, placed: Placed) -> Section:
    say, shown, model = page.say, page.shown, placed.model
    known = [key for key in dict.fromkeys((*shown.table, *shown.detail)) if key in model.metrics]
    single = [key for key in known if not is_average(key) or key in shown.headline]
    main = [
        key
        for key in single
        if key not in shown.detail and model.metrics[key].reason not in _NOT_FOR_THESE_SCORES
    ]
    others = metric_table(page, model.metrics, [key for key in single if key not in main])
    averaged = [key for key in known if is_average(key) and key in shown.table]
    return Section(
        say("heading.metrics"),
        [
            page.whose("metrics", model),
            metric_table(page, model.metrics, main),
            page.aside(say("heading.other-metrics"), [others]),
            page.aside(say("heading.averages"), _averages(page, model, averaged)),
        ],
        "metrics",
    )


def metric_table(
    page: Page, values: Metrics, keys: Sequence[str], with_no_skill: bool = True
) -> Table:
    """Metrics down the page, each with its interval and meaning, or the reason that it has none."""
    say = page.say

    def row(alike: Sequence[str]) -> Row:
        key, name = alike[0], ", ".join(map(page.metric_name, alike))
        value, interval = page.value(key, values[key]), page.interval(key, values[key])
        if values[key].value is None:
            return Row(
                [name, Cell(value, "none"), Cell(interval, "none text why", 2 + with_no_skill)]
            )
        meaning = say(f"metric.{key.rpartition('_')[0] if is_average(key) else key}.meaning")
        level = [no_skill(page, key, values[key].no_skill)] * with_no_skill
        return Row([name, strong(value), interval, *level, Span(meaning, "quiet")])

    names = (
        "column.metric",
        "column.value",
        "column.interval",
        *["column.no-skill"] * with_no_skill,
    )
    headings = [*columns(say, *names), Column(say("column.meaning"), "text meaning")]
    return Table(headings, list(map(row, page.metric_rows(values, keys))), "metrics")


def lacks_scores_for(model: ModelResult, key: str) -> bool:
    """True if a column of this metric would only say, in every cell, that there are no scores."""
    cells = [model.metrics.get(f"{key}_{how}") for how in AVERAGES]
    cells += [item.metrics.get(key) for item in model.classes]
    return model.score_type is None and any(cell and cell.reason == "no-scores" for cell in cells)


def _averages(page: Page, model: ModelResult, shown: Sequence[str]) -> Iterator[Block]:
    say, bases = page.say, dict.fromkeys(key.rpartition("_")[0] for key in shown)
    if not (keys := [key for key in bases if not lacks_scores_for(model, key)]):
        return
    rows = []
    for how in ("macro", "weighted", "micro"):
        own = {
            key: model.metrics[key] if key in shown else None
            for key in (f"{k}_{how}" for k in keys)
        }
        values = (estimate(page, key, item) if item else None for key, item in own.items())
        levels = (no_skill(page, key, item.no_skill if item else None) for key, item in own.items())
        rows.append(Row([say(f"average.{how}-row"), *values], "joined"))
        rows.append(Row([say("column.no-skill"), *levels], "quiet under"))
    yield Table(metric_headings(page, "column.average", keys), rows)
    yield note(say("answers.micro" if model.undecided else "average.note"))
