"""A folder of parts, as Spark, Hive and Dask write one table."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, groupby
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from reportgen.errors import InputError, listed, readable
from reportgen.loader.table.column import as_text
from reportgen.loader.table.spelling import natural_order
from reportgen.loader.table.table import NoRowsError, Table
from reportgen.results.data import Note

_PART = re.compile(r"part[-._](\w-)?\d|\d{6}_\d|data_\d+\.|[0-9a-f]{32}-\d")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
# Beside these, the parts on disk are not the table's rows.
_UNSAFE = {
    "_temporary": "was not written to the end",
    "_delta_log": "is a Delta table, which keeps the parts of its earlier versions",
    ".hoodie": "is a Hudi table, which keeps the parts of its earlier versions",
}


def _partitions(file: Path) -> dict[str, str | None]:
    pairs = (folder.partition("=") for folder in file.parts[:-1])
    return {unquote(key): None if value == _NO_VALUE else unquote(value) for key, _, value in pairs}


def _files(folder: Path) -> list[Path]:
    """Other files may be other models', and must not be stacked."""
    for name, problem in _UNSAFE.items():
        if (folder / name).exists():
            raise InputError(f"{folder} {problem}. Save its rows to a new folder.")
    files: list[Path] = []
    for path in folder.rglob("*"):
        file = path.relative_to(folder)
        if path.is_dir() or any(name[0] in "._" and "=" not in name for name in file.parts):
            continue
        if not (all("=" in name for name in file.parts[:-1]) and _PART.match(file.name)):
            files = []
            break
        files.append(file)
    if not files:
        raise InputError(
            f"{folder} is a folder, but not of one table's parts, such as part-00000.parquet. "
            f"Name the files in it, as in {folder / '*.csv'}."
        )
    return sorted(files, key=lambda file: natural_order(file.as_posix()))


def _joined(pieces: list[pa.Array]) -> pa.ChunkedArray:
    """Each text part has had its types guessed apart from the others."""
    types = {piece.type for piece in pieces} - {pa.null()}
    if len(types) > 1:
        pieces = [as_text(piece) for piece in pieces]
    elif types:
        pieces = [piece.cast(*types) for piece in pieces]
    return pa.chunked_array(pieces)


def read_parts(folder: Path, open_file: Callable[[str], Table]) -> Table:
    name, digest = readable(str(folder)), hashlib.sha256()
    parts: list[tuple[Table, dict[str, str | None], int]] = []
    for file in _files(folder):
        try:
            table = open_file(str(folder / file))
            parts.append((table, _partitions(file), table.rows))
        except NoRowsError:  # a task that had no rows still writes its part
            continue
        digest.update(f"{list(parts[-1][1].items())}{table.sha256}".encode(errors="replace"))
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

    return Table(
        name,
        first.format,
        names,
        read,
        places=places,
        has_header=first.has_header,
        decimal_comma=first.decimal_comma,
        sha256=digest.hexdigest(),
        notes=[*first.notes, Note(code="parts", details={"count": len(parts)})],
    )
