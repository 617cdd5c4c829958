import gc
import os
import pickle
import shutil

import pytest
from hypothesis import settings
from markupsafe import Markup
from playwright.sync_api import sync_playwright

from reportgen.zoo.executors import attempt

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_configure():
    # Every core has a test process of its own. This is set before NumPy is first imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # At its usual pace, the collector searches the test libraries' objects over and over.
    gc.set_threshold(100_000, 5, 5)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")


@pytest.fixture
def without_figures(monkeypatch):
    """Drawing takes most of a page's time. A zoo's workers still draw."""
    monkeypatch.setattr("reportgen.render.figures.canvas.draw", lambda *_: Markup(""))


class InThisProcess:
    """A zoo's executor. Jobs and results are pickled, as on their way to and from a worker."""

    def run(self, function, jobs):
        def sent(value):
            return pickle.loads(pickle.dumps(value))

        return ((job, sent(attempt(*sent((function, job))))) for job in jobs)

    def close(self):
        pass


@pytest.fixture
def without_workers(monkeypatch):
    """Each worker of a zoo takes over a second to start."""
    monkeypatch.setattr("reportgen.zoo.build.LocalPool", lambda _: InThisProcess())


@pytest.fixture(scope="module")
def browser():
    path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    assert path, "These tests need Chromium on the PATH. See docs/development.md."
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet)
