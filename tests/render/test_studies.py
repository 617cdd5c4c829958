"""What the pages say of data sets, runs and folds."""

import html
import re
from itertools import product
from pathlib import Path
from unittest.mock import MagicMock

import pandas as pd
import pytest
import yaml
from sklearn.metrics import average_precision_score

import reportgen
from reportgen.publish import tracking
from reportgen.render import Renderer, gate_text, reading_warnings, summary, to_junit
from tests.render import studies
from tests.render.scenarios import edited, evaluation
from tests.support import RELEASES, run, write

EVERY_PAGE = pytest.mark.parametrize(
    ("document", "format"), [(d, f) for d in ("report", "card", "notes") for f in ("html", "md")]
)


def page(result, document="report", format="html", detail="full"):
    style = edited(result.style, detail=detail)
    return Renderer(edited(result, document=document, style=style)).make(format).decode()


def words(*arguments, **options):
    text = re.sub(r"(?s)<(style|script)>.*?</\1>|</?span[^>]*>", "", page(*arguments, **options))
    return " ".join(html.unescape(re.sub(r"<[^>]+>|[|*\\]", " ", text)).split())


def lacking(text, *phrases):
    return [phrase for phrase in phrases if phrase not in " ".join(text.split())]


@pytest.fixture(scope="module")
def splits():
    return evaluation(studies.splits())


@pytest.fixture(scope="module")
def many():
    return evaluation(studies.many_tasks())


@pytest.fixture(scope="module")
def lucky():
    return evaluation(studies.with_runs("lucky"), slice="region", cost_fn=5, prevalence=0.01)


@EVERY_PAGE
def test_a_page_names_the_leader_marks_training_rows_and_hides_no_failure(splits, document, format):
    assert not lacking(
        words(splits, document, format, "standard"),
        "Figures are for the data set ‘test’",
        "finds 90 of 100",
        "Critical on ‘validation’: Accuracy hides a failure.",
        "training rows",
        "By ‘split’, the rows form 3 data sets",
    )
    assert "finds 99 of 100" not in words(splits, document, format)


def test_the_table_gives_each_data_set_its_own_figures(splits):
    assert not lacking(
        words(splits),
        "test main 1,000 rows · base rate 10.0% ‘fraud’ 0.9",
        "high Critical Accuracy hides a failure.",
        "train training rows 1,000 rows",
    )
    table = page(splits, format="md")
    assert "| Data set | Average precision | Accuracy |" in table  # the metric that decides
    rows = re.findall(r"(?m)^\| \*\*(\w+)[^|]*\|[^|]*\| ([\d.]+)%", table)
    assert rows == [("test", "98.0"), ("validation", "90.0"), ("train", "98.9")]


def test_a_failure_on_training_rows_alone_raises_no_alarm():
    rows = studies.splits().replace({"split": {"train": "validation", "validation": "train"}})
    result = evaluation(rows)
    assert "Critical on" not in words(result) and "critical" not in page(result, format="svg")


def test_a_badge_is_not_green_while_another_data_set_fails(splits):
    assert "critical on other data" in page(splits, format="svg")


def test_a_capped_table_keeps_the_data_sets_that_fail(many):
    listed = re.findall(r"(?m)^\| \*\*(task\d+)", page(many, format="md"))
    assert len(listed) == 40 and listed[0] == "task00" and listed[-2:] == ["task43", "task44"]
    assert not lacking(
        words(many),
        "No check found a problem on ‘task00’",
        "The 5 least pressing data sets are left out",
    )
    mixed = words(evaluation(studies.many_tasks(5)))
    assert not lacking(mixed, "task02 Multiclass · 118 rows · 3 classes", "differ in their classes")
    assert not lacking(
        summary(many),
        "Critical on ‘task43’: It calls every row",
        "Critical on ‘task44’: Accuracy hides",
    )


def test_the_other_data_sets_warnings_say_whose_they_are(many):
    first, second, rest = reading_warnings(many)
    assert first.startswith("In ‘task01’") and "1 row has no truth" in first
    assert second.startswith("In ‘task02’") and "2 rows have no truth" in second
    assert rest.startswith("Likewise in ‘task03’, ‘task04’, ‘task05’")


@pytest.mark.parametrize("format", ["html", "md"])
def test_a_model_may_be_absent_from_a_data_set(format):
    parts = [*product(["test"], "abc"), *product(["validation"], "ac")]
    rows = pd.concat(studies.table(90, split=split, model=model) for split, model in parts)
    assert words(evaluation(rows), format=format).count("No predictions for this data set") == 1


@pytest.mark.parametrize("format", ["html", "md"])
def test_another_data_sets_runs_and_folds_are_shown(format):
    assert not lacking(
        words(evaluation(dataset=studies.DEMO), format=format),
        "In ‘internal’: The same examples come 3 times",
        "Mean of 3 runs",
        "Mean of 5 folds",
        "cross_validation.csv",
    )


@EVERY_PAGE
def test_the_verdict_names_its_run_and_says_that_runs_differ(lucky, document, format):
    assert not lacking(
        words(lucky, document, format),
        "93.0% accurate, but finds only 40 of 100",
        "those of run ‘1’, the most typical of 3",
        "The runs differ in their paradox risk: 2 high, 1 low.",
        "recall 50% (spread 36.1 pts)",
    )


