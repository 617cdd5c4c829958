"""
Trained models on new rows, after following the advice: how often each is still called critical.
Run: python -m benchmarks.advice
"""

import argparse
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve, roc_auc_score
from sklearn.naive_bayes import GaussianNB
from threadpoolctl import threadpool_limits

import reportgen
from benchmarks.goals import Goals, Rate, table_row

MOST_CRITICAL, LEAST_CAUGHT = 0.05, 0.9
REAL_SKILL = 0.75  # ROC-AUC on all the held-out rows
TRAINING_ROWS, HELD_OUT_ROWS, TEST_ROWS = 8_000, 60_000, (2_000, 10_000)
LEARNERS = {
    "logistic": LogisticRegression,
    "weighted logistic": partial(LogisticRegression, class_weight="balanced"),
    "naive Bayes": GaussianNB,
    "forest": partial(RandomForestClassifier, n_estimators=60, random_state=0),
    "boosting": partial(HistGradientBoostingClassifier, max_iter=60, random_state=0),
}
BASE_RATES = (0.01, 0.03, 0.1, 0.25, 0.97)
WASTED = "A threshold that finds a fifth of what the best for F1 does"


def goals(base_rate):
    """For rare negatives, each goal is its mirror image."""
    if base_rate > 0.5:
        return {"No goal": {}, "Costs": {"cost_fp": 10}, "A minimum": {"min_specificity": 0.7}}
    return {
        "No goal": {},
        "Costs": {"cost_fn": 10},
        "A minimum": {"min_recall": 0.7},
        "A capacity of half the base rate": {"max_flagged": base_rate / 2},
    }


def trained(learner, base_rate, separation, seed):
    """The truth and the scores of the held-out rows."""
    features, truth = make_classification(
        TRAINING_ROWS + HELD_OUT_ROWS,
        n_informative=6,
        weights=[1 - base_rate],
        class_sep=separation,
        flip_y=0.002,
        random_state=seed,
    )
    model = LEARNERS[learner]().fit(features[:TRAINING_ROWS], truth[:TRAINING_ROWS])
    return truth[TRAINING_ROWS:], model.predict_proba(features[TRAINING_ROWS:])[:, 1]


def wasteful_threshold(truth, scores):
    precision, recall, _ = precision_recall_curve(truth, scores)
    best = recall[np.argmax(precision * recall / np.maximum(precision + recall, 1e-12))]
    return float(np.quantile(scores[truth == 1], 1 - best / 5))


def outcomes(scenario):
    """A row for each size of test set and each goal; none if the model has no real skill."""
    learner, base_rate, _, seed = scenario
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        truth, scores = trained(*scenario)
    if roc_auc_score(truth, scores) < REAL_SKILL:
        return []
    found = []
    for rows in TEST_ROWS:
        old, new = (
            partial(reportgen.evaluate, y_true=truth[part], y_score=scores[part], positive=1)
            for part in (slice(rows), slice(rows, 2 * rows))
        )
        about = {"learner": learner, "base rate": base_rate, "rows": rows, "seed": seed}
        for name, goal in goals(base_rate).items():
            report = old(**goal)
            advised = report.recommended_threshold
            if advised is None or np.isinf(advised):  # the advice is not to use it
                continue
            critical = {
                "At 0.5": not new(**goal).passed,
                "With the number": not new(threshold=advised, **goal).passed,
                "With the number, and no goal": not new(threshold=advised).passed,
                "With the report": not new(threshold=report).passed,
            }
            found.append(about | {"goal": name} | critical)
        if base_rate < 0.5:
            wasted = new(threshold=wasteful_threshold(truth, scores))
            is_small = wasted.to_dict()["models"][0]["outcomes"]["missed"] < 30
            found += [] if is_small else [about | {"goal": WASTED, "At 0.5": not wasted.passed}]
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--csv", help="Also write every outcome to this file.")
    arguments = parser.parse_args()
    scenarios = product(LEARNERS, BASE_RATES, (0.6, 1.2), arguments.seeds)
    with ProcessPoolExecutor() as pool:
        by_model = [own for own in pool.map(outcomes, scenarios) if own]
    table = pd.DataFrame([row for own in by_model for row in own])
    if arguments.csv:
        table.to_csv(arguments.csv, index=False)
    columns = list(table.columns[table.columns.get_loc("goal") + 1 :])
    advised = table[table["goal"] != WASTED].astype(dict.fromkeys(columns, float))
    print(f"{len(by_model)} models with real skill. The share that is critical on new rows:\n")
    print("| Advice for | Reports |", " | ".join(columns), "|\n|---|--:|" + "--:|" * len(columns))
    targets = Goals()
    for goal, reports in advised.groupby("goal", sort=False):
        shares = {column: Rate.of(reports[column]) for column in columns}
        print(table_row(goal, len(reports), *shares.values()))
        for column in ("With the number", "With the report"):
            targets.at_most(MOST_CRITICAL, shares[column], f"{goal}, {column.lower()}")
    caught = Rate.of(table.loc[table["goal"] == WASTED, "At 0.5"])
    print(f"\n{WASTED} is critical in {caught} of {caught.draws}.")
    targets.at_least(LEAST_CAUGHT, caught, WASTED)
    return targets.report()


if __name__ == "__main__":
    sys.exit(main())
