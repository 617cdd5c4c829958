"""How often equal models are called different. Run: python -m benchmarks.false_differences"""

import sys
from functools import partial

import numpy as np
from scipy import special

import reportgen
from benchmarks.goals import Goals, Rate, table_row
from benchmarks.simulate import over_scenarios

MOST = 0.05


def twins(random, rows, base_rate, separation=2.5, likeness=0.8, kind="probability"):
    """Two models with the same distribution of scores, which share part of their noise."""
    groups = np.arange(rows) // (4 if kind == "groups" else 1)
    units = groups[-1] + 1
    truth = (np.arange(units) < max(2, random.binomial(units, base_rate)))[groups]
    shared, scores = random.normal(size=rows), {}
    for name in ("old", "new"):
        noise = likeness**0.5 * shared + (1 - likeness) ** 0.5 * random.normal(size=units)[groups]
        logit = separation * (noise + separation * (truth - 0.5)) + special.logit(base_rate)
        scores[name] = logit if kind == "ranks" else special.expit(logit)
    extra = {"groups": {"group": groups}, "weights": {"weight": random.lognormal(0, 0.7, rows)}}
    return {"y_true": truth, "y_score": scores} | extra.get(kind, {})


def class_twins(random, rows, shares):
    truth = random.choice(len(shares), rows, p=shares)
    shared = random.normal(2 * np.eye(len(shares))[truth], 0.8) + np.log(shares) / 2
    scores = {n: special.softmax(2 * random.normal(shared, 0.6), axis=1) for n in ("old", "new")}
    return {"y_true": truth, "y_score": scores}


SCENARIOS = {
    "10 positives in 1,000": partial(twins, rows=1_000, base_rate=0.01),
    "10 positives in 1,000, ranks only": partial(
        twins, rows=1_000, base_rate=0.01, separation=1, kind="ranks"
    ),
    "30 positives in 6,000, unrelated errors": partial(
        twins, rows=6_000, base_rate=0.005, likeness=0
    ),
    "100 positives in 10,000, nearly one model": partial(
        twins, rows=10_000, base_rate=0.01, likeness=0.99
    ),
    "Balanced, 2,000 rows, ranks only": partial(
        twins, rows=2_000, base_rate=0.5, separation=1, kind="ranks"
    ),
    "Balanced, 60 rows": partial(twins, rows=60, base_rate=0.5, separation=1.5),
    "50 positives in 1,000, weighted": partial(twins, rows=1_000, base_rate=0.05, kind="weights"),
    "25 positive groups of 4": partial(twins, rows=2_000, base_rate=0.05, kind="groups"),
    "Four skewed classes, 600 rows": partial(class_twins, rows=600, shares=[0.7, 0.2, 0.07, 0.03]),
}


def false_calls(name, draws):
    """The shares of samples in which the primary metric is called, and in which any other is."""
    random = np.random.default_rng(list(name.encode()))

    def calls():
        comparisons = reportgen.evaluate(**SCENARIOS[name](random)).to_dict()["comparisons"]
        called = {item["primary"] for item in comparisons if item["verdict"] != "too-close"}
        return True in called, False in called

    return list(map(Rate.of, np.transpose([calls() for _ in range(draws)])))


def main():
    rates = over_scenarios(false_calls, SCENARIOS, __doc__)
    print("| Two equally good models | In the primary metric | In any other |\n|---|--:|--:|")
    goals = Goals()
    for name, (primary, detail) in zip(SCENARIOS, rates, strict=True):
        print(table_row(name, primary, detail))
        goals.at_most(MOST, primary, f"{name}, in the primary metric")
        goals.at_most(MOST, detail, f"{name}, in any other")
    return goals.report()


if __name__ == "__main__":
    sys.exit(main())
