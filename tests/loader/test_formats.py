"""One table, saved in many ways, always gives the same evaluation."""

import csv
import gzip
import io
import json
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import feather

from tests.support import calibrated, model, refusal, run, saved_report, write


def table(labels=("0", "1"), rows=80, seed=0):
    truth, scores = calibrated(seed, rows, base_rate=0.3, separation=1.5)
    scores = scores.round(4).clip(0.0001, 0.9999)
    names = np.array(labels)
    return pd.DataFrame(
        {"truth": names[truth], "pred": names[1 * (scores >= 0.5)], "score": scores}
    )


def reference(frame, read_model):
    return read_model(y_true=frame["truth"], y_pred=frame["pred"], y_score=frame["score"])[
        "metrics"
    ]


LABELS = {
    ("0", "1"): [str, "{}.0".format, "tensor({})".format, lambda v: ("FALSE", "TRUE")[int(v)]],
    ("ok", "fraudé"): [str, str.upper, str.title, " {} ".format],
    ("정상", "사기"): [str, "{} ".format, lambda v: unicodedata.normalize("NFD", v)],
}
NUMBERS = [
    str,
    "{:.3e}".format,
    lambda v: str(v).replace(".", ","),
    lambda v: f"{100 * v:.2f}%",
    lambda v: f"{100 * v:.2f} %".replace(".", ","),
    "tensor({:.4f})".format,
    " {} ".format,
]


@given(st.data())
def test_any_dialect_of_text(read_model, data):
    def pick(*choices):
        return data.draw(st.sampled_from(choices))

    labels = pick(*LABELS)
    frame = table(labels, pick(12, 80, 400), seed=1)
    spellings, number = [pick(*LABELS[labels]) for _ in range(2)], pick(*NUMBERS)
    heading = pick(("truth", "pred", "score"), (" Actual", "PREDICTED ", "Probability"))
    rows = [list(heading)] + [
        [spellings[i % 2](truth), spellings[0](pred), number(score)]
        for i, (truth, pred, score) in enumerate(frame.itertuples(index=False))
    ]
    if pick(False, True):
        rows = [[str(i - 1) if i else "", *row] for i, row in enumerate(rows)]
    if pick(False, True):
        rows = [[*row, 'a "long",\ntext; here' if i else "comment"] for i, row in enumerate(rows)]
    trailing = pick(None, 0, 1)
    rows = [row + [""] * (trailing is not None and i >= trailing) for i, row in enumerate(rows)]
    for position in pick((), (5,), (1, 7, len(rows))):
        rows.insert(position, pick([], [""] * len(rows[0])))
    rows = pick([], [["Results of run 7"], []], [["Results", *[""] * 2]]) + rows
    text = io.StringIO(newline="")
    dialect = {"delimiter": pick(*",;\t|"), "lineterminator": pick("\n", "\r\n", "\r", "\r\r\n")}
    quoting = (
        csv.QUOTE_ALL
        if dialect["lineterminator"] == "\r"
        else pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    )
    csv.writer(text, quoting=quoting, **dialect).writerows(rows)
    encoding = pick(
        "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp949" if "사기" in labels else "cp1252"
    )
    content = text.getvalue()
    content = (content if "utf" in encoding else unicodedata.normalize("NFC", content)).encode(
        encoding
    )
    path = Path(pick("a.csv", "a.txt", "a.csv.gz"))
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)

    assert read_model(path)["metrics"] == reference(frame, read_model)


SAVERS = {
    "a.parquet": lambda frame, path: frame.to_parquet(path),
    "a.arrow": lambda frame, path: feather.write_feather(frame, path),
    "a.xlsx": lambda frame, path: frame.to_excel(path, startrow=2, startcol=1),
    "a.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "a.npz": lambda frame, path: np.savez(path, **{k: np.array(list(v)) for k, v in frame.items()}),
    "lists.json": lambda frame, path: Path(path).write_text(json.dumps(frame.to_dict("list"))),
    "spaces.txt": lambda frame, path: Path(path).write_text(frame.to_string(index=False)),
    "r.tsv": lambda frame, path: frame.to_csv(path, sep="\t", index_label=False),
    **{
        f"{orient}.json": lambda frame, path, orient=orient: frame.to_json(
            path, orient=orient, indent=1
        )
        for orient in ("records", "columns", "index", "split", "table")
    },
}


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("ok", "fraud")])
def test_any_format(name, labels, read_model):
    frame = table(labels)
    SAVERS[name](frame, name)
    assert read_model(name)["metrics"] == reference(frame, read_model)


class Tensor:
    """What the loader needs of a framework's tensor."""

    def __init__(self, values):
        self._values = np.asarray(values)

    def numpy(self):
        return self._values

    def is_floating_point(self):
        return self._values.dtype.kind == "f"

    def detach(self):
        return self

    cpu = double = detach


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        pa.Table.from_pandas,
        lambda frame: frame.astype({"truth": "category", "pred": "Int64"}),
        lambda frame: frame.sample(frac=1, random_state=0),
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.to_dict("records"),
    ],
)
def test_any_frame(convert, read_model):
    frame = table((0, 1))
    assert (
        read_model(convert(frame))["metrics"]["roc_auc"] == reference(frame, read_model)["roc_auc"]
    )


@pytest.mark.parametrize("convert", [list, tuple, np.array, pl.Series, pa.array, Tensor])
def test_any_array(convert, read_model):
    frame = table((0, 1))
    truth, scores = (convert(frame[key].tolist()) for key in ("truth", "score"))
    assert read_model(y_true=truth, y_score=scores)["metrics"] == reference(frame, read_model)


def test_numpy_files_beside_each_other(read_model):
    frame = table((0, 1))
    np.save("truth.npy", frame["truth"])
    np.save("scores.npy", np.column_stack([1 - frame["score"], frame["score"]]))
    assert read_model("scores.npy", labels="truth.npy")["metrics"] == reference(frame, read_model)


def test_standard_input():
    frame = table()
    assert run("report - -f json", stdin=frame.to_csv()).exit_code == 0
    assert saved_report()["models"][0]["metrics"] == reference(frame, model)


def test_scores_are_parsed_to_the_last_digit():
    scores = np.random.default_rng(0).random(500)
    pd.DataFrame({"truth": np.arange(500) % 2, "score": scores}).to_csv("a.csv", index=False)
    for threshold in scores[:10]:
        outcomes = model("a.csv", threshold=threshold)["outcomes"]
        assert outcomes["caught"] + outcomes["false_alarms"] == (scores >= threshold).sum()


def test_a_class_and_a_spelling_that_come_late(read):
    rows = [f"0,0.{i:05}1" for i in range(6000)] + ["TRUE,90%", "truth,score", "1,0.8"]
    report = read(write("a.csv", " / ".join(["truth,score", *rows])))
    assert [item["count"] for item in report["data"]["classes"]] == [6000, 2]
    assert report["models"][0]["metrics"]["roc_auc"]["value"] == 1


def test_a_workbook_with_several_sheets_of_predictions_asks(read):
    with pd.ExcelWriter("a.xlsx") as book:
        table().to_excel(book, sheet_name="valid")
        table(rows=30).to_excel(book, sheet_name="test")
    assert "--sheet" in refusal("a.xlsx")
    assert read("a.xlsx", sheet="test")["data"]["rows"] == 30
