"""Who was evaluated: each data set's groups, dates and scores, side by side."""

from collections.abc import Iterator, Sequence

from reportgen.render.blocks import Block, Cell, Column, Row, Section, Table, Text
from reportgen.render.sections.page import Page
from reportgen.render.sections.pieces import note, small
from reportgen.render.text import numbers
from reportgen.results.data import Cohort, Data
from reportgen.results.evaluation import Evaluation
from reportgen.results.parts import MISSING, OTHER

_MOST_DATASETS, _MOST_GROUPS = 5, 40
_UNKNOWN = "\N{EN DASH}"


def who_was_evaluated(page: Page) -> Block:
    """Returns the table of the data sets' rows. It is detail unless columns describe them."""
    say, model = page.say, page.models[0].model
    shown = [page.evaluation.datasets[0], *page.study.most_pressing(_MOST_DATASETS - 1)]
    sets = [item.data for item in shown]
    every = list(_groups(page, sets))
    scores = list(_scores(page, shown))
    rows = [
        Row([say("column.rows"), *(numbers.count(data.rows) for data in sets)]),
        *_base_rates(page, sets),
        *every[:_MOST_GROUPS],
        *_dates(page, sets),
        *scores,
    ]
    headings = [
        Column([item.data.name, small(page.datasets.mark(item))], "apart") for item in shown
    ]
    blocks = [
        Table([Column("", "text"), *headings], rows),
        note(
            say("cohort.psi", model=model.name) if scores else None,
            say("cohort.unweighted") if any(data.is_weighted for data in sets) else None,
            None if page.data.cohort else say("cohort.no-columns"),
            page.capped("page.capped", min(_MOST_GROUPS, len(every)), len(every)),
            page.datasets.left_out(shown),
        ),
    ]
    return (Section if page.data.cohort else page.detail)(say("cohort.heading"), blocks)


def _size(rows: int, data: Data) -> str:
    return f"{numbers.count(rows)} ({numbers.percent(rows / data.rows)})"


def _base_rates(page: Page, sets: Sequence[Data]) -> Iterator[Row]:
    if (positive := page.data.positive) is not None:
        counts = ({item.label: item.count for item in data.classes} for data in sets)
        cells = (
            _size(own[positive], data) if positive in own else _UNKNOWN
            for own, data in zip(counts, sets, strict=True)
        )
        yield Row([page.say("column.positives"), *cells])


def _groups(page: Page, sets: Sequence[Data]) -> Iterator[Row]:
    """Yields a row for each group, column by column, with the missing values last."""
    sizes = [
        {tuple(item.where.items()): item.rows for item in (data.cohort or Cohort()).groups}
        for data in sets
    ]
    by_columns: dict[tuple[str, ...], list[dict[str, str]]] = {}
    for where in map(dict, dict.fromkeys(key for own in sizes for key in own)):
        by_columns.setdefault(tuple(where), []).append(where)

    def cell(where: dict[str, str], own: dict[tuple[tuple[str, str], ...], int], data: Data) -> str:
        if rows := own.get(tuple(where.items())):
            return _size(rows, data)
        values = [key[0][1] for key in own if list(dict(key)) == list(where)]
        may_be_pooled = not values or any(
            name.endswith(OTHER) for name in (*values, *where.values())
        )
        return _UNKNOWN if may_be_pooled else "0"

    for groups in by_columns.values():
        for where in sorted(groups, key=lambda own: MISSING in own.values()):
            cells = (cell(where, own, data) for own, data in zip(sizes, sets, strict=True))
            yield Row([page.say.where(where), *cells])


def _dates(page: Page, sets: Sequence[Data]) -> Iterator[Row]:
    cohorts = [data.cohort or Cohort() for data in sets]
    if not (column := cohorts[0].time_column):
        return
    spans = (
        page.say("time.span", first=own.first, last=own.last) if own.first else _UNKNOWN
        for own in cohorts
    )
    yield Row([column, *(Cell(span, "wraps") for span in spans)])
    if any(own.undated for own in cohorts):
        cells = (_size(own.undated, data) for own, data in zip(cohorts, sets, strict=True))
        yield Row([page.say("cohort.undated"), *cells])


def _scores(page: Page, datasets: Sequence[Evaluation]) -> Iterator[Row]:
    name = page.models[0].model.name
    shifts = [
        next((model.score_shift for model in item.models if model.name == name), None)
        for item in datasets
    ]
    if not (against := next((own.against for own in shifts if own and own.against), None)):
        return
    means: list[Text] = [numbers.decimal(own.mean_score) if own else _UNKNOWN for own in shifts]
    yield Row([page.say("cohort.mean-score"), *means])
    moves = (
        page.parts.psi(own) if own and own.against in (against, None) else _UNKNOWN
        for own in shifts
    )
    yield Row([page.say("cohort.shift", name=against), *moves])
