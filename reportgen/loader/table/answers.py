"""Reads a language model's answers: a class with punctuation around it, a label, or free text."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa

from reportgen.loader.conventions import SENTENCE_WORDS
from reportgen.loader.table.column import InputColumn
from reportgen.loader.table.numbers import share_matching
from reportgen.loader.table.spelling import label_key, tidy

_PAIRS = ("**", "__", "``", '""', "''", "“”", "‘’", "()", "[]", "<>", "{}", "«»", "「」", "『』")
_WIDE_STOPS = "\u3002\uff01\uff1f\uff0c"  # as Chinese and Japanese write . ! ? and ,
_STOPS = ".!?,;:)…" + _WIDE_STOPS
_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)?")
_MARKS_OF_TEXT = (r"[.!?,;] ", r": ", f"[{_WIDE_STOPS}]", r"[{}<>\"*`]")
_KOREAN_ENDING = re.compile(r"(니다|니까|[어아해세에예네]요|[이없있한된않같]다|[없않같]음)$")
# Some models leave out the tag that opens it.
_THOUGHT = re.compile(r"(?is)^.*</(think|thinking|thought|reasoning)>")
_MOST_WORDS, _MOST_CHARACTERS = 3, 40  # of a label, unless a class is over half as long


def stripped(answer: str) -> str:
    """
    Returns the answer without the punctuation, quotes and emphasis around it.
    Signs such as + and - stay, since they belong to a label.

    >>> [stripped(text) for text in ("Yes.", "**spam**", '"ham".', "(B)", "C)", "C++", "B-", "5*")]
    ['Yes', 'spam', 'ham', 'B', 'C', 'C++', 'B-', '5*']
    """
    text = tidy(answer)
    while len(text) > 1:
        if text[0] + text[-1] in _PAIRS:
            text = text[1:-1].strip()
        elif text[-1] in _STOPS and not (text[-1] == ")" and "(" in text):
            text = text[:-1].rstrip()
        else:
            break
    return text


class FreeTextDetector:
    """
    Tells a sentence from a label. A trait that the classes share is no sign of a sentence.

    >>> is_free = FreeTextDetector(["spam", "ham"])
    >>> [is_free(text) for text in ("I cannot answer", "Label: spam", "???", "junk mail", "other")]
    [True, True, True, False, False]
    """

    def __init__(self, classes: Collection[str]) -> None:
        words = [_WORD.findall(label.casefold()) for label in classes]
        self._telling = SENTENCE_WORDS.difference(*words)
        self._most_words = max(_MOST_WORDS, 2 * max(map(len, words), default=0))
        self._longest = max(_MOST_CHARACTERS, 2 * max(map(len, classes), default=0))
        self._are_worded = all(words)
        self._are_single_words = not any(" " in label for label in classes)
        patterns = [*map(re.compile, _MARKS_OF_TEXT), _KOREAN_ENDING]
        self._marks = [mark for mark in patterns if not any(map(mark.search, classes))]

    def __call__(self, written: str) -> bool:
        answer = stripped(written)
        words = _WORD.findall(answer.casefold().replace("’", "'"))
        return (
            len(words) > self._most_words
            or len(answer) > self._longest
            or (not words and self._are_worded)
            or (" " in answer and not self._telling.isdisjoint(words))
            or (" " in answer and self._are_single_words and written.rstrip()[-1] in ".!?")
            or any(mark.search(answer) for mark in self._marks)
        )


def has_thoughts(column: InputColumn) -> bool:
    return share_matching(column.texts, _THOUGHT.pattern) > 0


def shorten_answers(column: InputColumn, classes: Collection[str], are_all: bool) -> InputColumn:
    """
    Returns the answers without their reasoning, and with every free text replaced by the first.
    If these `are_all` the classes, any other answer counts as free text.
    """
    known = {label_key(stripped(label)) for label in classes}
    is_free_text = FreeTextDetector(classes)
    places: dict[str, int] = {}
    example, of_code = None, []
    for written in column.texts.to_pylist():
        answer = _THOUGHT.sub("", written).strip() or written
        if (
            answer
            and label_key(stripped(answer)) not in known
            and (are_all or is_free_text(answer))
        ):
            answer = example = example or answer
        of_code.append(places.setdefault(answer, len(places)))
    codes = pa.array(np.array(of_code, np.int32)[column.codes], mask=column.codes < 0)
    return replace(column, data=pa.DictionaryArray.from_arrays(codes, list(places)))
