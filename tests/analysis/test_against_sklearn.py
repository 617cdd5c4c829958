"""Every metric agrees with scikit-learn wherever both define a value."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats
from sklearn import metrics as sk
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from reportgen.analysis.metrics.registry import STANDARD
from tests.support import calibrated, model, slow, values

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:sklearn")
BETAS = {"f1": 1, "f2": 2, "f0_5": 0.5}
samples = st.tuples(st.integers(0, 10**6), st.integers(8, 150), st.booleans())


def sampled(*strategies):
    """Hypothesis's `given`, with a few examples in `make test` and all in `make test-slow`."""

    def decorate(check):
        @pytest.mark.parametrize("examples", [12, slow(60)])
        def test(examples):
            settings(max_examples=examples)(given(*strategies)(check))()

        return test

    return decorate


def start(sample):
    seed, rows, weighted = sample
    random = np.random.default_rng(seed)
    return random, rows, random.lognormal(size=rows) if weighted else None


def by_decisions(truth, predicted, **how):
    return {
        "precision": sk.precision_score(truth, predicted, **how),
        "recall": sk.recall_score(truth, predicted, **how),
        "jaccard": sk.jaccard_score(truth, predicted, **how | {"zero_division": 0}),
    } | {key: sk.fbeta_score(truth, predicted, beta=beta, **how) for key, beta in BETAS.items()}


def overall(truth, predicted, weights):
    return {
        "accuracy": sk.accuracy_score(truth, predicted, sample_weight=weights),
        "balanced_accuracy": sk.balanced_accuracy_score(truth, predicted, sample_weight=weights),
        "mcc": sk.matthews_corrcoef(truth, predicted, sample_weight=weights),
        "kappa": sk.cohen_kappa_score(truth, predicted, sample_weight=weights),
        "invalid_rate": 0,  # every answer here is a class
        "decided_rate": 1,
        "decided_accuracy": sk.accuracy_score(truth, predicted, sample_weight=weights),
    }


def averages(truth, predicted, one_hot, scores, weights):
    expected = {}
    for how in ("macro", "micro", "weighted"):
        common = {"average": how, "sample_weight": weights}
        of_average = by_decisions(truth, predicted, zero_division=0, **common)
        of_average["roc_auc"] = sk.roc_auc_score(one_hot, scores, **common)
        of_average["average_precision"] = sk.average_precision_score(one_hot, scores, **common)
        expected |= {f"{key}_{how}": value for key, value in of_average.items()}
    return expected


@sampled(samples, st.sampled_from([1, 2, 12]), st.sampled_from([0.1, 0.5, 0.9]))
def test_binary(sample, digits, base_rate):
    random, rows, weights = start(sample)
    truth = np.append([0, 1], random.random(rows - 2) < base_rate)
    scores = special.expit(random.normal(truth - 0.5, 1.5)).round(digits)
    flagged = (scores >= 0.5).astype(int)
    common = {"sample_weight": weights, "zero_division": np.nan}
    expected = by_decisions(truth, flagged, **common) | overall(truth, flagged, weights)
    expected |= {
        "specificity": sk.recall_score(truth, flagged, pos_label=0, **common),
        "npv": sk.precision_score(truth, flagged, pos_label=0, **common),
        "roc_auc": sk.roc_auc_score(truth, scores, sample_weight=weights),
        "average_precision": sk.average_precision_score(truth, scores, sample_weight=weights),
        "brier": sk.brier_score_loss(truth, scores, sample_weight=weights),
        "log_loss": sk.log_loss(truth, scores, sample_weight=weights),
    }
    expected["false_positive_rate"] = 1 - expected["specificity"]
    expected["false_negative_rate"] = 1 - expected["recall"]
    expected["selection_rate"] = np.average(flagged, weights=weights)
    expected["gini"] = 2 * expected["roc_auc"] - 1
    alarm_rates, recalls, _ = sk.roc_curve(truth, scores, sample_weight=weights)
    expected["ks"] = max(recalls - alarm_rates)
    assert expected.keys() == {metric.key for metric in STANDARD if metric.binary}

    result = model(y_true=truth, y_score=scores, weight=weights)

    expected = {key: None if np.isnan(value) else value for key, value in expected.items()}
    assert values(result) == pytest.approx(expected, abs=1e-9)
    assert result["confusion"]["counts"] == sk.confusion_matrix(truth, flagged).tolist()
    for estimate in result["metrics"].values():
        if estimate["value"] is not None:
            assert estimate["low"] <= estimate["value"] <= estimate["high"]
            assert estimate["low"] < estimate["high"]


