"""Which column holds the truth. Names alone lie, so the values must bear them out."""

import numpy as np

from reportgen.errors import InputError, listed, quoted
from reportgen.evaluation import Note
from reportgen.loader.candidates import (
    Candidates,
    is_row_counter,
    is_zero_or_one,
    label_keys,
    options,
)
from reportgen.loader.column import Column
from reportgen.loader.conventions import LABEL_PAIRS, SCORE_ROLES
from reportgen.loader.families import all_families
from reportgen.loader.layout import Block
from reportgen.settings import Settings

_OUTPUT_ROLES = ("pred", *SCORE_ROLES)


def find_truth(columns: Candidates, settings: Settings, alone: bool) -> Block:
    """`alone` is a file that holds the truth and no predictions."""
    if settings.truth:
        name = columns.table.require(settings.truth, "--truth")
        block = columns.claim([name], "truth", "option")
    else:
        block = _by_name(columns, settings) or _by_values(columns, settings, alone)
    if block.first.kind == "empty":
        raise block.first.error("it is empty. Fill it in, or give the truth with --labels FILE.")
    if block.classes is None:
        _refuse_regression(block.first)
    return block


def _refuse_regression(column: Column) -> None:
    if column.kind == "fraction":
        values = column.numbers[~np.isnan(column.numbers)]
        if len(np.unique(values)) > min(50, len(values) / 2):
            raise column.error(
                "it holds measurements, not classes, so this looks like a regression's output. "
                "reportgen evaluates classifiers. If the classes are in another column, name it "
                "with --truth."
            )


def _by_name(columns: Candidates, settings: Settings) -> Block | None:
    if not (names := columns.named("truth")):
        for family in all_families(columns.free):
            if family.role == "truth" and len(family.members) > 1:
                own = columns.table.load(family.members)
                if all(map(is_zero_or_one, own)):
                    labels = family.members.values()
                    return columns.claim(list(family.members), "truth", "per-label", labels)

    def holding_labels(found: list[str]) -> list[str]:
        return [name for name in found if columns.column(name).kind not in ("fraction", "empty")]

    names = names or holding_labels(columns.worded("truth"))
    names = names or holding_labels(columns.named("likely-truth"))
    if not names:
        names = holding_labels(columns.named("either"))
        if len(names) == 1 and _looks_predicted(columns, names[0], settings):
            return None
    names = names or [
        name for name in columns.named("truth-or-flag") if not _is_yes_or_no(columns.column(name))
    ]
    if len(names) > 1:
        names = _sharing_predicted_labels(columns, names, settings) or names
    if len(names) > 1 and not _all_equal([columns.column(name) for name in names]):
        raise _undecided(columns, names)
    return columns.claim(names[:1], "truth", "name") if names else None


def _is_yes_or_no(column: Column) -> bool:
    return any(label_keys(column) <= set(pair) for pair in LABEL_PAIRS)


def _all_equal(found: list[Column]) -> bool:
    return all(column.data.equals(found[0].data) for column in found)


def _looks_predicted(columns: Candidates, name: str, settings: Settings) -> bool:
    """PyCaret 2 and text pipelines write a predicted `label` beside its confidence."""
    if settings.pred or settings.model or columns.named("pred"):
        return False
    if settings.score_type:
        return settings.score_type == "confidence"
    scores = [columns.table.require(score, "--score") for score in settings.score]
    scores = scores or columns.named(*SCORE_ROLES)
    label = columns.column(name)
    if len(scores) != 1 or columns.column(scores[0]).kind not in ("fraction", "whole"):
        return False
    values, keys = columns.column(scores[0]).numbers, label_keys(label)
    if np.isnan(values).all() or np.nanmin(values) < 0 or np.nanmax(values) > 1:
        return False
    if len(keys) > 2:
        return True
    others = (other for other in columns.short_valued() if other not in (name, scores[0]))
    if np.nanmin(values) >= 0.5:
        return len(values) >= 10 or any(label_keys(columns.column(o)) == keys for o in others)
    is_cut = len(np.unique(label.codes * 2 + (values >= 0.5))) == label.distinct == 2
    return is_cut and any(label_keys(columns.column(other)) == keys for other in others)


def _predicted_keys(columns: Candidates, settings: Settings) -> set[str]:
    asked = [columns.table.require(settings.pred, "--pred")] if settings.pred else []
    names = asked or columns.named("pred") or columns.worded("pred") or columns.named("either")
    found = (columns.column(name) for name in names)
    return {key for column in found if column.kind != "fraction" for key in label_keys(column)}


def _sharing_predicted_labels(
    columns: Candidates, names: list[str], settings: Settings
) -> list[str]:
    predicted = _predicted_keys(columns, settings)
    return [name for name in names if label_keys(columns.column(name)) & predicted]


def _by_values(columns: Candidates, settings: Settings, alone: bool) -> Block:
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
            f"Add {options('--truth', names)}."
        )
    message = (
        f"{table.name}: no column holds the true labels, as far as can be told. Its columns are "
        f"{listed(table.names, 20)}. Name one with --truth, or give the truth with --labels FILE."
    )
    if either := columns.named("either"):
        message += (
            f" {quoted(either[0])} looks like a predicted label beside its confidence. If it is "
            f"the truth, add {options('--truth', either[:1])}."
        )
    return InputError(message)
