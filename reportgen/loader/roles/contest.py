"""Candidates for the truth earn points for their names, and for fitting the predictions."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from reportgen.errors import InputError, listed, option
from reportgen.inputs.settings import Settings
from reportgen.loader.conventions import OUTPUT_ROLES, Words, has_clue, pair_holding, plain_name
from reportgen.loader.profiles import evidence
from reportgen.loader.profiles.columns import Profile, Profiles, as_matrix, class_keys, read_all
from reportgen.loader.profiles.families import ClassMatcher, all_families
from reportgen.loader.roles.own_answer import is_own_answer
from reportgen.loader.table.column import InputColumn
from reportgen.loader.table.spelling import is_numeric

# Points for a name. Below USUAL, the choice is a guess that the predictions must bear out.
_NAMED_ALIKE = 14  # trend_true, beside trend_pred
_PLAIN = 12  # y_true
_EVERYDAY = 8  # real, reference
_STEM = 6  # churn, beside churn_pred
USUAL_NAME = 4  # label, target, actual_state: features bear such names too
_HINTED = 2  # is_fraud, target_relapse
_FITS = 3  # for holding just the predicted labels. Holding none of them loses as many
_CLEAR_LEAD = 2

_MOST_GRADES = 50  # fractional classes, such as half-star ratings; more are measurements
_MOST_OFFERED = 8  # as many as `listed` shows
_MOST_COMPARED = 4  # classes, and columns of predictions, by which a relation is judged


def holds_measurements(column: InputColumn) -> bool:
    if column.kind != "fraction":
        return False
    values = column.numbers[~np.isnan(column.numbers)]
    return len(np.unique(values)) > min(_MOST_GRADES, len(values) / 2)


def are_generic(keys: set[str]) -> bool:
    """True for numbers and for pairs such as yes and no, which any feature may hold."""
    return all(map(is_numeric, keys)) or bool(pair_holding(keys))


def _of_labels(columns: Sequence[Profile]) -> list[Profile]:
    return [column for column in columns if column.kind not in ("fraction", "empty")]


class TruthContest:
    """Ranks the columns that may hold the truth. `alone` means a file with no predictions."""

    def __init__(self, columns: Profiles, settings: Settings, alone: bool) -> None:
        self.columns, self.settings, self.alone = columns, settings, alone

    @cached_property
    def outputs(self) -> list[Profile]:
        """The columns that an option or a name marks as a model's."""
        columns, settings = self.columns, self.settings
        named = columns.named(*OUTPUT_ROLES) or columns.worded("pred", "probability", "logit")
        asked = columns.found(settings.pred, *settings.score, *settings.model)
        return [*asked, *(named or columns.worded(*OUTPUT_ROLES))]

    @cached_property
    def preds(self) -> list[Profile]:
        """The predicted labels' columns. `label` is one only beside `target` or its scores."""
        columns, settings = self.columns, self.settings
        asked = (
            None if self.alone else settings.pred and columns.table.require(settings.pred, "pred")
        )
        named = _of_labels(columns.found(asked) or columns.named("pred") or columns.worded("pred"))
        if not all(c.is_answer for c in named) or settings.model or columns.named("truth"):
            return named
        either = _of_labels(columns.named("either"))
        if _of_labels(columns.named("likely-truth")) and not _of_labels(columns.worded("truth")):
            return named + either
        answers = [c for c in either if not self.alone and is_own_answer(c, columns, settings)]
        return named + answers[-1:]

    @cached_property
    def predicted(self) -> set[str]:
        return set().union(*map(self.classes_of, self.preds))

    def classes_of(self, column: Profile) -> set[str]:
        return class_keys(column.keys, self.settings)

    @cached_property
    def points(self) -> dict[Profile, int]:
        """Each candidate's points. A column is read only if its name leaves it a chance."""
        by_name = {c: self.name_points(c) for c in self.columns if c not in self.preds}
        points: dict[Profile, int] = {}
        for tier in sorted(set(by_name.values()), reverse=True):
            reach = tier + (_FITS if self.predicted else _CLEAR_LEAD) + _CLEAR_LEAD
            leader = max(points, key=points.__getitem__, default=None)
            if leader and points[leader] >= reach and self.fit(leader) >= 0:
                break
            columns = [column for column in by_name if by_name[column] == tier]
            if tier < USUAL_NAME:
                columns = self._guesses(columns)
            elif tier not in (_PLAIN, _EVERYDAY):
                columns = _of_labels(columns)
            points |= {column: tier + self.fit(column) for column in columns}
        return points

    @cached_property
    def winner(self) -> Profile | None:
        """The candidate that clearly leads. Where two are close, this raises the question."""
        if not (points := self.points):
            return None
        best = max(points, key=lambda column: (points[column], column.is_zero_or_one))
        close = [column for column in points if points[column] > points[best] - _CLEAR_LEAD]
        if not all(self.are_recodings(best, column) for column in close):
            raise self.question(sorted(close, key=lambda c: (-self.relation(c)[1], -points[c])))
        return best

    def question(self, candidates: Sequence[Profile]) -> InputError:
        names = [column.name for column in candidates]
        elsewhere = (
            "" if self.alone else f" If it is in none, give its file with {option('labels')}."
        )
        return InputError(
            f"{self.columns.table.name}: cannot tell whether the truth is in {listed(names)}. "
            f"Add {' or '.join(option('truth', name) for name in names[:_MOST_OFFERED])}."
            + elsewhere
        )

    @cached_property
    def _output_stems(self) -> set[Words]:
        return {column.stem for column in self.outputs} - {()}

    def name_points(self, column: Profile) -> int:
        if column.role == "truth-or-flag":
            has_rival = self.columns.named("likely-truth", "either")
            return 0 if pair_holding(column.keys) or has_rival else USUAL_NAME
        if column.role == "truth":
            return _EVERYDAY if has_clue([plain_name(column.name)], "everyday") else _PLAIN
        if column.role:
            return USUAL_NAME * (column.role in ("likely-truth", "either"))
        words, stem = column.words, column.stem
        is_predicted, is_target = stem in self._output_stems, has_clue(words, "target")
        if column.worded == "truth":
            return _NAMED_ALIKE if is_predicted else USUAL_NAME
        if column.name.isdigit() or (column.worded and words[0] != "correct"):
            return 0
        if is_predicted and (is_target or words == stem):
            return _STEM
        is_outcome = len(stem) == 1 and has_clue(stem, "outcome")
        is_mentioned = stem and any(set(stem) <= set(other) for other in self._output_stems)
        return _HINTED if not column.worded and (is_target or is_outcome or is_mentioned) else 0

    def fit(self, column: Profile) -> int:
        """Returns its points for holding the classes that are predicted or scored."""
        if holds_measurements(column.column):
            return -2 * _FITS
        keys = self.classes_of(column)
        if not self.predicted:
            return _CLEAR_LEAD if not are_generic(keys) and self.has_a_score_for_each(keys) else 0
        if len(keys) > 1 and keys == self.predicted:
            return _FITS
        return 0 if keys & self.predicted else -_FITS

    def _guesses(self, columns: list[Profile]) -> list[Profile]:
        """Returns those of the columns whose values could be the truth."""
        allowed = {c for c in self.columns.guessable if c.any_role not in OUTPUT_ROLES}
        whole = read_all(c for c in columns if c in allowed and c.preview.kind != "fraction")
        whole = [column for column in whole if not column.column.is_row_counter]
        if self.alone:
            return [c for c in whole if not c.column.is_unique or len(allowed) == 1]
        return list(filter(self._could_be_predicted, whole))

    def _could_be_predicted(self, column: Profile) -> bool:
        keys, predicted = self.classes_of(column), self.predicted
        if len(keys) < 2:
            return False
        if predicted:
            return 2 * len(keys & predicted) >= max(len(keys), len(predicted))
        is_hinted = self.name_points(column) > 0 and not self.outputs
        return is_hinted or len(keys) == 2 or self.has_a_score_for_each(keys)

    def has_a_score_for_each(self, keys: set[str]) -> bool:
        """True if a family of columns of fractions is named after just these classes."""
        if not 1 < len(keys) <= len(self.columns.table.names):
            return False
        families = all_families(column.name for column in (*self.columns, *self.outputs))
        return any(
            set(found.values()) == keys and self.columns[min(found)].preview.kind == "fraction"
            for found in map(ClassMatcher(list(keys)).within, families)
        )

    def are_recodings(self, one: Profile, other: Profile) -> bool:
        """True if they hold the same labels, or the same classes under other names."""
        if one.column.data.equals(other.column.data):
            return True
        if not all(self.name_points(column) and column.keys for column in (one, other)):
            return False
        is_alike = one.keys == other.keys or one.keys.isdisjoint(other.keys)
        return is_alike and evidence.is_recoding(one.levels.known, other.levels.known)

    def relation(self, column: Profile) -> tuple[float, float]:
        """Returns how well the predictions tell its classes apart, as ROC-AUC and a z score."""
        if not column.keys:
            return 0.5, 0.0
        scores = [c for c in self.outputs or self.columns.guessable if c not in self.preds]
        scores = [c for c in scores if c.preview.kind in ("fraction", "vector")][:_MOST_COMPARED]
        signals = [as_matrix([score.column])[:, -1] for score in scores]
        keys, found = column.levels.keys, [(0.5, 0.0)]
        largest = np.argsort(-column.levels.codes.counts[: len(keys)])
        for key in (keys[at] for at in largest[: _MOST_COMPARED if keys[2:] else 1]):
            marks = [p.levels.rows_of(key).astype(float) for p in self.preds[:_MOST_COMPARED]]
            rows = column.levels.rows_of(key)
            found += (evidence.auc_and_z(values, rows) for values in (*signals, *marks))
        return max(found)
