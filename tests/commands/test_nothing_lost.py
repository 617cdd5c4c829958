"""Nothing of the user's is lost, and nothing stale passes for new."""

import errno
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest

import reportgen
from reportgen.publish import atomic
from tests.support import FRAUD, TINY, command, contents, run, write

pytestmark = pytest.mark.usefixtures("without_workers")
GATE = "check a.csv --fail-on never"


@pytest.fixture(autouse=True)
def predictions(in_an_empty_folder):
    write("a.csv", TINY)


@pytest.mark.parametrize(
    "arguments",
    [
        f"{GATE} --junit reportgen.toml",
        f"{GATE} --junit link.xml",
        "notes a.csv -f md --update reportgen.toml",
        "report a.csv -f html --templates house -o house",
        "notes a.csv -f md -o house --update house/notes.md",
    ],
)
def test_an_input_is_not_overwritten(arguments):
    write("reportgen.toml", "beta = 2")
    write("house/report.html", '{% extends "builtin/report.html" %}')
    write("house/notes.md", "mine")
    Path("link.xml").symlink_to("a.csv")
    before = contents("house"), Path("reportgen.toml").read_text(), Path("a.csv").read_text()
    assert run(arguments).exit_code == 2
    assert before == (contents("house"), "beta = 2\n", Path("a.csv").read_text())


def test_junit_goes_through_a_link_into_a_pipe_and_to_standard_output():
    Path("link.xml").symlink_to("real.xml")
    run(GATE, "--require recall>0 --junit link.xml")
    expected = Path("real.xml").read_bytes()
    assert Path("link.xml").is_symlink() and ElementTree.fromstring(expected).get("tests") != "0"

    os.mkfifo("pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(Path("pipe").read_bytes)
        run(GATE, "--require recall>0 --junit pipe")
    assert received.result() == expected and Path("pipe").is_fifo()

    result = run(GATE, "--require recall>0 --junit -")
    assert result.stdout_bytes == expected and "PASS" in result.stderr and not Path("-").exists()
    with pytest.raises(reportgen.InputError, match="Name a file"):
        reportgen.evaluate("a.csv", junit="-")


@pytest.mark.parametrize(
    "arguments",
    [
        "check absent.csv --junit gate.xml",
        "check a.csv --junit gate.xml --beta high",
        "check a.csv --requir f1>0 --junit gate.xml",
        "check a.csv --config own.toml --require recal>0",
    ],
)
def test_a_gate_that_breaks_off_leaves_no_passing_junit(arguments):
    write("own.toml", 'junit = "gate.xml"')
    assert run(GATE, "--junit gate.xml").exit_code == 0
    assert run(arguments).exit_code == 2
    assert len(ElementTree.parse("gate.xml").findall(".//testcase/error")) == 1


def test_in_python_too_and_never_in_another_tools_file():
    run(GATE, "--junit gate.xml")
    write("other.xml", "<testsuite/>")
    for name in ("gate.xml", "other.xml"):
        with pytest.raises(reportgen.InputError):
            reportgen.evaluate("absent.csv", junit=name)
    assert "absent.csv" in ElementTree.parse("gate.xml").find(".//error").text
    assert Path("other.xml").read_text() == "<testsuite/>\n"


@pytest.mark.parametrize("name", ["index.html", "leaderboard.csv", "zoo.json"])
def test_a_zoo_leaves_a_file_that_it_did_not_write(name):
    write("zoo/a.csv", TINY)
    run("zoo zoo -f html -o first")
    write(f"site/{name}", "mine")
    for arguments in ("zoo zoo", "render first/zoo.json"):
        result = run(arguments, "-f html,json -o site")
        assert result.exit_code == 2 and "was not written by reportgen" in result.stderr
    assert contents("site") == {name: b"mine\n"}


def test_nor_a_home_page_that_took_the_place_of_its_own():
    write("zoo/a.csv", TINY)
    assert [run("zoo zoo -f html").exit_code for _ in range(2)] == [0, 0]
    write("report/index.html", "mine")
    assert run("zoo zoo -f html").exit_code == 2


def test_update_keeps_the_owner_and_the_hard_links():
    for name in ("linked.md", "alone.md"):
        write(name, "# Changes")
        owner = (4321, 4321) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
        os.chown(name, *owner)
    os.link("linked.md", "twin.md")
    for name in ("linked.md", "alone.md"):
        run("notes a.csv -f md --update", name)
        assert (Path(name).stat().st_uid, Path(name).stat().st_gid) == owner
    assert Path("twin.md").samefile("linked.md") and "Release notes" in Path("twin.md").read_text()


def test_an_earlier_runs_other_formats_are_named():
    assert run("report a.csv -f html,md,json --mistakes 1").stderr == ""
    assert run("render report/report.json -f html").stderr == ""
    warning = run("report a.csv -f json --threshold 0.2").stderr
    assert all(name in warning for name in ("report.html", "report.md", "mistakes.csv", "earlier"))
    assert "report.json" not in warning and Path("report/report.md").exists()


@pytest.mark.parametrize(
    ("error", "code", "words"),
    [
        (KeyboardInterrupt(), 130, "Interrupted"),
        # As on Windows, for a file that a viewer holds.
        (PermissionError(errno.EACCES, "Access is denied"), 2, "open in a viewer, close it"),
    ],
)
def test_a_failure_between_renames_leaves_the_earlier_report(monkeypatch, error, code, words):
    run("report a.csv -f html,json")
    earlier, replace = contents("report"), Path.replace

    def failing(draft, target):
        if target.suffix == ".json":
            raise error
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", failing)
    result = run("report a.csv -f html,md,json --threshold 0.2")
    assert (result.exit_code, words in result.stderr) == (code, True)
    assert contents("report") == earlier


def test_two_runs_on_one_folder_do_not_mix(monkeypatch):
    """The second starts between the first one's renames, and gets every chance to overtake it."""
    replace, paths = Path.replace, (Path("out/a"), Path("out/b"))
    second = threading.Thread(target=atomic.write_all, args=(dict.fromkeys(paths, b"second"),))

    def pausing(draft, target):
        replace(draft, target)
        if not second.ident:
            second.start()
            second.join(0.5)

    monkeypatch.setattr(Path, "replace", pausing)
    atomic.write_all(dict.fromkeys(paths, b"first"))
    second.join()
    assert contents("out") == {"a": b"second", "b": b"second"}


@pytest.mark.parametrize("error", [ZeroDivisionError, EOFError, BrokenPipeError])
def test_an_unexpected_error_does_not_pass_for_a_failed_rule(monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr("reportgen.analysis.evaluation.analyse", fail)
    result = run(GATE)
    assert result.exit_code == 4 and error.__name__ in result.stderr


def test_nor_does_a_broken_installation():
    before = "import sys; sys.modules['pydantic'] = None"
    assert command("check", FRAUD[2], before=before).returncode == 4


@pytest.mark.parametrize(
    "arguments", ["report -f json", "report absent -o", "check a.csv", "inspect"]
)
@pytest.mark.parametrize("content", [TINY, ""])
def test_a_file_names_control_characters_stay_off_the_terminal(arguments, content):
    name = "x\x1b]0;title\x07\r\n::error::.csv"
    output = run(arguments, Path(write(name, content))).output
    assert not set(output) & set("\x1b\x07\r") and "\n::error" not in output
