"""Pages show what the analysis chose and computed, and nothing of their own."""

import re

import numpy as np
import pytest

import reportgen
from reportgen.errors import options_as_flags
from reportgen.render import Renderer, reading_warnings, summary
from reportgen.render.text import catalogue
from reportgen.render.writers.zoo import index as zoo_index
from reportgen.results.decisions import Landmarks
from reportgen.results.judgement import RuleResult
from tests.render.scenarios import BINARY, P, Y, boards, edited, evaluation, with_model
from tests.support import from_counts

THREE_CLASSES = from_counts([[50, 5, 0], [3, 40, 2], [1, 4, 30]])


def page(result, format="html", document="report"):
    in_full = edited(result, document=document, style=edited(result.style, detail="full"))
    return Renderer(in_full).make(format).decode()


def showing(result, table):
    return edited(result, shown=edited(result.shown, table=tuple(table), detail=()))


@pytest.mark.parametrize("format", ["html", "md"])
@pytest.mark.parametrize("document", ["report", "card"])
@pytest.mark.parametrize(
    ("arrays", "name"), [(BINARY | {"prevalence": 0.01}, "NPV"), (THREE_CLASSES, "F0.5")]
)
def test_a_metric_that_is_not_shown_stays_off_the_page(arrays, name, document, format):
    result = evaluation(**arrays)
    hidden = showing(result, (k for k in result.shown.table if not k.startswith(("npv", "f0_5"))))
    before, after = (page(item, format, document) for item in (result, hidden))
    if (document, format) == ("card", "md"):
        front_matter, after = after.split("\n---\n", 1)
        assert name in front_matter
    assert name in before and name not in after


def test_a_metric_that_is_not_shown_stays_out_of_a_comparison():
    result = evaluation(y_true=Y, y_score={"a": P, "b": P})
    verdicts = (edited(c, verdict="worse") for c in result.comparisons if c.metric == "kappa")
    result = edited(result, comparisons=tuple(verdicts))
    hidden = showing(result, (key for key in result.shown.table if key != "kappa"))
    assert "in Cohen’s kappa." in page(result) and "kappa" not in page(hidden)


def test_tables_follow_the_order_of_the_shown_metrics():
    result = showing(evaluation(**BINARY), ["mcc", "top_3_accuracy", "recall"])
    section = page(result, "md").partition("### Metrics")[2].partition("###")[0]
    assert re.findall(r"(?m)^\| (\w+) \|", section) == ["Metric", "MCC", "Recall"]


@pytest.mark.parametrize("format", ["html", "md"])
def test_a_new_metric_needs_only_its_name_and_meaning(monkeypatch, format):
    added = {"metric": {"novel": {"name": "Novelty", "meaning": "What is new"}}}
    english = catalogue.messages("en") | dict(catalogue.parse(added))
    monkeypatch.setattr(catalogue, "messages", lambda _: english)
    result = evaluation(**THREE_CLASSES)
    metrics, info = result.models[0].metrics, result.metric_info["recall"]
    values = {"novel": 0.111, "novel_macro": 0.222, "novel_weighted": 0.333}
    new = {key: edited(metrics["accuracy"], value=v, low=v, high=v) for key, v in values.items()}
    result = edited(result, metric_info=result.metric_info | dict.fromkeys(new, info))

    text = page(
        showing(with_model(result, metrics=metrics | new), [*result.shown.table, *new]), format
    )

    assert [word for word in ("Novelty", "11.1%", "22.2%", "33.3%") if word not in text] == []


def test_columns_that_need_scores_are_left_out_without_them():
    heading = '<th scope="col">ROC-AUC</th>'
    scores = np.eye(3)[THREE_CLASSES["y_pred"]] * 0.7 + 0.1
    assert page(evaluation(**THREE_CLASSES, y_score=scores)).count(heading) == 2
    assert heading not in page(evaluation(**THREE_CLASSES))


def test_captions_quote_the_landmarks():
    landmarks = Landmarks(average_precision_lift=7.89, lift_is_clear=True)
    text = page(with_model(evaluation(**BINARY, cost_fn=5), landmarks=landmarks))
    assert "7.9 times the base rate" in text


@pytest.mark.parametrize(
    ("beats", "place"), [([True, False], 1), ([False, False], 0), ([True] * 2, 2), ([None] * 2, 2)]
)
def test_the_baseline_stands_above_the_first_model_that_does_not_beat_it(beats, place):
    board = next(boards())
    models = (edited(m, beats_baseline=b) for m, b in zip(board.models, beats, strict=True))
    text = zoo_index.make(edited(board, models=tuple(models)), "index.html", print, None).decode()
    assert (
        re.findall("<tr[^>]*>", text.split('"board"')[1].split("<tbody>")[1]).index(
            '<tr class="baseline">'
        )
        == place
    )


def test_a_card_counts_and_lists_only_requirements():
    gate = tuple(
        RuleResult(model="model", kind=kind, rule=rule, passed=passed, measured=0.5)
        for kind, rule, passed in (
            ("require", "recall>0.9", False),
            ("require", "recall>0.1", True),
            ("fail-on", "critical", False),
        )
    )
    card = edited(evaluation(**BINARY), document="card", gate=gate)
    text = page(card, "md", "card")
    assert reading_warnings(card) == []
    assert summary(card).startswith("model: A requirement is not met\n  ")
    assert "## Verdict\n\n**A requirement is not met.**" in text
    assert text.count("| Requirement |") == 2 and "fail-on" not in text


@pytest.mark.parametrize(
    ("key", "options"), [("templates", {"templates": "absent"}), ("update", {})]
)
def test_an_error_names_an_option_as_its_reader_would_type_it(key, options):
    report = reportgen.evaluate(**THREE_CLASSES, **options)
    with pytest.raises(reportgen.InputError, match=f"`{key}`"):
        report.save("absent.md", update=not options)
    with pytest.raises(reportgen.InputError, match=f"--{key}"), options_as_flags():
        report.save("absent.md", update=not options)
