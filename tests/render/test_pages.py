"""The pages, in a real browser and as a rasterised PDF."""

import re

import numpy as np
import pandas as pd
import pypdfium2
import pytest
from scipy import special

import reportgen
from reportgen.render.text import numbers
from tests.render import studies
from tests.support import FRAUD, ROOT, SAMPLES, TICKETS, calibrated, from_counts, slow

HOSTILE = '<script>alert("x")</script> $a_b_c$ _x |*y* {{ 7*7 }}\x01'
Y, P = calibrated(0, rows=800)
RANDOM = np.random.default_rng(0)
MANY = RANDOM.integers(0, 50, 900)
MARKS = RANDOM.random((300, 4)) < [0.5, 0.2, 0.05, 0]
REPORTS = {
    "fraud": {"data": FRAUD, "slice": "region"},
    "decisions": {"data": FRAUD[1], "cost_fn": 20, "prevalence": 0.002, "min_recall": 0.5},
    "tickets": {"data": TICKETS},
    "fifty classes": {
        "y_true": MANY,
        "y_score": special.softmax(RANDOM.normal(3 * np.eye(50)[MANY]), axis=1),
    },
    "multilabel": {"y_true": MARKS, "y_score": special.expit(RANDOM.normal(2 * MARKS - 1.5))},
    "labels only": from_counts([[4, 1], [1, 4]]) | {"cost_fn": 3, "prevalence": 0.1},
    "one class": {"y_true": [1, 1, 1], "y_score": [0.9, 0.6, 0.3], "cost_fn": 2},
    "ranks": {"y_true": Y, "y_score": 900 * P, "slice": {"age": np.arange(800) % 70}, "beta": 2},
    "weights and groups": {
        "y_true": Y,
        "y_score": P,
        "weight": 1 + np.arange(800) % 5,
        "group": np.arange(800) // 4,
    },
    "twelve long names": {
        "y_true": np.array(["a very long class name " * 3 + "0", "W" * 80])[Y],
        "y_score": {
            f"{'model_' * 13}{n:02}": P ** (1 + n / 4) * RANDOM.uniform(0.9, 1, 800)
            for n in range(12)
        },
    },
    "study": {"dataset": studies.DEMO},
    "hostile study": {
        "data": studies.with_runs("steady")
        .assign(seed=lambda rows: HOSTILE + rows.seed.astype(str))
        .assign(part=lambda rows: np.array([HOSTILE, "b" * 90])[rows.id % 2]),
        "dataset_column": "part",
    },
    "hostile text": {
        "data": {
            HOSTILE: pd.DataFrame(
                {
                    "truth": np.array(["ok", HOSTILE])[Y],
                    "score": P,
                    "part": np.array([HOSTILE, "b"] * 400),
                }
            )
        },
        "slice": "part",
        "title": HOSTILE,
    },
}


@pytest.fixture
def watched(browser):
    """A phone's tab, and a list of all that it asks for, logs or raises."""
    page, events = browser.lend(viewport={"width": 375, "height": 800}), []
    listeners = dict.fromkeys(("console", "pageerror", "dialog"), lambda item: events.append(item))
    listeners["request"] = lambda request: events.append(request.url)
    for event, listener in listeners.items():
        page.on(event, listener)
    yield page, events
    for event, listener in listeners.items():
        page.remove_listener(event, listener)


@pytest.mark.parametrize(
    ("name", "language"),
    [slow(name, "en") if name == "twelve long names" else (name, "en") for name in REPORTS]
    + [(name, "ko") if name == "decisions" else slow(name, "ko") for name in REPORTS],
)
@pytest.mark.usefixtures("with_figures")
def test_a_page_stands_alone_and_fits_a_phone(watched, name, language):
    path = reportgen.evaluate(**REPORTS[name], lang=language).save("a.html").absolute()
    page, events = watched

    page.goto(path.as_uri())

    assert events == [path.as_uri()]
    assert page.locator("h2").first.inner_text() == {"en": "Verdict", "ko": "판정"}[language]
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.locator("script").count() == min(1, page.locator(".live").count())
    ids = page.eval_on_selector_all("[id]", "found => found.map(element => element.id)")
    assert len(ids) == len(set(ids))
    text = page.inner_text("body")
    assert not re.search(r"\b(None|nan|inf)\b", text)
    assert not re.search(r"</?(span|td|svg)|&\w+;|&#", text)  # no markup escaped twice
    assert (HOSTILE[:-1] in text) == name.startswith("hostile")


