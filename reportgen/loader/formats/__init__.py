"""Reads files and frames as tables. Content tells the format, and a suffix only settles doubt."""

import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from reportgen.errors import InputError
from reportgen.inputs.settings import Settings
from reportgen.loader.formats import binary
from reportgen.loader.formats.delimited import read_delimited
from reportgen.loader.formats.frames import read_frame
from reportgen.loader.formats.parts import read_parts
from reportgen.loader.formats.records import from_document, read_json
from reportgen.loader.formats.scored_labels import spread_scored_labels
from reportgen.loader.formats.source import ByteSource
from reportgen.loader.formats.text import TextSource
from reportgen.loader.table.table import InputTable

# What the libraries raise on a damaged file.
_DAMAGE = (
    EOFError,
    NotImplementedError,
    OSError,
    TypeError,
    ValueError,
    lzma.LZMAError,
    pa.ArrowException,
    zipfile.BadZipFile,
    zlib.error,
)


@contextmanager
def _explaining_damage(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except MemoryError:  # a damaged header can ask for any amount
        raise InputError(
            f"There is not enough memory to read {name}. Free some. If the file is small, it is "
            "damaged: save it again."
        ) from None
    except PermissionError:
        raise InputError(f"{name} may not be read. Check its permissions.") from None
    except _DAMAGE as error:
        detail = " ".join(str(error).split())[:160]
        raise InputError(f"{name} is damaged or cut short ({detail}). Save it again.") from None


def open_table(data: Any, name: str, settings: Settings) -> InputTable:
    """Returns the table in a file, a folder or memory. `name` is only for data in memory."""
    if isinstance(data, InputTable):
        return data
    if isinstance(data, Sequence) and data and isinstance(data[0], Mapping | list):
        table = from_document(name, data)
    elif not isinstance(data, str | os.PathLike):
        table = read_frame(data, name)
    elif os.path.isdir(data):  # noqa: PTH112 - never raises
        table = read_parts(Path(data), lambda path: _open_file(path, settings))
    else:
        table = _open_file(os.fspath(data), settings)
    return spread_scored_labels(table, settings.score)


def _open_file(path: str, settings: Settings) -> InputTable:
    with _explaining_damage(path):
        source = ByteSource(path)
        table = _read(source, settings)
    read, head = table.read, table.head
    table.read = _explaining_damage(path)(read)
    table.head = head and _explaining_damage(path)(head)
    table.sha256 = source.sha256
    return table


def _read(source: ByteSource, settings: Settings) -> InputTable:
    start = source.start
    named = settings.header_names
    if start.startswith(b"PAR1"):
        return binary.read_parquet(source)
    if start.startswith((b"ARROW1", b"\xff\xff\xff\xff")):
        return binary.read_arrow(source)
    if start.startswith(b"\x93NUMPY"):
        return binary.read_npy(source)
    if start.startswith(b"PK\x03\x04"):
        members = [member.filename for member in source.zip_members()]
        if any(member.endswith(".npy") for member in members):
            return binary.read_npz(source)
        if not {"[Content_Types].xml", "content.xml"} & set(members):
            raise InputError(
                f"{source.name} is a zip archive. Unpack it, and name the file inside."
            )
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return binary.read_workbook(source, settings.sheet, named)
    if re.match(rb"\x80[\x02-\x05]", start):
        raise InputError(
            f"{source.name} is a pickle, which can run code. Save it as CSV or Parquet."
        )
    text = TextSource(source, settings.encoding)
    with text.open() as stream:
        opening = stream.read(4096).lstrip()
    if re.match(r"(?i)<(!doctype|html|\?xml)", opening):
        raise InputError(f"{source.name} is a web page or XML. Save the predictions as CSV.")
    if opening.startswith("version https://git-lfs"):
        raise InputError(f"{source.name} is a Git LFS pointer. Fetch the file with git lfs pull.")
    is_json = re.match(r'\{\s*["}]|\[\s*([\[{"\]]|[-\d.eE]+\s*,|true|false)', opening)
    if is_json or (opening and re.search(r"\.(json|jsonl|ndjson)(\.\w+)?$", source.name)):
        return read_json(text)
    return read_delimited(text, named)
