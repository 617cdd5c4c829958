"""Costs by row, and thresholds for one class of many. The oracles try every threshold."""

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn import metrics

from benchmarks import amounts
from benchmarks.simulate import Population
from tests.analysis.test_invariance import as_counted_and_expanded, assert_same
from tests.support import calibrated, evaluate, model, refusal, values

Y, P = calibrated(0, 3000)
AMOUNT, FEE = np.random.default_rng(1).lognormal([[3], [0]], [[1.5], [0.5]], (2, 3000)).round(2)
WEIGHT = np.random.default_rng(2).lognormal(0, 0.5, 3000)


def cost_at(cut, miss, alarm, weight=None, prevalence=None, scores=P):
    losses = np.where(Y, (scores < cut) * miss, (scores >= cut) * alarm)
    weight = np.ones(len(Y)) if weight is None else weight
    if prevalence is None:
        return np.average(losses, weights=weight)
    of_misses, of_alarms = (np.average(losses, weights=weight * side) for side in (Y, 1 - Y))
    return prevalence * of_misses + (1 - prevalence) * of_alarms


@pytest.mark.parametrize(("miss", "alarm"), [(AMOUNT, 3), (40, FEE), (AMOUNT, FEE)])
@pytest.mark.parametrize("given", [{}, {"weight": WEIGHT}, {"prevalence": 0.01}])
def test_the_cost_its_curve_and_the_threshold_follow_each_rows_amount(miss, alarm, given):
    found = model(y_true=Y, y_score=P, cost_fn=miss, cost_fp=alarm, **given)

    def cost(cut):
        return cost_at(cut, miss, alarm, **given)

    stated = (found["at_prevalence"] or found)["metrics"]["expected_cost"]
    assert (stated["value"], stated["no_skill"]) == pytest.approx(
        (cost(0.5), min(cost(0), cost(2)))
    )
    assert cost(found["recommended"]["threshold"]) == pytest.approx(min(map(cost, P[Y == 1])))
    expected = list(map(cost, found["curve"]["thresholds"]))
    assert found["cost_curve"]["cost"] == pytest.approx(expected, rel=1e-5)
    tuned = found["metrics"]["tuned_cost"]
    assert (
        tuned["low"] < cost(found["recommended"]["threshold"]) < tuned["high"] < cost(0) + cost(2)
    )


def test_amounts_leave_the_counts_and_the_verdict_those_of_rows():
    plain, costed = model(y_true=Y, y_score=P), model(y_true=Y, y_score=P, cost_fn=AMOUNT)
    for key in ("outcomes", "paradox", "confusion"):
        assert costed[key] == plain[key]
    assert {key: costed["metrics"][key] for key in plain["metrics"]} == plain["metrics"]


@pytest.mark.parametrize("goal", [{}, {"min_recall": 0.95}, {"prevalence": 0.02}])
def test_a_column_of_one_amount_is_that_cost(goal):
    fixed, by_row = (model(y_true=Y, y_score=P, cost_fn=c, **goal) for c in (9, np.full(3000, 9)))
    assert values(by_row) == pytest.approx(values(fixed))
    assert by_row["recommended"]["threshold"] == fixed["recommended"]["threshold"]


def test_the_model_that_catches_the_large_amounts_is_chosen_though_it_catches_fewer():
    modest, large = np.quantile(AMOUNT, 0.85) > AMOUNT, np.quantile(AMOUNT, 0.35) < AMOUNT
    said = {"many": Y * modest, "large": Y * large}
    by_rows, by_amounts = (
        evaluate(y_true=Y, y_pred=said, cost_fn=c, cost_fp=50)["choice"] for c in (50, AMOUNT)
    )
    assert (by_rows["model"], by_amounts["model"]) == ("many", "large")
    assert by_amounts["placings"][0]["total"] == pytest.approx(AMOUNT @ (Y * ~large))


def test_amounts_follow_counts_and_ignore_the_order_of_rows():
    arrays = {"y_true": Y[:400], "y_score": P[:400].round(1), "cost_fn": AMOUNT[:400].round()}
    counted, expanded = as_counted_and_expanded(arrays, {}, 1 + np.arange(400) % 5)
    assert_same(counted, expanded)
    assert_same(model(**{key: own[::-1] for key, own in arrays.items()}), model(**arrays))


def test_only_rows_that_could_be_missed_need_an_amount():
    table = pd.DataFrame({"y_true": [1, 1, 0], "y_pred": [0, 1, 0], "amount": [30, 5, None]})
    assert values(model(table, cost_fn="amount"))["expected_cost"] == 10
    assert "the cost is missing" in refusal(table, cost_fp="amount")
    assert "'-3' is no cost" in refusal(table.assign(amount=[-3, 1, 1]), cost_fn="amount")
    assert "Did you mean 'amount'" in refusal(table, cost_fn="amuont")


