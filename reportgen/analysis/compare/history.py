"""A metric's trend over releases. Each step can be lost in the noise while their sum is not."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.analysis.inference.influence import Z
from reportgen.analysis.inference.intervals import unpack
from reportgen.results.estimates import Estimate

FEWEST_RELEASES = 3


@dataclass(frozen=True)
class Decline:
    """The test that a metric has fallen since one release."""

    start: int  # the release that it is measured from
    p_value: float


def slides(values: Sequence[Estimate], sign: int) -> list[Decline]:
    """
    Returns a test from each release that has enough after it. `sign` is 1 where higher is better.
    Half of the chance of a false alarm goes to the whole history, and the later starts share the
    rest.
    """
    starts = range(len(values) - FEWEST_RELEASES + 1)
    later = len(starts) - 1
    return [
        Decline(start, _p_value(values[start:], sign) * (2 * later if start else 2 if later else 1))
        for start in starts
    ]


def _p_value(values: Sequence[Estimate], sign: int) -> float:
    """
    Returns the p-value that the line through the values falls. Their intervals overstate the noise
    where releases share their rows, so the scatter around the line is tried too, and the two tests
    share the chance.
    """
    centres, lows, highs = np.array([unpack(value) for value in values]).T
    steps = np.arange(len(values)) - (len(values) - 1) / 2
    spread, freedom = float(steps @ steps), len(values) - 2
    slope = sign * float(steps @ centres) / spread
    if slope >= 0:
        return 1.0
    residuals = sign * (centres - centres.mean()) - slope * steps
    by_scatter = math.sqrt(residuals @ residuals / freedom / spread)
    by_intervals = float(np.linalg.norm(steps * (highs - lows) / (2 * Z))) / spread
    p_values = (
        special.stdtr(freedom, slope / max(by_scatter, 1e-12)),
        special.ndtr(slope / max(by_intervals, by_scatter, 1e-12)),
    )
    return 2 * float(min(p_values))
