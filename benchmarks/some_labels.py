"""
Intervals where only some rows have a true label, on trained models whose every truth is known.
Run: python -m benchmarks.some_labels. With --peer, ppi_py (the package ppi-python) runs beside.
"""

import argparse
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from sklearn import metrics
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits

from benchmarks.advice import LEARNERS
from benchmarks.goals import Average, Goals, Rate
from reportgen.analysis.compare.comparison import Contender, difference
from reportgen.analysis.labelling.correction import corrected
from reportgen.analysis.metrics.registry import Registry
from reportgen.analysis.metrics.scorecard import score
from reportgen.analysis.rows.model_rows import rows_of_model
from reportgen.inputs.settings import Settings
from reportgen.predictions import Model, Predictions, Unlabelled

LEAST_COVERAGE, MOST_WIDTH = 0.92, 0.75
TRAINING_ROWS, POPULATION, ROWS, JUDGED = 8_000, 150_000, 5_000, 200
MIXES = {
    "10%": (0.9, 0.1),
    "3%": (0.97, 0.03),
    "40%": (0.6, 0.4),
    "4 classes": (0.5, 0.25, 0.15, 0.1),
}
KEYS = ("recall", "precision", "accuracy", "f1", "roc_auc")
COVERED = (*KEYS, "no miss seen", "change in f1")
METRICS = [Registry().by_key[key] for key in KEYS]
# The chance of a label, from the model's confidence in a class other than the commonest
REVIEWS = {
    "alarms and 2%": lambda doubt: np.where(doubt >= 0.5, 1, 0.02),
    "alarms and 0.5%": lambda doubt: np.where(doubt >= 0.5, 1, 0.005),
    "three bands": lambda doubt: np.select([doubt >= 0.7, doubt >= 0.2], [1, 0.3], 0.02),
}
JUDGES = ("95% right", "70% right", "shares errors")


@dataclass(frozen=True)
class Cell:
    mix: str
    learner: str
    design: str
    as_weights: bool = False

    def __str__(self):
        return f"{self.mix}, {self.learner}, {self.design}" + ", as weights" * self.as_weights


CELLS = [
    Cell(mix, learner, design, as_weights)
    for mix, learner in (
        ("10%", "boosting"),
        ("10%", "logistic"),
        ("3%", "logistic"),
        ("40%", "forest"),
        ("4 classes", "boosting"),
    )
    for design, as_weights in [
        *((d, w) for d in REVIEWS for w in (False, True)),
        *((j, False) for j in JUDGES),
    ]
]


@cache
def population(mix, learner):
    """The truth, the scores of the model and of a rival, and each one's true figures."""
    features, truth = make_classification(
        TRAINING_ROWS + POPULATION,
        n_informative=8,
        n_classes=len(MIXES[mix]),
        weights=list(MIXES[mix]),
        flip_y=0.005,
        class_sep=1.2,
        random_state=1,
    )
    rival = "forest" if learner != "forest" else "boosting"
    with threadpool_limits(1):
        fitted = (
            LEARNERS[own]().fit(features[:TRAINING_ROWS], truth[:TRAINING_ROWS])
            for own in (learner, rival)
        )
        scores = [model.predict_proba(features[TRAINING_ROWS:]) for model in fitted]
    truth = truth[TRAINING_ROWS:]
    return truth, scores, [_true_figures(truth, own) for own in scores]


def _answers(scores):
    return 1 * (scores[:, 1] >= 0.5) if scores.shape[1] == 2 else scores.argmax(axis=1)


def _true_figures(truth, scores):
    is_binary, answers = scores.shape[1] == 2, _answers(scores)
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth, answers, average="binary" if is_binary else "macro"
    )
    area = metrics.roc_auc_score(truth, scores[:, 1] if is_binary else scores, multi_class="ovr")
    return dict(zip(KEYS, (recall, precision, np.mean(truth == answers), f1, area), strict=True))


def _judged(design, truth, answers, classes, random):
    wrong = (truth + random.integers(1, classes, len(truth))) % classes
    if design == "shares errors":  # it repeats two in three of the model's, and makes 2% more
        truth = np.where(random.random(len(truth)) < 2 / 3, answers, truth)
    right = {"95% right": 0.95, "70% right": 0.7}.get(design, 0.98)
    return np.where(random.random(len(truth)) < right, truth, wrong)


def _predictions(truth, every_scores, is_labelled, proxy):
    classes = every_scores[0].shape[1]

    def model(name, scores):
        scores = scores[:, 1] if classes == 2 else scores
        rest = Model(name, None, scores[~is_labelled], "probability")
        return Model(name, None, scores[is_labelled], "probability", unlabelled=rest)

    return Predictions(
        "binary" if classes == 2 else "multiclass",
        tuple(map(str, range(classes))),
        truth[is_labelled],
        tuple(map(model, "ab", every_scores)),
        1 if classes == 2 else None,
        proxy=None if proxy is None else proxy[is_labelled],
        unlabelled=Unlabelled(
            np.ones((~is_labelled).sum()), None if proxy is None else proxy[~is_labelled]
        ),
    )


