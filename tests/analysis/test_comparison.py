"""Models against each other, on the same rows and from a saved report."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import reportgen
from benchmarks.false_differences import SCENARIOS, false_calls
from tests.support import calibrated, codes, evaluate, leaves, refusal, values

Y, OLD = calibrated(0, rows=1500, base_rate=0.2)
NOISE = np.random.default_rng(1).normal(size=1500)
NEW = special.expit(special.logit(OLD) + 0.7 * NOISE).round(3)


def compared(**arrays):
    report = evaluate(**{"y_true": Y, "y_score": {"old": OLD, "new": NEW}} | arrays)
    return report, {item["metric"]: item for item in report["comparisons"]}


def frame(scores, **more):
    return pd.DataFrame({"truth": Y, "score": scores} | more)


def test_every_metric_of_the_table_is_compared_new_less_old():
    report, found = compared()
    old, new = map(values, report["models"])
    assert {key: item["difference"]["value"] for key, item in found.items()} == pytest.approx(
        {
            key: new[key] - old[key]
            for key in new.keys() - {"jaccard", "ks", "gini", "selection_rate"}
            if not key.startswith(("invalid", "decided"))
        }
    )
    for item in found.values():
        assert (item["model"], item["against"]) == ("new", "old")
        assert item["difference"]["low"] < item["difference"]["value"] < item["difference"]["high"]
        assert item["p_value"] <= item["p_adjusted"]
    assert found["roc_auc"]["verdict"] == found["log_loss"]["verdict"] == "worse"


def test_roc_auc_takes_delongs_test():
    old, new = (np.sign(s[Y == 1][:, None] - s[Y == 0]) / 2 for s in (OLD, NEW))
    wins = new - old
    variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    expected = 2 * stats.norm.sf(abs(wins.mean()) / variance**0.5)
    assert compared()[1]["roc_auc"]["p_value"] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("key", "rows"), [("accuracy", Y >= 0), ("recall", Y == 1), ("specificity", Y == 0)]
)
def test_proportions_take_mcnemars_exact_test_on_the_rows_fixed_and_broken(key, rows):
    before, after = (((scores >= 0.5) == Y)[rows] for scores in (OLD, NEW))
    fixed, broken = int((after & ~before).sum()), int((before & ~after).sum())

    report, found = compared()

    assert found[key]["p_value"] == pytest.approx(stats.binomtest(fixed, fixed + broken).pvalue)
    label = {"accuracy": None, "recall": "1", "specificity": "0"}[key]
    (change,) = (item for item in report["churn"][0]["changes"] if item["label"] == label)
    assert (change["fixed"], change["broken"]) == (fixed, broken)


def test_an_interval_is_about_as_wide_as_the_bootstraps():
    def f1(scores, rows):
        flagged, truth = scores[rows] >= 0.5, Y[rows]
        return 2 * (flagged & truth).sum() / (flagged.sum() + truth.sum())

    samples = np.random.default_rng(0).integers(0, 1500, (2000, 1500))
    expected = np.quantile([f1(NEW, rows) - f1(OLD, rows) for rows in samples], [0.025, 0.975])
    found = compared()[1]["f1"]["difference"]
    assert [found["low"], found["high"]] == pytest.approx(expected, abs=0.003)


def test_a_model_is_too_close_to_call_against_itself():
    _, found = compared(y_score={"old": OLD, "new": OLD})
    assert {(item["verdict"], item["p_value"]) for item in found.values()} == {("too-close", 1)}


def test_row_order_and_the_weights_scale_change_no_comparison():
    order, weights = np.argsort(NOISE), np.exp(NOISE[::-1])
    expected = leaves(compared(weight=weights)[1])
    shuffled = {"y_true": Y[order], "y_score": {"old": OLD[order], "new": NEW[order]}}
    assert leaves(compared(**shuffled, weight=9 * weights[order])[1]) == pytest.approx(
        expected, abs=1e-7
    )


def test_many_models_are_compared_with_the_first_only():
    report, _ = compared(y_score=dict.fromkeys("abcde", OLD))
    assert [(pair["model"], pair["against"]) for pair in report["churn"]] == [
        (n, "a") for n in "bcde"
    ]


@pytest.mark.slow
def test_equal_models_are_seldom_called_different():
    assert max(false_calls(next(iter(SCENARIOS)), 150)) <= 0.05


def test_a_worse_release_is_a_critical_regression():
    report = reportgen.evaluate(frame(NEW), baseline=frame(OLD))
    first = report.to_dict()["models"][0]["findings"][0]
    assert (first["code"], first["severity"], report.passed) == ("regression", "critical", False)
    assert "regression" not in codes(evaluate(frame(OLD), baseline=frame(NEW))["models"][0])


def test_an_equal_score_does_not_hide_churn():
    truth, side = np.tile([1, 0], 200), np.repeat(["a", "b"], 200)
    old, new = (
        pd.DataFrame({"truth": truth, "pred": truth * (side == s), "side": side}) for s in "ab"
    )

    report = evaluate(new, baseline=old, slice="side")

    assert {item["verdict"] for item in report["comparisons"]} == {"too-close"}
    changes = report["churn"][0]["changes"]
    assert (changes[0]["fixed"], changes[0]["broken"]) == (100, 100)
    assert [(c["label"], c["where"]) for c in changes if c["regressed"]] == [("1", {"side": "a"})]


def test_a_saved_baseline_is_compared_unpaired_and_its_data_are_checked():
    reportgen.evaluate(frame(OLD)).save("old.json")

    def likeness(rows):
        return evaluate(rows, baseline="old.json")["baseline"]["data"]

    report = evaluate(frame(NEW), baseline="old.json")
    saved, paired = report["comparisons"][0]["difference"], compared()[1]["accuracy"]["difference"]
    assert (saved["method"], saved["value"]) == ("unpaired", paired["value"])
    assert saved["low"] < paired["low"] and paired["high"] < saved["high"]
    assert [likeness(frame(NEW)), likeness(frame(NEW)[::-1]), likeness(frame(NEW)[9:])] == [
        "same",
        "same-counts",
        "different",
    ]
    assert "cannot be compared" in refusal(frame(NEW), baseline="old.json", positive=0)
