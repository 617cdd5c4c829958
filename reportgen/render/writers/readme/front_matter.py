"""The YAML at the top of `card.md`, in Hugging Face's `model-index` form."""

import hashlib
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from reportgen.render.text.wording import Wording
from reportgen.render.writers.readme.hub_ids import dataset_id, licence_keys
from reportgen.results.evaluation import Evaluation
from reportgen.results.model import ModelResult

# A result has no place for a mark: `args` are those of load_dataset(), and `source` needs a URL.
# So a key of our own lists checksums of the results that an update is to replace.
WRITTEN = "reportgen_results"
_OLD_MARK = {"evaluated_with": "reportgen"}  # version 0.2 put it in a data set's `args`


def front_matter(evaluation: Evaluation) -> dict[str, Any]:
    """Returns the keys, with a result for each data set. Training rows are no achievement."""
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
    return licence_keys(card.license) | index | {WRITTEN: list(map(_checksum, results))}


def _checksum(result: dict[str, Any]) -> str:
    """Returns the same for a result that another tool has rewritten with further keys."""
    figures = sorted(
        f"{item.get('type')}={item.get('value')}" for item in result.get("metrics") or ()
    )
    return "r" + hashlib.sha256(repr((_place(result), figures)).encode()).hexdigest()[:10]


def _truth_file(dataset: Evaluation) -> str:
    return next(item for item in dataset.data.inputs if item.truth_sha256).name


def _dataset(dataset: Evaluation, lead: Evaluation) -> dict[str, Any]:
    """Returns a result's `dataset`. The card's id and name are those of the leading file."""
    card, data, file = lead.card, dataset.data, _truth_file(dataset)
    identifier = name = PurePath(file).stem
    if file == _truth_file(lead):
        identifier, name = card.dataset_id or identifier, card.dataset_name or name
    if dataset is not lead and name != data.name:
        name = f"{name} ({data.name})"
    part = {"split" if data.stage else "config": data.name} if data.name else {}
    return {"type": dataset_id(identifier), "name": name, **part}


def _metrics(words: Wording, model: ModelResult) -> list[dict[str, Any]]:
    return [
        {"type": key, "name": words.metric_name(key), "value": float(f"{estimate.value:.6g}")}
        for key, estimate in model.metrics.items()
        if estimate.value is not None
    ]


def merged(ours: dict[str, Any], before: dict[str, Any]) -> tuple[list[Any], list[str]]:
    """Returns a README's `model-index` with our entry, and the data sets of its other results."""
    measured = {
        (_place(result), metric["type"])
        for result in ours["results"]
        for metric in result["metrics"]
    }

    def others(entry: dict[str, Any]) -> Iterator[dict[str, Any]]:
        for result in entry.get("results") or ():
            metrics, place = result.get("metrics") or [], _place(result)
            kept = [metric for metric in metrics if (place, metric.get("type")) not in measured]
            is_ours = _checksum(result) in (before.get(WRITTEN) or ())
            is_ours = is_ours or (result.get("dataset") or {}).get("args") == _OLD_MARK
            if not is_ours and (kept or not metrics):
                yield result | ({"metrics": kept} if metrics else {})

    entries = list(before.get("model-index") or [{}])
    at = next((at for at, entry in enumerate(entries) if entry.get("name") == ours["name"]), 0)
    kept = list(others(entries[at]))
    entries[at] = entries[at] | ours | {"results": ours["results"] + kept}
    return entries, [str(_place(result)[0]) for result in kept]


def _place(result: dict[str, Any]) -> tuple[Any, ...]:
    dataset = result.get("dataset") or {}
    return tuple(dataset.get(key) for key in ("type", "config", "split"))


def as_yaml(keys: dict[str, Any]) -> str:
    import yaml

    return yaml.safe_dump(keys, allow_unicode=True, sort_keys=False, width=10**6)
