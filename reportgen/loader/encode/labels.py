"""From labels as written to class numbers, the same for the truth and for every model."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.errors import InputError, listed, option, quoted
from reportgen.inputs.settings import Settings
from reportgen.loader.conventions import MISSING_WORDS, pair_holding, plain_name
from reportgen.loader.profiles.columns import label_keys
from reportgen.loader.profiles.evidence import names_in_order
from reportgen.loader.table import limits
from reportgen.loader.table.answers import FreeTextDetector, stripped
from reportgen.loader.table.codes import ColumnLevels
from reportgen.loader.table.column import InputColumn
from reportgen.loader.table.spelling import is_numeric, label_key, natural_order, present_keys, tidy
from reportgen.predictions import ABSTAINED, INVALID, Ints
from reportgen.results.data import Note, remark, warning

_YES_OR_NO = {"y", "n", "t", "f"}
_INVALID, _ABSTAINED = " invalid", " abstained"  # no label's key starts with a space


def classes_option(labels: Sequence[str]) -> str:
    """
    Returns the option with every class, since part of a list would not work; or bare, for many.

    >>> classes_option(["cat", "dog"]), classes_option(["a,b", "c"]), classes_option(["a"] * 99)
    ("`classes='cat,dog'`", "`classes=['a,b', 'c']`", '`classes`')
    """
    can_join = not any("," in label for label in labels)
    values = [",".join(labels)] if can_join else labels
    return option("classes", *values) if len(labels) <= limits.NAMED else option("classes")


class LabelCodebook:
    """
    The classes, and the class that each spelling in the truth and the predictions stands for.
    `named` holds the classes that score columns name, which no row need have.
    """

    def __init__(
        self,
        truth: InputColumn,
        preds: Sequence[InputColumn],
        named: Sequence[str],
        settings: Settings,
    ) -> None:
        self._truth, self._preds, self._settings = truth, preds, settings
        self._case_matters = _case_sensitive_keys(truth, preds, named, settings)
        # Among numbered predictions, a word is a refusal or junk and says nothing of the classes.
        words = any(not is_numeric(key) for key in present_keys(truth.spellings)) or any(
            keys and not any(map(is_numeric, keys))
            for keys in (present_keys(p.spellings) for p in preds)
        )
        is_class = settings.na_labels == "class" or (settings.na_labels == "auto" and words)
        asked = [self._key(label) for label in settings.classes]
        self._missing = {""} if is_class else {"", *MISSING_WORDS} - set(asked)
        self._answers = self._read_answers([*settings.classes, *named])
        if len(set(asked)) < len(asked):
            raise InputError(
                f"{option('classes')} lists a class twice: {listed(settings.classes)}."
            )
        # With `classes`, a column of 0, 1, 2 beside named classes counts along that list.
        self._numbered = {
            column: {str(index): key for index, key in enumerate(asked)}
            for column in (truth, *preds)
            if asked and not self._written_keys(column) & set(asked)
        }
        true_keys = self._keys(truth)
        if not true_keys:
            raise truth.error(f"it holds no labels. Name the right column with {option('truth')}.")
        for pred in preds:
            self._check_overlap(true_keys, pred)
        for pred in preds if asked else ():
            strays = self._keys(pred) - set(asked)
            # Several strays and no class are the classes, spelt in some other way altogether.
            if self._keys(pred) & set(asked) or _is_one_word(strays):
                self._answers |= {
                    t: _INVALID for t in pred.spellings if self._key_in(pred, t) in strays
                }
        keys = true_keys.union(*map(self._keys, preds), map(self._key, named))
        limits.check_count(truth.source, len(keys), limits.CLASSES, "classes")
        if asked and (unlisted := keys - set(asked)):
            raise InputError(
                f"{option('classes')} does not list {listed(sorted(unlisted))}. Add every class."
            )
        self.keys = asked or sorted(keys, key=natural_order)
        self._names = self._choose_names(named)
        if len(self.keys) == 1:
            self._add_counterpart()

    def notes(self, has_confidence: bool) -> Iterator[Note]:
        """Yields what was assumed of the labels. With a confidence, a model may yet abstain."""
        names, settings, written = self._names, self._settings, defaultdict(set)
        given = {self._key(stripped(text)) for pred in self._preds for text in pred.spellings}
        if absent := [a for a in settings.abstain if self._key(stripped(a)) not in {"", *given}]:
            yield (remark if has_confidence else warning)("abstain-absent", labels=absent)
        for column in (self._truth, *self._preds):
            for text in column.spellings:
                written[self._key_in(column, text)].add(text)
        if merged := [key for key in self.keys if len(written[key]) > 1]:
            groups = [
                {"label": names[key], "spellings": sorted(written[key])} for key in merged[:10]
            ]
            yield remark("spellings-merged", groups=groups, count=len(merged))
        if self._missing == {""} and (words := [names[k] for k in self.keys if k in MISSING_WORDS]):
            yield remark("na-is-a-class", labels=words)
        predicted = set().union(*map(self._keys, self._preds))
        if others := sorted(predicted - self._keys(self._truth), key=natural_order):
            yield warning(
                "only-predicted", labels=[names[k] for k in others[:5]], count=len(others)
            )
        loose = Counter(plain_name(key) for key in self.keys if not is_numeric(key))
        twins = [names[key] for key in self.keys if len(key) > 3 and loose[plain_name(key)] > 1]
        if twins and not settings.classes:
            yield warning("alike-labels", labels=twins[:6])

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(self._names[key] for key in self.keys)

    def _key(self, text: str) -> str:
        key = label_key(text)
        return tidy(text) if key in self._case_matters else key

    def _read_answers(self, listed_classes: Sequence[str]) -> dict[str, str]:
        """Returns the key of each prediction that is not written as a class is."""
        spelt = {self._key(t): tidy(t) for t in (*self._truth.spellings, *listed_classes)}
        known = {key: text for key, text in spelt.items() if key not in self._missing}
        refusals = {self._key(stripped(label)): label for label in self._settings.abstain}
        if clash := [label for label in self._settings.abstain if self._key(label) in known]:
            raise InputError(
                f"{option('abstain')} names {listed(clash)}, which is also a class, so a right "
                "answer could not be told from a refusal. Give the refusals a label of their own."
            )
        undressed = Counter(self._key(stripped(text)) for text in known.values())
        classes = {self._key(stripped(text)): key for key, text in known.items()}
        is_free_text, answers = FreeTextDetector(known.values()), {}
        for text in {"", *(text for pred in self._preds for text in pred.spellings)}:
            key, core = self._key(text), self._key(stripped(text))
            if key in known:
                continue
            if core in refusals:
                answers[text] = _ABSTAINED
            elif core in known or undressed[core] == 1:
                answers[text] = core if core in known else classes[core]
            elif key not in self._missing:
                answers[text] = _INVALID if core in self._missing or is_free_text(text) else core
        return answers

    def _written_key(self, column: InputColumn, text: str) -> str:
        key = self._key(text)
        return key if column is self._truth else self._answers.get(text, key)

    def _written_keys(self, column: InputColumn) -> set[str]:
        return {self._written_key(column, text) for text in column.spellings} - self._missing

    def _key_in(self, column: InputColumn, text: str) -> str:
        key = self._written_key(column, text)
        return self._numbered.get(column, {}).get(key, key)

    def _keys(self, column: InputColumn) -> set[str]:
        keys = {self._key_in(column, text) for text in column.spellings}
        return keys - self._missing - {_INVALID, _ABSTAINED}

    def _check_overlap(self, true_keys: set[str], pred: InputColumn) -> None:
        """Raises if the predictions are free text, or are coded otherwise than the truth."""
        predicted = self._keys(pred)
        if not predicted and _INVALID in self._written_keys(pred):
            example = next(t for t in pred.spellings if self._answers.get(t) == _INVALID)
            raise pred.error(
                f"it holds free text such as {quoted(example)}, and no answer that is "
                f"one of the classes {listed(sorted(true_keys))}. A class is never guessed from a "
                "sentence. Save each answer's label alone, and name that column with "
                f"{option('pred')}."
            )
        if self._settings.classes or predicted <= true_keys:
            return
        ordered = [sorted(keys, key=natural_order) for keys in (true_keys, predicted)]
        numeric = all(map(is_numeric, true_keys | predicted))
        is_recoded = False
        if numeric and len(true_keys) == len(predicted) > 1:
            shifts = {float(a) - float(b) for a, b in zip(*ordered, strict=True)}
            is_recoded = len(shifts) == 1 or {*ordered[0], *ordered[1]} == {"-1", "0", "1"}
        if is_recoded or not (predicted & true_keys or pair_holding(true_keys | predicted)):
            remedy = (
                "Recode one to match the other. If these really are different classes, list them "
                f"all with {option('classes')}."
                if numeric or not any(all(map(is_numeric, keys)) for keys in ordered)
                else "If the numbers stand for the names, list the names in their order, with "
                f"{self._decoding(pred, all(map(is_numeric, predicted)))}."
            )
            if _is_one_word(predicted):
                remedy += f" To count every answer as invalid, add {classes_option(ordered[0])}."
            raise pred.error(
                f"the predictions are {listed(ordered[1])}, but the truth is {listed(ordered[0])}. "
                + remedy
            )

    def _decoding(self, pred: InputColumn, is_numbered: bool) -> str:
        """
        Returns the option `classes`, with an order only if the rows bear it out.
        A wrong order would give a wrong report.
        """
        numbered, named = (pred, self._truth) if is_numbered else (self._truth, pred)
        names = named.distinct <= limits.NAMED and names_in_order(
            ColumnLevels.of(numbered), ColumnLevels.of(named)
        )
        return classes_option(names) if names else option("classes")

    def _choose_names(self, named: Sequence[str]) -> dict[str, str]:
        """Returns each class's name, which is its commonest spelling in the truth."""
        seen: dict[str, Counter[str]] = defaultdict(Counter)
        for column in (self._truth, *self._preds):
            for text, count in zip(column.spellings, column.counts.tolist(), strict=True):
                key = self._key_in(column, text)
                spelling = tidy(text) if key == self._key(text) else stripped(text)
                seen[key][spelling] += count if column is self._truth else 0
        given = {self._key(text): tidy(text) for text in named}
        names = {}
        for key in self.keys:
            rows = seen[key]
            commonest = min(rows, key=lambda text: (-rows[text], text), default=given.get(key, key))
            names[key] = key if key in rows and is_numeric(key) else commonest
        return names | {self._key(label): tidy(label) for label in self._settings.classes}

    def _add_counterpart(self) -> None:
        """Adds a second class where the rows show only one."""
        (key,) = self.keys
        pair = pair_holding([key]) or [key, f"not {self._names[key]}"]
        asked = self._settings.positive
        other = asked if asked and self._key(asked) != key else pair[1 - pair.index(key)]
        self._names[self._key(other)] = other
        self.keys = sorted([key, self._key(other)], key=natural_order)

    def locate_rarest(self) -> str:
        truth = self._truth
        codes = self.codes(truth)
        sizes = np.bincount(codes[codes >= 0])
        row = int((codes == np.where(sizes, sizes, len(codes) + 1).argmin()).argmax())
        return f"{truth.cell(row)}, at {truth.where(row)}"

    def index(self, label: str) -> int | None:
        key = self._key(label)
        return self.keys.index(key) if key in self.keys else None

    def codes(self, column: InputColumn) -> Ints:
        """Returns each row's class, or -1 if missing. Answers that are no class come after them."""
        at = {key: index for index, key in enumerate(self.keys)}
        at |= {_INVALID: len(at) + INVALID, _ABSTAINED: len(at) + ABSTAINED}
        by_code = [at.get(self._key_in(column, text), -1) for text in (*column.spellings, "")]
        return np.asarray(np.array(by_code, "int8" if len(at) < 64 else "int16")[column.codes])

    def proxy_codes(self, column: InputColumn) -> Ints:
        """Returns each row's class by a cheaper label. Anything else is one more than the last."""
        spelt = column.spellings if column.kind != "fraction" or label_keys(column) else []
        found = [
            self.index(text if self._key(text) in self.keys else stripped(text)) for text in spelt
        ]
        if all(at is None for at in found):
            raise column.error(
                f"it holds none of the classes {listed(self.classes)}. Give {option('proxy')} a "
                "column of labels that are spelt as the truth's are. Cut any scores into labels."
            )
        by_code = [len(self.keys) if at is None else at for at in (*found, None)]
        return np.asarray(np.array(by_code, np.int16)[column.codes])


def _is_one_word(keys: set[str]) -> bool:
    return len(keys) == 1 and not any(map(is_numeric, keys))


def _case_sensitive_keys(
    truth: InputColumn, preds: Sequence[InputColumn], named: Sequence[str], settings: Settings
) -> set[str]:
    """Returns the keys whose case matters: classes listed both ways, or an alphabet's letters."""

    def clashes(spellings: Sequence[str]) -> set[str]:
        keys = Counter(label_key(text) for text in {tidy(text) for text in spellings})
        return {key for key, count in keys.items() if count > 1 and not is_numeric(key)}

    letters = {key for key in clashes(truth.spellings) if len(key) == 1}
    predicted = clashes([text for pred in preds for text in pred.spellings])
    is_alphabet = letters & predicted and not letters <= _YES_OR_NO
    return (
        clashes(settings.classes) | clashes(named) | (letters | predicted if is_alphabet else set())
    )
