import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import reportgen
from reportgen.cli import main
from reportgen.errors import options_as_flags

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_data"
FRAUD = [
    SAMPLES / "fraud" / f"{n}.csv" for n in ("always_normal", "timid_logistic", "boosted_trees")
]
RELEASES = SAMPLES / "releases"
TICKETS = SAMPLES / "tickets" / "forest.csv"
LAYOUTS = ROOT / "tests" / "layouts"
TINY = "truth,score / 1,.9 / 1,.4 / 0,.6 / 0,.1"
PUBLIC = Path(os.environ.get("REPORTGEN_PUBLIC_DATA", ROOT.parent / "shared" / "public"))


def public(name):
    if not (PUBLIC / name).exists():
        pytest.skip(f"{name} is someone else's data; set REPORTGEN_PUBLIC_DATA to its folder")
    return str(PUBLIC / name)


def slow(*values, **how):
    """A case of a parametrized test that is left to `make test-slow`."""
    return pytest.param(*values, marks=pytest.mark.slow, **how)


def run(*arguments, stdin=None):
    words = [w for a in arguments for w in (shlex.split(a) if isinstance(a, str) else [str(a)])]
    return CliRunner().invoke(main, words, input=stdin, catch_exceptions=False)


def command(*arguments, before="", **options):
    """The real process. `before` is Python to run in it first."""
    code = f"{before}\nfrom reportgen.__main__ import run; run()"
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.run([sys.executable, "-c", code, *arguments], **streams | options)


def write(name, text, encoding="utf-8"):
    """Lines are divided by " / "."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes((text.replace(" / ", "\n") + "\n").encode(encoding))
    return name


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def saved_report(folder="report"):
    def refuse(constant):
        raise AssertionError(f"{constant} is not strict JSON")

    return json.loads(Path(folder, "report.json").read_text("utf-8"), parse_constant=refuse)


def evaluate(*data, **options):
    return reportgen.evaluate(*data, **options).to_dict()


def model(*data, **options):
    return evaluate(*data, **options)["models"][0]


def saved_as(report, suffix="md"):
    """The text of one of its pages."""
    return report.save(f"page.{suffix}").read_text("utf-8")


def values(result):
    return {key: estimate["value"] for key, estimate in result["metrics"].items()}


def codes(result):
    return [finding["code"] for finding in result["findings"]]


def refusal(*data, **options):
    """The message, as the command would word it."""
    with pytest.raises(reportgen.InputError) as caught, options_as_flags():
        reportgen.evaluate(*data, **options)
    return str(caught.value)


def from_counts(counts):
    cells = np.argwhere(np.ones_like(counts))
    truth, predicted = np.repeat(cells, np.ravel(counts), axis=0).T
    return {"y_true": truth, "y_pred": predicted}


def calibrated(seed, rows=5000, base_rate=0.1, separation=2.0):
    """Normal scores, and the probabilities that Bayes' rule gives them."""
    random = np.random.default_rng(seed)
    truth = (random.random(rows) < base_rate).astype(int)
    logit = separation * (random.normal(separation * truth) - separation / 2)
    return truth, 1 / (1 + np.exp(-logit) * (1 - base_rate) / base_rate)


def leaves(value, path=""):
    """A nested result as {path: leaf}, for pytest.approx."""
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {k: v for key, item in items for k, v in leaves(item, f"{path}/{key}").items()}
    return {path: value}


def mismatches(found, expected, **tolerance):
    """Where two nested results differ, by path. Far quicker than pytest.approx on every leaf."""
    found, expected = leaves(found), leaves(expected)
    assert found.keys() == expected.keys()
    return {
        path: (found[path], leaf)
        for path, leaf in expected.items()
        if found[path] != leaf
        and not (isinstance(leaf, float) and found[path] == pytest.approx(leaf, **tolerance))
    }


def opened(browser, path, **how):
    page = browser.lend(**how)
    page.set_default_timeout(10_000)
    page.goto(Path(path).absolute().as_uri())
    return page
