"""What names and values say of data sets, folds, runs and ids, as listed in `structure.toml`."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib import resources

from reportgen.loader.conventions import plain_name
from reportgen.results.data import Stage

_DATA = tomllib.loads(
    resources.files("reportgen.loader").joinpath("structure.toml").read_text("utf-8")
)
_OF_AN_ID = re.compile(r"_(id|idx|index|name|path|file|text|no|number|key)$")
_FOLD = re.compile(r"(fold|resample|bootstrap|split)_?\d+(_rep\d+)?")
_REPEAT = re.compile(r"(seed|repeat|rep)_?\d+")
_NUMBERED_RUN = re.compile(r"((seed|repeat|rep|run|trial|iter|r|s)_?)?\d+(_0)?")


def _squeezed(name: str) -> str:
    return plain_name(name).replace("_", "")


_NAMES = {kind: set(map(_squeezed, names)) for kind, names in _DATA["names"].items()}


@dataclass(frozen=True)
class SplitFlag:
    """The data sets that yes and no stand for, in a column such as is_test."""

    yes: str
    no: str
    is_doubtful: bool


def is_named(name: str, *kinds: str) -> bool:
    return any(_squeezed(name) in _NAMES[kind] for kind in kinds)


def may_mark_rows(name: str) -> bool:
    """True for a name such as split, fold or is_test."""
    kinds = ("dataset", "task", "maybe-dataset", "fold", "run", "maybe-run", "model")
    return is_named(name, *kinds) or bool(flag_named(name))


def identifies(name: str, kind: str) -> bool:
    """
    True if the name is that of an example's or a subject's id, as `kind` says.

    >>> identifies("ImagePath", "example"), identifies("image_width", "example")
    (True, False)
    """
    return is_named(name, kind) or is_named(_OF_AN_ID.sub("", plain_name(name)), kind)


def is_within_an_example(name: str) -> bool:
    """True if the name is that of a place within an example, such as a step or a frame."""
    return not set(plain_name(name).split("_")).isdisjoint(_DATA["words"]["within"])


@lru_cache(maxsize=65_536)
def flag_named(name: str) -> SplitFlag | None:
    """
    Returns the data sets that a yes-or-no column with this name would mark.

    >>> flag_named("in_test_set").yes, flag_named("isHeldOut").no, flag_named("test")
    ('test', 'train', None)
    """
    flags, whole = _DATA["flags"], _squeezed(name)
    filler = f"({'|'.join(flags['filler'])})*"
    for stage, (yes, no) in flags["stages"].items():
        if whole not in flags["never"] and re.fullmatch(f"{filler}({stage}){filler}", whole):
            return SplitFlag(yes, no, whole in map(_squeezed, flags["doubtful"]))
    return None


def stage_of(mark: str, among: Iterable[str] = ()) -> Stage | None:
    """
    Returns the stage that a data set's name shows. Training rows are never judged, so a name
    that only starts as theirs do needs another stage `among` the names beside it.

    >>> [stage_of(mark) for mark in ("Train", "test2", "external validation", "internal", "bus")]
    ['training', 'test', 'external', 'test', None]
    >>> stage_of("train_station", ["airport"]), stage_of("train_cifar", ["test_cifar"])
    (None, 'training')
    """
    plain = plain_name(re.sub(r"\d+|(?i:set\b)|(?<=[가-힣])(용|셋|세트|데이터)\b", " ", mark))
    *_, last = words = [plain, *plain.split("_")]
    stages: list[Stage] = [s for s, known in _DATA["marks"].items() if set(words) & set(known)]
    if stages[:1] != ["training"]:
        return stages[0] if stages else "test" if {"internal", "내부"} & set(words) else None
    is_plain = {plain, last} & {*_DATA["marks"]["training"], *_DATA["words"]["rows"]} or stages[1:]
    return "training" if is_plain or set(map(stage_of, among)) - {None, "training"} else None


def _all_match(pattern: re.Pattern[str], values: Sequence[str]) -> bool:
    return bool(values) and all(pattern.fullmatch(plain_name(value)) for value in values)


def are_fold_names(values: Sequence[str]) -> bool:
    """True if the values look like Fold01, Fold02 and so on."""
    return _all_match(_FOLD, values)


def are_repeat_names(values: Sequence[str]) -> bool:
    """True if the values look like Repeat1, Repeat2 and so on."""
    return _all_match(_REPEAT, values)


def are_run_numbers(values: Sequence[str]) -> bool:
    """True if the values are like 1, 2 and 3, and so are not the names of different systems."""
    return _all_match(_NUMBERED_RUN, values)
