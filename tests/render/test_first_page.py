"""Short pages that lead with the decision, in words for their reader."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

import reportgen
from reportgen.render.text.numbers import beside_limit
from reportgen.render.text.shortening import kept_apart
from tests.analysis.test_findings import FAULTS, faulty
from tests.support import FRAUD, TICKETS, calibrated, codes

Y, P = calibrated(0, rows=4000, separation=3.5)


def printed(report):
    with pypdfium2.PdfDocument(report.save("a.pdf")) as document:
        return [page.get_textpage().get_text_range() for page in document]


def words(report, document=None):
    page = report.save("a.html", document).read_text("utf-8").partition("<body>")[2]
    page = re.sub(r"<script.*?</script>|<svg.*?</svg>|<form.*?</form>", "", page, flags=re.S)
    return " ".join(re.sub(r"<[^>]+>", " ", page).split())


def blurred(models):
    noise = np.random.default_rng(1).normal(size=(models, len(Y)))
    return {f"model_{n:02}": special.expit(special.logit(P) + n * noise[n]) for n in range(models)}


@pytest.mark.parametrize("language", ["en", "ko"])
@pytest.mark.slow
@pytest.mark.usefixtures("with_figures")
def test_twelve_models_take_six_pages_and_the_html_keeps_them_all(language):
    report = reportgen.evaluate(y_true=Y, y_score=blurred(12), cost_fn=20, lang=language)
    pages = printed(report)
    # Each is in the table and in the picture.
    assert len(pages) <= 6 and all("".join(pages).count(name) >= 2 for name in blurred(12))
    assert len(pages[0].split()) <= 280
    assert report.save("a.html").read_text("utf-8").count('data-plot="by_threshold"') == 12


@pytest.mark.usefixtures("with_figures")
def test_the_running_header_names_the_section_in_which_a_page_begins():
    with pypdfium2.PdfDocument(reportgen.evaluate(TICKETS).save("a.pdf")) as document:
        marks = [(m.get_title(), m.get_dest()) for m in document.get_toc() if m.level == 1]
        for at, page in list(enumerate(document))[2:]:
            width, height = page.get_size()
            header = page.get_textpage().get_text_bounded(width / 2, height - 45, width, height)
            begun = [
                title
                for title, place in marks
                if (place.get_index(), -place.get_view()[1][1]) < (at, 75 - height)
            ]
            assert header.strip() == begun[-1]


def test_korean_lines_end_between_words():
    report = reportgen.evaluate(FRAUD[1], lang="ko")
    text, lines = words(report), printed(report)[0].splitlines()
    ends = [(a.split()[-1], b.split()[0]) for a, b in pairwise(filter(str.strip, lines))]
    assert sum(f"{a} {b}" in text for a, b in ends) > 3
    assert [(a, b) for a, b in ends if a + b in text and f"{a} {b}" not in text] == []


class TestTheWords:
    def test_one_cause_is_one_finding_and_the_json_keeps_every_code(self):
        report = reportgen.evaluate(FRAUD[1])
        together = ["accuracy-paradox", "never-predicted", "threshold-too-strict"]
        assert codes(report.to_dict()["models"][0]) == [*together, "miscalibrated"]
        page, _, note = words(report).partition("For the author")
        findings = page.rpartition("Findings")[2].partition("The probabilities")[0]
        assert findings.count("Next:") == 1 and "Set the threshold to 0.032" in findings
        assert " ".join(together) in note and "--threshold 0.032" in note

    @pytest.mark.parametrize("code", FAULTS)
    def test_no_finding_is_lost_or_repeated_among_the_causes(self, code):
        (own, *_) = faulty(code)._evaluation.models
        grouped = [item.code for cause in own.causes for item in cause.findings]
        listed = [
            f for f in own.findings if (f.code, f.severity) != ("accuracy-paradox", "warning")
        ]
        assert sorted(grouped) == sorted(item.code for item in listed)
        assert own.causes[0].lead == listed[0]

    def test_only_a_good_model_is_called_good(self):
        assert "Good overall, but the model does worse on region = west" in repr(
            reportgen.evaluate(FRAUD[2], slice="region")
        )
        for weak in ({"data": FRAUD[1]}, {"confusion": [[650, 350], [350, 650]]}):
            assert "Good" not in repr(reportgen.evaluate(**weak))

    def test_that_accuracy_is_the_wrong_yardstick_is_said_once_and_is_no_news(self):
        report = reportgen.evaluate(confusion=[[9000, 60], [300, 640]])
        assert codes(report.to_dict()["models"][0]) == ["accuracy-paradox"]
        for document, times in (("report", 1), ("card", 1), ("notes", 0)):
            page = words(report, document)
            assert page.count("wrong yardstick") == times and "Warning" not in page

    @pytest.mark.parametrize(
        ("file", "names"),
        [
            (FRAUD[2], ["Recall", "Precision", "Average precision", "MCC"]),
            (TICKETS, ["Balanced accuracy", "F1, macro", "MCC", "ROC-AUC, macro"]),
        ],
    )
    def test_the_base_rate_and_a_few_metrics_come_first(self, file, names):
        page = reportgen.evaluate(file).save("a.html", "card").read_text("utf-8")
        tiles = page.partition('class="scroll keys')[2].partition("</table>")[0]
        assert re.findall(r"<th [^>]*>(.*?)</th>", tiles) == names
        assert "base rate" in page.partition('<p class="subtitle">')[2].partition("</p>")[0]

    def test_a_bare_label_is_named_by_its_column(self):
        text = words(
            reportgen.evaluate(pd.DataFrame({"is_fraud": Y, "score": P}), truth="is_fraud")
        )
        assert "‘is_fraud = 1’ rows" in text and "‘1’" not in text
        assert "scores-inverted" not in text  # a check that passed is named by its topic

    def test_peers_are_not_old_and_new_and_costs_are_not_asked_for_twice(self):
        text = words(reportgen.evaluate(FRAUD, cost_fn=20))
        assert not re.search(r"\b(Old|New|Fixed|Broken)\b|--cost-f|decide what a miss costs", text)

    def test_a_capped_table_keeps_the_slice_that_the_headline_names(self):
        truth, scores = calibrated(0, rows=28_000, base_rate=0.3, separation=3.5)
        shop = np.arange(28_000) % 70
        scores = np.where((shop == 69) & (truth == 1), scores / 1000, scores)
        shops = {"shop": [f"s{number:02}" for number in shop]}
        text = words(reportgen.evaluate(y_true=truth, y_score=scores, slice=shops))
        assert "shop = s69" in text[:400] and re.search(r"shop = s69( \S+){10} high 400", text)

    def test_names_that_differ_only_in_the_middle_stay_apart(self):
        names = [f"{'experiment_' * 4}{depth}_layers{'_and_more' * 4}" for depth in (2, 4)]
        report = reportgen.evaluate(y_true=Y, y_score=dict(zip(names, (P, P**2), strict=True)))
        page = Path(report.save("a.html")).read_text("utf-8")
        links = re.findall(
            r'#model-\d"[^>]*>(.*?)<', page.partition("<nav")[2].partition("</nav>")[0]
        )
        assert len(set(links)) == 2 and max(map(len, links)) <= 60


@given(st.sets(st.text("ab", min_size=10, max_size=30), max_size=8))
def test_labels_that_differ_never_shorten_to_the_same_text(texts):
    texts = {f"prefix_{text}_suffix" for text in texts}
    assert len(set(kept_apart(texts, 14).values())) == len(texts)


@pytest.mark.parametrize(
    ("value", "limit", "texts"),
    [(0.752864, 0.75, ("75.3%", "75%")), (0.79996, 0.8, ("79.996%", "80%"))],
)
def test_a_value_has_the_digits_that_tell_it_from_its_limit(value, limit, texts):
    assert beside_limit(value, limit, True) == texts
