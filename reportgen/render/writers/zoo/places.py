"""The line that leads from a model's page back to its place on the leaderboard."""

import re
from collections.abc import Iterator

from markupsafe import Markup

from reportgen.render.text.catalogue import Catalogue
from reportgen.results.leaderboard import Leaderboard, OverallStanding, Standing

_OPENING = re.compile(rb'(<body\b[^>]*>)(<nav class="standing".*?</nav>)?')
_LINE = Markup(
    '<nav class="standing" aria-label="{link}">{place} <a href="{href}">{link}</a></nav>'
)


def lines(board: Leaderboard) -> Iterator[tuple[str, str]]:
    """Each model's HTML pages by their path in the site, with the line for each."""
    say = Catalogue(board.style.lang)
    fields: list[list[Standing] | list[OverallStanding]] = [list(board.overall)]
    if not board.overall:
        fields = [[m for m in board.models if m.group == at] for at in range(len(board.groups))]
    for field in fields:
        ranked = sum(model.rank is not None for model in field)
        for model in field:
            key = "unranked" if model.rank is None else "ranked"
            key = "tied" if model.tied_with_best and model.rank not in (None, 1) else key
            place = say(f"zoo.place.{key}", rank=model.rank, models=ranked)
            for path in (path for path in model.files if path.endswith(".html")):
                href = "../" * path.count("/") + "index.html"
                yield path, _LINE.format(place=place, href=href, link=say("zoo.place.link"))


def with_line(page: bytes, line: str) -> bytes:
    """A page is made before the ranking is known, and is kept when only the ranking changes."""
    return _OPENING.sub(lambda opening: opening[1] + line.encode(), page, count=1)
