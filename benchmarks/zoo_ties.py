"""How often a zoo calls a truly best model behind. Run: python -m benchmarks.zoo_ties"""

import sys
from dataclasses import dataclass

import numpy as np
from scipy import special

from benchmarks.goals import Average, Goals, Rate, table_row
from benchmarks.simulate import over_scenarios
from reportgen.analysis.compare import contenders, overall
from reportgen.analysis.decisions.thresholds import Advisor
from reportgen.analysis.judgement.ranking import places, ranks
from reportgen.analysis.metrics.registry import Registry
from reportgen.predictions import Model, Predictions
from reportgen.results.entries import Tie

MOST = 0.05
SEPARATION = 1.8  # between the classes' scores, in standard deviations: a ROC-AUC of 0.90


@dataclass(frozen=True)
class Zoo:
    models: int
    luck: float = 0.1  # the standard deviation of a seed's separation, which every data set shares
    loss: float = 0.45  # of separation, for the model that is truly worse: 0.07 of ROC-AUC
    seeds: int = 3
    metric: str = "average_precision"
    datasets: tuple = ((1_500, 0.2), (1_000, 0.08), (600, 0.35))  # rows and base rate
    same_examples: bool = False
    last: str = "alike"  # the last model may be "steady", with no luck, or "ragged", with few seeds


SCENARIOS = {
    "2 models": Zoo(2),
    "2 models, no luck": Zoo(2, luck=0),
    "2 models, half the luck": Zoo(2, luck=0.05),
    "2 models, three times the luck": Zoo(2, luck=0.3),
    "2 models, one run each": Zoo(2, luck=0, seeds=1),
    "2 models, one without luck": Zoo(2, last="steady"),
    "2 models, one lacks seeds": Zoo(2, last="ragged"),
    "2 models, data sets of the same examples": Zoo(2, luck=0, same_examples=True),
    "2 models, by MCC": Zoo(2, metric="mcc"),
    "2 models, 10 seeds": Zoo(2, seeds=10),
    "12 models": Zoo(12),
    "12 models, no luck": Zoo(12, luck=0),
    "12 models, three times the luck": Zoo(12, luck=0.3),
    "12 models, by ROC-AUC": Zoo(12, metric="roc_auc"),
}


def draw(random, zoo):
    """Equal models on each data set, and then a worse one. Their errors are partly shared."""

    def examples(rows, base_rate):
        truth = (random.random(rows) < base_rate).astype(np.int8)
        return truth, random.normal(size=rows), random.normal(size=(zoo.models + 1, rows))

    shapes = zoo.datasets[:1] * len(zoo.datasets) if zoo.same_examples else zoo.datasets
    drawn = [examples(*shape) for shape in shapes]
    drawn = drawn[:1] * len(drawn) if zoo.same_examples else drawn
    for index in range(zoo.models + 1):
        kind = zoo.last if index == zoo.models - 1 else "alike"
        mean = SEPARATION - zoo.loss * (index == zoo.models)
        separations = random.normal(mean, zoo.luck * (kind != "steady"), zoo.seeds)
        datasets = []
        for at, ((truth, shared, own), (_, base_rate)) in enumerate(
            zip(drawn, shapes, strict=True)
        ):
            runs = []
            for seed, separation in enumerate(separations[: at + 1 if kind == "ragged" else None]):
                of_seed = random.normal(size=len(truth))
                noise = 0.7**0.5 * shared + 0.2**0.5 * own[index] + 0.1**0.5 * of_seed
                logit = SEPARATION * (noise + separation * (truth - 0.5)) + special.logit(base_rate)
                runs.append(Model(str(seed), None, special.expit(logit), "probability"))
            model = Model(
                "m", None, runs[0].scores, "probability", runs=tuple(runs) if runs[1:] else ()
            )
            datasets.append(Predictions("binary", ("0", "1"), truth, (model,), positive=1))
        yield datasets


def standing(models, metric):
    """As the zoo works it out, without the files and the pages."""
    ranked = ranks({name: model.value for name, model in models.items()}, metric.better)
    best, *rest = ranked
    found = {name: overall.difference(models[name], models[best], metric) for name in rest}
    ties = {name: Tie(difference=d.estimate, p_value=d.p_cautious) for name, d in found.items()}
    return places(ranked, ties)


def entrant(predictions, metric):
    return contenders.entrant(predictions, metric, Advisor(Registry(), None))


def rates(name, draws):
    """
    The share of truly best models that are called behind; of zoos in which any is; of worse models
    that are; and of intervals of the mean that hold the truth, taken as the mean of all draws.
    """
    zoo, random = SCENARIOS[name], np.random.default_rng(list(name.encode()))
    metric = Registry().by_key[zoo.metric]
    examples = [0 if zoo.same_examples else at for at in range(len(zoo.datasets))]
    behind, caught, means = [], [], []
    for _ in range(draws if zoo.models == 2 else draws // 4):  # each draw is then much slower
        *equal, worse = (
            overall.ModelOnDataSets(
                [entrant(own, metric) for own in datasets], examples, zoo.metric
            )
            for datasets in draw(random, zoo)
        )
        models = {f"m{at}": model for at, model in enumerate(equal)}
        placed = standing(models, metric)
        behind.append([not placed[name].tied_with_best for name in models])
        caught.append(not standing(models | {"m0": worse}, metric)["m0"].tied_with_best)
        means.append(overall.mean(equal[0], metric))
    truth = np.mean([mean.value for mean in means])
    # Where the models differ in kind, the one that fares worst speaks for all.
    if zoo.last == "alike":
        each = Average.of(np.mean(behind, axis=1))
    else:
        each = max(map(Rate.of, np.transpose(behind)))
    covered = Rate.of([mean.low <= truth <= mean.high for mean in means])
    return each, Rate.of(np.any(behind, axis=1)), Rate.of(caught), covered


def main():
    found = over_scenarios(rates, SCENARIOS, __doc__)
    print("| Equally good | A given one is called behind | Any is | A worse one is | Coverage |")
    print("|---|--:|--:|--:|--:|")
    goals = Goals()
    for name, shares in zip(SCENARIOS, found, strict=True):
        print(table_row(name, *shares))
        goals.at_most(MOST, shares[0], name)
    return goals.report()


if __name__ == "__main__":
    sys.exit(main())
