"""Groups and slices, and the options that name their columns."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from reportgen.errors import InputError, listed, option, quoted, suggestion
from reportgen.inputs.settings import Settings
from reportgen.loader import conventions
from reportgen.loader.table import limits
from reportgen.loader.table.codes import ColumnLevels
from reportgen.loader.table.column import InputColumn
from reportgen.loader.table.spelling import is_numeric, label_key
from reportgen.predictions import Floats, Ints, Partition
from reportgen.ranked import SortedValues
from reportgen.results.parts import MISSING, bin_holds, bin_name

_MOST_UNBINNED = 12  # so that months stay apart
_FEWEST_FOR_AN_ID = 20  # in fewer rows, an ordinary column may have no repeats


@dataclass(frozen=True)
class SlicePart:
    name: str
    edges: Sequence[float] | None = None  # of its bins


def read_groups(column: InputColumn) -> Ints:
    names = column.texts
    ranks = pc.rank(names, tiebreaker="dense").to_numpy().astype(np.int32) - 1
    blank = np.append(pc.equal(names, "").to_numpy(zero_copy_only=False), True)[column.codes]
    if blank.any():
        raise column.error("the group is missing. Give every row one.", int(blank.argmax()))
    if ranks.max() == 0:
        raise column.error(
            f"every row is in one group, so no interval can be had. Check {option('group')}."
        )
    groups: Ints = ranks[column.codes]
    return groups


def parse_slice(spec: str, columns: Collection[str], key: str = "slice") -> list[SlicePart]:
    """
    >>> parse_slice("region+age:30,60", columns=())
    [SlicePart(name='region', edges=None), SlicePart(name='age', edges=[30.0, 60.0])]
    """
    if spec in columns:
        return [SlicePart(spec)]
    parts: list[SlicePart] = []
    for part in re.split(r"(?<!\de)\+", spec):
        name, colon, edges = part.strip().rpartition(":")
        if not colon or part in columns:
            parts.append(SlicePart(part.strip()))
            continue
        try:
            cuts = sorted({float(edge) for edge in edges.split(",")})
        except ValueError:
            cuts = [np.nan]
        if not np.isfinite(cuts).all():
            raise InputError(f"{option(key)} {quoted(spec)}: bins are numbers, as in {name}:30,60.")
        parts.append(SlicePart(name, cuts))
    return parts


def parse_sensitive(spec: str, columns: Collection[str]) -> tuple[list[SlicePart], str | None]:
    """
    >>> parse_sensitive("sex=m", columns=())
    ([SlicePart(name='sex', edges=None)], 'm')
    """
    divided, _, reference = (spec, "", "") if spec in columns else spec.partition("=")
    return parse_slice(divided.strip(), columns, "sensitive"), reference.strip() or None


def parse_time(spec: str) -> tuple[str, str | None]:
    """
    >>> parse_time("paid:%d/%m/%Y %H:%M")
    ('paid', '%d/%m/%Y %H:%M')
    """
    name, sign, format = spec.partition(":%")
    return name, "%" + format if sign else None


def asked_columns(settings: Settings, columns: Collection[str]) -> list[tuple[str, str]]:
    """Returns each option that names a column beside the truth and predictions, with that name."""
    named = {
        **{key: settings.values(key) for key in ("count", "weight", "group", "proxy")},
        "slice": [part.name for spec in settings.slice for part in parse_slice(spec, columns)],
        "sensitive": [
            p.name for spec in settings.sensitive for p in parse_sensitive(spec, columns)[0]
        ],
        **{key: settings.values(key) for key in ("cost_fp", "cost_fn")},
        "time": [parse_time(settings.time)[0]] if settings.time else [],
    }
    return [(key, name) for key, names in named.items() for name in names if isinstance(name, str)]


def grouping_columns(settings: Settings, columns: Collection[str]) -> list[str]:
    """Returns those that the user has named as slices or as sensitive."""
    return [name for key, name in asked_columns(settings, columns) if key in ("slice", "sensitive")]


def find_reference(groups: Partition, wanted: str) -> int:
    """Returns the place of the group that has this name, or whose bin holds this number."""

    def squeezed(text: str) -> str:
        return label_key(text).replace(" ", "")

    names = [", ".join(values) for values in groups.values]
    matches = [at for at, name in enumerate(names) if squeezed(name) == squeezed(wanted)]
    if not matches and is_numeric(wanted):
        matches = [at for at, name in enumerate(names) if bin_holds(name, float(wanted))]
    if not matches:
        raise InputError(
            f"{option('sensitive')} names {quoted(wanted)} as the reference, but the groups are "
            f"{listed(names, 20)}.{suggestion(wanted, names)} For bins, give a number within one."
        )
    return matches[0]


def partition(
    parts: Sequence[tuple[InputColumn, Sequence[float] | None]],
    counts: Floats | None,
    key: str = "slice",
) -> Partition:
    values: list[tuple[str, ...]] = [()]
    codes: Ints = np.zeros(len(parts[0][0]), dtype=np.int32)
    every_edges = []
    for column, asked in parts:
        edges = _edges_for(column, asked, counts, key)
        names, divided = _by_value(column) if edges is None else _in_bins(column, edges)
        every_edges.append(edges)
        crossed = codes.astype(np.int32) * len(names) + divided
        present = np.bincount(crossed) > 0
        if present.sum() > limits.SLICES:
            raise column.error(
                f"it makes {present.sum():,} slices, and the limit is {limits.SLICES}. "
                "Slice by a coarser column."
            )
        pairs = (divmod(int(code), len(names)) for code in np.flatnonzero(present))
        values = [(*values[before], names[last]) for before, last in pairs]
        codes = (np.cumsum(present) - 1).astype(np.int16)[crossed]
    columns = tuple(column.name for column, _ in parts)
    return Partition(columns, tuple(values), codes, tuple(every_edges))


def _edges_for(
    column: InputColumn, edges: Sequence[float] | None, counts: Floats | None, key: str
) -> Sequence[float] | None:
    """Returns the edges that were asked for, or else quartiles, or None for a few categories."""
    role = conventions.role_of(column.name)
    rows, is_coded = len(column) if counts is None else counts.sum(), role in ("id", "index")
    if edges is None and column.kind != "fraction" and column.distinct > max(1, 0.5 * rows):
        counts_up = column.kind == "whole" and np.ptp(column.numbers) < rows == column.distinct
        if is_coded or (rows >= _FEWEST_FOR_AN_ID and (counts_up or column.kind != "whole")):
            raise column.error(
                "nearly every row has its own value, as in an id, so it cannot be a "
                f"{option(key)} column. Choose a column such as a region. For rows that belong "
                f"together, use {option('group')}."
            )
    is_number = column.kind in ("whole", "fraction") and not is_coded
    if edges is None and not (is_number and column.distinct > _MOST_UNBINNED):
        return None
    numbers = column.numbers
    if numbers.ndim != 1:
        raise column.error("it holds vectors, which cannot be put in bins.")
    if edges is None:
        quartiles = SortedValues.of(numbers, counts).quantiles([0.25, 0.5, 0.75])
        digits = 3 + max(
            0, int(np.log10(np.abs(quartiles).max() / (np.ptp(quartiles) or 1) + 1e-9))
        )
        edges = sorted({float(f"{edge:.{digits}g}") for edge in quartiles})
    return edges


def _in_bins(column: InputColumn, edges: Sequence[float]) -> tuple[list[str], Ints]:
    """Returns the bins' names, and each row's bin."""
    numbers = column.numbers
    names = [*(bin_name(low, high) for low, high in pairwise([None, *edges, None])), MISSING]
    bins = np.searchsorted(edges, numbers, "right")
    return names, np.where(np.isnan(numbers), len(names) - 1, bins)


def _by_value(column: InputColumn) -> tuple[list[str], Ints]:
    """Returns the column's values, and each row's place among them."""
    if column.distinct > limits.SPELLINGS_OF_A_LABEL * limits.SLICES:
        raise column.error(
            f"it has {column.distinct:,} values, and the limit is {limits.SLICES} slices. Slice by "
            f"a coarser column. For rows that belong together, use {option('group')}."
        )
    levels = ColumnLevels.of(column)
    return levels.values, levels.codes.of_row
