"""What must not change a result. Whole results are compared, so no metric can be left out."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import reportgen
from reportgen.analysis.metrics.registry import Registry
from reportgen.results.decisions import Costs
from tests.support import mismatches, model, slow, values

ROWS = 400


def binary(random):
    truth = (random.random(ROWS) < 0.2).astype(int)
    scores = special.expit(random.normal(2 * truth - 1.5)).round(1)  # many ties
    return {"y_true": truth, "y_score": scores}, {"beta": 3, "cost_fn": 4, "prevalence": 0.02}


def multiclass(random):
    truth = random.choice(4, ROWS, p=[0.6, 0.25, 0.1, 0.05])
    scores = special.softmax(random.normal(2 * np.eye(4)[truth[:40]]), axis=1)
    return {"y_true": truth, "y_score": scores[random.integers(0, 40, ROWS)]}, {"beta": 3}


def multilabel(random):
    truth = (random.random((ROWS, 3)) < 0.3).astype(int)
    return {"y_true": truth, "y_score": special.expit(random.normal(2 * truth - 1)).round(1)}, {}


@pytest.fixture(params=[binary, multiclass, multilabel])
def task(request):
    return request.param(np.random.default_rng(0))


@pytest.fixture(params=["plain", "weighted", "grouped"])
def design(request):
    random = np.random.default_rng(1)
    return {
        "plain": {},
        "weighted": {"weight": random.integers(1, 5, ROWS)},
        "grouped": {"group": random.integers(0, 60, ROWS), "weight": random.lognormal(size=ROWS)},
    }[request.param]


def assert_same(found, expected):
    assert mismatches(found, expected, rel=1e-5, abs=1e-9) == {}  # curves are stored to six digits


def test_the_binary_task_has_every_declared_metric():
    arrays, options = binary(np.random.default_rng(0))
    found = values(model(**arrays, **options))
    declared = Registry(3, Costs(false_alarm=1, miss=4)).metrics
    assert list(found) == [metric.key for metric in declared if metric.binary] + ["tuned_cost"]
    assert None not in found.values()


def test_row_order_even_among_ties(task, design):
    arrays, options = task
    arrays |= design
    region = np.arange(ROWS) % 3
    order = np.random.default_rng(2).permutation(ROWS)
    shuffled = {key: array[order] for key, array in arrays.items()}
    expected = model(**arrays, **options, slice={"region": region})
    assert_same(model(**shuffled, **options, slice={"region": region[order]}), expected)


@pytest.mark.parametrize("make", [binary, multiclass])
def test_label_names(make, design):
    arrays, options = make(np.random.default_rng(0))
    names = np.array(["zebra", "mole", "ant", "yak"])  # another sort order
    naming = {"positive": "mole"} if make is binary else {"classes": list(names)}
    renamed = arrays | {"y_true": names[arrays["y_true"]]}
    expected, found = (
        model(**arrays, **design, **options),
        model(**renamed, **design, **options, **naming),
    )
    assert_same(found["metrics"], expected["metrics"])
    assert found["paradox"]["risk"] == expected["paradox"]["risk"]
    assert found["checks"] == expected["checks"]


@pytest.mark.parametrize("factor", [1e-9, 0.37, 1e12])
def test_rescaling_the_weights(task, factor):
    arrays, options = task
    weights = np.random.default_rng(3).lognormal(size=ROWS)
    expected = model(**arrays, **options, weight=weights)
    assert_same(model(**arrays, **options, weight=weights * factor), expected)


def test_equal_weights_are_no_weights(task):
    arrays, options = task
    assert model(**arrays, **options, weight=np.full(ROWS, 7.0)) == model(**arrays, **options)


def test_whole_weights_give_the_values_of_repeated_rows(task):
    arrays, options = task
    weights = np.random.default_rng(4).integers(0, 4, ROWS)
    repeated = {key: np.repeat(array, weights, axis=0) for key, array in arrays.items()}
    weighted, copied = (
        values(model(**arrays, **options, weight=weights)),
        values(model(**repeated, **options)),
    )
    for found in (weighted, copied):  # cross-fitting deals a row's copies into different folds
        found.pop("tuned_cost", None)
    assert weighted == pytest.approx(copied, abs=1e-9)


def same_values(arrays, options):
    return pytest.approx(values(model(**arrays, **options)), abs=1e-9)


def test_copies_within_a_group_add_no_certainty(task):
    arrays, options = task
    copies = {key: np.repeat(array, 5, axis=0) for key, array in arrays.items()}
    single = model(**arrays, **options)["metrics"]
    grouped = model(**copies, **options, group=np.repeat(np.arange(ROWS), 5))["metrics"]
    for key, estimate in single.items():
        width = estimate["high"] - estimate["low"]
        assert grouped[key]["high"] - grouped[key]["low"] == pytest.approx(width, rel=0.3), key


def test_ranking_metrics_ignore_a_monotone_change_of_scores():
    arrays, _ = binary(np.random.default_rng(0))
    before = model(**arrays)["metrics"]
    after = model(**arrays | {"y_score": np.exp(5 * arrays["y_score"])})["metrics"]
    for key in ("roc_auc", "average_precision", "gini", "ks"):
        assert after[key] == pytest.approx(before[key])


def as_counted_and_expanded(arrays, options, counts):
    """Every model's results, the comparisons and the choice."""

    def expand(value):
        if isinstance(value, dict):
            return {name: expand(own) for name, own in value.items()}
        return np.repeat(value, counts, axis=0)

    def results(**given):
        report = reportgen.evaluate(**given, **options).to_dict()
        sizes = {
            key: report["data"][key] for key in ("rows", "classes", "effective_rows", "groups")
        }
        return sizes | {key: report[key] for key in ("models", "comparisons", "churn", "choice")}

    return results(**arrays, count=counts), results(**expand(arrays))


