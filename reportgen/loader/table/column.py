"""One column's values, read as labels, numbers or vectors, and the line that each came from."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.chunks import count_codes, summed
from reportgen.errors import InputError, option, quoted
from reportgen.loader.table import limits
from reportgen.loader.table.hashing import surely_distinct
from reportgen.loader.table.numbers import (
    AmbiguousCommaError,
    parse_numbers,
    share_matching,
    split_vectors,
    to_floats,
    unwrap,
)
from reportgen.loader.table.spelling import label_key
from reportgen.predictions import Bools, Floats, Ints

Kind = Literal["empty", "whole", "fraction", "vector", "list", "words"]
_SAMPLE = 2_000  # values that a column's kind is judged by
_HUGE = 1e150  # its square is still finite


def is_list(kind: pa.DataType) -> bool:
    checks = (pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list)
    return any(check(kind) for check in checks)


def is_number(kind: pa.DataType) -> bool:
    checks = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    return any(check(kind) for check in checks)


def _is_number_or_bool(kind: pa.DataType) -> bool:
    return is_number(kind) or kind == pa.bool_()


def as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_decimal(values.type):  # its zeros come from the type, as in 0E-9 and 1.500
        text = pc.cast(values, pa.string())
        return pc.replace_substring_regex(text, r"^(0)E-\d+$|\.0+$|(\.\d*[1-9])0+$", r"\1\2")
    if not isinstance(values.type, pa.BaseExtensionType):
        with suppress(pa.ArrowNotImplementedError, pa.ArrowInvalid):
            return pc.cast(values, pa.string())
    dump = json.JSONEncoder(ensure_ascii=False, default=str).encode
    cells = values.to_pylist()
    return pa.array([cell if cell is None else dump(cell) for cell in cells], pa.string())


@dataclass(frozen=True, eq=False)
class InputColumn:
    source: str
    name: str
    data: pa.Array
    places: Callable[[Sequence[int]], list[str]]  # "line 4" for each of the source's rows
    decimal_comma: bool = False
    origin: Ints | None = None  # each value's row in the source, once rows have been picked

    def __len__(self) -> int:
        return len(self.data)

    def take(self, rows: Ints | None) -> "InputColumn":
        """Returns these rows, or all for None. A row of -1 becomes a missing value."""
        if rows is None:
            return self
        origin = rows if self.origin is None else np.where(rows < 0, -1, self.origin[rows])
        return replace(self, data=self.data.take(pa.array(rows, mask=rows < 0)), origin=origin)

    def where(self, row: int) -> str:
        """Returns the row's place in its file, such as "line 4"."""
        return self.places([int(row if self.origin is None else self.origin[row])])[0]

    def error(self, problem: str, row: int | None = None) -> InputError:
        place = "" if row is None else f", {self.where(row)}"
        return InputError(f"{self.source}, column {quoted(self.name)}{place}: {problem}")

    def cell(self, row: int) -> str:
        return quoted(self.data[int(row)].as_py())

    @cached_property
    def _encoded(self) -> tuple[Ints, pa.Array]:
        """Each row's place among the distinct values, or -1 for a null; and those values."""
        data = self.data
        if (rows := self._whole_vectors) is not None:  # as text they would take twenty times more
            rows = np.packbits(rows, axis=1) if 0 <= rows.min() <= rows.max() <= 1 else rows
            whole_rows = rows.view(f"V{rows[0].nbytes}").ravel()
            _, first, places = np.unique(whole_rows, return_index=True, return_inverse=True)
            if len(first) == len(data):
                return np.arange(len(data), dtype=np.int32), data
            return np.argsort(np.argsort(first)).astype(np.int32)[places], data.take(np.sort(first))
        if is_number(data.type):
            data = pc.dictionary_encode(data)
        elif not pa.types.is_dictionary(data.type):
            data = pc.dictionary_encode(as_text(data))
        indices = pc.cast(data.indices, pa.int32())
        codes = (pc.fill_null(indices, -1) if indices.null_count else indices).to_numpy()
        used = np.zeros(len(data.dictionary) + 1, dtype=bool)
        used[codes] = True
        if used[:-1].all():
            return codes, data.dictionary
        renumbered = np.append(np.cumsum(used[:-1], dtype=np.int32) - 1, np.int32(-1))
        return renumbered[codes], data.dictionary.filter(pa.array(used[:-1]))

    @property
    def distinct(self) -> int:
        return len(self._encoded[1])

    @property
    def codes(self) -> Ints:
        return self._encoded[0]

    @property
    def counts(self) -> Ints:
        """How many rows hold each distinct value."""
        return count_codes(self.codes[self.codes >= 0], self.distinct)

    @property
    def integers(self) -> Ints | None:
        """The values, if they are stored as integers and none is missing."""
        is_whole = pa.types.is_integer(self.data.type) and not self.data.null_count
        return self.data.to_numpy() if is_whole else None

    @property
    def whole_numbers(self) -> Ints | Floats | None:
        """The values if every one is whole, else None. Ids may be numbers but for a few."""
        if self.kind != "whole" or self.integers is not None:
            return self.integers
        values, bad = self._parse()
        return None if bad is not None and bad.any() else values

    @cached_property
    def integer_order(self) -> Ints | None:
        """The order that sorts the `integers`, or None if they already ascend."""
        values = self.integers
        assert values is not None
        return None if np.all(values[:-1] <= values[1:]) else np.argsort(values)

    @cached_property
    def is_unique(self) -> bool:
        """True if no value repeats. It sorts, since counting would take five times the memory."""
        if (values := self.integers) is None:
            is_text = self.data.type in (pa.string(), pa.large_string())
            return (is_text and surely_distinct(self.data)) or self.distinct == len(self)
        ranked = values if self.integer_order is None else values[self.integer_order]
        return not np.any(ranked[:-1] == ranked[1:])

    @cached_property
    def texts(self) -> pa.Array:
        """The distinct values as trimmed text. `codes` index them."""
        return pc.utf8_trim_whitespace(pc.fill_null(as_text(self._encoded[1]), ""))

    @cached_property
    def spellings(self) -> list[str]:
        if self.distinct > limits.SPELLINGS:
            raise self.error(
                f"{self.distinct:,} different values are too many for labels (the limit is "
                f"{limits.CLASSES:,} classes). Name the label columns with {option('truth')} and "
                f"{option('pred')}."
            )
        return list(self.texts.to_pylist())

    def by_label(self, convert: Callable[[str], object] = str) -> np.ndarray:
        """Returns what `convert` makes of each row's label key, which is "" for an empty cell."""
        keys = map(label_key, (*self.texts.to_pylist(), ""))
        return np.asarray(np.array(list(map(convert, keys)))[self.codes])

    @cached_property
    def is_row_counter(self) -> bool:
        """True if each value is one more than the one before."""
        if len(self) < 3 or (values := self.whole_numbers) is None:
            return False
        return not summed(
            lambda a, b: np.count_nonzero((b - a != 1) | (b < a)), values[:-1], values[1:]
        )

    @cached_property
    def kind(self) -> Kind:
        """What the cells hold, judged from all over the column: its start may be one class."""
        present = self.data.drop_null() if self.data.null_count else self.data
        if is_list(present.type):
            return "vector" if _is_number_or_bool(present.type.value_type) else "list"
        if len(present) > _SAMPLE:
            present = present.take(np.linspace(0, len(present) - 1, _SAMPLE).astype(np.int64))
        if not is_number(present.type):
            text = pc.utf8_trim_whitespace(as_text(present))
            text = text.filter(pc.not_equal(text, ""))
            if not len(text):
                return "empty"
            if shape := _bracketed_kind(text):
                return shape
            values, bad = parse_numbers(text, decimal_comma=True)
            if 2 * bad.sum() >= max(1, len(text) - np.isnan(values[~bad]).sum()):
                return "words"
            values = parse_numbers(self.texts, decimal_comma=True)[0]
        elif pa.types.is_integer(present.type) and len(present):
            return "whole"
        elif _has_fractions(to_floats(present)):
            return "fraction"
        else:
            values = to_floats(self.data)
        if np.isnan(values).all():
            return "empty" if is_number(present.type) else "words"
        return "fraction" if _has_fractions(values) else "whole"

    def _parse(self) -> tuple[Floats, Bools | None]:
        if _is_number_or_bool(self.data.type):
            return to_floats(self.data), None
        try:
            values, bad = parse_numbers(self.texts, self.decimal_comma)
        except AmbiguousCommaError as error:
            raise self.error(
                f"the comma in {quoted(error)} could mark decimals or thousands. "
                "Save the numbers with a decimal point and no grouping."
            ) from None
        return np.append(values, np.nan)[self.codes], np.append(bad, False)[self.codes]

    @property
    def numbers(self) -> Floats:
        """The values as floats, with NaN where missing. Vectors in the cells give a matrix."""
        # Keeping what is quick to convert again would triple the memory of float32 columns.
        return self._read_numbers() if _is_number_or_bool(self.data.type) else self._kept_numbers

    @property
    def vectors_as_stored(self) -> np.ndarray:
        """The `numbers`, except that a matrix of small integers is not widened to floats."""
        return self.numbers if (rows := self._whole_vectors) is None else rows

    @property
    def _whole_vectors(self) -> np.ndarray | None:
        """The cells as a matrix, if they are vectors of integers or booleans with no gap."""
        if not pa.types.is_fixed_size_list(self.data.type) or self.data.null_count:
            return None
        flat = self.data.flatten()
        is_whole = pa.types.is_integer(flat.type) or flat.type == pa.bool_()
        if not is_whole or flat.null_count or not len(flat):
            return None
        return np.asarray(flat.to_numpy(zero_copy_only=False).reshape(len(self), -1))

    def move_into(self, target: Floats) -> None:
        """Copies the numbers into `target`, and uses that as its data so as to free its own."""
        target[:] = self.numbers
        if self.data.type == pa.from_numpy_dtype(target.dtype) and not self.data.null_count:
            object.__setattr__(self, "data", pa.array(target))

    @property
    def numbers_or_nan(self) -> Floats:
        values = self._parse()[0]
        return np.where(np.abs(values) <= _HUGE, values, np.nan)

    @cached_property
    def _kept_numbers(self) -> Floats:
        return self._read_numbers()

    def _read_numbers(self) -> Floats:
        values, bad = (self._vectors(), None) if self.kind == "vector" else self._parse()
        if bad is not None and bad.any():
            row = int(bad.argmax())
            raise self.error(f"{self.cell(row)} is not a number. Correct it, or empty it.", row)
        lowest, highest = (f.reduce(values, None, initial=0) for f in (np.fmin, np.fmax))
        if max(-float(lowest), float(highest)) > _HUGE:
            row = int(np.argwhere(np.abs(values, dtype=np.float64) > _HUGE)[0, 0])
            raise self.error(f"{self.cell(row)} is not a finite number. Correct it.", row)
        return values

    def _vectors(self) -> Floats:
        lists = self.data if is_list(self.data.type) else split_vectors(as_text(self.data))
        lengths = pc.fill_null(pc.list_value_length(lists), 0).to_numpy()
        width = int(np.bincount(lengths[lengths > 0], minlength=1).argmax())
        limits.check_count(self.source, width, limits.CLASSES, "scores in a row")
        if (odd := (lengths != width) & (lengths > 0)).any():
            row = int(odd.argmax())
            problem = f"it holds {lengths[row]} numbers where other rows hold {width}. Correct it."
            raise self.error(problem, row)
        flat = lists.flatten()
        if flat.type == pa.float32():  # it stays so, since a network's matrix can be very large
            values: Floats = flat.to_numpy(zero_copy_only=False)
        elif _is_number_or_bool(flat.type):
            values = to_floats(flat)
        else:
            values, bad = parse_numbers(flat, decimal_comma=True)
            if bad.any():
                row = int(np.flatnonzero(lengths)[bad.argmax() // width])
                raise self.error(
                    f"{self.cell(row)} is not a list of numbers. If it was shortened with "
                    "'...', save it again with .tolist().",
                    row,
                )
        if lengths.all():
            return values.reshape(len(lengths), width)
        matrix = np.full((len(lengths), max(width, 1)), np.nan)
        matrix[lengths > 0] = values.reshape(-1, max(width, 1))
        return matrix


def _has_fractions(values: Floats) -> bool:
    return bool(summed(lambda span: np.count_nonzero(np.floor(span) < span), values))


def _bracketed_kind(text: pa.Array) -> Kind | None:
    """Returns whether most cells are printed vectors or lists, or None for neither."""

    def mostly(pattern: str) -> bool:
        return share_matching(cells, pattern) > 0.5

    cells = unwrap(text)
    if mostly(r"^[\[({][\[\s]*(np\.\w+\()?[+-]?\.?\d[\d.eE+-]*\)?[\s,;]+[\s\S]*[\])}]$"):
        # An interval such as (0, 5] is a label.
        return "vector" if mostly(r"^\[[\s\S]*\]$|^\([\s\S]*\)$|^\{[\s\S]*\}$") else None
    if mostly(r"^\*?\d*\.\d+([\s;|]+\*?\d*\.?\d+)+$|^\*?\d*\.?\d+(,\*?\d*\.?\d+)*,\*?\d*\.\d+$"):
        return None if mostly(r"^\d{1,3}(,\d{3})+\.\d+$") else "vector"
    if mostly(r"^\[[\s\S]*\]$|^\{[^:]*\}$|^\(['\"][\s\S]*\)$"):
        hold_one_item = share_matching(cells, r"^\[\s*\S+\s*\]$") == 1
        return None if hold_one_item and mostly(r"^\[\s*[+-]?[\d.]") else "list"
    return None
