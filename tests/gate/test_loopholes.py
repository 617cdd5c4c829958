"""Where runs, data sets and baselines meet, no bad release passes and no sound one fails."""

import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special

import reportgen
from tests.gate.studies import TRUTH, junit, measured, model, recall, saved
from tests.support import codes, command, evaluate, refusal, run, values

GOOD, POOR = model(3, 1), model(1.5, 2)
REGION = np.where(np.arange(1000) < 500, "east", "west")


def seeds(*skills, **columns):
    return [model(skill, at, seed=at, **columns) for at, skill in enumerate(skills, 1)]


def both():
    return saved("both.csv", model(3, 1, split="external"), model(3, 2, split="test"))


def test_dead_seeds_fail_though_the_typical_run_is_sound():
    dead = (model(3, at, seed=at, y_score=0.001) for at in (4, 5))
    file = saved("seeds.csv", *seeds(3, 3, 3), *dead)
    result = run("check", file)
    assert result.exit_code == 1 and "2 of its 5 runs are not fit to ship" in result.stdout
    (finding,) = (f for f in evaluate(file)["models"][0]["findings"] if f["severity"] == "critical")
    assert [item["run"] for item in finding["figures"]["listed"]] == ["4", "5"]


def test_what_is_allowed_of_one_run_is_allowed_of_all():
    file = saved("seeds.csv", *seeds(3, 3, 3), model(3, 4, seed=4, y_score=0.001))
    allowed = ["accuracy-paradox", "no-skill", "never-predicted"]
    assert reportgen.evaluate(file, allow=allowed).passed
    assert not reportgen.evaluate(file, allow=allowed[:2]).passed


def test_a_rule_on_a_slice_judges_the_mean_of_the_runs_and_names_one_that_fails_alone():
    runs = seeds(3, 3, 3, 3, region=REGION)
    runs[3].loc[REGION == "west", "y_score"] = 0.001
    mean = np.mean([recall(own[REGION == "west"]) for own in runs])
    file = saved("seeds.csv", *runs)
    report = reportgen.evaluate(file, slice="region", require="recall[region=west]>=0.8")
    assert measured(report) == [pytest.approx(mean)] and not report.passed
    assert "uneven-runs" in codes(report.to_dict()["models"][0])
    report.save("report.json")
    result = run("check report.json --require recall[region=west]>=0.5")
    assert result.exit_code == 0 and "The run ‘4’ alone has 0.0%, and would fail." in result.stdout


@pytest.mark.parametrize("rule", ["recall.high=0.02", "recall[1].high=0.02"])
@pytest.mark.parametrize("baseline", ["old.csv", "one.csv", "report/report.json"])
def test_a_releases_own_scatter_never_excuses_it(baseline, rule):
    saved("one.csv", GOOD), saved("old.csv", *seeds(3, 3, 3))
    if baseline.endswith(".json"):
        run("report -f json old.csv")
    file = saved("new.csv", *seeds(2.4, 1.6, 0.8))
    report = reportgen.evaluate(file, baseline=baseline, max_drop=rule, fail_on="never")
    assert not report.passed
    assert report.to_dict()["release"]["reason"] == "worse"


def test_nor_does_it_lift_a_bound_to_a_requirement():
    file = saved("new.csv", *seeds(2.4, 1.6, 0.8))
    assert evaluate(file)["models"][0]["metrics"]["recall"]["high"] > 0.8
    assert not reportgen.evaluate(file, require="recall.high>=0.8", fail_on="never").passed


def test_a_baseline_of_several_data_sets_meets_each_of_the_releases():
    sets = f"--dataset external={saved('good.csv', GOOD)} --dataset test={saved('poor.csv', POOR)}"
    options = "--max-drop recall=0.02 --fail-on never --junit gate.xml"
    result = run("check", sets, "--baseline", both(), options)
    assert result.exit_code == 1 and result.stdout.startswith("Hold model. On ‘test’: worse than")
    assert junit() == {
        "max-drop recall=0.02, on ‘external’": "system-out",
        "max-drop recall=0.02, on ‘test’": "failure",
    }


def test_a_data_set_that_the_baseline_lacks_is_still_judged():
    new = saved("new.csv", GOOD.assign(split="test"), GOOD.assign(split="external", y_score=0.001))
    old = saved("old.csv", GOOD.assign(split="test"))
    result = run("check", new, "--baseline", old, "--max-drop recall=0.02 --junit gate.xml")
    assert result.exit_code == 1
    assert junit()["fail-on critical, on ‘external’"] == "failure"
    assert junit()["max-drop recall=0.02, on ‘external’"] == "skipped"