@pytest.mark.parametrize("name", ["decisions", slow("tickets"), "hostile text"])
@pytest.mark.usefixtures("with_figures")
def test_a_pdf_keeps_within_its_margins(name):
    document = pypdfium2.PdfDocument(reportgen.evaluate(**REPORTS[name]).save("a.pdf"))
    texts = [page.get_textpage().get_text_range() for page in document]
    assert "Accuracy-paradox risk" in texts[0] and "Made with reportgen" in texts[-1]
    assert "False positive rate" in "".join(texts[1:])  # a figure's label, as real text
    for page in document:
        inked = np.asarray(page.render().to_pil().convert("L")) < 200
        columns = np.flatnonzero(inked.any(axis=0))
        assert 40 < columns[0] < 50 and 540 < columns[-1] < 555  # points, on A4 with 16 mm margins
    document.close()


@pytest.mark.usefixtures("with_figures")
def test_korean_labels_have_a_font_and_text_with_none_is_reported():
    def save(label):
        reportgen.evaluate(y_true=["정상", "정상", label], y_pred=["정상"] * 3).save("a.pdf")

    save("사기")  # a warning would fail the test
    with pytest.warns(UserWarning, match="fonts-noto-cjk"):
        save("\U0010fffd")


@pytest.mark.parametrize("name", ["hostile text", "hostile study"])
def test_users_text_stays_text_in_markdown(name):
    text = reportgen.evaluate(**REPORTS[name]).save("a.md").read_text("utf-8")
    assert r"\<script\>" in text and not re.search(r"(?<!\\)<|\x01|\b49\b \}", text)


@pytest.mark.parametrize(
    ("share", "text"),
    [(0.9996, "99.96%"), (0.99999999, ">99.9999%"), (0.0004, "0.04%"), (0, "0.0%"), (1, "100.0%")],
)
def test_no_false_zero_or_hundred(share, text):
    assert numbers.percent(share) == text


def test_every_code_in_the_source_has_its_sentence():
    from reportgen.render import Catalogue

    source = "".join(path.read_text("utf-8") for path in (ROOT / "reportgen").rglob("*.py"))
    notes = re.findall(r'(?:Note\(\s*code=|\._note\(\s*)"([a-z-]+)"', source)
    reasons = re.findall(r'(?:undefined\(|value=None, reason=)"([a-z-]+)"', source)
    keys = [f"note.{code}" for code in notes] + [f"undefined.{code}" for code in reasons]
    assert len(keys) > 25
    assert [key for key in keys if key not in Catalogue()] == []


@pytest.mark.parametrize("language", ["en", slow("ko")])
def test_notes_with_every_part_still_fit_one_page_and_give_each(language):
    old = pd.read_csv(SAMPLES / "payments" / "year.csv")
    new = old.assign(p_fraud=old["p_fraud"].mask(old["region"] == "west", old["p_fraud"] / 5))
    sensitive = ["age:30,60", "region", "channel", "amount"]
    asked = {"discover": True, "time": "date", "sensitive": sensitive, "slice": "channel"}
    report = reportgen.evaluate(new, baseline=old, lang=language, **asked)
    with pypdfium2.PdfDocument(report.save("a.pdf", "notes")) as pdf:
        text, pages = " ".join(pdf[0].get_textpage().get_text_bounded().split()), len(pdf)
    assert pages == 1
    assert [w for w in ("2026-10", "channel = app", "age < 30", "‘amount’") if w not in text] == []
