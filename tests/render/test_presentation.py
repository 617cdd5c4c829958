"""Accessibility, the PDF's structure, Korean and house style."""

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
from reportgen.render import Renderer
from reportgen.render.text.model.findings import FindingWording
from reportgen.results.presentation import Style
from tests.analysis.test_findings import FAULTS, faulty
from tests.render.scenarios import edited
from tests.support import FRAUD, RELEASES, ROOT, SAMPLES, calibrated, opened, run, write

Y, P = calibrated(0, rows=4000)
# What Korean leaves in Latin letters: what is typed, abbreviations, and the faults' own names.
UNTRANSLATED = re.compile(
    r"--[a-z-]+( recommended| reversed)?|reportgen inspect|ROC(-AUC)?|MCC|%p"
    r"|‘(id|train|test|truth = 1)’|\b(model|baseline)\b|region = (south|north)"
)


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
def test_axe_finds_no_serious_violation_in_light_or_dark(browser, request, command, name):
    request.getfixturevalue("only_the_index_draws" if name == "index.html" else "with_figures")
    assert run(*command, "-f html").exit_code == 0
    page, grounds = opened(browser, f"report/{name}"), set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        found = Axe().run(page).response["violations"]
        assert [
            (v["id"], v["nodes"][0]["html"])
            for v in found
            if v["impact"] in ("serious", "critical")
        ] == []
        grounds.add(page.evaluate("getComputedStyle(document.documentElement).backgroundColor"))
    assert len(grounds) == 2


@pytest.mark.parametrize(("paper", "size"), [("a4", (595, 842)), ("letter", (612, 792))])
@pytest.mark.usefixtures("with_figures")
def test_the_pdfs_structure(paper, size):
    report = reportgen.evaluate(FRAUD[1], paper=paper, title="Quarterly review")
    document = pypdfium2.PdfDocument(report.save("a.pdf"))
    texts = [page.get_textpage().get_text_range() for page in document]

    assert document[0].get_size() == pytest.approx(size, abs=1)
    assert 3 <= len(texts) <= 4 and document.is_tagged()
    for number, text in enumerate(texts, 1):
        assert "Quarterly review" in text and f"{number} / {len(texts)}" in text
    marks = {mark.get_title(): mark.get_dest().get_index() + 1 for mark in document.get_toc()}
    assert f"The data ({marks['The data']})" in texts[1]  # the contents
    attachment = document.get_attachment(0)
    assert attachment.get_name() == "report.json"
    assert json.loads(bytes(attachment.get_data())) == report.to_dict()
    for page in list(document)[:-1]:
        inked = np.asarray(page.render().to_pil().convert("L"))[:-45] < 200  # above the page number
        assert np.flatnonzero(inked.any(axis=1))[-1] > 0.6 * size[1]
    document.close()


@pytest.mark.parametrize("code", FAULTS)
def test_each_finding_reads_in_korean(code):
    def numbers(text):
        return sorted(re.findall(r"\d+(?:[.,]\d+)*(?:%(?!p))?", text))  # %p is "points"

    in_english = faulty(code)._evaluation
    in_korean, model = edited(in_english, style=Style(lang="ko")), in_english.models[0]
    (finding,) = (item for item in model.findings if item.code == code)
    texts = (FindingWording(own).of(model, finding) for own in (in_english, in_korean))
    for english, korean in zip(*texts, strict=True):  # the title, the detail and the action
        assert re.search("[가-힣]", korean)
        assert not re.search("[A-Za-z{}]", UNTRANSLATED.sub("", korean)), korean
        assert numbers(korean) == numbers(english)

    page = Renderer(in_korean).make("md").decode()
    assert "정밀도" in page and not re.search(r"\b(the|of|is|rows)\b", page)


@pytest.mark.usefixtures("without_workers")
def test_every_document_can_be_korean_and_render_can_switch(request):
    new, old = RELEASES / "v2.csv", RELEASES / "v1.csv"
    assert "통과" in run("check --lang ko --max-drop f1=0 --baseline", old, new).stdout
    assert "실제값" in run("inspect --lang ko", new).stdout
    run("card --lang ko -f md,html -o card", new)
    run("zoo --lang ko -f html -o zoo", RELEASES)
    run("report -f json --slice channel --min-recall 0.9", old, new)
    request.getfixturevalue("with_figures")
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


@pytest.mark.usefixtures("with_figures")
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
        (["zoo", SAMPLES / "fraud"], "zoo.html", "index.html"),
    ],
)
@pytest.mark.usefixtures("without_workers")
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


def test_a_house_template_can_reorder_blocks_and_use_the_released_names():
    moved = "{% block content %}{{ self.data() }}{{ self.verdict() }}{% endblock %}"
    own = "{% block results %}[{{ index }} {{ model.name }} {{ data.rows | count }}]{% endblock %}"
    pages = []
    for blocks in (moved, own):
        write(f"house{len(pages)}/report.html", '{% extends "builtin/report.html" %}' + blocks)
        report = reportgen.evaluate(FRAUD[1:], templates=f"house{len(pages)}")
        pages.append(report.save("a.html").read_text("utf-8"))
    assert re.findall("<h2>(.*?)</h2>", pages[0]) == ["The data", "Verdict"]
    assert re.findall(r"\[(\d \w+ 10,000)\]", pages[1]) == [
        "1 boosted_trees 10,000",
        "0 timid_logistic 10,000",
    ]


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


@pytest.mark.usefixtures("with_figures")
def test_no_row_or_id_gets_into_a_report():
    ids = [f"secret-{row}" for row in range(4000)]
    frame = pd.DataFrame(
        {"id": ids, "truth": Y, "score": P, "person": [f"{name}x" for name in ids]}
    )
    report = reportgen.evaluate(frame, id="id", group="person")
    for name in ("a.html", "a.md", "a.json"):
        assert "secret" not in report.save(name).read_text("utf-8")
