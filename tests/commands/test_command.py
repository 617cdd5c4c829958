"""The command from end to end: what it writes, prints and leaves alone."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import reportgen
from tests.support import (
    FRAUD,
    SAMPLES,
    TINY,
    calibrated,
    contents,
    evaluate,
    run,
    saved_report,
    write,
)


def python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


@pytest.mark.usefixtures("with_figures")
def test_the_main_job_and_its_rebuild():
    result = run("report", *FRAUD)

    assert result.exit_code == 0 and not result.stderr
    assert "99.0% accurate, but finds 0 of 100 ‘fraud’ rows" in result.stdout
    assert result.stdout.endswith(
        "".join(f"{Path('report/report')}.{s}\n" for s in ("html", "pdf", "json"))
        + "\nTo search columns such as ‘region’ for subgroups where it fails, add --discover.\n"
    )
    report = saved_report()
    assert [item["paradox"]["risk"] for item in report["models"]] == ["high", "high", "low"]
    assert (
        report["data"]["inputs"][0]["sha256"] == hashlib.sha256(FRAUD[0].read_bytes()).hexdigest()
    )
    assert report == evaluate(FRAUD) == reportgen.load("report/report.json").to_dict()
    assert report["date"] == "2023-11-14"
    assert not any(str(SAMPLES).encode() in content for content in contents("report").values())

    assert run("render report/report.json -o again -f html,pdf,json").exit_code == 0
    assert contents("again") == contents("report")


def test_without_pango_the_rest_is_written():
    write("broken/weasyprint.py", "print('a banner') / raise OSError('no libpango')")
    write("a.csv", TINY)
    result = python(
        "from reportgen.cli import main; main()", "report", "a.csv", PYTHONPATH="broken"
    )
    assert result.returncode == 3
    assert contents("report").keys() == {"report.html", "report.json"}
    assert "Install it with:" in result.stderr and "Traceback" not in result.stderr
    assert "a banner" not in result.stdout


@pytest.mark.parametrize(
    ("failure", "code"), [(OSError(28, "No space left"), 2), (KeyboardInterrupt(), 130)]
)
def test_a_failed_run_leaves_the_previous_report_whole(monkeypatch, failure, code):
    run("report -f html,json", write("a.csv", TINY))
    before, calls = contents("report"), []

    def fail_on_the_second_file(_):
        calls.append(None)
        if len(calls) == 2:
            raise failure

    monkeypatch.setattr(os, "fsync", fail_on_the_second_file)
    assert run("report a.csv -f html,json --threshold 0.2").exit_code == code
    assert contents("report") == before


def test_an_input_is_never_overwritten():
    write("report.json", '[{"truth": 1, "pred": 1}, {"truth": 0, "pred": 1}]')
    before = contents(".")
    result = run("report report.json -o .")
    assert result.exit_code == 2 and "is an input" in result.stderr
    with pytest.raises(reportgen.InputError, match="is an input"):
        reportgen.evaluate("report.json").save("report.json")
    assert contents(".") == before


def test_options_win_over_the_config_whose_paths_start_from_its_folder():
    write("a.csv", "score / .9 / .4 / .6 / .1")
    write("work/gold.txt", "1 / 1 / 0 / 0")
    write(
        "work/my.toml", 'labels = "gold.txt" / threshold = 0.3 / title = "Mine" / format = ["json"]'
    )
    run("report a.csv --config work/my.toml --threshold 0.7")
    assert (saved_report()["title"], saved_report()["models"][0]["threshold"]) == ("Mine", 0.7)
    assert contents("report").keys() == {"report.json"}


def test_init_writes_a_config_that_is_then_found_and_never_replaced():
    assert run("init --threshold 0.25").exit_code == 0
    assert run("init").exit_code == 2
    result = run("report -f json", write("a.csv", TINY))
    assert "reportgen.toml" in result.stderr
    assert saved_report()["models"][0]["threshold"] == 0.25


def test_a_repeated_format_option_adds_to_the_list():
    run("report -f md -f json,svg -f json", write("a.csv", TINY))
    assert contents("report").keys() == {"report.md", "report.json", "badge.svg"}


def test_help_imports_nothing_heavy():
    code = "import atexit, runpy, sys; atexit.register(lambda: print(*sys.modules)); "
    code += "runpy.run_module('reportgen', run_name='__main__')"
    words = set(python(code, "report", "--help").stdout.split())
    assert "--min-recall" in words
    assert not words & {"numpy", "pandas", "matplotlib", "weasyprint", "pyarrow"}


@pytest.mark.usefixtures("with_figures")
def test_a_report_does_not_grow_with_the_rows():
    for rows in (10_000, 300_000):
        truth, scores = calibrated(0, rows)
        pd.DataFrame({"truth": truth, "score": scores}).to_parquet("a.parquet")
        run(f"report a.parquet -f html,json -o {rows}")
    for name, small in contents("10000").items():
        assert len(contents("300000")[name]) < 1.25 * len(small)


def test_the_python_interface():
    report = reportgen.evaluate(write("a.csv", TINY))
    assert report.save("deep/review.PDF").read_bytes().startswith(b"%PDF")
    assert report._repr_html_().startswith("<iframe")
    with pytest.raises(reportgen.InputError, match=r"\.html, \.pdf"):
        report.save("review.docx")
    with pytest.raises(reportgen.InputError, match="Did you mean 'positive'"):
        reportgen.evaluate("a.csv", postive=1)
    with pytest.raises(reportgen.InputError, match="y_true has 2, y_pred has 1"):
        reportgen.evaluate(y_true=[0, 1], y_pred=[1])
