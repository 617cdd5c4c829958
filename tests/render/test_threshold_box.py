"""The box in which a reader tries thresholds and costs, in Chromium."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_curve

import reportgen
from tests.support import FRAUD, calibrated, model, opened, values, write

Y, P = calibrated(0, rows=4000)


def shown_in(page, name):
    if name == "threshold":
        return page.locator("[name=typed]").input_value()
    return page.locator(f"[data-show={name}]").inner_text().replace(",", "")


def counts_in(page):
    return int(shown_in(page, "caught")), int(shown_in(page, "false_alarms"))


def counts_at(threshold, truth=Y, scores=P):
    return sum((scores >= threshold) & (truth == 1)), sum((scores >= threshold) & (truth == 0))


def settle(page):
    """The box reads its fields a moment after a return."""
    page.evaluate("new Promise(done => setTimeout(done, 50))")


@pytest.fixture
def box(browser):
    return opened(browser, reportgen.evaluate(y_true=Y, y_score=P).save("a.html"))


@pytest.mark.parametrize("weight", [None, 1 + np.arange(4000) % 7])
def test_one_click_goes_to_the_cheapest_of_all_thresholds(browser, weight):
    page = opened(browser, reportgen.evaluate(y_true=Y, y_score=P, weight=weight).save("a.html"))
    alarm_rates, recalls, _ = roc_curve(Y, P, sample_weight=weight, drop_intermediate=False)
    rate = np.average(Y, weights=weight)
    assert ("weighted" in page.inner_text(".live .note")) == (weight is not None)
    for miss in (0.3, 1, 3, 7, 20, 90, 500):
        page.get_by_label("A miss costs").fill(str(miss))
        named = shown_in(page, "cheapest")
        page.get_by_role("button", name="Go there").click()

        cut = float(named)
        cost = np.average(np.where(Y, miss * (cut > P), cut <= P), weights=weight)
        least = min(miss * rate * (1 - recalls) + (1 - rate) * alarm_rates)
        assert cost == pytest.approx(least, rel=1e-9)
        assert (shown_in(page, "threshold"), counts_in(page)) == (named, counts_at(cut))


@pytest.mark.parametrize("file", FRAUD)
def test_it_opens_at_the_recommended_threshold(browser, file):
    report = reportgen.evaluate(file)
    page = opened(browser, report.save("a.html"))
    if file == FRAUD[0]:  # one score for all leaves nothing to try
        assert not page.locator(".live").count()
        return
    shown, rows = float(shown_in(page, "threshold")), pd.read_csv(file)
    assert (shown == 0.5) == report.passed
    given = rows["truth"] == "fraud", rows["p_fraud"]
    assert counts_in(page) == counts_at(shown, *given)
    assert counts_in(page) == counts_at(report.recommended_threshold, *given)


def test_a_typed_threshold_gives_its_own_counts_or_names_the_nearest(box):
    kinds = set()
    for typed in (*np.linspace(0.03, 0.99, 25).round(3), -1, 2):
        box.locator("[name=typed]").fill(str(typed))
        nearest = shown_in(box, "threshold-problem").rpartition(" ")[2]
        assert counts_in(box) == counts_at(float(nearest or typed))
        kinds.add(bool(nearest))
    assert kinds == {False, True}
    box.locator("[name=typed]").fill("high")
    assert "number" in shown_in(box, "threshold-problem")


def test_reset_brings_back_the_threshold_and_keeps_the_costs(box):
    box.get_by_label("A miss costs").fill("9")
    before = box.inner_text(".live")
    box.get_by_role("slider", name="Threshold").fill("40")
    assert box.inner_text(".live") != before
    box.get_by_role("button", name="Reset").click()
    assert (box.inner_text(".live"), shown_in(box, "threshold")) == (before, "0.5")
    assert box.get_by_label("A miss costs").input_value() == "9"


@pytest.mark.parametrize(("typed", "cost"), [("0,5", 0.5), ("1,500", 1500), (" 2.5 ", 2.5)])
def test_a_comma_in_a_cost_is_read_as_its_writer_meant(box, typed, cost):
    box.get_by_label("A miss costs").fill("")
    box.get_by_label("A miss costs").press_sequentially(typed)
    expected = np.mean(np.where(Y, cost * (P < 0.5), P >= 0.5))
    assert float(shown_in(box, "expected_cost")) == pytest.approx(expected, rel=5e-3)


def test_a_cost_off_the_scale_leaves_the_chart(box):
    """Flagging everybody costs nine times as much as flagging nobody."""
    line = box.locator(".costs .line")
    top = line.evaluate("line => line.ownerSVGElement.viewBox.baseVal.y")
    heights = [float(y) for y in re.findall(r"V(-?[\d.]+)", line.get_attribute("d"))]
    in_sight = [y for y in heights if y >= top]
    assert min(heights) < top - 2 and in_sight.count(min(in_sight)) == 1
    assert line.evaluate("line => getComputedStyle(line.ownerSVGElement).overflow") == "hidden"


def test_the_cost_curve_follows_the_costs(box):
    def drawn():
        return box.get_attribute(".costs .line", "d"), float(
            box.get_attribute(".costs circle", "cx")
        )

    line, cheapest = drawn()
    box.get_by_label("A miss costs").fill("20")
    assert drawn()[0] != line and drawn()[1] < cheapest


@pytest.mark.parametrize("cost", ["", "-1", "five"])
def test_a_bad_cost_gets_a_message_and_no_figure(box, cost):
    box.get_by_label("A false alarm costs").fill(cost)
    assert shown_in(box, "cost-problem") and shown_in(box, "expected_cost") == "undefined"
    assert not box.get_by_role("button", name="Go there").is_visible()
    box.get_by_label("A false alarm costs").fill("2")
    assert not shown_in(box, "cost-problem")


def test_after_back_the_figures_go_with_the_settings(box):
    box.get_by_label("A miss costs").fill("9")
    box.get_by_role("slider").fill("40")
    before = box.inner_text(".live"), shown_in(box, "threshold")
    box.goto(box.url.replace("a.html", write("b.html", "<p>Elsewhere")))
    box.go_back()
    settle(box)
    assert box.get_by_label("A miss costs").input_value() == "9"
    assert (box.inner_text(".live"), shown_in(box, "threshold")) == before


@pytest.mark.parametrize("weight", [None, 1 + np.arange(4000) % 7])
def test_the_slider_shows_what_python_computes(browser, weight):
    arrays = {"y_true": Y, "y_score": P, "weight": weight}
    page = opened(browser, reportgen.evaluate(**arrays).save("a.html"))

    def shown(name):
        return shown_in(page, name)

    assert int(shown("caught")) == model(**arrays)["outcomes"]["caught"]
    page.get_by_label("A miss costs").fill("12")
    for step in (0, 90, 170):
        page.get_by_role("slider").fill(str(step))
        page.get_by_role("slider").press("ArrowRight")
        expected = model(**arrays, threshold=float(shown("threshold")), cost_fn=12)
        assert {key: int(shown(key)) for key in expected["outcomes"]} == expected["outcomes"]
        for key in ("recall", "precision"):
            assert float(shown(key)[:-1]) == pytest.approx(100 * values(expected)[key], abs=0.051)
        assert float(shown("expected_cost")) == pytest.approx(
            values(expected)["expected_cost"], rel=5e-3
        )
    page.get_by_role("slider").press("End")
    assert [shown(key) for key in ("threshold", "caught", "precision")] == [
        "flag nobody",
        "0",
        "undefined",
    ]


def test_the_slider_follows_costs_by_row(browser):
    amount = np.random.default_rng(0).lognormal(3, 1, len(Y))
    arrays = {"y_true": Y, "y_score": P, "cost_fp": 2}
    page = opened(browser, reportgen.evaluate(**arrays, cost_fn=amount).save("a.html"))
    page.get_by_label("A miss costs").fill("0.5")
    for step in ("20", "150"):
        page.get_by_role("slider").fill(step)
        cut = float(shown_in(page, "threshold"))
        expected = np.mean(np.where(Y, 0.5 * amount * (cut > P), 2 * (cut <= P)))
        shown = page.locator("[data-show=expected_cost]").inner_text()
        assert float(shown) == pytest.approx(expected, rel=5e-3)


@pytest.mark.usefixtures("with_figures")
def test_the_markers_follow_and_start_on_the_operating_point(browser):
    page = opened(browser, reportgen.evaluate(y_true=Y, y_score=P).save("a.html"))

    def centre(selector):
        box = page.locator(f"svg[data-plot=precision_recall] {selector}").last.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    page.get_by_label("A miss costs").fill("2")
    assert page.locator(".marker").count() == 4
    assert centre(".marker") == pytest.approx(centre("use"), abs=1)
    page.get_by_role("slider").fill("60")
    assert centre(".marker")[0] > centre("use")[0] + 20


@pytest.mark.usefixtures("with_figures")
def test_without_javascript_only_the_slider_is_missing(browser):
    path = reportgen.evaluate(FRAUD[2]).save("a.html")
    still, live = (opened(browser, path, java_script_enabled=on) for on in (False, True))
    assert live.locator(".live").is_visible() and not still.locator(".live").is_visible()
    live.locator(".live").evaluate("panel => panel.remove()")
    assert still.inner_text("body") == live.inner_text("body")
    assert path.stat().st_size < 300_000


def test_a_report_works_inside_a_notebooks_frame(browser):
    page = browser.new_page()
    page.set_content(f"<p>A cell</p>{reportgen.evaluate(FRAUD[2])._repr_html_()}")
    assert page.frame_locator("iframe").locator("[data-show=caught]").inner_text() == "80"