RANDOM = np.random.default_rng(3)
CLASSES = RANDOM.choice(4, 3000, p=[0.6, 0.25, 0.1, 0.05])
SCORES = special.softmax(RANDOM.normal(2 * np.eye(4)[CLASSES]) + np.log([12, 5, 2, 1]), axis=1)
LABELS = (RANDOM.random((3000, 3)) < [0.4, 0.1, 0.03]).astype(int)
LABEL_SCORES = special.expit(RANDOM.normal(2.5 * LABELS - 3))
GOALS = [
    {"cost_fn": 20},
    {"cost_fn": AMOUNT},
    {"min_recall": 0.9, "assure": 0.9},
    {"min_precision": 0.8},
]


def advice_of(result):
    """Without what depends on today's decisions."""
    return {key: result["recommended"][key] for key in ("threshold", "metrics", "outcomes", "goal")}


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize(("truth", "scores"), [(CLASSES, SCORES), (LABELS, LABEL_SCORES)])
def test_one_class_gets_the_advice_of_its_own_binary_task(truth, scores, goal):
    alone = model(
        y_true=truth == 2 if truth.ndim == 1 else truth[:, 2], y_score=scores[:, 2], **goal
    )
    among = model(y_true=truth, y_score=scores, positive=2, **goal)["classes"][2]
    assert_same(advice_of(among), advice_of(alone))


def test_what_a_class_takes_from_the_others_is_what_its_threshold_gives():
    arrays = {"y_true": CLASSES, "y_score": SCORES, "positive": 3}
    chosen = model(**arrays, min_recall=0.9)["classes"][3]
    cut = chosen["recommended"]["threshold"]
    said = np.where(SCORES[:, 3] >= cut, 3, SCORES[:, :3].argmax(axis=1))
    matrix, takeover = metrics.confusion_matrix(CLASSES, said), chosen["takeover"]
    assert takeover["accuracy"] == pytest.approx(np.mean(said == CLASSES))
    assert {item["label"]: (item["rows"], item["recall"]) for item in takeover["classes"]} == {
        str(at): (matrix[at, 3], pytest.approx(matrix[at, at] / matrix[at].sum()))
        for at in range(3)
    }
    assert model(**arrays, threshold=cut)["confusion"]["counts"] == matrix.tolist()


def test_each_label_gets_the_threshold_with_its_best_f1():
    for at, item in enumerate(model(y_true=LABELS, y_score=LABEL_SCORES)["classes"]):
        precision, recall, cuts = metrics.precision_recall_curve(LABELS[:, at], LABEL_SCORES[:, at])
        f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
        assert item["recommended"]["threshold"] == cuts[f1.argmax()]


def test_a_goal_with_no_chosen_label_is_every_labels():
    found = model(y_true=LABELS, y_score=LABEL_SCORES, min_recall=0.9)["classes"]
    for at, item in enumerate(found):
        flagged = LABEL_SCORES[:, at] >= item["recommended"]["threshold"]
        assert 0.9 <= metrics.recall_score(LABELS[:, at], flagged) < 0.93


def test_one_classs_cost_can_be_gated_without_scores():
    said = SCORES.argmax(axis=1)
    cost = np.mean(20 * (CLASSES == 3) * (said != 3) + (CLASSES != 3) * (said == 3))
    report = evaluate(
        y_true=CLASSES, y_pred=said, positive=3, cost_fn=20, require="expected_cost[3]<9"
    )
    assert report["gate"][0]["measured"] == pytest.approx(cost)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"y_score": SCORES, "cost_fn": 5}, "with --positive"),
        ({"y_score": SCORES, "threshold": 0.3}, "with --positive"),
        ({"y_score": SCORES, "positive": 7}, "not one of the classes"),
        ({"y_score": SCORES, "positive": 3, "prevalence": 0.1}, "applies to two classes"),
        ({"y_pred": CLASSES, "positive": 3}, "needs a score for each"),
    ],
)
def test_an_option_that_cannot_apply_to_many_classes_is_refused(options, words):
    assert words in refusal(y_true=CLASSES, **options)


@pytest.mark.slow
@pytest.mark.parametrize("tail", ["Log-normal, 2", "Pareto, 1.5"])
def test_the_costs_interval_holds_the_truth_under_heavy_tails(tail):
    held, different = amounts.rates((tail, Population("good", 0.05, 100)), draws=200)
    assert held >= 0.92
    assert different <= 0.05
