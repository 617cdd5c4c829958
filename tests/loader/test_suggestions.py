"""A refusal names options as its reader types them, and what it suggests works."""

import ast
import re
import shlex
from pathlib import Path

import pytest

import reportgen
from reportgen import loader
from tests.support import evaluate, refusal, run, write

VECTORS = "truth,probs / " + " / ".join(
    f"c{row},{[int(row == at) + 0.0 for at in range(10)]}".replace(", ", " ") for row in range(10)
)
# A file, the keyword that is suggested first, and the rows that it then has
CASES = {
    "models": ("truth,a_pred,b pred / 0,0,1 / 1,1,1 / 0,0,0", "model", 3),
    "truth": ("the gold,the actual,pred / 0,1,0 / 1,1,1 / 0,0,0", "truth", 3),
    "positive": ("truth,score / cat,.2 / big dog,.7", "positive", 2),
    "missing": ("truth,score / 0,.2 / 1,.7 / 0,", "missing", 2),
    "score type": ("truth,prob / 0,-2.5 / 1,3.5", "score_type", 2),
    "names for numbers": ("truth,pred / cat,0 / dog,1 / cat,1", "classes", 3),
    "names with commas": ('truth,pred / "a,x",0 / "b,y",1 / "a,x",1', "classes", 3),
    "ten classes": (VECTORS, "classes", 10),
}


@pytest.mark.parametrize("kind", CASES)
def test_a_suggestion_works_when_pasted(kind):
    text, keyword, rows = CASES[kind]
    with pytest.raises(reportgen.InputError) as caught:
        reportgen.evaluate(write("a.csv", text))
    assert "--" not in str(caught.value)
    value = ast.literal_eval(re.search(f"`{keyword}=(.*?)`", str(caught.value))[1])
    assert evaluate("a.csv", **{keyword: value})["data"]["rows"] == rows

    flag = "--" + keyword.replace("_", "-")
    values = value if isinstance(value, list) else [value]
    typed = shlex.join(word for item in values for word in (flag, item))
    assert typed in refusal("a.csv")
    assert run("inspect a.csv", typed).exit_code == 0


def test_no_message_spells_a_flag_itself():
    spelt = [
        (path.name, node.value)
        for path in Path(loader.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Constant) and re.search("--[a-z]", str(node.value))
    ]
    assert spelt == []
