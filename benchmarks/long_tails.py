"""Verdicts and averages over many small classes. Run: python -m benchmarks.long_tails"""

import argparse
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from scipy import special
from sklearn import datasets, metrics
from sklearn.linear_model import LogisticRegression

from benchmarks.goals import Goals, Rate, table_row
from reportgen.analysis.diagnostics.paradox import judge
from reportgen.analysis.inference.design import Design
from reportgen.analysis.metrics.averaging.averages import lone_classes_note
from reportgen.analysis.metrics.registry import Registry
from reportgen.analysis.metrics.scorecard import score
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import hit_cells
from reportgen.analysis.rows.score_matrix import ScoreMatrix

MOST_FALSE, LEAST_COVERAGE = 0.05, 0.9
GROUP_ROWS, POOL_ROWS = 3, 60_000
AVERAGES = {
    "f1_macro": "Macro F1",
    "precision_macro": "Macro precision",
    "recall_macro": "Macro recall",
    "jaccard_macro": "Macro Jaccard",
    "balanced_accuracy": "Balanced accuracy",
    "f1_weighted": "Weighted F1",
    "roc_auc_macro": "Macro ROC-AUC",
    "average_precision_macro": "Macro average precision",
}


def zipf(classes, power=1.0):
    shares = np.arange(1.0, classes + 1) ** -power
    return shares / shares.sum()


def designed(random, units, design):
    """Which unit each row copies, and the rows' design. A group's rows are fully alike."""
    unit = np.arange(units)
    if design == "grouped":
        unit = np.repeat(unit, random.integers(1, 2 * GROUP_ROWS, units))
    weights = random.lognormal(0, 0.7, units) if design == "weighted" else None
    return unit, Design(weights, unit if design == "grouped" else None)


@dataclass(frozen=True, eq=False)
class Pool:
    """A model's predictions on a whole population, from which samples are drawn."""

    truth: np.ndarray
    scores: np.ndarray

    def draw(self, random, rows, design):
        unit, design = designed(random, rows, design)
        chosen = random.integers(0, len(self.truth), rows)[unit]
        matrix = ScoreMatrix(self.scores[chosen], softmax=False)
        return ModelRows(
            task="multiclass",
            classes=tuple(map(str, range(self.scores.shape[1]))),
            positive=None,
            truth=self.truth[chosen],
            design=design,
            decided=matrix.top_class,
            decision="largest-score",
            threshold=None,
            scores=None,
            matrix=matrix,
            scale="probability",
        )


@cache
def simulated(classes, power, separation):
    """Calibrated, so that rare classes are found less often."""
    random, shares = np.random.default_rng(classes), zipf(classes, power)
    truth = random.choice(classes, POOL_ROWS, p=shares)
    logits = random.standard_normal((POOL_ROWS, classes), dtype=np.float32)
    logits[np.arange(POOL_ROWS), truth] += separation
    return Pool(truth, special.softmax(separation * logits + np.log(shares), axis=1))


@cache
def trained():
    """A logistic regression on 60 long-tailed classes. No method was tuned on it."""
    features, truth = datasets.make_classification(
        POOL_ROWS + 10_000,
        n_features=30,
        n_informative=24,
        n_classes=60,
        n_clusters_per_class=1,
        weights=list(zipf(60) * (1 - 1e-9)),
        class_sep=2.0,
        random_state=0,
    )
    model = LogisticRegression(max_iter=500)
    model.fit(features[:10_000], truth[:10_000])
    return Pool(truth[10_000:], model.predict_proba(features[10_000:]))


@cache
def true_averages(pool):
    """By scikit-learn, on the whole pool."""
    labels = pool.truth, pool.scores.argmax(axis=1)
    truths = {
        f"{name}_{how}": getattr(metrics, f"{name}_score")(*labels, average=how, zero_division=0)
        for name in ("f1", "precision", "recall", "jaccard")
        for how in ("macro", "weighted")
    }
    for name in ("roc_auc", "average_precision"):
        area = getattr(metrics, f"{name}_score")
        of_class = [area(pool.truth == index, row) for index, row in enumerate(pool.scores.T)]
        truths[f"{name}_macro"] = np.mean(of_class)
    return truths | {"balanced_accuracy": truths["recall_macro"]}


ZIPF = partial(simulated, 50, 1.0, 3.0)
# name: (the pool, rows or groups in a sample, the design)
SAMPLES = {
    "8 Zipf classes, 400 rows": (partial(simulated, 8, 1.0, 2.5), 400, "plain"),
    "50 Zipf classes, 1,000 rows": (ZIPF, 1_000, "plain"),
    "50 Zipf classes, 400 rows": (ZIPF, 400, "plain"),
    "50 Zipf classes, 1,000 weighted rows": (ZIPF, 1_000, "weighted"),
    "50 Zipf classes, 1,000 groups": (ZIPF, 1_000, "grouped"),
    "200 classes of 10 rows": (partial(simulated, 200, 0.0, 3.6), 2_000, "plain"),
    "Trained, 60 classes, 2,000 rows": (trained, 2_000, "plain"),
    "Trained, 60 classes, 600 rows": (trained, 600, "plain"),
    "100 steeper classes, 600 rows": (partial(simulated, 100, 1.5, 3.0), 600, "plain"),
}


