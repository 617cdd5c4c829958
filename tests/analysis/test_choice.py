"""Which model to ship, at what threshold, and how sure that is."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn import metrics

import reportgen
from benchmarks import choices
from reportgen.analysis.inference.several import tukey_adjust
from tests.support import (
    calibrated,
    evaluate,
    from_counts,
    leaves,
    model,
    refusal,
    run,
    values,
)

Y, GOOD = calibrated(0, rows=2000, base_rate=0.1, separation=2.5)
NOISE = np.random.default_rng(1).normal(size=(12, 2000))


def blurred(amount, at=0):
    return special.expit(special.logit(GOOD) + amount * NOISE[at])


def choice(scores, **options):
    return evaluate(y_true=Y, y_score=scores, **options)["choice"]


def placings(found):
    return {item["name"]: item for item in found["placings"]}


@pytest.mark.parametrize("count", [3, 7])
def test_the_best_is_named_wherever_it_comes_with_those_that_are_tied(count):
    scores = {f"poor {at}": blurred(3, at) for at in range(count - 2)}
    scores |= {"twin": blurred(0.1, 11), "good": GOOD}
    areas = {name: metrics.average_precision_score(Y, s) for name, s in scores.items()}
    best, second = sorted(areas, key=areas.get)[:-3:-1]

    report = reportgen.evaluate(y_true=Y, y_score=scores)

    found = report.to_dict()["choice"]
    assert (found["model"], found["metric"], found["tied_with"]) == (
        best,
        "average_precision",
        [second],
    )
    behind = {name: p["behind"]["value"] for name, p in placings(found).items() if name != best}
    assert behind == pytest.approx({name: areas[name] - areas[best] for name in behind})
    assert len(behind) == count - 1
    assert repr(report).startswith(f"Choose {best}, though it is tied with ‘{second}’.")
    assert leaves(choice(dict(reversed(scores.items())))) == pytest.approx(leaves(found))


def test_the_comparisons_agree_with_the_choice():
    report = evaluate(y_true=Y, y_score={"a": blurred(5), "b": blurred(0.6, 1), "c": GOOD})
    by_name = placings(report["choice"])
    for item in report["comparisons"]:
        if item["primary"] and item["model"] == "c":
            assert item["p_adjusted"] == by_name[item["against"]]["p_adjusted"]
    assert sum(item["primary"] for item in report["comparisons"]) == 3


@pytest.mark.parametrize("models", [3, 5, 40])
@pytest.mark.parametrize("p_value", [0.2, 0.01, 1e-5])
def test_the_allowance_for_many_models_is_tukeys(p_value, models):
    width = 2**0.5 * stats.norm.isf(p_value / 2)
    expected = stats.studentized_range.sf(width, models, np.inf)
    assert tukey_adjust(p_value, models) == pytest.approx(expected, rel=1e-5)


def test_the_primary_metric_is_tested_by_itself():
    report = evaluate(y_true=Y, y_score={"a": GOOD, "b": blurred(0.9)}, rank_by="roc_auc")
    (item,) = (item for item in report["comparisons"] if item["primary"])
    assert item["metric"] == "roc_auc"
    assert item["p_value"] <= item["p_adjusted"] < 3 * item["p_value"]


def test_a_metric_and_its_complement_count_once():
    found = evaluate(y_true=Y, y_score={"a": GOOD, "b": GOOD**1.3})["comparisons"]
    by_key = {item["metric"]: item for item in found}
    assert by_key["recall"]["p_adjusted"] == by_key["false_negative_rate"]["p_adjusted"]
    assert by_key["recall"]["p_adjusted"] <= 14 * by_key["recall"]["p_value"]


def test_no_difference_leaves_the_possible_range():
    report = evaluate(y_true=[1, 1, 0, 0, 0], y_pred={"a": [1, 1, 1, 0, 0], "b": [0, 0, 1, 1, 0]})
    for item in report["comparisons"]:
        info = report["metric_info"][item["metric"]]
        widest = info["highest"] - info["lowest"]
        assert -widest <= item["difference"]["low"] <= item["difference"]["high"] <= widest
    assert min(item["difference"]["low"] for item in report["comparisons"]) == -2


def test_too_close_to_call_says_what_could_hide_and_what_would_settle_it():
    def primary(times):
        scores = {"a": np.tile(blurred(0.6, 3), times), "b": np.tile(blurred(0.6, 2), times)}
        found = evaluate(y_true=np.tile(Y, times), y_score=scores, flat=True)["comparisons"]
        return next(item for item in found if item["primary"])

    once = primary(1)
    assert once["unsettled"]["possible_loss"] == -once["difference"]["low"]
    enough = primary(1 + round(once["unsettled"]["more_rows"] / len(Y)))["difference"]
    # A gap is found four times in five at 2.8 standard errors.
    standard_error = (enough["high"] - enough["low"]) / 2 / 1.96
    assert once["unsettled"]["gap"] / standard_error == pytest.approx(2.8, rel=0.2)


SEPARATING = np.where(Y, 0.41, 0.3) + NOISE[0] / 1000


def test_with_costs_each_model_is_judged_at_its_own_threshold():
    scores = {"poor": blurred(2), "timid": SEPARATING}
    report = evaluate(y_true=Y, y_score=scores, cost_fn=20)
    found, timid = report["choice"], report["models"][1]
    assert (found["model"], found["metric"], found["tied_with"]) == ("timid", "tuned_cost", [])
    assert 0.31 < found["point"]["threshold"] < 0.41
    assert timid["metrics"]["tuned_cost"] == timid["recommended"]["metrics"]["expected_cost"]
    own = placings(found)["timid"]
    assert own["total_today"] == pytest.approx(20 * Y.sum())
    assert own["total"] == pytest.approx(20 * timid["recommended"]["outcomes"]["missed"])


def test_with_a_base_rate_the_tuned_cost_is_at_that_base_rate():
    result = model(y_true=Y, y_score=GOOD, cost_fn=20, prevalence=0.01)
    there = values(result["recommended"])
    expected = 0.01 * 20 * (1 - there["recall"]) + 0.99 * (1 - there["specificity"])
    assert values(result)["tuned_cost"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("goal", "key"),
    [
        ({"min_recall": 0.8}, "precision"),
        ({"min_precision": 0.8}, "recall"),
        ({"beta": 2}, "f_beta"),
    ],
)
def test_with_a_target_the_aim_decides(goal, key):
    report = evaluate(y_true=Y, y_score={"poor": blurred(2), "good": GOOD / 10}, **goal)
    good = report["models"][1]
    assert (report["choice"]["model"], report["choice"]["metric"]) == ("good", f"tuned_{key}")
    assert good["metrics"][f"tuned_{key}"] == good["recommended"]["metrics"][key]


def test_tuned_figures_follow_runs_and_many_models():
    def runs(amount):
        rows = {"id": np.arange(2000), "y_true": Y}
        return pd.concat(
            pd.DataFrame(rows | {"seed": s, "y_score": blurred(amount, s)}) for s in (1, 2)
        )

    report = evaluate({f"m{amount}": runs(amount) for amount in (5, 4, 3, 0.1, 6)}, cost_fn=9)
    each = [model(y_true=Y, y_score=blurred(0.1, seed), cost_fn=9) for seed in (1, 2)]
    assert report["choice"]["model"] == "m0.1"
    assert values(report["models"][3])["tuned_cost"] == pytest.approx(
        np.mean([values(item)["tuned_cost"] for item in each])
    )
    assert all(item["behind"]["value"] > 0 for item in report["choice"]["placings"][1:])


def test_a_good_ranking_behind_a_bad_threshold_is_chosen_with_a_better_one():
    found = choice({"poor": blurred(3), "timid": GOOD / 3})
    assert (found["model"], found["point"]["goal"]["aim"]) == ("timid", "f-score")
    assert found["weakness"] == "miscalibrated"


@pytest.mark.parametrize(
    ("arrays", "why"),
    [
        ({"y_score": {"a": special.expit(NOISE[0]), "b": special.expit(NOISE[1])}}, "no-skill"),
        ({"y_pred": {"a": GOOD > 0.97, "b": GOOD > 0.99}}, "accuracy-paradox"),
        (
            {
                "y_score": {"a": blurred(5), "b": blurred(6)},
                "min_recall": 0.9,
                "min_precision": 0.9,
            },
            "misses-target",
        ),
        ({"y_score": {"a": blurred(9), "b": blurred(8)}, "cost_fp": 500}, "no-saving"),
    ],
)
def test_none_is_fit(arrays, why):
    report = reportgen.evaluate(y_true=Y, **arrays)
    found = report.to_dict()["choice"]
    assert (found["model"], found["placings"][0]["unfit"]) == (None, why)
    assert repr(report).startswith("No model is fit to ship")


def test_a_model_that_is_not_fit_is_passed_over_in_the_open():
    strict, fair = (
        from_counts(c)["y_pred"] for c in ([[900, 0], [70, 30]], [[800, 100], [10, 90]])
    )
    truth = from_counts([[900, 0], [70, 30]])["y_true"]
    report = reportgen.evaluate(y_true=truth, y_pred={"a": strict, "b": fair}, rank_by="accuracy")
    assert report.to_dict()["choice"]["model"] == "b"
    assert "‘a’ scores higher, but is not fit" in " ".join(repr(report).split())


@pytest.mark.parametrize("threshold", [{"a": 0.2}, ["0.5", "a=0.2"], "a=0.2"])
def test_a_threshold_for_one_model(threshold):
    report = evaluate(y_true=Y, y_score={"a": GOOD, "b": GOOD}, threshold=threshold)
    assert [item["threshold"] for item in report["models"]] == [0.2, 0.5]
    assert values(report["models"][0])["recall"] == metrics.recall_score(Y, GOOD >= 0.2)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"threshold": {"aa": 0.2}}, "Did you mean 'a'"),
        ({"threshold": "a=high"}, "NAME=NUMBER"),
        ({"threshold": {"a": 2}}, "from 0 to 1"),
        ({"rank_by": "nonsense"}, "no metric to rank by"),
        ({"assure": 0.95}, "--min-recall"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(options, words):
    assert words in refusal(y_true=Y, y_score={"a": GOOD, "b": GOOD}, **options)


def test_a_metric_that_cannot_decide_is_refused_as_a_flag():
    pd.DataFrame({"y_true": Y, "a": GOOD > 0.5, "b": GOOD > 0.3}).to_csv("a.csv", index=False)
    result = run("report a.csv --model a --model b --rank-by roc_auc")
    assert (result.exit_code, "not measured here" in result.stderr) == (2, True)


# One threshold, one set of counts


@pytest.mark.parametrize("goal", [{"cost_fn": 30}, {"min_recall": 0.9}, {}])
def test_the_counts_beside_a_threshold_are_what_it_gives(goal):
    result = model(y_true=Y, y_score=GOOD, **goal)
    for point in [result["recommended"]] if goal else result["menu"]:
        gained = (float(point["threshold_text"]) <= GOOD).astype(int) - (GOOD >= 0.5)
        assert (point["more_caught"], point["more_false_alarms"]) == (gained @ Y, gained @ (1 - Y))


def test_an_assured_recall_is_the_order_statistics_bound():
    positives = np.sort(GOOD[Y == 1])
    spare = next(k for k in range(99) if stats.binom.cdf(k + 1, len(positives), 0.1) > 0.05)
    point = model(y_true=Y, y_score=GOOD, min_recall=0.9, assure=0.95)["recommended"]
    assert (point["reachable"], point["outcomes_here"]["missed"]) == (True, spare)


def test_too_few_positives_to_assure_says_how_many_it_takes():
    report = reportgen.evaluate(y_true=Y[:200], y_score=GOOD[:200], min_recall=0.9, assure=0.95)
    point = report.to_dict()["models"][0]["recommended"]
    assert (point["reachable"], point["positives_needed"]) == (False, 29)  # 0.9 ** 29 < 0.05
    assert "about 29 ‘1’ rows" in " ".join(repr(report).split())


def test_too_few_alarms_to_assure_a_precision_names_enough_positives():
    def point(times):
        arrays = {"y_true": np.tile(Y[:300], times), "y_score": np.tile(GOOD[:300], times)}
        return model(**arrays, min_precision=0.9, assure=0.95, flat=True)["recommended"]

    needed = point(1)["positives_needed"]
    assert point(int(np.ceil(1.5 * needed / Y[:300].sum())))["reachable"]


@pytest.mark.parametrize("name", [n for n in choices.ASSURED if "100 pos" in n or "grouped" in n])
@pytest.mark.slow
def test_an_assured_target_is_seldom_missed(name):
    short, given = choices.rates(("assured", name), 200)
    assert short > 0.35 if "not assured" in name else short <= 0.05
    assert given > 0.7


@pytest.mark.parametrize("name", [next(iter(choices.CHOICES)), *list(choices.CHOICES)[2:]])
@pytest.mark.slow
def test_equal_models_are_seldom_called_different_and_a_loss_is_found(name):
    draws = 400
    noise = 2 * (0.05 * 0.95 / draws) ** 0.5  # of the simulation itself
    assert choices.rates(("equal", name), draws)[0] <= choices.MOST_FALSE + noise
    _, ours, plain = choices.rates(("unequal", name), 200)
    assert ours >= choices.LEAST_OF_PLAIN_POWER * plain > 0.3
