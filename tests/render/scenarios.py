"""Results that between them take every choice of sentence. Rare ones are made by editing others."""

from contextlib import chdir
from itertools import chain, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from scipy import special

import reportgen
from reportgen.analysis.derive import board_with_derived, with_derived
from reportgen.results.data import Note
from reportgen.results.decisions import Capacity, Goal
from reportgen.results.estimates import Estimate, Outcomes
from reportgen.results.evaluation import DataSet
from reportgen.results.json_file import read_saved
from reportgen.results.judgement import Release, RuleResult, Unjudged
from reportgen.results.leaderboard import (
    Cheapest,
    DataSetBoard,
    Fact,
    Failure,
    Lack,
    OverallBasis,
    OverallStanding,
)
from reportgen.results.model import Finding, Remark
from reportgen.results.parts import Condition, PassedOver, TimeUnit
from reportgen.results.presentation import Card
from reportgen.results.reading import ModelReading, Reading
from tests.analysis.test_findings import FAULTS, faulty
from tests.gate import studies as gate
from tests.render import studies, test_review
from tests.support import RELEASES, ROOT, SAMPLES, calibrated, from_counts
from tests.zoo import test_policy, trees

Y, P = calibrated(0, rows=1500, separation=3.5)
WEIGHT = 1 + np.arange(1500) % 3
BINARY = {"y_true": Y, "y_score": P}
WEST = {"region": "west"}


def evaluation(*data, **options):
    return reportgen.evaluate(*data, **options)._evaluation


def edited(record, **changes):
    return record.model_copy(update=changes)


def with_model(result, **changes):
    release = None if "findings" in changes else result.release  # it may rest on one of them
    models = (edited(result.models[0], **changes), *result.models[1:])
    changed = edited(result, models=models, release=release)
    return with_derived(changed) if "findings" in changes else changed


def combinations(**choices):
    """A list holds alternatives. Any other value is fixed."""
    lists = (value if isinstance(value, list) else [value] for value in choices.values())
    return [dict(zip(choices, values, strict=True)) for values in product(*lists)]


def listings(*items, **figures):
    """Each item alone, and then a list of them with and without more."""
    alone = combinations(listed=[(item,) for item in items], more=0, **figures)
    return alone + combinations(listed=2 * items, more=[0, 2], **figures)


FALL = {"label": "a", "before": 0.9, "after": 0.5}
GAP = {"label": "a", "rows": 50, "missed": 20, "inside": 0.4, "outside": 0.1}
OFF = {"fault": "too-low", "of": "all-labels", "where": WEST, "observed": 0.3, "expected": 0.1}
FIGURES = {
    "no-skill": combinations(
        labels=[(), ("a",)],
        balanced_accuracy=0.4,
        chance=0.5,
        roc_auc=0.5,
        below_chance=[False, True],
        few_rows=[False, True],
    )
    + combinations(
        labels=(),
        balanced_accuracy=0.5,
        chance=0.5,
        roc_auc=[None, 0.5],
        below_chance=False,
        only_answer="a",
    ),
    "slight-skill": combinations(balanced_accuracy=0.55, chance=0.5, roc_auc=0.56, at_most=0.15),
    "costlier-than-constant": combinations(cost=1.2, constant=0.3),
    "prevalence-shift": combinations(
        label=["0", "1"],
        prevalence=0.01,
        accuracy=0.9,
        majority_rate=0.99,
        precision=[None, 0.1],
        recall=0.8,
    ),
    "never-predicted": listings({"label": "a", "rows": 12}),
    "rare-class-handed-over": listings({"label": "a", "rate": 0.2}, decided_rate=0.9),
    "weak-class": listings({"label": "a", "rows": 50, "found": 2, "recall": 0.04}),
    "threshold-too-strict": combinations(
        roc_auc=0.9,
        threshold_text="0.2",
        caught=[0, 4],
        rows=90,
        more_caught=40,
        more_false_alarms=[-5, 7],
    ),
    "threshold-too-lax": combinations(
        label="a",
        floods=[False, True],
        false_alarms=600,
        others=1000,
        false_positive_rate=0.6,
        precision=0.1,
        base_rate=0.07,
        caught=70,
        rows=75,
        threshold=[None, 0.2],
        threshold_text="0.2",
        more_caught=-20,
        more_false_alarms=-550,
    ),
    "roc-optimistic": combinations(
        label=["0", "1"],
        false_positive_rate=0.01,
        precision=0.2,
        roc_auc=[None, 0.95],
        false_alarms=80,
        alarms=100,
    ),
    "few-examples": listings(
        *combinations(label="a", rows=9, effective=[9, 4]), enough=100, needed=12000
    ),
    "scores-inverted": combinations(
        label=[None, "a"], roc_auc=0.2, reversed=0.8, leave_one_out=[False, True]
    ),
    "miscalibrated": combinations(
        fault=["too-low", "too-high", "too-extreme", "too-timid"],
        of=["positive-class", "top-class", "all-labels"],
        observed=0.1,
        expected=0.3,
        slope=[0.5, None],
    )
    + combinations(
        fault=["too-low", "too-high"], of="one-class", label="a", observed=0.1, expected=0.3
    )
    + listings(OFF, **OFF),
    "slice-gap": listings(GAP | {"where": WEST}, GAP | {"where": {"age": "<30"}})
    + listings(*combinations(**GAP, where=WEST, expected=[False, True], expected_rate=0.3)),
    "regression": listings(
        FALL | {"where": {}}, FALL | {"where": WEST}, baseline="old", metrics=[(), ("mcc",)]
    ),
    "train-test-overlap": combinations(
        column="id", shared=2, examples=90, dataset="test", listed=("a", "b")
    ),
    "dataset-drop": combinations(
        metric="roc_auc",
        dataset="new",
        against="old",
        from_training=[False, True],
        before=0.9,
        after=0.7,
        least_drop=0.1,
        most_drop=0.3,
    ),
    "slow-slide": combinations(
        metric="roc_auc",
        before=0.9,
        after=0.8,
        since="v1",
        date="2026-01-05",
        steps=4,
        same_data=[False, True],
    ),
    "pooling-misleads": combinations(metric="roc_auc", pooled=[0.7, 0.9], mean=0.8, folds=5),
}
FINDINGS = tuple(
    Finding(code=code, severity="warning", figures=figures)
    for code in FIGURES
    for figures in FIGURES[code]
)
MERGED = {"label": "a", "spellings": ["A", "a"]}
DETAILS = {
    "text": combinations(encoding="utf-8", separator=[None, "tab"]),
    "partly-measured": [{"measured": {"a": 6, "b": 4}}],
    "score-type": combinations(type="logit", given=[False, True]),
    "only-predicted": combinations(labels=tuple("abcde"), count=[5, 7]),
    "undefined-as-zero": combinations(labels=tuple("abcde"), count=[5, 7]),
    "spellings-merged": combinations(groups=(MERGED,), count=[1, 3]),
    "lone-classes": combinations(lone=9, classes=20),
    "ids-repeat": combinations(column=["id", None], rows=9, groups=40, copies=2),
}
NOTES = tuple(Note(code=code, details=details) for code in DETAILS for details in DETAILS[code])


