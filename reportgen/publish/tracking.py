"""Logs an evaluation to MLflow, which is an optional extra."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from reportgen.errors import InputError
from reportgen.results.evaluation import Evaluation, ModelResult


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
    """In the characters that MLflow allows, and still apart."""
    safe = [re.sub(r"[^\w\- ]", "_", name)[:100] for name in names]
    return [
        f"{name}/" if safe.count(name) == 1 else f"{name}-{index + 1}/"
        for index, name in enumerate(safe)
    ]


def _with_prefixes(evaluation: Evaluation) -> Iterator[tuple[str, ModelResult]]:
    """The leading data set's names are those of an evaluation that has no other."""
    others = _folders([item.data.name or "" for item in evaluation.other_datasets])
    leading = [model.name for model in evaluation.judged_models]
    for folder, dataset in zip(("", *others), evaluation.datasets, strict=True):
        names = [model.name for model in dataset.judged_models]
        is_one_model = len(leading) == 1 and names == leading
        for own, model in zip(_folders(names), dataset.judged_models, strict=True):
            yield folder + ("" if is_one_model else own), model


def log_run(evaluation: Evaluation, files: Mapping[str, bytes]) -> str:
    """Logs to the active run, or else to a new one, and returns its id."""
    mlflow = import_mlflow()
    metrics: dict[str, float | None] = {}
    tags = {"dataset": evaluation.data.name} if evaluation.data.name else {}
    for prefix, model in _with_prefixes(evaluation):
        tags[f"{prefix}paradox_risk"] = model.paradox.risk
        tags[f"{prefix}findings"] = ",".join(finding.code for finding in model.findings)
        for key, estimate in model.metrics.items():
            if estimate.value is not None:
                ends = {"": estimate.value, "_low": estimate.low, "_high": estimate.high}
                metrics |= {f"{prefix}{key}{end}": value for end, value in ends.items()}
    active = mlflow.active_run()
    with (
        nullcontext(active) if active else mlflow.start_run() as run,
        tempfile.TemporaryDirectory() as folder,
    ):
        mlflow.log_metrics(metrics)
        mlflow.set_tags(tags)
        for name, content in files.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_bytes(content)
        mlflow.log_artifacts(folder, "reportgen")
        return str(run.info.run_id)