def test_a_train_station_is_not_training_rows():
    station = model(3, 2, site="train_station", y_score=0.001, id=range(1000))
    file = saved("sites.csv", GOOD.assign(site="airport"), station)
    run("check", file, "--dataset-column site --require recall[dataset=*]>=0.8 --junit gate.xml")
    assert junit()["require recall[dataset=*]>=0.8, on ‘train_station’"] == "failure"


@pytest.mark.parametrize("name", ["train", "night_train", "train_data"])
def test_training_rows_get_a_skip(name):
    file = saved("sites.csv", GOOD.assign(site="airport"), model(3, 2, site=name, id=range(1000)))
    run("check", file, "--dataset-column site --require recall[dataset=*]>=0.8 --junit gate.xml")
    assert junit()[f"require recall[dataset=*]>=0.8, on ‘{name}’"] == "skipped"


def test_a_requirement_names_the_data_sets_that_it_leaves_out():
    assert run("check", both(), "--require recall>=0.8 --junit gate.xml").exit_code == 0
    assert junit()["require recall>=0.8, on ‘test’"] == "skipped"


@pytest.mark.parametrize(
    ("kept", "lost", "noise"), [("external", "test", 1), ("test", "external", 2)]
)
@pytest.mark.parametrize("baseline", ["both.csv", "report/report.json"])
def test_a_data_set_that_the_release_lacks_is_named(baseline, kept, lost, noise):
    run("report -f json", both())
    file = saved("one.csv", model(3, noise, split=kept))
    rules = "--require recall[dataset=*]>=0.8 --max-drop recall=0 --junit gate.xml"
    result = run("check", file, "--baseline", baseline, rules)
    assert result.exit_code == 0 and result.stdout.startswith("Cannot tell")
    assert junit()[f"require recall[dataset=*]>=0.8, on ‘{lost}’"] == "skipped"


@pytest.mark.parametrize("option", ["weight", "cost_fn"])
def test_amounts_that_differ_between_the_files_are_refused(option):
    flattering = np.where((POOR["y_score"] >= 0.5) == TRUTH, 1, 0.01)
    new, old = saved("new.csv", POOR.assign(w=flattering)), saved("old.csv", GOOD.assign(w=1))
    message = refusal(new, baseline=old, **{option: "w"})
    assert f"{np.sum(flattering < 1)} of 1,000 rows differ" in message and "new.csv" in message


def test_weights_on_another_scale_and_in_another_order_are_the_same():
    weights = 1 + np.arange(1000) % 3
    old = saved("old.csv", GOOD.assign(w=(weights / 7).round(5))[::-1])
    report = evaluate(saved("new.csv", GOOD.assign(w=weights)), baseline=old, weight="w")
    assert report["release"]["reason"] == "unchanged"


def test_slices_that_differ_between_the_files_are_warned_of():
    new = saved("new.csv", GOOD.assign(region=np.roll(REGION, 10)))
    old = saved("old.csv", GOOD.assign(region=np.char.upper(REGION)))
    result = run("check", new, "--baseline", old, "--slice region --junit gate.xml")
    assert "20 rows differ" in result.stderr and "20 rows differ" in Path("gate.xml").read_text()


@pytest.mark.parametrize("name", ["y_score_new", "new_score"])
def test_a_second_column_of_scores_is_warned_of(name):
    file = saved("two.csv", GOOD.assign(**{name: POOR["y_score"]}))
    assert f"‘{name}’" in run("check", file).stderr
    assert run("check", file, "--score y_score").stderr == ""


@pytest.mark.parametrize("baseline", ["same.csv", "report/report.json"])
@pytest.mark.parametrize("parts", [[GOOD], seeds(3, 3, 3)], ids=["one run", "runs"])
def test_an_identical_file_passes_and_says_that_nothing_changed(parts, baseline):
    saved("same.csv", *parts)
    if baseline.endswith(".json"):
        run("report -f json same.csv")
    rules = "--max-drop average_precision.low=0 --max-drop recall[*].low=0"
    result = run("check same.csv --baseline", baseline, rules)
    assert result.exit_code == 0 and result.stdout.startswith("Ship same. Nothing changed")


def test_recalibration_leaves_the_ranking_unchanged_and_nothing_else():
    new = GOOD.assign(
        y_score=special.expit(0.8 * special.logit(GOOD["y_score"].clip(1e-9, 1 - 1e-9)))
    )
    gate = evaluate(new, baseline=GOOD, max_drop=["roc_auc.low=0", "log_loss.low=0"])["gate"]
    assert [(item["is_unchanged"], item["passed"]) for item in gate[:2]] == [
        (True, True),
        (False, False),
    ]


