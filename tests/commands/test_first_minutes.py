"""What a newcomer meets first: the help, the config that `init` writes, and the terminal."""

import re
import shlex
import tomllib
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest

from reportgen.cli import main
from tests.support import calibrated, run, saved_report

TRUTH, SCORE = calibrated(0, rows=600, base_rate=0.3)
AT = np.arange(600)
BINARY = pd.DataFrame({"truth": TRUTH, "score": SCORE, "region": np.resize(["east", "west"], 600)})
TABLES = {
    "scores": BINARY,
    "labels": BINARY.drop(columns="score").assign(pred=(SCORE > 0.5) * 1),
    "classes": pd.DataFrame({"truth": AT % 3, "pred": np.where(AT % 7, AT % 3, 0)}),
    "multilabel": pd.DataFrame(
        {"true_a": TRUTH, "true_b": AT % 2, "prob_a": SCORE, "prob_b": (AT % 2 + SCORE) / 2}
    ),
}


def sections(text):
    """The lines under each heading of a help page."""
    return dict(re.findall(r"(?m)^(\S.*):\n((?:  .*\n)+)", text))


def listed(text):
    """The long flag of each option that starts a line."""
    return re.findall(r"(?m)^  (?:-\w, )?(--?[\w-]+)", text)


def options_of(name):
    return [item for item in main.commands[name].params if isinstance(item, click.Option)]


@pytest.mark.parametrize("name", main.commands)
class TestHelp:
    def test_the_brief_one_has_few_options_and_three_examples(self, name):
        result = run(name, "-h")
        parts = sections(result.stdout)
        assert result.exit_code == 0 and list(parts) == ["Common options", "Examples"]
        shown = listed(parts["Common options"])
        assert 5 <= len(shown) <= 15 and "--help" in shown
        assert len(parts["Examples"].splitlines()) == 3

    def test_each_example_takes_only_options_of_its_command(self, name):
        flags = {flag for option in options_of(name) for flag in option.opts}
        for example in sections(run(name, "-h").stdout)["Examples"].splitlines():
            program, command, *words = shlex.split(example)
            assert (program, command) == ("reportgen", name)
            assert {word for word in words if re.match(r"--?\w", word)} <= flags
            main.commands[name].make_context(name, words)  # raises unless it can be parsed

    def test_the_full_one_has_every_option_once_under_its_job(self, name):
        result = run(name, "--help")
        headings = re.findall(r"(?m)^(\S.*):$", result.stdout)
        assert result.exit_code == 0 and len(headings) == len(set(headings)) >= 4
        shown = listed("".join(sections(result.stdout).values()))
        flags = [option.opts[-1] for option in options_of(name)]
        assert sorted(shown) == sorted([*flags, "-h", "--help"])


@pytest.mark.parametrize(
    ("table", "suggested"),
    [
        ("scores", "slice threshold cost_fp cost_fn require"),
        ("labels", "slice require"),
        ("classes", "require"),
        ("multilabel", "require"),
        (None, "truth score slice threshold cost_fp cost_fn require"),
    ],
)
def test_init_is_short_and_each_setting_that_it_suggests_works(table, suggested):
    # With no file to read, it suggests these names.
    rows = TABLES.get(table, BINARY.rename(columns={"truth": "label", "score": "probability"}))
    rows.to_csv("a.csv", index=False)
    assert run("init", "a.csv" if table else "").exit_code == 0
    config = Path("reportgen.toml")
    text = config.read_text("utf-8")
    settings = re.findall(r"(?m)^# ((\w+) = .*)", text)
    assert len(text.splitlines()) <= 60
    assert [key for _, key in settings] == suggested.split()

    for line, key in settings:
        config.write_text(text.replace(f"# {line}", line), "utf-8")
        assert key in tomllib.loads(config.read_text("utf-8"))  # and so not under [card]
        result = run("card a.csv -f json")  # a card takes requirements too
        assert (result.exit_code, "Warning" in result.stderr) == (0, False), result.stderr
        report = saved_report()
        taken = {"slice": report["models"][0]["slices"], "require": report["gate"]}
        taken |= dict.fromkeys(("cost_fp", "cost_fn"), report["costs"])
        assert taken.get(key, True), key


@pytest.mark.parametrize("command", ["report", "card", "notes"])
@pytest.mark.parametrize(
    ("rows", "hint"),
    [
        (BINARY.drop(columns="region"), None),
        (BINARY, "--discover"),
        # Both its folds and its regions could be hinted at.
        (BINARY.assign(fold=AT % 3), "--fold"),
    ],
    ids=["no hint", "one", "two to choose from"],
)
def test_the_terminal_gives_the_answer_then_the_paths_then_one_hint_at_most(command, rows, hint):
    rows.to_csv("trees.csv", index=False)
    result = run(command, "trees.csv -f md,json")
    paths = f"{Path('report', command)}.md\n{Path('report', 'report.json')}\n"
    answer, found, after = result.stdout.partition(f"\n\n{paths}")

    assert found and result.stderr == ""
    assert "trees" in answer.splitlines()[0] and "Accuracy-paradox risk" in answer
    assert not re.search("add --discover|--fold|--flat", answer)
    if command == "notes" and hint == "--discover":  # their answer says what went unchecked
        assert (answer.count(hint), after) == (1, "")
        return
    assert len(re.findall(r"(?m)^\S", after)) == bool(hint)  # a hint's further lines are indented
    assert not hint or hint in after
    assert ("--discover" in after) == (hint == "--discover")