def coverage(name, draws, keys=tuple(AVERAGES)):
    """For each average, how often it held the truth; and how often the page warns of them."""
    make_pool, rows, design = SAMPLES[name]
    pool, random = make_pool(), np.random.default_rng(list(name.encode()))
    wanted = list({metric.key: metric for metric in map(Registry().by_key.get, keys)}.values())
    held, warned = defaultdict(int), 0
    for _ in range(draws):
        sample = pool.draw(random, rows, design)
        measured = score(sample, wanted)
        warned += bool(lone_classes_note(sample))
        for key in keys:
            estimate = measured[key].estimate
            held[key] += estimate.low <= true_averages(pool)[key] <= estimate.high
    return {key: Rate.counted(held[key], draws) for key in keys}, Rate.counted(warned, draws)


def with_recalls(random, sizes, recalls, design="plain"):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    right = random.random(len(truth)) < np.broadcast_to(recalls, len(sizes))[truth]
    unit, design = designed(random, len(truth), design)
    return hit_cells(truth[unit], right[unit], len(sizes), design)


def tail(classes, recall, last=0, their_recall=0.0, design="plain"):
    """Zipf classes, the smallest of 10 rows. The `last` have another recall."""
    sizes = np.round(10 * classes / np.arange(1, classes + 1)).astype(int)
    recalls = np.where(np.arange(classes) < classes - last, recall, their_recall)
    return partial(with_recalls, sizes=sizes, recalls=recalls, design=design)


def resampled(random, rows, lost=0, shuffled=False):
    """`shuffled` deals the trained model's errors out evenly, and `lost` drops its last classes."""
    sample = trained().draw(random, rows, "plain")
    right = random.permutation(sample.is_right) if shuffled else sample.is_right
    right = right & (sample.truth < len(sample.classes) - lost)
    return hit_cells(sample.truth, right, len(sample.classes), sample.design)


FALLING = 0.69 + 0.28 * np.exp(-np.arange(200) / 75)
FALLING[-1] = 0.3
EITHER, HIGH = ("moderate", "high"), ("high",)
# The risks that count, and then a model that does not deserve them and one that does.
VERDICTS = {
    "100 classes with recall 0.8; the last 30 at 0.45": (
        EITHER,
        tail(100, 0.8),
        tail(100, 0.8, 30, 0.45),
    ),
    "The same; the last one at 0.1": (EITHER, tail(100, 0.8), tail(100, 0.8, 1, 0.1)),
    "The same, weighted; the last 30 at 0.45": (
        EITHER,
        tail(100, 0.8, design="weighted"),
        tail(100, 0.8, 30, 0.45, "weighted"),
    ),
    "The same, in groups; the last 30 at 0.45": (
        EITHER,
        tail(100, 0.8, design="grouped"),
        tail(100, 0.8, 30, 0.45, "grouped"),
    ),
    "10 classes with recall 0.6; the last 3 at 0.2": (EITHER, tail(10, 0.6), tail(10, 0.6, 3, 0.2)),
    "200 classes, 90% accurate and 79% balanced; the last 60 at 0.35": (
        HIGH,
        tail(200, FALLING),
        tail(200, FALLING, 60, 0.35),
    ),
    "Trained, 2,000 rows, its errors dealt evenly; its last 3 classes lost": (
        EITHER,
        partial(resampled, rows=2_000, shuffled=True),
        partial(resampled, rows=2_000, shuffled=True, lost=3),
    ),
    "Trained, 2,000 rows; its last 15 classes lost": (
        HIGH,
        partial(resampled, rows=2_000),
        partial(resampled, rows=2_000, lost=15),
    ),
}


def verdict_rates(name, draws):
    """The false-alarm rate and the power."""
    risks, *models = VERDICTS[name]
    random = np.random.default_rng(list(name.encode()))

    def rate(draw):
        samples = (draw(random) for _ in range(draws))
        given = Counter(judge(hits, ["class"] * len(hits.rows)).risk for hits in samples)
        return Rate.counted(sum(given[risk] for risk in risks), draws)

    return tuple(map(rate, models))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=300)
    draws, goals = parser.parse_args().draws, Goals()
    print("| A sound model; and its fault | Risk | False | Power |\n|---|---|--:|--:|")
    for name, (risks, *_) in VERDICTS.items():
        false, power = verdict_rates(name, draws)
        print(table_row(name, " or ".join(risks), false, power), flush=True)
        goals.at_most(MOST_FALSE, false, name)
    print(f"\n| Sample | {' | '.join(AVERAGES.values())} | Warned |")
    print("|---" + "|--:" * (len(AVERAGES) + 1) + "|")
    for name in SAMPLES:
        held, warned = coverage(name, draws)
        print(table_row(name, *held.values(), warned), flush=True)
        for key, share in held.items():
            goals.at_least(LEAST_COVERAGE, max(share, warned), f"{name}, {key} held or warned of")
    return goals.report()


if __name__ == "__main__":
    sys.exit(main())
