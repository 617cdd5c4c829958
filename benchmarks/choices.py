"""
Choices, releases, histories and assured thresholds: how often each is wrong, and how often right.
Run: python -m benchmarks.choices
"""

import sys
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy import special

import reportgen
from benchmarks.goals import Average, Goals, Rate, table_row
from benchmarks.simulate import Population, over_scenarios
from reportgen.analysis.compare import history
from reportgen.analysis.compare.comparison import Contender, difference
from reportgen.analysis.compare.primary import ClassMix, primary_metric
from reportgen.analysis.decisions.assurance import EffectiveRowsPerWeight
from reportgen.analysis.decisions.choosing import Chooser
from reportgen.analysis.decisions.thresholds import Advisor
from reportgen.analysis.decisions.tuning import score_with_tuned
from reportgen.analysis.inference.intervals import SIGNIFICANCE, bounded
from reportgen.analysis.inference.several import adjust_against_leader
from reportgen.analysis.metrics.registry import Registry
from reportgen.analysis.rows.model_rows import rows_of_model
from reportgen.inputs.settings import Settings
from reportgen.predictions import Model, Predictions
from reportgen.results.decisions import Goal
from reportgen.results.estimates import Estimate

MOST_FALSE, LEAST_OF_PLAIN_POWER = 0.05, 0.9


def models(random, areas, rows, base_rate, likeness=0.8):
    """Calibrated models with these ROC-AUCs, which share part of their noise."""
    truth, shared = random.random(rows) < base_rate, random.normal(size=rows)

    def scores(area):
        gap = 2**0.5 * special.ndtri(area)
        noise = likeness**0.5 * shared + (1 - likeness) ** 0.5 * random.normal(size=rows)
        return special.expit(gap * (noise + gap * (truth - 0.5)) + special.logit(base_rate))

    return truth, {f"model {index}": scores(area) for index, area in enumerate(areas)}


@cache
def _forests():
    """Two seeds' really trained models on many rows. Swapping them by row makes equal ones."""
    from sklearn.datasets import make_classification
    from sklearn.ensemble import RandomForestClassifier

    x, y = make_classification(42_000, n_informative=8, weights=[0.9], flip_y=0.03, random_state=0)
    fitted = (RandomForestClassifier(n, random_state=n).fit(x[:2000], y[:2000]) for n in (8, 60))
    return y[2000:], np.array([forest.predict_proba(x[2000:])[:, 1] for forest in fitted])


def trained(random, rows, equal):
    truth, scores = _forests()
    chosen = random.integers(0, len(truth), rows)
    swapped = random.integers(0, 2 if equal else 1, rows)
    return truth[chosen], {"a": scores[1 - swapped, chosen], "b": scores[swapped, chosen]}


def _chosen(random, draw, **options):
    """
    Whether any model is called behind the leader, whether the last is, and whether a plain test of
    the last against the first would call it. Only the primary metric is measured, for speed.
    """
    truth, scores = draw(random)
    registry = Registry.of(Settings(**options))
    rows = ClassMix("binary", [1 - truth.mean(), truth.mean()], truth.mean())
    defined = dict.fromkeys(registry.by_key, Estimate(value=1))
    key, _ = primary_metric([(rows, defined)], registry, options.get("rank_by"))
    metric, predictions = registry.by_key[key], Predictions("binary", ("0", "1"), 1 * truth, (), 1)

    def contender(name):
        own = rows_of_model(predictions, Model(name, None, scores[name], "probability"), None)
        return Contender(name, own, score_with_tuned(Advisor(registry, None), [metric], own, None))

    field = [item for item in map(contender, scores) if item.measured[key].influence]
    if len(field) < len(scores):
        return False, False, False
    sign = -1 if metric.better == "higher" else 1
    leader, *rest = sorted(field, key=lambda item: sign * item.measured[key].estimate.value)
    p_values = adjust_against_leader(
        [difference(item, leader, key, metric).p_cautious for item in rest]
    )
    behind = [item for item, p_value in zip(rest, p_values, strict=True) if p_value <= SIGNIFICANCE]
    plain = difference(field[-1], field[0], key, metric).p_value
    return bool(behind), field[-1] in behind, plain <= SIGNIFICANCE


