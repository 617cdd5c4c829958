"""The plan alone: which rule gives which column its role. No array is built here."""

from dataclasses import FrozenInstanceError

import numpy as np
import pandas as pd
import pytest
from scipy import special

from reportgen import InputError
from reportgen.inputs.model_files import ModelFile
from reportgen.inputs.settings import Settings
from reportgen.loader.formats import open_table
from reportgen.loader.planning.study import infer
from reportgen.loader.roles import outputs, truth
from tests.loader.support import ANIMALS, HARD, HARD_Q, NOISE, P3, ROW, WORDS, Y3, P, Q, Y


def planned(columns, labels=None, **options):
    settings = Settings(**options, labels=labels and "labels")
    table, truths = (
        own and open_table(own, name, settings)
        for own, name in ((columns, "a"), (labels, "labels"))
    )
    return infer([(ModelFile("a", "a"), table)], truths, settings)


def roles(columns, **options):
    """The truth's columns, then each model's."""
    lead = planned(columns, **options).datasets[0]
    sets = ([own.names for own in (model.pred, model.scores) if own] for model in lead.models)
    return [" ".join(lead.truth.names), *(" ".join(sum(own, ())) for own in sets)]


EXAMPLES = {
    truth.asked_for: ({"a": Y, "b": HARD_Q, "pred": HARD}, {"truth": "b"}, ["b", "pred"]),
    truth.one_for_each_label: (
        {"true_a": Y, "true_b": HARD_Q, "prob_a": P, "prob_b": Q},
        {},
        ["true_a true_b", "prob_a prob_b"],
    ),
    truth.all_of_its_file: ({"prob": P}, {"labels": {"ill": Y}}, ["ill", "prob"]),
    truth.best_named: ({"label": HARD_Q, "y_true": Y, "y_pred": HARD}, {}, ["y_true", "y_pred"]),
    truth.borne_out_by_predictions: ({"is_fraud": Y, "prob": P}, {}, ["is_fraud", "prob"]),
    outputs.asked_models: ({"y": Y, "a": P, "b": Q}, {"model": ["b", "a"]}, ["y", "b", "a"]),
    outputs.asked_columns: (
        {"y": Y, "lr_pred": HARD, "lr_prob": P, "rf_prob": Q},
        {"pred": "lr_pred"},
        ["y", "lr_pred lr_prob"],
    ),
    outputs.surely_named: ({"y": Y, "y_pred": HARD, "y_score": P}, {}, ["y", "y_pred y_score"]),
    outputs.named_after_classes: (
        {"y": WORDS[Y], "stay": NOISE, "leave": P},
        {},
        ["y", "stay leave"],
    ),
    outputs.named_like_the_truth: (
        {"Survived": P, "fare": NOISE},
        {"labels": {"Survived": Y}},
        ["Survived", "Survived"],
    ),
    outputs.by_elimination: ({"y": Y, "out": P, "age": ROW % 40 + 18}, {}, ["y", "out"]),
}


@pytest.mark.parametrize("rule", [*truth.RULES, *outputs.RULES], ids=lambda rule: rule.__name__)
def test_each_rule_decides_its_example(rule, monkeypatch):
    columns, options, expected = EXAMPLES[rule]
    assert roles(columns, **options) == expected

    module = truth if rule in truth.RULES else outputs
    monkeypatch.setattr(module, "RULES", module.RULES[: module.RULES.index(rule)])
    with pytest.raises(InputError):
        planned(columns, **options)


def test_the_truth_is_sought_once_however_a_file_is_divided(monkeypatch):
    contests, asked_for = [], truth.asked_for
    monkeypatch.setattr(truth, "RULES", (contests.append, asked_for, *truth.RULES[1:]))
    parts = (
        pd.DataFrame({"split": split, "seed": seed, "id": ROW + at * 90, "label": Y, "prob": own})
        for at, split in enumerate(["train", "validation", "test"])
        for seed, own in enumerate([P, Q])
    )
    plan = planned(pd.concat(parts).to_dict("list"))

    assert [(item.name, len(item.models)) for item in plan.datasets] == [
        ("test", 2),
        ("validation", 2),
        ("train", 2),
    ]
    assert len(contests) == 1
    with pytest.raises(FrozenInstanceError):
        plan.datasets[0].name = "train"


SURE3, ANSWERS = P3.max(axis=1), ANIMALS[P3.argmax(axis=1)]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"target": Y, "label_xgb": HARD, "proba_xgb": P}, ["target", "label_xgb proba_xgb"]),
        (
            {"y": Y, "old_label": HARD, "old_prob": P, "new_label": 1 * (Q >= 0.5), "new_prob": Q},
            ["y", "old_label old_prob", "new_label new_prob"],
        ),
        ({"Survived": Y, "answer": HARD, "logit": special.logit(P)}, ["Survived", "answer logit"]),
        (
            {"diagnosis": ANIMALS[Y3], "label": ANSWERS, "probs": P3},
            ["diagnosis", "label probs"],
        ),
        (
            {"gold": ANIMALS[Y3], "xgb_answer": ANSWERS, "xgb_confidence": SURE3},
            ["gold", "xgb_answer xgb_confidence"],
        ),
    ],
)
def test_a_column_that_follows_from_the_scores_is_never_the_truth(columns, expected):
    assert roles(columns) == expected


def test_a_label_that_does_not_follow_from_its_scores_is_the_truth():
    assert roles({"churn_label": Y, "churn_prob": P}) == ["churn_label", "churn_prob"]


def test_a_runner_up_is_no_prediction_whatever_the_first_place_is_called():
    columns = {"y_true": ANIMALS[Y3], "label": ANSWERS, "top2_pred": ANIMALS[np.argsort(-P3)[:, 1]]}
    assert roles(columns) == ["y_true", "label"]


def test_prob_a_is_not_proba():
    assert roles({"y_true": Y, "prob_a": P, "prob_b": Q}) == ["y_true", "prob_a", "prob_b"]


def test_uneven_tasks_are_not_divided_by_their_examples():
    parts = (
        pd.DataFrame({"image": [f"{n}.png" for n in ROW[:rows]], "topic": topic}).assign(
            y_true=np.roll(Y, rows)[:rows], y_score=P[:rows]
        )
        for topic, rows in (("a", 24), ("b", 20), ("c", 16))
    )
    plan = planned(pd.concat(parts).to_dict("list"))
    assert [(item.name, item.anchor.size) for item in plan.datasets] == [
        ("a", 24),
        ("b", 20),
        ("c", 16),
    ]
