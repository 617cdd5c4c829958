"""Parity agrees with fairlearn, can be gated, and passes no verdict."""

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fair
from sklearn import metrics as sk
from statsmodels.stats.proportion import confint_proportions_2indep

import reportgen
from benchmarks import time_and_parity
from tests.support import model, refusal, run

ROWS = 3_000
RANDOM = np.random.default_rng(0)
AGE = RANDOM.integers(18, 80, ROWS)
TRUTH = (RANDOM.random(ROWS) < 0.55) * 1
TABLE = pd.DataFrame(
    {
        "age": AGE,
        "sex": RANDOM.choice(["f", "m", "x"], ROWS, p=[0.45, 0.54, 0.01]),
        "w": RANDOM.lognormal(0, 0.5, ROWS),
        "truth": TRUTH,
        "pred": (RANDOM.random(ROWS) < (0.2 + 0.6 * TRUTH) * np.where(AGE < 30, 0.59, 1)) * 1,
    }
)


# The summaries leave out a small group, so here even the young of the third sex are many.
LARGE_GROUPS = TABLE.assign(sex=np.where(np.arange(ROWS) % 8, TABLE["sex"], "x"))


def parity(sensitive, table=TABLE, **options):
    return model(table, sensitive=sensitive, **options)["parity"][0]


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize(
    ("spec", "groups"),
    [
        ("sex", LARGE_GROUPS["sex"]),
        ("age:30,60", np.digitize(AGE, [30, 60])),
        ("sex+age:30", LARGE_GROUPS["sex"] + np.digitize(AGE, [30]).astype(str)),
    ],
)
def test_the_figures_are_fairlearns(spec, groups, weight):
    found = parity(spec, LARGE_GROUPS, weight=weight)
    truth, pred, weights = TABLE["truth"], TABLE["pred"], TABLE["w"] if weight else None
    given = {"sensitive_features": groups, "sample_weight": weights}
    assert {key: item["value"] for key, item in found["metrics"].items()} == pytest.approx(
        {
            "demographic_parity_ratio": fair.demographic_parity_ratio(truth, pred, **given),
            "demographic_parity_ratio_of_negatives": fair.demographic_parity_ratio(
                1 - truth, 1 - pred, **given
            ),
            "equalised_odds_gap": fair.equalized_odds_difference(truth, pred, **given),
        }
    )
    for key, metric in {
        "selection_rate": fair.selection_rate,
        "recall": fair.true_positive_rate,
        "false_positive_rate": fair.false_positive_rate,
        "precision": sk.precision_score,
    }.items():
        expected = fair.MetricFrame(
            metrics=metric,
            y_true=truth,
            y_pred=pred,
            sensitive_features=groups,
            sample_params={"sample_weight": weights},
        ).by_group.to_numpy()
        reference = expected[[g["value"] for g in found["groups"]].index(found["reference"])]
        for part, values in {
            "metrics": expected,
            "ratios": expected / reference,
            "differences": expected - reference,
        }.items():
            assert [g[part][key]["value"] for g in found["groups"]] == pytest.approx(values)


def test_the_intervals_of_a_gap_and_a_ratio():
    young = parity("age:30")["groups"][0]
    sides = (TABLE["pred"][rows] for rows in (AGE < 30, AGE >= 30))
    counts = [number for side in sides for number in (side.sum(), len(side))]
    gap, ratio = (young[part]["selection_rate"] for part in ("differences", "ratios"))
    newcombe = confint_proportions_2indep(*counts, method="newcomb")
    score = confint_proportions_2indep(*counts, method="score", compare="ratio")
    assert (gap["low"], gap["high"]) == pytest.approx(newcombe)
    assert (ratio["low"], ratio["high"]) == pytest.approx(score, abs=0.002)  # another method


@pytest.mark.parametrize(
    ("spec", "reference"),
    [
        ("sex", "m"),
        ("sex=F", "f"),
        ("age:30,60=25", "< 30"),
        ("age:30,60=60", "≥ 60"),
        ("sex+age:30=f,<30", "f, < 30"),
    ],
)
def test_the_reference_is_the_largest_unless_it_is_named(spec, reference):
    assert parity(spec)["reference"] == reference


def test_rows_with_no_value_are_shown_and_in_no_summary():
    table = TABLE.assign(sex=TABLE["sex"].mask(AGE < 60))
    found = parity("sex", table)
    assert found["groups"][-1]["value"] == "(missing)" != found["reference"]
    assert found["metrics"] == parity("sex", table.dropna())["metrics"]


