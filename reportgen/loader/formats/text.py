"""Bytes to text: the encoding, and the checks that every text format needs."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

import numpy as np

from reportgen.errors import InputError, option, quoted
from reportgen.loader.formats.legacy import guess_encoding
from reportgen.loader.formats.source import CHUNK, ByteSource
from reportgen.loader.table import limits

_MARKED = ("utf-8-sig", "utf-16", "utf-32")  # json's names for text with a byte order mark
_BINARY = re.compile(rb"\x00|([\x01-\x08\x0e-\x19].*?){3}", re.DOTALL)  # 1 or 2 may be strays


class TextSource:
    """A source as text. It is read once at the start, to prove the encoding and count the lines."""

    def __init__(self, source: ByteSource, encoding: str | None) -> None:
        self.source, self.name = source, source.name
        form = _unicode_form(source.start)
        self.encoding = _codec(encoding or form)
        try:
            try:
                self._scan()
            except UnicodeDecodeError as error:
                if encoding or form in _MARKED or error.reason == "truncated data":  # of UTF-16
                    raise
                self.encoding = _legacy_encoding(source, error)
                self._scan()
        except UnicodeError:
            raise InputError(
                f"{self.name} is not valid {self.encoding} text: it may be cut short, or mix "
                f"encodings. Save it as UTF-8, or name its encoding with {option('encoding')}."
            ) from None

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """Yields the text, with every kind of line end as a newline and no byte order mark."""
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        with io.TextIOWrapper(self.source.open(), encoding) as stream:
            yield stream

    def _scan(self) -> None:
        self.filled_lines = self.longest_line = 0
        unfinished = 0  # the length of the line that the last chunk ended in
        with self.open() as stream:
            while chunk := stream.read(CHUNK):
                if "\x00" in chunk:
                    raise _binary_error(self.name)
                first, last = chunk.find("\n"), chunk.rfind("\n")
                reach = unfinished + (len(chunk) if first < 0 else first)
                self.longest_line = max(self.longest_line, reach)
                ends = np.frombuffer(chunk.encode(), np.uint8) == ord("\n")
                self.filled_lines += int(np.count_nonzero(ends[1:] > ends[:-1]))
                self.filled_lines += first == 0 and unfinished > 0
                unfinished = reach if first < 0 else len(chunk) - last - 1
        self.filled_lines += unfinished > 0

    def check_line_length(self) -> None:
        what = "characters in one line"
        limits.check_count(self.name, self.longest_line, limits.LINE_CHARACTERS, what)


def _binary_error(name: str) -> InputError:
    return InputError(
        f"{name} is a binary file of a kind that cannot be read. "
        "Save the predictions as CSV, Parquet, Arrow, JSON, xlsx, .npy or .npz."
    )


def _codec(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(
            f"{option('encoding')} {quoted(encoding)} is unknown. Try utf-8 or cp949."
        ) from None
    return codecs.lookup(encoding).name.removesuffix("-sig")


def _unicode_form(start: bytes) -> str:
    """Returns which UTF it is. With no mark the line end tells, as a heading may be Korean."""
    form = json.detect_encoding(start)
    line_end = max(start.find(b"\n"), 0) // 2 * 2
    return json.detect_encoding(start[line_end : line_end + 2]) if form == "utf-8" else form


def _legacy_encoding(source: ByteSource, failure: UnicodeDecodeError) -> str:
    if _BINARY.search(source.start):
        raise _binary_error(source.name)
    sample = bytearray()  # only lines beyond ASCII tell anything, and they may come late
    with source.open() as stream:
        while len(sample) < CHUNK and (line := stream.readline(limits.LINE_CHARACTERS)):
            if not line.isascii():
                sample += line
    before_failure = sample[: failure.start - failure.end]
    if failure.reason == "unexpected end of data" and not before_failure.isascii():
        raise failure  # good UTF-8, cut short in its last character
    return _codec(guess_encoding(bytes(sample)))
