"""No feature is taken for a prediction, no model is left out, and unlabelled rows are no class."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen.render import Catalogue
from reportgen.render.text.notes import note_text
from reportgen.results.data import Note
from tests.loader.support import (
    ANIMALS,
    HARD,
    HARD_Q,
    NOISE,
    P3,
    ROW,
    WORDS,
    Y3,
    P,
    Q,
    Y,
    figures,
    notes,
    right,
    saved,
)
from tests.support import refusal, run, saved_report

TWO = {"y_true": Y, "lr_pred": HARD, "lr_proba": P, "rf_pred": HARD_Q, "rf_proba": Q}
FIRST, SECOND = right(HARD, P), right(HARD_Q, Q)
BY_CLASS = {f"prob_{name}": P3[:, at] for at, name in enumerate(ANIMALS)}
PLAIN = [
    ({"y_true": Y, "y_score": P}, FIRST),
    ({"y_true": Y, "y_pred": HARD}, right(HARD)),
    ({"actual": WORDS[Y], "predicted": WORDS[HARD], "probability": P}, FIRST),
    ({"truth": Y, "prob_0": 1 - P, "prob_1": P}, FIRST),
    ({"true_label": Y3, "pred_label": P3.argmax(1)}, right(P3.argmax(1), truth=Y3)),
    ({"y_true": ANIMALS[Y3], **BY_CLASS}, right(P3.argmax(1), P3, Y3)),
]
# Names that have misled, singly or as numbered families.
FEATURES = """
    feature_ x pixel V PC emb_ "" score_ class_ color_ cat dog stay age income is_senior is_fraud
    credit_score p_value target_group label_source actual_price true_distance outcome_date response
    label class target y result sentiment text comment filename user_id uuid rank_in_list real
