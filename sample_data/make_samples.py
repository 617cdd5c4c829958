"""Makes the sample files: synthetic data, and the predictions of models really trained on it."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, train_test_split
from sklearn.tree import DecisionTreeClassifier

REGIONS = ["north", "south", "east", "west"]
TOPICS = np.array(["billing", "delivery", "returns", "account", "legal"])


def transactions(random, rows, one_in=100):
    """Fraud shows in six features, and less clearly in the west."""
    is_fraud = random.permutation(np.arange(rows) < rows // one_in)
    region = random.choice(REGIONS, rows, p=[0.3, 0.25, 0.2, 0.25])
    features = random.normal(size=(rows, 10))
    strength = is_fraud * np.where(region == "west", 0.55, 1.0)
    features[:, :4] += 2.0 * strength[:, None]
    # Two features are unusual in either direction, which a linear model cannot use.
    features[:, 4:6] += 3.0 * strength[:, None] * random.choice([-1, 1], (rows, 2))
    return features, np.where(is_fraud, "fraud", "normal"), region


def write_fraud(folder):
    random = np.random.default_rng(7)
    train, train_truth, _ = transactions(random, 60_000)
    test, truth, region = transactions(random, 10_000)
    models = {
        "always_normal": DummyClassifier(strategy="most_frequent"),
        "timid_logistic": LogisticRegression(C=0.00022),
        "boosted_trees": HistGradientBoostingClassifier(
            max_depth=3, max_iter=400, l2_regularization=5, early_stopping=False, random_state=0
        ),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, model in models.items():
        model.fit(train, train_truth)
        fraud = model.predict_proba(test)[:, list(model.classes_).index("fraud")]
        table = {"id": np.arange(1, len(test) + 1), "region": region, "truth": truth}
        frame = pd.DataFrame(table | {"p_fraud": fraud})
        frame.to_csv(folder / f"{name}.csv", index=False, float_format="%.4g")


def write_tickets(folder):
    features, topic = make_classification(
        n_samples=9_000,
        n_features=14,
        n_informative=8,
        n_classes=5,
        n_clusters_per_class=1,
        weights=[0.62, 0.2, 0.1, 0.06, 0.02],
        class_sep=1.05,
        flip_y=0.01,
        random_state=3,
    )
    train, test, train_truth, truth = train_test_split(
        features, TOPICS[topic], test_size=3_000, stratify=topic, random_state=0
    )
    model = RandomForestClassifier(200, min_samples_leaf=8, random_state=0).fit(train, train_truth)
    frame = pd.DataFrame(model.predict_proba(test), columns=[f"p_{c}" for c in model.classes_])
    frame.insert(0, "truth", truth)
    frame.insert(0, "id", np.arange(1, len(frame) + 1))
    folder.mkdir(parents=True, exist_ok=True)
    frame.to_csv(folder / "forest.csv", index=False, float_format="%.4f")


def customers(random, rows, partner_share):
    """Support calls foretell churn, except among a partner's customers, who call the partner."""
    channels = ["web", "store", "partner"]
    channel = random.choice(channels, rows, p=[0.6 - partner_share, 0.4, partner_share])
    churns = random.random(rows) < 0.12
    features = random.normal(size=(rows, 4))
    features[:, :3] += 1.3 * churns[:, None]
    features[:, 3] += 2.4 * (churns & (channel != "partner"))
    return features, np.where(churns, "churn", "stay"), channel


def write_releases(folder):
    random = np.random.default_rng(11)
    train, train_truth, _ = customers(random, 20_000, partner_share=0)
    test, truth, channel = customers(random, 5_000, partner_share=0.12)
    folder.mkdir(parents=True, exist_ok=True)
    for name, width in (("v1", 3), ("v2", 4)):
        model = LogisticRegression().fit(train[:, :width], train_truth)
        table = {"id": np.arange(1, len(test) + 1), "channel": channel, "truth": truth}
        frame = pd.DataFrame(table | {"p_churn": model.predict_proba(test[:, :width])[:, 0]})
        frame.to_csv(folder / f"{name}.csv", index=False, float_format="%.4g")


