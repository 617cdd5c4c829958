"""Scores where lower means more likely, as with a credit score. Thresholds keep their units."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import reportgen
from tests.render.test_threshold_box import counts_in, shown_in
from tests.support import codes, evaluate, model, opened, refusal, run, saved_report, values
from tests.zoo import trees

RANDOM = np.random.default_rng(0)
DEFAULTED = (RANDOM.random(3000) < 0.1).astype(int)
POINTS = np.round(RANDOM.normal(700 - 120 * DEFAULTED, 60))
CREDIT = {"y_true": DEFAULTED, "y_score": POINTS, "score_type": "reversed"}


def counts_at(threshold):
    flagged = threshold >= POINTS
    return sum(flagged & (DEFAULTED == 1)), sum(flagged & (DEFAULTED == 0))


def counts(outcomes):
    return outcomes["caught"], outcomes["false_alarms"]


def saved(name, scores=POINTS):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame({"y_true": DEFAULTED, "y_score": scores}).to_csv(name, index=False)
    return name


def test_a_row_at_or_under_the_threshold_is_flagged():
    result = model(**CREDIT, threshold=620)
    assert result["threshold"] == 620 and counts(result["outcomes"]) == counts_at(620)
    assert values(result)["roc_auc"] == pytest.approx(roc_auc_score(DEFAULTED, -POINTS))
    curve = result["curve"]
    for threshold, *shown in zip(
        curve["thresholds"], curve["caught"], curve["false_alarms"], strict=True
    ):
        assert tuple(shown) == counts_at(threshold)


def test_the_finding_offers_it_and_takes_it_back():
    said = run("report -f json", saved("credit.csv"))
    assert "add --score-type reversed" in said.stderr and "use a threshold" not in said.stdout
    assert "scores-inverted" in codes(saved_report()["models"][0])
    assert "scores-inverted" not in codes(model(**CREDIT))
    assert "scores-inverted" in codes(model(**CREDIT | {"y_score": -POINTS}))


def test_the_recommended_threshold_is_the_cheapest_in_points():
    report = reportgen.evaluate(**CREDIT, cost_fn=5, cost_fp=1)

    def cost(threshold):
        caught, false_alarms = counts_at(threshold)
        return 5 * (DEFAULTED.sum() - caught) + false_alarms

    assert cost(report.recommended_threshold) == min(map(cost, np.unique(POINTS)))
    assert report.to_dict()["operating_point"]["is_reversed"]
    again = reportgen.load(report.save("report.json"))
    assert again.to_dict() == report.to_dict()


def test_flagging_nobody_is_a_threshold_under_every_score():
    useless = CREDIT | {"y_score": np.where(DEFAULTED, POINTS + 100, POINTS)}
    assert reportgen.evaluate(**useless, cost_fp=1e4).recommended_threshold == -math.inf


def test_a_threshold_is_carried_only_between_scores_that_run_alike():
    file = saved("credit.csv")
    run("report -f json -o first --score-type reversed --min-recall 0.8", file)
    advised = saved_report("first")["operating_point"]["threshold"]
    for given in ("first/report.json", "recommended"):
        result = model(file, score_type="reversed", min_recall=0.8, threshold=given)
        assert result["threshold"] == advised
        assert counts(result["outcomes"]) == counts_at(advised)
    assert "run the other way" in refusal(file, threshold="first/report.json")


def test_a_release_meets_its_saved_self_and_a_history_in_points():
    options = {"score_type": "reversed", "threshold": 620}
    reportgen.evaluate(saved("v1.csv"), **options).save("v1.json")
    result = evaluate(saved("v2.csv"), history=["v1.json"], **options)
    assert result["release"]["reason"] == "unchanged"
    assert result["history"][0]["threshold"] == result["baseline"]["saved"]["threshold"] == 620


def test_the_worst_mistakes_have_their_own_points():
    mistakes = reportgen.evaluate(**CREDIT, threshold=620, mistakes=5).table("mistakes")
    wrong = POINTS[(POINTS <= 620) != DEFAULTED]
    assert sorted(abs(mistakes["score"] - 620)) == sorted(abs(wrong - 620))[-5:]


def test_of_many_classes_the_lowest_wins():
    classes = np.arange(900) % 3
    distances = RANDOM.normal(5 - 2 * np.eye(3)[classes])
    result = model(y_true=classes, y_score=distances, score_type="reversed")
    assert values(result)["accuracy"] == pytest.approx(np.mean(distances.argmin(axis=1) == classes))


@pytest.mark.usefixtures("without_workers")
def test_a_zoo_ranks_it_beside_a_probability_and_gives_its_threshold_in_points():
    saved("zoo/card/predictions.csv")
    Path("zoo/card/reportgen.toml").write_text('score_type = "reversed"')
    saved("zoo/weak.csv", 1 / (1 + np.exp(RANDOM.normal(2.5 - DEFAULTED))))
    run("zoo zoo -f json --min-recall 0.8")
    point = trees.saved()["operating_point"]
    assert (point["model"], point["is_reversed"]) == ("card", True)
    assert 0.8 <= counts_at(point["threshold"])[0] / DEFAULTED.sum() < 0.9


def test_the_threshold_box_counts_from_the_lowest_score(browser):
    report = reportgen.evaluate(**CREDIT)
    page = opened(browser, report.save("a.html"))
    assert counts_in(page) == counts_at(report.recommended_threshold)
    for typed in ("560", "640.5", "700"):
        page.locator("[name=typed]").fill(typed)
        nearest = float(shown_in(page, "threshold-problem").rpartition(" ")[2] or typed)
        assert counts_in(page) == counts_at(nearest) and abs(nearest - float(typed)) < 5