""".replace('""', "#").split()
KINDS = {
    "normal": lambda random: random.normal(size=90),
    "share": lambda random: random.random(90),
    "related": lambda random: np.clip(P + random.normal(0, 0.2, 90), 0, 1),
    "flag": lambda random: random.integers(2, size=90),
    "small": lambda random: random.integers(3, size=90),
    "count": lambda random: random.integers(900, size=90),
    "constant": lambda _: np.ones(90),
    "gappy": lambda random: np.where(random.random(90) < 0.3, np.nan, random.random(90)),
    "category": lambda random: random.choice(["north", "south", "east"], 90),
    "text": lambda random: [f"note {n}, and more" for n in random.permutation(90)],
    "id": lambda random: random.permutation(90) + 1000,
}


@st.composite
def with_features(draw):
    plain, expected = draw(st.sampled_from(PLAIN))
    random, columns = np.random.default_rng(draw(st.integers(0, 99))), dict(plain)
    for name in draw(st.lists(st.sampled_from(FEATURES), unique=True, min_size=1, max_size=10)):
        kind = KINDS[draw(st.sampled_from(list(KINDS)))]
        is_family = name in FEATURES[:10]
        for suffix in range(draw(st.integers(1, 4))) if is_family else [""]:
            columns[f"{name.strip('#')}{suffix}"] = kind(random)
    return {name: columns[name] for name in draw(st.permutations(list(columns)))}, expected


@given(with_features())
def test_other_columns_never_change_the_evaluation(read, case):
    columns, expected = case
    report = read(pd.DataFrame(columns))
    assert (figures(report), report["data"]["rows"]) == ([expected], 90)
    assert not report["other_datasets"]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (TWO, {"lr": FIRST, "rf": SECOND}),
        ({"y": Y, "pred_rf": P, "pred_xgb": Q}, {"rf": FIRST, "xgb": right(Q >= 0.5, Q)}),
        ({"y": Y, "score_1": P, "score_2": Q}, {"score_1": FIRST, "score_2": right(Q >= 0.5, Q)}),
        ({"y": Y, "p_big": P, "p_small": Q}, {"big": FIRST, "small": right(Q >= 0.5, Q)}),
        ({"y": Y, "lr": P, "rf": Q}, {"lr": FIRST, "rf": right(Q >= 0.5, Q)}),
        (
            {"y": Y, "a_prob_0": 1 - P, "a_prob_1": P, "b_prob_0": 1 - Q, "b_prob_1": Q},
            {"a": FIRST, "b": right(Q >= 0.5, Q)},
        ),
        (
            {"y": Y, "calibrated_prob": P**2, "raw_prob": P, "pred": HARD},
            {"raw": FIRST, "calibrated": right(P**2 >= 0.5, P)},
        ),
    ],
)
def test_each_model_has_its_own_labels_and_scores(columns, expected, read):
    report = read(saved(columns))
    names = [model["name"] for model in report["models"]]
    assert dict(zip(names, figures(report), strict=True)) == expected

    assert run("init a.csv").exit_code == 0
    assert figures(read("a.csv", config="reportgen.toml")) == figures(report)


@pytest.mark.parametrize(
    "options", [{"pred": "rf_pred"}, {"score": "rf_proba"}, {"model": "rf_proba"}, {"model": "rf"}]
)
def test_one_column_brings_its_partner(options, read):
    report = read(saved(TWO), **options)
    assert figures(report) == [SECOND]
    assert notes(report)["scores-unused"]["details"]["columns"] == ["lr_pred", "lr_proba"]


def test_models_as_columns_keep_their_data_sets_and_folds(read):
    split = np.where(ROW < 30, "train", "test")
    report = read(saved(TWO | {"split": split, "fold": ROW % 3}))
    assert figures(report) == [right(h[30:], p[30:], Y[30:]) for h, p in ((HARD, P), (HARD_Q, Q))]
    assert [model["folds"]["count"] for model in report["models"]] == [3, 3]
    assert len(report["other_datasets"][0]["models"]) == 2


@pytest.mark.parametrize("command", ["card", "notes", "check"])
def test_a_command_for_one_model_keeps_the_first_and_warns_of_the_other(command):
    saved({"y_true": Y, "raw_prob": P, "calibrated_prob": P**2})
    result = run(command, "a.csv", "--require accuracy>=0.75" if command == "check" else "-f json")
    assert result.exit_code == 0
    assert command == "check" or figures(saved_report()) == [FIRST]
    assert "‘calibrated_prob’ may hold another model" in " ".join(result.output.split())


def test_a_card_asks_which_of_two_models_and_the_answer_works():
    assert "--model lr" in run("card", saved(TWO)).stderr
    run("card a.csv --model lr -f json")
    assert figures(saved_report()) == [FIRST]


def test_an_unused_prediction_is_named_by_inspect_and_on_the_page(without_figures):
    saved({"y_true": Y, "y_pred": HARD, "bureau_score": 800 * NOISE})
    run("report a.csv -f html")
    for text in (run("inspect a.csv").stdout, Path("report/report.html").read_text("utf-8")):
        assert "not used: ‘bureau_score’" in " ".join(text.split())


def test_a_feature_that_the_model_leans_on_is_not_the_truth():
    smoker = 1 * (P + NOISE > 0.9)
    scored = {"smoker": smoker, "income": 90 * NOISE, "probability": P, "prediction": HARD}
    assert "--labels" in refusal(saved(scored))


def test_the_truth_of_a_perfect_model_is_not_its_prediction(read):
    columns = {"label": WORDS[HARD], "call": WORDS[HARD], "old_call": WORDS[HARD_Q]}
    report = read(saved(columns | {"p_leave": P, "p_stay": 1 - P, "baseline_p_leave": Q}))
    assert figures(report) == [(1, 1)]
    assert notes(report)["models-unused"]["details"]["columns"] == ["baseline_p_leave"]


KNOWN = ROW % 3 > 0


@pytest.mark.parametrize(
    ("mark", "truth", "outputs", "options"),
    [
        (-100, Y, {"preds": HARD}, {}),
        (-100, Y, {"preds": np.where(KNOWN, HARD, -100)}, {}),
        (-1, Y, {"prob": P}, {}),
        (-1, Y3, {"preds": P3.argmax(1)}, {}),
        ("?", WORDS[Y], {"preds": WORDS[HARD]}, {}),
        (-1, Y, {"preds": HARD}, {"ignore": -1}),
        (9, Y, {"prob": np.where(KNOWN, P, np.nan)}, {"ignore": "9"}),
        ("unsure", WORDS[Y], {"prob": P}, {"ignore": ["Unsure"]}),
    ],
)
def test_unlabelled_rows_are_left_out_and_counted(mark, truth, outputs, options, read):
    columns = {"labels": np.where(KNOWN, truth, mark), **outputs}
    report = read(saved(columns), **options)
    assert figures(report) == figures(read(pd.DataFrame(columns)[KNOWN]))
    assert (report["data"]["rows"], notes(report)["no-truth"]["details"]) == (60, {"rows": 30})


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"truth": 2 * Y - 1, "pred": np.ones(90)}, {}),
        ({"truth": Y3 - 1, "pred": P3.argmax(1) - 1}, {}),
        ({"truth": ROW % 5 - 2, "pred": ROW % 3}, {}),
        ({"truth": np.where(KNOWN, Y3, -1), "pred": Y3}, {"classes": "-1,0,1,2"}),
    ],
)
def test_minus_one_stays_where_it_can_be_a_class(columns, options, read):
    assert read(saved(columns), **options)["data"]["rows"] == 90


TAGS = [f"t{row % 4}|u{row % 5}|v{row % 3}" for row in ROW]
SOME = [{"x": 0.9}, {"y": 0.8}, {"z": 0.7}] * 30
NOTED = {
    "several-models": (TWO, {}),
    "models-unused": ({"y_true": Y, "y_score": P, "rain_probability": NOISE}, {}),
    "scores-unused": (TWO, {"model": "lr"}),
    "scores-partial": (
        {"true_tags": [["x", "y"], ["z"]] * 45, "pred_tags": list(map(list, SOME)), "probs": SOME},
        {},
    ),
    "unlabelled": ({"truth": np.where(KNOWN, Y, -100), "pred": HARD}, {}),
    "maybe-unlabelled": ({"truth": np.where(KNOWN, Y, -1), "pred": HARD}, {}),
    "ignored": ({"truth": np.where(KNOWN, Y, 7), "pred": HARD}, {"ignore": 7}),
    "ignore-absent": ({"truth": Y, "pred": HARD}, {"ignore": 7}),
    "maybe-multilabel": ({"truth": TAGS, "pred": TAGS}, {}),
}


@pytest.mark.parametrize("code", NOTED)
def test_what_was_assumed_is_said_in_both_languages(code, read):
    columns, options = NOTED[code]
    note = Note(**notes(read(saved(columns), **options))[code])
    english, korean = (note_text(Catalogue(language), note) for language in ("en", "ko"))
    assert english != korean
    for named in (*note.details.get("columns", ()), *note.details.get("labels", ())):
        assert named in english and named in korean


def test_series_in_another_order_are_warned_of(read):
    truth, scores = pd.Series(Y), pd.Series(P).sort_values()
    with pytest.warns(UserWarning, match="same index in another order"):
        note = notes(read(y_true=truth, y_score=scores))["index-order"]
    assert all("y_score" in note_text(Catalogue(lang), Note(**note)) for lang in ("en", "ko"))

    for same in (scores.sort_index(), scores.sort_index().set_axis(ROW + 500)):
        assert figures(read(y_true=truth, y_score=same)) == [FIRST]


def test_initials_in_the_truth_name_the_columns_of_each_model(read):
    words, other = ["home", "draw", "away"], np.roll(P3, 1, axis=1)  # worse than guessing
    columns = {"y_true": np.array(["H", "D", "A"])[Y3]}
    for name, scores in (("elo", P3), ("elo_tuned", other)):
        columns |= {f"{name}_{word}": scores[:, at] for at, word in enumerate(words)}
    report = read(saved(columns))
    assert [model["name"] for model in report["models"]] == ["elo", "elo_tuned"]
    assert figures(report) == [right(scores.argmax(1), scores, Y3) for scores in (P3, other)]


def test_no_order_of_classes_is_suggested_by_luck():
    random = np.random.default_rng(0)
    for _ in range(20):
        scores = random.dirichlet(np.ones(3), 90)
        columns = {f"p_{word}": scores[:, at] for at, word in enumerate(["one", "two", "six"])}
        message = refusal(saved({"y_true": ANIMALS[Y3], **columns}))
        assert "may be in different orders" in message


def test_a_list_of_one_label_is_that_label(read):
    predicted = [[word] for word in ANIMALS[P3.argmax(1)].tolist()]
    frame = pd.DataFrame({"y_true": ANIMALS[Y3], "y_pred": predicted})
    frame.to_json("a.jsonl", orient="records", lines=True)
    for source in (frame, "a.jsonl", saved(frame)):
        assert figures(read(source)) == [right(P3.argmax(1), truth=Y3)]
