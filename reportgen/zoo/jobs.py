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
from reportgen.zoo.summary import CommonestAnswerMetrics, ModelSummary, OverallMean, summarise

if TYPE_CHECKING:
    from reportgen.analysis.compare.contenders import Entrant
    from reportgen.analysis.inference.differences import Difference
    from reportgen.predictions import Predictions


@dataclass(frozen=True)
class ModelJob:
    """
    One model to report on. Jobs are equal if their keys are, which cover all that matters to it.
    """

    key: str
    name: str = field(compare=False)
    folder: str = field(compare=False)
    files: tuple[ModelFile, ...] = field(compare=False)
    digests: frozenset[str | None] = field(compare=False)
    settings: Settings = field(compare=False)
    product: str = field(compare=False)


@dataclass(frozen=True)
class ModelAndDatasets:
    """A model on some of its data sets, by its own names for them."""

    job: ModelJob
    datasets: tuple[str | None, ...]

    @property
    def key(self) -> str:
        return digest(self.job.key, self.datasets)


@dataclass(frozen=True)
class TieJob:
    """The paired test of a model against the best, on one data set."""

    result_type: ClassVar = Tie
    model: ModelAndDatasets
    best: ModelAndDatasets
    metric: str

    @property
    def key(self) -> str:
        return digest("tie", self.model.key, self.best.key, self.metric)


@dataclass(frozen=True)
class OverallJob:
    """A model's mean over the data sets, and the paired test of that against the best's."""

    result_type: ClassVar = OverallMean
    model: ModelAndDatasets
    best: ModelAndDatasets
    metric: str
    examples: tuple[str, ...]  # the fingerprint of each data set

    @property
    def key(self) -> str:
        return digest("overall", self.model.key, self.best.key, self.metric)


@dataclass(frozen=True)
class CommonestAnswerJob:
    """Scores the commonest answer on the rows of the group that this model leads."""

    result_type: ClassVar = CommonestAnswerMetrics
    model: ModelAndDatasets

    @property
    def best(self) -> ModelAndDatasets:
        return self.model

    @property
    def key(self) -> str:
        return digest("floor", self.model.key)


RankingJob = TieJob | OverallJob | CommonestAnswerJob
RankingResult = Tie | OverallMean | CommonestAnswerMetrics


@dataclass(frozen=True)
class RenderedReport:
    summary: ModelSummary
    files: dict[str, bytes]
    warnings: list[str]
    problems: list[str]


def write_report(job: ModelJob) -> RenderedReport:
    """Returns the model's pages and files as bytes, with its summary for the ranking."""
    from reportgen import render
    from reportgen.analysis.metrics.registry import Registry
    from reportgen.pipeline.evaluating import evaluate
    from reportgen.pipeline.saved import lost_pictures
    from reportgen.publish.documents import make
    from reportgen.publish.plan import Plan

    if job.product != product_digest():
        raise InputError("The worker has another version of reportgen. Install the same one.")
    settings, folder = job.settings, Path("models", job.folder)
    found = evaluate(Request(Command.ZOO, {}, settings, tree=_leading_dataset_first(job.files)))
    evaluation = found.evaluation
    _refuse_if_changed(job, (item.data.inputs for item in evaluation.datasets))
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
        if document == "card":
            warnings += lost_pictures(result.card)
        problems += [failure.message for failure in made.failures]
    summary = summarise(evaluation, tuple(pages), Registry.of(settings))
    return RenderedReport(summary, files, list(dict.fromkeys(warnings)), problems)


def evaluate_for_rules(job: ModelJob) -> Evaluation:
    """Returns the model's evaluation at the job's settings, for the rules to judge."""
    from reportgen.pipeline.evaluating import evaluate

    plain = job.settings.model_copy(update={"discover": False, "mistakes": None})
    found = evaluate(
        Request(Command.ZOO, {}, plain, tree=_leading_dataset_first(job.files))
    ).evaluation
    _refuse_if_changed(job, (item.data.inputs for item in found.datasets))
    return found


