"""
Every check on really trained models, sound and deliberately broken.
Run: python -m benchmarks.trained_findings
"""

import argparse
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from scipy import special
from sklearn.datasets import make_classification
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import reportgen
from benchmarks.advice import LEARNERS
from benchmarks.goals import Goals, Rate

MOST_WARNED = 0.1
TRAINING_ROWS, CALIBRATION_ROWS, TEST_ROWS = 8_000, 20_000, (3_000, 20_000)
KINDS = ("logistic", "forest", "boosting")
MIXES = ((0.97, 0.03), (0.9, 0.1), (0.6, 0.4), (0.5, 0.25, 0.15, 0.1))
# These say how much a model misses or falsely flags, which is as true of a sound one.
OF_ITS_ERRORS = {
    "accuracy-paradox",
    "weak-class",
    "never-predicted",
    "roc-optimistic",
    "threshold-too-strict",
    "threshold-too-lax",
}


@dataclass(frozen=True)
class Sample:
    """`scores` have a column for each class, and `columns` are the inputs and two of no account."""

    truth: np.ndarray
    scores: np.ndarray
    as_trained: np.ndarray
    columns: pd.DataFrame

    def result(self, *parts, **options):
        """At the recommended threshold, unless one is given. `parts` are among the `columns`."""
        frame, count = self.columns[list(parts)].assign(truth=self.truth), self.scores.shape[1]
        if count == 2:
            frame, options = (
                frame.assign(score=self.scores[:, 1]),
                {"threshold": "recommended"} | options,
            )
        else:
            frame = frame.assign(**{f"p_{at}": self.scores[:, at] for at in range(count)})
            options.pop("threshold", None)
        return reportgen.evaluate(data=frame, **options).to_dict()["models"][0]

    def sliced(self):
        return self.result("region", "month", slice="region", time="month")

    def searched(self):
        return self.result(*self.columns, discover=True)

    def redrawn(self):
        """With a truth that is drawn from its scores, so that it has no fault of its own."""
        luck = np.random.default_rng(0).random((len(self.truth), 1))
        return replace(self, truth=(luck > self.scores.cumsum(axis=1)[:, :-1]).sum(axis=1))

    def bent(self, power=1.0, odds=1.0):
        """With the log-odds multiplied, and the rarest class's odds too."""
        logits = power * np.log(self.scores.clip(1e-9))
        logits[:, -1] += np.log(odds)
        return replace(self, scores=special.softmax(logits, axis=1))

    def blind(self, random, rows):
        """Those rows get the scores of others, taken at random."""
        scores = self.scores.copy()
        scores[rows] = self.scores[random.integers(0, len(scores), np.count_nonzero(rows))]
        return replace(self, scores=scores)


def _calibrated(model, features, truth):
    """A function of its scores: isotonic for two classes, and for more a multinomial regression."""
    scores = model.predict_proba(features)
    if scores.shape[1] == 2:
        curve = IsotonicRegression(out_of_bounds="clip").fit(scores[:, 1], truth)
        return lambda own: np.column_stack([1 - (mended := curve.predict(own[:, 1])), mended])
    fit = LogisticRegression(max_iter=500).fit(np.log(scores + 0.003), truth)
    return lambda own: fit.predict_proba(np.log(own + 0.003))


def samples(kind, mix, separation, seed):
    """One model's, for each size. It is calibrated on rows of its own."""
    start, random = TRAINING_ROWS + CALIBRATION_ROWS, np.random.default_rng(seed)
    features, truth = make_classification(
        start + sum(TEST_ROWS),
        n_features=8,
        n_informative=6,
        n_redundant=0,
        n_classes=len(mix),
        n_clusters_per_class=1 if kind == "logistic" else 2,
        weights=list(mix),
        class_sep=separation,
        flip_y=0.005,
        random_state=seed,
    )
    model = LEARNERS[kind]().fit(features[:TRAINING_ROWS], truth[:TRAINING_ROWS])
    calibrated = _calibrated(model, features[TRAINING_ROWS:start], truth[TRAINING_ROWS:start])
    for rows in TEST_ROWS:
        own, start = slice(start, start + rows), start + rows
        columns = pd.DataFrame(features[own], columns=list("abcdefgh")).assign(
            region=random.choice(["east", "north", "south", "west"], rows),
            month=random.integers(1, 13, rows),
        )
        scores = model.predict_proba(features[own])
        yield Sample(truth[own], calibrated(scores), scores, columns)


SOUND = {
    "Calibrated": Sample.result,
    "Calibrated, with `--slice` and `--time`": Sample.sliced,
    "Calibrated in every region, with `--discover`": lambda s: s.redrawn().searched(),
    "Only overall, with `--discover`": Sample.searched,
    "As trained, at the default threshold": lambda s: replace(s, scores=s.as_trained).result(
        threshold=0.5
    ),
}


