"""Divides a table's rows into models, runs, folds and groups, given what explains its repeats."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from reportgen.errors import InputError, option, quoted
from reportgen.loader.conventions import plain_name
from reportgen.loader.plan import FilePlan, RepeatedExamples, RowBlock
from reportgen.loader.rows.ids import id_names
from reportgen.loader.structure.coordinates import AxisColumn, RowAxis, named_axes
from reportgen.loader.structure.repeats import Repetition, explain_repeats
from reportgen.loader.structure.survey import FileSurvey, IdClue
from reportgen.loader.table import limits
from reportgen.loader.table.codes import Codes, ColumnLevels
from reportgen.predictions import Ints
from reportgen.results.data import ColumnUse, Note, remark, warning
from reportgen.results.parts import MISSING

_SHARE_THAT_MATTERS = 0.05  # of rows that repeat a text or a file; fewer move no interval much
# A column such as `key` or `file` with few values and many rows for each describes the examples.
_MANY_GROUPS, _SMALL_GROUP = 30, 10
_FEWEST_IN_A_FOLD = 2  # on average; leaving one out gives no fold a value of its own
_FEWEST_LEFT_OUT = 10  # rows, for a fold of each to be leave-one-out and no accident


def plan_rows(survey: FileSurvey) -> FilePlan | ColumnLevels:
    """Returns what the table's rows are, or the column that shows it to hold several data sets."""
    settings, named = survey.settings, named_axes(survey)
    if is_counted := bool(settings.count and not settings.id):  # a line is then no example
        _refuse_counted_copies(named, survey)
    found = (
        Repetition()
        if is_counted or (settings.flat and not named)
        else explain_repeats(survey, named)
    )
    if isinstance(found, ColumnLevels):
        return found
    found = replace(found, columns=_with_named_columns(found, named, survey))
    for item in found.columns:  # a tuning parameter may be empty for some models
        if item.kind != RowAxis.UNKNOWN and item.levels.values[-1] == MISSING:
            what, row = "model's name" if item.makes_models else "run", item.codes.first_rows[-1]
            raise survey.table[item.name].error(f"the {what} is missing. Fill it in.", row)
    folds, doubts = _folds(found, named, survey)
    models = [item for item in found.columns if item.makes_models]
    runs = [item for item in found.columns if not item.makes_models]
    blocks, is_lined_up = _blocks(found, models, runs, survey)
    by_role = {"model": models, "run": runs, "fold": [folds] if folds else []}
    hidden = {item.name for own in by_role.values() for item in own} - {*survey.columns.described}
    return FilePlan(
        survey.table.select(None, hidden) if hidden else survey.table,
        tuple(replace(b, run=", ".join(filter(None, (survey.run, b.run))) or None) for b in blocks),
        found.examples.name if found.examples and not is_lined_up else None,
        is_lined_up,
        runs[0].name if runs else None,
        folds.levels.partition if folds else None,
        _unexplained_repeats(found, survey),
        tuple(_use(role, items) for role, items in by_role.items() if items),
        (*_notes(found, blocks, models, runs, folds), *doubts),
    )


def _use(role: str, columns: Sequence[AxisColumn]) -> ColumnUse:
    first = columns[0]
    reason = "option" if first.is_asked else "repeats" if first.kind == RowAxis.UNKNOWN else "name"
    return ColumnUse(columns=tuple(item.name for item in columns), role=role, reason=reason)


def _refuse_counted_copies(named: Sequence[AxisColumn], survey: FileSurvey) -> None:
    for item in named:
        if item.kind != RowAxis.FOLD and (
            item.is_asked or item.kind == RowAxis.RUN or item.is_called_model
        ):
            only_one = option("where", f"{item.name}={item.levels.value(0)}")
            raise InputError(
                f"{survey.table.name}: {quoted(item.name)} marks models or runs, but counts do not "
                f"say which rows they share. Keep one with {only_one}, or give each model a column "
                "of its own and group by them all."
            )


def _with_named_columns(
    found: Repetition, named: Sequence[AxisColumn], survey: FileSurvey
) -> list[AxisColumn]:
    """
    Returns the explaining columns, with those that an option names and one called model.
    The latter may be a car's model, so it raises if the rows differ between its values.
    """
    settings, table, columns = survey.settings, survey.table, list(found.columns)
    columns += [c for c in named if c.is_asked and c.kind != RowAxis.FOLD and c not in columns]
    item = next((c for c in named if c.is_called_model and c not in columns), None)
    if not item or (found.columns and found.is_whole) or settings.model or settings.model_column:
        return columns
    folds = {other.name for other in named if other.kind == RowAxis.FOLD}
    ids = [table.require(settings.id, "id")] if settings.id else id_names(table)
    ids, sizes = [name for name in ids if name not in folds], table[item.name].counts
    if table[ids[0]].is_unique if ids else not sizes.min() == sizes.max() > 1:
        raise InputError(
            f"{table.name}: the rows differ between the values of {quoted(item.name)}, so it may "
            "not name models. If it does, give each the same rows. "
            f"If it describes the examples, add {option('slice', item.name)}."
        )
    return [item, *columns]


