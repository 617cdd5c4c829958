"""A metric's one declaration decides its value, its range and its places, for every task."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn import metrics as sk

import reportgen
from reportgen.analysis.inference.design import Design
from reportgen.analysis.metrics import registry
from reportgen.analysis.metrics.declaration import Averaged, Binary, Metric
from reportgen.analysis.metrics.formulas import Share
from reportgen.analysis.rows.one_vs_rest import Counts, OneVsRest
from tests.support import FRAUD, TICKETS, calibrated, evaluate, model, refusal, values

RANDOM = np.random.default_rng(0)
CLASSES = RANDOM.integers(0, 7, 500)
SCORES = special.softmax(RANDOM.normal(2 * np.eye(7)[CLASSES]), axis=1)
MARKS = RANDOM.random((500, 3)) < 0.3
TASKS = {
    "binary": dict(zip(("y_true", "y_score"), calibrated(0, 500), strict=True)),
    "multiclass": {"y_true": CLASSES, "y_score": SCORES},
    "sure and wrong": {"y_true": CLASSES, "y_score": np.eye(7)[(CLASSES + 1) % 7]},
    "multilabel": {"y_true": MARKS, "y_score": special.expit(RANDOM.normal(2 * MARKS - 1))},
}


@pytest.mark.parametrize("task", TASKS)
def test_every_value_and_bound_is_within_its_declared_range(task):
    report = evaluate(**TASKS[task])
    for key, estimate in report["models"][0]["metrics"].items():
        info = report["metric_info"][key]
        assert info["lowest"] <= estimate["low"] <= estimate["high"] <= (info["highest"] or np.inf)


def test_the_gate_knows_briers_range_for_each_task():
    assert reportgen.evaluate(**TASKS["multiclass"], require="brier<=1.5").passed
    assert "at most 1" in refusal(**TASKS["binary"], require="brier<=1.5")


def test_micro_jaccard_is_not_accuracy():
    frame = pd.read_csv(TICKETS)
    predicted = frame.filter(like="p_").idxmax(axis=1).str[2:]
    found = model(TICKETS)["metrics"]
    micro, accuracy = found["jaccard_micro"], found["accuracy"]
    assert micro["value"] == pytest.approx(
        sk.jaccard_score(frame["truth"], predicted, average="micro")
    )
    # A wrong row is both a miss and a false alarm, so J = a / (a + 2 (1 - a)).
    for end in ("low", "high", "no_skill"):
        assert micro[end] == pytest.approx(accuracy[end] / (2 - accuracy[end]))


def test_a_new_declaration_needs_nothing_else_to_average_rightly(monkeypatch):
    fallout = Metric(
        key="fallout",
        source="",
        binary=Binary(Share(Counts(fp=1), Counts(fp=1, tn=1)), lambda _, flagged: flagged),
        multiclass=Averaged(),
        better="lower",
    )
    monkeypatch.setattr(registry, "STANDARD", (*registry.STANDARD, fallout))
    cells = sk.multilabel_confusion_matrix(CLASSES, SCORES.argmax(axis=1))
    false_alarms, negatives = cells[:, 0, 1], cells[:, 0].sum(axis=1)

    found = model(**TASKS["multiclass"])["metrics"]

    assert found["fallout_macro"]["value"] == pytest.approx(np.mean(false_alarms / negatives))
    micro = found["fallout_micro"]
    assert micro["value"] == pytest.approx(false_alarms.sum() / negatives.sum())
    assert micro["low"] == pytest.approx((1 - found["accuracy"]["high"]) / 6)


def test_ks_is_scipys_and_gives_reversed_scores_no_credit():
    truth, scores = TASKS["binary"].values()
    expected = stats.ks_2samp(scores[truth == 1], scores[truth == 0]).statistic
    assert values(model(y_true=truth, y_score=scores))["ks"] == pytest.approx(expected)
    assert values(model(y_true=truth, y_score=1 - scores))["ks"] < 0.02


@pytest.mark.parametrize("separation", [0, 2])
def test_the_interval_of_ks_holds_the_truth_though_it_is_a_maximum(separation):
    random, truth = np.random.default_rng(0), np.arange(300) < 50
    ks = registry.Registry().by_key["ks"]
    true_value = 2 * special.ndtr(separation / 2) - 1  # the normal curves cross halfway
    samples = (random.normal(separation * truth) for _ in range(600))
    found = [ks.measure(OneVsRest(truth, Design(), None, scores)).estimate for scores in samples]
    assert np.mean([item.low <= true_value <= item.high for item in found]) >= 0.92


def test_top_k_needs_more_classes_than_k_and_settles_ties_as_the_top_score_does():
    found = values(model(y_true=[0, 1, 2, 3, 3], y_score=np.full((5, 4), 0.25)))
    assert (found["accuracy"], found["top_3_accuracy"]) == (1 / 5, 3 / 5)
    assert "top_5_accuracy" not in found
    assert "top_3_accuracy" not in values(model(y_true=[0, 1, 2], y_score=np.eye(3)))


@pytest.mark.parametrize("suffix", ["html", "md"])
def test_only_top_k_joins_the_main_table(suffix):
    def page(task):
        text = reportgen.evaluate(**TASKS[task]).save(f"a.{suffix}").read_text("utf-8")
        return re.sub(r"(?s)<details>.*?</details>", "", text)

    pages = page("multiclass") + page("binary") + page("multilabel")
    assert "Top-3 accuracy" in pages and "Top-5 accuracy" in pages
    assert [name for name in ("Jaccard", "KS statistic", "Gini") if name in pages] == []


@pytest.mark.parametrize(
    ("file", "key"),
    [(FRAUD[2], "ks"), (FRAUD[2], "gini"), (TICKETS, "jaccard_micro"), (TICKETS, "top_3_accuracy")],
)
@pytest.mark.usefixtures("without_workers")
def test_a_new_metric_gates_and_ranks(file, key):
    value = values(model(file))[key]
    for limit, passes in ((value - 0.001, True), (value + 0.001, False)):
        report = reportgen.evaluate(file, require=f"{key}>={limit}", fail_on="never")
        assert report.passed == passes

    frame, scores = pd.read_csv(file), pd.read_csv(file).filter(like="p_")
    Path("zoo").mkdir()
    frame.to_csv("zoo/sound.csv", index=False)
    shuffled = scores.sample(frac=1, random_state=0).reset_index(drop=True)
    frame.assign(**shuffled).to_csv("zoo/noise.csv", index=False)
    best, other = reportgen.build_zoo("zoo", rank_by=key, format="json", jobs=1)["models"]
    assert (best["name"], best["metrics"][key]["value"]) == ("sound", value)
    assert other["tied_with_best"] is False
