"""JSON and JSON Lines, in the shapes that pandas, Spark and Hugging Face pipelines write."""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from reportgen.errors import InputError
from reportgen.loader.conventions import SCORE_ROLES, role_of_name
from reportgen.loader.formats.frames import to_array
from reportgen.loader.formats.harnesses import helm_records, lm_eval_output
from reportgen.loader.formats.source import CHUNK
from reportgen.loader.formats.text import TextSource
from reportgen.loader.table import limits
from reportgen.loader.table.table import HEAD_ROWS, InputTable, numbers_at, unnamed

_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_FILLED = re.compile(r"\S")
_ZERO_SHOT = ("labels", "scores")  # sorted by score, so in another order on each row
_SPARK_VECTOR = {"type", "values"}
_MOST_BYTES_KEPT = 2**27
_UNFIT = (ValueError, pa.ArrowException)  # Arrow cannot read these lines as Python would


def read_json(text: TextSource) -> InputTable:
    longest = 2 * limits.LINE_CHARACTERS  # so that a line over the limit is still seen as a line
    with text.open() as stream:
        lines = (line for line in iter(lambda: stream.readline(longest), "") if line.strip())
        opening = list(islice(lines, 2))
    if len(opening) == 2 and opening[0].rstrip()[-1] in "}]" and opening[1].lstrip()[0] in "{[":
        text.check_line_length()
        return _from_records(text.name, lambda: _lines(text), text)
    limits.check_count(text.name, text.source.size, limits.JSON_DOCUMENT_BYTES, "bytes of JSON")
    with text.open() as stream:
        return from_document(text.name, _parse(stream.read(), text.name, 0, _one_or_several))


def _parse(
    document: str, name: str, lines_above: int, decode: Callable[[str], Any] = json.loads
) -> Any:
    if document.count("[") + document.count("{") > limits.JSON_DEPTH:
        brackets = re.finditer(r"[\[\]{}]", _STRING.sub("", document))
        depths = accumulate(1 if bracket[0] in "[{" else -1 for bracket in brackets)
        if any(depth > limits.JSON_DEPTH for depth in depths):
            raise InputError(
                f"{name} nests JSON more than {limits.JSON_DEPTH} levels deep, which is the "
                "limit. Save one flat record for each example."
            )
    try:
        return decode(document)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {lines_above + error.lineno}: this is not valid JSON ({error.msg}). "
            "The file may be cut short. Save it again."
        ) from None


def _one_or_several(document: str) -> Any:
    """Returns its value, or a list of the records that were printed one after another."""
    decode, values, end = json.JSONDecoder().raw_decode, [], 0
    while start := _FILLED.search(document, end):
        value, end = decode(document, start.start())
        values.append(value)
    return values[0] if len(values) == 1 else values


def _lines(text: TextSource) -> Iterator[tuple[int, Any]]:
    with text.open() as stream:
        for above, line in enumerate(stream):
            if line.strip():
                yield above + 1, _parse(line.rstrip(), text.name, above)


def from_document(name: str, document: Any) -> InputTable:
    if isinstance(document, dict):
        if "schema_version" in document and "models" in document:
            raise InputError(f"{name} is a finished report. Rebuild its pages: reportgen render.")
        document = helm_records(document) or _records_of(document)
    if not isinstance(document, Sequence) or isinstance(document, str) or not document:
        raise InputError(f"{name} holds no rows. Save a list with one record for each example.")
    records = document
    return _from_records(name, lambda: enumerate(records, 1))


