"""Frames, arrays, tensors and lists that are already in memory."""

import io
import warnings
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from reportgen.errors import InputError
from reportgen.loader.table.table import InputTable, unnamed
from reportgen.results.data import warning

# Spark's, polars', Dask's and Hugging Face's lazy frames, by their attributes
_LAZY = {
    ("toPandas",): "frame.toPandas()",
    ("collect", "columns"): "frame.collect()",
    ("compute", "columns"): "frame.compute()",
    ("with_format",): "list(dataset)",
}
_NOT_ROWS = (str, bytes, Mapping, set, io.IOBase)  # though they are iterable


def is_frame(value: object) -> bool:
    return hasattr(value, "columns") and hasattr(value, "shape")


def columns_of(frame: Any) -> dict[Any, Any]:
    """Returns each column by its name, which for Arrow is not in `columns`."""
    is_arrow = isinstance(frame, pa.Table | pa.RecordBatch)
    return {name: frame[name] for name in (frame.column_names if is_arrow else frame.columns)}


def collected(value: Any) -> Any:
    """
    Returns a stream, a query's result or a Hugging Face Dataset as Arrow, and anything else as it
    is. A stream can be read only once, and a query may order its rows differently each time.
    """
    kind = type(value)  # since a frame has an attribute for each column
    if isinstance(value, Mapping):
        return value
    if hasattr(kind, "with_format") and hasattr(kind, "__len__"):
        return value.with_format("arrow")[:]  # its `data` ignores a filter or a shuffle
    if hasattr(kind, "to_arrow_table") and hasattr(kind, "cursor"):  # what DuckDB's execute returns
        value = value.to_arrow_table()
    is_at_hand = hasattr(kind, "iloc") or (hasattr(kind, "to_arrow") and hasattr(kind, "shape"))
    if hasattr(value, "__arrow_c_stream__") and not is_at_hand:
        rows = pa.chunked_array(value)
        is_table = pa.types.is_struct(rows.type) and not isinstance(value, pa.ChunkedArray)
        return pa.table(rows.flatten(), [f.name for f in rows.type]) if is_table else rows
    for signs, remedy in _LAZY.items():
        if all(hasattr(kind, sign) for sign in signs):
            raise InputError(f"This {kind.__name__} is lazy, and holds no rows yet. Give {remedy}.")
    return value


def _plain(value: Any) -> Any:
    """Returns a tensor, a Spark vector or a sparse matrix as NumPy, and anything else as it is."""
    if hasattr(value, "detach") and hasattr(value, "cpu"):  # a tensor
        value = value.detach().cpu()
        return (value.double() if value.is_floating_point() else value).numpy()
    if hasattr(value, "toArray"):  # a Spark vector
        return value.toArray()
    return value.toarray() if hasattr(value, "toarray") else value


def to_array(values: Any, name: str) -> pa.Array:
    """Returns the values as an Arrow array, with one value or one vector for each row."""
    values = _plain(collected(values))
    if isinstance(values, pa.Table) and values.num_columns == 1:
        values = values[0]
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if hasattr(values, "to_arrow") and not is_frame(values):
        return values.to_arrow()
    if is_frame(values) or (hasattr(values, "__array__") and not hasattr(values, "iloc")):
        values = values if np.ma.isMaskedArray(values) else np.asarray(values)
    if isinstance(values, np.ndarray):
        if values.ndim not in (1, 2) or (not values.shape[-1] and values.ndim == 2):
            raise InputError(f"{name} has the shape {values.shape}. Give a value or vector a row.")
        if values.ndim == 2:
            flat = to_array(values.ravel(), name)
            width = values.shape[1]
            return flat if width == 1 else pa.FixedSizeListArray.from_arrays(flat, width)
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
    elif isinstance(values, _NOT_ROWS) or not isinstance(values, Iterable):
        raise InputError(f"{name} is a {type(values).__name__}. Give a path, or a value a row.")
    elif not hasattr(values, "iloc"):
        values = [_cell(value) for value in values]
    kind = getattr(values, "dtype", None)
    kind = getattr(getattr(kind, "categories", None), "dtype", kind)
    if str(kind).startswith(("interval", "period")):
        values = [_cell_text(value) for value in values]
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # mixed types, such as 7 beside "x"
        return pa.array([_cell_text(value) for value in values], pa.string())


def _cell(value: Any) -> Any:
    value = _plain(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _cell_text(value: Any) -> str | None:
    missing = value is None or type(value).__name__ in ("NAType", "NaTType")
    return None if missing or (isinstance(value, float) and np.isnan(value)) else str(_cell(value))


def note_index_orders(table: InputTable, arrays: Mapping[Any, Any]) -> None:
    """Warns if pandas indexes differ in order, since rows are matched by position."""
    indexes = [(key, values.index) for key, values in arrays.items() if hasattr(values, "iloc")]
    for (first, index), (second, other) in pairwise(indexes):
        if not index.equals(other) and index.is_unique and index.isin(other).all():
            table.notes.append(warning("index-order", first=str(first), second=str(second)))
            warnings.warn(
                f"{first} and {second} have the same index in another order, and are matched by "
                f"position. To match by index, pass {second}.reindex({first}.index).",
                stacklevel=2,
            )
            return


def read_frame(frame: Any, name: str) -> InputTable:
    """Returns the table of a pandas, polars or Arrow frame, a mapping of columns, or an array."""
    if isinstance(frame, np.ndarray) and frame.dtype.names:
        frame = {field: frame[field] for field in frame.dtype.names}
    if hasattr(frame, "label_ids") and hasattr(frame, "predictions") and not is_frame(frame):
        frame = {"label_ids": frame.label_ids, "predictions": frame.predictions}  # from a Trainer
    if isinstance(frame, Mapping):
        columns = {str(key): to_array(values, str(key)) for key, values in frame.items()}
        table = InputTable.in_memory(name, "frame", columns)
        note_index_orders(table, frame)
        return table
    if not is_frame(frame):
        table = InputTable.in_memory(name, "array", {unnamed(0): to_array(frame, name)})
        table.has_header = False
        return table
    if not frame.shape[1]:
        raise InputError(f"{name} has no columns. Give the truth and the predictions.")
    if not hasattr(frame, "iloc"):
        names = list(getattr(frame, "column_names", None) or frame.columns)
        return InputTable(
            name, "frame", names, lambda at: [to_array(frame[names[i]], name) for i in at]
        )
    return _read_pandas(frame, name)


def _read_pandas(frame: Any, name: str) -> InputTable:
    """Returns the frame's table. The index becomes a column, since it may hold the ids."""
    names = [str(column) for column in frame.columns]
    titles = [str(title or "index") for title in frame.index.names]
    levels = [level for level, title in enumerate(titles) if title not in names + titles[:level]]

    def read(positions: Sequence[int]) -> list[pa.Array]:
        found = (
            frame.iloc[:, at]
            if at < len(names)
            else frame.index.get_level_values(levels[at - len(names)]).to_series()
            for at in positions
        )
        return [to_array(series, name) for series in found]

    return InputTable(name, "frame", names + [titles[level] for level in levels], read)
