"""Allowing for the number of models. The best of many equal ones leads the worst by luck alone."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

_GRID = np.linspace(-8, 12, 401)
_SMALLEST_BY_INTEGRAL = 1e-9  # below it, the bound by the number of pairs is as good


def tukey_adjust(p_value: float, models: int) -> float:
    """
    Returns the p-value by Tukey's adjustment: how often some pair of so many equal models would
    differ as clearly. The studentized range of four means exceeds 3.633 one time in twenty:

    >>> round(tukey_adjust(2 * special.ndtr(-3.633 / math.sqrt(2)), 4), 3)
    0.05
    """
    by_pairs = min(1.0, float(p_value) * models * (models - 1) / 2)
    if models == 2 or by_pairs < _SMALLEST_BY_INTEGRAL:
        return by_pairs
    width = -math.sqrt(2) * special.ndtri(p_value / 2)
    density = np.exp(-(_GRID**2) / 2) / math.sqrt(2 * math.pi)
    all_near_the_best = (special.ndtr(_GRID) - special.ndtr(_GRID - width)) ** (models - 1)
    narrower = models * float(density @ all_near_the_best) * float(_GRID[1] - _GRID[0])
    return min(by_pairs, max(float(p_value), 1 - narrower))


def adjust_against_leader(p_values: Sequence[float]) -> list[float]:
    """
    Returns adjusted p-values against the leader. A model clearly behind leaves the count.

    >>> [round(p, 3) for p in adjust_against_leader([0.04, 1e-6])]
    [0.04, 0.0]
    """
    adjusted, highest = [1.0] * len(p_values), 0.0
    for place, index in enumerate(np.argsort(p_values, kind="stable")):
        highest = max(highest, tukey_adjust(p_values[index], len(p_values) + 1 - place))
        adjusted[index] = highest
    return adjusted
