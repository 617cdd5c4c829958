"""The catalogues hold sentences, placeholders and plurals, and Python supplies all they ask for."""

import re
from itertools import product

import pytest

from reportgen.analysis.findings import CHECKS
from reportgen.render import Catalogue, Renderer, describe_readings, gate_text, hint, summary
from reportgen.render.text import catalogue
from reportgen.render.text.catalogue import Placeholder, messages, parse
from reportgen.render.text.model.findings import FindingWording
from reportgen.render.text.notes import note_text
from reportgen.render.writers.zoo import index as zoo_index
from reportgen.render.writers.zoo import places as zoo_places
from reportgen.results.data import Note
from reportgen.results.estimates import Estimate
from reportgen.results.model import Finding
from reportgen.results.presentation import Style
from tests.render import scenarios
from tests.render.scenarios import edited
from tests.support import ROOT, from_counts, slow

ENGLISH, KOREAN = messages("en"), messages("ko")
SOURCE = "".join(
    path.read_text("utf-8")
    for folder, pattern in (("reportgen", "*.py"), ("templates", "*.html"))
    for path in (ROOT / folder).rglob(pattern)
)
# Messages that are looked up by a code, which is the group.
BY_CODE = re.compile(
    r"(?:note|undefined|format|role|reason|positive|separator|score-type|zoo\.reason)\.([\w-]+)"
    r"|figure\.(\w+)\.[xy](?:--\w+)?|card\.(\w+)\.prompt"
)


def placeholders(message):
    pieces = (piece for sentence in (*message.other, *message.one) for piece in sentence.pieces)
    return {piece for piece in pieces if isinstance(piece, Placeholder)}


def names(message):
    return {piece.name for piece in placeholders(message)} | ({message.by} - {None})


@pytest.mark.parametrize(
    "entry",
    [
        "{% if rows %}some{% endif %}",
        "{{ rows }}",
        "{data.rows}",
        "{labels[0]}",
        "{rows - found}",
        "{rows!r}",
        "{rows:.2f}",
        "{rows:{width}}",
        "{}",
        "{rows",
        {"one": "a row", "other": "rows"},
        {"by": "rows > 1", "one": "a row", "other": "rows"},
        {"by": "rows", "one": "{a.b}", "other": "rows"},
    ],
)
def test_logic_cannot_get_into_a_catalogue(entry):
    with pytest.raises(ValueError, match=r"The message note\.new is not valid"):
        dict(parse({"note": {"new": entry}}))


@pytest.mark.parametrize("language", ["en", "ko"])
def test_a_reader_loses_only_the_sentences_that_name_an_option(language):
    def is_only_for_the_author(message):
        return all(sentence.is_for_author for sentence in message.other)

    said = Catalogue(language, for_author=False)("note.folds", column="--k")
    assert "‘--k’" in said and "--fold" not in said
    assert "--fold" in Catalogue(language)("note.folds", column="k")
    lost = {key for key, message in messages(language).items() if is_only_for_the_author(message)}
    of_the_author = {"search.hint", "search.vouch", "datasets.in-full", "datasets.first-leads"}
    assert lost <= of_the_author | {"card.keys-to-add"}


def test_korean_has_every_key_and_asks_for_no_other_value():
    assert KOREAN.keys() == ENGLISH.keys()
    assert [key for key in KOREAN if names(KOREAN[key]) - names(ENGLISH[key])] == []
    assert [key for key in KOREAN if KOREAN[key].by] == []
    same = (key for key in KOREAN if KOREAN[key] == ENGLISH[key])
    assert [key for key in same if " " in str(KOREAN[key].other[0].pieces[0])] == ["format.jsonl"]


def test_korean_leaves_out_no_figure_and_writes_each_as_english_does():
    def figures(message):
        return {piece for piece in placeholders(message) if piece.format in catalogue.FORMATS}

    assert [key for key in KOREAN if figures(KOREAN[key]) != figures(ENGLISH[key])] == []


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("language", ["en", "ko"])
def test_every_message_renders(language, count):
    samples = dict.fromkeys(catalogue.FORMATS, count) | {
        "share": Estimate(value=0.5),
        "where": {"region": "west"},
    }
    for key, message in messages(language).items():
        values = {message.by: count} if message.by else {}
        values |= {piece.name: samples.get(piece.format, "text") for piece in placeholders(message)}
        text = Catalogue(language)(key, **values)
        assert text or key == "page.proper-nouns"
        assert not re.search("[{}]", text), key


