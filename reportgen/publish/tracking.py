"""Logs an evaluation to MLflow, which is an optional extra."""

import os
import re
import tempfile
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from reportgen.errors import InputError
from reportgen.results.evaluation import Evaluation


def import_mlflow() -> Any:
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")  # only the run was asked for
    try:
        import mlflow
    except ImportError:
        raise InputError(
            "MLflow is not installed. In reportgen's folder, run: pip install '.[mlflow]'"
        ) from None
    return mlflow


def log_run(evaluation: Evaluation, files: Mapping[str, bytes]) -> str:
    """Logs to the active run, or else to a new one, and returns its id."""
    mlflow = import_mlflow()
    metrics: dict[str, float | None] = {}
    tags: dict[str, str] = {}
    models = evaluation.judged_models
    names = [re.sub(r"[^\w\- ]", "_", model.name)[:100] for model in models]
    for index, (name, model) in enumerate(zip(names, models, strict=True)):
        unique = name if names.count(name) == 1 else f"{name}-{index + 1}"
        prefix = f"{unique}/" if len(models) > 1 else ""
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
