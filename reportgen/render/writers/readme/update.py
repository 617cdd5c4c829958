"""Replaces a marked block in someone's changelog or README, and no other byte."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from reportgen.errors import InputError, listed, option
from reportgen.render.writers.readme.front_matter import as_yaml, merged

Warn = Callable[[str], None]
_CHANGELOG = re.compile(r"^<!-- reportgen:changelog -->(?=[ \t]*\r?$)", re.MULTILINE)
_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n(.*?)^(---|\.\.\.)[ \t]*\r?$", re.DOTALL | re.MULTILINE)


def updated(
    path: Path, document: str, body: str, keys: dict[str, Any], warn: Warn, release: str
) -> bytes:
    """
    Returns the file with the `body` in it, at its end if it has no markers. `keys` go into its
    front matter, and `release` tells a changelog's sections apart.
    """
    try:
        text = path.read_bytes().decode("utf-8")
    except OSError as error:
        raise InputError(
            f"Cannot read {path} for {option('update')}: {error.strerror}. Create it first."
        ) from None
    except UnicodeDecodeError:
        raise InputError(
            f"{path} is not UTF-8 text, so {option('update')} leaves it alone. Convert it."
        ) from None
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    newline = "\r\n" if "\r\n" in text else "\n"
    text = text.removeprefix(mark)
    if document == "notes" and _CHANGELOG.search(text):
        text = _with_block(
            _with_section(text, release, newline, path), release, body, newline, path
        )
    if document != "notes" or "<!-- reportgen:notes:" in text or not _CHANGELOG.search(text):
        text = _with_block(text, document, body, newline, path)
    return (mark + (_with_keys(text, keys, newline, path, warn) if keys else text)).encode()


def _markers(name: str) -> tuple[str, str]:
    return f"<!-- reportgen:{name}:start -->", f"<!-- reportgen:{name}:end -->"


def _with_section(text: str, release: str, newline: str, path: Path) -> str:
    """Returns a changelog with this release's markers, at its top unless it had them."""
    first, *others = _CHANGELOG.finditer(text)
    if others:
        raise InputError(f"{path} must hold {first[0]} once. Remove the others.")
    start, end = _markers(release)
    section = "" if start in text or end in text else f"{2 * newline}{start}{end}"
    return text[: first.end()] + section + text[first.end() :]


def _with_block(text: str, document: str, body: str, newline: str, path: Path) -> str:
    start, end = _markers(document)
    if start in body or end in body:
        raise InputError(
            f"The {document} itself holds {start} or its end. Remove it from the prose."
        )
    inside = f"\n{body.strip()}\n".replace("\n", newline)
    if start not in text and end not in text:
        gap = "" if not text else newline if text.endswith("\n") else 2 * newline
        return f"{text}{gap}{start}{inside}{end}{newline}"
    if text.count(start) != 1 or text.count(end) != 1 or text.index(end) < text.index(start):
        raise InputError(
            f"{path} must hold {start} once, and then {end} once. Correct the markers."
        )
    return text[: text.index(start) + len(start)] + inside + text[text.index(end) :]


def _with_keys(text: str, keys: dict[str, Any], newline: str, path: Path, warn: Warn) -> str:
    import yaml

    found = _FRONT_MATTER.match(text)
    if not found:
        return f"---\n{as_yaml(keys)}---\n".replace("\n", newline) + text
    matter = found[1]
    unclear = InputError(f"The front matter of {path} is not plain YAML keys. Correct it first.")
    try:
        before = yaml.safe_load(matter) or {}
        index, others = merged(keys["model-index"][0], before)
    except (yaml.YAMLError, AttributeError, TypeError, ValueError):
        raise unclear from None
    keys = keys | {"model-index": index}
    if others:
        warn(
            f"{path} keeps results on {listed(dict.fromkeys(others))} that this run did not "
            "measure. Remove any that are of an earlier model."
        )
    for key, value in keys.items():
        entry = as_yaml({key: value}).replace("\n", newline)
        # The key's line, and the indented or listed lines under it.
        lines = (
            rf"^[\"']?{key}[\"']?[ \t]*:.*\n(?:(?:[ \t]*\r?\n|#.*\n)*(?:[ \t]+\S|- |-\r?$).*\n)*"
        )
        old = re.search(lines, matter, re.MULTILINE)
        matter = matter[: old.start()] + entry + matter[old.end() :] if old else matter + entry
    try:
        is_faithful = yaml.safe_load(matter) == before | keys
    except (yaml.YAMLError, TypeError, ValueError):
        is_faithful = False
    if not is_faithful:
        raise unclear
    return text[: found.start(1)] + matter + text[found.end(1) :]
