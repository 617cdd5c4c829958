"""A zoo's leaderboard as a page, a PDF, a CSV and a line for the terminal."""

from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from reportgen.render.text.captions import CaptionWording, name_of
from reportgen.render.text.catalogue import Catalogue
from reportgen.render.text.zoo.facts import amount, fact_plots
from reportgen.render.text.zoo.groups import GroupWording, subtitle
from reportgen.render.text.zoo.overall import OverallWording
from reportgen.render.writers.environment import fill
from reportgen.render.writers.pdf import to_pdf
from reportgen.render.writers.zoo.table import to_csv
from reportgen.results.json_file import to_json
from reportgen.results.leaderboard import Group, Leaderboard, OverallStanding, Standing

_ROWS_IN_PRINT = 100  # a table of 1,000 rows takes nine seconds to lay out
_COLUMNS_IN_PRINT = 6  # of figures; a page has no scroll bar
_MOST_WITH_CURVES = 6  # data sets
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
    return (to_csv(board) if name == "leaderboard.csv" else to_json(board)).encode()


def summary(board: Leaderboard) -> str:
    if board.overall:
        return _overall_summary(board)
    groups = (GroupWording(board, index) for index in range(len(board.groups)))
    return "\n".join(line for words in groups for line in _sentences(words))


def _sentences(words: GroupWording | OverallWording) -> list[str]:
    """A headline has no stop of its own."""
    first, *rest = words.answer()
    return [first if first.endswith(".") else f"{first}.", *rest]


def _overall_summary(board: Leaderboard) -> str:
    words = OverallWording(board)
    each = (GroupWording(dataset, 0) for dataset in board.datasets)
    leaders = (f"  {own.heading()}: {own.answer()[0]}" for own in each)
    return "\n".join([*_sentences(words), words.about(), *leaders])


def _with_baseline(group: Group, models: Sequence[Standing]) -> list[Standing | None]:
    """The table's rows. None is the baseline, above the first model that does not beat it."""
    rows: list[Standing | None] = list(models)
    if group.baseline:
        beaten = (at for at, model in enumerate(models) if model.beats_baseline is False)
        rows.insert(next(beaten, len(rows)), None)
    return rows


def _context(words: GroupWording | OverallWording, prefix: str, in_print: bool) -> dict[str, Any]:
    from reportgen.render.figures.zoo_figures import ZooFigures

    def link(model: Standing | OverallStanding, document: str) -> str | None:
        found = (name for name in model.files if name.endswith(f"/{document}.html"))
        return None if in_print else next(map(quote, found), None)

    drawn = sorted(words.ranked, key=lambda model: not model.is_chosen)[:_MOST_DRAWN]
    return {
        "shown": words.models[: _ROWS_IN_PRINT if in_print else None],
        "drawn": [model for model in words.ranked if model in drawn] if drawn[1:] else [],
        "captions": CaptionWording(words.say, words.metric_info),
        "tie_order": lambda model: _ABOVE_ANY_P_VALUE if model.rank == 1 else model.p_adjusted,
        "link": link,
        "amount": amount,
        "say": words.say,
        "words": words,
        "figures": ZooFigures(words, prefix),
    }


def _fitted(first: int, facts: int, room: int, in_print: bool) -> tuple[int, int]:
    """How many columns of each kind a page has room for. The facts get up to half."""
    if not in_print:
        return first, facts
    facts = min(facts, max(room // 2, room - first))
    return min(first, room - facts), facts


def _overall(board: Leaderboard, templates: str | None, in_print: bool) -> Markup:
    words = OverallWording(board)
    counted = words.basis.counted
    datasets, facts = _fitted(len(counted), len(board.facts), _COLUMNS_IN_PRINT, in_print)
    context = _context(words, "of", in_print) | {
        "datasets": counted[:datasets],
        "facts": board.facts[:facts],
        "plots": list(fact_plots(board.facts, words.ranked)),
        "lacks_columns": (datasets, facts) != (len(counted), len(board.facts)),
    }
    return Markup(fill("partials/zoo-overall.html", context, templates))


def _section(
    board: Leaderboard, index: int, prefix: str, templates: str | None, in_print: bool
) -> Markup:
    from reportgen.render.figures.canvas import line_style

    words, basis = GroupWording(board, index), board.overall_basis
    group, context = words.group, _context(words, prefix, in_print)
    baseline, every_fact = group.baseline.get(group.rank_by), () if basis else board.facts
    columns, facts = _fitted(len(group.columns), len(every_fact), _COLUMNS_IN_PRINT, in_print)
    has_curves = len(words.ranked) > 1 and not (basis and len(basis.counted) > _MOST_WITH_CURVES)
    context |= {
        "group": group,
        "models": words.models,
        "rows": _with_baseline(group, context["shown"]),
        "columns": group.columns[:columns],
        "facts": every_fact[:facts],
        "lacks_columns": (columns, facts) != (len(group.columns), len(every_fact)),
        "drawn": [] if basis else context["drawn"],
        "baseline_value": baseline.value if baseline else None,
        "leaders": list(enumerate(group.leaders)) if has_curves else [],
        "risk_order": _RISK_ORDER.index,
        "plots": list(fact_plots(every_fact, words.ranked)),
        "line_style": line_style,
        "name_of": name_of,
    }
    return Markup(fill("partials/zoo-group.html", context, templates))


def _sections(board: Leaderboard, templates: str | None, in_print: bool) -> list[Markup]:
    groups = [(dataset, at) for dataset in board.datasets for at in range(len(dataset.groups))]
    each = (_section(*group, f"g{at}f", templates, in_print) for at, group in enumerate(groups))
    return [*([_overall(board, templates, in_print)] if board.overall else []), *each]


def _page(board: Leaderboard, templates: str | None, in_print: bool = False) -> str:
    say = Catalogue(board.style.lang)
    context = {
        "board": board,
        "style": board.style,
        "title": board.title or say("title.zoo", models=board.model_count),
        "subtitle": subtitle(say, board),
        "version": board.reportgen_version,
        "sections": _sections(board, templates, in_print),
        "failures": board.failures[: _ROWS_IN_PRINT if in_print else None],
        "in_print": in_print,
        "say": say,
    }
    return fill("zoo.html", context, templates)
