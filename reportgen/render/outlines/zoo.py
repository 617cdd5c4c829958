"""The leaderboard, at any level of detail."""

from reportgen.render.blocks import Block, OnScreen, Outline, Paragraph, Part, Section, Span
from reportgen.render.sections.pieces import note, strong
from reportgen.render.sections.zoo import Board
from reportgen.render.text.catalogue import Catalogue
from reportgen.render.text.zoo.groups import subtitle
from reportgen.results.leaderboard import Leaderboard

_FAILURES_IN_PRINT = 100


def outline(board: Leaderboard, in_print: bool) -> Outline:
    say, level = Catalogue(board.style.lang), board.style.detail
    detail = Section if level == "full" else OnScreen
    failures = board.failures[: _FAILURES_IN_PRINT if in_print else None]
    failed: list[Block] = []
    if failures:
        names = [item.name for item in board.failures]
        failed = [
            Paragraph(
                Span(say("zoo.failed", models=len(names), names=names), link="#failures"), "missing"
            )
        ]
    reasons = (Paragraph([strong(f"{item.name}:"), item.message]) for item in failures)
    method = note(say("zoo.method"), say("zoo.overall.method") if board.overall else None)
    made_with = note(say("zoo.made-with", version=board.reportgen_version))
    parts = [
        Part("failed", failed),
        Part("ranking", Board(board, in_print).sections()),
        Part(
            "failures", [detail(say("heading.failures"), reasons)], "failures" if failures else None
        ),
        Part(
            "methods",
            [None if level == "brief" else detail(say("heading.methods"), [method]), made_with],
        ),
    ]
    title = board.title or say("title.zoo", models=board.model_count)
    return Outline(title, subtitle(say, board), parts)
