"""A zoo's leaderboard as a page, a PDF, a CSV and a line for the terminal."""

import csv
import io
from collections.abc import Callable, Sequence
from urllib.parse import quote

from markupsafe import Markup

from reportgen.render.text.captions import CaptionWording, name_of
from reportgen.render.text.catalogue import Catalogue, printable
from reportgen.render.text.zoo import GroupWording, subtitle
from reportgen.render.writers.environment import fill
from reportgen.render.writers.pdf import to_pdf
from reportgen.results.json_file import to_json
from reportgen.results.leaderboard import Group, Leaderboard, Standing

_ROWS_IN_PRINT = 100  # a table of 1,000 rows takes nine seconds to lay out
_MOST_DRAWN = 15  # the figure of the ranking shares the first page with the answer
# What the page's script sorts by. The best is not tested, so it goes above any p-value.
_RISK_ORDER = ("low", "unknown", "moderate", "high")
_ABOVE_ANY_P_VALUE = 2


def make(
    board: Leaderboard, name: str, warn: Callable[[str], None], templates: str | None
) -> bytes:
    if name == "index.pdf":
        page = _page(board, templates, in_print=True)
        return to_pdf(page, ("zoo.json", to_json(board)), board.date, warn)
    if name == "index.html":
        return _page(board, templates).encode()
    return (_table(board) if name == "leaderboard.csv" else to_json(board)).encode()


def summary(board: Leaderboard) -> str:
    groups = (GroupWording(board, index) for index in range(len(board.groups)))
    return "\n".join(line for words in groups for line in words.answer())


def _with_baseline(group: Group, models: Sequence[Standing]) -> list[Standing | None]:
    """The table's rows. None is the baseline, above the first model that does not beat it."""
    rows: list[Standing | None] = list(models)
    if group.baseline:
        beaten = (at for at, model in enumerate(models) if model.beats_baseline is False)
        rows.insert(next(beaten, len(rows)), None)
    return rows


def _section(words: GroupWording, index: int, templates: str | None, in_print: bool) -> Markup:
    from reportgen.render.figures.canvas import line_style
    from reportgen.render.figures.curve_figures import CurveFigures

    def link(model: Standing, document: str) -> str | None:
        found = (name for name in model.files if name.endswith(f"/{document}.html"))
        return None if in_print else next(map(quote, found), None)

    group, shown = words.group, words.models[: _ROWS_IN_PRINT if in_print else None]
    baseline, is_contest = group.baseline.get(group.rank_by), len(words.ranked) > 1
    context = {
        "group": group,
        "models": words.models,
        "shown": shown,
        "rows": _with_baseline(group, shown),
        "drawn": words.ranked[:_MOST_DRAWN] if is_contest else [],
        "baseline_value": baseline.value if baseline else None,
        "leaders": list(enumerate(group.leaders)) if is_contest else [],
        "tie_order": lambda model: _ABOVE_ANY_P_VALUE if model.rank == 1 else model.p_adjusted,
        "risk_order": _RISK_ORDER.index,
        "link": link,
        "say": words.say,
        "words": words,
        "captions": CaptionWording(words.say, words.metric_info),
        "figures": CurveFigures(words, f"g{index}f"),
        "line_style": line_style,
        "name_of": name_of,
    }
    return Markup(fill("partials/zoo-group.html", context, templates))


def _page(board: Leaderboard, templates: str | None, in_print: bool = False) -> str:
    say = Catalogue(board.style.lang)
    context = {
        "board": board,
        "style": board.style,
        "title": board.title or say("title.zoo", models=len(board.models)),
        "subtitle": subtitle(say, board),
        "version": board.reportgen_version,
        "sections": [
            _section(GroupWording(board, index), index, templates, in_print)
            for index in range(len(board.groups))
        ],
        "failures": board.failures[: _ROWS_IN_PRINT if in_print else None],
        "in_print": in_print,
        "say": say,
    }
    return fill("zoo.html", context, templates)


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    cell = printable(cell)
    return f"'{cell}" if cell.lstrip()[:1] in tuple("=+-@") or cell[:1] in ("\t", "\n") else cell


def _table(board: Leaderboard) -> str:
    keys = list(dict.fromkeys(key for model in board.models for key in model.metrics))
    ends = (("", "value"), ("_low", "low"), ("_high", "high"))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    about = ["name", "group", "rank", "ranked_by", "tied_with_best", "p_adjusted", "paradox_risk"]
    writer.writerow([*about, *(key + end for key in keys for end, _ in ends), "findings"])
    for model in board.models:
        standing = [
            model.rank,
            board.groups[model.group].rank_by,
            model.tied_with_best,
            model.p_adjusted,
        ]
        figures = (getattr(model.metrics.get(key), part, None) for key in keys for _, part in ends)
        writer.writerow(
            [
                _as_text(model.name),
                model.group,
                *standing,
                model.risk,
                *figures,
                " ".join(model.findings),
            ]
        )
    return text.getvalue()
