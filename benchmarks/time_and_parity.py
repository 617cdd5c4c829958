"""Decay, slices' rankings and parity's intervals: python -m benchmarks.time_and_parity"""

import sys
from functools import partial

import numpy as np
from scipy import special

import reportgen
from benchmarks.goals import Goals, Rate, table_row
from benchmarks.simulate import over_scenarios
from benchmarks.subgroups import trained_scores

MOST_FALSE, LEAST_FOUND, LEAST_COVERAGE = 0.05, 0.9, 0.92
MONTHS, CUT = 12, 2.05  # the threshold flags 2% of the negatives


def year(random, is_faulty, positives=40, fall=(0.72, 0.29), shape="line", design=None):
    """Negatives score N(0, 1). The positives' scores sink, so that their recall falls."""
    rows, size = MONTHS * positives * 20, 4 if design in ("group", "returning") else 1
    units = np.arange(rows) // size
    month = random.integers(0, MONTHS, rows // size)[units]
    if design == "returning":  # a customer comes back for a few months
        month = (month + random.integers(0, 3, rows)) % MONTHS
    worn = is_faulty * (month / (MONTHS - 1) if shape == "line" else month == MONTHS - 1)
    base_rate = 0.02 + 0.06 * month / (MONTHS - 1) if design == "base-rate" else 0.05
    truth = random.random(rows // size)[units] < base_rate
    noise = (random.normal(size=rows // size)[units] + random.normal(size=rows)) / 2**0.5
    scores = noise + truth * (CUT + special.ndtri(fall[0] + (fall[1] - fall[0]) * worn))
    options = {"y_true": truth, "y_score": scores, "threshold": CUT, "time": month}
    if design == "weight":
        return options | {"weight": random.lognormal(0, 0.7, rows)}
    return options | ({"group": units} if size > 1 else {})


def trained_year(random, is_faulty, rows=4_800):
    """By the last month, 60% of the positives get a negative's score."""
    truth, scores = trained_scores()
    chosen, month = random.integers(0, len(truth), rows), random.integers(0, MONTHS, rows)
    own = scores[chosen]
    spoilt = truth[chosen] & (random.random(rows) < is_faulty * 0.6 * month / (MONTHS - 1))
    own[spoilt] = random.choice(scores[~truth], spoilt.sum())
    return {"y_true": truth[chosen], "y_score": own, "time": month}


def many_classes(random, is_faulty, rows=3_000):
    """The harder half of 40 classes grows more common, which lowers accuracy by itself."""
    month = random.integers(0, MONTHS, rows)
    is_hard = random.random(rows) < 0.2 + 0.05 * month
    truth = random.integers(0, 20, rows) + 20 * is_hard
    right = random.random(rows) < np.where(is_hard, 0.6, 0.9) - is_faulty * 0.012 * month
    return {"y_true": truth, "y_pred": np.where(right, truth, (truth + 1) % 40), "time": month}


def dated(random, months=12, season=0.0, fall=0.0, scatter=0.0, known=(), positives=400):
    """
    Recall is 70%, moved by a yearly `season` that starts in any month, a steady `fall` and each
    month's own `scatter`. Of the last months' positives, only the shares that are `known` are.
    """
    month, phase = np.repeat(np.arange(months), positives * 10), random.random()
    recall = 0.7 + season * np.sin(2 * np.pi * (month / 12 + phase)) - fall * month / (months - 1)
    recall += scatter * random.normal(size=months)[month]
    truth = random.random(len(month)) < 0.1
    scores = random.normal(size=len(month)) + truth * (CUT + special.ndtri(recall))
    truth &= random.random(len(month)) < np.append(np.ones(months - len(known)), known)[month]
    time = np.datetime64("2025-01") + month
    return {"y_true": truth, "y_score": scores, "threshold": CUT, "time": time.astype("M8[D]")}


def ranked_slices(random, is_faulty, rows=2_000, design=None):
    """One of four slices has a ROC-AUC of 0.53, against 0.78. Their base rates differ."""
    units = np.arange(rows) // (4 if design == "group" else 1)
    part, luck = random.integers(0, 4, rows)[units], random.random(rows)[units]
    truth = luck < 0.05 + 0.04 * (3 - part)
    lead = 2**0.5 * special.ndtri(np.where(is_faulty & (part == 1), 0.53, 0.78))
    noise = (random.normal(size=rows)[units] + random.normal(size=rows)) / 2**0.5
    extra = {"group": units, "weight": random.lognormal(0, 0.7, rows)}
    options = {"y_true": truth, "y_score": noise + lead * truth - part, "slice": {"part": part}}
    return options | ({design: extra[design]} if design else {})


FINDINGS = {
    ("decay", "Recall falls from 72% to 29%, at 40 positives a month"): year,
    ("decay", "The same at 10 a month"): partial(year, positives=10),
    ("decay", "The same, all in the last month"): partial(year, shape="step"),
    ("decay", "Recall falls from 72% to 55%"): partial(year, fall=(0.72, 0.55)),
    ("decay", "Recall falls from 97% to 80%"): partial(year, fall=(0.97, 0.8)),
    ("decay", "72% to 29%, while the base rate rises from 2% to 8%"): partial(
        year, design="base-rate"
    ),
    ("decay", "72% to 29%, weighted"): partial(year, design="weight"),
    ("decay", "72% to 29%, in groups of 4"): partial(year, design="group"),
    ("decay", "72% to 29%, in groups that span months"): partial(year, design="returning"),
    ("decay", "A trained model loses 60% of its catches"): trained_year,
    ("decay", "40 classes lose 13 points, while their mix changes"): many_classes,
    ("slice-ranking", "ROC-AUC 0.53 against 0.78, with 65 positives"): ranked_slices,
    ("slice-ranking", "The same, weighted"): partial(ranked_slices, design="weight"),
    ("slice-ranking", "The same in groups of 4, with 260"): partial(
        ranked_slices, rows=8_000, design="group"
    ),
}
SEASONS = {
    "A season of ±15 points, over 12 months": partial(dated, season=0.15),
    "The same over 24 months": partial(dated, season=0.15, months=24),
    "Months that scatter by 5 points": partial(dated, scatter=0.05),
    "The last three months' positives are 90%, 70% and 40% known": partial(
        dated, known=(0.9, 0.7, 0.4)
    ),
    "A real fall of 9 points, 1,000 positives a month": partial(dated, fall=0.09, positives=1_000),
    "A real fall of 30 points": partial(dated, fall=0.3),
    "The same, over 24 months and under that season": partial(
        dated, fall=0.3, season=0.15, months=24
    ),
}
# Each group's rows, and how many times as often as the first it is flagged, in either class.
PARITIES = {
    "Two equal groups of 200": ((200, 200), (1, 1), None),
    "Two groups of 500, at 0.59": ((500, 500), (1, 0.59), None),
    "2,000 rows and 30, at 0.59": ((2_000, 30), (1, 0.59), None),
    "Ten equal groups of 50": ((50,) * 10, (1,) * 10, None),
    "Ten groups of 100, one at 0.59": ((100,) * 10, (1,) * 9 + (0.59,), None),
    "Three groups of 500, weighted": ((500,) * 3, (1, 0.8, 0.59), "weight"),
    "Three groups of 800, in groups of 4": ((800,) * 3, (1, 0.8, 0.59), "group"),
}


def finding_rates(key, draws):
    """The false-alarm rate and the power."""
    random = np.random.default_rng(list(str(key).encode()))

    def fires(is_faulty):
        (model,) = reportgen.evaluate(**FINDINGS[key](random, is_faulty)).to_dict()["models"]
        return model["checks"][key[0]] == "found"

    return [Rate.of([fires(is_faulty) for _ in range(draws)]) for is_faulty in (False, True)]


def decay_rates(name, draws):
    """How often there is a finding, a critical one, and one that names late labels."""
    random, counts = np.random.default_rng(list(name.encode())), np.zeros(3)
    for _ in range(draws):
        (model,) = reportgen.evaluate(**SEASONS[name](random)).to_dict()["models"]
        for item in (item for item in model["findings"] if item["code"] == "decay"):
            counts += [1, item["severity"] == "critical", item["figures"].get("may_lack_labels", 0)]
    return [Rate.counted(count, draws) for count in counts]


def parity_coverage(name, draws):
    """Of the demographic-parity ratio, the equalised-odds gap and the last group's own ratio."""
    (sizes, factors, design), random = PARITIES[name], np.random.default_rng(list(name.encode()))
    group, recall, held = np.repeat(np.arange(len(sizes)), sizes), 0.8, np.zeros(3)
    units = np.arange(len(group)) // (4 if design == "group" else 1)
    for _ in range(draws):
        truth, luck = random.random(len(group))[units] < 0.4, random.random(len(group))[units]
        flagged = luck < np.where(truth, recall, 0.2) * np.array(factors)[group]
        extra = {"group": units, "weight": random.lognormal(0, 0.7, len(group))}
        report = reportgen.evaluate(
            y_true=truth,
            y_pred=flagged,
            sensitive={"group of people=0": group},
            **({design: extra[design]} if design else {}),
        )
        (parity,) = report.to_dict()["models"][0]["parity"]
        cases = (
            (parity["metrics"]["demographic_parity_ratio"], min(factors)),
            (parity["metrics"]["equalised_odds_gap"], recall * (1 - min(factors))),
            (parity["groups"][-1]["ratios"]["selection_rate"], factors[-1]),
        )
        held += [found["low"] <= true <= found["high"] for found, true in cases]
    return [Rate.counted(count, draws) for count in held]


def _measure(key, draws):
    if key in SEASONS:
        return decay_rates(key, max(1, draws // 4))
    return finding_rates(key, draws) if key in FINDINGS else parity_coverage(key, draws)


def main():
    keys = [*FINDINGS, *SEASONS, *PARITIES]
    measured = dict(zip(keys, over_scenarios(_measure, keys, __doc__), strict=True))
    print("| Finding | The fault | False | Power |\n|---|---|--:|--:|")
    goals = Goals()
    for code, name in FINDINGS:
        false, found = measured[code, name]
        print(table_row(f"`{code}`", name, false, found))
        goals.at_most(MOST_FALSE, false, f"{name}, false")
    goals.at_least(LEAST_FOUND, measured[keys[0]][1], f"{keys[0][1]}, found")
    print("\n| What happens | `decay` | Critical | Late labels named |\n|---|--:|--:|--:|")
    for name in SEASONS:
        print(table_row(name, *measured[name]))
    print("\n| Groups | Parity ratio | Odds gap | One group's ratio |\n|---|--:|--:|--:|")
    for name in PARITIES:
        print(table_row(name, *measured[name]))
        goals.at_least(LEAST_COVERAGE, min(measured[name]), name, among=len(measured[name]))
    return goals.report()


if __name__ == "__main__":
    sys.exit(main())
