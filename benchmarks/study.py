"""Intervals, tests and findings on folds, runs and data sets. Run: python -m benchmarks.study"""

import sys
from collections import defaultdict
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

import reportgen
from benchmarks.coverage import METRICS
from benchmarks.goals import Goals, Rate, table_row
from benchmarks.simulate import Population, over_scenarios
from reportgen.analysis.inference.design import Design
from reportgen.analysis.inference.means import Mean
from reportgen.analysis.rows.one_vs_rest import OneVsRest

LEAST_COVERAGE, MOST_FALSE = 0.92, 0.05
_QUADRATURE = np.polynomial.hermite_e.hermegauss(15)


class Shifted(Population):
    """The `good` population with another distance between its classes, at the same threshold."""

    @classmethod
    def by(cls, change, population):
        shifted = cls(population.model, population.base_rate, population.positives)
        shift, spread, step = population._shape
        vars(shifted).update(_shape=(shift + change, spread, step), threshold=population.threshold)
        return shifted


def _truth(random, population):
    rows = round(population.positives / population.base_rate)
    return random.random(rows) < population.base_rate


def _runs(random, truth, shift, runs, luck, shared):
    """Each seed draws its own skill. A row is as hard for one run as for another, in part."""
    own = random.standard_normal((runs, len(truth)))
    skill = shift + luck * random.standard_normal((runs, 1))
    seed, example = np.indices(own.shape).reshape(2, -1)
    scores = (0.7**0.5 * shared + 0.3**0.5 * own + skill * truth).ravel()
    return pd.DataFrame({"id": example, "seed": seed, "y_true": truth[example], "y_score": scores})


def _evaluated(table, population, **options):
    options |= {"threshold": float(population.threshold), "score_type": "rank"}
    return reportgen.evaluate(table, **options).to_dict()


def _means(table, column, population):
    """Of the seven metrics alone, which is ten times quicker than a whole evaluation."""
    truth, scores, parts = (table[name].to_numpy() for name in ("y_true", "y_score", column))
    is_runs = column == "seed"
    size = np.count_nonzero(parts == 0) if is_runs else len(table)
    means = {key: Mean(Design(), size) for key in population.truth}
    for rows in (np.flatnonzero(parts == part) for part in range(parts.max() + 1)):
        flagged = scores[rows] >= population.threshold
        binary = OneVsRest(truth[rows], Design(), flagged, scores[rows], "rank")
        for key, mean in means.items():
            mean.add(METRICS[key].measure(binary), slice(None) if is_runs else rows)
    over = Mean.over_runs if is_runs else Mean.over_folds
    return {key: over(mean, METRICS[key].limits).estimate for key, mean in means.items()}


def _lowest_coverage(samples, truths):
    held = defaultdict(list)
    for metrics in samples:
        for key, truth in truths.items():
            if metrics[key].value is not None:
                held[key].append(metrics[key].low <= truth <= metrics[key].high)
    return min(map(Rate.of, held.values()))


def covered_over_runs(random, draws, population, runs, luck):
    """The truth is the mean over all seeds, on all rows."""
    points, weights = _QUADRATURE
    seeds = [Shifted.by(luck * point, population).truth for point in points]
    truths = {key: np.average([s[key] for s in seeds], weights=weights) for key in seeds[0]}

    def sample():
        truth = _truth(random, population)
        shared = random.standard_normal(len(truth))
        table = _runs(random, truth, population._shape[0], runs, luck, shared)
        return _means(table, "seed", population)

    return _lowest_coverage((sample() for _ in range(draws)), truths)


def _folds(random, population, changes, offsets=0.0):
    truth = np.sort(_truth(random, population))
    fold = np.arange(len(truth)) % len(changes)  # stratified
    scores = random.normal((population._shape[0] + changes[fold]) * truth)
    return pd.DataFrame({"fold": fold, "y_true": truth, "y_score": scores + offsets * fold})


def covered_over_folds(random, draws, population, folds):
    """The truth is the mean of these fitted models, which differ in skill."""
    changes = np.linspace(-0.15, 0.15, folds)
    fitted = [Shifted.by(change, population).truth for change in changes]
    truths = {key: np.mean([item[key] for item in fitted]) for key in fitted[0]}
    tables = (_folds(random, population, changes) for _ in range(draws))
    return _lowest_coverage((_means(table, "fold", population) for table in tables), truths)


def called_different(random, draws, population, runs, luck, loss=0.0):
    def is_called():
        truth = _truth(random, population)
        shared, shift = random.standard_normal(len(truth)), population._shape[0]
        tables = {
            name: _runs(random, truth, shift - lost, runs, luck, shared)
            for name, lost in (("old", 0.0), ("new", loss))
        }
        comparisons = _evaluated(tables, population)["comparisons"]
        return any(item["primary"] and item["verdict"] != "too-close" for item in comparisons)

    return Rate.of([is_called() for _ in range(draws)])


