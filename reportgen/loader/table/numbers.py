"""Numbers as people and programs print them. Arrow does the parsing, which is exact."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.loader.conventions import MISSING_WORDS
from reportgen.predictions import Bools, Floats

WRAPPER = r"^(?:tensor|array|np\.\w+|DenseVector)\(\s*(.*?)\s*(?:,\s*[a-z_]+=.*)?\)$"
_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_GROUPED = r"^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?%?$"
_DOTS_GROUPED = r"^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?%?$"


class AmbiguousCommaError(Exception):
    """Every comma could mark either decimals or thousands, as in 1,234."""


def share_matching(texts: pa.Array, pattern: str) -> float:
    return float(pc.mean(pc.match_substring_regex(texts, pattern)).as_py() or 0)


def are_missing(texts: pa.Array) -> pa.Array:
    """Returns True for each text that is empty, or a word such as NA."""
    return pc.is_in(pc.utf8_lower(texts), pa.array([*MISSING_WORDS, ""]))


def to_floats(values: pa.Array) -> Floats:
    """Returns the values as float64, with NaN where missing."""
    return np.asarray(pc.cast(values, pa.float64(), safe=False).to_numpy(zero_copy_only=False))


def unwrap(text: pa.Array) -> pa.Array:
    """Returns the texts without a wrapper such as tensor(...)."""
    return pc.replace_substring_regex(pc.utf8_trim_whitespace(text), "(?s)" + WRAPPER, r"\1")


def parse_numbers(text: pa.Array, decimal_comma: bool = False) -> tuple[Floats, Bools]:
    """
    Returns the values, and which texts are neither a number nor missing.

    >>> parse_numbers(pa.array(["0,25", " 12,5 %", "tensor(3)", "NA", "high"]))
    (array([0.25 , 0.125, 3.   ,   nan,   nan]), array([False, False, False, False,  True]))
    """
    try:
        return to_floats(text), np.zeros(len(text), dtype=bool)
    except pa.ArrowInvalid:
        pass
    text = pc.replace_substring_regex(unwrap(pc.fill_null(text, "")), r"^\[\s*(\S+?)\s*\]$", r"\1")
    text = pc.replace_substring(text, "\N{MINUS SIGN}", "-")
    # A space before a percent sign, Weka's star, a spreadsheet's apostrophe, grouping by spaces
    text = pc.replace_substring_regex(text, r"[\s\p{Zs}]+(%|\d{3})|^[*']|(\d)['’](\d)", r"\1\2\3")
    with_comma = pc.filter(text, pc.match_substring_regex(text, r"\d,\d|^,\d"))
    if len(with_comma):
        grouped = share_matching(with_comma, _GROUPED) == 1
        if grouped and share_matching(text, r"\.|,.*,"):
            text = pc.replace_substring(text, ",", "")
        elif grouped and not decimal_comma:
            raise AmbiguousCommaError(with_comma[0].as_py())
        else:
            dots_group = pc.match_substring_regex(text, _DOTS_GROUPED)
            text = pc.if_else(dots_group, pc.replace_substring(text, ".", ""), text)
            text = pc.replace_substring(text, ",", ".")
    # Moving the exponent keeps 12.3% the very float that 0.123 is, which division would not.
    text = pc.replace_substring_regex(text, r"^([^eE]*)%$", r"\1e-2")
    is_number = pc.match_substring_regex(text, _NUMBER)
    values = to_floats(pc.if_else(is_number, text, None))
    return values, ~pc.or_(is_number, are_missing(text)).to_numpy(zero_copy_only=False)


def split_vectors(text: pa.Array) -> pa.Array:
    """Returns printed vectors such as `[0.1 0.9]` and `tensor([[0.1, 0.9]])` as lists of texts."""
    inner = pc.utf8_trim(unwrap(text), "[](){}<>, \t\r\n")
    inner = pc.if_else(are_missing(inner), None, inner)
    inner = pc.replace_substring_regex(inner, r"np\.\w+\(|\)", "")
    return pc.split_pattern_regex(inner, r"\s*[,;]\s*|\s+")
