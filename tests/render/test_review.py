"""A card through a review: its evidence, the team's template, a comment, and the archive."""

import base64
import io
import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pypdf
import pytest
import yaml
from PIL import Image
from sklearn.linear_model import LogisticRegression

import reportgen
from tests.promises.manual import blocks
from tests.support import (
    FRAUD,
    RELEASES,
    ROOT,
    TICKETS,
    calibrated,
    opened,
    refusal,
    run,
    saved_report,
    slow,
    write,
)

V2 = RELEASES / "v2.csv"
TEMPLATE = """
require = ["recall>=0.9"]
[card]
developers = "Risk team"
description = "Trees. ![Importance](<중요도 (1).png>)"
[card.identity]
Commit = "0123abc"
Trained = 2026-12-01
"File hash" = ""
[[card.sections]]
title = "Human <oversight>"
text = "A person reads **every** alarm."
[[card.sections]]
title = "Monitoring"
"""


def picture(name, mode="RGB"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.new(mode, (40, 20)).save(name)
    return Path(name).read_bytes()


def text_of(path):
    return Path(path).read_text("utf-8")


def card(*data, **options):
    return text_of(reportgen.evaluate(*data, **options).save("card.md", "card"))


def study():
    """A third of the training rows are old, and two thirds of the external ones."""
    parts = []
    for seed, (name, old, separation) in enumerate([("train", 1, 3), ("external", 2, 1)]):
        truth, score = calibrated(seed, 900, separation=separation)
        at = np.arange(900)
        age = np.where(at % 3 < old, 70.0, 30) + at % 20
        date = pd.Timestamp(f"202{seed}-01-01") + pd.to_timedelta(at // 10, "D")
        rows = {"truth": truth, "score": score, "age": age, "date": date, "split": name}
        parts.append(pd.DataFrame(rows).assign(sex=np.where(at < 9 * seed, None, "f")))
    return pd.concat(parts, ignore_index=True)


class TestEvidence:
    def test_the_four_essentials_are_there_and_restating_rows_are_not(self):
        truth, score = calibrated(0)
        text = card(y_true=truth, y_score=score**2)
        odds = np.log(score**2 / (1 - score**2))[:, None]
        slope = LogisticRegression(C=1e9, tol=1e-8).fit(odds, truth).coef_[0, 0]
        assert re.search(rf"Calibration slope .*\| {slope:.2f}", text)
        for name in ("roc", "reliability", "net_benefit", "distribution"):
            assert f"card-figures/{name}.svg" in text
        assert "| Gini" not in text and "| False negative rate" not in text

    def test_a_failed_requirement_is_the_headline(self):
        assert "Good overall" in card(FRAUD[2])
        text = card(FRAUD[2], require=["recall>=0.9"])
        assert "Good overall" not in text and "No check found" not in text
        assert "## Verdict\n\n**A requirement is not met.** Recall is 80" in text
        printed = run("card -f json --require recall>=0.9", FRAUD[2]).stdout
        assert printed.startswith("boosted_trees: A requirement is not met\n  Recall is 80")

    def test_it_says_which_rows_chose_the_threshold(self):
        assert "0.5 or more. That is the usual default" in card(V2)
        assert "0.3 or more. The threshold was given" in card(V2, threshold=0.3)
        tuned = {"threshold": "recommended", "min_recall": 0.9}
        assert "chosen on these same rows" in card(V2, **tuned)
        rows = pd.read_csv(V2)
        first, second = rows[:2500], rows[2500:]
        assert "or more. It was chosen on the tuning rows" in card(first, tune_on=second, **tuned)
        both = {"test": first, "validation": second}
        assert "or more. The threshold was chosen on ‘validation’" in card(dataset=both, **tuned)
        earlier = reportgen.evaluate(second, min_recall=0.9)
        assert "was not chosen on these rows" in card(first, threshold=earlier)

    def test_who_was_evaluated(self):
        rows = study()
        report = reportgen.evaluate(rows, slice=["age:60", "sex"], time="date")
        text = text_of(report.save("card.md", "card"))
        assert "| age ≥ 60 | 600 (66.7%) | 300 (33.3%) |" in text
        assert "| sex = (missing) | 9 (1.0%) | 0 |" in text
        assert "| date | 2021-01-01 to 2021-03-31 | 2020-01-01 to 2020-03-30 |" in text
        assert "age ≥ 60 is 33% of ‘train’ and 67% of ‘external’" in text
        old, new = (rows.score[rows.split == name] for name in ("train", "external"))
        edges = [-1, *np.sort(old)[89:-1:90], 2]
        shares = pd.cut(new, edges).value_counts().to_numpy().clip(0.5) / 900
        shift = report.to_dict()["models"][0]["score_shift"]
        assert shift["psi"] == pytest.approx((shares - 0.1) @ np.log(shares / 0.1))
        assert (shift["mean_score"], shift["against"]) == (pytest.approx(new.mean()), "train")
        assert "Who was evaluated" in text_of(report.save("report.md"))

    def test_a_report_without_such_columns_grows_no_longer(self):
        assert "Who was evaluated" not in text_of(reportgen.evaluate(study()).save("report.md"))

    def test_every_data_set_takes_the_leading_ones_bins(self):
        result = reportgen.evaluate(study(), slice="age").to_dict()
        lead, other = (own["models"][0]["slices"] for own in (result, *result["other_datasets"]))
        assert [item["where"] for item in lead] == [item["where"] for item in other]


class TestTemplate:
    @pytest.fixture(autouse=True)
    def first_round(self, in_an_empty_folder):
        self.png = picture("team/중요도 (1).png")
        write("team/card.toml", TEMPLATE)
        self.result = run("card -f html,md,json --config team/card.toml", V2)

    def test_its_sections_facts_and_picture_are_in_each_format(self):
        assert (self.result.exit_code, self.result.stderr) == (0, "")
        page, text = text_of("report/card.html"), text_of("report/card.md")
        assert "<h2>Human &lt;oversight&gt;</h2>" in page and "<strong>every</strong>" in page
        assert f'<img src="data:image/png;base64,{base64.b64encode(self.png).decode()}"' in page
        assert "- **Commit:** 0123abc\n- **Trained:** 2026-12-01\n" in text
        assert "![Importance](card-figures/picture-1.png)" in text
        assert Path("report/card-figures/picture-1.png").read_bytes() == self.png
        assert "## Monitoring" not in text and ", File hash, Monitoring." in text

    @pytest.mark.parametrize("command", ["render -f md,json", "card -f md,json"])
    def test_a_comment_is_answered_without_the_predictions_or_the_picture(self, command):
        write("new.toml", TEMPLATE + 'text = "Recall is checked monthly."')
        result = run(command, "report/report.json --config new.toml -o second")
        assert (result.exit_code, result.stderr) == (0, "")
        text = text_of("second/card.md")
        assert "## Monitoring\n\nRecall is checked monthly." in text and ", File hash." in text
        assert Path("second/card-figures/picture-1.png").read_bytes() == self.png
        before, after = saved_report(), saved_report("second")
        assert before.pop("card") != after.pop("card") and before == after
        loaded = reportgen.load("report/report.json", config="new.toml")
        assert "checked monthly" in text_of(loaded.save("python.md"))

    def test_requirements_stand_until_others_are_given(self):
        run("card report/report.json -f md -o same")
        assert text_of("same/card.md") == text_of("report/card.md")
        write("new.toml", TEMPLATE.replace("0.9", "0.7"))
        assert "card on it" in run("render report/report.json --config new.toml -f md").stderr
        run("card report/report.json --config new.toml -f md -o easier")
        assert "not met" not in text_of("easier/card.md").lower()

    def test_the_saved_report_is_never_overwritten_or_erased(self):
        before = text_of("report/report.json")
        write("new.toml", '[card] / caveats = "New."')
        result = run("card report/report.json --config new.toml -f md,json")
        assert "keeps its earlier words" in result.stderr and "New." in text_of("report/card.md")
        assert text_of("report/report.json") == before
        write("blank.toml", '[card] / caveats = ""')
        run("render report/report.json --config blank.toml -f md")
        assert "Risk team" in text_of("report/card.md")

    def test_what_needs_the_rows_is_refused(self):
        for options in ("--slice channel", "--mistakes 5", "--threshold 0.2"):
            assert "give the predictions" in run("card report/report.json", options).stderr
        run("report -f json -o two", *FRAUD[1:])
        assert "A card describes one model" in run("card two/report.json").stderr

    def test_a_zoos_model_fills_in_the_shared_template(self, without_workers):
        Path("team/a").mkdir()
        Path("team/a/predictions.csv").write_bytes(V2.read_bytes())
        own = '[card.identity] / Commit = "fff" / [[card.sections]] / title = "Monitoring"'
        write("team/a/reportgen.toml", own + ' / text = "Weekly."')
        assert run("zoo team --config team/card.toml --cards -f md,json -o site").exit_code == 0
        (path,) = Path("site").rglob("card.md")
        assert all(part in text_of(path) for part in ("fff", "Weekly.", "**every**", "Trained"))
        assert (path.parent / "card-figures/picture-1.png").read_bytes() == self.png

    def test_a_zoo_names_a_lost_picture_and_takes_it_once_it_is_there(self, without_workers):
        Path("models").mkdir()
        Path("models/a.csv").write_bytes(V2.read_bytes())
        write("late.toml", '[card] / description = "![Plot](late.png)"')
        command = "zoo models --config late.toml --cards -f json -o site"
        assert "'late.png' is not in the config's folder" in run(command).stderr
        png = picture("late.png")
        assert "late.png" not in run(command).stderr
        assert Path("site/models/a/card-figures/picture-1.png").read_bytes() == png


@pytest.mark.parametrize(
    ("address", "why"),
    [
        ("../secret.png", "outside the config's folder"),
        ("link.png", "outside the config's folder"),
        ("%2e%2e/secret.png", "outside the config's folder"),
        ("https://example.org/a.png", "nothing is fetched"),
        ("absent.png", "not in the config's folder"),
        ("my plot.png", "between < and >"),
        ("card.toml", "not a PNG, JPEG or SVG"),
        ("large.png", "over 3 MB"),
    ],
)
def test_a_picture_that_is_not_embedded_is_named(address, why):
    picture("secret.png")
    write("team/card.toml", f'[card] / description = "![a <b>]({address})"')
    Path("team/link.png").symlink_to("../secret.png")
    Path("team/large.png").write_bytes(b"\x89PNG" + bytes(3_000_000))
    result = run("card -f html,json --config team/card.toml", FRAUD[0])
    page = text_of("report/card.html")
    assert result.exit_code == 0 and why in result.stderr
    assert "<img" not in page and "a &lt;b&gt;" in page and "the picture ‘" in page
    assert saved_report()["card"]["pictures"] == {}


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        ({"commit": "abc"}, "[card.identity]"),
        ({"slice": "abc"}, "above [card]"),
        ({"sections": [{"title": "A", "caveats": "x"}]}, "only `title` and `text`"),
        ({"sections": [{"text": "x"}]}, "a title of its own"),
        ({"sections": [{"title": "A"}, {"title": "A"}]}, "a title of its own"),
        ({"identity": {"Commit": ["a"]}}, "Commit should be a valid string"),
    ],
)
def test_a_mistake_in_the_template_is_explained(words, remedy):
    assert remedy in refusal(V2, card=words)


