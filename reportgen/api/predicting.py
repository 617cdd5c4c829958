"""A classifier's labels and scores, as it is or by cross-validation."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from reportgen.errors import InputError, quoted


class Output(NamedTuple):
    labels: Any
    scores: Any  # a frame with a column for each class, or None


@dataclass(frozen=True)
class HeldOut:
    outputs: Mapping[str, Output]
    rows: Any = None  # the place in X of each output, unless they are in its order
    size: int = 0  # of X
    structure: dict[str, Any] = field(default_factory=dict)  # their fold, run or group

    def take(self, values: Any) -> Any:
        if self.rows is None:
            return values
        values = values.toarray() if hasattr(values, "toarray") else values
        if len(values) != self.size:
            raise InputError(
                f"An option's array has {len(values):,} rows, and X has {self.size:,}. Give one "
                "value a row."
            )
        if hasattr(values, "iloc"):
            return values.iloc[self.rows].reset_index(drop=True)
        if isinstance(values, pa.Table | pa.Array | pa.ChunkedArray):
            return values.take(self.rows)
        is_list = isinstance(values, list | tuple)
        return [values[row] for row in self.rows] if is_list else values[self.rows]


def predicted(name: str, model: Any, X: Any) -> Output:
    if not hasattr(model, "classes_"):
        if hasattr(model, "n_features_in_"):
            raise InputError(
                f"{quoted(name)} has no classes. reportgen evaluates classifiers only."
            )
        raise InputError(
            f"{quoted(name)} is no fitted classifier. Fit it first, or give cv=5 to "
            "cross-validate it."
        )
    labels = model.predict(X)
    labels = labels.toarray() if hasattr(labels, "toarray") else labels
    return Output(labels, _scores(model, X, is_multilabel=np.shape(labels)[1:] > (1,)))


def _is_by_pairs(model: Any) -> bool:
    """True if it scores pairs of classes. With three, the scores' shape would not tell."""
    settings = model.get_params() if hasattr(model, "get_params") else {}
    shapes = (v for key, v in settings.items() if key.endswith("decision_function_shape"))
    return "ovo" in shapes and len(model.classes_) > 2


def _scores(model: Any, X: Any, is_multilabel: bool) -> Any:
    import pandas

    is_probability = hasattr(model, "predict_proba")
    if not is_probability and (not hasattr(model, "decision_function") or _is_by_pairs(model)):
        return None
    scores = model.predict_proba(X) if is_probability else model.decision_function(X)
    if isinstance(scores, list):  # a pair of columns for each label
        pairs = zip(scores, model.classes_, strict=True)
        return np.column_stack([own[:, classes == 1].sum(axis=1) for own, classes in pairs])
    if is_multilabel:
        return scores
    if scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    return pandas.DataFrame(scores, columns=[str(label) for label in model.classes_])


def cross_validated(models: Mapping[str, Any], X: Any, y: Any, cv: Any, groups: Any) -> HeldOut:
    """Returns held-out predictions, on the same splits for every model so that tests pair."""
    try:
        from sklearn import config_context, model_selection
    except ImportError:
        raise InputError("cv needs scikit-learn. Run: pip install scikit-learn") from None
    y = np.asarray(y) if isinstance(y, pa.Table | pa.Array | pa.ChunkedArray) else y
    groups = None if groups is None else np.asarray(groups)
    if isinstance(cv, Integral) and groups is not None:  # or a group would leak into training
        is_multilabel = np.ndim(y) == 2
        cv = (
            model_selection.GroupKFold if is_multilabel else model_selection.StratifiedGroupKFold
        )(cv)
    try:
        splitter = model_selection.check_cv(cv, y, classifier=True)
        splits = list(splitter.split(X, y, groups))
    except ValueError as error:
        raise InputError(f"cv cannot split these rows: {error}") from None
    places = np.arange(np.shape(y)[0])
    tests = [places[test] for _, test in splits]  # a split may be a mask
    rows, sizes = np.concatenate(tests), list(map(len, tests))
    order, structure = _structure(rows, sizes, has_groups=groups is not None)

    def held_out(name: str, model: Any) -> Output:
        parts: list[Output] = []

        def keep(fitted: Any, X_test: Any, _: Any) -> float:
            parts.append(predicted(name, fitted, X_test))
            return 0.0

        settings, params = ({}, {}) if groups is None else _passing(groups, model)
        with config_context(**settings):
            model_selection.cross_validate(
                model, X, y, cv=splits, scoring=keep, error_score="raise", n_jobs=1, **params
            )
        return _joined(name, parts, order, hasattr(model, "predict_proba"))

    outputs = {name: held_out(name, model) for name, model in models.items()}
    return HeldOut(outputs, rows[order], len(places), structure)


def _passing(groups: Any, model: Any) -> tuple[dict[str, bool], dict[str, Any]]:
    """Returns the settings and the arguments by which a `fit` that needs the groups gets them."""
    from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
    from sklearn.utils.metadata_routing import get_routing_for_object
    from sklearn.utils.validation import has_fit_parameter

    inner = [
        key
        for key, value in model.get_params().items()
        if key.split("__")[-1] == "cv"
        and get_routing_for_object(value).consumes("split", ["groups"])
    ]
    if not inner and not has_fit_parameter(model, "groups"):
        return {}, {}
    # Only routing reaches into a pipeline, but some models, such as AdaBoost, refuse it.
    is_search = inner == ["cv"] and isinstance(model, GridSearchCV | RandomizedSearchCV)
    return {"enable_metadata_routing": bool(inner) and not is_search}, {
        "params": {"groups": groups}
    }


def _structure(rows: Any, sizes: list[int], has_groups: bool) -> tuple[Any, dict[str, Any]]:
    """Returns the order for the outputs, and the options that say which fold or run each is."""
    folds = np.repeat(np.arange(len(sizes)), sizes)
    examples = len(np.unique(rows))
    runs = np.arange(len(rows)) // examples
    is_in_whole_runs = not len(rows) % examples and len(set(zip(runs, rows, strict=True))) == len(
        rows
    )
    if not is_in_whole_runs:  # as from ShuffleSplit: an example counts once, however often it came
        order = np.argsort(rows, kind="stable")
        return order, {} if has_groups else {"group": rows[order]}
    order = np.lexsort((rows, runs))
    if runs[-1]:
        return order, {"run": runs + 1}
    return order, {"fold": folds[order] + 1} if 1 < len(sizes) < len(rows) else {}


def _joined(name: str, parts: list[Output], order: Any, is_probability: bool) -> Output:
    import pandas

    labels = np.concatenate([part.labels for part in parts])[order]
    scores = [part.scores for part in parts]
    if not hasattr(scores[0], "iloc"):
        return Output(labels, None if scores[0] is None else np.concatenate(scores)[order])
    table = pandas.concat(scores, ignore_index=True).iloc[order].reset_index(drop=True)
    if not is_probability and table.isna().any(axis=None):
        warnings.warn(
            f"A fold of {quoted(name)} was trained without some class, so its scores are left out.",
            stacklevel=2,
        )
        return Output(labels, None)
    return Output(labels, table.fillna(0.0))  # a class that a fold never saw has no probability
