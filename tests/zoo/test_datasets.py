"""A zoo of several data sets and seeds: the overall standing, and trees that lack something."""

import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks import zoo_ties
from reportgen.analysis.compare import overall
from reportgen.analysis.metrics.registry import Registry
from tests.support import SAMPLES, run, write
from tests.zoo.test_zoo import ran, site
from tests.zoo.trees import (
    PATTERN,
    SKILLS,
    area,
    build,
    by_name,
    datasets_of,
    plant,
    rows,
    save,
    saved,
    stacked,
)

pytestmark = pytest.mark.usefixtures("without_workers")
ZOO = f"zoo zoo -f json --models {PATTERN}"


def test_seeds_are_averaged_and_training_rows_are_left_out():
    plant(datasets=("test", "external", "night", "train"))
    for seed in (1, 2, 3):  # it has memorised its training rows
        save(rows("poor", "train", seed, skill=50), f"poor/train_seed{seed}.csv")

    result, board = run(ZOO), saved()

    assert (
        list(datasets_of(board))
        == board["overall_basis"]["counted"]
        == ["external", "test", "night"]
    )
    for name, own in datasets_of(board).items():
        found = {m["name"]: m["metrics"]["average_precision"]["value"] for m in own["models"]}
        assert found == pytest.approx({model: area(model, name) for model in SKILLS})
    means = {m: np.mean([area(m, name) for name in datasets_of(board)]) for m in SKILLS}
    assert {m["name"]: m["mean"]["value"] for m in board["overall"]} == pytest.approx(means)
    assert [(m["name"], m["rank"], m["tied_with_best"]) for m in board["overall"]] == list(
        zip(sorted(means, key=means.get, reverse=True), (1, 2, 3), (True, True, False), strict=True)
    )
    for said in ("The base rates differ", "Training rows (‘train’)", "3 reported"):
        assert said in result.stdout
    report = json.loads(Path("report/models/poor/report.json").read_text("utf-8"))
    assert (len(report["other_datasets"]), report["models"][0]["runs"]["count"]) == (3, 3)
    with Path("report/leaderboard.csv").open(encoding="utf-8") as table:
        *_, last = lines = list(csv.DictReader(table))
    assert (len(lines), last["dataset"], last["overall_rank"], last["runs"]) == (
        9,
        "night",
        "3",
        "3",
    )
    assert float(last["average_precision"]) == pytest.approx(area("poor", "night"))
    assert "base rates" not in run(ZOO, "--rank-by roc_auc").stdout


def test_columns_give_what_files_give(built_tree):
    expected = build(models=PATTERN)["overall"]
    for model in SKILLS:
        save(stacked(model, ("train", "test", "external")), f"columns/{model}.csv")
        save(stacked(model, names=("source", "take")), f"named/{model}.csv")
    for options in (
        {"models": "columns/*"},
        {"models": "named/*", "dataset_column": "source", "run": "take"},
    ):
        for ours, theirs in zip(build(**options)["overall"], expected, strict=True):
            assert ours["mean"] == pytest.approx(theirs["mean"])
            assert ours["p_adjusted"] == pytest.approx(theirs["p_adjusted"])


def test_one_changed_seed_redoes_one_model(built_tree):
    assert ran(ZOO) == 0
    save(rows("poor", "test", 2, skill=1), "poor/test_seed2.csv")
    assert ran(ZOO) == 1
    Path("zoo/good/test_seed3.csv").unlink()
    assert ran(ZOO) == 1
    assert ran(ZOO, "-o afresh") == 3 and site("afresh") == site()


@pytest.mark.usefixtures("without_figures")
def test_what_a_model_lacks_is_said_and_never_helps_it(built_tree):
    for name in ("skipper", "trimmer", "lucky", "broken"):
        for seed in (1, 2, 3):
            save(rows(name, "test", seed, skill=4), f"{name}/test_seed{seed}.csv")
    for seed in (1, 2, 3):
        save(
            rows("trimmer", "external", seed, skill=4).sort_values("id")[:300],
            f"trimmer/external_seed{seed}.csv",
        )
    save(rows("lucky", "external", 1, skill=4), "lucky/external_seed1.csv")
    write("zoo/broken/external_seed2.csv", "id,truth,score / a,1,high / b,0,.2 / c,1,.4")
    save(rows("good", "night", 1), "good/night_seed1.csv")
    save(rows("good", "train", 1), "student/train_seed1.csv")
    save(rows("good", "test", 1), "stray/predictions.csv")

    result, board = run(ZOO), saved()

    assert result.exit_code == 3
    assert {m["name"]: m["lacks"] for m in board["overall"] if m["lacks"]} == {
        name: [{"dataset": "external", "kind": kind}]
        for name, kind in (
            ("skipper", "absent"),
            ("trimmer", "other-rows"),
            ("lucky", "fewer-runs"),
        )
    }
    assert [(m["name"], m["rank"], m["tied_with_best"]) for m in board["overall"][-2:]] == [
        ("skipper", None, False),
        ("trimmer", None, False),
    ]
    for said in (
        "‘skipper’, ‘trimmer’ cannot be ranked",
        "‘lucky’ has fewer runs",
        "leaves out ‘night’",
    ):
        assert said in result.stdout
    broken, student = board["failures"]
    assert (
        "broken/external_seed2.csv" in broken["message"]
        and str(Path.cwd()) not in broken["message"]
    )
    assert "only training rows" in student["message"]
    assert "stray" in result.stderr
    assert run("render report/zoo.json -f html").exit_code == 0
    page = Path("report/index.html").read_text("utf-8")
    assert all(cell in page for cell in (">missing<", ">other rows<", ">1 of 3 runs<"))