def write_zoo(folder):
    """The truth is in one shared file, and one model has a folder of its own."""
    random = np.random.default_rng(5)
    train, train_truth, _ = transactions(random, 20_000, one_in=25)
    test, truth, region = transactions(random, 2_500, one_in=25)
    train, test = train[:, 3:], test[:, 3:]  # fewer features make the task harder
    models = {
        "always_normal": DummyClassifier(strategy="most_frequent"),
        "logistic": LogisticRegression(),
        "logistic_balanced": LogisticRegression(class_weight="balanced"),
        "small_tree": DecisionTreeClassifier(max_depth=3, random_state=0),
        "forest": RandomForestClassifier(100, min_samples_leaf=5, random_state=0),
        "boosted_trees/predictions": HistGradientBoostingClassifier(max_depth=3, random_state=0),
        "boosted_balanced": HistGradientBoostingClassifier(
            max_depth=3, class_weight="balanced", random_state=0
        ),
    }
    ids = np.arange(1, len(test) + 1)
    tables = {"labels": {"region": region, "truth": truth}} | {
        name: {"p_fraud": model.fit(train, train_truth).predict_proba(test)[:, 0]}
        for name, model in models.items()
    }
    for name, table in tables.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        frame = pd.DataFrame({"id": ids} | table)
        frame.to_csv(folder / f"{name}.csv", index=False, float_format="%.4g")


def patients(random, rows, relapse_rate, clarity=1.0):
    """Relapse shows in five measurements, two of them in either direction."""
    relapses = random.random(rows) < relapse_rate
    features = random.normal(size=(rows, 8))
    features[:, :3] += 0.9 * clarity * relapses[:, None]
    features[:, 3:5] += 1.7 * clarity * relapses[:, None] * random.choice([-1, 1], (rows, 2))
    return features, np.where(relapses, "relapse", "well")