def _single_models():
    classes = np.arange(1500) % 3
    marks = np.c_[Y, classes == 0]
    scores = np.eye(3)[np.where(np.arange(1500) % 11, classes, 0)] * 0.7 + 0.1
    varied = special.softmax(np.random.default_rng(0).normal(3 * scores), axis=1)
    pooled = from_counts([[500, 0, 0], [3, 0, 0], [3, 0, 0]])
    unproven = from_counts([[9790, 110], [10, 90]])
    halves = {"half": np.arange(1500) % 2}
    for options in (
        BINARY | {"slice": {"part": [f"p{row % 70}" for row in range(1500)]}},
        BINARY | {"weight": WEIGHT, "group": np.arange(1500) // 2, "min_recall": 0.9},
        BINARY | {"cost_fn": 9, "prevalence": 0.01, "min_precision": 0.5},
        BINARY | {"beta": 2, "threshold": 1.0},
        {"y_true": Y, "y_score": 900 * P},
        {"y_true": Y, "y_score": np.full(1500, 0.3)},
        {"y_true": [1, 1], "y_pred": [1, 0]},
        {"y_true": Y, "y_pred": P > 0.5, "y_score": P},
        {"y_true": classes, "y_score": varied},
        {"y_true": classes, "y_score": scores, "slice": halves},
        {"y_true": np.arange(100) % 50, "y_pred": np.arange(100) % 49},
        {"y_true": marks, "y_score": np.c_[P, P]},
        pooled,
        pooled | {"weight": np.full(506, 2.0) + np.arange(506) % 2},
        unproven | {"weight": 1 + np.arange(10000) % 2},
        from_counts([[970, 0], [29, 1]]) | {"weight": 1 + np.arange(1000) % 2},
        from_counts([[9890, 10], [40, 60]]),
        from_counts([[55, 45], [0, 900]]),
        from_counts([[40, 60], [0, 900]]) | {"cost_fp": 2},
        from_counts([[85, 15], [5, 895]]),
        from_counts([[85, 15], [5, 895]]) | {"slice": {"half": np.arange(1000) % 2}},
        {"y_true": 1 - marks, "y_pred": 1 - marks * (np.arange(1500) % 5 > 1)[:, None]},
        {"y_true": np.eye(6, dtype=int), "y_pred": np.eye(6, dtype=int)},
        from_counts(np.eye(6, dtype=int)),
        from_counts([[9815, 85], [10, 90]]),
        {"data": RELEASES / "v2.csv", "tune_on": RELEASES / "v1.csv", "min_recall": 0.8},
    ):
        yield evaluation(**options), options


def _with_any_findings():
    """Each model with its own findings, with every form of every one, and with none."""
    faults = ((faulty(code)._evaluation, options) for code, (options, _) in FAULTS.items())
    for result, options in chain(faults, _single_models()):
        yield result
        if result.task == "binary" or "y_score" in options:
            yield with_model(result, findings=FINDINGS)
            result = edited(result, data=edited(result.data, notes=NOTES))
        yield with_model(result, findings=())


def advising(result, point):
    advice = edited(result.models[0].recommendation, point=point)
    return with_model(result, recommended=point, recommendation=advice)


def _advice():
    result = evaluation(**BINARY, cost_fn=9)
    model = result.models[0]
    goal = Goal(aim="cost", min_recall=0.9, min_precision=0.5)
    for changes in combinations(
        reachable=[False, True], threshold=[None, 0.2], more_caught=[None, -3], outcomes=None
    ):
        point = edited(model.recommended, goal=goal, more_false_alarms=-3, **changes)
        yield advising(result, edited(point, beats_current=False))
    for caught in (None, 3):
        needed = {"positives_needed": 29, "more_caught": caught, "more_false_alarms": 3}
        point = edited(model.recommended, goal=edited(goal, assure=0.95), **needed)
        yield advising(result, point)
    for per in (None, "hour", "day", "week", "month"):
        capped = edited(goal, max_flagged=0.1, capacity=Capacity(rows=9, per=per))
        yield advising(result, edited(model.recommended, goal=capped))
    for share in ("5%", "90%"):
        yield evaluation(
            **BINARY, max_flagged=share, min_specificity=0.9, time=np.arange(1500) // 9
        )
    yield evaluation(**BINARY, cost_fp=1e9, cost_fn=1e-9, threshold="recommended")
    yield with_model(result, threshold=None)
    everybody = Outcomes(caught=150, missed=0, false_alarms=1350, cleared=0)
    for flags_all in (False, True):
        point = edited(model.recommended, outcomes_here=everybody, flags_all=flags_all)
        yield advising(result, edited(point, smoothed_loss=0.2))
    figures = {"invalid": 1, "rows": 900, "rate": 0.001}
    yield with_model(result, remarks=(Remark(code="invalid-answers", figures=figures),))
    yield evaluation(**BINARY, slice={"band": np.digitize(P, [0.1, 0.5])})
    yield evaluation(**BINARY, min_specificity=0.999, threshold=0.1)
    yield evaluation(y_true=1 - Y, y_score=(1 - P) ** 0.02)
    halves = {"dataset_column": np.where(np.arange(1500) % 2, "test", "validation")}
    marks = np.c_[Y, Y]
    yield evaluation(y_true=marks, y_score=np.c_[P, P], min_recall=0.8, **halves)
    spoilt = np.where(np.arange(1500) % 2, P, 1 - P)
    yield evaluation(y_true=Y, y_score={"a": spoilt, "b": spoilt**2}, min_recall=0.8, **halves)
    sets = np.tile(["test", "validation", "test", "external"], 375)
    yield evaluation(y_true=Y, y_score=spoilt, min_recall=0.95, dataset_column=sets)
    yield evaluation(**BINARY, cost_fp=1e9, cost_fn=1e-9)
    yield with_model(result, decision_curve=edited(model.decision_curve, helps=None))
    yield with_model(result, decision_curve=edited(model.decision_curve, tested=False))
    yield with_model(result, threshold=None, decision="labels")
    yield with_model(result, threshold=2.0)
    for of in ("top-class", "all-labels"):
        yield with_model(result, calibration=edited(model.calibration, of=of))


def _releases():
    new, old = RELEASES / "v2.csv", RELEASES / "v1.csv"
    rules = {"max_drop": ["recall=0", "recall[channel=*]=0"], "require": ["recall>0.99"]}
    paired = evaluation(new, baseline=old, slice="channel", **rules)
    saved = evaluation(new, baseline=reportgen.evaluate(old, slice="channel"), slice="channel")
    yield paired
    yield evaluation(new, baseline=reportgen.evaluate(new, threshold=0.05))
    for likeness in ("different", "same-counts"):
        yield edited(saved, baseline=edited(saved.baseline, data=likeness))
    (pair,) = paired.churn
    for verdicts, fell in product(
        [[], ["better"], ["worse"], ["better", "worse"], ["too-close"]], [False, True]
    ):
        changes = (edited(c, regressed=fell and c.label is not None) for c in pair.changes)
        comparisons = zip(paired.comparisons, verdicts, strict=False)
        yield edited(
            paired,
            comparisons=tuple(edited(item, verdict=verdict) for item, verdict in comparisons),
            churn=(edited(pair, changes=tuple(changes)),),
        )
    undefined = RuleResult(model="a", kind="require", rule="r", passed=False, reason="no-scores")
    found = RuleResult(model="a", kind="fail-on", rule="warning", passed=False, findings=("f",))
    yield edited(paired, gate=(undefined, found))
    with pytest.warns(UserWarning, match="replaces the config's"):
        met = evaluation(new, config=RELEASES / "reportgen.toml", require=["recall>0"])
    yield met
    yield evaluation(y_true=Y, y_score={f"m{power}": P**power for power in range(1, 6)})
    limits = ["recall>=0.99", "recall.low>0.99", "brier.high<=0", "brier<0"]
    drops = [f"recall{end}={limit}" for end in ("", ".low", ".high") for limit in (0, 0.1)]
    yield evaluation(new, baseline=pd.read_csv(new), require=limits, max_drop=drops)
    yield evaluation(y_true=Y, y_pred=0 * Y, require="precision>0.5")


def _choices():
    noise = np.random.default_rng(1).normal(size=1500)
    blurred = special.expit(special.logit(P) + 0.1 * noise)
    fair = {"y_true": Y, "y_score": {"a": P, "b": blurred, "c": special.expit(noise)}}
    classes = np.arange(300) % 3
    guesses = {name: np.where(np.arange(300) % n, classes, 0) for name, n in (("a", 11), ("b", 2))}
    yield evaluation(y_true=Y, y_score={"a": 1 - P, "b": special.expit(noise)})
    yield evaluation(y_true=classes, y_pred=guesses)
    yield evaluation(y_true=classes, y_pred=guesses, rank_by="f1_weighted")
    marks = np.c_[Y, noise > 0]
    yield evaluation(y_true=marks, y_score={"a": np.c_[P, P], "b": np.c_[blurred, P]})
    yield evaluation(
        y_true=Y, y_pred={"a": P > 0.5, "b": P > 0.9}, rank_by="expected_cost", cost_fn=9
    )
    yield evaluation(**fair, min_recall=0.8)
    yield evaluation(**fair, min_recall=1, min_precision=0.99)
    yield evaluation(y_true=[1, 1], y_pred={"a": [1, 0], "b": [1, 1]})
    yield evaluation(y_true=Y, y_score={"a": P / 3, "b": blurred / 3})
    tasks = studies.many_tasks(5)
    yield evaluation({"a": tasks, "b": tasks})
    yield evaluation({"a": studies.with_runs(), "b": studies.with_runs("steady")})
    result = evaluation(**fair, cost_fn=9)
    choice = result.choice
    leader, rival, *_ = choice.placings
    unfit = edited(rival, unfit="no-saving")
    untested = edited(rival, behind=None, unsettled=None)
    yield result
    for changes in combinations(
        placings=[(unfit, leader), (leader, untested)],
        tied_with=(),
        weakness=None,
        weakest_class=["0", "1"],
    ):
        yield edited(result, choice=edited(choice, **changes))


def _release_advice():
    new, old = RELEASES / "v2.csv", RELEASES / "v1.csv"
    earlier = reportgen.evaluate(old)
    result = evaluation(new, baseline=old, history=[earlier], require=["recall>0.99"])
    for advice, reasons in {
        "ship": ("better", "no-worse", "first"),
        "trade": ("gain", "no-gain"),
        "hold": ("worse",),
        "unclear": ("noise", "nothing-shared", "one-class", "no-decision-rule", "lost-class"),
    }.items():
        for reason in reasons:
            release = Release(advice=advice, reason=reason, metrics=("mcc",))
            yield edited(result, release=release)
    failed = 5 * result.release.failed
    burdened = Release(advice="trade", reason="gain", failed=failed, accepted=("too-good",))
    yield edited(
        with_model(result, findings=FINDINGS[::-1]),
        release=burdened,
        history=9 * (edited(result.history[0], data="different"),),
    )
    rule = {"model": result.models[0].name, "rule": "r"}
    drop = RuleResult(**rule, kind="max-drop", passed=True, measured=0.8, before=0.9, drop=0.1)
    allowed = RuleResult(**rule, kind="fail-on", passed=True, allowed=("too-good",))
    yield edited(
        result,
        gate=(
            *(edited(drop, least_drop=least, most_drop=least + 0.1) for least in (-1, -0.05, 1)),
            *(edited(allowed, findings=codes) for codes in ((), ("no-skill",))),
        ),
        gate_unjudged=tuple(
            Unjudged(**rule, kind="require", scope="a=b", reason=reason)
            for reason in ("small", "vanished")
        ),
    )


def _gates():
    """Runs, data sets and baselines together."""
    good, dead = gate.model(3, 1), gate.model(3, 3, seed=3, y_score=0.001)
    runs = [gate.model(3, seed, seed=seed, region=gate.TRUTH.cumsum() % 2) for seed in (1, 2, 3)]
    weak = runs[2].assign(y_score=runs[2]["y_score"] * np.where(runs[2]["region"], 1, 0.52))
    yield evaluation(pd.concat([*runs[:2], weak]), slice="region", require="recall[*]>=0.8")
    yield evaluation(pd.concat([*runs[:2], dead]), require="recall>=0.5")
    yield evaluation(pd.concat(runs[:2]), baseline=pd.concat(runs), max_drop="recall=0.5")
    wild = pd.concat(gate.model(skill, at, seed=at) for at, skill in enumerate((4.5, 2.5)))
    yield evaluation(wild, baseline=good, max_drop="mcc=0.5")
    yield evaluation({"wild": wild, "steady": good})
    yield evaluation(pd.concat([runs[0], dead]), baseline=good, max_drop="recall=0.5")
    yield evaluation(good, baseline="none", max_drop="recall=0", history=[reportgen.evaluate(good)])
    yield evaluation(
        good, baseline=good.assign(y_score=good["y_score"] ** 1.001), max_drop="recall=0"
    )
    forms = [f"recall{end}={limit}" for end in ("", ".low", ".high") for limit in (0, 0.1)]
    yield evaluation(gate.model(3, 2), baseline=good, max_drop=forms)
    yield evaluation(gate.model(3, 2), baseline=good, fail_on="warning", threshold=0.01)
    history = 2 * [reportgen.evaluate(good)]
    yield evaluation(good, history=history, require="recall[*]>=0.5", max_drop="recall=0")
    sets = [good.assign(split=name, id=good["id"] + name) for name in ("external", "test", "train")]
    rules = {"require": "recall>=0.5", "max_drop": "recall=0"}
    yield evaluation(pd.concat(sets), baseline=sets[0], **rules)
    yield evaluation(sets[0], baseline=pd.concat(sets), **rules)
    yield evaluation(pd.concat([sets[0], sets[1].assign(y_score=0.001)]))
    result = evaluation(sets[0], require="recall>=0.5")
    skipped = Unjudged(model="model", kind="max-drop", rule="r", reason="unmeasured")
    yield edited(result, gate_unjudged=(skipped,))
    saved = with_derived(read_saved(ROOT / "tests/formats/1-of-0.2/runs.json"))
    yield edited(saved, gate=(RuleResult(model="m", kind="fail-on", rule="critical", passed=True),))


def _studies():
    yield evaluation(studies.with_runs(), slice="region", require=["recall>0.1"])
    yield evaluation(studies.one_seed(), baseline=reportgen.evaluate(studies.with_runs("steady")))
    yield evaluation(studies.with_folds(25))
    yield evaluation(dataset=studies.DEMO, require=["recall>0.1"])
    yield evaluation(studies.splits())
    yield evaluation(studies.many_tasks())
    halves = np.arange(1500) // 500
    missed = np.where((halves == 1) | (halves == 0) & (P < 2), P > 0.5, 1 - Y)
    drawn = np.where(halves == 1, np.arange(1500) % 2, missed)
    yield evaluation(y_true=Y, y_pred=drawn, dataset_column=halves)
    blind = np.where(halves == 1, np.roll(P, 1), P)
    yield evaluation(y_true=Y, y_score=blind, dataset_column=halves, cost_fn=9)
    classes = np.arange(60) % 3
    for truth in (classes, np.c_[classes < 2, classes > 0]):
        yield _beside_itself(evaluation(y_true=truth, y_pred=np.roll(truth, 1, axis=0)))
    gappy = np.c_[np.where(halves == 0, np.nan, Y), np.ones(1500)]
    for flagged in (Y * 0, Y | (np.arange(1500) % 8 == 0)):
        yield evaluation(y_true=gappy, y_pred=np.c_[flagged, np.ones(1500, int)])
    powers = {f"m{power}": P[:200] ** power for power in range(1, 10)}
    yield _beside_itself(evaluation(y_true=Y[:200], y_score=powers))


def _parts():
    table = pd.read_csv(SAMPLES / "payments" / "year.csv")[::3].assign(note="none")
    asked = {"discover": True, "time": "date", "sensitive": "age:30,60", "mistakes": 5}
    result = evaluation(table, baseline=table.assign(p_fraud=table["p_fraud"] ** 0.7), **asked)
    yield result
    model, (pair,) = result.models[0], result.churn
    (group, *_), search, trend, (parity,) = (
        model.weak_groups,
        model.search,
        model.trend,
        model.parity,
    )
    shapes = ({"value": "(missing)"}, {"high": 5}, {"low": 1, "high": 5})
    alarms = edited(group, metric="false_positive_rate")
    others = (edited(alarms, conditions=(Condition(column="x", **own),)) for own in shapes)
    passed_over = {reason: reason for reason in get_args(PassedOver)}
    wide = edited(search, passed_over=passed_over, paired_columns=2, classes_left_out=3)
    yield with_model(result, weak_groups=tuple(others), search=wide)
    for tried, breaks in ((0, 0), (9, None), (9, 9)):
        nothing = edited(search, tried=tried, tried_for_breaks=breaks)
        yield with_model(result, findings=(), weak_groups=(), search=nothing)
    broken = edited(pair.changes[0], conditions=group.conditions)
    yield edited(result, churn=(edited(pair, changes=(broken,)),))
    fall = trend.falls[0]
    rise = edited(fall, metric="false_positive_rate", shape="step")
    held = edited(fall, metric="roc_auc", is_clear=False)
    moved = edited(trend.base_rate, is_clear=True)
    for unit in get_args(TimeUnit):
        own = edited(
            trend, unit=unit, undated=3, base_rate=moved, falls=(rise, edited(rise), fall, held)
        )
        yield with_model(result, trend=own)
    for falls in ((), (held,)):
        yield with_model(result, findings=(), trend=edited(trend, falls=falls, base_rate=moved))
    yield with_model(result, trend=edited(trend, base_rate=moved, may_lack_labels=True))
    for is_clear in (False, True):
        season = edited(fall, is_clear=is_clear, is_seasonal=not is_clear, year_before=fall.after)
        yield with_model(
            result, findings=(), trend=edited(trend, falls=(season,), scores_shift=0.3)
        )
    for own in (
        edited(group, expected=True),
        edited(group, expected_missed=None, inside=group.outside),
    ):
        yield with_model(result, findings=(), weak_groups=(own,))
    missing = edited(parity.groups[0], where={"age": "(missing)"}, value="(missing)", small=True)
    yield with_model(result, parity=4 * (edited(parity, groups=(*parity.groups, missing)),))
    for flagged in (Y, 0 * Y):
        yield evaluation(
            y_true=Y, y_pred=flagged, sensitive=[f"g{row % 14}" for row in range(1500)]
        )
    side = np.arange(1500) % 2
    yield evaluation(y_true=Y, y_pred=Y * side, sensitive=side)
    yield evaluation(
        y_true=Y, y_score=P / (1 + np.arange(1500) // 300), time=np.arange(1500) // 300
    )
    yield evaluation(
        y_true=side, y_score={f"m{power}": side * 0.6 + P**power / 3 for power in range(1, 6)}
    )
    day = np.arange(1500) // 300
    marks = np.c_[Y, np.arange(1500) % 3 == 0]
    yield evaluation(y_true=marks, y_pred=marks * (day < 4)[:, None], time=day)
    classes = np.arange(1500) % 3
    scores = np.eye(3)[classes] + np.c_[0.9 * day, P, P / 2]
    for own in (scores, scores * 0 + np.eye(3)[classes] + np.c_[P, P, P / 2]):
        yield evaluation(y_true=classes, y_score=own, time=day)


def _answers():
    classes, at = np.arange(1500) % 3, np.arange(1500)
    scores = special.softmax(np.random.default_rng(0).normal(2 * np.eye(3)[classes]), axis=1)
    said = np.where(at % 9, (P > 0.5).astype(int).astype(str), "human")
    yield evaluation(y_true=Y, y_pred=np.where(at % 50, said, "I cannot say"), abstain="human")
    answered = np.where(at % 50, scores.argmax(axis=1).astype(str), "I cannot say")
    yield evaluation(y_true=classes, y_pred=answered, y_score=scores.max(axis=1), abstain="human")
    yield evaluation(y_true=Y, y_pred=["human"] * 1500, abstain="human")
    yield evaluation(y_true=Y, y_score=at % 7 - 3.0, score_type="logit", abstain="human")
    yield evaluation(y_true=Y, y_score=900 * P, threshold=400, abstain="human")
    yield evaluation(y_true=classes, y_score=scores, abstain="human", positive=2, threshold=0.3)
    yield evaluation(y_true=classes, y_score=scores, positive=2, cost_fn=WEIGHT)
    yield evaluation(y_true=classes, y_pred=scores.argmax(axis=1), positive=2, cost_fn=3)
    yield evaluation(**BINARY, cost_fp=WEIGHT, prevalence=0.01)
    yield evaluation(y_true=np.c_[Y, classes == 0], y_score=np.c_[P, P], min_precision=0.9)


def _reversed():
    classes, options = np.arange(1500) % 3, {"score_type": "reversed", "detail": "full"}
    distances = np.random.default_rng(0).normal(5 - 2 * np.eye(3)[classes])
    for points in (900 - 500 * P, 500 * P):
        yield evaluation(y_true=Y, y_score=points, threshold=600, **options)
    yield evaluation(y_true=classes, y_score=distances, positive=2, cost_fn=9, **options)
    yield evaluation(y_true=classes, y_score=distances, positive=2, threshold=4, **options)


def _some_labels():
    at, classes = np.arange(1500), np.arange(1500) % 3
    reviewed, alarms, sampled = (
        np.where(rows, Y, np.nan) for rows in ((P >= 0.5) | (at % 40 == 0), P >= 0.5, at % 8 == 0)
    )
    rival = np.clip(P + np.random.default_rng(0).normal(0, 0.2, 1500), 0, 1)
    for truth in (reviewed, alarms):
        yield evaluation(y_true=truth, y_score=P)
        yield evaluation(y_true=truth, y_score={"a": P, "b": rival})
    yield evaluation(y_true=reviewed, y_score=rival)
    yield evaluation(y_true=np.where((P >= 0.5) | (at % 2 == 0), Y, np.nan), y_score=P)
    for judge in (Y, np.where(at % 7, at % 3 == 0, np.nan)):
        yield evaluation(y_true=sampled, y_score=rival, proxy=judge)
    answers = np.where(at % 7, classes, 0)
    yield evaluation(
        y_true=np.where((answers > 0) | (at % 20 == 0), classes, np.nan), y_pred=answers
    )
    many = np.where(at % 11, at % 25, (at + 1) % 25)
    yield evaluation(y_true=np.where(at % 7 < 2, at % 25, np.nan), y_pred=many, proxy=at % 25)


def _beside_itself(result):
    other = DataSet(task=result.task, data=edited(result.data, name="b"), models=result.models)
    return with_derived(edited(result, data=edited(result.data, name="a"), other_datasets=(other,)))


def _reviews():
    rows = test_review.study()
    rows.loc[:4, "date"] = None
    parts = {"slice": "age:60", "time": "date", "min_group": 10}
    yield evaluation(rows, card={"sections": [{"title": "Oversight"}]}, require="f1>=1", **parts)
    few = BINARY | {"sensitive": {"sex": ["f"] * 1495 + ["x"] * 5}}
    result = evaluation(**few, threshold=0.3)
    yield edited(result, card=Card(description="![a](a.png)"))
    for origin, here in product(("report", "recommendation"), (True, False)):
        yield with_model(result, threshold_from=origin, tuned_here=here)
    yield evaluation(**few, min_group=10)
    yield evaluation(**BINARY, time=np.r_[np.arange(1497) // 300, 5, 5, 5], min_group=10)
    classes, sets = np.arange(300) % 3, np.repeat(["test", "train"], 150)
    scores = special.softmax(np.random.default_rng(0).normal(2 * np.eye(3)[classes]), axis=1)
    yield evaluation(y_true=classes, y_score=scores, dataset_column=sets)


def evaluations():
    kinds = _with_any_findings, _advice, _choices, _releases, _release_advice, _studies, _parts
    kinds += (_answers, _gates, _reversed, _some_labels, _reviews)
    return [result for kind in kinds for result in kind()]


def boards():
    board = board_with_derived(read_saved(ROOT / "tests/formats/1/zoo.json"))
    (group, *_), best = board.groups, board.models[0]
    files = ("m/report.html", "m/card.html")
    findings = {"a": "critical", "b": "warning"}
    for size, tied in ((1, 0), (5, 0), (5, 1), (5, 2), (120, 3)):
        models = [
            edited(best, name=f"m{at}", rank=at + 1, tied_with_best=at <= tied, p_adjusted=0.5)
            for at in range(size)
        ]
        models[0] = edited(models[0], files=files, findings=findings)
        models.append(edited(best, name="unranked", rank=None, tied_with_best=False))
        leader = edited(group, best="m0", most_accurate=models[-1 if tied else size - 1].name)
        yield edited(board, groups=(leader,), models=tuple(models))
    absent = dict.fromkeys(("positive", "base_rate", "majority_label", "best"))
    labels = edited(group, task="multilabel", **absent)
    models = (*board.models, *(edited(model, group=1) for model in board.models))
    failure = Failure(name="bad", message="It is empty.")
    yield edited(board, title=None, groups=(group, labels), models=models, failures=(failure,))
    tuned = tuple(edited(model, threshold="0.2") for model in board.models)
    yield edited(board, groups=(edited(group, rank_reason="target"),), models=tuned)
    yield from _boards_with_facts(board)
    yield from _boards_of_datasets(board)
    yield from _boards_with_a_choice()
    yield from _boards_with_rules()


def _boards_with_a_choice():
    """The cheapest model is tied with the best only for being unsteady, and may lack its fact."""
    with TemporaryDirectory() as folder, chdir(folder):
        trees.plant("{model}/{run}.csv", ("good", "twin"), ["test"])
        for seed, skill in enumerate((1.2, 1.9, 2.8), 1):
            trees.save(trees.rows("wild", "test", seed, skill), f"wild/{seed}.csv")
        for wild in (1, None):
            facts = pd.DataFrame({"model": ["good", "twin", "wild"], "ms": [9, 4, wild]})
            trees.build(models="{model}/{run}.csv", facts=facts)
            yield board_with_derived(read_saved(Path("report/zoo.json")))


def _boards_with_rules():
    many = [f"recall>={limit}" for limit in (0.5, 0.51, 0.52, 0.53)]
    with TemporaryDirectory() as folder, chdir(folder):
        for name, frame in test_policy.MODELS.items():
            trees.save(frame, f"{name}.csv")
        trees.save(frame[["id", "y_true"]].assign(y_pred=1), "unscored.csv")
        for options in (
            {"baseline": "old"},
            {"baseline": "timid"},
            {"baseline": "unscored"},
            {"baseline": "old", "require": [*many, "roc_auc>=0.5"]},
            {"baseline": "good", "require": many},
            {"require": "roc_auc>=0.99"},
        ):
            trees.build(rank_by="average_precision", **options)
            yield board_with_derived(read_saved(Path("report/zoo.json")))


def _boards_with_facts(board):
    (group, *_), best = board.groups, board.models[0]
    gap = Estimate(value=-0.1, low=-0.3, high=0.1)
    facts = tuple(
        Fact(name=name, better=better, values={"m0": 3.0, "m1": 1.0})
        for name, better in (("ms", "lower"), ("qps", "higher"), ("mb", "lower"))
    )
    cheapest = (
        Cheapest(fact="ms", model="m1", unknown=("m2",), safer="m0"),
        Cheapest(fact="mb", model="m1", unknown=()),
        Cheapest(fact="qps", model="m0", unknown=()),
    )
    for metric, tied in (("recall", True), ("roc_auc", True), ("roc_auc", False)):
        alike = {"risk": "high", "behind_best": gap}
        models = tuple(
            edited(
                best, name=f"m{at}", rank=at + 1, tied_with_best=tied or not at, runs=runs, **alike
            )
            for at, runs in enumerate((2, 1, 4))
        )
        own = edited(
            group,
            best="m0",
            most_accurate=None,
            rank_by=metric,
            runs=3,
            cheapest=cheapest,
            has_training_rows=True,
        )
        yield edited(board, groups=(own,), models=models, facts=facts, training_datasets=("train",))


def _boards_of_datasets(board):
    (group, *_), best = board.groups, board.models[0]
    models = tuple(
        edited(best, name=name, rank=2, tied_with_best=False, group=int(name == "c"))
        for name in "abc"
    )
    lead, other = (
        DataSetBoard(
            groups=tuple(
                edited(group, dataset=name, best=leader, most_accurate=None, runs=runs)
                for leader in "ac"
            ),
            models=models,
        )
        for name, runs in (("test", 3), (None, 2))
    )
    for counted, rank, kind in (
        (("test", None), 1, "absent"),
        (("test",), 1, "other-rows"),
        (("test",), None, "undefined"),
    ):
        mean = best.metrics[group.rank_by] if rank else None
        lacks = (Lack(dataset="test", kind="fewer-runs"),)
        overall = tuple(
            OverallStanding(
                name=name, rank=rank, tied_with_best=True, mean=mean, lacks=lacks, files=()
            )
            for name in "abc"
        )
        lacking = {"name": "d", "lacks": (Lack(dataset="test", kind=kind),)}
        unranked = edited(overall[2], rank=None, mean=None)
        overall = (*overall[:2], unranked, edited(unranked, **lacking))
        basis = OverallBasis(
            rank_by=group.rank_by,
            rank_reason="mixed",
            counted=counted,
            uncounted=() if None in counted else (None,),
            mixes_base_rates=True,
        )
        yield edited(
            board, **dict(lead), other_datasets=(other,), overall=overall, overall_basis=basis
        )


def readings():
    kinds = (True, None), (False, "logit"), (True, "logit")
    choices = combinations(
        task="binary",
        rows=50,
        classes=[{"a": 25, "b": 25}, dict.fromkeys(map(str, range(25)), 2)],
        positive="a",
        positive_reason="rarer",
        models=tuple(ModelReading(name="m", has_labels=h, scale=scale) for h, scale in kinds),
        inputs=evaluation(RELEASES / "v1.csv").data.inputs,
        notes=(),
    )
    alone = [Reading(**choice) for choice in choices]
    elsewhere = edited(alone[0], name="b", inputs=evaluation(RELEASES / "v2.csv").data.inputs)
    return [*([reading] for reading in alone), [edited(alone[0], name="a"), elsewhere]]
