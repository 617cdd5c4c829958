"""A request from end to end."""

from collections.abc import Callable
from dataclasses import dataclass

from reportgen.inputs.request import Request
from reportgen.pipeline.evaluating import evaluate, finished_report, silent
from reportgen.pipeline.judging import doubts
from reportgen.publish.documents import Published, publish
from reportgen.publish.plan import plan_for
from reportgen.results.evaluation import Evaluation


@dataclass(frozen=True)
class Outcome:
    evaluation: Evaluation
    published: Published


def run(request: Request, announce: Callable[[str], None] = silent) -> Outcome:
    plan = plan_for(request, request.document)
    plan.check()  # before the work, which may take a while
    saved = finished_report(request)
    evaluation = evaluate(request, announce, saved)
    published = publish(evaluation, plan, announce)
    published.warnings.extend(doubts(request, evaluation, saved))
    return Outcome(evaluation, published)