@pytest.mark.parametrize(
    ("rule", "passes"),
    [
        ("demographic_parity_ratio>=0.8", False),
        ("demographic_parity_ratio[age]>=0.5", True),
        ("demographic_parity_ratio[age].high>=0.8", False),
        ("demographic_parity_ratio[sex].high>=0.8", True),
        ("equalised_odds_gap[age]<=0.1", False),
        ("equalised_odds_gap<=50%", True),
        ("recall[sex=f]>=0.7", True),
        ("selection_rate[age=*]>=0.4", False),
    ],
)
def test_rules(rule, passes):
    TABLE.to_csv("a.csv", index=False)
    run("report a.csv -f json --sensitive sex --sensitive age:30")
    for source in ("a.csv --sensitive sex --sensitive age:30", "report/report.json"):
        assert run(f"check {source} --require '{rule}'").exit_code == (not passes)


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_release_may_not_widen_the_gap(is_saved):
    old = TABLE.assign(pred=TABLE["pred"].sample(frac=1, random_state=0).to_numpy())
    options = {"sensitive": "age:30", "fail_on": "never"}
    baseline = reportgen.evaluate(old, **options) if is_saved else old
    for limit, passes in ((0.1, False), (0.5, True)):
        rule = f"demographic_parity_ratio={limit}"
        assert (
            reportgen.evaluate(TABLE, baseline=baseline, max_drop=rule, **options).passed == passes
        )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"sensitive": "sex=male"}, "the groups are 'f', 'm', 'x'"),
        ({"sensitive": "sex", "where": "sex=f"}, "fewer than two groups"),
        ({"sensitive": "gender"}, "no column 'gender' for --sensitive"),
        ({"sensitive": "age:old"}, "--sensitive 'age:old': bins are numbers"),
        ({"require": "demographic_parity_ratio>0.8"}, "Add --sensitive"),
        ({"sensitive": "sex", "require": "equalised_odds_gap[age]<0.1"}, "There are 'sex'"),
        ({"sensitive": "sex", "require": "equalized_odds_gap<0.1"}, "mean 'equalised_odds_gap'"),
        ({"baseline": TABLE, "max_drop": "selection_rate=0.1"}, "neither better high nor low"),
        ({"rank_by": "selection_rate"}, "no metric to rank by"),
    ],
)
def test_refusals(options, words):
    assert words in refusal(TABLE, **options)


def test_arrays():
    arrays = {"y_true": TABLE["truth"], "y_pred": TABLE["pred"]}
    assert model(**arrays, sensitive=TABLE["sex"])["parity"] == [parity("sex")]
    assert model(**arrays, sensitive={"sex=f": TABLE["sex"]})["parity"] == [parity("sex=f")]
    clash = {"sensitive": {"a": TABLE["sex"]}, "slice": {"a": AGE < 30}}
    assert "different names" in refusal(**arrays, **clash)
    assert "two classes" in refusal(y_true=AGE % 3, y_pred=AGE % 3, sensitive=TABLE["sex"])


def test_the_card_reports_the_ratio_and_what_was_selected_and_never_says_complete():
    names = np.array(["decline", "approve"])
    table = TABLE.assign(truth=names[TRUTH], pred=names[TABLE["pred"]])
    report = reportgen.evaluate(table, sensitive="age:30", positive="approve")
    ratio = TABLE["pred"][AGE < 30].mean() / TABLE["pred"][AGE >= 30].mean()
    checklist = report.save("a.md", "card").read_text("utf-8").partition("checklist")[2]
    assert f"It answers ‘approve’ {ratio:.2f} times as often for age \\< 30 as" in checklist
    assert "Complete" not in checklist


@pytest.mark.parametrize("pred", [0 * TRUTH, 0 * TRUTH + 1, TRUTH * (TABLE["sex"] == "f")])
def test_a_rate_of_nothing_gives_no_false_figure(pred):
    report = reportgen.evaluate(TABLE.assign(pred=pred), sensitive="sex")
    (found,) = report.to_dict()["models"][0]["parity"]
    expected = None if not pred.any() else float(pred.all())
    assert found["metrics"]["demographic_parity_ratio"]["value"] == expected
    assert "Parity by sex" in report.save("a.html").read_text("utf-8")


@pytest.mark.parametrize("name", time_and_parity.PARITIES)
@pytest.mark.slow
def test_a_small_part_of_the_simulation(name):
    assert min(time_and_parity.parity_coverage(name, draws=30)) >= 0.85
