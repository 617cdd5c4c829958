"""What a Report gives in a notebook: frames, figures and the decision."""

import math
from pathlib import Path

import matplotlib
import nbformat
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from nbclient import NotebookClient
from PIL import Image
from sklearn import metrics

import reportgen
from reportgen.api.tables import NAMES
from tests.support import FRAUD, ROOT, SAMPLES, TICKETS, calibrated

Y, P = calibrated(0, rows=2000)
SIDE = np.array(["east", "west"])[np.arange(2000) % 2]


@pytest.fixture(scope="module")
def two():
    noise = np.random.default_rng(0).random(2000)
    scores = {"weak": (P + noise) / 2, "good": P}
    extras = {"slice": {"side": SIDE}, "time": np.arange(2000) % 4, "cost_fn": 10, "mistakes": 5}
    return reportgen.evaluate(y_true=Y, y_score=scores, **extras)


def test_tables_hold_scikit_learns_numbers(two):
    table = two.table()
    assert list(table) == ["model", "dataset", "metric", "value", "low", "high", "no_skill"]
    area = table.set_index(["model", "metric"]).loc["good", "roc_auc"]
    assert area["low"] < area["value"] == pytest.approx(metrics.roc_auc_score(Y, P))

    west = two.table("slices").query("model == 'good' and slice == 'side=west' and metric == 'f1'")
    assert west["value"].item() == pytest.approx(metrics.f1_score(Y[1::2], P[1::2] >= 0.5))

    points = two.table("thresholds").query("model == 'good'")
    assert points["caught"].tolist() == [Y[cut <= P].sum() for cut in points["threshold"]]

    pair = two.table("comparisons").set_index("metric").loc["roc_auc"]
    areas = table.query("metric == 'roc_auc'").set_index("model")["value"]
    assert pair["difference"] == pytest.approx(areas[pair["model"]] - areas[pair["against"]])


def test_every_table_is_the_same_after_loading_and_keeps_its_columns_when_empty(two):
    loaded = reportgen.load(two.save("report.json"))
    for name in set(NAMES) - {"mistakes"}:
        pd.testing.assert_frame_equal(loaded.table(name), two.table(name))
    assert two.table("runs").empty and "value" in two.table("runs")
    assert len(two.table("mistakes")) >= 5
    with pytest.raises(reportgen.InputError, match="mistakes=50"):
        loaded.table("mistakes")
    with pytest.raises(reportgen.InputError, match="Did you mean 'slices'"):
        two.table("slice")


def test_findings_classes_and_data_sets():
    findings = reportgen.evaluate(FRAUD[0]).table("findings").set_index("code")
    assert findings.loc["accuracy-paradox", "severity"] == "critical"
    assert findings["action"].str.len().min() > 20

    classes = reportgen.evaluate(y_true=list("aabbc"), y_pred=list("abbbc")).table("classes")
    assert classes.query("metric == 'recall'")["value"].tolist() == [0.5, 1, 1]

    study = {name: SAMPLES / "study" / f"{name}.csv" for name in ("external", "cross_validation")}
    report = reportgen.evaluate(dataset=study)
    assert set(report.table()["dataset"]) == set(study)
    assert set(report.table("folds")["dataset"]) == {"cross_validation"}
    assert "cross_validation" in report.figure("pr", dataset="cross_validation").get_suptitle()
    assert report.figure("datasets").legends


def test_the_choice_and_its_threshold(two):
    assert (two.choice.model, two.choice.tied_with) == ("good", ())

    def cost(cut):
        return 10 * Y[cut > P].sum() + (1 - Y)[cut <= P].sum()

    assert cost(two.recommended_threshold) == min(map(cost, P))


def test_the_threshold_with_no_goal_and_where_there_is_none():
    def threshold(**options):
        return reportgen.evaluate(y_true=Y, **options).recommended_threshold

    assert reportgen.evaluate(y_true=Y, y_score=P).choice is None
    assert threshold(y_score=P, threshold=0.3) == 0.3
    assert metrics.recall_score(Y, threshold(y_score=P / 3) <= P / 3) > 0.4  # 0.5 flags nobody
    assert threshold(y_pred=P > 0.5) is None
    assert threshold(y_score=1 - P, cost_fp=100) == math.inf
    assert threshold(y_score=1 - P, min_precision=0.99) is None
    assert reportgen.evaluate(TICKETS).recommended_threshold is None


def test_every_figure_is_listed_and_can_be_saved(two):
    names = "pr roc threshold scores cost gain calibration net_benefit slices time standings"
    with pytest.raises(reportgen.InputError) as caught:
        two.figure("pie")
    before = dict(matplotlib.rcParams)
    for name in names.split():
        assert repr(name) in str(caught.value) and isinstance(two.figure(name), Figure)
    two.figure("pr").savefig("pr.png")
    with Image.open("pr.png") as picture:
        assert picture.width > 1500
    assert dict(matplotlib.rcParams) == before


def test_a_figure_draws_its_models_curve(two):
    both, alone = two.figure("roc"), two.figure("roc", model="weak")
    assert [text.get_text() for text in both.legends[0].get_texts()] == ["good (chosen)", "weak"]
    area = two.table().query("model == 'weak' and metric == 'roc_auc'")["value"].item()
    assert metrics.auc(*alone.axes[0].lines[1].get_data()) == pytest.approx(area, abs=0.005)
    assert two.figure("cost").get_suptitle().endswith("good")


def test_hangul_has_a_font_and_users_text_stays_text(monkeypatch):
    """A missing glyph is a warning, and so an error here. The font came after matplotlib's list."""
    listed = [font for font in fontManager.ttflist if font.name.startswith("DejaVu")]
    monkeypatch.setattr(fontManager, "ttflist", listed)
    slices = {"지역": np.array(["$a_b_c$", "서울"])[np.arange(2000) % 2]}
    scores = {"_새 $a_b_c$": P, "옛": P**2}
    report = reportgen.evaluate(y_true=Y, y_score=scores, slice=slices, lang="ko")
    for name in ("pr", "slices"):
        report.figure(name).savefig(f"{name}.png")
    assert report.figure("pr").legends[0].get_texts()[0].get_text() == "_새 $a_b_c$ (권장)"


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ((Y, Y), {}, "evaluate(y_true=y, y_pred=labels)"),
        (("a.csv", "b.csv"), {}, 'evaluate(["a.csv", "b.csv"])'),
        ((), {"y_true": Y, "y_proba": P}, "Did you mean 'y_score'?"),
        ((), {"y_true": Y, "y_pred": Y, "pos_label": 1}, "y_score=scores, positive=...)"),
        ((), {"y_true": Y, "y_pred": Y, "zzz": 1}, "help(reportgen.evaluate)"),
    ],
)
def test_a_wrong_call_is_shown_the_right_one(arguments, options, words):
    with pytest.raises(reportgen.InputError) as caught:
        reportgen.evaluate(*arguments, **options)
    assert words in str(caught.value)


@pytest.mark.slow
def test_the_example_notebook_runs_in_a_kernel(monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(ROOT / "docs" / "tour.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, kernel_name="python3").execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = [output["data"] for output in outputs if "data" in output]
    assert [output for output in outputs if output.get("name") == "stderr"] == []
    assert any("<iframe" in item.get("text/html", "") for item in shown)
    assert any("image/png" in item for item in shown)
    assert Path("cost.png").exists() and Path("review.html").exists()
