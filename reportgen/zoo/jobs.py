"""What a worker does. It reads inputs and returns bytes; only the coordinator writes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from reportgen.errors import InputError, listed
from reportgen.inputs.declaration import Command
from reportgen.inputs.model_files import ModelFile
from reportgen.inputs.request import Request
from reportgen.inputs.settings import Settings
from reportgen.results.data import Input
from reportgen.results.entries import Tie
from reportgen.results.evaluation import Evaluation
from reportgen.zoo.store import digest, product_digest
from reportgen.zoo.summary import Floor, Overall, Summary, summarise

if TYPE_CHECKING:
    from reportgen.analysis.compare.contenders import Entrant
    from reportgen.analysis.inference.differences import Difference
    from reportgen.predictions import Predictions


@dataclass(frozen=True)
class ModelJob:
    """Jobs are equal when their keys are, which cover all that the result depends on."""

    key: str
    name: str = field(compare=False)
    folder: str = field(compare=False)
    files: tuple[ModelFile, ...] = field(compare=False)
    digests: frozenset[str | None] = field(compare=False)
    settings: Settings = field(compare=False)
    product: str = field(compare=False)


@dataclass(frozen=True)
class Entered:
    """A model on some of its data sets, by its own names for them."""

    job: ModelJob
    datasets: tuple[str | None, ...]

    @property
    def key(self) -> str:
        return digest(self.job.key, self.datasets)


@dataclass(frozen=True)
class TieJob:
    gives: ClassVar = Tie
    model: Entered
    best: Entered
    metric: str

    @property
    def key(self) -> str:
        return digest("tie", self.model.key, self.best.key, self.metric)


@dataclass(frozen=True)
class OverallJob:
    gives: ClassVar = Overall
    model: Entered
    best: Entered
    metric: str
    examples: tuple[str, ...]  # the fingerprint of each data set

    @property
    def key(self) -> str:
        return digest("overall", self.model.key, self.best.key, self.metric)


@dataclass(frozen=True)
class FloorJob:
    """The commonest answer, on the rows of the group that this model leads."""

    gives: ClassVar = Floor
    model: Entered

    @property
    def best(self) -> Entered:
        return self.model

    @property
    def key(self) -> str:
        return digest("floor", self.model.key)


Test = TieJob | OverallJob | FloorJob
Measurement = Tie | Overall | Floor


@dataclass(frozen=True)
class Written:
    summary: Summary
    files: dict[str, bytes]
    warnings: list[str]
    problems: list[str]


def write_report(job: ModelJob) -> Written:
    from reportgen import render
    from reportgen.analysis.metrics.registry import Registry
    from reportgen.pipeline.evaluating import evaluate
    from reportgen.publish.documents import make
    from reportgen.publish.plan import Plan

    if job.product != product_digest():
        raise InputError("The worker has another version of reportgen. Install the same one.")
    settings, folder = job.settings, Path("models", job.folder)
    found = evaluate(Request(Command.ZOO, {}, settings, tree=_leading_first(job.files)))
    evaluation = found.evaluation
    if _has_changed(job, (item.data.inputs for item in evaluation.datasets)):
        raise InputError("The file changed during the run, or the worker sees another. Run again.")
    if evaluation.data.stage == "training":
        raise InputError(
            f"It has only training rows, in {listed([evaluation.data.name])}, and those are never "
            "ranked. Add its predictions on held-out rows."
        )
    formats = {"report": render.formats_of("report", settings.format, bool(settings.mistakes))}
    if settings.cards:
        formats["card"] = tuple(sorted({*formats["report"], "md"} - {"json", "svg", "csv"}))
    files: dict[str, bytes] = {}
    pages, warnings, problems = [], render.reading_warnings(evaluation), []
    for document, names in formats.items():
        targets = {name: folder / render.file_name(document, name) for name in names}
        result = evaluation.model_copy(update={"document": document})
        renderer = render.Renderer(result, settings.templates, found.mistakes)
        made = make(renderer, Plan(files=targets, folder=folder))
        files |= {path.as_posix(): content for path, content in (made.files | made.figures).items()}
        pages += [path.as_posix() for path in made.files if path.suffix != ".csv"]
        warnings += made.warnings
        problems += [failure.message for failure in made.failures]
    summary = summarise(evaluation, tuple(pages), Registry.of(settings))
    return Written(summary, files, list(dict.fromkeys(warnings)), problems)


def for_rules(job: ModelJob) -> Evaluation:
    """Returns the model's evaluation again, as its settings now have it."""
    from reportgen.pipeline.evaluating import evaluate

    plain = job.settings.model_copy(update={"discover": False, "mistakes": None})
    found = evaluate(Request(Command.ZOO, {}, plain, tree=_leading_first(job.files))).evaluation
    if _has_changed(job, (item.data.inputs for item in found.datasets)):
        raise InputError("The file changed during the run. Run again.")
    return found


