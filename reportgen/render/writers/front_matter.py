"""The YAML at the top of `card.md`, in Hugging Face's `model-index` form."""

from pathlib import PurePath
from typing import Any

from reportgen.render.text.wording import Wording
from reportgen.results.evaluation import Evaluation, ModelResult


def front_matter(evaluation: Evaluation) -> dict[str, Any]:
    """A result for each data set, but for training rows: the Hub shows results as achievements."""
    card, name = evaluation.card, evaluation.judged_models[0].name
    lead, *others = evaluation.datasets
    results = [
        {
            "task": {"type": card.task or "classification"},
            "dataset": _dataset(dataset, lead),
            "metrics": _metrics(Wording(dataset), model),
        }
        for dataset in (lead, *(item for item in others if item.data.stage != "training"))
        for model in dataset.judged_models
        if model.name == name
    ]
    index = {"model-index": [{"name": card.name or name, "results": results}]}
    return ({"license": card.license} if card.license else {}) | index


def _truth_file(dataset: Evaluation) -> str:
    return next(item for item in dataset.data.inputs if item.truth_sha256).name


def _dataset(dataset: Evaluation, lead: Evaluation) -> dict[str, str]:
    """The card's id and name are for the file that holds the leading data set."""
    card, data, file = lead.card, dataset.data, _truth_file(dataset)
    identifier = name = PurePath(file).stem
    if file == _truth_file(lead):
        identifier, name = card.dataset_id or identifier, card.dataset_name or name
    if dataset is not lead and name != data.name:
        name = f"{name} ({data.name})"
    part = {"split" if data.stage else "config": data.name} if data.name else {}
    return {"type": identifier, "name": name} | part


def _metrics(words: Wording, model: ModelResult) -> list[dict[str, Any]]:
    return [
        {"type": key, "name": words.metric_name(key), "value": float(f"{estimate.value:.6g}")}
        for key, estimate in model.metrics.items()
        if estimate.value is not None
    ]


def as_yaml(keys: dict[str, Any]) -> str:
    import yaml

    return yaml.safe_dump(keys, allow_unicode=True, sort_keys=False, width=10**6)
