"""Prints how far a saved report's figures are from scikit-learn's, on all the rows."""

import json
import sys
from pathlib import Path

import pandas as pd
from sklearn import metrics

data = pd.read_parquet(sys.argv[1], columns=["truth", "score"])
truth, scores = data["truth"].to_numpy(), data["score"].to_numpy()
expected = {
    "roc_auc": metrics.roc_auc_score(truth, scores),
    "average_precision": metrics.average_precision_score(truth, scores),
    "brier": metrics.brier_score_loss(truth, scores),
    "mcc": metrics.matthews_corrcoef(truth, scores >= 0.5),
}
found = json.loads(Path(sys.argv[2]).read_bytes())["models"][0]["metrics"]
print(max(abs(found[key]["value"] - value) for key, value in expected.items()))