def test_other_labels_with_the_same_counts_are_a_change():
    old = pd.DataFrame({"y_true": [1] * 50 + [0] * 50, "y_pred": [0] * 5 + [1] * 45 + [0] * 50})
    new = old.assign(y_pred=[1] * 45 + [0] * 55)
    for baseline in (old, reportgen.evaluate(old)):
        assert not reportgen.evaluate(new, baseline=baseline, max_drop="recall.low=0").passed


def test_a_loss_that_has_no_useful_bound_is_given_none():
    result = run("check", saved("new.csv", *seeds(4.5, 2.5)), "--baseline", saved("old.csv", GOOD))
    text = " ".join(result.stdout.split())
    assert "say too little of MCC to rule out even a large loss" in text
    assert "loss of up to" not in text


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL], ids=["terminated", "killed"])
def test_a_gate_that_is_stopped_leaves_no_passing_junit(stop):
    arguments = ["check", saved("good.csv", GOOD), "--junit", "gate.xml"]
    run(*arguments)
    assert set(junit().values()) == {"system-out"}
    code = "import os, reportgen.pipeline.running as running\n"
    code += f"running.run = lambda *_: os.kill(os.getpid(), {stop:d})"
    assert command(*arguments, before=code).returncode == -stop
    assert junit() == {"check": "error"}


@pytest.mark.parametrize("classes", [["no", "yes"], ["maybe", "no", "yes"]])
def test_a_threshold_leaves_invalid_answers_invalid(classes):
    truth = np.resize(np.repeat(classes, 2), 120)
    answers = np.where(np.arange(120) % 2, truth, "I cannot tell from this text")
    frame = pd.DataFrame({"y_true": truth, "y_pred": answers})
    frame = frame.assign(
        **{f"p_{c}": np.where(truth == c, 0.8, 0.2 / (len(classes) - 1)) for c in classes}
    )
    (result,) = evaluate(frame, classes=classes, positive="yes", threshold=0.3)["models"]
    assert (values(result)["invalid_rate"], values(result)["accuracy"]) == (0.5, 0.5)


def test_a_run_that_was_cut_short_is_refused_by_name():
    *whole, last = seeds(3, 3, 3)
    assert "seed" in refusal(saved("seeds.csv", *whole, last[:400]))


def test_a_class_that_the_release_was_not_tried_on_is_no_pass():
    truth = np.array(list("abcd"))[np.arange(900) % 4]
    rows = pd.DataFrame({"y_true": truth, "y_pred": np.where(np.arange(900) % 21, truth, "a")})
    reportgen.evaluate(rows).save("old.json")
    report = evaluate(rows[truth != "c"], baseline="old.json", require="accuracy>0.5")
    assert (report["release"]["advice"], report["release"]["reason"]) == ("unclear", "lost-class")
    assert [(own["scope"], own["reason"]) for own in report["gate_unjudged"]] == [("c", "vanished")]


def test_a_loss_in_one_slice_is_paired_over_runs():
    shared = 0.8 * model(2, 0)["y_score"]  # seeds agree on most rows
    runs = [
        own.assign(y_score=shared + 0.2 * own["y_score"]) for own in seeds(*[2] * 6, region=REGION)
    ]
    old, new = runs[:3], runs[3:]
    broken = (REGION == "west") & (np.arange(1000) % 20 == 0)
    for frame in new:
        frame.loc[broken, "y_score"] = 0.001
    west = [[recall(frame[REGION == "west"]) for frame in side] for side in (old, new)]
    files = saved("new.csv", *new), saved("old.csv", *old)
    report = evaluate(files[0], baseline=files[1], slice="region")
    place = ("1", {"region": "west"})
    (change,) = (c for c in report["churn"][0]["changes"] if (c["label"], c["where"]) == place)
    assert change["regressed"]
    assert change["difference"]["value"] == pytest.approx(np.mean(west[1]) - np.mean(west[0]))


def test_a_lone_data_set_meets_the_saved_one_that_has_its_rows():
    harder = model(1, 1, split="external")[:800]
    reportgen.evaluate(saved("old.csv", harder, model(3, 2, split="test"))).save("old.json")
    report = evaluate(saved("new.csv", model(3, 2)), baseline="old.json")
    assert report["baseline"]["saved"]["metrics"]["recall"]["value"] == recall(model(3, 2))
