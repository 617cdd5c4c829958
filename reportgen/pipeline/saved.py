"""Saved results, back on the road."""

from collections.abc import Callable
from pathlib import Path

from reportgen.errors import InputError, option
from reportgen.inputs.request import Request
from reportgen.inputs.style import style_of
from reportgen.publish.documents import Published, publish
from reportgen.publish.plan import plan_for
from reportgen.results.evaluation import Evaluation
from reportgen.results.json_file import read_saved
from reportgen.results.leaderboard import Leaderboard


def open_saved(path: Path) -> Evaluation | Leaderboard:
    from reportgen.analysis.derive import board_with_derived, with_derived

    saved = read_saved(path)
    return board_with_derived(saved) if isinstance(saved, Leaderboard) else with_derived(saved)


def open_report(path: Path) -> Evaluation:
    if isinstance(saved := open_saved(path), Leaderboard):
        raise InputError(f"{path} is a leaderboard. Give one model's report.json.")
    return saved


def render_again(
    request: Request, announce: Callable[[str], None]
) -> tuple[Evaluation | Leaderboard, Published]:
    (file,), settings = request.sources.values(), request.settings
    saved = open_saved(Path(str(file)))
    if "detail" in request.given and saved.document in ("card", "notes"):
        raise InputError(
            f"{file} makes the {saved.document}, and {option('detail')} is for a report or a "
            "leaderboard. Leave it out."
        )
    changes = {"style": style_of(settings, saved.style), "title": settings.title or saved.title}
    result = saved.model_copy(update=changes)
    plan = plan_for(request, result.document)
    plan.check()
    return result, publish(result, plan, announce)
