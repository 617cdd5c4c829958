"""Heavy and unlucky use: full disks, kills, closed pipes, odd locales, threads and many calls."""

import gc
import os
import pty
import resource
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pyarrow as pa
import pytest

import reportgen
from tests.support import (
    FRAUD,
    RELEASES,
    TINY,
    calibrated,
    command,
    contents,
    run,
    saved_report,
    slow,
    write,
)

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0"}
NOT_UTF8 = os.fsdecode("모델.csv".encode("cp949"))
QUICK = ("-f", "md,json")


@pytest.fixture
def earlier():
    run("report", write("a.csv", TINY), *QUICK, "--threshold 0.2")
    return contents("report")


def test_a_write_that_the_system_cuts_short_leaves_the_earlier_report(earlier):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    # The limit would cut Python's cached bytecode short too, and break every later import.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    result = command("report", "a.csv", *QUICK, preexec_fn=limit, env=environment)
    assert result.returncode == 2 and result.stderr.startswith(b"Error: Cannot write report")
    assert contents("report") == earlier


def test_standard_output_on_a_full_disk_is_an_error_if_the_document_goes_there():
    with Path("/dev/full").open("wb") as full:
        result = command("notes", write("a.csv", TINY), "-o", "-", stdout=full)
        assert command("report", "a.csv", "-f", "json", stdout=full).returncode == 0
    assert result.returncode == 2
    assert result.stderr.decode().splitlines() == [
        "Error: Cannot write to standard output: No space left on device. Send it elsewhere."
    ]


def test_a_read_only_folder_is_refused_before_the_work(monkeypatch):
    Path("locked").mkdir(0o555)
    if os.geteuid() == 0:  # the superuser may write anywhere
        monkeypatch.setattr(os, "access", lambda path, _: Path(path).stat().st_mode & 0o200)
    result = run("report not-even-read.csv -o locked/new")
    assert result.exit_code == 2 and "read-only" in result.stderr


@pytest.mark.parametrize(
    ("stage", "call"),
    [
        slow("reportgen.loader.load", 1),
        slow("reportgen.analysis.evaluation.analyse", 1),
        slow("reportgen.render.Renderer.make", 2),
        slow("os.fsync", 1),
        slow("os.fsync", 2),
        ("pathlib.Path.replace", 2),
    ],
)
def test_a_kill_at_any_stage_leaves_whole_files_and_a_rerun_tidies_up(earlier, stage, call):
    kill = f"""
import os, pathlib, reportgen.analysis.evaluation, reportgen.loader, reportgen.render
real, calls = {stage}, []
def dying(*arguments, **keywords):
    calls.append(None)
    return os.kill(os.getpid(), 9) if len(calls) == {call} else real(*arguments, **keywords)
{stage} = dying
"""
    assert command("report", "a.csv", *QUICK, before=kill).returncode == -signal.SIGKILL
    run("report a.csv -o unbroken", *QUICK)
    unbroken, left = contents("unbroken"), contents("report")
    assert all(left[name] in (earlier[name], unbroken[name]) for name in earlier)

    an_hour_ago = time.time() - 3600
    for path in Path("report").iterdir():
        os.utime(path, (an_hour_ago, an_hour_ago))
    run("report a.csv", *QUICK)
    assert contents("report") == unbroken


def test_another_runs_draft_and_a_users_file_are_left_alone(earlier):
    write("report/.report.md.0123abcd.tmp", "being written")
    os.utime(write("report/.mine.txt.0123abcd.tmp", "old, but not ours"), (0, 0))
    run("report a.csv", *QUICK)
    assert len(contents("report")) == len(earlier) + 2


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        slow(("report", FRAUD[0], "-f", "json"), 0),
        (("notes", RELEASES / "v2.csv", "-o", "-"), 0),
        slow(("check", FRAUD[2]), 0),
        (("check", FRAUD[0]), 1),
        slow(("report", "absent.csv"), 2),
    ],
)
def test_a_closed_pipe_does_not_change_the_exit_code(arguments, code):
    reader, writer = os.pipe()
    os.close(reader)
    assert command(*arguments, stdout=writer, stderr=writer).returncode == code
    os.close(writer)


