"""What a worker does. It reads inputs and returns bytes; only the coordinator writes."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from reportgen.errors import InputError, PdfUnavailableError
from reportgen.inputs.settings import Settings
from reportgen.zoo.store import digest, product_digest

if TYPE_CHECKING:
    from reportgen.analysis.compare.comparison import Contender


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
    """A model against the best. With no model, the baseline of the commonest answer."""

    best: ModelJob
    model: ModelJob | None
    metric: str

    @property
    def key(self) -> str:
        return digest(self.best.key, self.model and self.model.key, self.metric)


@dataclass(frozen=True)
class Written:
    summary: dict[str, Any]
    files: dict[str, bytes]
    problem: str | None


def write_report(job: ModelJob) -> Written:
    from reportgen import pipeline, render

    if job.product != product_digest():
        raise InputError("The worker has another version of reportgen. Install the same one.")
    evaluation = pipeline.run({job.name: job.file}, job.settings, single=True)
    data, model = evaluation.data, evaluation.models[0]
    if data.inputs[0].sha256 != job.sha256:
        raise InputError("The file changed during the run, or the worker sees another. Run again.")
    formats = job.settings.format or render.DEFAULT_FORMATS["report"]
    files, warnings, problem = {}, list[str](), None
    for document in ("report", "card") if job.settings.cards else ("report",):
        renderer = render.Renderer(
            evaluation.model_copy(update={"document": document}), job.settings.templates
        )
        for format in (
            formats if document == "report" else sorted({*formats, "md"} - {"json", "svg"})
        ):
            try:
                files[render.file_name(document, format)] = renderer.make(format)
            except PdfUnavailableError as error:
                problem = str(error)
        files |= renderer.linked
        warnings += renderer.warnings
    rarest = min(range(len(data.classes)), key=lambda index: data.classes[index].count or data.rows)
    curved = model if evaluation.task == "binary" else model.classes[rarest]
    truth = next(source.truth_sha256 for source in data.inputs if source.truth_sha256)
    summary = {
        "same_rows": digest(truth, [item.label for item in data.classes], data.positive),
        "date": evaluation.date,
        "task": evaluation.task,
        "data": data.model_dump(include={"rows", "positive", "base_rate", "majority_label"}),
        "shares": [item.share for item in data.classes],
        "curve_class": data.positive or data.classes[rarest].label,
        "risk": model.paradox.risk,
        "findings": {finding.code: finding.severity for finding in model.findings},
        "metrics": {key: estimate.model_dump() for key, estimate in model.metrics.items()},
        "curve": curved.model_dump(mode="json", include={"curve", "metrics", "outcomes"}),
        "warnings": [*render.reading_warnings(evaluation), *dict.fromkeys(warnings)],
    }
    return Written(
        summary, {f"models/{job.folder}/{n}": content for n, content in files.items()}, problem
    )


def _contender(job: ModelJob, metric: str | None) -> "Contender":
    from reportgen import pipeline
    from reportgen.analysis.compare import contenders

    predictions = pipeline.read({job.name: job.file}, job.settings.model_copy(update={"slice": ()}))
    if predictions.inputs[0].sha256 != job.sha256:
        raise InputError("The file changed during the run. Run again.")
    return contenders.contender(predictions, job.settings, metric)


_best = lru_cache(maxsize=1)(_contender)  # every test in a group needs it


def measure_tie(job: TieJob) -> dict[str, Any]:
    from reportgen.analysis.compare import comparison

    if job.model is None:
        measured = _contender(job.best, None).measured
        return {key: item.estimate.model_dump() for key, item in measured.items()}
    found = comparison.difference(
        _contender(job.model, job.metric), _best(job.best, job.metric), job.metric
    )
    if found is None:
        raise InputError(f"{job.metric} has no paired test. Rank by another metric.")
    return {"difference": found.estimate.model_dump(), "p_value": found.p_cautious}
