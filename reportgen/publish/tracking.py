"""Logs an evaluation to MLflow, which is an optional extra."""

import os
import re
import tempfile
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from reportgen.errors import InputError, listed
from reportgen.results.evaluation import Evaluation
from reportgen.results.judgement import NOBODY
from reportgen.results.model import ModelResult

# MLflow's own defaults wait nearly five minutes for a server that is not there.
_FIRST_REQUEST = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2", "MLFLOW_HTTP_REQUEST_TIMEOUT": "10"}
_LONGEST_TAG = 4_000  # characters; MLflow's stores take at least 5,000


def import_mlflow() -> Any:
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")  # only the run was asked for
    try:
        import mlflow
    except ImportError:
        raise InputError(
            "MLflow is not installed. In reportgen's folder, run: pip install '.[mlflow]'"
        ) from None
    return mlflow


def _folders(names: Sequence[str]) -> list[str]:
    """Returns a prefix for each name, in the characters that MLflow allows, and still distinct."""
    safe = [re.sub(r"[^\w\- ]", "_", name)[:100] for name in names]
    return [
        f"{name}/" if safe.count(name) == 1 else f"{name}-{index + 1}/"
        for index, name in enumerate(safe)
    ]


def _with_prefixes(evaluation: Evaluation) -> Iterator[tuple[str, ModelResult]]:
    """Yields each model with the prefix of its metrics. The leading data set adds none."""
    others = _folders([item.data.name or "" for item in evaluation.other_datasets])
    leading = [model.name for model in evaluation.judged_models]
    for folder, dataset in zip(("", *others), evaluation.datasets, strict=True):
        names = [model.name for model in dataset.judged_models]
        is_one_model = len(leading) == 1 and names == leading
        for own, model in zip(_folders(names), dataset.judged_models, strict=True):
            yield folder + ("" if is_one_model else own), model


@contextmanager
def _impatient() -> Iterator[None]:
    """Shortens MLflow's retries for one request, unless the user has set them."""
    ours = {name: value for name, value in _FIRST_REQUEST.items() if name not in os.environ}
    os.environ.update(ours)
    try:
        yield
    finally:
        for name in ours:
            os.environ.pop(name, None)


def _overlap(own: Mapping[str, float], ours: Mapping[str, float | None]) -> str | None:
    names = [name for name, value in own.items() if ours.get(name, value) != value]
    if not names:
        return None
    return (
        f"The MLflow run already had other values of {listed(names)}: {own[names[0]]:g} for the "
        f"first, against {ours[names[0]]:g} here. Its history keeps both. To keep them apart, "
        "rename yours, or log within mlflow.start_run(nested=True)."
    )


def explanation(error: Exception) -> str:
    cause = textwrap.shorten(str(error), 400) or type(error).__name__
    return (
        f"MLflow refused the run: {cause.rstrip('.')}. Check that MLFLOW_TRACKING_URI answers, "
        "and that its artifact store can be written."
    )


def _outcome(evaluation: Evaluation) -> dict[str, str]:
    """Returns the tags of the advice and the gate. Notes always have one, if only on findings."""
    release, tags = evaluation.release, dict[str, str]()
    if release:
        tags["advice"] = release.advice
    if evaluation.gate or (release and evaluation.document == "notes"):
        results = evaluation.gate or (release.failed if release else ())
        failed = dict.fromkeys(f"{item.kind} {item.rule}" for item in results if not item.passed)
        tags["gate"] = "failed" if failed else "passed"
        tags["gate_failed"] = textwrap.shorten("; ".join(failed), _LONGEST_TAG)
    return tags


def log_run(evaluation: Evaluation, files: Mapping[str, bytes], warn: Callable[[str], None]) -> str:
    """Logs to the active run, or else to a new one, and returns its id."""
    mlflow = import_mlflow()
    metrics: dict[str, float | None] = {}
    tags = {"dataset": evaluation.data.name} if evaluation.data.name else {}
    for prefix, model in _with_prefixes(evaluation):
        tags[f"{prefix}paradox_risk"] = model.paradox.risk
        tags[f"{prefix}findings"] = ",".join(finding.code for finding in model.findings)
        metrics |= {} if model.threshold is None else {f"{prefix}threshold": model.threshold}
        for key, estimate in model.metrics.items():
            if estimate.value is not None:
                ends = {"": estimate.value, "_low": estimate.low, "_high": estimate.high}
                metrics |= {f"{prefix}{key}{end}": value for end, value in ends.items()}
    tags |= _outcome(evaluation)
    if (point := evaluation.operating_point) and point.threshold not in (None, NOBODY, -NOBODY):
        metrics["recommended_threshold"] = point.threshold
    with _impatient():
        active = mlflow.active_run()
        run = mlflow.get_run(active.info.run_id) if active else mlflow.start_run()
    with nullcontext() if active else run, tempfile.TemporaryDirectory() as folder:
        mlflow.log_metrics(metrics)
        if overlap := _overlap(run.data.metrics, metrics):
            warn(overlap)
        mlflow.set_tags(tags)
        for name, content in files.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_bytes(content)
        mlflow.log_artifacts(folder, "reportgen")
        return str(run.info.run_id)
