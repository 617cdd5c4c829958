"""Facts about the models, and the cheapest that is tied with the best."""

import csv
from pathlib import Path

import pandas as pd
import pytest

from reportgen.zoo import facts
from tests.support import run, write
from tests.zoo.test_zoo import ran
from tests.zoo.trees import PATTERN, build, plant, rows, save, saved

pytestmark = pytest.mark.usefixtures("without_workers")
ZOO = "zoo zoo -f json --facts zoo/facts.csv"


def choices(holder):
    return {item["fact"]: (item["model"], item["unknown"]) for item in holder["cheapest"]}


def read(text, models=("a", "b")):
    warnings = []
    return facts.read(write("facts.csv", text), models, warnings.append), " ".join(warnings)


def test_the_cheapest_is_among_the_tied_and_new_facts_redo_no_model():
    plant("{model}.csv", datasets=["test"], seeds=[1])
    header = "model,latency_ms,rows/s,size,year,rank"
    write(
        "zoo/facts.csv",
        f"{header} / good,9,50,,2020,=A1 / twin,4,20,7,2021,<b>x / poor,1,99,1,2019,c",
    )

    result = run(ZOO)

    assert choices(saved()["groups"][0]) == {
        "latency_ms": ("twin", []),
        "rows/s": ("good", []),
        "size": ("twin", ["good"]),
    }
    assert result.stdout.startswith("Choose twin.") and "whether less 'year'" in result.stderr
    assert "the lowest latency_ms (4, against 9 for ‘good’)" in result.stdout
    assert (saved()["choice"]["fact"], saved()["operating_point"]["model"]) == (
        "latency_ms",
        "twin",
    )
    with Path("report/leaderboard.csv").open(encoding="utf-8") as table:
        good = next(line for line in csv.DictReader(table) if line["name"] == "good")
    assert (good["latency_ms"], good["size"], good["fact_rank"]) == ("9.0", "", "'=A1")
    run("render report/zoo.json -f html")
    page = Path("report/index.html").read_text("utf-8")
    assert page.count('data-plot="against_fact"') == 4 and "<b>x" not in page
    assert page.count("The ring marks twin, the chosen model") == 4

    write("zoo/facts.csv", "model,latency_ms / good,2 / twin,4 / poor,1")
    assert ran(ZOO) == 0 and choices(saved()["groups"][0]) == {"latency_ms": ("good", [])}
    assert saved()["choice"]["model"] == "good"

    write("zoo/facts.csv", "model,size / good, / twin,7 / poor,1")
    assert "No size is given for ‘good’" in run(ZOO).stdout and saved()["choice"]["model"] == "good"


def test_facts_from_a_frame_or_a_config_go_with_the_overall_standing(built_tree):
    frame = pd.DataFrame({"Model": ["good", "twin", "poor"], "cost": [3, 2.5, 1]})
    board = build(models=PATTERN, facts=frame)
    assert choices(board["overall_basis"]) == {"cost": ("twin", [])}
    frame.to_parquet("zoo/costs.parquet")
    write("zoo/reportgen.toml", f'models = "{PATTERN}" / facts = "costs.parquet"')
    assert ran("zoo zoo -f json") == 0 and saved() == board


def test_a_model_that_is_tied_for_being_unsteady_is_not_chosen():
    plant("{model}/{run}.csv", ("good", "twin"), ["test"])
    for seed, skill in enumerate((1.2, 1.9, 2.8), 1):
        save(rows("wild", "test", seed, skill), f"wild/{seed}.csv")
    write("zoo/facts.csv", "model,ms / good,9 / twin,4 / wild,1")
    said = run(ZOO, "--models {model}/{run}.csv").stdout
    assert said.startswith("Choose twin.") and "‘wild’ would do better on ms" in said
    assert choices(saved()["groups"][0]) == {"ms": ("wild", [])}


@pytest.mark.parametrize(
    ("name", "better"),
    [
        *(
            (name, "lower")
            for name in (
                "Size (MB)",
                "cost_per_second",
                "GFLOPs",
                "train_time",
                "지연 시간",
                "x (lower is better)",
            )
        ),
        *((name, "higher") for name in ("QPS", "tokens_per_sec", "throughput", "MB/s", "size ↑")),
        *((name, None) for name in ("epochs", "context size", "speed")),
    ],
)
def test_which_way_is_better(name, better):
    assert read(f"model,{name} / a,1 / b,2")[0][0].better == better


def test_what_is_odd_in_a_file_is_said():
    found, said = read("model,size,ms / a,3 MB,n/a / bb,1,2 / 007,2,1.5", ("a", "b", "007"))
    assert [fact.values for fact in found] == [{"a": "3 MB", "007": "2"}, {"007": 1.5}]
    assert all(
        part in said for part in ("Did you mean 'b'", "no row for 'b'", "'3 MB' is not a number")
    )
    assert read("model;ms / a;1,5 / b;2,25")[0][0].values == {"a": 1.5, "b": 2.25}
    assert read('model,ms / a,"1,500" / b,2')[0][0].values == {"a": 1500, "b": 2}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("name,ms / good,1", "no column 'model'"),
        ("model,ms / good,1 / good,2", "several rows for 'good'"),
        ("model,ms / other,1", "none of the zoo's models"),
        ("model,ms / good,", "holds no facts"),
        (None, "facts.csv"),
    ],
)
def test_unusable_facts_stop_the_run_before_any_model(text, said):
    save(rows("good", "test", 1), "good.csv")
    if text:
        write("zoo/facts.csv", text)
    result = run(ZOO)
    assert (result.exit_code, said in result.stderr, Path("report").exists()) == (2, True, False)
