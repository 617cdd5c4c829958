"""`report.json`: strict JSON that a person can read and a diff can follow."""

import json
import os
import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from reportgen.errors import InputError
from reportgen.results.evaluation import SCHEMA_VERSION, Evaluation, Record
from reportgen.results.leaderboard import Leaderboard

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def _dump(value: Any, indent: str) -> str:
    """Indented, but with each estimate and each list of numbers on one line."""
    if not isinstance(value, dict | list) or not value:
        return _encode(value)
    sample = value.values() if isinstance(value, dict) else value[:1]
    if not any(isinstance(item, dict | list) for item in sample):
        return _encode(value)
    inner = indent + " "
    if isinstance(value, dict):
        items, ends = (f"{_encode(k)}: {_dump(item, inner)}" for k, item in value.items()), "{}"
    else:
        items, ends = (_dump(item, inner) for item in value), "[]"
    return f"{ends[0]}\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}{ends[1]}"


def to_json(record: Record) -> str:
    return _dump(record.model_dump(mode="json"), "") + "\n"


def is_saved_report(path: Path) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):  # noqa: PTH113 - never raises
        return False
    with path.open("rb") as stream:
        return bool(
            re.match(
                rb'\s*\{\s*"schema_version"\s*:\s*\d+\s*,\s*"(document|task)"', stream.read(200)
            )
        )


def read_json(path: Path) -> Evaluation:
    if isinstance(saved := read_saved(path), Leaderboard):
        raise InputError(f"{path} is a leaderboard. Give one model's report.json.")
    return saved


def read_saved(path: Path) -> Evaluation | Leaderboard:
    remedy = "Give a report.json that reportgen report wrote."
    try:
        stored = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {remedy}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}). {remedy}") from None
    version = stored.get("schema_version") if isinstance(stored, dict) else None
    if not isinstance(version, int):
        raise InputError(f"{path} has no schema_version. {remedy}")
    if version > SCHEMA_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this reportgen reads up to "
            f"{SCHEMA_VERSION}. Upgrade reportgen."
        )
    try:
        return (Leaderboard if stored.get("document") == "zoo" else Evaluation).model_validate(
            stored
        )
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise InputError(f"{path} is damaged at {place}: {problem['msg']}. {remedy}") from None
