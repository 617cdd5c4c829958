"""What a row is: data sets, folds, runs, stacked models, and rows that belong together."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import reportgen
from tests.support import codes, evaluate, leaves, refusal, run, saved_report, values

pytestmark = pytest.mark.usefixtures("without_figures")
ROWS = 120
TRUTH = (np.random.default_rng(0).random(ROWS) < 0.4).astype(int)


def part(seed, skill=1.5, truth=TRUTH, /, **columns):
    noise = np.random.default_rng(100 + seed).normal(size=len(truth))
    scores = 1 / (1 + np.exp(-(skill * (2 * truth - 1) + 2 * noise)))
    return pd.DataFrame({**columns, "y_true": truth, "y_score": scores.round(4)})


def other_truth(seed):
    return (np.random.default_rng(seed).random(ROWS) < 0.4).astype(int)


def stacked(*parts, shuffle=False):
    table = pd.concat(parts, ignore_index=True)
    return table.sample(frac=1, random_state=0, ignore_index=True) if shuffle else table


def area(table):
    return metrics.roc_auc_score(table.y_true, table.y_score)


def areas(report):
    return {
        (item["data"]["name"], model["name"]): values(model)["roc_auc"]
        for item in (report, *report["other_datasets"])
        for model in item["models"]
    }


def notes(report):
    data = report["data"]
    return {
        note["code"]: note["details"]
        for note in (*data["notes"], *(n for source in data["inputs"] for n in source["notes"]))
    }


IDS = {
    "id": np.arange(ROWS),
    "image": [f"img/{n * 7919 % 1000}.png" for n in range(ROWS)],
    "rowIndex": np.arange(ROWS) + 1,
    ".row": np.arange(ROWS) + 1,
    "patient_id": [f"P{n:04}" for n in range(ROWS)],
    "prompt_given": [f"What is {n} and {n * 3}?" for n in range(ROWS)],
}


@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize("column", ["seed", "repeat", "run"])
def test_examples_that_repeat_under_a_seed_are_runs(name, column, read):
    parts = [part(seed, **{name: IDS[name], column: seed}) for seed in range(3)]
    report = read(stacked(*parts, shuffle=True))
    (model,) = report["models"]
    each = [area(table) for table in parts]
    assert (report["data"]["rows"], model["runs"]["count"]) == (ROWS, 3)
    assert values(model)["roc_auc"] == pytest.approx(np.mean(each))
    assert model["runs"]["sd"]["roc_auc"] == pytest.approx(np.std(each, ddof=1))


@pytest.mark.parametrize("name", [*IDS, None])
@pytest.mark.parametrize("column", ["arm", "epoch", "mtry"])
def test_examples_that_repeat_under_anything_else_are_models(name, column, read):
    ids = {name: IDS[name]} if name else {}
    parts = [part(at, at, **ids, **{column: at}) for at in (1, 2)]
    report = read(stacked(*parts, shuffle=bool(name)))
    assert areas(report) == pytest.approx(
        {(None, f"{column}={at}"): area(table) for at, table in enumerate(parts, 1)}
    )
    assert notes(report)["stacked-models"]["columns"] == [column]


def test_models_seeds_and_splits_apply_at_once(read):
    ids = {"train": np.arange(ROWS), "test": np.arange(ROWS) + ROWS}
    parts = {
        (split, model, seed): part(
            at * 9 + seed + len(model), 1, other_truth(at), id=ids[split], split=split
        ).assign(arm=model, seed=seed)
        for at, split in enumerate(ids)
        for model in ("a", "bbbb")
        for seed in range(3)
    }
    report = read(stacked(*parts.values(), shuffle=True))
    assert report["data"]["name"] == "test"
    assert areas(report) == pytest.approx(
        {key[:2]: np.mean([area(parts[*key[:2], seed]) for seed in range(3)]) for key in parts}
    )


@pytest.mark.parametrize(
    "spell",
    [
        lambda repeat, fold: {"Resample": [f"Fold{f}.Rep{repeat}" for f in fold]},
        lambda repeat, fold: {"id": f"Repeat{repeat}", "id2": [f"Fold{f}" for f in fold]},
        lambda repeat, fold: {"repeat": repeat, "fold": fold},
        lambda repeat, fold: {"fold": fold + 4 * repeat},
    ],
    ids=["caret", "tidymodels", "named", "numbered on"],
)
def test_repeated_cross_validation_counts_each_example_once(spell, read):
    folds = [np.random.default_rng(repeat).permutation(ROWS) % 4 + 1 for repeat in range(3)]
    parts = [part(r, rowIndex=IDS["rowIndex"], **spell(r + 1, folds[r])) for r in range(3)]
    for at, table in enumerate(parts):
        parts[at] = table.iloc[np.argsort(folds[at], kind="stable")]
    report = read(stacked(*parts))
    (model,) = report["models"]
    assert (report["data"]["rows"], model["runs"]["count"], model["folds"]["count"]) == (ROWS, 3, 4)
    assert values(model)["roc_auc"] == pytest.approx(np.mean([area(table) for table in parts]))


def test_each_fold_has_its_own_value():
    table = part(0, fold=np.arange(ROWS) % 4)
    model = evaluate(table)["models"][0]
    each = [area(rows) for _, rows in table.groupby("fold")]
    assert [values(fold)["roc_auc"] for fold in model["folds"]["parts"]] == pytest.approx(each)
    assert model["folds"]["mean"]["roc_auc"]["value"] == pytest.approx(np.mean(each))
    assert model["metrics"] == evaluate(table.drop(columns="fold"))["models"][0]["metrics"]


def test_a_fold_column_is_explained_only_if_it_was_not_named():
    table = part(0, fold=np.arange(ROWS) % 4)
    found, named = evaluate(table), evaluate(table, fold="fold")
    assert notes(found)["folds"] == {"column": "fold"}
    assert "folds" not in notes(named)
    assert named["models"][0]["folds"] == found["models"][0]["folds"]


@pytest.mark.parametrize(
    ("column", "marks", "lead"),
    [
        ("split", ["train", "test"], "test"),
        ("Set", ["Training", "Validation"], "Validation"),
        ("cohort", ["derivation", "external_validation"], "external_validation"),
        ("which", ["train", "holdout"], "holdout"),
        ("is_test", [0, 1], "test"),
        ("is_train", [True, False], "test"),
        ("구분", ["학습", "테스트"], "테스트"),
    ],
)
def test_training_rows_never_lead(column, marks, lead):
    held_out = part(1, 1, other_truth(1), **{column: marks[1]})
    report = evaluate(stacked(part(0, 6, **{column: marks[0]}), held_out, shuffle=True))
    assert (report["data"]["name"], report["data"]["rows"]) == (lead, ROWS)
    assert values(report["models"][0])["roc_auc"] == pytest.approx(area(held_out))
    assert [item["data"]["stage"] for item in report["other_datasets"]] == ["training"]
    assert "dataset-drop" in codes(report["models"][0])


@pytest.mark.parametrize("column", ["model", "arm"])
def test_a_data_set_may_hold_only_some_of_the_models(column):
    def of(split, model, skill):
        ids = np.arange(ROWS) + ROWS * len(split)
        return part(
            len(model), skill, other_truth(len(split)), id=ids, split=split, **{column: model}
        )

    table = stacked(of("test", "a", 2), of("test", "bb", 2), of("validation", "bb", 2))
    assert list(areas(evaluate(table))) == [("test", "a"), ("test", "bb"), ("validation", "bb")]
    table = stacked(of("test", "a", 2), of("validation", "a", 2), of("validation", "bb", -2))
    failed = [r for r in evaluate(table, require="f1>0")["gate"] if not r["passed"]]
    assert [(item["dataset"], item["model"]) for item in failed] == [("validation", "bb")]


def test_a_counter_that_starts_again_with_other_truths_marks_data_sets(read):
    parts = [part(at, 1, other_truth(at), id=IDS["id"], topic=t) for at, t in enumerate("abc")]
    assert areas(read(stacked(*parts))) == pytest.approx(
        {(name, "model"): area(table) for name, table in zip("abc", parts, strict=True)}
    )


def test_repeats_that_nothing_explains_keep_their_values_and_widen_the_intervals():
    once = part(0, image=IDS["image"])
    alone, tenfold = evaluate(once), evaluate(stacked(*[once] * 10))
    pooled = evaluate(stacked(*[once] * 10), flat=True)

    def width(report):
        accuracy = report["models"][0]["metrics"]["accuracy"]
        return accuracy["high"] - accuracy["low"]

    assert values(tenfold["models"][0]) == pytest.approx(values(alone["models"][0]))
    assert width(tenfold) == pytest.approx(width(alone), rel=0.05)
    assert width(pooled) < width(alone) / 3
    assert notes(tenfold)["ids-repeat"]["copies"] == 9 * ROWS


SPLITS = stacked(
    part(0, 6, id=np.arange(ROWS), split="train"),
    part(1, 1, other_truth(1), id=np.arange(ROWS) + ROWS, split="test"),
)
TEST = SPLITS[SPLITS.split == "test"]


def test_a_column_named_for_another_purpose_keeps_it_with_a_warning():
    report = evaluate(SPLITS, slice="split")
    assert (report["data"]["rows"], len(report["models"][0]["slices"])) == (2 * ROWS, 2)
    assert notes(report)["with-training"]["rows"] == ROWS


@pytest.mark.parametrize("condition", ["split=test", "split!=train", "split=test,validation"])
def test_where_selects_rows(condition, read):
    table = stacked(SPLITS, TEST.iloc[:0]) if "," not in condition else SPLITS.copy()
    table.loc[table.index[-1], "split"] = "validation" if "," in condition else "test"
    report = read(table, where=condition, flat=True)
    assert areas(report) == pytest.approx({(None, "model"): area(TEST)})


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"where": "split=tset"}, "test"),
        ({"where": "spilt=test"}, "split"),
        ({"where": "split"}, "--where"),
        ({"fold": "folds"}, "--fold"),
        ({"dataset_column": "y_score"}, "limit"),
        ({"require": "recall[dataset=external]>=0.5"}, "names no data set"),
    ],
)
def test_an_option_that_cannot_be_honoured_is_refused(options, words):
    assert words in refusal(SPLITS, **options)


def test_the_truth_in_a_file_of_its_own_is_divided_alike(read):
    scores = SPLITS[["id", "y_score"]].sample(frac=1, random_state=0)
    report = read(scores, labels=SPLITS[["id", "split", "y_true"]])
    assert areas(report) == pytest.approx(areas(read(SPLITS)))


def test_a_baseline_is_compared_within_each_data_set():
    report = evaluate(SPLITS, baseline=SPLITS.assign(y_score=SPLITS.y_score[::-1].to_numpy()))
    assert [
        item["churn"][0]["changes"][0]["rows"] for item in (report, *report["other_datasets"])
    ] == [
        ROWS,
        ROWS,
    ]


def test_a_rule_judges_the_leading_data_set_unless_it_names_another():
    rules = ["roc_auc>=0.95", "roc_auc[dataset=train]>=0.95", "recall[dataset=test,1]>=0"]
    results = evaluate(SPLITS, require=rules, fail_on="never")["gate"]
    assert [(item["dataset"], item["passed"]) for item in results] == [
        ("test", False),
        ("train", True),
        ("test", True),
    ]


def test_a_column_files_a_config_and_python_give_one_result():
    SPLITS.to_csv("model.csv", index=False)
    for name, rows in SPLITS.groupby("split"):
        rows.drop(columns="split").to_csv(f"{name}.csv", index=False)
    Path("study.toml").write_text('dataset = ["train=train.csv", "test=test.csv"]')
    expected = sorted(areas(evaluate(SPLITS)).values())
    for arguments in (
        "model.csv",
        "model.csv --dataset-column split",
        "--dataset train=train.csv --dataset test=test.csv",
        "--config study.toml",
    ):
        assert run("report -f json", arguments).exit_code == 0
        assert saved_report()["data"]["name"] == "test"
        assert sorted(areas(saved_report()).values()) == pytest.approx(expected)
    assert reportgen.load("report/report.json").to_dict() == saved_report()


def test_init_writes_a_config_that_reads_the_study_alike():
    table = stacked(*(part(seed, id=IDS["id"], seed=seed, fold=IDS["id"] % 3) for seed in (1, 2)))
    table.to_csv("a.csv", index=False)
    before = evaluate("a.csv")["models"]
    assert run("init a.csv").exit_code == 0
    assert evaluate("a.csv", config="reportgen.toml")["models"] == before


def test_seeds_that_cannot_be_matched_are_refused_with_the_remedy():
    parts = [part(seed, seed=seed).sample(frac=1, random_state=seed) for seed in range(3)]
    assert "--where seed=0" in refusal(stacked(*parts))


def ordinary_columns(random, rows):
    def drawn(count):
        return random.integers(0, count, rows)

    return {
        "id": random.permutation(rows),
        "sex": np.array(["f", "m"])[np.arange(rows) % 2],
        "arm": np.array(["placebo", "drug"])[np.arange(rows) * 2 // rows],
        "method": np.array(["card", "cash", "transfer"])[drawn(3)],
        "vehicle": np.array(["bus", "train", "car"])[drawn(3)],
        "stage": np.array(["I", "II", "III"])[drawn(3)],
        "store_id": drawn(12),
        "weekday": np.arange(rows) % 7,
        "hour": np.arange(rows) % 24,
        "batch": np.arange(rows) // 20,
        "trial": drawn(4),
        "age": 18 + drawn(60),
        "amount": random.lognormal(3, 1, rows).round(2),
        "country": np.array([f"c{n}" for n in range(15)])[drawn(15)],
        "is_valid": (random.random(rows) < 0.9).astype(int),
        "comment": [f"note {n}" for n in drawn(10 * rows)],
        "date": np.datetime64("2026-01-01") + np.sort(drawn(90)),
    }


@pytest.mark.parametrize("seed", range(60))
def test_a_flat_file_with_ordinary_columns_is_never_split(seed, read):
    random = np.random.default_rng(seed)
    rows = int(random.choice([12, 48, 120, 840]))
    truths = [random.permutation(rows) % 3 == 0, np.arange(rows) % 2, np.arange(rows) < rows / 2]
    plain = part(seed, 1, truths[seed % 3].astype(int))
    columns = ordinary_columns(random, rows)
    chosen = random.choice(list(columns), random.integers(1, len(columns)), replace=False)
    table = plain.assign(**{name: columns[name] for name in chosen})
    report = read(table[random.permutation(table.columns)])
    assert report["other_datasets"] == []
    assert leaves(report["models"]) == pytest.approx(leaves(read(plain)["models"]))


def test_a_column_that_gives_the_answer_away_makes_no_data_sets(read):
    truth = np.arange(ROWS) % 2
    table = part(0, 1, truth, row_id=np.arange(ROWS) // 2, query=np.array(["q1", "q2"])[truth])
    report = read(table)
    assert (report["data"]["rows"], report["other_datasets"]) == (ROWS, [])
    assert values(report["models"][0])["roc_auc"] == pytest.approx(area(table))