@sampled(samples, st.integers(3, 6))
def test_multiclass(sample, classes):
    random, rows, weights = start(sample)
    shares = random.dirichlet(np.ones(classes))
    truth = np.append(np.arange(classes), random.choice(classes, rows - classes, p=shares))
    one_hot = np.eye(classes)[truth]
    scores = special.softmax(random.normal(one_hot + np.log(shares)), axis=1)
    predicted = scores.argmax(axis=1)
    expected = overall(truth, predicted, weights) | {
        "log_loss": sk.log_loss(truth, scores, sample_weight=weights),
        "brier": sk.brier_score_loss(truth, scores, sample_weight=weights, scale_by_half=False),
    }
    expected |= averages(truth, predicted, one_hot, scores, weights)
    expected |= {
        f"top_{k}_accuracy": sk.top_k_accuracy_score(truth, scores, k=k, sample_weight=weights)
        for k in (3, 5)
        if classes > k
    }

    result = model(y_true=truth, y_score=scores, weight=weights)

    assert values(result) == pytest.approx(expected, abs=1e-9)


@sampled(samples)
def test_a_class_that_is_only_predicted_counts_in_macro_averages(sample):
    random, rows, weights = start(sample)
    truth = np.append([0, 1, 2], random.integers(0, 3, rows - 3))
    predicted = np.append([0, 1, 2, 3], random.integers(0, 5, rows - 4))
    expected = overall(truth, predicted, weights)
    macro = by_decisions(truth, predicted, average="macro", zero_division=0, sample_weight=weights)
    expected |= {f"{key}_macro": value for key, value in macro.items()}

    found = values(model(y_true=truth, y_pred=predicted, weight=weights))

    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-9)


@sampled(samples, st.integers(2, 5))
def test_multilabel(sample, labels):
    random, rows, weights = start(sample)
    truth = np.vstack([np.ones(labels), np.zeros(labels), random.random((rows - 2, labels)) < 0.3])
    scores = special.expit(random.normal(truth - 1)).round(2)
    predicted = (scores >= 0.5).astype(int)
    expected = averages(truth, predicted, truth, scores, weights) | {
        "accuracy": sk.accuracy_score(truth, predicted, sample_weight=weights),
        "hamming_loss": sk.hamming_loss(truth, predicted, sample_weight=weights),
    }
    if not predicted.any():
        expected["precision_micro"] = None

    assert values(model(y_true=truth, y_score=scores, weight=weights)) == pytest.approx(
        expected, abs=1e-9
    )


def test_the_standard_error_is_delongs():
    truth, scores = calibrated(1, rows=300)
    scores = scores.round(2)
    wins = np.sign(scores[truth == 1][:, None] - scores[truth == 0]) / 2 + 0.5
    variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))

    area = model(y_true=truth, y_score=scores)["metrics"]["roc_auc"]

    assert area["standard_error"] == pytest.approx(variance**0.5, abs=1e-12)


def test_proportions_take_wilsons_interval():
    truth, scores = calibrated(2)
    caught = int(((scores >= 0.5) & (truth == 1)).sum())
    expected = stats.binomtest(caught, truth.sum()).proportion_ci(method="wilson")

    recall = model(y_true=truth, y_score=scores)["metrics"]["recall"]

    assert (recall["low"], recall["high"]) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("weighted", [False, True])
def test_calibration_slope_and_brier_parts(weighted):
    truth, scores = calibrated(3)
    scores = special.expit(1.5 * special.logit(scores) + 0.4).clip(1e-6, 1 - 1e-6).round(6)
    weights = np.random.default_rng(0).lognormal(size=len(truth)) if weighted else None
    fit = LogisticRegression(C=np.inf, tol=1e-12, solver="newton-cholesky")
    fit.fit(special.logit(scores)[:, None], truth, weights)
    isotonic = IsotonicRegression().fit(scores, truth, weights).predict(scores)
    brier, best = (sk.brier_score_loss(truth, p, sample_weight=weights) for p in (scores, isotonic))

    result = model(y_true=truth, y_score=scores, weight=weights)["calibration"]

    assert values(result)["slope"] == pytest.approx(fit.coef_[0, 0], abs=1e-7)
    shifted = special.expit(special.logit(scores) + values(result)["intercept"])
    assert np.average(shifted - truth, weights=weights) == pytest.approx(0, abs=1e-9)
    parts = result["brier_parts"]
    assert parts["miscalibration"] == pytest.approx(brier - best, abs=1e-9)
    assert parts["uncertainty"] - parts["discrimination"] == pytest.approx(best, abs=1e-9)
    assert sum(item["rows"] for item in result["bins"]) == len(truth)


def test_a_thinned_curve_is_exact_at_its_points_and_keeps_its_area():
    truth, scores = calibrated(4, rows=100_000, base_rate=0.05)

    curve = model(y_true=truth, y_score=scores)["curve"]

    assert len(curve["thresholds"]) < 350
    assert curve["caught"] == [int(truth[scores >= cut].sum()) for cut in curve["thresholds"]]
    area = sk.auc([0, *curve["false_positive_rate"]], [0, *curve["recall"]])
    assert area == pytest.approx(sk.roc_auc_score(truth, scores), abs=1e-3)
    assert int((scores >= 0.5).sum()) in np.add(curve["caught"], curve["false_alarms"])
