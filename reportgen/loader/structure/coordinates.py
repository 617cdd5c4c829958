"""The columns that may say which model, run or fold a row belongs to."""

from dataclasses import dataclass
from enum import Enum, auto

from reportgen.loader import conventions
from reportgen.loader.structure import names
from reportgen.loader.structure.codes import Levels
from reportgen.loader.structure.survey import Survey, is_an_id
from reportgen.loader.table import limits
from reportgen.loader.table.spelling import is_numeric

_FEWEST_NUMBERED_SPLITS = 3  # 0 and 1 under `split` are more likely training and test rows


class Kind(Enum):
    """In the order in which they are tried: a seed of each model's own must not hide the models."""

    MODEL = auto()
    UNKNOWN = auto()
    RUN = auto()
    MAYBE_RUN = auto()
    FOLD = auto()


@dataclass(frozen=True, eq=False)
class Coordinate:
    kind: Kind
    levels: Levels
    is_asked: bool = False

    @property
    def name(self) -> str:
        return self.levels.name

    @property
    def makes_models(self) -> bool:
        return self.kind in (Kind.MODEL, Kind.UNKNOWN)

    def label(self, row: int) -> str:
        """A bare number would not do for a model's name."""
        value = self.levels.value(row)
        is_plain = not is_numeric(value) or conventions.role_of_name(self.name) == "model"
        return value if is_plain or self.is_asked else f"{self.name}={value}"


def numbers_folds(levels: Levels) -> bool:
    """As `split` does with 0 to 4."""
    is_numbered = len(levels.values) >= _FEWEST_NUMBERED_SPLITS and names.number_runs(levels.values)
    return names.spell_folds(levels.values) or (
        is_numbered and conventions.plain_name(levels.name) == "split"
    )


def named_coordinates(survey: Survey) -> list[Coordinate]:
    """Those that an option, a name or a value such as Fold01 points to."""
    options = {"model_column": Kind.MODEL, "run": Kind.RUN, "fold": Kind.FOLD}
    asked = [
        Coordinate(k, found, True) for key, k in options.items() if (found := survey.asked(key))
    ]

    def kind_of(levels: Levels) -> Kind | None:
        name, values = levels.name, levels.values
        if names.is_named(name, "run") or names.spell_repeats(values):
            return Kind.RUN
        if names.is_named(name, "maybe-run"):
            return Kind.MAYBE_RUN if names.number_runs(values) else Kind.MODEL
        if names.is_named(name, "fold") or numbers_folds(levels):
            return Kind.FOLD if survey.table[name].kind != "fraction" else None
        return Kind.MODEL if names.is_named(name, "model") else None

    def is_proposed(name: str) -> bool:
        value = survey.first_value(name)
        is_named = names.is_named(name, "run", "maybe-run", "fold", "model", "dataset")
        return is_named or names.spell_folds(value) or names.spell_repeats(value)

    proposed = list(filter(is_proposed, survey.spare))
    survey.load(proposed)
    varying = (item for item in map(survey.levels, proposed) if item and item.codes.size > 1)
    return asked + [Coordinate(kind, levels) for levels in varying if (kind := kind_of(levels))]


def unnamed_candidates(survey: Survey, named: list[Coordinate]) -> list[str]:
    """Columns whose first rows have few values. Nothing is read."""
    taken = {item.name for item in named}

    def has_few(name: str) -> bool:
        opening = survey.opening(name)
        if not opening or opening.kind not in ("words", "whole", "fraction", "empty"):
            return False
        return opening.distinct <= min(limits.MODELS_IN_A_TABLE, len(opening) / 2)

    return [
        name
        for name in survey.spare
        if name not in taken and not (names.is_within_an_example(name) or is_an_id(name))
        if conventions.role_of_words(name) != "other" and has_few(name)
    ]


def with_unnamed(survey: Survey, named: list[Coordinate], wanted: list[str]) -> list[Coordinate]:
    """All of them, in the order to try."""
    survey.load(wanted)
    runs = [item.levels.codes for item in named if item.kind in (Kind.RUN, Kind.MAYBE_RUN)]
    plain: list[Coordinate] = []
    measured: list[Coordinate] = []
    for levels in filter(None, map(survey.levels, wanted)):
        if survey.table[levels.name].kind != "fraction":
            plain.append(Coordinate(Kind.UNKNOWN, levels))
        elif not any(map(levels.codes.decides, runs)):  # as each run's own loss would
            measured.append(Coordinate(Kind.UNKNOWN, levels))
    return sorted([*named, *plain, *measured], key=lambda item: item.kind.value)
