"""What MLflow is told. One process does all the logging, since MLflow takes long to start."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import chdir
from types import SimpleNamespace

import pytest

from tests.support import RELEASES, TINY, command, saved_report, write

pytestmark = pytest.mark.slow
SESSION = """
import json, mlflow, reportgen, reportgen.cli

def by_command(*arguments):
    reportgen.cli.main([*arguments, "--mlflow"], standalone_mode=False)

by_command("report", "v1.csv", "new (a=b).csv", "-f", "html,json", "-o", "two")
with mlflow.start_run() as own:
    assert reportgen.evaluate("v1.csv").log_to_mlflow() == own.info.run_id
by_command("notes", "a.csv", "-f", "json", "--threshold", "0.3", "--require", "precision>=0.9")
with mlflow.start_run():
    mlflow.log_metrics({"accuracy": 0.123, "loss": 1})
    reportgen.evaluate("a.csv").log_to_mlflow()

client = mlflow.MlflowClient()
runs = [
    {
        "metrics": run.data.metrics,
        "tags": run.data.tags,
        "files": [item.path for item in client.list_artifacts(run.info.run_id, "reportgen")],
    }
    for run in client.search_runs(["0"], order_by=["start_time ASC"])
]
with open("runs.json", "w") as file:
    json.dump(runs, file)

mlflow.set_experiment(experiment_id=mlflow.create_experiment("locked", "a.csv/artifacts"))
reportgen.cli.main(["report", "a.csv", "-f", "json", "-o", "locked", "--mlflow"])
"""


@pytest.fixture(scope="module")
def logged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mlflow")
    store = {"MLFLOW_TRACKING_URI": "sqlite:///runs.db", "MLFLOW_DISABLE_TELEMETRY": "true"}
    with chdir(folder):
        write("a.csv", TINY)
        shutil.copy(RELEASES / "v1.csv", "v1.csv")
        shutil.copy(RELEASES / "v2.csv", "new (a=b).csv")
        process = subprocess.run(
            [sys.executable, "-c", SESSION], capture_output=True, text=True, env=os.environ | store
        )
    assert (folder / "runs.json").exists(), process.stderr
    two, own, notes, _ = json.loads((folder / "runs.json").read_text("utf-8"))
    return SimpleNamespace(folder=folder, process=process, two=two, own=own, notes=notes)


def test_mlflow_gets_the_metrics_and_the_report(logged):
    old, new = saved_report(logged.folder / "two")["models"]
    assert logged.two["metrics"]["new _a_b_/recall"] == new["metrics"]["recall"]["value"]
    assert logged.own["metrics"]["recall_low"] == old["metrics"]["recall"]["low"]
    assert logged.two["files"] == ["reportgen/report.html", "reportgen/report.json"]


def test_mlflow_records_the_gate_the_advice_and_the_threshold(logged):
    tags, metrics = logged.notes["tags"], logged.notes["metrics"]
    assert (tags["gate"], tags["advice"], metrics["threshold"]) == ("failed", "hold", 0.3)
    assert tags["gate_failed"].startswith("require precision>=0.9")


def test_mlflow_warns_of_the_runs_own_metric_and_survives_its_artifact_store(logged):
    said = logged.process.stderr
    assert "other values of 'accuracy': 0.123 for the first, against 0.5 here" in said
    assert logged.process.returncode == 3 and "Traceback" not in said
    assert "artifact store can be written" in said
    assert (logged.folder / "locked/report.json").exists()


def test_mlflow_gives_up_on_a_server_that_is_not_there():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = {"MLFLOW_TRACKING_URI": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        arguments = ("report", write("a.csv", TINY), "-f", "json", "--mlflow")
        # Only so that a hang ends: MLflow's own retries take over twice as long.
        result = command(*arguments, env=os.environ | address, timeout=120)
    assert result.returncode == 3 and b"MLFLOW_TRACKING_URI answers" in result.stderr
