"""The manual's examples run and print what it shows, and its links lead somewhere."""

import re
import runpy
from pathlib import Path

import pytest

from tests.promises.manual import RUNNERS, abridges, blocks, follow, output_of
from tests.support import ROOT, SAMPLES, slow

TUTORIAL, SERIES = ROOT / "docs" / "tutorial.md", ROOT / "docs" / "releases.md"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FIRST = next(block for block in blocks(PAGES[0]) if block[0] in RUNNERS)
EXAMPLES = [
    # Most examples make PDFs, which takes seconds each.
    (pytest.param if block == FIRST else slow)(*block, after, id=page.name)
    for page in PAGES
    for block, after in zip(blocks(page), [*blocks(page)[1:], None], strict=False)
    # Those that do not name it install it.
    if page not in (TUTORIAL, SERIES) and block[0] in RUNNERS and "reportgen" in block[1]
]


@pytest.mark.parametrize(("language", "code", "after"), EXAMPLES)
def test_an_example_runs(language, code, after):
    Path("sample_data").symlink_to(SAMPLES)
    printed = output_of(language, code)
    if after and after[0] == "text":
        assert abridges(after[1], printed), printed


@pytest.mark.slow
def test_the_tutorial_gives_the_output_that_it_shows():
    outputs = follow(TUTORIAL)
    assert len(outputs) == 5 and Path("release/notes.md").exists()
    assert [printed for shown, printed in outputs if not abridges(shown, printed)] == []


@pytest.mark.slow
def test_the_series_of_releases_gives_the_output_that_it_shows():
    Path("sample_data").symlink_to(SAMPLES)
    outputs = follow(SERIES)
    assert len(outputs) == 4 and Path("CHANGELOG.md").read_text("utf-8").count(":start") == 4
    assert [printed for shown, printed in outputs if not abridges(shown, printed)] == []


def test_the_reference_follows_the_declarations():
    pages = runpy.run_path(str(ROOT / "scripts" / "write_reference.py"))["pages"]()
    assert {path: path.read_text("utf-8") for path in pages} == pages, "Run that script again."


def test_the_demos_page_links_to_every_sample():
    made = re.findall(r"-o report/([\w-]+)", (ROOT / "Makefile").read_text("utf-8"))
    linked = re.findall(r'href="([\w-]+)/', (SAMPLES / "demo.html").read_text("utf-8"))
    assert made and set(made) == set(linked)


@pytest.mark.parametrize(
    "page",
    [*PAGES, ROOT / "benchmarks" / "README.md"],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_links_lead_to_a_file_and_a_heading(page):
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text("utf-8"))  # code holds no link
    for target, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]
