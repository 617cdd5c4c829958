"""How often findings fire without their fault, and with it: python -m benchmarks.false_findings"""

import sys
from collections import Counter
from functools import partial

import numpy as np
from scipy import special

import reportgen
from benchmarks.goals import Goals, Rate, table_row
from benchmarks.long_tails import trained
from benchmarks.simulate import over_scenarios
from reportgen.analysis.decisions.workload import decision_curve
from reportgen.analysis.inference.design import Design
from reportgen.analysis.rows.one_vs_rest import OneVsRest

MOST = 0.05


def binary(random, rows, base_rate, separation, design=None):
    """Exactly calibrated, and alike in 12 slices."""
    groups = np.arange(rows) // (4 if design == "group" else 1)
    truth = (random.random(groups[-1] + 1) < base_rate)[groups]
    noise = (random.normal(size=groups[-1] + 1)[groups] + random.normal(size=rows)) / 2**0.5
    logit = separation * (noise + separation * (truth - 0.5)) + special.logit(base_rate)
    slices = {name: random.integers(0, count, rows)[groups] for name, count in (("a", 4), ("b", 8))}
    extra = {"group": groups, "weight": random.lognormal(0, 0.7, rows)}
    arrays = {"y_true": truth, "y_score": special.expit(logit), "slice": slices}
    return arrays | ({design: extra[design]} if design else {})


def multiclass(random, rows, shares, separation):
    truth = random.choice(len(shares), rows, p=shares)
    logits = separation * random.normal(separation * np.eye(len(shares))[truth]) + np.log(shares)
    slices = {"a": random.integers(0, 4, rows)}
    return {"y_true": truth, "y_score": special.softmax(logits, axis=1), "slice": slices}


SCENARIOS = {
    "1% positives, 200 of them, recall 86%": partial(
        binary, rows=20_000, base_rate=0.01, separation=4.3
    ),
    "10% positives, 200 of them, recall 87%": partial(
        binary, rows=2_000, base_rate=0.1, separation=3.5
    ),
    "Balanced, 200 rows, ROC-AUC 0.92": partial(binary, rows=200, base_rate=0.5, separation=2),
    "Balanced, 1,000 rows, ROC-AUC 0.69": partial(
        binary, rows=1_000, base_rate=0.5, separation=0.7
    ),
    "10% positives, weighted": partial(
        binary, rows=3_000, base_rate=0.1, separation=3.5, design="weight"
    ),
    "10% positives, in groups of 4": partial(
        binary, rows=6_000, base_rate=0.1, separation=3.5, design="group"
    ),
    "90% positives, 200 negatives, 87% of them found": partial(
        binary, rows=2_000, base_rate=0.9, separation=3.5
    ),
    "Four skewed classes, 3,000 rows": partial(
        multiclass, rows=3_000, shares=[0.6, 0.2, 0.15, 0.05], separation=2.8
    ),
}


def overconfident(arrays, _):
    """Log-odds half as large again, which changes no decision."""
    scores = arrays["y_score"]
    if scores.ndim == 2:
        return arrays | {"y_score": scores**1.5 / (scores**1.5).sum(axis=1, keepdims=True)}
    return arrays | {"y_score": special.expit(1.5 * special.logit(scores))}


def failing_in_a_slice(arrays, random):
    """In one slice of four, three in ten of the rarest class's rows get another class's scores."""
    truth, scores = arrays["y_true"], arrays["y_score"].copy()
    units = arrays.get("group", np.arange(len(truth)))
    is_rare = truth == np.bincount(truth).argmin()
    spoilt = is_rare & (arrays["slice"]["a"] == 0) & (random.random(len(truth)) < 0.3)[units]
    scores[spoilt] = scores[random.choice(np.flatnonzero(~is_rare), spoilt.sum())]
    return arrays | {"y_score": scores}


PLANTED = {"miscalibrated": overconfident, "slice-gap": failing_in_a_slice}


def scored(random, area, base_rate=0.1, rows=2_000, recall=None, **options):
    """Calibrated, with this ROC-AUC. The threshold is 0.5, or the one that gives this recall."""
    separation = 2**0.5 * special.ndtri(area)
    arrays = binary(random, rows, base_rate, separation)
    del arrays["slice"]
    if recall:
        logit = separation * (separation / 2 - special.ndtri(recall)) + special.logit(base_rate)
        options["threshold"] = special.expit(logit)
    return arrays | options


def decided(random, recall, alarm_rate, base_rate=0.1, rows=2_000, **options):
    truth = random.random(rows) < base_rate
    flagged = random.random(rows) < np.where(truth, recall, alarm_rate)
    return {"y_true": truth, "y_pred": flagged} | options


def from_a_trained_model(random, threshold=0.5):
    """The fourth of its 60 classes against the rest. No cut-off was tuned on these scores."""
    pool = trained()
    rows = random.integers(0, len(pool.truth), 4_000)
    return {
        "y_true": pool.truth[rows] == 3,
        "y_score": pool.scores[rows, 3],
        "threshold": threshold,
    }


def inverted(random, area):
    arrays = scored(random, area)
    return arrays | {"y_score": 1 - arrays["y_score"]}


