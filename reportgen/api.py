"""The Python interface."""

import html
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeGuard

from reportgen import pipeline, render
from reportgen.analysis.derive import with_derived
from reportgen.errors import InputError, quoted
from reportgen.inputs.model_names import name_models
from reportgen.inputs.settings import Settings, make_settings, only, zoo_keys
from reportgen.loader.formats.arrays import from_arrays
from reportgen.loader.formats.frames import is_frame
from reportgen.publish import atomic, tracking
from reportgen.results.evaluation import Document, Evaluation


class Report:
    """An evaluation, ready to be saved or shown. Get one from `evaluate` or `load`."""

    def __init__(
        self, evaluation: Evaluation, inputs: Sequence[Path] = (), settings: Settings | None = None
    ) -> None:
        self._evaluation, self._inputs, self._settings = evaluation, inputs, settings or Settings()

    def to_dict(self) -> dict[str, Any]:
        """What `report.json` holds."""
        return self._evaluation.model_dump(mode="json")

    @property
    def passed(self) -> bool:
        """Whether `require`, `max_drop` and `fail_on` are all met, as `reportgen check` judges."""
        # A saved card holds its requirements but no rule on findings, so both are consulted.
        judged = pipeline.with_gate(self._evaluation, self._settings)
        return all(result.passed for result in (*self._evaluation.gate, *judged.gate))

    def save(
        self,
        path: str | os.PathLike[str],
        document: Document | None = None,
        *,
        update: bool = False,
    ) -> Path:
        """
        Writes the format that the suffix names: .html, .pdf, .md, .json, or .svg for the badge.
        `document` is "report", "card" or "notes". `update` replaces only its block in a .md file.
        """
        target = Path(path)
        format = target.suffix.lower().removeprefix(".")
        if format not in render.FORMATS:
            raise InputError(
                f"Cannot save {quoted(target.name)}. End it in .html, .pdf, .md or .json."
            )
        if update and format != "md":
            raise InputError(f"update applies to Markdown, not to {quoted(target.name)}.")
        self._write({format: target}, document, update)
        return target

    def _write(
        self, targets: Mapping[str, Path], document: Document | None = None, update: bool = False
    ) -> None:
        atomic.check_targets(targets.values(), self._inputs)
        renderer = self._renderer(document)
        for format, target in targets.items():
            if update:
                own = {target.resolve(): renderer.update(target, ".")}
            else:
                own = {target: renderer.make(format, f"{target.stem}-figures")}
            atomic.write_all({target.parent / n: svg for n, svg in renderer.linked.items()} | own)
        for warning in renderer.warnings:
            warnings.warn(warning, stacklevel=3)

    def log_to_mlflow(self) -> str:
        """Logs the metrics, the HTML and the JSON to the active run or a new one. Gives its id."""
        renderer, document = self._renderer(), self._evaluation.document
        files = {render.file_name(document, name): renderer.make(name) for name in ("html", "json")}
        return tracking.log_run(self._evaluation, files)

    def _renderer(self, document: Document | None = None) -> render.Renderer:
        if document not in (None, *render.DEFAULT_FORMATS):
            raise InputError(f"document is {quoted(document)}. Give 'report', 'card' or 'notes'.")
        if document in ("card", "notes") and len(self._evaluation.judged_models) > 1:
            raise InputError(f"The {document} can describe only one model. Evaluate it alone.")
        kind = {"document": document or self._evaluation.document}
        return render.Renderer(self._evaluation.model_copy(update=kind), self._settings.templates)

    def __repr__(self) -> str:
        return render.summary(self._evaluation)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        page = html.escape(self._renderer().make("html").decode())
        style = "width:100%;height:80vh;border:0"
        return f'<iframe title="Evaluation report" style="{style}" srcdoc="{page}"></iframe>'


def load(path: str | os.PathLike[str]) -> Report:
    """Opens a saved `report.json`."""
    return Report(with_derived(render.read_json(Path(path))))


