import re
import shutil

import pytest
from markupsafe import Markup

from reportgen.render.figures import canvas
from reportgen.zoo.executors import NoWorkers
from tests.support import run
from tests.zoo import trees


@pytest.fixture
def only_the_index_draws(monkeypatch, without_workers):
    """The models' own pages get no figures. A leaderboard's are named g1f1 and so on."""
    draw = canvas.draw

    def some(paint, name, *rest):
        return draw(paint, name, *rest) if re.match(r"g\d+f", name) else Markup("")

    monkeypatch.setattr(canvas, "draw", some)


@pytest.fixture(scope="session")
def _built_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tree")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("SOURCE_DATE_EPOCH", "1700000000")
        patch.setattr("reportgen.zoo.build.LocalPool", lambda _: NoWorkers())
        trees.plant()
        assert "3 reported, 3 run" in run("zoo zoo -f json --models", trees.PATTERN).stdout
    return folder


@pytest.fixture
def built_tree(_built_once):
    """The usual tree with its site, so that a test evaluates only the models that it changes."""
    shutil.copytree(_built_once, ".", dirs_exist_ok=True)
