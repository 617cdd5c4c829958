"""`report.json`: strict JSON that a person can read and a diff can follow."""

import json
import mmap
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from reportgen.errors import InputError
from reportgen.results.estimates import Record
from reportgen.results.evaluation import SCHEMA_VERSION, Evaluation
from reportgen.results.integrity import gaps_in
from reportgen.results.judgement import FailOn, GateRules, RuleResult
from reportgen.results.leaderboard import Leaderboard

_OPENING_BYTES = 256
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
# A confusion matrix of thousands of classes is nearly all zeros, and spaces would add half.
_LONG_LIST = 1_000
_encode_tightly = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":")
).encode


def _dump(value: Any, indent: str) -> str:
    """Returns indented JSON, with each estimate and each list of numbers on one line."""
    if not isinstance(value, dict | list) or not value:
        return _encode(value)
    if (
        isinstance(value, list)
        and len(value) > _LONG_LIST
        and not isinstance(value[0], dict | list)
    ):
        return _encode_tightly(value)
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


def is_saved_report(file: str) -> bool:
    """True if the file is a saved result, however formatted. It never parses JSON predictions."""
    if not os.path.isfile(file):  # noqa: PTH113 - never raises; and a pipe can be read only once
        return False
    with suppress(OSError, ValueError, RecursionError), Path(file).open("rb") as stream:
        content = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        with content:
            encoding = json.detect_encoding(content[:4])
            opening = content[:_OPENING_BYTES].decode(encoding, "ignore").lstrip()
            is_wide = not encoding.startswith("utf-8")
            if opening.startswith("{") and (is_wide or content.find(b'"schema_version"', 0) >= 0):
                return {"schema_version", "models"} <= set(json.loads(content[:]))
    return False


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
    kind = Leaderboard if stored.get("document") == "zoo" else Evaluation
    try:
        saved = kind.model_validate(stored)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise InputError(f"{path} is damaged at {place}: {problem['msg']}. {remedy}") from None
    if place := next(gaps_in(saved), ""):
        raise InputError(f"{path} is damaged at {place}: something is missing. {remedy}")
    if isinstance(saved, Evaluation) and "gate_rules" not in stored:
        return saved.model_copy(update={"gate_rules": _rules_behind(saved.gate)})
    return saved


def _rules_behind(gate: Sequence[RuleResult]) -> GateRules:
    """Returns the rules that these results came from, since version 0.1 did not store them."""
    rules = {"require": list[str](), "max-drop": [], "fail-on": []}
    for result in gate:
        rules[result.kind].append(result.rule)
    fail_on: FailOn = "warning" if "warning" in rules["fail-on"] else "critical"
    require, max_drop = (tuple(dict.fromkeys(rules[kind])) for kind in ("require", "max-drop"))
    return GateRules(require=require, max_drop=max_drop, fail_on=fail_on)