def test_a_file_that_names_no_data_set_joins_the_one_with_its_rows():
    for model in ("good", "twin"):
        save(stacked(model, seeds=[1]), f"{model}.csv")
    save(rows("poor", "test", 1), "poor.csv")
    board = build()
    assert {name: len(own["models"]) for name, own in datasets_of(board).items()} == {
        "external": 2,
        "test": 3,
    }
    assert by_name(board["overall"])["poor"]["rank"] is None


def test_data_sets_of_different_tasks_share_a_metric():
    for model, wrong in (("a", 5), ("b", 3)):
        for name, classes in (("two", 2), ("three", 3)):
            truth = np.arange(300) % classes
            predicted = np.where(np.arange(300) % wrong, truth, (truth + 1) % classes)
            save(pd.DataFrame({"truth": truth, "pred": predicted}), f"{model}/{name}.csv")
    board = build(models="{model}/{dataset}.csv")
    assert board["overall_basis"]["rank_by"] == "accuracy"
    assert [model["mean"]["value"] for model in board["overall"]] == pytest.approx([4 / 5, 2 / 3])


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_options_for_reading_are_honoured_or_refused():
    for model in ("good", "poor"):
        frame = stacked(model, ("train", "test", "external"), [1]).drop(columns="seed")
        save(frame.assign(part=np.arange(len(frame)) % 3), f"{model}.csv")

    def report():
        return json.loads(Path("report/models/good/report.json").read_text("utf-8"))["models"][0]

    board = build(where="split=test", fold="part")
    assert (board["overall"], board["groups"][0]["rows"], report()["folds"]["count"]) == (
        [],
        500,
        3,
    )
    assert len(build(slice="part")["overall"]) == 2 and len(report()["slices"]) == 3
    for pooled in ("--flat", "--slice split"):
        assert "include training rows" in run("zoo zoo -f json", pooled).stdout
        assert saved()["groups"][0]["rows"] == 1200
    for key in ("dataset_column", "run", "fold"):
        assert [
            "no column 'nothing'" in f["message"] for f in build(**{key: "nothing"})["failures"]
        ] == [True] * 2
    assert run("zoo zoo --dataset a=zoo/good.csv").exit_code == 2
    with pytest.raises(ValueError, match="does not apply to a zoo"):
        build(dataset="a=zoo/good.csv")


@pytest.mark.usefixtures("only_the_index_draws")
def test_the_sample_tree_is_one_live_table(browser):
    options = f"-f html --lang ko --models {PATTERN} --facts"
    result = run("zoo", SAMPLES / "seeds", options, SAMPLES / "seeds/facts.csv")
    assert result.exit_code == 0
    assert run("render report/zoo.json -o again -f html").exit_code == 0
    assert site("again").items() <= site().items()
    page, errors = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("pageerror", errors.append)
    page.goto(Path("report/index.html").absolute().as_uri())
    names = page.locator(".board").first.locator("tbody th > a")
    assert names.all_inner_texts() == [model["name"] for model in saved()["overall"]]
    page.get_by_role("button", name="size_kb").click()
    assert names.all_inner_texts() == list(
        pd.read_csv(SAMPLES / "seeds/facts.csv").sort_values("size_kb")["model"]
    )
    assert page.locator("[data-plot=against_fact]").count() == 2
    assert (page.evaluate("document.documentElement.scrollWidth"), errors) == (390, [])


@pytest.mark.parametrize("key", ["overall", "overall_basis", "other_datasets"])
def test_a_saved_standing_that_lacks_a_part_is_refused(key):
    plant(seeds=[1])
    board = build(models=PATTERN)
    del board[key]
    Path("cut.json").write_text(json.dumps(board))
    assert "is damaged" in run("render cut.json -f html").stderr


def across(zoo, examples, copies=None):
    metric = Registry().by_key[zoo.metric]
    models = list(zoo_ties.draw(np.random.default_rng(0), zoo))[:2]
    entrants = ([zoo_ties.entrant(own, metric) for own in datasets] for datasets in models)
    return [
        overall.ModelOnDataSets(own * (copies or 1), examples, zoo.metric) for own in entrants
    ], metric


def test_where_luck_is_all_the_test_is_welchs_on_each_seeds_mean():
    zoo = zoo_ties.Zoo(2, luck=0.6, seeds=4, datasets=((30_000, 0.5),) * 3)
    (new, old), metric = across(zoo, range(3))
    by_seed = (
        np.mean(
            [[part.metrics[zoo.metric].value for part in own.runs] for own in side.entrants], axis=0
        )
        for side in (new, old)
    )
    expected, found = (
        stats.ttest_ind(*by_seed, equal_var=False),
        overall.difference(new, old, metric),
    )
    assert found.p_value == pytest.approx(expected.pvalue, rel=0.01)
    assert (found.estimate.low, found.estimate.high) == pytest.approx(
        expected.confidence_interval(), abs=0.002
    )


def test_new_rows_narrow_the_interval_and_the_same_rows_do_not():
    def margin(examples):
        zoo = zoo_ties.Zoo(2, seeds=1, datasets=((2_000, 0.3),))
        models, metric = across(zoo, examples, copies=len(examples))
        found = overall.difference(*models, metric).estimate
        return found.high - found.value

    assert (margin("aaaa"), margin("abcd")) == pytest.approx((margin("a"), margin("a") / 2))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "draws"),
    [("2 models, three times the luck", 60), ("2 models", 400), ("12 models", 240)],
)
def test_a_best_model_is_seldom_called_behind(name, draws):
    behind, _, caught, covered = zoo_ties.rates(name, draws)
    assert behind <= zoo_ties.MOST and covered >= 0.9
    assert caught >= (0.15 if "luck" in name else 0.5)