# For a finding, a model that is just sound and one that has its fault.
BORDERS = {
    ("accuracy-paradox", "Recall 85%; 60%"): (
        partial(decided, recall=0.85, alarm_rate=0.02),
        partial(decided, recall=0.6, alarm_rate=0.02),
    ),
    ("weak-class", "Recall 50%; 35%"): (
        partial(decided, recall=0.5, alarm_rate=0.02),
        partial(decided, recall=0.35, alarm_rate=0.02),
    ),
    ("no-skill", "ROC-AUC 0.6; 0.5"): (partial(scored, area=0.6), partial(scored, area=0.5001)),
    ("scores-inverted", "ROC-AUC 0.5; 0.4"): (
        partial(scored, area=0.5001),
        partial(inverted, area=0.6),
    ),
    ("slight-skill", "10,000 rows, ROC-AUC 0.62; 0.57"): (
        partial(scored, area=0.62, rows=10_000),
        partial(scored, area=0.57, rows=10_000),
    ),
    ("threshold-too-strict", "ROC-AUC 0.9, recall 55%; 20%"): (
        partial(scored, area=0.9, recall=0.55),
        partial(scored, area=0.9, recall=0.2),
    ),
    ("threshold-too-strict", "The same with 90% positives, recall 95%; 99.6%"): (
        partial(scored, area=0.9, base_rate=0.9, recall=0.95),
        partial(scored, area=0.9, base_rate=0.9, recall=0.996),
    ),
    ("threshold-too-strict", "Trained, threshold 0.4; 0.95"): (
        partial(from_a_trained_model, threshold=0.4),
        partial(from_a_trained_model, threshold=0.95),
    ),
    ("threshold-too-lax", "ROC-AUC 0.9, recall 70%; 92%"): (
        partial(scored, area=0.9, recall=0.7),
        partial(scored, area=0.9, recall=0.92),
    ),
    ("threshold-too-lax", "Labels, false positive rate 40%; 45%"): (
        partial(decided, recall=0.95, alarm_rate=0.4),
        partial(decided, recall=0.95, alarm_rate=0.45),
    ),
    ("threshold-too-lax", "Trained, threshold 0.3; 0.02"): (
        partial(from_a_trained_model, threshold=0.3),
        partial(from_a_trained_model, threshold=0.02),
    ),
    ("roc-optimistic", "Precision 58%; 42%"): (
        partial(decided, recall=0.8, alarm_rate=0.03, base_rate=0.05),
        partial(decided, recall=0.8, alarm_rate=0.034, base_rate=0.03),
    ),
}


def _fired(draw, seed, draws):
    random, fired = np.random.default_rng(list(str(seed).encode())), Counter()
    for _ in range(draws):
        (model,) = reportgen.evaluate(**draw(random)).to_dict()["models"]
        fired.update(item["code"] for item in (*model["findings"], *model["remarks"]))
    return {code: Rate.counted(count, draws) for code, count in fired.most_common()}


def _for_power(draws):
    """Power needs less precision than a false-alarm rate."""
    return max(1, draws // 5)


def fire_rates(name, draws):
    return _fired(SCENARIOS[name], name, draws)


def power(name, code, draws):
    def faulty(random):
        return PLANTED[code](SCENARIOS[name](random), random)

    return _fired(faulty, name, draws).get(code, Rate.counted(0, draws))


def border_rates(border, draws):
    """The false-alarm rate and the power."""
    cases = zip(BORDERS[border], (draws, _for_power(draws)), strict=True)
    return [
        _fired(draw, border, count).get(border[0], Rate.counted(0, count)) for draw, count in cases
    ]


def caption_rates(base_rate, rows, draws):
    """How often the decision curve is said to help: for pure noise, and at a ROC-AUC of 0.7."""
    random, helps = np.random.default_rng(rows), np.zeros(2)
    for _ in range(draws):
        arrays = scored(random, 0.7, base_rate, rows)
        for index, scores in enumerate([random.permutation(arrays["y_score"]), arrays["y_score"]]):
            sample = OneVsRest(arrays["y_true"], Design(), None, scores, "probability")
            helps[index] += bool(decision_curve(sample).helps)
    return [Rate.counted(count, draws) for count in helps]


CAPTIONS = [(0.5, 200), (0.1, 1_000), (0.01, 10_000)]


def _row(key, draws):
    """Returns its cells, and its false-alarm rates by name."""
    fewer = _for_power(draws)
    if key in SCENARIOS:
        false = dict.fromkeys(PLANTED, Rate.counted(0, draws)) | fire_rates(key, draws)
        cells = [f"{false[code]} | {power(key, code, fewer)}" for code in PLANTED]
        others = [f"`{code}` {rate}" for code, rate in false.items() if code not in PLANTED]
        return [key, *cells, ", ".join(others) or "None"], false
    if key in BORDERS:
        cells, (false, found) = [f"`{key[0]}`", key[1]], border_rates(key, draws)
    else:
        cells = ["The decision curve's caption", f"{key[1]:,} rows, {key[0]:.0%} positives"]
        false, found = caption_rates(*key, draws)
    return [*cells, false, found], {cells[1]: false}


def main():
    rows = over_scenarios(_row, [*SCENARIOS, *BORDERS, *CAPTIONS], __doc__)
    planted = " | ".join(f"`{code}`: false | Power" for code in PLANTED)
    headings = {
        0: f"| A sound model | {planted} | Other findings |\n|---|--:|--:|--:|--:|---|",
        len(SCENARIOS): "\n| Finding | Sound; faulty | False | Power |\n|---|---|--:|--:|",
    }
    goals = Goals()
    for index, (cells, false) in enumerate(rows):
        if index in headings:
            print(headings[index])
        print(table_row(*cells))
        for name, rate in false.items():
            goals.at_most(MOST, rate, f"{cells[0]}, {name}")
    return goals.report()


if __name__ == "__main__":
    sys.exit(main())
