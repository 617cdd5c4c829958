"""The search finds what was planted, says what it searched, and is quiet on noise."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import reportgen
from benchmarks import subgroups
from tests.support import (
    SAMPLES,
    calibrated,
    codes,
    evaluate,
    leaves,
    model,
    refusal,
    run,
    saved_as,
)

ROWS = 6_000
RANDOM = np.random.default_rng(0)
TRUTH, SCORE = calibrated(0, ROWS, base_rate=0.2, separation=3)
TABLE = pd.DataFrame(
    {
        "channel": RANDOM.choice(["app", "web", "store"], ROWS),
        "amount": RANDOM.lognormal(4.2, 0.9, ROWS).round(2),
        "items": RANDOM.integers(1, 6, ROWS),
        "truth": TRUTH,
        "score": SCORE,
    }
)
HIDDEN = (TABLE["channel"] == "app") & (TABLE["amount"] >= 120)
LUCK = RANDOM.random(ROWS)


def failing(rows, label=1, share=0.6, table=TABLE):
    spoilt = rows & (table["truth"] == label) & (share > LUCK)
    return table.assign(score=table["score"].mask(spoilt, 0.01 if label else 0.99))


def groups(table, **options):
    return model(table, discover=True, **options)["weak_groups"]


def test_a_group_is_given_in_words_with_its_own_counts():
    table = failing(HIDDEN)
    report = reportgen.evaluate(table, discover=True)
    (group,) = report.to_dict()["models"][0]["weak_groups"]
    caught, positive = table["score"] >= 0.5, table["truth"] == 1
    inside, outside = caught[positive & HIDDEN], caught[positive & ~HIDDEN]

    assert group["where"] == {"channel": "app", "amount": "≥ 120"}
    assert (group["rows"], group["class_rows"]) == (HIDDEN.sum(), len(inside))
    assert group["missed"] == (~inside).sum()
    assert group["inside"]["value"] == group["metrics"]["recall"]["value"] == inside.mean()
    assert group["outside"]["value"] == pytest.approx(outside.mean())
    wilson = stats.binomtest(inside.sum(), len(inside)).proportion_ci(method="wilson")
    assert (group["inside"]["low"], group["inside"]["high"]) == pytest.approx(tuple(wilson))
    words = f"Recall is {inside.mean():.0%} where channel = app and amount is 120 or more, against"
    assert words in repr(report)


@pytest.mark.parametrize(
    ("rows", "label", "where"),
    [
        (TABLE["channel"] == "web", 1, {"channel": "web"}),
        (TABLE["channel"] == "web", 0, {"channel": "web"}),
        (TABLE["items"] == 3, 1, {"items": "3"}),
        (TABLE["items"] >= 4, 0, {"items": "≥ 4"}),
        (TABLE["amount"] < 30, 1, {"amount": "< 30"}),
        (TABLE["amount"].between(50, 100), 0, {"amount": "≥ 50 & < 100"}),
    ],
)
def test_each_shape_of_group_is_found_and_nothing_else(rows, label, where):
    (group,) = groups(failing(rows, label))
    metric = "recall" if label else "false_positive_rate"
    assert (group["where"], group["label"], group["metric"]) == (where, str(label), metric)


@pytest.mark.parametrize("column", ["amount", "channel"])
def test_a_missing_value_can_be_the_weakness(column):
    is_blank = np.arange(ROWS) % 8 == 0
    table = failing(is_blank).assign(**{column: TABLE[column].mask(is_blank)})
    assert [group["where"] for group in groups(table)] == [{column: "(missing)"}]


def test_at_most_five_are_shown_and_a_slope_is_one():
    city = RANDOM.integers(0, 20, ROWS)
    found = groups(failing(city < 7, 0, 0.4).assign(city=[f"c{n}" for n in city]))
    assert len({group["where"]["city"] for group in found} & {f"c{n}" for n in range(7)}) == 5
    assert len(found) == 5
    assert len(groups(failing(True, 0, TABLE["amount"].rank(pct=True) ** 2 / 2))) == 1


def test_row_order_changes_nothing():
    table = failing(HIDDEN).assign(w=1 + LUCK[::-1], patient=np.arange(ROWS) // 2)
    expected, found = (
        leaves(groups(rows, weight="w", group="patient"))
        for rows in (table, table.sample(frac=1, random_state=1))
    )
    assert found == pytest.approx(expected) and found["/0/where/channel"] == "app"


def test_copies_within_a_group_prove_nothing():
    copied = TABLE[:400].rename_axis("patient").reset_index()
    copied = copied.loc[copied.index.repeat(30)].reset_index(drop=True)
    assert groups(copied.drop(columns="patient"), flat=True)
    assert not groups(copied, group="patient")


def test_ids_text_outputs_and_copies_of_the_truth_are_not_searched():
    names, flagged = np.array(["normal", "fraud"]), SCORE >= 0.5
    other = special.expit(special.logit(SCORE) + RANDOM.normal(0, 2, ROWS))
    left_out = {
        "customer_id": (np.arange(ROWS) % 700, "id"),
        "receipt": (RANDOM.permutation(ROWS) * 7, "id"),
        "code": ([f"x{row}" for row in range(ROWS)], "id"),
        "comment": ([f"note number {row}" for row in range(ROWS)], "text"),
        "day": ([f"2026-01-{1 + row % 28:02}" for row in range(ROWS)], "date"),
        "version": ("v1", "constant"),
        "chargeback": (TRUTH, "output"),
        "status": (np.array(["kept", "refunded"])[TRUTH], "output"),
        "hit": (flagged == TRUTH, "output"),
        "surprise": (-np.log(np.where(TRUTH, SCORE, 1 - SCORE)), "output"),
        "points": (1000 * SCORE, "output"),
        "tier": (pd.cut(SCORE, [0, 0.1, 0.6, 1], labels=["low", "mid", "high"]), "output"),
        "legacy": (other, "output"),
        "legacy_says": (names[(other > 0.5) * 1], "output"),
        "legacy_flag": ((other > 0.5) * 1, "output"),
    }
    kept = {
        "credit_score": RANDOM.integers(300, 850, ROWS) - 40 * TRUTH,
        "weight": RANDOM.normal(70, 9, ROWS),
        "utilisation": special.expit(RANDOM.normal(0.5 * TRUTH)),
        "length": (RANDOM.normal(3 * TRUTH) + 5) / 100,
        "ratio": np.where(LUCK < 0.01, np.inf, RANDOM.normal(size=ROWS)),
        "sensor error": RANDOM.random(ROWS),
        "is_abroad": (RANDOM.random(ROWS) < 0.01) * 1,
    }
    columns = {name: values for name, (values, _) in left_out.items()} | kept
    table = TABLE.assign(truth=names[TRUTH], **columns)
    found = model(table, discover=True, truth="truth", score="score", flat=True)

    assert found["search"]["passed_over"] == {name: why for name, (_, why) in left_out.items()}
    assert found["search"]["columns"] == ["channel", "amount", "items", *kept]
    # It tells much of the truth that the scores do not know.
    assert "length" in found["weak_groups"][0]["where"]
    without = model(
        table.drop(columns="length"), discover=True, truth="truth", score="score", flat=True
    )
    assert without["checks"]["weak-subgroup"] == "passed"


def test_a_column_named_as_a_slice_is_searched_whatever_it_is():
    table = failing(TABLE["items"] == 3).rename(columns={"items": "store_id"})
    assert not groups(table, flat=True)
    assert groups(table, slice="store_id")[0]["where"] == {"store_id": "3"}


def test_arrays_take_a_frame_to_search():
    table = failing(HIDDEN)
    by_arrays = model(y_true=TRUTH, y_score=table["score"], discover=table.iloc[:, :3])
    assert by_arrays["weak_groups"] == groups(table)


def test_labels_and_many_columns_are_searched_too():
    marks = np.c_[TRUTH, LUCK > 0.5]
    noise = pd.DataFrame(RANDOM.normal(size=(ROWS, 30))).add_prefix("x")
    scores = np.c_[failing(HIDDEN)["score"], 0.1 + 0.8 * (LUCK > 0.55)]
    found = model(y_true=marks, y_score=scores, discover=noise.join(TABLE.iloc[:, :2]))
    assert [(g["label"], set(g["where"])) for g in found["weak_groups"]] == [
        ("0", {"channel", "amount"})
    ]
    assert (len(found["search"]["columns"]), found["search"]["paired_columns"]) == (32, 24)


def test_a_release_is_searched_for_the_rows_that_it_broke():
    report = evaluate(failing(HIDDEN), baseline=TABLE, discover=True)
    (change,) = (item for item in report["churn"][0]["changes"] if item["conditions"])
    broken = HIDDEN & (TRUTH == 1) & (LUCK < 0.6) & (SCORE >= 0.5)
    assert change["where"] == {"channel": "app", "amount": "≥ 120"}
    assert (change["broken"], change["fixed"], change["regressed"]) == (broken.sum(), 0, True)
    assert "regression" in codes(report["models"][0])


@pytest.mark.parametrize(
    ("new", "old"), [(failing(True), TABLE), (failing(HIDDEN | (LUCK < 0.05)), failing(HIDDEN))]
)
def test_a_loss_everywhere_or_an_old_weakness_is_no_broken_group(new, old):
    report = evaluate(new, baseline=old, discover=True)
    assert not any(change["conditions"] for change in report["churn"][0]["changes"])
    assert report["models"][0]["search"]["tried_for_breaks"] > 100


def test_it_is_refused_where_it_could_do_nothing():
    assert "no column to search" in refusal(TABLE[["truth", "score"]], discover=True)
    assert "--threshold" in refusal(TABLE.assign(score=900 * SCORE), discover=True)


def test_only_the_terminal_mentions_it_and_only_where_there_are_columns():
    file = SAMPLES / "payments" / "year.csv"
    said = " ".join(run("report -f md", file).stdout.split())
    assert "‘channel’, ‘amount’, ‘region’ for subgroups where it fails, add --discover" in said
    assert "--discover" not in run("report -o -", file).stdout
    for other in ((file, "--discover"), (SAMPLES / "tickets" / "forest.csv",)):
        assert "--discover" not in run("report -f json", *other).stdout


@pytest.mark.parametrize("name", [name for name in subgroups.SCENARIOS if "0,000" not in name])
@pytest.mark.slow
def test_a_small_part_of_the_simulation(name):
    # A small file has little power, and ten draws could all miss by luck.
    draws, least = (60, 0.1) if name.startswith("2,000") else (10, 0.5)
    false, found = subgroups.rates(name, draws)
    assert false <= 0.2 and found >= least


def own_inputs(is_broken, seed=0):
    return subgroups.own_inputs(np.random.default_rng(seed), is_broken)[0]["data"]


def test_where_the_task_is_merely_hard_is_listed_and_raises_nothing():
    report = reportgen.evaluate(own_inputs(False), discover=True)
    (found,) = report.to_dict()["models"]
    assert [group["expected"] for group in found["weak_groups"]] == [True] * 5
    assert found["checks"]["weak-subgroup"] == "passed" and "merely hard" in saved_as(report)
    for group in found["weak_groups"]:
        assert group["expected_missed"] == pytest.approx(group["missed"], rel=0.25)


@pytest.mark.parametrize("scale", [np.asarray, special.logit, stats.rankdata])
def test_where_the_model_is_wrong_comes_first_on_any_scale_of_score(scale):
    table = own_inputs(True)
    scores = scale(table["score"].to_numpy())
    cut = float(scores[table["score"] >= 0.5].min())
    found = model(table.assign(score=scores), discover=True, threshold=cut)
    first, *_, last = found["weak_groups"]
    (condition,) = (item for item in first["conditions"] if item["column"] == "e")
    assert condition["low"] == pytest.approx(1, abs=0.15) and "weak-subgroup" in codes(found)
    assert (first["expected"], last["expected"]) == (False, True)
    assert first["missed"] > 1.3 * first["expected_missed"]


def test_labels_that_break_where_the_scores_are_sound_are_not_excused_by_them():
    table = TABLE.assign(pred=(failing(HIDDEN)["score"] >= 0.5) * 1)
    (group,) = groups(table)
    assert (group["where"], group["expected"]) == ({"channel": "app", "amount": "≥ 120"}, None)


def gaps(table, by):
    found = model(table, slice=by)
    return [
        g for f in found["findings"] if f["code"] == "slice-gap" for g in f["figures"]["listed"]
    ]


def test_a_named_slice_shows_its_gap_and_whether_the_scores_expect_it():
    table = own_inputs(False)
    (gap,) = (item for item in gaps(table, "a:0") if item["label"].lower() in ("true", "1"))
    inside = table[table["a"] < 0]
    by_the_true_chances = inside["score"][inside["score"] < 0.5].sum() / inside["score"].sum()
    assert gap["expected"] and gap["expected_rate"] == pytest.approx(by_the_true_chances, abs=0.02)
    assert {item["expected"] for item in gaps(own_inputs(True), "e:1")} == {False}


@pytest.mark.parametrize("by", ["score:0.1,0.5", "band", "pred", "band+channel"])
def test_slices_by_the_models_own_output_raise_nothing(by):
    table = TABLE.assign(band=np.digitize(SCORE, [0.05, 0.3, 0.7]), pred=(SCORE >= 0.5) * 1)
    report = reportgen.evaluate(table, slice=by, score="score", truth="truth")
    assert not {"slice-gap", "slice-ranking"} & set(codes(report.to_dict()["models"][0]))
    assert "own output defines the slices" in saved_as(report)


def test_an_outage_that_zeroes_one_slices_scores_is_still_found():
    table = TABLE.assign(score=np.where(TABLE["channel"] == "app", 0, SCORE))
    assert gaps(table.assign(is_app=table["channel"] == "app"), "is_app")[0]["inside"] == 1
