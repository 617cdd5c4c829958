"""The errors that users see, and the helpers that word them."""

import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from difflib import get_close_matches

GATE_FAILED, BAD_INPUT, PARTLY_DONE, OUR_FAULT, INTERRUPTED = 1, 2, 3, 4, 130  # exit codes

_SPELT_AS_FLAGS = ContextVar("spelt_as_flags", default=False)
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


class InputError(ValueError):
    """The data or the options cannot be used. The message gives the cause and the remedy."""


class PdfUnavailableError(RuntimeError):
    """A PDF cannot be made on this machine. The message gives the line that installs the cure."""


def flag(key: str) -> str:
    return "--" + key.replace("_", "-")


@contextmanager
def options_as_flags() -> Iterator[None]:
    """Makes messages spell options as flags, for someone at the command line."""
    token = _SPELT_AS_FLAGS.set(True)
    try:
        yield
    finally:
        _SPELT_AS_FLAGS.reset(token)


def option(key: str, *values: object) -> str:
    """
    Returns an option as its reader would type it. Several values are for one that repeats.

    >>> option("cost_fn"), option("model", "a", "b c"), option("by_line", True)
    ('`cost_fn`', "`model=['a', 'b c']`", '`by_line=True`')
    >>> with options_as_flags():
    ...     option("cost_fn"), option("model", "a", "b c"), option("by_line", True)
    ('--cost-fn', "--model a --model 'b c'", '--by-line')
    """
    if not _SPELT_AS_FLAGS.get():
        return (
            f"`{key}={values[0] if len(values) == 1 else list(values)!r}`" if values else f"`{key}`"
        )
    texts = [str(value) for value in values if value is not True]
    words = (_for_a_shell(text) if text.isprintable() else quoted(text) for text in texts)
    return " ".join(f"{flag(key)} {word}" for word in words) or flag(key)


def _for_a_shell(word: str) -> str:
    safe = shlex.quote(word)
    return f'"{word}"' if safe != word and sys.platform == "win32" else safe  # cmd has no '...'


def printable(text: str) -> str:
    """Returns it without control characters, which break an SVG or steer a terminal."""
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def readable(name: str) -> str:
    r"""
    Returns a file's name with undecoded bytes read as UTF-8, or as Korean Windows wrote them.

    >>> readable("\udcb8\udcf0\udcb5\udca8.csv"), readable("caf\udce9.csv")
    ('모델.csv', 'caf�.csv')
    """

    def decoded(part: re.Match[str]) -> str:
        raw = part[0].encode(errors="surrogateescape")
        for encoding in ("utf-8", "cp949"):
            with suppress(UnicodeDecodeError):
                return raw.decode(encoding)
        return raw.decode(errors="replace")

    return re.sub("[^/]*[\udc80-\udcff][^/]*", decoded, name)


def quoted(value: object, longest: int = 60) -> str:
    """Returns users' text in quotes, made safe for a one-line message on a terminal."""
    text = str(value)
    return repr(text if len(text) <= longest else text[: longest - 1] + "…")


def listed(values: Iterable[object], most: int = 8) -> str:
    """
    >>> listed("abcd", most=2)
    "'a', 'b' and 2 more"
    """
    items = list(values)
    shown = ", ".join(quoted(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def suggestion(word: str, choices: Iterable[str]) -> str:
    """
    >>> suggestion("treshold", ["threshold", "truth"])
    " Did you mean 'threshold'?"
    """
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word.lower(), by_lower_case, n=1)
    return f" Did you mean {quoted(by_lower_case[close[0]])}?" if close else ""
