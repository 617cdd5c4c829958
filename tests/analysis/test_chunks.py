"""What makes large data quick and small changes no result."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import special

from reportgen import chunks
from reportgen.analysis.rows.placements import locator
from reportgen.loader.table.hashing import hashes
from tests.support import evaluate, leaves, mismatches, refusal

ROWS = 700
RANDOM = np.random.default_rng(0)
CLASSES, MARKS = RANDOM.integers(0, 4, ROWS), RANDOM.random((ROWS, 3)) < [0.5, 0.2, 0.05]
TASKS = {
    "binary": (MARKS[:, 1], MARKS[:, 1], special.expit),
    "multiclass": (CLASSES, np.eye(4)[CLASSES], lambda x: special.softmax(x, axis=1)),
    "multilabel": (MARKS, MARKS, special.expit),
}
DESIGN = {"weight": RANDOM.lognormal(size=ROWS), "group": np.arange(ROWS) // 3}


def logits(task, seed=1):
    """Rounded, so that some scores tie."""
    return np.random.default_rng(seed).normal(2 * TASKS[task][1] - 1.0).round(2)


def results(**arguments):
    report = evaluate(**arguments)
    return leaves({key: report[key] for key in ("models", "comparisons", "churn")})


@pytest.mark.parametrize("design", [{}, DESIGN], ids=["plain", "weights and groups"])
@pytest.mark.parametrize("task", TASKS)
def test_short_blocks_give_what_one_block_does(monkeypatch, task, design):
    truth, _, to_probability = TASKS[task]
    scores = {name: to_probability(logits(task, seed)) for seed, name in enumerate("ab")}
    arguments = {"y_true": truth, "y_score": scores, "slice": {"odd": np.arange(ROWS) % 2}} | design
    in_one = results(**arguments)
    monkeypatch.setattr(chunks, "CHUNK", 16)
    assert mismatches(results(**arguments), in_one, rel=1e-7, abs=1e-11) == {}


@pytest.mark.parametrize("task", TASKS)
def test_float32_is_measured_in_float64(task):
    truth, _, to_probability = TASKS[task]
    # float32 rounds 0.7 down, so these rows are flagged only if the threshold is rounded too.
    probabilities = (
        to_probability(logits(task))
        if task == "multiclass"
        else special.expit(logits(task)).round(1)
    )
    cut = {} if task == "multiclass" else {"threshold": 0.7}
    for scores, options in ((probabilities, cut), (logits(task), {"score_type": "logit"})):
        single = scores.astype(np.float32)
        assert results(y_true=truth, y_score=single, **options) == results(
            y_true=truth, y_score=single.astype(np.float64), **options
        )


@pytest.mark.parametrize(
    "scores",
    [
        RANDOM.normal(size=3000).round(2),
        special.expit(RANDOM.normal(size=3000) * 30),
        RANDOM.choice([-0.0, 0.0, 5e-324, 1e-300, -1e150, 1e150, 1.0, np.nextafter(1, 2)], 3000),
        np.full(3000, 0.25),
    ],
)
@pytest.mark.parametrize("positives", [1, 3, 300])
def test_buckets_place_a_row_where_comparing_it_with_every_level_does(scores, positives):
    is_positive = np.arange(len(scores)) < positives
    levels = np.unique(scores[is_positive])
    below, is_level = (scores[:, None] > levels).sum(axis=1), np.isin(scores, levels)
    expected = below + len(levels) * np.where(is_positive, 0, np.where(is_level, 1, 2))
    locate = locator(levels, np.arange(len(levels)), len(scores))
    assert locate(scores, is_positive).tolist() == expected.tolist()


def test_a_perfect_ranking_is_exactly_one_whatever_the_weights():
    for seed in range(20):
        weights = np.random.default_rng(seed).lognormal(size=6)
        found = results(y_true=[0, 0, 0, 1, 1, 1], y_score=np.arange(6) / 6, weight=weights)
        for key in ("roc_auc", "average_precision"):
            assert found[f"/models/0/metrics/{key}/value"] == 1


def test_the_hash_of_an_id_never_changes():
    """Saved fingerprints rest on it. This is the same arithmetic in Python's own integers."""

    def mixed(word):
        word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
        return word ^ word >> 31

    def by_hand(text):
        raw = text.encode()
        words = (int.from_bytes(raw[at : at + 8], "little") for at in range(0, len(raw), 8))
        return sum(mixed(w * (mixed(n) | 1) % 2**64) for n, w in enumerate(words, 1)) % 2**64

    texts = ["", "a", "12345678", "123456789", "거래-0001", "x" * 400_000]
    assert hashes(pa.array(["skipped", *texts])[1:]).tolist() == list(map(by_hand, texts))


@pytest.mark.parametrize("spell", [int, "txn-{}".format, lambda n: "A17" if n == 900 else str(n)])
def test_ids_of_a_long_file_are_joined_and_checked(spell):
    rows = 3 * chunks.CHUNK
    ids, scores = list(map(spell, range(rows))), np.random.default_rng(0).random(rows)
    frame = pd.DataFrame({"id": ids, "truth": (scores > 0.9).astype(int), "score": scores})
    frame.to_csv("a.csv", index=False)
    frame.sample(frac=1, random_state=0).to_parquet("b.parquet", index=False)
    digests = {
        evaluate(name)["data"]["inputs"][0]["truth_sha256"] for name in ("a.csv", "b.parquet")
    }
    assert len(digests) == 1
    assert evaluate(["a.csv", "b.parquet"])["models"][1]["metrics"]["roc_auc"]["value"] == 1

    frame.loc[rows - 1, "id"] = ids[5]
    frame.to_csv("a.csv", index=False)
    assert f"line {rows + 1}: ids repeat" in refusal(["a.csv", "b.parquet"])
