"""A column of ids: their spellings, their order, and where one file's are in another."""

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import listed, option
from reportgen.loader.conventions import role_of, role_of_name
from reportgen.loader.table.column import InputColumn, as_text
from reportgen.loader.table.hashing import hashes
from reportgen.loader.table.spelling import tidy
from reportgen.loader.table.table import InputTable
from reportgen.predictions import Ints

_EXAMPLES = 5


class HashedIds:
    """Ids with their hashes, sorted once to find repeats, to join and for the fingerprint."""

    def __init__(self, keys: pa.Array) -> None:
        self.keys = keys

    @cached_property
    def numbers(self) -> Ints:
        return hashes(self.keys).view(np.int64)

    @cached_property
    def order(self) -> Ints:
        return np.argsort(self.numbers)

    def places_in(self, other: "HashedIds") -> Ints | None:
        """Returns each id's row in `other`, or None unless both hold just the same ids."""
        if len(self.keys) != len(other.keys):
            return None
        places = np.empty_like(self.order)
        places[self.order] = other.order
        return places if other.keys.take(places).equals(self.keys) else None


_OF_COLUMN: WeakKeyDictionary[InputColumn, HashedIds] = WeakKeyDictionary()


def ids_of(column: InputColumn) -> HashedIds:
    if column not in _OF_COLUMN:
        keys = id_keys(column)
        _OF_COLUMN[column] = HashedIds(column.data if keys.equals(column.data) else keys)
    return _OF_COLUMN[column]


def id_names(table: InputTable) -> list[str]:
    """Returns the columns that are named as ids, with `id` before such as `user_id`."""
    named = (name for name in table.names if role_of(name) == "id")
    return sorted(named, key=lambda name: not role_of_name(name))


def id_keys(column: InputColumn) -> pa.Array:
    """Returns the ids as text in one spelling, so that 7 and 7.0 match."""
    text = pc.utf8_trim_whitespace(pc.fill_null(as_text(column.data), ""))
    if not pc.all(pc.string_is_ascii(text)).as_py():
        return pa.array([tidy(key) for key in text.to_pylist()])
    if pc.any(pc.ends_with(text, ".0")).as_py():
        return pc.replace_substring_regex(text, r"^(\d+)\.0$", r"\1")
    return text


def check_ids(column: InputColumn) -> pa.Array:
    """Returns the ids' keys, or raises if any is missing or repeats."""
    keys = (ids := ids_of(column)).keys
    if (row := pc.index(keys, "").as_py()) >= 0:
        raise column.error(
            f"the id is missing. Fill it in, or use {option('by_line', True)} instead.", row
        )
    if np.diff(ids.numbers[ids.order]).all():
        return keys
    counts = pc.value_counts(keys)
    repeated = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
    if len(repeated):
        row = int(np.flatnonzero(pc.equal(keys, repeated[0]).to_numpy(zero_copy_only=False))[1])
        raise column.error(
            f"ids repeat: {listed_ids(repeated)}. Keep one row for each id, name a unique column "
            f"with {option('id')}, or use {option('by_line', True)} instead.",
            row,
        )
    return keys


def listed_ids(keys: pa.Array) -> str:
    more = len(keys) - _EXAMPLES
    return listed(keys[:_EXAMPLES].to_pylist()) + (f" and {more:,} more" if more > 0 else "")