@pytest.mark.parametrize("file", [V2, slow(FRAUD[0]), slow(FRAUD[1]), slow(TICKETS)])
@pytest.mark.usefixtures("with_figures")
def test_a_plain_cards_pdf_is_short_dated_and_can_be_signed(file):
    options = ["--config", RELEASES / "reportgen.toml"] if file == V2 else []
    assert run("card -f pdf --date 2026-03-04", file, *options).exit_code == 0
    reader = pypdf.PdfReader("report/card.pdf")
    assert len(reader.pages) <= 4
    assert reader.metadata.creation_date.date().isoformat() == "2026-03-04"
    assert reader.metadata.author == ("The reportgen project" if options else None)
    assert reader.xmp_metadata.pdfaid_part == "3"
    fields = reader.get_fields()
    kinds = {name: field["/FT"] for name, field in fields.items()}
    text = dict.fromkeys(("reviewer", "date", "conditions"), "/Tx")
    assert kinds == text | {"decision": "/Ch", "signature": "/Sig"}
    assert fields["decision"]["/Opt"] == ["Approve", "Approve with conditions", "Reject"]
    writer = pypdf.PdfWriter(clone_from=reader)
    writer.update_page_form_field_values(writer.pages[-1], {"reviewer": "Board seven"})
    writer.write("signed.pdf")
    shown = subprocess.check_output(["pdftotext", "-layout", "signed.pdf", "-"], text=True)
    assert re.search(r"Board seven\s+Reviewer|Reviewer\s+Board seven", shown)
    (attached,) = reader.attachments["report.json"]
    assert json.load(io.BytesIO(attached))["document"] == "card"


