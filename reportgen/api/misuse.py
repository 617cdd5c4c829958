"""Calls that scikit-learn's habits lead to, each answered with the right one."""

import os
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from reportgen.errors import InputError, quoted
from reportgen.inputs.settings import Settings

_CALLS = {
    "evaluate": "evaluate(y_true=y, y_pred=labels, y_score=scores",
    "from_estimator": "from_estimator(model, X, y",
    "build_zoo": "build_zoo(folder",
}
_OWN = {
    "evaluate": ("data", "y_true", "y_pred", "y_score", "confusion"),
    "from_estimator": ("cv",),
}
_ELSEWHERE = {
    "y_true": ("y", "y_test", "target"),
    "y_pred": ("predictions", "preds"),
    "y_score": ("y_prob", "y_proba", "y_pred_proba", "proba", "probabilities"),
    "weight": ("sample_weight",),
    "positive": ("pos_label",),
    "classes": ("target_names", "class_names"),
    "sensitive": ("sensitive_features",),
    "rank_by": ("scoring",),
}


def check_keywords(function: str, given: Mapping[str, Any]) -> None:
    if function != "build_zoo" and given.get("update"):
        raise InputError('update needs a document: use report.save(path, "notes", update=True).')
    known = [*_OWN.get(function, ()), "config", *Settings.model_fields]
    meant = {key: key for key in known}
    meant |= {other: key for key in known for other in _ELSEWHERE.get(key, ())}
    for key in (key for key in given if key not in known and given[key] is not None):
        close = [meant[name] for name in get_close_matches(key.lower(), meant, n=1)]
        hint = f"Did you mean {quoted(close[0])}?" if close else f"See help(reportgen.{function})."
        call = _CALLS[function]
        call += "".join(f", {name}=..." for name in close if f"{name}=" not in call)
        raise InputError(f"{quoted(key)} is not an option. {hint} A call looks like {call}).")


def misplaced(*arguments: Any) -> InputError:
    first = arguments[0]
    if hasattr(first, "get_params"):
        return InputError(
            "evaluate takes predictions. For a model, call from_estimator(model, X, y)."
        )
    if isinstance(first, str | os.PathLike):
        return InputError(
            'evaluate takes several files as a list, as in evaluate(["a.csv", "b.csv"]), and '
            'options by name, as in evaluate("a.csv", truth="label").'
        )
    return InputError(
        "evaluate takes arrays by name, so that they cannot be swapped. Call "
        "evaluate(y_true=y, y_pred=labels), or evaluate(y_true=y, y_score=scores)."
    )
