"""Finds a zoo's models, and gives each a name and a folder of its own."""

import glob
import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from reportgen.errors import InputError, listed, option, quoted, readable
from reportgen.inputs.config import CONFIG_NAME, read_settings
from reportgen.inputs.settings import OPTIONS, Settings

_DATA_FILE = re.compile(
    r"(?P<stem>[^.~].*?)\.(csv|tsv|txt|parquet|pq|arrow|feather|json|jsonl|ndjson|xlsx|npy|npz)"
    r"(\.gz|\.bz2|\.xz|\.zst)?",
    re.IGNORECASE | re.DOTALL,
)
_NOT_DATA = {"readme", "license", "requirements", "config", "report", "zoo", "leaderboard"}
_KEYS_OF_A_MODEL = {"card", *(key for key, item in OPTIONS.items() if item.scope == "model")}
_RESERVED = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")  # on Windows


@dataclass(frozen=True)
class Entry:
    """A model's file and settings; or, with no file, why it cannot be read."""

    name: str
    folder: str
    file: Path | None
    settings: Settings
    problem: str = ""


def _stem(path: Path) -> str | None:
    match = _DATA_FILE.fullmatch(path.name)
    return match["stem"] if match and match["stem"].lower() not in _NOT_DATA else None


def shared_labels(root: Path) -> Path | None:
    found = [path for path in root.iterdir() if _stem(path) == "labels"]
    return found[0] if len(found) == 1 else None


def discover(root: Path, settings: Settings, warn: Callable[[str], None]) -> list[Entry]:
    output = Path(settings.output).resolve()
    apart = {
        output,
        *(
            Path(str(path)).resolve()
            for path in filter(None, [settings.labels, settings.templates])
        ),
    }

    def is_wanted(path: Path) -> bool:
        return not apart & {path.resolve(), *path.resolve().parents}

    found = _listed(root, settings.models) if settings.models else _contents(root, is_wanted, warn)
    paths = sorted({path for path in found if is_wanted(path)})
    if not paths:
        raise InputError(
            f"{root} holds no predictions. Give each model a file, or a folder with one."
        )
    names = _names(paths, root)
    folders = _folders(names)
    shared = Counter(path.parent for path in paths)
    return [
        _entry(name, folder, path, path.parent != root and shared[path.parent] == 1, settings)
        for name, folder, path in zip(names, folders, paths, strict=True)
    ]


def _listed(root: Path, patterns: Sequence[str]) -> Iterator[Path]:
    for pattern in patterns:
        # Path.glob would refuse an absolute pattern.
        found = glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207
        found = [pattern] if (root / pattern).exists() else found
        if not found:
            raise InputError(
                f"Nothing in {root} matches {quoted(pattern)}. Check {option('models')}."
            )
        yield from (root / name for name in found)


def _contents(
    root: Path, is_wanted: Callable[[Path], bool], warn: Callable[[str], None]
) -> Iterator[Path]:
    for path in root.iterdir():
        if not path.is_dir():
            yield from [path] if _stem(path) else []
        elif (
            path.name.startswith((".", "__"))
            or (path / ".reportgen").exists()
            or not is_wanted(path)
        ):
            continue
        elif _data_files(path) or (path / CONFIG_NAME).exists():
            yield path
        else:
            warn(f"{quoted(path.name)} holds no predictions file, and is left out.")


def _data_files(folder: Path) -> list[Path]:
    files = sorted(path for path in folder.glob("*") if _stem(path) and not path.is_dir())
    return [path for path in files if "pred" in path.name.lower()] or files


def _names(paths: Sequence[Path], root: Path) -> list[str]:
    """The stem, or else the folder, or else the whole path: the first that is no other model's."""

    def choices(path: Path) -> tuple[str, ...]:
        inside = path.is_relative_to(root)
        whole = path.relative_to(root).as_posix() if inside else "/".join(path.parts[-3:])
        stem = path.name if path.is_dir() else _stem(path) or path.stem
        texts = (stem, whole if path.parent == root else path.parent.name, whole)
        return tuple(unicodedata.normalize("NFC", readable(text)) for text in texts)

    options = [choices(path) for path in paths]
    names = [texts[0] for texts in options]
    for level in (1, 2):
        uses = Counter(names)
        names = [
            texts[level] if uses[name] > 1 else name
            for name, texts in zip(names, options, strict=True)
        ]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Several models would be called {listed(repeated)}. Rename them.")
    return names


def _folders(names: Sequence[str]) -> list[str]:
    """Names that are odd, or alike but for case, end in a hash. All stay inside the output."""
    uses = Counter(name.casefold() for name in names)

    def folder(name: str) -> str:
        safe = re.sub(r"[^\w.-]+", "_", name)[:60].strip(".")
        if safe == name and uses[name.casefold()] == 1 and not _RESERVED.fullmatch(name):
            return name
        return f"{safe.replace('.', '_')}+{hashlib.sha256(name.encode()).hexdigest()[:10]}"

    return [folder(name) for name in names]


def _entry(name: str, folder: str, path: Path, has_own_folder: bool, shared: Settings) -> Entry:
    files = _data_files(path) if path.is_dir() else [path]
    config = (path if path.is_dir() else path.parent) / CONFIG_NAME
    try:
        if len(files) != 1:
            held = f"holds {listed(file.name for file in files)}" if files else "has no data file"
            raise InputError(f"Its folder {held}. Call the one with predictions predictions.csv.")
        if not ((path.is_dir() or has_own_folder) and config.exists()):
            return Entry(name, folder, files[0], shared)
        of_model = read_settings({}, config)
        if others := sorted(of_model.model_fields_set - _KEYS_OF_A_MODEL):
            raise InputError(
                f"{CONFIG_NAME} sets {listed(others)}, which is for the zoo's own config."
            )
    except InputError as error:
        return Entry(name, folder, None, shared, str(error).replace(str(config), CONFIG_NAME))
    changes = {key: getattr(of_model, key) for key in of_model.model_fields_set}
    changes["card"] = shared.card.model_copy(update=of_model.card.model_dump(exclude_defaults=True))
    return Entry(name, folder, files[0], shared.model_copy(update=changes))
