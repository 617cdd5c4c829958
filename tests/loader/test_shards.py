"""Folders that warehouses and Hugging Face write one table to."""

from pathlib import Path

import pandas as pd
import pytest

from reportgen import InputError, build_zoo
from reportgen.inputs.settings import Settings
from reportgen.loader.formats.parts import sha256_of_parts
from reportgen.zoo import discovery
from tests.support import refusal, saved_report, values, write

# Together they are right on 5 rows of 8.
FIRST = pd.DataFrame({"y_true": [1, 1, 0, 0], "y_pred": [1, 1, 0, 0]})
SECOND = pd.DataFrame({"y_true": [1, 0, 1, 0], "y_pred": [1, 1, 0, 1]})
QUERY = "01b2c3d4-0000-5e6f-0000-00012345abcd"
EXPORTS = [
    "000000000000.parquet 000000000001.parquet",
    "scores-000000000000.csv.gz scores-000000000001.csv.gz",
    "000000000000 000000000001",
    "data_0_0_0.snappy.parquet data_0_1_0.snappy.parquet",
    "data_0_0_0.csv.gz data_1_7_0.csv.gz",
    "scores_0_0_0.snappy.parquet scores_0_0_1.snappy.parquet",
    f"data_{QUERY}_013_1_0.csv.gz data_{QUERY}_013_2_0.csv.gz",
    "0000_part_00.parquet 0003_part_00.parquet",
    "venue_0000_part_00 venue_0001_part_00",
    "test-00000-of-00002.parquet test-00001-of-00002.parquet",
    "test-00000-of-00002-9a1f03c2.parquet test-00001-of-00002-77be10aa.parquet",
    "shard-00001-of-00002.csv shard-00002-of-00002.csv",
]


def export(names, folder="out", frames=(FIRST, SECOND) * 3):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, frame in zip(names.split(), frames, strict=False):
        save = frame.to_parquet if name.endswith("parquet") else frame.to_csv
        save(Path(folder, name), index=False)
    return folder


@pytest.mark.parametrize("names", EXPORTS)
def test_shards_are_one_table(names, read):
    for beside in ("venue_manifest", "README.md", "state.json", "dataset_info.json"):
        write(f"out/{beside}", "{}")
    report = read(export(names))
    assert [values(model)["accuracy"] for model in report["models"]] == [5 / 8]


@pytest.mark.parametrize("own", [{}, {"split": "all"}])
def test_splits_are_data_sets(own, read):
    names = "test-00000-of-00002.csv test-00001-of-00002.csv train-00000-of-00001.csv"
    report = read(export(names, frames=[f.assign(**own) for f in (FIRST, SECOND, FIRST)]))
    found = [
        (item["data"]["name"], values(item["models"][0])["accuracy"])
        for item in (report, *report["other_datasets"])
    ]
    assert found == [("test", 5 / 8), ("train", 1)]


@pytest.mark.parametrize(
    ("names", "words"),
    [
        ("test-00000-of-00003.csv test-00002-of-00003.csv", "1 of the 3 parts of 'test'"),
        ("test-00001-of-00002.csv", "starting with number 0"),
        ("test-00000-of-00001.csv train-00000-of-00002.csv", "parts of 'train'"),
        ("000000000000.csv 000000000002.csv", "starting with number 1"),
        ("test-00000-of-00001.csv test-00001-of-00002.csv", "more than one export"),
        ("test-00000-of-00001-aa.csv test-00000-of-00001-bb.csv", "more than one export"),
        ("bert-00000-of-00001.csv gpt-00000-of-00001.csv", "several tables: 'bert', 'gpt'"),
        ("test_bert-00000-of-00001.csv test_gpt-00000-of-00001.csv", "several tables"),
        ("lr_000000000000.csv rf_000000000000.csv", "several tables"),
        ("lr_0000_part_00 rf_0000_part_00", "several tables"),
        ("boost_0_1_0.csv boost_0_2_0.csv", "if each is a model"),
        ("data_2026_1_30.csv data_2026_1_31.csv", "if each is a model"),
        ("run_202601301200.csv run_202601311200.csv", "if each is a model"),
        ("000000000000.csv forest.csv", "if each is a model"),
    ],
)
def test_what_is_not_one_whole_table_is_refused(names, words):
    assert words in refusal(export(names))


def test_a_folder_of_such_folders_names_them():
    export(EXPORTS[0], "saved/train"), export(EXPORTS[0], "saved/test")
    assert "'saved/test', 'saved/train'" in refusal("saved")


def test_the_digest_is_the_reports_and_follows_the_rows(read):
    export("0000_part_00 0001_part_00 0002_part_00", frames=[FIRST, SECOND, FIRST[:0]])
    stated = read("out")["data"]["inputs"][0]["sha256"]
    assert sha256_of_parts(Path("out")) == stated
    assert sha256_of_parts(Path(export("0002_part_00"))) != stated


def test_a_zoo_finds_a_model_in_each_folder_of_shards():
    for at, names in enumerate(EXPORTS):
        export(names, f"zoo/{at:02}")
    export("test-00000-of-00002.csv", "zoo/cut")
    entries = discovery.discover(Path("zoo"), Settings(), pytest.fail)
    expected = [[str(folder)] for folder in sorted(Path("zoo").iterdir())]
    assert [[file.source for file in entry.files] for entry in entries] == expected


def test_a_zoo_does_not_rank_shards():
    with pytest.raises(InputError, match="one part of a table, and no model"):
        discovery.discover(Path(export(EXPORTS[0])), Settings(), pytest.fail)


def test_a_zoo_still_ranks_numbered_and_dated_files():
    folder = Path(export("data_1.csv data_2.csv 260131_1.csv 260131_2.csv"))
    assert len(discovery.discover(folder, Settings(), pytest.fail)) == 4


@pytest.mark.filterwarnings("ignore:.*lacks 1 of the 2 parts")
def test_a_zoo_of_shards_is_ranked_and_redone_when_one_changes(without_workers):
    def accuracies():
        build_zoo("zoo", output="site", format="json")
        found = Path("site").glob("models/*/report.json")
        return {
            p.parent.name: values(saved_report(p.parent)["models"][0])["accuracy"] for p in found
        }

    export(EXPORTS[0], "zoo/a"), export(EXPORTS[3], "zoo/b")
    export("test-00000-of-00002.csv", "zoo/cut")
    assert accuracies() == {"a": 5 / 8, "b": 5 / 8}
    export(EXPORTS[0], "zoo/a", [FIRST, SECOND.assign(y_pred=SECOND["y_true"])])
    assert accuracies() == {"a": 1, "b": 5 / 8}
