"""The search on planted subgroups, and on noise: python -m benchmarks.subgroups"""

import sys
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy import special
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier

import reportgen
from benchmarks.goals import Goals, Rate, table_row
from benchmarks.simulate import over_scenarios

MOST_FALSE, LEAST_FOUND = 0.05, 0.8
LEVELS = (2, 3, 4, 5, 6, 8, 10)
RECALL, WEAK_RECALL, ALARM_RATE, BASE_RATE = 0.8, 0.4, 0.02, 0.05


def columns(random, rows, correlation=0.0):
    """Seven of categories and five of numbers. `c3` has five values."""
    shared = random.normal(size=(rows, 1))
    normal = correlation**0.5 * shared + (1 - correlation) ** 0.5 * random.normal(size=(rows, 12))
    shares = pd.DataFrame(normal).rank(pct=True).to_numpy() - 0.5 / rows
    names = np.array(list("abcdefghij"))
    frame = {f"c{at}": names[(shares[:, at] * n).astype(int)] for at, n in enumerate(LEVELS)}
    return pd.DataFrame(frame | {f"x{at}": 100 * np.exp(normal[:, 7 + at]) for at in range(5)})


def planted(frame, top=0.2):
    return ((frame["c3"] == "c") & (frame["x0"] >= frame["x0"].quantile(1 - top))).to_numpy()


