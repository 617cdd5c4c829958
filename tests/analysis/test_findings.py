"""Each finding fires on its fault, says so in words, and is documented."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import special

import reportgen
from benchmarks import study, trained_findings
from benchmarks.coverage import coverage
from benchmarks.false_findings import SCENARIOS, fire_rates
from benchmarks.simulate import Population
from reportgen.analysis.findings import CHECKS
from tests.support import ROOT, calibrated, codes, from_counts, model, saved_as

Y, P = calibrated(0, separation=3.5)
SOUND = {"y_true": Y, "y_score": P}
REGION = np.array(["north", "south"])[np.arange(len(Y)) % 2]


def splits(test_ids, test_scores):
    table = pd.DataFrame({"id": np.arange(len(Y)), "truth": Y, "score": P})
    return {"dataset": {"test": table.assign(id=test_ids, score=test_scores), "train": table}}


def history(*powers):
    return [reportgen.evaluate(y_true=Y, y_score=P**power) for power in powers]


NEW_IDS, FOLD = np.arange(len(Y)) + len(Y), np.arange(len(Y)) % 5
FAULTS = {
    "train-test-overlap": (splits(np.r_[:500, NEW_IDS[500:]], P), "500"),
    "dataset-drop": (splits(NEW_IDS, np.where(FOLD, P, P[::-1])), "train"),
    "pooling-misleads": (SOUND | {"y_score": (P + FOLD) / 5, "fold": FOLD}, "folds"),
    "uneven-runs": (
        {
            "y_true": np.tile(Y, 3),
            "y_score": np.r_[P, P**1.1, 0 * P],
            "run": np.repeat([1, 2, 3], len(Y)),
        },
        "1 of its 3 runs is not fit to ship",
    ),
    "accuracy-paradox": (from_counts([[9900, 0], [100, 0]]), "finds 0 of 100"),
    "no-skill": (from_counts([[250, 250], [250, 250]]), "No better than guessing"),
    "never-predicted": (from_counts([[50, 0, 0], [0, 50, 0], [40, 0, 0]]), "40 of ‘2’"),
    "weak-class": (from_counts([[500, 0], [400, 100]]), "100 of 500"),
    "threshold-too-strict": (SOUND | {"threshold": 0.999}, "No retraining is needed"),
    "threshold-too-lax": (SOUND | {"threshold": 1e-5}, "calls far too many rows ‘1’"),
    "slight-skill": (from_counts([[2700, 2300], [2300, 2700]]), "Barely better than guessing"),
    "roc-optimistic": (from_counts([[9790, 110], [10, 90]]), "110 of 200 alarms are false"),
    "few-examples": (from_counts([[990, 0], [2, 8]]), "about 10,000 rows"),
    "scores-inverted": (SOUND | {"y_score": 1 - P}, "point the wrong way"),
    "too-good": (from_counts([[500, 0], [0, 500]]), "leakage"),
    "miscalibrated": (SOUND | {"y_score": special.expit(2 * special.logit(P))}, "overconfident"),
    "costlier-than-constant": (SOUND | {"cost_fp": 500}, "costs more than no model"),
    "prevalence-shift": (
        from_counts([[900, 100], [100, 900]]) | {"prevalence": 0.01},
        "8.3% of alarms",
    ),
    "regression": (
        SOUND | {"y_score": P**4, "baseline": pd.DataFrame({"truth": Y, "score": P})},
        "down from",
    ),
    "slow-slide": (
        SOUND | {"y_score": P**8, "history": history(1, 2, 3, 4, 5, 6, 7)},
        "sliding since",
    ),
    "slice-ranking": (
        SOUND | {"y_score": np.where(REGION == "south", P[::-1], P), "slice": {"region": REGION}},
        "rank poorly in region = south",
    ),
    "weak-subgroup": (
        SOUND
        | {"y_score": np.where(REGION == "south", P / 1.9, P), "discover": {"region": REGION}},
        "misses more ‘1’ rows where region = south",
    ),
    "invalid-answers": (
        {"y_true": Y, "y_pred": np.where(FOLD, (P > 0.5).astype(int).astype(str), "I cannot say")},
        "no class was guessed",
    ),
    "rare-class-handed-over": (
        {"y_true": Y, "y_pred": np.where(P > 0.1, "human", "0"), "abstain": "human"},
        "is often left to a person",
    ),
    "decay": (SOUND | {"y_score": P * (1 - FOLD / 8.2), "time": FOLD}, "Recall falls from"),
    "slice-gap": (
        SOUND | {"y_score": np.where(REGION == "south", P / 1.9, P), "slice": {"region": REGION}},
        "does worse on region = south",
    ),
}


@cache
def faulty(code):
    """The report on that fault, which several tests read."""
    return reportgen.evaluate(**FAULTS[code][0])


def test_a_sound_model_has_no_finding():
    test, train = splits(NEW_IDS, P)["dataset"].values()
    same = pd.concat([test.assign(split="test"), train.assign(split="train")])
    same = same.assign(
        region=np.tile(REGION, 2), day=np.arange(2 * len(Y)) % 7, fold=np.tile(FOLD, 2)
    )
    result = model(
        same,
        slice="region",
        discover=True,
        time="day",
        cost_fn=1,
        prevalence=0.1,
        baseline=same,
        history=history(1, 1),
    )
    # These are listed only with undecided rows, or with runs.
    unlisted = {"invalid-answers", "rare-class-handed-over", "uneven-runs"}
    assert result["checks"] == dict.fromkeys(CHECKS.keys() - unlisted, "passed")


@pytest.mark.parametrize("code", CHECKS)
def test_a_fault_is_found_and_explained(code):
    report, (_, words) = faulty(code), FAULTS[code]
    assert code in codes(report.to_dict()["models"][0])
    assert words in report.save("a.md").read_text("utf-8")
    assert f"### {code}\n" in (ROOT / "docs" / "findings.md").read_text("utf-8")


def test_the_headline_is_the_worst_finding_even_at_low_risk():
    report = reportgen.evaluate(**from_counts([[250, 250], [250, 250]]))
    assert repr(report).startswith("model: No better than guessing\n  Accuracy-paradox risk: low")


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        (from_counts([[50, 450], [450, 50]]), "Worse than guessing"),
        (
            SOUND | {"group": np.where(Y, 0, np.arange(len(Y)) % 90 + 1)},
            "equivalent of 1 independent",
        ),
        (
            {"y_true": Y, "y_pred": P > 0.5, "weight": np.where(Y, 1, 30)},
            "by weight most alarms are false",
        ),
        ({"y_true": np.c_[Y, Y, Y], "y_score": np.c_[P, P, 1 - P]}, "for ‘2’ point the wrong way"),
        ({"y_true": np.c_[Y, Y], "y_pred": np.c_[Y, REGION == "south"]}, "guessing on ‘1’"),
        (
            {"y_true": [1] * 50 + [0], "y_pred": [1] * 50 + [0], "weight": [20] * 50 + [1]},
            "Too little data",  # a heavy ‘0’ may have gone unseen
        ),
    ],
)
def test_the_words_fit_an_awkward_case(arrays, words):
    assert words in reportgen.evaluate(**arrays).save("a.md").read_text("utf-8")


def test_a_model_that_knows_only_the_class_shares_scores_the_no_skill_levels():
    truth = np.repeat([0, 1, 2], [800, 150, 50])
    metrics = model(y_true=truth, y_score=np.tile([0.8, 0.15, 0.05], (1000, 1)))["metrics"]
    for key, estimate in metrics.items():
        # Precision is undefined for a class that is never predicted. The others have no such level.
        if not key.startswith(("precision", "invalid", "decided")):
            assert estimate["value"] == pytest.approx(estimate["no_skill"]), key


def test_small_minorities_are_judged_together():
    counts = np.zeros((7, 7), dtype=int)
    counts[:, 0] = [500, 3, 3, 3, 3, 3, 3]
    verdict = model(**from_counts(counts))["paradox"]
    assert (verdict["risk"], verdict["minority"]["rows"]) == ("high", 18)


@pytest.mark.slow
@pytest.mark.parametrize(
    "population",
    [
        Population("near-perfect", 0.02, 10),
        Population("wide positives", 0.05, 30),
        Population("tied", 0.5, 1000),
        Population("good", 0.05, 30, "oversampled"),
        Population("good", 0.05, 30, "grouped"),
    ],
    ids=repr,
)
def test_intervals_hold_the_truth(population):
    shares = coverage(population, 1000).values()
    assert min(shares) >= 0.92
    assert population.positives < 1000 or max(shares) <= 0.97


@pytest.mark.slow
def test_findings_seldom_fire_on_a_sound_model():
    name = next(name for name in SCENARIOS if "200 rows" in name)
    assert max(fire_rates(name, 150).values(), default=0) <= 0.05


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "3 runs, much luck, 30 positives in 600",
        "10 runs, some luck, 100 positives in 2,000",
        "5 folds, 100 positives in 2,000",
    ],
)
def test_intervals_over_runs_and_folds_hold_the_truth(name):
    assert study.rate(name, 500) >= study.LEAST_COVERAGE


@pytest.mark.slow
def test_lucky_seeds_are_seldom_called_a_better_model():
    assert study.rate("Equal models, 3 seeds, much luck, 1,000 positives in 2,000", 200) <= 0.05


@pytest.mark.parametrize(
    ("code", "options", "words"),
    [
        (
            "invalid-answers",
            {
                "y_true": Y,
                "y_pred": np.where(np.arange(len(Y)) < 3, "I cannot say", (P > 0.5) * 1),
                "classes": [0, 1],
            },
            "too few to change",
        ),
        (
            "dataset-drop",
            {
                "dataset": {
                    name: {
                        "m": pd.DataFrame(
                            dict(
                                zip(
                                    ("truth", "score"),
                                    calibrated(seed, 20_000, 0.5, gap),
                                    strict=True,
                                )
                            )
                        )
                    }
                    for seed, (name, gap) in enumerate({"test": 2.0, "train": 2.2}.items())
                }
            },
            "So small a fall is usual",
        ),
    ],
)
def test_what_is_true_but_small_is_a_remark(code, options, words):
    report = reportgen.evaluate(**options)
    (result,) = report.to_dict()["models"]
    assert code in [item["code"] for item in result["remarks"]] and code not in codes(result)
    assert words in saved_as(report, "html") and words not in repr(report)


@pytest.mark.slow
@pytest.mark.parametrize(
    "scenario",
    [
        ("boosting", (0.9, 0.1), 1.3, 1),
        ("forest", (0.6, 0.4), 0.7, 1),
        ("logistic", (0.5, 0.25, 0.15, 0.1), 1.3, 1),
    ],
)
def test_a_trained_model_is_left_alone_until_it_is_broken(scenario):
    sample, random = next(trained_findings.samples(*scenario)), np.random.default_rng(0)
    for name, evaluate in trained_findings.SOUND.items():
        if name.startswith("Calibrated"):
            assert set(codes(evaluate(sample))) <= trained_findings.OF_ITS_ERRORS, name
    for name in ("Log-odds twice as large", "Blind in half of that region", "Scores reversed"):
        code, evaluate = trained_findings.FAULTS[name]
        assert code in codes(evaluate(sample, random)), name
