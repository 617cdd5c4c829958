"""What users stored with any release opens whole."""

import json
import tomllib
from pathlib import Path

import pandas as pd
import pytest

from reportgen.inputs.config import read_settings
from reportgen.results.json_file import read_saved
from tests.support import RELEASES, ROOT, evaluate, leaves, run

VERSIONS = sorted((ROOT / "tests" / "formats").iterdir())
SAVED = [file for version in VERSIONS for file in sorted(version.glob("*.json"))]


@pytest.mark.parametrize("file", SAVED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_saved_results(file):
    stored = json.loads(file.read_text("utf-8"))
    opened = read_saved(file).model_dump(mode="json")
    assert leaves(stored).items() <= leaves(opened).items()
    assert run("render -f html", file).exit_code == 0
    (page,) = Path("report").glob("*.html")
    assert stored["models"][0]["name"] in page.read_text("utf-8")


@pytest.mark.parametrize("version", VERSIONS, ids=lambda path: path.name)
def test_a_saved_baseline_still_knows_its_rows(version):
    stored = json.loads((version / "report.json").read_text("utf-8"))
    rows = pd.read_csv(RELEASES / "v2.csv", nrows=stored["data"]["rows"])
    then, now = (own["data"]["inputs"][0] for own in (stored, evaluate(rows)))
    assert then["truth_sha256"] == now["truth_sha256"]


@pytest.mark.parametrize("version", VERSIONS, ids=lambda path: path.name)
def test_saved_settings(version):
    stored = tomllib.loads((version / "reportgen.toml").read_text("utf-8"))
    opened = read_settings({}, version / "reportgen.toml").model_dump(mode="json")
    assert leaves(stored).items() <= leaves(opened).items()
