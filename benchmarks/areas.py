"""Prints the seconds that ROC-AUC and AP take with their intervals, the sort included."""

import statistics
import sys
import timeit

from pyarrow import csv

from reportgen.analysis.metrics import BY_KEY, estimates
from reportgen.analysis.problem import Problem
from reportgen.analysis.sampling import Sampling

data = csv.read_csv(sys.argv[1])
truth, scores = data["truth"].to_numpy() == 1, data["score"].to_numpy()


def both():
    metrics = (BY_KEY["roc_auc"], BY_KEY["average_precision"])
    return estimates(metrics, Problem(truth, Sampling(), None, scores))


print(statistics.median(timeit.repeat(both, number=1, repeat=9)))
