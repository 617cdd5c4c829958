"""`Placements` for many classes at once, where the rows are few, equal and independent."""

from dataclasses import dataclass

import numpy as np

from reportgen.predictions import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class ClassPlacements:
    """
    Each array has a line for a class, holding every row by rising score. `caught` and
    `false_alarms` count the positives and negatives that score at least as high as that row.
    """

    rows: Ints
    is_positive: Bools
    caught: Floats
    false_alarms: Floats
    level_end: Ints  # the place after the last row with the same score, among all the lines
    caught_above: Floats
    false_alarms_above: Floats

    @classmethod
    def of(cls, scores: Floats, members: Bools) -> "ClassPlacements":
        classes, size = scores.shape
        rows, starts = np.argsort(scores, axis=1), size * np.arange(classes)[:, None]
        ranked, is_positive = scores.take(rows + starts), members.take(rows + starts)
        opens = np.ones(scores.shape, dtype=bool)
        opens[:, 1:] = ranked[:, 1:] != ranked[:, :-1]
        edges = np.append(np.flatnonzero(opens), opens.size)
        level = opens.cumsum().reshape(scores.shape)
        first, end = edges[level - 1], edges[level]
        before = np.append(0.0, is_positive.cumsum())
        caught, above = (before[starts + size] - before[at] for at in (first, end))
        alarms, alarms_above = starts + size - first - caught, starts + size - end - above
        return cls(rows, is_positive, caught, alarms, end, above, alarms_above)

    @property
    def positives(self) -> Floats:
        return self.caught[:, 0]

    @property
    def negatives(self) -> Floats:
        return self.false_alarms[:, 0]

    def over_positives(self, values: Floats) -> Floats:
        """Returns each class's mean over its positives."""
        return np.asarray((values * self.is_positive).sum(axis=1) / self.positives)

    def up_to_each(self, values: Floats) -> Floats:
        """Returns for each row the sum over the positives that score no higher."""
        return (values * self.is_positive).cumsum(axis=1).take(self.level_end - 1)
