"""Bytes to text: the encoding, and the checks that every text format needs."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

import numpy as np

from reportgen.errors import InputError, quoted
from reportgen.loader.formats.source import Source
from reportgen.loader.table import limits

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CHUNK = 2**20


class Text:
    """Reads the whole source once, to prove the encoding and to count the lines."""

    def __init__(self, source: Source, encoding: str | None) -> None:
        self.source, self.name = source, source.name
        self.encoding = _named(encoding) if encoding else _unicode_form(source.start)
        try:
            try:
                self._scan()
            except UnicodeDecodeError as error:
                if encoding or self.encoding != "utf-8" or source.start.startswith(codecs.BOM_UTF8):
                    raise
                self.encoding = _legacy_encoding(source, error)
                self._scan()
        except UnicodeError:
            raise InputError(
                f"{self.name} is not valid {self.encoding} text: it may be cut short, or mix "
                "encodings. Save it again as UTF-8, or name its encoding with --encoding."
            ) from None

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """Every kind of line end reads as a newline, and a byte order mark is left out."""
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        with io.TextIOWrapper(self.source.open(), encoding) as stream:
            yield stream

    def _scan(self) -> None:
        self.filled_lines, self.has_quotes, self.longest_line = 0, False, 0
        unfinished = 0  # the length of the line that the last chunk ended in
        with self.open() as stream:
            while chunk := stream.read(_CHUNK):
                if "\x00" in chunk:
                    raise _binary_error(self.name)
                self.has_quotes = self.has_quotes or '"' in chunk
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


def _named(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f"--encoding {quoted(encoding)} is unknown. Try utf-8 or cp949.") from None
    return codecs.lookup(encoding).name.removesuffix("-sig")


def _unicode_form(start: bytes) -> str:
    if marked := next((name for mark, name in _MARKS if start.startswith(mark)), None):
        return marked
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 10 and min(even, odd) < max(even, odd) / 4:
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def _legacy_encoding(source: Source, failure: UnicodeDecodeError) -> str:
    """Detectors need more text than a few labels give, so the two usual cases are tested first."""
    if b"\x00" in source.start or len(re.findall(rb"[\x01-\x08\x0e-\x19]", source.start)) > 2:
        raise _binary_error(source.name)
    lines = bytes(failure.object).splitlines()
    if failure.reason == "unexpected end of data" and not source.start[:-3].isascii():
        raise failure
    sample = b"\n".join([line for line in lines if not line.isascii()][:2000])
    runs = re.findall(rb"[\x80-\xff]+", sample)
    hangul = sum(len(re.findall(rb"[\xb0-\xc8][\xa1-\xfe]", run)) for run in runs)
    if 2 * hangul >= 0.7 * sum(map(len, runs)):
        return "cp949"
    if max(map(len, runs)) <= 3 and sum(map(len, runs)) < 0.3 * len(sample):
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(sample).best()
    return best.encoding if best else "cp1252"
