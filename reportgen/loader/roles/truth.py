"""Which column holds the truth. Names alone lie, so the values must bear them out."""

import numpy as np

from reportgen.errors import InputError, listed, option, quoted
from reportgen.inputs.settings import Settings
from reportgen.loader.conventions import LABEL_PAIRS, SCORE_ROLES, role_of_words
from reportgen.loader.roles.assignment import ColumnSet
from reportgen.loader.roles.candidates import (
    Candidates,
    is_row_counter,
    is_zero_or_one,
    label_keys,
)
from reportgen.loader.roles.families import ClassMatcher, all_families
from reportgen.loader.table.column import Column
from reportgen.predictions import Ints
from reportgen.results.evaluation import Note

_OUTPUT_ROLES = ("pred", *SCORE_ROLES)
_MOST_GRADES = 50  # fractional classes, such as half-star ratings; more are measurements
_MOST_OFFERED = 8  # as many as `listed` shows


def find_truth(columns: Candidates, settings: Settings, alone: bool) -> ColumnSet:
    """`alone` is a file that holds the truth and no predictions."""
    if settings.truth:
        name = columns.table.require(settings.truth, "truth")
        truth = columns.claim([name], "truth", "option")
    else:
        truth = _by_name(columns, settings) or _by_values(columns, settings, alone)
    if truth.first.kind == "empty":
        raise truth.first.error(
            f"it is empty. Fill it in, or give the truth's file with {option('labels')}."
        )
    if truth.classes is None:
        _refuse_regression(truth.first)
    return truth


def _refuse_regression(column: Column) -> None:
    if column.kind == "fraction":
        values = column.numbers[~np.isnan(column.numbers)]
        if len(np.unique(values)) > min(_MOST_GRADES, len(values) / 2):
            raise column.error(
                "it holds measurements, not classes, so this looks like a regression's output. "
                "reportgen evaluates classifiers. If the classes are in another column, name it "
                f"with {option('truth')}."
            )


def _by_name(columns: Candidates, settings: Settings) -> ColumnSet | None:
    names = columns.named("truth")
    if not names and (truth := _per_label(columns)):
        return truth
    names = names or _holding_labels(columns, _predicted_stems(columns))
    names = names or _weakly_named(columns, settings)
    if len(names) > 1:
        names = _sharing_predicted_labels(columns, names, settings) or names
    if len(names) > 1 and not _all_equal([columns.column(name) for name in names]):
        raise _undecided(columns, names)
    return columns.claim(names[:1], "truth", "name") if names else None


def _holding_labels(columns: Candidates, names: list[str]) -> list[str]:
    return [name for name in names if columns.column(name).kind not in ("fraction", "empty")]


def _predicted_stems(columns: Candidates) -> list[str]:
    """churn, beside churn_pred or prob_churn."""
    families = (family for family in all_families(columns.free) if family.role in _OUTPUT_ROLES)
    stems = {rest for family in families for rest in family.members.values()}
    return [n for n in columns.free if n in stems and not columns.role(n) and not n.isdigit()]


def _per_label(columns: Candidates) -> ColumnSet | None:
    """A column of 0 and 1 for each label: true_a and true_b, or a and b beside a_pred, b_pred."""
    families = [family for family in all_families(columns.free) if len(family.members) > 1]
    predicted = [set(f.members.values()) for f in families if f.role in _OUTPUT_ROLES]
    choices = [
        family.members
        for family in families
        if family.role == "truth"
        or (family.role in ("either", "likely-truth") and set(family.members.values()) in predicted)
    ]
    for members in (*choices, {stem: stem for stem in _predicted_stems(columns)}):
        if len(members) > 1 and all(map(is_zero_or_one, columns.table.load(members))):
            return columns.claim(list(members), "truth", "per-label", members.values())
    return None


def _weakly_named(columns: Candidates, settings: Settings) -> list[str]:
    """Features bear such names too, so every column that has one is a rival of the others."""
    worded, likely, either = (
        _holding_labels(columns, names)
        for names in (
            columns.worded("truth"),
            columns.named("likely-truth"),
            columns.named("either"),
        )
    )
    predictions = _holding_labels(columns, columns.named("pred") + columns.worded("pred"))
    if settings.pred or settings.model or predictions:
        names = worded + likely + either
    elif likely and not worded:
        names = likely  # and a label beside it is the prediction
    else:
        guesses = [name for name in either if _looks_predicted(columns, name, settings)]
        rest = likely + [name for name in either if name not in guesses[-1:]]
        names = worded + rest if rest or not guesses else []
    flags = columns.named("truth-or-flag")
    names = names or [name for name in flags if not _is_yes_or_no(columns.column(name))]
    predicted = _predicted_keys(columns, settings) if len(names) == 1 else set()
    if len(predicted) > 1 and label_keys(columns.column(names[0])) != predicted:
        others = (n for n in columns.short_valued() if not columns.role(n) and not role_of_words(n))
        others = (name for name in others if columns.table.preview(name).kind != "fraction")
        if rivals := [name for name in others if label_keys(columns.column(name)) == predicted]:
            raise _undecided(columns, names + rivals)
    return names


