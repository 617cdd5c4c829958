"""Checks, before the work, that the files can be written and that none of the user's is lost."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from reportgen.errors import InputError, option
from reportgen.results.json_file import is_saved_report

_OUR_PAGE = b'<meta name="generator" content="reportgen '


def check_targets(targets: Sequence[Path], inputs: Iterable[str | Path]) -> None:
    sources = [source for source in inputs if os.path.isfile(source)]  # noqa: PTH113 - never raises
    uses = Counter(map(os.path.realpath, targets))
    for target in targets:
        if uses[os.path.realpath(target)] > 1:
            raise InputError(f"Two outputs would both be {target}. Write one elsewhere.")
        if os.path.isdir(target):  # noqa: PTH112
            raise InputError(f"{target} is a folder. Move it, or write elsewhere.")
        with suppress(OSError):
            if any(target.samefile(source) for source in sources):
                raise InputError(f"{target} is an input and would be overwritten. Write elsewhere.")


def check_writable(folder: Path) -> None:
    """Raises if the folder cannot be written to, so that a long run does not end in that."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.exists(path))  # noqa: PTH110
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        cause = "it is read-only" if nearest.is_dir() else f"{nearest} is a file"
        raise InputError(f"Cannot write to {folder}: {cause}. Choose another folder.")


def check_site(files: Mapping[str, Path], has_house_templates: bool) -> None:
    """Raises if a leaderboard would overwrite the user's own files, which may have its names."""
    folder, page = files["csv"].parent, files.get("html")
    foreign = [path for path in files.values() if path.is_file()]
    if any(folder.glob(".reportgen/*.json")) or is_saved_report(str(folder / "zoo.json")):
        foreign = [path for path in foreign if path == page and not has_house_templates]
    if foreign and not _is_our_page(folder / "index.html"):
        raise InputError(
            f"{foreign[0]} was not written by reportgen, and would be overwritten. Move it, or "
            f"choose another folder with {option('output')}."
        )


def _is_our_page(path: Path) -> bool:
    with suppress(OSError):
        return _OUR_PAGE in path.read_bytes()
    return False
