"""The names that models take from their files."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePath

from reportgen.errors import InputError, quoted, readable
from reportgen.inputs.declaration import InMemory
from reportgen.inputs.urls import refuse_urls

_PACKED = (".gz", ".bz2", ".xz", ".zst")


def split_name(file: str, folder: Path = Path()) -> tuple[str | None, str]:
    """Returns the name and the path of NAME=FILE, unless a file is really called that."""
    name, _, path = file.partition("=")
    is_named = name and path and not os.path.exists(folder / file)  # noqa: PTH110 - never raises
    return (name, path) if is_named else (None, file)


def _choices(file: str) -> tuple[str, list[str]]:
    name, path = split_name(file)
    if name or path == "-":
        return path, [readable(name or "model")] * 3
    parts = PurePath(path)
    stem = PurePath(parts.stem).stem if parts.suffix in _PACKED else parts.stem
    return path, list(map(readable, (stem, Path(path).absolute().parent.name, parts.name)))


def name_models(files: Sequence[str]) -> dict[str, str]:
    """
    Returns each file by its model's name: its stem, its folder if stems are alike, or NAME=.

    >>> name_models(["a/test.csv", "b/test.csv", "tuned.csv.gz", "old=v1.csv"])
    {'a': 'a/test.csv', 'b': 'b/test.csv', 'tuned': 'tuned.csv.gz', 'old': 'v1.csv'}
    """
    refuse_urls(files, "An input file")
    options = [_choices(file) for file in files]
    named = {}
    for path, names in options:
        namesakes = [other for _, other in options if other[0] == names[0]]
        for level, name in enumerate(names):
            if sum(other[level] == name for other in namesakes) == 1 and name not in named:
                named[name] = path
                break
        else:
            raise InputError(f"Two models would be called {quoted(names[0])}. Use NAME=FILE.")
    return named


def with_baseline(
    sources: Mapping[str, str | InMemory], baseline: str | InMemory
) -> dict[str, str | InMemory]:
    """Returns the sources with the baseline last, renamed if both files have one name."""
    name, source = "baseline", baseline
    if isinstance(baseline, str):
        ((name, source),) = name_models([baseline]).items()
    if name not in sources:
        return {**sources, name: source}
    if len(sources) == 1 and isinstance(new := sources[name], str) and isinstance(source, str):
        with suppress(InputError):
            return {**name_models([new, source])}
    return {**sources, f"{name} (baseline)": source}
