"""Which column holds the truth. The first of `RULES` that applies decides, or else we ask."""

from dataclasses import replace

from reportgen.errors import InputError, listed, option, quoted
from reportgen.inputs.settings import Settings
from reportgen.loader.conventions import OUTPUT_ROLES
from reportgen.loader.plan import ColumnSet
from reportgen.loader.profiles.columns import Profile, Profiles, label_keys, read_all
from reportgen.loader.profiles.label_lists import holds_label_lists, seems_joined
from reportgen.loader.roles.contest import USUAL_NAME, TruthContest, are_generic, holds_measurements
from reportgen.loader.table import limits
from reportgen.loader.table.column import InputColumn
from reportgen.results.data import Note, warning

_ENOUGH_ROWS = 30  # for the lack of a relation to mean something


def find_truth(columns: Profiles, settings: Settings, alone: bool) -> ColumnSet:
    """Returns the truth's columns, or raises a question. A file `alone` has no predictions."""
    contest = TruthContest(columns, settings, alone)
    if not (truth := next(filter(None, (rule(contest) for rule in RULES)), None)):
        for column in columns.named("likely-truth", "either"):
            _refuse_regression(column.column)
        raise _no_truth(columns)
    if truth.classes is not None:
        doubts = _unused_labels(columns.without(truth.names), len(truth.classes))
    elif truth.first.kind == "empty":
        raise truth.first.error(
            f"it is empty. Fill it in, or give the truth's file with {option('labels')}."
        )
    else:
        _refuse_regression(truth.first)
        doubts = _joined_labels(truth.first, settings)
    return replace(truth, notes=(*truth.notes, *doubts))


def asked_for(contest: TruthContest) -> ColumnSet | None:
    """Returns the column that the option names."""
    columns, name = contest.columns, contest.settings.truth
    return _one(columns[columns.table.require(name, "truth")], "option") if name else None


def one_for_each_label(contest: TruthContest) -> ColumnSet | None:
    """Returns columns of 0 and 1 such as true_a and true_b, or a and b beside a_pred and b_pred."""
    if (columns := contest.columns.where(lambda column: not column.is_answer)).named("truth"):
        return None
    predicted = [set(f.members.values()) for f in columns.families if f.role in OUTPUT_ROLES]
    scored = set().union(*predicted)
    choices = [
        family.members
        for family in columns.families
        for labels in [set(family.members.values())]
        if (family.role == "truth" and (labels <= scored or len(labels & scored) != 1))
        or (family.role in ("either", "likely-truth") and labels in predicted)
    ]
    stems = {
        c.name: c.name for c in columns if c.name in scored and not (c.role or c.name.isdigit())
    }
    for members in (*sorted(choices, key=len, reverse=True), stems):  # _true holds _c1_true
        marks = read_all(columns.found(*members)) if len(members) > 1 else []
        measured = [column for column in marks if column.kind != "empty"]
        if measured and all(column.is_zero_or_one for column in measured):
            return ColumnSet(tuple(c.column for c in marks), "per-label", tuple(members.values()))
    return None


def all_of_its_file(contest: TruthContest) -> ColumnSet | None:
    """Returns a labels file's only column, or its columns of 0 and 1, if no name is telling."""
    columns = contest.columns
    if not contest.alone or max(contest.points.values(), default=0) >= USUAL_NAME:
        return None
    if len(columns.free) == 1:
        return _one(columns.free[0], "only-column")
    whole = read_all(c for c in columns.short_valued if c.preview.kind != "fraction")
    found = [c for c in whole if c.is_zero_or_one or not c.column.is_unique]
    if len(found) < 2 or not all(column.is_zero_or_one for column in found):
        return None
    return ColumnSet(tuple(c.column for c in found), "per-label", tuple(c.name for c in found))


