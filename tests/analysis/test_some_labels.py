"""Only some rows have a true label. Expected values are arithmetic on the strata."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import reportgen
from benchmarks import some_labels
from tests.support import SAMPLES, calibrated, evaluate, refusal, run, saved_as

REVIEWED, JUDGED = (SAMPLES / "review" / f"{name}.csv" for name in ("reviewed", "judged"))


def lines(*kinds, columns=("y_true", "y_pred")):
    """A table with so many rows of each kind."""
    return pd.DataFrame([row for rows, *row in kinds for _ in range(rows)], columns=list(columns))


def review(misses=2, cleared=98):
    """All 100 alarms are labelled, and some of the 2,000 other rows."""
    return lines(
        (80, "fraud", "fraud"),
        (20, "normal", "fraud"),
        (misses, "fraud", "normal"),
        (cleared, "normal", "normal"),
        (2000 - misses - cleared, None, "normal"),
    )


def figures(*data, **options):
    return reportgen.evaluate(*data, **options).to_dict()["models"][0]["metrics"]


def notes(*data, **options):
    return [
        note["code"] for note in reportgen.evaluate(*data, **options).to_dict()["data"]["notes"]
    ]


def test_each_labelled_row_stands_for_its_stratum():
    # 2 misses in 100 of 2,000 rows stand for 40.
    saved = reportgen.evaluate(review()).to_dict()
    found = {key: own["value"] for key, own in saved["models"][0]["metrics"].items()}
    assert found["recall"] == pytest.approx(80 / 120)
    assert found["precision"] == pytest.approx(0.8)
    assert found["accuracy"] == pytest.approx(1 - 60 / 2100)
    assert saved["data"]["base_rate"] == pytest.approx(120 / 2100)
    strata = saved["data"]["labelling"]["strata"]
    assert sorted((own["rows"], own["labelled"]) for own in strata) == [(100, 100), (2000, 100)]
    assert notes(review()) == ["uneven-labels"]


def test_counts_and_arrays_give_what_the_rows_give():
    table = review()
    counted = table.value_counts(dropna=False).rename("n").reset_index()
    arrays = {name: table[name].to_numpy() for name in table}
    plain = figures(table)["recall"]
    for other in (figures(counted, count="n"), figures(**arrays)):
        assert other["recall"] == pytest.approx(plain, abs=0.02)
        assert other["recall"]["value"] == pytest.approx(plain["value"])


def test_a_file_of_labels_needs_a_line_for_each_unlabelled_row():
    table = review().rename_axis("id").reset_index()
    table[["id", "y_pred"]].to_csv("model.csv", index=False)
    table[["id", "y_true"]].dropna().to_csv("labels.csv", index=False)
    assert "leave it empty" in refusal("model.csv", labels="labels.csv")
    table[["id", "y_true"]].to_csv("labels.csv", index=False)
    assert figures("model.csv", labels="labels.csv")["recall"]["value"] == pytest.approx(80 / 120)


def test_the_curves_are_corrected_too():
    truth, scores = calibrated(0)
    is_labelled = (scores >= 0.5) | (np.arange(len(truth)) % 10 == 0)
    saved = reportgen.evaluate(
        y_true=np.where(is_labelled, truth, np.nan), y_score=scores
    ).to_dict()
    weights = np.zeros(len(truth))
    for stratum in saved["data"]["labelling"]["strata"]:
        rows = np.ones(len(truth), dtype=bool)
        for trait in stratum["where"]:
            if trait["of"] == "answer":
                rows &= (scores >= 0.5) == (trait["labels"] == ["1"])
            rows &= (scores >= (trait.get("at_least") or 0)) & (scores < (trait.get("below") or 2))
        weights[rows & is_labelled] = rows.sum() / (rows & is_labelled).sum()
    area = metrics.average_precision_score(truth, scores, sample_weight=weights)
    assert saved["models"][0]["metrics"]["average_precision"]["value"] == pytest.approx(area)


def test_rows_that_are_missing_at_random_are_only_left_out():
    truth, scores = calibrated(1)
    kept = np.random.default_rng(0).random(len(truth)) < 0.3
    partly = {"y_true": np.where(kept, truth, np.nan), "y_score": scores}
    assert figures(**partly) == figures(y_true=truth[kept], y_score=scores[kept])
    assert "no-truth" in notes(**partly)


def test_the_labelled_rows_can_be_judged_as_they_are():
    assert figures(review(), where="y_true!=")["recall"]["value"] == pytest.approx(80 / 82)


def test_with_no_miss_seen_recall_is_not_proved():
    # No miss in 100 leaves 2.5% of 2,000 rows plausible, or by the exact test 3.6%: 50 to 72
    # beside the 80 that were caught, which is a recall of 0.62 to 0.53.
    table = review(misses=0, cleared=100)
    weighted = table.dropna().assign(w=lambda own: np.where(own.y_pred == "fraud", 1, 20))
    for found in (figures(table), figures(weighted, weight="w")):
        assert found["recall"]["value"] == 1 and 0.4 < found["recall"]["low"] < 0.65
    (file,) = evaluate(weighted)["data"]["inputs"]
    assert [note["code"] for note in file["notes"] if note["warning"]] == ["weight-unused"]


def test_no_row_is_supposed_where_many_heavy_ones_were_seen():
    truth, scores = calibrated(0)
    weights = np.random.default_rng(0).lognormal(size=len(truth))
    assert figures(y_true=truth, y_score=scores, weight=weights)["recall"]["method"] == "wilson"


def test_a_class_that_may_have_gone_unseen_is_no_fault_of_the_probabilities():
    # Scores of 0.02 expect 40 misses in 2,000 rows, and a sample of 40 often holds none.
    table = lines((80, 1, 0.8, 1), (20, 0, 0.8, 1), (40, 0, 0.02, 50), columns=("y_true", "p", "w"))
    (found,) = reportgen.evaluate(table, score="p", weight="w").to_dict()["models"]
    assert found["calibration"]["metrics"]["observed_to_expected"]["high"] > 1
    assert "miscalibrated" not in [finding["code"] for finding in found["findings"]]


def test_with_only_alarms_labelled_only_precision_is_known():
    table = review(0, 0)
    found = figures(table)
    assert {key for key, own in found.items() if own["value"] is not None} == {"precision"}
    assert found["precision"]["value"] == 0.8 and found["recall"]["reason"] == "unlabelled-stratum"
    assert "none has a true label" in refusal(table, cost_fn=5)
    table.to_csv("alarms.csv", index=False)
    assert run("check", "alarms.csv", "--require", "recall>=0.1").exit_code == 1
    assert run("check", "alarms.csv", "--require", "precision.low>=0.7").exit_code == 0


def test_the_gate_is_not_passed_by_the_rows_that_were_reviewed():
    rule = ("check", REVIEWED, "--require", "recall.low>=0.85")
    assert run(*rule).exit_code == 1 and run(*rule, "--where", "truth!=").exit_code == 0


def test_two_models_are_judged_over_the_strata_of_the_one_that_picked_the_rows():
    table = pd.read_csv(REVIEWED)
    noise = np.random.default_rng(0).normal(0, 0.15, len(table))
    table.assign(p_fraud=np.clip(table.p_fraud + noise, 0, 1)).to_csv("rival.csv", index=False)
    saved = reportgen.evaluate(["rival.csv", REVIEWED]).to_dict()
    assert saved["data"]["labelling"]["chosen_by"] == ["reviewed"]
    assert "uneven-labels-unexplained" in notes("rival.csv")


def test_a_judge_is_corrected_by_the_true_labels():
    # The model flags 400 of 2,000. Where the judge agrees, 300 rows, 27 in 30 are fraud; where it
    # does not, 2 in 10. Among the 100 that only the judge flags, 5 in 10 are; among the rest, none.
    table = lines(
        *((n, truth, "fraud", "fraud") for n, truth in ((27, "fraud"), (3, "normal"), (270, None))),
        *((n, truth, "fraud", "normal") for n, truth in ((2, "fraud"), (8, "normal"), (90, None))),
        *((n, truth, "normal", "fraud") for n, truth in ((5, "fraud"), (5, "normal"), (90, None))),
        *((n, truth, "normal", "normal") for n, truth in ((120, "normal"), (1380, None))),
        columns=("y_true", "y_pred", "judge"),
    )
    saved = reportgen.evaluate(table, proxy="judge").to_dict()
    (found,) = saved["models"]
    assert found["metrics"]["precision"]["value"] == pytest.approx((270 + 20) / 400)
    assert found["metrics"]["recall"]["value"] == pytest.approx(290 / 340)
    assert found["metrics"]["accuracy"]["value"] == pytest.approx(1 - (110 + 50) / 2000)
    assert found["label_advice"]["by_proxy"]["recall"]["value"] == pytest.approx(300 / 400)
    agreement = saved["data"]["labelling"]["proxy"]["agreement"]
    assert agreement["fraud"]["value"] == pytest.approx((270 + 50) / 340)
    arrays = {"y_true": table.y_true, "y_pred": table.y_pred, "proxy": table.judge}
    assert figures(**arrays) == found["metrics"]


def test_a_perfect_judge_of_many_classes_gives_the_figures_of_all_rows():
    random = np.random.default_rng(0)
    truth = random.choice(list("abc"), 3000)
    answers = np.where(random.random(3000) < 0.7, truth, random.choice(list("abc"), 3000))
    known = np.where(np.arange(3000) % 5 == 0, truth, None)
    found = figures(y_true=known, y_pred=answers, proxy=truth)
    expected = metrics.f1_score(truth, answers, average="macro")
    assert found["f1_macro"]["value"] == pytest.approx(expected)


def test_what_a_proxy_cannot_do_is_refused():
    table = pd.read_csv(JUDGED)
    assert "Keep only one" in refusal(table.assign(w=1), proxy="judge", weight="w")
    assert "none of the classes" in refusal(table.assign(judge="fine"), proxy="judge")
    labels = np.eye(3, dtype=int)[np.arange(30) % 3] | [1, 0, 0]
    assert "proxy" in refusal(y_true=labels, y_pred=labels, proxy=labels[:, 0])


def test_labelling_the_advised_rows_gives_the_promised_margin():
    (before,) = reportgen.evaluate(review(4, 96)).to_dict()["models"]
    advice = before["label_advice"]
    labelled = 100 + sum(advice["more"])
    misses = round(0.04 * labelled)
    after = figures(review(misses, labelled - misses))[advice["metric"]]
    assert (after["high"] - after["low"]) / 2 == pytest.approx(advice["margin"], rel=0.25)


@pytest.mark.parametrize("language", ["en", "ko"])
def test_a_saved_report_tells_the_same(language):
    report = reportgen.evaluate(JUDGED, proxy="judge", lang=language)
    page = saved_as(report)
    report.save("report.json")
    assert "‘judge’" in page and saved_as(reportgen.load("report.json")) == page


def test_a_file_with_every_label_has_no_strata():
    result = evaluate(review().dropna())
    assert result["data"]["labelling"] is None and result["models"][0]["label_advice"] is None


@pytest.mark.slow
@pytest.mark.parametrize(
    "cell",
    [
        some_labels.Cell("10%", "logistic", "alarms and 0.5%"),
        some_labels.Cell("10%", "boosting", "alarms and 0.5%", as_weights=True),
        some_labels.Cell("10%", "logistic", "95% right"),
        some_labels.Cell("10%", "logistic", "shares errors"),
    ],
    ids=str,
)
def test_intervals_hold_a_trained_models_hidden_truth(cell):
    assert some_labels.misses(cell, some_labels.simulate(cell, 60), 60) == []
