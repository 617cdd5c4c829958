"""Tables with data sets, runs and folds, whose results follow from their counts."""

import numpy as np
import pandas as pd

from tests.support import SAMPLES

STUDY = SAMPLES / "study"
DEMO = {"external": STUDY / "external.csv", "internal": STUDY / "cross_validation.csv"}


def table(caught, false_alarms=10, positives=100, negatives=900, **columns):
    """At 0.5 it gives these counts. No two scores are equal."""
    sizes = [caught, positives - caught, false_alarms, negatives - false_alarms]
    rows = np.arange(positives + negatives)
    score = np.repeat([0.7, 0.1, 0.6, 0.05], sizes) + rows * 0.618 % 1 / 5
    truth = np.repeat(["fraud", "normal"], [positives, negatives])
    return pd.DataFrame({"id": rows, "truth": truth, "p_fraud": score, **columns})


def one_seed():
    return table(85)


def with_runs(only=None):
    """Mean recalls are 50% and 90%. The runs in the middle, with seed 1, have 40% and 90%."""
    catches = {"lucky": (20, 40, 90), "steady": (88, 90, 92)}
    rows = pd.concat(
        table(caught, model=model, seed=seed, region=np.tile(["east", "west"], 500))
        for model in ([only] if only else catches)
        for seed, caught in enumerate(catches[model])
    )
    return rows.reset_index(drop=True)


def with_folds(folds):
    """Each fold but the last has one catch, so that one has no precision."""
    return table(folds - 1, false_alarms=0, fold=np.arange(1000) % folds)


def splits():
    """The model is fine on the test rows, and fails on the validation rows."""
    parts = (("train", 99), ("validation", 10), ("test", 90))
    rows = pd.concat(table(caught, split=name) for name, caught in parts)
    return rows.assign(id=np.arange(len(rows))).reset_index(drop=True)


def many_tasks(count=45):
    """The last two never predict a class. The third has three classes. Some rows lack a truth."""
    parts = []
    for task in range(count):
        truth = np.array(list("abc" if task == 2 else "aab") * 40, dtype=object)
        predicted = np.where(np.arange(len(truth)) % 9, truth, np.roll(truth, 1))
        predicted[:] = "ab"[count - task - 1] if task >= count - 2 else predicted
        truth[: task if task < 6 else 0] = None
        parts.append(pd.DataFrame({"dataset": f"task{task:02}", "truth": truth, "pred": predicted}))
    return pd.concat(parts, ignore_index=True)
