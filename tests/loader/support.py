"""Two models of a binary truth and one of three classes, with scikit-learn's figures for them."""

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.metrics import accuracy_score, roc_auc_score

from tests.support import calibrated, values

_random = np.random.default_rng(1)
Y, P = calibrated(0, rows=90, base_rate=0.35, separation=1.5)
Q = special.expit(_random.normal(Y - 0.5))
HARD, HARD_Q, SURE = 1 * (P >= 0.5), 1 * (Q >= 0.6), np.maximum(P, 1 - P)
NOISE, ROW = _random.random(90), np.arange(90)
WORDS, ANIMALS = np.array(["stay", "leave"]), np.array(["cat", "dog", "fox"])
Y3 = _random.integers(3, size=90)
LOGITS = _random.normal(1.5 * np.eye(3)[Y3])
P3 = special.softmax(LOGITS, axis=1)


def right(labels=None, scores=None, truth=Y):
    """The accuracy and ROC-AUC of these labels and scores, as `figures` gives them."""
    accuracy = None if labels is None else accuracy_score(truth, labels)
    auc = None if scores is None else roc_auc_score(truth, scores, multi_class="ovr")
    return pytest.approx((accuracy, auc))


def figures(report):
    found = map(values, report["models"])
    return [(v.get("accuracy"), v.get("roc_auc") or v.get("roc_auc_macro")) for v in found]


def notes(report):
    data = report["data"]
    every = [*data["notes"], *(note for source in data["inputs"] for note in source["notes"])]
    return {note["code"]: note for note in every}


def saved(columns, name="a.csv"):
    pd.DataFrame(columns).to_csv(name, index=False)
    return name