@pytest.mark.parametrize(
    ("locale", "formats"),
    [(ASCII, "json"), slow(ASCII, "html,pdf,json"), slow({}, "html,pdf,json")],
    ids=["ASCII", "ASCII with pages", "UTF-8 with pages"],
)
def test_hangul_and_spaces_in_paths_and_labels(locale, formats):
    write(
        "내 자료/모델 하나.csv", "정답,예측,지역 / 사기,정상,서울 / 정상,정상,부산 / 정상,정상,서울"
    )
    write("reportgen.toml", 'title = "평가"')
    arguments = ("내 자료/모델 하나.csv", "--slice", "지역", "--lang", "ko", "-o", "보고 서")
    result = command("report", *arguments, "-f", formats, env=os.environ | locale)
    assert result.returncode == 0, result.stderr
    report = saved_report("보고 서")
    assert (report["title"], report["models"][0]["name"]) == ("평가", "모델 하나")
    assert contents("보고 서").keys() == {f"report.{suffix}" for suffix in formats.split(",")}


def test_a_file_name_that_is_not_utf8():
    assert command("report", write(NOT_UTF8, TINY), "-f", "html,json").returncode == 0
    assert saved_report()["models"][0]["name"] == "모델"


@pytest.mark.slow
def test_a_zoo_with_file_names_that_are_not_utf8():
    write(f"zoo/{NOT_UTF8}", TINY)
    write(f"zoo/bad {NOT_UTF8}", "")
    assert command("zoo", "zoo", "-o", "site", "-f", "html,json").returncode == 3
    assert "bad 모델.csv is empty" in Path("site/zoo.json").read_text("utf-8")
    assert saved_report("site/models/모델")["data"]["inputs"][0]["name"] == "모델.csv"


@pytest.mark.parametrize("stage", ["pyarrow.csv.read_csv", "reportgen.analysis.evaluation.analyse"])
def test_too_little_memory_is_named_as_the_cause(monkeypatch, stage):
    def refuse(*_, **__):
        raise pa.ArrowMemoryError("malloc of size 268435456 failed")

    monkeypatch.setattr(stage, refuse)
    result = run("report", write("a.csv", TINY))
    assert result.exit_code == 2 and "not enough memory" in result.stderr


def test_progress_shows_on_a_terminal_and_is_wiped():
    arguments = ("report", write("a.csv", TINY), "-f", "json")
    screen, terminal = pty.openpty()
    command(*arguments, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    shown = os.read(screen, 2**16)
    os.close(screen)
    os.close(terminal)
    assert b"0:00:0" in shown and b"Making the JSON" in shown
    assert shown.endswith(b"\x1b[2K")  # erases the line
    assert command(*arguments).stderr == b""


@pytest.mark.parametrize(("threads", "with_pdf"), [(2, 0), slow(4, 2)])
@pytest.mark.usefixtures("with_figures")
def test_threads_give_the_bytes_that_one_does(threads, with_pdf):
    def saved(seed, folder):
        truth, scores = calibrated(seed, 600)
        report = reportgen.evaluate(
            y_true=truth, y_score={"a": scores, "b": scores**2}, lang=("en", "ko")[seed % 2]
        )
        suffixes = ("json", "html", "pdf") if seed < with_pdf else ("json", "html")
        return [report.save(f"{folder}/{seed}.{suffix}").read_bytes() for suffix in suffixes]

    with ThreadPoolExecutor(threads) as pool:
        together = list(pool.map(saved, range(threads), ["together"] * threads))
    assert together == [saved(seed, "alone") for seed in range(threads)]


@pytest.mark.parametrize("times", [50, slow(1000)])
def test_many_evaluations_leave_nothing_behind(times):
    def held():
        gc.collect()
        process = psutil.Process()
        return len(gc.get_objects()), process.num_fds()

    write("a.csv", "truth,pred / 1,1 / 1,0 / 0,0 / 0,0")
    first = reportgen.evaluate("a.csv").to_dict()
    objects, files = held()
    assert all(reportgen.evaluate("a.csv").to_dict() == first for _ in range(times))
    assert held() == (pytest.approx(objects, abs=500), files)
