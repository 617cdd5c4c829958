"""Each quick way of computing gives what the plain way does."""

import itertools
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import special

import reportgen
from reportgen import loader
from reportgen.analysis.diagnostics.calibration import _equal_evidence
from reportgen.analysis.inference.design import Design
from reportgen.analysis.inference.influence import Cells
from reportgen.analysis.rows.micro_placements import micro_placements
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.score_matrix import ScoreMatrix
from reportgen.chunks import Raveled, whole
from reportgen.inputs.declaration import InMemory
from reportgen.inputs.model_files import ModelFile
from reportgen.inputs.settings import Settings
from reportgen.loader.table.column import InputColumn
from tests.support import mismatches, model, refusal, slow


@pytest.mark.parametrize("seed", [*range(6), *map(slow, range(6, 16))])
def test_all_classes_at_once_are_as_one_by_one(monkeypatch, seed):
    """With ties, lone and absent classes, and in slices of a few rows."""
    random = np.random.default_rng(seed)
    rows, classes = random.choice([15, 80, 300]), random.choice([3, 12])
    if seed % 2:
        truth = marks = (random.random((rows, classes)) < 0.3 * random.random(classes)).astype(int)
    else:
        truth = np.minimum(random.geometric(2 / classes, rows), classes) - 1
        marks = truth[:, None] == np.arange(classes)
    scores = special.expit(random.normal(size=marks.shape) + 2 * marks - 1.5).round(1 + seed % 3)
    options = {"y_true": truth, "y_score": scores, "classes": list(range(classes)), "beta": 3}
    options |= {"slice": random.integers(0, 3, rows), "multilabel": bool(seed % 2)}

    at_once = model(**options)
    monkeypatch.setattr(
        "reportgen.analysis.metrics.averaging.all_classes.fill", lambda *_, **__: []
    )
    assert mismatches(at_once, model(**options), abs=1e-9) == {}


@pytest.mark.parametrize("size", [4, 40])
def test_products_of_cells_give_the_squares_of_the_groups_sums(size):
    random = np.random.default_rng(0)
    groups, cells = random.integers(0, 300, 500), random.integers(0, size, 500)
    weights, effects = random.random(500), random.normal(size=size)
    sums = np.bincount(groups, weights * effects[cells])
    products = Design(weights, groups).products(cells, size)
    assert effects @ products @ effects == pytest.approx(sums @ sums)


@pytest.mark.parametrize("digits", [1, 3, 17])
def test_bins_of_equal_evidence_are_those_of_a_full_sort(digits):
    scores = (np.random.default_rng(0).random(30_000) ** 6).round(digits)
    ranked = np.sort(scores)
    evidence = np.cumsum(ranked * (1 - ranked) + 1e-9)
    expected = np.unique(ranked[np.searchsorted(evidence, evidence[-1] * np.arange(1, 10) / 10)])
    assert _equal_evidence(scores, None, 10).tolist() == expected.tolist()


@pytest.mark.parametrize("order", "CF")
def test_a_matrix_read_as_one_column(order):
    matrix = np.asarray(np.arange(21_007.0).reshape(-1, 7), order=order)
    assert whole(Raveled(matrix)).tolist() == list(range(21_007))


def test_too_many_weighted_classes_and_slices_are_refused_before_the_work():
    truth = np.arange(3000) % 600
    words = refusal(
        y_true=truth, y_pred=truth, weight=1 + truth, slice=[f"s{t % 200}" for t in truth]
    )
    assert "600 classes in each of 200 slices" in words


def test_a_large_confusion_matrix_is_saved_whole_and_without_spaces():
    truth = np.arange(1100)
    path = reportgen.evaluate(y_true=truth, y_pred=truth[::-1] % 7, classes=truth.tolist()).save(
        "a.json"
    )
    assert "[0,0,0," in path.read_text("utf-8")
    assert np.sum(reportgen.load(path).to_dict()["models"][0]["confusion"]["counts"]) == 1100


