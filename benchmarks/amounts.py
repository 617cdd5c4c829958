"""
Costs by row: how often the 95% interval holds the true cost, and how often two equal models are
called different, where amounts have heavy tails. Run: python -m benchmarks.amounts
"""

import math
import sys
from dataclasses import replace

import numpy as np

from benchmarks.coverage import LEAST
from benchmarks.goals import Goals, Rate, table_row
from benchmarks.simulate import Population, over_scenarios
from reportgen.analysis.inference.differences import CrossedCells, paired
from reportgen.analysis.metrics.costs import expected_cost
from reportgen.results.decisions import Costs

COST = expected_cost(Costs(false_alarm=1, miss=1, miss_column="amount"))
MEAN_AMOUNT, MOST_FALSE = 50, 0.05
# Each has a mean of 1. Pareto's with 1.5 has no variance.
TAILS = {
    "Log-normal, 1": lambda random, rows: random.lognormal(0, 1, rows) / math.exp(0.5),
    "Log-normal, 2": lambda random, rows: random.lognormal(0, 2, rows) / math.exp(2),
    "Pareto, 2.5": lambda random, rows: (1 + random.pareto(2.5, rows)) * 1.5 / 2.5,
    "Pareto, 1.5": lambda random, rows: (1 + random.pareto(1.5, rows)) * 0.5 / 1.5,
}
POPULATIONS = [
    Population(model, 0.05, size) for model in ("weak", "good") for size in (30, 100, 1_000)
]
POPULATIONS += [Population("good", 0.05, 100, design) for design in ("weighted", "grouped")]
CELLS = [(tail, population) for tail in TAILS for population in POPULATIONS]


def rates(cell, draws):
    """The share of intervals that hold the truth, and of false differences."""
    (tail, population), random = cell, np.random.default_rng(list(repr(cell).encode()))
    base, recall, precision = (
        population.base_rate,
        *map(population.truth.get, ("recall", "precision")),
    )
    truth = base * (1 - recall) * MEAN_AMOUNT + base * recall * (1 - precision) / precision
    held = different = 0
    for _ in range(draws):
        binary = population.draw(random)
        amounts = MEAN_AMOUNT * TAILS[tail](random, len(binary.is_positive))
        binary = replace(binary, design=replace(binary.design, miss_costs=amounts))
        measured = COST.measure(binary)
        held += measured.estimate.low <= truth <= measured.estimate.high
        rival = binary.flagged.copy()
        for side in (binary.is_positive, ~binary.is_positive):
            rival[side] = random.permutation(rival[side])
        other = COST.measure(binary.deciding(rival))
        different += (
            paired(measured, other, population.positives, True, CrossedCells()).p_cautious <= 0.05
        )
    return Rate.counted(held, draws), Rate.counted(different, draws)


def main():
    found = dict(zip(CELLS, over_scenarios(rates, CELLS, __doc__), strict=True))
    print("| Amounts | Coverage | False differences, at most |\n|---|--:|--:|")
    for tail in TAILS:
        held, different = zip(*(found[tail, population] for population in POPULATIONS), strict=True)
        print(table_row(tail, f"{min(held)} to {max(held)}", max(different)))
    goals = Goals()
    for cell, (held, different) in found.items():
        goals.at_least(LEAST, held, f"Coverage in {cell}")
        goals.at_most(MOST_FALSE, different, f"False differences in {cell}")
    return goals.report()


if __name__ == "__main__":
    sys.exit(main())