@pytest.mark.slow
def test_a_pdf_that_the_standard_forbids_does_not_claim_it():
    picture("print.jpg", "CMYK")
    reportgen.evaluate(FRAUD[0], card={"caveats": "![a](print.jpg)"}).save("card.pdf", "card")
    reader = pypdf.PdfReader("card.pdf")
    assert reader.xmp_metadata is None and "signature" in reader.get_fields()


def test_on_a_screen_the_failure_is_largest_and_the_checklist_a_click_away(browser):
    run("card -f html --require recall>=0.9", FRAUD[2])
    page = opened(browser, "report/card.html")
    size = "e => parseFloat(getComputedStyle(e).fontSize)"
    largest = page.eval_on_selector_all("body *", f"all => Math.max(...all.map({size}))")
    assert page.get_by_text("A requirement is not met").evaluate(size) == largest
    page.locator("nav").get_by_text("checklist").click()
    assert 0 <= page.locator("#checklist h2").bounding_box()["y"] < page.viewport_size["height"]
    page.get_by_label("Decision", exact=True).select_option("Reject")


def test_the_hub_keeps_a_listed_licence_and_gets_no_mark_among_its_arguments():
    old = {"task": {"type": "t"}, "metrics": [{"type": "f1", "value": 0.1}]}
    marked = old | {
        "dataset": {"type": "v0", "name": "v0", "args": {"evaluated_with": "reportgen"}}
    }
    index = [{"name": "m", "results": [marked]}]
    Path("README.md").write_text(f"---\n{yaml.safe_dump({'model-index': index})}---\n")
    for file in (RELEASES / "v1.csv", V2):
        report = reportgen.evaluate(file, card={"license": "eupl-1.2"})
        report.save("README.md", "card", update=True)
    keys = yaml.safe_load(text_of("README.md").split("---\n")[1])
    assert keys["license"] == "eupl-1.2" and "license_name" not in keys
    datasets = [result["dataset"] for result in keys["model-index"][0]["results"]]
    assert datasets == [{"type": "v2", "name": "v2"}]


@pytest.mark.parametrize("at", [0, 1])
def test_the_manuals_templates_make_a_card(at):
    configs = [text for kind, text in blocks(ROOT / "docs" / "card.md") if kind == "toml"]
    truth, score = calibrated(0, 1000, base_rate=0.3)
    rows = study()[:1000].assign(site="a", loan_amount=5, sex=["f", "m"] * 500)
    rows = rows.assign(truth=np.where(truth, "default", "paid"), score=score)
    rows = rows.assign(admitted=rows.date, applied=rows.date).drop(columns="split")
    text = card(rows, config=write("card.toml", configs[at]), positive="default")
    assert text.count("| Requirement |") >= 2 and "This card is unfinished" in text
