"""The YAML at the top of `card.md`, in Hugging Face's `model-index` form."""

from pathlib import PurePath
from typing import Any

from reportgen.render.text.wording import Wording
from reportgen.results.evaluation import Evaluation


def front_matter(evaluation: Evaluation) -> dict[str, Any]:
    card, model, words = evaluation.card, evaluation.judged_models[0], Wording(evaluation)
    inputs = evaluation.data.inputs
    truth_file = PurePath(next(item for item in inputs if item.truth_sha256).name).stem
    result = {
        "task": {"type": card.task or "classification"},
        "dataset": {"type": card.dataset_id or truth_file, "name": card.dataset_name or truth_file},
        "metrics": [
            {"type": key, "name": words.metric_name(key), "value": float(f"{estimate.value:.6g}")}
            for key, estimate in model.metrics.items()
            if estimate.value is not None
        ],
    }
    index = {"model-index": [{"name": card.name or model.name, "results": [result]}]}
    return ({"license": card.license} if card.license else {}) | index


def as_yaml(keys: dict[str, Any]) -> str:
    import yaml

    return yaml.safe_dump(keys, allow_unicode=True, sort_keys=False, width=10**6)
