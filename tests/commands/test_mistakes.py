"""mistakes.csv holds the rows to look at, and nothing else does."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reportgen
from tests.support import FRAUD, RELEASES, SAMPLES, TICKETS, contents, run, write


def listed(path="report/mistakes.csv"):
    return pd.read_csv(path, keep_default_na=False)


def of(*data, **options):
    return listed(reportgen.evaluate(*data, **options).save("m.csv"))


def test_the_most_confident_errors_come_first_with_their_other_columns():
    assert "report/mistakes.csv" in run("report -f json --mistakes 10", FRAUD[2]).stdout
    table, found = pd.read_csv(FRAUD[2]), listed()
    of_truth = table["p_fraud"].where(table["truth"] == "fraud", 1 - table["p_fraud"])
    expected = table.loc[of_truth.nsmallest(10).index].reset_index(drop=True)
    assert list(found) == ["kind", "id", "truth", "prediction", "score", "region"]
    assert found[["id", "truth", "region"]].equals(expected[["id", "truth", "region"]])
    assert list(found["score"]) == list(expected["p_fraud"])
    assert (found["truth"] != found["prediction"]).all()


def test_classes_go_by_the_true_ones_lag_behind_the_best():
    table, found = pd.read_csv(TICKETS).set_index("id"), of(TICKETS, mistakes=5)
    scores = table.filter(like="p_")
    of_truth = pd.Series([row[f"p_{row.truth}"] for _, row in table.iterrows()], table.index)
    assert list(found["id"]) == list((of_truth - scores.max(axis=1)).nsmallest(5).index)
    assert list(found["score_of_truth"]) == list(of_truth[found["id"]])


def test_labels_go_by_the_one_that_is_most_surely_wrong():
    truth = pd.DataFrame({"cat": [1, 1, 0, 1], "dog": [0, 1, 1, 1]})
    scores = pd.DataFrame({"cat": [0.4, 0.9, 0.7, 0.9], "dog": [0.1, 0.05, 0.8, 0.9]})
    found = of(y_true=truth, y_score=scores, mistakes=9)
    assert found[["row", "truth", "prediction", "score"]].to_numpy().tolist() == [
        [2, "cat; dog", "cat", "dog: 0.05"],
        [3, "dog", "cat; dog", "cat: 0.7"],
        [1, "cat", "", "cat: 0.4"],
    ]


def test_a_baseline_adds_the_rows_that_the_release_broke():
    run("notes -f json --mistakes 1000", RELEASES / "v2.csv", "--baseline", RELEASES / "v1.csv")
    new, old = (pd.read_csv(RELEASES / name) for name in ("v2.csv", "v1.csv"))
    now, before = ((t["p_churn"] >= 0.5) == (t["truth"] == "churn") for t in (new, old))
    found = listed()
    assert set(found.query("kind == 'error'")["id"]) == set(new["id"][~now])
    broken = found.query("kind == 'broken'")
    assert set(broken["id"]) == set(new["id"][before & ~now])
    assert (broken["baseline_prediction"] == broken["truth"]).all()


def test_several_models_are_counted():
    found = of(FRAUD, mistakes=10_000)
    tables = [pd.read_csv(file).set_index("id") for file in FRAUD]
    wrong = sum((t["p_fraud"] >= 0.5) != (t["truth"] == "fraud") for t in tables)
    assert found.set_index("id")["models_wrong"].to_dict() == wrong[wrong > 0].to_dict()
    assert found["models_wrong"].is_monotonic_decreasing
    assert {f"score: {file.stem}" for file in FRAUD} < set(found)


def test_lines_are_the_files_own_whatever_was_skipped_or_joined():
    write("truth.csv", 'note,truth /  / skipped, / "two\nlines",1 / c,0 / d,1 / e,0')
    write("a.csv", "score / .5 / .2 / .9 / .8 / .1")
    found = of("a.csv", labels="truth.csv", mistakes=5)
    assert found[["line", "note", "score"]].to_numpy().tolist() == [
        [6, "c", 0.9],
        [4, "two\nlines", 0.2],
    ]
    write("truth.csv", "id,truth,city / 1,1,a / 2,0,b / 3,1,c / 4,0,d")
    write("a.csv", "id,score,took / 4,.7,40 / 3,.9,30 / 2,.1,20 / 1,.1,10")
    found = of("a.csv", labels="truth.csv", mistakes=5)
    assert found[["id", "city", "took"]].to_numpy().tolist() == [[1, "a", 10], [4, "d", 40]]


def test_each_data_set_has_its_rows_and_runs_give_the_one_shown():
    found = of(SAMPLES / "study" / "cross_validation.csv", where="model=forest", mistakes=900)
    report = reportgen.evaluate(SAMPLES / "study" / "cross_validation.csv", where="model=forest")
    outcomes = report.to_dict()["models"][0]["outcomes"]
    assert (
        len(found) == found["patient_id"].nunique() == outcomes["missed"] + outcomes["false_alarms"]
    )
    found = of(SAMPLES / "study" / "splits.csv", mistakes=2)
    assert list(found["dataset"]) == ["test", "test", "train", "train"]


def test_cells_cannot_become_formulas_and_rows_reach_no_other_file():
    cells = ["=1+1", "@SUM(A1)", "+cmd", "-2+3", " =1", "\t=1", "a;=1", "-2.5", "비밀"]
    table = pd.DataFrame({"=note": cells * 2, "kind": "x", "truth": ["=a"] * 9 + ["b"] * 9})
    table.assign(pred="b").to_csv("a.csv", index=False)
    result = run("report a.csv -f html,md,json --mistakes 50 --positive =a")
    files = contents("report")
    header, *rows = csv.reader(files.pop("mistakes.csv").decode("utf-8-sig").splitlines())
    assert header == ["kind", "line", "truth", "prediction", "'=note", "kind (file)"]
    assert [row[4] for row in rows] == [*(f"'{cell}" for cell in cells[:6]), *cells[6:]]
    assert {row[2] for row in rows} == {"'=a"}
    assert not any("비밀" in content.decode() for content in files.values())
    assert "lists the first ones" in result.stderr


def test_a_model_with_no_errors_gives_a_header_alone():
    found = of(y_true=[0, 1, 2], y_score=np.eye(3), mistakes=5)
    assert found.empty and "truth" in found


@pytest.mark.usefixtures("without_workers")
def test_a_zoo_lists_each_models_and_links_to_none():
    run("zoo -f json --mistakes 3 --discover --sensitive region", SAMPLES / "zoo")
    assert len(listed("report/models/forest/mistakes.csv")) == 3
    assert "mistakes" not in Path("report/zoo.json").read_text("utf-8")


def test_it_is_refused_or_explained_where_there_is_nowhere_to_write_or_nothing_to_list():
    assert "writes a file" in run("report -o - --mistakes 5", FRAUD[2]).stderr
    with pytest.raises(reportgen.InputError, match="holds no rows"):
        reportgen.evaluate(FRAUD[2]).save("m.csv")
    with pytest.warns(UserWarning, match="A saved report has no rows"):
        reportgen.evaluate(FRAUD[2], baseline=reportgen.evaluate(FRAUD[1]), mistakes=5)
    write("mistakes.csv", "truth,score / 1,.1 / 0,.2")
    assert "is an input" in run("report mistakes.csv -o . --mistakes 5").stderr
