"""A small group never leads, and with `min_group` is in no output and cannot be worked out."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pypdf
import pytest

import reportgen
from tests.support import calibrated, evaluate, model, refusal, run, saved_as, slow


def people(**columns):
    """Each column is {value: rows}, in order."""
    values = {name: np.repeat(list(own), list(own.values())) for name, own in columns.items()}
    truth, score = calibrated(0, len(next(iter(values.values()))), base_rate=0.4)
    return pd.DataFrame({"truth": truth, "score": score, **values})


def sizes(parts):
    return {", ".join(item["where"].values()): item["rows"] for item in parts}


def test_a_tiny_group_does_not_lead_the_parity_headline():
    rows = people(sex={"f": 300, "m": 300, "x": 1})
    rows.loc[600, "score"] = 0.0
    rates = (rows.score >= 0.5).groupby(rows.sex).mean()[["f", "m"]]
    report = reportgen.evaluate(rows, sensitive="sex")
    (parity,) = report.to_dict()["models"][0]["parity"]
    ratio = parity["metrics"]["demographic_parity_ratio"]["value"]
    assert ratio == pytest.approx(rates.min() / rates.max())
    assert {parity["least_selected"], parity["most_selected"]} == {"f", "m"}
    assert "0.00 times" not in repr(report) and "sex = x" in saved_as(report)
    alone = reportgen.evaluate(rows[300:], sensitive="sex")
    assert "Fewer than two groups of ‘sex’ are large enough" in repr(alone)


def test_small_groups_are_pooled_and_a_lone_one_joins_the_next_smallest():
    rows = people(city={"a": 200, "b": 100, "c": 6, "d": 5})
    assert sizes(model(rows, slice="city", min_group=10)["slices"]) == {
        "a": 200,
        "b": 100,
        "(other)": 11,
    }
    result = model(rows[:-5], sensitive="city=b", min_group=10)
    (parity,) = result["parity"]
    assert sizes(parity["groups"]) == {"a": 200, "b + (other)": 106}
    assert parity["reference"] == "b + (other)"
    assert result["metrics"] == model(rows[:-5])["metrics"]


def test_a_region_less_its_cities_gives_nothing_away():
    cities = {"a": 90, "b": 50, "c": 3, "d": 80, "e": 60, "f": 8}
    rows = people(region={"west": 143, "east": 148}, city=cities)
    shown = sizes(model(rows, slice=["region", "city"], min_group=10)["slices"])
    assert shown == {"east": 148, "west": 143, "a": 90, "d": 80, "(other)": 121}


def test_counts_are_rows():
    rows = people(city={"a": 4, "b": 4, "c": 4, "d": 4}).assign(n=[9] * 8 + [2] * 8)
    shown = sizes(model(rows, slice="city", count="n", min_group=10)["slices"])
    assert shown == {"a": 36, "b": 36, "(other)": 16}


@pytest.mark.parametrize("seed", [0, 1, *map(slow, range(2, 30))])
def test_no_combination_of_what_is_shown_isolates_a_small_group(seed):
    random = np.random.default_rng(seed)
    truth, score = calibrated(seed, 400, base_rate=0.4)
    columns = {
        name: random.choice(list("pqrst"[:size]), 400, p=random.dirichlet([1.5] * size))
        for name, size in (("a", 4), ("b", 5))
    }
    rows = pd.DataFrame({"truth": truth, "score": score, **columns})
    slices = model(rows, slice=["a", "b", "a+b"], min_group=10)["slices"]
    shown = [np.ones(400, bool)]
    for item in slices:
        if not any("(other)" in value for value in item["where"].values()):
            shown.append((rows[list(item["where"])] == list(item["where"].values())).all(axis=1))
            assert shown[-1].sum() == item["rows"]
    assert all(item["rows"] >= 10 for item in slices)
    cells = [((rows.a == a) & (rows.b == b)).to_numpy() for a in "pqrs" for b in "pqrst"]
    rank = np.linalg.matrix_rank(np.array(shown, float))
    for secret in (*cells, *(one | other for one, other in combinations(cells, 2))):
        if 0 < secret.sum() < 10:
            assert np.linalg.matrix_rank(np.array([*shown, secret], float)) > rank


def test_a_small_period_and_the_undated_rows_are_hidden_with_the_earliest():
    months = {"2026-01-15": 80, "2026-02-15": 80, "2026-03-15": 80, "2026-04-01": 2, "": 1}
    report = reportgen.evaluate(people(day=months), time="day", period="month", min_group=10)
    result = report.to_dict()["models"][0]
    assert sizes(result["periods"]) == {"2026-02": 80, "2026-03": 80}
    assert result["trend"]["undated"] == 83 and "2026-04" not in json.dumps(result)
    assert "to keep small periods private: 83" in saved_as(report, "html")


def test_a_column_that_cannot_be_shown_is_left_out_with_a_warning():
    people(sex={"f": 200, "x": 2}).to_csv("p.csv", index=False)
    result = run("report p.csv --sensitive sex --min-group 10 -f json")
    assert result.exit_code == 0 and "not broken down by ‘sex’" in result.stderr


@pytest.mark.parametrize("language", ["en", slow("ko")])
def test_no_file_names_the_group(language):
    rows = people(city={"Seoul": 200, "Busan": 100, "Ulleung": 1})
    pd.concat([rows.assign(split="train"), rows.assign(split="test")]).to_csv("p.csv", index=False)
    options = "--slice city --sensitive city --min-group 5 --require recall[city=*]>=0.1"
    result = run("card p.csv --lang", language, options)
    attached = pypdf.PdfReader("report/card.pdf").attachments["report.json"]
    pages = (Path("report", name) for name in ("card.html", "card.md", "report.json"))
    texts = [result.output.encode(), *attached, *map(Path.read_bytes, pages)]
    assert all(b"Busan" in text and b"Ulleung" not in text for text in texts)


def test_what_cannot_be_pooled_is_refused():
    rows = people(city={"a": 100, "b": 100, "c": 4})
    assert "--mistakes can single out" in refusal(rows, min_group=10, mistakes=5)
    assert "--discover can single out" in refusal(rows, min_group=10, discover=True)
    assert "data set 'c' has fewer rows" in refusal(rows, min_group=10, dataset_column="city")
    assert "A fold has fewer rows" in refusal(rows, min_group=10, fold="city")
    assert "longer period" in refusal(rows, min_group=10, max_flagged="3/day")
    unpooled = reportgen.evaluate(rows, slice="city")
    assert "made without --min-group 10" in refusal(rows, min_group=10, baseline=unpooled)
    unpooled.save("unpooled.json")
    reportgen.evaluate(rows, slice="city", min_group=10).save("pooled.json")
    for command in ("render -f md", "card -f json", "check"):
        assert "made without" in run(command, "unpooled.json --min-group 10").stderr
        assert run(command, "pooled.json --min-group 10").exit_code == 0
    assert evaluate(rows, min_group=10)["data"]["min_group"] == 10
