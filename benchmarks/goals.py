"""
Simulated figures with their own error, and the one rule for whether they miss a goal.

A figure misses only if one so far beyond its goal would be rarer than 1%, divided by the number of
goals in the run, were the truth exactly at the goal. So a run whose every goal truly holds fails
at most 1% of the time, and more draws make it stricter.
"""

import numpy as np
from scipy import stats

FALSE_MISSES = 0.01


class Simulated(float):
    """A figure that prints as a percentage, with its standard error in points."""

    error: float
    draws: int

    def __str__(self):
        return f"{self:.1%} ± {100 * self.error:.1f}"


class Rate(Simulated):
    """The share of independent draws in which something happened."""

    @classmethod
    def counted(cls, count, draws):
        rate = cls(count / draws)
        smoothed = (count + 1) / (draws + 2)  # none in 100 draws is not known to be exactly 0%
        rate.draws, rate.error = draws, (smoothed * (1 - smoothed) / draws) ** 0.5
        return rate

    @classmethod
    def of(cls, outcomes):
        return cls.counted(np.count_nonzero(outcomes), len(outcomes))

    def tails(self, truth):
        """Returns the exact binomial chances of a figure this low, and of one this high."""
        count, counts = round(self * self.draws), stats.binom(self.draws, truth)
        return counts.cdf(count), counts.sf(count - 1)


class Average(Simulated):
    """The mean of one value from each independent draw."""

    @classmethod
    def of(cls, values):
        average = cls(np.mean(values))
        average.draws = len(values)
        average.error = float(stats.sem(values)) if len(values) > 1 else np.inf
        return average

    def tails(self, truth):
        """Returns the chances of a figure this low, and of one this high, by Student's t."""
        means = stats.t(max(1, self.draws - 1), scale=max(self.error, 1e-12))
        return means.cdf(self - truth), means.sf(self - truth)


class Goals:
    """All those of one run. `among` is the number of figures of which this one is the worst."""

    def __init__(self):
        self._count, self._beyond = 0, []

    def at_most(self, goal, figure, name, among=1):
        self._count += among
        if figure > goal:
            self._beyond.append((figure.tails(goal)[1], f"{name}: {figure}, over {goal:.0%}"))

    def at_least(self, goal, figure, name, among=1):
        self._count += among
        if figure < goal:
            self._beyond.append((figure.tails(goal)[0], f"{name}: {figure}, under {goal:.0%}"))

    def report(self):
        """Prints each figure that is beyond its goal, and returns whether any really misses it."""
        level = FALSE_MISSES / max(1, self._count)
        print(
            f"\n± is the simulation's standard error, in points. With {self._count} goals, one is "
            f"missed if the chance p of a figure so far beyond it is under {level:.2g}."
        )
        for chance, said in sorted(self._beyond):
            print(
                f"{'MISSED' if chance < level else 'Within the error'}: {said} (p = {chance:.2g})"
            )
        return any(chance < level for chance, _ in self._beyond)


def table_row(*cells):
    return f"| {' | '.join(map(str, cells))} |"
