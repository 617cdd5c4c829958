"""Finding a tree's models, data sets and runs by their names."""

import itertools
import json
from pathlib import Path

import pytest

from reportgen.zoo.hints import advice
from reportgen.zoo.patterns import Pattern
from tests.support import run, write
from tests.zoo.trees import PATTERN, area, build, by_name, plant, rows, save

pytestmark = pytest.mark.usefixtures("without_workers")
LAYOUTS = [
    PATTERN,
    "{model}_{dataset}_seed{run}.csv",
    "{dataset}/{model}/run-{run}.parquet",
    "out/{model}/seed={run}/pred_{dataset}.csv",
    "{model}/{dataset}.csv",
    "{model}-seed{run}.csv",
]


def grid(layout, models=("svm", "random_forest", "logistic_l2"), datasets=("test", "site_a")):
    values = (
        models,
        datasets if "{dataset}" in layout else [None],
        "123" if "{run}" in layout else [None],
    )
    return {
        layout.format(model=m, dataset=d, run=r): (m, d, r)
        for m, d, r in itertools.product(*values)
    }


@pytest.mark.parametrize("datasets", [("test", "site_a"), ("site_a", "site_b"), ("a", "b")])
@pytest.mark.parametrize("layout", [*LAYOUTS, "{model}/{model}_{run}_{dataset}.csv"])
def test_names_are_divided_as_they_were_made(layout, datasets):
    expected = grid(layout, datasets=datasets)
    assert Pattern(layout).read(list(expected)) == expected


@pytest.mark.parametrize(
    ("pattern", "name", "fields"),
    [
        ("**/{model}/s[0-9]_{dataset}.c?v", "a/b/m/s1_test.csv", ("m", "test", None)),
        ("./runs/*/{dataset}.csv", "runs/m/test.csv", ("m", "test", None)),
        ("{model} (v1+)/{run}.csv", "m (v1+)/7.csv", ("m", None, "7")),
    ],
)
def test_wildcards_go_with_fields(pattern, name, fields):
    assert Pattern(pattern).read([name, "other"]) == {name: fields}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_hint_is_the_pattern(layout):
    fingerprints = {
        name: dataset or "same"
        for name, (_, dataset, _) in grid(layout, datasets=("test", "night")).items()
    }
    assert f"models={layout!r}" in advice(fingerprints)


@pytest.mark.parametrize(
    "names", ["a_1 a_2 b_1 b_2", "a/pred b/pred", "forest forest_seed2 svm", "run1/pred run2/x"]
)
def test_a_plain_zoo_gets_no_hint(names):
    assert advice({f"{name}.csv": "same" for name in names.split()}) is None


@pytest.mark.parametrize(
    ("layout", "options"),
    [
        (PATTERN, ""),
        (PATTERN, "--models */*.csv"),
        (LAYOUTS[1], ""),
        ("{model}/seed{run}/{dataset}.csv", ""),
    ],
)
def test_a_tree_that_is_read_without_its_pattern_is_given_it(layout, options):
    plant(layout, ("good", "poor"), seeds=(1, 2))
    said = run("zoo zoo -f json", options).stderr
    assert f"2 models on 2 data sets with 2 runs. To read them so, add --models '{layout}'" in said


def test_seeds_alone_in_folders_with_a_config_and_a_model_that_has_none():
    plant("runs/{model}/seed{run}/predictions.csv", ("good", "poor"), ["test"])
    save(rows("twin", "test", 1), "twin.csv")
    write("zoo/reportgen.toml", 'models = ["runs/{model}/seed{run}", "twin.csv"]')
    write("zoo/runs/good/reportgen.toml", "threshold = 0.2")

    assert (
        "Runs are missing for ‘twin’" in run("zoo zoo -f json --rank-by average_precision").stdout
    )

    board = build(config="zoo/reportgen.toml", rank_by="average_precision")
    assert board["overall"] == [] and [
        m["runs"] for m in board["models"] if m["name"] != "twin"
    ] == [3, 3]
    found = by_name(board["models"])["poor"]["metrics"]["average_precision"]["value"]
    assert found == pytest.approx(area("poor", "test"))
    reports = (
        Path(f"report/models/{name}/report.json").read_text("utf-8") for name in ("good", "poor")
    )
    assert [json.loads(text)["models"][0]["threshold"] for text in reports] == [0.2, 0.5]


def test_a_file_takes_the_fullest_pattern_that_fits():
    plant(models=["good"])
    plant("{model}/{dataset}.csv", ["poor"], seeds=[1])
    board = build(models=["{model}/{dataset}.csv", PATTERN])
    assert board["overall_basis"]["counted"] == ["external", "test"]
    assert [model["runs"] for model in board["models"]] == [3, 1]
    assert [m["name"] for m in build(models="good/{dataset}_seed{run}.csv")["overall"]] == ["zoo"]


def test_patterns_that_cannot_be_followed():
    plant(models=["good"], seeds=[1])
    for pattern, said in {
        "{model}/{dataset}_seed{seed}.csv": "{run} for a seed",
        "{model}/{dataset}{run}.csv": "side by side",
        "{model}/{dataset}.parquet": "Nothing in zoo matches",
        "{model}/*.csv": "are the same data set and run",
    }.items():
        assert said in run("zoo zoo -f json --models", pattern).stderr
    save(rows("good", "test", 1), "{model}.csv")
    assert [model["name"] for model in build(models="{model}.*")["models"]] == ["{model}"]
