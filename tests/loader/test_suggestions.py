"""A refusal names options as its reader types them, and what it suggests works."""

import ast
import re
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import reportgen
from reportgen import errors, loader
from tests.loader.support import (
    ANIMALS,
    HARD,
    HARD_Q,
    NOISE,
    P3,
    ROW,
    SURE,
    Y3,
    P,
    Q,
    Y,
    figures,
    right,
    saved,
)
from tests.support import refusal

FIRST, SECOND, THREE = right(HARD, P), right(Q >= 0.5, Q), right(P3.argmax(1), P3, Y3)
CAT, DOG, FOX = P3.T
MANY = {f"m{at}": np.roll(P, at) for at in range(12)}
TAGS = [f"a{row % 23}|b{row % 19}|c{row % 17}" for row in range(5100)]
LOW = 0.5 + P / 2


def vectors(matrix):
    return [str(row.tolist()) for row in matrix]


def case(columns, advice, **options):
    """`advice` has all that the refusal suggests, each with the figures that it must then give."""
    return columns, advice, options


CASES = {
    "a label that its own scores decide": case(
        {"label": HARD, "p_0": 1 - P, "p_1": P}, {"--truth label": [right(HARD, P, HARD)]}
    ),
    "two scores": case(
        {"y": Y, "prob": P, "score": Q},
        {"--model prob --model score": [FIRST, SECOND], "--score prob": [FIRST]},
    ),
    "more models than a list shows": case(
        {"y": Y, **MANY},
        {
            " ".join(f"--model {name}" for name in MANY): [
                right(p >= 0.5, p) for p in MANY.values()
            ],
            "--score m0": [FIRST],
        },
    ),
    "labels are not compared with their own score": case(
        {"y": Y, "one call": HARD, "one": P, "two": Q},
        {"--model one --model two": [FIRST, SECOND], "--score one": [FIRST]},
    ),
    "nor is the negative class's score offered": case(
        {"y": Y, "well": 1 - P, "ill": P, "other": Q},
        {"--model ill --model other": [FIRST, SECOND], "--score ill": [FIRST]},
    ),
    "scores of renamed classes": case(
        {"y": Y, "prob_ill": P, "prob_well": 1 - P}, {"--score prob_ill": [FIRST]}
    ),
    "scores of three renamed classes": case(
        {"y": Y3, "prob_fox": FOX, "prob_cat": CAT, "prob_dog": DOG},
        {
            "--score prob_cat --score prob_dog --score prob_fox "
            "--classes 0 --classes 1 --classes 2": [THREE]
        },
    ),
    "models given as class scores": case(
        {"y": Y, "one": P, "two": Q},
        {"--model one --model two": [FIRST, SECOND]},
        score=["one", "two"],
    ),
    "models numbered like classes": case(
        {"y": Y, "pred_0": Q, "pred_1": P},
        {
            "--score-type rank": [right(P >= Q, P - Q)],
            "--model pred_0 --model pred_1": [SECOND, FIRST],
        },
    ),
    "scores given as labels": case({"y": Y, "out": P}, {"--score out": [FIRST]}, pred="out"),
    "two truths": case(
        {"the gold": Y, "the actual": HARD_Q, "pred": HARD},
        {"--truth 'the gold'": [right(HARD)], "--truth 'the actual'": [right(HARD, truth=HARD_Q)]},
    ),
    "an unrelated truth": case(
        {"flagged": ROW % 2, "prob": P}, {"--truth flagged": [right(HARD, P, ROW % 2)]}
    ),
    "a truth that looks predicted": case(
        {"label": Y, "score": LOW}, {"--truth label": [right(LOW >= 0.5, P)]}
    ),
    "joined labels": case({"truth": TAGS, "pred": TAGS}, {"--multilabel": [(1, None)]}),
    "the positive class": case(
        {"truth": np.array(["cat", "big dog"])[ROW % 2], "score": P},
        {
            "--positive 'big dog'": [right(HARD, P, ROW % 2)],
            "--positive cat": [right(HARD, P, 1 - ROW % 2)],
        },
    ),
    "a missing score": case(
        {"truth": Y, "score": np.where(ROW, P, np.nan)},
        {
            "--missing drop": [right(HARD[1:], P[1:], Y[1:])],
            "--missing wrong": [right(np.where(ROW, HARD, 1 - Y), np.where(ROW, P, P[1:].mean()))],
        },
    ),
    "no probability": case(
        {"truth": Y, "prob": 8 * P - 4},
        {"--score-type logit": [FIRST], "--score-type rank": [right(None, P)]},
    ),
    "a confidence with no label": case(
        {"truth": Y, "confidence": LOW}, {"--score-type probability": [right(LOW >= 0.5, P)]}
    ),
    "a doubtful confidence": case(
        {"truth": Y, "pred": HARD, "confidence": NOISE},
        {
            "--score-type confidence": [right(HARD, np.where(HARD, NOISE, 1 - NOISE))],
            "--score-type probability": [right(HARD, NOISE)],
        },
    ),
    "percent": case(
        {"y": Y, "pred": HARD, "score": 100 * SURE}, {"--score-type rank": [right(HARD, SURE)]}
    ),
    "names for numbers": case(
        {"truth": ANIMALS[Y3], "pred": P3.argmax(1)},
        {"--classes cat,dog,fox": [right(P3.argmax(1), truth=Y3)]},
    ),
    "names in no sorted order": case(
        {"truth": np.array(["Well", "Mild", "Grave"])[Y3], "pred": P3.argmax(1)},
        {"--classes Well,Mild,Grave": [right(P3.argmax(1), truth=Y3)]},
    ),
    "names that the numbers cannot all stand for": case({"truth": ANIMALS[Y3], "pred": HARD}, {}),
    "names with commas": case(
        {"truth": np.array(["a,x", "b,y"])[Y], "pred": HARD},
        {"--classes a,x --classes b,y": [right(HARD)]},
    ),
    "vectors": case(
        {"truth": ANIMALS[Y3], "probs": vectors(P3)}, {"--classes cat,dog,fox": [THREE]}
    ),
    "a column called model": case(
        {"truth": Y, "score": P, "model": np.where(ROW < 9, "a", "b")}, {"--slice model": [FIRST]}
    ),
    "an id is missing": case(
        {"id": np.where(ROW, ROW, np.nan), "prob": P},
        {"--by-line": [FIRST]},
        labels={"id": ROW + 0.0, "y": Y},
        id="id",
    ),
    "row numbers in another order": case(
        {"index": ROW[::-1], "prob": P[::-1]},
        {"--id index": [FIRST], "--by-line": [right(HARD[::-1], P[::-1])]},
        labels={"index": ROW, "y": Y},
    ),
    "days or months": case(
        {"y": Y, "prob": P, "day": [f"0{1 + row % 3}/05/2026" for row in ROW]},
        {"--time day:%m/%d/%Y": [FIRST], "--time day:%d/%m/%Y": [FIRST]},
        time="day",
    ),
    "a row has no prediction": case(
        {"id": ROW[1:] * 7, "prob": P[1:]},
        {"--missing drop": [right(HARD[1:], P[1:], Y[1:])]},
        labels={"id": ROW * 7, "y": Y},
    ),
}


