"""Prints the seconds that rapidstats takes to bootstrap ROC-AUC and average precision."""

import sys
import time

import polars as pl
import rapidstats

data = pl.read_csv(sys.argv[1])
truth, scores = data["truth"].cast(pl.Boolean), data["score"]
bootstrap = rapidstats.Bootstrap(iterations=1000, chunksize=50, seed=0)
start = time.perf_counter()
bootstrap.roc_auc(truth, scores)
bootstrap.average_precision(truth, scores)
print(time.perf_counter() - start)
