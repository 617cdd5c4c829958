"""How often nominal 95% intervals hold a known truth. Run: python -m benchmarks.coverage"""

import argparse
import csv
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from benchmarks.goals import Goals, Rate, table_row
from benchmarks.simulate import DESIGNS, MODELS, Population
from reportgen.analysis.metrics.registry import Registry

METRICS = Registry().by_key
LEAST, MOST, MANY_POSITIVES = 0.92, 0.97, 1_000
# (base rate, positives)
SIZES = [(rate, count) for rate in (0.005, 0.05, 0.5) for count in (10, 30, 100)]
SIZES += [(0.005, 1_000), (0.05, 1_000), (0.5, 1_000), (0.05, 5_000), (0.5, 5_000)]
DESIGN_SIZES = [(0.01, 10), (0.3, 10), (0.05, 30), (0.05, 100), (0.3, 1_000)]
CELLS = [Population(model, *size) for model in MODELS for size in SIZES] + [
    Population(model, *size, design)
    for design in DESIGNS[1:]
    for model in MODELS
    for size in DESIGN_SIZES
]


def coverage(population, draws):
    """Over the samples in which the metric is defined."""
    random = np.random.default_rng(list(repr(population).encode()))
    held = defaultdict(list)
    for _ in range(draws):
        binary = population.draw(random)
        for key, truth in population.truth.items():
            estimate = METRICS[key].measure(binary).estimate
            if estimate.value is not None:
                held[key].append(estimate.low <= truth <= estimate.high)
    return {key: Rate.of(held[key]) for key in population.truth}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=4_000)
    parser.add_argument("--csv", type=argparse.FileType("w"), help="write every cell here")
    arguments = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        results = dict(
            zip(CELLS, pool.map(partial(coverage, draws=arguments.draws), CELLS), strict=True)
        )
    keys = list(CELLS[0].truth)
    if arguments.csv:
        writer = csv.writer(arguments.csv)
        writer.writerow(["model", "base_rate", "positives", "design", *keys])
        for cell, shares in results.items():
            writer.writerow(
                [
                    cell.model,
                    cell.base_rate,
                    cell.positives,
                    cell.design,
                    *map(float, shares.values()),
                ]
            )

    print(
        "| Rows | Positives | Cells | " + " | ".join(keys) + " |\n" + "|---" * (len(keys) + 3) + "|"
    )
    bands = defaultdict(list)
    for cell, shares in results.items():
        bands[cell.design, "1,000 up" if cell.positives >= MANY_POSITIVES else "10 to 100"].append(
            shares
        )
    for (design, size), cells in bands.items():
        spans = (f"{min(c[k] for c in cells)} to {max(c[k] for c in cells)}" for k in keys)
        print(table_row(design, size, len(cells), *spans))
    goals = Goals()
    for cell, shares in results.items():
        for key, share in shares.items():
            goals.at_least(LEAST, share, f"{key} in {cell}")
            if cell.positives >= MANY_POSITIVES:
                goals.at_most(MOST, share, f"{key} in {cell}")
    return goals.report()


if __name__ == "__main__":
    sys.exit(main())
