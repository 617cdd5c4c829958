"""Labels of two words, ranked lists, uneven tasks, answers that all fail, and rows like headers."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

from reportgen.inputs.settings import Settings
from reportgen.loader.formats import open_table
from tests.loader.support import ANIMALS, P3, Y3, figures, notes, right, saved
from tests.support import evaluate, refusal, values

CALLS = ["owl_c1", "owl_c2", "jay_b1", "jay_c1"]
_random = np.random.default_rng(3)
HEARD = _random.integers(2, size=(60, 4))
CHANCES = 0.3 * HEARD + 0.7 * _random.random((60, 4))


def calls():
    parts = {"true": HEARD, "pred": 1 * (CHANCES >= 0.5), "proba": CHANCES}
    return {f"{call}_{end}": parts[end][:, at] for at, call in enumerate(CALLS) for end in parts}


def test_labels_that_share_a_word_are_read_with_the_rest():
    report = evaluate(saved(calls()))
    found = values(report["models"][0])

    assert [item["label"] for item in report["data"]["classes"]] == CALLS
    assert found["accuracy"] == pytest.approx(accuracy_score(HEARD, CHANCES >= 0.5))
    assert found["roc_auc_macro"] == pytest.approx(roc_auc_score(HEARD, CHANCES))
    assert "truths-unused" not in notes(report)


def test_a_truth_left_out_of_the_labels_is_warned_of(read):
    note = notes(read(saved(calls() | {"actual_wren": HEARD[::-1, 0]})))["truths-unused"]

    assert note["warning"]
    assert note["details"] == {"columns": ["actual_wren"], "count": 4}


@pytest.mark.parametrize("name", ["top{}_pred", "top_{}_label", "Top-{} prediction", "top-{}-预测"])
def test_a_ranked_list_is_one_model(name, read):
    ranked = ANIMALS[np.argsort(-P3)]
    columns = {"y_true": ANIMALS[Y3]} | {name.format(n + 1): ranked[:, n] for n in range(3)}
    scores = {f"prob_{animal}": P3[:, at] for at, animal in enumerate(ANIMALS)}

    assert figures(read(saved(columns))) == [right(P3.argmax(1), truth=Y3)]
    assert figures(read(saved(columns | scores))) == [right(P3.argmax(1), P3, Y3)]
    second = read(saved(columns), pred=name.format(2))
    assert figures(second) == [right(np.argsort(-P3)[:, 1], truth=Y3)]


def test_models_of_the_top_features_are_no_ranked_list(read):
    first, second = P3.argmax(1), np.roll(Y3, 1)
    report = read(saved({"y_true": Y3, "pred_top_10": first, "pred_top_20": second}))

    assert figures(report) == [right(first, truth=Y3), right(second, truth=Y3)]


def tasks(sizes):
    """Each site has its own patients, and not every marker is known for each."""
    random = np.random.default_rng(4)
    rows = [(s, m, f"{s}{n}") for (s, m), size in sizes.items() for n in range(size)]
    frame = pd.DataFrame(rows, columns=["site", "marker", "patient_id"])
    frame["y_true"] = random.integers(2, size=len(frame))
    return frame.assign(y_prob=0.3 * frame.y_true + 0.7 * random.random(len(frame)))


@pytest.mark.parametrize("sites", ["a", "ab"])
def test_tasks_known_for_only_some_examples_are_data_sets(sites, read):
    sizes = {("a", "kras"): 40, ("a", "myc"): 30, ("a", "ret"): 22}
    sizes |= {("b", "kras"): 25, ("b", "alk"): 36}
    frame = tasks({key: size for key, size in sizes.items() if key[0] in sites})
    report = read(saved(frame))
    lead = frame[(frame.site == "a") & (frame.marker == "kras")]

    assert (
        notes(report)["datasets"]["details"]["count"] == frame.groupby(["site", "marker"]).ngroups
    )
    assert figures(report)[0][1] == pytest.approx(roc_auc_score(lead.y_true, lead.y_prob))


def test_a_few_examples_that_have_every_task_are_data_sets(read):
    frame = tasks(dict.fromkeys([("a", "kras"), ("a", "myc"), ("b", "kras"), ("b", "alk")], 3))
    frame["y_true"] = [0, 1, 1, 1, 0, 0] * 2

    assert notes(read(saved(frame)))["datasets"]["details"]["count"] == 4


@pytest.mark.parametrize("sizes", [{"1": 40, "2": 30, "3": 22}, {"left": 40, "right": 8}])
def test_numbered_or_rare_repeats_stay_together(sizes, read):
    frame = tasks({("a", marker): size for marker, size in sizes.items()})
    report = read(saved(frame))

    assert notes(report)["ids-repeat"]["details"]["groups"] == 40
    assert figures(report)[0][1] == pytest.approx(roc_auc_score(frame.y_true, frame.y_prob))


def test_answers_that_are_all_invalid_are_counted_with_the_offered_classes():
    file = saved({"target": [1, 2, 1, 1, 2], "prediction": ["[invalid]"] * 5})

    assert "add --classes 1,2." in refusal(file)
    found = values(evaluate(file, classes="1,2")["models"][0])
    assert (found["accuracy"], found["invalid_rate"]) == (0, 1)


@pytest.mark.parametrize("word", ["#ERROR!", "score"])
@pytest.mark.parametrize("row", [0, 5])
def test_a_row_with_a_word_like_a_name_is_no_header(word, row):
    tweets = [word if n == row else f"Day {n} was long" for n in range(12)]
    file = saved({"label": ["joy", "anger", "fear"] * 4, "tweet": tweets})
    table = open_table(file, "a", Settings())

    assert (list(table.names), table.rows) == (["label", "tweet"], 12)
