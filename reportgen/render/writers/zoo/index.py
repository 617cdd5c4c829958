"""A zoo's leaderboard as a page, a PDF, a CSV and a line for the terminal."""

from collections.abc import Callable

from reportgen.interpreter import GLOBAL_STATE_LOCK
from reportgen.render.text.catalogue import Catalogue
from reportgen.render.text.zoo.groups import GroupWording
from reportgen.render.text.zoo.overall import OverallWording
from reportgen.render.writers.environment import fill
from reportgen.render.writers.pdf import to_pdf
from reportgen.render.writers.zoo.table import to_csv
from reportgen.results.json_file import to_json
from reportgen.results.leaderboard import Leaderboard


def make(
    board: Leaderboard, name: str, warn: Callable[[str], None], templates: str | None
) -> bytes:
    if name == "index.pdf":
        page, is_short = _page(board, templates, in_print=True), board.style.detail == "brief"
        return to_pdf(page, ("zoo.json", to_json(board)), board.date, warn, is_short)
    if name == "index.html":
        return _page(board, templates).encode()
    return (to_csv(board) if name == "leaderboard.csv" else to_json(board)).encode()


def summary(board: Leaderboard) -> str:
    if board.overall:
        return _overall_summary(board)
    groups = (GroupWording(board, index) for index in range(len(board.groups)))
    return "\n".join(line for words in groups for line in _sentences(words))


def _sentences(words: GroupWording | OverallWording) -> list[str]:
    """Returns the answer's sentences, with a stop after the headline, which has none."""
    first, *rest = words.answer()
    return [first if first.endswith(".") else f"{first}.", *rest]


def _overall_summary(board: Leaderboard) -> str:
    words = OverallWording(board)
    each = (GroupWording(dataset, 0) for dataset in board.datasets)
    leaders = (f"  {own.heading()}: {own.answer()[0]}" for own in each)
    return "\n".join([*_sentences(words), words.about(), *leaders])


def _page(board: Leaderboard, templates: str | None, in_print: bool = False) -> str:
    with GLOBAL_STATE_LOCK:  # it brings matplotlib, and a fork amid that import would hang
        from reportgen.render.outlines import zoo

    outline = zoo.outline(board, in_print)
    context = {
        "board": board,
        "style": board.style,
        "title": outline.title,
        "subtitle": outline.subtitle,
        "version": board.reportgen_version,
        "outline": outline,
        "say": Catalogue(board.style.lang, names=lambda: board.names),
    }
    return fill("zoo.html", context, templates)