def _is_yes_or_no(column: Column) -> bool:
    return any(label_keys(column) <= set(pair) for pair in LABEL_PAIRS)


def _all_equal(found: list[Column]) -> bool:
    return all(column.data.equals(found[0].data) for column in found)


def _looks_predicted(columns: Candidates, name: str, settings: Settings) -> bool:
    """PyCaret 2 and text pipelines write a predicted `label` beside its scores."""
    if settings.score_type == "confidence":
        return True
    label = columns.column(name)
    keys = label_keys(label)

    def has_rival() -> bool:
        others = (other for other in columns.short_valued() if other != name)
        found = (columns.column(o) for o in others if columns.table.preview(o).kind != "fraction")
        return any(label_keys(column) >= keys for column in found)

    def follows_from(choice: Ints) -> bool:
        pairs = np.unique(label.codes * (int(choice.max()) + 1) + choice)
        return len(pairs) == label.distinct == len(np.unique(choice)) > 1

    if len(keys) > 1:
        matcher = ClassMatcher(label.spellings)
        for found in map(matcher.within, all_families(columns.free)):
            scored = columns.table.load(found) if len(found) >= len(keys) else []
            if scored and all(column.kind == "fraction" for column in scored):
                return follows_from(np.argmax([c.numbers for c in scored], axis=0)) and has_rival()
    scores = [columns.table.require(score, "score") for score in settings.score]
    scores = scores or columns.named(*SCORE_ROLES)
    if settings.score_type or len(scores) != 1:
        return False
    if columns.column(scores[0]).kind not in ("fraction", "whole"):
        return False
    values = columns.column(scores[0]).numbers
    if np.isnan(values).all() or np.nanmin(values) < 0 or np.nanmax(values) > 1:
        return False
    if len(keys) > 2 or np.nanmin(values) >= 0.5:
        return len(keys) > 2 or len(values) >= 10 or has_rival()
    return follows_from((values >= 0.5).astype(np.int8)) and has_rival()


def _predicted_keys(columns: Candidates, settings: Settings) -> set[str]:
    asked = [columns.table.require(settings.pred, "pred")] if settings.pred else []
    names = asked or columns.named("pred") or columns.worded("pred") or columns.named("either")
    found = (columns.column(name) for name in names)
    return {key for column in found if column.kind != "fraction" for key in label_keys(column)}


def _sharing_predicted_labels(
    columns: Candidates, names: list[str], settings: Settings
) -> list[str]:
    predicted = _predicted_keys(columns, settings)
    return [name for name in names if label_keys(columns.column(name)) & predicted]


def _by_values(columns: Candidates, settings: Settings, alone: bool) -> ColumnSet:
    """No name points to the truth. Only a lone candidate will do, and the report says so."""
    table = columns.table
    outputs = {*columns.named(*_OUTPUT_ROLES, "either"), *columns.worded(*_OUTPUT_ROLES)}
    names = [name for name in columns.short_valued() if name not in outputs]
    if alone and len(columns.free) == 1:
        return columns.claim(columns.free, "truth", "only-column")
    names = [name for name in names if table.preview(name).kind != "fraction"]
    table.load(names)
    names = [name for name in names if not is_row_counter(table[name])]
    if alone and len(names) > 1:
        if all(is_zero_or_one(table[name]) for name in names):
            return columns.claim(names, "truth", "per-label", names)
        names = [name for name in names if table[name].distinct < table.rows]
    elif not alone:
        names = _fitting_the_predictions(columns, names, settings)
    if len(names) != 1 or columns.role(names[0]) == "truth-or-flag":
        for name in columns.named("likely-truth", "either"):
            _refuse_regression(table[name])
        raise _undecided(columns, names)
    if not alone:
        table.notes.append(Note(code="truth-assumed", details={"column": names[0]}, warning=True))
    return columns.claim(names, "truth", "only-candidate")


def _fitting_the_predictions(
    columns: Candidates, names: list[str], settings: Settings
) -> list[str]:
    predicted = _predicted_keys(columns, settings)
    spelt = {rest.casefold() for f in all_families(columns.free) for rest in f.members.values()}

    def fits(keys: set[str]) -> bool:
        if not predicted:
            return len(keys) == 2 or (len(keys) > 2 and keys <= spelt)
        return len(keys) > 1 and 2 * len(keys & predicted) >= max(len(keys), len(predicted))

    return [name for name in names if fits(label_keys(columns.column(name)))]


def _undecided(columns: Candidates, names: list[str]) -> InputError:
    table = columns.table
    if names:
        return InputError(
            f"{table.name}: cannot tell whether the truth is in {listed(names)}. "
            f"Add {' or '.join(option('truth', name) for name in names[:_MOST_OFFERED])}."
        )
    message = (
        f"{table.name}: no column holds the true labels, as far as can be told. Its columns are "
        f"{listed(table.names, 20)}. Name one with {option('truth')}, or give the truth's file "
        f"with {option('labels')}."
    )
    if either := columns.named("either"):
        message += (
            f" {quoted(either[0])} looks like a predicted label beside its confidence. If it is "
            f"the truth, add {option('truth', either[0])}."
        )
    return InputError(message)
