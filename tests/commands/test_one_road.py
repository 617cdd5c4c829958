"""The command, a config and Python give one outcome, before and after saving."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
import tomlkit

import reportgen
from reportgen.errors import flag
from reportgen.inputs.settings import OPTIONS
from tests.support import FRAUD, RELEASES, ROOT, TINY, evaluate, run, saved_report, write

V1, V2 = (str(RELEASES / name) for name in ("v1.csv", "v2.csv"))
# v2 finds 460 of 611, which is 75%, against v1's 57%. Its slices raise a warning.
GATES = [
    (V2, {}, True),
    (FRAUD[0], {}, False),
    (V2, {"require": "recall>=0.75"}, True),
    (V2, {"require": "recall>=0.76"}, False),
    (V1, {"baseline": V2, "max_drop": "recall=0.2", "fail_on": "never"}, True),
    (V1, {"baseline": V2, "max_drop": "recall=0.1", "fail_on": "never"}, False),
    (FRAUD[0], {"fail_on": "never"}, True),
    (FRAUD[0], {"fail_on": "never", "require": "accuracy>0.9"}, True),
    (V2, {"fail_on": "warning", "slice": "channel"}, False),
    (V2, {"fail_on": "critical", "slice": "channel"}, True),
    (FRAUD[0], {"allow": "accuracy-paradox"}, False),
    (V1, {"fail_on": "warning", "allow": "accuracy-paradox"}, True),
]


def flags(options):
    return [Path(f"{flag(key)}={value}") for key, value in options.items()]


def config(options, name="my.toml"):
    return write(name, tomlkit.dumps(options))


def test_every_gate_option_is_tried_here():
    gating = {key for key, declared in OPTIONS.items() if "failing" in declared.job.title}
    assert gating <= {key for _, options, _ in GATES for key in options} | {"junit", "step_summary"}


@pytest.mark.parametrize(("file", "options", "passes"), GATES)
def test_a_gate_has_one_outcome(file, options, passes):
    by_keyword = reportgen.evaluate(file, **options)
    by_config = reportgen.evaluate(file, config=config(options))
    saved = by_keyword.save("saved.json")
    rules = {key: value for key, value in options.items() if key not in ("baseline", "slice")}

    outcomes = [by_keyword.passed, by_config.passed, reportgen.load(saved).passed]
    codes = [
        run("check", Path(file), *flags(options)).exit_code,
        run("check --config my.toml", Path(file)).exit_code,
        run("check saved.json", *flags(rules)).exit_code,
    ]

    assert outcomes == [passes] * 3 and codes == [0 if passes else 1] * 3
    assert by_keyword.to_dict() == by_config.to_dict() == reportgen.load(saved).to_dict()


def test_ci_is_told_the_same_by_every_road(monkeypatch):
    options = {"junit": "gate.xml", "step_summary": True, "require": "recall>=0.76"}
    roads = [
        lambda: run("check --junit gate.xml --step-summary --require recall>=0.76", Path(V2)),
        lambda: run("check --config", config(options), Path(V2)),
        lambda: reportgen.evaluate(V2, **options),
        lambda: reportgen.evaluate(V2, config=config(options)),
    ]
    told = set()
    for road in roads:
        monkeypatch.setenv("GITHUB_STEP_SUMMARY", write("summary.md", ""))
        write("gate.xml", "stale")
        road()
        told.add((Path("gate.xml").read_text("utf-8"), Path("summary.md").read_text("utf-8")))
    ((junit, summary),) = told
    assert ElementTree.fromstring(junit).get("failures") == "1" and "| FAIL |" in summary


def test_a_drop_from_nothing_is_refused_by_every_road():
    options = {"max_drop": "recall=0.02"}
    assert run("check --config", config(options), Path(V2)).exit_code == 2
    for how in (options, {"config": "my.toml"}):
        with pytest.raises(reportgen.InputError, match="`max_drop` needs something to drop from"):
            reportgen.evaluate(V2, **how)


def test_a_configs_outputs_are_written_from_python_as_by_the_command():
    run("report --config", config({"output": "out", "format": ["json", "md"]}), Path(V2))
    shutil.move("out", "by_command")
    reportgen.evaluate(V2, config="my.toml")
    for name in ("report.json", "report.md"):
        assert Path("out", name).read_bytes() == Path("by_command", name).read_bytes()


def test_a_saved_report_does_not_set_the_commands_bar():
    reportgen.evaluate(FRAUD[0], fail_on="never").save("a.json")
    result = run("check a.json")
    assert result.exit_code == 1 and "saved with other rules" in result.stderr


def test_the_rules_of_a_report_from_the_first_release_are_recovered():
    for options, passes in (({"require": "recall>=0.76"}, False), ({"require": "f1>0.5"}, True)):
        stored = evaluate(V2, **options)
        rules = stored.pop("gate_rules")
        loaded = reportgen.load(write("a.json", json.dumps(stored)))
        assert (loaded.passed, loaded.to_dict()["gate_rules"]) == (passes, rules)


@pytest.mark.parametrize("baseline", ["old=v1.csv", "old=v1.json", "a=b.csv"])
def test_a_named_baseline_starts_from_its_configs_folder(baseline):
    config({"baseline": baseline}, "work/my.toml")
    shutil.copy(V1, "work/v1.csv"), shutil.copy(V1, "work/a=b.csv")
    reportgen.evaluate(V1).save("work/v1.json")
    assert run("notes -f json --config work/my.toml", Path(V2)).exit_code == 0
    assert saved_report()["baseline"]["name"] == ("a=b" if baseline == "a=b.csv" else "old")


def test_a_zoos_keyword_is_checked_and_never_ignored_in_silence():
    with pytest.raises(reportgen.InputError, match="`rank_by` is 'nonsense'"):
        reportgen.evaluate(write("a.csv", TINY), rank_by="nonsense")
    with pytest.warns(UserWarning, match="`jobs` has no effect"):
        reportgen.evaluate("a.csv", jobs=2)


def test_a_zoos_report_is_the_commands():
    write("zoo/a.csv", TINY)
    run("zoo zoo -f json,md -o site --cost-fn 3")
    run("report zoo/a.csv -f json,md --cost-fn 3")
    for name in ("report.json", "report.md"):
        assert Path("site/models/a", name).read_bytes() == Path("report", name).read_bytes()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_report_that_another_tool_rewrote_serves_everywhere(encoding):
    write("a.json", "\n" + json.dumps(evaluate(V1), sort_keys=True, indent=4), encoding)
    assert run("render a.json -f md").exit_code == run("check a.json").exit_code == 0
    assert evaluate(V2, baseline="a.json")["baseline"]["saved"]["name"] == "v1"


def test_predictions_that_mention_a_schema_version_are_no_report():
    rows = pd.DataFrame({"schema_version": 1, "models": "a", "truth": [0, 1] * 40})
    rows.assign(pred=rows["truth"]).to_json("a.jsonl", orient="records", lines=True)
    assert run("check a.jsonl").exit_code == 0


def emptied(value, path=()):
    """Each list or table in turn, by way of the first item of a list."""
    if isinstance(value, dict | list) and value:
        yield path, type(value)()
        for key in value if isinstance(value, dict) else [0]:
            for place, changed in emptied(value[key], (*path, key)):
                copy = value.copy()
                copy[key] = changed
                yield place, copy


@pytest.mark.parametrize("name", ["report.json", "zoo.json"])
def test_a_saved_result_with_a_part_emptied_is_refused_or_still_whole(name):
    stored = json.loads((ROOT / "tests/formats/1" / name).read_text("utf-8"))
    refused, seen = set(), set()
    for place, damaged in emptied(stored):
        kind = tuple(
            "*" if {"metrics", "metric_info"} & {a} else b
            for a, b in zip(("", *place), place, strict=False)
        )
        if kind in seen:
            continue
        seen.add(kind)
        Path("a.json").write_text(json.dumps(damaged))
        result = run("render a.json -f html,md")
        assert result.exit_code in (0, 2), place
        if result.exit_code == 2:
            refused.add(place)
            assert run("check a.json").exit_code == 2, place
    assert {("models",), ("metric_info",), ("models", 0, "metrics")} <= refused


@pytest.mark.parametrize(
    ("files", "key", "field"), [(FRAUD, "choice", "weakness"), ([V2], "release", "finding")]
)
def test_a_saved_decision_that_rests_on_an_absent_finding_is_refused(files, key, field):
    stored = evaluate(list(files))
    stored[key][field] = "too-good"
    write("a.json", json.dumps(stored))
    result = run("render a.json -f md")
    assert result.exit_code == 2 and f"{key}.{field}" in result.stderr
