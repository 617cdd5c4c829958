"""Files' SHA-256. That of a large one takes long enough to be worth starting early."""

import hashlib
import os
import threading
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

_LARGE = 2**25  # bytes
_BLOCK = 2**23  # after each, a thread waits its turn at the interpreter
_BEGUN: dict[tuple[Path, int, int], Future[str]] = {}


def _identity(path: Path) -> tuple[Path, int, int]:
    status = path.stat()
    return path.absolute(), status.st_size, status.st_mtime_ns


def _hashed(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb", buffering=0) as stream:
        while block := stream.read(_BLOCK):
            digest.update(block)
    return digest.hexdigest()


def begin(paths: Iterable[Path]) -> None:
    def work() -> None:
        for (path, _, _), result in wanted.items():
            try:
                result.set_result(_hashed(path))
            except (OSError, MemoryError) as error:
                result.set_exception(error)

    wanted: dict[tuple[Path, int, int], Future[str]] = {}
    with suppress(OSError, RuntimeError):
        large = (p for p in paths if os.path.isfile(p) and p.stat().st_size > _LARGE)  # noqa: PTH113
        if wanted := {_identity(path): Future() for path in large}:
            threading.Thread(target=work, daemon=True).start()
            _BEGUN.update(wanted)


def of_file(path: Path) -> str:
    begun = _BEGUN.pop(_identity(path), None)
    return begun.result() if begun else _hashed(path)
