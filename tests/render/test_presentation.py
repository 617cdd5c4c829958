"""The live threshold, accessibility, the PDF's structure, Korean and house style."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pypdfium2
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image

import reportgen
from tests.analysis.test_findings import FAULTS
from tests.support import FRAUD, RELEASES, ROOT, SAMPLES, calibrated, model, run, values, write

Y, P = calibrated(0, rows=4000)


def opened(browser, path, **how):
    page = browser.new_page(**how)
    page.goto(Path(path).absolute().as_uri())
    return page


@pytest.mark.parametrize("weight", [None, 1 + np.arange(4000) % 7])
def test_the_slider_shows_what_python_computes(browser, weight):
    arrays = {"y_true": Y, "y_score": P, "weight": weight}
    page = opened(browser, reportgen.evaluate(**arrays).save("a.html"))

    def shown(name):
        return page.locator(f"[data-show={name}]").inner_text().replace(",", "")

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
        cut = float(page.locator("[data-show=threshold]").inner_text())
        expected = np.mean(np.where(Y, 0.5 * amount * (cut > P), 2 * (cut <= P)))
        shown = page.locator("[data-show=expected_cost]").inner_text()
        assert float(shown) == pytest.approx(expected, rel=5e-3)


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


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["report --slice region --cost-fn 9 --prevalence 0.001", *FRAUD[1:]], "report.html"),
        (["card", SAMPLES / "tickets/forest.csv"], "card.html"),
        (
            [
                "notes --lang ko --slice channel --baseline",
                RELEASES / "v1.csv",
                RELEASES / "v2.csv",
            ],
            "notes.html",
        ),
        (["zoo --cards", SAMPLES / "zoo"], "index.html"),
    ],
)
@pytest.mark.usefixtures("without_workers")
def test_axe_finds_no_serious_violation_in_light_or_dark(browser, command, name):
    assert run(*command, "-f html").exit_code == 0
    grounds = set()
    for scheme in ("light", "dark"):
        page = opened(browser, f"report/{name}", color_scheme=scheme)
        found = Axe().run(page).response["violations"]
        assert [
            (v["id"], v["nodes"][0]["html"])
            for v in found
            if v["impact"] in ("serious", "critical")
        ] == []
        grounds.add(page.evaluate("getComputedStyle(document.documentElement).backgroundColor"))
    assert len(grounds) == 2


@pytest.mark.parametrize(("paper", "size"), [("a4", (595, 842)), ("letter", (612, 792))])
def test_the_pdfs_structure(paper, size):
    report = reportgen.evaluate(FRAUD[1], paper=paper, title="Quarterly review")
    document = pypdfium2.PdfDocument(report.save("a.pdf"))
    texts = [page.get_textpage().get_text_range() for page in document]

    assert document[0].get_size() == pytest.approx(size, abs=1)
    assert 4 <= len(texts) <= 6 and document.is_tagged()
    for number, text in enumerate(texts, 1):
        assert "Quarterly review" in text and f"{number} / {len(texts)}" in text
    marks = {mark.get_title(): mark.get_dest().get_index() + 1 for mark in document.get_toc()}
    assert f"The data ({marks['The data']})" in texts[0]  # the contents
    attachment = document.get_attachment(0)
    assert attachment.get_name() == "report.json"
    assert json.loads(bytes(attachment.get_data())) == report.to_dict()
    for page in list(document)[:-1]:
        inked = np.asarray(page.render().to_pil().convert("L"))[:-45] < 200  # above the page number
        assert np.flatnonzero(inked.any(axis=1))[-1] > 0.6 * size[1]
    document.close()


@pytest.mark.parametrize("code", FAULTS)
def test_each_finding_reads_in_korean(code):
    text = reportgen.evaluate(**FAULTS[code][0], lang="ko").save("a.md").read_text("utf-8")
    assert "정밀도" in text and not re.search(r"\b(the|of|is|rows)\b", text)


@pytest.mark.usefixtures("without_workers")
def test_every_document_can_be_korean_and_render_can_switch():
    new, old = RELEASES / "v2.csv", RELEASES / "v1.csv"
    assert "통과" in run("check --lang ko --max-drop f1=0 --baseline", old, new).stdout
    assert "실제값" in run("inspect --lang ko", new).stdout
    run("card --lang ko -f md,html -o card", new)
    run("zoo --lang ko -f html -o zoo", RELEASES)
    run("report -f json --slice channel --min-recall 0.9", old, new)
    assert run("render report/report.json --lang ko").stderr == ""  # no want of a font
    for path, word in (
        ("card/card.md", "검토자"),
        ("zoo/index.html", "동률"),
        ("report/report.html", ">재현율</text>"),
    ):
        assert word in Path(path).read_text("utf-8")

    # Extracted text is right even where the page shows empty boxes, which would all look alike.
    document = pypdfium2.PdfDocument("report/report.pdf")
    text, image = document[0].get_textpage(), document[0].render(4).to_pil().convert("L")
    start, shapes = text.search("평가 보고서").get_next()[0], set()
    for index in (0, 1, 3, 4, 5):
        left, bottom, right, top = text.get_charbox(start + index)
        glyph = image.crop([4 * end for end in (left, 842 - top, right, 842 - bottom)])
        shapes.add((np.asarray(glyph.resize((4, 4), Image.BOX)) < 160).tobytes())
    assert len(shapes) == 5
    document.close()


def test_names_that_the_analysis_made_are_translated_and_users_own_are_not():
    truth = np.arange(400)[:, None] % [2, 20] == 0
    options = {"y_true": truth, "y_pred": truth & [True, False], "classes": ["not me", "rare"]}
    report = reportgen.evaluate(**options, slice={"part": ["a", None] * 200}, lang="ko")
    text = report.save("a.html").read_text("utf-8")
    assert report.to_dict()["models"][0]["paradox"]["majority_label"] == "not rare"
    assert "‘rare 아님’" in text and "part = (값 없음)" in text and ">not me<" in text
    assert "not rare" not in text and "(missing)" not in text


@pytest.mark.parametrize(
    ("command", "template", "page"),
    [
        (["report", *FRAUD[:2]], "report.html", "report.html"),
        (["card", FRAUD[1]], "card.html", "card.html"),
        (["notes", FRAUD[1]], "notes.html", "notes.html"),
        (["zoo", SAMPLES / "zoo"], "zoo.html", "index.html"),
    ],
)
@pytest.mark.usefixtures("without_figures", "without_workers")
def test_every_documented_block_can_be_wrapped(command, template, page):
    rows = (ROOT / "docs/presentation.md").read_text("utf-8").splitlines()
    cells = [row.split("|")[2] for row in rows if re.match(rf"\| [^|]*`{template}`", row)]
    blocks = re.findall(r"`(\w+)`", " ".join(cells))
    wrapped = "".join(f"{{% block {b} %}}/*{b}*/{{{{ super() }}}}{{% endblock %}}" for b in blocks)
    write(f"house/{template}", f'{{% extends "builtin/{template}" %}}{wrapped}')
    run(*command, "-f html -o plain")
    run(*command, "-f html --templates house")

    plain, house = (Path(folder, page).read_text("utf-8") for folder in ("plain", "report"))
    assert len(blocks) >= 9 and [b for b in blocks if f"/*{b}*/" not in house] == []
    assert re.sub(r"/\*\w+\*/", "", house) == plain


@pytest.mark.usefixtures("without_figures")
def test_house_style_and_one_block_of_ones_own(browser):
    Image.new("RGB", (40, 20), "red").save("logo.png")
    write(
        "house/report.html",
        '{% extends "builtin/report.html" %}'
        '{% block glossary %}<p id="ours">{{ models[0].name }}</p>{% endblock %}',
    )
    write(
        "reportgen.toml",
        'title = "Ours" / logo = "logo.png" / accent = "#ff0080" / templates = "house"',
    )

    assert run("report", Path(f"<i>={FRAUD[2]}")).exit_code == 0

    page = opened(browser, "report/report.html")
    assert (page.title(), page.inner_text("#ours")) == ("Ours", "<i>")
    assert page.locator(".logo").evaluate("logo => logo.naturalWidth") == 40
    assert (
        page.locator("h2").first.evaluate("h => getComputedStyle(h).borderBottomColor")
        == "rgb(255, 0, 128)"
    )
    assert "Confusion matrix" in page.inner_text("body") and "Base rate." not in page.inner_text(
        "#glossary"
    )
    Path("logo.png").unlink()  # the JSON holds it
    write("reportgen.toml", 'templates = "house"')
    run("render report/report.json -o again")
    for name in ("report.html", "report.pdf"):
        assert Path("again", name).read_bytes() == Path("report", name).read_bytes()


@pytest.mark.parametrize(
    ("template", "options", "words"),
    [
        ("{% block %}", "", "report.html, line 1"),
        ("{{ nothing }}", "", "'nothing' is undefined"),
        ('{% extends "report.html" %}', "", "builtin/report.html"),
        ('<img src="file:///no/such/picture.png">', "", "fetches nothing"),
        ("", "--accent 'red;}'", "--accent"),
        ("", "--logo a.csv", "not a PNG"),
    ],
)
def test_a_bad_house_style_is_refused(template, options, words):
    write("house/report.html", template)
    result = run("report --templates house", write("a.csv", "truth,pred / 1,1 / 0,1"), options)
    assert (result.exit_code, words in result.stderr) == (2, True), result.stderr
    assert not Path("report").exists()


def test_no_row_or_id_gets_into_a_report():
    ids = [f"secret-{row}" for row in range(4000)]
    frame = pd.DataFrame(
        {"id": ids, "truth": Y, "score": P, "person": [f"{name}x" for name in ids]}
    )
    report = reportgen.evaluate(frame, id="id", group="person")
    for name in ("a.html", "a.md", "a.json"):
        assert "secret" not in report.save(name).read_text("utf-8")


@pytest.mark.usefixtures("without_figures")
def test_a_long_name_wraps_beside_the_risk_tag():
    scores = {"가나다라 " * 16: P, "b": P**2}
    path = reportgen.evaluate(y_true=Y, y_score=scores).save("a.pdf")
    with pypdfium2.PdfDocument(path) as document:
        text = document[0].get_textpage()
        letters = [
            (text.get_text_range(i, 1), text.get_charbox(i)) for i in range(text.count_chars())
        ]
        left, bottom, _, top = text.get_charbox(text.search("Accuracy-paradox").get_next()[0])
    beside = [
        box[2]
        for letter, box in letters
        if letter in "가나다라" and box[1] < top and box[3] > bottom
    ]
    assert beside and max(beside) < left
