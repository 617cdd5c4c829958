"""Which of a folder's files are the parts of one table, by the names that their writers give."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from reportgen.errors import InputError, listed, quoted
from reportgen.loader.table.spelling import natural_order

_THREAD = r"_\d{1,3}_\d{1,3}_\d+"
_SUFFIXES = r"(\.[a-z]\w*)*"
_PLAIN = r"\d{6}_\d|data_\d+\.|[0-9a-f]{32}-\d"  # Hive, DuckDB and Arrow
_NAMES = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        # Hugging Face and Beam
        rf"(?P<table>.*?)[-_.]?(?P<at>\d{{5,}})-of-(?P<of>\d{{5,6}})(-[0-9a-f]+)?{_SUFFIXES}",
        rf"(?P<table>.*?)[-_.]?(?P<at>0{{6}}\d{{6}}){_SUFFIXES}",  # BigQuery
        rf"(?P<table>.*?)[-_.]?\d{{4}}_part_\d{{2,}}{_SUFFIXES}",  # Redshift
        # Snowflake. Three numbers after any other name may be a model's version or settings.
        rf"(?P<table>data|.*_[0-9a-f-]{{36}}|.*(?={_THREAD}\.snappy\.)){_THREAD}{_SUFFIXES}",
        rf"(part[-._](\w-)?\d|{_PLAIN}).*",  # Spark and Dask
    )
]
_NO_ROWS = re.compile(
    r".*(manifest|\.md|\.toml)|(state|dataset_infos?)\.json|cache-[0-9a-f_of]+\.arrow"
)
_SPLIT = re.compile(r"(train|test|val|dev|eval)(ing|id|idation)?([\W_\d].*)?")
# Beside these, the parts on disk are not the table's rows.
_UNSAFE = {
    "_temporary": "was not written to the end",
    "_delta_log": "is a Delta table, which keeps the parts of its earlier versions",
    ".hoodie": "is a Hudi table, which keeps the parts of its earlier versions",
}


class Shard(NamedTuple):
    table: str  # what its name starts with
    at: int | None  # its number, where they run with no gap
    of: int | None


def shard_named(name: str) -> Shard | None:
    """
    Returns what a file's name says of it as one part of a table, or None if it is no part.

    >>> shard_named("test-00001-of-00002.parquet"), shard_named("forest_2026_1_31.csv")
    (Shard(table='test', at=1, of=2), None)
    """
    for match in filter(None, (pattern.fullmatch(name) for pattern in _NAMES)):
        found = match.groupdict()
        at, of = (int(found[key]) if key in found else None for key in ("at", "of"))
        return Shard(found.get("table", ""), at, of)
    return None


def is_surely_a_shard(name: str) -> bool:
    """True for a part's name, unless it would suit a model too, as 260131_1 and data_1.csv do."""
    return bool(shard_named(name)) and not re.match(_PLAIN, name)


def shards_in(folder: Path) -> dict[Path, Shard]:
    """Returns a folder's parts in order, or none if it has other files, which may be models'."""
    shards = {}
    for path in folder.rglob("*"):
        file = path.relative_to(folder)
        is_hidden = any(name[0] in "._" and "=" not in name for name in file.parts)
        if is_hidden or path.is_dir() or _NO_ROWS.fullmatch(file.name):
            continue
        shard = shard_named(file.name)
        if not (shard and all("=" in name for name in file.parts[:-1])):
            return {}
        shards[file] = shard
    return {
        file: shards[file] for file in sorted(shards, key=lambda f: natural_order(f.as_posix()))
    }


def parts_of(folder: Path) -> dict[Path, str | None]:
    """Returns each part's path within the folder, with its split if there are several."""
    for name, problem in _UNSAFE.items():
        if (folder / name).exists():
            raise InputError(f"{folder} {problem}. Save its rows to a new folder.")
    if not (shards := shards_in(folder)):
        inner = [str(path) for path in sorted(folder.glob("[!._]*/")) if shards_in(path)]
        remedy = (
            f"Name one of those that are: {listed(inner)}."
            if inner
            else f"Name the files in it if each is a model, as in {folder / '*.csv'}. If they are "
            "one table, keep only them there, called part-0, part-1 and so on."
        )
        raise InputError(
            f"{folder} is a folder, but not of one table's parts, such as part-00000.parquet. "
            + remedy
        )
    tables = sorted({shard.table for shard in shards.values()})
    stages = {match and match[1] for match in map(_SPLIT.fullmatch, tables)}
    if len(tables) > 1 and (None in stages or len(stages) == 1):
        raise InputError(
            f"{folder} holds the parts of several tables: {listed(tables)}. They may be different "
            "models or splits, so give each a folder of its own."
        )
    series = defaultdict(list)
    for file, shard in shards.items():
        if shard.at is not None:
            series[folder / file.parent, shard.table].append(shard)
    for (place, _), members in series.items():
        _check_complete(place, members)
    return {file: shard.table if tables[1:] else None for file, shard in shards.items()}


def _check_complete(folder: Path, shards: list[Shard]) -> None:
    table, _, total = shards[0]
    numbers, whose = {shard.at or 0 for shard in shards}, f" of {quoted(table)}" * bool(table)
    if len(numbers) < len(shards) or any(shard.of != total for shard in shards):
        raise InputError(
            f"{folder} holds the parts{whose} from more than one export. Remove the older ones."
        )
    first = int(total in numbers and 0 not in numbers)  # some writers count from 1
    expected = range(first, first + (total or max(numbers) + 1))
    if missing := [number for number in expected if number not in numbers]:
        raise InputError(
            f"{folder} lacks {len(missing):,} of the {len(expected):,} parts{whose}, starting "
            f"with number {missing[0]}. Copy or export it again."
        )
