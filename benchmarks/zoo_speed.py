"""A zoo's time and memory, against a standalone report. Run: python -m benchmarks.zoo_speed"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from benchmarks import inputs, process

ROWS = 100_000


def write_models(folder, count):
    folder.mkdir()
    random = np.random.default_rng(0)
    truth = (random.random(ROWS) < 0.01).astype(int)
    shared = random.normal(size=ROWS)
    for index in range(count):
        separation = random.uniform(1, 3)
        noise = (shared + random.normal(size=ROWS)) / 2**0.5
        scores = inputs.scores(truth, 0.01, noise, separation).round(6)
        table = pa.table({"id": np.arange(ROWS), "truth": truth, "score": scores})
        csv.write_csv(table, folder / f"model_{index}.csv")


def measure(*arguments):
    return process.measure(*process.reportgen(*arguments), with_children=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=100, help="the large zoo has ten times this")
    count = parser.parse_args().models
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        write_models(work / "small", count)
        write_models(work / "large", 10 * count)
        one = (measure("report", work / "small/model_0.csv", "-o", work / "one") for _ in range(5))
        alone = statistics.median(seconds for seconds, _ in one)
        small, rerun = (measure("zoo", work / "small", "-o", work / "a") for _ in range(2))
        large = measure("zoo", work / "large", "-o", work / "b")
    rows = [
        (f"Each of {count} models, in standalone runs", small[0] / count / alone, 0.3),
        ("An unchanged rerun, in standalone runs", rerun[0] / alone, 1.5),
        ("Ten times the models: time", large[0] / small[0], 11),
        ("Ten times the models: peak memory", large[1] / small[1], 1.5),
    ]
    print(f"Standalone {alone:.2f} s; rerun {rerun[0]:.2f} s")
    for models, (seconds, megabytes) in ((count, small), (10 * count, large)):
        print(f"{models} models {seconds:.1f} s, {megabytes:.0f} MB")
    print("| Ratio | Measured | Goal |\n|---|--:|--:|")
    for label, ratio, goal in rows:
        print(f"| {label} | {ratio:.2f} | {goal} |")
    return any(ratio > goal for _, ratio, goal in rows)


if __name__ == "__main__":
    sys.exit(main())
