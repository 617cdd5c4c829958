"""Advice from few rows, on really trained models: python -m benchmarks.few_rows"""

import sys
import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits

import reportgen
from benchmarks.advice import LEARNERS, TRAINING_ROWS
from benchmarks.goals import Average, Goals, Rate, table_row
from benchmarks.simulate import over_scenarios

BASE_RATE, MISS, HIDDEN_ROWS, TASKS, FOLDS = 0.05, 10, 100_000, 6, 5
MOST_FALSE = 0.05
# Positives, and the most that one model's threshold and the choice of model may cost in excess.
GOALS = {20: (0.05, 0.08), 50: None, 100: None, 1_000: (0.01, 0.01)}
SIX = LEARNERS | {"neighbours": partial(KNeighborsClassifier, 25)}


@cache
def hidden(task):
    """The truth of a large test set, and six models' scores on it."""
    features, truth = make_classification(
        TRAINING_ROWS + HIDDEN_ROWS,
        n_features=10,
        n_informative=6,
        weights=[1 - BASE_RATE],
        class_sep=(0.6, 0.9, 1.2)[task % 3],
        random_state=100 + task,
    )
    fitted = {
        n: make().fit(features[:TRAINING_ROWS], truth[:TRAINING_ROWS]) for n, make in SIX.items()
    }
    scores = {n: own.predict_proba(features[TRAINING_ROWS:])[:, 1] for n, own in fitted.items()}
    return truth[TRAINING_ROWS:] == 1, pd.DataFrame(scores)


def cost(task, model, threshold):
    truth, scores = hidden(task)
    flagged = scores[model].to_numpy() >= (np.inf if threshold is None else threshold)
    return MISS * np.sum(truth & ~flagged) + np.sum(flagged & ~truth)


@cache
def least_cost(task, model):
    truth, scores = hidden(task)
    cuts = np.quantile(scores[model][truth], np.linspace(0, 1, 201), method="lower")
    return min(cost(task, model, cut) for cut in (*cuts, None))


def excess_cost(positives, draws):
    """Above the best possible: at each model's own threshold, and of the model that is chosen."""
    random, of_threshold, of_choice = np.random.default_rng(positives), [], []
    for task in np.arange(draws) % TASKS:
        truth, scores = hidden(task)
        rows = random.choice(len(truth), round(positives / truth.mean()), replace=False)
        report = reportgen.evaluate(
            data=scores.iloc[rows].assign(truth=truth[rows]), model=list(SIX), cost_fn=MISS
        ).to_dict()
        costs = {
            m["name"]: cost(task, m["name"], m["recommended"]["threshold"])
            for m in report["models"]
        }
        of_threshold.append(np.mean([own / least_cost(task, n) - 1 for n, own in costs.items()]))
        chosen = costs.get(report["choice"]["model"], MISS * truth.sum())
        of_choice.append(chosen / min(least_cost(task, name) for name in SIX) - 1)
    return Average.of(of_threshold), Average.of(of_choice)


def called_different(weaker, draws, rows=300):
    """Two methods that each see half of the columns, which are equally telling unless `weaker`."""
    random, count = np.random.default_rng(int(100 * weaker)), 0
    for _ in range(draws):
        truth = random.random(rows) < 0.5
        halves = (
            random.normal(truth[:, None] * gap, size=(rows, 20))
            for gap in (0.2, 0.2 * (1 - weaker))
        )
        splits, fold = list(StratifiedKFold(FOLDS).split(truth, truth)), np.zeros(rows, dtype=int)
        for number, (_, held_out) in enumerate(splits):
            fold[held_out] = number
        scores = {
            name: cross_val_predict(
                LogisticRegression(), own, truth, cv=splits, method="predict_proba"
            )[:, 1]
            for name, own in zip(("first", "second"), halves, strict=True)
        }
        frame = pd.DataFrame(scores).assign(truth=truth, fold=fold)
        report = reportgen.evaluate(data=frame, model=list(scores), fold="fold").to_dict()
        count += any(c["primary"] and c["verdict"] != "too-close" for c in report["comparisons"])
    return Rate.counted(count, draws)


METHODS = {"Equal methods": 0.0, "One has a quarter of the other's signal": 0.75}


def _measure(key, draws):
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        if key in METHODS:
            return called_different(METHODS[key], draws)
        return excess_cost(key, max(TASKS, draws // 3))


def main():
    keys = [*GOALS, *METHODS]
    measured = dict(zip(keys, over_scenarios(_measure, keys, __doc__), strict=True))
    print("| Positives | A model's threshold | The choice among six |\n|--:|--:|--:|")
    goals = Goals()
    for positives, most in GOALS.items():
        of_threshold, of_choice = measured[positives]
        print(table_row(f"{positives:,}", of_threshold, of_choice))
        if most:
            goals.at_most(most[0], of_threshold, f"A threshold from {positives} positives")
            goals.at_most(most[1], of_choice, f"The choice from {positives} positives")
    print("\n| Cross-validated on 300 rows | Called different |\n|---|--:|")
    for name in METHODS:
        print(table_row(name, measured[name]))
    goals.at_most(MOST_FALSE, measured["Equal methods"], "Equal methods")
    return goals.report()


if __name__ == "__main__":
    sys.exit(main())
