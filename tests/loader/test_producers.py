"""Folders of parts, and scores that carry their classes. The sample files are in cases.toml."""

from collections import namedtuple
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.loader.support import (
    ANIMALS,
    HARD,
    LOGITS,
    P3,
    ROW,
    WORDS,
    Y3,
    P,
    Y,
    figures,
    notes,
    right,
)
from tests.support import refusal, run, write

FRAME = pd.DataFrame({"label": Y, "prediction": HARD, "probability": P})
WRITERS = {
    "snappy.parquet": lambda frame, path: frame.to_parquet(path, index=False),
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "json": lambda frame, path: frame.to_json(path, orient="records", lines=True),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_folder_of_parts_is_one_table_with_its_partition_columns(suffix, read):
    for at, region in enumerate(["north", "a%2Fb", "north"]):
        write(f"out/region={region}/.part-0000{at}.crc", "x")
        WRITERS[suffix](FRAME[at == ROW % 3], f"out/region={region}/part-0000{at}-c000.{suffix}")
    WRITERS[suffix](FRAME[:0], f"out/region=north/part-00009-c000.{suffix}")
    write("out/_SUCCESS", "")

    assert figures(read("out")) == [right(HARD, P)]
    part = read("out", where="region=a/b")
    assert figures(part) == [right(HARD[1::3], P[1::3], Y[1::3])]
    assert "Parts read as one table: 3" in run("inspect out").stdout
    assert "조각 파일 3개" in run("inspect out --lang ko").stdout


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"forest.csv": "y,pred / 1,1", "boost.csv": "y,pred / 1,0"}, "Name the files"),
        ({"part-0.csv": "y,pred / 1,1", "_delta_log/0.json": "{}"}, "Delta table"),
        ({"part-0.csv": "y,pred / 1,1", "_temporary/0": ""}, "not written to the end"),
        ({"part-0.csv": "y,pred / 1,1", "part-1.csv": "y,prob / 1,.2"}, "has the columns"),
        ({"part-0.csv": "y,prob / 1,.9", "part-1.csv": "y,prob / 0,.2 / 1,"}, "3 of part-1.csv"),
    ],
)
def test_a_folder_that_is_no_sound_table_is_refused(files, words):
    for name, text in files.items():
        write(f"out/{name}", text)
    assert words in refusal("out")


class DenseVector:
    def __init__(self, values):
        self.values = values

    def toArray(self):
        return self.values


@pytest.mark.parametrize(
    "cell",
    [
        DenseVector,
        lambda row: dict(zip(ANIMALS.tolist(), row.tolist(), strict=True)),
        lambda row: str(dict(zip(ANIMALS.tolist(), row.tolist(), strict=True))),
        lambda row: [{"label": ANIMALS[at], "prob": row[at]} for at in np.argsort(-row)],
    ],
)
def test_scores_within_a_cell(cell, read):
    columns = {"label": ANIMALS[Y3], "prediction": ANIMALS[P3.argmax(1)]}
    frame = pd.DataFrame(columns | {"probability": [cell(row) for row in P3]})
    assert figures(read(frame)) == [right(P3.argmax(1), P3, Y3)]


def test_a_trainers_output_holds_logits(read):
    output = namedtuple("PredictionOutput", "predictions label_ids metrics")(LOGITS, Y3, {})
    for data in (output, {"predictions": LOGITS, "label_ids": Y3}):
        assert figures(read(data)) == [right(P3.argmax(1), P3, Y3)]


@pytest.mark.parametrize("labels_a_line", [1, 2])
def test_fasttext_whose_probabilities_pass_one(labels_a_line, read):
    sure = np.where(P.argmax() == ROW, 1, P)
    ranked = (sorted(zip((1 - p, p), WORDS, strict=True), reverse=True) for p in sure)
    lines = (
        " ".join(f"__label__{label} {p + 1e-5:.6g}" for p, label in row[:labels_a_line])
        for row in ranked
    )
    Path("a.txt").write_text("\n".join(lines))
    report = read("a.txt", labels=write("gold.txt", " / ".join(WORDS[Y])))
    assert figures(report) == [right(HARD, P)]
    assert notes(report)["score-type"]["details"]["type"] == "probability"


def test_datarobots_decimal_classes_beside_a_row_with_no_truth(read):
    columns = {"sick_1.0_PREDICTION": P, "sick_0.0_PREDICTION": 1 - P, "sick_PREDICTION": HARD}
    frame = pd.DataFrame(columns | {"sick": Y}).astype(str)
    frame.iloc[0] = "-"
    assert figures(read(frame)) == [right(HARD[1:], P[1:], Y[1:])]
