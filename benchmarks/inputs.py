"""Seeded prediction files for the speed benchmark. Run: python -m benchmarks.inputs FOLDER NAME"""

import json
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet
from scipy import special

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


def many_classes(rows, classes):
    """As a network gives them: float32, with classes of unequal size."""
    random = np.random.default_rng(0)
    shares = 1 / (np.arange(classes) + 50)
    truth = random.choice(classes, rows, p=shares / shares.sum())
    logits = random.standard_normal((rows, classes), dtype=np.float32)
    logits[np.arange(rows), truth] += 4
    return truth, special.softmax(4 * logits, axis=1)


def with_text_ids(table):
    ids = np.random.default_rng(3).integers(0, 2**63, len(table))
    return table.set_column(0, "id", pa.array([f"txn-{number:016x}" for number in ids.tolist()]))


def models(folder):
    for model in range(MODELS):
        csv.write_csv(binary(10**6, 0.01, model, SLICES), folder / f"model-{model}.csv")


def twelve(folder):
    for model in range(12):
        csv.write_csv(binary(20_000, 0.05, model), folder / f"model-{model:02}.csv")


def counts(folder):
    csv.write_csv(billion_rows(), folder / "counts.csv")


def search(folder):
    from benchmarks.subgroups import plain

    for rows in (200_000, 2_000_000):
        frame = plain(np.random.default_rng(0), True, rows)[0]["data"]
        csv.write_csv(pa.table(frame), folder / f"{rows}.csv")


def by_class(truth, matrix):
    return {"truth": truth} | {f"p_{index}": column for index, column in enumerate(matrix.T)}


def classes(folder):
    truth, matrix = many_classes(50_000, 1_000)
    np.save(folder / "truth.npy", truth)
    np.save(folder / "scores.npy", matrix)
    parquet.write_table(pa.table(by_class(truth, matrix)), folder / "scores.parquet")


def sliced_classes(folder):
    regions = [f"region-{at}" for at in np.random.default_rng(1).integers(0, 50, 20_000)]
    columns = by_class(*many_classes(20_000, 100)) | {"region": regions}
    parquet.write_table(pa.table(columns), folder / "rows.parquet")


def json_lines(folder):
    table = with_text_ids(binary(10**6, 0.01))
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in table.to_pylist()))


def joined(folder):
    table, plain = with_text_ids(binary(10**6, 0.01)), csv.WriteOptions(quoting_style="none")
    csv.write_csv(table.select(["id", "score"]), folder / "scores.csv", plain)
    shuffled = table.take(np.random.default_rng(4).permutation(10**6))
    csv.write_csv(shuffled.select(["id", "truth"]), folder / "truth.csv", plain)


def design(folder):
    table, random = binary(10**6, 0.01, slices=SLICES), np.random.default_rng(5)
    table = table.append_column("w", pa.array(random.lognormal(0, 0.5, 10**6).round(4)))
    table = table.append_column("customer", pa.array(random.integers(0, 200_000, 10**6)))
    csv.write_csv(table, folder / "rows.csv")


def unused_columns(folder):
    table, random = binary(10**6, 0.01), np.random.default_rng(6)
    for index in range(100):
        table = table.append_column(
            f"feature_{index}", pa.array(random.standard_normal(10**6, "f4"))
        )
    parquet.write_table(table, folder / "rows.parquet")


def labels(folder):
    random = np.random.default_rng(7)
    truth = random.random((50_000, 500)) < 0.02
    matrix = scores(truth, 0.02, random.standard_normal(truth.shape)).astype(np.float32)
    np.savez(folder / "rows.npz", y_true=truth.astype(np.int8), y_score=matrix)


def long_tail(folder):
    random = np.random.default_rng(8)
    truth = random.integers(0, 5_000, 50_000)
    labels = np.where(random.random(50_000) < 0.8, truth, random.integers(0, 5_000, 50_000))
    csv.write_csv(pa.table({"truth": truth, "prediction": labels}), folder / "rows.csv")


def growth(folder):
    for rows in (500_000, 5_000_000):
        table, random = binary(rows, 0.05, slices=SLICES), np.random.default_rng(9)
        extra = {f"amount_{at}": random.lognormal(size=rows).round(2) for at in range(5)}
        extra["part"] = pa.array(list("abcde")).take(random.integers(0, 5, rows))
        extra["day"] = np.datetime64("2024-01-01") + random.integers(0, 366, rows)
        for name, values in extra.items():
            table = table.append_column(name, pa.array(values))
        parquet.write_table(table, folder / f"rows-{rows}.parquet")
        runs = (
            binary(rows // 5, 0.05, seed).append_column("seed", pa.array([seed] * (rows // 5)))
            for seed in range(5)
        )
        parquet.write_table(pa.concat_tables(runs), folder / f"runs-{rows}.parquet")


def zoo(folder, count, rows=100_000):
    random = np.random.default_rng(0)
    truth, shared = (random.random(rows) < 0.01).astype(int), random.normal(size=rows)
    for index in range(count):
        separation = random.uniform(1, 3)
        own = scores(truth, 0.01, (shared + random.normal(size=rows)) / 2**0.5, separation)
        table = pa.table({"id": np.arange(rows), "truth": truth, "score": own.round(6)})
        csv.write_csv(table, folder / f"model_{index}.csv")


def write(folder, name):
    """A name is as in 1000000-0.01.csv or zoo-100, or else that of a function above."""
    folder.mkdir(parents=True)
    if name[0].isdigit():
        rows, base_rate = Path(name).stem.split("-")
        save = csv.write_csv if name.endswith(".csv") else parquet.write_table
        save(binary(int(rows), float(base_rate)), folder / name)
    else:
        kind, *sizes = name.split("-")
        globals()[kind](folder, *map(int, sizes))


if __name__ == "__main__":
    write(Path(sys.argv[1]), sys.argv[2])
