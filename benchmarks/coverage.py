"""How often nominal 95% intervals hold a known truth. Run: python -m benchmarks.coverage"""

import argparse
import csv
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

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
    return {key: float(np.mean(held[key])) for key in population.truth}


def falls_short(population, share):
    return share < LEAST or (share > MOST and population.positives >= MANY_POSITIVES)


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
                [cell.model, cell.base_rate, cell.positives, cell.design, *shares.values()]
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
        spans = (
            f"{100 * min(c[k] for c in cells):.1f}-{100 * max(c[k] for c in cells):.1f}"
            for k in keys
        )
        print(f"| {design} | {size} | {len(cells)} | " + " | ".join(spans) + " |")
    short = [
        (c, k, share)
        for c, shares in results.items()
        for k, share in shares.items()
        if falls_short(c, share)
    ]
    for cell, key, share in short:
        print(f"Falls short: {key} {share:.1%} in {cell}")
    return bool(short)


if __name__ == "__main__":
    sys.exit(main())
