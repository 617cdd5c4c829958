"""JSON Lines give the columns that the same records give as one document, whoever parses them."""

import gzip
import json
from pathlib import Path

import pytest

from reportgen.inputs.settings import Settings
from reportgen.loader.formats import open_table, records
from reportgen.loader.table.table import HEAD_ROWS
from tests.support import refusal

NAN = float("nan")
# A field's value in the first rows, and in the last
FIELDS = {
    "dates": ("2024-01-01", "2024-01-01T00:00:00"),
    "a word among numbers": (7, "x"),
    "a number among words": ("x", 7),
    "a fraction among integers": (1, 0.5),
    "an integer among fractions": (0.5, 1),
    "a boolean among integers": (1, True),
    "large integers": (2**53 + 1, 2**63 - 1),
    "a huge integer": (1, 2**70 + 1),
    "a large integer among fractions": (0.5, 2**53 + 1),
    "every digit": (0.1 + 0.2, 5e-324),
    "NaN": (0.5, NAN),
    "NaN in a vector": ([0.5, 0.5], [NAN, 0.5]),
    "infinity": (0.5, float("inf")),
    "a late value": (None, "x"),
    "a late label": ([], ["a"]),
    "a vector that starts with null": ([None, 0.5], [None, None]),
    "only nulls": ([None], None),
    "nested": ({"a": 1}, {"a": 2, "b": 3}),
    "nested late": (None, {"a": 1}),
    "a pipeline's": ([{"label": "a", "score": 0.5}], [{"label": "b", "score": 0.7}]),
    "a pipeline's, late": ([{"label": "a", "score": 1, "x": 1}], [{"label": "b", "score": 1}]),
}


def as_lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def columns(path):
    table = open_table(path, "model", Settings())
    return [(c.name, c.data.type, c.data.to_pylist()) for c in table.load(table.names)]


@pytest.mark.parametrize("kind", FIELDS)
@pytest.mark.parametrize("first_rows", [2, HEAD_ROWS])
def test_lines_and_a_document_agree(kind, first_rows):
    first, last = FIELDS[kind]
    rows = [{"truth": 0, "x": first}] * first_rows + [{"x": last, "truth": 1}, {"truth": 1}]
    Path("a.jsonl").write_text(as_lines(rows))
    Path("a.json").write_text(json.dumps(rows))
    assert columns("a.jsonl") == columns("a.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
def test_python_parses_only_the_first_lines_of_a_regular_file(encoding, monkeypatch, read):
    parsed, parse = [], records._parse
    monkeypatch.setattr(records, "_parse", lambda *line: parsed.append(line) or parse(*line))
    rows = [{"truth": label, "pred": "정상"} for label in ["정상", "정상", "사기"] * 20_000]
    text = as_lines(rows).replace("\n", "\r\n\r\n")
    Path("a.jsonl.gz").write_bytes(gzip.compress(text.encode(encoding)))
    classes = read("a.jsonl.gz")["data"]["classes"]
    assert {item["label"]: item["count"] for item in classes} == {"정상": 40_000, "사기": 20_000}
    assert len(parsed) == HEAD_ROWS


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"truth": 1, "sco', "line 402: this is not valid JSON"),
        ('{"truth": 1, "score": 0.5} {"truth": 1, "score": 0.5}', "line 402: this is not valid"),
        ('{"truth": 1, "score": "high"}', "line 402: 'high' is not a number"),
        ('{"truth": 1}', "line 402: the score is missing"),
        ('{"truth": 1, "x": ' + "[" * 40 + "]" * 40 + "}", "32 levels"),
    ],
)
def test_a_late_fault_is_explained(line, words):
    rows = [{"truth": index % 2, "score": index / 400} for index in range(400)]
    Path("a.jsonl").write_text(as_lines(rows) + "\n" + line + "\n")
    assert words in refusal("a.jsonl")
