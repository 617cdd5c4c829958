"""On random studies, every page, the gate and the zoo give the one answer."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special

import reportgen
from tests.support import slow

SHAPES = ("rare positives", "rare negatives", "many classes", "runs", "data sets")
GOALS = (
    {},
    {"cost_fn": 12, "cost_fp": 1.5},
    {"beta": 2},
    {"min_recall": 0.8},
    {"min_precision": 0.6},
    {"min_specificity": 0.9},
    {"max_flagged": "4%"},
    {"max_flagged": 90, "min_precision": 0.3, "assure": 0.8},
)
# What a reader would take to be denied by each finding, if it were listed as passed.
OF_MISSES = ["misses at the threshold", "recall of each class", "accuracy against the base rate"]
DENIED_BY = {
    "accuracy-paradox": OF_MISSES,
    "weak-class": OF_MISSES,
    "never-predicted": OF_MISSES,
    "threshold-too-strict": OF_MISSES,
    "threshold-too-lax": ["share of real alarms"],
    "roc-optimistic": ["false alarms at the threshold"],
    "no-skill": ["size of the skill"],
    "slight-skill": ["skill beyond guessing"],
}
ADVICE = re.compile(
    r"(?:[Aa] threshold of|Set its threshold to|--threshold|nearest(?: threshold)? is) "
    r"(-?\d[\d.]*\d(?:e-?\d+)?)"
)


def write_study(shape, random):
    """Three models of random skill, each cut at a random place. Gives the class to name."""
    rate = random.choice([0.02, 0.05, 0.15])
    shares = {"many classes": [0.5 - rate, rate, 0.3, 0.2], "rare negatives": [rate, 1 - rate]}
    shares = np.array(shares.get(shape, [1 - rate, rate]))
    splits = ["external", "test", "validation"] if shape == "data sets" else ["test"]
    truths = {split: random.choice(len(shares), 1500, p=shares) for split in splits}
    Path("zoo").mkdir()
    for name in "abc":
        skill, bias, parts = random.choice([0.2, 1.2, 2, 2.2, 3]), random.normal(0, 2), []
        for split, truth in truths.items():
            for seed in range(3 if shape == "runs" else 1):
                signal = random.normal(skill * np.eye(len(shares))[truth]) * skill / 1.5
                logits = signal + np.log(shares) + bias * (np.arange(len(shares)) == 1)
                scores = special.softmax(logits, axis=1).round(5)
                columns = {f"p_c{at}": own for at, own in enumerate(scores.T)}
                columns = columns if shape == "many classes" else {"score": scores[:, 1]}
                columns |= {"split": split} if splits[1:] else {}
                columns |= {"seed": seed} if shape == "runs" else {}
                ids = [f"{split}{row}" for row in range(len(truth))]
                parts.append(pd.DataFrame({"id": ids, "truth": [f"c{t}" for t in truth]} | columns))
        pd.concat(parts).to_csv(f"zoo/{name}.csv", index=False)


def text_of(html):
    html = re.sub(r"(?s)<(script|style|svg)\b.*?</\1>", " ", html)
    return " ".join(re.sub(r"<[^>]+>", " ", html).split())


def cases():
    for seed in range(120):
        shape, goal = SHAPES[seed % len(SHAPES)], GOALS[seed % len(GOALS)]
        case = pytest.param if seed in (0, 2, 4) else slow
        yield case(seed, shape, goal, id=f"{seed} {shape} {' '.join(goal)}")


@pytest.mark.filterwarnings("ignore:.*No score in .* is under 0.5")
@pytest.mark.usefixtures("without_workers")
@pytest.mark.parametrize(("seed", "shape", "goal"), list(cases()))
def test_one_answer(seed, shape, goal):
    write_study(shape, np.random.default_rng(seed))
    options = goal | {"positive": "c1"}
    report = reportgen.evaluate(sorted(Path("zoo").iterdir()), **options)
    saved = report.to_dict()
    board = reportgen.build_zoo("zoo", output="site", format=["html", "json"], **options)

    chosen = saved["choice"]["model"]
    assert board["choice"]["model"] == chosen
    assert board["operating_point"] == saved["operating_point"]
    unfit = [{p["name"]: p["unfit"] for p in own["choice"]["placings"]} for own in (saved, board)]
    assert unfit[0] == unfit[1]
    headline = f"Choose {chosen}" if chosen else "No model is fit to ship"
    assert headline in str(report)
    assert headline in text_of(Path("site/index.html").read_text("utf-8"))

    advised = {}
    for model in saved["models"]:
        page = text_of(Path(f"site/models/{model['name']}/report.html").read_text("utf-8"))
        advised[model["name"]] = set(ADVICE.findall(page))
        assert len(advised[model["name"]]) <= 1
        passed = re.search(r"Checked, with no problem found: (.*?)\.", page)[1].split(", ")
        for finding in model["findings"]:
            assert not set(DENIED_BY.get(finding["code"], ())) & set(passed)
    assert set(ADVICE.findall(str(report))) <= set().union(*advised.values())

    if chosen:
        threshold = report.recommended_threshold
        for given in {threshold, *map(float, advised[chosen])}:
            assert reportgen.evaluate(f"zoo/{chosen}.csv", threshold=given, **options).passed
        if advised[chosen]:
            assert reportgen.evaluate(f"zoo/{chosen}.csv", threshold=report).passed
            assert reportgen.evaluate(
                f"zoo/{chosen}.csv", threshold="recommended", **options
            ).passed
