"""The table that a paper gives: a line for each model on each data set."""

from collections.abc import Iterator
from typing import NamedTuple

from reportgen.results.estimates import Metrics
from reportgen.results.evaluation import Evaluation

SUMMARY_METRICS = ("roc_auc", "roc_auc_macro", "intercept", "slope", "brier")


class SummaryLine(NamedTuple):
    model: str
    dataset: str | None
    rows: int
    events: int | None  # rows of the positive class, where there is one
    metrics: Metrics  # those of SUMMARY_METRICS that have a value
    is_of_runs: bool


def summary_lines(evaluation: Evaluation) -> Iterator[SummaryLine]:
    for dataset in evaluation.datasets:
        data = dataset.data
        events = next((item.count for item in data.classes if item.label == data.positive), None)
        for model in dataset.models:
            known = model.metrics | (model.calibration.metrics if model.calibration else {})
            metrics = {
                k: known[k] for k in SUMMARY_METRICS if k in known and known[k].value is not None
            }
            yield SummaryLine(model.name, data.name, data.rows, events, metrics, bool(model.runs))
