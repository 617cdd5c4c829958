"""The card, the notes, the gate and MLflow, from end to end."""

import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pypdfium2
import pytest
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt

import reportgen
from tests.support import FRAUD, RELEASES, TICKETS, run, saved_report, values, write

HOSTILE = '<img src=x onerror="a()"> *b* | [c](d) ]]> $e$: #f'
NOTES = "notes v2.csv --baseline v1.csv --slice channel"


@pytest.fixture(autouse=True)
def releases(in_an_empty_folder):
    for name in ("v1.csv", "v2.csv"):
        shutil.copy(RELEASES / name, name)


def text(name):
    return Path(name).read_text("utf-8")


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


def pages(name):
    document = pypdfium2.PdfDocument(name)
    found = [page.get_textpage().get_text_range() for page in document]
    document.close()
    return found


def assert_rebuilds():
    assert run("render report/report.json -o again").exit_code == 0
    assert files("again") | {Path("report.json"): files("report")[Path("report.json")]} == files(
        "report"
    )


@pytest.mark.usefixtures("with_figures")
def test_a_filled_in_card():
    assert run("card v2.csv --config", RELEASES / "reportgen.toml").exit_code == 0

    card, printed = text("report/card.md"), " ".join(pages("report/card.pdf"))
    for heading in (
        "Model details",
        "Intended use",
        "Out-of-scope use",
        "Factors",
        "Metrics",
        "Thresholds",
        "Evaluation data",
        "Training data",
        "Results",
        "Ethical considerations",
        "Caveats",
        "Sign-off",
    ):
        assert f"## {heading}" in card and heading in printed
    assert "Not provided" not in card and "Not met" in card
    assert (
        "Recall for ‘channel=partner’ is 18.9%, and must be at least 50%"
        in pages("report/card.pdf")[0]
    )
    assert "<strong>only synthetic data</strong>" in text("report/card.html")
    links = re.findall(r"!\[.*?\]\((.*?)\)", card)
    names = ["precision_recall", "roc", "reliability", "distribution", "net_benefit"]
    assert links == [f"card-figures/{name}.svg" for name in names]
    assert {ElementTree.parse(Path("report", link)).getroot().tag[-3:] for link in links} == {"svg"}
    assert_rebuilds()


@pytest.mark.parametrize("file", [FRAUD[0], TICKETS])
def test_a_card_with_no_config_invents_nothing_and_loads_on_the_hub(file):
    run("card -f md,html,json", file)

    results = ModelCard.load(Path("report/card.md")).data.eval_results
    measured = {k: v for k, v in values(saved_report()["models"][0]).items() if v is not None}
    assert {item.metric_type: item.metric_value for item in results} == pytest.approx(
        measured, rel=1e-5
    )
    for name in ("card.md", "card.html"):
        opening, _, checklist = text(f"report/{name}").rpartition("Reviewer’s checklist")
        assert "names the 14 missing entries" in opening
        assert "Not provided" not in opening and "(out_of_scope)" not in opening
        assert len(checklist.partition("Not provided: ")[2].partition(".")[0].split(", ")) == 14
    assert "out_of_scope" in checklist.partition("For the author")[2]


