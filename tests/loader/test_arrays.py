"""Beside arrays, a slice is only a slice, whatever it is called."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

from tests.support import calibrated, evaluate, refusal, values

TRUTH, SCORES = calibrated(0, rows=400, base_rate=0.4, separation=1.0)
WEIGHTS = 1.0 + np.arange(400) % 7
PART = np.arange(400) % 2
ARRAYS = {"y_true": TRUTH, "y_score": SCORES, "weight": WEIGHTS, "group": np.arange(400) // 4}
NAMES = [
    *("weight", "group", "y_true", "y_pred", "y_score", "score", "truth", "label", "pred"),
    *("model", "id", "Y True", "y_score_1", "a+b", "age:30", "weight+group", " two  words ", ""),
]


@pytest.fixture(scope="module")
def unsliced(read_model):
    return read_model(**ARRAYS)


@pytest.mark.parametrize("name", NAMES)
def test_a_slice_takes_no_role(name, unsliced, read_model):
    result = read_model(**ARRAYS, slice={name: PART})
    assert result["metrics"] == unsliced["metrics"]
    assert values(result)["roc_auc"] == pytest.approx(
        roc_auc_score(TRUTH, SCORES, sample_weight=WEIGHTS)
    )
    found = {item["where"][name]: values(item)["accuracy"] for item in result["slices"]}
    expected = {
        str(part): accuracy_score(TRUTH, SCORES >= 0.5, sample_weight=WEIGHTS * (part == PART))
        for part in (0, 1)
    }
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("name", ["y_score_cat", "y_score_fox", "cat"])
def test_a_slice_is_no_score_of_a_class(name, read_model):
    truth = np.array(["dog", "cat"])[TRUTH]
    scores = pd.DataFrame({"cat": SCORES, "dog": 1 - SCORES})
    result = read_model(y_true=truth, y_score=scores, slice=pd.DataFrame({name: PART / 2 + 0.25}))
    assert values(result)["roc_auc"] == pytest.approx(roc_auc_score(TRUTH, SCORES))
    assert sorted(item["where"][name] for item in result["slices"]) == ["0.25", "0.75"]


def test_slices_with_names_alike_stay_apart():
    slices = {"a b": PART, "a  b": np.arange(400) % 4}
    report = evaluate(y_true=TRUTH, y_score={"m": SCORES, "n": SCORES**2}, slice=slices)
    for result in report["models"]:
        sizes = sorted((*item["where"], item["rows"]) for item in result["slices"])
        assert sizes == [("a  b", 100)] * 4 + [("a b", 200)] * 2


def test_a_slice_of_another_length_is_refused():
    message = refusal(y_true=TRUTH, y_score=SCORES, slice={"y_true": PART[:9]})
    assert "y_true has 400" in message and "the slice 'y_true' has 9" in message
