"""Prints the seconds that ROC-AUC and AP take with their intervals, the sort included."""

import statistics
import sys
import timeit

from pyarrow import csv

from reportgen.analysis.inference.design import Design
from reportgen.analysis.metrics.declaration import estimates
from reportgen.analysis.metrics.registry import Registry
from reportgen.analysis.rows.one_vs_rest import OneVsRest

data = csv.read_csv(sys.argv[1])
truth, scores = data["truth"].to_numpy() == 1, data["score"].to_numpy()


def both():
    metrics = map(Registry().by_key.get, ("roc_auc", "average_precision"))
    return estimates(metrics, OneVsRest(truth, Design(), None, scores))


print(statistics.median(timeit.repeat(both, number=1, repeat=9)))
