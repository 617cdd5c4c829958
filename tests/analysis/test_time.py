"""Periods, and the tests that tell a worse model from a changed base rate."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sk
from statsmodels.stats.contingency_tables import Table

import reportgen
from benchmarks import time_and_parity
from benchmarks.time_and_parity import dated, year
from tests.support import (
    calibrated,
    codes,
    model,
    refusal,
    run,
    saved_as,
    saved_report,
    write,
)

ROWS = 4_800
TRUTH, SCORE = calibrated(0, ROWS, separation=3)
FLAGGED = (SCORE >= 0.5).astype(int)  # labels are quicker to evaluate, where only periods matter
DAYS = pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(ROWS) * 365 // ROWS, "D")


def labels(time, **options):
    found = model(y_true=TRUTH, y_pred=FLAGGED, time=time, **options)
    return found["trend"]["unit"], [period["label"] for period in found["periods"]]


def test_each_period_has_the_figures_of_its_own_rows():
    weight = 1 + np.arange(ROWS) % 3
    periods = model(y_true=TRUTH, y_score=SCORE, time=DAYS, weight=weight)["periods"]
    assert [period["label"] for period in periods] == [f"2026-{n:02}" for n in range(1, 13)]
    for month, period in enumerate(periods, 1):
        truth, score, own = (array[DAYS.month == month] for array in (TRUTH, SCORE, weight))
        expected = {
            "recall": sk.recall_score(truth, score >= 0.5, sample_weight=own),
            "roc_auc": sk.roc_auc_score(truth, score, sample_weight=own),
            "selection_rate": np.average(score >= 0.5, weights=own),
        }
        assert {k: period["metrics"][k]["value"] for k in expected} == pytest.approx(expected)
        base_rate = period["base_rate_interval"]["value"]
        assert (period["rows"], base_rate) == (len(own), pytest.approx(np.average(truth, 0, own)))


@pytest.mark.parametrize(
    ("time", "unit", "first", "count"),
    [
        (DAYS[0] + pd.to_timedelta(np.arange(ROWS) % 10, "h"), "hour", "2026-01-01 00:00", 10),
        (DAYS[np.arange(ROWS) % 130], "day", "2026-01-01", 10),
        (DAYS[np.arange(ROWS) % 1_000], "week", "2025-12-29", 12),
        (DAYS[np.arange(ROWS) % 1_100].to_period("M").start_time, "month", "2026-01", 3),
        (DAYS[0] + 3 * (DAYS - DAYS[0]), "quarter", "2026-Q1", 12),
        (DAYS[0] + 9 * (DAYS - DAYS[0]), "year", "2026", 9),
        (DAYS[0] + 40 * (DAYS - DAYS[0]), "range", "2026-01-01", 12),
        (2019 + np.arange(ROWS) % 5, "value", "2019", 5),
        (np.arange(ROWS), "range", "< 400", 12),
    ],
)
def test_the_periods_suit_the_span(time, unit, first, count):
    found, names = labels(time)
    assert (found, names[0], len(names)) == (unit, first, count)


def test_few_positives_get_longer_periods():
    truth, score = calibrated(0, ROWS, base_rate=0.02)
    assert model(y_true=truth, y_score=score, time=DAYS)["trend"]["unit"] == "quarter"


def test_psi_is_the_textbook_sum_over_the_first_periods_tenths():
    late = np.arange(ROWS) >= ROWS // 2
    score = np.where(late, SCORE**0.8, SCORE)
    first, second = model(y_true=TRUTH, y_score=score, time=late * 1)["periods"]
    ends = np.sort(score[~late])[239:-1:240]  # each tenth holds 240 of the 2,400 rows
    shares = pd.Series(pd.cut(score[late], [-1, *ends, 2])).value_counts(normalize=True)
    assert first["psi"] is None
    assert second["psi"] == pytest.approx(((shares - 0.1) * np.log(shares / 0.1)).sum())
    assert second["psi_by_luck"] == pytest.approx(stats.chi2.ppf(0.95, 9) * 2 / 2_400)


def test_the_trend_test_is_cochran_and_armitages():
    month = np.repeat(np.arange(12), 200)
    truth = np.arange(2_400) % 200 < 100
    missed = np.arange(2_400) % 200 < 10 + month
    pred = truth & ~missed
    (fall, _) = model(y_true=truth, y_pred=pred, time=month)["trend"]["falls"]
    table = Table(pd.crosstab(missed[truth], month[truth]).to_numpy(), shift_zeros=False)
    # statsmodels divides by n - 1. There are three shapes for each of two classes.
    z = table.test_ordinal_association().zscore * (1_200 / 1_199) ** 0.5
    assert fall["p_adjusted"] == pytest.approx(6 * stats.norm.sf(z))
    assert (fall["before"]["value"], fall["after"]["value"]) == pytest.approx((0.89, 0.80))


def test_a_steep_decay_fails_the_gate_and_a_rule_can_name_a_period():
    arrays = year(np.random.default_rng(0), True)
    report = reportgen.evaluate(**arrays)
    assert not report.passed and report.to_dict()["models"][0]["findings"][0]["code"] == "decay"
    for rule, passes in {
        "recall[time=0]>=0.5": True,
        "recall[time=last]>=0.5": False,
        "recall[time=*]>=0.5": False,
        "recall[time=*]>=0.1": True,
    }.items():
        assert reportgen.evaluate(**arrays, require=rule, fail_on="never").passed == passes


def test_a_changed_base_rate_is_named_and_is_no_decay():
    report = reportgen.evaluate(**year(np.random.default_rng(0), False, design="base-rate"))
    found = report.to_dict()["models"][0]
    assert found["checks"]["decay"] == "passed" and found["trend"]["base_rate"]["is_clear"]
    assert "is no fault of the model" in " ".join(repr(report).split())


def test_drifting_scores_are_told_from_a_worse_ranking():
    arrays = year(np.random.default_rng(0), False)
    drifted = reportgen.evaluate(**arrays | {"y_score": arrays["y_score"] - 0.1 * arrays["time"]})
    worn = reportgen.evaluate(**year(np.random.default_rng(0), True))
    for report, is_of_the_threshold in ((drifted, True), (worn, False)):
        assert "decay" in codes(report.to_dict()["models"][0])
        page = report.save("a.md").read_text("utf-8")
        assert ("try a threshold chosen on recent rows" in page) == is_of_the_threshold


def test_an_improving_model_and_scores_with_no_threshold():
    arrays = year(np.random.default_rng(0), True)
    assert model(**arrays | {"time": -arrays["time"]})["checks"]["decay"] == "passed"
    (fall,) = model(**arrays | {"threshold": None, "score_type": "rank"})["trend"]["falls"]
    assert (fall["metric"], fall["is_clear"]) == ("roc_auc", True)


def test_rows_with_no_time_count_overall_and_in_no_period():
    found = model(y_true=TRUTH, y_score=SCORE, time=pd.Series(DAYS).mask(np.arange(ROWS) < 9))
    assert found["trend"]["undated"] == ROWS - sum(item["rows"] for item in found["periods"]) == 9
    assert found["metrics"] == model(y_true=TRUTH, y_score=SCORE)["metrics"]


@pytest.mark.parametrize(
    "time",
    [
        *(
            DAYS.strftime(format)
            for format in (
                "%Y-%m-%d",
                "%Y-%m",
                "%Y-%m-%dT00:30:00+09:00",
                "%Y-%m-%d 23:59:59.5Z",
                "%d/%m/%Y",
                "%m/%d/%Y 09:30",
                "%m/%d/%Y 09:30:00 PM",
                "%d.%m.%Y",
                "%Y/%m/%d",
                "%d %b %Y",
                "%B %d, %Y",
                "%b %Y",
                "%m/%Y",
                "%Y%m%d",
                "%Y%m",
                "%Y. %m. %d.",
                "%Y-%m-%d 오후 3:04:05",
            )
        ),
        [f"{day.year}년 {day.month}월 {day.day}일" for day in DAYS],
        [f"{day.month}/{day.day}/{day.year}" for day in DAYS],
        DAYS.strftime("%Y%m%d").astype(int),
        DAYS.astype("datetime64[s]").astype(int),
        DAYS.astype("datetime64[ms]").astype(int),
        DAYS.date,
        pd.Series(DAYS.tz_localize("Asia/Seoul")),
        pd.Series(DAYS.to_period("M")),
    ],
    ids=lambda time: str(next(iter(time))),
)
def test_dates_as_people_save_them(time):
    expected = DAYS.strftime("%Y-%m").value_counts().to_dict()
    table = pd.DataFrame({"truth": TRUTH, "pred": FLAGGED, "when": time})
    table.to_csv("a.csv", index=False)
    for source in (table, "a.csv"):
        periods = model(source, time="when")["periods"]
        assert {period["label"]: period["rows"] for period in periods} == expected


@pytest.mark.parametrize("format", ["%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%y/%m/%d"])
def test_a_day_and_month_that_could_be_swapped_get_a_question(format):
    days = DAYS.to_period("M").start_time + pd.Timedelta(days=4)
    table = pd.DataFrame({"truth": TRUTH, "score": SCORE, "when": days.strftime(format)})
    assert f"--time when:{format}" in refusal(table, time="when")
    assert model(table, time=f"when:{format}")["periods"][-1]["label"] == "2026-12"


@pytest.mark.parametrize(
    ("values", "spec", "words"),
    [
        (["2026-01-05", "soon"], "when", "row 2: 'soon' is neither a number nor a date"),
        (["31/01/2026", "01/31/2026"], "when", "is neither a number nor a date like the others"),
        (["Jan", "Feb"], "when", "is neither a number nor a date"),
        (["2026-01-05"] * 2, "when", "fewer than two different times"),
        (["", ""], "when", "fewer than two different times"),
        (["2026-01-05", "2026-02-05"], "when:%d/%m/%Y", "not a date in the format %d/%m/%Y"),
        (["2026-01-05", "2026-02-05"], "when:%Q", "a format that cannot be used"),
        ([1, 2], "wehn", "Did you mean 'when'?"),
    ],
)
def test_times_that_cannot_be_read_are_refused(values, spec, words):
    table = pd.DataFrame({"truth": TRUTH, "score": SCORE, "when": values * (ROWS // 2)})
    assert words in refusal(table, time=spec)


@pytest.mark.parametrize("key", time_and_parity.FINDINGS, ids=lambda key: key[1])
@pytest.mark.slow
def test_a_small_part_of_the_simulation(key):
    false, found = time_and_parity.finding_rates(key, draws=10)
    assert false <= 0.2 and found >= (0.9 if "40 positives" in key[1] else 0.1)


def decay(**how):
    report = reportgen.evaluate(**dated(np.random.default_rng(how.pop("seed", 0)), **how))
    (result,) = report.to_dict()["models"]
    found = [item["severity"] for item in result["findings"] if item["code"] == "decay"]
    return next(iter(found), None), result, saved_as(report)


def test_late_labels_are_named_and_no_advice_rests_on_them():
    severity, result, page = decay(known=(0.9, 0.7, 0.4))
    assert severity == "warning" and result["trend"]["may_lack_labels"]
    assert "latest labels may be incomplete" in page and "do not tune or train" in page
    assert not any(words in page for words in ("does not explain", "on recent rows", "ecalibrate"))


def test_a_threshold_that_was_asked_for_on_late_labels_is_provisional():
    options = dated(np.random.default_rng(0), known=(0.9, 0.7, 0.4))
    assert "choose it again on settled rows" in saved_as(reportgen.evaluate(**options, cost_fn=9))


def test_a_base_rate_that_really_falls_is_not_put_down_to_late_labels():
    kept = (TRUTH == 0) | (DAYS.month < 10) | (np.arange(ROWS) % 3 == 0)
    trend = model(y_true=TRUTH[kept], y_score=SCORE[kept], time=DAYS[kept])["trend"]
    assert trend["base_rate"]["is_clear"] and not trend["may_lack_labels"]


@pytest.mark.slow
def test_a_season_is_never_critical_and_a_second_year_shows_it_for_one():
    one_year = [decay(season=0.15, seed=seed) for seed in range(6)]
    assert {severity for severity, *_ in one_year} == {None, "warning"}
    assert all("could also be a season" in page for found, _, page in one_year if found)
    two_years = [decay(season=0.15, months=24, seed=seed, positives=800) for seed in range(4)]
    assert not any(severity for severity, *_ in two_years)
    assert any("looks like a season, not decay" in page for *_, page in two_years)


@pytest.mark.parametrize(
    ("how", "severity"),
    [
        ({"fall": 0.09, "positives": 2_000}, "warning"),
        ({"fall": 0.3}, "critical"),
        ({"fall": 0.4, "season": 0.15, "months": 24}, "critical"),
    ],
)
def test_a_real_fall_is_still_found(how, severity):
    assert decay(**how)[0] == severity


def test_a_shift_of_the_scores_is_on_the_first_page_and_is_not_called_steady():
    """Only rows far under the threshold move, so no error changes."""
    scores = np.where((DAYS.month > 9) & (SCORE < 0.01), SCORE / 1_000, SCORE)
    report = reportgen.evaluate(y_true=TRUTH, y_score=scores, time=DAYS)
    assert "decay" not in codes(report.to_dict()["models"][0])
    assert "scores have clearly shifted" in repr(report)
    assert "scores have clearly shifted" in saved_as(report).partition("## Results")[0]
    assert "steadiness over time" not in saved_as(report, "html")
    assert "steadiness over time" in saved_as(
        reportgen.evaluate(y_true=TRUTH, y_score=SCORE, time=DAYS), "html"
    )


@pytest.mark.parametrize(("unit", "count"), [("day", 365), ("week", 53), ("quarter", 4)])
def test_the_period_can_be_named(unit, count):
    found, names = labels(DAYS, period=unit)
    assert (found, len(names)) == (unit, count)


def test_the_period_comes_from_the_command_and_the_config_too():
    pd.DataFrame({"truth": TRUTH, "score": SCORE, "day": DAYS}).to_csv("a.csv", index=False)
    write("q.toml", 'time = "day" / period = "quarter"')
    for options in ("--time day --period quarter", "--config q.toml"):
        assert run(f"report a.csv {options} --format json").exit_code == 0
        assert saved_report()["models"][0]["trend"]["unit"] == "quarter"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"period": "week"}, "Add --time"),
        ({"period": "week", "time": np.arange(ROWS) % 9}, "plain numbers"),
        ({"period": "year", "time": DAYS}, "has 1 period, .* shorter"),
        ({"period": "day", "time": DAYS[0] + pd.to_timedelta(np.arange(ROWS), "D")}, "longer"),
    ],
)
def test_a_period_that_cannot_be_honoured_is_refused(options, words):
    assert re.search(words, refusal(y_true=TRUTH, y_score=SCORE, **options))
