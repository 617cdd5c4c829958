"""A request from end to end."""

from collections.abc import Callable
from dataclasses import dataclass

from reportgen.inputs.declaration import Command
from reportgen.inputs.request import Request
from reportgen.pipeline.evaluating import evaluate, finished_report, silent
from reportgen.pipeline.judging import doubts
from reportgen.pipeline.saved import doubts_about_a_card
from reportgen.publish.documents import Published, publish
from reportgen.publish.helpers import Helpers
from reportgen.publish.plan import plan_for
from reportgen.results.evaluation import Evaluation
from reportgen.results.mistakes import Mistakes


@dataclass(frozen=True)
class Outcome:
    evaluation: Evaluation
    published: Published
    mistakes: Mistakes | None
    searchable: tuple[str, ...]


def run(
    request: Request, announce: Callable[[str], None] = silent, helpers: Helpers | None = None
) -> Outcome:
    plan = plan_for(request, request.document)
    plan.check()  # before the work, which may take a while
    saved = finished_report(request)
    found = evaluate(request, announce, saved)
    evaluation = found.evaluation
    published = publish(evaluation, plan, announce, found.mistakes, helpers)
    published.warnings.extend(doubts(request, evaluation, saved))
    if evaluation.document == "card" or request.command == Command.EVALUATE:
        published.warnings += doubts_about_a_card(
            evaluation.card, saved.card if saved else None, plan
        )
    return Outcome(evaluation, published, found.mistakes, found.searchable)
