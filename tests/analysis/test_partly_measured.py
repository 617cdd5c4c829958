"""Multilabel truth with empty cells. Each label keeps its own rows, and no other cell counts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn import metrics

import reportgen
from reportgen.loader import assembly
from tests.support import (
    evaluate,
    leaves,
    mismatches,
    model,
    refusal,
    run,
    saved_as,
    slow,
    values,
    write,
)

ROWS, LABELS = 600, "abc"
DESIGNS = [
    {},
    {"weight": "w"},
    {"count": "n"},
    {"group": "g"},
    {"weight": "w", "count": "n", "group": "g"},
]


def sample(seed=0, rows=ROWS):
    """The truth with NaN, two models' scores, and other columns. Both do worse in the west."""
    random = np.random.default_rng(seed)
    truth = random.random((rows, 3)) < [0.15, 0.4, 0.7]
    site = random.choice(["east", "north", "west"], rows)
    signal = np.where(site == "west", -0.5, 2.5)[:, None] * truth - 1
    scores = special.expit(signal + random.normal(size=(2, rows, 3))).round(3)
    unmeasured = random.random((rows, 3)) < [0.5, 0.3, 0.1]
    unmeasured[site == "north", 0] = True  # so that some slices lack a label altogether
    unmeasured[unmeasured.all(axis=1), 2] = False
    others = {
        "site": site,
        "w": random.uniform(0.5, 2, rows),
        "n": random.integers(1, 4, rows),
        "g": random.integers(0, rows // 4, rows),
        "amount": random.uniform(1, 9, rows),
        "day": np.datetime64("2026-01-01") + np.where(site == "north", 0, 7 + np.arange(rows) % 21),
        "part": np.arange(rows) % 3,
    }
    return np.where(unmeasured, np.nan, truth), scores, others


def table(truth, others=None, **matrices):
    columns = {
        f"{prefix}_{label}": column
        for prefix, matrix in {"true": truth, **matrices}.items()
        for label, column in zip(LABELS, matrix.T, strict=True)
    }
    return pd.DataFrame(columns | (others or {}))


def assert_alike(ours, theirs):
    assert mismatches(ours, theirs) == {}


@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_figures_are_scikit_learns_on_the_measured_cells(design):
    truth, (scores, _), others = sample()
    report = evaluate(table(truth, others, prob=scores), **design)
    (result,), known, flagged = report["models"], ~np.isnan(truth), scores >= 0.5
    mass = np.ones(ROWS) * np.prod([others[design[k]] for k in design if k != "group"], axis=0)
    weights, found = np.tile(mass[:, None], 3), values(result)
    own_rows = [known & (np.arange(3) == at) for at in range(3)]
    supports = [weights[cells] @ truth[cells] for cells in own_rows]
    for key, oracle, said in (
        ("precision", metrics.precision_score, flagged),
        ("recall", metrics.recall_score, flagged),
        ("f1", metrics.f1_score, flagged),
        ("jaccard", metrics.jaccard_score, flagged),
        ("roc_auc", metrics.roc_auc_score, scores),
        ("average_precision", metrics.average_precision_score, scores),
    ):
        *each, micro = (
            oracle(truth[cells], said[cells], sample_weight=weights[cells])
            for cells in (*own_rows, known)
        )
        assert [values(item)[key] for item in result["classes"]] == pytest.approx(each)
        averages = [found[f"{key}_{how}"] for how in ("macro", "weighted", "micro")]
        assert averages == pytest.approx([np.mean(each), np.average(each, weights=supports), micro])

    def over_cells(matrix):
        return pytest.approx(np.average(matrix[known], weights=weights[known]))

    def exact_match(answers):
        return np.average(((answers == truth) | ~known).all(axis=1), weights=mass)

    shares = np.divide(supports, (weights * known).sum(axis=0))
    assert [item["share"] for item in report["data"]["classes"]] == pytest.approx(shares)
    assert found["hamming_loss"] == over_cells(flagged != truth)
    assert result["metrics"]["hamming_loss"]["no_skill"] == over_cells((shares > 0.5) != truth)
    assert found["accuracy"] == pytest.approx(exact_match(flagged))
    best = max(exact_match(np.array(answer)) for answer in np.ndindex(2, 2, 2))
    assert result["metrics"]["accuracy"]["no_skill"] == pytest.approx(best)
    assert result["metrics"]["roc_auc_micro"]["no_skill"] == pytest.approx(
        metrics.roc_auc_score(truth[known], (known * shares)[known], sample_weight=weights[known])
    )
    assert result["calibration"]["observed"] == over_cells(truth)
    assert result["calibration"]["brier_parts"]["brier"] == over_cells((truth - scores) ** 2)


@pytest.mark.parametrize(
    "options",
    [*DESIGNS, {"min_recall": 0.8, "positive": "a"}, {"cost_fn": "amount", "cost_fp": 1}],
    ids=str,
)
def test_a_label_has_the_intervals_curve_and_threshold_of_its_own_rows(options):
    truth, (scores, _), others = sample()
    own = ~np.isnan(truth[:, 0])
    partly = evaluate(table(truth, others, prob=scores), **options)
    alone = evaluate(table(np.nan_to_num(truth), others, prob=scores)[own], **options)
    assert_alike(partly["data"]["classes"][0], alone["data"]["classes"][0])
    assert_alike(partly["models"][0]["classes"][0], alone["models"][0]["classes"][0])


def test_a_row_stays_the_unit_of_an_interval():
    """A copy of a label adds no evidence, so the averages are as uncertain as that label."""
    truth, (scores, _), _ = sample(rows=4000)
    result = model(table(truth[:, [1, 1, 1]], prob=scores[:, [1, 1, 1]]))
    gappy = truth[:, [1, 1, 1]]
    gappy[::50, 2] = np.nan
    partly = model(table(gappy, prob=scores[:, [1, 1, 1]]))
    for key, estimate in result["metrics"].items():
        found = partly["metrics"][key]
        width = estimate["high"] - estimate["low"]
        assert found["high"] - found["low"] == pytest.approx(width, rel=0.03), key


def two_files(truth, scores, others):
    for name, own in zip(("new", "old"), scores, strict=True):
        table(truth, others, prob=own, pred=np.ceil(own - 0.5)).to_csv(f"{name}.csv", index=False)


def runs(truth, scores, others):
    seeds = [table(truth, others, prob=own).assign(seed=at) for at, own in enumerate(scores)]
    pd.concat(seeds).rename_axis("id").to_csv("new.csv")
    table(truth, others, prob=scores[1]).rename_axis("id").to_csv("old.csv")


@pytest.mark.parametrize(
    ("save", "arguments"),
    [
        (two_files, "--baseline old.csv --slice site --discover --mistakes 50"),
        slow(two_files, "old.csv --slice site --weight w --group g --min-precision 0.5"),
        slow(two_files, "old.csv --fold part --count n --threshold 0"),
        (two_files, "--time day --period week --positive a --max-flagged 20%"),
        slow(two_files, "--dataset-column part --cost-fn amount --cost-fp 1 --weight w"),
        slow(runs, "old.csv --slice site --group g"),
    ],
)
def test_nothing_that_is_said_in_an_unmeasured_cell_counts(save, arguments, monkeypatch):
    truth, scores, others = sample()
    unmeasured, encode = np.isnan(truth), assembly.encode
    command = "notes" if "--baseline" in arguments else "report"

    def reported(scores):
        save(truth, scores, others)
        done = run(f"{command} new.csv {arguments} --format json -o report")
        assert done.exit_code == 0, done.stderr
        report = reportgen.load("report/report.json").to_dict()
        listed = pd.read_csv("report/mistakes.csv") if "--mistakes" in arguments else None
        said = None if listed is None else listed.iloc[:, :7].to_csv()
        return {at: leaf for at, leaf in leaves([report, said]).items() if "/inputs" not in at}

    def unblanked(*given):
        """The loader blanks these cells, which would hide an analysis that counts them."""
        encoded = encode(*given)
        if (measured := encoded.predictions.measured) is None:
            return encoded
        models = tuple(
            replace(own, scores=np.where(measured, own.scores, 0.499))
            for own in encoded.predictions.models
        )
        return replace(encoded, predictions=replace(encoded.predictions, models=models))

    expected = reported(scores)
    assert reported(np.where(unmeasured, 1 - scores, scores)) == expected
    # Scores with gaps on most rows would be taken for those of the predicted tags alone.
    assert reported(np.where(unmeasured & (others["n"] == 1)[:, None], np.nan, scores)) == expected
    if "--time" not in arguments:  # the shift of scores is by a row's highest, so needs the blanks
        monkeypatch.setattr(assembly, "encode", unblanked)
        assert reported(scores) == expected


def test_a_slice_without_a_label_averages_over_the_others():
    truth, (scores, _), others = sample()
    north = others["site"] == "north"
    slices = model(table(truth, others, prob=scores), slice="site")["slices"]
    (found,) = (item for item in slices if item["where"] == {"site": "north"})
    own = [north & ~np.isnan(truth[:, at]) for at in range(3)]
    each = [metrics.f1_score(truth[own[at], at], scores[own[at], at] >= 0.5) for at in (1, 2)]
    assert values(found)["f1_macro"] == pytest.approx(np.mean(each))


@pytest.mark.parametrize("design", [{}, {"weight": 1 + np.arange(ROWS) % 3}], ids=len)
def test_a_label_that_was_never_measured_counts_in_no_average(design):
    truth, (scores, _), _ = sample()
    truth[:, 0] = np.nan
    result = model(y_true=truth, y_score=scores, **design)
    assert set(values(result["classes"][0]).values()) == {None} and not result["notes"]
    assert_alike(
        values(result), values(model(y_true=truth[:, 1:], y_score=scores[:, 1:], **design))
    )


def test_a_matrix_with_nan_is_read_as_columns_are():
    truth, (scores, _), _ = sample()
    expected = model(table(truth, prob=scores))["metrics"]
    assert model(y_true=truth, y_score=scores)["metrics"] == expected


def test_a_row_needs_some_truth_and_a_measured_cell_needs_its_score():
    head = "true_a,true_b,prob_b,prob_a / 1,1,.9,.8 / 0,0,.2,.3 / ,,.5,.5 / 0,1,.6,.1"
    data = evaluate(write("a.csv", f"{head} / 1,,,.7"))["data"]
    assert data["rows"] == 4
    assert [note["code"] for note in data["notes"]] == ["no-truth", "partly-measured"]
    assert "score is missing" in refusal(write("a.csv", f"{head} / ,1,,.7"))


def test_an_unmeasured_cell_and_a_negative_are_different_truths():
    rows = "true_a,true_b,prob_a,prob_b / 1,1,.9,.8 / 0,0,.2,.3 / 0,1,.3,.6 / 1,{},.7,.1"
    files = (write("a.csv", rows.format(cell)) for cell in ("", "0"))
    assert len({evaluate(file)["data"]["inputs"][0]["truth_sha256"] for file in files}) == 2


def test_a_few_whole_rows_that_mark_one_label_do_not_make_classes():
    head = "true_a,true_b,prob_a,prob_b / 1,0,.9,.1 / 0,1,.2,.8 / 1,,.7,.3"
    assert evaluate(write("a.csv", head), positive="a")["task"] == "binary"
    assert evaluate(write("a.csv", f"{head} / ,0,.6,.4 / 0,,.1,.9"))["task"] == "multilabel"


def test_a_capacity_in_rows_is_refused_since_not_every_alarm_is_counted():
    truth, (scores, _), _ = sample()
    assert "Give a share" in refusal(table(truth, prob=scores), max_flagged="50")


def test_the_page_says_so_once():
    truth, (scores, _), _ = sample()
    page = saved_as(reportgen.evaluate(table(truth, prob=scores)))
    sizes = (~np.isnan(truth)).sum(axis=0)
    assert page.count(f"at least {sizes.min()} and at most {sizes.max()}") == 1
    assert f"{np.nansum(truth[:, 0]):.0f} of {sizes[0]} " in page
