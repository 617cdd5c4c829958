"""Bad input gets one message with the cause and the remedy, exit code 2, and nothing written."""

import gzip
import io
import pickle
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.support import run, write

GOOD = "id,truth,score,w / " + " / ".join(f"r{i},{i % 2},0.{i + 10},{i - 1}" for i in range(30))


def saved(save, *arguments):
    buffer = io.BytesIO()
    save(buffer, *arguments)
    return buffer.getvalue()


def far_corner(buffer):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "truth", 1
    book.save(buffer)


def archive(buffer):
    with zipfile.ZipFile(buffer, "w") as own:
        own.writestr("a.csv", GOOD)


FRAME = pd.DataFrame({"truth": [0, 1], "score": [0.2, 0.7]})
FILES = {
    "empty": (lambda: b"", ["empty"]),
    "only a header": (lambda: b"truth,score\n", ["no rows"]),
    "binary": (lambda: bytes(range(256)) * 9, ["binary"]),
    "pickle": (lambda: pickle.dumps(FRAME), ["pickle"]),
    "pickled array": (lambda: saved(np.save, np.array([{}, {}])), ["pickled", "astype"]),
    "cut array": (lambda: saved(np.save, np.zeros(99))[:200], ["cut short"]),
    "cut gzip": (lambda: gzip.compress(GOOD.encode())[:40], ["cut short"]),
    "cut parquet": (lambda: saved(FRAME.to_parquet)[:300], ["cut short"]),
    "cut workbook": (lambda: saved(FRAME.to_excel)[:900], ["cut short"]),
    "cut json": (lambda: b'{"truth": 1, "score": 0.5}\n{"truth": 0, "sc', ["line 2", "cut short"]),
    "cut csv": (lambda: b"truth,pred,score\n1,1,.9\n0,0,.2\n1,0", ["line 4", "cut short"]),
    "open quote": (
        lambda: b'truth,score,text\n1,.9,a\n0,.2,"b\n1,.4,c\n0,.1,d\n',
        ["line 3", "quote"],
    ),
    "a word among scores": (
        lambda: b"truth,score\n1,.9\n\n0,.2\n1,high\n",
        ["'score'", "line 5", "'high'"],
    ),
    "infinite score": (lambda: b"truth,score\n1,.9\n0,inf\n", ["line 3", "finite"]),
    "ambiguous comma": (lambda: b'truth,score\n1,"1,234"\n0,"2,500"\n', ["decimals or thousands"]),
    "uneven vectors": (
        lambda: b"truth,probs\n0,[.5 .5]\n1,[.2 .8]\n1,[.2 .3 .5]\n",
        ["line 4", "3 numbers"],
    ),
    "repeated column": (lambda: b"truth,score,score\n1,.9,.1\n0,.2,.8\n", ["several columns"]),
    "zip": (lambda: saved(archive), ["Unpack"]),
    "web page": (lambda: b"<!DOCTYPE html><p>Sign in", ["web page"]),
    "a report": (lambda: b'{"schema_version": 1, "models": []}', ["reportgen render"]),
    "deep json": (lambda: b"[" * 100_000, ["32 levels"]),
    "long line": (lambda: b"truth,score\n1," + b"9" * 9_000_000, ["one line", "limit"]),
    "many columns": (lambda: (b"a," * 30_000 + b"\n") * 2, ["columns", "limit"]),
    "many classes": (
        lambda: b"truth,pred\n" + b"".join(b"c%d,c1\n" % i for i in range(6000)),
        ["6,000 classes"],
    ),
    "gzip bomb": (lambda: gzip.compress(b"0,0\n" * 2**20) * 80, ["expands", "256 MiB"]),
    "far cell": (lambda: saved(far_corner), ["cells", "limit"]),
}


def assert_refused(result, words):
    assert result.exit_code == 2
    assert [word for word in words if word not in result.stderr] == [], result.stderr
    assert not result.stdout and not Path("report").exists()


@pytest.mark.parametrize("kind", FILES)
def test_a_bad_file(kind):
    content, words = FILES[kind]
    Path("a.dat").write_bytes(content())
    assert_refused(run("report a.dat"), ["a.dat", *words])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("b.csv", ["no file b.csv", "Did you mean 'a.csv'"]),
        (".", ["folder"]),
        ("a.csv a.csv", ["NAME=FILE"]),
        ("a.csv --truth truht", ["Did you mean 'truth'"]),
        ("a.csv --pred score", ["--score score"]),
        ("a.csv --positive yes", ["'0', '1'"]),
        ("a.csv --threshold 50", ["from 0 to 1"]),
        ("a.csv --threshold nan", ["--threshold", "finite"]),
        ("a.csv --cost-fn -1", ["--cost-fn", "greater than or equal to 0"]),
        ("a.csv --cost-fn 0 --cost-fp 0", ["both 0"]),
        ("a.csv --prevalence 2", ["--prevalence", "less than 1"]),
        ("a.csv --min-recall 90", ["--min-recall", "equal to 1"]),
        ("a.csv --weight w", ["'w'", "line 2", "negative"]),
        ("a.csv --slice id", ["'id'", "cannot be a --slice"]),
        ("a.csv --slice w:low", ["bins are numbers"]),
        ("a.csv --tune-on a.csv", ["very rows"]),
        ("a.csv -f docx", ["--format", "'html'"]),
        ("a.csv --encoding klingon", ["--encoding"]),
        ("a.csv --config typo.toml", ["typo.toml", "Did you mean 'threshold'"]),
        ("a.csv --config broken.toml", ["broken.toml", "line 1"]),
        ("three.csv --cost-fn 2", ["--cost-fn", "two classes"]),
        ("labels.csv --min-recall 0.9", ["needs scores"]),
    ],
)
def test_a_bad_option(arguments, words):
    write("a.csv", GOOD)
    write("three.csv", "truth,pred / a,a / b,b / c,c")
    write("labels.csv", "truth,pred / 0,0 / 1,1")
    write("typo.toml", "treshold = 0.3")
    write("broken.toml", "positive = fraud")
    assert_refused(run("report", arguments), words)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("truth,pred", ["not valid JSON"]),
        ("[]", ["schema_version"]),
        ('{"schema_version": 99}', ["Upgrade"]),
        ('{"schema_version": 1}', ["damaged at"]),
    ],
)
def test_a_bad_saved_report(text, words):
    assert_refused(run("render", write("a.json", text)), ["a.json", *words])
