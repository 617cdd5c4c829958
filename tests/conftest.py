import gc
import os
import pickle
import re
import shutil
import signal

import pytest
from hypothesis import settings
from markupsafe import Markup
from playwright.sync_api import sync_playwright

from reportgen.zoo.executors import attempt

DRAW = "reportgen.render.figures.canvas.draw"
# In these folders a page has empty figures, unless its test asks for `with_figures`.
UNDRAWN = ("analysis", "commands", "gate", "render")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_configure():
    # Every core has a test process of its own. This is set before NumPy is first imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # At its usual pace, the collector searches the test libraries' objects over and over.
    gc.set_threshold(100_000, 5, 5)
    # A background job ignores Ctrl-C, and so would the commands that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    gc.freeze()  # the modules and the tests' data last as long as the process


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")


@pytest.fixture(scope="session")
def _real_draw():
    from reportgen.render.figures import canvas

    return canvas.draw


@pytest.fixture(autouse=True)
def _no_figures_unless_asked(request, _real_draw):
    if request.path.parent.name in UNDRAWN:
        request.getfixturevalue("without_figures")


@pytest.fixture
def without_figures(monkeypatch):
    """Drawing takes most of a page's time. Another process, such as a zoo's worker, still draws."""
    monkeypatch.setattr(DRAW, lambda *_: Markup(""))


@pytest.fixture
def with_figures(monkeypatch, _real_draw):
    """For a test of what a figure holds, or of a layout or bytes that figures are part of."""
    monkeypatch.setattr(DRAW, _real_draw)


@pytest.fixture
def only_the_index_draws(monkeypatch, _real_draw, without_workers):
    """The models' own pages get no figures. A leaderboard's are named g1f1 and so on."""

    def some(paint, name, *rest):
        return _real_draw(paint, name, *rest) if re.match(r"g\d+f", name) else Markup("")

    monkeypatch.setattr(DRAW, some)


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


class Tabs:
    """Chromium's tabs, kept from test to test. A new one costs four times as much as a page."""

    def __init__(self, chromium):
        self._chromium, self._idle, self._lent, self._new = chromium, [], [], []

    def new_page(self, **how):
        """A tab for one test alone, which may have listeners and any setting."""
        self._new.append(self._chromium.new_page(**how))
        return self._new[-1]

    def lend(self, viewport=None, color_scheme="light", **how):
        if how:
            return self.new_page(viewport=viewport, color_scheme=color_scheme, **how)
        page = self._idle.pop() if self._idle else self._chromium.new_page()
        self._lent.append(page)
        page.set_viewport_size(viewport or {"width": 1280, "height": 720})
        page.emulate_media(color_scheme=color_scheme)
        return page

    def take_back(self):
        while self._new:
            self._new.pop().close()
        while self._lent:
            page = self._lent.pop()
            page.evaluate("try { sessionStorage.clear() } catch {}")  # a blank page has none
            self._idle.append(page)


@pytest.fixture
def browser(_tabs):
    yield _tabs
    _tabs.take_back()


@pytest.fixture(scope="session")
def _tabs():
    path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    assert path, "These tests need Chromium on the PATH. See docs/development.md."
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield Tabs(playwright.chromium.launch(executable_path=path, args=quiet))
