"""Writing files so that a failed or interrupted run leaves the previous ones whole."""

import os
import secrets
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from reportgen.errors import InputError


def check_targets(targets: Iterable[Path], inputs: Iterable[str | Path]) -> None:
    sources = [source for source in inputs if os.path.exists(source)]  # noqa: PTH110 - never raises
    for target in targets:
        if os.path.isdir(target):  # noqa: PTH112
            raise InputError(f"{target} is a folder. Move it, or write elsewhere with -o.")
        with suppress(OSError):
            if any(target.samefile(source) for source in sources):
                raise InputError(f"{target} is an input and would be overwritten. Write elsewhere.")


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
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Choose another folder with -o."
        ) from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