def _leading_dataset_first(files: Sequence[ModelFile]) -> tuple[ModelFile, ...]:
    from reportgen.loader.structure.datasets import place_among
    from reportgen.loader.structure.names import stage_of

    names = {file.dataset or "" for file in files}
    places = {name: place_among(name, stage_of(name, names)) for name in names}
    return tuple(sorted(files, key=lambda file: places[file.dataset or ""]))


def _refuse_if_changed(job: ModelJob, of_datasets: Iterable[Sequence[Input]]) -> None:
    own = slice(-1 if job.settings.labels else None)  # the labels come last
    if any(item.sha256 not in job.digests for inputs in of_datasets for item in inputs[own]):
        raise InputError("The file changed during the run, or the worker sees another. Run again.")


class _LoadedModel:
    """A model's files, read once for all the tests that need them."""

    def __init__(self, job: ModelJob) -> None:
        from reportgen.analysis.evaluation import analyse
        from reportgen.analysis.study import Study
        from reportgen.pipeline.evaluating import silent
        from reportgen.pipeline.reading import read
        from reportgen.pipeline.thresholds import GivenThresholds

        thresholds = GivenThresholds(job.settings)
        settings = thresholds.for_reading.model_copy(update={"discover": False, "mistakes": None})
        as_read = read(_leading_dataset_first(job.files), settings, one_model=True)
        _refuse_if_changed(job, (item.inputs for item in as_read))
        datasets = thresholds.at_recommendations(
            thresholds.applied(as_read), lambda own: analyse(own, settings, None, None, (), silent)
        )
        self._study = Study(datasets, settings)
        self.advisor = self._study.advisor
        self.datasets: dict[str | None, Predictions] = {item.name: item for item in datasets}
        self._entrants: dict[tuple[str | None, str], Entrant] = {}

    def entrants(self, datasets: Sequence[str | None], key: str) -> "list[Entrant]":
        for name in datasets:
            if (name, key) not in self._entrants:
                rows, metric = self.datasets[name], self.advisor.registry.by_key[key]
                self._entrants[name, key] = self._study.entrant(rows, rows.models[0], metric)
        return [self._entrants[name, key] for name in datasets]


load_best = lru_cache(maxsize=1)(_LoadedModel)  # every test in a group needs it


def measure(tests: Sequence[RankingJob]) -> list[RankingResult]:
    """Returns each test's result. The tests are all of one model, against one best."""
    best, job = load_best(tests[0].best.job), tests[0].model.job
    model = best if job == tests[0].best.job else _LoadedModel(job)
    return [_measured(test, model, best) for test in tests]


def _measured(test: RankingJob, model: _LoadedModel, best: _LoadedModel) -> RankingResult:
    from reportgen.analysis.compare import comparison, contenders, overall

    if isinstance(test, CommonestAnswerJob):
        rows = model.datasets[test.model.datasets[0]]
        return CommonestAnswerMetrics(metrics=contenders.commonest_answer(rows, model.advisor))
    key, metric = test.metric, model.advisor.registry.by_key[test.metric]
    ours, theirs = model.entrants(test.model.datasets, key), best.entrants(test.best.datasets, key)
    if isinstance(test, TieJob):
        return _tie(comparison.difference(ours[0], theirs[0], key, metric), key)
    new, old = (overall.ModelOnDataSets(side, test.examples, key) for side in (ours, theirs))
    tie = None if model is best else _tie(overall.difference(new, old, metric), key)
    return OverallMean(mean=overall.mean(new, metric), tie=tie)


def _tie(found: "Difference | None", key: str) -> Tie:
    if found is None:
        raise InputError(f"{key} has no paired test. Rank by another metric.")
    return Tie(difference=found.estimate, p_value=found.p_cautious)
