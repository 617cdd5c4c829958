"""The three levels of detail, and what each page owes its reader."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pypdfium2
import pytest
from markdown_it import MarkdownIt
from scipy import stats
from sklearn.metrics import brier_score_loss, roc_auc_score

import reportgen
from reportgen.analysis.findings import CHECKS
from reportgen.render.blocks import Column, Row, Section, Table
from reportgen.render.figures.palette import COLOURS
from reportgen.render.sections.model import results
from tests.analysis.test_findings import FAULTS, faulty
from tests.render import studies
from tests.support import (
    FRAUD,
    RELEASES,
    ROOT,
    SAMPLES,
    TICKETS,
    calibrated,
    from_counts,
    run,
    slow,
    write,
)

Y, P = calibrated(0, rows=4000, separation=2.5)
PAYMENTS = {
    "data": SAMPLES / "payments" / "year.csv",
    "discover": True,
    "time": "date",
    "sensitive": "age:30,60",
    "mistakes": 50,
}
CLINICAL = {"dataset": studies.DEMO, "min_recall": 0.9, "prevalence": 0.02}
# Codes that are also plain English are left out.
FLAG_OR_CODE = re.compile(
    "|".join([r"--[a-z]", *(rf"\b{code}\b" for code in CHECKS if "-" in code)])
)


def printed(path):
    with pypdfium2.PdfDocument(path) as document:
        return [" ".join(page.get_textpage().get_text_range().split()) for page in document]


def markdown(*data, document=None, **options):
    return reportgen.evaluate(*data, **options).save("a.md", document).read_text("utf-8")


def html(*data, **options):
    return reportgen.evaluate(*data, **options).save("a.html").read_text("utf-8")


def on_paper(page):
    body = page.partition("<body>")[2]
    while "<!--screen-->" in body:
        body = re.sub(r"(?s)<!--screen-->((?!<!--screen-->).)*?<!--/screen-->", "", body)
    return body


@pytest.mark.parametrize("language", ["en", slow("ko")])
@pytest.mark.parametrize(
    ("options", "most"),
    [
        ({"data": FRAUD, "slice": "region"}, 5),
        slow({"dataset": studies.DEMO}, 6),
        slow(PAYMENTS, 4),
        slow({"data": FRAUD[1], "cost_fn": 20, "slice": "region"}, 4),
        slow({"data": TICKETS}, 4),
        slow(CLINICAL, 6),
        slow({"data": studies.with_runs(), "cost_fn": 5}, 5),
    ],
)
@pytest.mark.usefixtures("with_figures")
def test_a_standard_report_is_short_and_opens_with_the_brief(options, most, language):
    reportgen.evaluate(**options, lang=language).save("saved.json")
    run("render saved.json -f pdf -o standard")
    run("render saved.json -f pdf -o brief --detail brief")
    standard, (brief,) = (printed(f"{level}/report.pdf") for level in ("standard", "brief"))
    assert len(standard) <= most and len(standard[0].split()) <= 280
    assert standard[0].rpartition(" 1 / ")[0] == brief.rpartition(" 1 / ")[0]
    assert FLAG_OR_CODE.findall(" ".join(standard)) == []


class TestLevels:
    @pytest.mark.parametrize("document", ["report", "card", "notes"])
    @pytest.mark.parametrize("code", FAULTS)
    def test_no_finding_puts_a_flag_or_a_code_on_paper(self, code, document):
        page = faulty(code).save("a.html", document).read_text("utf-8")
        assert f"<code>{code}</code>" in page.partition("For the author")[2]
        assert FLAG_OR_CODE.findall(re.sub(r"<[^>]+>", " ", on_paper(page))) == []

    def test_a_brief_has_one_picture_and_three_cautions_at_most(self):
        table = pd.read_csv(PAYMENTS["data"]).assign(
            truth=lambda rows: rows["truth"].mask(rows.index < 9)
        )
        page = html(**PAYMENTS | {"data": table}, slice="channel", detail="brief", cost_fn=30)
        cautions = page.partition('class="cautions"')[2]
        assert page.count("<figure") == 1 and cautions.partition("</ul>")[0].count("<li>") == 3
        assert "more caution" in cautions and "9 rows have no truth" in cautions

    def test_the_detail_is_folded_on_screen_absent_from_paper_and_open_in_full(self):
        detail = [
            "kappa",
            "KS statistic",
            "Gini",
            "Score bands",
            "SHA-256",
            "Wilson",
            "uncertainty of the",
        ]
        detail += ["False negative rate", "Checked, with no problem"]
        standard, full = (html(FRAUD[2], detail=level) for level in ("standard", "full"))
        assert [word for word in detail if word not in standard or word in on_paper(standard)] == []
        assert [word for word in detail if word not in on_paper(full)] == []
        assert "<details>" not in full and "sensitivity" in on_paper(standard)

    def test_the_headline_stands_twice_at_most(self):
        assert on_paper(html(FRAUD[1])).count("Accuracy hides a failure") == 2

    def test_the_config_and_the_zoo_take_it_and_a_card_refuses_it(self, without_workers):
        write("reportgen.toml", 'detail = "brief"')
        assert run("zoo -f html,md", SAMPLES / "zoo").exit_code == 0
        index = Path("report/index.html").read_text("utf-8")
        assert "Choose forest" in index and "1,000 cases" in index and 'class="board"' not in index
        assert "Confusion" not in Path("report/models/forest/report.md").read_text("utf-8")
        assert run("render report/zoo.json -f pdf").exit_code == 0
        assert len(printed("report/index.pdf")) == 1
        run("render report/zoo.json -f html --detail full")
        assert 'class="board"' in Path("report/index.html").read_text("utf-8")
        assert run("card -f json -o card", FRAUD[2]).exit_code == 0
        refused = [
            run("card --detail full", FRAUD[2]),
            run("render card/report.json --detail full"),
        ]
        assert [result.exit_code for result in refused] == [2, 2]

    @pytest.mark.parametrize("options", [PAYMENTS, CLINICAL, {"data": TICKETS}])
    def test_markdown_has_the_headings_and_cells_of_the_printed_page(self, options):
        def content(page):
            page = re.sub(r'(?s)<table class="bars">.*?</table>|<svg.*?</svg>', "", page)
            found = (
                re.sub(r"<[^>]+>", "", text)
                for _, text in re.findall(r"(?s)<(h\d|t[dh])\b[^>]*>(.*?)</\1>", page)
            )
            return [
                *filter(None, (re.sub(r"[\s()]|&\w+;|&#\d+;|['\"]", "", text) for text in found))
            ]

        drawn = MarkdownIt().enable("table").render(markdown(**options, detail="full"))
        only_pictures = {"Curves", "Scoresandthresholds"}
        expected = content(on_paper(html(**options, detail="full")))
        assert content(drawn) == [text for text in expected if text not in only_pictures] != []

    def test_markdown_has_the_periods_in_place_of_their_picture(self):
        assert "| 2026-12 |" in markdown(**PAYMENTS)

    def test_a_new_section_needs_only_its_presenter(self, monkeypatch):
        def novelty(page, placed):
            table = Table([Column("Kind", "text"), Column("Rows")], [Row(["new", "4,321"])])
            return Section("Novelty", [table], "novelty")

        monkeypatch.setattr(results, "IN_A_REPORT", (*results.IN_A_REPORT, novelty))
        assert '<a href="#novelty-1"' in html(FRAUD[2]) and "| new | 4,321 |" in markdown(FRAUD[2])

    @pytest.mark.parametrize("detail", ["brief", "full"])
    @pytest.mark.parametrize("file", sorted((ROOT / "tests/formats").glob("*/*.json")), ids=str)
    def test_an_old_result_takes_every_level(self, file, detail):
        is_a_report = not re.search('"document": "(card|notes)"', file.read_text("utf-8"))
        assert run("render -f html --detail", detail, file).exit_code == (0 if is_a_report else 2)


class TestTheReader:
    @pytest.mark.parametrize(
        ("counts", "total", "cases"),
        [
            ([[9790, 110], [10, 90]], "1,000", ["9", "1", "11", "979"]),
            ([[9896, 4], [0, 100]], "1,000", ["10", "0", "under 1", "990"]),
            ([[99_880, 20], [30, 70]], "10,000", ["7", "3", "2", "9,988"]),
            ([[30, 20], [10, 940]], "1,000", ["30", "20", "10", "940"]),  # the negatives are rare
            ([[90, 10, 0], [0, 80, 20], [0, 0, 100]], "1,000", ["100", "900"]),
        ],
    )
    def test_the_cases_are_the_counts_to_scale(self, counts, total, cases):
        page = markdown(**from_counts(counts), detail="brief").partition(f"to {total} cases")[2]
        assert re.findall(r"\| \*\*(.*?)\*\* \|", page) == cases

    def test_the_cases_are_at_the_base_rate_given_and_at_both_thresholds(self):
        page = markdown(**from_counts([[450, 50], [100, 400]]), prevalence=0.01, detail="brief")
        assert re.findall(r"\| \*\*(.*?)\*\* \|", page) == ["8", "2", "99", "891"]
        assert "| ‘fraud’ caught | **0** | **7** |" in markdown(FRAUD[1])  # 0 and 67 of 100

    def test_every_finding_links_to_a_section_that_the_bar_lists(self):
        page = html(**PAYMENTS)
        findings = page.partition('id="findings"')[2].partition("</section>")[0]
        linked = re.findall(r'href="#([\w-]+)"', findings)
        assert linked == ["time-1", "search-1"]
        bar = page.partition("<nav")[2].partition("</nav>")[0]
        assert all(f'"#{name}"' in bar and f'id="{name}"' in page for name in linked)

    def test_the_page_names_the_mistakes_and_since_when_it_decays(self):
        page = markdown(**PAYMENTS)
        assert "mistakes.csv holds the 50 wrong rows" in page and "plainly since 2026-06" in page
        assert "mistakes.csv" not in markdown(FRAUD[2])

    def test_parity_gives_the_true_rates_and_says_whether_errors_differ(self):
        rows = pd.read_csv(PAYMENTS["data"])
        old, young = (
            (rows["truth"] == "fraud")[part].mean() for part in (rows.age >= 60, rows.age < 30)
        )
        page = markdown(**PAYMENTS)
        assert f"The true rates are {old:.1%} and {young:.1%}" in page and f"| {old:.1%} |" in page
        assert "Its errors do not clearly differ" in page
        side = np.arange(4000) % 2
        unequal = markdown(
            y_true=Y, y_score=P / (1 + 3 * side), sensitive={"side": side}, detail="brief"
        )
        assert "Its errors differ by ‘side’" in unequal

    def test_notes_say_what_was_not_checked(self):
        release = {
            "data": RELEASES / "v2.csv",
            "baseline": RELEASES / "v1.csv",
            "document": "notes",
        }
        bare, checked = (
            markdown(**release),
            markdown(**release, slice="channel", require="recall>0.5"),
        )
        for sentence in ("No subgroup was checked", "No requirement was set"):
            assert sentence in bare and sentence not in checked
        assert "or slice is clearly worse" not in bare

    def test_a_release_that_is_held_for_a_rule_still_names_its_regression(self):
        release = {"baseline": RELEASES / "v1.csv", "slice": "channel", "require": "recall>0.9"}
        page = markdown(RELEASES / "v2.csv", **release, detail="brief")
        assert page.startswith("# Evaluation of v2") and "Regression on ‘churn’ rows" in page

    def test_a_level_of_a_few_rows_is_dropped(self):
        page = markdown(y_true=Y[:2000], y_score=P[:2000], detail="full")
        assert "| 1% (20 rows)" in page and "| 0.1% (" not in page

    def test_a_threshold_has_the_fewest_digits_that_give_its_counts(self):
        scores = np.where(Y, 0.4567 + P / 100, 0.3 * P)
        assert "use a threshold of 0.4:" in markdown(y_true=Y, y_score=scores, cost_fn=5)
        old = reportgen.evaluate(y_true=Y, y_score=P, cost_fn=5)
        shown = re.search(r"score is (\S+) or more", markdown(y_true=Y, y_score=P, threshold=old))[
            1
        ]
        assert len(shown) <= 7 and all((float(shown) <= P) == (old.recommended_threshold <= P))

    def test_a_model_with_no_name_gets_a_title_that_says_its_job(self):
        pd.read_csv(FRAUD[2]).to_csv("test_predictions.csv", index=False)
        assert markdown("test_predictions.csv").startswith("# How well the model finds ‘fraud’")
        assert markdown(FRAUD[2]).startswith("# Evaluation of boosted_trees")

    @pytest.mark.parametrize("document", ["report", "card", "notes"])
    def test_a_huge_name_is_shortened_wherever_it_stands(self, document):
        new, old = (pd.read_csv(RELEASES / name) for name in ("v2.csv", "v1.csv"))
        huge = {"partner": "p" * 1000, "churn": "c" * 1000}
        new, old = (own.replace(huge).rename(columns={"p_churn": "score"}) for own in (new, old))
        options = {"slice": "channel", "sensitive": "channel", "require": "recall[channel=*]>0.9"}
        report = reportgen.evaluate({"m" * 1000: new}, baseline=old, **options)
        page = report.save("a.html", document).read_text("utf-8").partition("<body>")[2]
        text = re.sub(r"(?s)<script>.*?</script>|<[^>]+>", " ", page)
        assert not re.search(r"([pcm])\1{60}", text) and "ppp…ppp" in text


def test_a_model_keeps_its_colour_in_every_figure_of_a_zoo(only_the_index_draws):
    run("zoo -f html --models {model}/{dataset}_seed{run}.csv", SAMPLES / "seeds")
    page = Path("report/index.html").read_text("utf-8")
    keys = re.findall(r'stroke="(#\w+)" stroke-width="2"[^>]*/></svg>(\w+)', page)
    assert len(keys) == 10 and len(set(keys)) == len({name for _, name in keys}) == 5
    standings = page.partition('data-plot="standings"')[2].partition("</svg>")[0]
    assert all(colour in standings for colour in COLOURS[:5])


class TestForACommittee:
    @pytest.mark.parametrize("weight", [None, 1 + np.arange(4000) % 3])
    def test_score_bands(self, weight):
        bands = reportgen.evaluate(y_true=Y, y_score=P, weight=weight).table("bands")
        mass = np.ones(4000) if weight is None else weight
        base_rate, above = np.average(Y, weights=mass), np.inf
        for tenth, band in enumerate(bands.itertuples(), 1):
            so_far, inside = band.threshold <= P, (band.threshold <= P) & (above > P)
            observed, above = np.average(Y[inside], weights=mass[inside]), band.threshold
            caught = (mass * Y)[so_far].sum() / (mass * Y).sum()
            assert (band.rows, band.positives) == (inside.sum(), Y[inside].sum())
            assert band.cumulative_share == pytest.approx(tenth / 10, abs=0.001)
            assert [
                band.observed_rate,
                band.lift,
                band.cumulative_recall,
                band.cumulative_lift,
            ] == pytest.approx(
                [observed, observed / base_rate, caught, caught / np.average(so_far, weights=mass)]
            )
        assert (len(bands), bands["rows"].sum()) == (10, 4000)

    def test_tied_scores_share_a_band(self):
        bands = reportgen.evaluate(y_true=Y, y_score=np.where(P > 0.1, 0.7, 0.2)).table("bands")
        assert list(bands["rows"]) == [(P > 0.1).sum(), (P <= 0.1).sum()]

    def test_ks_and_gini_are_on_a_full_page(self):
        page = markdown(y_true=Y, y_score=P, detail="full")
        ks, gini = stats.ks_2samp(P[Y == 1], P[Y == 0]).statistic, 2 * roc_auc_score(Y, P) - 1
        assert (
            f"| KS statistic | **{ks:.3f}**" in page
            and f"| Gini coefficient | **{gini:.3f}**" in page
        )


class TestForAPaper:
    def test_the_summary_by_model_and_data_set(self):
        report = reportgen.evaluate(dataset=studies.DEMO, detail="full")
        table = report.table("summary").set_index(["model", "dataset"])
        rows = pd.read_csv(studies.DEMO["external"]).query("model == 'forest'")
        truth, scores = rows["truth"] == "relapse", rows["p_relapse"]
        line = table.loc["forest", "external"]
        assert (len(table), line["rows"], line["events"]) == (4, len(rows), truth.sum())
        expected = [roc_auc_score(truth, scores), brier_score_loss(truth, scores)]
        assert [line["roc_auc"], line["brier"]] == pytest.approx(expected)
        assert (
            line["calibration_slope_low"]
            < line["calibration_slope"]
            < line["calibration_slope_high"]
        )
        page = report.save("a.md").read_text("utf-8").partition("Summary for a paper")[2]
        assert f"| forest (external) | 700 | 72 | {line['roc_auc']:.2f} " in page

    def test_a_figure_can_go_without_its_title_and_caption(self):
        report = reportgen.evaluate(y_true=Y, y_score=P)
        whole, bare = report.figure("roc"), report.figure("roc", title=False, caption=False)
        assert (len(whole.texts), bare.texts) == (
            2,
            [],
        ) and bare.get_figheight() < whole.get_figheight()

    def test_the_decision_curve_compares_models_where_they_are_of_use(self):
        truth, scores = calibrated(0, base_rate=0.05, separation=1.0)
        figure = reportgen.evaluate(y_true=truth, y_score={"a": scores, "b": scores / 2}).figure(
            "net_benefit"
        )
        assert [text.get_text()[0] for text in figure.legends[0].get_texts()] == ["a", "b"]
        assert 0.1 <= figure.axes[0].get_xlim()[1] < 0.4
