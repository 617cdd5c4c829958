import shutil

import pytest

from reportgen.zoo.executors import NoWorkers
from tests.support import run
from tests.zoo import trees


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