def best_named(contest: TruthContest) -> ColumnSet | None:
    """Returns the contest's winner, if its name is one that truths have, such as y_true."""
    if not (best := contest.winner) or contest.name_points(best) < USUAL_NAME:
        return None
    if contest.fit(best) < 0:  # its twin may be coded as the predictions are
        twins = (
            c for c in contest.points if contest.fit(c) >= 0 and contest.are_recodings(best, c)
        )
        best = next(filter(contest.name_points, twins), best)
    return _one(best, "name")


def borne_out_by_predictions(contest: TruthContest) -> ColumnSet | None:
    """Returns a winner such as is_fraud, with a warning, since it may be a feature."""
    if not (best := contest.winner):
        return None
    if best.role == "truth-or-flag":
        raise contest.question([best])
    if contest.alone:
        return _one(best, "only-candidate")
    keys = contest.classes_of(best)
    is_spelt = not are_generic(keys) and (contest.predicted or contest.has_a_score_for_each(keys))
    if not (is_spelt or _is_related(contest, best)):
        raise InputError(
            f"{best.table.name}: no column is named as the truth. {quoted(best.name)} has "
            f"fitting values, but may be a feature. Give the truth's file with {option('labels')}. "
            f"If it is the truth, add {option('truth', best.name)}."
        )
    return _one(best, "only-candidate", warning("truth-assumed", column=best.name))


RULES = (asked_for, one_for_each_label, all_of_its_file, best_named, borne_out_by_predictions)


def _one(column: Profile, reason: str, *notes: Note) -> ColumnSet:
    return ColumnSet((column.column,), reason, notes=notes)


def _is_related(contest: TruthContest, truth: Profile) -> bool:
    """
    True if the predictions track this column well enough for a truth.
    Among features the bar is higher, since predictions also track what they were made from.
    """
    columns, (auc, errors) = contest.columns, contest.relation(truth)
    others = {c for c in columns.short_valued if c.any_role not in OUTPUT_ROLES}
    if contest.name_points(truth) or len(others - {truth, *contest.preds}) <= (not contest.outputs):
        is_constant = errors == 0 and len(contest.predicted) == 1
        return errors >= 2 or is_constant or columns.table.rows < _ENOUGH_ROWS
    at = columns.free.index(truth)
    beside = {*contest.outputs, *contest.preds}.intersection(columns.free[max(at - 1, 0) : at + 2])
    is_placed = truth is columns.free[-1] or bool(beside)
    return auc >= 0.9 or (auc >= 0.65 and errors >= 2.5 and is_placed)


def _refuse_regression(column: InputColumn) -> None:
    if holds_measurements(column):
        raise column.error(
            "it holds measurements, not classes, so this looks like a regression's output. "
            "reportgen evaluates classifiers. If the classes are in another column, name it "
            f"with {option('truth')}."
        )


def _joined_labels(column: InputColumn, settings: Settings) -> list[Note]:
    if settings.classes or not seems_joined(column) or holds_label_lists(column, settings):
        return []
    if column.distinct > limits.CLASSES:
        raise column.error(
            f"its {column.distinct:,} different values are too many for classes, and look like "
            f"lists of labels. To read them so, add {option('multilabel', True)}."
        )
    return [warning("maybe-multilabel", column=column.name)]


def _unused_labels(columns: Profiles, count: int) -> list[Note]:
    """Returns a warning of unused columns named as truths that hold yes, no and perhaps unsure."""
    names = [c.name for c in columns.worded("truth") if 0 < len(label_keys(c.preview)) <= 3]
    return [warning("truths-unused", columns=names[: limits.NAMED], count=count)] if names else []


def _no_truth(columns: Profiles) -> InputError:
    message = (
        f"{columns.table.name}: no column holds the true labels, as far as can be told. Its "
        f"columns are {listed(columns.table.names, 20)}. Name one with {option('truth')}, or give "
        f"the truth's file with {option('labels')}."
    )
    if either := columns.named("either"):
        message += (
            f" {quoted(either[0].name)} looks like the model's own answer, beside its scores. If "
            f"it is the truth, add {option('truth', either[0].name)}."
        )
    return InputError(message)
