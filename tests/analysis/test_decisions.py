"""Threshold advice, capacity, prevalence, net benefit and slices."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import fbeta_score, recall_score

from tests.support import calibrated, codes, evaluate, from_counts, model, public, values

Y, P = calibrated(0, rows=600)
CUTS = np.unique(P)
TWICE = {"y_true": np.tile(Y, 2), "y_score": np.tile(P, 2)}  # too many positives to be smoothed


def errors(cut, truth=Y, scores=P):
    flagged = scores >= cut
    return int((flagged & (truth == 0)).sum()), int((~flagged & (truth == 1)).sum())


def precision_at(cut):
    return Y[cut <= P].mean()


def advice(**goal):
    return model(y_true=Y, y_score=P, **goal)["recommended"]


@pytest.mark.parametrize("miss", [0.5, 3, 40])
def test_the_cheapest_threshold_is_found(miss):
    def cost(cut):
        return np.dot(errors(cut), (1, miss))

    result = model(**TWICE, cost_fn=miss)

    assert cost(result["recommended"]["threshold"]) == min(map(cost, CUTS))
    curve = result["cost_curve"]
    assert curve["cost"] == pytest.approx(
        [cost(t) / 600 for t in result["curve"]["thresholds"]], rel=1e-5
    )
    assert (curve["flag_nobody"], curve["flag_everybody"]) == pytest.approx(
        (miss * Y.mean(), 1 - Y.mean())
    )


def test_the_best_f_beta_is_found():
    best = max(fbeta_score(Y, cut <= P, beta=3) for cut in P[Y == 1])
    assert fbeta_score(Y, advice(beta=3)["threshold"] <= P, beta=3) == pytest.approx(best)


def test_minimums_are_met_at_the_least_price():
    enough = [cut for cut in CUTS if errors(cut)[1] <= 0.2 * Y.sum()]
    assert errors(advice(min_recall=0.8)["threshold"])[0] == min(errors(cut)[0] for cut in enough)
    precise = [cut for cut in CUTS if precision_at(cut) >= 0.7]
    assert errors(advice(min_precision=0.7)["threshold"])[1] == min(errors(c)[1] for c in precise)


def test_an_unreachable_target_gives_the_nearest():
    point = advice(min_recall=0.95, min_precision=0.95)
    enough = [cut for cut in CUTS if errors(cut)[1] <= 0.05 * Y.sum()]
    assert not point["reachable"]
    assert precision_at(point["threshold"]) == max(map(precision_at, enough))


def test_flagging_nobody_can_be_cheapest():
    point = model(y_true=Y, y_score=1 - P, cost_fp=100)["recommended"]
    assert point["threshold"] is None
    assert point["outcomes_here"]["caught"] == 0


def test_a_printed_threshold_reproduces_its_counts():
    for point in model(y_true=Y, y_score=P)["menu"]:
        again = model(y_true=Y, y_score=P, threshold=float(point["threshold_text"]))
        assert point["threshold"] in P
        assert again["outcomes"] == point["outcomes_here"]


@pytest.mark.slow
def test_cross_fitting_does_not_flatter_a_useless_score():
    """Any threshold on noise has a balanced accuracy of 0.5, whatever it shows on its own rows."""
    stated, own = [], []
    for seed in range(60):
        random = np.random.default_rng(seed)
        truth, noise = np.arange(60) % 2, random.random(60)
        point = model(y_true=truth, y_score=noise, cost_fn=1, score_type="rank")["recommended"]
        stated.append(values(point)["balanced_accuracy"])
        own.append((point["outcomes_here"]["caught"] + point["outcomes_here"]["cleared"]) / 60)
    assert np.mean(own) > 0.57
    assert np.mean(stated) == pytest.approx(0.5, abs=0.03)


@pytest.mark.slow
def test_a_recommended_points_intervals_hold_what_its_threshold_really_does():
    truth, scores = calibrated(0, rows=400_000, base_rate=0.5)
    held = []
    for seed in range(1, 151):
        own_truth, own_scores = calibrated(seed, rows=1000, base_rate=0.5)
        point = model(y_true=own_truth, y_score=own_scores, cost_fn=1)["recommended"]
        recall = point["metrics"]["recall"]
        held.append(
            recall["low"] <= np.mean(scores[truth == 1] >= point["threshold"]) <= recall["high"]
        )
    assert np.mean(held) >= 0.92


def test_advice_admits_when_it_gains_nothing():
    best = advice(cost_fn=3)["threshold"]
    assert advice(cost_fn=3, threshold=best)["beats_current"] is False
    assert advice(cost_fn=3, threshold=0.99)["beats_current"] is True


def test_one_lucky_row_does_not_reach_a_precision():
    scores = np.where(np.arange(600) == Y.argmax(), 1, np.random.default_rng(0).random(600))
    assert not model(y_true=Y, y_score=scores, min_precision=0.95)["recommended"]["reachable"]


def test_tuning_rows_choose_and_the_evaluated_rows_measure():
    truth, scores = calibrated(5, rows=800)
    tuning = pd.DataFrame({"truth": truth, "score": scores})

    point = advice(min_recall=0.9, tune_on=tuning)

    assert point["threshold"] == model(tuning, min_recall=0.9)["recommended"]["threshold"]
    assert point["basis"] == "tuning-rows"
    assert values(point)["recall"] == recall_score(Y, point["threshold"] <= P)
    assert point["more_false_alarms"] == errors(point["threshold"])[0] - errors(0.5)[0]


def test_a_threshold_is_chosen_for_the_production_base_rate():
    def cost(cut):
        false_alarms, misses = errors(cut)
        return 0.999 * false_alarms / (Y == 0).sum() + 0.001 * 200 * misses / Y.sum()

    point = model(**TWICE, cost_fn=200, prevalence=0.001)["recommended"]
    assert cost(point["threshold"]) == min(map(cost, CUTS))


def test_another_base_rate():
    # Recall 0.9 and a false positive rate of 0.1: of 10,000 rows at 1%, 90 + 990 are flagged.
    result = model(**from_counts([[900, 100], [100, 900]]), prevalence=0.01, cost_fn=10)
    restated = values(result["at_prevalence"])
    assert restated["precision"] == pytest.approx(90 / 1080)
    assert restated["alarms_per_10000"] == pytest.approx(1080)
    assert restated["expected_cost"] == pytest.approx((990 + 10 * 10) / 10_000)
    assert restated["accuracy"] == pytest.approx(0.9)


def test_review_capacity():
    truth, scores = calibrated(1, rows=2000)
    ranked = truth[np.argsort(-scores)]

    levels = model(y_true=truth, y_score=scores)["capacity"]

    assert [level["rows"] for level in levels] == [2, 20, 100, 200]
    for level in levels:
        top = ranked[: level["rows"]]
        expected = {
            "precision": top.mean(),
            "recall": top.sum() / truth.sum(),
            "lift": top.mean() / truth.mean(),
        }
        assert values(level) == pytest.approx(expected)


def test_net_benefit_by_arithmetic():
    curve = model(y_true=Y, y_score=P)["decision_curve"]
    false_alarms, misses = errors(0.2)
    benefit = curve["net_benefit"][curve["thresholds"].index(0.2)]
    assert benefit == pytest.approx((Y.sum() - misses - false_alarms / 4) / 600, rel=1e-5)


def test_net_benefit_matches_the_published_values():
    curve = model(public("dcurves.csv"), truth="cancer", score="famhistory")["decision_curve"]
    benefit = dict(zip(curve["thresholds"], curve["net_benefit"], strict=True))
    published = {0.05: 0.025614, 0.1: 0.018519, 0.2: 0.001667, 0.3: -0.02}
    assert {key: benefit[key] for key in published} == pytest.approx(published, abs=1e-6)
    assert curve["flag_everybody"][curve["thresholds"].index(0.1)] == pytest.approx(
        0.044444, abs=1e-6
    )


def test_each_ecg_label_matches_its_published_f1():
    labels = model(public("ecg_pred.csv"), labels=public("ecg_truth.csv"))["classes"]
    assert [round(values(item)["f1"], 3) for item in labels] == [0.897, 0.944, 1, 0.882, 0.87, 0.96]


def test_ranks_get_no_threshold_and_no_calibration():
    result = model(y_true=Y, y_score=100 * P)
    assert result["paradox"]["risk"] == "unknown"
    assert result["metrics"]["recall"] == {"value": None, "reason": "no-decision-rule"}
    assert result["metrics"]["brier"]["reason"] == "not-probabilities"
    assert result["calibration"] is None and result["decision_curve"] is None


def test_a_slice_is_the_evaluation_of_its_own_rows():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"truth": Y, "score": P, "age": random.integers(18, 90, 600)})
    frame["sex"] = random.choice(["f", "m", None], 600, p=[0.49, 0.49, 0.02])

    slices = model(frame, slice=["sex", "sex+age:50", "age"])["slices"]

    by_place = {tuple(item["where"].values()): item for item in slices}
    own = frame[(frame["sex"] == "f") & (frame["age"] >= 50)]
    assert by_place["f", "≥ 50"]["metrics"] == model(own)["metrics"]
    assert by_place["f", "≥ 50"]["base_rate"] == own["truth"].mean()
    assert by_place["(missing)",]["small"]
    assert by_place["(missing)",]["paradox"]["risk"] == "unknown"
    assert [item["rows"] for item in slices[-4:]] == pytest.approx([150] * 4, abs=15)


def test_weights_reach_the_verdict():
    arrays = from_counts(
        [[495, 5], [300, 200]]
    )  # balanced rows, from a population with 1% positives
    weights = np.where(arrays["y_true"], 1, 99)
    assert model(**arrays)["paradox"]["risk"] == "low"
    report = evaluate(**arrays, weight=weights)
    assert report["data"]["base_rate"] == pytest.approx(0.01)
    assert report["models"][0]["paradox"]["risk"] == "high"


def test_each_label_has_its_own_verdict():
    truth = np.column_stack([np.arange(1000) < 500, np.arange(1000) < 20])
    predicted = truth & [True, False]
    result = model(y_true=truth, y_pred=predicted, classes=["common", "rare"])
    assert [item["paradox"]["risk"] for item in result["classes"]] == ["low", "high"]
    assert result["paradox"]["label"] == "rare"
    assert codes(result)[0] == "accuracy-paradox"