def _released(random, areas, rows, base_rate, saved=False, shift=0.0):
    truth, scores = models(random, areas, rows, base_rate)
    old, new = (pd.DataFrame({"y_true": truth, "y_score": s}) for s in scores.values())
    new["y_score"] = special.expit(special.logit(new["y_score"]) + shift)
    report = reportgen.evaluate(new, baseline=reportgen.evaluate(old) if saved else old).to_dict()
    found = {item["code"]: item["severity"] for item in report["models"][0]["findings"]}
    return found.get("regression") == "critical", "regression" in found


def _slid(random, releases, step, own_noise):
    """A metric whose interval is ±0.03. `own_noise` is the part that releases do not share."""
    values = 0.8 - step * np.arange(releases) + own_noise * random.normal(size=releases)
    estimates = [bounded(value, value - 0.03, value + 0.03, "") for value in values]
    return (
        any(
            slide.p_value <= SIGNIFICANCE / 2 and values[slide.start] - values[-1] >= 0.02
            for slide in history.slides(estimates, 1)
        ),
    )


def _assured(random, population, **goal):
    """Whether a threshold was given and falls short in truth, and whether one was given."""
    binary = population.draw(random)
    aim = "fewest-false-alarms" if "min_recall" in goal else "most-caught"
    (cut,) = Chooser(None, None, EffectiveRowsPerWeight.of(binary)).choose(
        binary.sweep, [Goal(aim=aim, **goal)]
    )
    recall, alarms = population._tails(cut.threshold)
    caught = recall * population.base_rate
    precision = caught / (caught + alarms * (1 - population.base_rate))
    is_short = recall < goal.get("min_recall", 0) or precision < goal.get("min_precision", 0)
    is_given = cut.meets_here and cut.growth is None
    return is_given and is_short, is_given


def _of(areas, rows, base_rate, likeness=0.8):
    return partial(models, areas=areas, rows=rows, base_rate=base_rate, likeness=likeness)