def plain(random, is_planted, rows=20_000, top=0.2, correlation=0.0, design=None):
    """The options of `evaluate`, and the rows of the planted group."""
    size = 4 if design == "group" else 1
    units = np.arange(rows) // size
    frame = columns(random, rows // size, correlation).iloc[units].reset_index(drop=True)
    inside, base_rate = planted(frame, top), BASE_RATE
    if design == "base-rate":
        base_rate = np.where(frame["c1"] == "a", 0.15, 0.02) * np.where(frame["x1"] > 200, 2, 1)
    truth = random.random(rows // size)[units] < base_rate
    # Half of a group's rows share their luck.
    luck = np.where(
        random.random(rows) < 0.5, random.random(rows // size)[units], random.random(rows)
    )
    flagged = luck < np.where(truth, np.where(inside & is_planted, WEAK_RECALL, RECALL), ALARM_RATE)
    extra = {"group": units, "weight": random.lognormal(0, 0.7, rows)}
    if design in extra:
        frame[design] = extra[design]
    options = {"data": frame.assign(truth=truth, pred=flagged)}
    return options | ({design: design} if design in extra else {}), inside


@cache
def trained_scores():
    features, truth = make_classification(60_000, weights=[0.9], flip_y=0.02, random_state=0)
    model = HistGradientBoostingClassifier(random_state=0).fit(features[:10_000], truth[:10_000])
    return truth[10_000:] == 1, model.predict_proba(features[10_000:])[:, 1]


def trained(random, is_planted, rows=20_000):
    """A trained model's scores. In the group, half of the positives get a negative's."""
    truth, scores = trained_scores()
    chosen, frame = random.integers(0, len(truth), rows), columns(random, rows, correlation=0.3)
    inside, own = planted(frame), scores[chosen]
    spoilt = inside & is_planted & truth[chosen] & (random.random(rows) < 0.5)
    own[spoilt] = random.choice(scores[~truth], spoilt.sum())
    return {"data": frame.assign(truth=truth[chosen], score=own)}, inside


def own_inputs(random, is_planted, rows=20_000):
    """The scores are the true chances, but for a region in which the inputs matter far less."""
    frame = pd.DataFrame(random.normal(size=(rows, 6)), columns=list("abcdef"))
    margin, inside = frame.to_numpy() @ [2.2, 1.5, 1, 0, 0, 0] - 3, (frame["e"] > 1).to_numpy()
    real = np.where(inside & is_planted, 0.2 * margin - 1.6, margin)
    truth = random.random(rows) < special.expit(real)
    return {"data": frame.assign(truth=truth, score=special.expit(margin))}, inside


def five_classes(random, is_planted, rows=20_000):
    frame = columns(random, rows)
    inside, truth = planted(frame), random.choice(5, rows, p=[0.5, 0.2, 0.15, 0.1, 0.05])
    recall = np.where(inside & is_planted & (truth == 3), WEAK_RECALL, RECALL)
    pred = np.where(random.random(rows) < recall, truth, (truth + random.integers(1, 5, rows)) % 5)
    return {"data": frame.assign(truth=truth, pred=pred)}, inside


def release(random, is_planted, churn=0.1, rows=20_000):
    """A release draws some rows' luck again: `churn` of the group's, and a tenth elsewhere."""
    options, inside = plain(random, False, rows)
    old = options["data"]
    redrawn = random.random(rows) < np.where(inside, churn, 0.1)
    flagged = random.random(rows) < np.where(old["truth"], RECALL, ALARM_RATE)
    broken = inside & is_planted & old["truth"] & (random.random(rows) < 0.5)
    new = old.assign(pred=np.where(redrawn, flagged, old["pred"]) & ~broken)
    return {"data": new, "baseline": old}, inside


SCENARIOS = {
    "The plain case": plain,
    "Columns that correlate at 0.6": partial(plain, correlation=0.6, top=0.3),
    "A base rate that differs between the rows": partial(plain, design="base-rate"),
    "A cut at the top 27%, off any bin's edge": partial(plain, top=0.27),
    "2,000 rows, where the group is a whole category": partial(plain, rows=2_000, top=1),
    "Weighted, 40,000 rows": partial(plain, rows=40_000, design="weight"),
    "In groups of 4, 60,000 rows": partial(plain, rows=60_000, design="group"),
    "A trained model's scores": trained,
    "Exact chances from the columns, but for one region": own_inputs,
    "2,000 rows of those": partial(own_inputs, rows=2_000),
    "Five classes": five_classes,
    "Rows that a release broke": release,
    "The same, where the group's answers change five times as often": partial(release, churn=0.5),
}
WITH_A_GOAL = ("The plain case", "Exact chances from the columns, but for one region")


def _meeting(frame, conditions):
    inside = np.ones(len(frame), dtype=bool)
    for item in conditions:
        values = frame[item["column"]]
        if item["value"] is not None:
            inside &= (values == item["value"]).to_numpy()
        else:
            inside &= values.between(
                -np.inf if item["low"] is None else item["low"],
                np.inf if item["high"] is None else item["high"],
                "left",
            ).to_numpy()
    return inside


def _groups(options):
    report = reportgen.evaluate(**options, discover=True).to_dict()
    if "baseline" in options:
        return [change for change in report["churn"][0]["changes"] if change["conditions"]]
    return [item for item in report["models"][0]["weak_groups"] if not item.get("expected")]


def rates(name, draws):
    """Found means that the first group overlaps the planted one by a Jaccard index of 0.5."""
    random, false, found = np.random.default_rng(list(name.encode())), 0, 0
    for _ in range(draws):
        false += bool(_groups(SCENARIOS[name](random, False)[0]))
        options, inside = SCENARIOS[name](random, True)
        for group in _groups(options)[:1]:
            reported = _meeting(options["data"], group["conditions"])
            found += (reported & inside).sum() >= 0.5 * (reported | inside).sum()
    return Rate.counted(false, draws), Rate.counted(found, draws)


def main():
    measured = dict(zip(SCENARIOS, over_scenarios(rates, SCENARIOS, __doc__), strict=True))
    print("| Sample | Reports on noise | Finds the group |\n|---|--:|--:|")
    goals = Goals()
    for name, (false, found) in measured.items():
        print(table_row(name, false, found))
        goals.at_most(MOST_FALSE, false, f"{name}, on noise")
        if name in WITH_A_GOAL:
            goals.at_least(LEAST_FOUND, found, f"{name}, found")
    return goals.report()


if __name__ == "__main__":
    sys.exit(main())
