"""The line that leads from a model's page back to its place on the leaderboard."""

import re
from collections.abc import Iterator, Sequence

from markupsafe import Markup

from reportgen.render.text.catalogue import Catalogue
from reportgen.render.text.decision.field import ChoiceSentences
from reportgen.render.text.metrics import MetricWording
from reportgen.results.judgement import ModelChoice
from reportgen.results.leaderboard import Leaderboard, OverallStanding, Standing

_OPENING = re.compile(rb'(<body\b[^>]*>)(<nav class="standing".*?</nav>)?')
_LINE = Markup(
    '<nav class="standing" aria-label="{link}">{place} <a href="{href}">{link}</a></nav>'
)


def lines(board: Leaderboard) -> Iterator[tuple[str, str]]:
    """Yields the path of each model's HTML pages in the site, with the line for each."""
    words = MetricWording(Catalogue(board.style.lang, beta=board.beta), board.metric_info)
    say, fields = (
        words.say,
        list[tuple[Sequence[Standing | OverallStanding], str, ModelChoice | None]](),
    )
    if basis := board.overall_basis:
        mean = say("zoo.place.overall", metric=words.metric_in_sentence(basis.rank_by))
        fields.append((board.overall, mean, board.choice))
    for at, group in enumerate(() if basis else board.groups):
        by = say("zoo.place.by", metric=words.metric_in_sentence(group.rank_by))
        fields.append(([model for model in board.models if model.group == at], by, group.choice))
    for field, by, choice in fields:
        ranked = sum(model.rank is not None for model in field)
        standings = choice and ChoiceSentences(say, board.metric_info, choice, 0)
        for model in field:
            key = "unranked" if model.rank is None else "ranked"
            place = say(f"zoo.place.{key}", rank=model.rank, models=ranked, by=by)
            if standings and model.rank:
                place += " " + say("zoo.place.standing", standing=standings.tag(model.name).text)
            for path in (path for path in model.files if path.endswith(".html")):
                href = "../" * path.count("/") + "index.html"
                yield path, _LINE.format(place=place, href=href, link=say("zoo.place.link"))


def with_line(page: bytes, line: str) -> bytes:
    """
    Returns the page with this line in place of any earlier one. A page is made before the ranking
    is known, and is kept when only the ranking changes.
    """
    return _OPENING.sub(lambda opening: opening[1] + line.encode(), page, count=1)
