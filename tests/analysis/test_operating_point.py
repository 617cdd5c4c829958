"""Goals, the rows that choose a threshold, and carrying it forward. Counts are made by hand."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reportgen
from tests.support import calibrated, evaluate, model, refusal, run, saved_report, write

Y, P = calibrated(0, rows=6000, base_rate=0.03)
NEW_Y, NEW_P = calibrated(1, rows=6000, base_rate=0.03)
DAYS = pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(6000) // 200, "D")
ROWS = pd.DataFrame({"y_true": Y, "y_score": P, "date": DAYS})
NEW_ROWS = pd.DataFrame({"y_true": NEW_Y, "y_score": NEW_P})
SETS = {
    name: pd.DataFrame(dict(zip(("y_true", "y_score"), calibrated(seed), strict=True)))
    for seed, name in enumerate(("external", "test", "validation", "train"))
}
CHURN = dict(zip(("y_true", "y_score"), calibrated(3, 5000, 0.25, 1.35), strict=True))


def advised(*data, **options):
    return reportgen.evaluate(*data, **options).recommended_threshold


def said(*data, **options):
    return " ".join(str(reportgen.evaluate(*data, **options)).split())


class TestGoals:
    @pytest.mark.parametrize("capacity", ["2%", 0.02, 120, "120", "4/day", "4 per day"])
    def test_a_capacity_catches_all_that_its_top_rows_hold(self, capacity):
        is_flagged = advised(ROWS, max_flagged=capacity, time="date") <= P
        assert is_flagged.sum() <= 120
        assert Y[is_flagged].sum() == Y[np.argsort(-P)[:120]].sum()

    def test_tied_scores_never_take_it_over_capacity(self):
        coarse = P.round(1)
        assert 0 < (coarse >= advised(y_true=Y, y_score=coarse, max_flagged=120)).sum() <= 120

    def test_a_least_specificity_catches_all_that_it_allows(self):
        threshold, negatives = advised(ROWS, min_specificity=0.95), np.sort(P[Y == 0])
        assert (negatives < threshold).mean() >= 0.95
        first_too_many = negatives[math.ceil(0.95 * len(negatives)) - 1]
        assert Y[threshold <= P].sum() == Y[first_too_many < P].sum()

    def test_costs_are_lowest_within_a_capacity(self):
        def cost(threshold):
            return 50 * Y[threshold > P].sum() + (1 - Y)[threshold <= P].sum()

        best = min(map(cost, np.sort(P)[-120:]))
        assert (
            cost(advised(ROWS, cost_fn=50, max_flagged=120))
            == best
            > cost(advised(ROWS, cost_fn=50))
        )

    def test_limits_that_exclude_each_other_give_no_threshold_and_keep_the_capacity(self):
        saved = evaluate(ROWS, max_flagged=120, min_recall=0.95)
        nearest = saved["models"][0]["recommended"]
        assert (nearest["reachable"], saved["operating_point"]["threshold"]) == (False, None)
        is_flagged = nearest["threshold"] <= P
        assert is_flagged.sum() <= 120 and Y[is_flagged].sum() == Y[np.argsort(-P)[:120]].sum()

    @pytest.mark.parametrize("goal", [{"max_flagged": "5%"}, {"min_specificity": 0.95}])
    @pytest.mark.slow
    def test_an_assured_limit_holds_in_the_population(self, goal):
        truth, scores = calibrated(99, rows=400_000)
        scores = scores if "max_flagged" in goal else scores[truth == 0]

        def share_that_breaks_it(**assure):
            samples = (calibrated(seed, rows=1000) for seed in range(40))
            cuts = (advised(y_true=y, y_score=p, **goal, **assure) for y, p in samples)
            return np.mean([(scores >= cut).mean() > 0.05 for cut in cuts])

        assert share_that_breaks_it(assure=0.95) <= 0.1 < share_that_breaks_it()

    def test_the_goal_chooses_between_models(self):
        """One is right about its top rows alone, and the other a little about all."""
        is_easy = (Y == 1) & (np.arange(6000) % 2 == 0)
        scores = {"top": np.where(is_easy, 0.9, NEW_P / 2), "broad": P}
        for goal, chosen in (({"max_flagged": "1.5%"}, "top"), ({"min_specificity": 0.8}, "broad")):
            choice = evaluate(y_true=Y, y_score=scores, **goal)["choice"]
            assert (choice["model"], choice["metric"]) == (chosen, "tuned_recall")

    def test_the_days_that_went_over_are_named(self):
        report = reportgen.evaluate(ROWS, max_flagged="4/day", time="date")
        daily = (ROWS["y_score"] >= report.recommended_threshold).groupby(DAYS).sum()
        load = report.to_dict()["models"][0]["recommendation"]["load"]
        over = {f"{day:%Y-%m-%d}": count for day, count in daily[daily > 4].items()}
        assert over and {item["label"]: item["flagged"] for item in load["over"]} == over
        assert f"over capacity in {len(over)} of 30 periods" in " ".join(str(report).split())

    @pytest.mark.parametrize(
        ("options", "remedy"),
        [
            ({"max_flagged": "50/day"}, "--time"),
            ({"max_flagged": "5/hour", "time": "date"}, "by day"),
            ({"max_flagged": 50, "prevalence": 0.01}, "as a share"),
            ({"max_flagged": "0%"}, "such as 2%"),
            ({"max_flagged": 2.5}, "such as 2%"),
            ({"max_flagged": "50/year"}, "50/day"),
        ],
    )
    def test_a_capacity_that_cannot_be_used_is_refused(self, options, remedy):
        assert remedy in refusal(ROWS, **options)


class TestWhereItIsTuned:
    @pytest.mark.parametrize(
        ("names", "source"),
        [
            (("external", "test", "validation", "train"), "validation"),
            (("external", "test", "train"), "test"),
            (("external", "train"), "external"),
        ],
    )
    def test_every_data_set_gets_the_threshold_of_the_best_suited(self, names, source):
        options = {"dataset": {name: SETS[name] for name in names}, "min_recall": 0.8}
        saved, expected = evaluate(**options), advised(SETS[source], min_recall=0.8)
        every = (own["models"][0] for own in (saved, *saved["other_datasets"]))
        assert {own["recommended"]["threshold"] for own in every} == {expected}
        assert f"chosen on ‘{source}’" in said(**options)

    def test_cross_validated_rows_are_taken_before_a_test_set(self):
        folded = SETS["train"].assign(fold=np.arange(5000) % 5)
        both = {"test": SETS["test"], "inner": folded}
        assert advised(dataset=both, cost_fn=5) == advised(folded, cost_fn=5)

    def test_a_table_row_has_the_shares_of_its_own_counts(self):
        for point in model(ROWS)["menu"]:
            is_flagged, here = point["threshold"] <= P, point["metrics_here"]
            assert point["outcomes_here"]["caught"] == Y[is_flagged].sum()
            assert here["precision"]["value"] == pytest.approx(Y[is_flagged].mean())
            assert here["recall"]["value"] == pytest.approx(is_flagged[Y == 1].mean())


class TestCarryingItForward:
    @pytest.fixture(autouse=True)
    def files(self):
        ROWS.to_csv("v1.csv", index=False)
        NEW_ROWS.to_csv("v2.csv", index=False)

    def test_recommended_evaluates_everything_there_and_the_gate_says_who_chose_it(self):
        threshold = advised("v1.csv", cost_fn=20)
        found = model("v1.csv", cost_fn=20, threshold="recommended")
        assert found["threshold"] == threshold
        assert found["metrics"] == model("v1.csv", cost_fn=20, threshold=threshold)["metrics"]
        check = "check v1.csv --cost-fn 20 --threshold recommended"
        assert run(check).exit_code == 0 and "chosen on these same rows" in run(check).stdout
        assert "these same rows" not in run(check, "--tune-on v2.csv").stdout

    def test_a_reports_operating_point_is_applied_to_new_rows(self):
        run("report v1.csv --cost-fn 20 -f json -o old")
        threshold = advised("v1.csv", cost_fn=20)
        point = {"model": "v1", "positive": "1", "threshold": threshold, "by_label": None}
        point["is_reversed"] = False
        assert saved_report("old")["operating_point"] == point
        run("report v2.csv --threshold old/report.json -f json")
        saved = saved_report()
        assert saved["models"][0]["outcomes"]["caught"] == NEW_Y[threshold <= NEW_P].sum()
        assert saved["operating_point"] == point | {"model": "v2"}
        assert "these same rows" not in run("check v2.csv --threshold old/report.json").stdout
        assert "these same rows" in run("check v1.csv --threshold old/report.json").stdout

    def test_a_namesake_gives_its_own_and_any_other_model_takes_the_chosen_ones(self):
        old = reportgen.evaluate(y_true=Y, y_score={"a": P, "b": (P + NEW_P) / 2}, cost_fn=20)
        of_a, of_b = (own["recommended"]["threshold"] for own in old.to_dict()["models"])
        new = evaluate(y_true=NEW_Y, y_score={"b": NEW_P, "c": NEW_P}, threshold=old)
        assert [own["threshold"] for own in new["models"]] == [of_b, of_a] != [of_a, of_a]

    def test_each_label_keeps_its_own(self):
        old = reportgen.evaluate(y_true=np.c_[Y, NEW_Y], y_score=np.c_[P, NEW_P**2], min_recall=0.8)
        cuts = list(old.to_dict()["operating_point"]["by_label"].values())
        truth, scores = np.c_[NEW_Y, Y], np.c_[NEW_P, P**2]
        classes = model(y_true=truth, y_score=scores, threshold=old)["classes"]
        assert [own["outcomes"]["caught"] for own in classes] == list(
            ((scores >= cuts) * truth).sum(0)
        )
        assert cuts[0] > 5 * cuts[1]

    def test_flagging_nobody_is_strict_json_and_carries_forward(self):
        old = reportgen.evaluate(y_true=Y, y_score=NEW_P, cost_fp=1000)
        assert (
            json.loads(old.save("old.json").read_text("utf-8"))["operating_point"]["threshold"] > 1
        )
        assert model("v2.csv", threshold="old.json")["outcomes"]["false_alarms"] == 0

    def test_a_report_of_other_scores_or_none_is_refused(self):
        ranks = reportgen.evaluate(y_true=Y, y_score=900 * P, cost_fn=20)
        assert "--score-type" in refusal("v2.csv", threshold=ranks)
        assert "Give a number" in refusal(
            "v2.csv", threshold=reportgen.evaluate(y_true=Y, y_pred=Y)
        )
        assert "--positive" in refusal("v2.csv", threshold=reportgen.evaluate(ROWS), positive=0)

    def test_both_thresholds_are_named_where_they_differ(self):
        old = reportgen.evaluate("v1.csv", threshold=0.05)
        assert "The thresholds differ: 0.5 here, and 0.05 for" in said("v1.csv", baseline=old)
        assert "thresholds differ" not in said("v1.csv", baseline=old, threshold=0.05)

    def test_a_config_may_name_other_runs_models_and_a_flag_may_not(self):
        write("reportgen.toml", 'threshold = ["v0=0.3", "v1=0.1"]')
        assert run("report v1.csv -f json").exit_code == 0
        assert saved_report()["models"][0]["threshold"] == 0.1
        assert "none for 'v2'" in run("report v2.csv -f json").stderr
        assert run("report v2.csv --threshold v1=0.1").exit_code == 2

    def test_a_configs_report_is_found_from_its_folder(self):
        run("report v1.csv --cost-fn 20 -f json -o team/last")
        write("team/reportgen.toml", 'threshold = "last/report.json"')
        found = model("v2.csv", config=Path("team/reportgen.toml"))
        assert found["threshold"] == advised("v1.csv", cost_fn=20)


class TestSeverity:
    def test_true_probabilities_at_about_their_best_point_pass_though_accuracy_misleads(self):
        report = reportgen.evaluate(**CHURN)
        assert report.passed and report.to_dict()["models"][0]["paradox"]["risk"] == "high"
        assert "Accuracy-paradox risk: high" in str(report)

    @pytest.mark.parametrize("rule", [{"require": "recall[*]>=0.5"}, {"fail_on": "warning"}])
    def test_the_upgrade_notes_rules_fail_it_as_before(self, rule):
        assert not reportgen.evaluate(**CHURN, **rule).passed

    def test_a_sound_threshold_has_passed_its_check(self):
        assert model(**CHURN, threshold=0.35)["checks"]["threshold-too-strict"] == "passed"

    def test_a_model_cut_to_capacity_passes_only_for_one_who_states_it(self):
        threshold = advised(ROWS, max_flagged=25)
        assert reportgen.evaluate(ROWS, threshold=threshold, max_flagged=25).passed
        assert not reportgen.evaluate(ROWS, threshold=threshold).passed

    def test_a_wasteful_threshold_is_critical_and_the_gate_names_the_way_out(self):
        ROWS.to_csv("v1.csv", index=False)
        held = run("check v1.csv --threshold 0.8")
        named = " ".join(held.stdout.split()).partition("Use --threshold ")[2].partition(". ")[0]
        assert (held.exit_code, run("check v1.csv --threshold", named).exit_code) == (1, 0)

    @pytest.mark.parametrize("goal", [{}, {"max_flagged": "1%"}, {"min_specificity": 0.99}])
    def test_no_goal_excuses_a_model_with_little_skill(self, goal):
        truth, scores = calibrated(0, rows=20_000, base_rate=0.03, separation=0.15)
        arrays = {"y_true": truth, "y_score": scores}
        assert not reportgen.evaluate(**arrays, threshold="recommended", **goal).passed
