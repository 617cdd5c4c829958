"""Which spellings are the same label, and how labels sort."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache

from reportgen.loader.conventions import MISSING_WORDS
from reportgen.loader.table.numbers import WRAPPER

_BOOLEANS = {"true": "1", "false": "0"}
_FLOAT = re.compile(
    r"[+-]?(\d{1,30}[.,]\d{1,30}|\d{1,30}\.)(e[+-]\d\d?)?|\+\d{1,30}|-0|0e-\d\d?|\d{1,3}e\+0\d"
)
_NUMBER = re.compile(r"[+-]?(\d{1,30}\.?\d*|\.\d+)(e[+-]?\d\d?)?")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # typed with a CJK keyboard
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u2060"))


@lru_cache(maxsize=65_536)
def tidy(text: str) -> str:
    """Returns a label without what saving added. 01 and 1 still differ, as do 1.10 and 1.1."""
    text = " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).split())
    text = re.sub(WRAPPER, r"\1", text)
    text = re.sub(r"^\[ ?(['\"][^'\"]+['\"]) ?\]$", r"\1", text)  # a list of one label
    text = re.sub(r"^b?(['\"])(.*)\1$|^\[ ?([-\d.]+) ?\]$|^'([-\d.]+)$", r"\2\3\4", text)
    number = text.lower().replace("\N{MINUS SIGN}", "-")
    if _FLOAT.fullmatch(number) and not re.fullmatch(r"[1-9]\d{0,2},\d{3}", number):
        value = Decimal(number.replace(",", "."))
        return str(int(value)) if value == value.to_integral_value() else number.replace(",", ".")
    return number if _NUMBER.fullmatch(number) and "e" not in number else text


def label_key(text: str) -> str:
    """
    Returns the key that all spellings of a label share.

    >>> {label_key(text) for text in ("1", "1.0", " TRUE", "tensor(1)", "LABEL_1", "1,00")}
    {'1'}
    """
    key = tidy(text.translate(_FULL_WIDTH)).casefold()
    return _BOOLEANS.get(key) or re.sub(r"^label_(\d+)$|^__label__(.+)", r"\1\2", key)


def is_numeric(key: str) -> bool:
    return bool(_NUMBER.fullmatch(key))


def present_keys(spellings: Iterable[str]) -> set[str]:
    """Returns the labels' keys, without those that mean a missing value."""
    return {label_key(text) for text in spellings} - MISSING_WORDS - {""}


def natural_order(key: str) -> tuple[float, tuple[tuple[int, str], ...]]:
    """Returns a sort key: numbers by value, then words, with class 2 before class 10."""
    if is_numeric(key):
        return float(key), ((0, key),)
    parts = re.findall(r"[0-9]+|[^0-9]+", key)
    return float("inf"), tuple((len(part) if part.isdigit() else 999, part) for part in parts)
