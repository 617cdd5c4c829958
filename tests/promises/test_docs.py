"""The manual's commands and Python examples run as printed, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, SAMPLES, slow

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNERS = {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}
EXAMPLES = [
    # Most examples make PDFs, which takes seconds each.
    (pytest.param if page.name == "README.md" else slow)([*RUNNERS[language], code], id=page.name)
    for page in PAGES
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", page.read_text("utf-8"), re.S)
    if "reportgen" in code  # the rest install it
]


@pytest.mark.parametrize("command", EXAMPLES)
def test_an_example_runs(command):
    Path("sample_data").symlink_to(SAMPLES)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"PATH": path}
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]