def _west(sample):
    return (sample.columns["region"] == "west").to_numpy()


def _corner(sample):
    return _west(sample) & (sample.columns["a"] > sample.columns["a"].median()).to_numpy()


def _wears_out(sample, random):
    return sample.blind(random, random.random(len(sample.truth)) < sample.columns["month"] / 20)


def _one_region_off(sample, _):
    scores = np.where(_west(sample)[:, None], sample.bent(odds=6).scores, sample.scores)
    return replace(sample, scores=scores).sliced()


# Each fault, the finding that should name it, and how it is planted.
FAULTS = {
    "Log-odds half as large again": ("miscalibrated", lambda s, _: s.bent(power=1.5).result()),
    "Log-odds twice as large": ("miscalibrated", lambda s, _: s.bent(power=2).result()),
    "Log-odds half as large": ("miscalibrated", lambda s, _: s.bent(power=0.5).result()),
    "The rare class weighted ten times": ("miscalibrated", lambda s, _: s.bent(odds=10).result()),
    "Its odds six times too high in one region": ("miscalibrated", _one_region_off),
    "Blind in one region of four": ("slice-gap", lambda s, r: s.blind(r, _west(s)).sliced()),
    "Blind in half of that region": (
        "weak-subgroup",
        lambda s, r: s.blind(r, _corner(s)).searched(),
    ),
    "Blind to 60% of rows by the last month": ("decay", lambda s, r: _wears_out(s, r).sliced()),
    "Rows out of order": ("no-skill", lambda s, r: s.blind(r, s.truth >= 0).result()),
    "Scores reversed": ("scores-inverted", lambda s, _: s.bent(power=-1).result(threshold=0.5)),
}


def _codes(result, key="findings"):
    return {item["code"] for item in result.get(key, ())}


def _names_the_fault(result, code):
    """A search must put the broken region first, and not just any group."""
    if code != "weak-subgroup" or code not in _codes(result):
        return code in _codes(result)
    return result["weak_groups"][0]["where"].get("region") == "west"


def outcomes(scenario):
    """A row for each size and each case."""
    warnings.simplefilter("ignore")
    found, random = [], np.random.default_rng(scenario[-1])
    with threadpool_limits(1):
        for sample in samples(*scenario):
            about = {"model": str(scenario), "rows": len(sample.truth)}
            for name, evaluate in SOUND.items():
                codes = _codes(evaluate(sample)) - OF_ITS_ERRORS
                found.append(about | {"case": name, "warned": bool(codes), "codes": sorted(codes)})
            for name, (code, evaluate) in FAULTS.items():
                result = evaluate(sample, random)
                warned = _names_the_fault(result, code)
                told = warned or code in _codes(result, "remarks")
                found.append(about | {"case": name, "warned": warned, "told": told})
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[11, 12, 13])
    parser.add_argument("--csv", help="Also write every outcome to this file.")
    arguments = parser.parse_args()
    scenarios = list(product(KINDS, MIXES, (0.7, 1.3), arguments.seeds))
    with ProcessPoolExecutor() as pool:
        table = pd.DataFrame([row for own in pool.map(outcomes, scenarios) for row in own])
    if arguments.csv:
        table.to_csv(arguments.csv, index=False)
    shares = {key: Rate.of(own["warned"]) for key, own in table.groupby(["case", "rows"])}
    sizes = " | ".join(f"{rows:,} rows" for rows in TEST_ROWS)

    def cells(name):
        return " | ".join(str(shares[name, rows]) for rows in TEST_ROWS)

    print(f"{len(scenarios)} models.\n")
    print(f"| A sound model | {sizes} | Of all reports |\n|---|--:|--:|---|")
    for name in SOUND:
        own = table.loc[table["case"] == name, "codes"]
        counts = own.explode().value_counts().items()
        named = ", ".join(f"`{code}` {Rate.counted(count, len(own))}" for code, count in counts)
        print(f"| {name} | {cells(name)} | {named or 'None'} |")
    print(f"\n| The fault | Finding | {sizes} | With remarks |\n|---|---|--:|--:|--:|")
    for name, (code, _) in FAULTS.items():
        told = Rate.of(table.loc[table["case"] == name, "told"])
        print(f"| {name} | `{code}` | {cells(name)} | {told} |")
    goals = Goals()
    for (name, rows), share in shares.items():
        if name.startswith("Calibrated"):
            goals.at_most(MOST_WARNED, share, f"{name}, {rows:,} rows")
    return goals.report()


if __name__ == "__main__":
    sys.exit(main())
