"""Which of a zoo's models meet the rules, and which beat the one in use."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reportgen
from tests.gate.studies import model, recall
from tests.support import opened, run
from tests.zoo import trees

pytestmark = pytest.mark.usefixtures("without_figures", "without_workers")
REGION = np.repeat(["east", "west"], 500)
MODELS = {
    "timid": model(4.5, 1).eval("y_score = y_score * 0.4"),
    "good": model(3, 2),
    "twin": model(3, 3),
    "old": model(2.2, 4),
    "poor": model(1, 5),
}
RULE = "recall>=0.7"


@pytest.fixture(autouse=True)
def zoo():
    for name, frame in MODELS.items():
        trees.save(frame.assign(region=REGION), f"{name}.csv")


def meeting(board, key="models"):
    return {item["name"] for item in board[key] if item["meets_rules"]}


def test_it_marks_who_meets_the_rules_and_chooses_among_them():
    assert trees.build()["choice"]["model"] == "timid"
    board = trees.build(require=RULE)
    assert meeting(board) == {name for name, frame in MODELS.items() if recall(frame) >= 0.7}
    assert meeting(board) == {"good", "twin", "old"} and board["choice"]["model"] in (
        "good",
        "twin",
    )
    assert board["unmet_rules"]["poor"]["failed"][0]["measured"] == pytest.approx(
        recall(MODELS["poor"])
    )
    table = pd.read_csv("report/leaderboard.csv", index_col="name")
    assert list(table.loc["timid", ["rank", "meets_rules", "unmet_rules"]]) == [1, False, RULE]


@pytest.mark.parametrize("options", ["-f json", "-f html", "-f json --min-recall 0.9"])
def test_new_rules_rerun_no_model_and_keep_the_exit_code(options, monkeypatch):
    run("zoo zoo --slice region", options, "--require", RULE)
    monkeypatch.setattr("reportgen.pipeline.evaluating.evaluate", None)
    result = run("zoo zoo --slice region", options, "--require rows[region=*]>=501")
    assert result.exit_code == 0 and "5 reported, 0 run, 0 failed" in result.stdout
    assert "0 of the 5 models meet the rules" in result.stdout
    assert trees.saved()["choice"]["model"] is None


def test_with_a_goal_the_rules_judge_the_figures_that_the_rows_show():
    board = trees.build(min_recall=0.9, require="precision>=0.75")
    shown = {m["name"] for m in board["models"] if m["metrics"]["precision"]["value"] >= 0.75}
    assert meeting(board) == shown == {"timid", "good", "twin"}


def test_a_rule_that_fits_no_model_stops_a_flag_but_not_a_config():
    assert "Did you mean 'recall'?" in run("zoo zoo -f json --require recal>=0.7").stderr
    Path("reportgen.toml").write_text(
        f'require = ["{RULE}", "recall[shop=*]>=0.5", "nonsense"]\nbaseline = "released.csv"'
    )
    result = run("zoo zoo -f json")
    assert result.exit_code == 0 and "shop" in result.stderr and "nonsense" in result.stderr
    assert (trees.saved()["rules"], trees.saved()["in_use"]) == ([RULE], None)


def test_it_says_who_clearly_beats_the_model_in_use():
    Path("reportgen.toml").write_text('baseline = "old"')
    result = run("zoo zoo -f json --require", RULE)
    verdicts = {
        m["name"]: (m["against_in_use"] or {}).get("verdict") for m in trees.saved()["models"]
    }
    assert verdicts == {
        "timid": "better",
        "good": "better",
        "twin": "better",
        "old": None,
        "poor": "worse",
    }
    assert "Of those, 2 clearly beat ‘old’" in result.stdout
    assert run("zoo zoo --baseline olde").exit_code == 2


@pytest.mark.parametrize("in_use", ["good", "twin"])
def test_a_tie_is_no_reason_to_change_the_model(in_use):
    board = trees.build(require=RULE, baseline=in_use, rank_by="mcc")
    assert board["choice"]["model"] == board["operating_point"]["model"] == in_use


def test_over_several_data_sets_the_overall_standing_has_both(built_tree):
    for name in MODELS:
        Path(f"zoo/{name}.csv").unlink()
    board = trees.build(models=trees.PATTERN, require="roc_auc[dataset=*]>=0.8", baseline="poor")
    assert meeting(board, "overall") == {"good", "twin"}
    assert [m["against_in_use"]["verdict"] for m in board["overall"][:2]] == ["better", "better"]


def test_the_page_filters_on_the_rules(browser):
    reportgen.build_zoo("zoo", format="html", require=RULE)
    page = opened(browser, "report/index.html")
    assert page.get_by_text("fails recall>=0.7").count() == 2
    page.get_by_label("Only those that meet the rules").check()
    assert page.locator(".board output").inner_text() == "3 / 5"


def test_a_model_that_lacks_a_data_set_does_not_meet_a_rule_on_all_of_them(built_tree):
    for name in MODELS:
        Path(f"zoo/{name}.csv").unlink()
    for file in Path("zoo").rglob("*.csv"):
        if "twin" in str(file) and "external" in str(file):
            file.unlink()
    board = trees.build(models=trees.PATTERN, require="roc_auc[dataset=*]>=0.8")
    assert meeting(board, "overall") == {"good"}
