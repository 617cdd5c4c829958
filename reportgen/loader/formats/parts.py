"""A folder of parts, as Spark, warehouses and Hugging Face write one table."""

import hashlib
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import accumulate, groupby
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from reportgen import digests
from reportgen.errors import InputError, listed, readable
from reportgen.loader.formats.shards import parts_of
from reportgen.loader.table.column import as_text
from reportgen.loader.table.table import InputTable, NoRowsError
from reportgen.results.data import remark

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_SPLIT_COLUMNS = ("split", "split_name", "data_split")  # each divides rows into data sets


def _partitions(file: Path) -> dict[str, str | None]:
    pairs = (folder.partition("=") for folder in file.parts[:-1])
    return {unquote(key): None if value == _NO_VALUE else unquote(value) for key, _, value in pairs}


def _digest(files: Iterable[tuple[Path, str | None, str | None]]) -> str:
    texts = (f"{list(_partitions(file).items())}{split or ''}{own}" for file, split, own in files)
    return hashlib.sha256("".join(texts).encode(errors="replace")).hexdigest()


def sha256_of_parts(folder: Path) -> str:
    """Returns the digest that `read_parts` would give the table, without reading any rows."""
    files = parts_of(folder).items()
    return _digest((file, split, digests.of_file(folder / file)) for file, split in files)


def _joined(pieces: list[pa.Array]) -> pa.ChunkedArray:
    """Returns the parts as one column. It is text if their types, each guessed apart, differ."""
    types = {piece.type for piece in pieces} - {pa.null()}
    if len(types) > 1:
        pieces = [as_text(piece) for piece in pieces]
    elif types:
        pieces = [piece.cast(*types) for piece in pieces]
    return pa.chunked_array(pieces)


def read_parts(folder: Path, open_file: Callable[[str], InputTable]) -> InputTable:
    name, files, tables = readable(str(folder)), parts_of(folder), {}
    for file in files:
        with suppress(NoRowsError):  # a task that had no rows still writes its part
            if (table := open_file(str(folder / file))).rows:
                tables[file] = table
    # Splits must stay apart whatever a column of the files' own holds.
    taken = {n for file, table in tables.items() for n in (*table.names, *_partitions(file))}
    mark = next((n for n in _SPLIT_COLUMNS if n not in taken), "Split")
    parts = [
        (table, _partitions(file) | ({mark: files[file]} if files[file] else {}), table.rows)
        for file, table in tables.items()
    ]
    if not parts:
        raise NoRowsError(f"{name} has parts but no rows. Save it again.")
    first = parts[0][0]
    for table, _, _ in parts:
        # JSON leaves out a key whose value is null.
        if set(table.names) != set(first.names) and not table.format.startswith("json"):
            raise InputError(
                f"{table.name} has the columns {listed(table.names)}, but {first.name} has "
                f"{listed(first.names)}. Save the table again, with a header."
            )
    names = list(dict.fromkeys(n for table, keys, _ in parts for n in (*table.names, *keys)))
    starts = [0, *accumulate(rows for _, _, rows in parts)]

    def read(positions: Sequence[int]) -> list[pa.Array]:
        pieces: dict[str, list[pa.Array]] = {names[at]: [] for at in positions}
        for table, keys, rows in parts:
            held = {c.name: c.data for c in table.load(n for n in pieces if n in table.names)}
            for column, found in pieces.items():
                found.append(held[column] if column in held else pa.repeat(keys.get(column), rows))
            table.release()
        return [_joined(found) for found in pieces.values()]

    def places(rows: Sequence[int]) -> list[str]:
        found = {}
        for at, members in groupby(sorted(rows), lambda row: bisect_right(starts, row) - 1):
            table, own = parts[at][0], list(members)
            for row, place in zip(own, table.places([r - starts[at] for r in own]), strict=True):
                found[row] = f"{place} of {Path(table.name).name}"
        return [found[row] for row in rows]

    return InputTable(
        name,
        first.format,
        names,
        read,
        places=places,
        has_header=first.has_header,
        decimal_comma=first.decimal_comma,
        sha256=_digest(
            (file, split, tables[file].sha256 if file in tables else digests.of_file(folder / file))
            for file, split in files.items()
        ),
        notes=[*first.notes, remark("parts", count=len(parts))],
    )
