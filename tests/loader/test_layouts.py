"""What real tools write needs no options, and what is ambiguous names the option to add."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.metrics import accuracy_score, roc_auc_score

from tests.support import calibrated, evaluate, model, refusal, run, saved_report, values, write

Y, P = calibrated(0, rows=60, base_rate=0.35, separation=1.2)
HARD, LOGIT, SURE = 1 * (P >= 0.5), special.logit(P), np.maximum(P, 1 - P)
WORDS = np.array(["stay", "leave"])
NOISE = np.random.default_rng(1).random(60)
ROW = np.arange(60)


def vectors(*columns):
    return [str(list(map(float, row))) for row in zip(*columns, strict=True)]


TOOLS = {
    "scikit-learn": {"y_test": Y, "y_pred": HARD, "y_proba": P},
    "scikit-learn, both columns": {"y_true": Y, "0": 1 - P, "1": P},
    "scikit-learn, margins": {"y_true": Y, "decision_function": 3 * LOGIT},
    "named after the target": {"age": NOISE, "is_fraud": Y, "fraud_prob": P},
    "PyCaret 2": {"age": NOISE, "Purchase": WORDS[Y], "Label": WORDS[HARD], "Score": SURE},
    "PyCaret 2, raw": {"target": Y, "Label": HARD, "Score_0": 1 - P, "Score_1": P},
    "PyCaret 2, raw, own target": {"Purchase": Y, "Label": HARD, "Score_0": 1 - P, "Score_1": P},
    "PyCaret 2, two weak names": {"Class": Y, "Label": HARD, "Score": SURE},
    "a version is no class": {"y": Y, "score_v0": P},
    "words for 0 and 1": {"y": Y, "prob_neg": 1 - P, "prob_pos": P},
    "words run together": {"y": WORDS[Y], "probStay": 1 - P},
    "log-probabilities": {"y": Y, "pred": HARD, "logprob": np.log(SURE)},
    "percent in the name": {"실제라벨": Y, "확률(%)": 100 * P},
    "a flag named pred": {"label": Y, "pred_correct": Y == HARD, "prob": P},
    "a stem": {"class": ROW % 2, "churn": Y, "churn_pred": HARD, "churn_prob": P},
    "PyCaret 3": {"age": NOISE, "churn": Y, "prediction_label": HARD, "prediction_score": SURE},
    "PyCaret 3, raw": {
        "y": Y,
        "prediction_label": HARD,
        "prediction_score_0": 1 - P,
        "prediction_score_1": P,
    },
    "tidymodels": {
        ".pred_class": WORDS[HARD],
        ".pred_stay": 1 - P,
        ".pred_leave": P,
        ".row": ROW,
        "churn": WORDS[Y],
    },
    "caret": {
        "pred": WORDS[HARD],
        "obs": WORDS[Y],
        "leave": P,
        "stay": 1 - P,
        "rowIndex": ROW,
        "Resample": "Fold1",
    },
    "H2O": {"predict": HARD, "p0": 1 - P, "p1": P, "response": Y},
    "AutoGluon": {"class": WORDS[Y], "leave": P, "stay": 1 - P},
    "mljar": {
        "prediction_stay": 1 - P,
        "prediction_leave": P,
        "label": WORDS[HARD],
        "target": WORDS[Y],
    },
    "mljar, out of fold": {"target": Y, "prediction": P},
    "Spark": {
        "label": 1.0 * Y,
        "rawPrediction": vectors(-LOGIT, LOGIT),
        "probability": vectors(1 - P, P),
        "prediction": 1.0 * HARD,
    },
    "Weka": {
        "inst#": ROW + 1,
        "actual": np.array(["1:stay", "2:leave"])[Y],
        "predicted": np.array(["1:stay", "2:leave"])[HARD],
        "error": np.where(Y == HARD, "", "+"),
        "prediction": SURE,
    },
    "ML.NET": {
        "Instance": ROW,
        "Label": Y,
        "Score": LOGIT,
        "Probability": P,
        "Log-loss": NOISE,
        "Assigned": HARD,
    },
    "text pipeline": {"gold": Y, "label": [f"LABEL_{label}" for label in HARD], "score": SURE},
    "two logits": {"label": Y, "logits": vectors(NOISE, NOISE + LOGIT)},
    "the other class's score": {"truth": Y, "pred": HARD, "score": 1 - P},
    "correct is a flag": {"label": Y, "pred": HARD, "correct": Y == HARD, "prob": P},
    "correct is the truth": {"correct": WORDS[Y], "pred": WORDS[HARD], "confidence": SURE},
    "numbered scores": {"truth": WORDS[Y], "pred": WORDS[HARD], "prob_0": 1 - P, "prob_1": P},
    "CatBoost": {
        "SampleId": ROW,
        "Class": HARD,
        "Probability": P,
        "RawFormulaVal": LOGIT,
        "Label": Y,
    },
    "CatBoost, raw": {"SampleId": ROW, "RawFormulaVal": LOGIT, "Label": Y},
    "flags for each outcome": {"label": Y, "pred": HARD, "prob": P, "true_positive": Y & HARD},
    "an outcome among flags": {"is_weekend": ROW % 2, "is_fraud": Y, "x": NOISE, "prob": P},
    "a target among flags": {"target_relapse": Y, "smoker": ROW % 2, "prob": P},
    "a finer target beside the classes": {
        "target": np.array(list("abcd"))[2 * Y + ROW % 2],
        "class_id": Y,
        "prediction": HARD,
        "prob": P,
    },
    "similarities": {
        "y": Y,
        "pred": HARD,
        "score_0": NOISE / 9 + (1 - P) / 2,
        "score_1": NOISE / 9 + P / 2,
    },
    "Japanese": {"正解ラベル": Y, "予測ラベル": HARD, "予測確率": P},
    "Portuguese": {"Valor Real": Y, "Valor Previsto": HARD, "Probabilidade": P},
    "German": {"Wahre Klasse": Y, "Vorhergesagte Klasse": HARD, "Wahrscheinlichkeit": P},
    "French": {"Classe réelle": Y, "Classe prédite": HARD, "Probabilité": P},
    "Korean": {"정답": WORDS[Y], "예측 결과": WORDS[HARD], "확률_leave": P},
}


def assert_read_rightly(result):
    expected = {"accuracy": accuracy_score(Y, HARD), "roc_auc": roc_auc_score(Y, P)}
    assert {key: values(result)[key] for key in expected} == pytest.approx(expected)


@pytest.mark.parametrize("tool", TOOLS)
def test_a_tools_file_needs_no_options_and_init_keeps_its_reading(tool, read_model):
    pd.DataFrame(TOOLS[tool]).to_csv("a.csv", index=False)
    guessed = read_model("a.csv")
    assert_read_rightly(guessed)

    assert run("init a.csv").exit_code == 0
    assert read_model("a.csv", config="reportgen.toml")["metrics"] == guessed["metrics"]


def test_wekas_distribution(read_model):
    rows = [
        f"{i + 1},{y + 1}:{WORDS[y]},{h + 1}:{WORDS[h]},,{'*' * (1 - h)}{1 - p},{'*' * h}{p}"
        for i, (y, h, p) in enumerate(zip(Y, HARD, P, strict=True))
    ]
    assert_read_rightly(
        read_model(
            write("a.csv", " / ".join(["inst#,actual,predicted,error,distribution,", *rows]))
        )
    )


@pytest.mark.parametrize(
    "record",
    [
        lambda h, p: {"label": WORDS[h], "score": max(p, 1 - p)},
        lambda h, p: [{"label": "leave", "score": p}, {"label": "stay", "score": 1 - p}][
            :: 2 * h - 1
        ],
        lambda h, p: {"scores": {"leave": p, "stay": 1 - p}},
        lambda h, p: {"prediction": WORDS[h], "probability": {"type": 1, "values": [1 - p, p]}},
    ],
)
def test_json_from_pipelines(record, read_model):
    Path("a.json").write_text(json.dumps([record(h, p) for h, p in zip(HARD, P, strict=True)]))
    assert_read_rightly(read_model("a.json", labels=write("gold.txt", " / ".join(WORDS[Y]))))


@pytest.mark.parametrize("id_name", ["id", "PassengerId", "filename"])
def test_a_submission_is_joined_by_id(id_name, read_model):
    ids = [f"r{row}" for row in ROW]
    pd.DataFrame({id_name: ids, "Survived": Y}).to_csv("solution.csv", index=False)
    pd.DataFrame({id_name: ids, "Survived": P})[::-1].to_csv("a.csv", index=False)
    assert_read_rightly(read_model("a.csv", labels="solution.csv"))


def test_ids_under_other_names_are_found_by_their_values(read_model):
    files = [f"{row}.jpg" for row in ROW]
    pd.DataFrame({"label": Y, "image": files}).to_csv("truth.csv", index=False)
    pd.DataFrame({"file": files, "prob": P}).sort_values("prob").to_csv("a.csv", index=False)
    assert_read_rightly(read_model("a.csv", labels="truth.csv"))


@pytest.mark.parametrize(
    ("name", "score"), [("target", "oof"), ("churn", "xgb"), ("label", "score")]
)
def test_a_copy_of_the_truth_is_not_a_prediction(name, score, read_model):
    frame = pd.DataFrame({"id": ROW, name: Y, score: P})
    assert_read_rightly(read_model(frame[::-1], labels=frame[["id", name]]))


def test_a_sorted_frame_is_not_matched_by_line(read_model):
    scores, truth = pd.DataFrame({"prob": P}).sort_values("prob"), pd.DataFrame({"y": Y})
    assert "--id index" in refusal(scores, labels=truth)
    assert_read_rightly(read_model(scores, labels=truth, id="index"))


def test_slicing_by_a_column_leaves_its_role_alone():
    frame = pd.DataFrame({"y": Y, "prob": P, "x": NOISE, "band": pd.cut(NOISE, 3)})
    assert_read_rightly(model(frame, slice=["prob:0.5", "y", "band"]))


def test_multilabel_frames_are_matched_by_name(read_model):
    truth = pd.DataFrame({"a": Y, "b": HARD, "c": ROW % 2})
    assert values(read_model(y_true=truth, y_pred=truth[["c", "a", "b"]]))["accuracy"] == 1


@pytest.mark.parametrize(
    ("columns", "code"),
    [
        ({"id": ROW // 2, "y": Y, "prob": P}, "ids-repeat"),
        ({"y": Y, "prob": 1 - P}, "runs-backwards"),
        ({"y": Y, "pred": HARD, "prob": NOISE}, "labels-disagree"),
        (
            {"y": Y, "score": NOISE, "prediction_label": HARD, "prediction_score": SURE},
            "models-unused",
        ),
    ],
)
def test_a_doubt_is_a_warning(columns, code, read):
    (source,) = read(pd.DataFrame(columns))["data"]["inputs"]
    assert [note["code"] for note in source["notes"] if note["warning"]] == [code]


def test_several_models_as_files_columns_or_a_long_table(read):
    own = {
        name: pd.DataFrame({"id": ROW, "truth": Y, "score": p})
        for name, p in (("a", P), ("b", NOISE))
    }
    own["b"] = own["b"][::-1]
    wide = pd.DataFrame({"truth": Y, "a": P, "b": NOISE})
    long = pd.concat([frame.assign(model=name) for name, frame in own.items()], ignore_index=True)

    expected = read(own)["models"]

    assert [item["name"] for item in expected] == ["a", "b"]
    assert values(expected[1])["roc_auc"] == pytest.approx(roc_auc_score(Y, NOISE))
    for found in (
        read(wide, model=["a", "b"]),
        read(long),
        read(y_true=Y, y_score={"a": P, "b": NOISE}),
    ):
        assert [values(item) for item in found["models"]] == [values(item) for item in expected]


def test_models_are_named_by_stem_folder_or_request():
    for path in ("v1/test.csv", "v2/test.csv", "solo.csv"):
        write(path, "truth,pred / 1,1 / 0,0")
    run("report v1/test.csv v2/test.csv solo.csv best=v1/test.csv -f json")
    assert [item["name"] for item in saved_report()["models"]] == ["v1", "v2", "solo", "best"]


def test_a_dropped_row_is_dropped_for_every_model(read):
    gappy = np.where(ROW == 3, np.nan, NOISE)
    report = read(y_true=Y, y_score={"a": P, "b": gappy}, missing="drop")
    assert report["data"]["rows"] == 59
    assert report["data"]["notes"] == [
        {"code": "no-prediction", "details": {"rows": 1}, "warning": True}
    ]
    assert values(report["models"][0])["roc_auc"] == pytest.approx(
        roc_auc_score(Y[ROW != 3], P[ROW != 3])
    )


@pytest.mark.parametrize(
    ("text", "options", "classes"),
    [
        ("01,01 / 1,1 / 2,01", {}, ["01", "1", "2"]),
        ("1.1,1.1 / 1.10,1.10 / 1.1,1.10 / 1.1,1.1", {}, ["1.1", "1.10"]),
        ("a,a / A,A / b,A / b,b", {}, ["A", "a", "b"]),
        ("Y,y / y,Y / n,N / n,n / Y,Y", {}, ["n", "Y"]),
        ("Aa,Aa / AA,AA / aa,Aa", {"classes": ["AA", "Aa", "aa"]}, ["AA", "Aa", "aa"]),
        ("0,0 / 1,1 / NA,NA", {"na_labels": "class"}, ["0", "1", "NA"]),
        ("no,no / yes,yes / NA,no", {"na_labels": "missing"}, ["no", "yes"]),
        ("cat,0 / dog,1 / cat,1", {"classes": "cat,dog"}, ["cat", "dog"]),
        ("c10,c10 / c2,c2 / c1,c2", {}, ["c1", "c2", "c10"]),
    ],
)
def test_which_labels_are_one_class(text, options, classes, read):
    data = read(write("a.csv", f"truth,pred / {text}"), **options)["data"]
    assert [item["label"] for item in data["classes"]] == classes


def test_merged_spellings_and_guesses_are_stated(without_figures):
    write("a.csv", "churned,score / Yes,.9 / YES,.8 / Yes,.4 / no,.2")
    result = run("report a.csv -f html")
    page = Path("report/report.html").read_text("utf-8")
    assert "Spellings were merged: ‘YES’, ‘Yes’ as ‘Yes’" in page
    assert "Confirm it with --truth" in page and "Confirm it with --truth" in result.stderr


def test_inspect_gives_each_decision_with_its_reason():
    pd.DataFrame(TOOLS["PyCaret 3"]).to_csv("a.csv", index=False)
    shown = " ".join(run("inspect a.csv").stdout.split())
    assert "Truth: ‘churn’, the only column whose values fit." in shown
    assert "‘prediction_score’ is the confidence in the predicted label" in shown
    assert "The positive class is ‘1’, because that label usually marks" in shown
    assert not Path("report").exists()


def test_a_thousand_classes(read_model):
    random = np.random.default_rng(0)
    truth = np.tile(np.arange(1000), 2)
    scores = special.softmax(random.normal(4 * np.eye(1000)[truth]), axis=1)
    frame = pd.DataFrame(scores, columns=[f"p_c{index}" for index in range(1000)])
    frame.iloc[:, ::-1].assign(truth=[f"c{index}" for index in truth]).to_parquet("a.parquet")
    assert values(read_model("a.parquet"))["accuracy"] == accuracy_score(
        truth, scores.argmax(axis=1)
    )


MULTILABEL = {
    "columns": "true_a,true_b,pred_b,pred_a / 1,1,1,0 / 1,0,0,1 / 0,0,1,0 / 0,1,1,0",
    "lists": """truth,pred / "['a', 'b']",['b'] / ['a'],['a'] / [],['b'] / ['b'],['b']""",
    "stems": "a,b,a_pred,b_pred / 1,1,0,1 / 1,0,1,0 / 0,0,0,1 / 0,1,0,1",
    "bars": "id,truth,pred / 1,a|b,b / 2,a,a / 3,,b / 4,b,b",
    "vectors": "truth,probs / [1 1],[.2 .9] / [1 0],[.8 .1] / [0 0],[.1 .7] / [0 1],[.3 .6]",
    "numbers": 'truth,pred / "[3, 7]",[7] / [3],[3] / [],[7] / [7],[7]',
}


@pytest.mark.parametrize("layout", MULTILABEL)
def test_multilabel_layouts(layout):
    report = evaluate(write("a.csv", MULTILABEL[layout]))
    found = values(report["models"][0])
    # Two of four rows are wholly right, and two of eight answers are wrong.
    assert (report["task"], found["accuracy"], found["hamming_loss"]) == ("multilabel", 0.5, 0.25)


def test_one_hot_truth_is_multiclass(read):
    write("truth.csv", "id,a,b,c / 1,1,0,0 / 2,0,1,0 / 3,0,0,1")
    write("a.csv", "id,c,b,a / 1,.3,.3,.4 / 2,.3,.4,.3 / 3,.3,.4,.3")
    report = read("a.csv", labels="truth.csv")
    assert (report["task"], values(report["models"][0])["accuracy"]) == (
        "multiclass",
        pytest.approx(2 / 3),
    )


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"truth": Y, "prob": P, "score": NOISE}, ["--model prob --model score"]),
        ({"truth": Y, "credit_score": P, "bureau_score": NOISE}, ["--model credit_score"]),
        ({"truth": Y, "pred_0": P, "pred_1": NOISE}, ["sum to", "--model"]),
        ({"label": WORDS[HARD], "score": SURE}, ["--labels", "--truth label"]),
        ({"label": Y, "pred": HARD, "is_true": Y == HARD}, ["--truth label or --truth is_true"]),
        ({"class": ROW % 3, "survived": Y, "pred": HARD}, ["--truth survived"]),
        ({"y": Y, "pred": HARD, "score": 100 * SURE}, ["in percent"]),
        ({"y_true": ROW, "y_pred": ROW + ROW % 5 - 5}, ["regression"]),
        ({"labels": ["a|b", "", "b"], "preds": ["a|b", "", "a"]}, ["every cell empty"]),
        ({"correct": Y == HARD, "pred": HARD}, ["--truth correct"]),
        ({"truth": Y, "confidence": SURE}, ["--pred", "--score-type probability"]),
        ({"truth": Y, "pred": HARD + 1}, ["'1', '2'", "'0', '1'", "--classes"]),
        ({"truth": WORDS[Y], "probs": vectors(1 - P, P)}, ["--classes"]),
        ({"truth": WORDS[ROW % 2], "score": P}, ["--positive"]),
        ({"truth": Y, "prob": 100 * P}, ["line 2", "--score-type"]),
        (
            {"truth": Y, "score": P, "model": np.where(ROW < 9, "a", "b")},
            ["the same rows", "--slice model"],
        ),
        ({"y_true": ROW * 7, "y_pred": ROW * 7 + NOISE}, ["regression"]),
        ({"truth": ROW % 3, "p_0": P / 2, "p_1": P / 2}, ["none for the class '2'"]),
    ],
)
def test_what_is_ambiguous_is_refused(columns, words):
    pd.DataFrame(columns).to_csv("a.csv", index=False)
    message = refusal("a.csv")
    assert [word for word in words if word not in message] == [], message


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ("id,truth,pred / a,1,1 / b,0,0 / b,0,1", ["b.csv", "line 4", "repeat", "'b'"]),
        ("id,truth,pred / a,1,1 / b,0,0", ["b.csv", "'c'", "--missing drop"]),
        ("id,truth,pred / a,1,1 / b,0,0 / c,0,0 / z,1,1", ["b.csv", "line 5", "'z'"]),
        ("id,truth,pred / c,1,1 / b,0,0 / a,1,1", ["b.csv", "line 2", "a.csv", "1 of 3"]),
        ("truth,pred / 1,1 / 0,0", ["2 rows", "has 3", "--id"]),
    ],
)
def test_models_are_compared_only_on_the_same_rows(other, words):
    message = refusal(
        [write("a.csv", "id,truth,pred / a,1,1 / b,0,0 / c,0,1"), write("b.csv", other)]
    )
    assert [word for word in words if word not in message] == [], message


def test_a_fresh_index_is_no_id(read_model):
    pd.Series(Y, ROW[::-1] * 3, name="target").to_csv("truth.csv")
    pd.Series(P).to_csv("a.csv")
    assert_read_rightly(read_model("a.csv", labels="truth.csv"))

    pd.Series(Y, ROW[::-1], name="target").to_csv("truth.csv")
    assert "--by-line" in refusal("a.csv", labels="truth.csv")
    assert_read_rightly(read_model("a.csv", labels="truth.csv", by_line=True))