def write_study(folder):
    """Two models, cross-validated three times over and then tried at another hospital."""
    random = np.random.default_rng(13)
    own, truth = patients(random, 900, relapse_rate=0.2)
    elsewhere, truth_elsewhere = patients(random, 700, relapse_rate=0.11, clarity=0.7)
    models = {
        "forest": RandomForestClassifier(100, min_samples_leaf=3, random_state=0),
        "logistic": LogisticRegression(),
    }

    def scored(fitted, ids, features, truth, **columns):
        scores = fitted.predict_proba(features)[:, 0]
        return pd.DataFrame({"patient_id": ids} | columns | {"truth": truth, "p_relapse": scores})

    ids = np.char.add("A", np.arange(1, 901).astype(str))
    ids_elsewhere = np.char.add("B", np.arange(1, 701).astype(str))
    tables = {"cross_validation": [], "external": []}
    for name, model in models.items():
        rounds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
        for index, (train, test) in enumerate(rounds.split(own, truth)):
            model.fit(own[train], truth[train])
            place = {"model": name, "repeat": index // 5 + 1, "fold": index % 5 + 1}
            tables["cross_validation"].append(
                scored(model, ids[test], own[test], truth[test], **place)
            )
        model.fit(own, truth)
        tables["external"].append(
            scored(model, ids_elsewhere, elsewhere, truth_elsewhere, model=name)
        )
    forest = models["forest"].fit(own[:600], truth[:600])
    split = np.where(np.arange(900) < 600, "train", "test")
    tables["splits"] = [scored(forest, ids, own, truth, split=split)]
    folder.mkdir(parents=True, exist_ok=True)
    for name, parts in tables.items():
        pd.concat(parts).to_csv(folder / f"{name}.csv", index=False, float_format="%.4g")


def write_seeds(folder):
    """Five models with three seeds each, at two hospitals. The facts are counted, not timed."""
    random = np.random.default_rng(17)
    train, train_truth = patients(random, 1_500, relapse_rate=0.25)
    datasets = {
        "internal": patients(random, 500, relapse_rate=0.25),
        "external": patients(random, 400, relapse_rate=0.15, clarity=0.9),
    }
    models = {
        "big_forest": RandomForestClassifier(200, min_samples_leaf=3),
        "small_forest": RandomForestClassifier(30, min_samples_leaf=8),
        "boosted_trees": GradientBoostingClassifier(max_depth=2, subsample=0.6),
        "few_stumps": GradientBoostingClassifier(max_depth=1, n_estimators=5, subsample=0.9),
        "tiny_forest": RandomForestClassifier(4, min_samples_leaf=8),
    }
    labels, facts = [], []
    for index, (features, truth) in enumerate(datasets.values()):
        labels.append(pd.DataFrame({"id": 500 * index + np.arange(len(features)), "truth": truth}))
    for name, model in models.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for seed in (1, 2, 3):
            model.set_params(random_state=seed).fit(train, train_truth)
            for (dataset, (features, _)), rows in zip(datasets.items(), labels, strict=True):
                frame = pd.DataFrame(
                    {"id": rows["id"], "p_relapse": model.predict_proba(features)[:, 0]}
                )
                frame.to_csv(
                    folder / name / f"{dataset}_seed{seed}.csv", index=False, float_format="%.3g"
                )
        trees = list(np.ravel(np.array([*model.estimators_], dtype=object)))
        steps = sum(tree.decision_path(train).sum() / len(train) - 1 for tree in trees)
        size = len(pickle.dumps(trees)) / 1000
        facts.append(
            {"model": name, "size_kb": round(size), "steps (lower is better)": round(steps)}
        )
    pd.concat(labels).to_csv(folder / "labels.csv", index=False)
    pd.DataFrame(facts).to_csv(folder / "facts.csv", index=False)


def payments(random, rows, months):
    """
    Fraud shows in five signals. They fade month by month as fraudsters adapt, and barely show in
    large payments by app.
    """
    day = np.sort(random.integers(0, round(30.4 * months), rows))
    frame = pd.DataFrame(
        {
            "date": np.datetime64("2026-01-01") + day,
            "channel": random.choice(["app", "web", "store"], rows, p=[0.35, 0.4, 0.25]),
            "amount": random.lognormal(4.2, 0.9, rows).round(),
            "region": random.choice(REGIONS, rows),
            "age": random.integers(18, 80, rows),
        }
    )
    is_fraud = random.random(rows) < np.where(frame["age"] < 30, 0.09, 0.055)
    is_hidden = (frame["channel"] == "app") & (frame["amount"] >= 120)
    strength = is_fraud * np.where(is_hidden, 0.4, 1.0) * (1 - 0.3 * day / 365)
    signals = random.normal(size=(rows, 5)) + 1.6 * strength[:, None]
    features = np.column_stack([signals, frame["age"]])
    return features, np.where(is_fraud, "fraud", "normal"), frame


def write_payments(folder):
    """A model trained on one month, and used for a year."""
    random = np.random.default_rng(19)
    train, train_truth, _ = payments(random, 20_000, months=1)
    test, truth, frame = payments(random, 12_000, months=12)
    model = HistGradientBoostingClassifier(max_depth=3, random_state=0).fit(train, train_truth)
    frame.insert(0, "id", np.arange(1, len(frame) + 1))
    frame = frame.assign(truth=truth, p_fraud=model.predict_proba(test)[:, 0])
    folder.mkdir(parents=True, exist_ok=True)
    frame.to_csv(folder / "year.csv", index=False, float_format="%.4g")


def write_review(folder):
    """One model's rows twice, with most truths hidden: by a review of its alarms, and at random."""
    random = np.random.default_rng(23)
    train, train_truth, _ = transactions(random, 5_000, one_in=10)
    test, truth, _ = transactions(random, 5_000, one_in=10)
    fraud = LogisticRegression().fit(train[:, 1:], train_truth).predict_proba(test[:, 1:])[:, 0]
    other = np.where(truth == "fraud", "normal", "fraud")
    judge = np.where(random.random(len(truth)) < 0.95, truth, other)
    folder.mkdir(parents=True, exist_ok=True)
    for name, chance, more in (
        ("reviewed", np.where(fraud >= 0.5, 1, 0.1), {}),
        ("judged", 0.06, {"judge": judge}),
    ):
        known = np.where(random.random(len(truth)) < chance, truth, "")
        frame = pd.DataFrame({"truth": known, "p_fraud": fraud} | more)
        frame.to_csv(folder / f"{name}.csv", index=False, float_format="%.4g")


if __name__ == "__main__":
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    write_fraud(root / "fraud")
    write_tickets(root / "tickets")
    write_releases(root / "releases")
    write_zoo(root / "zoo")
    write_study(root / "study")
    write_seeds(root / "seeds")
    write_payments(root / "payments")
    write_review(root / "review")