def test_no_mean_stands_beside_one_runs_counts(lucky):
    rows = studies.with_runs("lucky").query("seed == 1")
    area = average_precision_score(rows.truth == "fraud", rows.p_fraud)
    assert abs(area - lucky.models[0].metrics["average_precision"].value) > 0.02
    text = words(lucky)
    assert not lacking(
        text, f"Average precision is {area:.2f}", "Current 0.5 40 60 10 40%", "Recall 50% "
    )
    assert re.search(r"At a base rate of 1%.*? Precision( \S+){4} 80% ", text)  # 40 of 50 alarms
    assert re.findall(
        r"(?m)^\| ([012])(?: \(most typical\))? \|[^|]*\| (\d+)% \|", page(lucky, format="md")
    ) == [
        ("0", "20"),
        ("1", "40"),
        ("2", "90"),
    ]


def test_a_comparison_of_runs_counts_no_rows():
    result = evaluation(studies.with_runs())
    for text in (words(result), words(result, format="md"), summary(result)):
        assert not lacking(text, "allows for the luck of the seed") and "It fixed" not in text


@pytest.mark.parametrize("format", ["html", "md"])
def test_folds_stand_beside_the_pooled_figure(format):
    # Four folds find 1 of their 20 and one finds none.
    text = words(evaluation(studies.with_folds(5)), format=format)
    assert not lacking(
        text,
        "describes these fitted models",
        "Pooled 90.4%",
        "Mean of 5 folds 90.4%",
        "Spread 0.2 pts 2.2 pts",
        "Precision: It is undefined in some of the folds",
        "4 90.0% 0% undefined",
    )


def test_many_folds_keep_the_weakest():
    result = evaluation(studies.with_folds(25))
    listed = re.findall(r"(?m)^\| (\d+) \|.* 40 \|$", page(result, format="md"))
    areas = {fold.label: fold.metrics["average_precision"] for fold in result.models[0].folds.parts}
    assert len(listed) == 20 and min(areas, key=lambda label: areas[label].value) in listed


def test_the_terminal_names_every_data_set():
    assert not lacking(
        run("report -f json", studies.STUDY / "splits.csv").stdout,
        "for the data set ‘test’",
        "Data set ‘train’ (training rows, for comparison only): 600 rows",
        "Keep one with --where",
    )


def test_inspect_says_once_what_data_sets_share():
    text = run("inspect", studies.STUDY / "splits.csv").stdout
    assert text.count("splits.csv") == text.count("The positive class") == 1
    assert not lacking(text, "‘test’, which leads Binary, 300 rows", "‘train’ Binary, 600 rows")


def test_gate_results_name_their_data_set():
    result = evaluation(studies.splits(), require=["recall[dataset=*]>0.5"])
    for text in (gate_text(result), Renderer(result).gate_summary(), to_junit(result).decode()):
        assert not lacking(
            text, "0.5, on ‘test’", "0.5, on ‘validation’", "critical, on ‘validation’"
        )


def test_front_matter_has_a_result_for_each_held_out_data_set():
    studies.splits().to_csv("rows.csv", index=False)
    write("reportgen.toml", '[card] / dataset_id = "bank/fraud" / dataset_name = "Fraud"')
    run("card rows.csv -f md")
    keys = yaml.safe_load(Path("report/card.md").read_text("utf-8").split("---\n")[1])
    results = keys["model-index"][0]["results"]
    assert [result["dataset"] for result in results] == [
        {"type": "bank/fraud", "name": "Fraud", "split": "test"},
        {"type": "bank/fraud", "name": "Fraud (validation)", "split": "validation"},
    ]
    recalls = [m["value"] for result in results for m in result["metrics"] if m["type"] == "recall"]
    assert recalls == [0.9, 0.1]


def test_mlflow_keeps_the_plain_names_for_the_leader(splits, monkeypatch):
    mlflow = MagicMock()
    monkeypatch.setattr(tracking, "import_mlflow", lambda: mlflow)
    tracking.log_run(splits, {}, pytest.fail)
    (metrics,), (tags,) = mlflow.log_metrics.call_args.args, mlflow.set_tags.call_args.args
    recalls = {key: value for key, value in metrics.items() if key.endswith("recall")}
    assert recalls == pytest.approx({"recall": 0.9, "validation/recall": 0.1, "train/recall": 0.99})
    assert (tags["dataset"], tags["validation/paradox_risk"]) == ("test", "high")


def test_a_saved_study_gives_the_same_pages():
    report = reportgen.evaluate(dataset=studies.DEMO)
    report.save("saved.json")
    run("render saved.json -f html,md")
    for name in ("report.html", "report.md"):
        assert Path("report", name).read_bytes() == report.save(name).read_bytes()


@pytest.mark.parametrize("document", ["report", "card", "notes"])
def test_the_blocks_of_a_study_can_be_replaced(splits, document):
    blocks = ["datasets"] if document == "notes" else ["datasets", "other_datasets"]
    own = "".join(f"{{% block {b} %}}[{b}]{{{{ super() }}}}{{% endblock %}}" for b in blocks)
    write(f"house/{document}.html", f'{{% extends "builtin/{document}.html" %}}{own}')
    text = Renderer(edited(splits, document=document), "house").make("html").decode()
    assert re.findall(r"\[(\w*datasets)\]", text) == blocks


@EVERY_PAGE
def test_a_flat_table_hears_nothing_of_this(document, format):
    text = words(evaluation(RELEASES / "v2.csv", baseline=RELEASES / "v1.csv"), document, format)
    assert not re.findall(r"(?i)\b(data sets?|runs|folds?|--flat)\b", text)
