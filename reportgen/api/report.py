"""A result, as Python sees it."""

import html
import math
import os
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reportgen import render
from reportgen.api import tables
from reportgen.errors import InputError, listed, option, quoted, suggestion
from reportgen.inputs.config import Config, resolve
from reportgen.inputs.declaration import Command
from reportgen.inputs.urls import refuse_urls
from reportgen.interpreter import GLOBAL_STATE_LOCK
from reportgen.pipeline.judging import passes
from reportgen.pipeline.saved import doubts_about_a_card, open_report, reworded
from reportgen.publish.documents import Published, publish
from reportgen.publish.plan import Plan
from reportgen.results.evaluation import Document, Evaluation
from reportgen.results.judgement import NOBODY
from reportgen.results.mistakes import Mistakes

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Choice:
    """`model` leads on `metric`, and is None if no model is fit to ship."""

    model: str | None
    metric: str
    tied_with: tuple[str, ...]  # those that these rows cannot tell from it


class Report:
    """An evaluation, ready to be saved or shown. Get one from `evaluate` or `load`."""

    def __init__(
        self,
        evaluation: Evaluation,
        inputs: tuple[Path, ...] = (),
        templates: str | None = None,
        mistakes: Mistakes | None = None,
    ) -> None:
        self._evaluation, self._inputs, self._templates = evaluation, inputs, templates
        self._mistakes = mistakes

    def to_dict(self) -> dict[str, Any]:
        """What `report.json` holds."""
        return self._evaluation.model_dump(mode="json")

    @property
    def passed(self) -> bool:
        """Whether `require`, `max_drop` and `fail_on` are all met, as `reportgen check` judges."""
        return passes(self._evaluation)

    @property
    def choice(self) -> Choice | None:
        """Which model to ship. It is None where there was only one."""
        made = self._evaluation.choice
        return Choice(made.model, made.metric, made.tied_with) if made else None

    @property
    def recommended_threshold(self) -> float | None:
        """
        For the chosen or only model: call a row positive when its score is at least this,
        or at most this if the scores are reversed.
        It is infinite where flagging nobody is best, and None where no threshold can be advised.
        """
        point = self._evaluation.operating_point
        threshold = point.threshold if point else None
        is_endless = threshold is not None and abs(threshold) == NOBODY
        return self._evaluation.sign * math.inf if is_endless else threshold

    def table(self, name: tables.Name = "metrics") -> "pandas.DataFrame":
        """A tidy frame: one row for each estimate, finding, threshold or mistake."""
        _check_among("table", name, tables.NAMES)
        return tables.frame(name, self._evaluation, self._mistakes)

    def figure(
        self,
        name: str,
        model: str | None = None,
        dataset: str | None = None,
        *,
        title: bool = True,
        caption: bool = True,
    ) -> "Figure":
        """
        A figure such as "pr", "roc" or "calibration", with its caption. Its `savefig("pr.png")`
        is sharp enough for a slide. With no `model`, it shows all of them, or else the chosen one.
        For a paper, leave out the `title` and the `caption`.
        """
        with GLOBAL_STATE_LOCK:  # a fork amid the import of matplotlib would hang its child
            from reportgen.render.figures.slide import standing_alone
            from reportgen.render.writers import gallery

        evaluation = self._evaluation
        if dataset is not None:
            named = {item.data.name: item for item in evaluation.datasets if item.data.name}
            _check_among("data set", dataset, named)
            evaluation = named[dataset]
        if model is not None:
            _check_among("model", model, [item.name for item in evaluation.models])
        slides = gallery.slides(evaluation, model)
        _check_among("figure", name, slides)
        rows = evaluation.data.name if name != "datasets" else None
        subject = ", ".join(filter(None, [slides[name].subject, rows]))
        return standing_alone(slides[name]._replace(subject=subject), title, caption)

    def save(
        self,
        path: str | os.PathLike[str],
        document: Document | None = None,
        *,
        update: bool = False,
    ) -> Path:
        """
        Writes the format that the suffix names: .html, .pdf, .md, .json, .svg for the badge, or
        .csv for the rows that `mistakes` asked for.
        `document` is "report", "card" or "notes". `update` replaces only its block in a .md file.
        """
        refuse_urls(path, "The path", is_written=True)
        target = Path(path)
        format = target.suffix.lower().removeprefix(".")
        if format == "csv" and not self._mistakes:
            raise InputError(
                f"Cannot save {quoted(target.name)}: this report holds no rows. Evaluate the "
                f"predictions with {option('mistakes', 50)}, or end the name in .html, .pdf, .md "
                "or .json."
            )
        if format not in (*render.FORMATS, "csv"):
            raise InputError(
                f"Cannot save {quoted(target.name)}. End it in .html, .pdf, .md or .json."
            )
        if update and format != "md":
            raise InputError(f"update applies to Markdown, not to {quoted(target.name)}.")
        plan = Plan(
            files={} if update else {format: target},
            folder=target.parent,
            figures=f"{target.stem}-figures",
            update=target if update else None,
            templates=self._templates,
            inputs=self._inputs,
        )
        plan.check()
        pass_on(publish(self._as(document), plan, mistakes=self._mistakes))
        return target

    def log_to_mlflow(self) -> str:
        """Logs the metrics, the HTML and the JSON to the active run or a new one. Gives its id."""
        published = publish(self._evaluation, Plan(mlflow=True, templates=self._templates))
        pass_on(published)
        return str(published.mlflow_run)

    def _as(self, document: Document | None) -> Evaluation:
        if document not in (None, *render.DEFAULT_FORMATS):
            raise InputError(f"document is {quoted(document)}. Give 'report', 'card' or 'notes'.")
        if document in ("card", "notes") and len(self._evaluation.judged_models) > 1:
            raise InputError(f"The {document} can describe only one model. Evaluate it alone.")
        return self._evaluation.model_copy(update={"document": document} if document else None)

    def __repr__(self) -> str:
        return f"{render.summary(self._evaluation)}\n\n{render.hint(self._evaluation)}".rstrip()

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        page = render.Renderer(self._evaluation, self._templates).make("html").decode()
        style = "width:100%;height:80vh;border:0"
        return (
            f'<iframe title="Evaluation report" style="{style}" srcdoc="{html.escape(page)}">'
            "</iframe>"
        )


def load(path: str | os.PathLike[str], *, config: Config = None) -> Report:
    """Opens a saved `report.json`. A `config` gives it a new title, style or `[card]`."""
    refuse_urls(path, "The report")
    settings = resolve(Command.RENDER, {}, config)
    report = reworded(open_report(Path(path)), settings, str(path))
    pass_on(Published(warnings=list(doubts_about_a_card(report.card, None, Plan()))))
    return Report(report, templates=settings.templates)


def _check_among(kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        others = f"It has {listed(known, 20)}." if known else "It has none."
        raise InputError(
            f"This report has no {kind} {quoted(name)}.{suggestion(str(name), known)} {others}"
        )


def pass_on(published: Published, depth: int = 3) -> None:
    for warning in published.warnings:
        warnings.warn(warning, stacklevel=depth)
    if published.failures:
        raise published.failures[0].error