@pytest.mark.parametrize(
    ("task", "design"),
    [
        (pytest.param if design == usual else slow)(task, design)
        for task, usual in ((binary, "grouped"), (multiclass, "plain"), (multilabel, "weighted"))
        for design in ("plain", "weighted", "grouped")
    ],
    indirect=True,
)
def test_counts_give_all_the_results_of_repeated_rows(task, design):
    arrays, options = task
    random = np.random.default_rng(5)
    scores, place = arrays["y_score"], random.integers(0, 100, ROWS)
    blurred = np.where((place < 30).reshape(-1, *[1] * (scores.ndim - 1)), scores[::-1], scores)
    arrays |= design | {
        "y_score": {"a": blurred, "b": scores},
        "slice": {"size": random.integers(0, 40, ROWS)},
        "fold": random.integers(0, 3, ROWS),
        "time": random.integers(0, 50, ROWS),
        "discover": {"place": place},
    }
    if scores.ndim == 1:
        arrays["sensitive"] = {"sex": random.choice(["f", "m"], ROWS)}
    counted, expanded = as_counted_and_expanded(arrays, options, random.integers(0, 9, ROWS))
    assert_same(counted, expanded)


@pytest.mark.parametrize("options", [{}, {"min_precision": 0.5, "min_recall": 0.3, "assure": 0.9}])
@pytest.mark.parametrize("most", [3, 900])
def test_counts_are_dealt_into_the_folds_of_repeated_rows(options, most):
    random = np.random.default_rng(6)
    truth = random.random(ROWS) < 0.3
    arrays = {"y_true": truth, "y_score": special.expit(random.normal(2 * truth - 1)).round(2)}
    counted, expanded = as_counted_and_expanded(arrays, options, random.integers(1, most, ROWS))
    assert_same(counted, expanded)


def test_identical_runs_of_a_multilabel_model_tie_with_one_of_them():
    arrays, _ = multilabel(np.random.default_rng(0))
    once = {"id": np.arange(ROWS)} | {
        f"{key}_{label}": column
        for key, array in arrays.items()
        for label, column in zip("abc", array.T, strict=True)
    }
    twice = {key: np.tile(column, 2) for key, column in once.items()}
    twice["seed"] = np.repeat([1, 2], ROWS)
    report = reportgen.evaluate({"a": pd.DataFrame(once), "b": pd.DataFrame(twice)}).to_dict()
    (micro,) = (item for item in report["comparisons"] if item["metric"] == "f1_micro")
    assert (micro["difference"]["value"], micro["verdict"]) == (pytest.approx(0), "too-close")


@pytest.mark.parametrize("seed", range(5))
def test_a_lone_class_is_all_the_rows_under_any_weights(seed):
    random = np.random.default_rng(seed)
    arrays = {"y_score": random.random(ROWS), "weight": random.integers(1, 4, ROWS)}
    assert reportgen.evaluate(y_true=[1] * ROWS, **arrays).to_dict()["data"]["base_rate"] == 1
