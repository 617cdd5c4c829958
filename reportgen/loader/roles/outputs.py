"""Which columns hold a model's predicted labels and scores."""

from collections.abc import Sequence

import numpy as np

from reportgen.errors import InputError, listed, option, quoted
from reportgen.inputs.settings import Settings
from reportgen.loader import conventions
from reportgen.loader.conventions import SCORE_ROLES
from reportgen.loader.roles.assignment import ColumnSet, Output
from reportgen.loader.roles.candidates import (
    Candidates,
    is_row_counter,
    is_zero_or_one,
    label_keys,
    suggested,
)
from reportgen.loader.roles.families import ClassMatcher, Family, all_families
from reportgen.loader.roles.multilabel import holds_label_lists, holds_whole_numbers, label_names
from reportgen.loader.table.spelling import label_key, natural_order
from reportgen.results.evaluation import Note

_NUMERIC = ("fraction", "whole")
_SUM_SLACK, _FEW_ROWS = 1e-3, 0.05  # probabilities sum to 1 this nearly, in all but this share
_COMPARED_ROWS = 100_000  # two columns are sorted to compare them, so not all of a long table
_ROUNDED, _FLOAT32_NOISE = 0.01, 1e-6  # how far copies differ at two places, and in float32


class OutputFinder:
    def __init__(self, columns: Candidates, truth: ColumnSet, settings: Settings) -> None:
        self._columns, self._table = columns, columns.table
        self._truth, self._settings = truth, settings
        self._multilabel = truth.classes is not None or holds_label_lists(truth.first, settings)
        spellings = label_names(truth, settings) if self._multilabel else truth.first.spellings
        self._spellings = [text for text in (*spellings, *settings.classes) if text]
        self._keys = {label_key(text) for text in self._spellings} - conventions.MISSING_WORDS

    def find(self, model: str) -> list[Output]:
        columns, settings, table = self._columns, self._settings, self._table
        if settings.model:
            names = [table.require(name, "model") for name in settings.model]
            return [Output(name, table, *self._either(name, "option")) for name in names]
        scores = self._asked_scores()
        pred = self._pred()
        guessed = False
        if not pred and (either := [n for n in columns.named("either") if self._is_labels(n)]):
            guessed = self._truth.first.source == table.name
            pred = self._lone_labels(either, "beside-truth" if guessed else "name")
        if pred and pred.classes is None and not self._multilabel:
            self._spellings += filter(None, pred.first.spellings)
        scores = scores or self._class_scores() or self._lone_scores(pred)
        if not (pred or scores):
            pred, scores = self._by_elimination()
        elif not scores and (unused := columns.worded("score")):
            table.notes.append(Note(code="scores-unused", details={"columns": unused[:5]}))
        if pred and guessed and not scores:
            details = {"column": pred.first.name}
            table.notes.append(Note(code="output-assumed", details=details, warning=True))
        return [Output(model, table, pred, scores, pred_is_a_guess=guessed)]

    def _is_labels(self, name: str) -> bool:
        column = self._columns.column(name)
        if self._multilabel:
            if column.kind == "vector":
                return holds_whole_numbers(column)
            return column.kind in ("list", "words", "whole")
        if column.kind == "fraction":
            keys = label_keys(column)
            return bool(keys) and keys <= self._keys
        if column.kind == "whole" and len(self._keys) == 2 and column.distinct > 3:
            return len(label_keys(column)) <= 3 and bool(label_keys(column))
        if column.kind == "whole" and self._columns.role(name) != "pred":
            return bool(label_keys(column) & self._keys) and column.distinct <= 3 * len(self._keys)
        return column.kind in ("words", "whole", "list")

    def _is_scores(self, name: str) -> bool:
        return self._columns.column(name).kind in (*_NUMERIC, "vector")

    def _either(self, name: str, reason: str) -> tuple[ColumnSet | None, ColumnSet | None]:
        is_labels = self._is_labels(name) or not self._is_scores(name)
        if is_labels and not (self._settings.score_type and self._is_scores(name)):
            return self._columns.claim([name], "pred", reason), None
        return None, self._claim_scores(name, reason, may_name_class=reason != "option")

    def _pred(self) -> ColumnSet | None:
        columns, asked = self._columns, self._settings.pred
        if asked:
            name = self._table.require(asked, "pred")
            if not self._is_labels(name) and columns.column(name).kind in ("fraction", "vector"):
                raise columns.column(name).error(
                    f"it holds scores, not labels. Use {option('score', name)} instead."
                )
            return columns.claim([name], "pred", "option")
        if self._multilabel and (per_label := self._per_label(labels=True)):
            return per_label
        for names in (columns.named("pred"), columns.worded("pred")):
            self._table.load(names)
            if labels := [name for name in names if self._is_labels(name)]:
                return self._lone_labels(labels, "name")
        return None

    def _lone_labels(self, names: list[str], reason: str) -> ColumnSet:
        if len(names) > 1:
            sharing = [n for n in names if label_keys(self._columns.column(n)) & self._keys]
            names = sharing or names
        if len(names) > 1:
            raise self._several("pred", names)
        return self._columns.claim(names, "pred", reason)

    def _several(self, key: str, names: Sequence[str]) -> InputError:
        return InputError(
            f"{self._table.name}: {listed(names)} could each be the predictions. To compare them, "
            f"add {suggested('model', names)}. To use one, add {option(key, names[0])}."
        )

    def _hint(self, name: str) -> str | None:
        role = self._columns.role(name) or conventions.role_of_words(name)
        return role if role in SCORE_ROLES else None

    def _claim_scores(self, name: str, reason: str, may_name_class: bool = True) -> ColumnSet:
        columns, matcher = self._columns, ClassMatcher(self._spellings)
        named: set[str] = set()
        if may_name_class and not columns.role(name):
            families = (family for family in all_families([name]) if family.can_name_alone(name))
            named = {found for family in families for found in matcher.within(family).values()}
        names_class = len(named) == 1 and columns.column(name).kind != "vector"
        return columns.claim(
            [name], "score", reason, named if names_class else None, self._hint(name)
        )

    def _asked_scores(self) -> ColumnSet | None:
        names = [self._table.require(name, "score") for name in self._settings.score]
        if len(names) < 2:
            return self._claim_scores(names[0], "option") if names else None
        matcher = ClassMatcher(self._spellings)
        whole = [family for family in all_families(names) if len(family.members) == len(names)]
        family = max(whole, key=lambda item: len(matcher.within(item)))
        if len(matcher.within(family)) >= min(2, len(self._keys)):
            classes = [matcher(family.members[name]) or family.members[name] for name in names]
            return self._columns.claim(names, "score", "option", classes, family.hint)
        if len(self._settings.classes) != len(names):
            raise InputError(
                f"{self._table.name}: {listed(names)} do not say which class each scores. List the "
                f"classes in the same order with {option('classes')}. If each column is a model, "
                f"use {suggested('model', names)} instead."
            )
        return self._columns.claim(names, "score", "option", self._settings.classes)

    def _matching_families(self) -> list[tuple[Family, dict[str, str]]]:
        matcher = ClassMatcher(self._spellings)
        families = (f for f in all_families(self._columns.free) if f.role != "truth")
        return [(family, found) for family in families if (found := matcher.within(family))]

    def _per_label(self, labels: bool) -> ColumnSet | None:
        for family, found in self._matching_families():
            if {label_key(text) for text in found.values()} >= self._keys:
                loaded = self._table.load(found)
                if labels == (not family.hint and all(map(is_zero_or_one, loaded))):
                    role = "pred" if labels else "score"
                    return self._columns.claim(
                        list(found), role, "class-names", found.values(), family.hint
                    )
        return None

    def _class_scores(self) -> ColumnSet | None:
        if self._multilabel:
            return self._per_label(labels=False)
        complete, partial = [], []
        for family, found in self._matching_families():
            covered = {label_key(text) for text in found.values()}
            is_known = family.role in ("pred", *SCORE_ROLES)
            if not (is_known or not family.affix or covered >= self._keys):
                continue
            kinds = {column.kind for column in self._table.load(found)}
            if "fraction" not in kinds and not (family.hint and "whole" in kinds):
                continue
            if len(found) > 1 and covered >= self._keys:
                complete.append((family, self._with_absent_classes(family, found)))
            elif len(found) > 1 or (
                family.can_name_alone(*found) and (is_known or len(self._keys) <= 2)
            ):
                partial.append((family, found))
        if not complete and (numbered := self._numbered_scores()):
            return numbered
        if not (choices := complete or partial):
            return None
        ranks = [SCORE_ROLES.index(family.hint or "score") for family, _ in choices]
        best = [choice for choice, rank in zip(choices, ranks, strict=True) if rank == min(ranks)]
        family, found = best[0]
        if not complete:
            if len(found) == 1 and not family.affix and self._columns.named(*SCORE_ROLES):
                return None
            if len(best) > 1:
                raise self._several("score", [name for _, rival in best for name in rival])
            found = self._with_absent_classes(family, found)
            if len(found) == 1 and family.affix and len(siblings := self._fractions(family)) > 1:
                raise self._several("score", siblings)
        elif len(best) > 1:
            raise InputError(
                f"{self._table.name} has several sets of class scores, such as "
                f"{listed(next(iter(rival)) for _, rival in best)}. Choose one set, as in "
                f"{suggested('score', list(found))}."
            )
        return self._columns.claim(list(found), "score", "class-names", found.values(), family.hint)

    def _fractions(self, family: Family) -> list[str]:
        return [name for name in family.members if self._table.preview(name).kind == "fraction"]

    def _with_absent_classes(self, family: Family, found: dict[str, str]) -> dict[str, str]:
        """A class that no row has keeps its column, if the probabilities need it to sum to 1."""

        def sum_to_one(names: Sequence[str]) -> bool:
            total = sum(column.numbers for column in self._table.load(names))
            return bool(np.mean(np.abs(np.asarray(total) - 1) > _SUM_SLACK) < _FEW_ROWS)

        if len(family.members) == len(found) or sum_to_one(list(found)):
            return found
        extra = {
            name: family.members[name] for name in self._fractions(family) if name not in found
        }
        if extra and (family.hint == "logit" or sum_to_one([*found, *extra])):
            return found | extra
        return found

    def _numbered_scores(self) -> ColumnSet | None:
        """prob_0, prob_1, ... beside classes with other names, or a matrix with no header."""
        for family in all_families(self._columns.free):
            is_matrix = family.affix == "column" and not self._table.has_header
            if family.role not in ("pred", *SCORE_ROLES) and family.affix and not is_matrix:
                continue
            names = [name for name, rest in family.members.items() if rest.isdigit()]
            names.sort(key=lambda name: natural_order(family.members[name]))
            enough = len(names) >= max(2, len(self._keys))
            if enough and all(column.kind == "fraction" for column in self._table.load(names)):
                return self._columns.claim(names, "score", "numbered", None, family.hint)
        return None

    def _lone_scores(self, pred: ColumnSet | None) -> ColumnSet | None:
        columns = self._columns
        worded = columns.worded("probability", "logit", "pred")
        for names in (columns.named("pred", *SCORE_ROLES), worded):
            for name in names:
                if self._hint(name) and columns.column(name).kind == "words" and not pred:
                    columns.column(name).numbers  # noqa: B018 - raises, naming the first bad line
            if names := [name for name in names if self._is_scores(name)]:
                names.sort(key=self._preference)
                if rivals := [
                    name for name in names[1:] if not self._is_same_model(names[0], name)
                ]:
                    raise self._several("score", names[:1] + rivals)
                return self._claim_scores(
                    names[0], "name" if len(names) == 1 else "best-of-several"
                )
        return None

    def _preference(self, name: str) -> tuple[bool, int]:
        is_vector = self._columns.column(name).kind == "vector"
        return not is_vector, SCORE_ROLES.index(self._hint(name) or "score")

    def _is_same_model(self, chosen: str, other: str) -> bool:
        """A probability beside its own logit or confidence is one model; beside another's, two."""
        first, second = (
            self._columns.column(name).numbers[:_COMPARED_ROWS] for name in (chosen, other)
        )
        if first.ndim == 2 or self._hint(other) == "rank":
            return second.ndim == 1 or self._hint(chosen) != self._hint(other)
        if self._hint(other) == "confidence":
            return not np.any(np.minimum(abs(first - second), abs(1 - first - second)) > _ROUNDED)
        both = ~np.isnan(first + second)
        ordered = first[both][np.lexsort((first[both], second[both]))]
        return bool(np.all(np.diff(ordered) >= -_FLOAT32_NOISE))

    def _by_elimination(self) -> tuple[ColumnSet | None, ColumnSet | None]:
        columns, table = self._columns, self._table
        alike = table.find(self._truth.first.name) if table.has_header else None
        if alike in columns.free:
            return self._either(alike, "named-like-truth")
        names = columns.short_valued()
        if worded := [name for name in columns.worded("score") if self._could_be_output(name)]:
            names = worded
        if len(names) > 1:
            table.load(names)
            names = [n for n in names if self._could_be_output(n)] or columns.worded("score")
        if len(names) > 1:
            raise self._several("pred" if self._is_labels(names[0]) else "score", names)
        if not names:
            raise InputError(
                f"{table.name}: no column looks like predictions. The truth is in "
                f"{quoted(self._truth.first.name)}, and the columns are {listed(table.names, 20)}. "
                f"Name the predicted labels with {option('pred')}, or the scores with "
                f"{option('score')}."
            )
        if len(columns.free) > 1:
            note = Note(code="output-assumed", details={"column": names[0]}, warning=True)
            table.notes.append(note)
        return self._either(names[0], "only-candidate")

    def _could_be_output(self, name: str) -> bool:
        column = self._columns.column(name)
        if column.kind == "fraction":
            return bool(np.nanmin(column.numbers) >= 0 and np.nanmax(column.numbers) <= 1)
        keys = set() if is_row_counter(column) else label_keys(column)
        return column.kind == "vector" or 2 * len(keys & self._keys) > len(keys)
