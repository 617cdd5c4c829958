"""Writing files so that a failed or interrupted run leaves the previous ones whole."""

import errno
import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Literal

from reportgen.errors import InputError

_DRAFT = re.compile(r"\.(.+)\.[0-9a-f]{8}\.tmp")
_LONGEST_WRITE_SECONDS = 600


def remove_drafts(folder: Path, of: Container[Path] | None, older_than: float = 0) -> None:
    """Removes a killed run's drafts `of` these files, or all of them if that is None."""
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


def write_all(files: Mapping[Path, bytes], edited: Path | None = None) -> None:
    """
    Writes all of the files or none. A link is followed, and a pipe or device is written to.
    `edited` is the user's own file, which keeps its hard links too.
    """
    changes = [_Change(path, content, path == edited) for path, content in files.items()]
    pipes = [change for change in changes if change.is_a_pipe]
    changes = [change for change in changes if not change.is_a_pipe]
    try:
        for change in changes:
            change.prepare()
        with _one_at_a_time({change.path.parent for change in changes}):
            _commit(changes)
    finally:
        for change in changes:
            change.tidy()
    real = {change.path for change in changes}
    for folder in {path.parent for path in real}:
        # A newer draft may be another run's, which is still writing.
        remove_drafts(folder, real, older_than=_LONGEST_WRITE_SECONDS)
    for pipe in pipes:
        with pipe.explained():
            pipe.named.write_bytes(pipe.content)


def _commit(changes: "Sequence[_Change]") -> None:
    begun = []
    try:
        for change in changes:
            change.keep_the_old()
        for change in changes:
            begun.append(change)
            change.apply()
    except BaseException:  # Ctrl-C too
        for change in begun:
            with suppress(OSError):
                change.undo()
        raise


@contextmanager
def _one_at_a_time(folders: Iterable[Path]) -> Iterator[None]:
    """Locks the folders, or two runs could take turns at renaming and mix their reports."""
    with ExitStack() as held:
        for folder in sorted(folders):
            with suppress(OSError):  # some network disks have no locks
                if sys.platform == "win32":
                    import filelock

                    held.enter_context(filelock.FileLock(folder / ".reportgen.lock"))
                else:  # on the folder itself, which leaves no file behind
                    import fcntl

                    descriptor = os.open(folder, os.O_RDONLY)
                    held.callback(os.close, descriptor)
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
                    # Closing would not unlock it, if a fork has copied the descriptor meanwhile.
                    held.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)
        yield


class _Change:
    def __init__(self, named: Path, content: bytes, is_edited: bool) -> None:
        self.named, self.content, self._is_edited = named, content, is_edited
        self.is_a_pipe = os.path.exists(named) and not os.path.isfile(named)  # noqa: PTH110, PTH113
        self.path = Path(os.path.realpath(named))
        self._draft, self._old = (
            self.path.parent / f".{self.path.name}.{secrets.token_hex(4)}.tmp" for _ in range(2)
        )
        self._is_in_place = False

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            remedy = "Choose another folder."
            if error.errno == errno.ENOSPC:
                remedy = "Make room, or choose another folder."
            elif isinstance(error, PermissionError) and self._draft.exists():
                remedy = "If it is open in a viewer, close it. Otherwise write elsewhere."
            raise InputError(f"Cannot write {self.named}: {error.strerror}. {remedy}") from None

    def prepare(self) -> None:
        with self.explained():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            _write(self._draft, "xb", self.content)
            if self.path.exists():
                old = self.path.stat()
                is_alike = _take_owner(self._draft, old) and old.st_nlink == 1
                self._is_in_place = self._is_edited and not is_alike
                shutil.copymode(self.path, self._draft)

    def keep_the_old(self) -> None:
        with self.explained():
            if self.path.exists():
                shutil.copy2(self.path, self._old)
                _take_owner(self._old, self.path.stat())

    def apply(self) -> None:
        with self.explained():
            if self._is_in_place:
                _write(self.path, "r+b", self.content)
            else:
                self._draft.replace(self.path)

    def undo(self) -> None:
        if self._is_in_place:
            _write(self.path, "r+b", self._old.read_bytes())
        elif self._draft.exists():
            return  # it never took the name
        elif self._old.exists():
            self._old.replace(self.path)
        else:
            self.path.unlink()

    def tidy(self) -> None:
        for draft in (self._draft, self._old):
            with suppress(OSError):
                draft.unlink()


def _write(path: Path, mode: Literal["xb", "r+b"], content: bytes) -> None:
    with path.open(mode) as stream:
        stream.write(content)
        stream.truncate()
        os.fsync(stream.fileno())


def _take_owner(path: Path, of: os.stat_result) -> bool:
    """Gives the file that owner, and returns whether it could. On Windows, `os` cannot."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(path, of.st_uid, of.st_gid)
            return True
    return False