def _records_of(document: dict[str, Any]) -> Sequence[Any]:
    """Returns the rows of pandas' orients, columns as lists, a wrapped list, or ids as keys."""
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    if lists.keys() >= {"columns", "data"}:
        names = [str(name) for name in document["columns"]]
        return [dict(zip(names, row, strict=True)) for row in document["data"]]
    wrapped = [value for value in lists.values() if isinstance(value[0], dict)]
    if len(wrapped) == len(lists) == 1:
        return wrapped[0]
    has_names = any(role_of_name(key) for key in islice(document, HEAD_ROWS))
    if lists and has_names:
        # A list with another length, such as the classes' names, is no column.
        named = {key: len(value) for key, value in lists.items() if role_of_name(key)}
        if len(set(named.values())) > 1:
            raise ValueError(f"its lists differ in length: {named}")
        rows = max(named.values(), default=max(map(len, lists.values())))
        lists = {key: value for key, value in lists.items() if len(value) == rows}
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    if has_names and all(isinstance(value, dict) for value in document.values()):
        index = dict.fromkeys(key for column in document.values() for key in column)
        return [{"index": at} | {key: c.get(at) for key, c in document.items()} for at in index]
    if has_names:
        return [document]
    return [
        {"id": key} | (value if isinstance(value, dict) else {unnamed(1): value})
        for key, value in document.items()
    ]


def flatten(value: Any, path: str, into: dict[str, Any]) -> dict[str, Any]:
    """Returns `into` with the value's nested fields added, under dotted names."""
    if isinstance(value, dict) and value.keys() >= _SPARK_VECTOR:
        value = _spark_vector(value)
    if isinstance(value, dict) and all(isinstance(value.get(key), list) for key in _ZERO_SHOT):
        labels = value["labels"]
        if all(isinstance(label, str) for label in labels) and len(labels) == len(value["scores"]):
            rest = {key: item for key, item in value.items() if key not in _ZERO_SHOT}
            value = rest | {"score": dict(zip(labels, value["scores"], strict=True))}
    if path == "filtered_resps" and isinstance(value, list) and value:
        value = lm_eval_output(value)
    if isinstance(value, list) and value and all(map(_score_key, value)):
        if len(value) == 1 and _is_scored_label(value[0]):
            return flatten(value[0], path, into)
        key = _score_key(value[0])
        stem = "score" if _is_scored_label(value[0]) else path or key
        for item in value:
            score, label = sorted(item, key=lambda name: name != _score_key(item))
            into[f"{stem}.{item[label]}"] = item[score]
        return into
    if not isinstance(value, dict):
        return into | {path or unnamed(0): value}
    if path and _is_scored_label(value):
        return into | {"predicted_label": value["label"], "confidence": value["score"]}
    for key, item in value.items():
        name = f"{path}.{key}" if path else str(key)
        if isinstance(item, dict | list):
            into = flatten(item, name, into)
        else:
            into[name] = item
    return into


def _score_key(item: Any) -> str | None:
    """Returns the key of the score in a pair such as {label, score} or BigQuery's {label, prob}."""
    if not isinstance(item, dict) or len(item) != 2:
        return None
    keys = [key for key in item if role_of_name(str(key)) in SCORE_ROLES]
    is_pair = len(keys) == 1 and not any(isinstance(v, dict | list) for v in item.values())
    return keys[0] if is_pair else None


def _is_scored_label(item: Any) -> bool:
    return isinstance(item, dict) and item.keys() == {"label", "score"}


def _spark_vector(vector: dict[str, Any]) -> Any:
    if not vector.get("indices"):
        return vector["values"]
    filled = dict(zip(vector["indices"], vector["values"], strict=True))
    return [filled.get(index, 0.0) for index in range(min(vector["size"], limits.CLASSES + 1))]


def _arrow_batches(text: TextSource, schema: pa.Schema) -> Iterator[pa.Table]:
    """Yields the lines as tables. Without a schema, Arrow would make dates and round large ids."""
    is_nested = any("struct<" in str(kind) for kind in schema.types)
    if is_nested or any(set(keys) <= set(schema.names) for keys in (_ZERO_SHOT, _SPARK_VECTOR)):
        raise ValueError("the records may need flattening")
    parsing = arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
    with text.open() as stream:
        while chunk := stream.read(CHUNK) + stream.readline():
            openings = _line_openings(content := chunk.encode())
            if (openings != ord("{")).any():
                content = "\n".join(line for line in chunk.split("\n") if line.strip()).encode()
                openings = _line_openings(content)
            if not content:
                continue
            # Sparse records would fill the memory with nulls.
            if len(openings) * len(schema) > len(content) or (openings != ord("{")).any():
                raise ValueError("the lines are not full records")
            reading = arrow_json.ReadOptions(use_threads=False, block_size=len(content) + 1)
            batch = arrow_json.read_json(io.BytesIO(content), reading, parsing)
            batch.validate(full=True)
            if len(batch) != len(openings):
                raise ValueError("a line holds several records")
            yield batch


