"""The output folder, and the record of what the zoo wrote there. Nothing else is ever deleted."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import filelock

from reportgen import digests
from reportgen.errors import InputError
from reportgen.loader.formats.parts import sha256_of_parts
from reportgen.publish import atomic


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


def file_digest(path: Path | str) -> str | None:
    try:
        return (sha256_of_parts if Path(path).is_dir() else digests.of_file)(Path(path))
    except (OSError, InputError):  # reading it will say why
        return None


def _files_digest(root: Path, files: Iterable[Path]) -> str:
    return digest(sorted((path.relative_to(root).as_posix(), file_digest(path)) for path in files))


def folder_digest(root: Path) -> str:
    return _files_digest(root, (p for p in root.rglob("*") if p.is_file() and p.suffix != ".pyc"))


@cache
def product_digest() -> str:
    """Returns a digest of the code and the templates, the same in a wheel as in a checkout."""
    package, templates = (
        Path(str(resources.files(name))) for name in ("reportgen", "reportgen.templates")
    )
    code = (path for pattern in ("*.py", "*.toml") for path in package.rglob(pattern))
    outside_templates = (path for path in code if templates not in path.parents)
    return digest(_files_digest(package, outside_templates), folder_digest(templates))


class SiteStore:
    def __init__(self, folder: Path) -> None:
        self._folder, self._records = folder, folder / ".reportgen"

    @contextmanager
    def locked(self, warn: Callable[[str], None]) -> Iterator[None]:
        """
        Holds the folder for one run. The system frees it when its holder ends, however it ends.
        """
        lock = filelock.FileLock(self._records / "lock")
        try:
            self._records.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire(timeout=0)
            except filelock.Timeout:
                warn(f"Another run is writing to {self._folder}. Waiting for it to finish.")
                lock.acquire()
        except OSError as error:
            raise InputError(
                f"Cannot write to {self._folder}: {error.strerror}. Choose another folder."
            ) from None
        try:
            self._remove_drafts()
            yield
        finally:
            lock.release()

    def _remove_drafts(self) -> None:
        """
        Removes the half-written drafts that a killed run left of the files that it had recorded.
        """
        recorded = {
            self._folder / n for name in self.names() for n in self.read(name).get("files", ())
        }
        atomic.remove_drafts(self._records, None)
        for folder in {path.parent for path in recorded}:
            atomic.remove_drafts(folder, recorded)

    def names(self) -> list[str]:
        return [path.stem for path in self._records.glob("*.json")]

    def read(self, name: str) -> dict[str, Any]:
        """Returns a record. One that is missing or damaged is empty, so its work is done again."""
        with suppress(OSError, ValueError, RecursionError):
            checksum, _, body = (self._records / f"{name}.json").read_bytes().partition(b"\n")
            if checksum.decode() == hashlib.sha256(body).hexdigest():
                return dict(json.loads(body))
        return {}

    def current(self, name: str, key: str) -> Any:
        """Returns the value recorded under this key, if its files are all as they were written."""
        record = self.read(name)
        if record.get("key") != key:
            return None
        intact = all(
            file_digest(self._folder / path) == sha for path, sha in record["files"].items()
        )
        return record["value"] if intact else None

    def write(self, name: str, key: str | None, value: Any, files: Mapping[str, bytes]) -> None:
        """
        Replaces a record and its files. With no key the work is not whole, and the next run does it
        again.
        """
        self._remove_files(name, keep=files)
        self.amend(name, {"key": key, "files": {}, "value": value}, files)

    def amend(self, name: str, record: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
        """
        Writes these files and leaves the record's others. The record goes first, so no file is ever
        there without one that can remove it.
        """
        hashes = {path: hashlib.sha256(content).hexdigest() for path, content in files.items()}
        body = json.dumps({**record, "files": record["files"] | hashes}).encode()
        checksum = hashlib.sha256(body).hexdigest().encode()
        atomic.write_all({self._records / f"{name}.json": checksum + b"\n" + body})
        atomic.write_all({self._folder / path: content for path, content in files.items()})

    def remove(self, name: str) -> None:
        self._remove_files(name, keep={})
        (self._records / f"{name}.json").unlink(missing_ok=True)

    def _remove_files(self, name: str, keep: Mapping[str, bytes]) -> None:
        root = self._folder.resolve()
        for relative, sha in self.read(name).get("files", {}).items():
            path = (root / relative).resolve()
            if relative not in keep and root in path.parents and file_digest(path) == sha:
                with suppress(OSError):
                    path.unlink()
                    for folder in path.parents[: len(path.relative_to(root).parts) - 1]:
                        folder.rmdir()  # refuses unless it is empty