@pytest.mark.usefixtures("with_figures")
def test_users_text_stays_text_in_every_release_format():
    labels = np.array(["ok", HOSTILE])[np.arange(90) % 9 // 8]
    frame = pd.DataFrame({"truth": labels, "pred": "ok", "part": HOSTILE})
    prose = (
        "<script>x</script> `a<b` ![i](http://localhost/i.png)\n\n[j](javascript:k)\n\n```\nopen"
    )
    card = {"name": HOSTILE, "license": HOSTILE, "description": prose}
    with pytest.warns(UserWarning, match="nothing is fetched"):
        report = reportgen.evaluate({HOSTILE: frame}, baseline=frame, slice="part", card=card)

    for document in ("card", "notes"):
        page = report.save("a.html", document).read_text("utf-8")
        assert not re.search(r'<(script|img)|href="javascript', page)
        body = report.save("a.md", document).read_text("utf-8").split("\n---\n")[-1]
        shown = MarkdownIt("commonmark").enable("table").render(body)
        assert not re.search(r"<script|<img src=x|<em>b|href=\"d", shown)
        assert ("<h2>Sign-off</h2>" in shown and "<code>a&lt;b</code>" in shown) == (
            document == "card"
        )
    report.save("card.md", "card")
    assert ModelCard.load(Path("card.md")).data.model_name == HOSTILE
    assert HOSTILE in ElementTree.parse(report.save("badge.svg")).getroot()[0].text


def test_release_notes():
    assert run(NOTES).exit_code == 0

    notes = text("report/notes.md")
    old, new = (
        pd.read_csv(name).eval("(p_churn >= 0.5) == (truth == 'churn')")
        for name in ("v1.csv", "v2.csv")
    )
    assert f"fixed {(new & ~old).sum()} of the 5,000 rows and broke {(old & ~new).sum()}" in notes
    assert f"| +1.7 to +3.1 | {old.mean():.1%} | {new.mean():.1%} |" in notes
    assert "‘churn’ rows in channel = partner went from" in notes
    assert len(notes) < 4000 and "![" not in notes
    assert len(pages("report/notes.pdf")) == 1
    assert "paradox risk: low" in text("report/badge.svg")
    assert run(NOTES, "-o -").stdout == notes
    assert_rebuilds()


def test_notes_of_a_first_release_become_the_next_ones_baseline():
    run("notes v1.csv -f md,json")
    assert "no baseline to compare with" in text("report/notes.md")

    same = run("notes v2.csv --baseline report/report.json -o -").stdout
    assert "unpaired" in same and "v2 is better than v1" in same and "Cautions" not in same
    pd.read_csv("v2.csv")[:3000].to_csv("fewer.csv", index=False)
    assert (
        "evaluation data differ" in run("notes fewer.csv --baseline report/report.json -o -").stdout
    )
    assert "is an input" in run("notes v2.csv --baseline report/report.json").stderr


@pytest.mark.slow
def test_notes_of_a_terrible_release_fit_a_comment_and_a_page():
    random = np.random.default_rng(0)
    names = np.array([f"class {index} " + "long name " * 7 for index in range(300)])
    truth = np.repeat(names, 30)
    old = pd.DataFrame({"truth": truth, "pred": truth, "part": np.arange(9000) % 2})
    new = old.assign(pred=random.choice(names[:9], 9000))
    report = reportgen.evaluate({"new " * 20: new}, baseline=old, slice="part")
    assert len(report.save("a.md", "notes").read_text("utf-8")) < 6000
    assert len(pages(report.save("a.pdf", "notes"))) == 1


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_update_replaces_its_block_and_no_other_byte(newline):
    before, after = (
        "\ufeff# 변경  \n\n<!-- reportgen:notes:start -->",
        "<!-- reportgen:notes:end -->\nold\t",
    )
    before, after = (part.replace("\n", newline).encode() for part in (before, after))
    Path("real.md").write_bytes(before + b"stale" + after)
    Path("real.md").chmod(0o640)
    Path("log.md").symlink_to("real.md")

    run(NOTES, "-f md --update log.md")
    once = Path("real.md").read_bytes()
    run(NOTES, "-f md --update log.md")

    assert once == before + ("\n" + text("report/notes.md")).replace("\n", newline).encode() + after
    assert Path("real.md").read_bytes() == once
    assert Path("log.md").is_symlink() and Path("real.md").stat().st_mode & 0o777 == 0o640


def test_update_keeps_a_readmes_own_front_matter():
    head, tail = "---\ntags: [a,  b]  # mine\n", "# kept\nlanguage: ko\n---\nMy words\n"
    Path("README.md").write_text(head + "model-index:\n- name: stale\n\n  results: []\n" + tail)

    run("card v2.csv -f json --update README.md")
    once = text("README.md")
    run("card v2.csv -f json --update README.md")

    theirs, added = re.subn(r"reportgen_results:\n- r\w+\n", "", once)
    assert added == 1 and theirs.startswith(head) and tail in theirs and "stale" not in once
    assert text("README.md") == once
    assert ModelCard.load(Path("README.md")).data.model_name == "v2"
    assert all(Path(link).exists() for link in re.findall(r"!\[.*?\]\((.*?)\)", once))


@pytest.mark.parametrize(
    "content", [b"<!-- reportgen:notes:start -->\nno end", "변경".encode("cp949")]
)
def test_update_leaves_a_file_that_it_cannot_follow(content):
    Path("log.md").write_bytes(content)
    assert run(NOTES, "-f md --update log.md").exit_code == 2
    assert Path("log.md").read_bytes() == content and not Path("report").exists()


@pytest.mark.parametrize(
    ("rules", "code", "words"),
    [
        ("", 0, "PASS  fail-on critical"),
        ("--fail-on warning", 1, "found slice-gap"),
        ("--require 'recall>=0.75'", 0, f"Recall is {460 / 611:.1%}, and must be at least 75%."),
        ("--require 'recall.low >= 75%'", 1, "FAIL"),
        ("--require 'false_positive_rate.high<0.02'", 0, "PASS"),
        ("--require 'recall[stay]>0.98'", 0, "PASS"),
        ("--require 'recall[*]>0.9'", 1, "for churn"),
        ("--require 'recall[channel=web]>=0.8'", 0, "PASS"),
        (
            "--require 'recall[channel=*]>=0.5'",
            1,
            "FAIL  require recall[channel=*]>=0.5 for channel=partner",
        ),
        ("--score-type rank --fail-on never --require 'precision<=1'", 1, "undefined"),
        ("--baseline v1.csv --max-drop recall=0 --max-drop log_loss=0", 0, "17.8 points better"),
        ("--baseline v1.csv --max-drop 'recall[channel=partner]=0.3'", 1, "37.8 points worse"),
        ("--require 'recal>=0.8'", 2, "Did you mean 'recall'"),
        ("--require 'f1_macro>=0.8'", 2, "no metric"),
        ("--require 'recall.lo>=0.8'", 2, ".low"),
        ("--require recall", 2, "not a rule"),
        ("--require 'false_positive_rate<=5'", 2, "out of range"),
        ("--require 'recall[region=west]>=0.1'", 2, "--slice"),
        ("--max-drop recall=0.02", 2, "--baseline"),
    ],
)
def test_the_gate(rules, code, words):
    result = run("check v2.csv --slice channel", rules)
    assert (result.exit_code, words in result.output) == (code, True), result.output
    assert not Path("report").exists()


def test_the_gate_fails_the_paradox_by_default_and_tells_ci(monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", write("summary.md", "earlier step"))
    assert run("check", FRAUD[0]).exit_code == 1
    assert text("summary.md") == "earlier step\n"

    run(
        "check --require 'accuracy>0.9' --junit out/gate.xml --step-summary",
        Path(f"{HOSTILE}={FRAUD[0]}".replace("src=x onerror=", "")),
    )

    passed, failed = ElementTree.parse("out/gate.xml").iter("testcase")
    assert passed.find("failure") is None and "]]>" in passed.get("classname")
    assert "accuracy-paradox" in failed.find("failure").get("message")
    assert text("summary.md").startswith("earlier step\n\n### Release gate")
    assert "| FAIL | fail-on critical |" in text("summary.md")


def test_a_saved_report_can_be_gated_and_be_the_gates_baseline():
    run("report v2.csv -f json")
    assert run("check report/report.json --require 'recall>=0.8'").exit_code == 1
    result = run("check v1.csv --baseline report/report.json --max-drop recall=0.1 --fail-on never")
    assert (result.exit_code, "17.8 points worse" in result.stdout) == (1, True)


def test_a_loaded_card_does_not_pass_with_a_critical_finding():
    run("card -f json --require 'accuracy>0.9'", FRAUD[0])
    assert [result["passed"] for result in saved_report()["gate"]] == [True]
    assert not reportgen.load("report/report.json").passed


def test_the_options_that_write_have_keywords_too():
    report = reportgen.evaluate(
        "v2.csv", output="out", format="json", junit="gate.xml", require="f1>0.9"
    )
    assert saved_report("out") == report.to_dict() and not report.passed
    assert ElementTree.parse("gate.xml").getroot().get("failures") == "1"
    report.save(write("log.md", "# Changes"), "notes", update=True)
    assert text("log.md").startswith(
        "# Changes\n\n<!-- reportgen:notes:start -->\n### Release notes"
    )
