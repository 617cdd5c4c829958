"""Miscalibration is a warning where mending it would gain something, on all rows or in a part."""

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, log_loss

import reportgen
from tests.support import calibrated, codes, model, saved_as

Y, P = calibrated(1, rows=40_000, base_rate=0.1, separation=2.5)


def bent(slope=1.0, shift=0.0, scores=P):
    return special.expit(slope * special.logit(scores) + shift)


def finding(result, key="findings"):
    return next(item["figures"] for item in result[key] if item["code"] == "miscalibrated")


def two_groups(shift, rows=20_000, base=-1.0):
    random = np.random.default_rng(0)
    group, margin = random.choice(["f", "m"], rows), random.normal(base, 1.2, rows)
    truth = random.random(rows) < special.expit(margin + np.where(group == "f", shift, -shift))
    return pd.DataFrame({"truth": truth * 1, "score": special.expit(margin), "sex": group})


def test_the_losses_after_recalibration_are_those_of_a_logistic_regression():
    scores = bent(0.6, 0.4)
    logits = special.logit(scores)[:, None]
    mended = LogisticRegression(C=1e9, tol=1e-10).fit(logits, Y).predict_proba(logits)[:, 1]
    found = model(y_true=Y, y_score=scores)["calibration"]
    for key, loss in (("brier", brier_score_loss), ("log_loss", log_loss)):
        assert found[key] == pytest.approx([loss(Y, scores), loss(Y, mended)], rel=1e-3)


def test_a_sure_miscalibration_that_is_not_worth_mending_is_a_remark_in_the_detail():
    report = reportgen.evaluate(
        y_true=Y, y_score=bent(1.4, 0.3), fail_on="warning", allow="accuracy-paradox"
    )
    (result,) = report.to_dict()["models"]
    assert finding(result, "remarks")["fault"] == "too-extreme"
    assert finding(result, "remarks")["gain"] < 0.02
    assert "miscalibrated" not in codes(result) and report.passed
    assert "Recalibrating would gain too little" in saved_as(report, "html")
    assert "overconfident" not in saved_as(report)


@pytest.mark.parametrize(
    ("scores", "fault"), [(bent(shift=np.log(9)), "too-high"), (bent(0.4, -0.9), "too-timid")]
)
def test_class_weights_and_a_gross_slope_are_warnings(scores, fault):
    assert finding(model(y_true=Y, y_score=scores))["fault"] == fault


def test_a_rare_class_whose_count_is_off_by_half_warns_though_little_would_be_gained():
    truth, scores = calibrated(2, rows=60_000, base_rate=0.01, separation=0.8)
    figures = finding(model(y_true=truth, y_score=bent(shift=np.log(1.8), scores=scores)))
    assert figures["fault"] == "too-high" and figures["gain"] < 0.02


@pytest.mark.parametrize("width", [1e-3, 1e-5])
def test_probabilities_that_hardly_leave_a_half_are_too_timid(width):
    truth, scores = calibrated(3, rows=400, base_rate=0.5)
    figures = finding(model(y_true=truth, y_score=bent(width, scores=scores)))
    assert figures["fault"] == "too-timid"
    assert figures["slope"] == pytest.approx(1 / width, rel=0.3)


def test_scores_with_no_slope_to_fit_never_pass():
    truth = np.arange(100) % 2
    timid, sure, constant = (
        model(y_true=truth, y_score=0.5 + (truth - 0.5) * width) for width in (0.001, 0.99, 0)
    )
    assert finding(timid)["fault"] == "too-timid"
    assert (
        sure["checks"]["miscalibrated"] == constant["checks"]["miscalibrated"] == "not-applicable"
    )


@pytest.mark.parametrize("option", ["slice", "sensitive"])
def test_errors_that_cancel_overall_are_found_in_their_groups(option):
    frame = two_groups(0.6)
    result = model(frame, **{option: "sex"})
    faults = {item["where"]["sex"]: item["fault"] for item in finding(result)["listed"]}
    assert faults == {"f": "too-low", "m": "too-high"}
    means = frame.groupby("sex")[["truth", "score"]].mean()
    for part in result["calibration"]["parts"]:
        assert [part["observed"], part["expected"]] == pytest.approx(
            means.loc[part["where"]["sex"]].tolist()
        )
    assert model(frame)["checks"]["miscalibrated"] == "passed"
    assert model(two_groups(0.0), **{option: "sex"})["checks"]["miscalibrated"] == "passed"


def test_a_period_and_a_data_set_are_judged_too():
    frame = two_groups(0.6)
    dated = frame.assign(year=np.where(frame["sex"] == "f", 2024, 2025)).drop(columns="sex")
    assert set(finding(model(dated, time="year"))["where"]) == {"year"}
    report = reportgen.evaluate(frame, dataset_column="sex").to_dict()
    faults = {finding(own["models"][0])["fault"] for own in (report, *report["other_datasets"])}
    assert faults == {"too-low", "too-high"}


def four_classes(odds, seed=0, rows=4_000):
    """Exact chances, but with the odds of ‘d’ multiplied."""
    random, shares = np.random.default_rng(seed), np.array([0.5, 0.25, 0.15, 0.1])
    truth = random.choice(4, rows, p=shares)
    logits = 1.5 * random.normal(1.5 * np.eye(4)[truth]) + np.log(shares * [1, 1, 1, odds])
    frame = pd.DataFrame(special.softmax(logits, axis=1), columns=[f"p_{c}" for c in "abcd"])
    return frame.assign(truth=np.array(list("abcd"))[truth], w=random.lognormal(0, 0.5, rows))


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize(("odds", "fault"), [(4, "too-high"), (0.2, "too-low")])
def test_a_weighted_class_among_many_is_named(odds, fault, weight):
    frame = four_classes(odds)
    report = reportgen.evaluate(frame, weight=weight)
    figures = finding(report.to_dict()["models"][0])
    assert (figures["label"], figures["fault"]) == ("d", fault)
    columns = [frame["truth"] == "d", frame["p_d"]]
    shares = np.average(columns, axis=1, weights=weight and frame[weight])
    assert [figures["observed"], figures["expected"]] == pytest.approx(shares)
    assert f"The probabilities of ‘d’ are {fault.replace('-', ' ')}" in saved_as(report)
    assert "a fault between the classes" in saved_as(report, "html")


@pytest.mark.slow
def test_the_worst_of_many_sound_classes_raises_nothing():
    results = (model(four_classes(1, seed, rows=300)) for seed in range(40))
    assert sum("miscalibrated" in codes(result) for result in results) <= 2
