"""A zoo's leaderboard as a page, a PDF, a CSV and a line for the terminal."""

import csv
import io
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from reportgen.render.text.catalogue import Catalogue, printable
from reportgen.render.text.metric_wording import MetricWording
from reportgen.render.writers.environment import fill
from reportgen.render.writers.pdf import to_pdf
from reportgen.results.json_file import to_json
from reportgen.results.leaderboard import Group, Leaderboard, Standing

_ROWS_IN_PRINT = 100  # a table of 1,000 rows takes nine seconds to lay out


def file_names(formats: Sequence[str]) -> list[str]:
    pages = [f"index.{name}" for name in ("html", "pdf") if not formats or name in formats]
    return [*pages, "leaderboard.csv", "zoo.json"]


def make(
    board: Leaderboard, name: str, warn: Callable[[str], None], templates: str | None
) -> bytes:
    if name == "index.pdf":
        page = _page(board, templates, in_print=True)
        return to_pdf(page, ("zoo.json", to_json(board)), board.date, warn)
    if name == "index.html":
        return _page(board, templates).encode()
    return (_table(board) if name == "leaderboard.csv" else to_json(board)).encode()


def _about(board: Leaderboard, index: int) -> tuple[MetricWording, list[Standing], list[str]]:
    """A group's words, its models, and the sentences that answer which one to take."""
    group: Group = board.groups[index]
    say = Catalogue(
        board.style.lang, task=group.task, positive=group.positive, beta=board.beta, weighted=False
    )
    words = MetricWording(say, board.metric_info)
    models = [model for model in board.models if model.group == index]
    by_name, metric = (
        {model.name: model for model in models},
        words.metric_in_sentence(group.rank_by),
    )
    if group.best is None:
        return words, models, [say("zoo.unranked", metric=metric)]
    best = by_name[group.best]
    values: dict[str, Any] = {"best": best, "metric": metric}
    tied = [model.name for model in models if model.tied_with_best and model is not best]
    value = words.with_interval(group.rank_by, best.metrics[group.rank_by])
    ranked = sum(model.rank is not None for model in models)
    answer = [say("zoo.best", value=value, tied=tied, ranked=ranked, **values)]
    if group.most_accurate not in (None, group.best):
        answer.append(say("zoo.by-accuracy", other=by_name[group.most_accurate], **values))
    if best.risk == "high" or "critical" in best.findings.values():
        answer.append(say("zoo.best-is-flawed", **values))
    return words, models, answer


def summary(board: Leaderboard) -> str:
    return "\n".join(line for index in range(len(board.groups)) for line in _about(board, index)[2])


def _page(board: Leaderboard, templates: str | None, in_print: bool = False) -> str:
    from reportgen.render.figures.canvas import line_style
    from reportgen.render.figures.curve_figures import CurveFigures

    def link(model: Standing, document: str) -> str | None:
        found = (name for name in model.files if name.endswith(f"/{document}.html"))
        return None if in_print else next(map(quote, found), None)

    def section(index: int) -> Markup:
        words, models, answer = _about(board, index)
        context = {
            "group": board.groups[index],
            "number": index + 1 if len(board.groups) > 1 else None,
            "models": models,
            "shown": models[: _ROWS_IN_PRINT if in_print else None],
            "answer": answer,
            "words": words,
            "say": words.say,
            "link": link,
            "figures": CurveFigures(words, f"g{index}f"),
            "line_style": line_style,
        }
        return Markup(fill("partials/zoo-group.html", context, templates))

    say = Catalogue(board.style.lang)
    context = {
        "board": board,
        "style": board.style,
        "title": board.title or say("title.zoo", count=len(board.models)),
        "version": board.reportgen_version,
        "sections": [section(index) for index in range(len(board.groups))],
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
