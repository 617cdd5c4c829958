"""Tables whose lines stand for many rows, as a database or a paper gives them."""

import re

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn import metrics

import reportgen
from reportgen import InputError
from tests.analysis.test_invariance import assert_same
from tests.support import ROOT, model, refusal, run, saved_report, values, write

MATRIX = [[9790, 110], [10, 90]]
CELLS = "y_true,y_pred,n / 0,0,9790 / 0,1,110 / 1,0,10 / 1,1,90"


def report_of(text, *options):
    write("a.csv", text)
    result = run("report a.csv -f json", *options)
    assert result.exit_code == 0, result.stderr
    return saved_report()


def note_codes(report):
    return [note["code"] for note in report["data"]["notes"]]


def test_a_matrix_from_a_paper_is_its_rows():
    truth, predicted = np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], np.ravel(MATRIX), axis=1)
    assert model(confusion=MATRIX) == model(y_true=truth, y_pred=predicted)


def test_a_matrix_takes_its_names_from_classes_or_from_its_frame():
    named = model(confusion=MATRIX, classes=["normal", "fraud"])
    frame = pd.DataFrame(MATRIX, ["normal", "fraud"], ["normal", "fraud"])
    assert named["confusion"]["labels"] == ["normal", "fraud"]
    assert values(named)["recall"] == 0.9
    assert values(model(confusion=frame[["fraud", "normal"]])) == values(named)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"confusion": [1, 2]}, "square table"),
        ({"confusion": [[1, 2], [3]]}, "square table"),
        ({"confusion": [[1, 2, 3], [4, 5, 6]]}, "square table"),
        ({"confusion": [[0.9, 0.1], [0.2, 0.8]]}, "whole number of rows"),
        ({"confusion": [[5, -1], [2, 3]]}, "whole number of rows"),
        ({"confusion": [[0, 0], [0, 0]]}, "add up to 0"),
        ({"confusion": MATRIX, "classes": "a,b,c"}, "lists 3"),
        ({"confusion": MATRIX, "y_true": [0, 1]}, "no other data"),
        ({"confusion": pd.crosstab([[0, 1, 1]], [[0, 1, 0]], margins=True)}, "its totals"),
    ],
)
def test_what_is_no_matrix_of_counts_is_refused(given, words):
    with pytest.raises(InputError, match=words):
        reportgen.evaluate(**given)


def test_a_cross_table_is_read_by_itself_and_says_so():
    report = report_of(CELLS)
    assert (report["data"]["rows"], note_codes(report)) == (10_000, ["counts-found"])
    assert report_of(CELLS, "--flat")["data"]["rows"] == 4


def test_a_feature_called_count_is_not_taken_for_counts():
    report = report_of("y_true,y_pred,count / 0,0,3 / 0,0,5 / 1,0,2 / 1,1,9")
    assert (report["data"]["rows"], note_codes(report)) == (4, [])


def test_counts_beside_scores_could_be_a_feature_and_get_a_warning():
    report = report_of("y_true,y_score,region,n / 0,.1,a,70 / 0,.6,b,5 / 1,.4,a,2 / 1,.9,b,9")
    assert (report["data"]["rows"], note_codes(report)) == (4, ["maybe-counts"])


@pytest.mark.parametrize(
    ("cell", "words"),
    [('"9,790"', "decimals or thousands"), ("9.790", "is no count"), ("", "count is missing")],
)
def test_a_cross_table_with_a_doubtful_count_is_never_read_as_four_rows(cell, words):
    assert words in refusal(write("a.csv", CELLS.replace("9790", cell)))


def test_a_feature_beside_scores_that_all_differ_gets_none():
    lines = [f"{row % 2},{row / 41:.3f},{row % 7 + 1}" for row in range(40)]
    assert note_codes(report_of(" / ".join(["y_true,y_score,size", *lines]))) == []


def test_an_empty_line_adds_no_class_and_left_out_rows_are_counted():
    report = report_of(CELLS + " / 2,2,0 / ,0,24 / ,1,1")
    assert (report["task"], report["data"]["rows"]) == ("binary", 10_000)
    assert {"code": "no-truth", "details": {"rows": 25}, "warning": True} in report["data"]["notes"]


def test_each_fold_may_have_its_own_matrix():
    cells = [
        f"{fold},{t},{p},{50 if t == p else 5 + fold}"
        for fold in (1, 2)
        for t in (0, 1)
        for p in (0, 1)
    ]
    first = report_of(" / ".join(["fold,y_true,y_pred,count", *cells]))["models"][0]
    assert ([part["rows"] for part in first["folds"]["parts"]], first["runs"]) == ([112, 114], None)


@pytest.mark.parametrize(
    ("other", "arguments", "words"),
    [
        (CELLS.replace("110", "90"), "a.csv b.csv", "cannot be paired"),
        (
            "seed,y_true,y_pred,n / 1,0,0,5 / 1,1,1,3 / 2,0,0,5 / 2,1,0,3",
            "b.csv --count n",
            "seed=1",
        ),
        (CELLS, "b.csv --count rows", "no column"),
        (CELLS, "b.csv --count n --weight n", "name one column"),
        (CELLS.replace("110", ""), "b.csv --count n", "the count is missing"),
    ],
)
def test_counts_that_cannot_be_used_are_refused(other, arguments, words):
    write("a.csv", CELLS)
    write("b.csv", other)
    result = run("report -f json", arguments)
    assert result.exit_code == 2
    assert words in " ".join(result.stderr.split())


def test_a_trillion_rows_overflow_nothing():
    truth, scores = np.array([1, 0, 1, 0] * 2), np.array([0.8, 0.8, 0.2, 0.2] * 2)
    counts = np.array([3, 1, 1, 5, 2, 1, 2, 5]) * 5 * 10**10
    found = model(y_true=truth, y_score=scores, count=counts, slice={"half": np.arange(8) // 4})
    area = metrics.roc_auc_score(truth, scores, sample_weight=counts)
    assert sum(found["outcomes"].values()) == 10**12
    assert [found["metrics"]["roc_auc"][end] for end in ("low", "high")] == pytest.approx(
        [area] * 2, abs=1e-5
    )
    assert values(found)["mcc"] == pytest.approx(
        metrics.matthews_corrcoef(truth, scores > 0.5, sample_weight=counts)
    )
    assert found["checks"]["slice-gap"] == "found"  # recall is 75% in one half and 50% in the other


def test_the_manuals_sql_on_duckdb():
    (query,) = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/counts.md").read_text("utf-8"), re.S)
    random = np.random.default_rng(0)
    truth = (random.random(50_000) < 0.02).astype(int)
    scores = special.expit(random.normal(3 * truth - 4, 1.5))
    rows = pd.DataFrame(
        {"y_true": truth, "y_score": scores, "region": random.choice(["n", "s"], 50_000)}
    )
    with duckdb.connect() as database:
        database.register("predictions", rows)
        database.execute(query)
    counted = model(data="counts.parquet", count="n", slice="region")
    rounded = model(data=rows.assign(y_score=np.floor(scores * 10_000) / 10_000), slice="region")
    assert_same(counted | {"name": "model"}, rounded)
    assert counted["outcomes"] == model(data=rows)["outcomes"]
    assert values(counted)["roc_auc"] == pytest.approx(
        metrics.roc_auc_score(truth, scores), abs=1e-4
    )
