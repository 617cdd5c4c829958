"""Tables from the arrays `y_true`, `y_pred` and `y_score` of the Python interface."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from reportgen.errors import InputError, option, quoted
from reportgen.inputs.declaration import split_commas
from reportgen.inputs.settings import OPTIONS, repeats
from reportgen.loader.formats.frames import columns_of, is_frame, note_index_orders, to_array
from reportgen.loader.table.table import InputTable

_COSTS = ("cost_fp", "cost_fn")  # each may be one number for all rows


def from_arrays(
    y_true: Any,
    y_pred: Any,
    y_score: Any,
    options: Mapping[str, Any],
    features: Mapping[str, Any] | None = None,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """
    Returns a table for each model, and the options that name its columns.
    Arrays match by position. `features` are columns that a slice may name or a search may use.
    """
    if y_true is None or (y_pred is None and y_score is None):
        raise InputError("Give a path or a frame; or y_true with y_pred, y_score or both.")
    keys = (key for key, declared in OPTIONS.items() if declared.in_memory == "array")
    shared = {
        key: value
        for key in keys
        if (value := options.get(key)) is not None and not (key in _COSTS and np.isscalar(value))
    }
    columns: dict[str, Any] = {key: key for key in shared} | {"by_line": True}
    sliced = dict(features or {})
    for key in (key for key, declared in OPTIONS.items() if declared.in_memory == "arrays"):
        if named := _named_arrays(options.get(key), key):
            columns[key] = list(named) if repeats(key) else True
            sliced = _merged(sliced, named, key)
    slices = {name: to_array(values, name) for name, values in sliced.items()}
    by_name = {"y_score"}
    if is_frame(y_true) and y_true.shape[1] > 1:
        by_name |= {"y_true", "y_pred"}
        columns["classes"] = options.get("classes") or [str(name) for name in columns_of(y_true)]
    given = {"y_true": y_true, "y_pred": y_pred, "y_score": y_score}
    models = [name for value in given.values() if isinstance(value, Mapping) for name in value]

    def table(model: Any) -> InputTable:
        arrays: dict[str, Any] = {}
        for key, value in given.items():
            array: Any = value.get(model) if isinstance(value, Mapping) else value
            if key in by_name and is_frame(array) and array.shape[1] > 1:
                arrays |= {f"{key}_{name}": own for name, own in columns_of(array).items()}
            elif "y_true" in by_name and getattr(array, "shape", ())[1:] == y_true.shape[1:]:
                labels = enumerate(columns_of(y_true))
                arrays |= {f"{key}_{name}": array[:, at] for at, name in labels}
            elif array is not None:
                arrays[key] = array
        converted = {key: to_array(values, key) for key, values in (arrays | shared).items()}
        table = InputTable.in_memory(str(model), "array", converted, slices)
        note_index_orders(table, arrays | shared | {f"slice[{k!r}]": v for k, v in sliced.items()})
        return table

    return {str(model): table(model) for model in dict.fromkeys(models or ["model"])}, columns


def from_confusion(matrix: Any, classes: Any) -> dict[str, Any]:
    """Returns a confusion matrix as arrays and options. A frame names its own rows and columns."""
    try:
        cells = np.asarray(matrix, dtype=np.float64)
    except (TypeError, ValueError):
        cells = np.empty(0)
    is_named = is_frame(matrix) and hasattr(matrix, "index") and classes is None
    if cells.ndim != 2 or not cells.size or not (is_named or len(cells) == cells.shape[1] > 1):
        raise InputError(
            "confusion is a square table of counts, with a row for each true class and a column "
            "for each predicted one, as in [[9790, 110], [10, 90]]."
        )
    if is_named:
        if {*matrix.index[-1:]} & {*matrix.columns[-1:]} & {"All", "Total"}:
            raise InputError("confusion holds its totals. Leave out the last row and column.")
        truths, predictions, listed = list(matrix.index), list(matrix.columns), {}
    else:
        truths = predictions = list(range(len(cells)) if classes is None else split_commas(classes))
        listed = {"classes": truths}
        if len(truths) != len(cells):
            raise InputError(
                f"confusion has {len(cells)} rows, but {option('classes')} lists {len(truths)}. "
                "Name each class, in the matrix's order."
            )
    return listed | {
        "y_true": [str(truth) for truth in truths for _ in predictions],
        "y_pred": [str(prediction) for prediction in predictions] * len(truths),
        "count": cells.ravel(),
    }


def _named_arrays(value: Any, key: str) -> dict[str, Any]:
    """Returns an option's arrays by name. Those that have none are named after the option."""
    if isinstance(value, Mapping) or is_frame(value):
        named = value if isinstance(value, Mapping) else columns_of(value)
        return {str(name): own for name, own in named.items()}
    if getattr(value, "ndim", 0) == 2:
        return {f"{key} {at}": value[:, at] for at in range(value.shape[1])}
    is_array = hasattr(value, "__len__") and not isinstance(value, str) and len(value)
    return {str(getattr(value, "name", None) or key): value} if is_array else {}


def _merged(known: dict[str, Any], named: Mapping[str, Any], key: str) -> dict[str, Any]:
    """Returns both sets of arrays. A sensitive one's name loses its ending =REFERENCE."""
    arrays = {n.partition("=")[0] if key == "sensitive" else n: a for n, a in named.items()}
    for name in known.keys() & arrays.keys():
        if not to_array(known[name], name).equals(to_array(arrays[name], name)):
            raise InputError(
                f"{option(key)} has other values under {quoted(name)} than another option has. "
                "Give them different names."
            )
    return known | arrays
