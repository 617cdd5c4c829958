"""The one loop that makes every document, and the one place that writes them."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from reportgen import render
from reportgen.errors import PdfUnavailableError
from reportgen.publish import atomic, leftovers, tracking
from reportgen.publish.helpers import Helpers
from reportgen.publish.plan import Plan
from reportgen.results.evaluation import Evaluation
from reportgen.results.leaderboard import Leaderboard
from reportgen.results.mistakes import Mistakes


@dataclass(frozen=True)
class Unfinished:
    """Something that could not be done, though the rest was."""

    message: str
    error: Exception


@dataclass
class Published:
    files: dict[Path, bytes] = field(default_factory=dict)
    figures: dict[Path, bytes] = field(default_factory=dict)  # that the Markdown links to
    printed: bytes | None = None
    warnings: list[str] = field(default_factory=list)
    failures: list[Unfinished] = field(default_factory=list)
    mlflow_run: str | None = None


def make(
    renderer: render.Renderer | render.ZooRenderer,
    plan: Plan,
    announce: Callable[[str], None] | None = None,
    helpers: Helpers | None = None,
) -> Published:
    """Returns the plan's files, in memory."""
    made, ready = Published(warnings=renderer.warnings), {}
    if helpers and helpers.drawer and isinstance(renderer, render.Renderer):
        if announce:
            announce("Making the pages")
        ready = helpers.make(renderer, set(plan.files))
    for format, path in plan.files.items():
        if announce:
            announce(f"Making the {format.upper()}")
        try:
            made.files[path] = ready.get(format) or renderer.make(format, plan.figures)
        except PdfUnavailableError as error:
            made.failures.append(Unfinished(str(error), error))
    if plan.printed:
        made.printed = renderer.make(plan.printed, plan.figures)
    if plan.update and isinstance(renderer, render.Renderer):
        made.files[plan.update] = renderer.update(plan.update, plan.way_to_figures)
    made.figures = {plan.folder / name: svg for name, svg in renderer.linked.items()}
    return made


def publish(
    result: Evaluation | Leaderboard,
    plan: Plan,
    announce: Callable[[str], None] | None = None,
    mistakes: Mistakes | None = None,
    helpers: Helpers | None = None,
) -> Published:
    renderer = render.renderer_of(result, plan.templates, mistakes)
    made = make(renderer, plan, announce, helpers)
    if plan.junit and isinstance(result, Evaluation):
        made.files[plan.junit] = render.to_junit(result)
    if plan.prints_junit and isinstance(result, Evaluation):
        made.printed = render.to_junit(result)
    atomic.write_all(made.figures | made.files, edited=plan.update)
    unmade = (path for path in plan.files.values() if path not in made.files)
    made.warnings += leftovers.warnings_of([*unmade, *plan.others])
    if isinstance(renderer, render.Renderer):
        if plan.step_summary:
            _add_step_summary(renderer, made)
        if plan.mlflow:
            _log_to_mlflow(renderer, plan, made)
    return made


def _add_step_summary(renderer: render.Renderer, made: Published) -> None:
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        atomic.append(Path(summary), "\n" + renderer.gate_summary())
    else:
        made.warnings.append("GITHUB_STEP_SUMMARY is not set, so no step summary was written.")


def _log_to_mlflow(renderer: render.Renderer, plan: Plan, made: Published) -> None:
    """Logs the run. It always gets the page and the JSON, whichever formats were written."""
    evaluation = renderer.evaluation
    formats = {"html", "json", *filter(None, [plan.printed])}
    files = {render.file_name(evaluation.document, name): renderer.make(name) for name in formats}
    pages = (path for format, path in plan.files.items() if format != "csv")  # rows stay here
    files |= {path.name: made.files[path] for path in pages if path in made.files}
    try:
        made.mlflow_run = tracking.log_run(
            evaluation, files | renderer.linked, made.warnings.append
        )
    except Exception as error:  # noqa: BLE001 - each kind of artifact store has errors of its own
        made.failures.append(Unfinished(tracking.explanation(error), error))
