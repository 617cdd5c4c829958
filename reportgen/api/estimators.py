"""From scikit-learn's models, or any that work like them, to a report."""

from collections.abc import Iterator, Mapping
from typing import Any, Unpack

import numpy as np

from reportgen.api.evaluating import report_on
from reportgen.api.misuse import check_keywords
from reportgen.api.predicting import HeldOut, cross_validated, predicted
from reportgen.api.report import Report
from reportgen.errors import InputError, listed, option, quoted, suggestion
from reportgen.inputs.config import Config, read_settings
from reportgen.inputs.keywords import EvaluateOptions
from reportgen.inputs.settings import OPTIONS
from reportgen.inputs.signature import with_keywords
from reportgen.loader.formats.arrays import from_arrays
from reportgen.loader.formats.frames import collected, columns_of, is_frame
from reportgen.loader.rows.subgroups import grouping_columns, parse_time

_ABOUT_FILES = (
    *("truth", "pred", "score", "model", "model_column", "labels", "id", "by_line"),
    *("sheet", "encoding", "where", "dataset"),
)


@with_keywords(EvaluateOptions)
def from_estimator(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = None,
    config: Config = None,
    **options: Unpack[EvaluateOptions],
) -> Report:
    """
    Evaluates classifiers on `X` and `y`. An option that names a column takes it from `X`.

    Args:
        estimator: A fitted classifier, or {name: classifier}.
        X: Rows that it was not trained on, unless `cv` is given.
        y: Their true labels.
        cv: A number of folds, a scikit-learn splitter, or a list of splits. Copies of each model
            are then trained and judged fold by fold, and yours is left as it is.
        config: A `reportgen.toml`. Keywords win over it.
    """
    check_keywords("from_estimator", options)
    given: dict[str, Any] = {
        k: collected(value) for k, value in options.items() if value is not None
    }
    X, y = collected(X), collected(y)
    stored = read_settings({}, config).model_dump(exclude_unset=True)
    _check_use(given | stored, cv)
    models = estimator if isinstance(estimator, Mapping) else {_name_of(estimator): estimator}
    if not models or _length(X) != _length(y):
        raise InputError(
            f"Give at least one model, and a label for each row. X has {_length(X):,} rows, and y "
            f"has {_length(y):,}."
        )
    features = _features(X)
    given |= _columns_of_x(stored | given, features)
    specs = {
        key: own for key, own in (stored | given).items() if _names_columns(key, own, _length(X))
    }
    named = list(_named_in(specs, features))
    if (stored | given).get("mistakes"):
        features = {
            "index": np.asarray(X.index if hasattr(X, "iloc") else range(_length(X)))
        } | features
    elif (stored | given).get("discover") is not True:
        features = {name: features[name] for name in named}
    if cv is None:
        held = HeldOut({name: predicted(name, model, X) for name, model in models.items()})
    else:
        held = cross_validated(models, X, y, cv, given.get("group"))
    arrays = {key: _at(own, held, key) for key, own in given.items() if key not in specs}
    tables, columns = from_arrays(
        held.take(y),
        {name: output.labels for name, output in held.outputs.items()},
        {name: output.scores for name, output in held.outputs.items()},
        arrays | held.structure,
        {name: held.take(values) for name, values in features.items()},
    )
    if "time" in columns and isinstance(spec := (stored | dict(options)).get("time"), str):
        columns["time"] += spec.removeprefix(parse_time(spec)[0])
    return report_on(tables, given | columns, config)


def _check_use(options: Mapping[str, Any], cv: Any) -> None:
    for key in options:
        if key in _ABOUT_FILES:
            raise InputError(f"{option(key)} is for reading predictions. Leave it out here.")
        if cv is not None and key in ("fold", "run"):
            raise InputError(f"cv makes the folds and runs. Leave out {option(key)}.")


def _name_of(estimator: Any) -> str:
    last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    return type(last).__name__


def _length(rows: Any) -> int:
    return int(rows.shape[0]) if hasattr(rows, "shape") else len(rows)


def _features(X: Any) -> dict[str, Any]:
    """
    Returns the columns of `X` by name, as scikit-learn would. Sparse rows and texts have none.
    """
    if is_frame(X):
        return {str(name): values for name, values in columns_of(X).items()}
    is_matrix = isinstance(X, np.ndarray) and X.ndim == 2
    return {f"x{at}": X[:, at] for at in range(X.shape[1])} if is_matrix else {}


def _column(features: Mapping[str, Any], name: str, key: str) -> Any:
    if name not in features:
        raise InputError(
            f"X has no column {quoted(name)} for {option(key)}.{suggestion(name, features)} Give "
            f"an array, or one of its columns: {listed(features, 20) or 'it has none'}."
        )
    return features[name]


def _columns_of_x(options: Mapping[str, Any], features: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: _column(features, parse_time(value)[0], key)
        for key, value in options.items()
        if key in OPTIONS and OPTIONS[key].in_memory == "array" and isinstance(value, str)
    }


def _names_columns(key: str, value: Any, rows: int) -> bool:
    """True if the option names columns of X. A list as long as X holds each row's value."""
    is_text = isinstance(value, str) or (isinstance(value, list | tuple) and len(value) != rows)
    return key in ("slice", "sensitive") and is_text


def _named_in(specs: Mapping[str, Any], features: Mapping[str, Any]) -> Iterator[str]:
    """Yields the columns that the options name, so a misspelling is refused before training."""
    for key, value in specs.items():
        for name in grouping_columns(read_settings({key: value}), features):
            _column(features, name, key)
            yield name


def _at(value: Any, held: HeldOut, key: str) -> Any:
    """Returns an option's arrays, cut to the rows that were predicted."""
    if (
        key not in OPTIONS
        or OPTIONS[key].in_memory not in ("array", "arrays")
        or np.isscalar(value)
    ):
        return value
    if isinstance(value, Mapping):
        return {name: held.take(values) for name, values in value.items()}
    return held.take(value)
