"""Notes a threshold that a file shows, though it has no predicted labels."""

from collections.abc import Iterator

import numpy as np

from reportgen.loader.conventions import has_clue
from reportgen.loader.profiles.columns import Profiles
from reportgen.loader.roles.offers import ColumnOffer
from reportgen.results.data import Note, remark, warning

_USUAL = 0.5
_FEWEST_EACH = 5  # rows on either side, for a clean cut to be no accident


def threshold_notes(columns: Profiles, scores: ColumnOffer) -> Iterator[Note]:
    """Yields a note of a column that states a threshold, or that is the scores cut at one."""
    for column in (c for c in columns.by_name.values() if has_clue(c.words[-1:], "threshold")):
        if (own := column.opening) and own.kind in ("fraction", "whole"):
            value = float(np.nanmedian(own.numbers_or_nan))
            note = remark if value == _USUAL else warning
            yield note("threshold-unused", column=column.name, value=f"{value:.15g}")
            return
    if scores.is_labels or scores.scores_each_class:
        return
    for column in (c for c in columns if has_clue(c.words, "judged")):
        if column.opening and column.opening.distinct <= 2 and len(column.levels.values) == 2:
            sides = [
                scores.first.column.numbers_or_nan[rows] for rows in column.levels.codes.parts()
            ]
            low, high = sorted(sides, key=np.max)
            is_cut = low.max() < high.min() and min(len(low), len(high)) >= _FEWEST_EACH
            if is_cut and not low.max() < _USUAL <= high.min():
                yield warning("decision-unused", column=column.name, value=repr(float(high.min())))
                return
