"""Five releases in a row from one config."""

import json
from pathlib import Path

import numpy as np
import pytest

import reportgen
from tests.gate.studies import junit, model, recall, saved
from tests.support import refusal, run, saved_report

CONFIG = """
history = "releases"
slice = "region"
require = ["recall>=0.7", "recall[region=*]>=0.6"]
max_drop = ["recall.high=0.02"]
update = "CHANGELOG.md"
format = ["md", "json"]
"""
REGION = np.repeat(["east", "west"], 500)
# The third is a bad one. The ninth and the tenth show the order of names.
RELEASES = {"v1": (2.8, 0.5), "v2": (3, 0.4), "v3": (1.2, 0.4), "v9": (3.2, 0.4), "v10": (3.4, 0.3)}


def release(name, skill, threshold, *more):
    saved("predictions.csv", model(skill, 1, region=REGION))
    return run(f"notes predictions.csv --threshold {threshold} -o releases/{name}", *more)


@pytest.fixture
def project():
    Path("reportgen.toml").write_text(CONFIG)
    Path("CHANGELOG.md").write_bytes(
        b"# Changes\r\n\r\n<!-- reportgen:changelog -->\r\n\r\nBy hand.\r\n"
    )


@pytest.fixture
def series(project):
    for name, (skill, threshold) in RELEASES.items():
        assert release(name, skill, threshold, "--baseline none" * (name == "v1")).exit_code == 0


def test_a_first_release_skips_the_rules_that_need_a_baseline(project):
    file = saved("predictions.csv", model(3, 1, region=REGION))
    assert run("check", file).exit_code == 2
    result = run("check", file, "--baseline none --junit gate.xml")
    assert result.exit_code == 0 and junit()["max-drop recall.high=0.02"] == "skipped"
    assert run("check", file, "--baseline none --max-drop recal=0.02").exit_code == 2
    release("v1", 3, 0.5, "--baseline none")
    assert run("check releases/v1/report.json").exit_code == 0


def test_none_is_a_baseline_in_the_config_and_in_python_too():
    Path("settings").mkdir()
    Path("settings/a.toml").write_text('baseline = "none"\nmax_drop = "recall=0"')
    for options in ({"config": "settings/a.toml"}, {"baseline": "none", "max_drop": "recall=0"}):
        report = reportgen.evaluate(model(3, 1), **options)
        assert report.passed and report.to_dict()["gate_unjudged"][0]["reason"] == "first"
    assert "--baseline none" in refusal(model(3, 1), max_drop="recall=0")


def test_the_history_has_each_threshold_gated_figure_and_advice(series):
    history, earlier = saved_report("releases/v10")["history"], list(RELEASES.values())[:-1]
    assert [item["name"] for item in history] == list(RELEASES)[:-1]
    assert [item["threshold"] for item in history] == [threshold for _, threshold in earlier]
    assert [item["advice"] == "hold" for item in history] == [False, False, True, False]
    for item, (skill, threshold) in zip(history, earlier, strict=True):
        rows = model(skill, 1)
        worst = min(recall(rows[:500], threshold), recall(rows[500:], threshold))
        found = [estimate["value"] for estimate in item["gated"].values()]
        assert found == pytest.approx([recall(rows, threshold), worst])
    assert (
        "| Threshold | 0.5 | 0.4 | 0.4 | 0.4 | 0.3 |" in Path("releases/v10/notes.md").read_text()
    )


def test_a_held_release_is_not_the_next_ones_baseline(series):
    assert saved_report("releases/v9")["baseline"]["name"] == "v2"


def test_the_changelog_keeps_every_release_and_a_repeat_changes_nothing(series):
    before = {
        path: path.read_bytes() for path in (Path("CHANGELOG.md"), *Path("releases").rglob("*.*"))
    }
    text = before[Path("CHANGELOG.md")].decode()
    assert text.count(":start -->") == 5 and text.count("\n") == text.count("\r\n")
    assert text.startswith("# Changes\r\n\r\n<!-- reportgen:changelog -->") and text.endswith(
        "By hand.\r\n"
    )
    assert text.index("than v9") < text.index(
        "first release" if "first release" in text else "no baseline"
    )
    release("v3", *RELEASES["v3"])
    assert {path: path.read_bytes() for path in before} == before


def test_a_pattern_is_in_order_of_date_before_name(project):
    for name, date in (("b", "2026-01-01"), ("a", "2026-02-01")):
        release(name, 3, 0.5, f"--baseline none --date {date}")
    Path("releases/a/metrics.json").write_text(json.dumps({"accuracy": 1}))
    for history in ("releases/*/report.json", "releases/*", Path("releases")):
        report = reportgen.evaluate("predictions.csv", history=history).to_dict()
        assert [item["name"] for item in report["history"]] == ["b", "a"]
    assert "holds no saved report" in refusal("predictions.csv", history="relases/*")
    Path("releases/b/report.json").write_text("{")
    assert "not valid JSON" in refusal("predictions.csv", history="releases")


def test_a_check_after_its_own_notes_is_not_judged_against_itself(project):
    release("v1", 3, 0.4, "--baseline none")
    release("v2", 2.8, 0.47)
    assert "v1" in run("check predictions.csv --threshold 0.47").stdout