def prepared(kind):
    columns, advice, options = CASES[kind]
    if "labels" in options:
        options = options | {"labels": saved(options["labels"], "truth.csv")}
    saved(columns)
    return advice, options


def keywords_in(message):
    """Each run of `key=value`, as keywords."""
    for together in re.findall(r"(?:`\w+=[^`]*` ?)+", message):
        pairs = re.findall(r"`(\w+)=([^`]*)`", together)
        yield {key: ast.literal_eval(value) for key, value in pairs}


def as_flags(keywords):
    with errors.options_as_flags():
        listed = ((k, v if isinstance(v, list) else [v]) for k, v in keywords.items())
        return " ".join(errors.option(key, *values) for key, values in listed)


@pytest.mark.parametrize("kind", CASES)
def test_every_suggestion_gives_the_right_result_when_pasted(kind, read, read_by_command):
    advice, options = prepared(kind)
    with pytest.raises(reportgen.InputError) as caught:
        reportgen.evaluate("a.csv", **options)
    assert "--" not in str(caught.value)
    suggestions = {as_flags(keywords): keywords for keywords in keywords_in(str(caught.value))}
    assert suggestions.keys() == advice.keys(), caught.value

    message = refusal("a.csv", **options)
    kept = {k: v for k, v in options.items() if k == "labels" or "instead" not in message}
    for typed, keywords in suggestions.items():
        assert typed in message
        assert figures(read("a.csv", **kept | keywords)) == advice[typed]
        assert figures(read_by_command("a.csv", as_flags(kept), typed)) == advice[typed]


def test_every_function_that_suggests_a_value_has_a_case(monkeypatch):
    root, reached = Path(loader.__file__).parent, set()
    paths = [
        *(path for folder in ("roles", "rows", "encode") for path in (root / folder).glob("*.py")),
        root / "structure" / "shared_ids.py",
    ]
    suggesting = {
        (path.name, function.name, call.args[0].value)
        for path in paths
        for function in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(function, ast.FunctionDef)
        for call in ast.walk(function)
        if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "option"
        if call.args[1:] and isinstance(call.args[0], ast.Constant)
    }

    def recorded(key, *values):
        code = sys._getframe(1).f_code
        reached.add(
            (Path(code.co_filename).name, code.co_qualname.split(".<")[0].split(".")[-1], key)
        )
        return errors.option(key, *values)

    for path in paths:
        module = import_module(f"reportgen.loader.{path.parent.name}.{path.stem}")
        monkeypatch.setattr(module, "option", recorded, raising=False)
    for kind in CASES:
        with suppress(reportgen.InputError):
            reportgen.evaluate("a.csv", **prepared(kind)[1])
    assert suggesting and suggesting - reached == set()


def test_no_message_spells_a_flag_itself():
    spelt = [
        (path.name, node.value)
        for path in Path(loader.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Constant) and re.search("--[a-z]", str(node.value))
    ]
    assert spelt == []