def released(random, draws, population, luck, loss=0.0, scatter=1.0):
    """
    The shares of releases with three seeds that are called clearly worse than a baseline with
    three, and that `uneven-runs` fires on. `scatter` multiplies the release's luck.
    """

    def outcomes():
        truth = _truth(random, population)
        shared, shift = random.standard_normal(len(truth)), population._shape[0]
        old = _runs(random, truth, shift, 3, luck, shared)
        new = _runs(random, truth, shift - loss, 3, luck * scatter, shared)
        report = _evaluated(new, population, baseline=old)
        return report["release"]["reason"] == "worse", _has("uneven-runs", report)

    return list(map(Rate.of, np.transpose([outcomes() for _ in range(draws)])))


def called_worse(random, draws, **case):
    return released(random, draws, **case)[0]


def called_uneven(random, draws, **case):
    return released(random, draws, **case)[1]


def _has(code, report):
    return any(finding["code"] == code for finding in report["models"][0]["findings"])


def drop_found(random, draws, population, loss):
    def table(change):
        truth = _truth(random, population)
        scores = random.normal((population._shape[0] + change) * truth)
        return pd.DataFrame({"y_true": truth, "y_score": scores})

    studies = ({"test": table(-loss), "train": table(0.0)} for _ in range(draws))
    return Rate.of([_has("dataset-drop", _evaluated(None, population, dataset=s)) for s in studies])


def pooling_found(random, draws, population, offsets):
    tables = (_folds(random, population, np.zeros(5), offsets) for _ in range(draws))
    return Rate.of([_has("pooling-misleads", _evaluated(table, population)) for table in tables])


def _shift_lost(area):
    """From a ROC-AUC of 0.90."""
    return 2**0.5 * (special.ndtri(0.9) - special.ndtri(area))


SIZES = {
    "30 positives in 600": Population("good", 0.05, 30),
    "100 positives in 2,000": Population("good", 0.05, 100),
    "1,000 positives in 2,000": Population("good", 0.5, 1_000),
}
LUCKS = {"no": 0.0, "some": 0.05, "much": 0.2}  # 0.2 moves ROC-AUC by 0.025
COVERAGE = {
    f"{runs} runs, {how} luck, {size}": partial(
        covered_over_runs, population=population, runs=runs, luck=luck
    )
    for runs in (3, 10)
    for how, luck in LUCKS.items()
    for size, population in SIZES.items()
} | {
    f"{folds} folds, {size}": partial(covered_over_folds, population=population, folds=folds)
    for folds in (5, 10)
    for size, population in SIZES.items()
}
FALSE_ALARMS = {
    f"Equal models, 3 seeds, {how} luck, {size}": partial(
        called_different, population=population, runs=3, luck=luck
    )
    for how, luck in LUCKS.items()
    for size, population in SIZES.items()
} | {
    f"{name}, {size}": partial(rate, population=population, **none)
    for name, rate, none in (
        ("dataset-drop with no drop", drop_found, {"loss": 0.0}),
        ("pooling-misleads on one scale", pooling_found, {"offsets": 0.0}),
    )
    for size, population in SIZES.items()
}
POWER = {
    f"{name}, {size}": partial(rate, population=population, **fault)
    for name, rate, fault in (
        (
            "ROC-AUC 0.90 against 0.85, 3 seeds, some luck",
            called_different,
            {"runs": 3, "luck": LUCKS["some"], "loss": _shift_lost(0.85)},
        ),
        ("dataset-drop from 0.90 to 0.80", drop_found, {"loss": _shift_lost(0.8)}),
        ("pooling-misleads, from 0.90 to 0.84", pooling_found, {"offsets": 0.6}),
    )
    for size, population in SIZES.items()
}
FALSE_ALARMS |= {
    f"Equal release, 3 seeds, {how} luck, called worse, {size}": partial(
        called_worse, population=population, luck=luck
    )
    for how, luck in LUCKS.items()
    for size, population in SIZES.items()
} | {
    f"uneven-runs with no luck, {size}": partial(called_uneven, population=population, luck=0.0)
    for size, population in SIZES.items()
}
POWER |= {
    f"Release at 0.80 with ten times the baseline's luck, {size}": partial(
        called_worse, population=population, luck=LUCKS["some"], loss=_shift_lost(0.8), scatter=10
    )
    for size, population in SIZES.items()
}
SCENARIOS = COVERAGE | FALSE_ALARMS | POWER


def rate(name, draws):
    return SCENARIOS[name](np.random.default_rng(list(name.encode())), draws)


def main():
    rates = dict(zip(SCENARIOS, over_scenarios(rate, SCENARIOS, __doc__), strict=True))
    tables = {"Lowest coverage of 7 metrics": COVERAGE, "False": FALSE_ALARMS, "Found": POWER}
    for heading, names in tables.items():
        print(f"\n| Case | {heading} |\n|---|--:|")
        print("\n".join(table_row(name, rates[name]) for name in names))
    goals = Goals()
    for name in COVERAGE:
        goals.at_least(LEAST_COVERAGE, rates[name], name, among=7)
    for name in FALSE_ALARMS:
        goals.at_most(MOST_FALSE, rates[name], name)
    return goals.report()


if __name__ == "__main__":
    sys.exit(main())
