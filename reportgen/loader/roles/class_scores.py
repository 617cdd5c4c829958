"""Finds sets of columns with one for each class. Features bear such names too, so values count."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from reportgen.errors import InputError, listed, option
from reportgen.loader.conventions import (
    OUTPUT_ROLES,
    has_clue,
    pair_holding,
    role_of_words,
    stem_of,
    words_of,
)
from reportgen.loader.profiles import evidence
from reportgen.loader.profiles.columns import Profile, read_all, sample_values
from reportgen.loader.profiles.families import ClassMatcher, ColumnFamily, all_families
from reportgen.loader.roles.offers import ColumnOffer, Vagueness, as_scores, sum_to_one
from reportgen.loader.roles.target import Target
from reportgen.loader.table.spelling import label_key, natural_order

_MOST_PAIRED = 8  # members of a family among which two that sum to 1 are looked for


class ClassScoreFinder:
    """
    Finds the families of columns that score the classes.
    `labels` are the predicted labels on offer, which may name classes that the truth lacks.
    """

    def __init__(self, target: Target, labels: Sequence[ColumnOffer]) -> None:
        self._target, self._columns, self._keys = target, target.columns, target.keys
        self._labels = [] if target.multilabel else list(labels)
        predicted = [text for offer in self._labels for text in offer.first.column.spellings]
        self._matcher = ClassMatcher([*target.spellings, *filter(None, predicted)])
        self._named = {c.name for c in target.columns if c.any_role in OUTPUT_ROLES}
        self.spoken_for: set[str] = set()  # no member of a family is a model of its own

    def find(self) -> Iterator[ColumnOffer]:
        families = [
            family
            for family in self._columns.families
            if family.role in OUTPUT_ROLES
            or (family.role != "truth" and not has_clue(stem_of(family.affix), "feature"))
        ]
        families.sort(key=lambda family: (family.role not in OUTPUT_ROLES, -len(family.members)))
        readings = [self._complete, self._numbered, self._renamed, self._partial]
        for reading in [self._per_label] if self._target.multilabel else readings:
            yield from (found := list(self._read(reading, families)))
            if found and reading == self._renamed:  # the family lr_ held lr_tuned_'s columns too
                yield from self._read(reading, families[::-1])

    def _read(
        self,
        reading: Callable[[ColumnFamily], ColumnOffer | None],
        families: Sequence[ColumnFamily],
    ) -> Iterator[ColumnOffer]:
        for family in families:
            members = {n: c for n, c in family.members.items() if n not in self.spoken_for}
            if members and (offer := reading(replace(family, members=members))):
                self.spoken_for.update(offer.names)
                yield offer

    def asked(self, names: Sequence[str]) -> ColumnOffer:
        """Returns the columns that an option lists, with the class that each one scores."""
        matcher, classes = self._matcher, self._target.settings.classes
        whole = [family for family in all_families(names) if len(family.members) == len(names)]
        if len(names) == 1:
            offer = as_scores(self._target, self._columns[names[0]], "option")
            naming = (family for family in whole if family.can_name_alone(names[0]))
            named = {found for family in naming for found in matcher.within(family).values()}
            is_named = len(named) == 1 and not (offer.first.role or offer.scores_each_class)
            return replace(offer, classes=tuple(named)) if is_named else offer
        family = max(whole, key=lambda item: len(matcher.within(item)))
        if len(matcher.within(family)) >= min(2, len(self._keys)):
            found = {name: matcher(rest) or rest for name, rest in family.members.items()}
            return replace(self._offer(family, found), vagueness=Vagueness.PLAIN, reason="option")
        if len(classes) != len(names):
            raise InputError(
                f"{self._columns.table.name}: {listed(names)} do not say which class each scores. "
                f"List the classes in the same order with {option('classes')}. If each column is "
                f"a model, use {option('model', *names)} instead."
            )
        return ColumnOffer(tuple(self._of(names)), False, (), Vagueness.PLAIN, "option", classes)

    def _per_label(self, family: ColumnFamily) -> ColumnOffer | None:
        """Reads pred_a and pred_b, or prob_a and prob_b, beside the labels a and b."""
        found = self._matcher.within(family)
        if not found or not (self._covers(family) or family.hint):
            return None
        is_labels = not family.hint and all(c.is_zero_or_one for c in read_all(self._of(found)))
        if not is_labels and len(self._of_kind(found, "words", "list")) == len(found):
            return None
        return replace(self._offer(family, found), is_labels=is_labels)

    def _complete(self, family: ColumnFamily) -> ColumnOffer | None:
        """Reads p_cat and p_dog. A class that no row has keeps its column, if the sum needs it."""
        if not self._covers(family) or len(found := self._matched(family)) < 2:
            return None
        if not self._sum_to_one(found) and (others := self._unmatched(family)):
            if family.hint == "logit" or self._sum_to_one([*found, *others]):
                found |= {name: family.members[name] for name in others}
            elif self._are_numbered_models(family, [*found, *others]):
                return None
        return (
            None if self._are_numbered_models(family, list(found)) else self._offer(family, found)
        )

    def _numbered(self, family: ColumnFamily) -> ColumnOffer | None:
        """Reads prob_0, prob_1 and so on beside named classes, or a matrix with no header."""
        is_matrix = family.affix == "column" and not self._columns.table.has_header
        if family.role not in OUTPUT_ROLES and family.affix and not is_matrix:
            return None
        names = [name for name, rest in family.members.items() if rest.isdigit()]
        names.sort(key=lambda name: natural_order(family.members[name]))
        if len(names) < max(2, len(self._keys)) or self._of_kind(names, "fraction") != names:
            return None
        counts_from_one = family.role in OUTPUT_ROLES and family.members[names[0]] != "0"
        if self._are_numbered_models(family, names) or (
            len(self._keys) <= 2 and counts_from_one and not self._is_one_model(names)
        ):
            return None
        return self._offer(family, dict.fromkeys(names, ""), "numbered")

    def _renamed(self, family: ColumnFamily) -> ColumnOffer | None:
        """Reads prob_benign and prob_malignant beside a truth of 0 and 1."""
        is_output, classes = family.role in OUTPUT_ROLES, len(self._keys)
        if len(family.members) < 2 or (not is_output and (self._named or self._labels)):
            return None
        names = self._of_kind(family.members, "fraction") if self._unmatched(family) else []
        if not (is_output or (len(names) == classes and self._sum_to_one(names))):
            return None
        pairs = combinations(names, 2) if classes == 2 and len(names) <= _MOST_PAIRED else ()
        for choice in (names, *map(list, pairs)):
            fills_classes = len(choice) == classes > 2 and family.hint == "logit"
            if len(choice) > 1 and (fills_classes or self._is_one_model(choice)):
                if len(choice) > classes and self._matcher.within(family):
                    return None
                self.spoken_for.update(choice)
                return self._with_classes_by_values(family, choice)
        return None

    def _partial(self, family: ColumnFamily) -> ColumnOffer | None:
        """Reads p_cat where p_dog is absent. For two classes, one is enough."""
        is_known = family.role in OUTPUT_ROLES
        if (family.affix and not is_known) or not (found := self._matched(family)):
            return None
        if any(family.members[name].isdigit() for name in self._unmatched(family)):
            if not self._sum_to_one([*found, *self._unmatched(family)]):
                return None
        elif self._are_numbered_models(family, list(found)):
            return None
        is_named = family.can_name_alone(min(found)) and (is_known or len(self._keys) <= 2)
        return self._offer(family, found) if len(found) > 1 or is_named else None

    def _with_classes_by_values(self, family: ColumnFamily, names: list[str]) -> ColumnOffer | None:
        """
        Returns the offer with each column's class, as predicted labels or the names show it.
        The truth may only confirm the columns' order.
        """
        target, classes = self._target, sorted(self._keys, key=natural_order)
        values, owner = sample_values(self._of(names)), target.owner_of(family.affix)
        pair = pair_holding(classes) if classes[1:] else None
        labels = min(self._labels, key=lambda offer: offer.owner != owner, default=None)
        found = labels and evidence.favoured_classes(values, labels.first.sample_levels, classes)
        negated = [has_clue(words_of(family.members[name]), "negation") for name in names]
        if not found and pair and sorted(negated) == [False, True]:
            found = [pair[not is_negated] for is_negated in negated]
        by_truth = target.levels and evidence.favoured_classes(values, target.levels, classes)
        by_name = _abbreviating(classes, names)
        reason = "class-names" if by_name and not found else "class-values"
        if found := found or by_name or (classes if by_truth == classes else None):
            return self._offer(family, dict(zip(names, self._spelt(found), strict=True)), reason)
        if labels or len(names) != len(classes) or self._columns.named(*OUTPUT_ROLES):
            return None
        if pair and by_truth:
            remedy = f"Name the positive class's: {option('score', names[by_truth.index(pair[1])])}"
        elif by_truth:
            ordered, spelt = (names[by_truth.index(key)] for key in classes), self._spelt(classes)
            remedy = f"The values suggest {option('score', *ordered)} {option('classes', *spelt)}"
        else:
            remedy = (
                f"These two lists may be in different orders. Name the columns with "
                f"{option('score')}, and the class of each in turn with {option('classes')}"
            )
        raise InputError(
            f"{self._columns.table.name}: {listed(names)} score classes that the truth calls "
            f"{listed(classes)}. {remedy}."
        )

    def _offer(
        self, family: ColumnFamily, found: dict[str, str], reason: str = "class-names"
    ) -> ColumnOffer:
        owner = self._target.owner_of(family.affix)
        if family.role in OUTPUT_ROLES and not self._may_be_features(family, found):
            vagueness = Vagueness.WORDED if owner else Vagueness.PLAIN
        else:
            vagueness = Vagueness.WORDED if self._sum_to_one(found) else Vagueness.FAINT
        classes = None if reason == "numbered" else tuple(found.values())
        return ColumnOffer(
            tuple(self._of(found)), False, owner, vagueness, reason, classes, family.hint
        )

    def _may_be_features(self, family: ColumnFamily, found: dict[str, str]) -> bool:
        """True of exam_score_1 and trial_p_yes, and of score_1 beside a plainer prediction."""
        if family.role != "score":
            return family.affix.endswith("_p") and not role_of_words(family.affix)
        is_long = self._columns.table.rows >= evidence.ENOUGH_ROWS
        has_rival = is_long and self._named - {*found} and words_of(family.affix)[0] != "y"
        return bool(self._target.owner_of(family.affix) or has_rival)

    def _are_numbered_models(self, family: ColumnFamily, names: Sequence[str]) -> bool:
        """True if prob_1 and prob_2 go with pred_1 and pred_2, or are too many for two classes."""
        numbers, owners = [family.members[n] for n in names], {o.owner for o in self._labels}
        if not all(map(str.isdigit, numbers)) or self._sum_to_one(names):
            return False
        is_too_many = len(self._keys) <= 2 < len(names) and family.hint != "logit"
        return is_too_many or all((number,) in owners for number in numbers)

    def _matched(self, family: ColumnFamily) -> dict[str, str]:
        """
        Returns the members that name a class, if they hold scores.
        Whole numbers are scores only where the name says so, or they mark one class a row.
        """
        if self._of_kind(found := self._matcher.within(family), "fraction"):
            return found
        is_whole = family.role in OUTPUT_ROLES and self._of_kind(found, "whole")
        return found if is_whole and (family.hint or self._sum_to_one(found)) else {}

    def _unmatched(self, family: ColumnFamily) -> list[str]:
        others = self._of(name for name, rest in family.members.items() if not self._matcher(rest))
        return [c.name for c in others if c.preview.kind == "fraction" and not c.role]

    def _covers(self, family: ColumnFamily) -> bool:
        return set(map(label_key, self._matcher.within(family).values())) >= self._keys

    def _is_one_model(self, names: Sequence[str]) -> bool:
        return self._sum_to_one(names) or evidence.are_opposed(sample_values(self._of(names)))

    def _of(self, names: Iterable[str]) -> list[Profile]:
        return [self._columns[name] for name in names]

    def _of_kind(self, names: Iterable[str], *kinds: str) -> list[str]:
        return [column.name for column in read_all(self._of(names)) if column.kind in kinds]

    def _sum_to_one(self, names: Iterable[str]) -> bool:
        return sum_to_one(self._of(names))

    def _spelt(self, keys: Iterable[str]) -> list[str]:
        return [self._matcher(key) or key for key in keys]


def _abbreviating(keys: Sequence[str], names: Sequence[str]) -> list[str] | None:
    """
    Returns the class that begins each name's own words, if that pairs them all off.

    >>> _abbreviating(["a", "d", "h"], ["elo_Home", "elo_draw", "elo_away"])
    ['h', 'd', 'a']
    """
    shared = set.intersection(*(set(words_of(name)) for name in names))
    words = (" ".join(w for w in words_of(name) if w not in shared) for name in names)
    starts = [[k for k in keys if k.isalpha() and label_key(w).startswith(k)] for w in words]
    found = [own[0] for own in starts if len(own) == 1]
    return found if len(found) == len(names) and sorted(found) == sorted(keys) else None
