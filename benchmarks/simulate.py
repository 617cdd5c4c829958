"""Populations whose true metrics are known by arithmetic, and samples drawn from them."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import special

from reportgen.analysis.inference.design import Design
from reportgen.analysis.rows.one_vs_rest import OneVsRest

# name: (ROC-AUC before any rounding, the positives' spread, the step that scores are rounded to)
MODELS = {
    "weak": (0.65, 1.0, None),
    "good": (0.90, 1.0, None),
    "near-perfect": (0.99, 1.0, None),
    "wide positives": (0.90, 2.0, None),
    "narrow positives": (0.90, 0.5, None),
    "tied": (0.85, 1.0, 0.75),
}
DESIGNS = ("plain", "weighted", "oversampled", "grouped")
GROUP_ROWS, GROUP_CORRELATION = 4, 0.5


@dataclass(frozen=True)
class Population:
    """Negatives score N(0, 1), and positives N(shift, spread)."""

    model: str
    base_rate: float
    positives: int  # expected in a sample; with groups, this many groups of positives
    design: str = "plain"

    @cached_property
    def _shape(self):
        area, spread, step = MODELS[self.model]
        return special.ndtri(area) * np.hypot(1, spread), spread, step

    def _tails(self, cuts):
        shift, spread, _ = self._shape
        return special.ndtr((shift - cuts) / spread), special.ndtr(-cuts)

    @cached_property
    def _cuts(self):
        """From high to low. With ties, the edges between rounded scores."""
        step = self._shape[2]
        return (np.arange(20, -20, -1) + 0.5) * step if step else np.linspace(20, -10, 60_001)

    @cached_property
    def threshold(self):
        """The best for F1, as a user might have chosen on other data."""
        recall, alarms = self._tails(self._cuts)
        caught = self.base_rate * recall
        return self._cuts[
            np.argmax(caught / (caught + self.base_rate + (1 - self.base_rate) * alarms))
        ]

    @cached_property
    def truth(self):
        base = self.base_rate
        recall, alarms = self._tails(self.threshold)
        tp, fn, fp, tn = (
            base * recall,
            base * (1 - recall),
            (1 - base) * alarms,
            (1 - base) * (1 - alarms),
        )
        recalls, alarm_rates = self._tails(self._cuts)
        precisions = base * recalls / (base * recalls + (1 - base) * alarm_rates)
        return {
            "precision": tp / (tp + fp),
            "recall": recall,
            "f1": 2 * tp / (2 * tp + fp + fn),
            "balanced_accuracy": (recall + 1 - alarms) / 2,
            "mcc": (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
            "roc_auc": np.diff(alarm_rates) @ (recalls[1:] + recalls[:-1]) / 2,
            "average_precision": np.diff(recalls) @ precisions[1:],
        }

    def draw(self, random):
        shift, spread, step = self._shape
        units = round(self.positives / self.base_rate)
        is_positive = np.arange(units) < random.binomial(units, self.base_rate)
        weights = groups = None
        if self.design == "oversampled":  # a fifth of the negatives are kept, and weighted back up
            is_positive = is_positive[is_positive | (random.random(units) < 0.2)]
            weights = np.where(is_positive, 1.0, 5.0)
        noise = random.standard_normal(len(is_positive))
        if self.design == "weighted":
            weights = random.lognormal(0, 0.7, units)
        elif self.design == "grouped":
            groups = np.repeat(np.arange(units), random.integers(1, 2 * GROUP_ROWS, units))
            is_positive, own = is_positive[groups], random.standard_normal(len(groups))
            noise = GROUP_CORRELATION**0.5 * noise[groups] + (1 - GROUP_CORRELATION) ** 0.5 * own
        scores = np.where(is_positive, shift + spread * noise, noise)
        scores = np.round(scores / step) * step if step else scores
        return OneVsRest(
            is_positive, Design(weights, groups), scores >= self.threshold, scores, "rank"
        )


def over_scenarios(rate, scenarios, about):
    """`rate(name, draws)` for each scenario, on every core."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--draws", type=int, default=1_000)
    with ProcessPoolExecutor() as pool:
        return list(pool.map(partial(rate, draws=parser.parse_args().draws), scenarios))
