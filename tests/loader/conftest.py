"""
`read` is `evaluate` for tests that check only how an input is read. In `make test` it stops after
the loader, which takes a fifth of the time. `make test-slow` runs the same tests on whole reports.
"""

import hashlib
from unittest import mock

import numpy as np
import pytest
from scipy import special

import reportgen
from reportgen import loader
from tests.support import evaluate, run, saved_report, slow


@pytest.fixture(scope="session", params=["read", slow("analysed")])
def is_analysed(request):
    return request.param == "analysed"


@pytest.fixture(scope="session")
def read(is_analysed):
    def only_read(*data, **options):
        return _report_of_reading(lambda: reportgen.evaluate(*data, **options))

    return evaluate if is_analysed else only_read


@pytest.fixture(scope="session")
def read_model(read):
    return lambda *data, **options: read(*data, **options)["models"][0]


@pytest.fixture(scope="session")
def read_by_command(is_analysed):
    def by_command(*arguments):
        if not is_analysed:
            return _report_of_reading(lambda: run("report -f json", *arguments))
        assert run("report -f json", *arguments).exit_code == 0
        return saved_report()

    return by_command


class _Loaded(BaseException):
    """Ends a run once its input is read, and carries the data sets."""


def _report_of_reading(start):
    """Returns the parts of report.json that follow from the reading alone."""
    load = loader.load

    def load_and_stop(*arguments, **options):
        raise _Loaded(*load(*arguments, **options))

    with mock.patch.object(loader, "load", load_and_stop), pytest.raises(_Loaded) as loaded:
        start()
    lead, *others = map(_dataset, loaded.value.args)
    return lead | {"other_datasets": others}


def _dataset(dataset):
    data = dataset.reading().model_dump(mode="json")
    data["classes"] = [{"label": label, "count": n} for label, n in data["classes"].items()]
    models = [_model(dataset, model) for model in dataset.models]
    return {"task": dataset.task, "data": data, "models": models}


def _model(dataset, model):
    """Its metrics are accuracy, ROC-AUC, and a digest of the rows that stands for all the rest."""
    runs = model.runs or [model]
    each = [_figures(dataset, own) for own in runs]
    found = {key: np.mean([own[key] for own in each]) for key in each[0]}
    found["rows"] = [_digest(dataset, own) for own in runs]
    result = {"name": model.name, "metrics": _as_metrics(found)}
    result["slices"] = [
        {"where": where, "metrics": _as_metrics({"accuracy": _accuracy(dataset, model, rows)})}
        for partition in dataset.partitions
        for where, rows in partition.parts()
    ]
    if model.runs:
        spread = {key: np.std([own[key] for own in each], ddof=1) for key in each[0]}
        result["runs"] = {"count": len(runs), "sd": spread}
    if model.folds:
        result["folds"] = {"count": len(np.unique(model.folds.codes))}
    return result


def _decisions(dataset, model):
    if model.predicted is not None or model.scores is None:
        return model.predicted
    if dataset.task == "multiclass":
        return model.scores.argmax(axis=1)
    if model.scale == "rank":
        return None
    flagged = model.scores >= (0.5 if model.scale == "probability" else 0)
    return flagged if dataset.task == "multilabel" else 1 * (flagged == dataset.positive)


def _accuracy(dataset, model, rows=slice(None)):
    is_right = (_decisions(dataset, model) == dataset.truth).reshape(len(dataset.truth), -1)
    is_right = is_right.all(axis=1) & (model.unscored is None or ~model.unscored)
    weights = None if dataset.weights is None else dataset.weights[rows]
    return np.average(is_right[rows], weights=weights)


def _figures(dataset, model):
    assert dataset.counts is None, "Use evaluate for a table of counts."
    truth, scores, found = dataset.truth, model.scores, {}
    if _decisions(dataset, model) is not None:
        found["accuracy"] = _accuracy(dataset, model)
    if scores is not None and dataset.task == "binary" and np.ptp(truth):
        found["roc_auc"] = _roc_auc(truth == dataset.positive, scores, dataset.weights)
    elif scores is not None and dataset.task == "multiclass":
        scores = special.softmax(scores, axis=1) if model.scale == "logit" else scores
        each = [_roc_auc(truth == at, own, dataset.weights) for at, own in enumerate(scores.T)]
        found["roc_auc_macro"] = np.mean(each)
    return found


def _roc_auc(is_positive, scores, weights):
    """The share of pairs of a positive and a negative row that are in order. A tie is a half."""
    weights = np.ones(len(scores)) if weights is None else weights
    wins = (1 + np.sign(scores[is_positive, None] - scores[~is_positive])) / 2
    return np.average(wins, weights=np.outer(weights[is_positive], weights[~is_positive]))


def _as_metrics(values):
    return {key: {"value": value} for key, value in values.items()}


def _digest(dataset, model):
    """The same for rows that differ only in their order, or in what the two classes are called."""
    labels = [own for own in (dataset.truth, _decisions(dataset, model)) if own is not None]
    if dataset.task == "binary":
        labels = [np.where(own < 2, own == dataset.positive, own) for own in labels]
    others = (model.scores, model.confidence, dataset.weights, dataset.groups)
    rows = np.column_stack([*labels, *(own for own in others if own is not None)]).astype(float)
    return f"{model.scale} {hashlib.sha256(rows[np.lexsort(rows.T)].tobytes()).hexdigest()}"
