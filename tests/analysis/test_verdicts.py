"""Verdicts, findings and intervals outside the textbook case."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.metrics import f1_score

import reportgen
from benchmarks import false_findings, long_tails
from reportgen.analysis.diagnostics.paradox import judge
from reportgen.analysis.inference.design import Design
from reportgen.analysis.inference.influence import Cells
from reportgen.analysis.metrics.averaging.jackknife import Jackknife
from reportgen.analysis.metrics.formulas import FScore
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from tests.support import calibrated, codes, evaluate, from_counts, leaves, model, run, slow

Y, P = calibrated(0, separation=2.5)
DESIGNS = {
    "plain": {},
    "weighted": {"weight": 1 + np.arange(len(Y)) % 3},
    "grouped": {"group": np.arange(len(Y)) // 2},
}


def finding(result, code):
    return next((item for item in result["findings"] if item["code"] == code), None)


def severity(result, code):
    return (finding(result, code) or {}).get("severity")


def page(format="md", **arrays):
    return reportgen.evaluate(**arrays).save(f"a.{format}").read_text("utf-8")


def test_a_model_that_flags_80_percent_of_all_rows_does_not_pass():
    pd.DataFrame(from_counts([[19800, 80000], [4, 196]])).to_csv("a.csv", index=False)
    result = run("check a.csv")
    assert result.exit_code == 1
    assert "threshold-too-lax" in result.output


@pytest.mark.parametrize(
    ("counts", "options", "expected"),
    [
        ([[4000, 6000], [1, 199]], {}, "critical"),
        ([[199, 1], [6000, 4000]], {}, "critical"),  # the same, with the labels swapped
        ([[5500, 4500], [1, 199]], {}, "warning"),
        ([[8000, 2000], [1, 199]], {}, None),
        ([[400, 600], [5, 995]], {}, None),  # no class is rare
        ([[400, 600], [5, 995]], {"prevalence": 0.01}, "critical"),
        ([[4000, 6000], [1, 199]], {"cost_fn": 500}, None),  # cheaper than any constant answer
        ([[4000, 6000], [1, 199]], {"cost_fn": 2}, "critical"),
        ([[0, 9900], [0, 100]], {}, None),  # it has no skill for a threshold to waste
    ],
)
def test_a_flood_of_alarms_is_found_unless_the_costs_call_for_it(counts, options, expected):
    assert severity(model(**from_counts(counts), **options), "threshold-too-lax") == expected


def test_a_target_can_call_for_a_flood():
    weak = dict(zip(("y_true", "y_score"), calibrated(1, separation=1), strict=True))
    threshold = model(**weak, min_recall=0.95)["recommended"]["threshold"]
    assert severity(model(**weak, threshold=threshold), "threshold-too-lax") == "critical"
    assert "threshold-too-lax" not in codes(model(**weak, threshold=threshold, min_recall=0.95))


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(
    ("code", "cut"), [("threshold-too-strict", 0.98), ("threshold-too-lax", 0.005)]
)
def test_a_threshold_finding_speaks_of_the_rare_class_whichever_is_positive(code, cut, design):
    caught = []
    for truth, scores, threshold, rare in ((Y, P, cut, 1), (1 - Y, 1 - P, 1 - cut, 0)):
        result = model(y_true=truth, y_score=scores, threshold=threshold, **DESIGNS[design])
        figures = finding(result, code)["figures"]
        now, then = ((scores >= t) == rare for t in (threshold, float(figures["threshold_text"])))
        assert figures["label"] == str(rare)
        assert (figures["rows"], figures["caught"]) == (Y.sum(), now[Y == 1].sum())
        assert figures["more_caught"] == then[Y == 1].sum() - now[Y == 1].sum()
        assert figures["more_false_alarms"] == then[Y == 0].sum() - now[Y == 0].sum()
        caught.append(figures["more_caught"])
    assert caught[0] == caught[1]


def test_costs_choose_the_threshold_for_rare_negatives_too():
    result = model(y_true=1 - Y, y_score=1 - P, cost_fp=30)
    figures = finding(result, "threshold-too-strict")["figures"]
    assert (figures["label"], figures["threshold"]) == ("0", result["recommended"]["threshold"])


@pytest.mark.parametrize("goal", [{"min_recall": 0.995}, {"cost_fn": 500}])
def test_a_ranking_is_not_called_wasted_when_the_remedy_flags_nearly_everyone(goal):
    truth, scores = calibrated(1, separation=1)
    result = model(y_true=truth, y_score=scores, **goal)
    assert result["recommended"]["outcomes_here"]["false_alarms"] > 0.8 * (truth == 0).sum()
    assert "threshold-too-strict" not in codes(result)
    assert "threshold-too-strict" in codes(model(y_true=truth, y_score=scores, min_recall=0.6))


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        (from_counts([[55, 45], [0, 9900]]), "they are the recall and precision of ‘0’"),
        (from_counts([[90, 10], [110, 9790]]), "Most ‘0’ answers are wrong"),
        (from_counts([[85, 15], [5, 9895]]), "Quote specificity and NPV"),
        (from_counts([[800, 200], [100, 900]]) | {"prevalence": 0.99}, "80.0% of the ‘0’ rows"),
    ],
)
def test_the_words_name_the_figures_of_rare_negatives(arrays, words):
    text = page("html", **arrays)
    assert words in text
    assert "Read recall and precision" not in text


@pytest.mark.parametrize(
    ("counts", "options", "expected"),
    [
        ([[5300, 4700], [4700, 5300]], {}, "critical"),
        ([[295, 205], [205, 295]], {}, "warning"),
        ([[6500, 3500], [3500, 6500]], {}, None),
        ([[1200, 900, 900], [900, 1200, 900], [900, 900, 1200]], {}, "critical"),
        ([[9890, 10], [950, 50]], {}, None),  # it finds few, but its alarms are real
        ([[1800, 8200], [0, 1000]], {}, "critical"),
        ([[1800, 8200], [0, 1000]], {"cost_fn": 20}, None),  # it saves 18%
    ],
)
def test_skill_that_is_real_but_slight(counts, options, expected):
    result = model(**from_counts(counts), **options)
    assert severity(result, "slight-skill") == expected
    assert "no-skill" not in codes(result)


def test_a_weak_ranking_whose_top_is_sure_has_a_use():
    noise = np.random.default_rng(1).random(len(Y)) * 0.4
    sure = np.where((Y == 1) & (np.arange(len(Y)) % 8 == 0), 0.45, noise)
    assert model(y_true=Y, y_score=sure)["checks"]["slight-skill"] == "passed"
    nowhere_sure = special.expit(special.ndtri(noise / 0.4) + 0.2 * Y - 2)  # ROC-AUC 0.56
    assert "slight-skill" in codes(model(y_true=Y, y_score=nowhere_sure))


@pytest.mark.parametrize(
    ("counts", "risk"),
    [
        ([[670, 0], [313, 17]], "high"),
        ([[660, 0], [323, 17]], "moderate"),
        ([[600, 0], [380, 20]], "moderate"),
        ([[500, 0], [475, 25]], "low"),
    ],
)
def test_just_under_two_to_one_is_no_safe_harbour(counts, risk):
    assert model(**from_counts(counts))["paradox"]["risk"] == risk


@pytest.mark.parametrize(("classes", "models"), [slow(2, 150), (3, 60), slow(6, 300)])
def test_no_one_row_takes_the_risk_from_high_to_low(classes, models):
    def risk(cells):
        return judge(Cells(Design(), cells.astype(float), None), "abcdef").risk

    random, one = np.random.default_rng(0), np.eye(2 * classes, dtype=int)
    steps = [*one, *-one, *(first - second for first, second in permutations(one[:4], 2))]
    while models:
        shares = np.r_[1, random.uniform(0.05, 0.55, classes - 1)]
        rows = np.ceil(random.choice([6, 12, 30, 100, 400]) * shares).astype(int)
        recalls = np.r_[random.uniform(0.6, 1), random.uniform(0, 0.6), random.random(classes - 2)]
        found = random.binomial(rows, recalls)
        cells = np.c_[rows - found, found].ravel()
        if risk(cells) == "high":
            models -= 1
            assert "low" not in {risk(cells + step) for step in steps if min(cells + step) >= 0}


def long_tail(found, classes=60):
    """One large class, and many of ten rows. The last ones have so many found."""
    found = np.r_[np.full(classes - 1 - len(found), 9), found]
    counts = np.diag(np.r_[2000, found])
    counts[1:, 0] = 10 - found
    return from_counts(counts)


def test_one_small_class_among_many_is_named_but_is_not_critical():
    result = model(**long_tail([0]))
    assert (result["paradox"]["risk"], result["paradox"]["minority"]["labels"]) == (
        "moderate",
        ["59"],
    )
    assert {item["severity"] for item in result["findings"]} == {"warning"}


def test_many_such_classes_are_critical():
    result = model(**long_tail([0] * 6))
    assert severity(result, "accuracy-paradox") == severity(result, "never-predicted") == "critical"


def test_a_tail_is_judged_where_no_class_of_it_has_rows_enough():
    counts = np.diag([300] + [100] * 5 + [1] * 30)
    counts[:6, 35], counts[6:, 0] = 30, 2
    minority = model(**from_counts(counts))["paradox"]["minority"]
    assert (len(minority["labels"]), minority["found"], minority["rows"]) == (30, 30, 90)


def test_a_weak_class_allows_for_the_number_of_classes():
    assert "weak-class" in codes(model(**long_tail([1], classes=2)))
    assert "weak-class" not in codes(model(**long_tail([1])))


@pytest.mark.parametrize(("weak", "risk"), [(1, "moderate"), (4, "high")])
def test_one_rare_label_among_many_is_not_critical(weak, risk):
    truth = np.arange(400)[:, None] % 40 == np.arange(30)
    missed = (np.arange(400)[:, None] >= 120) & (np.arange(30) < weak)
    result = model(y_true=truth, y_pred=truth & ~missed)
    assert (result["classes"][0]["paradox"]["risk"], result["paradox"]["risk"]) == ("high", risk)


@pytest.mark.parametrize("name", long_tails.VERDICTS)
@pytest.mark.slow
def test_long_tails_seldom_raise_a_false_alarm_and_their_faults_are_found(name):
    false, power = long_tails.verdict_rates(name, 60)
    assert false <= long_tails.MOST_FALSE
    assert power >= 0.8


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "50 Zipf classes, 400 rows",
        "50 Zipf classes, 1,000 groups",
        "200 classes of 10 rows",
        "Trained, 60 classes, 600 rows",
    ],
)
def test_macro_f1_holds_the_truth_on_a_long_tail(name):
    held, _ = long_tails.coverage(name, 60, keys=["f1_macro"])
    assert held["f1_macro"] >= long_tails.LEAST_COVERAGE


@pytest.mark.parametrize("design", DESIGNS)
def test_the_jackknife_is_that_of_leaving_each_unit_out(design):
    truth, flagged = Y[:60] == 1, P[:60] > 0.02
    weights, groups = (DESIGNS[design].get(key) for key in ("weight", "group"))
    weights = None if weights is None else weights[:60].astype(float)
    groups = None if groups is None else groups[:60]
    units = np.arange(60) if groups is None else groups

    def f1(rows):
        kept = None if weights is None else weights[rows]
        return f1_score(truth[rows], flagged[rows], sample_weight=kept)

    value = f1(units >= 0)
    changes = [f1(units != unit) - value for unit in np.unique(units)]
    jackknife = Jackknife(OneVsRest(truth, Design(weights, groups), flagged))
    expected = sum(changes), sum(np.square(changes))
    assert jackknife.of_value(FScore(1), value, None) == pytest.approx(expected)


def test_the_page_says_when_the_averages_cannot_be_trusted():
    assert "cannot be trusted" in page(**from_counts(np.diag([50] * 10 + [1] * 8)))
    assert "cannot be trusted" not in page(**from_counts(np.diag([50] * 10 + [3] * 8)))


@pytest.mark.parametrize("design", ["plain", "weight", "group"])
def test_a_long_tail_does_not_depend_on_the_order_of_rows(design):
    random = np.random.default_rng(0)
    truth = random.choice(30, 300, p=long_tails.zipf(30))
    table = pd.DataFrame(
        {"y_true": truth, "y_pred": np.where(random.random(300) * 20 > truth, truth, 0)}
    )
    table["extra"] = random.integers(1, 100, 300)
    options = {} if design == "plain" else {design: "extra"}
    first, second = (
        evaluate(rows, **options)["models"][0]
        for rows in (table, table.sample(frac=1, random_state=0))
    )
    assert leaves(first) == pytest.approx(leaves(second))


@pytest.mark.slow
def test_the_decision_curve_is_seldom_said_to_help_on_noise():
    false, power = false_findings.caption_rates(0.1, 1000, 60)
    assert false <= 0.05
    assert power >= 0.9


def test_copies_of_a_row_do_not_make_the_decision_curve_help():
    truth, scores = np.repeat([[1, 0, 1, 0, 0, 1], [0.8, 0.2, 0.7, 0.3, 0.6, 0.4]], 50, axis=1)
    arrays = {"y_true": truth.astype(int), "y_score": scores}
    assert model(**arrays)["decision_curve"]["helps"]
    assert not model(**arrays, group=np.arange(300) // 50)["decision_curve"]["helps"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "border", [key for key in false_findings.BORDERS if "thresh" in key[0]], ids=str
)
def test_the_threshold_findings_tell_a_fault_from_a_sound_model(border):
    false, power = false_findings.border_rates(border, 60)
    assert false <= false_findings.MOST
    assert power >= 0.8


def test_captions_claim_nothing_for_noise():
    noise = page("html", y_true=Y[:300], y_score=P[300:600])
    assert "not clearly above the base rate" in noise
    assert "At no risk does the model clearly beat" in noise
    sound = page("html", y_true=Y, y_score=P)
    assert "times the base rate" in sound
    assert "clearly beats both" in sound