def _line_openings(content: bytes) -> np.ndarray:
    marks = np.frombuffer(b"\n" + content.removesuffix(b"\n") + b"\n", np.uint8)
    return marks[np.flatnonzero(marks[:-1] == ord("\n")) + 1]


def _read_through(text: TextSource, schema: pa.Schema) -> dict[str, pa.ChunkedArray]:
    """Raises unless Arrow can read it all. Returns the columns if small, to spare a second pass."""
    kept, size = [], 0
    for batch in _arrow_batches(text, schema):
        kept.append(batch)
        if (size := size + batch.nbytes) > _MOST_BYTES_KEPT:
            kept.clear()
    return dict(zip(schema.names, pa.concat_tables(kept).columns, strict=True)) if kept else {}


def _exact(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Returns the column, or raises if Arrow has kept a NaN or may have rounded a large integer."""
    values = column
    while pa.types.is_list(values.type):
        values = pc.list_flatten(values)
    if values.type == pa.float64():
        is_exact = pc.less(pc.abs(values), float(limits.EXACT_INTEGER))
        if not pc.all(is_exact, min_count=0).as_py():
            raise ValueError("it holds NaN or a very large number")
    return column


def _keys(name: str, rows: Iterable[dict[str, Any]]) -> list[str]:
    keys: dict[str, None] = {}
    for row in rows:
        keys.update(dict.fromkeys(row))
        limits.check_count(name, len(keys), limits.COLUMNS, "different keys")
    return list(keys)


def _from_records(
    name: str, numbered: Callable[[], Iterator[tuple[int, Any]]], lines: TextSource | None = None
) -> InputTable:
    """Returns the table. Arrow reads `lines` with uniform keys and types, and Python the rest."""

    def rows() -> Iterator[dict[str, Any]]:
        return (flatten(record, "", {}) for _, record in numbered())

    def head(position: int) -> pa.Array:
        return to_array([row.get(names[position]) for row in opening], name)

    opening = list(islice(rows(), HEAD_ROWS))
    names, schema, at_hand = _keys(name, opening), None, {}
    with suppress(*_UNFIT):
        if lines and names:
            expected = pa.schema({key: head(at).type for at, key in enumerate(names)})
            at_hand, schema = _read_through(lines, expected), expected
    if schema is None and not (names := _keys(name, rows())):
        raise InputError(f"{name} holds only empty records. Save the predictions again.")

    def read(positions: Sequence[int]) -> list[pa.Array]:
        columns: dict[str, list[Any]] = {names[position]: [] for position in positions}
        with suppress(*_UNFIT):
            if columns.keys() <= at_hand.keys():
                return [_exact(at_hand.pop(key)) for key in columns]
            if lines and schema is not None:
                batches = (batch.select(list(columns)) for batch in _arrow_batches(lines, schema))
                return [_exact(column) for column in pa.concat_tables(batches).columns]
        for row in rows():
            for key, values in columns.items():
                values.append(row.get(key))
        return [to_array(values, name) for values in columns.values()]

    def places(chosen: Sequence[int]) -> list[str]:
        numbers = numbers_at((number for number, _ in numbered()), chosen)
        return [f"{'line' if lines else 'record'} {number}" for number in numbers]

    has_header = names != [unnamed(0)]
    return InputTable(name, "jsonl" if lines else "json", names, read, head, places, has_header)
