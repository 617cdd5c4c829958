"""Writing files so that a failed or interrupted run leaves the previous ones whole."""

import errno
import os
import re
import secrets
import shutil
import time
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from reportgen.errors import InputError

_DRAFT = re.compile(r"\.(.+)\.[0-9a-f]{8}\.tmp")
_LONGEST_WRITE_SECONDS = 600


def check_targets(targets: Iterable[Path], inputs: Iterable[str | Path]) -> None:
    sources = [source for source in inputs if os.path.exists(source)]  # noqa: PTH110 - never raises
    for target in targets:
        if os.path.isdir(target):  # noqa: PTH112
            raise InputError(f"{target} is a folder. Move it, or write elsewhere.")
        with suppress(OSError):
            if any(target.samefile(source) for source in sources):
                raise InputError(f"{target} is an input and would be overwritten. Write elsewhere.")


def check_writable(folder: Path) -> None:
    """Before the work, so that a long run does not end in a refusal."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.exists(path))  # noqa: PTH110
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        cause = "it is read-only" if nearest.is_dir() else f"{nearest} is a file"
        raise InputError(f"Cannot write to {folder}: {cause}. Choose another folder.")


def remove_drafts(folder: Path, of: Container[Path] | None, older_than: float = 0) -> None:
    """A killed run leaves drafts. With no `of`, the folder holds only reportgen's files."""
    for draft in folder.glob(".*.tmp"):
        if (match := _DRAFT.fullmatch(draft.name)) and (of is None or folder / match[1] in of):
            with suppress(OSError):
                if not older_than or time.time() - draft.stat().st_mtime > older_than:
                    draft.unlink()


def append(path: Path, text: str) -> None:
    try:
        with path.open("a", encoding="utf-8") as stream:
            stream.write(text)
    except OSError as error:
        raise InputError(f"Cannot add to {path}: {error.strerror}. Check that path.") from None


def write_all(files: Mapping[Path, bytes]) -> None:
    """Every file is on the disk in full before the first one takes its real name."""
    drafts = {path: path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp") for path in files}
    try:
        for path, draft in drafts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("xb") as stream:
                stream.write(files[path])
                stream.flush()
                os.fsync(stream.fileno())
            if path.exists():
                shutil.copymode(path, draft)
        for path, draft in drafts.items():
            draft.replace(path)
        for folder in {path.parent for path in files}:
            # A newer draft may be another run's, which is still writing.
            remove_drafts(folder, files, older_than=_LONGEST_WRITE_SECONDS)
    except OSError as error:
        remedy = "Make room, or choose" if error.errno == errno.ENOSPC else "Choose"
        raise InputError(
            f"Cannot write {path}: {error.strerror}. {remedy} another folder."
        ) from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
