"""Finds a zoo's models, and gives each a name and a folder of its own."""

import glob
import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from reportgen.errors import InputError, listed, option, options_as_flags, quoted, readable
from reportgen.inputs.config import CONFIG_NAME, read_settings
from reportgen.inputs.model_files import ModelFile
from reportgen.inputs.settings import OPTIONS, Settings
from reportgen.loader.formats.shards import is_surely_a_shard, shard_named, shards_in
from reportgen.zoo import hints, patterns
from reportgen.zoo.patterns import PathFields, Pattern

_DATA_FILE = re.compile(
    r"(?P<stem>[^.~].*?)\.(csv|tsv|txt|parquet|pq|arrow|feather|json|jsonl|ndjson|xlsx|npy|npz)"
    r"(\.gz|\.bz2|\.xz|\.zst)?",
    re.IGNORECASE | re.DOTALL,
)
_NOT_DATA = {"readme", "license", "requirements", "config", "report", "zoo", "leaderboard"}
_KEYS_OF_A_MODEL = {"card", *(key for key, item in OPTIONS.items() if item.scope == "model")}
_RESERVED = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")  # on Windows
_MOST_PATHS_FOR_A_HINT = 20_000  # paths to look through, since the folder may hold anything


@dataclass(frozen=True)
class DiscoveredModel:
    """A model's files and settings; or, with no files, why it cannot be read."""

    name: str
    folder: str
    files: tuple[ModelFile, ...]
    settings: Settings
    problem: str = ""


def _data_stem(path: Path) -> str | None:
    match = _DATA_FILE.fullmatch(path.name)
    return match["stem"] if match and match["stem"].lower() not in _NOT_DATA else None


def shared_labels(root: Path) -> Path | None:
    found = [path for path in root.iterdir() if _data_stem(path) == "labels"]
    return found[0] if len(found) == 1 else None


def _path_filter(settings: Settings) -> Callable[[Path], bool]:
    others = (settings.output, settings.labels, settings.templates, settings.facts)
    apart = {Path(path).resolve() for path in others if isinstance(path, str)}
    return lambda path: not apart & {path.resolve(), *path.resolve().parents}


def discover(root: Path, settings: Settings, warn: Callable[[str], None]) -> list[DiscoveredModel]:
    """
    Returns the models under `root`, as `settings.models` lists them or else as it is laid out.
    """
    is_wanted = _path_filter(settings)
    with_fields = [text for text in settings.models if patterns.has_fields(text, root)]
    tree = _files_by_pattern(root, with_fields, is_wanted, warn)
    in_tree = {path for files in tree.values() for path in files}
    globs = [text for text in settings.models if text not in with_fields]
    found = (
        _files_by_glob(root, globs) if settings.models else _files_by_layout(root, is_wanted, warn)
    )
    paths = sorted({path for path in found if is_wanted(path)} - in_tree)
    if not paths and not tree:
        remedy = hint(root, settings, [], {}) or "Give each model a file, or a folder with one."
        raise InputError(f"{root} holds no predictions. {remedy}")
    if not settings.models:
        _refuse_loose_shards(paths)
    names = [*_names(paths, root), *tree]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Several models would be called {listed(repeated)}. Rename them.")
    shared = Counter(path.parent for path in paths)
    alone = {folder for folder, count in shared.items() if count == 1 and folder != root}
    homes = [p if p.is_dir() else p.parent if p.parent in alone else None for p in paths]
    files = [*({path: PathFields("")} for path in paths), *tree.values()]
    described = zip(
        names, _folders(names), files, [*homes, *_config_folders(tree, root)], strict=True
    )
    return [_with_own_config(*model, settings) for model in described]