def _leading_first(files: Sequence[ModelFile]) -> tuple[ModelFile, ...]:
    from reportgen.loader.structure.datasets import place_among
    from reportgen.loader.structure.names import stage_of

    names = {file.dataset or "" for file in files}
    places = {name: place_among(name, stage_of(name, names)) for name in names}
    return tuple(sorted(files, key=lambda file: places[file.dataset or ""]))


def _has_changed(job: ModelJob, of_datasets: Iterable[Sequence[Input]]) -> bool:
    own = slice(-1 if job.settings.labels else None)  # the labels come last
    return any(item.sha256 not in job.digests for inputs in of_datasets for item in inputs[own])


class _Opened:
    """A model's files, read once for all the tests that need them."""

    def __init__(self, job: ModelJob) -> None:
        from reportgen.analysis.evaluation import analyse
        from reportgen.analysis.study import Study
        from reportgen.pipeline.evaluating import silent
        from reportgen.pipeline.reading import read
        from reportgen.pipeline.thresholds import GivenThresholds

        thresholds = GivenThresholds(job.settings)
        settings = thresholds.for_reading.model_copy(update={"discover": False, "mistakes": None})
        as_read = read(_leading_first(job.files), settings, one_model=True)
        if _has_changed(job, (item.inputs for item in as_read)):
            raise InputError("The file changed during the run. Run again.")
        datasets = thresholds.at_recommendations(
            thresholds.applied(as_read), lambda own: analyse(own, settings, None, None, (), silent)
        )
        self._study = Study(datasets, settings)
        self.advisor, self.registry = self._study.advisor, self._study.advisor.registry
        self.datasets: dict[str | None, Predictions] = {item.name: item for item in datasets}
        self._entrants: dict[tuple[str | None, str], Entrant] = {}

    def entrants(self, datasets: Sequence[str | None], key: str) -> "list[Entrant]":
        for name in datasets:
            if (name, key) not in self._entrants:
                rows, metric = self.datasets[name], self.registry.by_key[key]
                self._entrants[name, key] = self._study.entrant(rows, rows.models[0], metric)
        return [self._entrants[name, key] for name in datasets]


open_best = lru_cache(maxsize=1)(_Opened)  # every test in a group needs it


def measure(tests: Sequence[Test]) -> list[Measurement]:
    """The tests are all of one model, against one best."""
    best, job = open_best(tests[0].best.job), tests[0].model.job
    model = best if job == tests[0].best.job else _Opened(job)
    return [_measured(test, model, best) for test in tests]


def _measured(test: Test, model: _Opened, best: _Opened) -> Measurement:
    from reportgen.analysis.compare import comparison, contenders, overall

    if isinstance(test, FloorJob):
        rows = model.datasets[test.model.datasets[0]]
        return Floor(metrics=contenders.commonest_answer(rows, model.advisor))
    key, metric = test.metric, model.registry.by_key[test.metric]
    ours, theirs = model.entrants(test.model.datasets, key), best.entrants(test.best.datasets, key)
    if isinstance(test, TieJob):
        return _tie(comparison.difference(ours[0], theirs[0], key, metric), key)
    new, old = (overall.Across(side, test.examples, key) for side in (ours, theirs))
    tie = None if model is best else _tie(overall.difference(new, old, metric), key)
    return Overall(mean=overall.mean(new, metric), tie=tie)


def _tie(found: "Difference | None", key: str) -> Tie:
    if found is None:
        raise InputError(f"{key} has no paired test. Rank by another metric.")
    return Tie(difference=found.estimate, p_value=found.p_cautious)
