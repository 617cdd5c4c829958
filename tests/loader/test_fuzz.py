"""Damaged files end in a result or an InputError. Set REPORTGEN_FUZZ_RUNS for a longer run."""

import os
import random
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import reportgen
from tests.loader.test_formats import SAVERS, table
from tests.loader.test_layouts import MULTILABEL, TOOLS
from tests.support import slow

RUNS = int(os.environ.get("REPORTGEN_FUZZ_RUNS", "300"))
PIECES = [
    *(bytes([byte]) for byte in b",;\t|\n\r\"'[]{}() %-.:#*01\x00\xff"),
    *b"NA nan inf 1e999 1e-320 null true tensor( truth score label id model ,, [] {} 1,234".split(),
    "사기²".encode(),
    b"9" * 40,
]
OPTIONS = [
    {},
    {"missing": "drop"},
    {"missing": "drop", "cost_fn": 5, "prevalence": 0.01},
    {"labels": "truth.csv", "missing": "drop"},
    {"slice": "pred", "weight": "score"},
    {"group": "pred", "truth": "truth"},
    {"multilabel": True},
    {"score_type": "logit"},
]


def originals():
    files = [pd.DataFrame(columns)[:14].to_csv(index=False).encode() for columns in TOOLS.values()]
    files += [text.replace(" / ", "\n").encode() for text in MULTILABEL.values()]
    for name, save in SAVERS.items():
        save(table(rows=14), name)
        files.append(Path(name).read_bytes())
    return files


def damaged(content, chance):
    for _ in range(chance.choice([1, 1, 2, 6])):
        start = chance.randrange(len(content) + 1)
        end = start + chance.choice([0, 1, 1, 4, 30, len(content)])
        piece = chance.choice(
            [b"", chance.choice(PIECES), chance.choice(PIECES), content[start // 2 : start]]
        )
        content = content[:start] + piece + content[end:]
    return content


@pytest.mark.parametrize(("seed", "runs"), [(0, RUNS // 5), slow(0, RUNS), slow(1, RUNS)])
def test_damaged_files(seed, runs):
    chance, files, ends = random.Random(seed), originals(), Counter()
    table(rows=14)[["truth"]].to_csv("truth.csv", index=False)
    for _ in range(runs):
        content, options = damaged(chance.choice(files), chance), chance.choice(OPTIONS)
        Path("a.dat").write_bytes(content)
        try:
            repr(reportgen.evaluate("a.dat", **options))
            ends["result"] += 1
        except reportgen.InputError:
            ends["refusal"] += 1
        except BaseException as error:
            error.add_note(f"{options} on {content[:2000]!r}")
            raise
    assert min(ends["result"], ends["refusal"]) > runs / 20
