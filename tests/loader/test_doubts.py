"""Readings that their own result puts in doubt, and names that say who or what a column is of."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import reportgen
from tests.loader.support import (
    ANIMALS,
    HARD,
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
from tests.support import evaluate, refusal, run, values, write

ANSWERS = ANIMALS[P3.argmax(1)]


@pytest.mark.parametrize(
    ("truth", "prediction"),
    [
        ("label", "AI_label"),
        ("human_label", "llm_label"),
        ("expert_decision", "gpt4_decision"),
        ("label", "모델_판단"),
    ],
)
def test_a_name_that_says_who_made_the_label(truth, prediction):
    file = saved({prediction: ANSWERS, truth: ANIMALS[Y3], "scores": P3.max(1)})
    (result,) = evaluate(file)["models"]
    assert [sum(row) for row in result["confusion"]["counts"]] == np.bincount(Y3).tolist()


def test_a_column_of_models_kinds_is_no_prediction(read):
    assert figures(read(saved({"label": Y, "model_class": "Forest", "score": P}))) == [
        right(HARD, P)
    ]


@pytest.mark.parametrize("copy", [WORDS[Y], WORDS[1 - Y]], ids=["perfect", "reversed"])
def test_a_copy_of_the_truth_yields_to_another_reading_or_is_asked_about(copy, read):
    columns = {"target": WORDS[Y], "source_tag": copy, "length": ROW % 7 + 2}
    assert "may be a copy" in refusal(saved(columns))
    assert figures(read(saved(columns | {"call": WORDS[HARD]}))) == [right(HARD)]


def test_a_submission_is_asked_for_its_truth_and_a_sure_perfect_model_is_not(read):
    def scored(chances):
        return {"class": ANSWERS} | {
            f"P({name})": own for name, own in zip(ANIMALS, chances.T, strict=True)
        }

    assert "--labels" in refusal(saved(scored(P3)))
    sure = 0.01 + 0.97 * np.eye(3)[P3.argmax(1)]
    assert figures(read(saved(scored(sure)))) == [(1, 1)]


def test_scores_of_which_the_lowest_wins_are_turned_round(read):
    costs = {f"{name} score": own for name, own in zip(ANIMALS, (10 - 9 * P3).T, strict=True)}
    report = read(saved({"actual": ANIMALS[Y3], "prediction": ANSWERS} | costs))
    assert figures(report) == [right(P3.argmax(1), P3, Y3)] and "lowest-wins" in notes(report)


def test_a_score_is_taken_for_the_target_that_it_names(read):
    columns = {"oof_p_reached": Q, "oof_p_addr_wrong": P, "y_addr_wrong": Y}
    assert figures(read(saved(columns), truth="y_addr_wrong")) == [right(HARD, P)]


def test_an_answer_under_the_tasks_name_is_found_beside_its_confidence(read):
    columns = {"species": ANSWERS, "confidence_numeric": P3.max(1), "true_label": ANIMALS[Y3]}
    report = read(saved(columns))
    assert figures(report) == [right(P3.argmax(1), None, Y3)]
    assert notes(report)["output-assumed"]["details"] == {"column": "species"}


def test_a_model_that_is_named_by_its_labels_keeps_its_scores(read):
    columns = {"label": WORDS[Y], "tree_p_leave": P, "tree_pred": WORDS[HARD]}
    columns |= {"net_p_leave": Q, "net_pred": WORDS[1 * (Q >= 0.5)]}
    report = read(saved(columns), model=["tree_pred", "net_pred"])
    assert figures(report) == [right(HARD, P), right(Q >= 0.5, Q)]


def harness(targets, responses):
    records = (
        {"doc_id": at, "doc": {"question": f"q{at}", "answer": target}, "target": target}
        | {"resps": [[own] for own in response], "filtered_resps": response, "acc": 1.0}
        for at, (target, response) in enumerate(zip(targets, responses, strict=True))
    )
    return write("samples.jsonl", " / ".join(map(json.dumps, records)))


def test_a_harnesss_generated_answers(read):
    file = harness(
        WORDS[Y].tolist(), [[f"<think>{at}</think> {own}"] for at, own in enumerate(WORDS[HARD])]
    )
    assert figures(read(file)) == [right(HARD)]


@pytest.mark.parametrize("spelt", [str, lambda value: value], ids=["as text", "as numbers"])
def test_a_harnesss_likelihoods_of_each_choice(spelt, read):
    responses = [[[spelt(own), spelt(False)] for own in row] for row in (np.log(P3) - 3).tolist()]
    report = read(harness(list(map(spelt, Y3.tolist())), responses))
    assert figures(report) == [right(P3.argmax(1), P3, Y3)]


@pytest.mark.filterwarnings("ignore:With no scores to rank")
@pytest.mark.parametrize("classes", [None, "ham,spam"])
def test_very_many_different_answers(classes):
    truth = np.resize(["ham", "ham", "spam"], 45_000)
    answers = [
        f"<think>row {at}</think>{own}" if at % 2 else f"I cannot say, since it is row {at}"
        for at, own in enumerate(truth)
    ]
    report = reportgen.evaluate(
        saved({"gold": truth, "prediction": answers}), classes=classes, mistakes=3
    )
    found = values(report.to_dict()["models"][0])
    assert (found["accuracy"], found["invalid_rate"]) == (0.5, 0.5)
    assert (
        report.table("mistakes")
        .astype(str)
        .apply(" ".join, axis=1)
        .str.extract(r"row (\d+)")[0]
        .nunique()
        == 3
    )


def test_repeated_cross_validation_that_numbers_its_folds_as_iterations(read):
    rounds = [
        pd.DataFrame(
            {
                "iteration": folds + first,
                "row_ids": ROW + 1,
                "truth": WORDS[Y],
                "response": WORDS[own],
            }
        )
        for first, folds, own in ((1, ROW % 3, HARD), (4, ROW // 30, 1 * (Q >= 0.5)))
    ]
    report = read(saved(pd.concat(rounds)))
    assert (report["data"]["rows"], report["models"][0]["runs"]["count"]) == (90, 2)
    assert figures(report)[0][0] == pytest.approx(np.mean([HARD == Y, (Q >= 0.5) == Y]))


@pytest.mark.parametrize("flag", ["in_test_set", "isHeldOut", "test_split", "used_for_validation"])
def test_a_flag_marks_the_held_out_rows(flag, read):
    report = read(saved({"y_true": Y, "y_pred": HARD, flag: ROW < 30}))
    assert figures(report) == [right(HARD[:30], None, Y[:30])]


def test_two_columns_together_name_the_task(read):
    tasks = (("lung", "A"), ("lung", "B"), ("skin", "A"), ("skin", "C"))
    parts = (
        pd.DataFrame(
            {"site": site, "marker": marker, "patient_id": [f"{site}{row}" for row in ROW]}
        ).assign(y_true=np.roll(Y, at), oof_proba=np.roll(P, at))
        for at, (site, marker) in enumerate(tasks)
    )
    report = read(saved(pd.concat(parts)))
    assert (len(report["other_datasets"]), report["data"]["rows"]) == (3, 90)
    assert figures(report) == [right(HARD, P)]


@pytest.mark.parametrize("name", ["total", "cases"])
def test_a_line_for_each_pair_of_classes_is_asked_about(name):
    file = write("a.csv", f"y_true,y_pred,{name} / 0,0,1500 / 0,1,100 / 1,0,148 / 1,1,252")
    assert f"--count {name}" in refusal(file) and "--flat" in refusal(file)
    assert figures(evaluate(file, count=name))[0][0] == (1500 + 252) / 2000
    assert figures(evaluate(file, flat=True))[0][0] == 0.5


def test_polars_calls_its_count_len():
    file = write("a.csv", "y_true,y_pred,len / 0,0,1500 / 0,1,100 / 1,0,148 / 1,1,252")
    assert evaluate(file)["data"]["rows"] == 2000


def test_a_files_own_threshold_is_mentioned():
    file = saved({"y_true": Y, "y_score": P, "threshold": 0.31})
    assert "--threshold 0.31" in run("check", file).stderr
    assert "threshold-unused" not in notes(evaluate(file, threshold=0.31))


def test_a_column_that_looks_like_a_split_and_divides_nothing_is_warned_of(read):
    file = saved({"y_true": Y, "y_score": P, "source": np.where(ROW < 30, "test", "validation")})
    assert "--dataset-column source" in run("check", file).stderr
    assert read(file, dataset_column="source")["data"]["rows"] == 30


def test_inspect_accounts_for_every_column_and_a_report_names_no_other():
    file = saved({"y_true": Y, "y_score": P, "income": NOISE, "town": WORDS[ROW % 2]})
    assert "No role: ‘income’, ‘town’." in run("inspect", file).stdout
    assert "income" not in json.dumps(evaluate(file))


def test_a_hint_to_search_names_no_index_id_or_copy_of_the_truth():
    columns = {"": ROW, "ticket": 7 * ROW + 1000, "status": WORDS[Y], "y_true": Y, "y_score": P}
    said = " ".join(
        run("report -f json", saved(columns | {"town": ANIMALS[ROW % 3]})).stdout.split()
    )
    assert "‘town’" in said and not any(
        f"‘{name}’" in said for name in ("column 1", "ticket", "status")
    )


def test_labels_that_were_not_all_measured_keep_their_rows_as_when_judged_alone():
    rows = "1,1,.9,.8 / 0,0,.2,.3 / 1,,.7,.9 / 0,,.8,.6 / ,1,.6,.2 / ,0,.1,.4 / 1,0,.4,.1"
    rows += " / 0,1,.3,.7"
    file = write("a.csv", f"true_a,true_b,prob_a,prob_b / {rows}")
    report = evaluate(file)
    note = {"code": "partly-measured", "details": {"measured": {"a": 6, "b": 6}}, "warning": False}
    assert report["data"]["rows"] == 8 and report["data"]["notes"] == [note]
    assert report["models"][0]["metrics"]["roc_auc_macro"]["value"] == pytest.approx(7 / 9)
    (alone,) = evaluate(file, truth="true_a", score="prob_a")["models"]
    assert alone["metrics"]["roc_auc"]["value"] == pytest.approx(7 / 9)  # of 3 times 3 pairs


def test_scores_for_only_the_measured_labels_are_used_and_a_label_may_have_none():
    measured = ROW[:, None] % 3 == np.arange(3)
    parts = {"true": Y, "pred": HARD, "prob": P}
    columns = {
        f"{part}_{label}": np.where(measured[:, at], own, np.nan)
        for at, label in enumerate("abc")
        for part, own in parts.items()
    }
    columns |= {"true_d": np.nan, "pred_d": HARD, "prob_d": P}
    report = evaluate(saved(columns))
    each = [roc_auc_score(Y[rows], P[rows]) for rows in measured.T]
    assert values(report["models"][0])["roc_auc_macro"] == pytest.approx(np.mean(each))
    assert "scores-partial" not in notes(report)


def test_a_model_of_another_target_is_not_judged_against_this_one(read):
    columns = {"true_5c": Y3, "true_2c": Y, "pred_5c_rf": P3.argmax(1), "pred_2c_rf": HARD}
    report = read(saved(columns | {"pred_5c_lr": np.roll(Y3, 1)}))
    assert figures(report) == [right(P3.argmax(1), truth=Y3), right(np.roll(Y3, 1), truth=Y3)]
    assert notes(report)["scores-unused"]["details"]["columns"] == ["pred_2c_rf"]


def test_a_flag_that_is_a_cut_of_the_scores_is_offered_as_the_threshold():
    file = saved({"y_true": Y, "anomaly_score": P, "is_anomaly": P >= 0.8})
    threshold = notes(evaluate(file))["decision-unused"]["details"]["value"]
    assert figures(evaluate(file, threshold=threshold)) == [right(P >= 0.8, P)]
    for flag in (P >= 0.5, NOISE >= 0.8):
        assert "decision-unused" not in notes(
            evaluate(saved({"y_true": Y, "p": P, "is_new": flag}))
        )


@pytest.mark.parametrize(
    ("names", "positive"), [(["phishing", "legit"], "phishing"), (["normal", "fraud"], "fraud")]
)
def test_scores_that_run_backwards_turn_the_positive_class_only_from_a_harmless_one(
    names, positive, read
):
    report = read(saved({"label": np.array(names)[Y], "score": 1 - P}))
    assert report["data"]["positive"] == positive


def test_models_that_are_named_by_numbers(read):
    file, truth = saved({"1400": P, "1300": Q}), saved({"y": Y}, "truth.csv")
    assert figures(read(file, labels=truth, model=["1400", "1300"]))[0] == right(HARD, P)


def test_records_that_were_printed_one_after_another(read):
    records = ({"y_true": int(y), "y_score": p} for y, p in zip(Y, P, strict=True))
    file = write("a.jsonl", " / ".join(json.dumps(record, indent=4) for record in records))
    assert figures(read(file)) == [right(HARD, P)]


def test_helms_log(read):
    def state(row, truth, answer):
        choices = [
            {"output": {"text": name}, "tags": ["correct"] * (at == truth)}
            for at, name in enumerate(ANIMALS)
        ]
        return {
            "instance": {"references": choices, "split": "test", "id": f"id{row}"},
            "output_mapping": dict(zip("ABC", ANIMALS, strict=True)),
            "result": {"completions": [{"text": f" {'ABC'[answer]}"}]},
        }

    states = list(map(state, ROW, Y3.tolist(), P3.argmax(1)))
    log = {"adapter_spec": {"method": "multiple_choice_joint"}, "request_states": states}
    assert figures(read(write("a.json", json.dumps(log)))) == [right(P3.argmax(1), truth=Y3)]


def test_two_poor_models_that_never_agree_are_both_models(read):
    report = read(saved({"y_true": Y3, "y_pred_cnn": 0, "y_pred_lstm": 1}))
    assert [model["name"] for model in report["models"]] == ["cnn", "lstm"]