def _measured(predictions, at=0):
    rows = rows_of_model(predictions, predictions.models[at], None)
    found = score(rows, METRICS)
    keys = {key: key if key in found else f"{key}_macro" for key in KEYS}
    return Contender(str(at), rows, found), keys


def _by_ppi(truth, answers, proxy, is_labelled):
    """PPI++'s intervals. Recall's holds each value r at which y (answer - r) may have mean 0."""
    from ppi_py import ppi_mean_ci

    def interval(of_truth, of_proxy, among=True):
        seen, rest = is_labelled & among, ~is_labelled & among
        arrays = (1.0 * own for own in (of_truth[seen], of_proxy[seen], of_proxy[rest]))
        return np.ravel(ppi_mean_ci(*arrays, alpha=0.05)) if seen.sum() > 1 else np.array([0, 1])

    tried = np.linspace(0, 1, 51)
    held = [
        r for r in tried if np.prod(interval(truth * (answers - r), proxy * (answers - r))) <= 0
    ]
    return {
        "recall": (min(held, default=0) - 0.01, max(held, default=0) + 0.01),
        "precision": interval(truth, proxy, answers == 1),
        "accuracy": interval(truth == answers, proxy == answers),
    }


def simulate(cell, draws, with_peer=False):
    """Each figure's share of intervals that hold the truth, and recall's width against plain."""
    truths, scores, (figures, rivals) = population(cell.mix, cell.learner)
    random, held = np.random.default_rng(list(str(cell).encode())), defaultdict(list)
    for _ in range(draws):
        rows = random.integers(len(truths), size=ROWS)
        truth, both = truths[rows], [own[rows] for own in scores]
        answers, classes, proxy = _answers(both[0]), both[0].shape[1], None
        if cell.design in JUDGES:
            chance, proxy = (
                np.full(ROWS, JUDGED / ROWS),
                _judged(cell.design, truth, answers, classes, random),
            )
        else:
            chance = REVIEWS[cell.design](1 - both[0][:, 0])
        is_labelled = random.random(ROWS) < chance
        given = _predictions(truth, both, is_labelled, proxy)
        if cell.as_weights:
            weights = 1 / chance[is_labelled]
            pair = alone = replace(given, weights=weights / weights.mean(), unlabelled=None)
        else:
            settings = Settings(proxy=None if proxy is None else "judge")
            pair, alone = (
                corrected(own, settings) for own in (given, replace(given, models=given.models[:1]))
            )
        model, keys = _measured(alone)
        no_miss = classes == 2 and not np.any((truth > answers)[is_labelled])
        for name, key in keys.items():
            if (found := model.measured[key].estimate).value is not None:
                held[name].append(found.low <= figures[name] <= found.high)
                held["no miss seen"] += held[name][-1:] * (no_miss and name == "recall")
        (new, _), (old, _) = _measured(pair, 1), _measured(pair)
        if change := difference(new, old, keys["f1"], Registry().by_key["f1"]):
            gain = rivals["f1"] - figures["f1"]
            held["change in f1"].append(change.estimate.low <= gain <= change.estimate.high)
            held["change found"].append(change.p_cautious < 0.05)
        ours, plain = (
            own.measured[keys["recall"]].estimate
            for own in (model, _measured(replace(given, unlabelled=None))[0])
        )
        if proxy is not None and plain.value is not None:
            held["width"].append((ours.high - ours.low) / (plain.high - plain.low))
            for name, (low, high) in (
                _by_ppi(truth, answers, proxy, is_labelled) if with_peer and classes == 2 else {}
            ).items():
                held[f"ppi {name}"].append(low <= figures[name] <= high)
                held["ppi width"] += [(high - low) / (plain.high - plain.low)] * (name == "recall")
    means = {
        key: (Average if key.endswith("width") else Rate).of(own)
        for key, own in held.items()
        if len(own) >= draws / 10
    }
    return means | {"true recall": figures["recall"], "true change": rivals["f1"] - figures["f1"]}


def misses(cell, found, draws):
    """Returns the goals missed by over two standard errors, for a test of one seeded cell."""
    least = LEAST_COVERAGE - 2 * np.sqrt(LEAST_COVERAGE * (1 - LEAST_COVERAGE) / draws)
    short = [key for key in COVERED if found.get(key, 1) < least]
    return short + ["width"] * (cell.design == "95% right" and found["width"] > MOST_WIDTH)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=400)
    parser.add_argument("--peer", action="store_true")
    parser.add_argument("--only", default="", help="cells whose names hold this")
    asked = parser.parse_args()
    cells, goals = [cell for cell in CELLS if asked.only in str(cell)], Goals()
    with ProcessPoolExecutor() as pool:
        results = pool.map(partial(simulate, draws=asked.draws, with_peer=asked.peer), cells)
        for cell, found in zip(cells, results, strict=True):
            said = (f"{k} {v:.1%}" if "true" in k else f"{k} {v}" for k, v in found.items())
            print(f"{cell}: {', '.join(said)}", flush=True)
            for key in found.keys() & COVERED:
                goals.at_least(LEAST_COVERAGE, found[key], f"{cell}, {key}")
            if cell.design == "95% right":
                goals.at_most(MOST_WIDTH, found["width"], f"{cell}, width")
    return goals.report()


if __name__ == "__main__":
    sys.exit(main())