# For each: the draw of equal models, that of unequal ones, and the options.
CHOICES = {
    "ROC-AUC 0.85 and 0.82, 100 positives in 1,000": (
        _of([0.85, 0.85], 1000, 0.1),
        _of([0.85, 0.82], 1000, 0.1),
        {"rank_by": "roc_auc"},
    ),
    "The same, by average precision": (
        _of([0.85, 0.85], 1000, 0.1),
        _of([0.85, 0.82], 1000, 0.1),
        {},
    ),
    "Four models, one of them at 0.82": (
        _of([0.85] * 4, 1000, 0.1),
        _of([0.85] * 3 + [0.82], 1000, 0.1),
        {"rank_by": "roc_auc"},
    ),
    "0.90 and 0.86, by cost at each one's threshold": (
        _of([0.9, 0.9], 2000, 0.1),
        _of([0.9, 0.86], 2000, 0.1),
        {"cost_fn": 10},
    ),
    "The same, nearly one model": (
        _of([0.9, 0.9], 2000, 0.1, 0.99),
        _of([0.9, 0.86], 2000, 0.1, 0.99),
        {"cost_fn": 10},
    ),
    "0.90 and 0.86, by precision at a recall of 80%": (
        _of([0.9, 0.9], 2000, 0.1),
        _of([0.9, 0.86], 2000, 0.1),
        {"min_recall": 0.8},
    ),
    "0.90 and 0.86, by recall at a precision of 60%": (
        _of([0.9, 0.9], 2000, 0.1),
        _of([0.9, 0.86], 2000, 0.1),
        {"min_precision": 0.6},
    ),
    "Trained forests of 60 and 8 trees, 600 rows": (
        partial(trained, rows=600, equal=True),
        partial(trained, rows=600, equal=False),
        {},
    ),
}
RELEASES = {
    "No change": {"areas": [0.9, 0.9]},
    "ROC-AUC 0.90 to 0.87": {"areas": [0.9, 0.87]},
    "The same, against a saved report": {"areas": [0.9, 0.87], "saved": True},
    "ROC-AUC 0.90 to 0.91, with a third of the recall": {"areas": [0.9, 0.91], "shift": -1.5},
}
SLIDES = {
    f"{releases} releases, {rows}, {fall}": {"releases": releases, "step": step, "own_noise": noise}
    for releases in (4, 8)
    for rows, noise in (("same rows", 0.004), ("new rows each time", 0.0153))
    for fall, step in (("no fall", 0.0), ("0.015 a release", 0.015))
}
ASSURED = {
    f"{target} on {population.positives} positives, {population.design}{how}": (
        population,
        goal | assure,
    )
    for target, goal in (
        ("Recall 0.9", {"min_recall": 0.9}),
        ("Precision 0.6", {"min_precision": 0.6}),
    )
    for population in (
        Population("good", 0.1, 100),
        Population("good", 0.1, 1000),
        Population("good", 0.1, 300, "weighted"),
        Population("good", 0.1, 300, "grouped"),
    )
    for how, assure in ((", not assured", {}), ("", {"assure": 0.95}))
    if assure or population.design == "plain"
}
SCENARIOS = {
    **{("equal", n): partial(_chosen, draw=draw, **o) for n, (draw, _, o) in CHOICES.items()},
    **{("unequal", n): partial(_chosen, draw=draw, **o) for n, (_, draw, o) in CHOICES.items()},
    **{
        ("release", n): partial(_released, rows=1500, base_rate=0.1, **o)
        for n, o in RELEASES.items()
    },
    **{("slide", name): partial(_slid, **options) for name, options in SLIDES.items()},
    **{("assured", n): partial(_assured, population=p, **goal) for n, (p, goal) in ASSURED.items()},
}


def _outcomes(name, draws):
    """Returns a row for each thing that the scenario tells, and a column for each draw."""
    random = np.random.default_rng(list(repr(name).encode()))
    return np.transpose([SCENARIOS[name](random) for _ in range(draws)])


def rates(name, draws):
    return list(map(Rate.of, _outcomes(name, draws)))


def _table(headings, rows):
    print(f"\n| {' | '.join(headings)} |\n|---" + "|--:" * (len(headings) - 1) + "|")
    for name, shares in rows.items():
        print(table_row(name, *shares))


def main():
    outcomes = dict(zip(SCENARIOS, over_scenarios(_outcomes, SCENARIOS, __doc__), strict=True))
    found = {name: list(map(Rate.of, own)) for name, own in outcomes.items()}
    choices = {name: [found["equal", name][0], *found["unequal", name][1:]] for name in CHOICES}
    assured = {name: found["assured", name] for name in ASSURED}
    _table(["Models", "Equal ones called different", "Loss found", "By the plain test"], choices)
    _table(["Release", "Held", "Held or a trade"], {n: found["release", n] for n in RELEASES})
    _table(["History", "Slide named"], {name: found["slide", name] for name in SLIDES})
    _table(["Target", "Falls short in truth", "A threshold is given"], assured)
    goals, sound = Goals(), [("release", "No change"), *(("equal", name) for name in CHOICES)]
    sound += [("slide", name) for name in SLIDES if "no fall" in name]
    sound += [("assured", name) for name in ASSURED if "not assured" not in name]
    for key in sound:
        goals.at_most(MOST_FALSE, found[key][0], ": ".join(key))
    for name in CHOICES:
        _, ours, plain = outcomes["unequal", name]
        lead = Average.of(ours - LEAST_OF_PLAIN_POWER * plain)  # paired, as both see each sample
        goals.at_least(
            0, lead, f"{name}: power less {LEAST_OF_PLAIN_POWER:.0%} of the plain test's"
        )
    return goals.report()


if __name__ == "__main__":
    sys.exit(main())
