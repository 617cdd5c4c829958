"""Seeded prediction files for the speed benchmark. Run: python -m benchmarks.inputs FOLDER NAME"""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet
from scipy import special

MATRIX = (50_000, 1_000)
MODELS, SLICES = 10, 20


def scores(truth, base_rate, noise, separation=2.0):
    """Calibrated probabilities. They keep every digit, so nearly all are distinct."""
    return special.expit(
        separation * (noise + separation * (truth - 0.5)) + special.logit(base_rate)
    )


def binary(rows, base_rate, model=0, slices=0):
    shared, own = np.random.default_rng(0), np.random.default_rng(model + 1)
    truth = shared.random(rows) < base_rate
    noise = (shared.standard_normal(rows) + own.standard_normal(rows)) / 2**0.5
    columns = {
        "id": np.arange(rows),
        "truth": truth.astype(np.int8),
        "score": scores(truth, base_rate, noise, 2 - model / 20),
    }
    if slices:
        names = pa.array([f"region-{index}" for index in range(slices)])
        columns["region"] = names.take(shared.integers(0, slices, rows))
    return pa.table(columns)


def billion_rows():
    """Grouped by truth and by a score of six decimals, which leaves about a million lines."""
    edges, base_rate, columns = np.arange(560_001) / 560_000, 0.01, []
    noise = (special.logit(edges) - special.logit(base_rate)) / 2
    for truth, share in ((0, 1 - base_rate), (1, base_rate)):
        chances = np.diff(special.ndtr(noise - 2 * (truth - 0.5)))
        counts = np.random.default_rng(truth).multinomial(round(share * 10**9), chances)
        seen = np.flatnonzero(counts)
        columns.append((np.full(len(seen), truth, np.int8), edges[seen].round(6), counts[seen]))
    order = np.random.default_rng(2).permutation(sum(len(own[0]) for own in columns))
    return pa.table(
        [np.concatenate(own)[order] for own in zip(*columns, strict=True)], ["truth", "score", "n"]
    )


def many_classes():
    """As a network gives them: float32, with classes of unequal size."""
    random, (rows, classes) = np.random.default_rng(0), MATRIX
    shares = 1 / (np.arange(classes) + 50)
    truth = random.choice(classes, rows, p=shares / shares.sum())
    logits = random.standard_normal(MATRIX, dtype=np.float32)
    logits[np.arange(rows), truth] += 4
    return truth, special.softmax(4 * logits, axis=1)


def write(folder, name):
    """Names are as in 1000000-0.01.csv, models, counts, search or classes."""
    folder.mkdir(parents=True)
    if name == "models":
        for model in range(MODELS):
            csv.write_csv(binary(10**6, 0.01, model, SLICES), folder / f"model-{model}.csv")
    elif name == "counts":
        csv.write_csv(billion_rows(), folder / "counts.csv")
    elif name == "search":
        from benchmarks.subgroups import plain

        for rows in (200_000, 2_000_000):
            frame = plain(np.random.default_rng(0), True, rows)[0]["data"]
            csv.write_csv(pa.table(frame), folder / f"{rows}.csv")
    elif name == "classes":
        truth, matrix = many_classes()
        np.save(folder / "truth.npy", truth)
        np.save(folder / "scores.npy", matrix)
        columns = {f"p_{index}": column for index, column in enumerate(matrix.T)}
        parquet.write_table(pa.table({"truth": truth} | columns), folder / "scores.parquet")
    else:
        rows, base_rate = Path(name).stem.split("-")
        save = csv.write_csv if name.endswith(".csv") else parquet.write_table
        save(binary(int(rows), float(base_rate)), folder / name)


if __name__ == "__main__":
    write(Path(sys.argv[1]), sys.argv[2])
