"""Where evaluation harnesses keep a model's answer in their logs."""

from typing import Any


def lm_eval_output(responses: list[Any]) -> Any:
    """Returns lm-evaluation-harness's one generated answer, or each choice's log-likelihood."""
    if all(
        isinstance(r, list) and len(r) == 2 and str(r[1]) in ("True", "False") for r in responses
    ):
        return [float(likelihood) for likelihood, _is_greedy in responses]
    return responses if responses[1:] else responses[0]


def helm_records(document: dict[str, Any]) -> list[dict[str, Any]] | None:
    """Returns the rows of HELM's scenario_state.json, where it asked all choices in one prompt."""

    def record(state: dict[str, Any]) -> dict[str, Any]:
        instance = state["instance"]
        right = [r["output"]["text"] for r in instance["references"] if "correct" in r["tags"]]
        letters = [letter for letter, text in state["output_mapping"].items() if text in right]
        answers = [completion["text"] for completion in state["result"]["completions"]]
        return {
            "id": instance["id"],
            "split": instance.get("split"),
            "trial": state.get("train_trial_index"),
            "truth": letters[0] if len(letters) == 1 else None,
            "prediction": next(iter(answers), None),
        }

    try:
        is_joint = document["adapter_spec"]["method"] == "multiple_choice_joint"
        return list(map(record, document["request_states"])) if is_joint else None
    except (AttributeError, KeyError, TypeError):
        return None
