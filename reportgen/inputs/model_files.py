"""Which file holds which model's predictions, on which data set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from reportgen.errors import InputError, listed, option, quoted
from reportgen.inputs.declaration import InMemory
from reportgen.inputs.model_names import name_models, split_name

_UNNAMED_MODEL, _UNNAMED_DATASET = "model", "main"


@dataclass(frozen=True)
class ModelFile:
    model: str
    source: str | InMemory
    dataset: str | None = None
    run: str | None = None
    is_baseline: bool = False  # it goes with whichever data sets it has rows of


def model_files(
    sources: Mapping[str, str | InMemory], datasets: Sequence[str | InMemory]
) -> list[ModelFile]:
    """
    Returns each model's file on each data set. `sources` are the first data set, if there are any.
    Each other has a file for each model, in the same order.

    >>> [(f.dataset, f.model) for f in model_files({}, ["new=e.csv", "old.csv"])]
    [('new', 'model'), ('old', 'model')]
    """
    if not datasets:
        if not sources:
            raise InputError(
                f"Give a predictions file, or several data sets with {option('dataset')}."
            )
        return [ModelFile(name, source) for name, source in sources.items()]
    by_name: dict[str, list[tuple[str | None, str | InMemory]]] = {}
    if sources:
        (first, *others) = sources.values()
        name = _UNNAMED_DATASET if others or isinstance(first, InMemory) else _stem(first)
        by_name[name] = list(sources.items())
    for item in datasets:
        if isinstance(item, InMemory):
            if not isinstance(file := item.value, ModelFile):
                raise InputError(f"{option('dataset')} needs names: give {{name: path or frame}}.")
            by_name.setdefault(file.dataset or "", []).append((file.model or None, file.source))
        else:
            given, path = split_name(item)
            by_name.setdefault(given or _stem(path), []).append((None, path))
    models = _model_names(next(iter(by_name.values())))
    files = []
    for name, members in by_name.items():
        named = {model: source for model, source in members if model in models}
        if len(members) != len(models):
            raise InputError(
                f"The data set {quoted(name)} has {len(members)} files, but the first has "
                f"{len(models)}: {listed(models)}. Give {option('dataset')} one for each model, in "
                "the same order."
            )
        ordered = (
            [named[m] for m in models] if len(named) == len(models) else [s for _, s in members]
        )
        files += [ModelFile(m, source, name) for m, source in zip(models, ordered, strict=True)]
    return files


def _stem(path: str) -> str:
    return next(iter(name_models([path])))


def _model_names(members: Sequence[tuple[str | None, str | InMemory]]) -> list[str]:
    if all(name for name, _ in members):
        return [name or "" for name, _ in members]
    if len(members) == 1:
        return [_UNNAMED_MODEL]
    return list(name_models([str(source) for _, source in members]))
