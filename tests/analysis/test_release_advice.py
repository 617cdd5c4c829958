"""Ship, trade, hold or cannot tell; the history; and a gate that passes nothing in silence."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import special

import reportgen
from benchmarks import choices
from tests.support import (
    calibrated,
    codes,
    evaluate,
    from_counts,
    refusal,
    run,
    saved_report,
    write,
)

Y, P = calibrated(0, rows=6000, base_rate=0.2, separation=2.5)
NOISE = np.random.default_rng(1).normal(size=(9, 6000))
SIDE = np.array(["a", "b", "c", "d", "e", "f", "g", "h"])[np.arange(6000) % 8]


def frame(blur=0.0, shift=0.0, at=0):
    scores = special.expit(special.logit(P) + blur * NOISE[at] + shift)
    return pd.DataFrame({"id": np.arange(6000), "y_true": Y, "y_score": scores, "side": SIDE})


@pytest.mark.parametrize(
    ("new", "old", "options", "advice", "words"),
    [
        (frame(), frame(1.5), {}, "ship", "clearly better"),
        (frame(0.1), frame(), {}, "ship", "rule out"),
        (frame(), None, {}, "ship", "no baseline"),
        (frame(1.5), frame(), {}, "hold", "clearly worse"),
        (frame(), frame(1.5), {"require": "recall>=0.99"}, "hold", "must be at least 99%"),
        (frame(shift=-6), None, {}, "hold", "Accuracy hides a failure"),
        (frame(0.7)[:300], frame(0.7, at=1)[:300], {}, "unclear", "more rows would settle"),
        (frame()[Y == 1], None, {}, "unclear", "only one class"),
        (frame(shift=-2.0 * (SIDE == "a")), frame(1.5), {"slice": "side"}, "trade", "side = a"),
        (frame(1.5), frame(), {"allow": "regression"}, "trade", "record: a problem with standing"),
    ],
)
def test_the_advice_comes_first_with_its_reason(new, old, options, advice, words):
    report = reportgen.evaluate(new, baseline=old, **options)
    assert report.to_dict()["release"]["advice"] == advice
    first = report.save("notes.md", "notes").read_text("utf-8").split("\n\n")[1]
    assert words in first.replace("\\", "").replace("&gt;", ">")


def test_a_gain_in_ranking_never_excuses_worse_decisions():
    report = reportgen.evaluate(frame(shift=-2.5), baseline=frame(0.5))
    verdicts = {item["metric"]: item["verdict"] for item in report.to_dict()["comparisons"]}
    assert (verdicts["roc_auc"], verdicts["mcc"]) == ("better", "worse")
    assert (report.to_dict()["release"]["advice"], report.passed) == ("hold", False)


def test_with_costs_a_cheaper_release_is_not_held_for_its_mcc():
    report = reportgen.evaluate(frame(shift=3), baseline=frame(), cost_fn=30)
    assert (report.to_dict()["release"]["advice"], report.passed) == ("trade", True)


def test_a_saved_baseline_is_said_to_miss_losses():
    report = reportgen.evaluate(frame(0.3), baseline=reportgen.evaluate(frame()))
    assert "give the baseline’s predictions" in " ".join(repr(report).split())


def releases(step):
    return [reportgen.evaluate({f"v{at}": frame(step * at**0.5, at=at)}) for at in range(6)]


def test_a_slow_slide_is_named_though_no_step_shows_it():
    *earlier, _ = sliding = releases(0.6)
    for before, after in zip(earlier, range(1, 6), strict=True):
        alone = evaluate(frame(0.6 * after**0.5, at=after), baseline=before)
        assert alone["release"]["advice"] != "hold"
    paths = [report.save(f"v{at}.json") for at, report in enumerate(earlier)]
    frame(0.6 * 5**0.5, at=5).to_csv("v5.csv", index=False)

    result = run("notes v5.csv -f json,md,html", *(f"--history {path}" for path in paths))

    report = saved_report()
    assert "slow-slide" in codes(report["models"][0])
    assert "sliding since v0" in " ".join(result.stdout.split())
    assert report["baseline"]["name"] == "v4"
    assert [item["metrics"]["mcc"] for item in report["history"]] == [
        item.to_dict()["models"][0]["metrics"]["mcc"] for item in sliding[:-1]
    ]
    assert all(
        "v3" in Path("report", name).read_text("utf-8") for name in ("notes.md", "notes.html")
    )


@pytest.mark.parametrize("name", choices.SLIDES)
@pytest.mark.slow
def test_a_slide_is_seldom_named_without_a_fall(name):
    (named,) = choices.rates(("slide", name), 300)
    assert named <= 0.05 if "no fall" in name else named >= 0.3


def test_a_history_must_be_saved_reports():
    write("a.csv", "y_true,y_pred / 1,1 / 0,0")
    assert "report.json" in refusal(frame(), history=["a.csv"])


# The gate

ALL_MISSED = pd.concat(
    [
        pd.DataFrame(from_counts(counts)).assign(site=site)
        for site, counts in {
            "big": [[5000, 10], [20, 2000]],
            "clinic": [[3, 0], [400, 0]],
            "tiny": [[9, 0], [1, 2]],
        }.items()
    ]
)


def check(arguments, table=ALL_MISSED):
    table.to_csv("a.csv", index=False)
    return run("check a.csv", arguments)


def test_a_slice_is_judged_by_the_rows_that_the_rule_needs():
    result = check("--slice site --require 'recall[site=*]>=0.5' --junit gate.xml")
    assert result.exit_code == 1
    assert "FAIL  require recall[site=*]>=0.5 for site=clinic" in result.stdout
    assert "SKIP  require recall[site=*]>=0.5 for site=tiny" in result.stdout
    assert [
        case.get("name")[-4:] for case in ElementTree.parse("gate.xml").iterfind(".//*[skipped]")
    ] == ["tiny"]
    result = check("--slice site --require 'specificity[site=*]>=0.5'")
    assert (result.exit_code, result.stdout.count("SKIP")) == (0, 2)


def test_a_slice_that_has_vanished_is_named():
    reportgen.evaluate(ALL_MISSED, slice="site").save("old.json")
    rule = "--slice site --baseline old.json --max-drop 'recall[site=*]=0.1'"
    result = check(rule, ALL_MISSED[ALL_MISSED.site != "clinic"])
    assert "for site=clinic: the baseline has it" in result.stdout


@pytest.mark.parametrize("flags", ["--threshold 0.99", "--cost-fn 3", "--slice site", "--flat"])
def test_a_finished_report_refuses_what_it_cannot_honour(flags):
    reportgen.evaluate(ALL_MISSED).save("report.json")
    result = run("check report.json", flags)
    assert (result.exit_code, flags.split()[0] in result.stderr) == (2, True)


@pytest.mark.parametrize("flag", ["--config", "--baseline", "--history"])
def test_an_empty_name_is_refused(flag):
    result = check(f"{flag} ''")
    assert (result.exit_code, f"{flag} is empty" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("config", "arguments", "words"),
    [
        (
            'require = ["recall>=0.99"]',
            "a.csv --require 'f1>0'",
            "replaces the config's 'recall>=0.99'",
        ),
        ('fail_on = "warning"', "a.csv --fail-on never", "replaces the config's 'warning'"),
        ("", "a.csv", "holds no settings"),
        ("min_recall = 0.999", "a.csv", "--require 'recall>=0.999'"),
        ("threshold = 0.9", "report.json", "'threshold' cannot change it"),
        ('allow = ["no-skill"]', "a.csv", "was not found"),
        ('where = ["y_true=1"]', "a.csv", "only one class"),
    ],
)
def test_a_pass_says_what_it_did_not_do(config, arguments, words):
    frame().to_csv("a.csv", index=False)
    reportgen.evaluate("a.csv").save("report.json")
    Path("reportgen.toml").write_text(config)
    result = run("check", arguments)
    assert (result.exit_code, words in " ".join(result.output.split())) == (0, True)


def test_an_allowed_finding_is_on_the_record_after_saving():
    arrays = from_counts([[9990, 10], [110, 90]])
    assert not reportgen.evaluate(**arrays).passed
    saved = reportgen.load(reportgen.evaluate(**arrays, allow="accuracy-paradox").save("a.json"))
    assert (saved.passed, saved.to_dict()["gate"][0]["allowed"]) == (True, ["accuracy-paradox"])
    assert "Did you mean 'no-skill'" in refusal(**arrays, allow="noskill")


def test_a_configs_rules_do_not_stop_the_notes_of_a_first_release():
    frame().to_csv("a.csv", index=False)
    Path("reportgen.toml").write_text('max_drop = ["recall=0.02"]\nrequire = ["recall>0.99"]')
    result = run("notes a.csv -f md")
    assert (result.exit_code, result.stdout[:6]) == (0, "Hold a")
    assert "'recall=0.02' cannot be judged" in result.stderr


@pytest.mark.parametrize(
    "subject", ["recall", "recall[1]", "recall[g=x]", "false_negative_rate[g=x]"]
)
@pytest.mark.parametrize(
    ("broken", "fixed", "passes"),
    [
        (0, 0, [True] * 3),
        (14, 10, [True, True, False]),
        (15, 9, [True, False, False]),
        (30, 2, [False] * 3),
    ],
)
def test_a_drop_is_judged_surely_plainly_or_cautiously(subject, broken, fixed, passes):
    right = (
        [[1, 0]] * broken + [[0, 1]] * fixed + [[1, 1]] * (160 - broken - fixed) + [[0, 0]] * 240
    )
    old, new = (
        pd.DataFrame({"y_true": [1] * 200 + [0] * 200, "y_pred": p, "g": "x"})
        for p in np.array(right).T
    )
    rules = [f"{subject}{form}=0.02" for form in (".high", "", ".low")]

    gate = evaluate(new, baseline=old, slice="g", max_drop=rules, fail_on="never")["gate"]

    assert [item["passed"] for item in gate] == passes
    margin = 1.97 * (broken + fixed + 1 - (broken - fixed) ** 2 / 200) ** 0.5 / 200
    margin *= bool(broken or fixed)  # the same predictions have no noise between them
    drop = (broken - fixed) / 200
    noise = [gate[1]["least_drop"], gate[1]["most_drop"]]
    assert noise == pytest.approx([drop - margin, drop + margin], abs=2e-3)
