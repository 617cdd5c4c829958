"""The truth's classes, and tests of whether a table's columns could predict them."""

from dataclasses import replace

from reportgen.inputs.settings import Settings
from reportgen.loader.conventions import Words, has_clue, pair_holding, stem_of, words_of
from reportgen.loader.plan import ColumnSet
from reportgen.loader.profiles import evidence
from reportgen.loader.profiles.columns import (
    Profile,
    Profiles,
    class_keys,
    label_keys,
    sample_values,
    sampled,
)
from reportgen.loader.profiles.label_lists import (
    holds_label_lists,
    holds_whole_numbers,
    label_names,
)
from reportgen.loader.table import limits
from reportgen.loader.table.answers import has_thoughts, shorten_answers, stripped
from reportgen.loader.table.codes import ColumnLevels
from reportgen.loader.table.spelling import is_numeric, label_key, present_keys
from reportgen.loader.table.table import is_unnamed


class Target:
    def __init__(self, truth: ColumnSet, columns: Profiles, settings: Settings) -> None:
        self.column, self.settings, self.table = truth.first, settings, columns.table
        self.multilabel = truth.classes is not None or holds_label_lists(truth.first, settings)
        spellings = label_names(truth, settings) if self.multilabel else truth.first.spellings
        self.spellings = [text for text in (*spellings, *settings.classes) if text]
        self.keys = class_keys(self.spellings, settings)
        self.stem = () if truth.classes else stem_of(truth.first.name)
        self.has_gaps = bool(truth.classes) and any(
            column.data.null_count or not all(present_keys([text]) for text in column.spellings)
            for column in truth.columns
        )
        self.is_beside = truth.first.source == self.table.name
        is_comparable = self.is_beside and not self.multilabel and label_keys(truth.first)
        # The truth on the rows that other columns are sampled on
        self.levels = ColumnLevels.of(sampled(truth.first)) if is_comparable else None
        self.columns = self._with_short_answers(columns)

    def _with_short_answers(self, columns: Profiles) -> Profiles:
        """Returns the columns with answers shortened, if they are very many or follow reasoning."""
        settings, changed = self.settings, []
        asked = columns.found(settings.pred, *settings.model)
        answers = [*asked, *columns.named("pred", "either"), *columns.worded("pred")]
        for item in (c for c in answers if not self.multilabel and c.preview.kind == "words"):
            if item.column.distinct > limits.SPELLINGS or has_thoughts(item.column):
                classes = [*self.spellings, *settings.abstain]
                short = shorten_answers(item.column, classes, bool(settings.classes))
                changed.append(replace(item, shortened=short))
        return columns.updated(changed)

    def owner_of(self, name: str) -> Words:
        """Returns what a name says of its model, which may be nothing."""
        return tuple(word for word in stem_of(name) if word not in self.stem)

    def is_named_in(self, column: Profile) -> bool:
        """True if its name has every word of the truth's own, such as the `wrong` of y_is_wrong."""
        words = {word for word in words_of(self.column.name) if not has_clue([word], "filler")}
        return bool(self.stem) and not is_unnamed(column.name) and words <= set(column.words)

    def holds_labels(self, column: Profile) -> bool:
        kind = column.kind
        if kind == "vector":
            return self.multilabel and holds_whole_numbers(column.column)
        if kind == "fraction":
            return not self.multilabel and set() < column.keys <= present_keys(self.spellings)
        if kind != "whole" or self.multilabel:
            return kind != "empty"
        if len(self.keys) == 2 and column.column.distinct > 3:
            return 0 < sum(map(is_numeric, column.keys)) <= 3  # the rest may be free text
        is_alike = bool(column.keys & self.keys) and column.column.distinct <= 3 * len(self.keys)
        return is_alike or column.role == "pred"

    def answers_in(self, column: Profile) -> set[str]:
        """Returns its labels, with those such as Yes. and **spam** as the classes that they are."""
        return {key if key in self.keys else label_key(stripped(key)) for key in column.keys}

    def shares_labels(self, column: Profile) -> bool:
        return self.multilabel or bool(self.answers_in(column) & self.keys)

    def could_be_predicted_by(self, column: Profile) -> bool:
        """True if it holds probabilities, vectors, or mostly the truth's classes."""
        if column.kind == "fraction":
            return evidence.in_unit_range(sample_values([column]))
        keys = set() if column.column.is_row_counter else self.answers_in(column)
        return column.kind == "vector" or 2 * len(keys & self.keys) > len(keys)

    def is_copied_by(self, column: Profile) -> bool:
        """True if its labels are the truth's on every row, or exactly the reverse."""
        if not (self.levels and column.keys):
            return False
        return evidence.is_recoding(self.levels.known, column.sample_levels.known)

    def repeats_under(self, column: Profile) -> bool:
        """True if the same truths come under each of its values, as with a tuning parameter."""
        if not (self.levels and column.keys) or column.sample.distinct > len(column.sample) / 20:
            return False
        return evidence.is_crossed(column.column.codes, self.column.codes)

    def favours_the_negative(self, column: Profile) -> bool:
        """True if this score is clearly highest on the rows of the negative class."""
        truth, classes = self.levels, sorted(self.keys)
        if not truth or len(classes) != 2 or column.kind == "vector":
            return False
        rarer = min(classes, key=lambda key: truth.rows_of(key).sum())
        positive = label_key(self.settings.positive or "") or (pair_holding(classes) or [rarer])[-1]
        found = evidence.favoured_classes(sample_values([column]) * [-1, 1], truth, classes)
        return bool(found and found[0] == positive)
