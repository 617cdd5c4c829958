"""The manual's blocks of code, and a way to run them."""

import os
import re
import subprocess
import sys
from pathlib import Path

RUNNERS = {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}


def blocks(page):
    """Each one's language and text."""
    return re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.S)


def output_of(language, code):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        [*RUNNERS[language], code], capture_output=True, text=True, env=os.environ | {"PATH": path}
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def follow(page):
    """Does each step in turn. Gives each output that the page shows, with the real one."""
    printed, pairs = "", []
    for language, text in blocks(page):
        if language == "toml":
            Path("reportgen.toml").write_text(text, "utf-8")
        elif language == "text":
            pairs.append((text, printed))
        else:
            printed = output_of(language, text)
    return pairs


def abridges(shown, printed):
    """In what a page shows, three dots stand for any text."""
    parts = (re.escape(" ".join(part.split())) for part in shown.split("..."))
    return bool(re.fullmatch(".*".join(parts), " ".join(printed.split())))