def hint(
    root: Path, settings: Settings, entries: Sequence[DiscoveredModel], rows: Mapping[Path, str]
) -> str | None:
    """
    Returns a pattern to suggest for a tree of data sets or seeds that was not read as one. `rows`
    holds the files' fingerprints.
    """
    if any(patterns.has_fields(text, root) for text in settings.models):
        return None
    root, is_wanted = root.absolute(), _path_filter(settings)
    paths = [Path(str(file.source)).absolute() for entry in entries for file in entry.files]
    if not settings.models and 2 * len(paths) <= len(entries):
        everything = islice(root.rglob("*"), _MOST_PATHS_FOR_A_HINT)
        paths = [p for p in everything if _data_stem(p) and p.parent != root and is_wanted(p)]
        paths = [path.parent if is_surely_a_shard(path.name) else path for path in paths]
    inside = (path for path in paths if path.is_relative_to(root))
    named = {path.relative_to(root).as_posix(): rows.get(path) for path in inside}
    return hints.advice({name: seen for name, seen in named.items() if "/." not in f"/{name}"})


def _files_by_pattern(
    root: Path, texts: Sequence[str], is_wanted: Callable[[Path], bool], warn: Callable[[str], None]
) -> dict[str, dict[Path, PathFields]]:
    """
    Returns each model's files. A file that fits several patterns takes the one with most fields.
    """
    found: dict[Path, PathFields] = {}
    beside: set[Path] = set()
    for pattern in sorted(map(Pattern, texts), key=lambda pattern: -len(pattern.fields)):
        names = [
            name
            for name in _glob(root, pattern.glob)
            if is_wanted(root / name) and (pattern.has_suffix or _holds_data(root / name))
        ]
        if not (read := pattern.read(names)):
            raise _no_match(root, pattern.text)
        found = {root / name: fields for name, fields in read.items()} | found
        if "{model}" in pattern.text.rpartition("/")[0]:
            beside |= {root / name for name in _glob(root, pattern.glob.rpartition("/")[0])}
    for folder in sorted(beside - {path.parent for path in found}):
        if is_wanted(folder) and _data_files(folder):
            warn(f"No file in {quoted(folder)} fits {option('models')}, so it is left out.")
    tree: dict[str, dict[Path, PathFields]] = defaultdict(dict)
    for path, fields in sorted(found.items()):
        tree[fields.model or readable(root.resolve().name)][path] = fields
    return dict(sorted(tree.items()))


def _holds_data(path: Path) -> bool:
    return bool(_data_files(path) if path.is_dir() else _data_stem(path))


def _config_folders(
    tree: Mapping[str, Mapping[Path, PathFields]], root: Path
) -> Iterator[Path | None]:
    """Yields for each model the folder with a config that holds all its files and no other's."""
    above = {name: [{path, *path.parents} for path in files] for name, files in tree.items()}
    owners = Counter(folder for chains in above.values() for folder in set().union(*chains))
    for chains in above.values():
        own = (f for f in set.intersection(*chains) if owners[f] == 1 and root in f.parents)
        yield max((folder for folder in own if (folder / CONFIG_NAME).is_file()), default=None)


def _glob(root: Path, pattern: str) -> list[str]:
    # Path.glob would refuse an absolute pattern.
    return glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207


def _no_match(root: Path, pattern: str) -> InputError:
    return InputError(f"Nothing in {root} matches {quoted(pattern)}. Check {option('models')}.")


def _files_by_glob(root: Path, globs: Sequence[str]) -> Iterator[Path]:
    for pattern in globs:
        if not (found := [pattern] if (root / pattern).exists() else _glob(root, pattern)):
            raise _no_match(root, pattern)
        yield from (root / name for name in found)


def _files_by_layout(
    root: Path, is_wanted: Callable[[Path], bool], warn: Callable[[str], None]
) -> Iterator[Path]:
    for path in root.iterdir():
        if not path.is_dir():
            yield from [path] if _data_stem(path) else []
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
    """Returns the files that may hold its predictions, or itself if it is one table in parts."""
    files = sorted(path for path in folder.glob("*") if _data_stem(path) and not path.is_dir())
    files = [path for path in files if "pred" in path.name.lower()] or files
    is_whole = len(files) == 1 and not _is_one_of_many_shards(files[0])
    return [folder] if not is_whole and shards_in(folder) else files


