"""Hugging Face, GitHub and Windows, as their own documentation describes them."""

import ntpath
import os
import re
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt

import reportgen
from reportgen.cli import options
from reportgen.errors import option, options_as_flags
from tests.support import TINY, command, run, write

THEIRS = """---
model-index:
- name: mine
  results:
  - task: {type: text-classification}
    dataset: {type: glue, name: GLUE, config: sst2}
    metrics: [{type: accuracy, value: 0.91}]
  - task: {type: classification}
    dataset: {type: v1, name: v1}
    metrics: [{type: accuracy, value: 0.1}, {type: latency, value: 7}]
---"""


def front_matter(name):
    return yaml.safe_load(Path(name).read_text("utf-8").split("---")[1])


@pytest.mark.parametrize("stem", ["test set (1)", "예측", "café", "(.)"])
def test_the_hub_accepts_the_data_sets_id(stem):
    run("card -f md", Path(write(f"{stem}.csv", TINY)))
    dataset = front_matter("report/card.md")["model-index"][0]["results"][0]["dataset"]
    assert re.fullmatch(r"(?:[\w-]+/)?[\w.-]+", dataset["type"], re.ASCII)
    assert dataset["name"] == stem


@pytest.mark.parametrize(
    ("typed", "keys"),
    [
        ("MIT", {"license": "mit"}),
        ("Apache 2.0", {"license": "apache-2.0"}),
        ("CC BY-NC 4.0", {"license": "cc-by-nc-4.0"}),
        ("GPLv3", {"license": "gpl-3.0"}),
        ("openrail++", {"license": "openrail++"}),
        ("MIT, for research only", {"license": "other", "license_name": "mit-for-research-only"}),
    ],
)
def test_the_hub_accepts_the_licence_and_the_page_keeps_its_words(typed, keys):
    card = reportgen.evaluate(write("a.csv", TINY), card={"license": typed}).save("a.md", "card")
    found = front_matter(card)
    assert len(found.pop("reportgen_results")) == len(found.pop("model-index")[0]["results"]) == 1
    assert found == keys
    assert typed in card.read_text("utf-8").split("---", 2)[2]


def test_update_keeps_other_results_and_replaces_its_own():
    def results():
        found = ModelCard.load(Path("README.md")).data.eval_results
        wanted = (item for item in found if item.metric_type in ("accuracy", "latency"))
        return sorted((item.dataset_type, item.metric_type, item.metric_value) for item in wanted)

    write("README.md", THEIRS)
    theirs = [("glue", "accuracy", 0.91), ("v1", "latency", 7)]
    assert "'glue'" in run("card -f md --update README.md", write("v1.csv", TINY)).stderr
    assert results() == sorted([*theirs, ("v1", "accuracy", 0.5)])
    run("card -f md --update README.md --threshold 0.3", write("v2.csv", TINY))
    assert results() == [*theirs, ("v2", "accuracy", 0.75)]


@pytest.mark.parametrize("document", ["notes", "card", "report"])
def test_github_finds_nothing_to_mention_link_or_draw(document):
    """It looks in the text of the rendered Markdown, but not in code."""
    active = "@name `@org/team`@b #12 a/b#3 GH-4 :tada::+1: www.example.org"
    frame = pd.DataFrame({"truth": [0, 0, 1] * 30, "pred": 0, "part": active})
    report = reportgen.evaluate({active: frame}, baseline=frame, slice="part", title=active)
    text = report.save("out.md", document).read_text("utf-8").split("\n---\n")[-1]

    tokens = [t for block in MarkdownIt("js-default").parse(text) for t in block.children or ()]
    plain = " ".join(token.content for token in tokens if token.type == "text")
    assert re.findall(r"@\w|#\d|GH-\d|:[\w+]+:|www\.e", plain) == []
    assert {"@name", "#12", ":tada::+1:"} <= {t.content for t in tokens if t.type == "code_inline"}


def test_a_pipe_gets_korean_as_utf8_whatever_the_code_page():
    before = "import sys; sys.stdout.reconfigure(encoding='cp1252')"
    result = command("inspect", write("모델.csv", TINY), "--lang", "ko", before=before)
    assert "모델.csv" in result.stdout.decode() and b"\\u" not in result.stdout


def test_update_across_drives(monkeypatch):
    monkeypatch.setattr(os.path, "relpath", lambda *_: ntpath.relpath("C:/report", "D:/repo"))
    write("a.csv", TINY)
    assert run("notes a.csv -f md --update", write("log.md", "")).exit_code == 0
    result = run("card a.csv -f md --update", write("README.md", ""))
    assert result.exit_code == 2 and "another drive" in result.stderr


def test_on_windows_files_are_expanded_and_advice_has_double_quotes(monkeypatch):
    names = [write(name, TINY) for name in ("a.csv", "b.csv")]
    with monkeypatch.context() as patch, options_as_flags():
        patch.setattr(sys, "platform", "win32")
        found, advice = options._expanded(["*.csv", "new=c.csv"]), option("require", "f1>=0.8")
    assert (found, advice) == ([*names, "new=c.csv"], '--require "f1>=0.8"')
