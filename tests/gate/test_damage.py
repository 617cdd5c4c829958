"""Whatever is damaged in a study or taken from it, the gate fails or names it."""

import re
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import special

import reportgen
from reportgen.render import gate_text
from tests.gate.studies import saved
from tests.support import slow

SEEDS = [*range(3), *map(slow, range(3, 120))]
ROWS, REGIONS = 600, ("east", "north", "west")


@dataclass
class Study:
    """Random in its classes, data sets, runs and rules, and in the way that its files are given."""

    random: np.random.Generator

    def __post_init__(self):
        self.classes = ["a", "b", "c"][: self.pick(2, 3)]
        self.datasets = self.pick(["test"], ["test", "external"], ["external", "test", "train"])
        self.runs = range(1, self.pick(2, 4))
        self.by_files, self.from_a_report = self.pick(True, False), self.pick(True, False)
        key, end = (
            "recall" if len(self.classes) == 2 else "accuracy",
            self.pick("", ".high", ".low"),
        )
        rules = self.pick(
            {"max_drop": [f"recall[*]{end}=0.2", f"{key}[region=*]{end}=0.2"]},
            {"require": ["recall[dataset=*,*]>=0.7", f"{key}[dataset=*,region=*]>=0.7"]},
        )
        self.options = rules | {"slice": "region"} | ({"positive": "b"} if key == "recall" else {})
        self.frame = pd.concat(
            map(self._rows, product(self.datasets, self.runs)), ignore_index=True
        )

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def _rows(self, place):
        (dataset, run), size = place, len(self.classes)
        truth = np.arange(ROWS) // 3 % size
        logits = 2.8 * (self.random.normal(size=(ROWS, size)) + 2.8 * np.eye(size)[truth])
        scores = special.softmax(logits, axis=1).T
        columns = {"id": [f"{dataset}{row}" for row in range(ROWS)], "split": dataset, "seed": run}
        columns |= {"y_true": np.take(self.classes, truth), "region": np.resize(REGIONS, ROWS)}
        return pd.DataFrame(
            columns | {f"p_{c}": own for c, own in zip(self.classes, scores, strict=True)}
        )

    def part(self):
        """A column and a value of it, among the rows that a gate judges."""
        held_out = [name for name in self.datasets if name != "train"]
        choices = [("y_true", self.classes), ("region", REGIONS)]
        choices += [("split", held_out)] * bool(held_out[1:]) + [("seed", self.runs)] * (
            len(self.runs) > 1
        )
        column, found = self.pick(*choices)
        return column, self.pick(*found)

    def gate(self, release):
        baseline = saved("old.csv", self.frame)
        if self.from_a_report:
            reading = {k: v for k, v in self.options.items() if k in ("slice", "positive")}
            baseline = reportgen.evaluate(baseline, **reading).save("report.json")
        given = {"data": saved("new.csv", release)}
        if self.by_files and self.datasets[1:]:
            parts = release.groupby("split")
            given = {
                "dataset": {n: saved(f"{n}.csv", own.drop(columns="split")) for n, own in parts}
            }
        return reportgen.evaluate(**given, baseline=baseline, **self.options)


@pytest.mark.parametrize("seed", SEEDS)
def test_an_unchanged_release_passes(seed):
    study = Study(np.random.default_rng(seed))
    report = study.gate(study.frame)
    assert report.passed and report.to_dict()["release"]["reason"] == "unchanged"


@pytest.mark.parametrize("seed", SEEDS)
def test_a_damaged_run_data_set_class_or_slice_fails(seed):
    study = Study(np.random.default_rng(seed))
    (column, value), release = study.part(), study.frame.copy()
    is_hit = release[column] == value
    if column in ("y_true", "region") and study.pick(True, False):  # only in the last held-out set
        is_hit &= release["split"] == study.datasets[:2][-1]
    scores = [f"p_{label}" for label in study.classes]
    release.loc[is_hit, scores] = np.roll(release.loc[is_hit, scores], 1, axis=1)
    assert not study.gate(release).passed


@pytest.mark.parametrize("seed", SEEDS)
def test_one_that_is_removed_is_refused_or_named(seed):
    study = Study(np.random.default_rng(seed))
    column, value = study.part()
    try:
        report = study.gate(study.frame[study.frame[column] != value])
    except reportgen.InputError as error:
        assert column in ("y_true", "region")  # the files no longer hold the same rows
        assert re.search("same rows|cannot be compared|no slice that is large enough", str(error))
        return
    skipped = [
        line
        for line in gate_text(report._evaluation).splitlines()
        if line.startswith(("SKIP", "WARN  runs"))
    ]
    name = {"split": f"‘{value}’", "region": f"region={value}", "y_true": f"for {value}"}.get(
        column
    )
    assert not report.passed or any((name or "runs") in line for line in skipped)
