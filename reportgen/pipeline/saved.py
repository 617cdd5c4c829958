"""Saved results, back on the road."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar, cast
from urllib.parse import unquote

from reportgen.errors import InputError, option, quoted
from reportgen.inputs.config import read_settings
from reportgen.inputs.pictures import with_stored_pictures
from reportgen.inputs.request import Request
from reportgen.inputs.settings import Settings
from reportgen.inputs.style import style_of
from reportgen.publish.documents import Published, publish
from reportgen.publish.plan import Plan, plan_for
from reportgen.results.evaluation import Evaluation
from reportgen.results.json_file import read_saved
from reportgen.results.leaderboard import Leaderboard
from reportgen.results.presentation import Card

Saved = TypeVar("Saved", bound=Evaluation | Leaderboard)


def open_saved(path: Path) -> Evaluation | Leaderboard:
    from reportgen.analysis.derive import board_with_derived, with_derived

    saved = read_saved(path)
    return board_with_derived(saved) if isinstance(saved, Leaderboard) else with_derived(saved)


def open_report(path: Path) -> Evaluation:
    if isinstance(saved := open_saved(path), Leaderboard):
        raise InputError(f"{path} is a leaderboard. Give one model's report.json.")
    return saved


def refuse_small_groups(report: Evaluation, settings: Settings, name: str) -> None:
    """Raises if the report may show groups under `min_group`. Pooling them needs the rows."""
    if (least := settings.min_group) and report.may_show_groups_under(least):
        raise InputError(
            f"{name} was made without {option('min_group', least)}, and may show smaller groups. "
            "Evaluate its predictions again with that."
        )


def reworded(saved: Saved, settings: Settings, name: str) -> Saved:
    """Returns it with the title, the style and the card's words that the settings give."""
    changes: dict[str, object] = {
        "style": style_of(settings, saved.style),
        "title": settings.title or saved.title,
    }
    if isinstance(saved, Evaluation):
        refuse_small_groups(saved, settings, name)
        if settings.card.model_dump(exclude_defaults=True):  # a blank [card] erases nothing
            changes["card"] = with_stored_pictures(settings.card, saved.card.pictures)
    return cast(Saved, saved.model_copy(update=changes))


def lost_pictures(card: Card) -> list[str]:
    """Returns a warning for each picture that is left out."""
    return [f"The picture {quoted(unquote(at))} {why}." for at, why in card.lost_pictures.items()]


def doubts_about_a_card(card: Card, before: Card | None, plan: Plan) -> Iterator[str]:
    """Yields the pictures that are left out, and a saved report that its pages have outgrown."""
    yield from lost_pictures(card)
    beside = (plan.folder / "report.json").resolve()
    if (
        before
        and before.model_dump() != card.model_dump()
        and beside in map(Path.resolve, plan.inputs)
    ):
        yield (
            "The report.json beside the pages keeps its earlier words, since an input is never "
            f"overwritten. For one with the new words, give {option('output')} another folder."
        )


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
    if "min_group" in request.given and isinstance(saved, Leaderboard):
        raise InputError(f"{file} is finished. Give {option('min_group')} to reportgen zoo.")
    result = reworded(saved, settings, str(file))
    plan = plan_for(request, result.document)
    plan.check()
    published = publish(result, plan, announce)
    if (
        isinstance(result, Evaluation)
        and isinstance(saved, Evaluation)
        and saved.document == "card"
    ):
        published.warnings += doubts_about_a_card(result.card, saved.card, plan)
        if read_settings({}, request.config).require not in ((), saved.gate_rules.require):
            published.warnings.append(
                "The config's requirements are not those of the saved card. To apply them, run "
                "reportgen card on it."
            )
    return result, published