def test_telling_many_class_columns_apart_copies_no_matrix():
    scores = special.softmax(np.random.default_rng(0).normal(size=(20_000, 100)), axis=1)
    frame = pd.DataFrame(scores.astype("f4")).add_prefix("p_").assign(truth=scores.argmax(axis=1))
    files = [ModelFile("m", InMemory(frame))]
    tracemalloc.start()
    (rows,) = loader.load(files, Settings())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows.models[0].scores.shape == scores.shape and peak < 2.5 * rows.models[0].scores.nbytes


@pytest.mark.parametrize("share", [0.5, 0.97])
def test_sums_of_cells_are_the_same_whether_or_not_one_holds_most_rows(share):
    random, rows = np.random.default_rng(1), 20_000
    codes = np.where(random.random(rows) < share, 1, random.integers(0, 4, rows))
    groups, weights = random.integers(0, 900, rows), random.lognormal(size=rows)
    cells = Cells.from_codes(codes, 4, Design(weights, groups))
    for own, of_row in ((cells, codes), (cells.merged(np.array([0, 1, 0, 1]), 4), codes % 2)):
        by_group = np.array([np.bincount(groups, weights * (of_row == at)) for at in range(4)])
        assert own.weight == pytest.approx(by_group.sum(axis=1))
        assert own.weight_fourth == pytest.approx(np.bincount(of_row, weights**4, 4))
        assert own.products == pytest.approx(by_group @ by_group.T)


def test_a_slice_with_groups_is_measured_as_a_file_of_its_own():
    random, rows = np.random.default_rng(2), 600
    truth, part = random.random(rows) < 0.3, random.integers(0, 2, rows)
    arrays = {"y_true": truth, "y_score": special.expit(random.normal(2 * truth - 1)).round(2)}
    arrays |= {"group": 2 * random.integers(0, 60, rows) + part, "weight": 1 + random.random(rows)}
    (sliced,) = (s for s in model(**arrays, slice=part)["slices"] if "1" in s["where"].values())
    alone = model(**{key: values[part == 1] for key, values in arrays.items()})
    for key, end in itertools.product(("recall", "roc_auc"), ("value", "low", "high")):
        assert sliced["metrics"][key][end] == pytest.approx(alone["metrics"][key][end])


@pytest.mark.parametrize("is_multilabel", [False, True])
@pytest.mark.parametrize("most_kept", [0, 10**6])
def test_pooled_cells_add_up_by_row_as_the_whole_matrix_does(monkeypatch, is_multilabel, most_kept):
    monkeypatch.setattr("reportgen.analysis.rows.micro_placements._MOST_KEPT", most_kept)
    random = np.random.default_rng(3)
    truth = random.random((50, 4)) < 0.2 if is_multilabel else random.integers(0, 4, 50)
    task, matrix = "multilabel" if is_multilabel else "multiclass", random.random((50, 4)).round(1)
    rest = (None, "none", None, None, ScoreMatrix(matrix), "margin")
    placed = micro_placements(ModelRows(task, tuple("abcd"), None, truth, Design(), *rest))
    values = random.normal(size=len(placed.cells.rows))
    for own in (values, values * placed.on_positives):
        assert placed.cells.by_row(own) == pytest.approx(own[placed.cells.of_row].sum(axis=1))


@pytest.mark.parametrize(
    ("vectors", "codes"),
    [
        ([[0, 1], [1, 1], [0, 1]], [0, 1, 0]),
        ([[1, 0], [0, 1], [0, 0]], [0, 1, 2]),
        ([[0, 2], [0, 1], [0, -1], [0, 1]], [0, 1, 2, 1]),
    ],
)
def test_equal_vectors_of_integers_and_no_others_share_a_code(vectors, codes):
    column = InputColumn("a.npz", "y", pa.array(vectors, pa.list_(pa.int8(), 2)), list)
    assert (column.codes.tolist(), column.distinct) == (codes, len(set(codes)))
