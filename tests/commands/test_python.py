"""What `help`, an editor and mypy show of the Python interface, and how its errors speak."""

import ast
import inspect
import pydoc
import re
import runpy
import subprocess
import sys

import pytest

import reportgen
from reportgen.errors import flag
from reportgen.inputs.declaration import Command
from reportgen.inputs.settings import OPTIONS
from tests.support import ROOT, TINY, run, write


def test_dir_lists_the_interface():
    public = {name for name in dir(reportgen) if not name.startswith("_")}
    assert public == {
        "InputError",
        "PdfUnavailableError",
        "Report",
        "build_zoo",
        "evaluate",
        "from_estimator",
        "load",
    }


@pytest.mark.parametrize(
    ("name", "command"), [("evaluate", Command.EVALUATE), ("build_zoo", Command.ZOO)]
)
def test_help_and_the_signature_show_every_keyword(name, command):
    function = getattr(reportgen, name)
    parameters = inspect.signature(function).parameters
    shown = " ".join(pydoc.plain(pydoc.render_doc(function)).split())
    keys = {key for key, declared in OPTIONS.items() if declared.goes_to(command)}
    assert keys == parameters.keys() & OPTIONS.keys() and "options" not in parameters
    assert [key for key in keys if f"{key}: {OPTIONS[key].about}" not in shown] == []
    assert parameters["beta"].annotation == float | None


def test_the_typed_keywords_follow_the_declarations():
    script = runpy.run_path(str(ROOT / "scripts" / "write_keywords.py"))
    assert script["source"]() == script["TARGET"].read_text("utf-8"), "Run that script again."


@pytest.mark.slow
def test_mypy_checks_the_keywords(tmp_path):
    calls = [
        "import numpy, pathlib, reportgen",
        "old = reportgen.evaluate(y_true=[0], weight=numpy.ones(1), slice={'a': [1]}, positive=1)",
        "reportgen.evaluate('a', baseline=old, slice='a', labels=pathlib.Path(), format=['md'])",
        "reportgen.evaluate('a', beta='high')",
        "reportgen.evaluate('a', postive=1)",
        "reportgen.evaluate('a', fail_on='always')",
        "reportgen.build_zoo('a', max_drop='f1=0')",
    ]
    # A file, since mypy refuses -c beside the `files` in pyproject.toml.
    command = [sys.executable, "-m", "mypy", tmp_path / write("calls.py", " / ".join(calls))]
    result = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    refused = set(re.findall(r"calls\.py:(\d+): error", result.stdout))
    assert refused == {"4", "5", "6", "7"}, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("key", "value"),
    [("cost_fn", -1), ("threshold", 50), ("positive", "yes"), ("weight", "w"), ("require", "f1")],
)
def test_an_error_names_the_keyword_in_python_and_the_flag_in_the_command(key, value):
    with pytest.raises(reportgen.InputError) as caught:
        reportgen.evaluate(write("a.csv", TINY), **{key: value})
    assert f"`{key}`" in str(caught.value) and "--" not in str(caught.value)
    assert flag(key) in run(f"check a.csv {flag(key)}={value}").stderr


def test_no_message_in_the_source_spells_a_flag_by_hand():
    def texts(path):
        tree = ast.parse(path.read_text("utf-8"))
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant))
        return [node.value for node in constants if node not in docstrings]

    flags = re.compile("|".join(rf"{flag(key)}\b" for key in (*OPTIONS, "config")))
    found = [
        (path.name, text)
        for path in (ROOT / "reportgen").rglob("*.py")
        if path.name != "help.py"  # its examples are for the command alone, and have their own test
        for text in texts(path)
        if isinstance(text, str) and flags.search(text)
    ]
    assert found == []
