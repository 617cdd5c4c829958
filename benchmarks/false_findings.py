"""How often a finding fires without its fault. Run: python -m benchmarks.false_findings"""

import sys
from collections import Counter
from functools import partial

import numpy as np
from scipy import special

import reportgen
from benchmarks.simulate import over_scenarios

MOST = 0.05


def binary(random, rows, base_rate, separation, design=None):
    """Exactly calibrated, and alike in 12 slices."""
    groups = np.arange(rows) // (4 if design == "group" else 1)
    truth = (random.random(groups[-1] + 1) < base_rate)[groups]
    noise = (random.normal(size=groups[-1] + 1)[groups] + random.normal(size=rows)) / 2**0.5
    logit = separation * (noise + separation * (truth - 0.5)) + special.logit(base_rate)
    slices = {name: random.integers(0, count, rows)[groups] for name, count in (("a", 4), ("b", 8))}
    extra = {"group": groups, "weight": random.lognormal(0, 0.7, rows)}
    arrays = {"y_true": truth, "y_score": special.expit(logit), "slice": slices}
    return arrays | ({design: extra[design]} if design else {})


def multiclass(random, rows, shares, separation):
    truth = random.choice(len(shares), rows, p=shares)
    logits = separation * random.normal(separation * np.eye(len(shares))[truth]) + np.log(shares)
    slices = {"a": random.integers(0, 4, rows)}
    return {"y_true": truth, "y_score": special.softmax(logits, axis=1), "slice": slices}


SCENARIOS = {
    "1% positives, 200 of them, recall 86%": partial(
        binary, rows=20_000, base_rate=0.01, separation=4.3
    ),
    "10% positives, 200 of them, recall 87%": partial(
        binary, rows=2_000, base_rate=0.1, separation=3.5
    ),
    "Balanced, 200 rows, ROC-AUC 0.92": partial(binary, rows=200, base_rate=0.5, separation=2),
    "Balanced, 1,000 rows, ROC-AUC 0.69": partial(
        binary, rows=1_000, base_rate=0.5, separation=0.7
    ),
    "10% positives, weighted": partial(
        binary, rows=3_000, base_rate=0.1, separation=3.5, design="weight"
    ),
    "10% positives, in groups of 4": partial(
        binary, rows=6_000, base_rate=0.1, separation=3.5, design="group"
    ),
    "Four skewed classes, 3,000 rows": partial(
        multiclass, rows=3_000, shares=[0.6, 0.2, 0.15, 0.05], separation=2.8
    ),
}


def fire_rates(name, draws):
    random, fired = np.random.default_rng(list(name.encode())), Counter()
    for _ in range(draws):
        (model,) = reportgen.evaluate(**SCENARIOS[name](random)).to_dict()["models"]
        fired.update(finding["code"] for finding in model["findings"])
    return {code: count / draws for code, count in fired.most_common()}


def main():
    results = over_scenarios(fire_rates, SCENARIOS, __doc__)
    print("| A sound model | Findings that fired |\n|---|---|")
    for name, rates in zip(SCENARIOS, results, strict=True):
        fired = ", ".join(f"`{code}` {rate:.1%}" for code, rate in rates.items())
        print(f"| {name} | {fired or 'None'} |")
    return any(rate > MOST for rates in results for rate in rates.values())


if __name__ == "__main__":
    sys.exit(main())
