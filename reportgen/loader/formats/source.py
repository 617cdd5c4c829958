"""A file or standard input as bytes that can be read again and again, unpacked if need be."""

import bz2
import gzip
import hashlib
import io
import lzma
import os
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from reportgen import digests
from reportgen.errors import InputError, option, readable, suggestion
from reportgen.loader.table import limits

_UNPACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda stream: io.BufferedReader(pa.input_stream(stream, "zstd")),
}
CHUNK = 2**20  # read at a time, so that memory does not grow with the file


class ByteSource:
    def __init__(self, path: str) -> None:
        self.name = "standard input" if path == "-" else readable(path)
        self.path: Path | None = None
        self._content = b""
        if path == "-":
            self._content = sys.stdin.buffer.read()
        elif _checked(Path(path)).is_file():
            self.path = Path(path)
        else:  # a pipe can be read only once
            self._content = Path(path).read_bytes()
        self.sha256 = (
            digests.of_file(self.path) if self.path else hashlib.sha256(self._content).hexdigest()
        )
        with self._open_packed() as stream:
            self.size = packed = stream.seek(0, io.SEEK_END)
            stream.seek(0)
            start = stream.read(8)
        self._unpack = next((u for magic, u in _UNPACKERS.items() if start.startswith(magic)), None)
        if self._unpack:
            self.path, self._content, self.size = None, self._content or Path(path).read_bytes(), 0
            with self.open() as stream:
                while chunk := stream.read(CHUNK):
                    self.size += len(chunk)
                    limits.check_expansion(self.name, packed, self.size)
        with self.open() as stream:
            self.start = stream.read(2**16)

    def _open_packed(self) -> IO[bytes]:
        return self.path.open("rb") if self.path else io.BytesIO(self._content)

    def open(self) -> IO[bytes]:
        stream = self._open_packed()
        return self._unpack(stream) if self._unpack else stream

    def open_for_arrow(self) -> Any:
        """Arrow reads a plain file faster by itself. As bytes, its name suits any locale."""
        return pa.OSFile(os.fsencode(self.path)) if self.path else self.open()

    def zip_members(self) -> list[zipfile.ZipInfo]:
        with self.open() as stream, zipfile.ZipFile(stream) as archive:
            members = archive.infolist()
        limits.check_expansion(self.name, self.size, sum(member.file_size for member in members))
        return members


def _checked(path: Path) -> Path:
    if not path.exists():
        nearby = [item.name for item in path.parent.iterdir()] if path.parent.is_dir() else []
        hint = suggestion(path.name, nearby) or (
            f" Check the path. Give an option several values as in {option('score', 'a', 'b')}."
        )
        raise InputError(f"There is no file {path}.{hint}")
    return path
