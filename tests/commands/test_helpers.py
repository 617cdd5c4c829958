"""What the real command does to save time changes none of its results."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest

from tests.support import FRAUD, TINY, command, contents, run, saved_report, slow, write

TWO_CORES = "import reportgen.interpreter as i; i.cores = lambda: 2\n"
SAYS_WHAT_IT_LOADED = """import atexit, sys
atexit.register(lambda: print(sorted({"matplotlib", "weasyprint"} & set(sys.modules))))
"""


@pytest.mark.parametrize("start", ["fork", slow("spawn")])
@pytest.mark.usefixtures("with_figures")
def test_helpers_make_the_same_bytes_and_the_command_loads_none_of_their_libraries(start):
    before = TWO_CORES + SAYS_WHAT_IT_LOADED
    before += f"import reportgen.publish.helpers as h; h._START = {start!r}"
    result = command("report", *FRAUD[1:], "-o", "helped", before=before)
    run("report -o alone", *FRAUD[1:])
    assert (result.stderr, result.stdout.splitlines()[-1]) == (b"", b"[]")
    assert contents("helped") == contents("alone")


@pytest.mark.parametrize(
    ("victim", "formats"),
    [("_draw", "html"), slow("_draw", "html,pdf,json"), slow("_print", "html,pdf,json")],
)
@pytest.mark.usefixtures("with_figures")
def test_the_command_does_the_work_of_a_helper_that_dies(victim, formats):
    before = (
        f"{TWO_CORES}import os, reportgen.publish.helpers as h; h.{victim} = lambda *_: os._exit(9)"
    )
    arguments = ("report", write("a.csv", TINY), "-f", formats)
    assert command(*arguments, "-o", "helped", before=before).returncode == 0
    run(*arguments, "-o alone")
    assert contents("helped") == contents("alone")


def test_an_error_in_a_house_template_is_still_explained():
    write("house/report.html", "{{ no_such_thing }}")
    arguments = ("report", write("a.csv", TINY), "-f", "html", "--templates", "house")
    result = command(*arguments, before=TWO_CORES)
    assert result.returncode == 2 and result.stderr.startswith(b"Error: The templates in house")


def test_helpers_end_with_a_command_that_is_killed():
    code = f"{TWO_CORES}import time, reportgen.pipeline.running as r\n"
    code += "r.run = lambda *_: (print('reading', flush=True), time.sleep(600))\n"
    code += "from reportgen.__main__ import run; run()"
    arguments = [sys.executable, "-c", code, "report", "a.csv"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        helpers = psutil.Process(process.pid).children()
        process.kill()
        process.communicate(timeout=120)  # they hold the pipe open for as long as they live
    assert len(helpers) == 2


def test_nanoseconds_are_kept():
    paid = pd.Timestamp("2024-01-01") + pd.to_timedelta([1, 2, 3, 4], "ns")
    pd.DataFrame({"truth": [0, 1] * 2, "pred": 1, "paid": paid}).to_parquet("a.parquet")
    assert command("report", "a.parquet", "-f", "json", "--mistakes", "1").returncode == 0
    assert saved_report()["data"]["rows"] == 4
    assert "00:00:00.000000001" in Path("report/mistakes.csv").read_text("utf-8")