def evaluate(
    data: Any = None,
    *,
    y_true: Any = None,
    y_pred: Any = None,
    y_score: Any = None,
    config: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Report:
    """
    Evaluates a path, a frame, a list of paths, or {name: path or frame}; or else arrays.

    Every command-line option is a keyword. `labels` and `tune_on` take frames too, and beside
    arrays, `weight` and `group` take arrays and `slice` takes {name: array}.

    >>> report = evaluate(y_true=[0] * 99 + [1], y_pred=[0] * 100)
    >>> report.to_dict()["models"][0]["paradox"]["risk"]
    'high'
    """
    labels = None if _is_path(options.get("labels")) else options.pop("labels", None)
    baseline = None if _is_path(options.get("baseline")) else options.pop("baseline", None)
    baseline = baseline._evaluation if isinstance(baseline, Report) else baseline
    if options.get("update"):
        raise InputError('update needs a document: use report.save(path, "notes", update=True).')
    tune_on = options.get("tune_on")
    tune_on = tune_on if isinstance(tune_on, list | tuple) else [tune_on]
    if all(item is None or _is_path(item) for item in tune_on):
        tune_on = []
    else:
        options["tune_on"] = ["frame"] * len(tune_on)
    if data is None:
        sources, columns = from_arrays(y_true, y_pred, y_score, options)
        options |= columns
    elif any(array is not None for array in (y_true, y_pred, y_score)):
        raise InputError("Give either data or the arrays y_true, y_pred and y_score, not both.")
    else:
        sources = _name_sources(data)
    settings = make_settings(options, config)
    sources = {name: os.fspath(own) if _is_path(own) else own for name, own in sources.items()}
    inputs = [
        Path(path).absolute() for path in (*pipeline.input_paths(sources, settings), config) if path
    ]
    evaluation = pipeline.run(sources, settings, labels=labels, tune_on=tune_on, baseline=baseline)
    if options.get("max_drop") and not evaluation.baseline:
        raise InputError("max_drop needs something to drop from. Give a baseline.")
    if settings.require or settings.max_drop:
        evaluation = pipeline.with_gate(evaluation, settings)
    report = Report(evaluation, inputs, settings)
    if options.get("output") or options.get("format"):
        formats = settings.format or render.DEFAULT_FORMATS["report"]
        report._write({f: Path(settings.output, render.file_name("report", f)) for f in formats})
    if options.get("junit") or options.get("step_summary"):
        judged = evaluation if evaluation.gate else pipeline.with_gate(evaluation, settings)
        for warning in pipeline.report_gate(judged, settings, inputs):
            warnings.warn(warning, stacklevel=2)
    if options.get("mlflow"):
        report.log_to_mlflow()
    return report


def build_zoo(
    folder: str | os.PathLike[str], *, config: str | os.PathLike[str] | None = None, **options: Any
) -> dict[str, Any]:
    """
    Does what `reportgen zoo` does, and gives what `zoo.json` holds, failed models included.
    It spawns processes, so a script must call it under `if __name__ == "__main__":`.
    """
    from reportgen.zoo.build import build

    settings = make_settings(options, config)
    if others := options.keys() - {"card", *zoo_keys()}:
        raise InputError(f"{min(others)} does not apply to a zoo. Leave it out.")
    outcome = build(Path(folder), only(settings, zoo_keys()), warnings.warn)
    for problem in outcome.problems:
        warnings.warn(problem, stacklevel=2)
    return outcome.leaderboard.model_dump(mode="json")


def _is_path(value: Any) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(value, str | os.PathLike)


def _name_sources(data: Any) -> dict[str, Any]:
    paths = [data] if _is_path(data) else data
    if isinstance(paths, list | tuple) and paths and all(map(_is_path, paths)):
        return name_models([os.fspath(path) for path in paths])
    sources = data.values() if isinstance(data, Mapping) else ()
    if sources and all(_is_path(source) or is_frame(source) for source in sources):
        return {str(name): source for name, source in data.items()}
    return {"model": data}
