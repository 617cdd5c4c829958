"""Finding one's way around the pages, on a desk and on a phone, in Chromium."""

import pytest

import reportgen
from tests.support import FRAUD, RELEASES, SAMPLES, TICKETS, opened, run, slow

PHONE = {"viewport": {"width": 360, "height": 844}}
SMALLEST_TEXT = """() => {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), sizes = [];
  while (walker.nextNode()) {
    const element = walker.currentNode.parentElement;
    if (!walker.currentNode.data.trim() || !element.checkVisibility()) continue;
    const matrix = element.getScreenCTM?.(), scale = matrix ? Math.hypot(matrix.a, matrix.b) : 1;
    sizes.push([parseFloat(getComputedStyle(element).fontSize) * scale, element.textContent]);
  }
  return sizes.sort((a, b) => a[0] - b[0])[0];
}"""
OVERFLOWING = """() => [...document.querySelectorAll("html, .card, .card td, .facts")]
  .filter((box) => box.scrollWidth > box.clientWidth + 1)
  .map((box) => box.textContent.slice(0, 80))"""
BROKEN_WORDS = r"""() => {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), broken = [];
  while (walker.nextNode()) {
    const node = walker.currentNode, range = document.createRange();
    if (!node.parentElement.checkVisibility() || node.parentElement.closest("svg")) continue;
    for (const word of node.data.matchAll(/[\p{L}_]{2,30}(?![\p{L}\d_])/gu)) {
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      const boxes = [...range.getClientRects()];
      if (boxes.some((box) => box.top >= boxes[0].bottom - 2)) broken.push(word[0]);
    }
  }
  return broken;
}"""
# Each table, scrolled to its end: a name that has left the screen, or a first figure beyond it.
OUT_OF_SIGHT = """() => [...document.querySelectorAll(".scroll:not(.facts)")].flatMap((box) => {
  const names = [...box.querySelectorAll("tbody th:not([colspan])")];
  const beyond = names.filter((name) => name.nextElementSibling?.colSpan === 1
    && name.nextElementSibling.getBoundingClientRect().right > innerWidth);
  box.scrollLeft = box.scrollWidth;
  const gone = names.filter((name) => name.getBoundingClientRect().left < 0);
  return [...beyond, ...gone].map((name) => name.textContent);
})"""
NOTES = ["notes --slice channel --baseline", RELEASES / "v1.csv", RELEASES / "v2.csv"]


def is_in_sight(locator):
    box = locator.first.bounding_box()
    return box["x"] >= 0 and box["x"] + box["width"] <= 360


@pytest.fixture
def board(browser, without_workers, tmp_path_factory):
    site = tmp_path_factory.getbasetemp() / "browsed" / "report"
    if not site.exists():  # the tests only look at it
        run("zoo -f html -o", site, SAMPLES / "zoo")
    return opened(browser, site / "index.html")


def listed(board):
    return board.locator(".board tbody tr:not(.baseline):visible th > a").all_inner_texts()


def test_searching_ignores_stray_spaces(board):
    board.get_by_label("Find a model").fill("  Boosted_t ")
    assert listed(board) == ["boosted_trees"]


def test_a_space_finds_an_underscore_and_no_match_is_said(board):
    board.get_by_label("Find a model").fill("boosted trees")
    assert listed(board) == ["boosted_trees"]
    board.get_by_label("Find a model").fill("zebra")
    assert (listed(board), board.inner_text("output")) == ([], "No model matches.")


def test_the_sort_and_the_filter_outlast_a_visit_and_a_reload(board):
    board.get_by_label("Find a model").fill("boosted")
    board.get_by_role("button", name="Recall").click()
    assert (expected := listed(board)) == ["boosted_balanced", "boosted_trees"]
    board.get_by_role("link", name="boosted_trees").click()
    board.locator("nav.standing a").click()
    assert listed(board) == expected
    board.reload()
    assert (listed(board), board.get_by_label("Find a model").input_value()) == (
        expected,
        "boosted",
    )