def every_way(_):
    return list(product(("report", "card", "notes"), ("html", "md", "svg")))


def ways_that_differ(result):
    """A document's formats draw the same blocks, and the gate words every finding."""
    if result.models[0].findings == scenarios.FINDINGS:
        return []
    has_a_widget = result.costs or result.data.is_weighted  # whose words are in its template
    page = "html" if has_a_widget else "md"
    return [("report", page), ("report", "svg"), ("card", "md"), ("notes", "md")]


@pytest.fixture(params=[ways_that_differ, slow(every_way)])
def said(request, without_workers):
    """The keys that the scenarios reach. A value that Python does not supply would raise."""
    keys, fill = set(), Catalogue._fill

    def recorded(self, key, values):
        keys.add(key)
        return fill(self, key, values)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Catalogue, "_fill", recorded)
        for result in scenarios.evaluations():
            summary(result), hint(result, ["region"]), gate_text(result)
            Renderer(result).gate_summary()
            for document, format in request.param(result):
                Renderer(edited(result, document=document)).make(format)
        for board in scenarios.boards():
            for in_print in (False, True):
                zoo_index._page(board, None, in_print)
            zoo_index.summary(board)
            dict(zoo_places.lines(board))
        for readings in scenarios.readings():
            describe_readings(readings, "en")
    return keys


def test_every_message_is_used_and_is_given_its_values(said):
    def is_named_in_the_source(key):
        if key.startswith("metric."):
            return True  # a metric's key may be built where it is declared
        if key.startswith("topic."):
            return key.removeprefix("topic.") in CHECKS
        if found := BY_CODE.fullmatch(key):
            return bool(re.search(rf"""["' ]{found[found.lastindex]}["':]""", SOURCE))
        return not placeholders(ENGLISH[key]) and bool(re.search(f"[\"']{key}[\"']", SOURCE))

    # A finding whose sentences only need its figures is reached through its fault.
    unused = [key for key in ENGLISH if key not in said and not is_named_in_the_source(key)]
    assert not unused, f"Remove these, or add a scenario that says them: {', '.join(unused)}"


def test_a_new_finding_or_note_needs_only_its_sentences(monkeypatch):
    plural = {"by": "rows", "one": "One row repeats.", "other": "{rows:count} rows repeat."}
    finding = {"title": "{label:quote} drifts", "detail": "By {gap:percent}.", "action": "Look."}
    added = dict(parse({"finding": {"drift": finding}, "note": {"repeats": plural}}))
    monkeypatch.setattr(catalogue, "messages", lambda _: ENGLISH | added)
    result = scenarios.evaluation(**from_counts([[4, 1], [1, 4]]))
    drift = Finding(code="drift", severity="warning", figures={"label": "a", "gap": 0.25})

    assert FindingWording(result).of(result.models[0], drift) == (
        "‘a’ drifts",
        "By 25.0%.",
        "Look.",
    )
    notes = (Note(code="repeats", details={"rows": rows}) for rows in (1, 1200))
    texts = [note_text(Catalogue(), note) for note in notes]
    assert texts == ["One row repeats.", "1,200 rows repeat."]


@pytest.mark.parametrize("language", ["en", "ko"])
@pytest.mark.parametrize("label", ["{rows:count}", "{", "{0.__class__}"])
def test_braces_in_a_label_stay_text(label, language):
    result = scenarios.evaluation(y_true=["a"] * 990 + [label] * 10, y_pred=["a"] * 1000)
    result = edited(result, style=Style(lang=language))
    # The verdict puts one message inside another, and the finding puts a list inside one.
    (own,) = result.models
    (never,) = (item for item in own.findings if item.code == "never-predicted")
    assert f"‘{label}’" in summary(result)
    assert f"‘{label}’" in FindingWording(result).of(own, never).detail


def test_every_check_has_a_topic():
    assert [code for code in CHECKS if f"topic.{code}" not in ENGLISH] == []
