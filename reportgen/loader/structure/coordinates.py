"""The columns that may say which model, run or fold a row belongs to."""

from dataclasses import dataclass
from enum import IntEnum, auto

from reportgen.loader.conventions import plain_name, role_of_name, role_of_words
from reportgen.loader.profiles.columns import Profile, read_all
from reportgen.loader.structure import names
from reportgen.loader.structure.survey import FileSurvey, first_text, has_few_values
from reportgen.loader.table import limits
from reportgen.loader.table.codes import Codes, ColumnLevels
from reportgen.loader.table.spelling import is_numeric

_FEWEST_NUMBERED_SPLITS = 3  # 0 and 1 under `split` are more likely training and test rows


class RowAxis(IntEnum):
    """What a column tells apart. Models are tried first, so that their seeds do not hide them."""

    MODEL = auto()
    UNKNOWN = auto()
    RUN = auto()
    MAYBE_RUN = auto()
    FOLD = auto()


@dataclass(frozen=True, eq=False)
class AxisColumn:
    kind: RowAxis
    levels: ColumnLevels
    is_asked: bool = False

    @property
    def name(self) -> str:
        return self.levels.name

    @property
    def codes(self) -> Codes:
        return self.levels.codes

    @property
    def makes_models(self) -> bool:
        return self.kind in (RowAxis.MODEL, RowAxis.UNKNOWN)

    @property
    def is_called_model(self) -> bool:
        return role_of_name(self.name) == "model"

    def label(self, row: int) -> str:
        """Returns the name of the row's model. A bare number gets its column's name too."""
        value = self.levels.value(row)
        is_plain = not is_numeric(value) or self.is_called_model or self.is_asked
        return value if is_plain else f"{self.name}={value}"


def holds_fold_numbers(levels: ColumnLevels) -> bool:
    """True for values such as Fold01, and for 0 to 4 under the name `split`."""
    is_numbered = len(levels.values) >= _FEWEST_NUMBERED_SPLITS and names.are_run_numbers(
        levels.values
    )
    return names.are_fold_names(levels.values) or (
        is_numbered and plain_name(levels.name) == "split"
    )


def named_axes(survey: FileSurvey) -> list[AxisColumn]:
    """Returns the columns that an option, a name or a value such as Fold01 points to."""

    def is_proposed(column: Profile) -> bool:
        value = first_text(column)
        is_named = names.is_named(column.name, "run", "maybe-run", "fold", "model", "dataset")
        return is_named or names.are_fold_names(value) or names.are_repeat_names(value)

    def kind_of(column: Profile) -> RowAxis | None:
        name, values = column.name, column.levels.values
        if names.is_named(name, "run") or names.are_repeat_names(values):
            return RowAxis.RUN
        if names.is_named(name, "maybe-run"):
            return RowAxis.MAYBE_RUN if names.are_run_numbers(values) else RowAxis.MODEL
        if names.is_named(name, "fold") or holds_fold_numbers(column.levels):
            return RowAxis.FOLD if column.kind != "fraction" else None
        return RowAxis.MODEL if names.is_named(name, "model") else None

    options = {"model_column": RowAxis.MODEL, "run": RowAxis.RUN, "fold": RowAxis.FOLD}
    asked = [AxisColumn(k, own, True) for key, k in options.items() if (own := survey.asked(key))]
    proposed = filter(has_few_values, read_all(filter(is_proposed, survey.spare)))
    varying = (column for column in proposed if column.levels.codes.size > 1)
    return asked + [AxisColumn(kind, c.levels) for c in varying if (kind := kind_of(c))]


def unnamed_candidates(survey: FileSurvey, named: list[AxisColumn]) -> list[Profile]:
    """Returns the other columns whose first rows have few values. Nothing is read."""
    taken = {item.name for item in named}
    return [
        column
        for column in survey.spare
        if column.name not in taken and not names.is_within_an_example(column.name)
        if column.any_role != "id" and role_of_words(column.name) != "other"
        if (opening := column.opening) and opening.kind not in ("vector", "list")
        if opening.distinct <= min(limits.MODELS_IN_A_TABLE, len(opening) / 2)
    ]


def with_unnamed(named: list[AxisColumn], unnamed: list[Profile]) -> list[AxisColumn]:
    """Returns both kinds, in the order to try. A measure such as each run's loss is left out."""
    runs = [item.codes for item in named if item.kind in (RowAxis.RUN, RowAxis.MAYBE_RUN)]
    columns = sorted(filter(has_few_values, read_all(unnamed)), key=lambda c: c.kind == "fraction")
    kept = (
        c for c in columns if c.kind != "fraction" or not any(map(c.levels.codes.determines, runs))
    )
    return sorted(
        [*named, *(AxisColumn(RowAxis.UNKNOWN, c.levels) for c in kept)], key=lambda c: c.kind
    )