def test_a_models_page_gives_its_rank_and_back_keeps_the_filter(board):
    board.get_by_label("Find a model").fill("logistic")
    board.get_by_role("link", name="logistic", exact=True).first.click()
    assert "6 of 7" in board.inner_text("nav.standing")

    board.go_back()
    board.evaluate("new Promise(done => setTimeout(done, 50))")
    assert board.get_by_label("Find a model").input_value() == "logistic"
    assert listed(board) == ["logistic_balanced", "logistic"]

    board.go_forward()
    board.locator("nav.standing a").click()
    assert board.url.endswith("report/index.html")


@pytest.mark.usefixtures("with_figures")
def test_the_first_screen_holds_the_decision_and_the_navigation_stays(browser):
    path = reportgen.evaluate(FRAUD, cost_fn=20).save("a.html")
    page = opened(browser, path, viewport={"width": 1280, "height": 800})
    for part in (".decision", ".overview", ".bars"):
        box = page.locator(part).first.bounding_box()
        assert box["y"] + box["height"] < 800
    for name, heading in (("always_normal", "#model-1 h2"), ("The data", "#data h2")):
        page.locator("nav").get_by_role("link", name=name).click()
        bar = page.locator("nav").bounding_box()
        assert bar["y"] == 0 and page.locator(heading).bounding_box()["y"] >= bar["height"]


@pytest.mark.parametrize("language", ["ko", slow("en")])
@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["report --slice region --cost-fn 20", *FRAUD], "report"),
        (NOTES, "notes"),
        slow(["report --time date --sensitive age:30,60", SAMPLES / "payments/year.csv"], "report"),
        slow(["report", SAMPLES / "study/splits.csv"], "report"),
        (["card --config", RELEASES / "reportgen.toml", RELEASES / "v2.csv"], "card"),
        slow(["card", TICKETS], "card"),
        slow(["zoo", SAMPLES / "zoo"], "index"),
        slow(
            [
                "zoo --models {model}/{dataset}_seed{run}.csv --facts",
                SAMPLES / "seeds/facts.csv",
                SAMPLES / "seeds",
            ],
            "index",
        ),
    ],
)
@pytest.mark.usefixtures("without_workers")
@pytest.mark.usefixtures("with_figures")
def test_a_phone_shows_no_tiny_text_and_nothing_overflows(browser, command, name, language):
    assert run(*command, "-f html --lang", language).exit_code == 0
    page = opened(browser, f"report/{name}.html", **PHONE)
    page.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
    size, text = page.evaluate(SMALLEST_TEXT)
    assert size >= 10, text
    assert [page.evaluate(found) for found in (OVERFLOWING, BROKEN_WORDS, OUT_OF_SIGHT)] == [[]] * 3


def test_a_long_korean_count_stays_in_its_card(browser):
    counts = [[98_000_000, 1_000], [1_234_567, 765_433]]
    page = opened(browser, reportgen.evaluate(confusion=counts, lang="ko").save("a.html"), **PHONE)
    assert "765,433" in page.inner_text(".bars") and page.evaluate(OVERFLOWING) == []


def test_a_phone_shows_the_deciding_columns_and_a_hint_of_the_rest(browser, board):
    run(*NOTES, "-f html")
    notes = opened(browser, "report/notes.html", **PHONE)
    assert is_in_sight(notes.locator("table .tag", has_text="regression"))
    assert is_in_sight(notes.locator("table .tag.better"))
    board.set_viewport_size(PHONE["viewport"])
    assert is_in_sight(board.get_by_role("button", name="Average precision"))

    # The shadow at the edge goes once there is no more to see. The cells are hidden to compare it.
    table = notes.locator(".scroll").first
    table.locator("table").evaluate("cells => cells.style.visibility = 'hidden'")
    box = table.bounding_box()
    edge = box | {"x": box["x"] + box["width"] - 5, "width": 4, "height": 4}
    shadowed = notes.screenshot(clip=edge)
    table.evaluate("box => box.scrollLeft = box.scrollWidth")
    assert notes.screenshot(clip=edge) != shadowed