def _is_one_of_many_shards(path: Path) -> bool:
    shard = shard_named(path.name)
    return bool(shard and (shard.at or (shard.of or 1) > 1))


def _refuse_loose_shards(paths: Sequence[Path]) -> None:
    """Raises if a table's parts lie loose in the zoo, where each would be ranked as a model."""
    loose = (path for path in paths if is_surely_a_shard(path.name) and path.is_file())
    shards = {path: shard for path in loose if (shard := shard_named(path.name))}
    tables = Counter((path.parent, shard.table) for path, shard in shards.items())
    for path, shard in shards.items():
        if tables[path.parent, shard.table] > 1 or _is_one_of_many_shards(path):
            raise InputError(
                f"{path} is one part of a table, and no model. Give each model's parts a folder "
                f"of their own within the zoo's. If it is a model, list it with {option('models')}."
            )


def _names(paths: Sequence[Path], root: Path) -> list[str]:
    """Returns each model's name: the first of its stem, its folder and its path that is unique."""

    def choices(path: Path) -> tuple[str, ...]:
        inside = path.is_relative_to(root)
        whole = path.relative_to(root).as_posix() if inside else "/".join(path.parts[-3:])
        stem = path.name if path.is_dir() else _data_stem(path) or path.stem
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
    return names


def _folders(names: Sequence[str]) -> list[str]:
    """
    Returns a safe folder for each name. One that is odd, or like another but for case, gets a hash.
    """
    uses = Counter(name.casefold() for name in names)

    def folder(name: str) -> str:
        safe = re.sub(r"[^\w.-]+", "_", name)[:60].strip(".")
        if safe == name and uses[name.casefold()] == 1 and not _RESERVED.fullmatch(name):
            return name
        return f"{safe.replace('.', '_')}+{hashlib.sha256(name.encode()).hexdigest()[:10]}"

    return [folder(name) for name in names]


def _model_files(name: str, paths: Mapping[Path, PathFields]) -> tuple[ModelFile, ...]:
    seen: dict[PathFields, Path] = {}
    found = []
    for path, fields in paths.items():
        files = _data_files(path) if path.is_dir() else [path]
        if len(files) != 1 or (path.is_dir() and _is_one_of_many_shards(files[0])):
            held = f"holds {listed(file.name for file in files)}" if files else "has no data file"
            raise InputError(
                f"Its folder {held}. Call the one with predictions predictions.csv, or keep only "
                "a table's parts there."
            )
        if (other := seen.setdefault(fields, path)) != path:
            both = listed("/".join(item.parts[-2:]) for item in (other, path))
            raise InputError(
                f"Two of its files, {both}, are the same data set and run. Remove one, or add "
                f"{{dataset}} or {{run}} to {option('models')}."
            )
        found.append(ModelFile(name, str(files[0]), fields.dataset, fields.run))
    return tuple(found)


def _with_own_config(
    name: str, folder: str, paths: Mapping[Path, PathFields], home: Path | None, shared: Settings
) -> DiscoveredModel:
    config = (home or Path()) / CONFIG_NAME
    try:
        with options_as_flags():  # the site reads the same, whoever built it
            files = _model_files(name, paths)
        if not (home and config.exists()):
            return DiscoveredModel(name, folder, files, shared)
        of_model = read_settings({}, config)
        if others := sorted(of_model.model_fields_set - _KEYS_OF_A_MODEL):
            raise InputError(
                f"{CONFIG_NAME} sets {listed(others)}, which is for the zoo's own config."
            )
    except InputError as error:
        return DiscoveredModel(
            name, folder, (), shared, str(error).replace(str(config), CONFIG_NAME)
        )
    changes = {key: getattr(of_model, key) for key in of_model.model_fields_set}
    changes["card"] = shared.card.filled_in(of_model.card)
    return DiscoveredModel(name, folder, files, shared.model_copy(update=changes))
