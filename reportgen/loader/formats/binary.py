"""Parquet, Arrow, NumPy and Excel files."""

import math
import re
import zipfile
from collections.abc import Sequence
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import InputError, listed, option, quoted, suggestion
from reportgen.loader.conventions import role_of_name
from reportgen.loader.formats import header
from reportgen.loader.formats.frames import read_frame, to_array
from reportgen.loader.formats.source import ByteSource
from reportgen.loader.table import limits
from reportgen.loader.table.table import HEAD_ROWS, InputTable
from reportgen.results.data import remark

_COLUMNS_AT_ONCE = 16  # the reader's buffers are as large again as what it reads


def _arrow_file(source: ByteSource) -> pa.NativeFile:
    if source.path:
        return source.open_for_arrow()
    with source.open() as stream:
        return pa.BufferReader(stream.read())


def _without_spark_struct(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Returns the column, or the values inside it if it is Spark's struct for a vector."""
    if pa.types.is_struct(column.type) and {"type", "values"} <= {f.name for f in column.type}:
        return pc.struct_field(column, "values")
    return column


def read_parquet(source: ByteSource) -> InputTable:
    from pyarrow import parquet

    with _arrow_file(source) as stream:
        file = parquet.ParquetFile(stream)
        schema, metadata = file.schema_arrow, file.metadata
    names = schema.names

    def read(positions: Sequence[int]) -> list[pa.Array]:
        wanted = [names[position] for position in positions]
        chunks = [
            chunk
            for group in map(metadata.row_group, range(metadata.num_row_groups))
            for chunk in map(group.column, range(group.num_columns))
        ]
        roots = set(wanted)
        used = [c for c in chunks if {c.path_in_schema, c.path_in_schema.split(".")[0]} & roots]
        limits.check_count(source.name, sum(c.num_values for c in used), limits.VALUES, "values")
        limits.check_expansion(
            source.name, source.size, sum(c.total_uncompressed_size for c in used)
        )
        texts = [n for n in wanted if schema.field(n).type in (pa.string(), pa.large_string())]
        texts = [name for name in texts if role_of_name(name) != "id"]
        columns = []
        with _arrow_file(source) as stream:
            file = parquet.ParquetFile(
                stream, metadata=metadata, read_dictionary=texts, pre_buffer=False
            )
            for start in range(0, len(wanted), _COLUMNS_AT_ONCE):
                table = file.read(batch := wanted[start : start + _COLUMNS_AT_ONCE])
                columns += [_without_spark_struct(table[name]) for name in batch]
        return columns

    def head(position: int) -> pa.Array:
        with _arrow_file(source) as stream:
            file = parquet.ParquetFile(
                stream, metadata=metadata, pre_buffer=False, buffer_size=2**16
            )
            batch = next(file.iter_batches(HEAD_ROWS, columns=[names[position]]), None)
        return _without_spark_struct(batch[0]) if batch else pa.array([], pa.string())

    return InputTable(source.name, "parquet", names, read, head)


def read_arrow(source: ByteSource) -> InputTable:
    def reader(stream: pa.NativeFile, fields: Sequence[int] | None) -> Any:
        opener = pa.ipc.open_file if source.start.startswith(b"ARROW1") else pa.ipc.open_stream
        return opener(stream, options=pa.ipc.IpcReadOptions(included_fields=fields))

    def read(positions: Sequence[int]) -> list[pa.Array]:
        with _arrow_file(source) as stream:
            table = reader(stream, sorted(positions)).read_all()
        table.validate(full=True)
        limits.check_count(source.name, len(table) * len(positions), limits.VALUES, "values")
        return [_without_spark_struct(table[names[position]]) for position in positions]

    with _arrow_file(source) as stream:
        names = reader(stream, None).schema.names
    return InputTable(
        source.name, "arrow", names, read, lambda at: read([at])[0][:HEAD_ROWS].combine_chunks()
    )


def _read_array(stream: IO[bytes], name: str, size: int) -> Any:
    version = np.lib.format.read_magic(stream)
    read_header = getattr(np.lib.format, f"read_array_header_{min(version[0], 2)}_0")
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise InputError(
            f"{name} holds pickled Python objects, which can run code and are never loaded. "
            "Save labels as array.astype(str), and scores as numbers."
        )
    limits.check_count(name, math.prod(shape), limits.VALUES, "values")
    if math.prod(shape) * dtype.itemsize > size:
        raise ValueError("it holds less data than its header says")
    stream.seek(0)
    return np.lib.format.read_array(stream, allow_pickle=False)


def read_npy(source: ByteSource) -> InputTable:
    with source.open() as stream:
        array = _read_array(stream, source.name, source.size)
    table = read_frame(array, source.name)
    table.format = "numpy"
    return table


def read_npz(source: ByteSource) -> InputTable:
    members = [member for member in source.zip_members() if member.filename.endswith(".npy")]
    lengths: dict[str, int] = {}

    def read(positions: Sequence[int]) -> list[pa.Array]:
        arrays = []
        with source.open() as stream, zipfile.ZipFile(stream) as archive:
            for member in (members[position] for position in positions):
                with archive.open(member) as packed:
                    array = _read_array(packed, source.name, member.file_size)
                arrays.append(to_array(array, f"{source.name}: {member.filename}"))
                lengths[member.filename] = len(arrays[-1])
        if len(set(lengths.values())) > 1:
            sizes = ", ".join(f"{key} has {length:,}" for key, length in lengths.items())
            raise InputError(f"{source.name}: the arrays differ in rows: {sizes}. Save it again.")
        return arrays

    return InputTable(
        source.name, "numpy", [m.filename.removesuffix(".npy") for m in members], read
    )


def _cell_text(value: Any) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _check_sheet_sizes(source: ByteSource) -> None:
    """Refuses a huge sheet. It is read as a full grid, so one far cell could fill the memory."""
    members = source.zip_members()
    with source.open() as stream, zipfile.ZipFile(stream) as archive:
        for member in (m for m in members if "worksheets/" in m.filename):
            rows, letters, tail = 0, b"", b""
            with archive.open(member) as sheet:
                while chunk := sheet.read(2**22):
                    cells = re.findall(rb' r="([A-Z]{1,3})(\d{1,7})"', tail + chunk)
                    rows = max([rows, *(int(row) for _, row in cells)])
                    letters = max({letters, *(c for c, _ in cells)}, key=lambda c: (len(c), c))
                    tail = chunk[-20:]
            width = sum((c - 64) * 26**power for power, c in enumerate(reversed(letters)))
            limits.check_count(source.name, rows * width, limits.WORKBOOK_CELLS, "cells in a sheet")


def read_workbook(source: ByteSource, sheet: str | None, named: Sequence[str]) -> InputTable:
    from python_calamine import CalamineError, CalamineWorkbook

    if source.start.startswith(b"PK"):
        _check_sheet_sizes(source)
    try:
        with source.open() as stream:
            book = CalamineWorkbook.from_filelike(stream)
        if sheet and sheet not in book.sheet_names:
            raise InputError(
                f"{source.name} has no sheet {quoted(sheet)}.{suggestion(sheet, book.sheet_names)} "
                f"Its sheets are {listed(book.sheet_names)}."
            )
        names = [sheet] if sheet else book.sheet_names
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except CalamineError as error:
        raise ValueError(str(error)) from None

    def grid(name: str, most: int | None = None) -> list[tuple[int, list[str]]]:
        rows = enumerate(sheets[name].to_python(skip_empty_area=False, nrows=most), 1)
        texts = ((number, [_cell_text(value) for value in row]) for number, row in rows)
        return [(number, cells) for number, cells in texts if header.filled_width(cells)]

    filled = [name for name in sheets if sheets[name].height]
    familiar = [
        n
        for n in filled
        if any(header.known_names(row) > 1 for _, row in grid(n, header.MOST_TITLE_ROWS))
    ]
    if len(choices := familiar or filled) > 1:
        raise InputError(
            f"{source.name} has the sheets {listed(choices)}. Choose with {option('sheet')}."
        )
    if not (rows := grid(choices[0]) if choices else []):
        raise InputError(f"{source.name} is empty. Save the predictions again.")
    start, has_header = header.find_start([cells for _, cells in rows[:HEAD_ROWS]], named)
    body = rows[start + has_header :]
    used = [at for at in range(len(rows[0][1])) if any(c[at].strip() for _, c in rows[start:])]
    return InputTable(
        source.name,
        "workbook",
        [rows[start][1][at] if has_header else "" for at in used],
        lambda chosen: [pa.array([c[used[i]] for _, c in body], pa.string()) for i in chosen],
        places=lambda chosen: [f"row {body[row][0]}" for row in chosen],
        has_header=has_header,
        notes=[remark("sheet", name=choices[0])],
    )
