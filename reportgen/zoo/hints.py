"""Guesses the pattern of a tree of data sets and seeds. It is only ever offered, never applied."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from reportgen.errors import option
from reportgen.zoo.patterns import PathFields, Pattern

_RUN = re.compile(r"(?i)(?<![a-z])((?:seed|run|rep|repeat|trial|시드)[_=-]?)\d+")
_FULL_ENOUGH = 0.75  # of the grid; a tree may lack a few files
_DIVIDERS = "_-."


def advice(rows: Mapping[str, str | None]) -> str | None:
    """
    Returns a sentence that offers a pattern, if the paths form a grid. `rows` holds each file's
    path, with its fingerprint if it has been read.
    """
    is_one_dataset = len(set(rows.values())) == 1 and all(rows.values())
    for text in _candidates(list(rows)):
        if is_one_dataset and "{dataset}" in text:
            continue  # so that a plain zoo's rerun stays quick
        read = Pattern(text).read(list(rows))
        if len(read) == len(rows) and _is_a_grid(read, rows):
            counts = (len(set(values)) for values in zip(*read.values(), strict=True))
            models, datasets, runs = counts
            parts = [f"{models:,} model{'s' * (models > 1)}"]
            parts += [f"on {datasets:,} data sets"] * (datasets > 1)
            parts += [f"with {runs:,} runs"] * (runs > 1)
            return (
                f"These {len(rows):,} files look like {' '.join(parts)}. To read them so, add "
                f"{option('models', text)}."
            )
    return None


def _candidates(names: Sequence[str]) -> Iterator[str]:
    if len(names) < 2 or any(re.search(r"[{}*?\[]", name) for name in names):
        return
    paths = [_RUN.sub(r"\1{run}", name).split("/") for name in names]
    if len({len(parts) for parts in paths}) > 1:
        return
    shape = "/".join(_shape(set(texts)) for texts in zip(*paths, strict=True))
    choices: dict[int, list[tuple[str, ...]]] = {
        0: [()],
        1: [
            ("{model}",),
            ("{dataset}",),
            *((f"{{model}}{mark}{{dataset}}",) for mark in _DIVIDERS),
            *((f"{{dataset}}{mark}{{model}}",) for mark in _DIVIDERS),
        ],
        2: [("{model}", "{dataset}"), ("{dataset}", "{model}")],
    }
    for fields in choices.get(shape.count("*"), []):
        text = shape
        for field in fields:
            text = text.replace("*", field, 1)
        # Models on different rows are no data sets of one model, unless they have seeds.
        if "{run}" in text or ("{model}" in text and "{dataset}" in text):
            yield text


def _shape(texts: set[str]) -> str:
    """
    Returns the whole words that the texts all start and end with, around a star.

    >>> _shape({"pred_test_seed{run}.csv", "pred_tourist_seed{run}.csv"})
    'pred_*_seed{run}.csv'
    """
    if len(texts) == 1:
        return next(iter(texts))
    words = [re.split(f"([{re.escape(_DIVIDERS)}=])", text) for text in texts]
    start = _shared_start([own[:-1] for own in words])
    end = _shared_start([own[: len(start) : -1] for own in words])[::-1]
    return f"{''.join(start)}*{''.join(end)}"


def _shared_start(lists: Sequence[Sequence[str]]) -> list[str]:
    return [row[0] for row in takewhile(lambda row: len(set(row)) == 1, zip(*lists, strict=False))]


def _is_a_grid(read: Mapping[str, PathFields], rows: Mapping[str, str | None]) -> bool:
    models, datasets, runs = (set(values) for values in zip(*read.values(), strict=True))
    is_full = len(set(read.values())) >= _FULL_ENOUGH * len(models) * len(datasets) * len(runs)
    # Each data set has rows of its own.
    seen = {(read[name].dataset, fingerprint) for name, fingerprint in rows.items() if fingerprint}
    is_consistent = len(seen) == len({name for name, _ in seen}) == len({f for _, f in seen})
    return is_full and is_consistent and len(datasets) * len(runs) > 1
