"""Advice that does not follow the luck of a few rows, and says when there is none to give."""

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import reportgen
from benchmarks import few_rows
from tests.support import calibrated, from_counts, model, saved_as


def cheapest_here(truth, scores, miss):
    cuts = np.sort(scores[truth == 1])[::-1]
    costs = [miss * truth[scores < cut].sum() + (1 - truth[scores >= cut]).sum() for cut in cuts]
    return cuts[np.argmin(costs)]


def platt_threshold(truth, scores, miss):
    """By scikit-learn, with each row as a positive and as a negative, weighted by its target."""
    logits, positives = special.logit(scores)[:, None], truth.sum()
    targets = np.where(truth, (positives + 1) / (positives + 2), 1 / (len(truth) - positives + 2))
    fit = LogisticRegression(C=1e9, tol=1e-10).fit(
        np.vstack([logits, logits]), np.repeat([1, 0], len(truth)), np.append(targets, 1 - targets)
    )
    return scores[fit.predict_proba(logits)[:, 1] >= 1 / (1 + miss)].min()


@pytest.mark.parametrize("seed", range(3))
def test_few_positives_take_the_threshold_of_platt_scaling_and_many_their_own(seed):
    for rows, expected in ((400, platt_threshold), (4_000, cheapest_here)):
        truth, scores = calibrated(seed, rows=rows, base_rate=0.06)
        point = model(y_true=truth, y_score=scores, cost_fn=10)["recommended"]
        assert point["threshold"] == pytest.approx(expected(truth * 1, scores, 10))
        assert (point["smoothed_loss"] is None) == (rows == 4_000)


def test_another_base_rate_moves_the_curve_as_the_costs_would():
    truth, scores = calibrated(0, rows=400, base_rate=0.06)
    odds = (0.01 / 0.99) / (truth.mean() / (1 - truth.mean()))
    point = model(y_true=truth, y_score=scores, cost_fn=50, prevalence=0.01)["recommended"]
    assert point["threshold"] == pytest.approx(platt_threshold(truth, scores, 50 * odds))


def test_a_curve_that_plainly_does_not_fit_gives_way_to_the_rows():
    """The positives lie in a narrow band, with a few negatives far above it."""
    scores = np.r_[np.linspace(-1, 1, 600), np.linspace(1.01, 1.02, 60), np.linspace(30, 40, 6)]
    truth = np.r_[np.zeros(600), np.ones(60), np.zeros(6)].astype(int)
    point = model(y_true=truth, y_score=scores, cost_fn=10)["recommended"]
    assert point["threshold"] == 1.01


def test_a_limit_still_binds_a_smoothed_threshold():
    truth, scores = calibrated(0, rows=400, base_rate=0.06)
    point = model(y_true=truth, y_score=scores, cost_fn=2, min_recall=0.9)["recommended"]
    assert point["metrics_here"]["recall"]["value"] >= 0.9


def test_of_tied_models_on_few_rows_the_best_fit_is_chosen_and_the_page_says_why():
    preferred = 0
    for seed in range(8):
        truth, scores = calibrated(seed, rows=400, base_rate=0.06)
        noise = np.random.default_rng(seed).normal(0, 0.8, len(truth))
        blurred = special.expit(special.logit(scores) + noise)
        frame = pd.DataFrame({"truth": truth, "exact": scores, "blurred": blurred})
        report = reportgen.evaluate(frame, model=["exact", "blurred"], cost_fn=10)
        choice, models = (report.to_dict()[key] for key in ("choice", "models"))
        if choice["by_fit"]:
            preferred += 1
            best = min(models, key=lambda own: own["recommended"]["smoothed_loss"])
            assert choice["model"] == best["name"] != choice["placings"][0]["name"]
            assert "whose scores fit them best" in saved_as(report)
    assert preferred


@pytest.mark.slow
def test_on_trained_models_twenty_positives_cost_little():
    of_threshold, of_choice = few_rows.excess_cost(20, 48)
    assert of_threshold < 0.07 and of_choice < 0.1


@pytest.mark.parametrize(
    ("goal", "words"),
    [({"min_recall": 0.9}, "cannot meet recall of 90%"), ({"cost_fn": 500}, "flag every row")],
)
def test_flagging_every_row_is_never_offered_as_a_threshold(goal, words):
    """A fifth of the positives have the lowest score, as a forest can give."""
    truth, scores = calibrated(0)
    scores = np.where((scores < 0.02) | (np.arange(len(truth)) % 5 == 0), 0, scores)
    report = reportgen.evaluate(y_true=truth, y_score=scores, **goal)
    assert words in saved_as(report) and "threshold of 0" not in saved_as(report)
    assert "At 0" not in saved_as(report) and "new threshold" not in saved_as(report)
    assert report.to_dict()["models"][0]["recommendation"]["unfit"]


def test_cross_validated_models_take_nadeau_and_bengios_allowance():
    truth, scores = calibrated(0, rows=2_000, base_rate=0.5)
    blurred = special.expit(special.logit(scores) + np.random.default_rng(1).normal(size=2_000))
    frame = pd.DataFrame({"truth": truth, "a": scores, "b": blurred})

    def margin(frame):
        report = reportgen.evaluate(frame, model=["a", "b"]).to_dict()
        (change,) = (item["difference"] for item in report["comparisons"] if item["primary"])
        return change["high"] - change["value"]

    folded = margin(frame.assign(fold=np.arange(2_000) % 5))
    assert folded / margin(frame) == pytest.approx((1 + 5 / 4) ** 0.5, rel=0.02)


@pytest.mark.slow
def test_with_real_refits_equal_methods_are_seldom_called_different():
    assert few_rows.called_different(0.0, 150) <= few_rows.MOST_FALSE
    assert few_rows.called_different(0.75, 40) >= 0.5


def test_pooled_leave_one_out_scores_are_not_called_reversed():
    """The share of positives among the other rows is a sound, if useless, model."""
    truth = np.arange(60) % 2
    scores = (truth.sum() - truth) / 59
    assert roc_auc_score(truth, scores) == 0
    frame = pd.DataFrame({"truth": truth, "score": scores, "fold": np.arange(60)})
    page = saved_as(reportgen.evaluate(frame))
    assert "Do not reverse them" in page and "leave-one-out scores rank too low" in page
    assert "point the wrong way" in saved_as(reportgen.evaluate(frame.drop(columns="fold")))


@pytest.mark.parametrize(
    ("counts", "headline"),
    [
        ([[25, 0], [20, 0]], "It calls every row ‘0’"),
        ([[0, 12, 0], [0, 20, 0], [0, 15, 0]], "It calls every row ‘1’"),
        ([[1, 255], [7, 1]], "Worse than guessing"),
        ([[4, 1], [2, 3]], "Too little data"),
    ],
)
def test_few_rows_excuse_only_a_model_that_could_still_be_good(counts, headline):
    result = model(**from_counts(counts))
    (figures,) = (item["figures"] for item in result["findings"] if item["code"] == "no-skill")
    page = saved_as(reportgen.evaluate(**from_counts(counts)))
    assert headline in page
    assert figures["few_rows"] == ("Too little data" in page) == (headline == "Too little data")


def test_two_right_among_many_small_classes_is_no_want_of_data():
    truth = np.arange(264) % 12
    result = model(y_true=truth, y_pred=np.where(np.arange(264) < 2, truth, (truth + 1) % 12))
    (figures,) = (item["figures"] for item in result["findings"] if item["code"] == "no-skill")
    assert not figures["few_rows"]
