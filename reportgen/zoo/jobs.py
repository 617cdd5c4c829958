"""What a worker does. It reads inputs and returns bytes; only the coordinator writes."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.errors import InputError
from reportgen.inputs.declaration import Command
from reportgen.inputs.model_files import ModelFile
from reportgen.inputs.request import Request
from reportgen.inputs.settings import Settings
from reportgen.zoo.store import digest, product_digest
from reportgen.zoo.summary import Floor, Summary, Tie, summarise

if TYPE_CHECKING:
    from reportgen.analysis.compare.comparison import Contender
    from reportgen.predictions import Predictions


@dataclass(frozen=True)
class ModelJob:
    """Jobs are equal when their keys are, which cover all that the result depends on."""

    key: str
    name: str = field(compare=False)
    folder: str = field(compare=False)
    file: str = field(compare=False)
    sha256: str | None = field(compare=False)
    settings: Settings = field(compare=False)
    product: str = field(compare=False)


@dataclass(frozen=True)
class TieJob:
    model: ModelJob
    best: ModelJob
    metric: str

    @property
    def key(self) -> str:
        return digest(self.model.key, self.best.key, self.metric)


@dataclass(frozen=True)
class FloorJob:
    """The commonest answer, on this model's rows."""

    model: ModelJob

    @property
    def key(self) -> str:
        return digest(self.model.key)


@dataclass(frozen=True)
class Written:
    summary: Summary
    files: dict[str, bytes]
    warnings: list[str]
    problems: list[str]


def write_report(job: ModelJob) -> Written:
    from reportgen import render
    from reportgen.pipeline.evaluating import evaluate
    from reportgen.publish.documents import make
    from reportgen.publish.plan import Plan

    if job.product != product_digest():
        raise InputError("The worker has another version of reportgen. Install the same one.")
    settings, folder = job.settings, Path("models", job.folder)
    evaluation = evaluate(Request(Command.ZOO, {job.name: job.file}, settings))
    if evaluation.data.inputs[0].sha256 != job.sha256:
        raise InputError("The file changed during the run, or the worker sees another. Run again.")
    formats = {"report": render.formats_of("report", settings.format)}
    if settings.cards:
        formats["card"] = tuple(sorted({*formats["report"], "md"} - {"json", "svg"}))
    files: dict[str, bytes] = {}
    pages, warnings, problems = [], render.reading_warnings(evaluation), []
    for document, names in formats.items():
        targets = {name: folder / render.file_name(document, name) for name in names}
        result = evaluation.model_copy(update={"document": document})
        made = make(render.Renderer(result, settings.templates), Plan(files=targets, folder=folder))
        files |= {path.as_posix(): content for path, content in (made.files | made.figures).items()}
        pages += [path.as_posix() for path in made.files]
        warnings += made.warnings
        problems += [failure.message for failure in made.failures]
    summary = summarise(evaluation, tuple(pages))
    return Written(summary, files, list(dict.fromkeys(warnings)), problems)


def _read(job: ModelJob) -> "Predictions":
    from reportgen.pipeline.reading import read

    predictions = read([ModelFile(job.name, job.file)], job.settings, one_model=True)[0]
    if predictions.inputs[0].sha256 != job.sha256:
        raise InputError("The file changed during the run. Run again.")
    return predictions


def _contender(job: ModelJob, key: str) -> "Contender":
    from reportgen.analysis.compare.contenders import contender
    from reportgen.analysis.metrics.registry import Registry

    return contender(
        _read(job), job.settings.threshold_of(job.name), Registry.of(job.settings).by_key[key]
    )


_best = lru_cache(maxsize=1)(_contender)  # every test in a group needs it


def measure(job: TieJob | FloorJob) -> Tie | Floor:
    from reportgen.analysis.compare import comparison, contenders
    from reportgen.analysis.metrics.registry import Registry

    registry = Registry.of(job.model.settings)
    if isinstance(job, FloorJob):
        return Floor(metrics=contenders.commonest_answer(_read(job.model), registry))
    model, best = _contender(job.model, job.metric), _best(job.best, job.metric)
    found = comparison.difference(model, best, job.metric, registry.by_key[job.metric])
    if found is None:
        raise InputError(f"{job.metric} has no paired test. Rank by another metric.")
    return Tie(difference=found.estimate, p_value=found.p_cautious)
