"""Which of a file's other columns are searched for weak subgroups, and why the rest are not."""

from collections import defaultdict
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.errors import InputError, listed, option
from reportgen.loader import conventions
from reportgen.loader.profiles.evidence import is_recoding
from reportgen.loader.rows import subgroups
from reportgen.loader.rows.joined import Joined
from reportgen.loader.rows.leaks import LeakedColumnDetector, holds_class_names
from reportgen.loader.table import limits
from reportgen.loader.table.codes import ColumnLevels
from reportgen.loader.table.column import InputColumn
from reportgen.loader.table.numbers import share_matching
from reportgen.loader.table.table import InputTable, is_unnamed
from reportgen.predictions import Feature, Features, Floats, Ints, Predictions
from reportgen.results.parts import PassedOver

_DESCRIBING = ("slice", "sensitive", "cost_fp", "cost_fn")
_MOST_CATEGORIES = 50  # the commonest; a rarer one seldom has the rows to show anything
_LONGEST_CATEGORY = 60  # characters
_FEWEST_FOR_AN_ID = 100  # in fewer rows, amounts and ages may well have no repeats
_SAMPLED_TEXTS = 5_000
_DATE = r"^\d{1,4}[-/.년] ?\d{1,2}[-/.월] ?\d{1,4}|^\d{4}-\d\d$"
_MENTIONED, _GLANCED_AT = 3, 20  # columns, for a hint that must cost next to nothing


def searchable(joined: Joined, predictions: Predictions) -> tuple[str, ...]:
    """Returns a few columns that a search could use, going by their names and first rows."""

    def is_searchable(name: str, table: InputTable) -> bool:
        is_named = table.has_header and not is_unnamed(name)
        if not is_named or name == predictions.group_column or _excluded_by_name(name):
            return False
        with suppress(InputError):
            opening = table.opening(name)
            return not (
                _excluded_by_values(opening, len(opening))
                or holds_class_names(opening, predictions)
                or (opening.kind != "fraction" and opening.is_unique)
                or _recodes_truth(opening, joined.truth.first)
            )
        return False

    spare = islice(joined.spare(()).items(), _GLANCED_AT)
    return tuple(islice((n for n, part in spare if is_searchable(n, part.table)), _MENTIONED))


def _recodes_truth(opening: InputColumn, truth: InputColumn) -> bool:
    """True if its first rows are the truth's under other names."""
    is_beside = opening.source == truth.source and truth.origin is None
    return is_beside and is_recoding(opening.codes, truth.codes[: len(opening)])


def find_features(joined: Joined, kept: Ints | None, predictions: Predictions) -> Features:
    """Returns the columns to search. One named as a slice or as sensitive is always among them."""
    first = joined.parts[0]
    spare = joined.spare(_DESCRIBING)
    named = subgroups.grouping_columns(joined.plan.settings, joined.known_names)
    vouched = {part.table.find(name) or name for part in joined.parts for name in named}
    passed_over: dict[str, PassedOver] = {}
    by_table: dict[InputTable, list[str]] = defaultdict(list)
    for name, part in spare.items():
        is_index = name == part.table.names[0] and is_unnamed(name) and part.table.has_header
        if name in vouched or not (is_index or conventions.role_of_name(name) == "index"):
            reason = "id" if name == predictions.group_column else _excluded_by_name(name)
            if reason and name not in vouched:
                passed_over[name] = reason
            else:
                by_table[part.table].append(name)
    wanted = sum(map(len, by_table.values())) + len(first.table.slices)
    limits.check_count(first.table.name, wanted, limits.SEARCHED_COLUMNS, "columns to search")
    columns = [first.table.slice(n).take(first.rows) for n in first.table.slices]
    for table, names in by_table.items():
        columns += [c.take(spare[c.name].rows) for c in table.load(names)]
    detector, searched = LeakedColumnDetector(predictions), dict[str, Feature]()
    for whole in columns:
        column, is_vouched = whole.take(kept), whole.name in vouched
        if reason := None if is_vouched else _excluded_by_values(column, predictions.rows):
            passed_over[column.name] = reason
            continue
        feature = _feature(column, predictions.counts)
        if is_vouched or not detector.is_leaked(column, feature):
            searched[column.name] = feature
        else:
            passed_over[column.name] = "output"
    if not searched:
        others = f" {listed(passed_over)} hold ids, text, dates or outputs." * bool(passed_over)
        raise InputError(
            f"{option('discover')} has no column to search in {first.table.name}.{others} Save "
            "columns that describe the examples beside the predictions, or leave the option out."
        )
    return Features(tuple(searched.values()), passed_over)


def _excluded_by_name(name: str) -> PassedOver | None:
    """Returns why its name rules a column out. credit_score and weight are left to their values."""
    exact, worded = conventions.role_of_name(name), conventions.role_of_words(name)
    if (exact or worded) in ("id", "index"):
        return "id"
    is_output = exact in ("truth", "truth-or-flag", *conventions.OUTPUT_ROLES) or (
        not exact and worded in ("truth", "pred", "probability", "logit")
    )
    return "output" if is_output or (exact == "other" and "weight" not in name.lower()) else None


def _excluded_by_values(column: InputColumn, rows: int) -> PassedOver | None:
    if pa.types.is_temporal(column.data.type):
        return "date"
    if column.kind in ("vector", "list"):
        return "text"
    if column.kind == "fraction":
        return None
    if column.kind == "empty" or column.distinct + bool(column.data.null_count) < 2:
        return "constant"
    if column.kind == "whole":
        return "id" if rows >= _FEWEST_FOR_AN_ID and column.distinct == rows else None
    texts = column.texts[:_SAMPLED_TEXTS]
    if share_matching(texts, _DATE) > 0.5:
        return "date"
    if pc.mean(pc.utf8_length(texts)).as_py() > _LONGEST_CATEGORY:
        return "text"
    if 2 * column.distinct > rows or column.distinct > limits.SPELLINGS:
        return "text" if share_matching(texts, " ") else "id"
    return None


def _feature(column: InputColumn, rows_of_line: Floats | None) -> Feature:
    is_a_number = column.kind == "fraction" or (column.kind == "whole" and column.distinct > 2)
    if is_a_number and conventions.role_of(column.name) != "id":
        with suppress(InputError):  # 1,000 and 2,500 could be either kind of number
            return Feature(column.name, column.numbers_or_nan)
    levels = ColumnLevels.of(column)
    names, codes = levels.values, levels.codes.of_row
    counts = np.bincount(codes, rows_of_line, len(names))
    common = np.sort(np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES])
    common = common[counts[common] > 0]
    renumbered = np.full(len(names), -1, dtype=np.int8)
    renumbered[common] = np.arange(len(common))
    return Feature(column.name, renumbered[codes], tuple(names[at] for at in common))