def _blocks(
    found: Repetition, models: Sequence[AxisColumn], runs: Sequence[AxisColumn], survey: FileSurvey
) -> tuple[list[RowBlock], bool]:
    """Returns each model's and run's rows, and whether they were lined up for lack of an id."""
    if not (found.columns or found.rounds):
        return [RowBlock()], False
    copies = found.copies(survey.table.rows)
    limits.check_count("The table", copies.size, limits.MODELS_IN_A_TABLE, "models and runs")
    parts, lined_up = sorted(copies.parts(), key=lambda part: part[0]), None
    if found.examples and (found.repeats_left or not found.examples.column):
        lined_up = _lined_up(parts, found.examples.codes)

    def block(part: Ints) -> RowBlock:
        row = int(part[0])
        run = [item.levels.value(row) for item in runs]
        run += [str(found.rounds.of_row[row] + 1)] if found.rounds else []
        model = ", ".join(item.label(row) for item in models)
        return RowBlock(model or None, ", ".join(run) or None, part)

    return list(map(block, lined_up or parts)), lined_up is not None


def _lined_up(parts: Sequence[Ints], examples: Codes) -> list[Ints] | None:
    """Returns the parts with their examples in one order, or None if they hold different ones."""
    ordered = [part[np.argsort(examples.of_row[part], kind="stable")] for part in parts]
    first = examples.of_row[ordered[0]]
    if not all(np.array_equal(examples.of_row[part], first) for part in ordered):
        return None
    as_in_the_file = np.argsort(ordered[0])
    return [part[as_in_the_file] for part in ordered]


def _folds(
    found: Repetition, named: Sequence[AxisColumn], survey: FileSurvey
) -> tuple[AxisColumn | None, list[Note]]:
    """Returns the column of folds, and any doubt. Seeds that each have other rows are folds too."""

    def are_large_or_single(codes: Codes) -> bool:
        is_leave_one_out = len(codes) == codes.size >= _FEWEST_LEFT_OUT
        return is_leave_one_out or len(codes) >= _FEWEST_IN_A_FOLD * codes.size

    if found.folds:
        return found.folds, []
    left = [item for item in named if item not in found.columns]
    folds = [
        c for c in left if c.kind == RowAxis.FOLD and (c.is_asked or are_large_or_single(c.codes))
    ]
    seeds = [item for item in left if item.kind == RowAxis.RUN]
    if not seeds or found.is_whole or survey.has_unique_id:
        return next(iter(folds), None), []
    if found.examples and found.examples.is_named:
        return (folds or seeds)[0], []
    runs, truth = seeds[0].levels, survey.truth
    mixes = (
        {np.bincount(truth.of_row[rows]).tobytes() for rows in runs.codes.parts()} if truth else ()
    )
    if len(mixes) == 1 and runs.codes.counts[0] > 1:
        only_one = option("where", f"{runs.name}={runs.values[0]}")
        raise InputError(
            f"{survey.table.name}: each value of {quoted(runs.name)} seems to hold the same "
            "examples, but in another order and with no id, so they cannot be matched. Add a "
            f"column of ids, or keep one run with {only_one}. If they share no example, add "
            f"{option('fold', runs.name)}."
        )
    return (folds or seeds)[0], [warning("runs-unmatched", column=runs.name)]


def _unexplained_repeats(found: Repetition, survey: FileSurvey) -> RepeatedExamples | None:
    """Returns the repeats that are left, if they are worth grouping or warning of."""
    examples, settings, truth = found.examples, survey.settings, survey.truth
    if not examples or settings.group or settings.flat or not (repeats := found.repeats_left):
        return None
    codes, column, name = examples.codes, examples.column, plain_name(examples.name or "")
    if examples.clue != IdClue.ID and repeats < _SHARE_THAT_MATTERS * len(codes):
        return None
    copies, is_unique = found.copies(len(codes)).size, survey.has_unique_id
    is_small = len(codes) // copies <= _SMALL_GROUP * codes.size
    is_fine = is_small or codes.size >= _MANY_GROUPS
    keeps_truth = bool(truth and codes.size > truth.size and codes.determines(truth))
    match examples.clue:
        case IdClue.ID:
            grouped, warned = is_fine, name == "id"
        case IdClue.EXAMPLE:
            grouped, warned = is_fine and (keeps_truth or not is_unique), False
        case IdClue.SUBJECT:  # a `subject` may be an exam's
            grouped, warned = (is_fine or name != "subject") and not is_unique, name != "subject"
        case _:  # with no column to go by, neighbours that share a truth are too little to act on
            is_telling = bool(column) or codes.of_row[0] != codes.of_row[1]
            grouped = keeps_truth and is_small and examples.is_regular and not is_unique
            grouped, warned = grouped and is_telling, False
    groups = codes.of_row if grouped else None
    if grouped and column and codes.size == column.distinct:  # so that row order has no effect
        groups = pc.rank(column.texts, tiebreaker="first").to_numpy().astype(np.int64)[codes.of_row]
    return RepeatedExamples(examples.name, groups, repeats // copies) if grouped or warned else None


def _notes(
    found: Repetition,
    blocks: Sequence[RowBlock],
    models: Sequence[AxisColumn],
    runs: Sequence[AxisColumn],
    folds: AxisColumn | None,
) -> Iterator[Note]:
    example = found.examples.name if found.examples else None
    if not all(item.is_called_model or item.is_asked for item in models):
        names, count = [item.name for item in models], len({block.model for block in blocks})
        yield remark("stacked-models", columns=names, count=count, example=example)
    if blocks[0].run is not None:
        names = [item.name for item in (*runs, *filter(None, [found.folds]))]
        count = sum(block.model == blocks[0].model for block in blocks)
        yield remark("runs", columns=names, count=count, example=example)
    if folds and not folds.is_asked:
        yield remark("folds", column=folds.name)
