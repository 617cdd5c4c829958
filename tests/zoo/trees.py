"""Zoos of data sets and seeds, for the tests to read."""

import json
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special
from sklearn.metrics import average_precision_score

import reportgen

PATTERN = "{model}/{dataset}_seed{run}.csv"
DATASETS = {"test": (500, 0.2), "external": (400, 0.08), "night": (300, 0.3), "train": (300, 0.2)}
SKILLS = {"good": 2.4, "twin": 2.4, "poor": 0.6}


def _random(*names):
    return np.random.default_rng(zlib.crc32(repr(names).encode()))


def rows(model, dataset, seed, skill=None):
    (count, base_rate), random = DATASETS[dataset], _random(dataset)
    truth, shared = (random.random(count) < base_rate).astype(int), random.normal(size=count)
    noise = shared + 0.4 * _random(model, dataset, seed).normal(size=count)
    scores = special.expit(noise + (skill or SKILLS[model]) * truth - 2)
    ids = [f"{dataset}{row}" for row in range(count)]
    frame = pd.DataFrame({"id": ids, "truth": truth, "score": scores.round(6)})
    return frame.sample(frac=1, random_state=seed)


def area(model, dataset, seeds=(1, 2, 3)):
    frames = (rows(model, dataset, seed) for seed in seeds)
    return np.mean([average_precision_score(frame["truth"], frame["score"]) for frame in frames])


def save(frame, name):
    Path("zoo", name).parent.mkdir(parents=True, exist_ok=True)
    frame.to_csv(Path("zoo", name), index=False)


def plant(pattern=PATTERN, models=SKILLS, datasets=("test", "external"), seeds=(1, 2, 3)):
    for model in models:
        for dataset in datasets:
            for seed in seeds:
                save(
                    rows(model, dataset, seed),
                    pattern.format(model=model, dataset=dataset, run=seed),
                )


def stacked(model, datasets=("test", "external"), seeds=(1, 2, 3), names=("split", "seed")):
    parts = (
        rows(model, dataset, seed).assign(**dict(zip(names, (dataset, seed), strict=True)))
        for dataset in datasets
        for seed in seeds
    )
    return pd.concat(parts)


def build(**options):
    return reportgen.build_zoo("zoo", format="json", **options)


def saved():
    return json.loads(Path("report/zoo.json").read_text("utf-8"))


def by_name(models):
    return {model["name"]: model for model in models}


def datasets_of(board):
    return {own["groups"][0]["dataset"]: own for own in (board, *board["other_datasets"])}
