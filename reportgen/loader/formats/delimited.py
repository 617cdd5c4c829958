"""
CSV and its relatives. Arrow reads a tidy file. Anything else goes through Python's slower reader,
which can skip blank rows and name the line that is wrong.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from reportgen.errors import InputError
from reportgen.loader.conventions import plain_name, role_of_name
from reportgen.loader.formats import header
from reportgen.loader.formats.text import TextSource
from reportgen.loader.table import limits
from reportgen.loader.table.table import HEAD_ROWS, InputTable, NoRowsError, numbers_at
from reportgen.results.data import remark

_SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}
_NO_SEPARATOR = "\x1f"
_HEAD_CHARACTERS = 2**21  # ends the head early where lines are long
_BATCH_CELLS = 500_000  # held as Python strings at one time
_CLEAR_LEAD = 0.2  # the merit by which a separator must beat a likelier one
_DECIMAL = re.compile(r"[+-]?\d*\.\d+([eE][+-]?\d+)?|[+-]?\d[eE]-\d+")
_LABELS = pa.dictionary(pa.int32(), pa.string())
Record = tuple[int, list[str]]  # the line that a row starts on, and its cells


def read_delimited(text: TextSource, named: Sequence[str]) -> InputTable:
    text.check_line_length()
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    return _DelimitedReader(text, named).table


def _split(lines: Iterator[str], separator: str, strict: bool) -> Iterator[Record]:
    lines = (line.removeprefix("\ufeff") for line in lines)  # from files that were joined
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    if strict:  # a space after a closing quote is untidy, not broken
        gap = re.compile(f'(?<=") +(?={re.escape(separator)}|$)')
        lines = (gap.sub("", line) if '" ' in line and separator != " " else line for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise csv.Error(line) from None


def _is_one_column_of_decimals(rows: list[list[str]]) -> bool:
    is_named = len(rows[0]) == 1 and header.known_names(rows[0]) > 0
    return is_named and all(header.is_numeric(",".join(r)) and len(r) <= 2 for r in rows[1:])


def _sniff(lines: list[str]) -> str:
    """Returns the separator that splits most rows alike. Commas come late: they mark decimals."""
    if stated := re.fullmatch(r'"?sep=(.)"?\s*', lines[0]):
        return stated[1]
    best, most = _NO_SEPARATOR, 0.0
    for separator in _SEPARATORS:
        rows = [c for _, c in _split(iter(lines), separator, False) if header.filled_width(c)]
        body = rows[-max(2, 2 * len(rows) // 3) :]
        if not body or separator not in "".join(lines):
            continue
        width = max({len(row) for row in body}, key=[len(row) for row in body].count)
        agreement = sum(len(row) > 1 for row in body) / len(body)
        opening = rows[: header.MOST_TITLE_ROWS]
        merit = agreement + max(min(header.known_names(r), 2) for r in opening if r) / 2
        if separator == " ":
            worded = len({row[0] for row in body}) == 1 or not any(map(header.is_numeric, body[-1]))
            uneven = any(len(row) != width for row in body)
            if best != _NO_SEPARATOR or uneven or (worded and merit < 2) or body[-1][0][0] in "[(":
                continue
        elif separator == "," and _is_one_column_of_decimals(rows):
            continue
        if agreement >= 0.5 and merit > most + _CLEAR_LEAD:
            best, most = separator, merit
    return best


class _DelimitedReader:
    def __init__(self, text: TextSource, named: Sequence[str]) -> None:
        self._text = text
        lines, characters = [], 0
        with text.open() as stream:
            for line in stream:
                is_header = line[:1] == "#" and header.known_names(re.split(r"[\s,;|]", line)) > 1
                lines.append(line.lstrip("# ") if is_header else line)  # as NumPy writes one
                characters += len(line)
                if (len(lines) >= HEAD_ROWS and line.strip()) or characters > _HEAD_CHARACTERS:
                    break
        self._separator = _sniff(lines or [""])
        records = [r for r in _split(iter(lines), self._separator, False) if _holds_data(r[1])]
        if not records:
            raise NoRowsError(f"{text.name} is empty. Save the predictions again.")
        limits.check_count(text.name, len(records[-1][1]), limits.COLUMNS, "columns")
        start, has_header = header.find_start([cells for _, cells in records], named)
        self._head = [cells for _, cells in records[start + has_header :]]
        if not self._head:
            raise NoRowsError(f"{text.name} has column names but no rows. Save it again.")
        self._header = records[start][1] if has_header else None
        self._first_line = records[start + has_header][0]
        self._lines_above = sum(line != "\n" for line in lines[: self._first_line - 1])
        self._tidy: bool | None = None
        self.table = InputTable(
            text.name,
            "delimited",
            self._names(),
            self._read,
            lambda at: pa.array([row[at] if at < len(row) else "" for row in self._head]),
            lambda rows: [f"line {n}" for n in numbers_at((n for n, _ in self._records()), rows)],
            has_header,
            decimal_comma=self._separator == ";",
        )
        separator = _SEPARATORS.get(self._separator)
        self.table.notes.append(remark("text", separator=separator, encoding=text.encoding))
        if not has_header:
            self.table.notes.append(remark("no-header"))
        if start:
            self.table.notes.append(remark("title-skipped", rows=start))

    def _names(self) -> list[str]:
        width = header.usual_width(self._head)
        self._joined_from = None
        if self._header is None:
            return [""] * width
        names = self._header[: header.filled_width(self._header)]
        if plain_name(names[-1]) == "distribution" and width > len(names):
            self._joined_from = len(names) - 1  # Weka spreads this one vector over the last cells
            self._head = [self._rejoin(row) for row in self._head]
            return names
        if width == len(self._header) + 1 and self._starts_with_row_names():
            names = ["", *names]  # R leaves the row names' heading out
        return names + [""] * (min(width, len(self._header)) - len(names))

    def _starts_with_row_names(self) -> bool:
        first = [row[0] for row in self._head]
        return len(set(first)) == len(first) > 2

    def _rejoin(self, cells: list[str]) -> list[str]:
        at = self._joined_from
        return cells if at is None else [*cells[:at], f"[{' '.join(cells[at:]).replace('*', '')}]"]

    def _read(self, positions: Sequence[int]) -> Sequence[pa.Array]:
        if self._tidy is not False and self._separator != " " and self._joined_from is None:
            for typed in (True, False):
                if arrays := self._read_tidy(positions, typed):
                    self._tidy = True
                    return arrays
        self._tidy = False
        return self._read_untidy(positions)

    def _type_of(self, position: int) -> pa.DataType:
        """Returns a number type for varied decimals and ids. Labels stay text: 01 is not 1."""
        cells = {row[position].strip() for row in self._head if position < len(row)}
        if len(self._head) > 20:
            decimals = sum(bool(_DECIMAL.fullmatch(c)) and float(c) % 1 != 0 for c in cells)
            if decimals > min(50, len(self._head) // 2):
                return pa.float64()
            is_id = role_of_name(self.table.names[position]) in ("id", "index")
            if is_id and all(re.fullmatch(r"0|[1-9][0-9]*", cell) for cell in cells):
                return pa.int64()
            if len(cells) == len(self._head) > 100:
                return pa.string()  # a dictionary of values that never repeat only costs memory
        return _LABELS

    def _read_tidy(self, positions: Sequence[int], typed: bool) -> Sequence[pa.Array] | None:
        """Returns the columns as Arrow reads them, or None if the file is too untidy for that."""
        text, width = self._text, len(self._head[0])
        if width != len(self.table.names) or self._quotes_are_untidy():
            return None
        types = {str(p): self._type_of(p) if typed else _LABELS for p in positions}
        reading = arrow_csv.ReadOptions(
            column_names=[str(position) for position in range(width)],
            skip_rows=self._first_line - 1,
            encoding=text.encoding,
            block_size=max(2**22, 8 * text.longest_line, 4_000 * width),
        )
        parsing = arrow_csv.ParseOptions(delimiter=self._separator)
        converting = arrow_csv.ConvertOptions(column_types=types, include_columns=list(types))
        try:
            with text.source.open_for_arrow() as stream:
                table = arrow_csv.read_csv(stream, reading, parsing, converting)
        except pa.ArrowInvalid:
            return None
        # Fewer rows than lines: a cell spans lines, or an unclosed quote has swallowed some.
        if len(table) != text.filled_lines - self._lines_above or (width == 1 and not self._tidy):
            return None
        arrays = table.columns
        return arrays if self._tidy or not self._may_hold_other_rows(positions, arrays) else None

    def _quotes_are_untidy(self) -> bool:
        with self._text.open() as stream:
            return f'{self._separator} "' in stream.read(_HEAD_CHARACTERS)

    def _may_hold_other_rows(self, positions: Sequence[int], arrays: Sequence[pa.Array]) -> bool:
        """True if every column has a blank or its own name, as a blank or header row would give."""

        def shows_sign(position: int, array: pa.ChunkedArray) -> bool:
            if array.type not in (_LABELS, pa.string()):
                return bool(array.null_count)
            name = self.table.names[position]
            signs = pa.array(["", name, "\ufeff" + name])
            chunks = (c.dictionary if c.type == _LABELS else c for c in array.chunks)
            return any(pc.any(pc.is_in(pc.utf8_trim_whitespace(c), signs)).as_py() for c in chunks)

        return all(map(shows_sign, positions, arrays))

    def _records(self) -> Iterator[Record]:
        name, width = self._text.name, len(self.table.names)
        blank_rows, count = self.table.blank_rows, 0
        blank_rows.clear()
        self.table.empty_rows = 0
        with self._text.open() as stream:
            lines = islice(stream, self._first_line - 1, None)
            try:
                for offset, cells in _split(lines, self._separator, strict=True):
                    line = offset + self._first_line - 1
                    if not _holds_data(cells) or (cells == self._header and width > 1):
                        blank_rows.append(count)
                        self.table.empty_rows += len(cells) == width and not any(cells)
                        continue
                    cells = self._rejoin(cells)
                    if len(cells) != width and not header.filled_width(cells) <= width < len(cells):
                        raise InputError(
                            f"{name}, line {line}: it has {len(cells)} cells, but the table has "
                            f"{width} columns. The file may be cut short, or a cell may hold the "
                            "separator without quotes. Correct or remove the line."
                        )
                    count += 1
                    yield line, cells
            except csv.Error as error:
                raise InputError(
                    f"{name}, line {error.args[0] + self._first_line - 1}: a quote is not closed "
                    'properly. Close it, and double each " inside a quoted cell.'
                ) from None
        blank_rows[:] = [row for row in blank_rows if row < count]

    def _read_untidy(self, positions: Sequence[int]) -> Sequence[pa.Array]:
        chunks: list[list[pa.Array]] = [[] for _ in positions]
        with closing(self._records()) as records:  # type: ignore[type-var]
            rows = ([cells[position] for position in positions] for _, cells in records)
            while batch := list(islice(rows, max(1, _BATCH_CELLS // len(positions)))):
                for column, cells in zip(chunks, zip(*batch, strict=True), strict=True):
                    column.append(pa.array(cells, pa.string()))
        return [pa.chunked_array(column, pa.string()) for column in chunks]


def _holds_data(cells: list[str]) -> bool:
    if not cells or (cells[0].startswith("# ") and header.filled_width(cells) == 1):
        return False
    return bool(cells[0].strip(" \t\x1a\xa0") or "".join(cells[1:]).strip())
