"""Small inputs with known results, through the real command."""

import tomllib
from functools import reduce
from pathlib import Path

import pytest

from tests.support import LAYOUTS, codes, from_counts, public, run, saved_report, write

CASES = tomllib.loads(Path(__file__).with_name("cases.toml").read_text("utf-8"))
BY_NAME = {f"{kind}: {case['name']}": case for kind in CASES for case in CASES[kind]}


def located(word):
    folder, _, name = word.partition("/")
    if folder == "layouts":
        return LAYOUTS / name
    return Path(public(name)) if folder == "public" else word


def look_up(report, dataset, first, key):
    data = dataset["data"]
    special = {
        "rows": data["rows"],
        "classes": len(data["classes"]),
        "positive": data["positive"],
        "task": dataset["task"],
        "models": len(dataset["models"]),
        "datasets": 1 + len(report["other_datasets"]),
        "choice": report["choice"] and report["choice"]["model"],
        "risk": first["paradox"]["risk"],
    }
    if key in special:
        return special[key]
    if "." in key:
        return reduce(dict.get, key.split("."), first)
    estimate = first["metrics"][key]
    return "undefined" if estimate["value"] is None and estimate["reason"] else estimate["value"]


def arguments_of(case):
    """Writes its files."""
    files = case.get("files") or {"a.csv": case.get("csv", "")}
    if "counts" in case:
        rows = zip(*from_counts(case["counts"]).values(), strict=True)
        files = {"a.csv": " / ".join(["y_true,y_pred", *(f"{t},{p}" for t, p in rows)])}
    for name, text in files.items():
        write(name, text, case.get("encoding", "utf-8"))
    return [located(word) for word in case.get("args", "a.csv").split()]


@pytest.mark.parametrize("name", BY_NAME)
def test_case(name):
    case = BY_NAME[name]

    result = run("check" if "gate" in case else "report -f json,html,md", *arguments_of(case))

    assert [word for word in case.get("says", []) if word not in result.output] == []
    if "gate" in case:
        assert result.exit_code == case["gate"]
        return
    if "error" in case:
        assert result.exit_code == 2
        assert [word for word in case["error"] if word not in result.stderr] == []
        assert not Path("report").exists()
        return
    assert result.exit_code == 0, result.stderr
    report = saved_report()
    found = [
        {key: look_up(report, dataset, model, key) for key in case["expect"]}
        for dataset in (report, *report["other_datasets"])
        for model in dataset["models"]
    ]
    expected = {
        key: found[0][key] if isinstance(value, list) and found[0][key] in value else value
        for key, value in case["expect"].items()
    }
    assert pytest.approx(expected, abs=1e-4) in (found if case.get("among") else found[:1])
    first = report["models"][0]
    assert set(case.get("findings", [])) <= set(codes(first))
    if case.get("quiet"):
        assert all(finding["severity"] != "critical" for finding in first["findings"])


@pytest.mark.slow
@pytest.mark.parametrize("name", [n for n in BY_NAME if not BY_NAME[n].keys() & {"gate", "error"}])
@pytest.mark.usefixtures("with_figures")
def test_a_cases_figures_can_be_drawn(name):
    result = run("report -f html", *arguments_of(BY_NAME[name]))
    assert result.exit_code == 0, result.stderr
